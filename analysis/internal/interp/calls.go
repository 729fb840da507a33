package interp

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

func (m *interpreter) call(n *syntax.Node) *trace.Value {
	callee := n.Kids[0].Bare()
	m.accountForCallee(callee)
	if callee.Kind == syntax.Field {
		if p, ok := m.unwrapped(n); ok {
			return m.load(p, n)
		}
		return m.methodCall(n, callee)
	}
	if callee.Kind == syntax.Name {
		callee = m.throughMacroArgs(callee).Node
	}
	if _, isLocal := m.local(callee.Text); callee.Kind != syntax.Name || isLocal && callee.Scope == "" {
		function, args := m.eval(n.Kids[0]), m.arguments(n.Args())
		if function.Detail != nil && function.Detail.Closure != nil {
			return m.runClosure(function.Detail.Closure.(*closure), args)
		}
		return m.opaqueCall(n, "", nil, args, nil)
	}
	name := callee.Text
	if isTargetMacro(name) {
		m.onTarget(n)
		return nothing
	}
	callables := m.callables(name)
	if target := m.aliasedAPI(name, callables); target != "" {
		return m.apiCall(n, target, model.StatusOf(target))
	}
	if family := m.apiFamily(name, callables); family != model.NoFamily {
		return m.apiCall(n, name, family)
	}
	if checker := m.checkerNamed(name, n); checker != nil {
		return m.check(checker, n, m.arguments(n.Args()).values)
	}
	if !model.Lookup(name).Is(model.Builtin) {
		if frame := m.expansion(m.macroNamed(name, true), n); frame != nil {
			return m.load(m.expand(frame), n)
		}
		if v := m.expandEach(name, n); v != nil {
			return v
		}
		if alias := m.macroNamed(name, false); alias != nil {
			if target := m.treeOf(alias).Body.Kid(0).Kid(0); target.Is(syntax.Name) {
				name, callables = target.Text, m.callables(target.Text)
			}
		}
	}
	known := model.Member(callee.Scope, name)
	if model.Has[model.Assert](known) {
		return m.assert(n)
	}
	if class := m.collectiveNamed(callee); class != nil {
		return m.constructFrom(class, n.Args(), n)
	}
	args := m.arguments(n.Args())
	candidates := m.viable(m.overloads(callables, callee.Scope, len(args.values)), args.values)
	if m.trace.Device && len(args.values) == 0 {
		candidates = spelledLike(callee, candidates)
	}
	if len(candidates) == 0 && !m.isFactoryOnStream(known, name) || known.Is(model.Builtin) || m.wrapsIntrinsic(known, candidates, args) {
		if v := m.describe(n, name, args.values); v != nil {
			return v
		}
		if v := m.callLibrary(&libraryCall{Function: known, arguments: args, node: n, name: name, object: m.staticObject(callee)}); v != nil {
			return v
		}
	}
	isAlgorithm := known.Is(model.RunsKernels) && !model.NamesIterator(name) // whatever the project itself calls by its name
	if !isAlgorithm && m.isType(callee) && !m.isUsedFunction(name, candidates) {
		typ := m.namedType(&syntax.Type{Name: name, Scope: callee.Scope, Args: callee.Kids})
		if _, isParam := m.frame.Templates[name]; isParam && len(args.values) == 1 && model.NamesIndexType(name) {
			return m.convert(args.values[0], typ, n)
		}
		return m.constructWith(typ, args, n)
	}
	var this *trace.Value
	isInherited := m.trace.Device && callee.Scope == "" && len(candidates) > 0 && candidates[0].Owner != ""
	if isInherited || len(candidates) > 0 && candidates[0].Owner == m.frame.Owner {
		this = m.frame.This
	}
	result := m.invoke(n, name, candidates, args, this)
	// A helper that is named for rounding up is taken at its word where its body is not understood.
	if operate, _ := model.Find[model.Operate](known); operate.Op == trace.OpCeilDiv && len(args.values) == 2 &&
		!args.values[0].Poly.IsConstant() && !result.Poly.SharesUnknown(args.values[0].Poly) {
		if len(candidates) == 1 && len(candidates[0].Signature().Params) == 2 && args.values[0].Type.IsWide() {
			if taken := trace.BuiltinTypes[candidates[0].Signature().Params[0].Type.Name]; taken.IsNarrow() {
				args.values[0] = m.convert(args.values[0], taken, n)
			}
		}
		return m.operation(&libraryCall{Function: known, arguments: args, node: n, name: name}, operate)
	}
	return result
}

// isFactoryOnStream reports whether a function that is named like make_pair is declared with a stream, and so does more than compute a value.
func (m *interpreter) isFactoryOnStream(known *model.Function, name string) bool {
	takesStream := func(s *decls.Symbol) bool { return s.Kind == syntax.Prototype && strings.Contains(s.Text, "tream") }
	return !m.trace.Device && model.Has[model.Compute](known) && slices.ContainsFunc(m.lookup(name), takesStream)
}

// wrapsIntrinsic reports whether a project's functions are taken to do what the toolkit's of their name does:
// it makes a group, or it is not known which of them is called.
func (m *interpreter) wrapsIntrinsic(known *model.Function, candidates []*decls.Symbol, args arguments) bool {
	return m.trace.Device && known.Is(model.DeviceOnly) && (model.Has[model.MakeGroup](known) || len(candidates) > 1 && m.pick(candidates, args.values) == nil)
}

// aliasedAPI returns the function that "#define gpuMalloc cudaMalloc" makes of a name, or "".
// Where each vendor has a definition, it is the one of the code's own dialect.
func (m *interpreter) aliasedAPI(name string, callables []*decls.Symbol) (function string) {
	for _, alias := range callables {
		if target := aliasTarget(m.reader, alias); model.StatusOf(name) == model.NoFamily && m.apiFamily(target, nil) != model.NoFamily {
			if dialect, _ := model.DialectOfName(target); dialect == m.trace.Dialect {
				return target
			}
			function = cmp.Or(function, target)
		}
	}
	return function
}

// apiFamily tells whether a name is CUDA's own, and not a function of the project that shares it.
func (m *interpreter) apiFamily(name string, callables []*decls.Symbol) model.Family {
	if slices.ContainsFunc(callables, func(s *decls.Symbol) bool {
		return s.Kind == syntax.Function && (s.Owner == "" || s.Owner == m.frame.Owner) ||
			s.Kind == syntax.Macro && s.Is(syntax.FunctionLike) && s.RefersTo(name) && !m.isExpanding(s)
	}) {
		return model.NoFamily
	}
	if model.HasLegacyForm(name) && m.frame.Scope.UsesLegacyBLAS() {
		return model.NoFamily
	}
	return model.StatusOf(name)
}

func (m *interpreter) isType(name *syntax.Node) bool {
	if trace.BuiltinTypes[name.Text] != nil || m.frame.Templates[name.Text].Type != nil || m.frame.Tree.Aliases[name.Text] != nil ||
		name.Text == "vector" || model.FamilyOfType(name.Text) != model.NoFamily {
		return true
	}
	return slices.ContainsFunc(m.lookup(name.Text), namesType)
}

// isUsedFunction reports whether a name that looks like a type's is a function's, brought in by "using space::name".
func (m *interpreter) isUsedFunction(name string, candidates []*decls.Symbol) bool {
	isFree := func(s *decls.Symbol) bool { return s.Kind == syntax.Function && s.Owner == "" }
	definesType := func(s *decls.Symbol) bool {
		return namesType(s) && (!strings.HasPrefix(s.Text, "using") || strings.Contains(s.Text, "="))
	}
	symbols := m.lookup(name)
	return slices.ContainsFunc(candidates, isFree) && slices.ContainsFunc(symbols, namesType) && !slices.ContainsFunc(symbols, definesType)
}

func (m *interpreter) methodCall(n, callee *syntax.Node) *trace.Value {
	name := callee.Kids[1].Text
	var receiver place
	if callee.Text == "->" {
		receiver = m.dereference(m.eval(callee.Kids[0]))
	} else {
		receiver = m.place(callee.Kids[0])
	}
	if shared := m.gottenShared(receiver.typ, n); shared != nil {
		return shared
	}
	args := m.arguments(n.Args())
	var candidates []*decls.Symbol
	if callables := m.callables(name); len(callables) > 0 && (receiver.typ == nil || !receiver.typ.Standard && receiver.typ.Args == nil && !isGroup(receiver.typ)) {
		anyClass := receiver.typ == nil || m.record(receiver.typ.Name) == nil && !receiver.typ.Is("vector")
		candidates = m.accepting(callables, len(args.values), func(s *decls.Symbol) bool {
			return s.Owner != "" && (anyClass || s.Owner == receiver.typ.Name)
		})
		if len(candidates) == 0 && !anyClass && callee.Kids[0].IsOp(syntax.Name, "this") {
			if inherited := m.inherited(callables, receiver.typ.Name, len(args.values)); len(inherited) > 0 {
				return m.invoke(n, name, inherited, args, m.frame.This)
			}
		}
	}
	if len(candidates) > 0 && receiver.typ != nil && candidates[0].Owner == receiver.typ.Name {
		return m.invoke(n, name, candidates, args, m.addressOf(receiver, n))
	}
	self := receiver.value
	if receiver.cell != nil {
		self = m.peek(receiver)
	} else if self == nil {
		self = m.unknown(nil, symbolic.Data)
	}
	if old := m.updateThrough(referentOf(self, receiver), n, args.values); old != nil {
		return old
	}
	self = asDeclared(self, receiver)
	known := model.Member(classOf(self), name)
	if v := m.callLibrary(&libraryCall{Function: known, arguments: args, node: n, name: name, object: self}); v != nil {
		return v
	}
	if receiver.cell != nil && !receiver.cell.constant && !known.Is(model.Accessor) {
		m.escape(self)
		m.put(receiver, m.unknown(receiver.typ, 0))
	}
	result := m.opaqueCall(n, name, candidates, args, nil)
	if len(args.values) <= 1 && known.Is(model.Accessor) {
		// An accessor gives the same answer each time.
		result.Poly = symbolic.Apply("."+name+"()", append([]symbolic.Poly{self.Poly}, polysOf(args.values)...)...)
	}
	return result
}

func polysOf(values []*trace.Value) []symbolic.Poly {
	polys := make([]symbolic.Poly, len(values))
	for i, v := range values {
		polys[i] = v.Poly
	}
	return polys
}

func (m *interpreter) emitCall(n *syntax.Node, name string, candidates []*decls.Symbol, args arguments, this *trace.Value) *trace.Event {
	e := trace.Event{Kind: trace.Call, Site: m.site(n), Name: name, Args: args.values, Traits: m.traitsOf(name, candidates)}
	if e.Callee = m.pick(candidates, args.values); e.Callee != nil {
		e.Entry = &trace.CallEntry{This: this, Template: m.completeTemplateArgs(e.Callee, m.templateArgs(n.Callee()), args.values)}
	}
	if e.Candidates = candidates; !hasBody(candidates) && slices.ContainsFunc(args.values, isStatus) {
		// It is there to deal with that status, whatever its name suggests.
		e.Traits &^= trace.ReadsLastError | trace.Unseen
	}
	if e.Callee != nil && e.Traits&trace.UsesCUDA != 0 {
		e.Entry.Pointees = map[*trace.Object]*trace.Value{}
		for _, v := range append(slices.Clip(args.values), this) {
			if v != nil && m.pointees[v.Object].cell != nil {
				e.Entry.Pointees[v.Object] = m.peek(m.pointees[v.Object])
			}
		}
	}
	return m.emit(e)
}
