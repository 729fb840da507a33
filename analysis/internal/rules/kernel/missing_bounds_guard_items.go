package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkItems reports a subscript by the number of a thread's or a warp's item, where no test is meant to limit that number
// and something shows that the last block has more items than the data.
func checkItems(p *rules.Pass) bool {
	const mostItems = 16
	if len(testsOfPlaces.Of(p)) == mostTestsOfPlaces {
		return false
	}
	judged := map[uint64]*freeItem{}
	accesses := p.Kernel().Subscripts()
	for i, access := range accesses {
		if isUpdate := i+1 < len(accesses) && accesses[i+1].Site == access.Site && accesses[i+1].Object == access.Object; isUpdate {
			continue // its write comes next
		}
		for _, item := range p.Kernel().IndexesAt(access).Items {
			key := item.Poly.Hash()
			if judged[key] == nil && len(judged) < mostItems {
				judged[key] = newFreeItem(p, item)
			}
			f := judged[key]
			if f == nil || !f.exposure.At(access.Path) {
				continue
			}
			f.access = access
			if finding := f.report(); finding != nil {
				blamedOnGuard.Of(p)[access] = true
				relateAccess(p, finding, access, item.Poly)
				return true
			}
		}
	}
	return false
}

// freeItem is an item that no condition limits at an access.
type freeItem struct {
	*rules.Pass
	gpu.Item
	exposure *gpu.Exposure
	// isTested is set if a test somewhere else may be meant to limit it.
	isTested bool
	access   *trace.Event
}

func newFreeItem(p *rules.Pass, item gpu.Item) *freeItem {
	tests := testsOfPlaces.Of(p)
	f := &freeItem{Pass: p, Item: item, exposure: p.Kernel().ExposureOf(item.Poly, symbolic.Int(0)), isTested: slices.ContainsFunc(tests, item.MayLimit)}
	if !f.isTested && !slices.ContainsFunc(tests, item.IsHandedOn) {
		f.exposure.Untested()
	}
	return f
}

// report gives the best evidence that there are surplus threads. With none it returns nil.
func (f *freeItem) report() *rules.Finding {
	surplus := func(why string, args ...any) *rules.Finding {
		return f.Report(f.access.Site, "Surplus threads %s past %s: "+why, append([]any{verbOrUpdate(f.access), rules.BufferOf(f.access)}, args...)...)
	}
	launches, _ := f.LaunchesOfKernel()
	for _, launch := range launches {
		if slices.ContainsFunc(launch.Calls, f.isRoundedUpBy) {
			return surplus("the launch %s rounds the grid up and nothing bounds this subscript", rules.OnLine).
				Related(launch.Own.Site.Own(), "This launch rounds the grid up")
		}
	}
	if f.isTested || !f.FollowsBlockSize() || !hasGridOutOfSight(f.Pass, f.Axis) || readsByBlock.Of(f.Pass)[f.Axis] || f.hasOneInABlock() {
		return nil
	}
	if guard, found := f.guardOfOtherAxis(); found {
		if f.hasUndeclaredName(guard) {
			return nil // it may be the index, misspelt
		}
		return surplus("%s %s bounds one axis, and nothing the index along %s", rules.Shown(guard), rules.OnLine, trace.Axes[f.Axis]).Related(guard, "The guard")
	}
	if count := f.ignoredCount(); count != "" {
		return surplus("nothing compares the index with %s", rules.Quote(count))
	}
	if guard := guardOfNeighbours(f.Pass); guard != nil {
		return surplus("nothing bounds the index, though the kernels beside this one all guard theirs").
			Related(guard.Condition.Site.Own(), "Another kernel's guard")
	}
	if view := sizedViewOf(f.Pass); view != "" {
		return surplus("nothing bounds the index, though %s knows its size", rules.Quote(view))
	}
	if f.IsWithinBatch() && f.Width.Has(symbolic.BlockSize) && takesSizes(f.Pass) {
		return surplus("each batch has whole blocks, and nothing bounds the index within one")
	}
	return nil
}

// isRoundedUpBy reports whether a launch rounds up from a count that no test holds the item against.
func (f *freeItem) isRoundedUpBy(b program.Binding) bool {
	if hasSizeIn(f.Pass, b, f.access) {
		return false
	}
	return slices.ContainsFunc(gpu.RoundingsIn(b.Config.Grid[f.Axis]), func(q gpu.Quotient) bool {
		return !q.Divisor.Poly.Is(1) && !q.Count.Poly.IsConstant() && f.isCountedBy(b, q) && gpu.LeavesThreadsOver(b.Host, q) &&
			(!f.isTested || f.escapesTests(b, q)) && !b.Refutes(f.Trace, f.access.Guard)
	})
}

// isCountedBy reports whether a quotient divides by the items of a block, or by the threads for them.
func (f *freeItem) isCountedBy(b program.Binding, q gpu.Quotient) bool {
	width := b.Resolve(f.Trace, f.Width)
	switch {
	case width.Is(1) || !b.Resolve(f.Trace, f.Poly).Has(symbolic.Thread):
		return false
	case f.Width.Is(0):
		return true
	case f.Width.Has(symbolic.BlockSize):
		return q.Divisor.Poly.DivisibleBy(width) || !width.IsConstant() || !q.Divisor.Poly.IsConstant()
	}
	// A kernel with tiles of a fixed size that is not told the count may be meant for whole ones.
	isToldCount := slices.ContainsFunc(b.Args, func(arg *trace.Value) bool { return arg.Fields() == nil && arg.Poly.SharesUnknown(q.Count.Poly) })
	// Where the kernel does test its place, a narrower tile is more likely a table that each block has to itself.
	isTile := q.Divisor.Poly.Equal(width) || !f.isTested && q.Divisor.Poly.DivisibleBy(width)
	return isTile && (isToldCount || sizedViewOf(f.Pass) != "")
}

// escapesTests reports whether the tests that stand elsewhere are no reason to trust the access:
// they only work out how much of the last tile is left, or guard the cells of the item's row, or the access is by a row and they are about another count.
func (f *freeItem) escapesTests(b program.Binding, q gpu.Quotient) bool {
	limitsThread := func(test *trace.Event) bool {
		return f.MayLimit(test) && slices.ContainsFunc(test.Args, func(v *trace.Value) bool { return v.Poly.Has(f.Poly.Sources() & symbolic.Thread) })
	}
	if !stridesAlong(f.Pass, f.Poly) && !slices.ContainsFunc(testsOfPlaces.Of(f.Pass), limitsThread) {
		return true
	}
	readsOneForRow := !f.access.Write && f.access.Args[0].Offset().Equal(f.Poly)
	if readsOneForRow && slices.ContainsFunc(rangeTests.Of(f.Pass), func(test rangeTest) bool { return f.guardsCells(test, b, q) }) {
		return true
	}
	isRow := func(atom *symbolic.Atom) bool { return atom.Op() == "/" && atom.Args()[0].Equal(f.Poly) }
	return f.Width.Has(symbolic.BlockSize) && f.access.Args[0].Offset().Any(isRow) &&
		escapesComparisons(f.Pass, f.access, f.Poly, isCountIn(f.Pass, b, q))
}

// guardsCells reports whether a test is "item * width + column < count * width", which expects items past the launch's count.
func (f *freeItem) guardsCells(test rangeTest, b program.Binding, q gpu.Quotient) bool {
	width, _ := gpu.CoefficientOf(test.Left.Poly, f.Poly)
	rows, isExact := test.Right.Poly.Over(width)
	return isExact && !width.Is(1) && b.Resolve(f.Trace, rows).Equal(q.Count.Poly)
}

// hasOneInABlock is true where a block may well be one thread thick, so that the item is just the block's.
func (f *freeItem) hasOneInABlock() bool {
	testsAlongY := slices.ContainsFunc(testsOfPlaces.Of(f.Pass), func(test *trace.Event) bool { return test.Args[0].Poly.Has(symbolic.ThreadY) })
	mayLieAlongY := testsAlongY && f.Member.Has(symbolic.ThreadX)
	launches := f.AllBindings()
	if len(launches) == 0 && (mayLieAlongY || f.Member.Has(symbolic.ThreadY)) && hasUnseenLaunch(f.Pass) {
		return true
	}
	return f.Member.Has(symbolic.ThreadZ) || slices.ContainsFunc(launches, func(b program.Binding) bool {
		return !b.Resolve(f.Trace, f.Poly).Has(symbolic.Thread) || mayLieAlongY && !b.Config.Block[0].Poly.IsConstant()
	})
}

// guardOfOtherAxis returns a test that bounds the item of another axis at the access.
func (f *freeItem) guardOfOtherAxis() (trace.Site, bool) {
	for _, test := range rangeTests.Of(f.Pass) {
		isOfOtherAxis := slices.ContainsFunc(gpu.ItemsIn(test.Left.Poly), func(other gpu.Item) bool { return other.Axis != f.Axis })
		if isOfOtherAxis && sideOf(f.access, test) == "<" {
			return test.Source.Site, true
		}
	}
	return trace.Site{}, false
}

// ignoredCount returns the count that the kernel takes and never names, if there is just one.
func (f *freeItem) ignoredCount() (name string) {
	const mostIgnored = 2
	for i, param := range f.Trace.Tree.Params {
		namesItems := model.NamesCount(param.Text) || isCountName(param.Text, 1)
		isCount := mayBeInteger(f.Trace.Params[i].Type) && (isCountName(param.Text, f.Axis) || f.Axis == 0 && namesItems)
		if isCount && !syntax.HasName(f.Symbol.Text[f.Symbol.BodyAt:], param.Text) {
			if name != "" || ignoredSizes.Of(f.Pass) > mostIgnored {
				return ""
			}
			name = param.Text
		}
	}
	return name
}

// relateAccess points to an access, which may be in a callee, and to where its index is computed.
func relateAccess(p *rules.Pass, finding *rules.Finding, access *trace.Event, index symbolic.Poly) {
	finding.Related(access.Site, "The access is made here")
	if variable := indexVariable(p, index); variable != nil {
		finding.Related(variable.Site, "The index is computed here")
	}
}

// hasUndeclaredName reports whether the whole condition that a guard is part of compares a variable that is declared nowhere.
func (f *freeItem) hasUndeclaredName(guard trace.Site) bool {
	condition := guard.Node.Enclosing(syntax.If).Kid(0)
	return slices.ContainsFunc(f.Trace.Of(trace.Test), func(test *trace.Event) bool {
		if !isOrdering(test) || !condition.Holds(test.Site.Node) {
			return false
		}
		name := test.Args[0].Uncast()
		return name.Op == trace.OpConstant && !syntax.IsMacroStyle(name.Text) && len(f.Trace.Frame.Scope.Lookup(f.Reader, name.Text)) == 0
	})
}
