package status

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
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
	consequence := "a failure goes unnoticed"
	switch call.Effect.Action {
	case model.Allocates:
		consequence = "if memory runs out, the program carries on with a pointer to nothing"
	case model.Copies, model.Fills:
		consequence = "if it fails, the program carries on with the wrong data"
	case model.Waits:
		consequence = "this is where a kernel's crash would be reported"
	default:
	}
	return p.Report(call.Site, "The status of '%s' is discarded: %s", call.Name, consequence).Related(call.Site, "The call is made here")
}

// followsThrust reports whether the last call before a wait is of an algorithm that does not leave the waiting to its caller.
func followsThrust(p *rules.Pass, wait *trace.Event) bool {
	for _, e := range slices.Backward(p.Trace.Events[:wait.Seq]) {
		if e.Kind == trace.API || e.Kind == trace.Launch || e.Kind == trace.Call {
			return e.RunsAlgorithm() && e.Site.Node.Callee().Scope == "thrust" && wait.Guard.Implies(e.Guard) && !strings.Contains(e.Site.Frame.Symbol.Text, "nosync")
		}
	}
	return false
}
