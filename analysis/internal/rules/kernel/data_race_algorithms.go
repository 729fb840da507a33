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
		if word := commonWordUpdatedIn(code); word.Node != nil {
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

// commonWordUpdatedIn returns the target of "*sum += v" or "count[0]++", if the pointer comes from outside a body and no equality may pick one call.
func commonWordUpdatedIn(body trace.Site) trace.Site {
	isEquality := func(n *syntax.Node) bool { return n.IsOp(syntax.Binary, "==") || n.IsOp(syntax.Binary, "!=") }
	// An equality of a remainder or of some bits holds for many.
	picksOne := func(n *syntax.Node) bool {
		return n.Is(syntax.If) && n.Kid(0).Any(func(test *syntax.Node) bool { return isEquality(test) && !test.Kid(0).Bare().Is(syntax.Binary) })
	}
	if body.Node == nil || body.Node.Any(picksOne) {
		return trace.Site{}
	}
	for n := range body.Node.All() {
		isFixed := n.IsOp(syntax.Unary, "*") || n.Is(syntax.Index) && n.Kid(1).Is(syntax.Number)
		if !isFixed || !n.Kid(0).Is(syntax.Name) || n.Outer().Parent.Kid(0) != n.Outer() {
			continue
		}
		declared := program.Declaration(body.At(n.Kid(0)))
		isOwn := declared != nil && (body.Node.Parent == nil || body.Node.Parent.Holds(declared))
		if !isOwn && spelledUpdateOf(body.At(n)) != "" {
			return body.At(n)
		}
	}
	return trace.Site{}
}
