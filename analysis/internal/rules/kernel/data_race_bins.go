package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// isPickedByData reports whether each thread's own loaded value, and nothing else about the thread, picks the element.
func isPickedByData(access *trace.Event) bool {
	offset := access.Args[0].Offset()
	for g := range access.Guard.All() {
		if g.Condition.Poly.Has(symbolic.Opaque) {
			return false
		}
	}
	return offset.Has(symbolic.Scattered) && !offset.Has(symbolic.Thread|symbolic.Opaque) && !isForOneThread(access) && hasFewValues(access)
}

// hasFewValues reports whether a subscript is made of bytes, which many threads must have in common, or of a value
// that is cut down to a bin. A plain integer may be an index that each thread has to itself.
func hasFewValues(access *trace.Event) bool {
	address := access.Args[0].Whole()
	if address.Op != "[]" {
		return false
	}
	for part := range address.Args[1].Parts() {
		isByte := part.Op == trace.OpLoad && part.Type.IsInteger() && part.Type.Size().Is(1)
		isBinned := (part.Op == "%" || part.Op == "/" || part.Op == ">>" || part.Op == "&") && part.Args[0].Poly.Has(symbolic.Scattered)
		if isByte || isBinned {
			return true
		}
	}
	return false
}

// fillsBins reports whether all threads add to a histogram in shared memory. A sum counts only if loaded data picks its bin,
// and no barrier of its loop parts the threads into rounds in which each may have a bin to itself.
func fillsBins(kernel *gpu.Kernel, write *trace.Event, isCount bool) bool {
	isInRounds := func(barrier *trace.Event) bool {
		return write.Loop.Holds(barrier) || write.Loop != nil && write.Loop.Outer.Holds(barrier)
	}
	isScattered := write.Args[0].Poly.Has(symbolic.Scattered) && !slices.ContainsFunc(kernel.Trace.Of(trace.Barrier), isInRounds)
	return (isCount || isScattered) && !isForOneThread(write) && kernel.IsInBins(write)
}

// isPickedByChoice reports whether each thread's data picks the element among those that all choose from:
// as the best of a search, such as the nearest centre, or as the cell in which a real falls.
func isPickedByChoice(p *rules.Pass, access *trace.Event) bool {
	address := access.Args[0].Whole()
	const unknown = symbolic.Data | symbolic.Opaque
	mayBeOwnRow := address.Offset().Has(symbolic.Thread) || access.Object.Base.Has(symbolic.Scattered)
	if address.Op != "[]" || mayBeOwnRow || isForOneThread(access) {
		return false
	}
	var choices []*symbolic.Atom
	for part := range address.Args[1].Parts() {
		if atom := part.Poly.Atom(); atom != nil && (isCell(part) || isBestOfSearch(p, part)) {
			choices = append(choices, atom)
		}
	}
	// Any other unknown may be the start of the thread's own row.
	isOtherUnknown := func(atom *symbolic.Atom) bool {
		return atom.Op() == "" && atom.Has(unknown) && !slices.ContainsFunc(choices, atom.Same)
	}
	return len(choices) > 0 && !gpu.InFirstPass(address.Offset()).Any(isOtherUnknown) && !isUnderEquality(access)
}

// isCell is true of an integer that is cut from a real which the thread has worked out from its data. A real that is only loaded may be an index.
func isCell(v *trace.Value) bool {
	if !v.Type.IsInteger() || len(v.Args) != 1 || !v.Args[0].Type.IsFloat() {
		return false
	}
	number := v.Args[0].Uncast()
	isComputed := number.Site.Node.Is(syntax.Binary) || number.Op == "floor"
	return isComputed && number.Poly.Has(symbolic.Scattered)
}

// isBestOfSearch is true of what "if (distance < least) best = c" leaves in a variable, after a loop that all threads start alike.
func isBestOfSearch(p *rules.Pass, v *trace.Value) bool {
	if v.Op != trace.OpChoice || len(v.Args) != 2 || v.Args[0].Counter() == nil {
		return false
	}
	best := v.Args[0].Counter()
	if best.Next == nil || best.Next.Op != trace.OpChoice || len(best.Next.Args) != 3 {
		return false
	}
	candidate := best.Next.Args[0].Uncast().Counter()
	test, isComparison := trace.RelationOf(best.Next.Args[2], true, 0)
	countsAlike := candidate != nil && candidate.Loop == best.Loop && candidate.Start.Poly.IsConstant()
	isOrder := isComparison && strings.ContainsAny(test.Op, "<>")
	readsOwnData := func(e *trace.Event) bool { return e.Seq <= best.Loop.Last && !e.Write && isOwnAddress(e.Args[0]) }
	return countsAlike && isOrder && slices.ContainsFunc(p.Trace.Of(trace.Access), readsOwnData)
}
