package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkIndirection reports a copy of a number into a pointer itself, and a copy of a pointer that starts from what it points to.
func (t transfer) checkIndirection() bool {
	size := t.bytes.Uncast()
	if size.Op != trace.OpSizeof || size.Measured() == nil || !t.call.Does(model.Copies) {
		return false
	}
	target, source := t.call.ArgSite(t.call.Effect.Pointer), t.call.ArgSite(t.call.Effect.Source)
	if address := target.Node.Uncast(); t.call.Effect.Pointer != 0 && address.IsOp(syntax.Unary, "&") {
		held := t.call.Arg(t.call.Effect.Pointer).ElementType()
		if held.IsPointer() && !held.IsArray() && held.Pointee().IsScalar() && held.Pointee().Equals(size.Measured()) {
			t.Report(target, "This copies a %s over the pointer %s, and not to where that points: leave out the '&'",
				rules.Quote(size.Measured().String()), rules.Shown(target.At(address.Kids[0])))
			return true
		}
	}
	symbol, from := t.call.Arg(t.call.Effect.Symbol), t.call.Arg(t.call.Effect.Source)
	setsPointer := symbol != nil && from != nil && symbol.Type.IsPointer() && !symbol.Type.IsArray()
	if setsPointer && symbol.Type.Equals(size.Measured()) && from.Type.Equals(symbol.Type) {
		t.Report(source, "%s is to become a pointer, but this copies what %s points to: pass its address",
			rules.Shown(t.call.ArgSite(t.call.Effect.Symbol)), rules.Shown(source))
		return true
	}
	return false
}

// checkOffsets reports a pointer to numbers that is moved on by their size in bytes.
func (t transfer) checkOffsets() bool {
	for _, b := range t.buffers {
		if b.pointer == nil || !b.hasWideElements() {
			continue
		}
		sum := b.pointer.Uncast()
		if sum.Op != "+" || !sum.Type.Pointee().Equals(b.element) || !sum.Site.IsOwn() {
			continue
		}
		measuresElement := func(factor *trace.Value) bool {
			return factor.Op == trace.OpSizeof && factor.Measured().Equals(b.element)
		}
		countsBitsOrValues := func(factor *trace.Value) bool {
			return factor.Op != trace.OpSizeof && (factor.Poly.Is(8) || factor.Poly.Is(256))
		}
		if factors := sum.Args[1].Factors(); slices.ContainsFunc(factors, measuresElement) && !slices.ContainsFunc(factors, countsBitsOrValues) {
			t.Report(b.site, "%s adds a number of bytes to a pointer that counts elements of %s, and so goes too far",
				rules.Shown(sum.Site), rules.Quote(b.element.String()))
			return true
		}
	}
	return false
}

// checkRowWidth reports a copy or fill by rows whose width is the number of elements that one of its pitches holds.
func checkRowWidth(p *rules.Pass, call *trace.Event) {
	width := call.Arg(call.Effect.Width)
	if width == nil || call.Does(model.Allocates) || holdsSizeof(width) || call.Site.InCallee() {
		return
	}
	const widestElement = 16
	if bytes, known := width.Int(); known && bytes <= widestElement {
		return // it may be one element of each row
	}
	for _, b := range buffersOf(p, call) {
		if b.pointer == nil || !b.hasWideElements() {
			continue
		}
		rows := []*trace.Value{call.Arg(call.Effect.Pitch), call.Arg(call.Effect.SourcePitch)}
		if b.object != nil && b.object.Origin != nil {
			rows = append(rows, b.object.Origin.Arg(b.object.Origin.Effect.Width))
		}
		isWholeRow := func(row *trace.Value) bool {
			return row != nil && holdsSizeof(row) && row.Poly.Equal(width.Poly.Mul(b.element.Size()))
		}
		if site := call.ArgSite(call.Effect.Width); slices.ContainsFunc(rows, isWholeRow) {
			p.Report(site, "%s is a number of elements, but '%s' takes the width in bytes: only part of each row of %s is covered",
				rules.Shown(site), call.Name, rules.Shown(b.site))
			return
		}
	}
}
