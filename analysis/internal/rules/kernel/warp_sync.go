package kernel

import (
	"maps"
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

var warpSync = &rules.Rule{
	ID: "warp-sync", Summary: "A warp is taken to run in lockstep, or a mask names lanes that are not there",
	Severity: diag.Warning, Formerly: "missing-barrier",
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		checkMasks(p, kernel)
		if !p.Trace.Dialect.Platform().Lockstep {
			checkLockstep(p, kernel)
		}
	},
}

func checkLockstep(p *rules.Pass, kernel *gpu.Kernel) {
	betweenWarps, blamed := maps.Clone(reportedRaces.Of(p)), map[*trace.Event]bool{}
	matters := func(c gpu.Conflict) bool {
		return reliesOnLockstep(p, c) && !kernel.MayRepeat(c, betweenWarps[c.Second.Object]) && barrierWouldHelp(kernel, c)
	}
	report := func(race gpu.Race) {
		if isJudgedInCaller(p, race) {
			return
		}
		why := ""
		if race.MayBeOneWarp = false; isBound(race.Conflict) {
			why = ", as volatile does not keep the lanes in step"
		} else if race.Vote != nil {
			why = ", as " + race.Vote.Name + " orders no memory"
		}
		noteRace(p, race)
		blamed[race.First], blamed[race.Second] = true, true
		reportRace(p, race, "__syncwarp()"+why).HintIf(isBound(race.Conflict) && !lanesMayPart(p, race))
	}
	for race := range kernel.Races(model.Warp, matters) {
		report(race)
	}
	for _, c := range kernel.Exchanges() {
		if !blamed[c.First] && !blamed[c.Second] && matters(c) {
			report(gpu.Race{Conflict: c, NextPass: c.Around != nil})
		}
	}
}

// isBound reports whether volatile holds the compiler to the order of two accesses.
func isBound(c gpu.Conflict) bool { return gpu.IsVolatile(c.First) && gpu.IsVolatile(c.Second) }

// reliesOnLockstep is false of a read and a later write that the same lanes make in a straight line, which no compiler or GPU reorders.
func reliesOnLockstep(p *rules.Pass, c gpu.Conflict) bool {
	switch {
	case c.First.Scratch || c.Second.Scratch, isForOldGPUs(c.Second):
		return false
	case c.Vote != nil && (isBound(c) || strings.Contains(p.Symbol.Text, "__threadfence")):
		return false // the vote keeps the lanes in step, and the compiler keeps to the order
	case c.First.Write:
		return !c.Second.Write || gpu.Clears(c.First) && c.First.Path != c.Second.Path
	}
	loop, isStraight := c.First.CommonLoop(c.Second), c.Second.Path.IsOn(c.First.Path)
	mayBeInTwoPasses := c.Around != nil || loop != nil && (!isStraight || !slices.ContainsFunc(p.Trace.Of(trace.Barrier), loop.Holds))
	return mayBeInTwoPasses || !isStraight && c.Second.Args[0].Poly.Equal(c.First.Args[0].Poly)
}

// lanesMayPart reports whether a write may come late although it is volatile: the function has a barrier of the warp elsewhere,
// or only some lanes write, in code for GPUs on which the others need not wait for them.
func lanesMayPart(p *rules.Pass, race gpu.Race) bool {
	picksLanes := func(step *trace.Path) bool {
		return step.Condition != nil && step.Condition.Poly.Has(symbolic.Thread|symbolic.Scattered)
	}
	isSynced := func(e *trace.Event) bool { return strings.HasSuffix(e.Name, "_sync") }
	waitsElsewhere := slices.ContainsFunc(p.Trace.Of(trace.Barrier), func(e *trace.Event) bool { return e.Scope == model.Warp })
	isBySome := slices.ContainsFunc(race.First.Path.Since(race.First.Path.Common(race.Second.Path)), picksLanes)
	return race.First.Write && (waitsElsewhere || isBySome && slices.ContainsFunc(p.Trace.Of(trace.Collective), isSynced))
}

// isForOldGPUs reports whether an access is in the #else of a test for a later architecture: there the warps run in step.
func isForOldGPUs(access *trace.Event) bool {
	for branch := access.Site.Node.Enclosing(syntax.If); branch != nil; branch = branch.Enclosing(syntax.If) {
		if strings.Contains(branch.Text, "__CUDA_ARCH__") && !branch.Kid(1).Holds(access.Site.Node) && strings.Contains(branch.Text, ">") {
			return true
		}
	}
	return false
}
