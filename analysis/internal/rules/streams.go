package rules

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// GivenStream returns the stream that a launch or call is given, or nil.
func GivenStream(e *trace.Event) (stream *trace.Value, site trace.Site) {
	switch e.Kind {
	case trace.Launch:
		stream, site = e.Config.Stream, ConfigSite(e, 3)
	case trace.API:
		stream, site = e.Arg(e.Effect.Stream), e.ArgSite(e.Effect.Stream)
	}
	return stream, site
}

// StreamOf returns the stream, other than a default one, on which an event is ordered.
func StreamOf(e *trace.Event) (stream *trace.Value, site trace.Site) {
	if stream, site = GivenStream(e); stream == nil || stream.Poly.IsConstant() || stream.Uncast().Op == trace.OpConstant {
		return nil, site
	}
	return stream, site
}

func UsesStream(e *trace.Event) bool {
	stream, _ := StreamOf(e)
	return stream != nil
}

// IsCurrentStream reports whether an expression asks a framework for its current stream, perhaps to take the raw handle from that.
func IsCurrentStream(n *syntax.Node) bool {
	if n.Is(syntax.List) && len(n.Kids) == 1 {
		n = n.Kids[0]
	}
	if n = n.Uncast(); n.Is(syntax.Call) && n.Kids[0].Is(syntax.Field) && n.Kids[0].Kids[1].Text == model.RawStreamMethod {
		n = n.Kids[0].Kids[0]
	}
	return n.Is(syntax.Call) && n.Callee() != nil && model.Lookup(n.Callee().Text).Is(model.GivesCurrentStream)
}

// PolicyOf returns the first argument of an algorithm, or what the variable that stands there starts as.
func PolicyOf(algorithm *trace.Event) trace.Site {
	policy := algorithm.Site.At(algorithm.Site.Node.Args()[0]).Written()
	if value := program.InitialValue(program.Declaration(policy)); value != nil {
		return policy.At(value)
	}
	return policy
}

// WaitsForItsStream recognises one of Thrust's algorithms that returns only when its work is done.
func WaitsForItsStream(e *trace.Event) bool {
	if !e.RunsAlgorithm() || e.Site.Node.Callee().Scope != "thrust" || len(e.Site.Node.Args()) == 0 {
		return false
	}
	return !PolicyOf(e).Node.Any(func(n *syntax.Node) bool { return n.Is(syntax.Name) && model.PolicyMayNotWait(n.Text) })
}
