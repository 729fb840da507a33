package launch

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// reach is how far a number of blocks gets through the work of a launch.
type reach uint8

const (
	unrelated reach = iota // the grid and the work are computed from different things
	unclear
	fallsShort // by a share of the work, whatever its size
	coversAll  // if the counts are multiples of what they are divided by
	hasSpare
)

// comparison holds a grid against the bound of its kernel, in the same unknowns.
type comparison struct {
	axis int
	// blocks is computed from count, and has threads in each. index is held against end.
	blocks, count, threads, index, end symbolic.Poly
}

// reachOf judges a number of blocks that is computed from a count.
func (w work) reachOf(blocks, count *trace.Value) reach {
	c := comparison{
		axis: w.axis, blocks: blocks.Poly, count: count.Poly, threads: w.Config.Threads(),
		index: w.index(), end: w.Resolve(w.kernel, w.bound.Right.Poly),
	}
	if found := c.reach(); found > unclear {
		return found
	}
	return w.respelled(c, blocks).withOpenShare().reach()
}

// withOpenShare makes an unknown of the number of threads for each item, if the host chooses that and the grid makes no choice.
func (c comparison) withOpenShare() comparison {
	isChoice := func(a *symbolic.Atom) bool { return a != nil && a.Op() == trace.OpChoice }
	item := c.index.Atom()
	if item != nil && item.Op() == "/" && isChoice(item.Args()[1].Atom()) && !c.blocks.Any(isChoice) && !c.threads.Any(isChoice) && !c.end.Any(isChoice) {
		c.index = symbolic.Fold("/", item.Args()[0], symbolic.Unknown(item.Args()[1].Hash(), 0))
	}
	return c
}

// reach tries the comparison with numbers. It has an answer only if the kernel's bound has every unknown of the grid,
// since two unknowns may be tied in ways that are out of sight.
func (c comparison) reach() reach {
	each := gpu.ItemsPerBlock(c.index, c.axis)
	isInBound := func(a *symbolic.Atom) bool { return c.end.Any(a.Same) || each.Any(a.Same) }
	if !hasUnknown(c.count, isInBound) {
		return unrelated
	} else if hasUnknown(c.blocks, func(a *symbolic.Atom) bool { return !isInBound(a) }) {
		return unclear
	}
	// What only the kernel has may be a factor that the grid lacks: then the grid is right with 1 for that, and short with more.
	const many = 64
	withOne, withMany := c.reachWith(1), c.reachWith(many)
	if withOne == withMany || withOne == coversAll && withMany == fallsShort && !c.hasHiddenFactor() {
		return withMany
	}
	return unclear
}

// hasHiddenFactor reports whether the kernel has an unknown of its own that the build or a type decides, and that may well be 1.
func (c comparison) hasHiddenFactor() bool {
	isHidden := func(a *symbolic.Atom) bool { return a.Has(symbolic.Build|symbolic.TypeSize) && !c.blocks.Any(a.Same) }
	return hasUnknown(c.index, isHidden) || hasUnknown(c.end, isHidden)
}

// reachWith gives a number to each unknown: the one asked for to those of the kernel alone, and powers of two to the others.
func (c comparison) reachWith(ofKernel int64) reach {
	const ofBlock, ofTile, ofData = 256, 4, 1 << 14
	valueAt := func(p symbolic.Poly, block int64) (int64, bool) {
		return gpu.FirstOfBlock(p, c.axis, block).Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) {
			switch {
			case !isUnknown(a):
				return symbolic.Poly{}, false
			case c.threads.Any(a.Same):
				return symbolic.Int(ofBlock), true
			case !c.blocks.Any(a.Same):
				return symbolic.Int(ofKernel), true
			case c.count.Any(a.Same) && !c.index.Any(a.Same):
				return symbolic.Int(ofData), true
			}
			return symbolic.Int(ofTile), true
		}).Int()
	}
	blocks, isKnown := valueAt(c.blocks, 0)
	end, isEndKnown := valueAt(c.end, 0)
	last, isLastKnown := valueAt(c.index, blocks-1)
	next, _ := valueAt(c.index, blocks)
	farther, _ := valueAt(c.index, blocks+blocks/8+1)
	switch {
	case !isKnown || !isEndKnown || !isLastKnown || blocks < 2 || farther <= last:
		return unclear
	case farther < end:
		return fallsShort
	case next < end:
		return unclear
	case last >= end:
		return hasSpare
	}
	return coversAll
}

// isUnknown is true of an atom that is no arithmetic on others: an unknown, or a field of one.
func isUnknown(a *symbolic.Atom) bool {
	isPlain := a.Op() == "" && !a.Has(symbolic.Thread|symbolic.Block)
	return isPlain || isField(a) || a.Op() == "size"
}

func isField(a *symbolic.Atom) bool { return strings.HasPrefix(a.Op(), ".") }

// hasUnknown reports whether match holds for an unknown of p, without looking into what a field belongs to.
func hasUnknown(p symbolic.Poly, match func(*symbolic.Atom) bool) bool {
	for _, term := range p.Terms() {
		for _, a := range term.Atoms {
			if isUnknown(a) && match(a) || !isUnknown(a) && slices.ContainsFunc(a.Args(), func(arg symbolic.Poly) bool { return hasUnknown(arg, match) }) {
				return true
			}
		}
	}
	return false
}
