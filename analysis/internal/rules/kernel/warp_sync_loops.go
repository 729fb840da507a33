package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// lanesShareOutRow recognises "for (i = start + lane; i < end; i += 32)" over a row whose end is loaded, and so may lie at any lane.
func lanesShareOutRow(g *trace.Guard) bool {
	relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Iteration)
	if !ok || !g.IsLoop() || relation.Op != "<" {
		return false
	}
	counter, end := relation.Left.Uncast().Counter(), relation.Right
	if counter == nil || counter.Op != "+" || namesRoundedCount.MatchString(end.Site.Text()) {
		return false
	}
	isLoaded := func(term symbolic.Term) bool {
		return len(term.Atoms) == 1 && term.Atoms[0].Op() == "" && term.Atoms[0].Has(symbolic.Data)
	}
	isLane := func(term symbolic.Term) bool {
		place := term.Atoms
		return len(place) == 1 && !place[0].Has(symbolic.Data|symbolic.Opaque) && place[0].Has(symbolic.ThreadX) && !isNumberOfGroup(place[0])
	}
	isDistance := end.Site.Node.Bare().IsOp(syntax.Binary, "-") && end.Poly.Has(symbolic.Data|symbolic.Opaque)
	return slices.ContainsFunc(counter.Start.Poly.Terms(), isLane) && (isDistance || slices.ContainsFunc(end.Poly.Terms(), isLoaded))
}

// othersComeRound reports whether the lanes that leave a loop first enter it again, in the next pass of one around it.
func othersComeRound(e *trace.Event, g *trace.Guard) bool {
	for loop := e.Loop; loop != nil && g.IsLoop(); loop = loop.Outer {
		if loop.Changes(g.Condition.Poly) {
			return loop.Outer != nil
		}
	}
	return false
}

// checkStaleMask reports a mask that is the vote on a loop's condition before its first pass, and is never taken again.
func checkStaleMask(p *rules.Pass, e *trace.Event) {
	mask, loop := e.Site.Node.Kid(1), e.Site.Node.Enclosing(syntax.While, syntax.For)
	if e.Loop == nil || e.Loop.FirstPassOnly || len(e.Args) == 0 || loop == nil || !mask.Is(syntax.Name) {
		return
	}
	variable := program.Declaration(e.Site.At(mask))
	vote, condition := program.InitialValue(variable), program.LoopCondition(loop)
	isVoteOnCondition := vote.Callee().IsOp(syntax.Name, "__ballot_sync") && len(vote.Args()) == 2 && e.Site.At(vote.Args()[1]).Text() == e.Site.At(condition).Text()
	takesItAgain := func(n *syntax.Node) bool { return n.Is(syntax.Assign) && n.Kids[0].IsOp(syntax.Name, mask.Text) }
	if isVoteOnCondition && !loop.Holds(variable) && !loop.Any(takesItAgain) {
		p.Report(e.Site, "The mask %s of %s names the lanes for which %s held before the first pass, and some of them leave the loop earlier than others: vote again in each pass",
			rules.Quote(mask.Text), e.Name, rules.Shown(e.Site.At(condition))).Related(e.Site.At(vote), "The only vote")
	}
}
