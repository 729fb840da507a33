package kernel

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkMasks reports the collectives whose mask names the whole warp, though some of its lanes do not come or do not exist,
// and those whose mask names too few.
func checkMasks(p *rules.Pass, kernel *gpu.Kernel) {
	judged, isBlockBlamed := map[*trace.Value]bool{}, !p.IsKernel()
	for _, e := range p.Trace.Of(trace.Collective) {
		if !gpu.NamesEveryLane(e) {
			checkNarrowMask(p, kernel, e)
			checkStaleMask(p, e)
			continue
		}
		for g := range e.Guard.All() {
			isFirm := !g.Weak && g.Exit != trace.ByStop
			mayDiffer := isFirm && (g.Condition.Poly.Has(symbolic.Scattered) || kernel.HasPlace(g.Condition))
			if mayDiffer && !judged[g.Condition] && !rules.WithinOneCallee(g.Statement, e.Site) {
				judged[g.Condition] = checkAbsentLanes(p, kernel, e, g)
			}
		}
		isBlockBlamed = isBlockBlamed || gpu.OriginOf(e) == model.FromPartner && checkShortWarp(p, kernel, e)
	}
}

// checkAbsentLanes reports a condition that keeps lanes from a collective, if that does harm. Lanes that end instead are not waited for.
func checkAbsentLanes(p *rules.Pass, kernel *gpu.Kernel, e *trace.Event, g *trace.Guard) bool {
	origin, pairing, harm := gpu.OriginOf(e), gpu.InShuffle, "the values taken from the others are undefined"
	if g.Exit != trace.ByReturn && (othersWaitLater(p, e, g) || othersComeRound(e, g)) {
		pairing, harm = gpu.InWarp, "the warp may hang, or go on with undefined values"
	}
	takesNothing := pairing == gpu.InShuffle && origin == 0
	if takesNothing || hasEqualSides(p.Trace.Of(trace.Collective), g, func(other *trace.Event) bool { return other.Name == e.Name }) {
		return false
	}
	split, differs := gravestSplit(p, kernel, e, g, pairing)
	isOwn, _ := gpu.LoadsByLane(g.Condition)
	// A lane that is named by its number may be one that the data is known to let through.
	isNumbered := pairing == gpu.InShuffle && origin == model.FromNumber
	testsOwnData := isOwn && !g.Condition.Poly.Has(symbolic.Opaque) && !g.IsLoop()
	isByData := (testsOwnData || lanesShareOutRow(g)) && !isNumbered
	isShown := split.Arrives != "" && (!isNumbered || !split.Latent)
	if !differs || !isShown && !isByData {
		return false
	}
	example := ""
	if !split.Latent {
		example = fmt.Sprintf(" (thread %s does, thread %s does not)", split.Arrives, split.Misses)
	}
	condition := conditionSite(g)
	p.Report(e.Site, "The mask of %s names the whole warp, but only the lanes for which %s %s come to it%s: %s",
		e.Name, rules.Shown(condition.OutsideMacros()), holdsOrFails(g), example, harm).
		Related(condition.Own(), "This differs between the lanes of a warp").Related(e.Site, "The collective").
		HintIf(split.Latent && !isByData).StrictIf(split.Latent && !isByData && !splitsLastBlock(p, g))
	return true
}

// othersWaitLater reports whether the threads that a condition turns away go on to a barrier,
// or to another collective of the whole warp.
func othersWaitLater(p *rules.Pass, e *trace.Event, g *trace.Guard) bool {
	isForOthers := func(later *trace.Event) bool {
		return later.Seq > e.Seq && trace.CommonGuard(later.Guard, g) != g && g.Implies(later.Guard)
	}
	waitsAtBarrier := func(later *trace.Event) bool { return later.Scope >= model.Block && !later.Maybe && isForOthers(later) }
	waitsForWarp := func(later *trace.Event) bool { return gpu.NamesEveryLane(later) && isForOthers(later) }
	return slices.ContainsFunc(p.Trace.Of(trace.Barrier), waitsAtBarrier) || slices.ContainsFunc(p.Trace.Of(trace.Collective), waitsForWarp)
}

// checkNarrowMask reports the constant mask of a shuffle that lacks a lane. Only a kernel shows which lanes come.
// That of a vote may be meant to sift the votes.
func checkNarrowMask(p *rules.Pass, kernel *gpu.Kernel, e *trace.Event) {
	if gpu.OriginOf(e) == 0 || !p.IsKernel() {
		return
	}
	mask, isKnown := e.Args[0].Int()
	if !isKnown || uint32(mask) == 0 {
		return
	}
	if lane, found := kernel.LaneOutsideMask(e, uint32(mask)); found {
		p.Report(e.Site, "The mask %#x of %s leaves out lane %d, which takes part, so the result is undefined: a whole warp is 0xffffffff",
			mask, e.Name, lane).Related(e.Site, "The collective")
	}
}

func checkShortWarp(p *rules.Pass, kernel *gpu.Kernel, step *trace.Event) bool {
	for short := range kernel.ShortWarps(step) {
		size, block := short.Launch.Config.Block[0], fmt.Sprintf("has blocks of %d threads", short.Threads)
		if short.Latent {
			if block = "does not round its block up to whole warps"; !isComputed(size) {
				continue
			}
		}
		isExpected := !short.Latent || dividesWholeWarps(size) || countsPartialWarp(p.Trace, trace.BlockDim[0])
		p.Report(step.Site, "The launch %s %s, so the mask of %s names lanes that are not there: the values taken from them are undefined",
			rules.OnLine, block, step.Name).Related(short.Launch.Site.Own(), "The launch").
			Related(size.Uncast().Site.OutsideMacros(), "The block gets its size here").Related(step.Site, "The collective").StrictIf(!isExpected)
		return true
	}
	return false
}

// isComputed is false of a size that is simply given, and so may well be a multiple of 32.
func isComputed(size *trace.Value) bool {
	return slices.Contains([]string{"min", "/", ">>", trace.OpChoice}, size.Uncast().Op)
}

// dividesWholeWarps reports whether a size is rounded to whole warps, and then divided.
func dividesWholeWarps(size *trace.Value) bool {
	q, ok := gpu.QuotientOf(size)
	return ok && !q.Count.Poly.IsConstant() && q.Count.Poly.DivisibleBy(symbolic.Int(model.WarpSize))
}

// countsPartialWarp reports whether a kernel rounds up its number of warps, and so expects a short one.
func countsPartialWarp(kernel *trace.Trace, threads symbolic.Poly) bool {
	roundedUp := symbolic.Fold("/", threads.Plus(model.WarpSize-1), symbolic.Int(model.WarpSize)).Atom()
	return slices.ContainsFunc(kernel.Events, func(e *trace.Event) bool {
		return slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Poly.Any(roundedUp.Same) })
	})
}
