package kernel

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkReturns reports a return that is meant to skip one element of a loop over the grid.
func checkReturns(p *rules.Pass, index *trace.Counter) {
	loop := index.Loop
	for _, e := range p.Trace.Of(trace.Return) {
		g := e.Guard
		if !loop.Holds(e) || !e.Site.IsOwn() || g.Depth() <= loop.Guard.Depth() || g.Exit != trace.NoExit {
			continue
		}
		testsElement := loop.Reloads(g.Condition) && !g.Condition.Poly.Has(symbolic.Opaque)
		if !testsElement || tellsOthers(p, g, e, loop) {
			continue
		}
		finding := p.Report(e.Site, "This return depends on one element, but also drops the thread's later elements when the grid is smaller than the data: use continue").
			Related(index.Step.Site, "The loop over the grid steps here")
		if e.Loop == loop && e.Site.Node.Kid(0) == nil && e.Site.EndsWith(';') && e.Site.Node.Enclosing(syntax.DoWhile, syntax.While) == nil {
			finding.Offer("Use continue", rules.Replace(e.Site, "continue;"))
		}
	}
}

// tellsOthers reports whether the branch that ends in a return sets a flag or prints, as at the end of a search or on an error.
func tellsOthers(p *rules.Pass, g *trace.Guard, exit *trace.Event, loop *trace.Loop) bool {
	for _, e := range slices.Backward(p.Trace.Events[loop.First:exit.Seq]) {
		if !g.Statement.Own().Node.Holds(e.Site.Own().Node) {
			break
		}
		setsFlag := e.Kind == trace.Access && e.Write && (e.Atomic || !loop.Changes(e.Args[0].Poly))
		if setsFlag || e.Kind == trace.Log || e.Kind == trace.Call && !e.Followed {
			return true
		}
	}
	return false
}

// isNamedInBody reports whether the body of a loop may use a counter.
func isNamedInBody(head *trace.Event, c *trace.Counter) bool {
	loop := head.Site.Node
	return !loop.Is(syntax.For) || !head.Site.IsOwn() ||
		loop.Kids[len(loop.Kids)-1].Any(func(n *syntax.Node) bool { return n.IsOp(syntax.Name, c.Name) })
}

var ownedByThread = regexp.MustCompile(`(?i)seed|state|rand|rng|thread|tid`)

// checkStaleIndex reports a subscript by the thread's first index, in a loop whose passes the threads share out.
func checkStaleIndex(p *rules.Pass, head *trace.Event, c *trace.Counter) {
	events := p.Trace.Events[c.Loop.First : c.Loop.Last+1]
	moves := func(e *trace.Event) bool { return e.Kind == trace.Access && c.Loop.Changes(e.Args[0].Poly) }
	isUnused := !slices.ContainsFunc(events, moves) && !isNamedInBody(head, c)
	isSharedOut := c.Start.Poly.Has(symbolic.Thread) && c.Step.Poly.Has(symbolic.BlockSize|symbolic.GridSize)
	if !isSharedOut || !isUnused && !isGlobalIndex(c.Start.Poly) {
		return
	}
	for _, access := range events {
		isPlain := access.Kind == trace.Access && !access.Maybe && !access.Atomic
		if !isPlain || !p.Trace.IsInput(access.Object) || moves(access) {
			continue
		}
		offset := access.Args[0].Offset()
		scale, rest := gpu.CoefficientOf(offset, c.Start.Poly)
		isByFirstIndex := !scale.Is(0) && !rest.Has(symbolic.Thread|symbolic.Block|symbolic.GridSize|symbolic.Data)
		readsByThread := isUnused && !access.Write && offset.Part(symbolic.Thread).Equal(trace.ThreadIdx[0])
		isStale := isByFirstIndex && isOverGrid(c) || readsByThread
		isOnlyResult := isUnused && access.Write && access.Site.Node.Outer().Parent.IsOp(syntax.Assign, "=")
		if !isStale || !isOnlyResult && mayBeThreadsOwn(p, access, c.Loop) {
			continue
		}
		if isUnused || access.Write || !mayHaveThreadPerColumn(p, c) {
			p.Report(access.Site, "Each pass of the loop %ss the thread's first element of %s, and the later ones are skipped: this subscript needs %s",
				rules.VerbOf(access), rules.BufferOf(access), rules.Quote(c.Name)).Related(c.Step.Site, "The loop steps here")
			return
		}
	}
}

// mayHaveThreadPerColumn reports whether the passes of a loop over the grid may be the rows of a matrix, so that a thread stays in its column.
// That is so unless a launch is in sight whose count is no product with the threads of its grid.
func mayHaveThreadPerColumn(p *rules.Pass, c *trace.Counter) bool {
	end, _ := trace.RelationOf(c.Loop.Guard.Condition, c.Loop.Guard.Holds, symbolic.Iteration)
	return !slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		factors := end.Right.Factors()
		if atom := end.Right.Poly.Atom(); atom != nil && b.Supplied(p.Trace, atom) != nil {
			factors = b.Supplied(p.Trace, atom).Factors()
		}
		q, divides := gpu.QuotientOf(b.Config.Grid[0])
		isWidth := func(factor *trace.Value) bool {
			given := b.Resolve(p.Trace, factor.Poly)
			return given.Equal(b.Resolve(p.Trace, c.Step.Poly)) || divides && given.Equal(q.Count.Poly)
		}
		return len(factors) < 2 || !slices.ContainsFunc(factors, isWidth)
	})
}

// mayBeThreadsOwn reports whether an element may be what a thread keeps from pass to pass: it is named so, both read and written,
// or written in some passes only or with a running result.
func mayBeThreadsOwn(p *rules.Pass, access *trace.Event, loop *trace.Loop) bool {
	mayKeepResult := access.Write && (len(loop.Counters) > 1 || access.Guard != loop.Guard)
	isOtherUse := func(use *trace.Event) bool {
		return use.Kind != trace.Access || use.Write != access.Write && !loop.Changes(use.Args[0].Poly)
	}
	return mayKeepResult || slices.ContainsFunc(p.Trace.UsesNear(access.Object, access), isOtherUse) ||
		ownedByThread.MatchString(rules.BufferOf(access))
}

// checkAdvancedPointers reports a pointer that each pass of a loop over the grid moves on by the element's whole offset.
func checkAdvancedPointers(p *rules.Pass, index *trace.Counter) {
	for _, c := range index.Loop.Counters {
		if c.Head.Object == nil || c.Next == nil || c.Next.Object != c.Head.Object || c.Next.Op != "+" {
			continue
		}
		if step := c.Next.Poly.Sub(c.Head.Poly); step.Any(index.Atom.Same) && !step.Has(symbolic.Data) {
			p.Report(c.Next.Site, "%s is moved on by an offset from %s in each pass, so the offsets pile up when the grid is smaller than the data: use a pointer of the pass's own",
				rules.Quote(c.Name), rules.Quote(index.Name)).Related(index.Step.Site, "The loop over the grid steps here")
			return
		}
	}
}

// checkSkippedStep reports a continue that passes over the step at the end of a while loop, and so repeats its pass for ever.
func checkSkippedStep(p *rules.Pass, head *trace.Event) {
	loop := head.Site.Node
	if !loop.Is(syntax.While) || !head.Site.IsOwn() || len(head.Loop.Counters) == 0 || len(loop.Kids[1].Kids) < 2 {
		return
	}
	statements := loop.Kids[1].Kids
	step := statements[len(statements)-1].Kid(0)
	if !step.IsOp(syntax.Assign, "+=") || !step.Kids[0].Is(syntax.Name) {
		return
	}
	index := step.Kids[0].Text
	isThreadsIndex := func(c *trace.Counter) bool { return c.Name == index && c.Start.Poly.Has(symbolic.Thread) }
	if !slices.ContainsFunc(head.Loop.Counters, isThreadsIndex) {
		return
	}
	for n := range loop.Kids[1].All() {
		if maySteerNextPass(p.Trace.Site(n), loop) {
			return
		}
		if n.Is(syntax.Continue) && n.Enclosing(syntax.While, syntax.For, syntax.DoWhile, syntax.RangeFor, syntax.MacroBlock) == loop {
			p.Report(p.Trace.Site(n), "This continue passes over the step of %s %s, so the thread repeats this pass for ever: use a for loop", rules.Quote(index), rules.OnLine).
				Related(p.Trace.Site(step), "The step")
		}
	}
}

// maySteerNextPass reports whether a node may change something by which the loop's next pass goes another way.
// A variable of the pass itself cannot, nor an atomic that only counts.
func maySteerNextPass(at trace.Site, loop *syntax.Node) bool {
	n := at.Node
	switch isStatement := n.Parent.Is(syntax.Expression); {
	case n.Is(syntax.Assign) || n.Text == "++" || n.Text == "--":
		variable := program.Declaration(at.At(n.Kid(0)))
		return variable == nil || !loop.Holds(variable) || variable.Type.Reference || variable.Type.Flags&syntax.Static != 0
	case n.Callee() != nil && strings.Contains(n.Callee().Text, "tomic"):
		return !isStatement || !strings.HasPrefix(n.Callee().Text, "atomicAdd")
	default:
		return isStatement && n.Is(syntax.Call)
	}
}
