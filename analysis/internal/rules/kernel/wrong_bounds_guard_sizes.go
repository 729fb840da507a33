package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

// checkOwnSize reports a subscript past the index that a guard holds against the buffer's own size, as in "i < a.size()" around "a[i + 1]",
// and "i <= a.size()" around "a[i]".
func checkOwnSize(p *rules.Pass, access *trace.Event) {
	offset := access.Args[0].Offset()
	if offset.Constant() < 0 || blamedOnGuard.Of(p)[access] {
		return
	}
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if !ok || r.Op[0] != '<' || g.Exit == trace.ByStop || r.Right.Poly.Atom() == nil {
			continue
		}
		further, isNear := offset.Exceeds(r.Left.Poly)
		if !isNear || further < 0 || further == 0 && r.Op == "<" || further > 0 && !takesEveryValue(r.Left) || !isSizeOf(p, r.Right, rules.BufferOf(access)) {
			continue
		}
		switch {
		case !p.Kernel().ExposureOf(r.Left.Poly, r.Right.Poly).Besides(r.Source).At(access.Path):
			continue
		case further == 0:
			guarded{Pass: p, access: access}.reportOffByOne(bound{Relation: r}, trace.Site{})
		default:
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "The last index goes on to %s past %s: %s holds it against the buffer's own size, and this element is %d further on",
				rules.VerbOf(access), rules.BufferOf(access), rules.Shown(r.Source.Site), further).Related(r.Source.Site, "The guard")
		}
		return
	}
}

// takesEveryValue is false of an index that may go by pairs or larger packs, of which the size is then a multiple.
func takesEveryValue(index *trace.Value) bool {
	start := index.Poly
	if c := index.Uncast().Counter(); c != nil {
		if c.Op == "+" && c.Step.Poly.Is(1) {
			return true
		}
		start = c.Start.Poly
	}
	scale, _ := start.Quotient(trace.ThreadIdx[0])
	return scale.Is(1)
}

// isSizeOf reports whether a count is spelled as the size of a buffer: "a.size()", "a_size" or "aLength".
func isSizeOf(p *rules.Pass, count *trace.Value, quotedBuffer string) bool {
	name := paramWithValue(p, count.Poly)
	if site := count.Uncast().Site; name == "" && site.Node != nil {
		name = site.Text()
	}
	rest, isOfBuffer := strings.CutPrefix(name, strings.Trim(quotedBuffer, "'"))
	return isOfBuffer && slices.Contains([]string{".size()", ".size", "_size", "Size", "_length", "Length"}, rest)
}
