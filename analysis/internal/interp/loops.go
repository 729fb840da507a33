package interp

import (
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// loopBody is the body that a loop macro's user supplies.
type loopBody struct {
	node  *syntax.Node
	frame *trace.Frame
}

// execLoop runs a loop's body once, for an arbitrary pass: what the loop assigns is unknown at its head.
func (m *interpreter) execLoop(n *syntax.Node, supplied *loopBody) {
	var condition, step, body *syntax.Node
	switch n.Kind {
	case syntax.For:
		m.exec(n.Kids[0])
		condition, step, body = n.Kids[1], n.Kids[2], n.Kids[3]
	case syntax.RangeFor:
		m.eval(n.Kids[1])
		c := m.declare(n.Kids[0], n.Kids[0].Text, m.resolveType(n.Kids[0].Type))
		c.local = !n.Kids[0].Type.Reference
		m.state.set(c, m.unknown(c.typ, symbolic.Data|symbolic.Iteration))
		if n.Kids[0].Text == "]" {
			m.bindStructured(n.Kids[0], valuePlace(m.unknown(nil, symbolic.Data)))
		}
		body = n.Kids[2]
	case syntax.MacroBlock:
		body = n.Kids[1]
	default:
		condition, body = n.Kids[0], n.Kids[1]
	}
	runBody := func() { m.exec(body) }
	if supplied == nil {
		supplied = m.nestedBodies[n]
	}
	if supplied != nil {
		runBody = func() { m.within(supplied.frame, func() { m.exec(supplied.node) }) }
	}
	j := m.jumps
	outerBreaks, outerContinues := j.breaks, j.continues
	j.breaks, j.continues = nil, nil
	if n.Kind == syntax.DoWhile && (condition.IsOp(syntax.Number, "0") || condition.IsOp(syntax.Name, "false")) {
		runBody()
		m.state = m.join(m.join(m.state, j.continues, nil), j.breaks, nil)
	} else {
		changed := m.assignedIn(nil, condition, step, body)
		if supplied != nil {
			m.within(supplied.frame, func() { changed = m.assignedIn(changed, supplied.node) })
		}
		m.repeat(n, m.forget(changed), condition, step, runBody)
	}
	j.breaks, j.continues = outerBreaks, outerContinues
}

func (m *interpreter) repeat(n *syntax.Node, changed []change, condition, step *syntax.Node, runBody func()) {
	j, from, left, continued := m.jumps, m.here(), m.jumps.left, m.jumps.continued
	loop := &trace.Loop{Outer: m.loop, First: len(m.trace.Events), Entered: from.path, FirstPassOnly: true}
	for _, c := range changed {
		c.counter.Loop, loop.Counters = loop, append(loop.Counters, c.counter)
	}
	var atHead *state
	atHead, m.state = m.state.fork()
	cellsAtHead := len(m.cells)
	m.loop = loop
	head := m.emit(trace.Event{Kind: trace.Mark, Site: m.site(n)})
	var exit *state
	test := func() {
		if condition != nil {
			m.state, exit = m.split(m.condition(condition), n)
		} else if n.Kind != syntax.For {
			m.state, exit = m.split(m.unknown(trace.BoolType, 0), n)
		}
	}
	if n.Kind != syntax.DoWhile {
		test()
	}
	loop.Guard, loop.Inside = m.guardNow(), m.here().path
	runBody()
	if m.state = m.join(m.state, j.continues, nil); m.state != nil {
		m.eval(step)
	}
	if n.Kind == syntax.DoWhile && m.state != nil {
		test()
	}
	var unforeseen []*cell
	if m.state != nil {
		m.state.link(head)
		unforeseen = m.closePass(loop, changed, atHead, cellsAtHead)
	}
	loop.HasOtherExit = j.breaks != nil || j.left > left
	loop.EscapeMark = len(m.trace.Escaped)
	loop.Last, m.loop = len(m.trace.Events)-1, loop.Outer
	if exit == nil {
		m.state = nil
	}
	if m.state = m.join(m.join(exit, m.state, nil), j.breaks, nil); m.state != nil {
		m.state.guard = m.state.guard.Rebased(from.guard, from.guard, func(g *trace.Guard) bool {
			g.Weak = true
			return g.Exit == trace.ByReturn
		})
	}
	if m.trace.Device && m.state != nil {
		m.finishCounters(loop, changed)
	}
	for _, c := range unforeseen {
		if m.trace.Device {
			m.blur(place{cell: c, typ: c.typ})
		}
	}
	j.continued = continued
	m.rejoin(from, j.left > left)
}

// quietly evaluates without any effect.
func (m *interpreter) quietly(run func()) {
	var saved *state
	saved, m.state = m.state.fork()
	m.unevaluated++
	run()
	m.unevaluated--
	m.state = saved
}
