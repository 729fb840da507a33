package kernel

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var missingBarrier = &rules.Rule{
	ID: "missing-barrier", Summary: "Memory is written by one thread of a block and used by another with no barrier between",
	Severity: diag.Warning, Fixable: true, Formerly: "missing-barrier",
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		for race := range kernel.Races(model.Block, func(c gpu.Conflict) bool { return barrierWouldHelp(kernel, c) }) {
			if isJudgedInCaller(p, race) || racesAcrossBlocks(p, kernel, race.Conflict) {
				continue
			}
			noteRace(p, race)
			reportRace(p, race, "__syncthreads()").Offer("Add __syncthreads()", addBarriers(p, race.Conflict)...)
		}
		checkSignals(p, kernel)
	},
}

// reportedRaces holds those on each object.
var reportedRaces = rules.Fact[map[*trace.Object][]gpu.Conflict]{Compute: func(*rules.Pass) map[*trace.Object][]gpu.Conflict {
	return map[*trace.Object][]gpu.Conflict{}
}}

func noteRace(p *rules.Pass, race gpu.Race) {
	races := reportedRaces.Of(p)
	for _, object := range slices.Compact([]*trace.Object{race.First.Object, race.Second.Object}) {
		races[object] = append(races[object], race.Conflict)
	}
}

// barrierWouldHelp is false of conflicts that are harmless, another function's business, or in need of an atomic instead.
func barrierWouldHelp(kernel *gpu.Kernel, c gpu.Conflict) bool {
	a, b := c.First, c.Second
	inOnePass := c.Around == nil
	isUpdate := !a.Write && a.Site == b.Site
	isCalleesOwn := inOnePass && rules.WithinOneCallee(a.Site, b.Site) && (a.Object.Site.InCallee() || kernel.IsCallers(a.Object))
	if isUpdate && inOnePass || isCalleesOwn || isOnlyOfUseToWriter(a, b) || isStopFlag(a, b) {
		return false
	}
	if a.Stored == nil || b.Stored == nil {
		return true
	}
	// Threads that fill a tile and its border often copy some elements twice.
	mayStoreTheSame := a.Stored.Poly.Equal(b.Stored.Poly) || a.Stored.Poly.Has(symbolic.Data) && b.Stored.Poly.Has(symbolic.Data)
	return !mayStoreTheSame
}

// isOnlyOfUseToWriter reports whether what a read gives matters to no thread but the one that later writes there.
func isOnlyOfUseToWriter(read, write *trace.Event) bool {
	if read.Write || read.Site.InCallee() {
		return false
	}
	for g := range write.Guard.Since(trace.CommonGuard(read.Guard, write.Guard)) {
		r, isRelation := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		if isRelation && r.Op == "==" && r.Left.Poly.Equal(trace.ThreadIdx[0]) && g.Exit == trace.NoExit && !g.Statement.InCallee() {
			return onlyDecides(read.Site.Node, g.Statement.Node)
		}
	}
	return false
}

// onlyDecides reports whether a value decides nothing but whether a branch is run.
func onlyDecides(value, branch *syntax.Node) bool {
	test := value.Enclosing(syntax.If)
	if test == nil || !test.Kid(0).Holds(value) || test.Parent != branch.Parent || branch.Kid(2) != nil {
		return false
	}
	rest := test.Parent.Kids[slices.Index(test.Parent.Kids, test)+1:]
	return onlyLeaves(test) && test.Parent.Enclosing(syntax.Block) == nil &&
		!slices.ContainsFunc(rest, func(n *syntax.Node) bool { return n != branch && !n.Is(syntax.Decls) })
}

func onlyLeaves(test *syntax.Node) bool {
	return test.Kid(1).Is(syntax.Return) || test.Kid(1).Is(syntax.Block) && test.Kid(1).Kid(0).Is(syntax.Return)
}

// isStopFlag reports whether threads only look at a global flag to leave early, once another has raised it.
func isStopFlag(read, write *trace.Event) bool {
	if read.Write || read.Object.Space == model.SharedMemory || write.Stored == nil || !write.Stored.Poly.Is(1) {
		return false
	}
	test := read.Site.Node.Enclosing(syntax.If)
	return test != nil && test.Kid(0).Holds(read.Site.Node) && onlyLeaves(test)
}

// isJudgedInCaller reports whether a race is on a parameter, and a caller that knows more of that memory follows the call.
// A helper that other files use with shared memory answers for its own barriers.
func isJudgedInCaller(p *rules.Pass, race gpu.Race) bool {
	param := race.Second.Object.Param
	if param == 0 || p.IsKernel() {
		return false
	}
	standsAlone := race.Scope == model.Block && !restsOnArguments(p, race.First) && !restsOnArguments(p, race.Second)
	contexts, _ := p.InContexts()
	return slices.ContainsFunc(contexts, func(context *trace.Trace) bool {
		if context.Call == nil || param > len(context.Call.Args) {
			return false
		}
		given := context.Call.Args[param-1].Object
		if given == nil {
			return false
		}
		knowsMore := given.Site.Node.Is(syntax.Var) && given.Param == 0 || context.Caller.Kernel
		isElsewhere := context.Caller.Function.File != p.Symbol.File && given.Space == model.SharedMemory && standsAlone
		return given.Local || context.Call.Followed && knowsMore && !isElsewhere
	})
}

// restsOnArguments reports whether the caller has a say in which threads make an access.
func restsOnArguments(p *rules.Pass, access *trace.Event) bool {
	for g := range access.Guard.All() {
		if g.Condition.Poly.Has(symbolic.Thread) && !g.IsLoop() && p.Trace.IsInputValue(g.Condition.Poly) {
			return true
		}
	}
	return false
}

func reportRace(p *rules.Pass, race gpu.Race, barrier string) *rules.Finding {
	first, second := race.First, race.Second
	when := rules.OnLine
	if race.NextPass {
		when += " in another pass of the loop"
	}
	if first.Scratch && second.Scratch {
		if first == second {
			when = "of the loop's previous pass"
		}
		dependsOnPolicy := !p.IsKernel() && model.OnlyMovesData(first.Name) && model.OnlyMovesData(second.Name)
		return relateCallees(race, p.Report(second.Site, "Slower warps may still be using %s for the collective %s: add __syncthreads() before it is used again",
			arrayName(second), when).Related(first.Site.Own(), "It is used here").HintIf(dependsOnPolicy))
	}
	one, other, element := "thread "+race.FirstThread, "Thread "+race.SecondThread, racedElement(second, race.Element)
	if !race.IsPlaced {
		one, other, element = "another", "One thread", "an element of "+arrayName(second)
	}
	if second.Scratch {
		one, other, element = "a thread", "This collective", arrayName(second)
	}
	harm := fmt.Sprintf("which %s writes %s, with no barrier between", one, when)
	switch {
	case first.Scratch:
		harm = fmt.Sprintf("which slower warps may still be using for the collective %s", when)
	case !first.Write && race.NextPass && race.Around == nil:
		harm = fmt.Sprintf("which %s reads %s, with no barrier between", one, when)
	case !first.Write:
		harm = fmt.Sprintf("which %s may still be reading %s", one, when)
	}
	if first.Args[0].Overlays(second.Args[0]) {
		harm += ", through another member of the union"
	}
	isBroadcast := first.Write && !first.Args[0].Poly.Has(symbolic.Thread|symbolic.Scattered)
	finding := p.Report(second.Site, "%s %ss %s, %s%s: add %s", other, rules.VerbOf(second), element, harm, settingsText(race.Settings), barrier).
		Related(first.Site.Own(), "Other threads %s here", rules.VerbOf(first)).
		StrictIf(isBroadcast && race.MayBeOneWarp) // kernels for one warp commonly share a value with no barrier
	if race.Skipped != nil {
		finding.Related(race.Skipped.Statement.Own(), "The block may skip this branch, and its barrier")
	}
	return relateCallees(race, finding)
}

// relateCallees points to those accesses of a race that are made in another function.
func relateCallees(race gpu.Race, finding *rules.Finding) *rules.Finding {
	for _, access := range slices.Compact([]*trace.Event{race.First, race.Second}) {
		if access.Site.InCallee() {
			finding.Related(access.Site, "The %s is made here", rules.VerbOf(access))
		}
	}
	return finding
}

func racedElement(access *trace.Event, element gpu.Element) string {
	isArray := access.Object.Bytes != nil || access.Object.Dynamic
	declared := access.Object.Element
	size := access.Args[0].Type.Element().Size()
	isRetyped := declared != nil && size.IsConstant() && !declared.Size().Equal(size)
	switch {
	case !isArray && access.Args[0].Members() != ".":
		return rules.BufferOf(access)
	case !isArray && access.Args[0].Op == "[]" && element.Subscripts != nil:
		return subscripted(arrayName(access), element.Subscripts)
	case !isArray:
		return arrayName(access)
	case element.Subscripts == nil, isRetyped && access.Object.Dynamic:
		return fmt.Sprintf("byte %d of %s", element.Offset, arrayName(access))
	}
	return subscripted(arrayName(access), element.Subscripts)
}
