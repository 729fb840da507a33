package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// streamOfTwin returns the stream parameter of an overload that differs only by it from the free function that a call means.
func streamOfTwin(r *decls.Reader, call *trace.Event, declared []*decls.Symbol, isMeant func(*decls.Symbol) bool) (found trace.Site) {
	isOwnOverload := call.Name == call.Site.Frame.Symbol.Name // the one with a stream may be built on the other
	if isOwnOverload {
		return found
	}
	// The caller's file need not see the twin: it may stand beside the definition.
	overloads := slices.Concat(declared, call.Site.Frame.Scope.Callables(r, call.Name))
	if len(overloads) > 2*mostOverloads || !slices.ContainsFunc(overloads, mayTakeStream) {
		return found
	}
	for _, function := range declared {
		if !isFunction(function) || !isMeant(function) || !accepts(function.Signature().Params, len(call.Args)) {
			continue
		}
		params := function.Signature().Params
		if slices.ContainsFunc(params[:len(call.Args)], isStreamParameter) || defaultStreamAmong(function, params[len(call.Args):]) != nil {
			continue // if this one is meant at all, it gets the default stream too
		}
		if function.Owner != "" || slices.ContainsFunc(params, mayBringStream) {
			return trace.Site{}
		}
		i := slices.IndexFunc(overloads, func(other *decls.Symbol) bool { return addedStream(function, other) >= 0 })
		if i < 0 {
			return trace.Site{}
		}
		twin, position := overloads[i], addedStream(function, overloads[i])
		doesOtherwise := func(s *decls.Symbol) bool {
			return s.Kind == syntax.Function && addedStream(s, twin) >= 0 && !passesDefaultStream(r, s, position)
		}
		if slices.ContainsFunc(overloads, doesOtherwise) {
			return trace.Site{}
		}
		found = rules.SiteIn(twin, twin.Signature().Params[position])
	}
	return found
}

// mayTakeStream is a test of the text, which spares parsing a signature.
func mayTakeStream(s *decls.Symbol) bool {
	return s.Kind == syntax.Prototype && strings.Contains(s.Text, "tream") || s.Kind == syntax.Function && strings.Contains(s.Head(), "tream")
}

func mayBringStream(param *syntax.Node) bool {
	return isStreamParameter(param) || model.NamesContext(param.Type.Name)
}

// addedStream returns the position of the stream that is all that a twin takes more than a function, or -1.
// A twin in another namespace, but for that of the implementation, may be for another processor.
func addedStream(function, twin *decls.Symbol) int {
	if !isFunction(twin) || twin.Owner != "" || twin.Namespace != function.Namespace && twin.Namespace != "detail" {
		return -1
	}
	params := twin.Signature().Params
	position := slices.IndexFunc(params, isStreamParameter)
	isAlike := func(a, b *syntax.Node) bool { return a.Type.Name == b.Type.Name && a.Type.Pointers == b.Type.Pointers }
	if position < 0 || !slices.EqualFunc(function.Signature().Params, slices.Concat(params[:position], params[position+1:]), isAlike) {
		return -1
	}
	return position
}

// passesDefaultStream reports whether a function calls an overload of its own with the default stream at some position.
func passesDefaultStream(r *decls.Reader, function *decls.Symbol, position int) bool {
	r.UseBody(function)
	return r.Tree(function).Body.Any(func(n *syntax.Node) bool {
		callee := n.Callee()
		return callee != nil && callee.Text == function.Name && position < len(n.Args()) && isDefaultStream(n.Args()[position])
	})
}
