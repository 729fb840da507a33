// Package program holds the facts that span functions: callers, launches, and what becomes of statuses and buffers.
package program

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Callers returns the functions that may call or launch one, also through macros.
// complete is false if there are too many, or if something else refers to it.
func Callers(r *decls.Reader, function *decls.Symbol) (callers []*decls.Symbol, complete bool) {
	const most, mostMacros = 12, 32
	complete = true
	queue := []*decls.Symbol{function}
	for i := 0; i < len(queue); i++ {
		for _, user := range r.Users(queue[i]) {
			switch {
			case len(callers) == most || len(queue) == mostMacros:
				return callers, false
			case user.Kind == syntax.Macro && !slices.Contains(queue, user):
				queue = append(queue, user)
			case user.Kind == syntax.Function && !slices.Contains(callers, user):
				callers = append(callers, user)
			case user.Kind != syntax.Macro && user.Kind != syntax.Function:
				complete = false
			}
		}
	}
	return callers, complete
}

// Contexts runs a function once for each visible call, with that call's arguments, which may come
// from the caller's own callers. A template with no such call runs once for each explicit instantiation.
// complete is false unless these are all the calls that the project makes.
func Contexts(r *decls.Reader, function *decls.Symbol) (traces []*trace.Trace, complete bool) {
	const levels = 2
	return contexts(r, function, levels)
}

// GreatestInCalls returns the greatest value that the visible calls of a function are known to give
// an expression of its parameters. exact is set if there are calls and every one gives it a known value.
func GreatestInCalls(r *decls.Reader, own *trace.Trace, p symbolic.Poly) (greatest int64, exact bool) {
	if p.Any(func(a *symbolic.Atom) bool { return !own.IsInputValue(a.Poly()) || len(a.Args()) > 0 }) {
		return 0, false
	}
	callers, exact := Callers(r, own.Function)
	callsIn := func(caller *trace.Trace) []*trace.Event { return caller.CallsOf(own.Function) }
	if own.Function.Is(syntax.Constructor) {
		callers, exact = makersOf(r, own.Function), false
		callsIn = func(caller *trace.Trace) []*trace.Event {
			isOther := func(e *trace.Event) bool { return e.Name != own.Function.Owner || len(e.Args) != len(own.Params) }
			return slices.DeleteFunc(slices.Clone(caller.Constructions), isOther)
		}
	}
	for _, caller := range callers {
		calls := callsIn(interp.OutlineOf(r, caller))
		exact = exact && len(calls) > 0
		for _, call := range calls {
			n, _ := p.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
				in := own.Inputs[atom.Hash()]
				if in.Template != "" || in.Param >= len(call.Args) {
					exact = false
					return symbolic.Poly{}, true
				}
				largest, _ := call.Args[in.Param].Largest()
				exact = exact && call.Args[in.Param].Poly.IsConstant()
				return symbolic.Int(largest), true
			}).Int()
			greatest = max(greatest, n)
		}
	}
	return greatest, exact && len(callers) > 0
}

// makersOf returns the first functions that name a constructor's class, unless another constructor takes as many arguments.
func makersOf(r *decls.Reader, constructor *decls.Symbol) []*decls.Symbol {
	const most = 12
	declared := slices.DeleteFunc(slices.Clone(r.Scope(constructor.File).Lookup(r, constructor.Owner)), func(s *decls.Symbol) bool {
		return !s.Is(syntax.Constructor) || !s.Is(syntax.Member) || len(s.Signature().Params) != len(constructor.Signature().Params)
	})
	if len(declared) != 1 {
		return nil
	}
	users, _ := UsersOf(r, declared[0], constructor.Owner)
	users = slices.DeleteFunc(users, func(s *decls.Symbol) bool { return s.Kind != syntax.Function || s.Owner == constructor.Owner })
	return users[:min(len(users), most)]
}

func contexts(r *decls.Reader, function *decls.Symbol, levels int) (traces []*trace.Trace, complete bool) {
	const most = 6
	callers, complete := Callers(r, function)
	for _, caller := range callers {
		outer := []*trace.Trace{interp.OutlineOf(r, caller)}
		if levels > 1 && decls.SizeOf(caller.Decl) != decls.Large && len(outer[0].Params) > 0 && caller.Name != "main" {
			if further, _ := contexts(r, caller, levels-1); len(further) > 0 {
				outer = further
			}
		}
		for _, traced := range outer {
			calls := traced.CallsOf(function)
			complete = complete && len(calls) > 0
			for _, call := range calls {
				if len(traces) == most {
					return traces, false
				}
				if call.Callee == function {
					traces = append(traces, interp.ContextOf(traced, r, call))
				} else {
					complete = false
				}
			}
		}
	}
	if len(traces) > 0 {
		return traces, complete
	}
	instances := Instantiations(r, function)
	for _, args := range instances[:min(len(instances), most)] {
		traces = append(traces, interp.InstanceOf(r, function, args))
	}
	return traces, false
}

// Instantiations returns the template arguments in each explicit instantiation of a function. One that is not known is empty.
func Instantiations(r *decls.Reader, function *decls.Symbol) [][]trace.TemplateArg {
	return interp.Instantiations(r, function)
}
