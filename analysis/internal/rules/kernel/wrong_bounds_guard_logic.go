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

// checkLogic reports two bounds joined so that passing one is enough.
func checkLogic(p *rules.Pass, access *trace.Event) {
	for _, item := range p.Kernel().IndexesAt(access).Items {
		condition := looseGuardOf(access, item)
		// A function's own guard is reported there, and not in each kernel that calls it.
		if condition != nil && (!rules.WithinOneCallee(condition.Site, access.Site) || !isComputedIn(condition, condition.Site)) {
			blamedOnGuard.Of(p)[access] = true
			reportLooseGuard(p, condition, rules.VerbOf(access)+" past "+rules.BufferOf(access)).Related(access.Site.Own(), "The access that overruns")
		}
	}
}

// checkLogicOfCalls is like checkLogic, where the indexes of two axes are handed to a function that is not followed.
func checkLogicOfCalls(p *rules.Pass) {
	for call := range p.Own(trace.Call) {
		if call.Followed || call.Guard == nil {
			continue
		}
		first, isHanded := itemAmong(call.Args)
		if !isHanded {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(call.Args), func(v *trace.Value) bool { return v.Poly.Has(first.Source()) })
		second, isPair := itemAmong(others)
		if condition := looseGuardOf(call, first); isPair && condition != nil && condition == looseGuardOf(call, second) {
			reportLooseGuard(p, condition, "use its indexes").Related(call.Site.Own(), "They are handed on here")
			return
		}
	}
}

// looseGuardOf returns the only condition on an index at an event, if it joins range tests so that passing one is enough.
func looseGuardOf(e *trace.Event, index gpu.Item) *trace.Value {
	for guard := range e.Guard.All() {
		condition := guard.Condition
		if condition.Op != "&&" && condition.Op != "||" || guard.Weak {
			continue
		}
		parts := operandsOf(condition, condition.Op)
		boundsIndex, allBounds := false, true
		for _, part := range parts {
			relation, ok := trace.RelationOf(part, guard.Holds, symbolic.Block)
			if !ok {
				return nil
			}
			allBounds = allBounds && isRangeTest(relation)
			boundsIndex = boundsIndex || strings.HasPrefix(relation.Op, "<") && relation.Left.Poly.Has(index.Source())
		}
		if boundsIndex && allBounds && !isComparedElsewhere(e, index, parts) {
			return condition
		}
	}
	return nil
}

func reportLooseGuard(p *rules.Pass, condition *trace.Value, harm string) *rules.Finding {
	right := map[string]string{"&&": "||", "||": "&&"}[condition.Op]
	finding := p.Report(condition.Site, "With '%s' a thread that is out of range in only one direction gets through, and goes on to %s: this needs '%s'",
		condition.Op, harm, right)
	finding.Offer("Use '"+right+"'", swapOperators(condition.Site, condition.Op, right)...)
	return finding
}

// isRangeTest reports whether a relation keeps an item or a block within the data, rather than picking out a border.
func isRangeTest(relation trace.Relation) bool {
	const widestBorder = 8
	items := gpu.ItemsIn(relation.Left.Poly)
	isPlace := len(items) == 1 && relation.Left.Poly.Sub(items[0].Poly).IsConstant() || slices.ContainsFunc(trace.BlockIdx[:], relation.Left.Poly.Equal)
	limit, known := relation.Right.Poly.Int()
	isUpper := strings.HasPrefix(relation.Op, "<") && (!known || limit > widestBorder)
	return isPlace && (isUpper || relation.Op == ">=" && known && limit == 0)
}

func isComparedElsewhere(e *trace.Event, index gpu.Item, parts []*trace.Value) bool {
	for guard := range e.Guard.All() {
		r, isComparison := indexRelation(guard)
		if isComparison && (index.IsBeside(r.Left.Poly) || r.Right.Poly.Has(symbolic.Block)) {
			continue
		}
		if guard.Condition.Poly.Has(index.Source()) && !slices.Contains(operandsOf(guard.Condition, guard.Condition.Op), parts[0]) {
			return true
		}
	}
	return false
}

func operandsOf(v *trace.Value, op string) []*trace.Value {
	const most = 8
	operands := []*trace.Value{v}
	for i := 0; i < len(operands) && len(operands) < most; {
		if inner := operands[i].Uncast(); inner.Op == op && len(inner.Args) == 2 {
			operands = slices.Replace(operands, i, i+1, inner.Args...)
		} else {
			i++
		}
	}
	return operands
}

func swapOperators(site trace.Site, from, to string) (edits []rules.Edit) {
	if !site.IsOwn() {
		return nil
	}
	for node := range site.Node.All() {
		if node.IsOp(syntax.Binary, from) {
			if at := strings.Index(site.Frame.Symbol.Text[node.Kids[0].End:node.Kids[1].Start], from); at >= 0 {
				edits = append(edits, rules.ReplaceSpan(site, node.Kids[0].End+int32(at), node.Kids[0].End+int32(at+len(from)), to))
			}
		}
	}
	return edits
}
