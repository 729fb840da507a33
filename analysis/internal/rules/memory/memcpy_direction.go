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

var memcpyDirection = &rules.Rule{
	ID: "memcpy-direction", Summary: "The kind of a copy disagrees with its pointers", Severity: diag.Error, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for call := range p.Trace.Doing(model.Copies) {
			kind := call.Arg(call.Effect.Kind)
			if kind == nil {
				continue
			}
			stated, ok := model.DirectionOf(kind.Uncast().Text)
			if !ok {
				continue
			}
			to, from := sideOf(p, call, call.Effect.Pointer, stated.ToDevice), sideOf(p, call, call.Effect.Source, stated.FromDevice)
			wrong, role := to, "destination"
			if !to.disagrees {
				wrong, role = from, "source"
			}
			if !wrong.disagrees {
				checkBackwardUpload(p, call, stated)
				checkNamedSides(p, call, stated, to, from)
				continue
			}
			finding := p.Report(call.Site, "%s does not fit this copy: the %s %s is %s",
				stated.Name(), role, rules.Shown(wrong.site), wrong.space).
				Related(wrong.origin, "This makes it %s", wrong.space).Related(call.Site, "The copy")
			// The driver can tell device and pinned memory by their addresses, and may do the copy anyway.
			if (!to.disagrees || !to.space.IsPageable()) && (!from.disagrees || !from.space.IsPageable()) {
				finding.WithSeverity(diag.Warning).StrictIf(wrong.space == model.PinnedMemory && to.disagrees != from.disagrees)
			}
			if call.Site.IsOwn() {
				offerDirection(p, finding, call, stated, to, from)
			}
		}
	},
}

// checkBackwardUpload finds a copy from new device memory to the host, where an upload is missing: the memory is next given to a kernel or helper.
func checkBackwardUpload(p *rules.Pass, call *trace.Event, stated model.Direction) {
	source := call.Arg(call.Effect.Source)
	if !stated.FromDevice || stated.ToDevice || source.Space() != model.DeviceMemory || source.Object.Origin == nil || call.Site.InCallee() {
		return
	}
	allocation := source.Object.Origin
	isRepeated := call.Loop != nil && !call.Loop.Holds(allocation)
	if isRepeated || p.Trace.IsTimed(call) || p.Trace.EscapesBefore(source.Object, call) || program.FirstUseOf(p.Trace, allocation) != call {
		return
	}
	uses := p.Trace.Uses(source.Object)
	if next := slices.Index(uses, call) + 1; next < len(uses) && (uses[next].Kind == trace.Launch || uses[next].Kind == trace.Call && uses[next].Traits&trace.Launches != 0) {
		p.Report(call.Site, "This copies %s to the host, though nothing has written it since its allocation %s, and a kernel then gets it: the copy is meant to run the other way",
			rules.Shown(call.ArgSite(call.Effect.Source)), rules.OnLine).
			Related(allocation.Site.Own(), "It is allocated here").Related(uses[next].Site.Own(), "It is used here").WithSeverity(diag.Warning)
	}
}

// checkNamedSides finds a copy between host and device whose pointers are each named for the other side.
func checkNamedSides(p *rules.Pass, call *trace.Event, stated model.Direction, to, from side) {
	isMisnamed := func(s side, statedDevice bool) bool {
		named := spaceNamed(s.site.Written())
		return s.space == model.UnknownSpace && named != model.UnknownSpace && named.IsHost() == statedDevice
	}
	if stated.ToDevice != stated.FromDevice && !call.Site.InCallee() && isMisnamed(to, stated.ToDevice) && isMisnamed(from, stated.FromDevice) {
		meant := model.Direction{FromDevice: stated.ToDevice, ToDevice: stated.FromDevice}
		p.Report(call.Site, "%s does not fit this copy: by their names, %s to %s is %s", stated.Name(), rules.Shown(from.site), rules.Shown(to.site), meant.Name()).
			WithSeverity(diag.Warning)
	}
}

// side is one end of a copy.
type side struct {
	pointer      *trace.Value
	space        model.Space
	site, origin trace.Site
	disagrees    bool
}

func sideOf(p *rules.Pass, call *trace.Event, position model.Arg, statedDevice bool) side {
	s := side{pointer: call.Arg(position), site: call.ArgSite(position)}
	s.space, s.origin = program.SpaceOf(p.Reader, s.pointer)
	if s.site.IsOwn() && position != 0 {
		if container := containerBehind(p, s.site); container.space == model.DeviceMemory {
			s.space, s.origin, s.disagrees = model.DeviceMemory, container.declaration.OrElse(s.site), !statedDevice
			return s
		}
	}
	s.disagrees = (statedDevice && s.space.IsHost() || !statedDevice && s.space == model.DeviceMemory) &&
		isEvidence(p, s.pointer.Object, call)
	return s
}

// isEvidence reports whether what is known of an object holds at a use, and is this function's to report.
func isEvidence(p *rules.Pass, object *trace.Object, use *trace.Event) bool {
	if rules.WithinOneCallee(object.Site, use.Site) || use.Site.InCallee() && object.Space == model.UnknownSpace {
		return false
	}
	if object.Origin != nil && object.Origin.Guard.Contradicts(use.Guard) {
		return false
	}
	// A callee that chooses by a flag may well choose rightly for this kind of memory.
	for g := range use.Guard.All() {
		relation, _ := trace.RelationOf(g.Condition, g.Holds, 0)
		if g.Statement.InCallee() && !g.IsLoop() && g.Exit != trace.ByStop &&
			(g.Exit == trace.NoExit || !strings.ContainsAny(relation.Op, "<>")) {
			return false
		}
	}
	return !slices.ContainsFunc(p.Trace.Uses(object), func(e *trace.Event) bool {
		return e.Does(model.Registers) || e.Is(model.Advises)
	})
}

func offerDirection(p *rules.Pass, finding *rules.Finding, call *trace.Event, stated model.Direction, to, from side) {
	for _, s := range []side{to, from} {
		if address := s.site.Node.Uncast(); s.disagrees && address.IsOp(syntax.Unary, "&") && s.pointer.ElementType().IsPointer() {
			finding.Offer("Pass the pointer, not its address", rules.ReplaceSpan(s.site, address.Start, address.Kids[0].Start, ""))
			return
		}
	}
	if to.space == model.UnknownSpace || from.space == model.UnknownSpace {
		return
	}
	actual := model.Direction{FromDevice: !from.space.IsHost(), ToDevice: !to.space.IsHost()}
	changeKind := rules.Fix{Title: "Use " + actual.Name(), Edits: []rules.Edit{rules.Replace(call.ArgSite(call.Effect.Kind), actual.Name())}}
	if !to.disagrees || !from.disagrees || stated.FromDevice == stated.ToDevice || call.Effect.Source != 2 {
		finding.Add(changeKind)
		return
	}
	// Data flows into a device buffer before anything has used it, and out of it afterwards.
	device := to
	if from.space == model.DeviceMemory {
		device = from
	}
	filled := slices.ContainsFunc(p.Trace.Uses(device.pointer.Object), func(e *trace.Event) bool {
		return e.Seq < call.Seq && (e.Kind == trace.Launch || e.Kind == trace.Call)
	})
	swap := rules.Fix{Title: "Swap source and destination", Edits: []rules.Edit{rules.Replace(to.site, from.site.Text()), rules.Replace(from.site, to.site.Text())}}
	if filled == stated.FromDevice {
		finding.Add(swap).Add(changeKind)
	} else {
		finding.Add(changeKind).Add(swap)
	}
}
