// Package interp runs one function on symbolic values and writes its trace. Macros and small callees are followed in place.
// It also learns what a checker does, by running it.
package interp

import (
	"cmp"
	"fmt"
	"sync"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Limits on the work done for one function.
const (
	// MaxMacroSteps bounds the nodes evaluated inside macros. Past it the function is skipped.
	MaxMacroSteps = 400_000
	// MaxMacroDepth bounds the nesting of macros.
	MaxMacroDepth = 64
	// calleeSteps bounds the nodes evaluated inside callees. Past it calls are no longer followed.
	calleeSteps = 3_000
	calleeDepth = 6
)

// mode says which calls are followed.
type mode uint8

const (
	// outline follows small helpers that launch nothing, so that it seldom depends on what is being edited.
	outline mode = iota
	// deep also follows pointers into larger callees.
	deep
	// probing follows everything, to learn what a checker does.
	probing
)

// binding is a name in scope, linked to those declared before it.
type binding struct {
	name  string
	place place
	next  *binding
	depth int
	// found remembers lookups that went past this binding, so that a long function is not searched again and again.
	found map[string]*binding
}

// interpreter runs one function.
type interpreter struct {
	reader *decls.Reader
	trace  *trace.Trace
	mode   mode
	probe  *probe
	// ownIndex is the parameter that stands for the index of the thread, or nil.
	ownIndex *syntax.Node

	state *state
	frame *trace.Frame
	names *binding
	// blockStart is the latest binding made outside the current block.
	blockStart *binding
	jumps      *jumps
	loop       *trace.Loop
	// statement is the one that is running, outside macros.
	statement trace.Site
	bare      latestBare
	// origin is the innermost node that is running, if the trace keeps Origins.
	origin trace.Site

	cells       []*cell
	shared      []*cell // those that a callee could change
	globals     map[globalKey]*cell
	pointees    map[*trace.Object]place
	objects     map[uint64]*trace.Object
	memberTypes map[[2]string]declared
	trees       map[*decls.Symbol]*syntax.Tree
	consumed    map[*trace.Value]bool
	closures    []*closure
	givenToCUDA map[*trace.Object]bool
	// escapedVariables stand for the variables whose address device code has let out of sight.
	escapedVariables []*trace.Object
	plainClasses     map[string]bool
	stores           []stored
	instances        map[instance]*trace.Value
	sharedMembers    map[globalKey]place
	fixedMembers     map[globalKey]*trace.Value
	versions         versions
	tables           map[*trace.Object]*table
	packs            map[*trace.Frame]pack
	// skipped are the cells that code which was not run may read.
	skipped map[*cell]bool
	// nestedBodies holds the body for the inner loop of a macro that opens two.
	nestedBodies map[*syntax.Node]*loopBody
	// argumentUses holds, for each argument of a macro that is being evaluated, where the macro names it.
	argumentUses map[trace.Site]trace.Site

	salt, unknowns                                uint64
	steps, macroSteps, inlinedSteps, closureSteps int
	inAssert, inTry, inCallee, stops              int
	unevaluated, typeDepth, inMacroText           int
	lastExit                                      trace.Exit
}

func newInterpreter(reader *decls.Reader, function *decls.Symbol, mode mode) *interpreter {
	m := &interpreter{
		reader: reader, mode: mode, state: &state{},
		trace: &trace.Trace{
			Function: function, Device: IsDevice(reader, function), Kernel: Qualifiers(reader, function)&syntax.Global != 0, Dialect: reader.DialectAt(function, int(function.BodyAt)),
			Escaped: map[*trace.Object]int{}, Consumed: map[*trace.Event]bool{}, Inputs: map[uint64]trace.Input{}, Products: map[uint64]bool{},
		},
		globals: map[globalKey]*cell{}, pointees: map[*trace.Object]place{}, objects: map[uint64]*trace.Object{},
		memberTypes: map[[2]string]declared{}, trees: map[*decls.Symbol]*syntax.Tree{}, consumed: map[*trace.Value]bool{},
		givenToCUDA: map[*trace.Object]bool{}, skipped: map[*cell]bool{}, nestedBodies: map[*syntax.Node]*loopBody{},
		fixedMembers: map[globalKey]*trace.Value{},
		salt:         symbolic.HashText(uint64(function.Kind), function.Name),
	}
	m.frame = &trace.Frame{Symbol: function, Tree: m.treeOf(function), Scope: reader.Scope(function.File), Owner: function.Owner}
	m.trace.Frame, m.trace.Tree = m.frame, m.frame.Tree
	m.emit(trace.Event{Kind: trace.Mark})
	return m
}

// traceFunction runs a function, with the arguments of one call if caller is set.
func traceFunction(reader *decls.Reader, function *decls.Symbol, mode mode, caller *trace.Trace, call *trace.Event) *trace.Trace {
	return newInterpreter(reader, function, mode).run(caller, call)
}

func (m *interpreter) run(caller *trace.Trace, call *trace.Event) *trace.Trace {
	function := m.trace.Function
	m.trace.Caller, m.trace.Call = caller, call
	if call == nil && calleesOf(m.reader, function).traits&trace.Launches != 0 {
		m.frame.Spellings = map[trace.Spelled][]trace.Site{}
	}
	entry := &trace.CallEntry{Template: m.trace.Instance}
	if call != nil {
		entry = call.Entry
		m.salt = symbolic.HashText(m.salt+uint64(call.Seq), caller.Function.Name)
		m.state.guard = call.Guard
		for object, value := range entry.Pointees {
			m.pointees[object] = place{cell: m.sharedCell("", value.Type, value), typ: value.Type}
		}
	}
	m.bindTemplates(m.frame, entry.Template)
	if m.frame.This = entry.This; function.Owner != "" && entry.This == nil {
		m.frame.This = m.named("this", (&trace.Type{Name: function.Owner}).PointerTo(), 0)
	}
	for i, param := range m.frame.Tree.Params {
		var arg *trace.Value
		if call != nil && i < len(call.Args) && !m.frame.Tree.Variadic {
			arg = call.Args[i]
		}
		m.trace.Params = append(m.trace.Params, m.bindOwnParam(i, param, arg))
	}
	if bounds := m.frame.Tree.LaunchBounds; bounds != nil {
		m.trace.Bounds = m.eval(bounds)
	}
	m.initializeMembers()
	m.body(m.frame.Tree.Body)
	m.emit(trace.Event{Kind: trace.End, Site: m.site(m.frame.Tree.Body)})
	m.runUncalledClosures()
	return m.finish()
}

func (m *interpreter) bindOwnParam(index int, param *syntax.Node, arg *trace.Value) *trace.Value {
	typ := m.parameterType(param)
	if arg == nil && m.trace.Device {
		typ = cmp.Or(m.presumedGroup(param), typ)
	}
	isShared := arg == nil && m.isCallersShared(param, typ)
	if isShared && !typ.IsPointer() {
		m.bind(param.Text, m.callersShared(param, typ))
		return m.unknown(typ, 0)
	}
	if param == m.ownIndex {
		arg = &trace.Value{Poly: trace.GlobalIdx(0), Type: cmp.Or(typ, trace.IntType), Site: m.site(param), Text: param.Text}
	} else if arg == nil {
		arg = m.named(param.Text+"#"+fmt.Sprint(index), typ, 0)
		arg.Site, arg.Text = m.site(param), param.Text
		if arg.Object != nil {
			arg.Object.Param, arg.Object.Site = index+1, arg.Site
		}
		if isShared {
			arg.Object.Space = model.SharedMemory
		}
		m.trace.Inputs[arg.Poly.Atom().Hash()] = trace.Input{Param: index}
	} else {
		arg = m.convert(arg, typ, param)
	}
	c := m.declare(param, param.Text, typ)
	c.local, c.constant = !param.Type.Reference, param.Type.Flags&syntax.Const != 0 && param.Type.Pointers == 0
	m.state.set(c, arg)
	return arg
}

func (m *interpreter) finish() *trace.Trace {
	t := m.trace
	t.Weight = m.steps
	for _, store := range m.stores {
		if m.skipped[store.cell] {
			m.consume(store.event.Args[0])
			m.escape(store.event.Args[0])
		}
	}
	t.InProbe, t.Regions = m.probe != nil, sync.OnceValue(t.FindRegions)
	t.Index()
	return t
}

func (m *interpreter) site(node *syntax.Node) trace.Site {
	return trace.Site{Node: node, Frame: m.frame}
}

// treeOf keeps each tree alive for the run, so that its nodes keep their identity.
func (m *interpreter) treeOf(symbol *decls.Symbol) *syntax.Tree {
	tree := m.trees[symbol]
	if tree == nil {
		tree = m.reader.Tree(symbol)
		m.trees[symbol] = tree
	}
	return tree
}

// enter makes a frame for a declaration's text. Names in it mean what they mean to the
// current file, if that includes it.
func (m *interpreter) enter(symbol *decls.Symbol, caller trace.Site) *trace.Frame {
	if caller.Node == nil {
		caller = m.site(m.frame.Tree.Body)
	}
	frame := &trace.Frame{Symbol: symbol, Caller: caller, Tree: m.treeOf(symbol), Scope: m.frame.Scope, Owner: symbol.Owner, Depth: m.frame.Depth + 1}
	if symbol.Kind == syntax.Macro {
		frame.Owner, frame.Templates, frame.This = m.frame.Owner, m.frame.Templates, m.frame.This
	} else if !frame.Scope.Sees(symbol.File) {
		frame.Scope = m.reader.Scope(symbol.File)
	}
	return frame
}

func (m *interpreter) lookup(name string) []*decls.Symbol {
	return m.frame.Scope.Lookup(m.reader, name)
}

func (m *interpreter) callables(name string) []*decls.Symbol {
	return m.frame.Scope.Callables(m.reader, name)
}

func (m *interpreter) within(frame *trace.Frame, run func()) {
	outer := m.frame
	m.frame = frame
	run()
	m.frame = outer
}

// step counts one node of work, and reports whether to go on.
func (m *interpreter) step() bool {
	if m.steps++; m.inCallee > 0 {
		m.inlinedSteps++
	}
	if m.frame.Symbol.Kind != syntax.Function {
		if m.macroSteps++; m.macroSteps > MaxMacroSteps && m.trace.Limit == "" {
			m.trace.Limit = fmt.Sprintf("its macros expand past the limit of %d steps", MaxMacroSteps)
		}
	}
	return m.trace.Limit == ""
}

func (m *interpreter) emit(e trace.Event) *trace.Event { return m.emitIn(m.state, e) }

func (m *interpreter) emitIn(s *state, template trace.Event) *trace.Event {
	e := &template
	if s == nil || m.unevaluated > 0 {
		return e
	}
	e.Seq, e.Guard, e.Loop, e.InAssert, e.InTry = len(m.trace.Events), s.guard, m.loop, m.inAssert > 0, m.inTry > 0
	e.Path = s.path
	if m.trace.Device {
		m.versions.note(e, m.trace)
	}
	s.link(e)
	m.trace.Events = append(m.trace.Events, e)
	s.frontier = m.trace.Events[e.Seq : e.Seq+1 : e.Seq+1]
	return e
}

func (s *state) link(to *trace.Event) {
	for _, from := range s.frontier {
		if from.Jumps == nil && len(s.frontier) == 1 && to.Seq == from.Seq+1 {
			from.FallsThrough = true
		} else {
			from.Jumps = append(from.Jumps, to)
		}
	}
}

// unknownPoly stands for something that was not followed.
func (m *interpreter) unknownPoly(sources symbolic.Sources) symbolic.Poly {
	return m.derivedPoly(sources | symbolic.Opaque)
}

// derivedPoly stands for a value that is known to depend on nothing but its sources.
func (m *interpreter) derivedPoly(sources symbolic.Sources) symbolic.Poly {
	m.unknowns++
	unknown := symbolic.Unknown(m.salt+m.unknowns*0x9e3779b97f4a7c15, sources)
	m.noteOrigin(unknown)
	return unknown
}

// unknown returns a value that equals no other.
func (m *interpreter) unknown(typ *trace.Type, sources symbolic.Sources) *trace.Value {
	return m.valueOf(m.unknownPoly(sources), typ, sources&symbolic.Data == 0)
}

// named returns an unknown that is the same wherever this function names it.
func (m *interpreter) named(name string, typ *trace.Type, sources symbolic.Sources) *trace.Value {
	return m.valueOf(symbolic.Unknown(symbolic.HashText(m.salt, name), sources), typ, true)
}

func (m *interpreter) valueOf(poly symbolic.Poly, typ *trace.Type, stable bool) *trace.Value {
	v := &trace.Value{Poly: poly, Type: typ}
	if typ.IsPointer() {
		v.Object = m.objectAt(poly, stable)
	}
	return v
}

// objectAt returns what an unknown pointer points into.
func (m *interpreter) objectAt(address symbolic.Poly, stable bool) *trace.Object {
	object := m.objects[address.Hash()]
	if object == nil {
		object = &trace.Object{Base: address, Stable: stable}
		m.objects[address.Hash()] = object
	}
	return object
}

// asPointer gives an object to a value whose type was not known to be a pointer.
func (m *interpreter) asPointer(v *trace.Value) *trace.Value {
	if v.Object != nil || v.Poly.Atom() == nil || v.Op == trace.OpUnset || v.Op == trace.OpString {
		return v
	}
	pointer := *v
	pointer.Object = m.objectAt(v.Poly, !v.Poly.Has(symbolic.Data))
	return &pointer
}

func (m *interpreter) number(n int64, typ *trace.Type, node *syntax.Node) *trace.Value {
	return &trace.Value{Poly: symbolic.Int(n), Type: typ, Op: trace.OpLiteral, Site: m.site(node)}
}

func (m *interpreter) newCell(name string, typ *trace.Type) *cell {
	c := &cell{id: len(m.cells), name: name, typ: typ}
	m.cells = append(m.cells, c)
	return c
}

func (m *interpreter) sharedCell(name string, typ *trace.Type, initial *trace.Value) *cell {
	c := m.newCell(name, typ)
	c.initial = initial
	m.shared = append(m.shared, c)
	return c
}

// declare brings a local variable into scope. Both branches of an #if may declare the same one.
func (m *interpreter) declare(node *syntax.Node, name string, typ *trace.Type) *cell {
	if node.Parent != nil && node.Parent.Parent != nil && node.Parent.Parent.Parent.Is(syntax.If) && node.Parent.Parent.Parent.Text != "" {
		for b := m.names; b != m.blockStart && b != nil; b = b.next {
			if c := b.place.cell; b.name == name && c != nil {
				if !c.typ.Equals(typ) {
					c.typ, b.place.typ = nil, nil
				}
				return c
			}
		}
	}
	c := m.newCell(name, typ)
	c.local, c.site = true, m.site(node)
	m.bind(name, place{cell: c, typ: typ})
	return c
}

func (m *interpreter) bind(name string, p place) {
	b := &binding{name: name, place: p, next: m.names}
	if m.names != nil {
		b.depth = m.names.depth + 1
	}
	m.names = b
}

func (m *interpreter) local(name string) (place, bool) {
	const stride = 32
	var checkpoint *binding
	b := m.names
	for ; b != nil && b.name != name; b = b.next {
		if b.depth%stride != stride-1 {
			continue
		}
		if checkpoint == nil {
			checkpoint = b
		}
		if known, ok := b.found[name]; ok {
			b = known
			break
		}
	}
	if checkpoint != nil {
		if checkpoint.found == nil {
			checkpoint.found = map[string]*binding{}
		}
		checkpoint.found[name] = b
	}
	if b == nil {
		return place{}, false
	}
	return b.place, true
}

// scoped runs a block, whose declarations end with it.
func (m *interpreter) scoped(run func()) {
	names, start := m.names, m.blockStart
	m.blockStart = names
	run()
	if m.trace.Device {
		m.destroy(names)
	}
	m.names, m.blockStart = names, start
}

// nothing is the result of what has none.
var nothing = &trace.Value{Poly: symbolic.Unknown(0, symbolic.Data|symbolic.Opaque)}
