package launch

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkElementsAsBytes reports a size of shared memory that is made of the counts by which the kernel subscripts it, and of no element's size.
func checkElementsAsBytes(p *rules.Pass, launch *trace.Event) {
	shared := launch.Config.Shared
	for part := range shared.Parts() {
		if part.Op == trace.OpSizeof || part.Poly.Has(symbolic.TypeSize) {
			return
		}
	}
	kernel := p.KernelOf(launch)
	if kernel == nil {
		return
	}
	b := program.Binding{Event: launch, Host: p.Trace}
	judged := 0
	for _, access := range kernel.Of(trace.Access) {
		const most = 8
		if !access.Object.Dynamic || access.Maybe || !access.Write || b.Refutes(kernel, access.Guard) {
			continue
		} else if judged++; judged > most {
			return
		}
		if size := elementSize(b, kernel, access); size > 1 &&
			(lacksElementSize(shared.Poly, countsOf(b, kernel, access), size) || isMadeOfCounts(b, kernel, size)) {
			site := rules.ConfigSite(launch, 2).Written()
			p.Report(site, "%s counts the elements of %s, but the launch takes bytes: multiply it by the size of an element", rules.Shown(site), sharedName(access, access.Object)).
				Related(shared.Uncast().Site.Own(), "It is computed here").Related(access.Site, "The elements are written here")
			return
		}
	}
}

// isMadeOfCounts reports whether a launch's shared size is only small multiples of its block's size and of the kernel's counts,
// for a kernel that keeps no single bytes there.
func isMadeOfCounts(b program.Binding, kernel *trace.Trace, size int64) bool {
	isCount := func(a *symbolic.Atom) bool {
		for i, arg := range b.Args[:min(len(b.Args), len(kernel.Params))] {
			if name := kernel.Params[i].Text; arg.Poly.Any(a.Same) && (model.NamesCount(name) || model.NamesDimension(name)) {
				return true
			}
		}
		return b.Config.Threads().Any(a.Same)
	}
	mayHaveBytes := func(term symbolic.Term) bool {
		return max(term.Coefficient, -term.Coefficient) >= size || slices.ContainsFunc(term.Atoms, func(a *symbolic.Atom) bool { return !isCount(a) })
	}
	touchesBytes := func(access *trace.Event) bool { return access.Object.Dynamic && elementSize(b, kernel, access) < size }
	terms := b.Config.Shared.Poly.Terms()
	return len(terms) > 0 && !slices.ContainsFunc(terms, mayHaveBytes) && !slices.ContainsFunc(kernel.Of(trace.Access), touchesBytes)
}

// elementSize returns the bytes that an access touches. Generic code is taken to be meant for floats at least.
func elementSize(b program.Binding, kernel *trace.Trace, access *trace.Event) int64 {
	const ofFloat = 4
	element := access.Args[0].Type.Element()
	if element == nil {
		return 0
	} else if size, known := b.Resolve(kernel, element.Size()).Int(); known {
		return size
	}
	return ofFloat
}

// countsOf returns numbers of elements that an access runs through: the ends of the ranges of its subscript, or the size of the block.
func countsOf(b program.Binding, kernel *trace.Trace, access *trace.Event) (counts []symbolic.Poly) {
	offset, stopsThreads := access.Args[0].Offset(), false
	if offset.Any(trace.IsInBytes) {
		return nil
	}
	for g := range access.Guard.All() {
		const place = symbolic.Thread | symbolic.Iteration
		stopsThreads = stopsThreads || g.Condition.Poly.Has(symbolic.Thread) && !g.Condition.Poly.Has(symbolic.Block)
		r, isComparison := trace.RelationOf(g.Condition, g.Holds, place)
		if isComparison && r.Op == "<" && !r.Right.Poly.Has(place) && isPartOf(r.Left.Poly, offset) {
			counts = append(counts, b.Resolve(kernel, r.Right.Poly))
		}
	}
	for axis, thread := range trace.ThreadIdx {
		if !stopsThreads && isPartOf(thread, offset) {
			counts = append(counts, b.Config.Block[axis].Poly)
		}
	}
	return counts
}

// isPartOf reports whether an offset moves at least as far as an index does.
func isPartOf(index, offset symbolic.Poly) bool {
	return !index.IsConstant() && !slices.ContainsFunc(index.Terms(), func(term symbolic.Term) bool {
		if len(term.Atoms) != 1 || term.Coefficient != 1 {
			return !slices.ContainsFunc(offset.Terms(), func(other symbolic.Term) bool {
				return other.Coefficient == term.Coefficient && slices.EqualFunc(other.Atoms, term.Atoms, (*symbolic.Atom).Same)
			})
		}
		scale, _ := offset.Quotient(term.Atoms[0].Poly())
		return !scale.IsPositiveSum()
	})
}

// lacksElementSize reports whether a number of bytes has less than an element for each of some count.
func lacksElementSize(bytes symbolic.Poly, counts []symbolic.Poly, size int64) bool {
	all := symbolic.Int(1)
	for _, count := range counts {
		if count.IsConstant() && bytes.IsConstant() && count.Constant() <= bytes.Constant() && bytes.Constant() < count.Constant()*size {
			return true
		}
		all = all.Mul(count)
	}
	return slices.ContainsFunc(append(counts, all), func(count symbolic.Poly) bool {
		each, _ := bytes.Quotient(count)
		n, known := each.Int()
		return !count.IsConstant() && (bytes.Equal(count) || known && n > 0 && n < size)
	})
}
