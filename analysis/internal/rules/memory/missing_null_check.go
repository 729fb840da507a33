package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var missingNullCheck = &rules.Rule{
	ID: "missing-null-check", Summary: "A kernel tests an optional pointer at some uses, and not at another", Severity: diag.Warning,
	OnFunction: func(p *rules.Pass) {
		if !p.Trace.Device || !p.IsKernel() {
			return
		}
		for i, param := range p.Trace.Params {
			if param.Object != nil {
				checkOptional(p, p.Trace.Tree.Params[i].Text, param)
			}
		}
	},
}

func checkOptional(p *rules.Pass, name string, pointer *trace.Value) {
	var tested, bare []*trace.Event
	for _, use := range p.Trace.Uses(pointer.Object) {
		switch test := nullTestOf(use, pointer); {
		case use.Kind != trace.Access || use.Maybe:
		case test == nil:
			bare = append(bare, use)
		// A pointer that is computed from it may be null for reasons of its own.
		case syntax.HasName(test.Statement.At(testIn(test.Statement.Node)).Text(), name):
			tested = append(tested, use)
		}
	}
	if len(tested) == 0 || len(bare) == 0 || len(bare) > len(tested) {
		return
	}
	test := nullTestOf(tested[0], pointer)
	for _, use := range bare {
		if !use.Site.InCallee() && !mayStandForTest(p, use, tested, pointer) {
			// The launch that a lone test on the same path is for would have failed long ago, so the test is more likely a leftover.
			isLeftOver := len(tested) == 1 && !isAmidTests(p, use) && (p.Trace.Reaches(use, tested[0]) || p.Trace.Reaches(tested[0], use))
			p.Report(use.Site, "%s is tested for null %s but not here: a launch without it fails with an illegal address", rules.Quote(name), rules.OnLine).
				Related(test.Statement.At(testIn(test.Statement.Node)), "It is tested here").HintIf(isLeftOver)
			return
		}
	}
}

func testIn(statement *syntax.Node) *syntax.Node {
	if statement.Is(syntax.If) || statement.Is(syntax.Conditional) {
		return statement.Kids[0]
	}
	return statement
}

// nullTestOf returns the condition by which an access knows that a pointer is not null. An assertion makes no pointer optional.
func nullTestOf(access *trace.Event, pointer *trace.Value) *trace.Guard {
	for g := range access.Guard.All() {
		if g.Exit != trace.ByStop && !g.Weak && !g.Statement.InCallee() && isNonNull(g, pointer.Object) {
			return g
		}
	}
	return nil
}

func isNonNull(g *trace.Guard, object *trace.Object) bool {
	if r, ok := trace.RelationOf(g.Condition, g.Holds, 0); ok {
		return r.Op == "!=" && (r.Left.Object == object && r.Right.Poly.Is(0) || r.Right.Object == object && r.Left.Poly.Is(0))
	}
	return g.Holds && g.Condition.Object == object
}

// mayStandForTest reports whether an access has a condition that may tell of the pointer too: one that names it,
// or a flag of the launch that the tested accesses lack. A flag does not if other pointers are tested under it.
func mayStandForTest(p *rules.Pass, use *trace.Event, tested []*trace.Event, pointer *trace.Value) bool {
	for g := range use.Guard.All() {
		for part := range g.Condition.Parts() {
			if part.Object == pointer.Object && part.Op != trace.OpLoad {
				return true
			}
		}
		isFlag := !g.IsLoop() && g.Exit != trace.ByStop && !g.Condition.Poly.Has(symbolic.Thread|symbolic.Block|symbolic.Data|symbolic.Iteration)
		isKnownElsewhere := func(other *trace.Event) bool {
			for o := range other.Guard.All() {
				if o.Holds == g.Holds && o.Condition.Poly.Equal(g.Condition.Poly) {
					return true
				}
			}
			return false
		}
		if isFlag && !slices.ContainsFunc(tested, isKnownElsewhere) && !isAmidTests(p, use) {
			return true
		}
	}
	return use.Site.Node.Enclosing(syntax.Lambda) != nil
}

// isAmidTests reports whether a statement next to an access tests another pointer for null.
func isAmidTests(p *rules.Pass, use *trace.Event) bool {
	statement := use.Site.Own().Node.Statement()
	testsPointer := func(n *syntax.Node) bool {
		return n.Is(syntax.If) && slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool {
			test := nullTestOf(e, e.Args[0])
			return test != nil && test.Statement.Node == n && e.Object != use.Object
		})
	}
	i := slices.Index(statement.Parent.Kids, statement)
	return statement.Parent.Is(syntax.Block) && (testsPointer(statement.Parent.Kid(i-1)) || testsPointer(statement.Parent.Kid(i+1)))
}
