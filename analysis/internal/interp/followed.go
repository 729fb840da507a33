package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

func (m *interpreter) invoke(n *syntax.Node, name string, candidates []*decls.Symbol, args arguments, this *trace.Value) *trace.Value {
	if m.trace.Device {
		candidates = m.byTag(m.inOwnNamespace(candidates, n), n)
	}
	function := m.pick(candidates, args.values)
	if function == nil || !m.shouldFollow(function, args, n) {
		if atomic := model.WrappedAtomic(name); atomic != nil && m.trace.Device && len(args.values) == 2 && args.values[0].Object != nil {
			return m.callLibrary(&libraryCall{Function: atomic, arguments: args, node: n, name: name})
		}
		return m.opaqueCall(n, name, candidates, args, this)
	}
	frame := m.enter(function, m.site(n))
	if frame.Tree.Problem != "" || frame.Tree.Variadic && !m.launchesGivenKernel(function, args) {
		return m.opaqueCall(n, name, candidates, args, this)
	}
	e := m.emitCall(n, name, candidates, args, this)
	e.Followed, frame.This = true, this
	names := m.names
	var result *trace.Value
	m.inCallee++
	m.within(frame, func() {
		m.names = nil
		m.bindTemplates(frame, e.Entry.Template)
		m.scoped(func() {
			m.bindParams(m.bindPack(frame, args), args)
			result = m.body(frame.Tree.Body)
		})
	})
	m.inCallee--
	if m.names = names; result == nil {
		return m.unknown(nil, symbolic.Data)
	}
	return result
}

// inOwnNamespace keeps the functions of the caller's file and namespace, which hide those of other namespaces from a plain name.
func (m *interpreter) inOwnNamespace(candidates []*decls.Symbol, call *syntax.Node) []*decls.Symbol {
	caller := m.frame.Symbol
	isOwn := func(s *decls.Symbol) bool {
		return s.Namespace == caller.Namespace && s.File == caller.File && s.Owner == ""
	}
	if callee := call.Kids[0].Bare(); len(candidates) < 2 || !callee.Is(syntax.Name) || callee.Scope != "" || !slices.ContainsFunc(candidates, isOwn) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(s *decls.Symbol) bool { return s.Owner == "" && s.Namespace != caller.Namespace })
}

// pick returns the one function that a call means, or nil.
func (m *interpreter) pick(candidates []*decls.Symbol, args []*trace.Value) *decls.Symbol {
	if len(candidates) > 1 && len(args) > 0 && args[0].Type != nil {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(s *decls.Symbol) bool {
			if s.Kind != syntax.Function || len(s.Signature().Params) == 0 {
				return false
			}
			param := s.Signature().Params[0].Type
			return args[0].Type.Family != model.FamilyOfType(param.Name) || args[0].Type.IsNarrow() && trace.BuiltinTypes[param.Name].IsFloat()
		})
	}
	if len(candidates) != 1 || candidates[0].Kind != syntax.Function || candidates[0].Is(syntax.Virtual) {
		return nil
	}
	return candidates[0]
}

func (m *interpreter) shouldFollow(function *decls.Symbol, args arguments, call *syntax.Node) bool {
	m.reader.UseSize(function)
	size := decls.SizeOf(function.Decl)
	if size == decls.Large || m.inlinedSteps > calleeSteps || m.inCallee >= calleeDepth || function.Is(syntax.Global) {
		return false
	}
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if f.Symbol == function {
			return false
		}
	}
	if m.mode == probing || m.launchesGivenKernel(function, args) {
		return true
	}
	traits := TraitsOf(m.reader, function)
	if m.trace.Device {
		mayShareStorage := traits&trace.HasCollective != 0 && function.Owner != "" && function.Owner == m.frame.Owner
		return size == decls.Small || traits&trace.HasBarrier != 0 || mayShareStorage || isGivenOwnMemory(function, args)
	}
	hasPointer := slices.ContainsFunc(args.values, func(v *trace.Value) bool { return v.Object != nil || v.Fields() != nil })
	if m.mode == deep && (traits&trace.UsesCUDA != 0 && (hasPointer || size == decls.Small) ||
		slices.ContainsFunc(args.values, func(v *trace.Value) bool {
			return v.Object != nil && (v.Object.Origin != nil || m.givenToCUDA[v.Object]) && !v.Space().IsPageable()
		})) {
		return true
	}
	if size != decls.Small || traits&trace.Launches != 0 {
		return false
	}
	writesNumber := func(v *trace.Value) bool { return v.Op == "&" && v.Type.Pointee().IsScalar() }
	hasOutput := slices.ContainsFunc(function.Signature().Params, isOutput) || slices.ContainsFunc(args.values, writesNumber)
	return hasOutput || traits&trace.AllocatesForCaller != 0 || !call.Outer().Parent.Is(syntax.Expression) && mayGiveACountOrBuffer(function)
}

// isGivenOwnMemory reports whether a device function gets a pointer or reference into shared memory or a local array.
func isGivenOwnMemory(function *decls.Symbol, args arguments) bool {
	isOwn := func(v *trace.Value) bool {
		return v != nil && v.Object != nil && (v.Space() == model.SharedMemory || v.Object.Local)
	}
	for i, v := range args.values {
		if isOwn(v) || isOwn(args.places[i].address) && isReference(function, i) {
			return true
		}
	}
	return false
}

func isReference(function *decls.Symbol, index int) bool {
	if function.Kind == syntax.Macro {
		return true
	}
	params := function.Signature().Params
	return index < len(params) && params[index].Type.Reference
}

// mayGiveACountOrBuffer is false of functions whose results no rule asks about, such as strings, files and reals.
func mayGiveACountOrBuffer(function *decls.Symbol) bool {
	result := function.Signature().Result
	if result == nil || result.Name == "FILE" || result.Name == "char" || result.Name == "string" {
		return false
	}
	return result.Pointers > 0 || !trace.BuiltinTypes[result.Name].IsFloat()
}

func isOutput(param *syntax.Node) bool {
	return param.Type.Reference && param.Type.Flags&syntax.Const == 0
}
