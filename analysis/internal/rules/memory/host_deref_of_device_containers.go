package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkDeviceContainers finds the host's use of a raw pointer into one of a library's device containers.
func checkDeviceContainers(p *rules.Pass) {
	var reportedCall *syntax.Node
	for _, c := range takenContents.Of(p) {
		if c.temporary != nil || c.pointer.Parent == reportedCall || !mayBeUsedByHost(c.pointer) {
			continue
		}
		container := containerNamed(p, p.Trace.Site(c.object))
		if container.space != model.DeviceMemory || !isRaw(p.Trace.Site(c.pointer), container.class) {
			continue
		}
		uses := []*syntax.Node{c.pointer}
		if alias := c.pointer.Parent; alias.Is(syntax.Var) {
			uses = usesOfAlias(p, alias)
		}
		if i := slices.IndexFunc(uses, func(use *syntax.Node) bool { return isDereferencedByHost(p, p.Trace.Site(use)) }); i >= 0 {
			reportedCall = uses[i].Parent
			finding := p.Report(p.Trace.Site(uses[i]), "The host tries to use the elements of %s, which are in device memory, and crashes: copy them to the host first",
				rules.Quote(container.name))
			if container.declaration.Node != nil {
				finding.Related(container.declaration, "It is allocated on the device here")
			}
		}
	}
}

// mayBeUsedByHost is a cheap test that spares most pointers the look-up of their container.
func mayBeUsedByHost(pointer *syntax.Node) bool {
	return !pointer.Parent.Is(syntax.List) && (pointer.Parent.Callee() == nil || runsOnHost(pointer.Parent))
}

// checkAlgorithmsOnHost finds memory from cudaMalloc that is given, as a plain pointer, to an algorithm that then runs on the host.
func checkAlgorithmsOnHost(p *rules.Pass) {
	for call := range p.Own(trace.Call) {
		if len(call.Args) < 2 || call.Args[0].Space() != model.DeviceMemory || !call.Args[0].Type.IsPointer() || !runsOnHost(call.Site.Node) {
			continue
		}
		if first := call.ArgSite(1); isDereferencedByHost(p, first) && isPlainPointer(first) && isEvidence(p, call.Args[0].Object, call) {
			p.Report(first, "%s runs on the host, but %s is device memory, and it crashes: give Thrust a policy for the device, or copy the data",
				rules.Quote(call.Name), rules.Shown(first)).Related(call.Args[0].Object.Site, "It is allocated on the device here")
		}
	}
}

func isPlainPointer(name trace.Site) bool {
	variable := program.Declaration(name)
	return variable != nil && variable.Type.Pointers > 0
}

// runsOnHost recognises the functions of the standard library that go through memory, and the algorithms of Thrust.
// One of those with no policy takes a plain pointer for the host's.
func runsOnHost(call *syntax.Node) bool {
	callee := call.Callee()
	if callee == nil {
		return false
	}
	isAlgorithm := (callee.Scope == "std" || callee.Scope == "thrust") && model.Member("thrust", callee.Text).Is(model.RunsKernels)
	return isAlgorithm || model.Has[model.Touch](model.Member(callee.Scope, callee.Text))
}

// checkPooledMemory finds the host's use of what an allocator of the project gives, if that is named for the device and a kernel gets the memory.
func checkPooledMemory(p *rules.Pass) {
	for _, owner := range localOwners.Of(p) {
		if owner.isOfToolkit() || owner.target.Node.Is(syntax.Field) || owner.variable.Type.Name == "device_ptr" || seenAllocation(p, owner.call) != nil || !isNamedForDevice(owner) {
			continue
		}
		var uses []*syntax.Node
		for _, n := range mentionsOf.Of(p).Of(owner.variable) {
			if n.Start < owner.call.Node.End || !owner.isNamedBy(n) || !owner.call.Node.Enclosing(syntax.Block).Holds(n) {
				continue
			}
			if isAssigned(n) {
				break
			}
			uses = append(uses, wholePointer(n))
		}
		isLaunched := func(use *syntax.Node) bool { return use.Parent.Parent.Is(syntax.Launch) }
		isUsed := func(use *syntax.Node) bool { return isDereferencedByHost(p, owner.call.At(use)) }
		if i := slices.IndexFunc(uses, isUsed); i >= 0 && slices.ContainsFunc(uses, isLaunched) {
			p.Report(owner.call.At(uses[i]), "The host tries to use the elements of %s, which come from an allocator of device memory: copy them to the host first",
				rules.Quote(owner.spelling())).Related(owner.call, "It is allocated here").WithSeverity(diag.Warning)
		}
	}
}

func isNamedForDevice(owner localOwner) bool {
	words := owner.call.Text()
	if object := program.Declaration(owner.call.At(program.Root(owner.call.Node))); object != nil {
		words += " " + owner.call.At(object).Text()
	}
	return model.SuggestsDeviceMemory(words + " " + owner.spelling())
}

// isRaw is false of Thrust's own pointers, which copy what the host reads through them.
func isRaw(pointer trace.Site, class string) bool {
	return !model.NamesThrustVector(class) || strings.Contains(pointer.Text(), "raw_pointer_cast") || strings.Contains(pointer.Text(), ".get()")
}

// isDereferencedByHost leaves out lambdas and the arguments of macros, which may run on the device or not at all.
func isDereferencedByHost(p *rules.Pass, at trace.Site) bool {
	pointer, user := at.Node, at.Node.Parent
	if pointer.Enclosing(syntax.Lambda, syntax.Sizeof, syntax.MacroBlock) != nil {
		return false
	}
	if callee := user.Callee(); callee != nil && user.Kids[0] != pointer {
		if isLast := user.Kids[len(user.Kids)-1] == pointer; isLast && model.EndsWithValue(callee.Text) {
			return false
		}
		hasNoPolicy := callee.Scope != "thrust" || user.Kids[1] == pointer && !slices.ContainsFunc(user.Args()[1:], func(arg *syntax.Node) bool { return !isPlainArgument(p, at.At(arg), at) })
		return runsOnHost(user) && hasNoPolicy && (callee.Scope != "std" || !strings.Contains(at.At(user.Kids[1]).Text(), "execution"))
	}
	if !user.IsOp(syntax.Unary, "*") && (!user.Is(syntax.Index) || user.Kids[0] != pointer) {
		return false
	}
	// An element that is passed to a function may only be bound to a reference.
	next := user.Outer().Parent
	isCompared := next.Callee() != nil && (strings.HasSuffix(next.Callee().Text, "_EQ") || next.Callee().Text == "printf")
	isOperand := next.Is(syntax.Binary) || next.Is(syntax.Assign) || next.Is(syntax.If)
	isCopied := next.Is(syntax.Return) || next.Is(syntax.Var) && !next.Type.Reference
	return isOperand || isCopied || isCompared
}

// isPlainArgument reports whether an algorithm's further argument is a number or a plain pointer into a container, and so no iterator of the device.
func isPlainArgument(p *rules.Pass, arg, first trace.Site) bool {
	if other := containerBehind(p, arg); other.space == model.DeviceMemory && isRaw(arg, other.class) {
		return true
	}
	return arg.Node.Is(syntax.Number) || program.Spelling(arg.At(program.Buffer(arg.Node))) == program.Spelling(first.At(program.Buffer(first.Node)))
}
