package flow

import (
	"strings"

	"cuda-lsp/analysis/internal/syntax"
)

// spelling is a value that a statement reads.
type spelling struct {
	value     *Value
	statement *syntax.Node
}

// Spelling returns where the traced function itself writes the count of a quotient: in the division,
// or as an argument of the helper or macro that divides. Its Node is nil if it does not.
func Spelling(q Quotient) Site {
	division := q.Division.Site.Own().Node
	for _, use := range q.Division.Site.Frame.root().spellings[spelling{q.Count.Uncast(), division.Statement()}] {
		if division.Holds(use.Node) {
			return use
		}
	}
	return Site{}
}

// SpellAt returns text that gives the count of a quotient at a later node of the traced function, or "".
func (t *Trace) SpellAt(q Quotient, at *syntax.Node) string {
	site := Spelling(q)
	if site.Node == nil || site.Frame.root() != t.frame || !site.Node.Enclosing(syntax.Block).Holds(at) ||
		!t.KeepsValue(site.Node, at.Start) {
		return ""
	}
	return strings.Join(strings.Fields(site.Text()), " ")
}

// KeepsValue reports whether one of the function's expressions, written again at a later offset, would give the same value.
func (t *Trace) KeepsValue(expression *syntax.Node, at int32) bool {
	for node := range expression.All() {
		if node.Kind == syntax.Assign || node.Text == "++" || node.Text == "--" ||
			node.Kind == syntax.Name && t.assigns(node.Text, expression.End, at) {
			return false
		}
	}
	return true
}

// assigns reports whether the function may assign or redeclare a name between two offsets.
func (t *Trace) assigns(name string, from, to int32) bool {
	for node := range t.Tree.Body.All() {
		changes := node.Kind == syntax.Assign || node.Text == "++" || node.Text == "--" || node.IsOp(syntax.Unary, "&")
		if node.Start >= from && node.Start < to && (changes && node.Kid(0).Bare().IsOp(syntax.Name, name) || node.IsOp(syntax.Var, name)) {
			return true
		}
	}
	return false
}

// Declares reports whether the function has a parameter or variable with a name.
func (t *Trace) Declares(name string) bool {
	for _, param := range t.Tree.Params {
		if param.Text == name {
			return true
		}
	}
	for node := range t.Tree.Body.All() {
		if node.IsOp(syntax.Var, name) {
			return true
		}
	}
	return false
}
