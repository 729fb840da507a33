package interp

import (
	"math"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// libraryCall is a call of a function or method that has a row.
type libraryCall struct {
	*model.Function
	arguments
	node *syntax.Node
	name string
	// object is what a method is called on, or nil.
	object *trace.Value
}

// arg returns the argument for one of the row's parameters, or nil.
func (c *libraryCall) arg(param model.Param) *trace.Value {
	if position := int(c.Position(param)); position > 0 && position <= len(c.values) {
		return c.values[position-1]
	}
	return nil
}

// callLibrary applies the first of a row's effects that fits the call, or returns nil if none does.
func (m *interpreter) callLibrary(c *libraryCall) (result *trace.Value) {
	if c.Is(model.DeviceOnly) && !m.trace.Device || !c.Takes(len(c.values)) {
		return nil
	}
	for _, effect := range c.Does {
		switch {
		case c.Is(model.DeviceOnly):
			result = m.applyOnDevice(c, effect)
		case c.object != nil:
			result = m.applyToContainer(c, effect)
		default:
			result = m.apply(c, effect)
		}
		if result != nil {
			break
		}
	}
	return result
}

func (m *interpreter) apply(c *libraryCall, effect any) *trace.Value {
	n, values := c.node, c.values
	switch effect := effect.(type) {
	case model.Stop:
		m.emit(trace.Event{Kind: trace.Stop, Site: m.site(n), Name: c.name})
		m.leave(nil, trace.ByStop)
	case model.Print:
		m.emit(trace.Event{Kind: trace.Log, Site: m.site(n), Name: c.name, Args: values})
		return nothing
	case model.Parse:
		v := m.unknown(trace.BuiltinTypes[effect.Type], symbolic.Input)
		v.Site = m.site(n)
		return v
	case model.Allocate:
		bytes := c.arg(effect.Bytes)
		if count := c.arg(effect.Count); count != nil {
			bytes = m.operate("*", n, trace.SizeType, count, bytes)
		}
		return m.hostAllocation(n, c.name, effect.Space, bytes, trace.BuiltinTypes["void"].PointerTo())
	case model.Own:
		return m.owner(c)
	case model.Free:
		m.release(n, c.name, effect.Space, c.arg(effect.Pointer))
	case model.Copy:
		m.copyOnStream(c)
	case model.Touch:
		m.touch(c, effect.Reads, false)
		m.touch(c, effect.Writes, true)
	case model.Forward:
		return c.arg(effect.Value)
	case model.Require:
		return m.unseenAssertion(c, effect)
	case model.Operate:
		return m.operation(c, effect)
	case model.Round:
		return m.rounded(n, effect.Op, values[0])
	case model.Compute:
		return m.computed(c)
	default:
		return nil
	}
	return m.unknown(nil, symbolic.Data)
}

// describe evaluates a function that turns a status into text, or returns nil.
func (m *interpreter) describe(n *syntax.Node, name string, values []*trace.Value) *trace.Value {
	family := model.Describer(name)
	if family == model.NoFamily || len(values) != 1 {
		return nil
	}
	m.probe.converted(values[0], statusType(family))
	return &trace.Value{Poly: m.unknownPoly(0), Op: trace.OpDescribe, Args: values, Site: m.site(n)}
}

// opOwner is the Op of a smart pointer, whose argument is the pointer that it holds.
const opOwner = "owner"

func (m *interpreter) owner(c *libraryCall) *trace.Value {
	if class := c.node.Callee().Kid(0); class != nil {
		m.noteConstruction(m.site(class).Text(), c.values)
	}
	if m.trace.Device || !isOfBuiltinType(m.site(c.node.Callee())) {
		return nil
	}
	owned := m.hostAllocation(c.node, c.name, model.HostVariable, nil, nil)
	return &trace.Value{Poly: m.unknownPoly(0), Op: opOwner, Args: []*trace.Value{owned}}
}

// isOfBuiltinType reports whether a template is given a type that can have no operator new of its own.
func isOfBuiltinType(template trace.Site) bool {
	if len(template.Node.Kids) != 1 {
		return false
	}
	names := syntax.Names(template.At(template.Node.Kids[0]).Text())
	return len(names) > 0 && trace.BuiltinTypes[names[len(names)-1]] != nil
}

func (m *interpreter) touch(c *libraryCall, params []model.Param, write bool) {
	written := c.node.Args()
	for _, param := range params {
		pointer := c.arg(param)
		if pointer.Object == nil || len(written) != len(c.values) {
			continue
		}
		m.emit(trace.Event{
			Kind: trace.Access, Site: m.site(written[c.Position(param)-1]), Name: c.node.Callee().Text,
			Args: []*trace.Value{pointer}, Object: pointer.Object, Write: write,
		})
		if write {
			m.overwrite(pointer.Object)
		} else if source, ok := m.pointees[pointer.Object]; ok {
			m.escape(m.peek(source))
		}
	}
}

// unseenAssertion evaluates a macro such as TORCH_CHECK or CHECK_EQ whose definition is not in the project.
func (m *interpreter) unseenAssertion(c *libraryCall, effect model.Require) *trace.Value {
	condition := c.arg(effect.Condition).Uncast()
	if other := c.arg(effect.Equals); other != nil {
		condition = m.binary("==", c.arg(effect.Condition), other, c.node)
	}
	if !condition.Type.Is("bool") {
		return nil
	}
	failure := trace.Stop
	if effect.Throws {
		failure = trace.Throw
	}
	m.require(condition, c.node, failure)
	return &trace.Value{Poly: m.unknownPoly(0), Op: trace.OpStream}
}

func (m *interpreter) operation(c *libraryCall, effect model.Operate) *trace.Value {
	typ := trace.BuiltinTypes[effect.Type]
	if typ == nil {
		typ = trace.ArithmeticType(c.values[0].Type, c.values[1].Type)
	}
	if compares := effect.Op == "min" || effect.Op == "max"; compares {
		m.emit(trace.Event{Kind: trace.Test, Site: m.site(c.node), Name: effect.Op, Args: c.values})
	}
	return m.operate(effect.Op, c.node, typ, c.values...)
}

func (m *interpreter) computed(c *libraryCall) *trace.Value {
	var sources symbolic.Sources
	for _, v := range c.values {
		sources |= v.Poly.Sources() &^ (symbolic.Input | symbolic.Length)
		m.escape(v)
	}
	return &trace.Value{Poly: m.derivedPoly(sources), Args: scatteredAmong(c.values...), Site: m.site(c.node)}
}

func (m *interpreter) rounded(n *syntax.Node, op string, v *trace.Value) *trace.Value {
	result := &trace.Value{Poly: v.Poly}
	if number, known := v.Real(); known && op == "ceil" {
		result = m.realNumber(math.Ceil(number), n)
	} else if known {
		result = m.realNumber(math.Floor(number), n)
	} else if quotient := v.Uncast(); quotient.Op == "/" && quotient.Type.IsFloat() {
		result.Poly = symbolic.Fold(map[string]string{"ceil": trace.OpCeilDiv, "floor": "/"}[op], quotient.Args[0].Poly, quotient.Args[1].Poly)
	}
	result.Type, result.Op, result.Args, result.Site = trace.DoubleType, op, []*trace.Value{v}, m.site(n)
	return result
}
