package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
)

// meetsFailure reports whether an exit, or a branch that leads to it from a block, is written as the handling of a failure is.
func (l life) meetsFailure(exit, block *syntax.Node) bool {
	result := exit.Kid(0).Uncast()
	if result != nil && !l.isOrdinaryResult(result) {
		return true
	}
	saysSuccess := result.Is(syntax.Name) && model.NamesSuccess(result.Text)
	for at := exit; at != block; at = at.Parent {
		switch branch := at.Parent; {
		case branch.Is(syntax.Catch), branch.Is(syntax.Switch):
			return true
		case !branch.Is(syntax.If):
		case branch.Text != "", l.testsAllocation(branch.Kids[0]), !saysSuccess && (l.testsOutcome(branch.Kids[0]) || l.complains(at)):
			return true
		}
	}
	return false
}

// isOrdinaryResult is true of zero, of success, and of an object that is computed.
func (l life) isOrdinaryResult(result *syntax.Node) bool {
	if result.Is(syntax.Number) || result.Is(syntax.Unary) {
		return strings.Trim(result.Text, "0.f") == "" && l.call.Frame.Tree.Result.IsNumber()
	}
	if result.Is(syntax.Name) && model.NamesSuccess(result.Text) {
		return true
	}
	return !slices.ContainsFunc(syntax.Names(l.call.At(result).Text()), func(name string) bool { return model.SuggestsFailure(name) || syntax.IsMacroStyle(name) })
}

// testsOutcome reports whether a condition looks at a status, a pointer, what a function returns, or the size that was asked for.
func (l life) testsOutcome(condition *syntax.Node) bool {
	for n := range condition.All() {
		switch {
		case n.Is(syntax.Call) && len(n.Args()) > 0, n.Is(syntax.Opaque):
			return true
		case n.Is(syntax.Name):
			variable := program.Declaration(l.call.At(n))
			isPointer := variable != nil && variable.Type.Pointers > 0 && !n.Parent.Is(syntax.Index) && !n.Parent.Is(syntax.Field)
			if isPointer || model.SuggestsFailure(n.Text) {
				return true
			}
		}
	}
	return l.testsAllocation(condition)
}

// testsAllocation reports whether a condition names the owner, or something that the allocator was given.
func (l life) testsAllocation(condition *syntax.Node) bool {
	return slices.ContainsFunc(syntax.Names(l.call.At(condition).Text()), func(name string) bool {
		return name == l.variable.Text || syntax.HasName(l.call.Text(), name)
	})
}

// releaseOnOtherFailure returns the release that another failure makes before it returns, if this return has no reason to do without one.
func (l life) releaseOnOtherFailure(exit *syntax.Node) *syntax.Node {
	branch := exit.Enclosing(syntax.If)
	if !exit.Is(syntax.Return) || branch == nil || branch.Text != "" || l.testsAllocation(branch.Kids[0]) {
		return nil
	}
	// Only a release that comes first shows that the allocation has gone well by then.
	for _, use := range l.handOvers {
		arm := use.Enclosing(syntax.Block)
		isEarlierArm := l.call.Node.End < arm.Start && arm.End <= branch.Start && arm.Parent.Is(syntax.If)
		if isReleased(use) && isEarlierArm && l.isDeadEnd(arm) && !l.testsAllocation(arm.Parent.Kids[0]) {
			return use
		}
	}
	return nil
}

// passesOnFailureOfUse recognises "status = work(p); if (status != ok) return status;" before the release, in code that is no program's own.
func (l life) passesOnFailureOfUse(exit *syntax.Node) bool {
	branch, status := exit.Enclosing(syntax.If), exit.Kid(0).Bare()
	if branch == nil || !status.Is(syntax.Name) || !syntax.HasName(l.call.At(branch.Kids[0]).Text(), status.Text) {
		return false
	}
	work := branch.Parent.Kid(slices.Index(branch.Parent.Kids, branch) - 1)
	isOfUse := work != nil && work.Start > l.call.Node.End && work.Any(l.isNamedBy) && syntax.HasName(l.call.At(work).Text(), status.Text)
	isReleasedLater := slices.ContainsFunc(l.handOvers, func(use *syntax.Node) bool { return use.Start > branch.End && isReleased(use) })
	return isOfUse && isReleasedLater && !l.complains(branch) && !l.Reader.HasProgramIn(l.Symbol.File.Dir())
}

func (l life) complains(arm *syntax.Node) bool {
	return arm.Any(func(n *syntax.Node) bool { return n.Is(syntax.String) || n.Is(syntax.Goto) })
}
