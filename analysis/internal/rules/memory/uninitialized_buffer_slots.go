package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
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
	mayMask := func(e *trace.Event) bool {
		return e.Kind == trace.Test && slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Poly.Has(symbolic.Thread) })
	}
	for e := range p.Trace.Until(read, mayMask) {
		switch {
		case !e.Guard.Implies(read.Guard), e.Kind == trace.Barrier, e.Kind == trace.Access && !e.Scratch:
			return 0
		case e.Kind == trace.Collective:
			return lanesOfStep(e)
		}
	}
	return 0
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

// checkSetInOneBlock finds shared memory that only the first block sets, as under a test of the global index for 0, and that all blocks use.
func checkSetInOneBlock(p *rules.Pass, object *trace.Object) {
	if object.Dynamic || p.Trace.Escapes(object) {
		return
	}
	var pick *trace.Guard
	var first *trace.Event
	for _, use := range p.Trace.Uses(object) {
		isSet := use.Write && !use.Atomic && (first == nil || first.Site.Node != use.Site.Node)
		switch g := firstBlockTest(use); {
		case use.Followed:
		case use.Kind != trace.Access || use.Maybe || use.Scratch:
			return
		case isSet && g != nil:
			pick = g
		case isSet && first == nil:
			return
		case first == nil && pick != nil && !mayBeForOneBlock(use):
			first = use
		}
	}
	hasSeveralBlocks := func(launch program.Binding) bool { return !launch.Config.Grid[0].Poly.Is(1) }
	if launches := p.AllBindings(); first != nil && (len(launches) == 0 || slices.ContainsFunc(launches, hasSeveralBlocks)) {
		p.Report(first.Site, "Each block has its own %s, but only the first block sets it, under %s: the others use whatever it held",
			rules.Quote(object.Site.Node.Text), rules.Shown(pick.Condition.Site)).Related(pick.Condition.Site, "Only the first block passes this test")
	}
}

// firstBlockTest returns the condition by which only block 0 comes to an event, or nil.
func firstBlockTest(e *trace.Event) *trace.Guard {
	for g := range e.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Block)
		if !ok || g.Weak || relation.Op != "==" || !relation.Right.Poly.Is(0) {
			continue
		}
		if index := relation.Left.Poly; index.Equal(trace.GlobalIdx(0)) || index.Equal(trace.BlockIdx[0]) {
			return g
		}
	}
	return nil
}

// mayBeForOneBlock reports whether a condition on the way to an event may pick one block.
func mayBeForOneBlock(e *trace.Event) bool {
	for g := range e.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Block)
		isBoundByCount := ok && relation.Op == "<" && !relation.Right.Poly.IsConstant() && !relation.Right.Poly.Has(symbolic.BlockSize)
		if g.Condition.Poly.Has(symbolic.Block) && !isBoundByCount {
			return true
		}
	}
	return false
}
