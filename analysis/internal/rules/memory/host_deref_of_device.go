package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var hostDerefOfDevice = &rules.Rule{
	ID: "host-deref-of-device", Summary: "Host code reads or writes device memory", Severity: diag.Error,
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			return
		}
		reported := map[*trace.Object]bool{}
		for _, access := range p.Trace.Of(trace.Access) {
			if reported[access.Object] {
				continue
			}
			space, origin := program.SpaceOf(p.Reader, access.Args[0])
			if space == model.UnknownSpace && !reported[access.Object] {
				reported[access.Object] = checkDeviceSide(p, access)
			}
			if space != model.DeviceMemory || !isEvidence(p, access.Object, access) {
				continue
			}
			reported[access.Object] = true
			p.Report(access.Site, "The host tries to %s %s, which is device memory, and crashes: copy the data with cudaMemcpy",
				rules.VerbOf(access), rules.BufferOf(access)).
				Related(origin, "It is allocated on the device here").Related(access.Site, "The access is made here")
		}
		checkDeviceContainers(p)
		checkPooledMemory(p)
		checkAlgorithmsOnHost(p)
		checkNamedForDevice(p)
	},
}

// checkDeviceSide reports an access to memory that the function itself has named as the device's side of a copy.
func checkDeviceSide(p *rules.Pass, access *trace.Event) bool {
	for _, copied := range p.Trace.UsesNear(access.Object, access) {
		kind := copied.Arg(copied.Effect.Kind)
		if kind == nil || copied.Site.InCallee() || copied.Seq > access.Seq || !access.Guard.Implies(copied.Guard) {
			continue
		}
		direction, _ := model.DirectionOf(kind.Uncast().Text)
		isIt := func(position model.Arg) bool {
			return copied.Arg(position) != nil && copied.Arg(position).Object == access.Object
		}
		if direction.ToDevice == direction.FromDevice || !isIt(copied.Effect.Pointer) && direction.ToDevice || !isIt(copied.Effect.Source) && direction.FromDevice {
			continue
		}
		// Managed memory may be copied in the same way.
		origin := program.FieldOrigin(p.Reader, access.Args[0])
		if origin == nil && p.Reader.CountReferrers("cudaMallocManaged") > 0 || origin != nil && origin.Space != model.DeviceMemory || access.Maybe {
			return false
		}
		position := copied.Effect.Source
		if direction.ToDevice {
			position = copied.Effect.Pointer
		}
		p.Report(access.Site, "The host tries to %s %s, which the copy %s takes for device memory, and crashes: use the host's side of that copy",
			rules.VerbOf(access), rules.Shown(copied.ArgSite(position)), rules.OnLine).
			Related(copied.Site, "It is the device's side here").Related(access.Site, "The access is made here").WithSeverity(diag.Warning)
		return true
	}
	return false
}

// checkNamedForDevice finds the host's use of a pointer of unknown origin that is named for the device, and that a kernel is given.
func checkNamedForDevice(p *rules.Pass) {
	seen := map[string]bool{}
	for launch := range p.Own(trace.Launch) {
		for i, value := range launch.Args {
			arg := rules.LaunchArgSite(launch, i)
			if !arg.IsOwn() || !arg.Node.Is(syntax.Name) || !value.Type.IsPointer() || value.Space() != model.UnknownSpace || seen[arg.Node.Text] {
				continue
			}
			if seen[arg.Node.Text] = true; spaceNamed(arg) != model.DeviceMemory {
				continue
			}
			if use := hostUseOf(p, arg, launch); use != nil && !mayBeManaged(p, arg.Node.Text) {
				p.Report(arg.At(use.Parent), "The host tries to use the elements of %s, which is named for the device and given to %s: copy the data with cudaMemcpy",
					rules.Shown(arg), rules.LaunchName(launch)).Related(arg, "The kernel gets it here").WithSeverity(diag.Warning)
			}
		}
	}
}

// hostUseOf returns where the host reads or writes through a launch's argument, in the launch's own block and before any wait.
// After a wait the code may well know that the memory is managed or mapped.
func hostUseOf(p *rules.Pass, arg trace.Site, launch *trace.Event) *syntax.Node {
	block, variable := arg.Node.Enclosing(syntax.Block), program.Declaration(arg)
	for _, n := range mentionsOf.Of(p).Named(arg.Node.Text) {
		if n.Start < arg.Node.End || !block.Holds(n) || !n.Is(syntax.Name) || !isDereferencedByHost(p, arg.At(n)) || program.Declaration(arg.At(n)) != variable {
			continue
		}
		if slices.ContainsFunc(p.Trace.Events[launch.Seq:], func(e *trace.Event) bool { return e.MayWait() && e.Site.Node != nil && endsBy(e, n.Start) }) {
			return nil
		}
		return n
	}
	return nil
}

func mayBeManaged(p *rules.Pass, pointer string) bool {
	callers, _ := program.Callers(p.Reader, p.Symbol)
	return allocatesManaged(p, callers) || allocatesManaged(p, p.Reader.Mentioning(pointer, p.Symbol.File))
}
