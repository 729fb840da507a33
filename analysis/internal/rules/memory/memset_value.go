package memory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var memsetValue = &rules.Rule{
	ID: "memset-value", Summary: "cudaMemset is given a value that is not one repeated byte", Severity: diag.Warning,
	OnFunction: func(p *rules.Pass) {
		for call := range p.Own(trace.API) {
			fill, pointer := call.Arg(call.Effect.Value), call.Arg(call.Effect.Pointer)
			if !call.Does(model.Fills) || fill == nil {
				continue
			}
			site, element := call.ArgSite(call.Effect.Value), pointer.ElementType()
			number, known := fill.Real()
			if known && number == 0 || checkSwappedFill(p, call) {
				continue
			}
			width := int64(0)
			if element != nil && !element.Is("void") {
				width, _ = element.Size().Int()
			}
			n := int64(number)
			switch {
			case fill.Type.IsFloat() && (!known || width != 1):
				p.Report(site, "'%s' fills bytes, so the elements do not become %s: use a kernel, or copy the values",
					call.Name, rules.Shown(site))
			case !known:
				isPattern := fill.Poly.Has(symbolic.Iteration) // as a benchmark gives each pass
				if !isPattern && isNamedForNumber(site) && fillsWideElements(call, element) {
					p.Report(site, "'%s' repeats the low byte of %s, so %s does not get that value: copy it",
						call.Name, rules.Shown(site), rules.Shown(call.ArgSite(call.Effect.Pointer)))
				}
			case n < math.MinInt8 || n > math.MaxUint8:
				if !isRepeatedByte(n) {
					p.Report(site, "'%s' keeps only the low byte of %s: every byte becomes 0x%02x", call.Name, rules.Shown(site), uint8(n))
				}
			case width > 1 && element.IsScalar() && !looksLikeBytePattern(fill, n):
				p.Report(site, "'%s' fills bytes, so each %s becomes %s, not %d",
					call.Name, element, filledValue(uint8(n), width, element), n).HintIf(makesHugeFloat(uint8(n), width, element))
			}
		}
	},
}

// checkSwappedFill reports a fill of 0 bytes whose value is the size.
func checkSwappedFill(p *rules.Pass, call *trace.Event) bool {
	value, bytes := call.ArgSite(call.Effect.Value), call.ArgSite(call.Effect.Bytes)
	if call.Effect.Bytes == 0 || !bytes.Node.IsOp(syntax.Number, "0") || value.Node.Is(syntax.Number) {
		return false
	}
	p.Report(value, "'%s' takes the value and then the number of bytes, so this sets nothing: swap %s and the 0", call.Name, rules.Shown(value))
	return true
}

// isNamedForNumber recognises a variable, a field or a getter that holds a count or a place.
func isNamedForNumber(fill trace.Site) bool {
	n := fill.Node.Uncast()
	if n.Is(syntax.Field) {
		n = n.Kids[1]
	}
	name := cmp.Or(n.Callee(), n).Text
	return model.NamesCount(name) || strings.HasSuffix(name, "size") || strings.HasSuffix(name, "offset")
}

// fillsWideElements reports whether a fill covers elements of more than a byte, by their type or by a sizeof.
func fillsWideElements(call *trace.Event, element *trace.Type) bool {
	if bytes := call.Arg(call.Effect.Bytes); bytes != nil && holdsSizeof(bytes) {
		return slices.ContainsFunc(bytes.Factors(), func(factor *trace.Value) bool { return factor.Op == trace.OpSizeof && !factor.Poly.Is(1) })
	}
	return element.IsScalar() && !element.Size().Is(1)
}

func isRepeatedByte(n int64) bool {
	pattern := uint64(uint8(n)) * 0x0101010101010101
	return uint64(n) == pattern || uint32(n) == uint32(pattern) && n <= math.MaxUint32 || n == int64(uint16(pattern))
}

// looksLikeBytePattern is true of values that are chosen for their bits.
func looksLikeBytePattern(fill *trace.Value, n int64) bool {
	written := fill.Uncast().Text
	return slices.Contains([]int64{-1, 0x3f, 0x7f, 0x80, 0xff}, n) || strings.HasPrefix(written, "0x") || strings.HasPrefix(written, "0b")
}

// makesHugeFloat is true of a byte that may be chosen to start a search for a minimum or a maximum.
func makesHugeFloat(b uint8, width int64, element *trace.Type) bool {
	const huge = 1e9
	value, err := strconv.ParseFloat(filledValue(b, width, element), 64)
	return err == nil && math.Abs(value) >= huge
}

func filledValue(b uint8, width int64, element *trace.Type) string {
	bits := uint64(b) * 0x0101010101010101 >> (64 - 8*min(width, 8))
	switch {
	case element.IsFloat() && width == 4:
		return fmt.Sprintf("%g", math.Float32frombits(uint32(bits)))
	case element.IsFloat() && width == 8:
		return fmt.Sprintf("%g", math.Float64frombits(bits))
	}
	return fmt.Sprintf("0x%0*x", 2*width, bits)
}
