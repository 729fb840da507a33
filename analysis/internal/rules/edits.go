package rules

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
	"cuda-lsp/analysis/source"
)

func ReplaceSpan(site trace.Site, start, end int32, text string) Edit {
	return Edit{At: Anchor{Symbol: site.Frame.Symbol, Span: source.Span{Start: int(start), End: int(end)}}, action: diag.Replace, Text: text}
}

func Replace(site trace.Site, text string) Edit {
	return ReplaceSpan(site, site.Node.Start, site.Node.End, text)
}

func Prepend(site trace.Site, text string) Edit {
	return ReplaceSpan(site, site.Node.Start, site.Node.Start, text)
}

func Suffix(site trace.Site, text string) Edit {
	return ReplaceSpan(site, site.Node.End, site.Node.End, text)
}

// OnStatement makes an edit that treats a statement as a whole.
func OnStatement(statement trace.Site, action diag.Action, text string) Edit {
	e := Replace(statement, text)
	e.action, e.unbraced = action, !statement.Node.Parent.Is(syntax.Block)
	if e.unbraced {
		e.headEnd = syntax.HeadEnd(statement.Frame.Symbol.Text, statement.Node)
	}
	return e
}

// WholeStatement returns the statement that consists of just this expression, if a fix may touch it.
func WholeStatement(site trace.Site) (trace.Site, bool) {
	statement := site.At(site.Node.Outer().Parent)
	return statement, site.IsOwn() && statement.Node.Is(syntax.Expression) && statement.EndsWith(';') && IsPlainStatement(statement.Node)
}

// IsPlainStatement is false for a statement between the parentheses of a loop, an if or a switch.
func IsPlainStatement(statement *syntax.Node) bool {
	switch parent := statement.Parent; {
	case parent.Is(syntax.For), parent.Is(syntax.While):
		return parent.Kids[0] != statement
	case parent.Is(syntax.If), parent.Is(syntax.Switch):
		return parent.Kids[len(parent.Kids)-1] != statement
	default:
		return true
	}
}

// Operand returns an expression's text, in parentheses unless it binds tightly.
func Operand(site trace.Site) string {
	switch site.Node.Kind {
	case syntax.Binary, syntax.Conditional, syntax.Assign:
		return "(" + site.Text() + ")"
	default:
		return site.Text()
	}
}

// NextStatement returns the statement after one in its block, or nil.
func NextStatement(statement *syntax.Node) *syntax.Node {
	if !statement.Parent.Is(syntax.Block) {
		return nil
	}
	siblings := statement.Parent.Kids
	i, _ := slices.BinarySearchFunc(siblings, statement.End, func(n *syntax.Node, end int32) int { return int(n.Start - end) })
	for i < len(siblings) && siblings[i].Kind == syntax.Empty {
		i++
	}
	return statement.Parent.Kid(i)
}

// StatementDoes reports whether a statement soon after an event has an event that matches.
func (p *Pass) StatementDoes(after *trace.Event, statement *syntax.Node, match func(*trace.Event) bool) bool {
	if statement == nil {
		return false
	}
	past := func(e *trace.Event) bool { return e.Site.Node != nil && e.Site.Own().Node.Start >= statement.End }
	for e := range p.Trace.Until(after, past) {
		if e.Site.Node != nil && statement.Holds(e.Site.Own().Node) && match(e) {
			return true
		}
	}
	return false
}

func Waits(e *trace.Event) bool {
	return e.Does(model.Waits) || e.Kind == trace.Check && e.Checker.Waits
}

func HasEffects(n *syntax.Node) bool {
	for node := range n.All() {
		if node.Kind == syntax.Assign || node.Kind == syntax.Call || node.Text == "++" || node.Text == "--" {
			return true
		}
	}
	return false
}

// IsVisibleAt reports whether an expression would mean the same at another node: it is in the same block, or a plain parameter.
func IsVisibleAt(expression *syntax.Node, v *trace.Value, at *syntax.Node) bool {
	declaration := v.Uncast().Site.Node
	if expression.Is(syntax.Name) && declaration != nil &&
		(declaration.Parent == nil || declaration.End < at.Start && declaration.Enclosing(syntax.Block).Holds(at)) {
		return true
	}
	return !HasEffects(expression) && expression.Start < at.Start && expression.Enclosing(syntax.Block).Holds(at)
}

func IsMacroCall(n *syntax.Node) bool {
	return n.Is(syntax.Call) && n.Callee() != nil && syntax.IsMacroStyle(n.Callee().Text)
}
