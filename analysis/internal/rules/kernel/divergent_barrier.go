package kernel

import (
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var divergentBarrier = &rules.Rule{
	ID: "divergent-barrier", Summary: "Only some threads of a block reach a barrier", Severity: diag.Warning,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		blamed := map[*trace.Value]bool{}
		// A condition is blamed once, at the surest barrier that it guards.
		barriers := slices.DeleteFunc(slices.Concat(p.Trace.Of(trace.Barrier), p.Trace.Of(trace.Access)), func(e *trace.Event) bool { return !needsWholeBlock(e) })
		for _, isMaybe := range []bool{false, true} {
			for _, barrier := range barriers {
				if barrier.Maybe != isMaybe {
					continue
				}
				checkRisingCount(p, barrier, blamed)
				checkAbsentBlocks(p, kernel, barrier, blamed)
				if g, split := gravestCondition(p, kernel, barrier, blamed); g != nil {
					blamed[g.Condition] = true
					reportDivergence(p, barrier, g, split).StrictIf(branchesMeet(p, kernel, barrier, g)).HintIf(isCalledOptional(barrier))
				}
			}
		}
	},
}

// checkAbsentBlocks reports a condition that keeps whole blocks from a barrier of the grid, which waits even for those that have ended.
func checkAbsentBlocks(p *rules.Pass, kernel *gpu.Kernel, barrier *trace.Event, blamed map[*trace.Value]bool) {
	for g := range barrier.Guard.All() {
		isFirm := !g.Weak && g.Exit != trace.ByStop
		if !gpu.PicksBlocks(barrier, g) || !isFirm || blamed[g.Condition] {
			continue
		}
		for split := range kernel.Splits(barrier, g, gpu.InBlock) {
			if split.Arrives != "" && !split.Latent {
				blamed[g.Condition] = true
				p.Report(barrier.Site, "Only the blocks for which %s %s reach this barrier of the grid (block %s does, %s does not): the kernel hangs",
					rules.Shown(conditionSite(g).OutsideMacros()), holdsOrFails(g), split.Arrives, split.Misses).
					Related(conditionSite(g).Own(), "This differs between blocks")
			}
		}
	}
}

// gravestCondition returns the latest that is sure to keep some threads from a barrier, or else the latest that may, or nil.
func gravestCondition(p *rules.Pass, kernel *gpu.Kernel, barrier *trace.Event, blamed map[*trace.Value]bool) (gravest *trace.Guard, how gpu.Split) {
	for g := range barrier.Guard.All() {
		isOthers := blamed[g.Condition] || rules.WithinOneCallee(g.Statement, barrier.Site)
		if g.Weak || g.Exit == trace.ByStop || isOthers {
			continue
		}
		if !g.Condition.Poly.Has(symbolic.Scattered) && !kernel.HasPlace(g.Condition) && !testsOwnResult(p, g) {
			continue
		}
		switch split, differs := gravestSplit(p, kernel, barrier, g, gpu.InBlock); {
		case differs && !split.Latent && (gravest == nil || g.Exit != trace.ByReturn):
			return g, split
		case differs && gravest == nil:
			gravest, how = g, split
		}
	}
	return gravest, how
}

// needsWholeBlock is true of a barrier, and of a collective such as a block's reduction, which has barriers inside.
func needsWholeBlock(e *trace.Event) bool {
	isBarrier := e.Kind == trace.Barrier && (!e.Maybe || e.Traits&trace.HasBlockBarrier != 0)
	return e.Scope >= model.Block && (isBarrier || e.Scratch && !e.Maybe)
}

// isCalledOptional reports whether a comment beside a barrier says that nothing rests on it.
func isCalledOptional(barrier *trace.Event) bool {
	text := barrier.Site.Frame.Symbol.Text
	line, _ := syntax.CutLine(text[min(len(text), int(barrier.Site.Node.End)):])
	_, comment, _ := strings.Cut(strings.ToLower(line), "//")
	return strings.Contains(comment, "optional") || strings.Contains(comment, "performance")
}

// gravestSplit judges a condition over all visible launches. What it returns is Latent unless the fault is certain.
func gravestSplit(p *rules.Pass, kernel *gpu.Kernel, barrier *trace.Event, g *trace.Guard, pairing gpu.Pairing) (gravest gpu.Split, differs bool) {
	for split := range kernel.Splits(barrier, g, pairing) {
		isOnlyNamed := barrier.Kind != trace.Collective && !g.Condition.Poly.Has(symbolic.Thread|symbolic.Scattered)
		isInDoubt := split.Latent || split.Arrives == "" || isOnlyNamed
		if isInDoubt && assertsWholeBlocks(p, split.Launch, g) {
			continue
		}
		isPlain := func() bool {
			return endsWithinABlock(p, barrier, split, g) || pairing == gpu.InBlock && picksSomeThreads(p, kernel, split, g)
		}
		if split.Latent = barrier.Maybe || isInDoubt && !isPlain(); !split.Latent {
			return split, true
		}
		gravest, differs = split, true
	}
	return gravest, differs
}

// branchesMeet reports whether whole warps take the two sides of an if, which have as many barriers each. The hardware only counts arrivals.
func branchesMeet(p *rules.Pass, kernel *gpu.Kernel, barrier *trace.Event, g *trace.Guard) bool {
	if !hasEqualSides(p.Trace.Events, g, func(e *trace.Event) bool { return needsWholeBlock(e) && !e.Maybe }) {
		return false
	}
	split, differs := gravestSplit(p, kernel, barrier, g, gpu.InWarp)
	return !differs || split.Latent || !g.Condition.Poly.Has(symbolic.ThreadX|symbolic.Scattered)
}

// hasEqualSides reports whether a condition is that of an if whose two branches have equally many events that match, and some.
func hasEqualSides(events []*trace.Event, g *trace.Guard, matches func(*trace.Event) bool) bool {
	statement := g.Statement
	if !statement.Node.Is(syntax.If) || statement.Node.Kid(2) == nil {
		return false
	}
	var onSide [2]int
	for _, e := range events {
		site := e.Site
		for site.Frame != nil && site.Frame != statement.Frame {
			site = site.Frame.Caller
		}
		for side := range onSide {
			if site.Node != nil && statement.Node.Kids[side+1].Holds(site.Node) && matches(e) {
				onSide[side]++
			}
		}
	}
	return onSide[0] > 0 && onSide[0] == onSide[1]
}

func reportDivergence(p *rules.Pass, barrier *trace.Event, g *trace.Guard, split gpu.Split) *rules.Finding {
	isSureToWait := !barrier.Maybe && g.Exit != trace.ByReturn
	certain, example := !split.Latent || isSureToWait && testsOwnData(p, g), ""
	if !split.Latent && split.Arrives != "" {
		example = fmt.Sprintf(" (thread %s reaches it, thread %s does not)", split.Arrives, split.Misses)
	}
	condition, what := conditionSite(g), "barrier"
	if barrier.Scratch {
		what = "collective of the block"
	}
	if g.Exit != trace.ByReturn {
		return p.Report(barrier.Site, "Only the threads for which %s %s reach this %s%s: the block may hang, or go on with shared data that is not ready",
			rules.Shown(condition.OutsideMacros()), holdsOrFails(g), what, example).
			Related(condition.Own(), "This differs between the threads of a block").Related(barrier.Site, "The barrier").
			HintIf(!certain).StrictIf(!certain && (!splitsLastBlock(p, g) || !fillsShared(p, g)))
	}
	// Threads that have returned no longer hold a barrier up, so the harm is in the shared data that they leave unwritten.
	harmful := (barrier.Scratch || fillsShared(p, g)) && g.Condition.Poly.Has(symbolic.Block)
	owesOthers := func() bool { return barrier.Scratch || handsOnShared(p, g) && !sendsColumnsAway(p, g) }
	if isOwn, _ := gpu.LoadsByLane(g.Condition); isOwn && !barrier.Maybe && owesOthers() {
		certain, harmful = true, true
	}
	return p.Report(condition, "Threads that return here never reach the %s %s%s, and leave their part of the block's shared work undone",
		what, rules.OnLine, example).
		Related(barrier.Site.Own(), "The barrier").HintIf(!certain).StrictIf(!harmful || !certain && !splitsLastBlock(p, g))
}

// fillsShared reports whether the threads for which a condition holds each write their own part of shared memory.
func fillsShared(p *rules.Pass, g *trace.Guard) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool {
		return e.Write && e.Object.Space == model.SharedMemory && e.Args[0].Poly.Has(symbolic.Thread) && e.Guard.Implies(g)
	})
}

// sendsColumnsAway reports whether the threads share out shared memory along y, and yet all those of a column test the same data.
func sendsColumnsAway(p *rules.Pass, g *trace.Guard) bool {
	for part := range g.Condition.Parts() {
		if part.Op == trace.OpLoad && len(part.Args) > 0 && part.Args[0].Poly.Has(symbolic.ThreadY) {
			return false
		}
	}
	return slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool {
		return e.Object.Space == model.SharedMemory && e.Args[0].Poly.Has(symbolic.ThreadY)
	})
}

// splitsLastBlock reports whether a condition bounds a global index by an argument: it is there because the data may end within a block.
func splitsLastBlock(p *rules.Pass, g *trace.Guard) bool {
	relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
	if !ok || !strings.HasPrefix(relation.Op, "<") {
		return false
	}
	indexes, _ := gpu.GlobalIndexesIn(relation.Left.Poly)
	isWholeBlock := func(index gpu.GlobalIndex) bool {
		return index.Width.Equal(trace.BlockDim[index.ThreadAxis]) || index.Width.IsConstant()
	}
	return slices.ContainsFunc(indexes, isWholeBlock) && p.Trace.IsInputValue(relation.Right.Poly)
}

func holdsOrFails(g *trace.Guard) string {
	// For the flag of "while (!done)", the loop's whole test is quoted.
	if g.Holds || g.IsLoop() && conditionSite(g).Node != g.Condition.Site.Node {
		return "holds"
	}
	return "fails"
}

// conditionSite returns where a guard's statement spells its condition.
func conditionSite(g *trace.Guard) trace.Site {
	condition := g.Condition.Site
	if condition.Node == nil || condition.InCallee() || !g.Statement.Node.Holds(condition.Node) {
		return g.Statement.At(conditionOf(g.Statement.Node))
	}
	return condition
}

func conditionOf(statement *syntax.Node) *syntax.Node {
	if statement.Is(syntax.For) && statement.Kids[1] != nil {
		return statement.Kids[1]
	}
	return statement.Kid(0).OrOpaque()
}
