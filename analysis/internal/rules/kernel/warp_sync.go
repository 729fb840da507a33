package kernel

import (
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
		if p.Trace.Dialect.Platform().Lockstep {
			return
		}
		matters := func(c gpu.Conflict) bool {
			return reliesOnLockstep(c) && !racedObjects.Of(p)[c.Second.Object] && barrierWouldHelp(kernel, c)
		}
		for race := range kernel.Races(model.Warp, matters) {
			reportLanes(p, race, "")
		}
		for _, exchange := range kernel.Exchanges() {
			if !matters(exchange.Conflict) {
				continue
			}
			race := gpu.Race{Conflict: exchange.Conflict, NextPass: exchange.Around != nil}
			if exchange.Vote == nil {
				reportLanes(p, race, "")
			} else if !isBound(exchange.Conflict) && !strings.Contains(p.Symbol.Text, "__threadfence") {
				reportLanes(p, race, ", as "+exchange.Vote.Name+" orders no memory")
			}
		}
	},
}

func reportLanes(p *rules.Pass, race gpu.Race, why string) {
	if isJudgedInCaller(p, race) {
		return
	}
	race.MayBeOneWarp = false
	racedObjects.Of(p)[race.Second.Object] = true
	if isBound(race.Conflict) {
		why = ", as volatile does not keep the lanes in step"
	}
	reportRace(p, race, "__syncwarp()"+why).HintIf(isBound(race.Conflict) && !lanesHaveParted(p, race))
}

// isBound reports whether volatile holds the compiler to the order of two accesses.
func isBound(c gpu.Conflict) bool { return gpu.IsVolatile(c.First) && gpu.IsVolatile(c.Second) }

// reliesOnLockstep is false of a read and a later write that the same lanes make in a straight line, which no compiler or GPU reorders.
func reliesOnLockstep(c gpu.Conflict) bool {
	switch {
	case c.First.Scratch || c.Second.Scratch, isForOldGPUs(c.Second):
		return false
	case c.First.Write:
		return !c.Second.Write || gpu.Clears(c.First) && c.First.Path != c.Second.Path
	}
	return c.First.CommonLoop(c.Second) != nil || !c.Second.Path.IsOn(c.First.Path) && c.Second.Args[0].Poly.Equal(c.First.Args[0].Poly)
}

// lanesHaveParted reports whether only some lanes write, in code for GPUs on which the others need not wait for them.
func lanesHaveParted(p *rules.Pass, race gpu.Race) bool {
	picksLanes := func(step *trace.Path) bool {
		return step.Condition != nil && step.Condition.Poly.Has(symbolic.Thread|symbolic.Scattered)
	}
	isSynced := func(e *trace.Event) bool { return strings.HasSuffix(e.Name, "_sync") || e.Name == "__syncwarp" }
	return race.First.Write && slices.ContainsFunc(race.First.Path.Since(race.First.Path.Common(race.Second.Path)), picksLanes) &&
		(slices.ContainsFunc(p.Trace.Of(trace.Collective), isSynced) || slices.ContainsFunc(p.Trace.Of(trace.Barrier), isSynced))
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
