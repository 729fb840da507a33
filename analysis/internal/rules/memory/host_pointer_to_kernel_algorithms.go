package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkAlgorithms finds the host memory that is given to an algorithm of CUB, or to one of Thrust's that is told to run on the device.
func checkAlgorithms(p *rules.Pass) {
	for call := range p.Own(trace.Call) {
		if len(call.Args) < 2 || !slices.ContainsFunc(call.Args, mayBeOnHost) || !runsOnDevice(call) {
			continue
		}
		for i, pointer := range call.Args {
			if !mayBeOnHost(pointer) {
				continue
			}
			site := call.ArgSite(model.Arg(i + 1))
			if origin, isHost := pageableOrigin(p, pointer, call); isHost && isPointerAsWritten(site, pointer) {
				reportHostArgument(p, call.Name, site, origin)
				break
			}
		}
	}
}

// checkContainersInAlgorithms does the same for the iterators that Thrust is given, which the trace does not follow.
func checkContainersInAlgorithms(p *rules.Pass) {
	body, found := hostBody(p, func() bool {
		return strings.Contains(p.Symbol.Text, model.ThrustQualifier) && slices.ContainsFunc(p.Symbol.Refs, model.GivesContents)
	})
	if !found {
		return
	}
	for n := range body.Node.All() {
		if !hasDevicePolicy(n) {
			continue
		}
		for _, arg := range n.Args()[1:] {
			if container := containerBehind(p, body.At(arg)); container.space.IsPageable() && !container.mayBePinned(p) {
				reportHostArgument(p, n.Callee().Text, body.At(arg), container.declaration.OrElse(body.At(arg)))
				break
			}
		}
	}
}

func reportHostArgument(p *rules.Pass, algorithm string, arg, origin trace.Site) {
	p.Report(arg, "%s runs on the device, but %s is host memory, %s: it fails with an illegal address", rules.Quote(algorithm), rules.Shown(arg), unreachable).
		Related(origin, "This is host memory").Related(arg, "It is passed here")
}

func mayBeOnHost(pointer *trace.Value) bool {
	return pointer.Object != nil && pointer.MayHoldHostPointer()
}

// runsOnDevice leaves out a call of CUB that only asks for the size of its storage, and those that take tables on the host.
func runsOnDevice(call *trace.Event) bool {
	callee := call.Site.Node.Callee()
	if callee == nil || callee.Scope == "" || !model.Member(callee.Scope, callee.Text).Is(model.RunsKernels) || len(call.Site.Node.Args()) != len(call.Args) {
		return false
	}
	if callee.Scope != "thrust" {
		storage := call.Args[0]
		return !storage.IsNull() && storage.Op != trace.OpChoice && !strings.HasPrefix(callee.Text, "Multi") && !isOnlyAssignedLater(call)
	}
	return hasDevicePolicy(call.Site.Node)
}

func isThrustAlgorithm(call *syntax.Node) bool {
	callee := call.Callee()
	return callee != nil && callee.Scope == "thrust" && model.Member(callee.Scope, callee.Text).Is(model.RunsKernels)
}

// hasDevicePolicy recognises a call of an algorithm of Thrust that is told to run on the device.
func hasDevicePolicy(call *syntax.Node) bool {
	if !isThrustAlgorithm(call) || len(call.Args()) < 2 {
		return false
	}
	for n := range call.Args()[0].All() {
		if n.Is(syntax.Name) && model.PolicyNamed(n.Scope, n.Text) == model.OnDevice {
			return !model.NamesIterator(call.Callee().Text)
		}
	}
	return false
}

// isOnlyAssignedLater reports whether the storage is a pointer that the function goes on to allocate.
func isOnlyAssignedLater(call *trace.Event) bool {
	storage := call.Site.At(call.Site.Node.Args()[0])
	for n := range call.Site.Frame.Tree.Body.All() {
		if n.Start > storage.Node.End && n.IsOp(syntax.Unary, "&") && program.Spelling(storage.At(n.Kids[0])) == program.Spelling(storage) {
			return true
		}
	}
	return false
}

func isPointerAsWritten(arg trace.Site, v *trace.Value) bool {
	return v.Type.IsPointer() || arg.Node.Uncast().IsOp(syntax.Unary, "&")
}
