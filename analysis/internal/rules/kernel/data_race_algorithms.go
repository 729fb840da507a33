package kernel

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkAlgorithms reports a lambda or a functor that Thrust runs for many elements at once, and that updates one word for all of them.
func checkAlgorithms(p *rules.Pass) {
	if p.Symbol.Kind != syntax.Function || !strings.Contains(p.Symbol.Text, "thrust::for_each") || p.IsDevice() {
		return
	}
	// A function that only calls Thrust has no trace in the pass.
	for _, call := range p.OutlineOf(p.Symbol).Of(trace.Call) {
		args := call.Site.Node.Args()
		if len(args) < 3 || !call.Site.IsOwn() || !call.RunsAlgorithm() {
			continue
		}
		given := call.Site.At(args[len(args)-1])
		code, head := codeOf(p, given)
		mayRunOnHost := strings.Contains(head, "__host__") && !syntax.HasName(call.Site.At(args[0]).Text(), "device")
		isInTurn := syntax.HasName(call.Site.At(args[0]).Text(), "seq") || slices.ContainsFunc(args[:len(args)-1], mayEndAtOne)
		if !strings.Contains(head, "__device__") || mayRunOnHost || isInTurn {
			continue
		}
		takesIndex := strings.Contains(p.Symbol.Text, "counting_iterator")
		if word := commonWordUpdatedIn(code); word.Node != nil && !mayPickOneCall(code, takesIndex) {
			p.Report(given, "The threads of %s all update %s %s at once, so updates are lost: use %s, or a reduction",
				call.Name, rules.Shown(word), rules.OnLine, atomicFor[spelledUpdateOf(word)]).Related(word, "The update")
		}
	}
}

// mayEndAtOne is true of "1", "first + 1" and "counting_iterator(1)", with which an algorithm runs a single thread.
func mayEndAtOne(arg *syntax.Node) bool {
	return arg.Any(func(n *syntax.Node) bool { return n.IsOp(syntax.Number, "1") })
}

// codeOf returns the body of the lambda that an argument stands for, or of its class's only operator, with the text before that body.
func codeOf(p *rules.Pass, given trace.Site) (code trace.Site, head string) {
	class := given.Node.Callee().OrOpaque().Text
	if variable := program.Declaration(given); variable != nil && variable.Kid(0) != nil {
		given = given.At(variable.Kid(0))
		class = cmp.Or(given.Node.Callee().OrOpaque().Text, variable.Type.Name)
	}
	if lambda := given.Node; lambda.Is(syntax.Lambda) {
		return given.At(lambda.Kid(0)), given.Frame.Symbol.Text[lambda.Start:lambda.Kid(0).Start]
	}
	operators := slices.DeleteFunc(slices.Clone(given.Frame.Scope.Lookup(p.Reader, decls.MembersKey(class))), func(s *decls.Symbol) bool {
		return s.Kind != syntax.Function || s.Name != "operator"
	})
	if len(operators) != 1 {
		return trace.Site{}, ""
	}
	functor := p.OutlineOf(operators[0])
	return functor.Site(functor.Tree.Body), operators[0].Head()
}

// commonWordUpdatedIn returns the target of "*sum += v" or "count[0]++", if the pointer comes from outside a body.
func commonWordUpdatedIn(body trace.Site) trace.Site {
	for n := range body.Node.All() {
		isFixed := n.IsOp(syntax.Unary, "*") || n.Is(syntax.Index) && n.Kid(1).Is(syntax.Number)
		if !isFixed || !n.Kid(0).Is(syntax.Name) || n.Outer().Parent.Kid(0) != n.Outer() {
			continue
		}
		if ownVariable(body, n.Kid(0)) == nil && spelledUpdateOf(body.At(n)) != "" {
			return body.At(n)
		}
	}
	return trace.Site{}
}

// ownVariable returns the declaration of a name, if it is a parameter or a variable of a lambda or an operator.
func ownVariable(body trace.Site, name *syntax.Node) *syntax.Node {
	declared := program.Declaration(body.At(name))
	if lambda := body.Node.Parent; lambda != nil && !lambda.Holds(declared) {
		return nil
	}
	return declared
}

// mayPickOneCall reports whether a body tests an equality, or its element's index in any way. A remainder or some bits hold for many.
func mayPickOneCall(body trace.Site, takesIndex bool) bool {
	picking := map[*syntax.Node]bool{}
	isCommonToMany := func(n *syntax.Node) bool { return n.IsOp(syntax.Binary, "%") || n.IsOp(syntax.Binary, "&") }
	var picks func(*syntax.Node) bool
	picks = func(n *syntax.Node) bool {
		switch {
		case n == nil, n.Is(syntax.Index), isCommonToMany(n):
			return false
		case n.IsOp(syntax.Binary, "=="), n.IsOp(syntax.Binary, "!="):
			return !isCommonToMany(n.Kid(0).Bare())
		case n.Is(syntax.Name):
			declared := ownVariable(body, n)
			isParameter := declared != nil && !body.Node.Holds(declared)
			return picking[declared] || takesIndex && isParameter
		}
		return slices.ContainsFunc(n.Kids, picks)
	}
	return body.Node.Any(func(n *syntax.Node) bool {
		if n.Is(syntax.Var) {
			picking[n] = picks(n.Kid(0))
		}
		return n.Is(syntax.Switch) || n.Is(syntax.If) && picks(n.Kid(0))
	})
}
