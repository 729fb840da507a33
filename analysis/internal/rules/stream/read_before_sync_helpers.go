package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkFetched finds the read of a container that an asynchronous function or method is still filling.
func checkFetched(p *rules.Pass) {
	for _, call := range p.Trace.Events {
		if container := fetchedBy(call); container != nil {
			if read, name := firstReadAfter(p, call, call.Site.At(container), readsElements); read.Node != nil {
				p.Report(read, readTooSoon, name, rules.OnLine).Related(call.Site, "The copy")
			}
		} else if isUnfollowedCopy(p, call) {
			if read, name := spelledRead(p, call, call.Site.At(call.Site.Node.Args()[0])); read.Node != nil {
				p.Report(read, readTooSoon, name, rules.OnLine).Related(call.Site, "The copy").HintIf(!isInLibrary(p))
			}
		}
	}
}

// isUnfollowedCopy recognises a library's helper that copies on a stream, where its body is out of sight or the trace has no room for it.
func isUnfollowedCopy(p *rules.Pass, call *trace.Event) bool {
	if call.Kind != trace.Call || call.Followed || call.Traits&trace.Waits != 0 || !call.Site.IsOwn() || len(call.Site.Node.Args()) != 4 {
		return false
	}
	callee := call.Site.Node.Kids[0]
	return model.CopiesToFirst(callee.Scope, callee.Text) && workAt(p.Reader, call).choice == named
}

// fetchedBy returns the variable that gets the result of such a function, the host container that it is given, or the object of such a method, or nil.
func fetchedBy(call *trace.Event) *syntax.Node {
	if call.Kind != trace.Call && call.Kind != trace.API || !call.Site.IsOwn() || call.Site.Node.Callee() == nil {
		return nil
	}
	if variable := call.Site.Node.Parent; variable.Is(syntax.Var) && model.FetchesToHost(call.Name) {
		return variable
	}
	callee, args := call.Site.Node.Kid(0), call.Site.Node.Args()
	if target, ok := model.CopiesViews(callee.Scope, callee.Text); ok && len(args) == 3 {
		isOnHost := func(view *syntax.Node) bool {
			variable := program.Declaration(call.Site.At(program.Root(view)))
			return variable != nil && variable.Type != nil && isHostContainer(variable)
		}
		if isOnHost(args[target]) && !isOnHost(args[target+1]) && !strings.Contains(call.Site.At(args[target+1]).Text(), "host") {
			return program.Root(args[target])
		}
	}
	if callee.IsOp(syntax.Field, ".") && len(args) == 1 && isStream(call.Site.At(args[0])) && model.NamesDownload(call.Name) && leavesWaitToCaller(call) {
		return callee.Kids[0]
	}
	return nil
}

// leavesWaitToCaller reports whether a method is named as asynchronous, or has a flag for waiting that is false unless it is given.
func leavesWaitToCaller(call *trace.Event) bool {
	return strings.HasSuffix(strings.ToLower(call.Name), "async") || slices.ContainsFunc(call.Candidates, func(method *decls.Symbol) bool {
		params := method.Signature().Params
		return len(params) == 2 && model.LooksLikeOrdering(params[1].Text) && params[1].Kid(0) != nil && rules.SiteIn(method, params[1].Kid(0)).Text() == "false"
	})
}
