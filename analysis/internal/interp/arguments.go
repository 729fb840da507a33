package interp

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// arguments are evaluated once, as places, so that a callee can take them by reference.
type arguments struct {
	places []place
	values []*trace.Value
	// reads holds, by position, the Access that got an argument's value from memory.
	reads map[int]*trace.Event
}

// mayOnlyBind notes that an argument may be bound to a reference, in which case the call itself does not read it.
func (a arguments) mayOnlyBind(index int) {
	if read := a.reads[index]; read != nil {
		read.Maybe = true
	}
}

// readSharedElements notes that a call reads the numbers and elements of shared memory that it is given, if it is made for its result.
// Any call uses an element that the thread picks by its place.
func (a arguments) readSharedElements(isForResult bool) {
	for i, read := range a.reads {
		address := read.Args[0]
		isElement := address.Op == "[]"
		isPicked := isElement && isPickedByThread(address)
		if read.Object.Space == model.SharedMemory && (isPicked || isForResult && (isElement || a.places[i].typ.IsScalar())) {
			delete(a.reads, i)
		}
	}
}

// copyIndexes notes that a functor which is called for its result is presumed to leave a thread's global index as it is.
func (a arguments) copyIndexes() {
	for i, v := range a.values {
		if v.Type.IsInteger() && v.Poly.Has(symbolic.Thread) && v.Poly.Has(symbolic.Block) && !v.Poly.Has(symbolic.Scattered) {
			a.places[i] = valuePlace(v)
		}
	}
}

func (m *interpreter) arguments(nodes []*syntax.Node) arguments {
	args := arguments{places: make([]place, 0, len(nodes)), values: make([]*trace.Value, 0, len(nodes))}
	m.addArguments(&args, nodes)
	return args
}

func (m *interpreter) addArguments(args *arguments, nodes []*syntax.Node) {
	for _, n := range nodes {
		if spread := m.frame.MacroArgs[n.Text]; n.Kind == syntax.Name && spread.Frame != nil && len(spread.Nodes) != 1 {
			m.within(spread.Frame, func() { m.addArguments(args, spread.Nodes) })
			continue
		}
		if rest, ok := m.packs[m.frame]; ok && expandsPack(n, rest.name) {
			args.places, args.values = append(args.places, rest.places...), append(args.values, rest.values...)
			continue
		}
		p := m.place(n)
		before := len(m.trace.Events)
		v := m.spelled(m.load(p, n), n)
		if made := m.trace.Events[before:]; len(made) > 0 && made[0].Kind == trace.Access {
			if args.reads == nil {
				args.reads = map[int]*trace.Event{}
			}
			args.reads[len(args.values)] = made[0]
		}
		args.places, args.values = append(args.places, p), append(args.values, v)
	}
}

func (m *interpreter) bindParams(params []*syntax.Node, args arguments) {
	for i, param := range params {
		typ := m.parameterType(param)
		switch {
		case i >= len(args.values) && param.Kid(0) != nil:
			m.state.set(m.declare(param, param.Text, typ), m.convert(m.templateValue(param.Kid(0)), typ, param))
		case i >= len(args.values):
			m.state.set(m.declare(param, param.Text, typ), m.unknown(typ, symbolic.Data))
		case param.Type.Reference && bindsTo(args.places[i], param.Type, typ):
			args.mayOnlyBind(i)
			m.bind(param.Text, args.places[i])
		default:
			v := m.convert(args.values[i], typ, param)
			m.state.set(m.declare(param, param.Text, v.Type), v)
		}
	}
}
