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
	if e.Kind != trace.Launch {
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

// checkOtherStreams finds work that reads what another stream writes, with nothing to order the two.
func checkOtherStreams(p *rules.Pass) {
	all := ownWork.Of(p)
	for _, consumer := range all {
		if consumer.choice != named || consumer.Kind == trace.Call {
			continue
		}
		for _, producer := range slices.Backward(near(all, consumer)) {
			if producer.Seq >= consumer.Seq || producer.choice != named || !areTwoStreams(producer, consumer) || producer.Guard.Contradicts(consumer.Guard) {
				continue
			}
			i := slices.IndexFunc(consumer.Args, func(v *trace.Value) bool { return isHandedOver(p, producer, consumer, v) })
			if i < 0 || p.Trace.Between(producer.Event, consumer.Event, mayOrder(p, producer, consumer)) || !p.Trace.Reaches(producer.Event, consumer.Event) {
				continue
			}
			buffer := consumer.ArgSite(model.Arg(i + 1))
			if consumer.Kind == trace.Launch {
				buffer = rules.LaunchArgSite(consumer.Event, i)
			}
			finding := p.Report(consumer.Site, "%s reads %s on %s, which does not wait for %s to write it %s: record an event there, and wait for it",
				consumer.name(), rules.Shown(buffer.Written()), rules.Shown(consumer.stream), rules.Shown(producer.stream), rules.OnLine).
				Related(producer.Site.Own(), "It is written here")
			offerWait(p, finding, producer.Event, consumer.Site)
			break
		}
	}
}

// mayOrder returns the test of whether an event may make some work on one stream wait for earlier work on another.
// Work on the default stream may, as blocking streams wait for it and are waited for by it.
func mayOrder(p *rules.Pass, producer, consumer work) func(*trace.Event) bool {
	waits := waitsFor(p, producer.Event)
	return func(e *trace.Event) bool {
		if followsEvent(e) {
			record := recordFor(p, e)
			isCircular := isOn(e, producer) || record != nil && isOn(record, consumer)
			return !isCircular && !isRecordedBefore(p, e, producer.Event)
		}
		isWork := e.Kind == trace.Launch || e.Does(model.Fills) || e.Does(model.RecordsEvent)
		return waits(e) || e.Does(model.BeginsCapture) || e.Does(model.EndsCapture) || isWork && !rules.UsesStream(e)
	}
}

// isOn reports whether a call is given the stream of some work.
func isOn(call *trace.Event, w work) bool {
	stream, _ := rules.StreamOf(call)
	return stream != nil && stream.Poly.Equal(w.value.Poly)
}

// areTwoStreams reports whether two streams are told apart by name or by a constant subscript, and are not known to be one.
func areTwoStreams(a, b work) bool {
	isPlain := func(w work) bool {
		n := w.stream.Node.Uncast()
		if n.Is(syntax.Index) && n.Kids[1].Is(syntax.Number) {
			n = n.Kids[0]
		}
		variable := program.Declaration(w.stream.At(n))
		return w.value != nil && (n.Is(syntax.Name) || n.Is(syntax.Field)) && program.InitialValue(variable) == nil
	}
	return isPlain(a) && isPlain(b) && !a.value.Poly.Equal(b.value.Poly) && program.Spelling(a.stream) != program.Spelling(b.stream)
}

// isHandedOver reports whether one piece of work writes what the next reads through a pointer.
// Two launches may share a buffer by parts, so one of the two must be a copy or fill, or their numbers must not differ.
func isHandedOver(p *rules.Pass, producer, consumer work, pointer *trace.Value) bool {
	if pointer.Object == nil || !pointer.Object.Stable || !producer.sharesData(consumer) || !writes(p, producer.Event, pointer) {
		return false
	}
	if consumer.Kind != trace.Launch {
		return consumer.Arg(consumer.Effect.Source) == pointer && !mayWorkOnAPart(producer, consumer)
	}
	isIt := func(v *trace.Value) bool { return v == pointer }
	return usesInKernel(p, consumer.Event, isIt, false) && !mayWorkOnAPart(consumer, producer) && !mayWorkOnAPart(producer, consumer)
}

// mayWorkOnAPart reports whether a launch is given an integer that the other work knows nothing of, which may be an offset.
func mayWorkOnAPart(launch, other work) bool {
	return launch.Kind == trace.Launch && slices.ContainsFunc(launch.Args, func(v *trace.Value) bool {
		isShared := func(o *trace.Value) bool {
			return o.Poly.Equal(v.Poly) || other.Kind != trace.Launch && !v.Poly.Is(0) && o.Type.IsInteger() && o.Poly.DivisibleBy(v.Poly)
		}
		return v.Type.IsInteger() && !slices.ContainsFunc(other.Args, isShared)
	})
}

// checkOwnStream finds a function that is given a stream, and works on its caller's memory on another that it has created and not made to wait.
func checkOwnStream(p *rules.Pass) {
	given := slices.IndexFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return holdsStream(p.Trace.Site(param)) })
	if given < 0 {
		return
	}
	stream := p.Trace.Tree.Params[given]
	for _, w := range ownWork.Of(p) {
		if w.choice != named || w.value == nil || model.Lookup(w.value.Uncast().Op).Action != model.CreatesStream {
			continue
		}
		i := slices.IndexFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return readsParameter(w, param) })
		if i < 0 {
			continue
		}
		ordersIt := func(e *trace.Event) bool { return isPlainWait(e) && !e.Guard.Contradicts(w.Guard) }
		isMeant := isSetAside(p.Trace, stream) || isUnderTestOfStream(w.Event) || program.Declaration(w.stream) == stream
		if !isMeant && !slices.ContainsFunc(p.Trace.Events[:w.Seq], ordersIt) {
			p.Report(w.Site, "%s reads %s on the new stream %s, which does not wait for the caller's work on %s: record an event there, and wait for it",
				w.name(), rules.Quote(p.Trace.Tree.Params[i].Text), rules.Shown(w.stream), rules.Quote(stream.Text)).Related(p.Trace.Site(stream), "The caller orders its work on this")
		}
		return
	}
}

// readsParameter reports whether work is given a parameter that points to constants, and is not an upload from it.
func readsParameter(w work, param *syntax.Node) bool {
	if direction, known := directionOf(w.Event); known && !direction.FromDevice || param.Type == nil {
		return false
	}
	return param.Type.Pointers > 0 && param.Type.Flags&syntax.Const != 0 && slices.Contains(w.buffers(), param.Text)
}
