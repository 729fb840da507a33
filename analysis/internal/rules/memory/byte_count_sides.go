package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkSides reports a copy between numbers of different widths, whose size counts the elements of one side. A copy converts nothing.
func (t transfer) checkSides() bool {
	if !t.call.Does(model.Copies) || len(t.buffers) != 2 || slices.ContainsFunc(t.buffers, buffer.isReinterpreted) {
		return false
	}
	target, source := t.buffers[0], t.buffers[1]
	if !target.hasWideElements() || !source.hasWideElements() || !target.isSureOfType() || !source.isSureOfType() {
		return false
	}
	if direction, isKnown := model.DirectionOf(t.call.ArgSite(t.call.Effect.Kind).Node.Text); isKnown && direction.FromDevice && direction.ToDevice {
		return false // either may be a workspace
	}
	areOfOneKind := target.element.IsFloat() && source.element.IsFloat() || target.element.IsInteger() && source.element.IsInteger()
	if !areOfOneKind || target.element.Size().Equal(source.element.Size()) || !t.countsElementsOf(target, source) {
		return false
	}
	t.Report(t.call.Site, "The elements of %s are %s and those of %s are %s, but '%s' copies bytes and converts nothing: give both one type",
		rules.Shown(source.site), rules.Quote(source.element.String()), rules.Shown(target.site), rules.Quote(target.element.String()), t.call.Name)
	return true
}

// isReinterpreted reports whether a pointer is written with a cast to some type, and so is meant to be taken for another.
func (b buffer) isReinterpreted() bool {
	return b.site.Written().Node.Any(func(n *syntax.Node) bool { return n.Is(syntax.Cast) && n.Type.Pointers > 0 && n.Type.Name != "void" })
}

// countsElementsOf reports whether the size is a count times the size of either side's element, with no number that could pack several in one.
func (t transfer) countsElementsOf(target, source buffer) bool {
	factors := t.bytes.Factors()
	measuresOne := func(v *trace.Value) bool {
		return v.Op == trace.OpSizeof && v.Measured().IsScalar() && (v.Poly.Equal(target.element.Size()) || v.Poly.Equal(source.element.Size()))
	}
	mayPack := func(v *trace.Value) bool {
		isRatio := v.Op == trace.OpLiteral && (v.Poly.Is(2) || v.Poly.Is(4))
		return isRatio || v.Op == "/" || v.Op == ">>" || v.Op == trace.OpCeilDiv
	}
	return slices.ContainsFunc(factors, measuresOne) && !slices.ContainsFunc(factors, mayPack)
}
