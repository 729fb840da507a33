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

// reportUnusedStream reports the launches of a function that has a stream and orders nothing on it.
func reportUnusedStream(p *rules.Pass, launches []*trace.Event) bool {
	stream := onlyStream(p.Trace, launches[0])
	if stream == nil || isUsed(p, stream) {
		return false
	}
	// A wait after the launch leaves it to race with what the caller has queued before.
	mayOrder := func(e *trace.Event) bool {
		return rules.Waits(e) && !isDebuggingAid(e) && !isOnlyForDefaultStream(e) && (e.Seq < launches[0].Seq || !program.IsParam(stream))
	}
	name := rules.Quote(stream.Text)
	finding := p.Report(launches[0].Site, "%s is launched on the default stream, and %s is left unused: the kernel is not ordered with the work on that stream",
		rules.LaunchName(launches[0]), name).
		Related(p.Trace.Site(stream), "Nothing is ordered on %s", name).
		HintIf(slices.ContainsFunc(p.Trace.Events, mayOrder) || mayWellBeDefault(p, p.Trace.Site(stream)))
	relateOthers(finding, launches, "This launch has no stream either")
	isRaw := model.Canonical(stream.Type.Name) == model.StreamType || rules.IsCurrentStream(stream.Kid(0))
	if isRaw && !slices.ContainsFunc(launches, func(launch *trace.Event) bool { return onlyStream(p.Trace, launch) != stream }) {
		finding.Offer("Launch on "+name, moveLaunches(p.Trace, launches, stream.Text)...)
	}
	return true
}

// onlyStream returns the declaration of the one stream that some work could name: a parameter, or a variable that gets it from outside.
func onlyStream(host *trace.Trace, e *trace.Event) (only *syntax.Node) {
	for variable := range program.VariablesAt(e.Site.Own()) {
		if !holdsStream(host.Site(variable)) {
			continue
		}
		if only != nil || !isGivenVariable(host.Site(variable), 0) {
			return nil
		}
		only = variable
	}
	return only
}

func marksUnused(call *syntax.Node) bool {
	return call.Callee() != nil && strings.Contains(strings.ToLower(call.Callee().Text), "unused")
}

// isSetAside reports whether the function says that it means not to use a stream, or asserts that there is none.
func isSetAside(host *trace.Trace, stream *syntax.Node) bool {
	for n := range host.Tree.Body.All() {
		if !n.IsOp(syntax.Name, stream.Text) {
			continue
		}
		user := n.Outer().Parent
		isVoided := user.Is(syntax.Cast) && user.Parent.Is(syntax.Expression)
		isAssertedNull := user.IsOp(syntax.Unary, "!") && user.Parent.Is(syntax.Call) && user.Parent.Parent.Is(syntax.Expression)
		if isVoided || isAssertedNull || marksUnused(user) {
			return true
		}
	}
	return syntax.HasName(host.Function.Head(), "maybe_unused")
}

// isUsed reports whether the function, or a macro of it, does more with a stream than test it.
func isUsed(p *rules.Pass, stream *syntax.Node) bool {
	tests := 0
	for node := range p.Trace.Tree.Body.All() {
		if user := node.Parent; node.IsOp(syntax.Name, stream.Text) && (user.IsOp(syntax.Binary, "==") || user.IsOp(syntax.Unary, "!")) {
			tests++
		}
	}
	// The text also holds the code that is not parsed.
	return !syntax.NamesExactly(p.Symbol.Text[stream.End:], stream.Text, tests) || isSetAside(p.Trace, stream) || isNamedByMacro(p, p.Symbol, stream.Text)
}

func isNamedByMacro(p *rules.Pass, function *decls.Symbol, name string) bool {
	return slices.ContainsFunc(p.Reachable(function), func(s *decls.Symbol) bool {
		return s.Kind == syntax.Macro && slices.Contains(syntax.Names(s.Text), name)
	})
}

func sitesOf(launches []*trace.Event) (sites []trace.Site) {
	for _, launch := range launches {
		if site := launch.Site.Own(); !slices.ContainsFunc(sites, func(s trace.Site) bool { return s.Node == site.Node }) {
			sites = append(sites, site)
		}
	}
	return sites
}

// moveLaunches puts all of a function's default launches on a stream, or none if that would leave work behind to race with them.
func moveLaunches(host *trace.Trace, launches []*trace.Event, stream string) (edits []rules.Edit) {
	isMoved := func(e *trace.Event) bool { return slices.Contains(launches, e) }
	if slices.ContainsFunc(host.Events, func(e *trace.Event) bool { return !isMoved(e) && mayUseDefaultStream(e) }) {
		return nil
	}
	for _, launch := range launches {
		// Text that is given to a macro is the function's own, though the macro runs it.
		if launch.Site.Frame.Symbol != host.Function {
			return nil
		}
		if edit := addStream(launch, stream); !slices.Contains(edits, edit) {
			edits = append(edits, edit)
		}
	}
	return edits
}

func mayUseDefaultStream(e *trace.Event) bool {
	switch {
	case rules.UsesStream(e):
		return false
	case e.Kind == trace.Call:
		return !e.Followed && e.Traits&(trace.Launches|trace.Waits) != 0 || e.RunsAlgorithm()
	case e.Kind == trace.API:
		isOfLibrary := e.Family != model.Runtime && e.Family != model.NoFamily
		isQueued := e.Does(model.Copies) || e.Does(model.Fills) || e.Does(model.RecordsEvent)
		return isOfLibrary || isQueued || e.Does(model.Waits) && !e.Effect.WaitsForDevice()
	}
	return e.Kind == trace.Launch
}
