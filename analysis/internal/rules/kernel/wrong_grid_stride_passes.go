package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkStandstill reports a loop that some thread cannot leave, as its index does not move on.
func checkStandstill(p *rules.Pass, head *trace.Event) {
	loop := head.Loop
	if head.Site.InCallee() || loop.Guard == nil || !loop.Guard.IsLoop() || loop.Guard.Statement != head.Site || loop.FirstPassOnly {
		return
	}
	end, isComparison := trace.RelationOf(loop.Guard.Condition, loop.Guard.Holds, positions)
	if !isComparison || end.Op == "==" || end.Op == "!=" {
		return
	}
	c := end.Left.Uncast().Counter()
	isOwn := c != nil && c.Loop == loop && c.Next != nil
	switch {
	case isOwn && c.Next.Poly.Sources() == symbolic.GridSize|symbolic.BlockSize && c.Start.Poly.Has(symbolic.Thread):
		p.Report(endOf(head), "%s is set to the stride, where that should be added: the thread never gets further", rules.Quote(c.Name)).
			Related(c.Next.Site, "The step")
	case isOwn && c.Op == "+" && isZeroInFirstThread(c.Step.Poly) && !mayLeaveOutFirst(head, c.Step.Poly):
		p.Report(endOf(head), "%s steps by a place where a size belongs: the step is 0 in the first thread, which never gets further", rules.Quote(c.Name)).
			Related(c.Step.Site, "The step").Related(head.Site, "The loop")
	case !loop.HasOtherExit && isConstantIn(p, head):
		p.Report(endOf(head), "Nothing in the loop changes %s: a thread that enters it repeats its first pass for ever", rules.Shown(endOf(head))).
			Related(head.Site, "The loop")
	default:
		return
	}
	blamedLoops.Of(p)[loop] = true
}

// mayLeaveOutFirst reports whether a loop is only for threads whose step is above some value, as in a sieve, or is picked by data.
func mayLeaveOutFirst(head *trace.Event, step symbolic.Poly) bool {
	for g := range head.Guard.All() {
		r, isComparison := trace.RelationOf(g.Condition, g.Holds, positions)
		isFromBelow := isComparison && r.Left.Poly.SharesUnknown(step) && r.Op != "<" && r.Op != "<="
		if isFromBelow || g.Condition.Poly.Has(symbolic.Scattered) {
			return true
		}
	}
	return false
}

func isZeroInFirstThread(step symbolic.Poly) bool {
	return step.Has(symbolic.Thread|symbolic.Block) && step.Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) {
		isPlace := slices.ContainsFunc(slices.Concat(trace.ThreadIdx[:], trace.BlockIdx[:]), a.Poly().Equal)
		return symbolic.Int(0), isPlace
	}).Is(0)
}

// isConstantIn reports whether a loop's condition is made of variables that the loop neither assigns nor hands to a call.
func isConstantIn(p *rules.Pass, head *trace.Event) bool {
	loop, condition := head.Loop, head.Loop.Guard.Condition
	if loop.Changes(condition.Poly) || !head.Site.IsOwn() || !head.Site.Node.Holds(condition.Site.Node) {
		return false
	}
	// Of "a && b" the trace has b alone as the last guard, and a may end the loop.
	test := condition.Site.Node
	isWholeTest := test.Outer().Parent == head.Site.Node
	readsMemory := test.Any(func(n *syntax.Node) bool {
		return n.Is(syntax.Call) || n.Is(syntax.Index) || n.Is(syntax.Unary) || n.Is(syntax.Field) && !isFieldOfParam(p, head.Site.At(n))
	})
	if !isWholeTest || readsMemory || condition.Poly.Has(symbolic.Opaque) {
		return false
	}
	return !head.Site.Node.Any(func(n *syntax.Node) bool {
		user := n.Outer().Parent
		mayChange := user.Is(syntax.Call) || user.Is(syntax.Unary) || user.Is(syntax.Assign) && user.Kids[0] == n.Outer()
		return n.Is(syntax.Opaque) || n.Is(syntax.Name) && mayChange && syntax.HasName(condition.Site.Text(), n.Text)
	}) && !slices.ContainsFunc(p.Trace.Events[loop.First:loop.Last+1], func(e *trace.Event) bool {
		return e.Kind == trace.Stop && !e.InAssert || e.Kind == trace.Access && e.Site.Own().Node != nil && test.Holds(e.Site.Own().Node)
	})
}

func isFieldOfParam(p *rules.Pass, field trace.Site) bool {
	return field.Node.Text == "." && slices.ContainsFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool {
		return field.Node.Kids[0].IsOp(syntax.Name, param.Text) && !param.Type.Reference
	})
}

// checkPassCount reports a number of passes that is rounded down, though each pass tests its index as if the last one were partial.
func checkPassCount(p *rules.Pass, head *trace.Event) {
	loop := head.Loop
	if head.Site.InCallee() || loop.Guard == nil || loop.Guard.Statement != head.Site {
		return
	}
	end, isComparison := trace.RelationOf(loop.Guard.Condition, loop.Guard.Holds, symbolic.Iteration)
	if !isComparison || end.Op != "<" || end.Right.Poly.IsConstant() {
		return
	}
	pass := end.Left.Uncast().Counter()
	if pass == nil || pass.Op != "+" || !pass.Start.Poly.Is(0) || !pass.Step.Poly.Is(1) {
		return
	}
	for _, test := range p.Trace.Events[loop.First : loop.Last+1] {
		if !isOrdering(test) || test.Loop != loop || test.Args[1].Poly.Has(positions) {
			continue
		}
		width, place := gpu.CoefficientOf(test.Args[0].Poly, pass.Head.Poly)
		if width.Is(0) || !place.Equal(trace.ThreadIdx[0]) && !place.Equal(trace.GlobalIdx(0)) {
			continue
		}
		if division := shortPassCount(p, end.Right, width, test.Args[1].Poly); division != nil {
			p.Report(endOf(head), "The number of passes is rounded down, though %s expects a partial one: the elements past the last whole pass are never processed",
				rules.Shown(test.Site)).Related(division.Site, "The division is made here")
		}
		return
	}
}

// shortPassCount returns the division, in the function or at a launch, that gives the whole passes of some width and leaves the rest to nobody.
func shortPassCount(p *rules.Pass, passes *trace.Value, width, count symbolic.Poly) *trace.Value {
	dropsRest := func(t *trace.Trace, q gpu.Quotient) bool {
		return q.Direction == gpu.Down && !q.IsExact() && !rules.IsFixedAtBuildTime(q.Count) && !gpu.TakesRemainder(t, q) && !gpu.MultipliesBack(t, q)
	}
	if q, divides := gpu.QuotientOf(passes); divides && q.Divisor.Poly.Equal(width) && q.Count.Poly.Equal(count) && dropsRest(p.Trace, q) {
		return q.Division
	}
	position := slices.Index(p.Trace.Params, passes.Uncast())
	if position < 0 {
		return nil
	}
	for _, b := range p.AllBindings() {
		if position >= len(b.Args) {
			continue
		}
		given := []*trace.Value{b.Args[position].Uncast()}
		if given[0].Op == trace.OpChoice {
			given = given[0].Args[:2]
		}
		each := b.Resolve(p.Trace, width)
		for _, v := range given {
			q, divides := gpu.QuotientOf(v)
			// A branch of the host may have fixed the size of the block.
			isBlock := len(given) > 1 && !each.IsConstant() && each.Equal(b.Config.Block[0].Poly)
			if divides && (q.Divisor.Poly.Equal(each) || isBlock) && dropsRest(b.Host, q) {
				return q.Division
			}
		}
	}
	return nil
}
