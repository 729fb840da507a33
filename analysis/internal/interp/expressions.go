package interp

import (
	"math"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// eval returns nil only for a nil node.
func (m *interpreter) eval(n *syntax.Node) *trace.Value {
	if n == nil {
		return nil
	}
	if m.trace.Origins != nil {
		return m.evalWithOrigins(n)
	}
	return m.spelled(m.evalNode(n), n)
}

// spelled notes where the traced function writes a value that may be a count.
func (m *interpreter) spelled(v *trace.Value, n *syntax.Node) *trace.Value {
	if m.frame.Spellings != nil && v.Object == nil && v.Status == nil && n.Kind != syntax.Number && n.Kind != syntax.Cast &&
		n.Kind != syntax.Paren &&
		(n.Parent.Is(syntax.Binary) || n.Parent.Is(syntax.Call) || n.Parent.Is(syntax.Cast) || n.Parent.Is(syntax.Paren)) {
		key := trace.Spelled{Value: v.Uncast(), Statement: n.Statement()}
		m.frame.Spellings[key] = append(m.frame.Spellings[key], m.site(n))
	}
	return v
}

func (m *interpreter) evalNode(n *syntax.Node) *trace.Value {
	if !m.step() {
		return m.unknown(nil, symbolic.Data)
	}
	switch n.Kind {
	case syntax.Number:
		return m.literal(n)
	case syntax.String:
		return m.quoted(n)
	case syntax.Paren:
		return m.eval(n.Kids[0])
	case syntax.Name, syntax.Field, syntax.Index:
		return m.load(m.place(n), n)
	case syntax.Unary, syntax.Postfix:
		return m.unary(n)
	case syntax.Binary:
		return m.infix(n)
	case syntax.Assign:
		return m.assign(n)
	case syntax.Conditional:
		return m.noteUndividable(n, trace.OpChoice, m.choose(n))
	case syntax.Cast:
		return m.cast(n)
	case syntax.Sizeof:
		return m.sizeof(n)
	case syntax.Call:
		return m.call(n)
	case syntax.Launch:
		m.launch(n)
		return nothing
	case syntax.New:
		return m.newExpression(n)
	case syntax.Delete:
		m.release(n, "delete"+n.Text, map[string]model.Space{"": model.NewObject, "[]": model.NewArray}[n.Text], m.eval(n.Kids[0]))
	case syntax.Lambda:
		return m.lambda(n)
	case syntax.Throw:
		m.throw(n)
	case syntax.Asm:
		m.asm(n)
	case syntax.List:
		for _, element := range n.Kids {
			m.escape(m.eval(element))
		}
	default:
	}
	return m.unknown(nil, symbolic.Data)
}

func (m *interpreter) operate(op string, n *syntax.Node, typ *trace.Type, args ...*trace.Value) *trace.Value {
	return &trace.Value{Poly: fold(op, args, typ), Type: typ, Op: op, Args: args, Site: m.site(n)}
}

func (m *interpreter) unary(n *syntax.Node) *trace.Value {
	switch n.Text {
	case "*":
		return m.load(m.place(n), n)
	case "&":
		return m.addressOf(m.place(n.Kids[0]), n)
	case "++", "--":
		target := m.place(n.Kids[0])
		old := m.load(target, n.Kids[0])
		updated := m.binary(n.Text[:1], old, m.number(1, trace.IntType, n), n)
		if typ, isInteger := target.typ.Integer(); isInteger && typ != typ.Promoted() {
			updated = m.convert(updated, target.typ, n)
		}
		if m.store(target, updated, n); n.Kind == syntax.Postfix {
			return old
		}
		return updated
	}
	return m.prefixed(n, func(v *trace.Value) *trace.Value { return m.unaryResult(v, n) })
}

func (m *interpreter) unaryResult(v *trace.Value, n *syntax.Node) *trace.Value {
	promoted := trace.ArithmeticType(v.Type, trace.IntType)
	switch n.Text {
	case "!":
		m.noteTruthTest(v, n.Kids[0])
		return m.operate("!", n, trace.BoolType, v)
	case "-":
		return m.binary("-", m.number(0, trace.IntType, n), v, n)
	case "+":
		if promoted == trace.IntType {
			return m.convert(v, promoted, n)
		}
		return v
	}
	return m.operate(n.Text, n, promoted, v)
}

func (m *interpreter) infix(n *syntax.Node) *trace.Value {
	if n.Text == "&&" || n.Text == "||" {
		return m.noteUndividable(n, n.Text, m.logical(n))
	}
	first := m.operand(n.Kids[0])
	left := first.value
	if m.trace.Device && n.Text != "," { // it has no streams
		return m.infixResult(first, m.operand(n.Kids[1]), n)
	}
	if n.Text == ">>" && !left.Type.IsInteger() && (left.Type != nil || left.Text == "cin" || left.Poly.Has(symbolic.Input)) {
		target := m.place(n.Kids[1])
		m.store(target, m.unknown(target.typ, symbolic.Input), n)
		return m.unknown(nil, symbolic.Input)
	}
	second := m.operand(n.Kids[1])
	right := second.value
	if n.Text == "," {
		return right
	}
	if isCharacter := n.Kids[1].Is(syntax.String) && right.Op != trace.OpString; isCharacter && n.Text == "<<" && !left.Type.IsInteger() {
		right = m.stringLiteral(n.Kids[1])
	}
	if n.Text == "<<" && (left.Op == trace.OpStream || right.Op == trace.OpString || right.Op == trace.OpDescribe ||
		left.Type != nil && !left.Type.IsInteger()) {
		// Text built in a local stream is not printed yet.
		stream := &trace.Value{Poly: m.unknownPoly(left.Poly.Sources()), Op: trace.OpStream, Type: left.Type}
		m.emit(trace.Event{Kind: trace.Log, Site: m.site(n), Args: []*trace.Value{right}, Discarded: left.Type != nil && strings.HasSuffix(left.Type.Name, "stringstream")})
		return stream
	}
	return m.infixResult(first, second, n)
}

func (m *interpreter) logical(n *syntax.Node) *trace.Value {
	left := m.operandOf(m.condition(n.Kids[0]), n.Kids[0])
	right := left
	evalRight := func() {
		if m.state == nil {
			m.skip(n.Kids[1])
		} else {
			right = m.operandOf(m.condition(n.Kids[1]), n.Kids[1])
		}
	}
	if n.Text == "&&" {
		m.branch(left.value, n, evalRight, func() {})
	} else {
		m.branch(left.value, n, func() {}, evalRight)
	}
	if min(left.strength(), right.strength()) < syntax.Precedence(n.Text) {
		return m.ungroupable(left, right).value
	}
	return m.operate(n.Text, n, trace.BoolType, left.value, right.value)
}

func (m *interpreter) binary(op string, left, right *trace.Value, n *syntax.Node) *trace.Value {
	if symbolic.IsComparison(op) {
		m.emit(trace.Event{Kind: trace.Test, Site: m.site(n), Name: op, Args: []*trace.Value{left, right}})
		m.probe.compared(left, right)
		return m.operate(op, n, trace.BoolType, left, right)
	}
	if right.Object != nil && left.Object == nil && op == "+" {
		left, right = right, left
	}
	if left.Object != nil && right.Object == nil && (op == "+" || op == "-") {
		offset := right.Poly
		if row := left.Type.Pointee(); row.IsArray() {
			offset = offset.Mul(row.Count())
		}
		return &trace.Value{Poly: symbolic.Fold(op, left.Poly, offset), Type: left.Type.Decayed(), Op: op, Args: []*trace.Value{left, right}, Object: left.Object, Site: m.site(n)}
	}
	m.escape(left)
	typ := trace.ArithmeticType(left.Type, right.Type)
	if typ.IsFloat() {
		return m.realArithmetic(op, left, right, typ, n)
	}
	if op == "<<" || op == ">>" {
		typ = trace.ArithmeticType(left.Type, trace.IntType)
	}
	if op == "%" || op == "&" {
		m.emit(trace.Event{Kind: trace.Test, Site: m.site(n), Name: "%", Args: []*trace.Value{left, right}})
	}
	v := m.operate(op, n, typ, left, right)
	if op == "*" && !m.trace.Device && (isDivision(left) || isDivision(right)) {
		m.trace.Products[v.Poly.Hash()] = true
	}
	return v
}

func isDivision(v *trace.Value) bool { return v.Uncast().Op == "/" || v.Uncast().Op == ">>" }

func (m *interpreter) realArithmetic(op string, left, right *trace.Value, typ *trace.Type, n *syntax.Node) *trace.Value {
	a, aKnown := left.Real()
	b, bKnown := right.Real()
	var v *trace.Value
	if result := realResult(op, a, b); aKnown && bKnown && !math.IsNaN(result) {
		v = m.realNumber(roundedTo(typ, result), n)
	} else if m.trace.Device {
		v = &trace.Value{Poly: m.derivedPoly(left.Poly.Sources() | right.Poly.Sources()), Type: typ, Site: m.site(n)}
		v.Args = scatteredAmong(left, right)
		if operand := left.Uncast(); operand.Op == trace.OpFirstOnly {
			v.Op, v.Site = operand.Op, operand.Site
		}
		return v
	} else if op == "/" {
		v = &trace.Value{Poly: symbolic.Apply("real/", left.Poly, right.Poly)}
	} else {
		v = m.operate(op, n, typ, left, right)
	}
	v.Type, v.Op, v.Args, v.Site = typ, op, []*trace.Value{left, right}, m.site(n)
	return v
}

// scatteredAmong returns the one operand that the trace keeps of a real or a member: the first that differs between threads by their data, if any.
func scatteredAmong(operands ...*trace.Value) []*trace.Value {
	for _, v := range operands {
		if v.Poly.Has(symbolic.Scattered) {
			return []*trace.Value{v}
		}
	}
	return nil
}

func realResult(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	}
	return math.NaN()
}

func (m *interpreter) assign(n *syntax.Node) *trace.Value {
	if n.Kids[0].IsOp(syntax.Name, "ignore") {
		return m.eval(n.Kids[1])
	}
	var v *trace.Value
	var target place
	if n.Kids[1].Kind == syntax.List {
		target = m.place(n.Kids[0])
		v = m.initializer(n.Kids[1], target.typ)
	} else {
		v = m.eval(n.Kids[1])
		target = m.place(n.Kids[0])
	}
	if len(n.Text) > 1 {
		v = m.binary(n.Text[:len(n.Text)-1], m.load(target, n.Kids[0]), v, n)
	}
	isNarrowed := v.Type.IsWide() && target.typ.IsNarrow() && !v.Poly.IsConstant()
	if isVariable := target.cell != nil && len(target.path) == 0; isNarrowed && !m.trace.Device && !isVariable {
		m.emit(trace.Event{Kind: trace.Store, Site: m.site(n), Args: []*trace.Value{m.convert(v, target.typ, n)}})
	}
	v = m.convert(v, target.typ, n)
	if m.store(target, v, n); !n.Outer().Parent.Is(syntax.Expression) {
		m.consume(v)
	}
	return v
}

func (m *interpreter) choose(n *syntax.Node) *trace.Value {
	condition := m.condition(n.Kids[0])
	var results [2]*trace.Value
	side := func(i int) func() {
		return func() {
			if m.state == nil {
				m.skip(n.Kids[i+1])
			} else if results[i] = m.eval(n.Kids[i+1]); results[i] == nil {
				results[i] = condition
			}
		}
	}
	m.branch(condition, n, side(0), side(1))
	switch {
	case results[0] == nil && results[1] == nil:
		return m.unknown(nil, 0)
	case results[1] == nil:
		return m.onlyArm(results[0], n.Kids[2], n)
	case results[0] == nil:
		return m.onlyArm(results[1], n.Kids[1], n)
	}
	yes, no := results[0], results[1]
	return m.either(m.asArm(yes, no.Type, n), m.asArm(no, yes.Type, n), condition)
}

// onlyArm gives the arm of ?: that a constant picks the type that it shares with the other.
func (m *interpreter) onlyArm(v *trace.Value, other, n *syntax.Node) *trace.Value {
	if !v.Type.IsInteger() || v.Status != nil || other == nil || m.state == nil {
		return v
	}
	var otherType *trace.Type
	m.quietly(func() { otherType = m.eval(other).Type })
	if common := armType(v.Type, otherType); common != nil {
		m.quietly(func() { v = m.convert(v, common, n) })
	}
	return v
}

// asArm converts an arm of ?: if it is a number. Any other keeps its type, from which the choice takes its own.
func (m *interpreter) asArm(v *trace.Value, other *trace.Type, n *syntax.Node) *trace.Value {
	if common := armType(v.Type, other); common != nil && v.Poly.IsConstant() && v.Status == nil {
		return m.convert(v, common, n)
	}
	return v
}

// armType returns the type to which ?: converts an arm, or nil if it stays as it is.
func armType(own, other *trace.Type) *trace.Type {
	if own == other || !own.IsScalar() || !other.IsScalar() || own.Family != model.NoFamily || other.Family != model.NoFamily {
		return nil
	}
	return trace.ArithmeticType(own, other)
}

func (m *interpreter) throw(n *syntax.Node) {
	thrown := trace.Event{Kind: trace.Throw, Site: m.site(n)}
	if operand := n.Kid(0); operand != nil {
		m.eval(operand)
		if name := operand.Bare().Callee(); name != nil {
			thrown.Name, thrown.Site = name.Scope+"::"+name.Text, m.site(operand)
		}
	}
	m.emit(thrown)
	m.leave(nil, trace.ByStop)
}

// examine notes that code which is not understood receives values, and may compare them with anything.
func (m *interpreter) examine(n *syntax.Node, values ...*trace.Value) {
	if len(values) > 0 {
		m.emit(trace.Event{Kind: trace.Test, Site: m.site(n), Name: "?", Args: values})
	}
}
