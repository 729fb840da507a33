package kernel

import (
	"math"
	"slices"

	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// The overruns of this file show in an array's declaration and its subscript. They need no witness, and so no launch and no known way to the access.

// element is a subscript of an array that the function declares.
type element struct {
	*trace.Event
	subscript     *trace.Value
	index, length symbolic.Poly
}

// checkPlainOverrun reports an access that leaves its array whenever it is made, in the last pass of its loop, or in the upper half of a block.
func checkPlainOverrun(p *rules.Pass, access *trace.Event) bool {
	e, isElement := elementAt(access)
	if !isElement {
		return false
	}
	verb, name := rules.VerbOf(access), arrayName(access)
	var finding *rules.Finding
	if excess, isNear := e.index.Exceeds(e.length); isNear && excess >= 0 {
		finding = p.Report(access.Site, "This %ss past the end of %s: the subscript is not less than the array's length", verb, name)
	} else if test, overruns := e.overrunsInLastPass(); overruns {
		finding = p.Report(access.Site, "The last pass %ss past the end of %s: %s %s lets the subscript reach the array's length",
			verb, name, rules.Shown(test), rules.OnLine).Related(test, "The loop's test")
	} else if test, admits := e.admitsLength(); admits {
		finding = p.Report(access.Site, "This may %s past the end of %s: %s %s lets the subscript reach the array's length",
			verb, name, rules.Shown(test), rules.OnLine).Related(test, "The guard")
	} else if e.mayLoadLength() {
		finding = p.Report(access.Site, "This may %s past the end of %s: the subscript goes up to %d, so the array needs one element more",
			verb, name, e.length.Constant())
	} else if e.overrunsInUpperHalf(p) {
		finding = p.Report(access.Site, "The upper half of the block %ss past the end of %s: nothing keeps the threads below the reduction's step", verb, name)
	} else {
		return false
	}
	finding.Related(access.Object.Site, "It gets its size here")
	return true
}

// elementAt returns the first subscript of an access to an array of fixed size, if both are in the function's own text.
func elementAt(access *trace.Event) (element, bool) {
	object := access.Object
	isFixedArray, isSure := object.Bytes != nil && object.Array, !access.Maybe && !access.Scratch
	if isOwn := !object.Site.InCallee() && !access.Site.InCallee(); !isFixedArray || !isSure || !isOwn {
		return element{}, false
	}
	address := access.Args[0].Whole()
	for address.Op == "[]" && address.Args[0].Op == "[]" {
		address = address.Args[0]
	}
	array := object.Bytes.Measured()
	if address.Op != "[]" || address.Args[0].From() != nil || !address.Args[0].Offset().Is(0) || !array.IsArray() {
		return element{}, false
	}
	e := element{access, address.Args[1], address.Args[1].Poly, array.Count()}
	return e, !e.length.Is(0) && !e.length.Is(trace.OpenRow) && !e.length.Has(symbolic.Build) && !e.index.Has(symbolic.Build)
}

// overrunsInLastPass returns the test of a loop that counts the subscript up to the length, with no other condition in the way.
func (e element) overrunsInLastPass() (trace.Site, bool) {
	for loop := e.Loop; loop != nil; loop = loop.Outer {
		if !loop.Changes(e.index) || loop.HasOtherExit || loop.Guard == nil || !loop.Guard.IsLoop() {
			continue
		}
		test, ok := indexRelation(loop.Guard)
		if !ok || test.Op[0] != '<' {
			break
		}
		counter := test.Left.Uncast().Counter()
		if counter == nil || counter.Op != "+" || !counter.Step.Poly.Is(1) || !counter.Start.Poly.IsConstant() {
			break
		}
		limit, isBound := test.Limit(e.index)
		excess, isNear := limit.Exceeds(e.length)
		dependsOnPass := func(step *trace.Path) bool {
			return step.Condition == nil || step.Condition.Poly.Has(symbolic.Data) || loop.Changes(step.Condition.Poly)
		}
		return test.Source.Site, isBound && isNear && excess > 0 && !loop.NeverRuns() && !slices.ContainsFunc(e.Path.Since(loop.Inside), dependsOnPass)
	}
	return trace.Site{}, false
}

// admitsLength returns the test "index <= length", if that is all that bounds a loaded subscript.
func (e element) admitsLength() (trace.Site, bool) {
	for g := range e.Guard.All() {
		r, ok := indexRelation(g)
		if ok && r.Op == "<=" && g.Exit != trace.ByStop && e.index.Has(symbolic.Data) && r.Left.Poly.Equal(e.index) && r.Right.Poly.Equal(e.length) {
			return r.Source.Site, isOnlyBound(r, e.Event)
		}
	}
	return trace.Site{}, false
}

// mayLoadLength reports whether the length is just the greatest value that a loaded subscript can have, and no test of data is in the way.
// A table that is shorter by more, or one of a few elements, may be for data that takes only some of the values.
func (e element) mayLoadLength() bool {
	const fewest = 63
	if !e.index.Has(symbolic.Data) || !e.length.IsConstant() {
		return false
	}
	greatest, isClamped := greatestOf(e.subscript)
	testsData := func(step *trace.Path) bool { return step.Condition == nil || step.Condition.Poly.Has(symbolic.Data) }
	isOneShort := e.length.Is(greatest) && (isClamped || greatest >= fewest)
	return isOneShort && !slices.ContainsFunc(e.Path.Since(nil), testsData)
}

// greatestOf returns the most that a clamp, a mask or the type of a byte lets a value be, or -1.
func greatestOf(v *trace.Value) (greatest int64, isClamped bool) {
	if _, limit := upperClampIn(v, func(limit *trace.Value) bool { return limit.Poly.IsConstant() }); limit != nil {
		return limit.Poly.Constant(), true
	}
	for v.Op == trace.OpCast && v.Type.IsInteger() && v.Type.NamedSize > 1 {
		v = v.Args[0]
	}
	switch inner := v.Uncast(); {
	case inner.Op == "&" && len(inner.Args) == 2 && inner.Args[1].Poly.IsConstant():
		return inner.Args[1].Poly.Constant(), false
	case inner.Op == trace.OpChoice, inner.Op != ">>" && symbolic.IsBinary(inner.Op):
		// A byte that is computed, as by "% 255", need not take every value.
	case v.Type.IsUnsigned() && v.Type.NamedSize == 1:
		return math.MaxUint8, false
	}
	return -1, false
}

// overrunsInUpperHalf reports whether every thread takes "a[thread + step]" in a reduction whose step starts at half the length.
// Each thread stores just its own element, so the block has as many threads as the array has elements.
func (e element) overrunsInUpperHalf(p *rules.Pass) bool {
	thread := trace.ThreadIdx[0]
	if e.Loop == nil || e.Object.Local || !slices.ContainsFunc(e.Loop.Counters, func(c *trace.Counter) bool {
		return (c.Op == ">>" || c.Op == "/") && e.index.Equal(thread.Add(c.Head.Poly)) && isHalfOf(c.Start.Poly, e.length)
	}) {
		return false
	}
	storesElsewhere := slices.ContainsFunc(p.Trace.Uses(e.Object), func(use *trace.Event) bool {
		if use.Kind != trace.Access || !use.Write {
			return use.Kind != trace.Access
		}
		stored, isElement := elementAt(use)
		return !isElement || !stored.index.Equal(thread)
	})
	return !storesElsewhere && p.Kernel().ExposureOf(thread, symbolic.Int(0)).At(e.Path)
}

func isHalfOf(half, whole symbolic.Poly) bool {
	return half.Equal(symbolic.Fold("/", whole, symbolic.Int(2))) || half.Equal(symbolic.Fold(">>", whole, symbolic.Int(1)))
}
