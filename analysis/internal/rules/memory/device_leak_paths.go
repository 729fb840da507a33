package memory

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkLocalOwners finds the ways out of a local pointer's life that come before all that may release it or hand it on.
func checkLocalOwners(p *rules.Pass) {
	if p.Symbol.Name == "main" {
		return
	}
	checkTablesFromPools(p)
	checkResultsOfHelpers(p)
	for _, owner := range localOwners.Of(p) {
		loan := program.Loan{Name: owner.variable.Text, Maker: owner.allocator()}
		if owner.target.Node.Is(syntax.Field) {
			loan.Field = owner.target.Node.Kids[1].Text
		}
		seen := seenAllocation(p, owner.call)
		isOfHost := seen != nil && seen.Family == model.NoFamily && !owner.isOfToolkit()
		if isOfHost || seen != nil && (p.Trace.After(seen)&trace.Ends == 0 || isMeantToFail(seen)) {
			continue
		}
		if handOvers, complete := program.HandOvers(p.Reader, mentionsOf.Of(p), owner.variable, loan); complete {
			life{p, owner, withoutEarlierReleases(handOvers, owner.call.Node), wording{rules.Quote(owner.spelling()), "allocated", "freed", "its memory"}}.check(seen)
		}
	}
}

// withoutEarlierReleases drops the releases of what a variable held before a call filled it. One in a loop or a lambda may still come after.
func withoutEarlierReleases(handOvers []*syntax.Node, call *syntax.Node) []*syntax.Node {
	return slices.DeleteFunc(handOvers, func(use *syntax.Node) bool {
		return use.End < call.Start && isReleased(use) && use.Enclosing(syntax.Lambda) == nil && use.Enclosing(loops...) == nil
	})
}

// life is what becomes of a local owner's memory or handle.
type life struct {
	*rules.Pass
	localOwner
	handOvers []*syntax.Node
	wording
}

// wording holds the words in which messages about memory and about handles differ.
type wording struct{ subject, made, released, lost string }

func (l life) check(seen *trace.Event) {
	if len(l.handOvers) == 0 {
		isFreedUnnamed := seen != nil && slices.ContainsFunc(l.Trace.Uses(seen.Object), frees)
		releaser := cmp.Or(l.releaserOfLike(), releaserOf(l.Pass, l.call))
		if releaser != "" && !isFreedUnnamed && !isAssertedNull(l.call, l.variable.Text) && !isHandedOnAsObject(l.Pass, l.variable.Text) {
			l.Report(l.call, "%s is neither given to '%s' nor handed on: its memory is lost each time this runs", l.subject, releaser)
		}
		return
	}
	block := l.call.Node.Statement().Parent
	if !block.Is(syntax.Block) || !slices.ContainsFunc(l.handOvers, isReleased) && releaserOf(l.Pass, l.call) == "" {
		return
	}
	l.handOvers = l.withoutLoans(block)
	if again := l.overwrite(block); again != nil {
		how := "allocated again"
		if again.Is(syntax.Assign) {
			how = "given other memory"
		}
		l.Report(l.call, "%s is %s %s with no free between: its memory is lost", l.subject, how, rules.OnLine).Related(l.call.At(again), "It is overwritten here")
	} else {
		l.checkPaths()
	}
}

// withoutLoans drops the calls that cannot have kept the memory, since the block goes straight on from them to release it.
func (l life) withoutLoans(block *syntax.Node) []*syntax.Node {
	isAlwaysMade := func(use *syntax.Node) bool {
		return callGiven(use) != nil && use.Statement().Parent == block && !use.Statement().Is(syntax.If)
	}
	last := l.handOvers[len(l.handOvers)-1]
	if !isReleased(last) || !isAlwaysMade(last) {
		return l.handOvers
	}
	return slices.DeleteFunc(slices.Clone(l.handOvers), func(use *syntax.Node) bool {
		return isAlwaysMade(use) && !isReleased(use) && !use.Parent.IsOp(syntax.Unary, "&")
	})
}

// checkPaths reports a way out of the variable's life that passes none of the hand-overs. It returns nil if there is none.
func (l life) checkPaths() *rules.Finding {
	block := l.call.Node.Statement().Parent
	if !block.Is(syntax.Block) {
		return nil
	}
	if exit := l.earlyExit(block); exit.Is(syntax.Return) {
		return l.Report(l.call, "%s is not %s when the function returns %s", l.subject, l.released, rules.OnLine).Related(l.call.At(exit), "This return skips the release")
	} else if exit != nil {
		return l.Report(l.call, "%s is not %s when the pass of the loop ends early %s", l.subject, l.released, rules.OnLine).Related(l.call.At(exit), "This skips the release")
	}
	if l.runsOut(block) {
		return l.Report(l.call, "%s is %s only in a branch that leaves early: %s is lost when its block runs to the end", l.subject, l.released, l.lost).
			Related(l.call.At(l.handOvers[0]), "Only such a branch releases it")
	}
	if branch := l.onlyBranch(block); branch != nil {
		return l.Report(l.call, "%s is always %s, but %s only if %s holds: otherwise %s is lost", l.subject, l.made, l.released, rules.Shown(l.call.At(branch.Kids[0])), l.lost).
			Related(l.call.At(l.handOvers[0]), "It is freed here")
	}
	if use := l.useAfterReleases(); use != nil {
		return l.Report(l.call, "%s is still in use %s, and is not %s after that: %s is lost", l.subject, rules.OnLine, l.released, l.lost).
			Related(l.call.At(use), "This is its last use")
	}
	if l.isLostInLoop(block) {
		return l.Report(l.call, "%s is %s on every pass of the loop but not %s in it: all but the last are lost", l.subject, l.made, l.released)
	}
	return nil
}

func isReleased(use *syntax.Node) bool {
	call := callGiven(use)
	return call != nil && (model.NamesDeallocator(call.Callee().Text) || model.NamesDestroyer(call.Callee().Text))
}

// overwrite returns the next assignment to the owner, if that gives it other memory while nothing can have freed or saved the first.
func (l life) overwrite(block *syntax.Node) *syntax.Node {
	isUsed := false
	for _, use := range mentionsOf.Of(l.Pass).Of(l.variable) {
		if l.target.Node.Is(syntax.Field) {
			use = use.Parent
		}
		if use.Start < l.call.Node.End || !l.isNamedBy(use) {
			continue
		}
		again := l.refill(use)
		if again == nil {
			isUsed = true
			continue
		}
		// One in a branch may be a second try.
		branch := again.Statement().Parent.Parent
		isPlainBranch := branch.Is(syntax.If) && branch.Text == "" && !l.testsOutcome(branch.Kids[0])
		isHalfASwap := again.Is(syntax.Assign) && slices.Contains(loops, branch.OrOpaque().Kind)
		isSure := again.Statement().Parent == block || isUsed && (isPlainBranch || isHalfASwap) && branch.Parent == block
		isSaved := l.isHandedOverBy(again) || l.isCopiedBefore(again)
		if isSure && !isSaved && !block.Parent.Is(syntax.Switch) && !isAssertedNull(l.call, l.variable.Text) {
			return again
		}
		break
	}
	return nil
}

// refill returns the allocation, or the other local owner, by which a mention gets new memory, or nil.
func (l life) refill(use *syntax.Node) *syntax.Node {
	for _, other := range localOwners.Of(l.Pass) {
		isSource := isAssigned(use) && other.variable != l.variable && other.isNamedBy(use.Parent.Kids[1])
		if other.target.Node == use {
			return other.call.Node
		} else if isSource {
			return use.Parent
		}
	}
	return nil
}

// isCopiedBefore reports whether the allocator itself is given the pointer, and so may grow or free it.
func (l life) isCopiedBefore(again *syntax.Node) bool {
	return !l.isOfToolkit() && slices.ContainsFunc(again.Args(), l.isNamedBy) && seenAllocation(l.Pass, l.call.At(again)) == nil
}

// exits holds the statements that leave the function, a loop or a pass of one.
var exits = rules.Fact[[]*syntax.Node]{Compute: func(p *rules.Pass) (found []*syntax.Node) {
	for n := range p.Reader.Tree(p.Symbol).Body.All() {
		if n.Is(syntax.Return) || n.Is(syntax.Continue) || n.Is(syntax.Break) {
			found = append(found, n)
		}
	}
	return found
}}

// earlyExit returns a statement after the allocation in its block that ends the variable's life while it holds the memory, and not for a failure.
// A failure counts too where an earlier one releases the memory, or where a library passes on that of the work for which it made it.
func (l life) earlyExit(block *syntax.Node) *syntax.Node {
	for _, n := range exits.Of(l.Pass) {
		if n.Start < l.call.Node.End || !block.Holds(n) || !l.endsLife(n) {
			continue
		}
		if !l.isHandedOverBy(n) && (!l.meetsFailure(n, block) || l.releaseOnOtherFailure(n) != nil || l.passesOnFailureOfUse(n)) {
			return n
		}
	}
	return nil
}

func (l life) endsLife(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Return:
		return n.Enclosing(syntax.Lambda) == l.variable.Enclosing(syntax.Lambda)
	case syntax.Continue:
		return isInBodyOf(n.Enclosing(loops...), l.variable)
	case syntax.Break:
		return isInBodyOf(n.Enclosing(syntax.For, syntax.RangeFor, syntax.While, syntax.DoWhile, syntax.MacroBlock, syntax.Switch), l.variable)
	default:
		return false
	}
}

func isInBodyOf(loop, n *syntax.Node) bool {
	return loop != nil && loop.Kids[len(loop.Kids)-1].Holds(n)
}

// isHandedOverBy reports whether some way to a node may release the memory or hand it on.
func (l life) isHandedOverBy(n *syntax.Node) bool {
	return slices.ContainsFunc(l.handOvers, func(use *syntax.Node) bool {
		if use.Start >= n.End {
			loop := n.Enclosing(syntax.For, syntax.RangeFor, syntax.While, syntax.DoWhile)
			return loop.Holds(use) && !loop.Holds(l.call.Node) // in an earlier pass
		}
		for at := use; !at.Holds(n); at = at.Parent {
			if at.Is(syntax.Lambda) {
				return true
			}
			if l.isDeadEnd(at) && use.Enclosing(syntax.Lambda) == n.Enclosing(syntax.Lambda) {
				return false
			}
		}
		loop := n.Enclosing(loops...)
		return !areAlternatives(use, n) || loop != nil && !loop.Holds(l.call.Node)
	})
}

var loops = []syntax.Kind{syntax.For, syntax.RangeFor, syntax.While, syntax.DoWhile, syntax.MacroBlock}

// isDeadEnd reports whether a block ends by leaving the variable's scope.
func (l life) isDeadEnd(block *syntax.Node) bool {
	last := block.Kid(len(block.Kids) - 1)
	return block.Is(syntax.Block) && last != nil && (l.endsLife(last) || throws(last))
}

func throws(statement *syntax.Node) bool {
	return statement.Is(syntax.Throw) || statement.Is(syntax.Expression) && statement.Kid(0).Is(syntax.Throw)
}

// areAlternatives reports whether two nodes lie in the two arms of one if.
func areAlternatives(first, second *syntax.Node) bool {
	for branch := first.Enclosing(syntax.If); branch != nil; branch = branch.Parent.Enclosing(syntax.If) {
		if branch.Holds(second) {
			return branch.Text == "" && branch.Kids[1].Holds(first) && branch.Kid(2).Holds(second)
		}
	}
	return false
}

// onlyBranch returns the one branch that releases the memory, if it is also used outside that and the condition says nothing of it.
func (l life) onlyBranch(block *syntax.Node) *syntax.Node {
	branch := l.handOvers[0].Enclosing(syntax.If)
	if branch == nil || branch.Parent != block || branch.Text != "" || branch.Start < l.call.Node.End || block != program.ScopeOf(l.variable) {
		return nil
	}
	isElsewhere := func(use *syntax.Node) bool { return !branch.Kids[1].Holds(use) || !isReleased(use) }
	isUsedOutside := syntax.HasName(l.Symbol.Text[l.call.Node.End:branch.Start], l.variable.Text) || syntax.HasName(l.call.At(branch.Kid(2)).Text(), l.variable.Text)
	mayFail := branch.Kid(2) != nil && l.complains(branch.Kid(2)) || l.complains(branch.Kids[1]) || l.isDeadEnd(branch.Kids[1])
	if !isUsedOutside || mayFail || slices.ContainsFunc(l.handOvers, isElsewhere) || l.testsOutcome(branch.Kids[0]) || l.decidesSize(branch.Kids[0]) {
		return nil
	}
	return branch
}

// useAfterReleases returns the last mention of the variable, if that gives it to a call which comes after all that may release it.
func (l life) useAfterReleases() *syntax.Node {
	mentions := mentionsOf.Of(l.Pass).Of(l.variable)
	last := mentions[len(mentions)-1]
	statement := last.Statement()
	if callGiven(last) == nil || !statement.Is(syntax.Expression) || statement.Parent != program.ScopeOf(l.variable) || last.Start < l.call.Node.End {
		return nil
	}
	mayOutlast := func(use *syntax.Node) bool {
		isDirect := isReleased(use) && use.Enclosing(syntax.Lambda) == nil
		return !isDirect || use.End > statement.Start || use.Enclosing(syntax.If) == nil || use.Statement().Parent == statement.Parent
	}
	if l.target.Node.Is(syntax.Field) || slices.ContainsFunc(l.handOvers, mayOutlast) {
		return nil
	}
	return last
}

// decidesSize reports whether a name in a condition goes into a variable that the allocator is given.
func (l life) decidesSize(condition *syntax.Node) bool {
	for n := range l.call.Node.All() {
		source := l.call.At(program.InitialValue(program.Declaration(l.call.At(n)))).Text()
		if slices.ContainsFunc(syntax.Names(l.call.At(condition).Text()), func(name string) bool { return syntax.HasName(source, name) }) {
			return true
		}
	}
	return false
}

// isLostInLoop reports whether a block is the body of a loop that runs to its end, with the variable and all that may release it outside.
func (l life) isLostInLoop(body *syntax.Node) bool {
	loop := body.Parent
	if !loop.Is(syntax.For) && !loop.Is(syntax.RangeFor) || loop.Holds(l.variable) || slices.ContainsFunc(l.handOvers, loop.Holds) {
		return false
	}
	for n := range body.All() {
		if n.Is(syntax.Break) || n.Is(syntax.Return) || n.Is(syntax.Goto) || n.Is(syntax.Continue) && n.Start < l.call.Node.Start {
			return false
		}
	}
	isGivenOldMemory := !l.isOfToolkit() && slices.ContainsFunc(l.call.Node.Args(), l.isNamedBy)
	return !isGivenOldMemory && !syntax.HasName(l.Symbol.Text[loop.Start:body.Start], l.variable.Text)
}

// runsOut reports whether the variable's block comes to its end with the memory, as only branches that leave it release that.
func (l life) runsOut(block *syntax.Node) bool {
	last := block.Kids[len(block.Kids)-1]
	isInBranch := func(use *syntax.Node) bool { return use.Enclosing(syntax.If) != nil && use.End <= last.Start }
	isOrdinaryEnd := last.Is(syntax.Expression) && !throws(last) && !l.complains(last)
	return isOrdinaryEnd && block == program.ScopeOf(l.variable) && slices.ContainsFunc(l.handOvers, isReleased) &&
		!slices.ContainsFunc(l.handOvers, func(use *syntax.Node) bool { return !isInBranch(use) }) && !l.isHandedOverBy(last)
}
