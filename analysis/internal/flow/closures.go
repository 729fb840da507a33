package flow

import (
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// closure is a lambda with the variables that it can see.
type closure struct {
	site         Site
	names        *binding
	ran, running bool
}

func (m *machine) lambda(n *syntax.Node) *Value {
	if n.Text == "block" {
		return m.statementsValue(n.Kids[0])
	}
	if n.Text == "device" && !m.trace.Device {
		for node := range n.All() {
			if p, ok := m.local(node.Text); node.Kind == syntax.Name && ok && p.cell != nil {
				m.escape(m.peek(p))
			}
		}
		return m.unknown(nil, 0)
	}
	c := &closure{site: m.site(n), names: m.names}
	if !c.site.InCallee() && m.unevaluated == 0 {
		m.closures = append(m.closures, c)
	}
	return &Value{Poly: m.unknownPoly(0), Site: c.site, detail: &detail{closure: c}}
}

// statementsValue runs statements that stand for an expression, whose value is that of the last.
func (m *machine) statementsValue(block *syntax.Node) (v *Value) {
	v = m.unknown(nil, symbolic.Data)
	if m.jumps == nil {
		return v
	}
	m.scoped(func() {
		for i, statement := range block.Kids {
			if i == len(block.Kids)-1 && statement.Kind == syntax.Expression && m.state != nil {
				v = m.eval(statement.Kids[0])
			} else {
				m.exec(statement)
			}
		}
	})
	return v
}

func (m *machine) runClosure(c *closure, args arguments) (result *Value) {
	const mostRuns = 4 * calleeSteps
	if c.running || c.ran && m.closureSteps > mostRuns || m.state == nil || c.site.Frame.root() != m.trace.frame {
		return m.unknown(nil, symbolic.Data)
	}
	names, events := m.names, len(m.trace.Events)
	c.ran, c.running, m.names = true, true, c.names
	m.within(c.site.Frame, func() {
		m.scoped(func() {
			m.bindParams(c.site.Node.Kids[1:], args)
			result = m.body(c.site.Node.Kids[0])
		})
	})
	m.closureSteps += len(m.trace.Events) - events + int(c.site.Node.End-c.site.Node.Start)/8
	if c.running, m.names = false, names; result == nil {
		return m.unknown(nil, symbolic.Data)
	}
	return result
}

func (f *Frame) root() *Frame {
	for f.Caller.Frame != nil {
		f = f.Caller.Frame
	}
	return f
}

// runUncalledClosures runs each lambda that is only stored, apart from the rest: it may run at any time.
func (m *machine) runUncalledClosures() {
	last := m.state
	for i := 0; i < len(m.closures); i++ {
		c := m.closures[i]
		if c.ran {
			continue
		}
		m.state = &state{}
		for b := c.names; b != nil; b = b.next {
			if b.place.cell != nil && last != nil {
				if syntax.HasName(c.site.Text(), b.name) {
					m.escape(last.get(b.place.cell))
					m.skipped[b.place.cell] = true
				}
			}
		}
		m.jumps = &jumps{}
		m.emit(Event{Kind: Mark, Site: c.site})
		m.runClosure(c, arguments{})
		m.emit(Event{Kind: End, Site: c.site})
	}
}
