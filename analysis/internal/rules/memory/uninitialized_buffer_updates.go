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

// checkFirstUpdates follows new memory through the text of helpers to a device lambda or a kernel that does nothing but add to it.
func checkFirstUpdates(p *rules.Pass, reported []*syntax.Node) {
	check := func(variable, made *syntax.Node) {
		block := made.Enclosing(syntax.Block)
		if block == nil || slices.Contains(reported, variable) || slices.Contains(reported, made) {
			return
		}
		if update := (follower{p, p.Symbol, 0}).firstUpdate(block, variable.Text, made.End); update.Node != nil {
			reported = append(reported, variable)
			p.Report(p.Trace.Site(made), "%s is made without values, and device code updates it before anything has written it", rules.Quote(variable.Text)).
				Related(update, "It is updated here")
		}
	}
	for _, owner := range localOwners.Of(p) {
		isRaw := owner.isOfToolkit() && model.Lookup(owner.allocator()).Space == model.DeviceMemory && isCopiedOut(p, owner)
		if !owner.target.Node.Is(syntax.Field) && (isRaw || !owner.isOfToolkit() && !mayClear(p, owner.call)) {
			check(owner.variable, owner.call.Node)
		}
	}
	mayMakeOne := func(name string) bool {
		return model.IsUninitializedContainer(name) || name == model.ScalarContainer || strings.Contains(name, "mpty") || isAllocator(name) || model.NamesContainer(name) && !model.NamesHostContainer(name)
	}
	if !slices.ContainsFunc(p.Symbol.Refs, mayMakeOne) {
		return
	}
	for n := range p.Trace.Tree.Body.All() {
		if n.Is(syntax.Var) && isOwnVariable(n) && n.Type.Pointers == 0 && !isCastToPointer(n.Kid(0).OrOpaque().Uncast()) {
			if _, maker, _ := construction(n); mayMakeOne(maker) && startsWithoutValues(p, n) {
				check(n, n)
			}
		}
	}
}

// isCopiedOut is false of the memory of a benchmark, which never fetches what its kernel computes, and of one that is set after a warm-up.
func isCopiedOut(p *rules.Pass, owner localOwner) (isFetched bool) {
	for _, use := range mentionsOf.Of(p).Of(owner.variable) {
		if call := callGiven(use); call != nil {
			known := model.Lookup(call.Callee().Text)
			isTarget := call.Kids[1].Holds(use)
			if (known.Action == model.Fills || known.Action == model.Copies) && isTarget {
				return false
			}
			isFetched = isFetched || known.Action == model.Copies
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
		mayFill := func(other *syntax.Node) bool {
			return other.Statement() == use.Statement() && f.updateBy(other, names).Node == nil
		}
		if update := f.updateBy(use, names); update.Node != nil && !slices.ContainsFunc(uses[i+1:], mayFill) {
			return update
		}
	}
	return trace.Site{}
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
			case onlyAsksForShape(n):
				before--
			case wholePointer(n).Parent.Is(syntax.Var) && isRawPointer(wholePointer(n).Parent):
				names = append(names, wholePointer(n).Parent.Text)
			default:
				uses = append(uses, n)
			}
		}
		isUnderstood := len(uses)+len(names) > before
		if !isUnderstood || len(uses) > 0 {
			break
		}
	}
	return uses, names
}

// hasAny reports whether a part of the function's text has one of some names.
func (f follower) hasAny(start, end int32, names []string) bool {
	return start < end && slices.ContainsFunc(names, func(name string) bool { return syntax.HasName(f.function.Text[start:end], name) })
}

func isRawPointer(variable *syntax.Node) bool {
	return variable.Type.Pointers > 0 || variable.Type.Name == "auto"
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

// updateBy returns the update with which a device lambda, a kernel or a helper begins its use of a buffer.
func (f follower) updateBy(use *syntax.Node, names []string) (update trace.Site) {
	if use.Is(syntax.Lambda) {
		if !use.Parent.Is(syntax.Call) {
			return update
		}
		return f.onlyUpdate(use.Kids[0], append(f.capturedAs(use, names), names...), use.Enclosing(loops...) != nil)
	}
	pointer := wholePointer(use)
	if converter := pointer.Parent; len(converter.Args()) == 1 && converter.Is(syntax.Call) && converter.Parent.Is(syntax.List) {
		pointer = converter
	}
	call := pointer.Parent
	if call.Is(syntax.List) && call.Parent.Is(syntax.Launch) {
		call = call.Parent
	}
	position := slices.Index(call.Args(), pointer)
	if position < 0 || call.Callee() == nil || call.Kids[0].Is(syntax.Field) || f.depth == deepestHelper {
		return update
	}
	if kernel, at := f.kernelGiven(call, pointer); kernel != nil {
		tree := f.Reader.Tree(kernel)
		if tree.Problem != "" || tree.Body == nil || at >= len(tree.Params) {
			return update
		}
		return follower{f.Pass, kernel, deepestHelper}.onlyUpdate(tree.Body, []string{tree.Params[at].Text}, call.Enclosing(loops...) != nil)
	}
	for _, callee := range f.Reader.Scope(f.function.File).Callables(f.Reader, call.Callee().Text) {
		if callee.Kind == syntax.Prototype {
			continue
		}
		tree, inner := f.Reader.Tree(callee), follower{f.Pass, callee, f.depth + 1}
		if callee.Kind != syntax.Function || tree.Problem != "" || tree.Body == nil || len(tree.Params) < len(call.Args()) || !takesPointer(tree, position) {
			return trace.Site{}
		}
		if param := tree.Params[position].Text; call.Is(syntax.Launch) {
			update = inner.onlyUpdate(tree.Body, []string{param}, call.Enclosing(loops...) != nil)
		} else {
			update = inner.firstUpdate(tree.Body, param, 0)
		}
		if update.Node == nil {
			break
		}
	}
	return update
}

func takesPointer(function *syntax.Tree, position int) bool {
	typ := function.Params[position].Type
	return typ.Pointers == 1 || typ.Pointers == 0 && isTemplateParam(function, typ)
}

// kernelGiven returns the kernel that a macro of the examined function launches, and the position at which it gets a pointer.
func (f follower) kernelGiven(macro, pointer *syntax.Node) (kernel *decls.Symbol, position int) {
	if f.depth > 0 || !macro.Is(syntax.Call) || !syntax.IsMacroStyle(macro.Callee().Text) {
		return nil, 0
	}
	for launch := range f.Own(trace.Launch) {
		for i, arg := range launch.Args {
			if launch.Site.Own().Node == macro && (arg.Uncast().Site.Node == pointer.Uncast() || rules.LaunchArgSite(launch, i).Written().Node == pointer) {
				return launch.Config.Kernel, i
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

// onlyUpdate returns the first update of a buffer in device code that never sets it. In code that is repeated, a branch may put that off.
func (f follower) onlyUpdate(body *syntax.Node, names []string, isRepeated bool) (first trace.Site) {
	for n := range body.All() {
		if (n.Is(syntax.Opaque) || n.Is(syntax.Asm)) && f.hasAny(n.Start, n.End, names) {
			return trace.Site{}
		}
		if !n.Is(syntax.Name) || !slices.Contains(names, n.Text) || isOnlyLookedAt(n) {
			continue
		}
		pointer := pointerInto(n)
		if alias := pointer.Parent; alias.Is(syntax.Var) && isRawPointer(alias) && !alias.Type.Reference {
			names = append(slices.Clip(names), alias.Text)
			continue
		}
		update := rules.SiteIn(f.function, n)
		if !isUpdated(n) {
			update = f.updateInHelper(pointer, isRepeated)
		}
		if update.Node == nil || isRepeated && body.Holds(n.Enclosing(syntax.If)) {
			return trace.Site{}
		}
		first = first.OrElse(update)
	}
	return first
}

// updateInHelper returns the update in a device function that is given a pointer, and that does nothing else with it.
func (f follower) updateInHelper(pointer *syntax.Node, isRepeated bool) trace.Site {
	call := pointer.Parent
	position := slices.Index(call.Args(), pointer)
	if position < 0 || call.Callee() == nil || call.Kids[0].Is(syntax.Field) || f.depth > deepestHelper {
		return trace.Site{}
	}
	helpers := f.Reader.Scope(f.function.File).Callables(f.Reader, call.Callee().Text)
	if len(helpers) != 1 || helpers[0].Kind != syntax.Function {
		return trace.Site{}
	}
	tree := f.Reader.Tree(helpers[0])
	if tree.Problem != "" || tree.Body == nil || position >= len(tree.Params) {
		return trace.Site{}
	}
	return follower{f.Pass, helpers[0], deepestHelper + 1}.onlyUpdate(tree.Body, []string{tree.Params[position].Text}, isRepeated)
}

// pointerInto returns the widest expression around a pointer that leads into the same memory, as "&p[i] + 1" does.
func pointerInto(name *syntax.Node) *syntax.Node {
	n := wholePointer(name)
	if address := program.WholeElement(n).Outer().Parent; address.IsOp(syntax.Unary, "&") {
		return wholePointer(address)
	}
	return n
}

// isOnlyLookedAt recognises a pointer that is tested or moved on, and one whose element is an operand.
func isOnlyLookedAt(name *syntax.Node) bool {
	n := program.WholeElement(name).Outer()
	if user := n.Parent; n.Bare() == name {
		isMoved := user.IsOp(syntax.Assign, "+=") && user.Kids[0] == n
		return isMoved || user.Is(syntax.If) || user.IsOp(syntax.Binary, "!=") || user.IsOp(syntax.Binary, "==") || user.IsOp(syntax.Binary, "&&")
	}
	return n.Parent.Is(syntax.Binary) && n.Parent.Text != "+" || n.Parent.Is(syntax.Assign) && n.Parent.Kids[1] == n
}

// isUpdated recognises the pointer in "p[i] += x", "++*p" and "atomicAdd(&p->total, x)".
func isUpdated(name *syntax.Node) bool {
	n := wholePointer(name)
	isElement := false
	for (n.Parent.Is(syntax.Index) || n.Parent.Is(syntax.Field) || n.Parent.IsOp(syntax.Unary, "*") || n.Parent.Is(syntax.Paren)) && n.Parent.Kids[0] == n {
		n, isElement = n.Parent, true
	}
	switch user := n.Parent; {
	case !isElement:
	case user.Is(syntax.Assign):
		return user.Kids[0] == n && slices.Contains([]string{"+=", "-=", "*=", "|="}, user.Text)
	case user.IsOp(syntax.Unary, "&"):
		n = wholePointer(user)
	default:
		return user.IsOp(syntax.Unary, "++") || user.IsOp(syntax.Postfix, "++")
	}
	callee := n.Parent.Callee()
	return callee != nil && n.Parent.Kid(1) == n && model.NamesAccumulation(callee.Text)
}
