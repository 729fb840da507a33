package program

import (
	"slices"
	"sort"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// testsOutputOf reports whether the first thing done with what a call makes or counts is to see if there is any.
func testsOutputOf(call *trace.Event) bool {
	makes := call.Does(model.Allocates) || call.Is(model.Makes)
	args := call.Site.Node.Args()
	if len(args) == 0 || !args[0].Uncast().IsOp(syntax.Unary, "&") {
		return false
	}
	output, statement := call.Site.At(args[0].Uncast().Kids[0].Bare()), call.Site.Node.Statement()
	if !makes && !call.Is(model.CountsDevices) {
		first := firstMention(output, statement.Parent, statement.End)
		return call.Is(model.Gets) && first != nil && isTestForNegative(first)
	}
	// A loop may test it before the next try, and an if may choose between two ways to get it.
	for scope := statement.Parent; scope != nil; scope = scope.Parent {
		if (scope.Is(syntax.While) || scope.Is(syntax.DoWhile) || scope.Is(syntax.For)) && isTestedIn(output, LoopCondition(scope)) {
			return true
		}
		if first := firstMention(output, scope, statement.End); first != nil {
			return isTestForNothing(first) && !guardsRelease(first)
		}
	}
	return false
}

// HasFallback reports whether a query stores its answer in a variable that starts with a usable number,
// or with a 0 that the code then tests for.
func HasFallback(query *trace.Event) bool {
	statement := query.Site.Node.Statement()
	return query.Is(model.Gets) && slices.ContainsFunc(query.Site.Node.Args(), func(arg *syntax.Node) bool {
		if !arg.IsOp(syntax.Unary, "&") {
			return false
		}
		answer := query.Site.At(arg.Kids[0])
		switch start := Declaration(answer).Kid(0); {
		case !start.Is(syntax.Number):
			return false
		case start.Text != "0":
			return strings.HasSuffix(query.Name, "GetAttribute")
		}
		first := firstMention(answer, statement.Parent, statement.End)
		return first != nil && (isTestForNothing(first) || isRequiredToBeMore(first))
	})
}

// isRequiredToBeMore reports whether a check that stays in a release build refuses the value 0, as "CHECK(major >= 8)" does.
func isRequiredToBeMore(n *syntax.Node) bool {
	test, check := n.Outer().Parent, n.Enclosing(syntax.Call).Callee()
	isAgainstNumber := test.Is(syntax.Binary) && test.Kids[1].Is(syntax.Number) && test.Kids[1].Text != "0"
	isRequired := check != nil && check.Text != "assert" && model.Affirms(check.Text)
	return isAgainstNumber && isRequired && slices.Contains([]string{"==", ">=", ">"}, test.Text)
}

// LoopCondition returns the test of a for, while or do loop.
func LoopCondition(loop *syntax.Node) *syntax.Node {
	if loop.Is(syntax.For) {
		return loop.Kid(1)
	}
	return loop.Kid(0)
}

func isTestedIn(variable trace.Site, condition *syntax.Node) bool {
	first := firstMention(variable, condition, 0)
	return first != nil && isTestForNothing(first)
}

// firstMention returns the first expression below a node, from an offset on, that is spelled like another.
func firstMention(like trace.Site, below *syntax.Node, from int32) *syntax.Node {
	const nearby = 40 // statements
	if below == nil || below.End < from {
		return nil
	}
	if below.Start >= from && below.Kind == like.Node.Kind && like.At(below).Text() == like.Text() {
		return below
	}
	kids := below.Kids
	if below.Is(syntax.Block) {
		kids = kids[sort.Search(len(kids), func(i int) bool { return kids[i].End >= from }):]
	}
	for _, kid := range kids[:min(len(kids), nearby)] {
		if found := firstMention(like, kid, from); found != nil {
			return found
		}
	}
	return nil
}

// isTestForNothing reports whether an expression is compared with null or 0, or taken for true or false.
func isTestForNothing(n *syntax.Node) bool {
	n = n.Outer()
	switch parent := n.Parent; parent.Kind {
	case syntax.If, syntax.While, syntax.DoWhile, syntax.Conditional:
		return parent.Kids[0] == n
	case syntax.Unary:
		return parent.Text == "!"
	case syntax.Binary:
		isNothing := func(other *syntax.Node) bool {
			return slices.Contains([]string{"0", "NULL", "nullptr"}, other.Uncast().Text) || parent.Text == "<" && other.IsOp(syntax.Number, "1")
		}
		return parent.Text == "&&" || parent.Text == "||" ||
			slices.Contains([]string{"==", "!=", ">", "<", "<="}, parent.Text) && slices.ContainsFunc(parent.Kids, isNothing)
	default:
		return false
	}
}

// isTestForNegative recognises a look at whether a number is still the -1 that it was given before a call.
func isTestForNegative(n *syntax.Node) bool {
	test := n.Parent
	if !test.Is(syntax.Binary) || test.Kids[0] != n {
		return false
	}
	return (test.Text == "<" || test.Text == ">=") && test.Kids[1].IsOp(syntax.Number, "0") ||
		(test.Text == "==" || test.Text == "!=") && test.Kids[1].IsOp(syntax.Unary, "-")
}

// othersTestOutputOf reports whether an allocation's pointer goes straight to callers that see if it is null,
// or into a member that a method tells the same of.
func othersTestOutputOf(r *decls.Reader, call *trace.Event) bool {
	args, function := call.Site.Node.Args(), call.Site.Frame.Symbol
	if !call.Does(model.Allocates) || len(args) == 0 || !args[0].Uncast().IsOp(syntax.Unary, "&") || function.Kind != syntax.Function {
		return false
	}
	output, statement := call.Site.At(args[0].Uncast().Kids[0].Bare()), call.Site.Node.Statement()
	if first := firstMention(output, statement.Parent, statement.End); first != nil && first.Statement().Is(syntax.Return) {
		callers, _ := Callers(r, function)
		return slices.ContainsFunc(callers, func(caller *decls.Symbol) bool {
			return slices.ContainsFunc(interp.OutlineOf(r, caller).CallsOf(function), testsResultOf)
		})
	}
	return function.Owner != "" && slices.ContainsFunc(r.Mentioning(output.Node.Text, function.File), func(method *decls.Symbol) bool {
		if method.Kind != syntax.Function || method.Owner != function.Owner || decls.SizeOf(method.Decl) != decls.Small {
			return false
		}
		only := r.Tree(method).Body.Kid(0)
		return only.Is(syntax.Return) && only.Kid(0).Bare().Kid(0).IsOp(syntax.Name, output.Node.Text) && isTestForNothing(only.Kid(0).Bare().Kid(0))
	})
}

func testsResultOf(call *trace.Event) bool {
	node := call.Site.Node.Outer()
	for node.Parent.Is(syntax.Cast) {
		node = node.Parent.Outer()
	}
	holder := node.Parent.Text
	if node.Parent.Is(syntax.Assign) {
		holder = node.Parent.Kids[0].Text
	} else if !node.Parent.Is(syntax.Var) {
		return isTestForNothing(node)
	}
	statement := node.Statement()
	for n := range statement.Parent.Kid(slices.Index(statement.Parent.Kids, statement) + 1).All() {
		if n.IsOp(syntax.Name, holder) {
			return isTestForNothing(n) && !guardsRelease(n)
		}
	}
	return false
}

// guardsRelease recognises "if (p) cudaFree(p);", which says nothing of how a failure is met.
func guardsRelease(test *syntax.Node) bool {
	for n := range test.Statement().Kid(1).All() {
		if callee := n.Callee(); callee != nil {
			return model.Lookup(callee.Text).Is(model.Teardown) && !test.Outer().Parent.IsOp(syntax.Unary, "!") && !test.Outer().Parent.IsOp(syntax.Binary, "==")
		}
	}
	return false
}
