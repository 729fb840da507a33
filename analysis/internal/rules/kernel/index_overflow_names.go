package kernel

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var (
	namesChannels = regexp.MustCompile(`(?i)^(c_?\d?|(n|num)?_?channels)$`)
	namesHeads    = regexp.MustCompile(`(?i)(^|[.>])((n|num)?_?(q|qo|k|kv)?_?(heads|groups)|head_?num)$`)
	namesHead     = regexp.MustCompile(`(?i)^(i_?)?head_?(id|idx|index)?$`)
	namesLength   = regexp.MustCompile(`(?i)^\w*len(gth)?$`)
)

// wordsForElements are in the names of counts of all the elements of some data.
const wordsForElements = `nnz|numel|elem|bytes|bits|chars|edges`

var (
	namesAnyCount = regexp.MustCompile(`(?i)^(\w?|num|count|cnt)$`)
	namesElements = regexp.MustCompile(`(?i)` + wordsForElements)
	namesAllData  = regexp.MustCompile(`(?i)` + wordsForElements + `|size|len|items`)
	namesExtent   = regexp.MustCompile(`(?i)` + wordsForElements + `|slot|size|len|rows|cols|total|items|points`)
	namesSummary  = regexp.MustCompile(`(?i)scale|amax|norms?'|means?'|deg`)
)

// multipliesFewThings is true of a block's place times a number of heads, of a place along y or z, which is below 65536,
// times a number of channels, and of a head's number times the length of a sequence.
func multipliesFewThings(product *trace.Value) bool {
	node := product.Site.Node
	if product.Poly.Has(symbolic.Thread) || !node.IsOp(syntax.Binary, "*") {
		return false
	}
	for i, factor := range node.Kids {
		name, other := product.Site.At(factor).Text(), product.Site.At(node.Kids[1-i]).Text()
		place := product.Args[1-i].Poly
		isShortAxis := !place.Has(symbolic.BlockX) && place.Atom() != nil
		if namesHeads.MatchString(name) && isPlace(place) || namesChannels.MatchString(name) && isShortAxis ||
			namesHead.MatchString(name) && namesLength.MatchString(other) && !product.Poly.Has(symbolic.BlockX) {
			return true
		}
	}
	return false
}

// isMadeOfFewThings is true of a product whose factors are all numbers, places of blocks, or named for heads and groups.
func isMadeOfFewThings(product *trace.Value) bool {
	const widestHead = 1 << 12
	if product.Poly.Has(symbolic.Thread) || product.Site.Node == nil {
		return false
	}
	hasHeads := product.Site.Node.Any(func(n *syntax.Node) bool { return n.Is(syntax.Name) && namesHeads.MatchString(n.Text) })
	return hasHeads && !slices.ContainsFunc(product.Poly.Terms(), func(term symbolic.Term) bool {
		const placeAndHeads = 2
		return len(term.Atoms) > placeAndHeads || term.Coefficient > widestHead
	})
}

// namesOf returns the telling names of a kernel's count: its own, and those of what the launches and their callers give for it.
func namesOf(p *rules.Pass, count *trace.Value) []string {
	names, position := []string{count.Text}, slices.Index(p.Trace.Params, count)
	for _, b := range p.AllBindings() {
		if position < 0 || position >= len(b.Args) || len(b.Config.WrittenArgs) != len(b.Args) {
			continue
		}
		given := rules.LaunchArgSite(b.Event, position).Written()
		names = append(names, given.Text())
		isGiven := func(param *syntax.Node) bool { return given.Node.IsOp(syntax.Name, param.Text) }
		if i := slices.IndexFunc(b.Host.Tree.Params, isGiven); i >= 0 && b.Host.Call != nil && i < len(b.Host.Call.Site.Node.Args()) {
			names = append(names, b.Host.Call.Site.At(b.Host.Call.Site.Node.Args()[i]).Text())
		}
	}
	return slices.DeleteFunc(names, namesAnyCount.MatchString)
}

// countsElements reports whether a kernel's 64-bit parameter is named for all the elements of its data, and is given 64 bits if it is launched in sight.
func countsElements(p *rules.Pass, count *trace.Value) bool {
	launches, position := p.AllBindings(), slices.Index(p.Trace.Params, count)
	givesWide := func(b program.Binding) bool { return position < len(b.Args) && b.Args[position].Uncast().Type.IsWide() }
	return slices.ContainsFunc(namesOf(p, count), namesElements.MatchString) && !writesSummaries(p) && (len(launches) == 0 || slices.ContainsFunc(launches, givesWide))
}

// writesSummaries is true of a kernel that writes only what is named for a value that stands for many elements, as a scale does.
func writesSummaries(p *rules.Pass) bool {
	writes := slices.DeleteFunc(slices.Clone(p.Trace.Of(trace.Access)), func(e *trace.Event) bool { return !e.Write || !p.Trace.IsInput(e.Object) })
	return len(writes) > 0 && !slices.ContainsFunc(writes, func(e *trace.Event) bool { return !namesSummary.MatchString(rules.BufferOf(e)) })
}

// indexesSummaries is true of a row times the stride of a table of scales, which is many times smaller than its data.
func indexesSummaries(product *trace.Value) bool {
	return product.Site.Node.Any(func(n *syntax.Node) bool {
		return n.Is(syntax.Name) && strings.Contains(n.Text, "stride") && namesSummary.MatchString(n.Text)
	})
}

// isPlace is true of a block's index, or a small multiple of it.
func isPlace(p symbolic.Poly) bool {
	const small = 16
	terms := p.Terms()
	return len(terms) == 1 && len(terms[0].Atoms) == 1 && terms[0].Coefficient <= small && p.Has(symbolic.Block)
}
