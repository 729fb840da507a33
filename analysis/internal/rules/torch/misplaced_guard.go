package torch

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
)

// checkMisplacedGuard finds a function's first guard to be a temporary, or to come after the stream was asked for.
func checkMisplacedGuard(p *rules.Pass) {
	if !strings.Contains(p.Symbol.Text, "Guard") || !program.TakesTensors(p.Reader, p.Symbol) {
		return
	}
	var stream *syntax.Node
	for n := range p.Trace.Tree.Body.All() {
		switch {
		case n.Is(syntax.Var) && n.Type != nil && model.IsDeviceGuard(n.Type.Name):
			if stream != nil && isUsedUnder(p, stream, n) && !isSelectedByCaller(p) {
				p.Report(p.Trace.Site(stream), "%s is asked for before the guard %s selects the device: for a tensor on another GPU it is a stream of the wrong one",
					rules.Quote(stream.Text), rules.OnLine).Related(p.Trace.Site(n), "The guard").HintIf(model.LooksLikeBackward(p.Symbol.Name))
			}
			return
		case n.Callee() != nil && model.IsDeviceGuard(n.Callee().Text) && n.Parent.Is(syntax.Expression):
			p.Report(p.Trace.Site(n), "This guard has no name, so it ends with its statement and leaves the old device current: make it a variable")
			return
		case n.Callee() != nil && model.Lookup(n.Callee().Text).Is(model.SelectsDevice):
			return
		case n.Is(syntax.Var) && isOfCurrentDevice(n.Kid(0)):
			stream = n
		}
	}
}

// isOfCurrentDevice recognises a call for the current stream that names no device.
func isOfCurrentDevice(value *syntax.Node) bool {
	return rules.IsCurrentStream(value) && !value.Any(func(n *syntax.Node) bool { return len(n.Args()) > 0 })
}

// isUsedUnder reports whether a stream is first used after a guard.
func isUsedUnder(p *rules.Pass, stream, guard *syntax.Node) bool {
	uses := usesOf(p.Trace.Tree, stream.Text)
	return len(uses) > 0 && uses[0].Start > guard.End && !uses[0].Parent.Is(syntax.Assign) && program.ScopeOf(stream).Holds(guard)
}

func isSelectedByCaller(p *rules.Pass) bool {
	ancestors, complete := program.Ancestors(p.Reader, p.Symbol)
	return !complete || model.IsGuardedByDispatcher(p.Symbol.Namespace) || slices.ContainsFunc(ancestors, func(caller *decls.Symbol) bool {
		return program.Mentions(p.Reader, caller, model.SelectsDevice)
	})
}
