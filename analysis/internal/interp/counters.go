package interp

import (
	"math/bits"
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// change is a variable that some code assigns.
type change struct {
	place place
	// replaced is set if some assignment is not an update such as "*="; stepped if all are "+=" or the like.
	replaced, stepped bool
	counter           *trace.Counter
}

// forgetAssigned serves code that is no loop but may run any number of times.
func (m *interpreter) forgetAssigned(n *syntax.Node) {
	changed := m.assignedIn(nil, n)
	if !m.trace.Device {
		m.forget(changed)
		return
	}
	for _, c := range changed {
		m.blur(c.place)
	}
}

// forget gives each variable the value that it has at the start of an arbitrary pass.
func (m *interpreter) forget(changed []change) []change {
	for i := range changed {
		c := &changed[i]
		old := m.peek(c.place)
		v := &trace.Value{Type: c.place.typ, Op: trace.OpChoice, Site: old.Site}
		var changing symbolic.Poly
		switch {
		case c.stepped && !c.place.typ.IsFloat():
			changing = m.unknownPoly(symbolic.Iteration)
			v.Poly, v.Object = old.Poly.Add(changing), old.Object
		case !c.replaced:
			changing = m.unknownPoly(symbolic.Iteration | old.Poly.Sources())
			v.Poly = changing
		default:
			m.escape(old)
			changing = m.unknownPoly(symbolic.Iteration | old.Poly.Sources()&^symbolic.Thread)
			if v.Poly = changing; v.Type.IsPointer() {
				v.Object = m.objectAt(v.Poly, true)
			}
		}
		// The head's value may be the one from before the loop, so reading it reads that.
		v.Args = []*trace.Value{old, {Poly: changing}}
		c.counter = &trace.Counter{Name: c.place.cell.name, Start: old, Head: v, Atom: changing.Atom()}
		v.Detail = &trace.Detail{Counter: c.counter}
		m.put(c.place, v)
	}
	return changed
}

// closePass carries the end of a pass back to the loop's head. atHead is the state in which the pass began.
// It returns the variables that change though they are no counters.
func (m *interpreter) closePass(loop *trace.Loop, changed []change, atHead *state, cellsAtHead int) (unforeseen []*cell) {
	for _, c := range changed {
		c.counter.Next = m.peek(c.place)
		if m.consumed[c.counter.Head] {
			m.consume(c.counter.Next)
		}
		m.findStep(c.counter, atHead)
	}
	loop.Repeats, loop.FirstPassOnly = m.state.path, false
	// A lambda or a nested macro may assign a variable that the loop's own text does not.
	for c := range m.differences(atHead, m.state) {
		existed := c.id < cellsAtHead || !c.local
		if existed && !slices.ContainsFunc(changed, func(known change) bool { return known.place.cell == c }) {
			loop.FirstPassOnly, unforeseen = true, append(unforeseen, c)
		}
	}
	return unforeseen
}

// findStep recognises the counters whose value in any pass has a formula.
func (m *interpreter) findStep(c *trace.Counter, atHead *state) {
	op, step := m.stepOf(c.Next, c.Head)
	if step == nil || c.Loop.Changes(step.Poly) || m.isMadeInPass(step.Poly, atHead) || c.Head.Type.Pointee().IsArray() {
		return
	}
	if op == "+" || op == "-" {
		c.Op, c.Step = op, step
		return
	}
	n, known := step.Int()
	if isPowerOfTwo := n > 0 && n&(n-1) == 0; op == "*" || op == "/" {
		n, known = int64(bits.TrailingZeros64(uint64(n))), known && isPowerOfTwo
	}
	if op == "*" {
		op = "<<"
	}
	if known && n > 0 {
		c.Op, c.Step = op, m.number(n, trace.IntType, nil)
	}
}

// finishCounters gives the integers that a loop of a fixed length adds a number to their values after it.
func (m *interpreter) finishCounters(loop *trace.Loop, changed []change) {
	passes, isFixed := fixedPasses(loop)
	if !isFixed || len(changed) < 2 {
		return
	}
	for _, c := range changed {
		isTally := c.counter.Op == "+" && c.counter.Step.Poly.IsConstant() && c.place.typ.IsInteger()
		if isTally && c.place.typ.NamedSize >= 4 {
			m.put(c.place, m.operate("+", nil, c.place.typ, c.counter.Start, m.number(passes*c.counter.Step.Poly.Constant(), trace.IntType, nil)))
		}
	}
}

// fixedPasses returns how often a loop runs, if it counts by 1 from one number to another and nothing else ends it.
func fixedPasses(loop *trace.Loop) (int64, bool) {
	hasOneTest := loop.Inside.Len() == loop.Entered.Len()+1 && loop.Inside.Condition != nil
	if loop.HasOtherExit || loop.FirstPassOnly || !hasOneTest {
		return 0, false
	}
	end, isComparison := trace.RelationOf(loop.Inside.Condition, loop.Inside.Holds, symbolic.Iteration)
	if !isComparison || end.Left.Type.IsUnsigned() != end.Right.Type.IsUnsigned() {
		return 0, false
	}
	c := end.Left.Counter()
	if c == nil || c.Loop != loop || c.Op != "+" {
		return 0, false
	}
	limit, isBound := end.Limit(c.Head.Poly)
	passes, isNumber := limit.Exceeds(c.Start.Poly)
	return max(passes, 0), isBound && isNumber && c.Step.Poly.Is(1)
}

// isMadeInPass reports whether a value depends on a load or an unknown that no variable held when the pass began.
func (m *interpreter) isMadeInPass(p symbolic.Poly, atHead *state) bool {
	return p.Has(symbolic.Data|symbolic.Opaque) && p.Any(func(atom *symbolic.Atom) bool {
		return atom.Op() == "" && atom.Has(symbolic.Data|symbolic.Opaque) && !slices.ContainsFunc(m.cells, func(c *cell) bool {
			held := atHead.get(c)
			return held != nil && held.Poly.Any(atom.Same)
		})
	})
}

// withoutWideCasts strips the conversions that are taken to keep a counter's value.
func withoutWideCasts(v *trace.Value) *trace.Value {
	for v.Op == trace.OpCast && !v.Type.IsFloat() && (!v.Type.IsInteger() || v.Type.NamedSize >= 4) {
		v = v.Args[0]
	}
	return v
}

// stepOf reads next as "head op step".
func (m *interpreter) stepOf(next, head *trace.Value) (op string, step *trace.Value) {
	if next.Object == nil {
		next = withoutWideCasts(next)
	}
	if len(next.Args) != 2 || next.Type.IsFloat() {
		return "", nil
	}
	left, right := next.Args[0], next.Args[1]
	switch op = next.Op; op {
	case "[]":
		op = "+"
	case "+", "*":
		if withoutWideCasts(right) == head {
			left, right = right, left
		}
	case "-", "/", "<<", ">>":
	default:
		return "", nil
	}
	if left == head || left.Object == nil && withoutWideCasts(left) == head {
		return op, right
	}
	if op != "+" && op != "-" {
		return "", nil
	}
	// The loop adds more than once.
	if earlier, first := m.stepOf(left, head); earlier == "+" {
		return earlier, m.operate(op, nil, trace.ArithmeticType(first.Type, right.Type), first, right)
	}
	return "", nil
}
