package memory

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var pitchMisuse = &rules.Rule{
	ID: "pitch-misuse", Summary: "The pitch of an allocation in rows is taken for a count of elements, or is ignored",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for call := range p.Trace.Doing(model.Allocates) {
			if hasPitch(call.Object) && call.Arg(call.Effect.Height) != nil {
				width, height := call.Arg(call.Effect.Width).Poly, call.Arg(call.Effect.Height).Poly
				pitched{p, call, call.Object, call.Object.Pitch.Poly.Atom(), width, height}.check()
			}
		}
		for launch := range p.Own(trace.Launch) {
			checkStoredPitch(p, launch)
		}
	},
}

func hasPitch(object *trace.Object) bool {
	return object != nil && object.Pitch != nil && object.Pitch.Poly.Atom() != nil
}

// checkStoredPitch looks at a launch that is given a buffer and its pitch, which another function has put in members or globals.
func checkStoredPitch(p *rules.Pass, launch *trace.Event) {
	for i, pitch := range launch.Args {
		name := rules.LaunchArgSite(launch, i).Written().Node.Uncast()
		if name.Is(syntax.Field) {
			name = name.Kids[1]
		}
		atom := pitch.Uncast().Poly.Atom()
		if atom == nil || atom.Has(symbolic.Opaque) || !strings.Contains(strings.ToLower(name.Text), "pitch") {
			continue
		}
		for _, pointer := range launch.Args {
			if allocation := allocationWithPitch(p, pointer, name.Text); allocation != nil {
				rows := pitched{Pass: p, object: pointer.Object, pitch: atom}
				if finding := rows.checkLaunch(launch, false); finding != nil {
					finding.Related(allocation.Site, "The pitch comes from here")
				}
			}
		}
	}
}

// allocationWithPitch returns the call that allocates a member or global, if nothing else sets the one beside it that gets the pitch.
func allocationWithPitch(p *rules.Pass, pointer *trace.Value, pitch string) *trace.Event {
	if pointer.Object == nil || pointer.Object.Variable == nil {
		return nil
	}
	origin := cmp.Or(program.OriginOf(p.Reader, pointer), program.FieldOrigin(p.Reader, pointer))
	if !hasPitch(origin) || !syntax.HasName(origin.Origin.ArgSite(origin.Origin.Effect.Pitch).Text(), pitch) {
		return nil
	}
	if !program.IsSetOnce(p.Reader, pointer.Object.Variable, pitch) {
		return nil
	}
	return origin.Origin
}

// pitched is an allocation of rows. Their width is in bytes.
type pitched struct {
	*rules.Pass
	allocation    *trace.Event
	object        *trace.Object
	pitch         *symbolic.Atom
	width, height symbolic.Poly
}

func (r pitched) check() {
	uses := slices.DeleteFunc(slices.Clone(r.Trace.Uses(r.object)), func(e *trace.Event) bool {
		return e == r.allocation || e.Kind == trace.Call || rules.WithinOneCallee(r.allocation.Site, e.Site)
	})
	pointsInto := func(v *trace.Value) bool { return v.Object == r.object }
	for _, launch := range r.Trace.Of(trace.Launch) {
		isInStruct := !slices.ContainsFunc(launch.Args, pointsInto) &&
			slices.ContainsFunc(launch.Args, func(arg *trace.Value) bool { return arg.OrFieldIs(pointsInto) })
		if isInStruct && !rules.WithinOneCallee(r.allocation.Site, launch.Site) {
			uses = append(uses, launch)
		}
	}
	// Code that never uses the pitch treats the memory as flat throughout, which works.
	padded := slices.IndexFunc(uses, r.stepsByPitch)
	isMixed := padded >= 0 && r.mayHavePadding()
	for _, use := range uses {
		var finding *rules.Finding
		if use.Kind == trace.Launch {
			finding = r.checkLaunch(use, isMixed)
		} else if use.Kind == trace.API && isMixed {
			finding = r.checkCall(use)
		}
		if finding != nil {
			finding.Related(r.allocation.Site, "The pitch comes from here")
		}
	}
}

func (r pitched) isPitch(atom *symbolic.Atom) bool { return atom.Same(r.pitch) }

func (r pitched) holdsPitch(v *trace.Value) bool { return v != nil && v.Poly.Any(r.isPitch) }

// stepsByPitch reports whether a use finds the allocation's rows by their pitch.
func (r pitched) stepsByPitch(use *trace.Event) bool {
	if use.Kind != trace.Launch {
		return r.holdsPitch(use.Arg(r.pitchOf(use)))
	}
	kernel, accesses := r.accessesOf(use)
	return slices.ContainsFunc(accesses, func(access *trace.Event) bool {
		return byteOffset(program.Binding{Event: use}, kernel, access.Args[0]).Any(r.isPitch)
	})
}

// pitchOf returns where a call is told the allocation's pitch, or 0.
func (r pitched) pitchOf(call *trace.Event) model.Arg {
	if source := call.Arg(call.Effect.Source); source != nil && source.Object == r.object {
		return call.Effect.SourcePitch
	}
	return call.Effect.Pitch
}

// mayHavePadding is false if the code tests the pitch, or if the rows are known to need none.
func (r pitched) mayHavePadding() bool {
	const alignment = 512
	comparesPitch := func(e *trace.Event) bool {
		return symbolic.IsComparison(e.Name) && slices.ContainsFunc(e.Args, r.holdsPitch)
	}
	return !r.width.DivisibleBy(symbolic.Int(alignment)) && !r.height.Is(1) && !slices.ContainsFunc(r.Trace.Of(trace.Test), comparesPitch)
}

// accessesOf returns what a launch's kernel does to the allocation.
func (r pitched) accessesOf(launch *trace.Event) (kernel *trace.Trace, accesses []*trace.Event) {
	if kernel = r.KernelOf(launch); kernel == nil {
		return nil, nil
	}
	binding := program.Binding{Event: launch, Host: r.Trace}
	for _, access := range kernel.Of(trace.Access) {
		pointer := binding.Pointer(kernel, access.Object)
		if pointer != nil && pointer.Object == r.object && !binding.Refutes(kernel, access.Guard) {
			accesses = append(accesses, access)
		}
	}
	return kernel, accesses
}

func (r pitched) checkLaunch(launch *trace.Event, isMixed bool) *rules.Finding {
	kernel, accesses := r.accessesOf(launch)
	binding, name := program.Binding{Event: launch, Host: r.Trace}, rules.LaunchName(launch)
	for _, access := range accesses {
		site := argumentSite(launch, binding.Pointer(kernel, access.Object))
		if size := r.scaleOfPitch(binding, kernel, access.Args[0]); size > 1 {
			return r.Report(site, "%s steps through %s by the pitch in elements of %d bytes, but the pitch counts bytes: add it to a char pointer",
				name, rules.BufferOf(access), size).Related(access.Site, "The kernel uses it here")
		}
		if isMixed && r.stepsByWidth(byteOffset(binding, kernel, access.Args[0])) {
			return r.Report(site, "%s finds the rows of %s by their width, but they are padded to the pitch: pass the pitch and step by it",
				name, rules.BufferOf(access)).Related(access.Site, "The kernel uses it here")
		}
	}
	return nil
}

// scaleOfPitch returns the size of the elements of the pointer to which an address adds a multiple of the pitch, or 0.
func (r pitched) scaleOfPitch(launch program.Binding, kernel *trace.Trace, address *trace.Value) int64 {
	isOfPitch := func(term symbolic.Term) bool { return slices.ContainsFunc(term.Atoms, r.isPitch) }
	for ; address.From() != nil; address = address.From() {
		base := address.From()
		isStep := address.Op == "[]" || address.Op == "+"
		if !isStep || !base.Type.IsPointer() || !slices.ContainsFunc(launch.Resolve(kernel, address.Poly.Sub(base.Poly)).Terms(), isOfPitch) {
			continue
		}
		if size, known := elementSize(launch, kernel, base).Int(); known {
			return size
		}
	}
	return 0
}

// elementSize returns the size of what a kernel's pointer points to. In a template the launch may tell it.
func elementSize(launch program.Binding, kernel *trace.Trace, pointer *trace.Value) symbolic.Poly {
	size, param := pointer.Type.Element().Size(), pointer.Object.Param
	if !size.IsConstant() && param > 0 && size.Equal(kernel.Params[param-1].Type.Element().Size()) {
		return launch.Pointer(kernel, pointer.Object).Type.Element().Size()
	}
	return size
}

// byteOffset returns how far into its object a kernel's address lies, in terms of the launch.
func byteOffset(launch program.Binding, kernel *trace.Trace, address *trace.Value) symbolic.Poly {
	declared := address.Type.Element().Size().Atom()
	return launch.Resolve(kernel, address.ByteOffset().Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		return elementSize(launch, kernel, address), declared != nil && atom.Same(declared)
	}))
}

// stepsByWidth reports whether an offset in bytes holds a row's number times the width, and no pitch.
func (r pitched) stepsByWidth(offset symbolic.Poly) bool {
	if offset.Any(r.isPitch) {
		return false
	}
	return offset.Any(func(row *symbolic.Atom) bool {
		isPosition := row.Has(symbolic.Thread | symbolic.Block | symbolic.Iteration)
		rest := offset.Sub(r.width.Mul(row.Poly()))
		return isPosition && len(rest.Terms()) > 0 && len(rest.Terms()) < len(offset.Terms())
	})
}

func (r pitched) checkCall(call *trace.Event) *rules.Finding {
	if bytes := call.Arg(call.Effect.Bytes); bytes != nil && bytes.Poly.Equal(r.width.Mul(r.height)) {
		return r.Report(call.Site, "'%s' treats the rows as if they were packed, but they are padded to the pitch: use its 2D form", call.Name)
	}
	position := r.pitchOf(call)
	if given := call.Arg(position); given == nil || !given.Poly.Equal(r.width) {
		return nil
	}
	site := call.ArgSite(position)
	finding := r.Report(site, "'%s' is given the width of the rows for their pitch, but they are padded", call.Name)
	if address := r.allocation.ArgSite(r.allocation.Effect.Pitch); site.IsOwn() && address.IsOwn() && address.Node.IsOp(syntax.Unary, "&") {
		pitch := address.At(address.Node.Kids[0])
		if address.Node.Enclosing(syntax.Block).Holds(site.Node) && r.Trace.KeepsValue(pitch.Node, site.Node.Start) {
			finding.Offer("Pass "+rules.Shown(pitch), rules.Replace(site, pitch.Text()))
		}
	}
	return finding
}
