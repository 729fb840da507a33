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

// checkFirstUpdates follows new memory through the text of helpers to a device lambda, a functor or a kernel that does nothing but add to it.
func checkFirstUpdates(p *rules.Pass, reported []*syntax.Node) {
	check := func(variable, made *syntax.Node) {
		block := made.Enclosing(syntax.Block)
		if block == nil || slices.Contains(reported, variable) || slices.Contains(reported, made) {
			return
		}
		if update := (follower{p, p.Symbol, 0}).firstUpdate(block, variable.Text, made.End); update.Node != nil {
			reported = append(reported, variable)
			format := "%s is made without values, and device code updates it before anything has written it"
			if markOf(update.Node) != nil {
				format = "%s is made without values, and device code sets it only where the data says so: elsewhere it keeps what the memory held"
			}
			p.Report(p.Trace.Site(made), format, rules.Quote(variable.Text)).Related(update, "It is updated here")
		}
	}
	for _, owner := range localOwners.Of(p) {
		mayBeBenchmark := owner.isOfToolkit() && !isPassedOn(p, owner)
		if !owner.target.Node.Is(syntax.Field) && leavesUnset(p, owner.call) && !mayBeBenchmark {
			check(owner.variable, owner.call.Node)
		}
	}
	mayMakeOne := func(name string) bool {
		mayMakeTensor := strings.Contains(name, "mpty") || model.MakesEmptyTensor("", name)
		mayBeContainer := model.IsDeviceContainer(name) || model.NamesContainer(name) && !model.NamesHostContainer(name)
		return mayMakeTensor || mayBeContainer || name == model.MaskMaker || isAllocator(name)
	}
	if !slices.ContainsFunc(p.Symbol.Refs, mayMakeOne) {
		return
	}
	for n := range p.Trace.Tree.Body.All() {
		if n.Is(syntax.Var) && isOwnVariable(n) && n.Type.Pointers == 0 && !isCastToPointer(n.Kid(0).OrOpaque().Uncast()) {
			if _, maker, _ := construction(n); (mayMakeOne(maker) || model.MakesSmartPointer(maker)) && startsWithoutValues(p, n) {
				check(n, n)
			}
		}
	}
}

// leavesUnset reports whether a call of an allocator gives memory for the device, and puts nothing in it.
func leavesUnset(p *rules.Pass, call trace.Site) bool {
	if name := call.Node.Callee().Text; model.StatusOf(name) != model.NoFamily {
		return model.Lookup(name).Space == model.DeviceMemory || model.Lookup(name).Space == model.ManagedMemory
	}
	return !mayClear(p, call)
}

// isPassedOn is false of the memory of a benchmark, which never fetches what its kernel computes, and of one that is set after a warm-up.
func isPassedOn(p *rules.Pass, owner localOwner) (isFetched bool) {
	for _, use := range mentionsOf.Of(p).Of(owner.variable) {
		if call := callGiven(use); call != nil {
			known := model.Lookup(call.Callee().Text)
			isTarget := call.Kids[1].Holds(use)
			if (known.Action == model.Fills || known.Action == model.Copies) && isTarget {
				return false
			}
			mayRead := call != owner.call.Node && !model.LooksLikeRelease(call.Callee().Text) && !p.Reader.HasProgramIn(p.Symbol.File.Dir())
			isFetched = isFetched || known.Action == model.Copies || mayRead
		}
	}
	return isFetched
}

// deepestHelper bounds the host functions through which a buffer is followed.
const deepestHelper = 3

// follower reads what one function does with a buffer.
type follower struct {
	*rules.Pass
	function *decls.Symbol
	depth    int
}

// firstUpdate returns an update that is the first use of a buffer on some way through a block.
func (f follower) firstUpdate(block *syntax.Node, name string, from int32) trace.Site {
	uses, names := f.firstUses(block, name, from)
	for i, use := range uses {
		comesFirst := !slices.ContainsFunc(uses[:i], func(earlier *syntax.Node) bool { return !areAlternatives(earlier, use) })
		if !comesFirst || !f.isSurelyReached(use, block) {
			continue
		}
		// In a loop, what comes after it may fill the buffer for a later pass.
		isRepeated := block.Holds(use.Enclosing(loops...)) && len(uses) > 1
		mayFill := func(other *syntax.Node) bool {
			return other.Statement() == use.Statement() && f.updateBy(other, names, isRepeated).Node == nil
		}
		if update := f.updateBy(use, names, isRepeated); update.Node != nil && !slices.ContainsFunc(uses[i+1:], mayFill) {
			return update
		}
	}
	return trace.Site{}
}

// isReturnedEarly recognises the buffer in "if (n == 0) return out;", which the way on does not come to.
func isReturnedEarly(buffer, block *syntax.Node) bool {
	for buffer.Parent.Is(syntax.List) || buffer.Parent.Callee() != nil && strings.HasPrefix(buffer.Parent.Callee().Text, "make_") {
		buffer = buffer.Parent
	}
	return buffer.Parent.Is(syntax.Return) && buffer.Parent.Parent != block
}

// nameTaking returns the local variable that becomes another name for a buffer, or "".
func (f follower) nameTaking(buffer *syntax.Node) string {
	switch taker := buffer.Parent; {
	case taker.Is(syntax.Var) && isOtherName(taker):
		return taker.Text
	case isCopiedToLocal(f.BodyOf(f.function).At(buffer)):
		return taker.Kids[0].Text
	}
	return ""
}

// firstUses lists the first mentions of a buffer, and its names: its own and those of its raw pointers. A device lambda counts as one mention.
func (f follower) firstUses(block *syntax.Node, name string, from int32) (uses []*syntax.Node, names []string) {
	const most = 24
	names = []string{name}
	isNamedIn := func(n *syntax.Node) bool { return f.hasAny(max(from, n.Start), n.End, names) }
	for _, statement := range block.Kids {
		if statement.End <= from || !isNamedIn(statement) {
			continue
		}
		before := len(uses) + len(names)
		for n := range statement.All() {
			switch {
			case n.Start < from || len(uses) == most:
			case n.Is(syntax.Lambda) && n.Text == "device" && isNamedIn(n):
				uses, from = append(uses, n), n.End
			case n.Is(syntax.Lambda) && n.Text != "block" && n.Parent.Is(syntax.Var) && isNamedIn(n), n.Is(syntax.Opaque) && isNamedIn(n):
				return uses, names // it runs at some other time, or is not understood
			case !n.Is(syntax.Name) || !slices.Contains(names, n.Text):
			case onlyAsksForShape(n), isTested(wholeBuffer(n)), isReturnedEarly(n, block):
				before--
			default:
				if alias := f.nameTaking(wholeBuffer(n)); alias != "" {
					names = append(names, alias)
				} else {
					uses = append(uses, n)
				}
			}
		}
		isUnderstood := len(uses)+len(names) > before
		if !isUnderstood || len(uses) > 0 {
			break
		}
	}
	return uses, names
}

// isCopiedToLocal recognises the pointer in the statement "p = pointer;", where p is the function's own.
func isCopiedToLocal(pointer trace.Site) bool {
	store := pointer.Node.Parent
	if !store.IsOp(syntax.Assign, "=") || store.Kids[1] != pointer.Node || !store.Parent.Is(syntax.Expression) {
		return false
	}
	variable := program.Declaration(pointer.At(store.Kids[0]))
	return isOwnVariable(variable) && isRawPointer(variable) && program.ScopeOf(variable) == store.Parent.Parent
}

// hasAny reports whether a part of the function's text has one of some names.
func (f follower) hasAny(start, end int32, names []string) bool {
	return start < end && slices.ContainsFunc(names, func(name string) bool { return syntax.HasName(f.function.Text[start:end], name) })
}

// isSurelyReached reports whether the branches that lead to a use leave it the first. The pass of a loop may tell when to add,
// and so may a flag that a helper is given: there each must compare sizes.
func (f follower) isSurelyReached(use, block *syntax.Node) bool {
	isConditional := false
	for at := use.Parent; at != block; at = at.Parent {
		isBranch := at.Is(syntax.If) || at.Is(syntax.Switch) || at.Is(syntax.Conditional)
		mayTestFlag := isBranch && (!at.Is(syntax.If) || !comparesSizes(at.Kids[0]))
		if isConditional && slices.Contains(loops, at.Kind) || mayTestFlag && f.depth > 0 {
			return false
		}
		isConditional = isConditional || isBranch
	}
	return true
}

func comparesSizes(condition *syntax.Node) bool {
	test := condition.Bare()
	return test.Is(syntax.Binary) && slices.Contains([]string{"<", "<=", ">", ">="}, test.Text)
}

// updateBy returns the update with which a device lambda, a functor, a kernel or a helper begins its use of a buffer.
func (f follower) updateBy(use *syntax.Node, names []string, isRepeated bool) (update trace.Site) {
	if use.Is(syntax.Lambda) {
		if !f.runsNext(use, names) {
			return update
		}
		return f.onlyUpdate(use.Kids[0], append(f.capturedAs(use, names), names...), isRepeated)
	}
	pointer := wholeBuffer(use)
	if converter := pointer.Parent; len(converter.Args()) == 1 && converter.Is(syntax.Call) && isLaunchList(converter.Parent) {
		pointer = converter
	}
	call := pointer.Parent
	if call.Is(syntax.List) && call.Parent.Is(syntax.Var) {
		return f.updateByFunctor(call, call.Parent.Type.Name, slices.Index(call.Kids, pointer), names, isRepeated)
	}
	if isLaunchList(call) {
		call = call.Parent
	}
	position := slices.Index(call.Args(), pointer)
	if position < 0 || call.Callee() == nil || f.depth == deepestHelper {
		return update
	}
	if kernel, at := f.kernelGiven(call, pointer); kernel != nil {
		return f.updateOfParam(kernel, at, deepestHelper, isRepeated)
	}
	if kernel, at := f.kernelAmongArgs(call, position); kernel != nil {
		return f.updateOfParam(kernel, at, deepestHelper, isRepeated)
	}
	if update = f.updateByFunctor(call, call.Callee().Text, position, names, isRepeated); update.Node != nil {
		return update
	}
	for _, callee := range f.Reader.Scope(f.function.File).Callables(f.Reader, call.Callee().Text) {
		if callee.Kind == syntax.Prototype || !program.MayTake(callee, call) {
			continue
		}
		if call.Is(syntax.Launch) {
			update = f.updateOfParam(callee, position, f.depth+1, isRepeated)
		} else if body, param := f.bodyWithParam(callee, position); body != nil {
			update = follower{f.Pass, callee, f.depth + 1}.firstUpdate(body, param, 0)
		} else {
			return trace.Site{}
		}
		if update.Node == nil {
			break
		}
	}
	return update
}

func isLaunchList(n *syntax.Node) bool { return n.Is(syntax.List) && n.Parent.Is(syntax.Launch) }

// bodyWithParam returns the body of a function and the name of one of its parameters, or nil.
func (f follower) bodyWithParam(function *decls.Symbol, position int) (body *syntax.Node, param string) {
	tree := f.Reader.Tree(function)
	if function.Kind != syntax.Function || tree.Problem != "" || position >= len(tree.Params) {
		return nil, ""
	}
	return tree.Body, tree.Params[position].Text
}

// runsNext reports whether a lambda or a functor goes to a call at once, or from its variable before the buffer is named again.
func (f follower) runsNext(made *syntax.Node, names []string) bool {
	variable := made.Parent
	if !variable.Is(syntax.Var) {
		return variable.Is(syntax.Call) || isLaunchList(variable)
	}
	for n := range program.ScopeOf(variable).All() {
		if n.IsOp(syntax.Name, variable.Text) && n.Start >= made.End {
			return !n.Parent.Is(syntax.Var) && f.runsNext(n, names) && !f.hasAny(made.End, n.Statement().End, names)
		}
	}
	return false
}

// updateByFunctor returns the update of the member in which a functor keeps a buffer, if its methods do nothing else with that.
func (f follower) updateByFunctor(made *syntax.Node, class string, position int, names []string, isRepeated bool) (update trace.Site) {
	scope := f.Reader.Scope(f.function.File)
	records := slices.DeleteFunc(slices.Clone(scope.Lookup(f.Reader, class)), func(s *decls.Symbol) bool { return s.Kind != syntax.Record })
	if len(records) != 1 || !f.runsNext(made, names) {
		return update
	}
	members := scope.Lookup(f.Reader, decls.MembersKey(class))
	name := program.MemberGiven(f.Reader, members, position)
	if name == "" || !slices.ContainsFunc(members, func(s *decls.Symbol) bool { return syntax.HasName(s.Head(), "operator") }) {
		return update
	}
	for _, method := range members {
		if f.Reader.UseBody(method); method.Kind != syntax.Function || !syntax.HasName(method.Text[method.BodyAt:], name) {
			continue
		}
		if update = (follower{f.Pass, method, deepestHelper}).onlyUpdate(f.Reader.Tree(method).Body, []string{name}, isRepeated); update.Node == nil {
			break
		}
	}
	return update
}

// kernelGiven returns the kernel that the examined function launches by a macro or through a variable, and the position at which it gets a pointer.
func (f follower) kernelGiven(call, pointer *syntax.Node) (kernel *decls.Symbol, position int) {
	if f.function != f.Symbol || f.depth > 0 || !call.Is(syntax.Launch) && !syntax.IsMacroStyle(call.Callee().Text) {
		return nil, 0
	}
	for launch := range f.Own(trace.Launch) {
		for i, arg := range launch.Args {
			if launch.Site.Own().Node == call && (arg.Uncast().Site.Node == pointer.Uncast() || rules.LaunchArgSite(launch, i).Written().Node == pointer) {
				return launch.Config.Kernel, i
			}
		}
	}
	return nil, 0
}

// kernelAmongArgs returns the kernel that a launcher is given before its arguments, which come last, and the position that one of those has for it.
func (f follower) kernelAmongArgs(call *syntax.Node, position int) (kernel *decls.Symbol, at int) {
	for i, arg := range call.Args()[:position] {
		if arg = arg.Uncast(); !arg.Is(syntax.Name) || program.Declaration(f.BodyOf(f.function).At(arg)) != nil {
			continue
		}
		if named := f.Reader.Scope(f.function.File).Callables(f.Reader, arg.Text); len(named) == 1 && named[0].Is(syntax.Global) {
			if first := len(call.Args()) - len(named[0].Signature().Params); i < first && first <= position {
				return named[0], position - first
			}
		}
	}
	return nil, 0
}

// capturedAs returns the names that captures such as "[sums = buffer.data()]" give to a buffer.
func (f follower) capturedAs(lambda *syntax.Node, names []string) (aliases []string) {
	for _, capture := range program.Captures(f.function, lambda) {
		alias, value, _ := strings.Cut(capture, "=")
		if slices.ContainsFunc(names, func(name string) bool { return syntax.HasName(value, name) }) {
			aliases = append(aliases, strings.TrimSpace(alias))
		}
	}
	return aliases
}
