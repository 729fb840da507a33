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

// reportWithoutStream reports the work of a function that names no stream, while a caller or its siblings use one.
func reportWithoutStream(p *rules.Pass, apart []work) {
	isMeant := func(w work) bool {
		if w.hasDefaultValue() {
			return carrierOfStream(p) == nil && streamMember(p) == nil
		}
		return !isQueued(w) && (!staysOnDevice(w) || carrierOfStream(p) == nil)
	}
	apart = slices.DeleteFunc(slices.Clone(apart), func(w work) bool { return isMeant(w) || followsWait(p, w) })
	if len(apart) == 0 || p.Symbol.Name == "main" || slices.ContainsFunc(ownWork.Of(p), func(w work) bool { return w.choice == named }) ||
		slices.ContainsFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return holdsStream(p.Trace.Site(param)) }) {
		return
	}
	const consequence = "the two are not ordered unless that stream is a blocking one"
	first := apart[0]
	var finding *rules.Finding
	if sibling, isHabit := siblingWithStream(p); isHabit {
		finding = p.Report(first.Site, "%s on the default stream, but %s works on %s: %s",
			first.subject(), rules.Quote(sibling.function.Name), rules.Quote(sibling.text), consequence).
			RelatedAt(rules.NameOf(sibling.function), "This uses the stream").HintIf(orderInFile(p.Reader, p.Symbol.File) == blocking || isGlobalSetting(sibling.text))
	} else if carrier := carrierOfStream(p); carrier != nil {
		finding = p.Report(first.Site, "%s on the default stream, but the caller orders its work on the stream of %s: %s", first.subject(), rules.Quote(carrier.Text), consequence).
			Related(p.Trace.Site(carrier), "This has a stream").HintIf(orderInFile(p.Reader, p.Symbol.File) == blocking)
	} else if member := streamMember(p); member != nil {
		finding = p.Report(first.Site, "%s on the default stream, but its object works on %s: %s", first.subject(), rules.Quote(member.Name), consequence).
			RelatedAt(rules.NameOf(member), "This is that stream").HintIf(orderInFile(p.Reader, p.Symbol.File) == blocking)
	} else if call, beside := callAmidStream(p); call != nil {
		caller := call.Site.Frame.Symbol
		finding = p.Report(first.Site, "%s on the default stream, but the caller %s works on its data on %s: %s",
			first.subject(), rules.Quote(caller.Name), rules.Shown(beside.stream), consequence).
			Related(call.Site, "No stream is passed here").Related(beside.Site, "This is ordered on the stream").HintIf(orderInFile(p.Reader, caller.File) == blocking).
			HintIf(beside.Seq < call.Seq && mayHaveWaited(beside))
	} else if call, stream := callDespiteStream(p); call != nil {
		caller := stream.Frame.Symbol
		finding = p.Report(first.Site, "%s on the default stream, but the caller %s is to work on %s: %s", first.subject(), rules.Quote(caller.Name), rules.Quote(stream.Node.Text), consequence).
			Related(call.Site.Own(), "No stream is passed here").Related(stream, "This is that stream").HintIf(orderInFile(p.Reader, caller.File) == blocking)
	} else if sibling := siblingThatFollowsCaller(p, first); sibling != nil && first.returnsAtOnce() {
		finding = p.Report(first.Site, "%s on the default stream, but %s and its other neighbours work on their caller's: %s", first.subject(), rules.Quote(sibling.Name), consequence).
			RelatedAt(rules.NameOf(sibling), "This uses its caller's stream").HintIf(orderInFile(p.Reader, p.Symbol.File) == blocking)
	} else {
		return
	}
	finding.HintIf(isAccessoryOnDefaultStream.Of(p))
	finding.HintIf(usesOwnThrustVector(first)).StrictIf(!first.completes && precedesWait(p, first))
	relateOthers(finding, eventsOf(apart), "This has no stream either")
}

// streamMember returns the field of a method's class that is called just a stream, or nil. One that has a value of its own may never get another.
func streamMember(p *rules.Pass) *decls.Symbol {
	if p.Symbol.Owner == "" || p.Symbol.Is(syntax.Static|syntax.Constructor|syntax.Destructor) {
		return nil
	}
	for _, member := range p.Trace.Frame.Scope.Lookup(p.Reader, decls.MembersKey(p.Symbol.Owner)) {
		if isStreamField(member) && model.NamesMainStream(member.Name) && member.Namespace == p.Symbol.Namespace && !strings.ContainsAny(member.Text, "={") {
			return member
		}
	}
	return nil
}

// usesOwnThrustVector reports whether an algorithm is given one of Thrust's vectors that the function has made, on the default stream too.
func usesOwnThrustVector(w work) bool {
	return w.RunsAlgorithm() && slices.ContainsFunc(w.Site.Node.Args(), func(arg *syntax.Node) bool {
		variable := program.Declaration(w.Site.At(program.Root(arg)))
		return variable != nil && !program.IsParam(variable) && model.NamesThrustVector(variable.Type.Name)
	})
}

// mayHaveWaited is true of a call that may finish its work before it returns: it leads to a wait, or is a method whose body is not known.
func mayHaveWaited(w work) bool {
	return w.Kind == trace.Call && !w.Followed && (w.Traits&trace.Waits != 0 || w.Callee == nil && w.Site.Node.Kid(0).Is(syntax.Field))
}

// callAmidStream returns a call of this function, and work of the caller's on the same data and on a stream from outside.
func callAmidStream(p *rules.Pass) (*trace.Event, work) {
	callers, _ := program.Callers(p.Reader, p.Symbol)
	for _, caller := range callers {
		if !program.MentionsStream(p.Reader, caller) {
			continue
		}
		host := p.OutlineOf(caller)
		all := workOf(p.Reader, host)
		for _, call := range host.CallsOf(p.Symbol) {
			if call.Callee != p.Symbol || !call.Site.IsOwn() || isUnderTestOfStream(call) {
				continue
			}
			for _, other := range near(all, work{Event: call}) {
				first, second := other.Event, call
				if other.Seq > call.Seq {
					first, second = call, other.Event
				}
				isInUse := other.choice == named && other.Event != call && isGiven(other.stream, 0) && !wrapsDefaultStream(p.Reader, other.stream)
				if isInUse && other.sharesData(work{Event: call}) && !host.Between(first, second, isPlainWait) && host.Reaches(first, second) {
					return call, other
				}
			}
		}
	}
	return nil, work{}
}

// callDespiteStream returns a call of this function and the caller's stream, if each caller has one as a parameter and waits for nothing.
func callDespiteStream(p *rules.Pass) (call *trace.Event, stream trace.Site) {
	callers, complete := program.Callers(p.Reader, p.Symbol)
	if !complete || slices.ContainsFunc(callers, func(caller *decls.Symbol) bool { return !program.MentionsStream(p.Reader, caller) }) {
		return nil, stream
	}
	for _, caller := range callers {
		host := p.OutlineOf(caller)
		i := slices.IndexFunc(host.Tree.Params, func(param *syntax.Node) bool { return holdsStream(host.Site(param)) && !isSetAside(host, param) })
		calls := host.CallsOf(p.Symbol)
		isUnsure := func(e *trace.Event) bool { return e.Callee != p.Symbol || isUnderTestOfStream(e) }
		if i < 0 || len(calls) == 0 || slices.ContainsFunc(calls, isUnsure) || slices.ContainsFunc(host.Events, isPlainWait) {
			return nil, trace.Site{}
		}
		if call == nil {
			call, stream = calls[0], host.Site(host.Tree.Params[i])
		}
	}
	return call, stream
}
