package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// lowerer turns tree-sitter's tree of the skeleton into Nodes over the source.
type lowerer struct {
	*masker
	cst []cstNode
}

const absent = -1

func (l *lowerer) symbol(i int) string {
	if names := symbolNames(); i != absent && int(l.cst[i].symbol) < len(names) {
		return names[l.cst[i].symbol]
	}
	return "ERROR"
}

// child returns the n-th named child of i.
func (l *lowerer) child(i, n int) int {
	if i == absent {
		return absent
	}
	for c := i + 1; c < int(l.cst[i].next); c = int(l.cst[c].next) {
		if n == 0 {
			return c
		}
		n--
	}
	return absent
}

func (l *lowerer) children(i int) []int {
	list := make([]int, 0, 8)
	for c := i + 1; i != absent && c < int(l.cst[i].next); c = int(l.cst[c].next) {
		list = append(list, c)
	}
	return list
}

func (l *lowerer) piece(offset uint32) piece { return l.pieces[min(int(offset), len(l.pieces)-1)] }

// atom returns the node that the masker made for the start of i.
func (l *lowerer) atom(i int) *Node { return l.piece(l.cst[i].start).atom }

func (l *lowerer) node(kind Kind, i int, kids ...*Node) *Node {
	return l.place(&Node{Kind: kind}, i).adopt(kids...)
}

func (l *lowerer) place(node *Node, i int) *Node {
	c := l.cst[i]
	node.Start = l.piece(c.start).start
	node.End = max(node.Start, l.piece(max(c.end, c.start+1)-1).end)
	return node
}

func (l *lowerer) body() *Node {
	for i := 0; i < len(l.cst) && l.cst[0].broken && l.tree.Problem == ""; i++ {
		if c := l.cst[i]; c.broken && (i+1 == len(l.cst) ||
			!slices.ContainsFunc(l.cst[i+1:c.next], func(c cstNode) bool { return c.broken })) {
			l.tree.Problem, l.tree.At = DoesNotParse, l.piece(c.start).start
		}
	}
	if body := bodyIn(l.cst); body != absent {
		return l.statement(body)
	}
	return nil
}

func (l *lowerer) appendStatement(list []*Node, i int) []*Node {
	switch l.symbol(i) {
	case "case_statement":
		rest := l.children(i)
		label := l.node(Case, i)
		if l.out[l.cst[i].start] == 'c' && len(rest) > 0 {
			label.adopt(l.expr(rest[0]))
			rest = rest[1:]
		}
		label.End = label.Start
		list = append(list, label)
		for _, c := range rest {
			list = l.appendStatement(list, c)
		}
		return list
	case "ERROR":
		for _, c := range l.children(i) {
			if strings.HasSuffix(l.symbol(c), "_statement") {
				list = l.appendStatement(list, c)
			}
		}
		return list
	}
	return append(list, l.statement(i))
}

func (l *lowerer) statement(i int) *Node {
	if i == absent {
		return &Node{Kind: Empty}
	}
	first := l.child(i, 0)
	switch l.symbol(i) {
	case "compound_statement":
		var list []*Node
		for _, c := range l.children(i) {
			list = l.appendStatement(list, c)
		}
		return l.node(Block, i, list...)
	case "case_statement":
		return l.node(Block, i, l.appendStatement(nil, i)...)
	case "expression_statement", "init_statement":
		if l.symbol(first) == "expression_statement" {
			return l.statement(first)
		}
		if first == absent || l.cst[i].broken {
			return l.node(Empty, i)
		}
		return l.place(l.simple(first), i)
	case "if_statement":
		return l.ifStatement(i)
	case "while_statement":
		declaration, condition := l.condition(first)
		if l.atom(i).Is(MacroBlock) {
			return l.node(MacroBlock, i, condition, l.statement(l.child(i, 1)))
		}
		return l.node(While, i, cmp.Or(declaration, condition), l.statement(l.child(i, 1)))
	case "switch_statement":
		init, value := l.condition(first)
		return l.node(Switch, i, value, l.statement(l.child(i, 1)), init)
	case "do_statement":
		return l.node(DoWhile, i, l.expr(l.child(i, 1)).Bare(), l.statement(first))
	case "for_statement":
		return l.forStatement(i)
	case "for_range_loop":
		if variable := l.atom(first); variable.Is(Var) {
			return l.node(RangeFor, i, variable, l.expr(l.child(i, 2)), l.statement(l.child(i, 3)))
		}
	case "return_statement":
		if first == absent {
			return l.node(Return, i)
		}
		return l.node(Return, i, l.expr(first))
	case "break_statement":
		return l.node(Break, i)
	case "continue_statement":
		return l.node(Continue, i)
	case "goto_statement", "labeled_statement":
		if atom := l.atom(i); atom.Is(Goto) || atom.Is(Label) {
			return l.place(atom, i)
		}
	case "try_statement":
		kids := []*Node{l.statement(first)}
		for _, c := range l.children(i)[1:] {
			if handler := l.atom(c); handler.Is(Catch) {
				kids = append(kids, handler.adopt(l.statement(l.child(c, 1))))
			}
		}
		return l.node(Try, i, kids...)
	}
	l.fail()
	return l.node(Empty, i)
}

func (l *lowerer) ifStatement(i int) *Node {
	init, condition := l.condition(l.child(i, 0))
	var otherwise *Node
	if clause := l.child(i, 2); clause != absent {
		if l.symbol(clause) == "else_clause" {
			clause = l.child(clause, 0)
		}
		otherwise = l.statement(clause)
	}
	node := l.node(If, i, condition, l.statement(l.child(i, 1)), otherwise, init)
	if directive := l.atom(i); directive != nil {
		node.Text = directive.Text
	}
	return node
}

// condition lowers "(init; value)". A condition that declares a variable becomes both.
func (l *lowerer) condition(clause int) (init, value *Node) {
	last := l.child(clause, 0)
	if l.symbol(last) == "init_statement" {
		init, last = l.statement(last), l.child(clause, 1)
	}
	if last != absent && l.atom(last).Is(Var) {
		init = l.simple(last)
		return init, &Node{Kind: Name, Text: init.Kids[0].Text, Start: init.Start, End: init.End}
	}
	return init, l.expr(last)
}

func (l *lowerer) forStatement(i int) *Node {
	parts := l.children(i)
	if len(parts) == 0 {
		return l.node(Empty, i)
	}
	kids := []*Node{nil, nil, nil, l.statement(parts[len(parts)-1])}
	clause, from := 0, l.cst[i].start
	for _, c := range parts[:len(parts)-1] {
		clause += strings.Count(string(l.out[from:l.cst[c].start]), ";")
		if from = l.cst[c].end; clause == 0 {
			kids[0] = l.simple(c)
		} else if clause <= 2 {
			kids[clause] = l.expr(c)
		}
	}
	return l.node(For, i, kids...)
}

// simple lowers an expression that stands as a statement, which may be a masked declaration.
func (l *lowerer) simple(i int) *Node {
	if !l.atom(i).Is(Var) {
		return l.node(Expression, i, l.expr(i))
	}
	var variables []*Node
	for c := i; c != absent; {
		declarator := c
		if c = absent; l.symbol(declarator) == "comma_expression" {
			declarator, c = l.child(declarator, 0), l.child(declarator, 1)
		}
		if variable := l.atom(declarator); variable.Is(Var) {
			l.declarator(variable, declarator)
			variables = append(variables, variable)
		}
	}
	return l.node(Decls, i, variables...)
}

func (l *lowerer) declarator(variable *Node, i int) {
	switch l.symbol(i) {
	case "assignment_expression":
		variable.adopt(l.expr(l.child(i, 1)))
	case "call_expression":
		variable.adopt(l.node(List, l.child(i, 1), l.exprs(l.child(i, 1))...))
	case "subscript_expression":
		variable.Type.Dims = append([]*Node{l.subscriptOf(i)}, variable.Type.Dims...)
	default:
		return
	}
	l.declarator(variable, l.child(i, 0))
}
