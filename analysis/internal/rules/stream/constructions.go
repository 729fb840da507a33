package stream

import (
	"cmp"
	"slices"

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
	isConstructor := func(s *decls.Symbol) bool { return s.Is(syntax.Constructor) }
	for n := range p.Trace.Tree.Body.All() {
		class, args := constructionAt(n)
		if len(args) == 0 || model.IsStreamType(class) {
			continue
		}
		given := slices.IndexFunc(args, func(arg *syntax.Node) bool { return isStream(p.Trace.Site(arg)) })
		var parameter trace.Site
		if given < 0 && !mayCopyOrMove(p.Trace.Site(args[0]), class) {
			parameter = leftToDefault(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, class), len(args), isConstructor)
		}
		asksForDefault := given >= 0 && n.Is(syntax.Var) && asksForDefaultStream(work{}.on(p.Trace.Site(args[given]), nil))
		if parameter.Node == nil && !isScalarWithoutStream(n, args) && !asksForDefault {
			continue
		}
		p.Report(p.Trace.Site(n), "%s is made on the default stream, but the function is to work on %s: the two are not ordered unless that stream is a blocking one",
			rules.Quote(cmp.Or(n.Text, class)), rules.Quote(omission{meant: stream}.meantText())).
			Related(parameter, "This is left to its default").HintIf(order() == blocking || mayWellBeDefault(p, stream))
	}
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

// constructionAt returns the class and the arguments with which a local variable, a temporary or an object on the heap may be made.
func constructionAt(n *syntax.Node) (class string, args []*syntax.Node) {
	if n.Is(syntax.Var) && n.Kid(0).Is(syntax.List) && n.Type.Pointers == 0 && n.Type.Flags&syntax.Static == 0 {
		return n.Type.Name, n.Kid(0).Kids
	}
	switch maker := n.Kid(0); {
	case n.IsOp(syntax.New, ""):
		return n.Type.Name, n.Kids
	case !n.Is(syntax.Call):
	case maker.Is(syntax.Name) && model.MakesSmartPointer(maker.Text) && len(maker.Kids) == 1:
		return nameOfTypeArgument(maker.Kids[0]), n.Args()
	case maker.Is(syntax.Name):
		return maker.Text, n.Args()
	}
	return "", nil
}

// mayCopyOrMove reports whether the first argument of a constructor may be an object of the same class.
func mayCopyOrMove(arg trace.Site, class string) bool {
	if callee := arg.Node.Callee(); callee != nil && (model.KeepsArgument(callee.Text) || callee.Text == class) {
		return true
	}
	source := program.Declaration(arg.At(program.Root(arg.Node)))
	return source != nil && source.Type.Name == class
}

// isScalarWithoutStream recognises one of RMM's scalars that is given only its value, as older versions allow.
func isScalarWithoutStream(variable *syntax.Node, args []*syntax.Node) bool {
	return variable.Is(syntax.Var) && model.IsDeviceScalar(variable.Type.Scope, variable.Type.Name) && len(args) == 1 && args[0].Is(syntax.Number)
}
