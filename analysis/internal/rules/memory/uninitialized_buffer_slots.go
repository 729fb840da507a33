package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkSpareSlots finds a reduction or a histogram in a shared array that has more slots than the block has threads or warps to fill them.
func checkSpareSlots(p *rules.Pass, array *trace.Object) {
	reads, writes := usesOfSlots(p, array)
	isAddedTo := slices.ContainsFunc(p.Trace.Uses(array), func(use *trace.Event) bool { return use.Atomic })
	const mostReads = 16
	for _, read := range reads[:min(len(reads), mostReads)] {
		lanes := lanesPooled(p, read)
		if !isAddedTo && lanes == 0 && !isFoldedIn(read) {
			continue
		}
		// A value that another thread folds in need not come to the result, which is thread 0's.
		spare, found := p.Kernel().PastWrites(read, writes, !isAddedTo && lanes == 0)
		if !found || lanes > 0 && spare.Written >= lanes {
			continue
		}
		p.Report(read.Site, "The launch %s has blocks of %d threads, which set only the first %d elements of %s, but element %d is used too, and shared memory does not start at zero",
			rules.OnLine, spare.Threads, spare.Written, rules.Quote(array.Site.Node.Text), spare.At).
			Related(spare.Launch.Site.Own(), "The launch").Related(writes[0].Site, "It is set here").Related(read.Site, "It is read here")
		return
	}
}

// usesOfSlots returns the accesses of an array in which each thread or warp fills the slot of its number, and nothing else can.
func usesOfSlots(p *rules.Pass, array *trace.Object) (reads, writes []*trace.Event) {
	if array.Dynamic || array.Bytes == nil || p.Trace.Escapes(array) {
		return nil, nil
	}
	for _, use := range p.Trace.Uses(array) {
		switch {
		case use.Followed:
		case use.Kind != trace.Access || use.Maybe || use.Scratch || use.Atomic && !use.Is(model.Sums):
			return nil, nil
		case use.Atomic:
		case !use.Write:
			reads = append(reads, use)
		case use.Args[0].Offset().Has(symbolic.Iteration | symbolic.Data | symbolic.Opaque):
			return nil, nil
		default:
			writes = append(writes, use)
		}
	}
	if len(writes) == 0 {
		return nil, nil
	}
	return reads, writes
}

// isFoldedIn recognises the last element in "sum += s[i]" and "s[t] = max(s[t], s[t + k])".
func isFoldedIn(read *trace.Event) bool {
	store := read.Site.Node.Statement().Kid(0)
	if !store.Is(syntax.Assign) || !store.Kids[1].Holds(read.Site.Node) {
		return false
	}
	return store.Text == "+=" || store.Text == "=" && buildsOn(read.Site.At(store.Kids[1]), read.Site.At(store.Kids[0]))
}

// lanesPooled returns how many lanes bring together the values that they read, straight after each has read the slot of its number. It is 0 if none do.
func lanesPooled(p *rules.Pass, read *trace.Event) int64 {
	slot := read.Args[0].Offset()
	isLane := slot.Equal(trace.ThreadIdx[0]) || slot.Atom() != nil && (slot.Atom().Op() == "%" || slot.Atom().Op() == "&")
	if !isLane || !slot.Has(symbolic.Thread) {
		return 0
	}
	for e := range p.Trace.Until(read, testsThread) {
		switch {
		case !e.Guard.Implies(read.Guard), e.Kind == trace.Barrier, e.Kind == trace.Access && !e.Scratch:
			return 0
		case e.Kind == trace.Collective && mayLeaveOutLanes(p, read, e):
			return 0
		case e.Kind == trace.Collective:
			return lanesOfStep(e)
		}
	}
	return 0
}

func testsThread(e *trace.Event) bool {
	return e.Kind == trace.Test && slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Poly.Has(symbolic.Thread) })
}

// mayLeaveOutLanes reports whether there is a choice between a read and the step of a reduction, or a test of the thread in the step's loop.
func mayLeaveOutLanes(p *rules.Pass, read, step *trace.Event) bool {
	site := step.Site
	for site.Frame != read.Site.Frame && site.Frame.Caller.Node != nil {
		site = site.Frame.Caller
	}
	if site.Frame != read.Site.Frame || site.Node.End < read.Site.Node.End {
		return true
	}
	between := site.Frame.Symbol.Text[read.Site.Node.End:site.Node.End]
	isInOwnLoop := step.Loop != nil && !step.Loop.Holds(read)
	return strings.Contains(between, "?") || syntax.HasName(between, "if") || isInOwnLoop && p.Trace.HasAny(step.Loop.First, step.Loop.Last+1, testsThread, trace.Test)
}

// lanesOfStep returns how many lanes the first step of a reduction by shuffles pairs up, or 0.
func lanesOfStep(step *trace.Event) int64 {
	// A second argument, of the class or of the call, is the number of lanes that count.
	if call := step.Site.Text(); strings.Contains(call, "WarpReduce<") && !strings.Contains(call, ",") {
		return model.WarpSize
	}
	if hasWidth := len(step.Args) > 2; hasWidth && !step.Args[2].Poly.Is(model.WarpSize) || gpu.OriginOf(step) != model.FromPartner || !gpu.NamesEveryLane(step) {
		return 0
	}
	distance := step.Args[1].Uncast()
	if counter := distance.Counter(); counter != nil {
		distance = counter.Start
	}
	first, _ := distance.Int()
	return 2 * first
}
