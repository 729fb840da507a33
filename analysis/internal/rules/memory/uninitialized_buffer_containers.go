package memory

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkFreshContainers finds the tensors and device containers that are made without values, and that a kernel then adds to.
func checkFreshContainers(p *rules.Pass) (reported []*syntax.Node) {
	for _, launch := range p.Trace.Of(trace.Launch) {
		for i := range launch.Args {
			variable := freshContainer(p, launch, i)
			if variable == nil {
				continue
			}
			kernel := p.KernelOf(launch)
			if kernel == nil || i >= len(kernel.Params) || kernel.Params[i].Object == nil {
				continue
			}
			read, found := program.FirstReadOf(kernel, kernel.Params[i].Object)
			if !found || !read.Updates || !isMade(program.Binding{Event: launch, Host: p.Trace}, kernel, read) {
				continue
			}
			reported = append(reported, variable)
			finding := p.Report(p.Trace.Site(variable), "%s is made without values, and %s updates it before anything has written it",
				rules.Quote(variable.Text), rules.LaunchName(launch)).
				Related(launch.Site.Own(), "It is passed here").Related(read.Site, "The kernel uses it here")
			if maker := program.InitialValue(variable).Callee(); maker != nil && isSum(read) && model.ZeroedForm(maker.Scope, maker.Text) != "" {
				zeroed := model.ZeroedForm(maker.Scope, maker.Text)
				finding.Offer("Make it with "+zeroed, rules.ReplaceSpan(p.Trace.Site(maker), maker.End-int32(len(maker.Text)), maker.End, zeroed))
			}
		}
	}
	return reported
}

// freshContainer returns the local variable whose memory a launch is the first to be given, if that starts without values.
func freshContainer(p *rules.Pass, launch *trace.Event, index int) *syntax.Node {
	pointer := rules.LaunchArgSite(launch, index).Written()
	if made := launch.Args[index].Uncast().Site; !pointer.IsOwn() || program.Buffer(pointer.Node) == pointer.Node.Uncast() {
		pointer = made
	}
	if variable := freshFromPool(p, launch, index); variable != nil {
		return variable
	}
	if !pointer.IsOwn() || !pointer.Node.Uncast().Is(syntax.Call) {
		return nil
	}
	container := containerIn(pointer.Node)
	variable := program.Declaration(pointer.At(container))
	if !isOwnVariable(variable) || !startsWithoutValues(p, variable) || isRepeatedAfter(variable, launch) {
		return nil
	}
	// Whatever else names it before the launch may fill it, and so may a use of its raw pointer.
	at, alias := launch.Site.Own().Node, aliasOf(pointer.Node)
	for n := range variable.Enclosing(syntax.Block).All() {
		isEarlier := n.Is(syntax.Name) && n != container && n.Start < at.Start
		if isEarlier && (n.Text == alias || n.Text == variable.Text && !onlyAsksForShape(n)) {
			return nil
		}
	}
	return variable
}

// containerIn returns the object from which a pointer is taken, also through a function that only converts it.
func containerIn(pointer *syntax.Node) *syntax.Node {
	n := program.Buffer(pointer)
	if n.Is(syntax.Call) && len(n.Args()) == 1 && givesContents(n.Args()[0]) {
		n = n.Args()[0]
	}
	if givesContents(n) {
		return n.Kids[0].Kids[0]
	}
	return n
}

// freshFromPool returns the local pointer that a launch is the first to be given since an allocator of the project filled it.
func freshFromPool(p *rules.Pass, launch *trace.Event, index int) *syntax.Node {
	arg := rules.LaunchArgSite(launch, index).Written()
	for _, owner := range localOwners.Of(p) {
		call := owner.call.Node
		if !arg.IsOwn() || !owner.isNamedBy(arg.Node) || call.End > arg.Node.Start || owner.isOfToolkit() || owner.target.Node.Is(syntax.Field) {
			continue
		}
		between := p.Symbol.Text[call.End:max(call.End, launch.Site.Own().Node.Start)]
		if !syntax.HasName(between, owner.variable.Text) && call.Statement().Parent.Holds(arg.Node) && !isRepeatedAfter(call, launch) &&
			seenAllocation(p, owner.call) == nil && !mayClear(p, owner.call) {
			return owner.variable
		}
	}
	return nil
}

// mayClear reports whether an allocator's call, or the body of a function that it may be of, has a word for setting memory.
func mayClear(p *rules.Pass, call trace.Site) bool {
	isMethod, givesResult := call.Node.Kids[0].Is(syntax.Field), !call.Node.Parent.Is(syntax.Expression)
	return speaksOfClearing(call.Text()) || slices.ContainsFunc(call.Frame.Scope.Callables(p.Reader, call.Node.Callee().Text), func(s *decls.Symbol) bool {
		if p.Reader.UseBody(s); isMethod && s.Owner == "" || !speaksOfClearing(s.Text) {
			return false
		}
		if s.Kind != syntax.Function {
			return s.Kind == syntax.Macro
		}
		result := s.Signature().Result
		isVoid := result != nil && result.Name == "void" && result.Pointers == 0
		return (!isVoid || !givesResult) && program.MayTake(s, call.Node) && clearsFor(p.BodyOf(s), call.Node)
	})
}

// clearsFor reports whether a function names a way of setting memory, other than under a flag that a call leaves false.
func clearsFor(body trace.Site, call *syntax.Node) bool {
	isOff := func(flag *syntax.Node) bool {
		at := slices.Index(body.Frame.Tree.Params, program.Declaration(body.At(flag)))
		return at >= 0 && cmp.Or(call.Kid(at+1), body.Frame.Tree.Params[at].Kid(0)).OrOpaque().Text == "false"
	}
	return body.Node == nil || body.Node.Any(func(n *syntax.Node) bool {
		if !n.Is(syntax.Name) && !n.Is(syntax.Opaque) || !speaksOfClearing(body.At(n).Text()) {
			return false
		}
		branch := n.Enclosing(syntax.If)
		return branch == nil || branch.Kid(2).Holds(n) || !isOff(branch.Kids[0].Bare())
	})
}

func speaksOfClearing(code string) bool {
	code = strings.ToLower(code)
	return slices.ContainsFunc([]string{"memset", "zero", "fill", "calloc", "clear", "copy", "true"}, func(word string) bool { return strings.Contains(code, word) })
}

func startsWithoutValues(p *rules.Pass, variable *syntax.Node) bool {
	scope, maker, args := construction(variable)
	isStream := func(n *syntax.Node) bool {
		return slices.ContainsFunc(syntax.Names(p.Trace.Site(n).Text()), model.NamesOneStream)
	}
	if model.MakesSmartPointer(maker) {
		maker = variable.Kid(0).Callee().Kid(0).TypeName()
	}
	switch {
	case maker == model.MaskMaker:
		return len(args) > 1 && args[1].Text == model.UnsetMask
	case model.ZeroedForm(scope, maker) != "" || model.MakesEmptyTensor(scope, maker):
		return true
	case variable.Kid(0).Callee() != nil && isAllocator(maker) && len(variable.Kid(0).Callee().Kids) > 0: // as in "auto owner = allocate<T>(n)"
		return !mayClear(p, p.Trace.Site(variable.Kid(0)))
	case maker == model.ScalarContainer:
		return len(args) > 0 && isStream(args[0])
	case model.IsUninitializedContainer(maker):
		// With more than a size and a stream, the second argument tells a place for the memory from a source of values.
		takesOnlySize := len(args) == 2 || len(args) == 3 && isStream(args[1])
		return strings.HasPrefix(maker, "make_") || takesOnlySize && !isCopied(variable, args[0])
	}
	constructor := allocatingConstructor(p, variable)
	return constructor != nil && !speaksOfClearing(constructor.Text)
}

// isCopied reports whether a container's first argument is another of its class.
func isCopied(variable, first *syntax.Node) bool {
	for n := range variable.Enclosing(syntax.Block).All() {
		if n.IsOp(syntax.Var, first.Text) && n.Type.Name == variable.Type.Name {
			return true
		}
	}
	return first.IsOp(syntax.Unary, "*")
}

// isRepeatedAfter reports whether a loop holds the launch and not the variable, so that what follows the launch may come before it.
func isRepeatedAfter(variable *syntax.Node, launch *trace.Event) bool {
	loop := launch.Site.Own().Node.Enclosing(syntax.For, syntax.While, syntax.DoWhile, syntax.RangeFor)
	return loop != nil && !loop.Holds(variable) && launch.Loop != nil && launch.Guard != launch.Loop.Guard
}

// aliasOf names the variable that an expression initialises, if any.
func aliasOf(n *syntax.Node) string {
	for n.Parent.Is(syntax.Cast) || n.Parent.Is(syntax.Paren) {
		n = n.Parent
	}
	if n.Parent.Is(syntax.Var) {
		return n.Parent.Text
	}
	return n.Parent.Kid(0).OrOpaque().Text
}

// onlyAsksForShape is also true of a resize on a stream, which sets no element.
func onlyAsksForShape(name *syntax.Node) bool {
	if !name.Parent.Is(syntax.Field) || name.Parent.Kids[0] != name {
		return false
	}
	member, args := name.Parent.Kids[1].Text, name.Parent.Parent.Args()
	return model.TellsShape(member) || member == "resize" && len(args) == 2 && model.NamesOneStream(args[1].Text)
}

// checkBorder finds new memory that is copied back whole, though the one kernel that writes it leaves its first element out.
func checkBorder(p *rules.Pass, allocation, launch *trace.Event, kernel *trace.Trace, param *trace.Object) {
	uses := slices.DeleteFunc(slices.Clone(p.Trace.Uses(allocation.Object)), func(e *trace.Event) bool {
		isSameLaunch := e.Kind == trace.Launch && e.Config.Kernel == launch.Config.Kernel && slices.Equal(e.Args, launch.Args)
		return e == allocation || e.Followed || frees(e) || isSameLaunch
	})
	if len(uses) != 1 || !uses[0].Does(model.Copies) || uses[0].Seq < launch.Seq || p.Trace.Escapes(allocation.Object) || kernel.Escapes(param) {
		return
	}
	source, bytes := uses[0].Arg(uses[0].Effect.Source), uses[0].Arg(uses[0].Effect.Bytes)
	if source == nil || source.Object != allocation.Object || bytes == nil || allocation.Object.Bytes == nil || !bytes.Poly.Equal(allocation.Object.Bytes.Poly) {
		return
	}
	var test *trace.Guard
	for _, use := range kernel.Uses(param) {
		if test = lowerBoundOn(use); use.Kind != trace.Access || !use.Write || test == nil {
			return
		}
	}
	if test != nil {
		site := uses[0].ArgSite(uses[0].Effect.Source)
		p.Report(site, "All of %s is copied back, but %s skips its border and nothing has written that since the allocation %s",
			rules.Shown(site), rules.LaunchName(launch), rules.OnLine).
			Related(allocation.Site, "It is allocated here").Related(test.Condition.Site, "This leaves the border out").
			HintIf(!isComparedWhole(p, uses[0])).Offer("Set it to zero", clearAfter(p, allocation, launch)...)
	}
}

// lowerBoundOn returns the condition by which a store at a thread's own position leaves out the first threads.
func lowerBoundOn(store *trace.Event) *trace.Guard {
	if store.Kind != trace.Access {
		return nil
	}
	offset := store.Args[0].Offset()
	atOrigin := offset.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		return symbolic.Int(0), len(atom.Args()) == 0 && atom.Has(symbolic.Thread|symbolic.Block)
	})
	for g := range store.Guard.All() {
		r, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		least, isKnown := r.Right.Int()
		leavesOutZero := r.Op == ">" && least >= 0 || r.Op == ">=" && least > 0
		if isSure := ok && isKnown && !g.Weak; !isSure || !atOrigin.Is(0) || !leavesOutZero {
			continue
		}
		if position := r.Left.Poly; position.Has(symbolic.Thread) && position.Has(symbolic.Block) && position.Constant() == 0 && !position.Has(symbolic.Data) {
			return g
		}
	}
	return nil
}

// isComparedWhole reports whether the host goes through a copy's target from its first element, with no test that skips any.
func isComparedWhole(p *rules.Pass, copied *trace.Event) bool {
	target := program.Buffer(copied.ArgSite(copied.Effect.Pointer).Node)
	for n := range p.Trace.Tree.Body.All() {
		if !target.Is(syntax.Name) || !n.IsOp(syntax.Name, target.Text) || n.Start < copied.Site.Own().Node.End || !n.Parent.Is(syntax.Index) {
			continue
		}
		counter := program.Declaration(p.Trace.Site(n.Parent.Kids[1]))
		loop := n.Enclosing(syntax.For)
		branch := n.Enclosing(syntax.If)
		isSkipped := branch != nil && loop.Holds(branch) && !branch.Kids[0].Holds(n)
		return counter != nil && loop.Holds(counter) && counter.Kid(0).IsOp(syntax.Number, "0") && !isSkipped
	}
	return false
}
