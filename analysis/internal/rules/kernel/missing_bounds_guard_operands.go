package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkOperands reports a read in a condition that another operand is meant to prevent, where that comes later or is joined by "&" or "|".
func checkOperands(p *rules.Pass) {
	const nearby = 16
	accesses := p.Kernel().Subscripts()
	for test := range p.Own(trace.Test) {
		joint := test.Site.Node.Outer().Parent
		if !symbolic.IsComparison(test.Name) || !test.Site.Node.Is(syntax.Binary) || !joint.Is(syntax.Binary) || !slices.Contains([]string{"&&", "&", "||", "|"}, joint.Text) {
			continue
		}
		whole, isBitwise := joint, len(joint.Text) == 1
		for whole.Parent.IsOp(syntax.Binary, joint.Text) {
			whole = whole.Parent
		}
		comparison := &trace.Value{Op: test.Name, Args: test.Args, Site: test.Site}
		r, ok := trace.RelationOf(comparison, joint.Text[0] == '&', positions|symbolic.Scattered)
		first, _ := slices.BinarySearchFunc(accesses, test.Seq-nearby, func(e *trace.Event, seq int) int { return e.Seq - seq })
		for _, access := range accesses[first:min(first+2*nearby, len(accesses))] {
			isOtherOperand := access.Site.Frame == test.Site.Frame && whole.Holds(access.Site.Node) && !test.Site.Node.Holds(access.Site.Node)
			if !ok || !isOtherOperand || !isBitwise && access.Seq > test.Seq || blamedOnGuard.Of(p)[access] || !keepsInside(r, access) {
				continue
			}
			// Whether a thread's own element may be past the end depends on the grid, which checkAgainstSiblings weighs.
			if p.IsKernel() && r.Left.Poly.Has(symbolic.Block) && r.Left.Poly.Equal(access.Args[0].Offset()) {
				continue
			}
			why := "tests the index only afterwards"
			if isBitwise {
				why = "is joined to it by '" + joint.Text + "', which evaluates both sides"
			}
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "This may %s outside %s: %s %s", rules.VerbOf(access), rules.BufferOf(access), rules.Shown(test.Site), why).Related(test.Site, "The guard")
			break
		}
	}
}

// keepsInside reports whether a relation is just what an access needs to stay after the start or before the end, and nothing else sees to that.
func keepsInside(r trace.Relation, access *trace.Event) bool {
	place := access.Args[0].Offset()
	if r.Left.Object != nil {
		place = access.Args[0].Poly
	}
	further, isNear := place.Exceeds(r.Left.Poly)
	if !isNear || r.Left.Poly.IsConstant() || r.Left.Type.IsFloat() {
		return false
	}
	keepsFromStart := r.Right.Poly.Is(0) && further == -1 && (r.Op == ">" || r.Op == "!=")
	for g := range access.Guard.All() {
		other, ok := trace.RelationOf(g.Condition, g.Holds, positions|symbolic.Scattered)
		beyond, isOfIndex := int64(0), false
		if ok {
			beyond, isOfIndex = place.Exceeds(other.Left.Poly)
		}
		if isLooserBound := isOfIndex && other.Op == "<" && (keepsFromStart || beyond+other.Right.Poly.Constant() > 0); isOfIndex && !isLooserBound {
			return false
		}
	}
	if keepsFromStart {
		counter := r.Left.Uncast().Counter()
		return counter == nil || counter.Op != "+" || counter.Start.Poly.Is(0)
	}
	keepsFromEnd := (r.Op == "<" || r.Op == "!=" && further > 0) && further+r.Right.Poly.Constant() == 0 && !r.Right.Poly.IsConstant()
	if r.Left.Object != nil {
		return keepsFromEnd && r.Op == "<"
	}
	count := r.Source.Site.Node.Kids[slices.Index(r.Source.Args, r.Right)].Uncast()
	if count.IsOp(syntax.Binary, "-") {
		count = count.Kids[0].Uncast()
	}
	return keepsFromEnd && isNamedAsCount(count) && !rules.HoldsBoundaries(access)
}
