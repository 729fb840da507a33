package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// getsPast reports whether the block can get from one access to the other without the barriers between, and sets Skipped.
func (c *Conflict) getsPast(barriers []*trace.Event) bool {
	isInTheWay := func(barrier *trace.Event) bool {
		return !excludes(c.First, barrier, c.Around == nil || barrier.Seq > c.First.Seq) && !continuesPast(c.First, barrier, c.Around)
	}
	if !slices.ContainsFunc(barriers, isInTheWay) {
		return true
	}
	if stored := c.Second.Stored; c.Around != nil && stored != nil && !c.Around.Changes(stored.Poly) && !c.Around.Reloads(stored) {
		return false // each pass may store what is there already
	}
	// Two branches may be so tied that one of them is always taken.
	c.Skipped = c.optionalBranchTo(barriers[0])
	return c.Skipped != nil && !slices.ContainsFunc(barriers[1:], func(barrier *trace.Event) bool { return c.optionalBranchTo(barrier) != c.Skipped })
}

// optionalBranchTo returns the "if" around a barrier that an argument or loaded data decides for the whole block,
// provided that the branch has work of its own and neither access depends on any such choice.
func (c *Conflict) optionalBranchTo(barrier *trace.Event) (branch *trace.Guard) {
	common := trace.CommonGuard(c.First.Guard, barrier.Guard)
	if other := trace.CommonGuard(c.Second.Guard, barrier.Guard); other.Depth() > common.Depth() {
		common = other
	}
	for g := range barrier.Guard.Since(common) {
		branch = g
	}
	if branch == nil || branch.Weak || branch.Exit != trace.NoExit || !branch.Statement.Node.Is(syntax.If) || barrier.Maybe {
		return nil
	}
	condition := branch.Condition.Poly
	isUniform := !condition.Has(symbolic.Thread | symbolic.Scattered | symbolic.BlockSize | symbolic.Build)
	// A branch that is there only for the barrier is meant to leave it out where it is not needed.
	arm := branch.Statement.Node.Kid(1)
	isForBarrier := !arm.Is(syntax.Block) || len(arm.Kids) == 1 && arm.Kids[0].Is(syntax.Expression)
	if !isUniform || isForBarrier || !isChosenAtRunTime(branch.Condition) {
		return nil
	}
	shared := trace.CommonGuard(c.First.Guard, c.Second.Guard)
	for _, access := range []*trace.Event{c.First, c.Second} {
		if access.Args[0].Poly.SharesUnknown(condition) {
			return nil
		}
		for own := range access.Guard.Since(shared) {
			if own.Condition.Poly.SharesUnknown(condition) || !own.IsLoop() && !own.Condition.Poly.Has(symbolic.Thread) {
				return nil
			}
		}
	}
	return branch
}

// isChosenAtRunTime reports whether a condition is a flag, or an equality of loaded data. A comparison of sizes may tell when one warp does all the work.
func isChosenAtRunTime(condition *trace.Value) bool {
	if symbolic.IsComparison(condition.Op) {
		_, isLoaded := LoadsByLane(condition)
		return isLoaded && (condition.Op == "==" || condition.Op == "!=")
	}
	isFlag := condition.Op == "" && !condition.IsTemplateParam() || condition.Op == trace.OpLoad
	return isFlag && !condition.Poly.Has(symbolic.Opaque|symbolic.Iteration)
}

// excludes reports whether an access and a barrier are on opposite sides of a condition that is the same for the whole block.
func excludes(access, barrier *trace.Event, inOnePass bool) bool {
	differs := symbolic.Thread | symbolic.Scattered | symbolic.Opaque
	if !inOnePass {
		differs |= symbolic.Iteration | symbolic.Data
	}
	common := trace.CommonGuard(access.Guard, barrier.Guard)
	for a := range access.Guard.Since(common) {
		for b := range barrier.Guard.Since(common) {
			if !a.Weak && !b.Weak && a.Holds != b.Holds && a.Condition.Poly.Equal(b.Condition.Poly) && !a.Condition.Poly.Has(differs) {
				return true
			}
		}
	}
	return false
}

// continuesPast reports whether a "continue" after an access lets the block skip a barrier on its way to the next pass of a loop.
func continuesPast(access, barrier *trace.Event, loop *trace.Loop) bool {
	if loop == nil || barrier.Loop != loop || barrier.Seq < access.Seq {
		return false
	}
	common := trace.CommonGuard(access.Guard, barrier.Guard)
	for g := range barrier.Guard.Since(common) {
		mayDiffer := g.Condition.Poly.Has(symbolic.Thread | symbolic.Scattered)
		if g.Exit == trace.ByJump && !mayDiffer && g.Condition.Poly.Has(symbolic.Data) && endsInContinue(g.Statement.Node) && precedesExit(access, common, g) {
			return true
		}
	}
	return false
}

// precedesExit is false if an access may be made only in the passes that do not leave at a test.
func precedesExit(access *trace.Event, since, exit *trace.Guard) bool {
	isInOneBranch := false
	for own := range access.Guard.Since(since) {
		switch condition := own.Condition.Poly; {
		case own.Statement.Frame == exit.Statement.Frame && own.Exit == trace.NoExit && own.Statement.Node.Kid(1).Holds(exit.Statement.Node):
			isInOneBranch = true
		case !condition.Has(symbolic.Thread|symbolic.Iteration) || condition.Has(symbolic.Data):
			return false
		}
	}
	return !exit.Weak || isInOneBranch
}

// endsInContinue reports whether the first arm of a branch ends in "continue".
func endsInContinue(branch *syntax.Node) bool {
	if !branch.Is(syntax.If) {
		return false
	}
	last := branch.Kid(1)
	if last.Is(syntax.Block) {
		last = last.Kid(len(last.Kids) - 1)
	}
	return last.Is(syntax.Continue)
}
