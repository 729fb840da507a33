package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// opaqueCall accounts for a call that is not followed.
func (m *interpreter) opaqueCall(n *syntax.Node, name string, candidates []*decls.Symbol, args arguments, this *trace.Value) *trace.Value {
	e := m.emitCall(n, name, candidates, args, this)
	if m.trace.Device && len(args.values) == 2 && model.NamesRounding(name) && isRoundedSharedAddress(args.values[0]) {
		rounded := m.unknown(args.values[0].Type, 0)
		rounded.Args = args.values[:1]
		return rounded
	}
	m.noteUnexpanded(n, candidates)
	m.noteGuess(e)
	if m.probe != nil {
		m.probe.unfollowed(e)
	}
	if m.trace.Device && !m.movesElement(e) {
		args.readSharedElements(!m.noteHiddenBarrier(e) && !n.Outer().Parent.Is(syntax.Expression))
	}
	if len(candidates) == 0 || m.trace.Device {
		m.examine(n, args.values...)
	}
	if isFunctor := name == "" && m.trace.Device; isFunctor && !n.Outer().Parent.Is(syntax.Expression) {
		args.copyIndexes()
	}
	m.handOver(name, candidates, args)
	if len(candidates) > 0 && !m.trace.Device {
		m.escape(this)
		m.forgetShared(this, candidates)
	} else if this != nil && mayChangeReceiver(candidates) {
		m.overwrite(this.Object)
	}
	m.forgetEscaped()
	if n.Parent.Is(syntax.Expression) && m.frame.Symbol.Kind == syntax.Function && name != "" && n.Kids[0].Kind != syntax.Field {
		return nothing
	}
	var typ *trace.Type
	if len(candidates) == 1 && candidates[0].Kind != syntax.Macro && !candidates[0].Is(syntax.Template) {
		typ = m.resolveType(candidates[0].Signature().Result)
	}
	result := m.unknown(typ, symbolic.Data)
	if m.trace.Device && len(candidates) == 0 && len(args.values) == 0 && n.Kids[0].Is(syntax.Name) && model.NamesPlaceInGrid(name, len(n.Kids[0].Kids) > 0) {
		result = m.valueOf(m.derivedPoly(symbolic.ThreadX|symbolic.BlockX), typ, true)
	}
	result.Site = e.Site
	return result
}

// handOver forgets what a callee that is not followed may change through its arguments.
func (m *interpreter) handOver(name string, candidates []*decls.Symbol, args arguments) {
	for i := range args.reads {
		isUnseen := len(candidates) == 0 && !model.Lookup(name).Is(model.ByValue)
		if isUnseen || slices.ContainsFunc(candidates, func(s *decls.Symbol) bool { return isReference(s, i) }) {
			args.mayOnlyBind(i)
		}
	}
	for i, v := range args.values {
		m.escape(v)
		m.overwrite(v.Object)
		m.dropTable(v, args.places[i])
		if v.Detail != nil && v.Detail.Closure != nil {
			m.runClosure(v.Detail.Closure.(*closure), arguments{})
		} else if p := args.places[i]; p.cell != nil && !p.cell.constant && takesByReference(name, candidates, i) &&
			v.Op != trace.OpConstant && !isModelledClass(p.typ) && !staysInShared(v, candidates) && !isLogged(name, args, candidates) {
			m.put(p, m.unknown(p.typ, v.Poly.Sources()&symbolic.Block))
		}
	}
}

// staysInShared reports whether an argument points to shared memory, and the callee is out of sight: it is presumed to take a copy.
func staysInShared(argument *trace.Value, callees []*decls.Symbol) bool {
	return len(callees) == 0 && argument.Space() == model.SharedMemory
}

// isLogged reports whether a macro or an unseen callee gets its arguments with a format, as a logger does, and so only reads them.
func isLogged(name string, args arguments, callees []*decls.Symbol) bool {
	isFunction := func(s *decls.Symbol) bool { return s.Kind != syntax.Macro }
	return !strings.Contains(name, "scan") && !slices.ContainsFunc(callees, isFunction) && slices.ContainsFunc(args.values, (*trace.Value).IsFormat)
}

// forgetShared forgets the globals and members that a function of the project may assign.
func (m *interpreter) forgetShared(this *trace.Value, callees []*decls.Symbol) {
	if this != nil {
		m.overwrite(this.Object)
	}
	const most = 64
	for _, c := range m.shared[:min(len(m.shared), most)] {
		if old := m.state.get(c); c.symbol != nil && old != c.initial {
			m.state.set(c, m.unknown(c.typ, 0))
		} else if c.symbol != nil && c.typ.IsPointer() && m.traitsOf("", callees)&trace.UsesCUDA != 0 {
			renewed := m.unknown(c.typ, 0)
			renewed.Object.Variable, renewed.Object.VariableName = c.symbol, c.name
			m.state.set(c, renewed)
		}
	}
}
