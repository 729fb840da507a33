package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkOtherStreams finds work on memory that another stream may still be using, with nothing to order the two.
func checkOtherStreams(p *rules.Pass) {
	all := ownWork.Of(p)
	for _, second := range all {
		if second.choice != named || second.Kind == trace.Call {
			continue
		}
		for _, first := range slices.Backward(near(all, second)) {
			if first.choice == named && areTwoStreams(first, second) && checkHandOver(p, first, second) {
				break
			}
		}
	}
}

// checkHandOver reports whether it has found some work to come too soon after other work, of the same pass of a loop or the one before.
func checkHandOver(p *rules.Pass, first, second work) bool {
	isOfLastPass := first.Seq > second.Seq
	loop := first.CommonLoop(second.Event)
	if isOfLastPass && loop == nil || first.Guard.Contradicts(second.Guard) {
		return false
	}
	var verb, pending string
	i := slices.IndexFunc(second.Args, func(pointer *trace.Value) bool {
		if pointer.Object == nil || !pointer.Object.Stable || isOfLastPass && loop.Changes(pointer.Poly) {
			return false
		}
		verb, pending = conflictOn(p, first, second, pointer)
		return verb != "" && (!isOfLastPass || verb == "overwrites")
	})
	if i < 0 || p.Trace.Between(first.Event, second.Event, mayOrder(p, first, second)) || !p.Trace.Reaches(first.Event, second.Event) {
		return false
	}
	buffer := second.ArgSite(model.Arg(i + 1))
	if second.Kind == trace.Launch {
		buffer = rules.LaunchArgSite(second.Event, i)
	}
	finding := p.Report(second.Site, "%s %s %s on %s, which does not wait for %s to %s it %s: record an event there, and wait for it",
		second.name(), verb, rules.Shown(buffer.Written()), rules.Shown(second.stream), rules.Shown(first.stream), pending, rules.OnLine).
		Related(first.Site.Own(), "The other stream uses it here")
	if !isOfLastPass {
		offerWait(p, finding, first.Event, second.Site)
	}
	return true
}

// conflictOn says what later work does through a pointer, and what earlier work must have done by then. Both are "" if the order does not matter.
func conflictOn(p *rules.Pass, first, second work, pointer *trace.Value) (verb, pending string) {
	isIt := func(v *trace.Value) bool { return v != nil && v.Object == pointer.Object && v.Poly.Equal(pointer.Poly) }
	switch {
	case !slices.ContainsFunc(first.Args, isIt):
	case second.Does(model.Frees):
		if first.Kind == trace.Launch || first.Does(model.Copies) {
			return "frees", "finish with"
		}
	case mayWorkOnAPart(first, second) || mayWorkOnAPart(second, first):
	case first.Kind == trace.Launch && second.Kind == trace.Launch && (skipsStart(p, first, isIt) || skipsStart(p, second, isIt)):
	case writes(p, first.Event, pointer) && reads(p, second, isIt):
		return "reads", "write"
	case second.Kind == trace.Launch || skipsStart(p, first, isIt):
	case writes(p, second.Event, pointer) && reads(p, first, isIt):
		return "overwrites", "read"
	}
	return "", ""
}

// skipsStart reports whether a kernel leaves out the first elements of a buffer, as one for the interior of a domain does beside work on its halo.
func skipsStart(p *rules.Pass, w work, isIt func(*trace.Value) bool) bool {
	if w.Kind != trace.Launch || p.KernelOf(w.Event) == nil {
		return false
	}
	kernel, binding := p.KernelOf(w.Event), program.Binding{Event: w.Event, Host: p.Trace}
	const places = symbolic.Thread | symbolic.Block
	return !slices.ContainsFunc(kernel.Of(trace.Access), func(access *trace.Event) bool {
		if !isIt(binding.Pointer(kernel, access.Object)) {
			return false
		}
		for g := range access.Guard.All() {
			if test, ok := trace.RelationOf(g.Condition, g.Holds, places); ok && test.Op[0] == '>' && test.Left.Poly.Has(places) {
				return false
			}
		}
		offset := access.Args[0].Offset()
		return offset.Equal(offset.Part(places | symbolic.Iteration | symbolic.Data))
	})
}

func reads(p *rules.Pass, w work, isIt func(*trace.Value) bool) bool {
	if w.Kind == trace.Launch {
		return usesInKernel(p, w.Event, isIt, false)
	}
	return isIt(w.Arg(w.Effect.Source))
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

// mayWorkOnAPart reports whether a launch is given an integer that the other work knows nothing of, which may be an offset into a shared buffer.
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
