package launch

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var emptyGrid = &rules.Rule{
	ID: "empty-grid", Summary: "A grid is computed from a container's size with no test for empty", Severity: diag.Hint,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			for axis, blocks := range launch.Config.Grid {
				count := countBehind(blocks)
				if count == nil || !count.Poly.Has(symbolic.Length) || count.Poly.Constant() > 0 {
					continue
				}
				if slices.ContainsFunc(p.Bindings(launch), func(b program.Binding) bool { return mayBeZero(b, axis, count) }) {
					p.Report(launch.Site, "If the container is empty the grid of %s has 0 blocks, and the launch is refused: return early when there is nothing to do",
						rules.LaunchName(launch)).Related(count.Uncast().Site.OutsideMacros(), "The size comes from here").
						StrictIf(!coversParameter(p, blocks))
				}
			}
		}
	},
}

// coversParameter reports whether a grid has a thread for each element of a container that the caller chooses, and so may pass empty.
func coversParameter(p *rules.Pass, blocks *trace.Value) bool {
	q, ok := gpu.QuotientOf(blocks)
	if !ok || q.Direction != gpu.Up {
		return false
	}
	size := q.Count.Uncast()
	if size.Op != "size" || !size.Site.IsOwn() || !size.Site.Node.Kid(0).Is(syntax.Field) {
		return false
	}
	container := size.Site.Node.Kids[0].Kids[0]
	return container.Is(syntax.Name) && isParameter(p, container.Text)
}

func isParameter(p *rules.Pass, name string) bool {
	return slices.ContainsFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return param.Text == name })
}

// countBehind returns the count that makes a number of blocks 0 when it is 0 itself.
func countBehind(blocks *trace.Value) *trace.Value {
	if q, ok := gpu.QuotientOf(blocks); ok && q.Direction != gpu.Over && !q.NeverZero {
		return q.Count
	}
	if blocks.Uncast().Op == "size" {
		return blocks
	}
	return nil
}

func mayBeZero(b program.Binding, axis int, count *trace.Value) bool {
	blocks, spelled := b.Config.Grid[axis].Poly, count.Uncast().Site.Text()
	// A container is a new unknown after each call that may change it, so its size is also known by its spelling.
	isCount := func(v *trace.Value) bool {
		return v.Poly.SharesUnknown(blocks) || spelled != "" && v.Uncast().Site.Text() == spelled
	}
	for test := range b.Host.Tests() {
		isLoopBound := slices.ContainsFunc(test.Args, func(v *trace.Value) bool { return v.Poly.Has(symbolic.Iteration) })
		if symbolic.IsComparison(test.Name) && !isLoopBound && slices.ContainsFunc(test.Args, isCount) {
			return false
		}
	}
	for g := range b.Guard.All() {
		if g.Condition.Poly.SharesUnknown(blocks) {
			return false
		}
	}
	return !blocks.IsConstant()
}
