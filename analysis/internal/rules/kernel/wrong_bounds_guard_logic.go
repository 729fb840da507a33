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
func (g guarded) checkLogic() {
	condition := looseGuardOf(g.access, g.index)
	// A function's own guard is reported there, and not in each kernel that calls it.
	if condition == nil || rules.WithinOneCallee(condition.Site, g.access.Site) && isOfOwnIndexes(condition) {
		return
	}
	g.blame()
	reportLooseGuard(g.Pass, condition, rules.VerbOf(g.access)+" past "+rules.BufferOf(g.access)).Related(g.access.Site.Own(), "The access that overruns")
}

// isOfOwnIndexes reports whether the function that has a condition reads the block's index itself.
func isOfOwnIndexes(condition *trace.Value) bool {
	return syntax.HasName(condition.Site.OutsideMacros().Frame.Symbol.Text, "blockIdx")
}

// checkLogicOfCalls is like checkLogic, where the indexes of two axes are handed to a function that is not followed.
func checkLogicOfCalls(p *rules.Pass) {
	for call := range p.Own(trace.Call) {
		if call.Followed || call.Guard == nil {
			continue
		}
		first, isHanded := globalIndexAmong(call.Args)
		if !isHanded {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(call.Args), func(v *trace.Value) bool { return v.Poly.Has(first.Source()) })
		second, isPair := globalIndexAmong(others)
		if condition := looseGuardOf(call, first); isPair && condition != nil && condition == looseGuardOf(call, second) {
			reportLooseGuard(p, condition, "use its indexes").Related(call.Site.Own(), "They are handed on here")
			return
		}
	}
}

// looseGuardOf returns the only condition on an index at an event, if it joins range tests so that passing one is enough.
func looseGuardOf(e *trace.Event, index gpu.GlobalIndex) *trace.Value {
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

// isRangeTest reports whether a relation keeps a global index within the data, rather than picking out a border.
func isRangeTest(relation trace.Relation) bool {
	const widestBorder = 8
	indexes, rest := gpu.GlobalIndexesIn(relation.Left.Poly)
	limit, known := relation.Right.Poly.Int()
	isUpper := strings.HasPrefix(relation.Op, "<") && (!known || limit > widestBorder)
	return len(indexes) == 1 && rest.IsConstant() && (isUpper || relation.Op == ">=" && known && limit == 0)
}

func isComparedElsewhere(e *trace.Event, index gpu.GlobalIndex, parts []*trace.Value) bool {
	for guard := range e.Guard.All() {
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
