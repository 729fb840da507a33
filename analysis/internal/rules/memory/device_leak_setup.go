package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkSetUpAgain finds a method that repeats the constructor's call of one that allocates, without the destructor's call of the one that frees.
func checkSetUpAgain(p *rules.Pass) {
	if p.Symbol.Owner == "" || p.Symbol.Is(syntax.Constructor|syntax.Destructor) {
		return
	}
	body, found := hostBody(p, func() bool { return slices.ContainsFunc(p.Symbol.Refs, model.NamesSetUp) })
	if !found {
		return
	}
	for _, statement := range body.Node.Kids {
		setUp := ownMethodCalled(statement)
		if !model.NamesSetUp(setUp) || setUp == p.Symbol.Name {
			continue
		}
		methods := slices.DeleteFunc(slices.Clone(body.Frame.Scope.Lookup(p.Reader, decls.MembersKey(p.Symbol.Owner))), func(s *decls.Symbol) bool {
			return s.Kind != syntax.Function
		})
		if tearDown := tearDownOf(p, methods, setUp); tearDown != "" && !mayTearDown(p, methods, tearDown) {
			p.Report(body.At(statement.Kids[0]), "%s allocates again what the constructor has, and nothing calls %s first: the old memory is lost",
				rules.Quote(setUp), rules.Quote(tearDown))
		}
		return
	}
}

// checkTakeOver finds a move assignment that overwrites a member which the destructor releases, and does nothing about the old value.
func checkTakeOver(p *rules.Pass) {
	if p.Symbol.Kind != syntax.Function || p.Symbol.Is(syntax.Constructor) || !program.MovesObject(p.Symbol) {
		return
	}
	body, found := bodyOf(p)
	if !found || len(body.Frame.Tree.Params) != 1 {
		return
	}
	other := body.Frame.Tree.Params[0].Text
	for n := range body.Node.All() {
		mayRelease := n.Is(syntax.Opaque) || n.Is(syntax.Delete) || n.Is(syntax.Call) && n.Parent.Is(syntax.Expression)
		if mayRelease {
			return
		}
		if !n.IsOp(syntax.Assign, "=") || !syntax.HasName(body.At(n.Kids[1]).Text(), other) || syntax.HasName(body.At(n.Kids[0]).Text(), other) {
			continue
		}
		member, name, _ := program.MemberNamed(p.Reader, body.At(n.Kids[0]))
		before, value := p.Symbol.Text[p.Symbol.BodyAt:n.Start], n.Kids[1]
		isGivenBack := slices.ContainsFunc(value.Args(), func(arg *syntax.Node) bool { return arg.IsOp(syntax.Name, name) })
		if isSaved := syntax.HasName(before, name) || strings.Contains(before, "(*this)"); member == nil || isSaved || isGivenBack {
			continue
		}
		if release := releaseByDestructor(p, name); release.Node != nil {
			p.Report(body.At(n), "%s is overwritten while it may hold what the destructor gives to %s: that is lost", rules.Quote(name), rules.Quote(release.Node.Callee().Text)).
				Related(release, "It is released here")
			return
		}
	}
}

// releaseByDestructor returns the call by which the destructor of the function's class releases a member that has to do with the GPU.
func releaseByDestructor(p *rules.Pass, member string) trace.Site {
	for _, method := range p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, decls.MembersKey(p.Symbol.Owner)) {
		if method.Kind != syntax.Function || !method.Is(syntax.Destructor) {
			continue
		}
		body := p.BodyOf(method)
		for n := range body.Node.All() {
			if !n.IsOp(syntax.Name, member) || !isReleased(n) {
				continue
			}
			call := callGiven(n)
			isResource := call.Kids[1].Holds(n) && !n.Parent.IsOp(syntax.Field, ".")
			if isResource && (program.IsForGPU(method) || model.StatusOf(call.Callee().Text) != model.NoFamily) {
				return body.At(call)
			}
		}
	}
	return trace.Site{}
}

// ownMethodCalled returns the name in the statements "f();" and "this->f();", or "".
func ownMethodCalled(statement *syntax.Node) string {
	call := statement.Kid(0)
	if !statement.Is(syntax.Expression) || !call.Is(syntax.Call) || call.Callee() == nil || call.Callee().Scope != "" {
		return ""
	}
	if object := call.Kids[0]; object.Is(syntax.Field) && !object.Kids[0].IsOp(syntax.Name, "this") {
		return ""
	}
	return call.Callee().Text
}

// tearDownOf names the destructor's counterpart of a method that every constructor calls, and that allocates with no look at the old memory.
func tearDownOf(p *rules.Pass, methods []*decls.Symbol, setUp string) (tearDown string) {
	isConstructed, isDefined := false, false
	for _, method := range methods {
		switch {
		case method.Is(syntax.Constructor):
			if isConstructed = slices.Contains(methodsAlwaysCalled(p, method), setUp); !isConstructed {
				return ""
			}
		case method.Is(syntax.Destructor):
			calls := methodsAlwaysCalled(p, method)
			if i := slices.IndexFunc(calls, model.LooksLikeRelease); i >= 0 {
				tearDown = calls[i]
			}
		case method.Name == setUp:
			if isDefined = allocatesBlindly(p, method); !isDefined {
				return ""
			}
		}
	}
	frees := func(method *decls.Symbol) bool {
		p.Reader.UseBody(method)
		return method.Name == tearDown && slices.ContainsFunc(method.Refs, model.NamesDeallocator)
	}
	if !isConstructed || !isDefined || !slices.ContainsFunc(methods, frees) {
		return ""
	}
	return tearDown
}

// methodsAlwaysCalled lists the methods that a function calls outside any branch.
func methodsAlwaysCalled(p *rules.Pass, function *decls.Symbol) (names []string) {
	for _, statement := range p.Reader.Tree(function).Body.OrOpaque().Kids {
		names = append(names, ownMethodCalled(statement))
	}
	return names
}

// allocatesBlindly reports whether a method calls an allocator, and neither branches nor releases anything.
func allocatesBlindly(p *rules.Pass, method *decls.Symbol) bool {
	p.Reader.UseBody(method)
	return slices.ContainsFunc(method.Refs, isAllocator) && !slices.ContainsFunc(method.Refs, model.LooksLikeRelease) && !syntax.HasName(method.Text, "if")
}

// mayTearDown reports whether the function may release or save the old memory, itself or by another method, or is called by one that releases it.
func mayTearDown(p *rules.Pass, methods []*decls.Symbol, tearDown string) bool {
	if slices.ContainsFunc(p.Symbol.Refs, model.LooksLikeRelease) || syntax.HasName(p.Symbol.Text, "swap") || syntax.HasName(p.Symbol.Text, "delete") {
		return true
	}
	isNeighbour := func(method *decls.Symbol) bool {
		p.Reader.UseBody(method)
		isLinked := !method.Is(syntax.Destructor) && method.Name != p.Symbol.Name && (p.Symbol.RefersTo(method.Name) || method.RefersTo(p.Symbol.Name))
		return isLinked && method.RefersTo(tearDown) && callsUnqualified(p.Reader.Tree(method), tearDown)
	}
	return slices.ContainsFunc(methods, isNeighbour) || slices.ContainsFunc(p.Reader.Referrers(p.Symbol.Name), isNeighbour)
}

// callsUnqualified tells a call of a method from one of its namesake in some other class or namespace.
func callsUnqualified(function *syntax.Tree, name string) bool {
	for n := range function.Body.All() {
		if n.IsOp(syntax.Name, name) && n.Scope == "" {
			return true
		}
	}
	return function.Problem != ""
}
