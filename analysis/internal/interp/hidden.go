package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// noteHiddenBarrier records what a device call that is not followed may do with other threads, and reports whether it may hold a barrier.
func (m *interpreter) noteHiddenBarrier(call *trace.Event) bool {
	n := call.Site.Node
	if onlyShuffles(call) {
		m.emit(trace.Event{Kind: trace.Collective, Site: call.Site, Name: "shfl"})
		return false
	}
	hides := slices.ContainsFunc(call.Candidates, func(callee *decls.Symbol) bool { return mayHideBarrier(m.reader, callee) })
	isSolitary := call.Name != "" && n.Callee() != nil && involvesNoBarrier(model.Member(n.Callee().Scope, call.Name))
	if len(call.Candidates) == 0 || isSolitary && call.Traits&trace.HasBarrier == 0 {
		hides = !isSolitary
	}
	isSeen := hasBody(call.Candidates) && !looksLikeGetter(call)
	if hides && (isSeen || mayCooperate(n) || slices.ContainsFunc(call.Args, isForCooperation)) {
		barrier := m.barrier(n, call.Name, 0)
		barrier.Traits, barrier.Maybe = call.Traits, call.Traits&trace.HasBlockBarrier == 0 || !m.allWait(call.Candidates)
		if barrier.Maybe && len(call.Args) > 0 && scopeOf(call.Args[0]) == model.Warp {
			barrier.Scope = model.Warp // it is told which threads take part
		}
		return true
	}
	if call.Traits&trace.HasCollective != 0 {
		m.emit(trace.Event{Kind: trace.Collective, Site: call.Site, Name: call.Name})
	}
	return false
}

// onlyShuffles is true of a call that gives a result from a tile and some values: it is handed no memory that it could order.
func onlyShuffles(call *trace.Event) bool {
	isTile := func(v *trace.Value) bool { return classOf(v) == model.TileGroup }
	mayLeadToMemory := func(v *trace.Value) bool { return v.Object != nil }
	return call.Traits&trace.HasBarrier == 0 && call.Site.Node.Kids[0].Is(syntax.Name) && !call.Site.Node.Outer().Parent.Is(syntax.Expression) &&
		slices.ContainsFunc(call.Args, isTile) && !slices.ContainsFunc(call.Args, mayLeadToMemory)
}

// allWait reports whether each of some functions has a barrier of the block that stands under no "if".
func (m *interpreter) allWait(functions []*decls.Symbol) bool {
	waits := func(n *syntax.Node) bool {
		if !n.Is(syntax.Call) || !n.Kids[0].Is(syntax.Name) {
			return false
		}
		barrier, _ := model.Find[model.Sync](model.Lookup(n.Kids[0].Text))
		return barrier.Scope == model.Block && n.Enclosing(syntax.If) == nil
	}
	return len(functions) > 0 && !slices.ContainsFunc(functions, func(function *decls.Symbol) bool {
		return function.Kind != syntax.Function || calleesOf(m.reader, function).traits&trace.HasBlockBarrier == 0 || !m.treeOf(function).Body.Any(waits)
	})
}

// looksLikeGetter is true of a call such as "column.element(i)" or "Sum<T>::identity()". That some method of that name calls code out of sight says little of it.
func looksLikeGetter(call *trace.Event) bool {
	callee := call.Site.Node.Kids[0].Bare()
	isStaticGetter := callee.Scope != "" && len(call.Args) == 0
	return (callee.Is(syntax.Field) && len(call.Args) <= 1 || isStaticGetter) && call.Traits&trace.HasBarrier == 0
}

// mayCooperate is false of a call that is made for its result and has an innocent name, such as "image.ptr(y)" or "op(a, b)", and of one like "v.store(p)".
// If its definition is out of sight, it is presumed to hold no barrier.
func mayCooperate(call *syntax.Node) bool {
	isStatement := call.Outer().Parent.Is(syntax.Expression)
	return isStatement && (call.Callee() == nil || !model.SuggestsOwnWork(call.Callee().Text)) || isNamedForCooperation(call)
}

func isNamedForCooperation(call *syntax.Node) bool {
	for n := range call.Kids[0].All() {
		if n.Is(syntax.Name) && model.SuggestsCooperation(n.Scope+n.Text) {
			return true
		}
	}
	return false
}

func isForCooperation(argument *trace.Value) bool {
	return argument.Space() == model.SharedMemory || isModelledClass(argument.Type)
}

func (m *interpreter) noteAsmBarrier(asm *syntax.Node) {
	if model.AsmMaySync(asm.Text) {
		m.barrier(asm, "asm", 0)
	} else if model.AsmIsCollective(asm.Text) {
		m.emit(trace.Event{Kind: trace.Collective, Site: m.site(asm), Name: "asm"})
	}
}

// noteConstructorBarrier accounts for the project's constructors, which are never followed.
func (m *interpreter) noteConstructorBarrier(class *trace.Type, n *syntax.Node) {
	if slices.ContainsFunc(m.callables(class.Name), func(s *decls.Symbol) bool {
		return s.Is(syntax.Constructor) && TraitsOf(m.reader, s)&trace.HasBarrier != 0
	}) {
		m.barrier(n, class.Name, 0)
	}
}

func involvesNoBarrier(known *model.Function) bool {
	exchange, exchanges := model.Find[model.Exchange](known)
	return known.Is(model.OneThread) || exchanges && exchange.Group == "" || model.Has[model.MakeGroup](known)
}

// mayHideBarrier reports whether a function can reach a barrier, or something out of sight that is named like work of several threads.
func mayHideBarrier(r *decls.Reader, function *decls.Symbol) bool {
	if function.Kind == syntax.Prototype || TraitsOf(r, function)&trace.HasBarrier != 0 {
		return true
	}
	return decls.SummaryOf[bool](function, decls.HidesBarrierMemo).Get(r, func(r *decls.Reader) bool {
		return slices.ContainsFunc(Reachable(r, function), func(s *decls.Symbol) bool { return callsUnseen(r, s) })
	})
}

// callsUnseen reports whether a function's or macro's own text runs such a thing.
func callsUnseen(r *decls.Reader, function *decls.Symbol) bool {
	return decls.SummaryOf[bool](function, decls.CallsUnseenMemo).Get(r, func(r *decls.Reader) bool {
		tree := r.Tree(function)
		if tree.Problem != "" {
			return strings.Contains(function.Text, "(")
		}
		scope := r.Scope(function.File)
		for n := range tree.Body.All() {
			if n.Is(syntax.Asm) && model.AsmMaySync(n.Text) || n.Is(syntax.Call) && isNamedForCooperation(n) && isUnseenCallee(r, n.Callee(), tree, scope) {
				return true
			}
		}
		return false
	})
}

func isUnseenCallee(r *decls.Reader, callee *syntax.Node, user *syntax.Tree, scope *decls.Scope) bool {
	if callee == nil {
		return true
	}
	name := callee.Text
	isNamed := func(param *syntax.Node) bool { return param.Text == name }
	switch {
	case slices.ContainsFunc(user.Params, isNamed):
		return true
	case trace.BuiltinTypes[name] != nil || user.Aliases[name] != nil || slices.ContainsFunc(user.TemplateParams, isNamed):
		return false
	case involvesNoBarrier(model.Member(callee.Scope, name)):
		return false
	}
	if callables := scope.Callables(r, name); len(callables) > 0 {
		return slices.ContainsFunc(callables, func(s *decls.Symbol) bool { return s.Kind == syntax.Prototype })
	}
	return !slices.ContainsFunc(scope.Lookup(r, name), func(s *decls.Symbol) bool { return s.Kind == syntax.Record || s.Kind == syntax.Alias })
}
