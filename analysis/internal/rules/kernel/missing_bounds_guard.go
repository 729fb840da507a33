package kernel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var missingBoundsGuard = &rules.Rule{
	ID: "missing-bounds-guard", Summary: "A kernel subscripts a buffer with a global index that nothing bounds",
	Severity: diag.Warning, Fixable: true, InFunctors: true,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		if p.IsKernel() && (checkGlobalIndexes(p) || checkItems(p) || checkRows(p) || checkHandedIndex(p)) {
			return
		}
		if len(kernel.Subscripts()) == 0 {
			return
		}
		hasFaultOfThreads := func() bool { return checkTileLoops(p) || checkBorderLoads(p) || checkSeeds(p) || checkAheadOfExit(p) }
		isReported := checkAgainstSiblings(p) || !p.Trace.Functor && hasFaultOfThreads() || checkNoticedMarks(p)
		if !isReported {
			checkAgainstSignTests(p)
			checkOperands(p)
		}
	},
}

// checkGlobalIndexes reports the first access by a global index that nothing bounds, if there is one.
func checkGlobalIndexes(p *rules.Pass) bool {
	var first *trace.Event
	var overruns []overrun
	for _, access := range p.Kernel().Subscripts() {
		for _, o := range overrunsOf(p, access) {
			if !slices.ContainsFunc(overruns, func(other overrun) bool { return other.index.Poly.Equal(o.index.Poly) }) {
				overruns = append(overruns, o)
			}
			blamedOnGuard.Of(p)[access] = true
			// Of the accesses in one statement, the write does the most harm.
			if first == nil || access.Write && !first.Write && access.Site.Own().Node.Statement() == first.Site.Own().Node.Statement() {
				first = access
			}
		}
	}
	if first == nil {
		return false
	}
	finding := reportOverrun(p, first, overruns[0]).
		HintIf(!slices.ContainsFunc(overruns, func(o overrun) bool { return !o.latent }) || overruns[0].launch == nil && onlyPrints(p))
	relateAccess(p, finding, first, overruns[0].index.Poly)
	offerGuard(p, finding, overruns)
	return true
}

// onlyPrints is true of a kernel that prints and stores nothing. Such an aid to debugging is usually launched with an exact grid.
func onlyPrints(p *rules.Pass) bool {
	return syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], "printf") &&
		!slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool { return e.Write && !e.Object.Local })
}

// overrun is a global index that may pass the end of the data.
type overrun struct {
	index gpu.GlobalIndex
	// launch rounds its grid up from quotient. With no launch in sight, bound is the parameter that should bound the index.
	launch   *program.Launched
	quotient gpu.Quotient
	bound    string
	// latent is set if every visible call happens to pass a count that divides exactly.
	latent bool
}

func overrunsOf(p *rules.Pass, access *trace.Event) (found []overrun) {
	at := p.Kernel().IndexesAt(access)
	indexes, rest := at.Global, at.Rest
	for _, index := range indexes {
		if gpu.IsBoundedAt(access, index) {
			continue
		}
		compared := comparedAxes.Of(p)[index.Axis]
		launches, _ := p.LaunchesOfKernel()
		for i, launch := range launches {
			q, ok := roundsUpPast(p, launch.Calls, access, index, compared)
			latent := !ok && !compared && allExact(p.Trace, launch.Calls, index)
			if latent {
				q, ok = roundsUpPast(p, []program.Binding{launch.Own}, access, index, compared)
			}
			if ok {
				found = append(found, overrun{index: index, launch: &launches[i], quotient: q, latent: latent})
				break
			}
		}
		isPlain := len(indexes) == 1 && rest.Is(0) && index.Width.Equal(trace.BlockDim[index.ThreadAxis])
		goesByParameters := isPlain && hasGridOutOfSight(p, index.Axis) || len(launches) == 0 && !compared && !hasUnseenLaunch(p)
		if !goesByParameters || mayHaveBlockPerRow(p, index) {
			continue
		}
		if bound := unusedCount(p, index, indexes); bound != "" && (!compared || escapesComparisons(p, access, index.Poly, isCount)) {
			found = append(found, overrun{index: index, bound: bound})
		}
	}
	return found
}

// hasUnseenLaunch reports whether a function launches something that may be this kernel.
func hasUnseenLaunch(p *rules.Pass) bool {
	callers, _ := program.Callers(p.Reader, p.Symbol)
	return slices.ContainsFunc(callers, func(caller *decls.Symbol) bool {
		isNamesake := p.Symbol.Is(syntax.Template) && !p.Reader.Scope(caller.File).Sees(p.Symbol.File)
		return !isNamesake && p.TraitsOf(caller)&trace.UsesCUDA != 0
	})
}

// mayHaveBlockPerRow reports whether the blocks look like rows of the data, which leaves no thread over:
// their width is an argument or what an unknown function returns, or each block looks up an entry of its own.
func mayHaveBlockPerRow(p *rules.Pass, index gpu.GlobalIndex) bool {
	widthIsArgument := slices.ContainsFunc(p.Trace.Params, func(v *trace.Value) bool { return index.Width.SharesUnknown(v.Poly) })
	return widthIsArgument || index.Width.Has(symbolic.Opaque) || readsByBlock.Of(p)[index.Axis]
}

var readsByBlock = rules.Fact[[3]bool]{Compute: func(p *rules.Pass) (along [3]bool) {
	for axis := range along {
		splitsBlocks := func(atom *symbolic.Atom) bool {
			return (atom.Op() == "%" || atom.Op() == "/") && atom.Args()[0].Equal(trace.BlockIdx[axis])
		}
		along[axis] = slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool {
			offset := e.Args[0].Offset()
			return !e.Write && p.Trace.IsInput(e.Object) && (offset.Equal(trace.BlockIdx[axis]) || offset.Any(splitsBlocks))
		})
	}
	return along
}}

// comparedAxes tells, by axis, whether anything in the kernel may bound a global index or a value derived from it.
var comparedAxes = rules.Fact[[3]bool]{Compute: func(p *rules.Pass) (along [3]bool) {
	for axis := range along {
		index := gpu.GlobalIndex{Axis: axis}
		isDerived := func(v *trace.Value) bool { return v.Poly.Has(index.Source()) && v.Object == nil }
		along[axis] = slices.ContainsFunc(p.Trace.Of(trace.Test), func(test *trace.Event) bool {
			return test.Name != "%" && slices.ContainsFunc(test.Args, isDerived) && gpu.MayBound(test.Name, test.Args, index) &&
				!p.Kernel().IsAccessorUse(test)
		})
	}
	return along
}}

// roundsUpPast returns a launch's quotient if some call starts threads past the buffer.
// Where the kernel compares the index somewhere else, the buffer's size must be in sight, or the comparison beside the point.
func roundsUpPast(p *rules.Pass, calls []program.Binding, access *trace.Event, index gpu.GlobalIndex, compared bool) (gpu.Quotient, bool) {
	for _, b := range calls {
		q, ok := gpu.Coverage(b, p.Trace, index)
		if !ok || !gpu.LeavesThreadsOver(b.Host, q) {
			continue
		}
		if surplus := p.Kernel().Among(b, access, index.Poly, ">=", q.Count.Poly); surplus.Past ||
			surplus.Reached && (!compared || escapesComparisons(p, access, index.Poly, isCountIn(p, b, q))) {
			return q, true
		}
	}
	return gpu.Quotient{}, false
}

// escapesComparisons reports whether a kernel's comparisons are about something else than the end of the data:
// none is on the way to an access, none sets the index a limit, and none holds it against the count.
// A kernel that strides over the grid is left out, as it may keep a result for each thread.
func escapesComparisons(p *rules.Pass, access *trace.Event, index symbolic.Poly, isTheCount func(*trace.Value) bool) bool {
	exposure := p.Kernel().ExposureOf(index, symbolic.Int(0))
	isDerived := func(v *trace.Value) bool { return v.Poly.Has(index.Sources() & symbolic.Block) }
	isIndex := func(v *trace.Value) bool { return v.Poly.Equal(index) }
	tests := testsOfPlaces.Of(p)
	return !stridesAlong(p, index) && len(tests) < mostTestsOfPlaces && exposure.At(access.Path) && !slices.ContainsFunc(tests, func(test *trace.Event) bool {
		isOrdering := test.Name != "?" && test.Name != "==" && test.Name != "!="
		setsLimit := isOrdering && slices.ContainsFunc(test.Args, isIndex) && slices.ContainsFunc(test.Args, isLimit)
		return setsLimit || slices.ContainsFunc(test.Args, isDerived) && slices.ContainsFunc(test.Args, isTheCount)
	})
}

// stridesAlong reports whether the kernel uses the size of the grid along an axis of an index.
func stridesAlong(p *rules.Pass, index symbolic.Poly) bool { return index.Has(stridedAxes.Of(p)) }

var stridedAxes = rules.Fact[symbolic.Sources]{Compute: func(p *rules.Pass) (axes symbolic.Sources) {
	if !p.Trace.UsesGridSize {
		return 0
	}
	for head := range p.Trace.LoopHeads() {
		for _, c := range head.Loop.Counters {
			for axis := range trace.Axes {
				if c.Next != nil && c.Next.Poly.Any(trace.GridDim[axis].Atom().Same) {
					axes |= symbolic.BlockX << axis
				}
			}
		}
	}
	return cmp.Or(axes, symbolic.Block)
}}

func isLimit(v *trace.Value) bool {
	n, known := v.Int()
	return !isOwnLoad(v) && !v.Poly.Has(positions|symbolic.Scattered) && (!known || n > 1)
}

func isCountIn(p *rules.Pass, b program.Binding, q gpu.Quotient) func(*trace.Value) bool {
	return func(v *trace.Value) bool {
		return v.Object == nil && isLimit(v) && b.Resolve(p.Trace, v.Poly).Equal(q.Count.Poly)
	}
}

const mostTestsOfPlaces = 64

// testsOfPlaces lists the first tests of values that are computed from the block's index.
var testsOfPlaces = rules.Fact[[]*trace.Event]{Compute: func(p *rules.Pass) (tests []*trace.Event) {
	isDerived := func(v *trace.Value) bool { return v.Poly.Has(symbolic.Block) && v.Object == nil }
	for _, test := range p.Trace.Of(trace.Test) {
		if len(tests) < mostTestsOfPlaces && test.Name != "%" && slices.ContainsFunc(test.Args, isDerived) && !p.Kernel().IsAccessorUse(test) {
			tests = append(tests, test)
		}
	}
	return tests
}}

func allExact(kernel *trace.Trace, calls []program.Binding, index gpu.GlobalIndex) bool {
	return !slices.ContainsFunc(calls, func(b program.Binding) bool {
		q, ok := gpu.Coverage(b, kernel, index)
		return !ok || !q.IsExact() || !q.Count.Poly.IsConstant() || gpu.TakesRemainder(b.Host, q)
	})
}

var countWords = [3][]string{
	{"n", "size", "len", "length", "count", "total", "numel", "elements", "elems", "width", "w", "cols", "nx"},
	{"height", "h", "rows", "ny", "m"},
	{"depth", "d", "nz"},
}

func isCountName(name string, axis int) bool {
	name = strings.ToLower(name)
	startsAsCount := slices.ContainsFunc([]string{"num", "total", "nelem", "nnz", "n_"}, func(start string) bool { return strings.HasPrefix(name, start) })
	if axis == 0 && startsAsCount && !strings.Contains(name, "block") && !strings.Contains(name, "thread") &&
		!strings.Contains(name, "iter") {
		return true
	}
	return slices.ContainsFunc(countWords[axis], func(word string) bool {
		return name == word || len(word) > 2 && strings.HasSuffix(name, word) && !strings.Contains(name, "block")
	})
}

// unusedCount returns the parameter that should bound an index, if the kernel takes a count that it never uses.
func unusedCount(p *rules.Pass, index gpu.GlobalIndex, all []gpu.GlobalIndex) string {
	unused := func(axis int) (found string) {
		for i, param := range p.Trace.Tree.Params {
			if mayBeInteger(p.Trace.Params[i].Type) && (isCountName(param.Text, axis) || axis == 0 && isOnlyCount(p, i)) &&
				!syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], param.Text) {
				if found != "" {
					return ""
				}
				found = param.Text
			}
		}
		return found
	}
	// A kernel that ignores many sizes has them only to share its parameters with others.
	if ignoredSizes.Of(p) > len(all)+1 {
		return ""
	}
	if len(all) == 1 && index.Scale.Is(1) {
		return unused(0)
	}
	// In "y * width + x", the stride bounds x, and only the outermost count can be unused.
	for _, other := range all {
		if stride, exact := other.Scale.Over(index.Scale); exact && other.Axis == index.Axis+1 && unused(all[len(all)-1].Axis) != "" {
			return paramWithValue(p, stride)
		}
	}
	if len(all) == 1 || index.Axis == 0 {
		return ""
	}
	return unused(index.Axis)
}

var shortCountName = regexp.MustCompile(`^[nN](e|el|els|pts|points|pix|pixels|vals|values|items)$`)

// isOnlyCount reports whether a parameter is a kernel's only integer, and has a short name for a number of things, such as "npts".
func isOnlyCount(p *rules.Pass, param int) bool {
	name := p.Trace.Tree.Params[param].Text
	isOther := func(v *trace.Value) bool { return v != p.Trace.Params[param] && v.Type.IsInteger() }
	return shortCountName.MatchString(name) && !slices.ContainsFunc(p.Trace.Params, isOther)
}

var ignoredSizes = rules.Fact[int]{Compute: func(p *rules.Pass) (count int) {
	for i, param := range p.Trace.Tree.Params {
		if p.Trace.Params[i].Type.IsInteger() && !syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], param.Text) {
			count++
		}
	}
	return count
}}

// mayBeInteger is also true of a template's parameter, and of a name whose definition is out of sight.
func mayBeInteger(typ *trace.Type) bool {
	return !typ.IsPointer() && !typ.IsFloat() && !typ.Is("dim3") && !typ.Is("bool")
}

func paramWithValue(p *rules.Pass, value symbolic.Poly) string {
	if i := slices.IndexFunc(p.Trace.Params, func(v *trace.Value) bool { return v.Poly.Equal(value) }); i >= 0 {
		return p.Trace.Tree.Params[i].Text
	}
	return ""
}

func reportOverrun(p *rules.Pass, access *trace.Event, o overrun) *rules.Finding {
	index := "the index"
	if variable := indexVariable(p, o.index.Poly); variable != nil {
		index = rules.Quote(variable.Name)
	}
	if o.launch == nil {
		return p.Report(access.Site, "Surplus threads %s past %s: nothing compares %s with %s",
			rules.VerbOf(access), rules.BufferOf(access), index, rules.Quote(o.bound))
	}
	threads, bound := "Surplus threads", "the element count"
	if count, width, known := o.quotient.Numbers(); known && o.quotient.Direction == gpu.Up && o.index.ThreadAxis == 0 &&
		o.index.Scale.Is(1) {
		threads = fmt.Sprintf("Threads %d..%d", count, (count+width-1)/width*width-1)
	}
	if text := boundInKernel(p, o); text != "" {
		bound = rules.Quote(text)
	}
	return p.Report(access.Site, "%s %s past %s: the launch %s rounds the grid up and nothing compares %s with %s",
		threads, rules.VerbOf(access), rules.BufferOf(access), rules.OnLine, index, bound).Related(o.launch.Own.Site.Own(), "This launch rounds the grid up")
}
