package kernel

import (
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkOwnSize reports a subscript past the index that a guard holds against the buffer's own size, as in "i < a.size()" around "a[i + 1]",
// and "i <= a.size()" around "a[i]". For an index that comes from outside, any count will do in the second.
func checkOwnSize(p *rules.Pass, access *trace.Event) {
	address := access.Args[0]
	for (address.Op == trace.OpMember || address.Op == trace.OpCast) && address.From() != nil {
		address = address.From()
	}
	offset := address.Offset()
	if offset.Constant() < 0 || blamedOnGuard.Of(p)[access] {
		return
	}
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if ok && r.Op[0] == '>' && !r.Right.Poly.IsConstant() {
			r = r.Mirrored()
		}
		if !ok || r.Op[0] != '<' || g.Exit == trace.ByStop || r.Right.Poly.Atom() == nil {
			continue
		}
		further, isNear := offset.Exceeds(r.Left.Poly)
		if most, mayBeNear := atFurthest(offset).Exceeds(r.Left.Poly); mayBeNear && !isNear {
			further, isNear = most, most > 0 && !isDecided(p, access.Path, offset.Sub(r.Left.Poly))
		}
		isExposed := func() bool { return p.Kernel().ExposureOf(r.Left.Poly, r.Right.Poly).Besides(r.Source).At(access.Path) }
		switch isInclusive := isNear && further == 0 && r.Op == "<="; {
		case isInclusive && isSizeOf(p, r.Right, access) && (isOnlyBound(r, access) || isExposed()):
			guarded{Pass: p, access: access}.reportOffByOne(bound{Relation: r}, trace.Site{})
		case isInclusive && isValueUpToCount(p, r, access) && isOnlyBound(r, access):
			blamedOnGuard.Of(p)[access] = true
			p.Report(r.Source.Site, "%s lets an index through that equals the count: the %s is then past the end of the buffer", rules.Shown(r.Source.Site), rules.VerbOf(access)).
				Related(access.Site.Own(), "The access that overruns")
		case isNear && further > 0 && takesEveryValue(r.Left) && isSizeOf(p, r.Right, access) && isExposed():
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "The last index goes on to %s past %s: %s holds it against the buffer's own size, and this element is %d further on",
				rules.VerbOf(access), rules.BufferOf(access), rules.Shown(r.Source.Site), further).Related(r.Source.Site, "The guard")
		default:
			continue
		}
		return
	}
}

// isValueUpToCount reports whether an index that is loaded, or tested for its sign, is held against a count, with no sign that the buffer has an element more.
func isValueUpToCount(p *rules.Pass, r trace.Relation, access *trace.Event) bool {
	isChecked := r.Left.Poly.Has(symbolic.Data) && !r.Left.Poly.Has(symbolic.Iteration)
	for g := range access.Guard.All() {
		sign, ok := indexRelation(g)
		isChecked = isChecked || ok && isSignTest(sign) && sign.Left.Poly.Equal(r.Left.Poly)
	}
	return isChecked && !r.Source.Site.InCallee() && isCount(r.Right) && namesACount(r) && !rules.HoldsBoundaries(access) &&
		!isSized(p, access) && !mayHaveOneMore(p, r.Right.Poly) && !isTestedAgain(p, rangeTest{Relation: r})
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

func isSignTest(r trace.Relation) bool { return r.Op == ">=" && r.Right.Poly.Is(0) }

// isOnlyBound reports whether no other condition at an access may keep an index from its count.
func isOnlyBound(bound trace.Relation, access *trace.Event) bool {
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		isAccountedFor := r.Source == bound.Source || ok && isSignTest(r)
		if !isAccountedFor && g.Condition.Poly.SharesUnknown(bound.Left.Poly) {
			return false
		}
	}
	return true
}

// isSizeOf reports whether a count is spelled as the size of an access's buffer: "a.size()", "aLength", "num_a", or "s->a_size" for "s->a_data".
func isSizeOf(p *rules.Pass, count *trace.Value, access *trace.Event) bool {
	buffer := strings.Trim(rules.BufferOf(access), "'")
	start := access.Args[0]
	for start.From() != nil {
		start = start.From()
	}
	measured, isMethod := model.MeasuredBy(spellingOf(p, count.Uncast()))
	if measured == "" || !isMethod && rules.HoldsBoundaries(access) {
		return false
	}
	return measured == model.StemOfBuffer(buffer) || measured == model.StemOfBuffer(spellingOf(p, start))
}

func spellingOf(p *rules.Pass, v *trace.Value) string {
	if name := paramWithValue(p, v.Poly); name != "" || v.Site.Node == nil {
		return name
	}
	return v.Site.Text()
}
