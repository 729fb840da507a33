package kernel

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkInclusiveCounts reports "i <= n" for an index that starts at 0, where n is a count by its name or by the launch.
func checkInclusiveCounts(p *rules.Pass) {
	isInclusive := func(_ *trace.Guard, r trace.Relation) bool {
		return r.Op == "<=" && isCount(r.Right) && startsAtZero(p, r.Left.Poly)
	}
	for _, test := range firstTests(p, isInclusive) {
		overrun, isExplained := useOfLastIndex(p, test)
		if isExplained || isCalleesOwn(test) || isTestedAgain(p, test) || mayHaveOneMore(p, test.Right.Poly) || isNeverReached(p, test.Relation) {
			continue
		}
		launches := p.AllBindings()
		launch := slices.IndexFunc(launches, func(b program.Binding) bool { return coversJust(p, b, test.Relation) })
		isGlobal := test.Left.Poly.Has(symbolic.Thread) && test.Left.Poly.Has(symbolic.Block)
		switch site := test.Source.Site; {
		case overrun != nil && (launch >= 0 || namesACount(test.Relation) || isGlobal && isPlainLimit(p, test.Right)):
			guarded{Pass: p, access: overrun}.reportOffByOne(bound{Relation: test.Relation}, trace.Site{})
		case launch >= 0:
			finding := p.Report(site, "%s lets one thread too many through: the index starts at 0, and the launch %s is for just that many",
				rules.Shown(site), rules.OnLine).Related(launches[launch].Site.Own(), "The launch")
			offerStrictBound(p, finding, test.Relation)
		case isGlobal && namesACount(test.Relation):
			offerStrictBound(p, p.Report(site, "%s lets one thread too many through: the index starts at 0, so the count itself is past the end",
				rules.Shown(site)), test.Relation)
		}
	}
}

// useOfLastIndex returns the first subscript by an index that a test lets reach its count. isExplained is set if a subscript has been
// blamed, or gives the test a reason: it is of a list of offsets, takes 1 off the index, or is of a buffer whose size the solver has seen.
func useOfLastIndex(p *rules.Pass, test rangeTest) (first *trace.Event, isExplained bool) {
	for _, access := range p.Kernel().Subscripts() {
		scale, rest := gpu.CoefficientOf(access.Args[0].Offset(), test.Left.Poly)
		switch {
		case blamedOnGuard.Of(p)[access]:
			return nil, true
		case scale.Is(0) || sideOf(access, test) != "<=":
		case isSizedFor(p, access, test.Right.Poly.Plus(1)):
			return nil, true
		case rest.Constant() < 0, rest.Constant() == 0 && rules.HoldsBoundaries(access), isSized(p, access) && !namesACount(test.Relation):
			isExplained = true
		case first == nil:
			first = access
		}
	}
	return first, isExplained && (first == nil || !namesACount(test.Relation))
}

func isSized(p *rules.Pass, access *trace.Event) bool {
	return slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool { return hasSizeIn(p, b, access) })
}

// coversJust reports whether a launch rounds its grid up from the very count that an item is compared with.
func coversJust(p *rules.Pass, b program.Binding, r trace.Relation) bool {
	items := gpu.ItemsIn(r.Left.Poly)
	if len(items) != 1 || !items[0].Poly.Equal(r.Left.Poly) {
		return false
	}
	return slices.ContainsFunc(gpu.RoundingsIn(b.Config.Grid[items[0].Axis]), func(q gpu.Quotient) bool {
		return q.Direction == gpu.Up && q.Count.Poly.Equal(b.Resolve(p.Trace, r.Right.Poly)) && q.Divisor.Poly.Equal(b.Resolve(p.Trace, items[0].Width))
	})
}

// isTestedAgain reports whether the code under an inclusive test tells the count itself from the indexes below it,
// or the function tells index 0 from the others, as it does if it counts from 1.
func isTestedAgain(p *rules.Pass, inclusive rangeTest) bool {
	index, count := inclusive.Left.Poly, inclusive.Right.Poly
	return slices.ContainsFunc(p.Trace.Of(trace.Test), func(test *trace.Event) bool {
		if test.Site.Node == inclusive.Source.Site.Node || !symbolic.IsComparison(test.Name) {
			return false
		}
		for i, side := range test.Args {
			other := test.Args[1-i].Poly
			shift, isIndex := side.Poly.Exceeds(index)
			if counter := side.Uncast().Counter(); counter != nil && counter.Start.Poly.Equal(index) {
				shift, isIndex = 0, true
			}
			excess, isCount := other.Exceeds(count)
			isAlike := test.Name == inclusive.Source.Op && other.Equal(count)
			picksLast := (test.Name == "==" || test.Name == "!=") && excess-shift == -1
			asksSign := i == 0 && other.Is(0) && (test.Name == "<" || test.Name == ">=")
			singlesOutCount := isCount && !isAlike && !picksLast && sideOf(test, inclusive) == "<="
			if isIndex && (singlesOutCount || other.IsConstant() && !asksSign) {
				return true
			}
		}
		return false
	})
}

// isNeverReached reports whether the index is a block's or a thread's, and every launch has just as many of those as the count.
func isNeverReached(p *rules.Pass, r trace.Relation) bool {
	at := slices.IndexFunc(slices.Concat(trace.BlockIdx[:], trace.ThreadIdx[:]), r.Left.Poly.Equal)
	return at >= 0 && inEveryLaunch(p, func(b program.Binding) bool {
		return slices.Concat(b.Config.Grid[:], b.Config.Block[:])[at].Poly.Equal(b.Resolve(p.Trace, r.Right.Poly))
	})
}

// startsAtZero reports whether an index is 0 in the first thread of the first block.
func startsAtZero(p *rules.Pass, index symbolic.Poly) bool {
	isPosition := index.Has(symbolic.Thread|symbolic.Block) && p.Kernel().IsComputed(index)
	return isPosition && index.Part(positions).Equal(index)
}

var lastName = regexp.MustCompile(`(?i)max|last|end|limit|bound|high|upper|stop|final|right|top|pos|idx|index|degree|order|id$|^(hi|to)$`)

// isPlainLimit reports whether a bound is a kernel's parameter whose name does not say that it is an index itself.
func isPlainLimit(p *rules.Pass, limit *trace.Value) bool {
	name := paramWithValue(p, limit.Poly)
	return name != "" && p.IsKernel() && !lastName.MatchString(name)
}

var extentName = regexp.MustCompile(`^(dims|shape|extent|sizes|capacity|n[a-z]{3,})$`)

// namesACount reports whether the bound of a comparison is a variable or a member that is named like a count, or is what a count leaves for a tile.
func namesACount(r trace.Relation) bool {
	comparison := r.Source.Site.Node
	side := slices.Index(r.Source.Args, r.Right)
	if isWhatIsLeft := side < 0; isWhatIsLeft {
		return true
	}
	return comparison.Is(syntax.Binary) && isNamedAsCount(comparison.Kids[side].Uncast())
}

func isNamedAsCount(written *syntax.Node) bool {
	if written.IsOp(syntax.Binary, "*") {
		return isNamedAsCount(written.Kids[0].Uncast()) || isNamedAsCount(written.Kids[1].Uncast())
	}
	if written.Is(syntax.Call) || written.Is(syntax.Index) {
		written = written.Kids[0]
	}
	if written.Is(syntax.Field) {
		written = written.Kids[1]
	}
	isCount := isCountName(written.Text, 0) || isCountName(written.Text, 1) || model.NamesCount(written.Text) ||
		model.NamesExtent(written.Text) || extentName.MatchString(written.Text)
	return written.Is(syntax.Name) && isCount && !strings.Contains(strings.ToLower(written.Text), "max")
}

// mayHaveOneMore reports whether the kernel adds 1 to a count anywhere, or a launch does, as for a table with a border.
func mayHaveOneMore(p *rules.Pass, count symbolic.Poly) bool {
	adds := func(v *trace.Value, count symbolic.Poly) bool {
		for part := range v.Parts() {
			if excess, isNear := part.Poly.Exceeds(count); isNear && (excess == 1 || excess == 2) {
				return true
			}
		}
		return false
	}
	inKernel := slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool { return adds(e.Args[0], count) || e.Args[0].Offset().Equal(count) })
	return inKernel || slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		given := b.Resolve(p.Trace, count)
		return given.Constant() < 0 || slices.ContainsFunc(b.Config.Grid[:], func(blocks *trace.Value) bool { return adds(blocks, given) })
	})
}
