package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkHandedIndex reports a kernel that hands its global index to a function, and ignores the count from which its grid is rounded up.
func checkHandedIndex(p *rules.Pass) bool {
	if p.Trace.UsesGridSize || slices.ContainsFunc(testsOfPlaces.Of(p), func(test *trace.Event) bool { return test.Name != "?" }) {
		return false
	}
	for call := range p.Own(trace.Call) {
		index, isHanded := itemAmong(call.Args)
		if !isHanded || call.Followed || call.Path != nil || !call.Site.Node.Outer().Parent.Is(syntax.Expression) {
			continue
		}
		for _, b := range p.AllBindings() {
			if count := ignoredCount(p, b, index); count != "" {
				p.Report(call.Site, "Surplus threads make this call too: the launch %s rounds the grid up and nothing compares the index with %s",
					rules.OnLine, rules.Quote(count)).Related(b.Site.Own(), "This launch rounds the grid up")
				return true
			}
		}
		return false
	}
	return false
}

// itemAmong returns the first argument that is the number of an item.
func itemAmong(args []*trace.Value) (gpu.Item, bool) {
	for _, arg := range args {
		if items := gpu.ItemsIn(arg.Poly); len(items) == 1 && items[0].Poly.Equal(arg.Poly) {
			return items[0], true
		}
	}
	return gpu.Item{}, false
}

// ignoredCount returns the parameter that gets the count from which a launch rounds up, if the kernel never names it and no other argument has it.
func ignoredCount(p *rules.Pass, b program.Binding, item gpu.Item) (name string) {
	q, isQuotient := gpu.RoundingOf(b.Config.Grid[item.Axis])
	if !isQuotient || !q.Divisor.Poly.Equal(b.Resolve(p.Trace, item.Width)) || q.Count.Poly.IsConstant() || q.Count.Poly.Has(symbolic.Iteration) || !gpu.LeavesThreadsOver(b.Host, q) {
		return ""
	}
	for i, param := range p.Trace.Tree.Params[:min(len(b.Args), len(p.Trace.Tree.Params))] {
		isIgnored := param.Text != "" && !syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], param.Text)
		if given := b.Args[i].Poly; given.Equal(q.Count.Poly) && isIgnored {
			name = param.Text
		} else if given.SharesUnknown(q.Count.Poly) {
			return ""
		}
	}
	return name
}
