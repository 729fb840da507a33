package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// reportOffCurrentStream reports the default launches of a function that works for PyTorch.
func reportOffCurrentStream(p *rules.Pass, launches []*trace.Event) bool {
	if !program.UsesTensors(p.Reader) || !isForTorch(p, p.Trace, launches) {
		return false
	}
	faults := []rules.Fault{{Trace: p.Trace, Sites: sitesOf(launches)}}
	sibling, evidence := userOfCurrentStream(p, p.Symbol), ""
	switch {
	case sibling == p.Symbol:
		evidence = ", which this function asks for"
	case sibling != nil:
		evidence = ", which " + rules.Quote(sibling.Name) + " uses"
	case !hasStream(p.Trace, launches[0]):
		faults = p.ThroughFile(faults[0], func(function *decls.Symbol) rules.Fault { return faultWithoutSibling(p, function) })
	}
	if len(faults) == 0 {
		return true
	}
	finding := p.Report(launches[0].Site, "%s is launched on the default stream%s, not on PyTorch's current one%s: "+
		"under torch.cuda.stream or graph capture it is not ordered with the work on its tensors",
		rules.LaunchName(launches[0]), rules.AndOthers(faults), evidence).HintIf(sibling == nil)
	if sibling != nil && sibling != p.Symbol {
		finding.RelatedAt(rules.NameOf(sibling), "This asks for the current stream")
	}
	relateText(finding.RelatedFaults(faults, "This launch has no stream either"), launches...)
	if !p.WithFixes {
		return true
	}
	edits := moveToCurrentStream(p, p.Trace, launches)
	for _, fault := range faults[1:] {
		edits = append(edits, moveToCurrentStream(p, fault.Trace, defaultLaunches(fault.Trace))...)
	}
	finding.Offer("Launch on the current stream", edits...)
	return true
}

// reportCallsOffCurrentStream reports the other default work of a function that works for PyTorch,
// if its neighbours heed the current stream or a helper has a parameter for it.
func reportCallsOffCurrentStream(p *rules.Pass, calls []work) bool {
	calls = slices.DeleteFunc(slices.Clone(calls), func(w work) bool { return isUpload(w) || w.Does(model.RecordsEvent) || followsWait(p, w) })
	if len(calls) == 0 || !program.UsesTensors(p.Reader) || !program.TakesTensors(p.Reader, p.Symbol) && !isHelperOfOperator(p, calls[0]) {
		return false
	}
	sibling := userOfCurrentStream(p, p.Symbol)
	evidence := ""
	if sibling != nil {
		evidence = ", which " + rules.Quote(sibling.Name) + " uses"
	} else if calls = slices.DeleteFunc(calls, func(w work) bool { return !isOfferedStream(p, w) }); len(calls) == 0 {
		return false
	}
	finding := p.Report(calls[0].Site, "%s on the default stream, not on PyTorch's current one%s: "+
		"under torch.cuda.stream or graph capture it is not ordered with the work on its tensors", calls[0].subject(), evidence)
	if sibling != nil {
		finding.RelatedAt(rules.NameOf(sibling), "This asks for the current stream")
	} else {
		calls[0].relateParameter(finding).HintIf(precedesWait(p, calls[0]) || isAccessoryOnDefaultStream.Of(p))
	}
	relateOthers(finding, eventsOf(calls), "This has no stream either")
	return true
}

// isOfferedStream reports whether an operator that takes pointers from its tensors calls a helper that could be given a stream.
func isOfferedStream(p *rules.Pass, w work) bool {
	takesOne := w.Kind == trace.Call && (w.parameter.Node != nil || w.choice == spelledDefault && isNullLiteral(w.stream.Node))
	return takesOne && program.Mentions(p.Reader, p.Symbol, model.GivesRawPointer)
}

// isHelperOfOperator reports whether a function that has no stream queues work for a caller that works on tensors.
func isHelperOfOperator(p *rules.Pass, w work) bool {
	return isQueued(w) && !hasStream(p.Trace, w.Event) && isForTorch(p, p.Trace, []*trace.Event{w.Event})
}

// isForTorch reports whether a function's launches work on tensors, and are not set apart from PyTorch's work by a wait.
func isForTorch(p *rules.Pass, host *trace.Trace, launches []*trace.Event) bool {
	if slices.ContainsFunc(host.Events[:launches[0].Seq], rules.Waits) {
		return false
	}
	if program.TakesTensors(p.Reader, host.Function) {
		return true
	}
	ancestors, _ := program.Ancestors(p.Reader, host.Function)
	return slices.ContainsFunc(ancestors, func(s *decls.Symbol) bool {
		return program.TakesTensors(p.Reader, s) && program.Mentions(p.Reader, s, model.GivesRawPointer)
	})
}

func faultWithoutSibling(p *rules.Pass, function *decls.Symbol) rules.Fault {
	if p.TraitsOf(function)&trace.Launches == 0 {
		return rules.Fault{}
	}
	host := p.OutlineOf(function)
	launches := defaultLaunches(host)
	// A function with a stream of its own is judged by that.
	if len(launches) == 0 || hasStream(host, launches[0]) || !isForTorch(p, host, launches) || userOfCurrentStream(p, function) != nil {
		return rules.Fault{}
	}
	return rules.Fault{Trace: host, Sites: sitesOf(launches)}
}

func hasStream(host *trace.Trace, launch *trace.Event) bool {
	return onlyStream(host, launch) != nil || slices.ContainsFunc(host.Events, rules.UsesStream)
}

// userOfCurrentStream returns the nearest function that asks for the current stream: this one, a caller, or one of the file or folder.
func userOfCurrentStream(p *rules.Pass, function *decls.Symbol) *decls.Symbol {
	var users []*decls.Symbol
	for _, getter := range model.CurrentStreamGetters {
		users = append(users, p.Reader.Referrers(getter)...)
	}
	ancestors, _ := program.Ancestors(p.Reader, function)
	for _, isNear := range []func(*decls.Symbol) bool{
		func(user *decls.Symbol) bool { return user == function },
		func(user *decls.Symbol) bool { return user.File == function.File },
		func(user *decls.Symbol) bool { return slices.Contains(ancestors, user) },
		func(user *decls.Symbol) bool { return user.File.Dir() == function.File.Dir() },
	} {
		if i := slices.IndexFunc(users, func(user *decls.Symbol) bool { return user.Kind == syntax.Function && isNear(user) }); i >= 0 {
			return users[i]
		}
	}
	return nil
}

func moveToCurrentStream(p *rules.Pass, host *trace.Trace, launches []*trace.Event) []rules.Edit {
	stream := onlyStream(host, launches[0])
	if stream != nil && !slices.ContainsFunc(launches, func(launch *trace.Event) bool { return onlyStream(host, launch) != stream }) {
		return moveLaunches(host, launches, stream.Text)
	}
	needs, ok := p.TorchNeeds(host, launches[0].Site.Own().Node, model.CurrentStream)
	if edits := moveLaunches(host, launches, model.CurrentStream.Code); ok && len(edits) > 0 {
		return append(edits, needs...)
	}
	return nil
}
