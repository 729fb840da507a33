package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var hostPointerToKernel = &rules.Rule{
	ID: "host-pointer-to-kernel", Summary: "A kernel is given pageable host memory and dereferences it", Severity: diag.Warning,
	OnDeclaration: whereUntraced(checkContainersInAlgorithms, checkDeviceLambdas, checkFunctors),
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			return
		}
		for _, launch := range p.Trace.Of(trace.Launch) {
			binding := program.Binding{Event: launch, Host: p.Trace}
			checkPointerArguments(p, binding)
			checkReferenceArguments(p, launch)
			checkCopiedObjects(p, binding)
		}
		checkFills(p)
		checkAlgorithms(p)
		checkLibraryCalls(p)
		checkContainersInAlgorithms(p)
		checkDeviceLambdas(p)
		checkFunctors(p)
	},
}

// checkFills finds the host memory that is given to cudaMemset or its like.
func checkFills(p *rules.Pass) {
	for call := range p.Own(trace.API) {
		pointer, site := call.Arg(call.Effect.Pointer), call.ArgSite(call.Effect.Pointer)
		if !call.Does(model.Fills) || call.Family == model.NoFamily || pointer == nil {
			continue
		}
		origin, isHost := pageableOrigin(p, pointer, call)
		if container := containerBehind(p, site); !isHost && container.space.IsPageable() {
			origin, isHost = container.declaration.OrElse(site), !container.mayBePinned(p)
		}
		isCallers := program.IsParam(program.Declaration(site.At(program.Root(site.Node))))
		if mayBePinned := isCallers && p.Reader.CountReferrers("cudaHostRegister") > 0; isHost && !mayBePinned {
			p.Report(site, "'%s' fills device memory, but %s is host memory: the call fails, and sets nothing", call.Name, rules.Shown(site)).
				Related(origin, "This is host memory")
		}
	}
}

// mayBePinned reports whether the function pins memory of the host, or for a member, whether another method does.
func (c declaredContainer) mayBePinned(p *rules.Pass) bool {
	pins := func(function *decls.Symbol) bool {
		return function.Kind == syntax.Function && p.TraitsOf(function)&trace.Registers != 0
	}
	isMember := c.declaration.Node == nil
	return pins(p.Symbol) || isMember && slices.ContainsFunc(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, decls.MembersKey(p.Symbol.Owner)), pins)
}

const unreachable = "which the GPU cannot reach on most systems"

func checkPointerArguments(p *rules.Pass, binding program.Binding) {
	launch := binding.Event
	if !slices.ContainsFunc(launch.Args, (*trace.Value).MayHoldHostPointer) {
		return
	}
	kernel := p.KernelOf(launch)
	if kernel == nil {
		return
	}
	for _, access := range kernel.Of(trace.Access) {
		pointer := binding.Pointer(kernel, access.Object)
		origin, isHost := pageableOrigin(p, pointer, launch)
		if !isHost || !binding.Ensures(kernel, apartFromData(access.Guard)) {
			continue
		}
		site := argumentSite(launch, pointer)
		p.Report(site, "%s is given host memory for %s, %s: the kernel fails with an illegal address",
			rules.LaunchName(launch), rules.BufferOf(access), unreachable).
			Related(origin, "This is host memory").Related(access.Site, "The kernel uses it here").Related(site, "It is passed here")
	}
}

func checkReferenceArguments(p *rules.Pass, launch *trace.Event) {
	for i, address := range launch.Config.Referred {
		origin, isHost := pageableOrigin(p, address, launch)
		if !isHost {
			continue
		}
		if kernel := p.KernelOf(launch); kernel != nil && loadsThrough(kernel, i) {
			param := kernel.Site(kernel.Tree.Params[i])
			p.Report(rules.LaunchArgSite(launch, i), "%s takes %s by reference, so it gets the address of host memory, %s: take it by value",
				rules.LaunchName(launch), rules.Quote(param.Node.Text), unreachable).
				Related(param, "This is a reference").Related(origin, "This is host memory")
		}
	}
}

// loadsThrough reports whether a parameter is a reference that is loaded, as a tag or a functor without members never is.
func loadsThrough(kernel *trace.Trace, param int) bool {
	if param >= len(kernel.Params) || !kernel.Tree.Params[param].Type.Reference {
		return false
	}
	if typ := kernel.Params[param].Type; typ.IsScalar() || typ.IsPointer() {
		return syntax.HasName(kernel.Site(kernel.Tree.Body).Text(), kernel.Tree.Params[param].Text)
	}
	for _, input := range kernel.Inputs {
		if input.Param == param && len(input.Path) > 0 {
			return true
		}
	}
	return false
}

// pageableOrigin returns where a pointer gets its memory, if that is sure to be pageable at a launch.
func pageableOrigin(p *rules.Pass, pointer *trace.Value, launch *trace.Event) (origin trace.Site, found bool) {
	space, origin := program.SpaceOf(p.Reader, pointer)
	return origin, space.IsPageable() && isEvidence(p, pointer.Object, launch) && !mayBeRegistered(p, pointer.Object, launch)
}

// argumentSite returns where a launch is given a value, or the launch if that is inside a struct.
func argumentSite(launch *trace.Event, v *trace.Value) trace.Site {
	if i := slices.Index(launch.Args, v); i >= 0 {
		return rules.LaunchArgSite(launch, i)
	}
	return launch.Site
}

// mayBeRegistered reports whether code that was not followed had the memory first, and may have pinned it.
func mayBeRegistered(p *rules.Pass, object *trace.Object, launch *trace.Event) bool {
	return object.Variable != nil && p.TraitsOf(p.Symbol)&trace.Registers != 0 ||
		slices.ContainsFunc(p.Trace.Uses(object), func(e *trace.Event) bool { return e.Seq < launch.Seq && e.Traits&trace.Registers != 0 })
}
