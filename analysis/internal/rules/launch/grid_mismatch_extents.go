package launch

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkExtent holds the count that a grid is computed from against the bounds under which its kernel works.
func checkExtent(p *rules.Pass, launch *trace.Event, axis int) {
	blocks := blocksPerBatch(launch, axis)
	q, divides := gpu.QuotientOf(blocks)
	if !divides || q.Direction == gpu.Down || q.Count.Poly.Has(symbolic.Iteration) {
		return
	}
	works := worksOf(p, launch, axis)
	for _, w := range works {
		var finding *rules.Finding
		if reach := w.reachOf(blocks, q.Count); reach == fallsShort || len(works) == 1 && w.stopsShortIn(w.Binding) {
			finding = reportShortGrid(p, w, q)
		} else if reach == unrelated && len(works) == 1 && !q.Count.Poly.IsConstant() {
			finding = checkOtherCount(p, w, q)
		}
		if finding != nil {
			finding.Related(w.bound.Source.Site, "The kernel's bound").Related(q.Division.Site.Own(), "The grid is computed here")
			return
		}
	}
}

// stopsShortIn reports whether the numbers of a launch are known, and leave items over.
func (w work) stopsShortIn(b program.Binding) bool {
	w.Binding = b
	blocks, isKnown := b.Config.Grid[w.axis].Int()
	isKnown = isKnown && gpu.FirstOfBlock(w.index(), w.axis, 0).Is(0) // at an offset, it may be one launch of several
	next, isNextKnown := gpu.FirstOfBlock(w.index(), w.axis, blocks).Int()
	end, isEndKnown := b.Resolve(w.kernel, w.bound.Right.Poly).Int()
	areKnown, leavesItems := isKnown && isNextKnown && isEndKnown, 0 < next && next < end
	return areKnown && leavesItems && b.Loop == nil
}

func reportShortGrid(p *rules.Pass, w work, q gpu.Quotient) *rules.Finding {
	site, bound := rules.ConfigSite(w.Event, 0), rules.Shown(w.bound.Source.Site)
	taken, isTakenKnown := w.each().Int()
	if divisor, isKnown := q.Divisor.Poly.Int(); isKnown && isTakenKnown && taken > 0 && taken < divisor {
		return p.Report(site, "The grid is sized for %d items in each block, but under %s a block takes only %d: the rest are never processed", divisor, bound, taken)
	}
	return p.Report(site, "The grid is computed from a smaller count than the one that %s lets through with %s: the rest are never processed", rules.LaunchName(w.Event), bound)
}

// checkOtherCount reports a grid that is computed from a count which has nothing to do with the kernel's, and which may be taken for it.
func checkOtherCount(p *rules.Pass, w work, q gpu.Quotient) *rules.Finding {
	divided := countSite(q)
	given, member := w.argumentBehind(w.bound.Right.Uncast())
	if divided.Node == nil || given.Node == nil {
		return nil
	}
	isSame := member == "" && isSpelledAlike(p, divided, given)
	if isSame || w.Resolve(w.kernel, w.bound.Right.Poly).IsConstant() || !w.each().Equal(q.Divisor.Poly) {
		return nil
	}
	end := given.At(given.Node.Uncast()).Text() + member
	isOfOther := member == "" && isOfOtherData(p, w.Event, divided, given)
	isMistaken := isOfOther || endsOtherAxis(p, w, q) || isOtherSetting(p, w, q, end)
	if !isMistaken && !isArgument(p, w.Event, divided) {
		return nil
	}
	return p.Report(rules.ConfigSite(w.Event, 0), "The grid is computed from %s, but %s works through %s: if that is greater, the rest are never processed",
		rules.Shown(divided), rules.LaunchName(w.Event), rules.Quote(end)).HintIf(!isMistaken && !areSiblings(divided.At(divided.Node.Uncast()).Text(), end))
}

// isOtherSetting reports whether a grid's count and its kernel's are two parameters or two members, and nothing shows the grid's to be the greater.
// A capacity is spelled just so: it takes a call whose numbers fall short, or a grid that was made for another launch.
// If the kernel is given both, one may well be a part of the other.
func isOtherSetting(p *rules.Pass, w work, q gpu.Quotient, endText string) bool {
	count, end, divided := q.Count.Poly, w.Resolve(w.kernel, w.bound.Right.Poly), countSite(q)
	if !areOfOneOwner(p.Trace, count.Atom(), end.Atom()) || isTested(p.Trace, end) {
		return false
	}
	bindings := p.Bindings(w.Event)
	if slices.ContainsFunc(bindings, w.stopsShortIn) {
		return true
	}
	isTied := func(b program.Binding) bool {
		inCall := b.Resolve(w.kernel, w.bound.Right.Poly).Atom()
		return inCall == nil || !isUnknown(inCall) || b.Config.Grid[w.axis].Poly.Any(inCall.Same)
	}
	isNamedAsPart := slices.ContainsFunc(wordOfName.FindAllString(divided.Text(), -1), namesRoom.MatchString) || namesPart.MatchString(endText)
	mayBePart := isNamedAsPart || isArgument(p, w.Event, divided) || slices.ContainsFunc(bindings, isTied)
	isMadeFor := func(other *trace.Event) bool {
		theirs, divides := gpu.QuotientOf(other.Config.Grid[w.axis])
		return divides && theirs.Division.Site == q.Division.Site && isArgument(p, other, divided)
	}
	return !mayBePart && slices.ContainsFunc(p.Trace.Of(trace.Launch), isMadeFor)
}

// areOfOneOwner reports whether two unknowns are parameters of a function, or fields of one object.
func areOfOneOwner(host *trace.Trace, a, b *symbolic.Atom) bool {
	if a == nil || b == nil {
		return false
	}
	if isField(a) && isField(b) {
		return a.Args()[0].Equal(b.Args()[0])
	}
	isParam := func(atom *symbolic.Atom) bool { return atom.Op() == "" && host.IsInputValue(atom.Poly()) }
	return isParam(a) && isParam(b)
}

// endsOtherAxis reports whether a grid's count is where the kernel's work ends along another axis.
func endsOtherAxis(p *rules.Pass, w work, q gpu.Quotient) bool {
	isRelated := func(other work) bool { return other.reachOf(q.Division, q.Count) != unrelated }
	for axis := range trace.Axes {
		if axis != w.axis && slices.ContainsFunc(worksOf(p, w.Event, axis), isRelated) {
			return true
		}
	}
	return false
}

func isArgument(p *rules.Pass, launch *trace.Event, count trace.Site) bool {
	for i := range launch.Args {
		if isSpelledAlike(p, rules.LaunchArgSite(launch, i), count) {
			return true
		}
	}
	return false
}

var (
	wordOfName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
	// namesRoom matches what is at least as large as a count that it goes with.
	namesRoom = regexp.MustCompile(`(?i)^(max|total|all|full|pad|align|stride|pitch|capacity|ld|nnz|size)`)
	// namesPart matches the count of some of the items.
	namesPart = regexp.MustCompile(`(?i)active|alive|valid|selected|unique|kept|left|remain|` +
		`local|owned|inner|interior|bound|halo|sub|new|used|top|^k$`)
)

// areSiblings reports whether two counts are named alike but for one word, as "num_rows" and "num_cols" are, so that neither bounds the other.
func areSiblings(count, other string) bool {
	words, others := wordOfName.FindAllString(count, -1), wordOfName.FindAllString(other, -1)
	if len(words) != len(others) {
		return false
	}
	differences := 0
	for i, word := range words {
		if word != others[i] {
			if differences++; namesRoom.MatchString(word) {
				return false
			}
		}
	}
	return differences == 1
}

// isOfOtherData reports whether a grid's count is the same measure as the kernel's, but of an object that need not be as large:
// the kernel is given both counts, or nothing of the first object.
func isOfOtherData(p *rules.Pass, launch *trace.Event, divided, given trace.Site) bool {
	object, measure := measureOf(p, divided)
	other, otherMeasure := measureOf(p, given)
	if object == "" || other == "" || object == other || measure != otherMeasure {
		return false
	}
	if isArgument(p, launch, divided) {
		return true
	}
	isUsed, isOtherUsed := false, false
	for i := range launch.Args {
		arg := rules.LaunchArgSite(launch, i).Written()
		text := originOf(p, arg).Text()
		isUsed, isOtherUsed = isUsed || syntax.HasName(text, object), isOtherUsed || arg != given && syntax.HasName(text, other)
	}
	return !isUsed && isOtherUsed && isParameter(p, object) && isParameter(p, other)
}

// measureOf takes "table->rows()" apart into the name of the object and the rest.
func measureOf(p *rules.Pass, count trace.Site) (object, measure string) {
	origin := originOf(p, count)
	node := origin.Node
	for node.Is(syntax.Call) || node.Is(syntax.Field) || node.Is(syntax.Index) {
		if node.Is(syntax.Field) && node.Kids[0].Is(syntax.Name) {
			return node.Kids[0].Text, strings.TrimPrefix(origin.Text(), node.Kids[0].Text)
		}
		node = node.Kids[0]
	}
	return "", ""
}
