package launch

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var swappedLaunchConfig = &rules.Rule{
	ID: "swapped-launch-config", Summary: "A launch gives the block first and the grid second", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			if !isSwapped(launch) {
				continue
			}
			grid, block := rules.ConfigSite(launch, 0).Written(), rules.ConfigSite(launch, 1).Written()
			var finding *rules.Finding
			isDivided := isBlockDividedByGrid(launch)
			if isDivided {
				finding = p.Report(launch.Site, "Grid and block are swapped: %s counts blocks of %s threads but stands as the block size, so a large input is refused",
					rules.Shown(block), rules.Shown(grid))
			} else {
				finding = p.Report(launch.Site, "Grid and block are swapped: %s stands as the number of blocks and %s as the block size, so a large input is refused",
					rules.Shown(grid), rules.Shown(block))
			}
			relateConfig(finding, launch, 0, "They are given here")
			if launch.Site.IsOwn() && isDivided {
				finding.Offer("Swap grid and block", rules.Replace(grid, block.Text()), rules.Replace(block, grid.Text()))
			}
		}
	},
}

// isSwapped reports whether the names or the values of a grid and a block say that each is the other, and neither denies it.
func isSwapped(launch *trace.Event) bool {
	config := launch.Config
	if config.Written[0] == nil || config.Written[1] == nil {
		return false // each has its name beside it
	}
	if isBlockDividedByGrid(launch) {
		return true
	}
	if countsBlocks(config.Grid) || isFixed(config.Block) {
		return false
	}
	first, second := roleOf(launch, 0), roleOf(launch, 1)
	size, isKnown := config.Blocks().Int()
	suitsBlock := isKnown && size >= 2*model.WarpSize && size <= model.MaxBlockThreads && size%model.WarpSize == 0
	isFirstABlock, isSecondAGrid := first == ofBlock || suitsBlock, second == ofGrid || countsBlocks(config.Block)
	return isFirstABlock && isSecondAGrid && first != ofGrid && second != ofBlock
}

// role is what a name says that it measures.
type role uint8

const (
	ofGrid role = iota + 1
	ofBlock
)

var (
	namesBlock = regexp.MustCompile(`thread|thrd|nthr|tpb|(block|blk|cta)(size|dim|shape)s?$|dim(block|blk)\d?$|^(block|blk|bdim|nt)$`)
	namesGrid  = regexp.MustCompile(`grid|blocks|blks|nblk|nblock|(block|blk)(count|num)$|^(gdim|nb)$`)
)

// roleOf returns what the name of a launch's grid (0) or block (1) says of it, or 0.
func roleOf(launch *trace.Event, index int) role {
	node := rules.ConfigSite(launch, index).Written().Node.Uncast()
	if callee := node.Callee(); callee != nil && callee.Text == "dim3" && len(node.Args()) == 1 {
		node = node.Args()[0].Uncast()
	}
	if node.Is(syntax.Field) {
		node = node.Kids[1]
	}
	if !node.Is(syntax.Name) {
		return 0
	}
	name := strings.ToLower(strings.ReplaceAll(node.Text, "_", ""))
	switch isGrid, isBlock := namesGrid.MatchString(name), namesBlock.MatchString(name); {
	case isGrid && !isBlock:
		return ofGrid
	case isBlock && !isGrid:
		return ofBlock
	}
	return 0
}

// countsBlocks reports whether a size is a count of the data, divided and rounded up, with no cap that would make it fit a block.
func countsBlocks(size [3]*trace.Value) bool {
	return slices.ContainsFunc(size[:], func(along *trace.Value) bool {
		blocks, limit := gpu.Uncapped(along)
		q, divides := gpu.QuotientOf(blocks)
		if !divides {
			return false
		}
		// A divisor that is chosen at run time may keep the quotient small, and a small one counts warps or vectors.
		divisor, _ := q.Divisor.Poly.Int()
		return q.Direction != gpu.Down && !rules.IsFixedAtBuildTime(q.Count) && divisor > model.WarpSize && (limit == 0 || limit > model.MaxBlockThreads)
	})
}

func isFixed(size [3]*trace.Value) bool {
	return rules.IsFixedAtBuildTime(size[0]) && rules.IsFixedAtBuildTime(size[1]) && rules.IsFixedAtBuildTime(size[2])
}

// isBlockDividedByGrid reports whether the block is a count divided by the grid, and the grid looks like a block.
func isBlockDividedByGrid(launch *trace.Event) bool {
	config, divided := launch.Config, false
	for axis, block := range config.Block {
		if q, ok := gpu.QuotientOf(block); ok && q.Divisor.Poly.Equal(config.Grid[axis].Poly) {
			divided = divided || q.Direction != gpu.Down
			if _, gridDivides := gpu.QuotientOf(config.Grid[axis]); gridDivides && !config.Grid[axis].Poly.IsConstant() {
				return false
			}
		} else if !block.Poly.Is(1) && !config.Grid[axis].Poly.Is(1) {
			return false
		}
	}
	first, second := strings.ToLower(rules.ConfigSite(launch, 0).Text()), strings.ToLower(rules.ConfigSite(launch, 1).Text())
	// Dividing the work among a fixed number of blocks is unusual but sound; then the names say so.
	if !divided || strings.Contains(first, "grid") || strings.Contains(second, "thread") && !strings.Contains(second, "+") {
		return false
	}
	if size, known := config.Blocks().Int(); known {
		return size <= model.MaxBlockThreads && size%model.WarpSize == 0 || strings.Contains(first, "thread")
	}
	isThreadCount := func(name string) bool { return name == "nt" || name == "tpb" || strings.Contains(name, "thread") }
	return isThreadCount(first) || strings.Contains(first, "size")
}
