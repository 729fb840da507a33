package stream

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkConstructions finds the objects that a function with a stream from outside makes on the default stream.
func checkConstructions(p *rules.Pass) {
	if p.Trace.Device {
		return
	}
	stream, order := streamForObjects(p)
	if stream.Node == nil {
		return
	}
	meant := omission{meant: stream}.meantText()
	for n := range p.Trace.Tree.Body.All() {
		made := constructionAt(p.Trace.Site(n))
		if made.class == "" || model.IsStreamType(made.class) {
			continue
		}
		if parameter, found := made.onDefaultStream(p.Reader); found || allocatesApart(made, meant) {
			p.Report(made.Site, "%s is made on the default stream, but the function is to work on %s: the two are not ordered unless that stream is a blocking one",
				rules.Quote(cmp.Or(n.Text, made.class)), rules.Quote(meant)).
				Related(parameter, "This is left to its default").HintIf(order() == blocking || mayWellBeDefault(p, stream))
		}
	}
}

// construction is an expression or a declaration that may make an object.
type construction struct {
	trace.Site
	scope, class string
	args         []*syntax.Node
}

// onDefaultStream reports whether an object gets the default stream, and returns the parameter that is left out if that is in sight.
func (made construction) onDefaultStream(r *decls.Reader) (parameter trace.Site, found bool) {
	if len(made.args) == 0 {
		return parameter, false
	}
	if given := slices.IndexFunc(made.args, func(arg *syntax.Node) bool { return isStream(made.At(arg)) }); given >= 0 {
		return parameter, made.Node.Is(syntax.Var) && asksForDefaultStream(work{}.on(made.At(made.args[given]), nil))
	}
	if declared := made.Frame.Scope.Lookup(r, made.class); len(declared) > 0 && len(declared) <= mostOverloads {
		parameter = leftToDefault(declared, len(made.args), made.mayMean(declared))
	}
	return parameter, parameter.Node != nil || isContainerWithoutStream(made)
}

// mayMean returns the test of whether a declaration is a constructor that the first argument fits.
func (made construction) mayMean(declared []*decls.Symbol) func(*decls.Symbol) bool {
	first := made.args[0]
	if callee := first.Callee(); callee != nil && (model.KeepsArgument(callee.Text) || callee.Text == made.class) {
		return func(*decls.Symbol) bool { return false } // it may be a move
	}
	class := ""
	if variable := program.Declaration(made.At(first)); variable != nil && variable.Type != nil {
		class = variable.Type.Name
	}
	takesIt := func(s *decls.Symbol) bool {
		return s.Is(syntax.Constructor) && len(s.Signature().Params) > 0 && s.Signature().Params[0].Type.Name == class
	}
	if class == made.class || slices.ContainsFunc(declared, takesIt) {
		return takesIt
	}
	return func(s *decls.Symbol) bool {
		return s.Is(syntax.Constructor) && (!first.Is(syntax.Name) || !takesOnlyTemporary(s))
	}
}

// takesOnlyTemporary reports whether a function's one parameter is a reference to which no named variable binds.
func takesOnlyTemporary(function *decls.Symbol) bool {
	signature := function.Signature()
	return len(signature.Params) == 1 && len(signature.TemplateParams) == 0 && strings.Contains(rules.SiteIn(function, signature.Params[0]).Text(), "&&")
}

// streamForObjects returns the function's stream parameter, or else the stream of a handle or a member that it works on.
func streamForObjects(p *rules.Pass) (trace.Site, func() order) {
	for _, param := range p.Trace.Tree.Params {
		if holdsStream(p.Trace.Site(param)) && isSetAside(p.Trace, param) {
			return trace.Site{}, nil
		} else if holdsStream(p.Trace.Site(param)) {
			return p.Trace.Site(param), func() order { return orderOfVariable(p, param) }
		}
	}
	for _, w := range ownWork.Of(p) {
		if w.choice == named && w.stream.IsOwn() && w.stream.Node.Enclosing(syntax.Lambda) == nil && isGiven(w.stream, 0) && !isSetting(w.stream) {
			return w.stream, func() order { return weakestOrder(p, w) }
		}
	}
	return trace.Site{}, nil
}

// constructionAt recognises a local variable, a temporary and an object on the heap.
func constructionAt(site trace.Site) construction {
	switch n, maker := site.Node, site.Node.Kid(0); {
	case n.Is(syntax.Var) && maker.Is(syntax.List) && n.Type.Pointers == 0 && n.Type.Flags&syntax.Static == 0:
		return construction{site, n.Type.Scope, n.Type.Name, maker.Kids}
	case n.IsOp(syntax.New, ""):
		return construction{site, n.Type.Scope, n.Type.Name, n.Kids}
	case !n.Is(syntax.Call) || !maker.Is(syntax.Name):
		return construction{}
	case !model.MakesSmartPointer(maker.Text) || len(maker.Kids) != 1:
		return construction{site, maker.Scope, maker.Text, n.Args()}
	case maker.Kids[0].Type != nil:
		return construction{site, maker.Kids[0].Type.Scope, maker.Kids[0].Type.Name, n.Args()}
	default:
		return construction{site, maker.Kids[0].Scope, maker.Kids[0].Text, n.Args()}
	}
}
