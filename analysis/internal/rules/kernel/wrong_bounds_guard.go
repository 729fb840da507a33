package kernel

import (
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var wrongBoundsGuard = &rules.Rule{
	ID: "wrong-bounds-guard", Summary: "A kernel's bounds guard lets through threads or accesses that it should stop",
	Severity: diag.Warning, Fixable: true, InFunctors: true,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		blamed := blamedOnGuard.Of(p)
		for _, access := range kernel.Subscripts() {
			if p.IsKernel() {
				checkGuardsOfIndexes(p, access)
				checkGroups(p, access)
			}
			if p.IsKernel() || !access.Site.InCallee() {
				checkLogic(p, access)
				checkClamp(p, access)
			}
			if !blamed[access] && !access.Site.InCallee() {
				checkCrossedBounds(p, access)
				checkLaterElements(p, access)
				checkEdgeOfImage(p, access)
				checkOwnSize(p, access)
			}
		}
		checkLogicOfCalls(p)
		if !p.Trace.Functor {
			checkInclusiveCounts(p)
		}
		for access := range p.Own(trace.Access) {
			if !blamed[access] && !access.Object.Local {
				checkBraces(p, access)
				checkFirstElement(p, access)
				checkFirstThread(p, access)
				checkUnsignedDifference(p, access)
				checkLastElement(p, access)
			}
		}
	},
}

func checkGuardsOfIndexes(p *rules.Pass, access *trace.Event) {
	indexes := p.Kernel().IndexesAt(access)
	for _, index := range indexes.Global {
		g := guarded{p, access, index, indexes.Rest}
		if bounds, understood := g.upperBounds(); len(bounds) == 1 && understood {
			g.checkBound(bounds[0], index.Axis == indexes.Global[len(indexes.Global)-1].Axis)
		}
	}
}

// guarded is an access whose subscript is a multiple of a global index plus rest.
type guarded struct {
	*rules.Pass
	access *trace.Event
	index  gpu.GlobalIndex
	rest   symbolic.Poly
}

func (g guarded) blame() { blamedOnGuard.Of(g.Pass)[g.access] = true }

// bound is a condition that keeps a global index below limit.
type bound struct {
	trace.Relation
	limit symbolic.Poly
}

// upperBounds returns the conditions that bound the index from above. understood is false if others may too.
func (g guarded) upperBounds() (bounds []bound, understood bool) {
	understood = true
	for guard := range g.access.Guard.All() {
		if !guard.Condition.Poly.Has(g.index.Source()) {
			continue
		}
		relation, isComparison := trace.RelationOf(guard.Condition, guard.Holds, g.index.Source())
		if !isComparison || guard.Weak {
			understood = false
		} else if limit, ok := relation.Limit(g.index.Poly.Add(g.rest.Part(symbolic.Iteration))); ok && relation.Left.Poly.Has(symbolic.Iteration) && g.index.Scale.Is(1) {
			bounds = append(bounds, bound{relation, limit})
		} else if limit, ok := relation.Limit(g.index.Poly); ok {
			bounds = append(bounds, bound{relation, limit})
		} else if !strings.HasPrefix(relation.Op, ">") || !relation.Left.Poly.Sub(g.index.Poly).IsConstant() {
			understood = false
		}
	}
	return bounds, understood
}

func (g guarded) hasLowerBound() bool {
	for guard := range g.access.Guard.All() {
		if relation, ok := trace.RelationOf(guard.Condition, guard.Holds, g.index.Source()); ok &&
			relation.Left.Poly.Has(g.index.Source()) &&
			strings.HasPrefix(relation.Op, ">") {
			return true
		}
	}
	return false
}

func (g guarded) checkBound(b bound, outermost bool) {
	launches, _ := g.LaunchesOfKernel()
	for _, launch := range launches {
		for _, call := range launch.Calls {
			q, covered := gpu.Coverage(call, g.Trace, g.index)
			limit := call.Resolve(g.Trace, b.limit)
			switch {
			case b.Op == "<=" && rules.HoldsBoundaries(g.access):
			case b.Op == "<=" && g.admitsOneTooMany(b, call, limit, q, covered):
				g.reportOffByOne(b, launch.Own.Site.Own())
			case covered && !limit.Equal(q.Count.Poly):
				g.checkDimension(b, launch, call, q)
			case outermost:
				g.checkNeighbour(b, call, limit)
			}
		}
	}
}

func (g guarded) admitsOneTooMany(b bound, call program.Binding, limit symbolic.Poly, q gpu.Quotient, covered bool) bool {
	if countsFromOne := g.rest.Constant() < 0 || g.hasLowerBound(); countsFromOne {
		return false
	}
	// The guard compares the index, and what a loop adds to it.
	compared, last := g.index.Poly.Add(b.Left.Poly.Sub(g.index.Poly).Part(symbolic.Iteration)), limit.Plus(-1)
	if covered && q.Direction != gpu.Down && last.Equal(q.Count.Poly) {
		// The guard is there for a partial block, so it is wrong even if this count leaves none.
		extra := g.Kernel().AmongSpare(call, g.access, compared, "==", last)
		return extra.Past || extra.Reached
	}
	return g.Kernel().Among(call, g.access, compared, "==", last).Past && !g.Kernel().Among(call, g.access, compared, "<", last).Past
}

func (g guarded) reportOffByOne(b bound, launch trace.Site) {
	site := b.Source.Site
	for _, access := range g.Kernel().Subscripts() {
		if sideOf(access, rangeTest{Relation: b.Relation}) == "<=" {
			blamedOnGuard.Of(g.Pass)[access] = true
		}
	}
	finding := g.Report(site, "%s lets one thread too many through: it goes on to %s past %s",
		rules.Shown(site), rules.VerbOf(g.access), rules.BufferOf(g.access)).
		Related(g.access.Site.Own(), "The access that overruns").Related(launch, "The launch")
	offerStrictBound(g.Pass, finding, b.Relation)
}

func offerStrictBound(p *rules.Pass, finding *rules.Finding, r trace.Relation) {
	site, written := r.Source.Site, r.Source.Op
	if !site.IsOwn() || !site.Node.Is(syntax.Binary) {
		return
	}
	operator := map[string]string{"<=": "<", "<": "<=", ">": ">=", ">=": ">"}[written]
	left, right := site.Node.Kids[0], site.Node.Kids[1]
	if at := strings.Index(p.Symbol.Text[left.End:right.Start], written); at >= 0 {
		start := left.End + int32(at)
		finding.Offer("Use '"+operator+"'", rules.ReplaceSpan(site, start, start+int32(len(written)), operator))
	}
}

// checkDimension reports a bound that is the count of another axis.
func (g guarded) checkDimension(b bound, launch program.Launched, call program.Binding, own gpu.Quotient) {
	limit := call.Resolve(g.Trace, b.limit)
	for axis, blocks := range call.Config.Grid {
		other, ok := gpu.QuotientOf(blocks)
		isOthersCount := axis != g.index.Axis && ok && other.Count.Poly.Equal(limit)
		if !isOthersCount || call.Refutes(g.Trace, g.access.Guard) {
			continue
		}
		g.blame()
		// If the other axis is bounded by this one's count, it may be the launch that has them crossed.
		areCrossed := gpu.GuardsWith(g.Trace, call, axis, own.Count.Poly)
		if areCrossed && hasTightRows(g.Pass, g.access) {
			continue // the subscript agrees with the guard, so this is for grid-mismatch
		}
		site := b.Source.Site
		finding := g.Report(site, "%s compares the %s index with the count for %s: the launch %s sizes %s from another value, so part of the data is missed or overrun",
			rules.Shown(site), trace.Axes[g.index.Axis], trace.Axes[axis], rules.OnLine, trace.Axes[g.index.Axis]).Related(launch.Own.Site.Own(), "The launch")
		right := boundInKernel(g.Pass, overrun{index: g.index, launch: &launch})
		wrong := slices.IndexFunc(site.Node.Kids, func(n *syntax.Node) bool { return n.IsOp(syntax.Name, paramWithValue(g.Pass, b.limit)) })
		if canReplace := right != "" && wrong >= 0 && site.IsOwn(); canReplace && !areCrossed {
			finding.Offer("Compare with '"+right+"'", rules.Replace(site.At(site.Node.Kids[wrong]), right))
		}
	}
}

func (g guarded) checkNeighbour(b bound, call program.Binding, limit symbolic.Poly) {
	steps, exact := atFurthest(call.Resolve(g.Trace, g.rest)).Quotient(call.Resolve(g.Trace, g.index.Scale))
	offset, isNeighbour := steps.Int()
	among := func(comparison string, count symbolic.Poly) gpu.Reach {
		return g.Kernel().Among(call, g.access, g.index.Poly, comparison, count)
	}
	switch {
	case !isNeighbour, !exact, offset > 0 && g.fillsFromTheStart():
	case offset < 0 && !g.hasLowerBound() && among("==", symbolic.Int(0)).Before:
		g.blame()
		g.Report(g.access.Site, "Thread 0 goes on to %s before %s: %s bounds the index from above only",
			rules.VerbOf(g.access), rules.BufferOf(g.access), rules.Shown(b.Source.Site)).
			Related(b.Source.Site, "The guard").Offer("Guard the neighbours too", g.widenGuard(b)...)
	case offset > 0 && among("==", limit.Plus(-1)).Past && !among("<", limit.Plus(-offset)).Past:
		g.blame()
		g.Report(g.access.Site, "The last thread goes on to %s past %s: %s bounds the index, not the neighbour %d further on",
			rules.VerbOf(g.access), rules.BufferOf(g.access), rules.Shown(b.Source.Site), offset).Related(b.Source.Site, "The guard").
			Offer("Guard the neighbours too", g.widenGuard(b)...)
	}
}

// atFurthest returns an offset with the greater number for each choice between two that a flag makes.
func atFurthest(offset symbolic.Poly) symbolic.Poly {
	isByFlag := func(atom *symbolic.Atom) bool {
		return atom.Op() == trace.OpChoice && !atom.Has(positions|symbolic.Data|symbolic.Opaque)
	}
	if !offset.Any(isByFlag) {
		return offset
	}
	return offset.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		if !isByFlag(atom) {
			return atom.Poly(), true
		}
		a, b := atom.Args()[1], atom.Args()[2]
		return symbolic.Int(max(a.Constant(), b.Constant())), a.IsConstant() && b.IsConstant()
	})
}

// fillsFromTheStart reports whether the access is a write, and the kernel writes the buffer's first element too.
// It then means to fill more elements than it has threads, so the buffer is too short and the guard is right.
func (g guarded) fillsFromTheStart() bool {
	return g.access.Write && slices.ContainsFunc(g.Trace.UsesNear(g.access.Object, g.access), func(e *trace.Event) bool {
		return e.Kind == trace.Access && e.Write && e.Args[0].Offset().Is(0)
	})
}

// widenGuard rewrites "i < n" or "i >= n" to cover every neighbour that the kernel reads under it.
func (g guarded) widenGuard(b bound) []rules.Edit {
	site := b.Source.Site
	variable := indexVariable(g.Pass, g.index.Poly)
	testsVariable := site.IsOwn() && variable != nil && site.Node.Kids[0].IsOp(syntax.Name, variable.Name)
	isWholeTest := testsVariable && site.Node.Parent.Is(syntax.If) && b.Op == "<"
	isFixedStep := g.index.Scale.Is(1) && g.rest.IsConstant()
	if !isWholeTest || !isFixedStep || len(g.Trace.Of(trace.Barrier))+len(g.Trace.Of(trace.Collective)) > 0 {
		return nil
	}
	var before, after int64
	for _, access := range g.Trace.Of(trace.Access) {
		if g.Trace.IsInput(access.Object) {
			if offset, known := access.Args[0].Offset().Exceeds(g.index.Poly); known {
				before, after = max(before, -offset), max(after, offset)
			}
		}
	}
	text, lower := variable.Name, map[string]string{"<": " >= %d && ", ">=": " < %d || "}[b.Source.Op]
	if after > 0 {
		text += fmt.Sprintf(" + %d", after)
	}
	if before > 0 {
		text = variable.Name + fmt.Sprintf(lower, before) + text
	}
	return []rules.Edit{rules.Replace(site.At(site.Node.Kids[0]), text)}
}
