package stream

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var readBeforeSync = &rules.Rule{
	ID: "read-before-sync", Summary: "The host, MPI or another stream uses a result before it has waited for it", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			return
		}
		for copied := range p.Trace.Doing(model.Copies) {
			if copied.Effect.Async {
				checkTarget(p, copied)
				checkSource(p, copied)
			}
		}
		for _, launch := range p.Trace.Of(trace.Launch) {
			for _, pointer := range writtenBy(p, launch) {
				if read := accessBeforeWait(p, launch, pointer, false); read != nil {
					finding := p.Report(read.Site, "%s is read while the kernel launched %s may still be writing it: wait for the kernel first",
						ownNameOf(p, read), rules.OnLine).
						Related(launch.Site.Own(), "The launch")
					offerWait(p, finding, launch, read.Site)
				}
			}
		}
		checkFetched(p)
		checkTimings(p)
		checkMessages(p)
		checkOtherStreams(p)
		checkOwnStream(p)
	},
}

// mayWait leaves out the unseen calls that only ask a stream or a container for what it holds, those that compute a number from numbers,
// and those of the standard library and MPI.
func mayWait(e *trace.Event) bool {
	if e.Kind != trace.Call || e.Followed || e.Traits&trace.Waits != 0 || e.Site.Node.Callee() == nil {
		return e.MayWait()
	}
	if isMPI(e) || model.LooksLikeOrdering(e.Name) {
		return !isMPI(e)
	}
	isArithmetic := len(e.Args) > 0 && !e.Site.Node.Outer().Parent.Is(syntax.Expression) && !slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return !v.Type.IsScalar() })
	return e.MayWait() && !isArithmetic && e.Site.Node.Callee().Scope != "std" && !isGetter(e.Site) && !isGetter(e.Site.Own())
}

// isGetter recognises a call that only gives a stream, a policy, or the address or the shape of a container.
func isGetter(call trace.Site) bool {
	callee := call.Node.Callee()
	if callee == nil || call.Node.Outer().Parent.Is(syntax.Expression) {
		return false
	}
	isAccessor := len(call.Node.Args()) == 0 && (model.Lookup(callee.Text).Is(model.Accessor) || model.GivesContents(callee.Text))
	return isAccessor || call.Node.Kids[0].Is(syntax.Field) && model.TellsShape(callee.Text) || isStream(call) || isPolicyOfHandle(call.Node)
}

func isMPI(call *trace.Event) bool { return strings.HasPrefix(call.Name, "MPI_") }

// writtenBy returns the managed and pinned memory that a launch writes.
func writtenBy(p *rules.Pass, launch *trace.Event) (written []*trace.Value) {
	isShared := func(v *trace.Value) bool {
		return v.Space() == model.ManagedMemory || v.Space() == model.PinnedMemory
	}
	managed := p.Trace.Managed
	if !slices.ContainsFunc(launch.Args, isShared) && len(managed) == 0 {
		return nil
	}
	kernel := p.KernelOf(launch)
	if kernel == nil {
		return nil
	}
	for _, access := range kernel.Of(trace.Access) {
		pointer := program.Binding{Event: launch, Host: p.Trace}.Pointer(kernel, access.Object)
		if i := slices.IndexFunc(managed, func(v *trace.Value) bool { return v.Object.Site.Node == access.Object.Site.Node }); i >= 0 {
			pointer = managed[i]
		}
		if access.Write && isShared(pointer) && !slices.Contains(written, pointer) {
			written = append(written, pointer)
		}
	}
	return written
}

// accessBeforeWait returns the host's first read, or write, of the memory that some work may still be using.
func accessBeforeWait(p *rules.Pass, work *trace.Event, pointer *trace.Value, isWrite bool) *trace.Event {
	if p.Trace.InCapture(work) {
		return nil // it runs only when the graph is launched
	}
	waits := waitsFor(p, work)
	first := func(events iter.Seq[*trace.Event]) *trace.Event {
		for e := range events {
			touchesIt := e.Kind == trace.Access && e.Write == isWrite && e.Object == pointer.Object
			if !touchesIt || rules.WithinOneCallee(work.Site, e.Site) || e.Guard.Contradicts(work.Guard) {
				continue
			}
			if work.Kind == trace.Launch && isApartFromKernel(p, work, e) {
				continue
			}
			// A loop that polls the memory is itself a wait, and another part of the buffer may be long done.
			mayBeAPart := !pointer.Offset().Is(0) || isWrite && !coversAll(work, pointer)
			if isPoll(p, e) || mayBeAPart && !e.Args[0].Poly.Equal(pointer.Poly) {
				return nil
			}
			if p.Trace.Reaches(work, e) {
				return e
			}
		}
		return nil
	}
	if access := first(p.Trace.Until(work, waits)); access != nil {
		return access
	}
	return first(slices.Values(nextPassBefore(p, work, pointer, waits)))
}

// nextPassBefore returns what a loop's next pass does before it waits or comes to some work again, if each pass uses the same memory.
func nextPassBefore(p *rules.Pass, work *trace.Event, pointer *trace.Value, waits func(*trace.Event) bool) []*trace.Event {
	const longest = 2000
	loop := work.Loop
	if loop == nil || loop.Last-loop.First > longest || pointer.Object == nil {
		return nil
	}
	isSameMemory := pointer.Object.Stable && !loop.Changes(pointer.Poly) && !loop.Holds(cmp.Or(pointer.Object.Origin, p.Trace.Events[0]))
	if !isSameMemory || !loop.Guard.Implies(work.Guard) || slices.ContainsFunc(p.Trace.Events[work.Seq+1:loop.Last+1], waits) {
		return nil
	}
	start := p.Trace.Events[loop.First:work.Seq]
	if wait := slices.IndexFunc(start, waits); wait >= 0 {
		start = start[:wait]
	}
	// A branch may be for the first pass alone.
	return slices.DeleteFunc(slices.Clone(start), func(e *trace.Event) bool {
		for g := range e.Guard.Since(trace.CommonGuard(e.Guard, loop.Guard)) {
			if !g.IsLoop() && g.Exit != trace.ByStop {
				return true
			}
		}
		return false
	})
}

// ownNameOf names the memory of an access. For one in a callee that is the function's argument, since the finding stands at the call.
func ownNameOf(p *rules.Pass, access *trace.Event) string {
	for _, call := range p.Trace.Of(trace.Call) {
		if !call.Followed || call.Site.InCallee() || !isEnteredAt(access.Site.Frame, call.Site) || len(call.Site.Node.Args()) != len(call.Args) {
			continue
		}
		if i := slices.IndexFunc(call.Args, func(v *trace.Value) bool { return v.Object == access.Object }); i >= 0 {
			arg := call.Site.At(call.Site.Node.Args()[i]).Written()
			return rules.Shown(arg.At(program.Buffer(arg.Node)))
		}
	}
	return rules.BufferOf(access)
}

func isEnteredAt(frame *trace.Frame, call trace.Site) bool {
	return frame.Caller.Node != nil && (frame.Caller == call || isEnteredAt(frame.Caller.Frame, call))
}

// isPoll reports whether an access is volatile, or is the test of a loop that queues no work.
func isPoll(p *rules.Pass, access *trace.Event) bool {
	loop := access.Site.Node.Statement()
	isInLoop := func(w work) bool { return loop.Holds(w.Site.Own().Node) }
	isTest := loop.Is(syntax.While) || loop.Is(syntax.DoWhile)
	return gpu.IsVolatile(access) || isTest && !slices.ContainsFunc(ownWork.Of(p), isInLoop)
}

// isApartFromKernel reports whether the host reads a field that a kernel does not write, or from the place where the kernel's count ends.
func isApartFromKernel(p *rules.Pass, launch, read *trace.Event) bool {
	kernel := p.KernelOf(launch)
	if field := read.Site.Node; field.Is(syntax.Field) {
		return !slices.ContainsFunc(kernel.Of(trace.Access), func(e *trace.Event) bool {
			written := e.Args[0].Members()
			mayCoverIt := written == "." || slices.ContainsFunc(strings.Split(written, "."), func(name string) bool {
				return syntax.HasName(read.Site.Text(), name)
			})
			return e.Write && mayCoverIt
		})
	}
	return read.Loop != nil && slices.ContainsFunc(read.Loop.Counters, func(c *trace.Counter) bool {
		isStart := func(arg *trace.Value) bool { return arg.Poly.Equal(c.Start.Poly) }
		return c.Op == "+" && !c.Start.Poly.IsConstant() && read.Args[0].Offset().Equal(c.Head.Poly) && slices.ContainsFunc(launch.Args, isStart)
	})
}

func coversAll(copied *trace.Event, pointer *trace.Value) bool {
	bytes := copied.Arg(copied.Effect.Bytes)
	return bytes != nil && pointer.Object.Bytes != nil && bytes.Poly.Equal(pointer.Object.Bytes.Poly)
}

// waitsFor returns the test of whether the host may wait for some work at an event.
func waitsFor(p *rules.Pass, work *trace.Event) func(*trace.Event) bool {
	stream, _ := rules.StreamOf(work)
	return func(e *trace.Event) bool {
		other, _ := rules.StreamOf(e)
		elsewhere := e.Does(model.Waits) && stream != nil && other != nil && !stream.Poly.Equal(other.Poly) &&
			!stream.Poly.Add(other.Poly).Has(symbolic.Data) && !isSpelledAlike(work, e)
		if e.Does(model.Waits) && isRecordedBefore(p, e, work) {
			return false
		}
		// The other stream may have been made to wait for this one.
		return (mayWait(e) || mayRunAlgorithm(p, e)) && (!elsewhere || p.Trace.Between(work, e, followsEvent))
	}
}

// recordFor returns where the event that a wait is for was last recorded, if nothing unseen can have recorded it since.
func recordFor(p *rules.Pass, wait *trace.Event) *trace.Event {
	const farthest = 200
	event := wait.Arg(wait.Effect.Event)
	if event == nil || event.Poly.Has(symbolic.Data|symbolic.Iteration) && !wait.ArgSite(wait.Effect.Event).Node.Is(syntax.Name) {
		return nil
	}
	for _, e := range slices.Backward(p.Trace.Events[max(0, wait.Seq-farthest):wait.Seq]) {
		if recorded := e.Arg(e.Effect.Event); e.Does(model.RecordsEvent) && recorded != nil && recorded.Poly.Equal(event.Poly) {
			if e.Loop == wait.Loop && wait.Guard.Implies(e.Guard) {
				return e
			}
			break
		}
		if e.Kind == trace.Call && !e.Followed && e.Traits&(trace.UsesCUDA|trace.Unseen) != 0 && !isGetter(e.Site) {
			break
		}
	}
	return nil
}

// isRecordedBefore reports whether a wait after some work is for an event that was recorded before that work was queued.
func isRecordedBefore(p *rules.Pass, wait, work *trace.Event) bool {
	record := recordFor(p, wait)
	return record != nil && record.Seq < work.Seq && work.Seq < wait.Seq
}

func isSpelledAlike(a, b *trace.Event) bool {
	_, first := rules.GivenStream(a)
	_, second := rules.GivenStream(b)
	return program.Spelling(first) == program.Spelling(second)
}

func followsEvent(e *trace.Event) bool { return e.Does(model.FollowsEvent) }

func offerWait(p *rules.Pass, finding *rules.Finding, work *trace.Event, read trace.Site) {
	// Wait before the outermost statement that holds the read but not the work.
	statement := read.Own().Node.Statement()
	for statement.Parent != nil && !statement.Parent.Holds(work.Site.Own().Node) {
		statement = statement.Parent
	}
	if !statement.Parent.Is(syntax.Block) || statement.Holds(work.Site.Own().Node) || p.Trace.InCapture(work) {
		return
	}
	wait := "cudaDeviceSynchronize()"
	if stream, site := rules.StreamOf(work); stream != nil && site.IsOwn() && rules.IsVisibleAt(site.Node, stream, statement) {
		wait = "cudaStreamSynchronize(" + site.Text() + ")"
	}
	if text, needs, ok := p.CheckedStatement(statement, wait); ok {
		finding.Offer("Wait with "+wait, append([]rules.Edit{rules.OnStatement(p.Trace.Site(statement), diag.InsertBefore, text)}, needs...)...)
	}
}
