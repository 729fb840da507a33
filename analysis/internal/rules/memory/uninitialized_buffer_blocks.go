package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkSetInOneBlock finds shared memory that only the first block sets, as under a test of the global index for 0, and that all blocks use.
func checkSetInOneBlock(p *rules.Pass, object *trace.Object) {
	if object.Dynamic || p.Trace.Escapes(object) {
		return
	}
	var pick *trace.Guard
	var first *trace.Event
	for _, use := range p.Trace.Uses(object) {
		isSet := use.Write && !use.Atomic && (first == nil || first.Site.Node != use.Site.Node)
		switch g := firstBlockTest(use); {
		case use.Followed:
		case use.Kind != trace.Access || use.Maybe || use.Scratch:
			return
		case isSet && g != nil:
			pick = g
		case isSet && first == nil:
			return
		case use.Site.Node.Statement().Is(syntax.Decls): // only the first block may go on to use its copy
		case first == nil && pick != nil && !mayBeForOneBlock(use):
			first = use
		}
	}
	if first == nil {
		return
	}
	hasSeveralBlocks := func(launch program.Binding) bool { return !launch.Config.Grid[0].Poly.Is(1) }
	if launches := p.AllBindings(); len(launches) == 0 || slices.ContainsFunc(launches, hasSeveralBlocks) {
		p.Report(first.Site, "Each block has its own %s, but only the first block sets it, under %s: the others use whatever it held",
			rules.Quote(object.Site.Node.Text), rules.Shown(pick.Condition.Site)).Related(pick.Condition.Site, "Only the first block passes this test")
	}
}

// firstBlockTest returns the condition by which only block 0 comes to an event, or nil.
func firstBlockTest(e *trace.Event) *trace.Guard {
	for g := range e.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Block)
		if !ok || g.Weak || relation.Op != "==" || !relation.Right.Poly.Is(0) {
			continue
		}
		if index := relation.Left.Poly; index.Equal(trace.GlobalIdx(0)) || index.Equal(trace.BlockIdx[0]) {
			return g
		}
	}
	return nil
}

// mayBeForOneBlock reports whether a condition on the way to an event may pick one block.
func mayBeForOneBlock(e *trace.Event) bool {
	for g := range e.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Block)
		isBoundByCount := ok && relation.Op == "<" && !relation.Right.Poly.IsConstant() && !relation.Right.Poly.Has(symbolic.BlockSize)
		if g.Condition.Poly.Has(symbolic.Block) && !isBoundByCount {
			return true
		}
	}
	return false
}
