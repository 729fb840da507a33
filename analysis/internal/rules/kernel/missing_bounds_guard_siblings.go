package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

const positions = symbolic.Thread | symbolic.Block | symbolic.Iteration

// rangeTest is a test of an index against a count, by which a function shows that it expects the index to pass that count.
type rangeTest struct {
	trace.Relation
	guard *trace.Guard
	// first is the first event under the test.
	first *trace.Event
}

// rangeTests lists a function's first tests of the form "index < count".
var rangeTests = rules.Fact[[]rangeTest]{Compute: func(p *rules.Pass) []rangeTest {
	return firstTests(p, func(g *trace.Guard, r trace.Relation) bool {
		return r.Op == "<" && (isCount(r.Right) || isLastOfCount(r)) && !isLoopOver(g, r)
	})
}}

func firstTests(p *rules.Pass, wanted func(*trace.Guard, trace.Relation) bool) (tests []rangeTest) {
	const most = 12
	seen := map[*trace.Guard]bool{}
	for _, e := range p.Trace.Events {
		guard := e.Guard
		if endsEmptyLoop := e.Loop != nil && e.Loop.Last == e.Seq && e.Loop.Guard.Depth() > guard.Depth(); endsEmptyLoop {
			guard = e.Loop.Guard
		}
		for g := range guard.All() {
			if seen[g] || len(tests) == most {
				break
			}
			seen[g] = true
			if r, ok := rangeRelation(g); ok && g.Exit != trace.ByStop && wanted(g, r) {
				tests = append(tests, rangeTest{r, g, e})
			}
		}
	}
	return tests
}

// indexRelation returns what a guard says of an index, with that on the left.
func indexRelation(g *trace.Guard) (trace.Relation, bool) {
	r, ok := trace.RelationOf(g.Condition, g.Holds, positions|symbolic.Scattered)
	return r, ok && !g.Weak && !r.Left.Type.IsFloat() && r.Left.Object == nil && !r.Left.Poly.IsConstant()
}

// isOwnLoad is true of a number that each thread, block or pass loads for itself, such as the length of one row in a padded buffer.
func isOwnLoad(v *trace.Value) bool {
	load := v.Uncast()
	return load.Op == trace.OpLoad && (len(load.Args) == 0 || load.Args[0].Poly.Has(positions))
}

func isCount(v *trace.Value) bool {
	return !isOwnLoad(v) && !v.Poly.IsConstant() && v.Poly.Constant() == 0 && !v.Type.IsFloat() &&
		!v.Poly.Has(positions|symbolic.Scattered|symbolic.BlockSize|symbolic.GridSize)
}

// isLastOfCount is true of "i < n - 1" for the number of an item.
func isLastOfCount(r trace.Relation) bool {
	difference := r.Right.Uncast()
	return difference.Op == "-" && difference.Args[1].Poly.Is(1) && isCount(difference.Args[0]) && len(gpu.ItemsIn(r.Left.Poly)) == 1
}

// isLoopOver reports whether a test just ends the loop in which its index advances, with no other operand before it.
func isLoopOver(g *trace.Guard, r trace.Relation) bool {
	written := r.Source.Site.Node.Outer()
	comesSecond := written.Parent.IsOp(syntax.Binary, "&&") && written.Parent.Kids[1] == written
	advances := slices.ContainsFunc(r.Source.Args, func(v *trace.Value) bool { return v.Uncast().Counter() != nil && v != r.Right })
	return g.IsLoop() && advances && !comesSecond
}

// checkAgainstSiblings reports a subscript by an index that the function tests against a count, where that test does not cover it.
func checkAgainstSiblings(p *rules.Pass) bool {
	for _, test := range rangeTests.Of(p) {
		uses, ok := usesOf(p, test)
		if !ok || len(uses.exposed) == 0 {
			continue
		}
		isMeantFor := uses.isMeantForValue
		if p.Trace.Functor {
			// A functor tests its index for many reasons, so the test must be against the buffer's own size, and do nothing but leave.
			isMeantFor = func(use indexUse) bool {
				onlyLeaves := test.Source.Site.Node.Outer().Parent.Is(syntax.If) && test.leavesAfter(use.access)
				return onlyLeaves && uses.isMeantForValue(use) && isSizeOf(p, test.Right, use.access)
			}
		} else if test.isOfPosition(p) {
			spare := spareThreads(p, test.Relation)
			isMeantFor = func(use indexUse) bool { return uses.isMeantForPosition(p, use, spare) }
		}
		if i := slices.IndexFunc(uses.exposed, isMeantFor); i >= 0 {
			reportBesideTest(p, test, uses.exposed[i].access)
			return true
		}
	}
	return false
}

// isCalleesOwn reports whether a test is in a followed function that computes the index itself, and is judged there.
func isCalleesOwn(test rangeTest) bool {
	return test.Source.Site.InCallee() && isComputedIn(test.Left, test.Source.Site)
}

// isComputedIn reports whether the function of a site reads the thread's and the block's place for a value itself, and is not handed them.
func isComputedIn(v *trace.Value, site trace.Site) bool {
	function := site.OutsideMacros().Frame
	for part := range v.Parts() {
		if part.Site.Node != nil && part.Poly.Has(symbolic.Thread|symbolic.Block) && !part.Site.Frame.IsWithin(function) {
			return false
		}
	}
	return true
}

// isOfPosition reports whether the index is a thread's or a block's place, and not a number from memory, from a caller or of a search.
func (t rangeTest) isOfPosition(p *rules.Pass) bool {
	isSearch := t.guard.IsLoop() && t.Left.Uncast().Counter() != nil
	return !isSearch && !p.Trace.Functor && t.Left.Poly.Has(symbolic.Thread|symbolic.Block) && p.Kernel().IsComputed(t.Left.Poly)
}

// leavesAfter reports whether the test makes a thread leave, once it has made an access.
func (t rangeTest) leavesAfter(access *trace.Event) bool {
	return access.Seq < t.first.Seq && (t.guard.Exit == trace.ByReturn || t.guard.Exit == trace.ByJump)
}

// isLaterOperand reports whether the test comes after an access in one expression.
func (t rangeTest) isLaterOperand(access *trace.Event) bool {
	test := t.Source.Site
	return access.Site.Frame == test.Frame && access.Site.Node.End <= test.Node.Start && access.Site.Node.Statement() == test.Node.Statement() &&
		access.Seq < t.first.Seq
}

// indexUse is an access at "scale * index + rest".
type indexUse struct {
	access      *trace.Event
	scale, rest symbolic.Poly
}

// indexUses are the subscripts by a tested index: those that the test covers, and those that nothing does.
type indexUses struct {
	rangeTest
	covered, exposed []indexUse
}

// usesOf sorts the subscripts by a tested index. ok is false if the function has a use for the indexes past the count.
func usesOf(p *rules.Pass, test rangeTest) (uses indexUses, ok bool) {
	uses.rangeTest = test
	index := test.Left.Poly
	exposure := p.Kernel().ExposureOf(index, test.Right.Poly).Towards(test.first.Path)
	isJudgedInCallee := isCalleesOwn(test) || !test.isOfPosition(p)
	for _, access := range p.Kernel().Subscripts() {
		offset := access.Args[0].Offset()
		if offset.Sources()&index.Sources() != index.Sources() {
			continue
		}
		scale, rest := gpu.CoefficientOf(inPassesOf(test.first.Loop, offset, access.Loop), index)
		if scale.Is(0) && (readsFlagOf(access, index) || test.isOfSameRow(offset)) {
			scale, rest = symbolic.Int(1), symbolic.Int(0)
		}
		if scale.Is(0) {
			continue
		}
		use := indexUse{access, scale, rest}
		switch side := sideOf(access, test); {
		case side == ">=":
			return uses, false
		case side == "<":
			uses.covered = append(uses.covered, use)
		case isJudgedInCallee && rules.WithinOneCallee(access.Site, test.Source.Site):
		case exposure.At(access.Path) && !isInOtherMode(access, test):
			if isPadded := mayPad(p, access, test.Relation) || isSizedByGrid(p, access); !isPadded {
				uses.exposed = append(uses.exposed, use)
			}
		}
	}
	return uses, true
}

// readsFlagOf reports whether an access reads the byte or word of a bit mask that holds a global index's bit.
func readsFlagOf(access *trace.Event, index symbolic.Poly) bool {
	word := access.Args[0].Offset().Atom()
	if access.Write || word == nil || word.Op() != "/" || !index.Has(symbolic.Block) || !index.Has(symbolic.Thread) {
		return false
	}
	return word.Args()[0].Equal(index) && (word.Args()[1].Is(8) || word.Args()[1].Is(32))
}

// isOfSameRow reports whether an offset is by the row "i / width" of a test "i < count", or by the i of a test "i / width < rows".
func (t rangeTest) isOfSameRow(offset symbolic.Poly) bool {
	isRow := func(atom *symbolic.Atom) bool {
		return atom != nil && atom.Op() == "/" && !atom.Args()[1].IsConstant() && !atom.Args()[1].Has(symbolic.BlockSize) && len(gpu.ItemsIn(atom.Args()[0])) == 1
	}
	if row := t.Left.Poly.Atom(); isRow(row) {
		return offset.Equal(row.Args()[0])
	}
	return slices.ContainsFunc(offset.Terms(), func(term symbolic.Term) bool {
		return term.Coefficient > 0 && slices.ContainsFunc(term.Atoms, func(row *symbolic.Atom) bool {
			return isRow(row) && row.Args()[0].Equal(t.Left.Poly)
		})
	})
}

// inPassesOf restates an offset in one loop by the counter of another, if the two count alike.
func inPassesOf(other *trace.Loop, offset symbolic.Poly, own *trace.Loop) symbolic.Poly {
	if own == other || own == nil || other == nil || !offset.Has(symbolic.Iteration) || !endAlike(own, other) {
		return offset
	}
	return offset.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		if c := own.CounterOf(atom); c != nil && c.Op == "+" {
			for _, twin := range other.Counters {
				if twin.Op == "+" && twin.Step.Poly.Equal(c.Step.Poly) && twin.Start.Poly.Equal(c.Start.Poly) {
					return twin.Atom.Poly(), true
				}
			}
		}
		return symbolic.Poly{}, false
	})
}

func endAlike(a, b *trace.Loop) bool {
	if a.Guard == nil || b.Guard == nil || a.Outer != b.Outer {
		return false
	}
	first, firstOK := indexRelation(a.Guard)
	second, secondOK := indexRelation(b.Guard)
	return firstOK && secondOK && first.Op == second.Op && first.Right.Poly.Equal(second.Right.Poly)
}

// sideOf returns how the index is known to compare with the count at an access, or "".
func sideOf(access *trace.Event, test rangeTest) string {
	for g := range access.Guard.All() {
		if r, ok := rangeRelation(g); ok && r.Left.Poly.Equal(test.Left.Poly) && r.Right.Poly.Equal(test.Right.Poly) {
			return r.Op
		}
	}
	return ""
}

// isInOtherMode reports whether a flag chooses the test and not the access, as it does between whole and partial tiles.
func isInOtherMode(access *trace.Event, test rangeTest) bool {
	for g := range test.guard.Since(trace.CommonGuard(test.guard, access.Guard)) {
		if g != test.guard && !g.IsLoop() && g.Exit == trace.NoExit && !g.Condition.Poly.Has(positions|symbolic.Scattered) {
			return true
		}
	}
	return test.guard.Contradicts(access.Guard)
}

// isMeantForValue reports whether a test of a loaded or given index was meant for a use too.
// Such an index may be tested for any reason, so the test must plainly come too late.
func (u indexUses) isMeantForValue(use indexUse) bool {
	isElement := use.scale.Is(1) && use.rest.IsConstant() && use.rest.Constant() >= 0
	if !isElement || !namesACount(u.Relation) || use.rest.Is(0) && rules.HoldsBoundaries(use.access) {
		return false
	}
	return u.Left.Uncast().Op == trace.OpAtomic || u.isLaterOperand(use.access) || u.leavesAfter(use.access)
}

// isMeantForPosition reports whether a test of a thread's or a block's place was meant for a use too.
func (u indexUses) isMeantForPosition(p *rules.Pass, use indexUse, spare spare) bool {
	index := u.Left.Poly
	isGlobal := index.Has(symbolic.Thread) && index.Has(symbolic.Block)
	if spare == noneSpare || !isGlobal && (use.access.Site.InCallee() || use.rest.Is(0) && rules.HoldsBoundaries(use.access)) {
		return false
	}
	leavesLater := u.leavesAfter(use.access)
	isRemainder := index.Atom() != nil && index.Atom().Op() == "%"
	switch {
	case !isGlobal && !p.IsKernel() && !leavesLater:
		return false
	case u.Right.Poly.Constant() != 0:
		return leavesLater || spare == someSpare
	case u.coversTheSameElement(use):
		return true
	case index.Constant() != 0, isRemainder && !leavesLater:
		return false
	case leavesLater || u.isLaterOperand(use.access):
		return true
	case len(u.covered) == 0 && !namesACount(u.Relation):
		return false
	}
	// The buffer has as many elements as the count, or rows of that length. Any other may be padded to whole blocks.
	isSizedByCount := use.scale.Is(1) && use.rest.Is(0) || !use.rest.Is(0) && use.rest.DivisibleBy(u.Right.Poly.Mul(use.scale))
	return isSizedByCount || isGlobal && !use.rest.Has(symbolic.GridSize)
}

func (u indexUses) coversTheSameElement(use indexUse) bool {
	return slices.ContainsFunc(u.covered, func(other indexUse) bool {
		return other.access.Object == use.access.Object && other.scale.Equal(use.scale) && other.rest.Equal(use.rest)
	})
}

// failing says how the test fails to cover an access.
func (t rangeTest) failing(access *trace.Event) string {
	if t.leavesAfter(access) || t.isLaterOperand(access) {
		return "tests the index only afterwards"
	}
	return "guards other accesses with this index, but not this one"
}

func reportBesideTest(p *rules.Pass, test rangeTest, access *trace.Event) {
	blamedOnGuard.Of(p)[access] = true
	who := "Surplus threads"
	if !test.isOfPosition(p) {
		who = "This may"
	}
	finding := p.Report(access.Site, "%s %s past %s: %s %s %s", who, verbOrUpdate(access), rules.BufferOf(access), rules.Shown(test.Source.Site), rules.OnLine, test.failing(access)).
		Related(test.Source.Site, "The guard")
	relateAccess(p, finding, access, test.Left.Poly)
}

// mayPad reports whether a write fills the elements past the bound on purpose: with a choice that the bound makes,
// or with a constant, in a buffer that is named as padded or whose size is in sight.
func mayPad(p *rules.Pass, access *trace.Event, bound trace.Relation) bool {
	if !access.Write || access.Atomic || access.Stored == nil {
		return false
	}
	if !access.Stored.Poly.Has(symbolic.Data|symbolic.Opaque) && (strings.Contains(strings.ToLower(rules.BufferOf(access)), "pad") || isSized(p, access)) {
		return true
	}
	for part := range access.Stored.Parts() {
		if part == bound.Source {
			return true
		}
	}
	return false
}
