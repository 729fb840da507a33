package status

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var uncheckedCall = &rules.Rule{
	ID: "unchecked-call", Summary: "The status of a CUDA call is discarded", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for call := range p.Own(trace.API) {
			if call.Family == model.NoFamily || !call.Discarded || call.Ignored || call.Does(model.ReadsLastError) ||
				model.Describer(call.Name) != model.NoFamily || isCovered(p, call) {
				continue
			}
			teardown := call.Is(model.Teardown)
			if teardown && p.Symbol.Is(syntax.Destructor) {
				continue
			}
			finding := reportDiscarded(p, call).StrictIf(teardown || program.ExpectsFailureOf(p.Trace, p.Reader, call) || p.Symbol.Is(syntax.Destructor))
			if statement, ok := rules.WholeStatement(call.Site); ok {
				p.OfferCheck(finding, statement, call, "")
			}
		}
	},
}

// isCovered reports whether a failure of a call would show in a last-error check, before any launch relies on it.
func isCovered(p *rules.Pass, call *trace.Event) bool {
	return call.Family == model.Runtime && p.Trace.After(call)&trace.PromptLastErrorRead != 0
}

func reportDiscarded(p *rules.Pass, call *trace.Event) *rules.Finding {
	if call.Family == model.Runtime && p.Trace.After(call)&trace.OwnLastErrorRead != 0 {
		feedsKernel := call.Does(model.Allocates) || call.Does(model.Copies)
		return p.Report(call.Site, "The status of '%s' is discarded: a failure would show only after a later launch, and seem to be its fault",
			call.Name).WithSeverity(diag.Hint).StrictIf(!feedsKernel)
	}
	if call.Does(model.Waits) && followsThrust(p, call) {
		return p.Report(call.Site, "The status of '%s' is discarded, though Thrust has just waited and would have thrown", call.Name).WithSeverity(diag.Hint)
	}
	if call.Family == model.Runtime && !call.Does(model.Allocates) && p.Trace.After(call)&trace.Returned != 0 && isCheckedByEveryCaller.Of(p) {
		return p.Report(call.Site, "The status of '%s' is discarded: a failure would show only where the caller reads the last error", call.Name).WithSeverity(diag.Hint)
	}
	return p.Report(call.Site, "The status of '%s' is discarded: %s", call.Name, consequenceOf(p, call)).Related(call.Site, "The call is made here").
		HintIf(call.Does(model.Waits) && isOnlyForProfiling(p, call) || program.HasFallback(call))
}

// consequenceOf claims no more than the function shows: some later call may well fail too, and be checked.
func consequenceOf(p *rules.Pass, call *trace.Event) string {
	switch {
	case call.Does(model.Allocates):
		return "if memory runs out, the program carries on with a pointer to nothing"
	case call.Does(model.Copies) || call.Does(model.Fills):
		return "if it fails, the program carries on with the wrong data"
	case call.Does(model.Waits) && followsLaunch(p, call):
		return "this is where a kernel's crash would be reported"
	}
	return "if it fails, the program carries on as if it had worked"
}

func followsLaunch(p *rules.Pass, wait *trace.Event) bool {
	launches := p.Trace.Of(trace.Launch)
	return len(launches) > 0 && launches[0].Seq < wait.Seq
}

// isCheckedByEveryCaller is true of a function after each call of which the caller itself reads the last error, before any launch.
var isCheckedByEveryCaller = rules.Fact[bool]{Compute: func(p *rules.Pass) bool {
	callers, complete := program.Callers(p.Reader, p.Symbol)
	mayNotCheck := func(caller *decls.Symbol) bool {
		if caller.Name == "main" || p.TraitsOf(caller)&trace.ReadsLastError == 0 {
			return true
		}
		host := p.OutlineOf(caller)
		calls := host.CallsOf(p.Symbol)
		return len(calls) == 0 || slices.ContainsFunc(calls, func(call *trace.Event) bool { return host.After(call)&trace.PromptLastErrorRead == 0 })
	}
	return complete && len(callers) > 0 && !slices.ContainsFunc(callers, mayNotCheck)
}}

// isOnlyForProfiling reports whether a call is compiled under a switch for timing that the project's sources do not define.
func isOnlyForProfiling(p *rules.Pass, call *trace.Event) bool {
	conditions := p.Symbol.File.ConditionsAt(p.Symbol.Offset + int(call.Site.Own().Node.Start))
	return slices.ContainsFunc(syntax.Names(strings.ReplaceAll(conditions, "#", "")), func(name string) bool {
		return model.NamesProfiling(name) && len(p.Reader.Everywhere(name)) == 0
	})
}

// followsThrust reports whether the last call before a wait, apart from assertions and other waits, is of an algorithm that does not leave the waiting to its caller.
func followsThrust(p *rules.Pass, wait *trace.Event) bool {
	for _, e := range slices.Backward(p.Trace.Events[:wait.Seq]) {
		if (e.Kind == trace.API || e.Kind == trace.Launch || e.Kind == trace.Call) && !e.Does(model.Waits) && !onlyComparesVariables(e) {
			return rules.WaitsForItsStream(e) && wait.Guard.Implies(e.Guard)
		}
	}
	return false
}

// onlyComparesVariables reports whether an event is part of a test's assertion such as "ASSERT_EQUAL(a, b)", which queues no work.
func onlyComparesVariables(e *trace.Event) bool {
	assertion := e.Site.Own().Node.Statement().Kid(0)
	name := assertion.Callee().OrOpaque().Text
	isCall := func(arg *syntax.Node) bool { return arg.Any(func(n *syntax.Node) bool { return n.Is(syntax.Call) }) }
	return (strings.HasPrefix(name, "ASSERT") || strings.HasPrefix(name, "EXPECT")) && !slices.ContainsFunc(assertion.Args(), isCall)
}
