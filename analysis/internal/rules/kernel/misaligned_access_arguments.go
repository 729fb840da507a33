package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkMisalignedArguments reports a pointer that the host casts at an offset which its new type does not allow, and that a kernel uses.
func checkMisalignedArguments(p *rules.Pass) {
	for launch := range p.Own(trace.Launch) {
		if !slices.ContainsFunc(launch.Args, func(arg *trace.Value) bool { return arg.OrFieldIs(isMisaligned) }) {
			continue
		}
		if kernel := p.KernelOf(launch); kernel != nil {
			reportMisalignedArguments(p, program.Binding{Event: launch, Host: p.Trace}, kernel)
		}
	}
}

func reportMisalignedArguments(p *rules.Pass, launch program.Binding, kernel *trace.Trace) {
	for _, access := range kernel.Of(trace.Access) {
		pointer := launch.Pointer(kernel, access.Object)
		if pointer == nil || !isMisaligned(pointer) || launch.Refutes(kernel, access.Guard) {
			continue
		}
		element, used := pointer.Type.Element(), access.Args[0].Type.Element().Alignment()
		if isRecast := used != 0 && used != element.Alignment(); isRecast || testsAddress(access) {
			continue
		}
		isSoInCall := func(b program.Binding) bool {
			given := b.Pointer(kernel, access.Object)
			return given != nil && isMisaligned(given)
		}
		if !slices.ContainsFunc(p.Bindings(launch.Event), isSoInCall) {
			continue // the callers make up for the offset
		}
		p.Report(pointer.Site.OrElse(launch.Site),
			"The offset of this %s in bytes is %d more than a multiple of %d, so %s fails with a misaligned address: round it up",
			rules.Quote(element.String()), pointer.ByteOffset().Constant()%element.Alignment(), element.Alignment(), rules.LaunchName(launch.Event)).
			Related(access.Site, "The access is made here")
	}
}

// isMisaligned reports whether a pointer is off by a known number of bytes, if its buffer starts on any boundary.
func isMisaligned(pointer *trace.Value) bool {
	if pointer.Object == nil || !pointer.Type.IsPointer() || pointer.Offset().Is(0) {
		return false
	}
	alignment, offset := pointer.Type.Element().Alignment(), pointer.ByteOffset()
	isOff := alignment > 1 && offset.Constant()%alignment > 0
	return isOff && offset.Sub(symbolic.Int(offset.Constant())).DivisibleBy(symbolic.Int(alignment))
}

func testsAddress(access *trace.Event) bool {
	for g := range access.Guard.All() {
		takesRemainder := g.Condition.Poly.Any(func(a *symbolic.Atom) bool { return a.Op() == "%" || a.Op() == "&" })
		if takesRemainder && g.Condition.Poly.SharesUnknown(access.Object.Base) {
			return true
		}
	}
	return false
}
