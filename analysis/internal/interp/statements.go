package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// jumps collects the states that leave a function's statements early.
type jumps struct {
	body                       *syntax.Node
	returns, breaks, continues *state
	result                     *trace.Value
	resultType                 *trace.Type
	switched                   *switchEntry
	gotos                      map[string]*state
	labels                     map[string]*trace.Event
	outermost                  bool
	// entry is the path to the body. left counts the returns and gotos so far, and continued the continues.
	entry           *trace.Path
	left, continued int
}

// body runs a function's or lambda's body and returns its result, or nil.
func (m *interpreter) body(block *syntax.Node) *trace.Value {
	outer, from, stops := m.jumps, m.here(), m.stops
	m.jumps = &jumps{body: block, outermost: outer == nil, entry: from.path}
	if block == m.frame.Tree.Body {
		m.jumps.resultType = m.resolveType(m.frame.Tree.Result)
	}
	m.exec(block)
	own := m.jumps
	if m.state = m.join(m.state, own.returns, nil); m.state != nil && outer != nil {
		// What the callee asserted still holds; what it merely tested does not.
		m.state.guard = m.state.guard.Rebased(from.guard, from.guard, func(g *trace.Guard) bool { return g.Exit == trace.ByStop })
		// An assertion under a condition is in no guard, so only the path through the callee holds it.
		if allAreGuards := m.stops-stops <= m.state.guard.Depth()-from.guard.Depth(); allAreGuards {
			m.rejoin(from, false)
		}
	}
	m.jumps = outer
	return own.result
}

func (m *interpreter) guardNow() *trace.Guard {
	if m.state == nil {
		return nil
	}
	return m.state.guard
}

func (m *interpreter) leave(to **state, exit trace.Exit) {
	if to != nil {
		*to = m.join(*to, m.state, nil)
	}
	if exit == trace.ByStop && m.state != nil {
		m.stops++
	}
	m.state, m.lastExit = nil, exit
}

func (m *interpreter) exec(n *syntax.Node) {
	if n == nil || !m.step() {
		return
	}
	if m.trace.Origins != nil {
		defer m.blame(n)()
	}
	isDirective := n.Kind == syntax.If && n.Text != ""
	if m.state == nil && n.Kind != syntax.Block && n.Kind != syntax.Case && n.Kind != syntax.Label && !isDirective {
		if frame := m.caseMacro(n); frame != nil {
			m.within(frame, func() { m.execAll(frame.Tree.Body.Kids) })
		} else {
			m.skip(n)
		}
		return
	}
	if m.frame.Symbol.Kind == syntax.Function {
		defer func(outer trace.Site) { m.statement = outer }(m.statement)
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
		m.scoped(func() {
			m.exec(n.Kids[2])
			m.execSwitch(n)
		})
	case syntax.Case:
		m.execCase(n)
	case syntax.Try:
		m.execTry(n)
	default:
		m.execJump(n)
	}
}

func (m *interpreter) execAll(statements []*syntax.Node) {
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
func (m *interpreter) skip(n *syntax.Node) {
	m.account(n)
	m.mayUse(n)
}

// mayUse notes that the variables which some code names may be read at any time.
func (m *interpreter) mayUse(n *syntax.Node) {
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

func (m *interpreter) directiveCondition(n *syntax.Node) *trace.Value {
	words, text := syntax.Names(n.Text), n.Text
	asksIfDefined := len(words) == 2 && strings.HasSuffix(words[0], "def")
	if asksIfDefined {
		text = words[1]
	}
	// A test of the project's own macros may have one answer. One of the compiler's, such as __CUDA_ARCH__, can have either.
	condition := buildCondition(text)
	if !slices.ContainsFunc(words, func(word string) bool { return len(m.frame.Scope.Lookup(m.reader, word)) > 0 }) {
		condition.Poly = symbolic.Unknown(symbolic.HashText(5, text), symbolic.Build|symbolic.Open)
	}
	if m.noteOrigin(condition.Poly); asksIfDefined && strings.HasSuffix(words[0], "ndef") {
		return m.operate("!", n, trace.BoolType, condition)
	}
	return condition
}

// condition evaluates an expression whose truth is asked for.
func (m *interpreter) condition(n *syntax.Node) *trace.Value {
	if n.Is(syntax.Decls) {
		m.exec(n)
		n = &syntax.Node{Kind: syntax.Name, Text: n.Kids[0].Text, Start: n.Start, End: n.End, Parent: n.Parent}
	}
	v := m.eval(n)
	m.noteTruthTest(v, n)
	return v
}

func (m *interpreter) noteTruthTest(v *trace.Value, n *syntax.Node) {
	if op := v.Uncast().Op; !symbolic.IsComparison(op) && op != "&&" && op != "||" && op != "!" &&
		(!v.Poly.IsConstant() || v.Status != nil) {
		m.emit(trace.Event{Kind: trace.Test, Site: m.site(n), Name: "!=", Args: []*trace.Value{v, m.number(0, trace.IntType, n)}})
	}
}

// split returns the states in which a condition holds and fails.
func (m *interpreter) split(condition *trace.Value, statement *syntax.Node) (yes, no *state) {
	if n, known := condition.Int(); known && n != 0 {
		return m.state, nil
	} else if known || m.state == nil {
		return nil, m.state
	}
	m.noteOrigin(condition.Poly)
	yes, no = m.state.fork()
	yes.guard = yes.guard.Assume(condition, true, m.site(statement))
	no.guard = no.guard.Assume(condition, false, m.site(statement))
	if m.trace.Device {
		yes.path, no.path = yes.path.Then(condition, true), no.path.Then(condition, false)
	}
	return yes, no
}

func (m *interpreter) branch(condition *trace.Value, statement *syntax.Node, then, otherwise func()) {
	before := m.guardNow()
	yes, no := m.split(condition, statement)
	bothPossible := yes != nil && no != nil
	var yesStep, noStep *trace.Path
	if bothPossible && m.trace.Device {
		yesStep, noStep = yes.path, no.path
	}
	m.state = yes
	then()
	yes, exit := m.state, m.lastExit
	m.state = no
	otherwise()
	if no = m.state; yes != nil {
		exit = m.lastExit
	}
	if m.state = m.join(yes, no, condition); bothPossible && m.state != nil && (yes == nil || no == nil) {
		m.state.guard = m.state.guard.Rebased(before, before, func(g *trace.Guard) bool {
			if g.Exit == trace.NoExit {
				g.Exit = exit
			}
			return true
		})
		if exit == trace.ByStop && yesStep != nil {
			yesStep.Asserted, noStep.Asserted = yes != nil, no != nil
		}
	}
}

func (m *interpreter) execTry(n *syntax.Node) {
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
		m.state.guard = before.guard.Assume(m.unknown(trace.BoolType, 0), true, m.site(handler))
		m.exec(handler.Kid(0))
		after = m.join(after, m.state, nil)
	}
	m.state = after
}

func (m *interpreter) execJump(n *syntax.Node) {
	j := m.jumps
	if n.Kind == syntax.Return || n.Kind == syntax.Goto {
		j.left++
	}
	switch n.Kind {
	case syntax.Break:
		m.leave(&j.breaks, trace.ByJump)
	case syntax.Continue:
		j.continued++
		m.leave(&j.continues, trace.ByJump)
	case syntax.Return:
		var args []*trace.Value
		if value := n.Kid(0); value != nil {
			result := m.initializer(value, j.resultType)
			if args = []*trace.Value{result}; j.outermost {
				m.escape(result)
			}
			if m.state != nil {
				j.result = m.resultAfter(j, result)
			}
		}
		if j.outermost {
			m.emit(trace.Event{Kind: trace.Return, Site: m.site(n), Args: args})
		}
		m.leave(&j.returns, trace.ByReturn)
	case syntax.Goto:
		m.execGoto(n)
	case syntax.Label:
		m.state = m.join(m.state, j.gotos[n.Text], nil)
		delete(j.gotos, n.Text)
		if j.labels == nil {
			j.labels = map[string]*trace.Event{}
		}
		for node := range j.body.All() {
			if node.IsOp(syntax.Goto, n.Text) && node.Start > n.Start && m.state != nil {
				m.forgetAssigned(j.body)
				m.mayUse(j.body)
				j.labels[n.Text] = m.emit(trace.Event{Kind: trace.Mark, Site: m.site(n)})
				break
			}
		}
	default:
	}
}

func (m *interpreter) execGoto(n *syntax.Node) {
	j, label := m.jumps, m.declaredName(n.Text)
	if m.probe != nil && j.outermost {
		m.emit(trace.Event{Kind: trace.Return, Site: m.site(n), Name: label})
	}
	if head := j.labels[label]; head != nil {
		m.state.link(head)
		m.leave(nil, trace.ByJump)
		return
	}
	if j.gotos == nil {
		j.gotos = map[string]*state{}
	}
	pending := j.gotos[label]
	m.leave(&pending, trace.ByJump)
	j.gotos[label] = pending
}
