package program

import (
	"sort"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// BodyOf returns the body of any function, in a frame that no trace has.
func BodyOf(r *decls.Reader, function *decls.Symbol) trace.Site {
	tree := r.Tree(function)
	return trace.Site{Node: tree.Body, Frame: &trace.Frame{Symbol: function, Tree: tree, Scope: r.Scope(function.File), Owner: function.Owner}}
}

// Declaration returns the parameter or local variable that a name stands for, or nil.
func Declaration(name trace.Site) *syntax.Node {
	use := name.Node
	if !use.Is(syntax.Name) || use.Scope != "" {
		return nil
	}
	for variable := range VariablesAt(name) {
		if variable.Text == use.Text {
			return variable
		}
	}
	return nil
}

// VariablesAt yields the variables and parameters that are in scope at a site, the innermost first.
func VariablesAt(at trace.Site) func(func(*syntax.Node) bool) {
	return func(yield func(*syntax.Node) bool) {
		for scope := at.Node.Parent; scope != nil; scope = scope.Parent {
			for _, kid := range kidsBefore(scope, at.Node) {
				declared := []*syntax.Node{kid}
				if kid.Is(syntax.Decls) {
					declared = kid.Kids
				}
				for _, variable := range declared {
					if variable.Is(syntax.Var) && variable.End <= at.Node.Start && !yield(variable) {
						return
					}
				}
			}
		}
		for _, param := range at.Frame.Tree.Params {
			if !yield(param) {
				return
			}
		}
	}
}

// kidsBefore bounds the search of a very long block to the statements that are nearest.
func kidsBefore(scope, at *syntax.Node) []*syntax.Node {
	const most = 200
	if !scope.Is(syntax.Block) {
		return scope.Kids
	}
	end := sort.Search(len(scope.Kids), func(i int) bool { return scope.Kids[i].Start > at.Start })
	return scope.Kids[max(0, end-most):end]
}

// IsParam reports whether a declaration is of one of the function's own parameters.
func IsParam(variable *syntax.Node) bool { return variable != nil && variable.Parent == nil }

// InitialValue returns the one expression that a local variable starts as, or nil.
func InitialValue(variable *syntax.Node) *syntax.Node {
	value := variable.Kid(0)
	if value.Is(syntax.List) && len(value.Kids) == 1 {
		value = value.Kids[0]
	}
	if IsParam(variable) || value.Is(syntax.List) {
		return nil
	}
	return value
}

// Captures returns the entries in a lambda's list of captures, without their "&". Any other node has none.
func Captures(function *decls.Symbol, lambda *syntax.Node) (captures []string) {
	if !lambda.Is(syntax.Lambda) || lambda.Text == "block" || lambda.Scope != "" {
		return nil
	}
	list, _, _ := strings.Cut(function.Text[lambda.Start:lambda.End], "]")
	for capture := range strings.SplitSeq(list, ",") {
		captures = append(captures, strings.Trim(capture, "[& \t\r\n"))
	}
	return captures
}

// Root returns the name from which an expression starts: "a" in "&a->b[i].data() + 1".
func Root(n *syntax.Node) *syntax.Node {
	for n = n.Uncast(); n != nil && !n.Is(syntax.Name); n = n.Kid(0).Uncast() {
		if !n.Is(syntax.Field) && !n.Is(syntax.Index) && !n.Is(syntax.Unary) && !n.Is(syntax.Call) && !n.IsOp(syntax.Binary, "+") {
			return nil
		}
	}
	return n
}

// Buffer returns the part of a pointer's expression that names its memory: "a->b" in "&a->b.data()[i] + 1".
func Buffer(n *syntax.Node) *syntax.Node {
	for {
		switch n = n.Uncast(); {
		case n.IsOp(syntax.Binary, "+"):
			n = n.Kids[0]
		case n.IsOp(syntax.Unary, "&"):
			if n = n.Kids[0].Bare(); n.Is(syntax.Index) {
				n = n.Kids[0]
			}
		case n.Is(syntax.Call) && n.Kids[0].Is(syntax.Field) && len(n.Args()) == 0 && (model.GivesContents(n.Kids[0].Kids[1].Text) || n.Kids[0].Kids[1].Text == "end"):
			n = n.Kids[0].Kids[0]
		case n.Callee() != nil && len(n.Args()) == 1 && strings.HasSuffix(n.Callee().Text, "pointer_cast"):
			n = n.Args()[0]
		default:
			return n
		}
	}
}

// Spelling returns an expression's text without its spaces and casts, for comparing with another.
func Spelling(site trace.Site) string {
	site = site.Written()
	return strings.TrimPrefix(strings.Join(strings.Fields(site.At(site.Node.Uncast()).Text()), ""), "this->")
}

// WholeElement returns the end of the chain of subscripts that starts with an expression, or the expression if there is none.
func WholeElement(n *syntax.Node) *syntax.Node {
	for n.Outer().Parent.Is(syntax.Index) && n.Outer().Parent.Kids[0] == n.Outer() {
		n = n.Outer().Parent
	}
	return n
}
