package interp

import (
	"iter"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// cell is a variable, or what a pointer points to.
type cell struct {
	id   int
	name string
	typ  *trace.Type
	site trace.Site
	// initial is the value of a cell that exists before the function begins.
	initial *trace.Value
	// local is set if it lives no longer than the traced function.
	local, constant bool
	symbol          *decls.Symbol
	// memory is where a __shared__ variable is, which other threads may change.
	memory *place
	// objects stand for the cell and its fields once their address is taken.
	objects map[string]*trace.Object
}

const chunkSize = 16

// chunk holds the values of neighbouring cells. States share chunks until one of them writes.
type chunk struct {
	owner  *state
	values [chunkSize]*trace.Value
}

// state is what is known at one point of the function. A nil *state is code that cannot be reached.
type state struct {
	chunks   []*chunk
	guard    *trace.Guard
	path     *trace.Path
	frontier []*trace.Event
}

// fork returns two states that can change independently; s must not be used again.
func (s *state) fork() (*state, *state) {
	if s == nil {
		return nil, nil
	}
	return &state{slices.Clone(s.chunks), s.guard, s.path, s.frontier}, &state{s.chunks, s.guard, s.path, s.frontier}
}

func (s *state) get(c *cell) *trace.Value {
	if i := c.id / chunkSize; s != nil && i < len(s.chunks) && s.chunks[i] != nil {
		if v := s.chunks[i].values[c.id%chunkSize]; v != nil {
			return v
		}
	}
	return c.initial
}

func (s *state) set(c *cell, v *trace.Value) {
	if s == nil {
		return
	}
	i := c.id / chunkSize
	for len(s.chunks) <= i {
		s.chunks = append(s.chunks, nil)
	}
	if s.chunks[i] == nil {
		s.chunks[i] = &chunk{owner: s}
	} else if s.chunks[i].owner != s {
		s.chunks[i] = &chunk{s, s.chunks[i].values}
	}
	s.chunks[i].values[c.id%chunkSize] = v
}

// differences yields the cells that two states give different values.
func (m *interpreter) differences(a, b *state) iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		for i := range max(len(a.chunks), len(b.chunks)) {
			if i < len(a.chunks) && i < len(b.chunks) && a.chunks[i] == b.chunks[i] {
				continue
			}
			for _, c := range m.cells[i*chunkSize : min(len(m.cells), (i+1)*chunkSize)] {
				if a.get(c) != b.get(c) && !yield(c) {
					return
				}
			}
		}
	}
}

// join merges two paths. condition, if known, is what chose a over b.
func (m *interpreter) join(a, b *state, condition *trace.Value) *state {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	for c := range m.differences(a, b) {
		if right := b.get(c); right != nil {
			a.set(c, m.either(a.get(c), right, condition))
		}
	}
	a.path = a.path.Or(b.path)
	common := trace.CommonGuard(a.guard, b.guard)
	weaken := func(g *trace.Guard) bool {
		g.Weak = true
		return g.Exit == trace.ByReturn || g.Exit == trace.ByJump
	}
	const mostWeak = 16
	guard := common
	if a.guard.Depth()+b.guard.Depth()-2*common.Depth() <= mostWeak {
		guard = b.guard.Rebased(common, a.guard.Rebased(common, common, weaken), weaken)
	}
	a.guard = guard
	frontier := slices.Clip(a.frontier)
	for _, e := range b.frontier {
		if !slices.Contains(a.frontier, e) {
			frontier = append(frontier, e)
		}
	}
	const widestFrontier = 8
	if a.frontier = frontier; len(frontier) > widestFrontier {
		m.emitIn(a, trace.Event{Kind: trace.Mark})
	}
	return a
}

// either returns a value that is one of two.
func (m *interpreter) either(a, b, condition *trace.Value) *trace.Value {
	switch {
	case a == nil || a == b:
		return b
	case a.Fields() != nil || b.Fields() != nil:
		return m.eitherRecord(a, b, condition)
	case a.Poly.Equal(b.Poly) && a.Object == b.Object && a.Status == b.Status:
		return a
	case a.Poly.Is(0) && m.wasJustFreed(b.Object):
		return m.unknown(b.Type, 0)
	case b.Poly.Is(0) && m.wasJustFreed(a.Object):
		return m.unknown(a.Type, 0)
	case isNeverRead(a, b):
		return b
	case isNeverRead(b, a):
		return a
	case b.Object != nil && a.IsNull():
		return orNull(b, a, b, condition)
	case a.Object != nil && b.IsNull():
		return orNull(a, a, b, condition)
	}
	if sources := a.Poly.Sources() | b.Poly.Sources(); a.Type.IsFloat() && !a.IsReal && !b.IsReal && sources&symbolic.Block == 0 {
		// No rule asks which of two unknown reals it is.
		if condition == nil {
			v := m.unknown(a.Type, sources)
			v.Args = scatteredAmong(a, b)
			return v
		}
		return &trace.Value{Poly: m.derivedPoly(sources | condition.Poly.Sources()&^symbolic.Block), Type: a.Type, Site: b.Site}
	}
	if condition != nil && !m.trace.Device && condition.Poly.Has(symbolic.Data) && isChainOver(b, a) {
		return b
	}
	v := &trace.Value{Op: trace.OpChoice, Type: a.Type, Args: append(make([]*trace.Value, 0, 3), a, b), Site: a.Site}
	if a.Type != b.Type && a.Type.IsScalar() {
		v.Type = trace.ArithmeticType(a.Type, b.Type)
	}
	if condition != nil {
		v.Poly, v.Args = symbolic.Fold(trace.OpChoice, condition.Poly, a.Poly, b.Poly), append(v.Args, condition)
	} else {
		v.Poly = m.unknownPoly(a.Poly.Sources() | b.Poly.Sources())
	}
	if a.Object == b.Object {
		v.Object = a.Object
	} else {
		m.escape(a)
		m.escape(b)
	}
	return v
}

// isNeverRead reports whether one of two values is that of a variable that was not assigned, which a program may not read.
func isNeverRead(v, other *trace.Value) bool {
	return v.Uncast().Op == trace.OpUnset && (other.Object != nil || other.Status == nil && !other.Poly.IsConstant())
}

// orNull returns the choice between a and b, one of which is null. Wherever it is used, it is the other: pointer.
func orNull(pointer, a, b, condition *trace.Value) *trace.Value {
	v := &trace.Value{Poly: pointer.Poly, Type: pointer.Type, Op: trace.OpChoice, Args: []*trace.Value{a, b}, Object: pointer.Object, Site: pointer.Site}
	if condition != nil {
		v.Args = append(v.Args, condition)
	}
	return v
}

// wasJustFreed reports whether one of the latest events frees an object. A pointer that is null on one path is
// otherwise taken for what it is on the other, but not after "free and reset": there it is null just where the memory is gone.
func (m *interpreter) wasJustFreed(object *trace.Object) bool {
	const latest = 256
	events := m.trace.Events
	return object != nil && !m.trace.Device && slices.ContainsFunc(events[max(0, len(events)-latest):], func(e *trace.Event) bool {
		pointer := e.Arg(e.Effect.Pointer)
		return e.Does(model.Frees) && pointer != nil && pointer.Object == object
	})
}

// isChainOver reports whether v comes from an else-if chain on run-time data, whose first few arms leave it at kept.
// One more such arm adds nothing, and a parser of options has as many arms as variables.
func isChainOver(v *trace.Value, kept *trace.Value) bool {
	const arms = 3
	for range arms {
		if v.Op != trace.OpChoice || len(v.Args) < 3 || v.Args[0] != kept || !v.Args[2].Poly.Has(symbolic.Data) {
			return false
		}
		v = v.Args[1]
	}
	return true
}

func (m *interpreter) eitherRecord(a, b, condition *trace.Value) *trace.Value {
	v := &trace.Value{Poly: a.Poly, Type: a.Type, Site: a.Site, Detail: &trace.Detail{}}
	if !a.Poly.Equal(b.Poly) {
		v.Poly = m.unknownPoly(0)
	}
	all := append(append(make(trace.Fields, 0, len(a.Fields())+len(b.Fields())), a.Fields()...), b.Fields()...)
	slices.SortFunc(all, func(a, b trace.Field) int { return strings.Compare(a.Name, b.Name) })
	all = slices.CompactFunc(all, func(a, b trace.Field) bool { return a.Name == b.Name })
	for i, field := range all {
		all[i].Value = m.either(m.field(a, field.Name), m.field(b, field.Name), condition)
	}
	v.Detail.Fields = all
	return v
}

// escape notes that the pointers and statuses in a value are no longer followed.
func (m *interpreter) escape(v *trace.Value) {
	if v == nil {
		return
	}
	if v.Object != nil && !m.trace.Escapes(v.Object) {
		m.trace.Escaped[v.Object] = len(m.trace.Escaped) + 1
		m.trace.EscapeSeqs = append(m.trace.EscapeSeqs, len(m.trace.Events))
		if pointee, ok := m.pointees[v.Object]; ok {
			const mostTracked = 64
			if m.trace.Device && len(m.escapedVariables) < mostTracked {
				m.escapedVariables = append(m.escapedVariables, v.Object)
			}
			m.escape(m.state.get(pointee.cell))
		}
	}
	for _, field := range v.Fields() {
		m.escape(field.Value)
	}
}

// consume notes that a value, and so any status that it may hold, is looked at.
func (m *interpreter) consume(v *trace.Value) {
	if v == nil || v.Status == nil && v.Op != trace.OpChoice || m.consumed[v] {
		return
	}
	if v.Status != nil {
		m.trace.Consumed[v.Status] = true
		return
	}
	m.consumed[v] = true
	for _, alternative := range v.Args[:2] {
		m.consume(alternative)
	}
}
