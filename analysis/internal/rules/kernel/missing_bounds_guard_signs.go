package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// signTests lists a function's first tests that keep out a negative index: a mark such as -1 in a table, or a place in the padding.
var signTests = rules.Fact[[]rangeTest]{Compute: func(p *rules.Pass) []rangeTest {
	return firstTests(p, func(_ *trace.Guard, r trace.Relation) bool {
		index := r.Left.Poly
		keepsOutNegatives := isSignTest(r) || (r.Op == ">" || r.Op == "!=") && r.Right.Poly.Is(-1)
		isShiftedPlace := index.Has(symbolic.Thread|symbolic.Block) && p.Kernel().IsComputed(index) && !index.IsPositiveSum()
		return keepsOutNegatives && !r.Left.Type.IsUnsigned() && (r.Left.Uncast().Op == trace.OpLoad || isShiftedPlace)
	})
}}

// checkAgainstSignTests reports a subscript by an index that the function tests for being negative, where that test does not cover it.
func checkAgainstSignTests(p *rules.Pass) {
	for _, test := range signTests.Of(p) {
		if access := missedBy(p, test); access != nil {
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "This may %s %s at a negative index: %s %s %s", verbOrUpdate(access), rules.BufferOf(access),
				rules.Shown(test.Source.Site), rules.OnLine, test.failing(access)).
				Related(test.Source.Site, "The guard").Related(access.Site, "The access is made here")
			return
		}
	}
}

// checkNoticedMarks reports a subscript by an index that was found to be -1, where the branch that finds it goes on.
func checkNoticedMarks(p *rules.Pass) bool {
	for test := range p.Own(trace.Test) {
		branch := test.Site.Node.Outer().Parent
		if test.Name != "==" || !test.Args[1].Poly.Is(-1) || !branch.Is(syntax.If) || branch.Kid(2) != nil {
			continue
		}
		index := test.Args[0].Poly
		if index.Atom() == nil || !index.Has(symbolic.Data) {
			continue
		}
		for _, access := range p.Kernel().Subscripts() {
			scale, rest := multipleOf(access.Args[0].Offset(), index)
			followsBranch := access.Site.Frame == test.Site.Frame && access.Site.Node.Start > branch.End && access.Guard == test.Guard
			// Added to a place, -1 may be a step backwards. A name for it says that it is a mark.
			isMark := rest.Is(0) || rest.Constant() == 0 && !test.Site.Node.Kid(1).Uncast().Is(syntax.Unary)
			if followsBranch && scale.Is(1) && isMark {
				blamedOnGuard.Of(p)[access] = true
				p.Report(access.Site, "This may %s %s by an index of -1: %s %s notices that, but goes on", verbOrUpdate(access), rules.BufferOf(access),
					rules.Shown(test.Site), rules.OnLine).Related(test.Site, "The test")
				return true
			}
		}
	}
	return false
}

// missedBy returns the first access that a sign test was meant for and does not cover, or nil.
func missedBy(p *rules.Pass, test rangeTest) *trace.Event {
	index := test.Left.Poly
	uses := indexUses{rangeTest: test}
	for _, access := range p.Kernel().Subscripts() {
		scale, rest := multipleOf(access.Args[0].Offset(), index)
		if !scale.IsPositiveSum() || rest.Constant() > 0 || rules.WithinOneCallee(access.Site, test.Source.Site) {
			continue
		}
		// What leads to the test as well cannot make it needless.
		ownSteps := access.Path.Since(access.Path.Common(test.first.Path))
		switch use := (indexUse{access, scale, rest}); {
		case isUnder(access, test):
			uses.covered = append(uses.covered, use)
		case !slices.ContainsFunc(ownSteps, func(step *trace.Path) bool { return !isPlainLoopTest(step, index) }) &&
			!isInOtherMode(access, test) && !mentions(access.Guard, index):
			uses.exposed = append(uses.exposed, use)
		}
	}
	for _, use := range uses.exposed {
		isTooLate := test.isLaterOperand(use.access) || test.leavesAfter(use.access) && len(uses.covered) > 0
		isBareMark := test.Left.Uncast().Op == trace.OpLoad && use.rest.Is(0)
		if isTooLate || uses.coversTheSameElement(use) || isBareMark && (len(uses.covered) > 0 || test.leavesAfter(use.access)) {
			return use.access
		}
	}
	return nil
}

// multipleOf is like gpu.CoefficientOf, and also takes a loaded index.
func multipleOf(offset, index symbolic.Poly) (scale, rest symbolic.Poly) {
	if index.Atom() == nil {
		return gpu.CoefficientOf(offset, index)
	}
	scale, _ = offset.Quotient(index)
	return scale, offset.Sub(scale.Mul(index))
}

func isUnder(access *trace.Event, test rangeTest) bool {
	for g := range access.Guard.All() {
		if g.Holds == test.guard.Holds && g.Condition.Poly.Equal(test.guard.Condition.Poly) {
			return true
		}
	}
	return false
}

// isPlainLoopTest reports whether a step only counts the passes of a loop that has nothing to do with an index.
func isPlainLoopTest(step *trace.Path, index symbolic.Poly) bool {
	if step.Condition == nil {
		return false
	}
	c := step.Condition.Poly
	return c.Has(symbolic.Iteration) && !c.Has(symbolic.Data|symbolic.Opaque) && !c.SharesUnknown(index)
}

// mentions reports whether a condition compares an index itself with anything.
func mentions(guard *trace.Guard, index symbolic.Poly) bool {
	for g := range guard.All() {
		for part := range g.Condition.Parts() {
			if _, isNear := part.Poly.Exceeds(index); isNear {
				return true
			}
		}
	}
	return false
}
