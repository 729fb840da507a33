package flow

import (
	"strings"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// jumps collects the states that leave a function's statements early.
type jumps struct {
	body                       *syntax.Node
	returns, breaks, continues *state
	result                     *Value
	resultType                 *Type
	switched                   *switchEntry
	gotos                      map[string]*state
	labels                     map[string]*Event
	outermost                  bool
}

type switchEntry struct {
	state      *state
	value      *Value
	statement  Site
	hasDefault bool
	matched    bool
}

// body runs a function's or lambda's body and returns its result, or nil.
func (m *machine) body(block *syntax.Node) *Value {
	outer, guard := m.jumps, m.guardNow()
	m.jumps = &jumps{body: block, outermost: outer == nil}
	if block == m.frame.tree.Body {
		m.jumps.resultType = m.resolveType(m.frame.tree.Result)
	}
	m.exec(block)
	own := m.jumps
	if m.state = m.join(m.state, own.returns, nil); m.state != nil && outer != nil {
		// What the callee asserted still holds; what it merely tested does not.
		m.state.guard = m.state.guard.rebased(guard, guard, func(g *Guard) bool { return g.Exit == ByStop })
	}
	m.jumps = outer
	return own.result
}

func (m *machine) guardNow() *Guard {
	if m.state == nil {
		return nil
	}
	return m.state.guard
}

func (m *machine) leave(to **state, exit Exit) {
	if to != nil {
		*to = m.join(*to, m.state, nil)
	}
	m.state, m.lastExit = nil, exit
}

func (m *machine) exec(n *syntax.Node) {
	if n == nil || !m.step() {
		return
	}
	isDirective := n.Kind == syntax.If && n.Text != ""
	if m.state == nil && n.Kind != syntax.Block && n.Kind != syntax.Case && n.Kind != syntax.Label && !isDirective {
		if frame := m.caseMacro(n); frame != nil {
			m.within(frame, func() { m.execAll(frame.tree.Body.Kids) })
		} else {
			m.skip(n)
		}
		return
	}
	if m.frame.Symbol.Kind == syntax.Function {
		defer func(outer Site) { m.statement = outer }(m.statement)
		m.statement = m.site(n)
	}
	switch n.Kind {
	case syntax.Block:
		if n.Parent.Is(syntax.If) && n.Parent.Text != "" {
			m.execAll(n.Kids)
		} else {
			m.scoped(func() { m.execAll(n.Kids) })
		}
	case syntax.Expression:
		m.eval(n.Kids[0])
	case syntax.Decls:
		for _, variable := range n.Kids {
			m.define(variable)
		}
	case syntax.If:
		if isDirective {
			m.branch(m.directiveCondition(n), n, func() { m.exec(n.Kids[1]) }, func() { m.exec(n.Kids[2]) })
			return
		}
		m.scoped(func() {
			m.exec(n.Kids[3])
			m.branch(m.condition(n.Kids[0]), n, func() { m.exec(n.Kids[1]) }, func() { m.exec(n.Kids[2]) })
		})
	case syntax.For, syntax.While, syntax.DoWhile, syntax.RangeFor:
		m.scoped(func() { m.execLoop(n, nil) })
	case syntax.MacroBlock:
		m.scoped(func() { m.execMacroBlock(n) })
	case syntax.Switch:
		m.execSwitch(n)
	case syntax.Case:
		m.execCase(n)
	case syntax.Try:
		m.execTry(n)
	default:
		m.execJump(n)
	}
}

func (m *machine) execAll(statements []*syntax.Node) {
	for i := 0; i < len(statements); i++ {
		statement := statements[i]
		if i+1 < len(statements) && m.headsNext(statement) {
			i++
			statement = &syntax.Node{
				Kind: syntax.MacroBlock, Start: statement.Start, End: statements[i].End, Parent: statement.Parent,
				Kids: []*syntax.Node{statement.Kids[0], statements[i]},
			}
		}
		m.exec(statement)
	}
}

// skip passes over code that cannot run here, but may in another build: it counts as using what it names.
func (m *machine) skip(n *syntax.Node) {
	m.account(n)
	m.mayUse(n)
}

// mayUse notes that the variables which some code names may be read at any time.
func (m *machine) mayUse(n *syntax.Node) {
	if m.inCallee > 0 || len(m.trace.Events) == 0 {
		return
	}
	for node := range n.All() {
		if node.Kind == syntax.Name {
			if p, ok := m.local(node.Text); ok && p.cell != nil {
				m.skipped[p.cell] = true
			}
		}
	}
}

func (m *machine) directiveCondition(n *syntax.Node) *Value {
	words := syntax.Names(n.Text)
	if len(words) == 2 && strings.HasSuffix(words[0], "def") {
		defined := &Value{Poly: symbolic.Unknown(symbolic.HashText(5, words[1]), 0), Type: boolType}
		if strings.HasSuffix(words[0], "ndef") {
			return m.operate("!", n, boolType, defined)
		}
		return defined
	}
	return &Value{Poly: symbolic.Unknown(symbolic.HashText(5, n.Text), 0), Type: boolType}
}

// condition evaluates an expression whose truth is asked for.
func (m *machine) condition(n *syntax.Node) *Value {
	v := m.eval(n)
	m.noteTruthTest(v, n)
	return v
}

func (m *machine) noteTruthTest(v *Value, n *syntax.Node) {
	if op := v.Uncast().Op; !symbolic.IsComparison(op) && op != "&&" && op != "||" && op != "!" &&
		(!v.Poly.IsConstant() || v.Status != nil) {
		m.emit(Event{Kind: Test, Site: m.site(n), Name: "!=", Args: []*Value{v, m.number(0, intType, n)}})
	}
}

// split returns the states in which a condition holds and fails.
func (m *machine) split(condition *Value, statement *syntax.Node) (yes, no *state) {
	if n, known := condition.Int(); known && n != 0 {
		return m.state, nil
	} else if known || m.state == nil {
		return nil, m.state
	}
	yes, no = m.state.fork()
	yes.guard = yes.guard.assume(condition, true, m.site(statement))
	no.guard = no.guard.assume(condition, false, m.site(statement))
	return yes, no
}

func (m *machine) branch(condition *Value, statement *syntax.Node, then, otherwise func()) {
	before := m.guardNow()
	yes, no := m.split(condition, statement)
	bothPossible := yes != nil && no != nil
	m.state = yes
	then()
	yes, exit := m.state, m.lastExit
	m.state = no
	otherwise()
	if no = m.state; yes != nil {
		exit = m.lastExit
	}
	if m.state = m.join(yes, no, condition); bothPossible && m.state != nil && (yes == nil || no == nil) {
		m.state.guard = m.state.guard.rebased(before, before, func(g *Guard) bool {
			if g.Exit == NoExit {
				g.Exit = exit
			}
			return true
		})
	}
}

func (m *machine) execSwitch(n *syntax.Node) {
	j := m.jumps
	entry := &switchEntry{value: m.condition(n.Kids[0]), statement: m.site(n)}
	outerEntry, outerBreaks, guard := j.switched, j.breaks, m.guardNow()
	entry.state, m.state, j.switched, j.breaks = m.state, nil, entry, nil
	m.exec(n.Kids[1])
	m.state = m.join(m.state, j.breaks, nil)
	if !entry.hasDefault && !entry.matched {
		m.state = m.join(m.state, entry.state, nil)
	}
	if m.state != nil {
		m.state.guard = guard
	}
	j.switched, j.breaks = outerEntry, outerBreaks
}

func (m *machine) execCase(n *syntax.Node) {
	entry := m.jumps.switched
	if entry == nil || entry.state == nil {
		return
	}
	fallen := m.state
	entry.state, m.state = entry.state.fork()
	matches := m.unknown(boolType, entry.value.Poly.Sources())
	if label := n.Kid(0); label == nil {
		if entry.hasDefault = true; entry.matched {
			m.state = nil
		}
	} else {
		matches = m.binary("==", entry.value, m.eval(label), label)
		entry.matched = entry.matched || matches.Poly.Is(1)
	}
	m.state, _ = m.split(matches, entry.statement.Node)
	m.state = m.join(m.state, fallen, nil)
}

func (m *machine) execTry(n *syntax.Node) {
	var before *state
	before, m.state = m.state.fork()
	m.inTry++
	m.exec(n.Kids[0])
	m.inTry--
	after := m.state
	for _, handler := range n.Kids[1:] {
		var partial *state
		before, m.state = before.fork()
		after, partial = after.fork()
		m.state = m.join(m.state, partial, nil)
		m.state.guard = before.guard.assume(m.unknown(boolType, 0), true, m.site(handler))
		m.exec(handler.Kid(0))
		after = m.join(after, m.state, nil)
	}
	m.state = after
}

func (m *machine) execJump(n *syntax.Node) {
	j := m.jumps
	switch n.Kind {
	case syntax.Break:
		m.leave(&j.breaks, ByJump)
	case syntax.Continue:
		m.leave(&j.continues, ByJump)
	case syntax.Return:
		var args []*Value
		if value := n.Kid(0); value != nil {
			result := m.initializer(value, j.resultType)
			if args = []*Value{result}; j.outermost {
				m.escape(result)
			}
			if m.state != nil {
				j.result = m.either(j.result, result, nil)
			}
		}
		if j.outermost {
			m.emit(Event{Kind: Return, Site: m.site(n), Args: args})
		}
		m.leave(&j.returns, ByReturn)
	case syntax.Goto:
		m.execGoto(n)
	case syntax.Label:
		m.state = m.join(m.state, j.gotos[n.Text], nil)
		delete(j.gotos, n.Text)
		if j.labels == nil {
			j.labels = map[string]*Event{}
		}
		for node := range j.body.All() {
			if node.IsOp(syntax.Goto, n.Text) && node.Start > n.Start && m.state != nil {
				m.forgetAssigned(j.body)
				m.mayUse(j.body)
				j.labels[n.Text] = m.emit(Event{Kind: Mark, Site: m.site(n)})
				break
			}
		}
	default:
	}
}

func (m *machine) execGoto(n *syntax.Node) {
	j, label := m.jumps, m.declaredName(n.Text)
	if m.probe != nil && j.outermost {
		m.emit(Event{Kind: Return, Site: m.site(n), Name: label})
	}
	if head := j.labels[label]; head != nil {
		m.state.link(head)
		m.leave(nil, ByJump)
		return
	}
	if j.gotos == nil {
		j.gotos = map[string]*state{}
	}
	pending := j.gotos[label]
	m.leave(&pending, ByJump)
	j.gotos[label] = pending
}
