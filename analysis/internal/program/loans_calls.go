package program

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// calleeBorrows judges a call that is given the loan at a position.
func (b borrower) calleeBorrows(call *syntax.Node, position int) bool {
	callee := call.Callee()
	if callee == nil || position < 0 {
		isDeleter := model.LooksLikeRelease(b.function.Text[call.Kids[0].Start:call.Kids[0].End])
		return position >= 0 && !isDeleter && (b.loan.HasOwner || b.dropsResult(call))
	}
	name, isMethod := callee.Text, call.Kids[0].Is(syntax.Field)
	if table := b.localTableFilledBy(call); table != nil {
		b.loan.IsTable = true
		return b.borrowsAs(table)
	}
	switch function := b.localNamed(callee); {
	case function != nil && InitialValue(function).Is(syntax.Lambda) && !b.loan.HasOwner:
		return false
	case name == b.loan.Maker: // it is given the old memory to grow
		return true
	case model.NamesView(name) && call.Parent.Is(syntax.Expression): // it fills a view that it is given
		return false
	case model.NamesView(name):
		return call.Parent.Is(syntax.Var) && !isStaticVariable(call.Parent) && !b.isReturned(call.Parent.Text) || b.isHarmless(call)
	case model.OnlyPacks(name):
		return b.isHarmless(call)
	case model.NamesDeallocator(name), b.loan.IsHandle && model.NamesDestroyer(name):
		return false
	case model.Member(callee.Scope, name).Is(model.RunsKernels | model.SendsBuffer), model.NamesTransfer(name), model.Affirms(name), b.loan.IsHandle && model.NamesAllocator(name):
		return true
	case !isMethod && b.isClass(name) && b.isOnlyTold(name) && b.loan.HasOwner:
		return true
	case !isMethod && !call.Parent.Is(syntax.New) && releasesNothing(b.reader, b.function, name): // a functor or a struct of arguments
		b.loan.Field = ""
		return b.isHarmless(call)
	}
	return b.overloadsBorrow(call, position)
}

// overloadsBorrow reads the functions that a call may be of, and falls back on what its name and the use of its result suggest.
func (b borrower) overloadsBorrow(call *syntax.Node, position int) bool {
	callee := call.Callee()
	isOfLibrary := model.StatusOf(callee.Text) != model.NoFamily
	mayBeUser := (b.queuesWork(call) || !model.LooksLikeOwner(callee.Text)) && !b.isClass(callee.Text)
	isResultIdle := mayBeUser && b.isIdle(call)
	seemsToUse := isResultIdle || mayBeUser && (b.loan.IsHandle || b.loan.HasOwner || b.isTrusted)
	hasBody := false
	for _, candidate := range b.overloadsFor(call, position) {
		isRenaming := candidate.Kind == syntax.Macro && (isOfLibrary || !candidate.Is(syntax.FunctionLike) && seemsToUse)
		if isRenaming || candidate.Kind == syntax.Prototype && seemsToUse {
			continue
		}
		inner := b
		inner.function, inner.mentions, inner.isResultIdle = candidate, nil, isResultIdle
		inner.isTrusted = isResultIdle || seemsToUse && b.isTrustworthy(candidate)
		if hasBody = true; !inner.borrowsParam(position, len(call.Args()), seemsToUse) {
			return false
		}
	}
	if !isOfLibrary {
		return hasBody || seemsToUse
	}
	// A library keeps what is set in one of its objects, but not that object, and it destroys no handle that it did not make.
	known := model.Member(callee.Scope, callee.Text)
	// A graph gets its nodes as the second argument, and is cloned to become a child.
	isGraph := known.Is(model.OnGraph) && (position == 1 || strings.Contains(callee.Text, "ChildGraph"))
	isWorkedOn := position == 0 || isGraph || strings.Contains(callee.Text, "Launch")
	isConfigured := b.loan.HasOwner || b.loan.IsHandle && isWorkedOn || b.configuresOwnHandle(call)
	isReleased, isKept := known.Action == model.Frees || known.Is(model.Teardown), known.Is(model.KeepsPointers) && !isConfigured
	return hasBody || !isReleased && !isKept
}

// queuesWork recognises a free function that is told where to work, and fills no object. It may well be named for adding or setting.
func (b borrower) queuesWork(call *syntax.Node) bool {
	args := call.Args()
	if len(args) <= 2 || call.Kids[0].Is(syntax.Field) || args[0].IsOp(syntax.Unary, "&") || model.LooksLikeRelease(call.Callee().Text) || !b.dropsResult(call) {
		return false
	}
	last := args[len(args)-1]
	return b.loan.IsHandle || model.NamesOneStream(cmp.Or(last.Callee(), last).Text)
}

// isIdle reports whether a call's result carries no argument on, also where it is but the policy or an iterator of an algorithm.
func (b borrower) isIdle(call *syntax.Node) bool {
	for call.Parent.Is(syntax.Field) && call.Parent.Parent.Is(syntax.Call) && !model.LooksLikeHandingOver(call.Parent.Kids[1].Text) {
		call = call.Parent.Parent
	}
	user := call.Outer().Parent
	isForAlgorithm := user.Callee() != nil && model.Member(user.Callee().Scope, user.Callee().Text).Is(model.RunsKernels)
	isForKernel := user.Is(syntax.List) && user.Parent.Is(syntax.Launch)
	return b.dropsResult(call) || isForAlgorithm || isForKernel || user.Is(syntax.Return) && b.isResultIdle
}

// configuresOwnHandle reports whether a library's function is first given a local handle that this function goes on to destroy.
func (b borrower) configuresOwnHandle(call *syntax.Node) bool {
	handle := b.localNamed(Root(call.Kid(1)))
	return handle != nil && model.IsToolkitType(handle.Type.Name) && b.isReleasedAfter(handle, call)
}

// localTableFilledBy returns the local vector of plain pointers that a call appends to, or nil.
func (b borrower) localTableFilledBy(call *syntax.Node) *syntax.Node {
	if method := call.Kids[0]; method.IsOp(syntax.Field, ".") && strings.HasSuffix(method.Kids[1].Text, "_back") && b.loan.Field == "" {
		if table := b.localNamed(method.Kids[0]); table != nil && isLocalTable(table) {
			return table
		}
	}
	return nil
}

// overloadsFor returns what a call may mean. If one overload fits it with a pointer at a position, those with none there are not meant.
func (b borrower) overloadsFor(call *syntax.Node, position int) []*decls.Symbol {
	all := b.reader.Scope(b.function.File).Callables(b.reader, call.Callee().Text)
	fits := func(function *decls.Symbol) bool {
		return function.Kind != syntax.Macro && len(function.Signature().Params) == len(call.Args()) && function.Signature().Params[position].Type.Pointers > 0
	}
	if b.loan.IsHandle || b.loan.Field != "" || !slices.ContainsFunc(all, fits) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(function *decls.Symbol) bool {
		return function.Kind != syntax.Macro && position < len(function.Signature().Params) && function.Signature().Params[position].Type.Pointers == 0
	})
}

// isTrustworthy reports whether a function has no object to keep a pointer in, and names no release.
func (b borrower) isTrustworthy(function *decls.Symbol) bool {
	b.reader.UseBody(function)
	return function.Owner == "" && !slices.ContainsFunc(function.Refs, model.LooksLikeRelease)
}

// isLentLikeAnother reports whether a call that gives no object back also gets a variable of the same type, which the function goes on to release.
func (b borrower) isLentLikeAnother(call, arg *syntax.Node) bool {
	lent, callee := b.localNamed(arg.Uncast()), call.Callee()
	if lent == nil || callee == nil || !b.dropsResult(call) || b.isClass(callee.Text) {
		return false
	}
	// A library's object keeps a stream only until it is destroyed itself.
	if isOfLibrary := model.StatusOf(callee.Text) != model.NoFamily; model.LooksLikeOwner(callee.Text) && (!isOfLibrary || !b.loan.IsHandle) {
		return false
	}
	return slices.ContainsFunc(call.Args(), func(given *syntax.Node) bool {
		other := b.localNamed(given.Uncast())
		if other == nil || other == lent || other.Type.Pointers != lent.Type.Pointers {
			return false
		}
		return (lent.Type.Pointers > 0 || b.loan.IsHandle && model.IsToolkitType(other.Type.Name)) && b.isReleasedAfter(other, call)
	})
}

// isReleasedAfter reports whether a local variable goes, after a node, to a function that is named for releasing.
func (b borrower) isReleasedAfter(variable, earlier *syntax.Node) bool {
	isRelease := func(n *syntax.Node) bool {
		callee := outermostCast(n).Parent.Callee()
		return n.Start >= earlier.End && callee != nil && model.LooksLikeRelease(callee.Text)
	}
	if b.mentions != nil {
		return slices.ContainsFunc(b.mentions.Of(variable), isRelease)
	}
	return ScopeOf(variable).Any(func(n *syntax.Node) bool { return n.IsOp(syntax.Name, variable.Text) && isRelease(n) })
}

func (b borrower) isClass(name string) bool {
	isRecord := func(s *decls.Symbol) bool { return s.Kind == syntax.Record || s.Kind == syntax.Alias }
	return slices.ContainsFunc(b.reader.Scope(b.function.File).Lookup(b.reader, name), isRecord)
}

// borrowsParam judges one function that a call with so many arguments may be of. seemsToUse is what the call itself suggests.
func (b borrower) borrowsParam(position, count int, seemsToUse bool) bool {
	if b.function.Kind == syntax.Prototype || b.function.Is(syntax.Constructor) {
		return false
	}
	if b.function.Kind == syntax.Function && seemsToUse && (b.function.Is(syntax.Global) || b.cannotOwn(position, count)) {
		return true
	}
	tree := b.reader.Tree(b.function)
	if isOutOfReach := tree.Variadic || tree.Problem != "" || *b.budget <= 0; isOutOfReach || position >= len(tree.Params) {
		return isOutOfReach && seemsToUse && !slices.ContainsFunc(b.function.Refs, model.LooksLikeRelease)
	}
	// A body that ignores its parameter is a stub, for which other code stands in.
	name := tree.Params[position].Text
	if !syntax.HasName(b.function.Text[b.function.BodyAt:], name) {
		return seemsToUse
	}
	return b.borrows(name)
}

// cannotOwn reports whether a function's head shows that it is not the overload that is meant, or that it only looks at the argument.
func (b borrower) cannotOwn(position, count int) bool {
	head := b.function.Signature()
	if len(head.Params) < count {
		return !head.Variadic && !strings.Contains(b.function.Head(), "...")
	}
	typ := head.Params[position].Type
	onlyReads := typ.Pointers > 0 && typ.Flags&syntax.Const != 0 && b.function.Owner == ""
	return onlyReads || model.NamesView(typ.Name) || typ.Pointers == 0 && len(typ.Dims) == 0 && trace.BuiltinTypes[typ.Name].IsNarrow()
}

// dropsResult reports whether a call's result is unused, or serves only as a status or a number, and so does not carry an argument on.
func (b borrower) dropsResult(call *syntax.Node) bool {
	switch user := call.Outer().Parent; user.Kind {
	case syntax.Expression, syntax.If:
		return true
	case syntax.Binary, syntax.Unary:
		return user.Text != "+" && !user.IsOp(syntax.Unary, "*") && !user.IsOp(syntax.Unary, "&")
	case syntax.Var:
		return holdsNoAddress(user.Type)
	case syntax.Assign:
		target := b.declarationOf(user.Kids[0])
		return target != nil && holdsNoAddress(target.Type)
	case syntax.Return:
		return user.Enclosing(syntax.Lambda) == nil && holdsNoAddress(b.reader.Tree(b.function).Result)
	case syntax.Call:
		return user.Callee() != nil && syntax.IsMacroStyle(user.Callee().Text) && user.Parent.Is(syntax.Expression)
	default:
		return false
	}
}

func holdsNoAddress(typ *syntax.Type) bool {
	return typ != nil && typ.Pointers == 0 && (trace.BuiltinTypes[typ.Name].IsScalar() || model.FamilyOfType(typ.Name) != model.NoFamily)
}
