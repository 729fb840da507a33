package stream

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkTimings finds the time between two events being asked for before the device has come to the second.
func checkTimings(p *rules.Pass) {
	for _, timing := range p.Trace.Of(trace.API) {
		if !timing.Is(model.TimesEvents) || len(timing.Args) == 0 {
			continue
		}
		stop := timing.Args[len(timing.Args)-1]
		for _, e := range slices.Backward(p.Trace.Events[:timing.Seq]) {
			if mayWait(e) {
				break
			}
			if event := e.Arg(e.Effect.Event); e.Does(model.RecordsEvent) && event != nil && event.Poly.Equal(stop.Poly) {
				reportTiming(p, e, timing)
				break
			}
		}
	}
}

func reportTiming(p *rules.Pass, record, timing *trace.Event) {
	// Code that looks at the status itself may be polling.
	isPolled := timing.Site.Node.Enclosing(syntax.While, syntax.DoWhile) != nil && !timing.Discarded && !p.Trace.ReportsFailureOf(timing)
	if isPolled || rules.WithinOneCallee(record.Site, timing.Site) || !p.Trace.Reaches(record, timing) || usesDeviceContainer(p, record, timing) {
		return
	}
	event := timing.ArgSite(model.Arg(len(timing.Args))).Written()
	finding := p.Report(timing.Site, "The time is read before %s, recorded %s, is known to have passed: the call fails with cudaErrorNotReady",
		rules.Shown(event), rules.OnLine).Related(record.Site.Own(), "It is recorded here")
	statement := timing.Site.Own().Node.Statement()
	if !event.IsOwn() || rules.HasEffects(event.Node) || !statement.Parent.Is(syntax.Block) {
		return
	}
	wait := "cudaEventSynchronize(" + event.Text() + ")"
	if text, needs, ok := p.CheckedStatement(statement, wait); ok {
		finding.Offer("Wait with "+wait, append([]rules.Edit{rules.OnStatement(p.Trace.Site(statement), diag.InsertBefore, text)}, needs...)...)
	}
}

// usesDeviceContainer reports whether the code between two events names one of Thrust's containers, which waits when it is read.
func usesDeviceContainer(p *rules.Pass, from, to *trace.Event) bool {
	for n := range p.Trace.Tree.Body.All() {
		if n.Is(syntax.Name) && from.Site.Own().Node.End <= n.Start && n.End <= to.Site.Own().Node.Start && isDeviceRange(p.Reader, p.Trace.Site(n), 0) {
			return true
		}
	}
	return false
}

// checkMessages finds the buffers that MPI is told to send while the device may still be writing them.
func checkMessages(p *rules.Pass) {
	for send := range p.Own(trace.Call) {
		if !isMPI(send) || len(send.Args) < 2 || !model.Lookup(send.Name).Is(model.SendsBuffer) {
			continue
		}
		position := model.Arg(1)
		if send.Args[0].Uncast().Text == model.SentInPlace {
			position++
		}
		buffer := send.Arg(position)
		for _, writer := range slices.Backward(p.Trace.UsesNear(buffer.Object, send)) {
			isPending := writer.Kind == trace.Launch || writer.Effect.Async && !buffer.Space().IsPageable()
			if writer.Seq > send.Seq || !isPending || writer.Guard.Contradicts(send.Guard) || !writes(p, writer, buffer) ||
				p.Trace.Between(writer, send, waitsFor(p, writer)) || !p.Trace.Reaches(writer, send) {
				continue
			}
			finding := p.Report(send.Site, "'%s' sends %s while the work queued %s may still be writing it, and MPI waits for no stream: wait for that work first",
				send.Name, rules.Shown(send.ArgSite(position)), rules.OnLine).Related(writer.Site.Own(), "It is written here")
			offerWait(p, finding, writer, send.Site)
			break
		}
	}
}

// writes reports whether a copy, fill or launch is seen to write where a pointer leads.
func writes(p *rules.Pass, e *trace.Event, pointer *trace.Value) bool {
	isIt := func(v *trace.Value) bool { return v != nil && v.Object == pointer.Object && v.Poly.Equal(pointer.Poly) }
	if received := model.ReceivedAt(e.Name); received > 0 {
		return isIt(e.Arg(received))
	} else if e.Kind != trace.Launch {
		return (e.Does(model.Copies) || e.Does(model.Fills)) && isIt(e.Arg(e.Effect.Pointer))
	}
	return usesInKernel(p, e, isIt, true)
}

func usesInKernel(p *rules.Pass, launch *trace.Event, isIt func(*trace.Value) bool, isWrite bool) bool {
	kernel, binding := p.KernelOf(launch), program.Binding{Event: launch, Host: p.Trace}
	return kernel != nil && slices.ContainsFunc(kernel.Of(trace.Access), func(access *trace.Event) bool {
		return access.Write == isWrite && isIt(binding.Pointer(kernel, access.Object)) && !binding.Refutes(kernel, access.Guard)
	})
}
