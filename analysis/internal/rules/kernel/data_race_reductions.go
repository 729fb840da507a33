package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkReducedResult reports all the threads of a block storing a reduction's result, which only the first has, in one element.
func checkReducedResult(p *rules.Pass, write *trace.Event) bool {
	if write.Stored == nil || write.Args[0].Offset().Has(symbolic.Thread|symbolic.Scattered|symbolic.Opaque) || isForOneThread(write) {
		return false
	}
	for g := range write.Guard.All() {
		if g.Exit == trace.NoExit && !g.IsLoop() && g.Condition.Poly.Has(symbolic.Thread|symbolic.Opaque) {
			return false
		}
	}
	for part := range write.Stored.Parts() {
		if part.Op == trace.OpFirstOnly {
			p.Report(write.Site, "Every thread stores the result of the block's reduction %s in %s, but only thread 0 has it: let that thread alone write",
				rules.OnLine, arrayName(write)).Related(part.Site.Own(), "The reduction")
			return true
		}
	}
	return false
}

// checkUsesOfReductions reports threads that go on to work with a reduction's result, which nothing has handed to them.
func checkUsesOfReductions(p *rules.Pass) {
	for reduction := range p.Own(trace.Access) {
		if !reduction.Scratch || !model.GivesFirstThreadAlone(reduction.Name) {
			continue
		}
		holders := holdersOfResult(reduction.Site.Node, p.Trace.Tree.Body)
		isShared := func(e *trace.Event) bool { return e.Object.Space == model.SharedMemory && holders.has(e.Site.Node) }
		if holders == nil || slices.ContainsFunc(p.Trace.Of(trace.Access), isShared) {
			continue
		}
		later := p.Trace.Events[reduction.Seq:]
		if i := slices.IndexFunc(later, func(e *trace.Event) bool { return isUseByAll(p, e, reduction, holders.has) }); i >= 0 {
			p.Report(later[i].Site, "Every thread uses the result of the block's reduction %s, but only thread 0 has it: hand it round through shared memory",
				rules.OnLine).Related(reduction.Site, "The reduction")
		}
	}
}

// variableNames are those of some local variables.
type variableNames []string

func (names variableNames) has(n *syntax.Node) bool {
	return n.Is(syntax.Name) && slices.Contains(names, n.Text) && (!n.Parent.Is(syntax.Field) || n.Parent.Kid(0) == n)
}

// holdersOfResult names the variables that get the result of a call, or something computed from it, and nothing else afterwards.
// There are none if one of them is given to a function that may hand it round.
func holdersOfResult(call, body *syntax.Node) (holders variableNames) {
	isSource := func(n *syntax.Node) bool { return n == call || holders.has(n) }
	for n := range body.All() {
		name, value := assignedBy(n)
		switch {
		case n.End < call.End || n == call:
		case n.Is(syntax.Call) && slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool { return arg.Any(isSource) }) && !isOneThreadsWork(n):
			return nil
		case name != "" && value.Any(isSource):
			holders = append(holders, name)
		case name != "" && slices.Contains(holders, name):
			return nil
		}
	}
	return holders
}

func isOneThreadsWork(call *syntax.Node) bool {
	return call.Callee() != nil && model.Lookup(call.Callee().Text).Is(model.OneThread)
}

// assignedBy returns the variable that a node declares or assigns, and its new value, or "".
func assignedBy(n *syntax.Node) (name string, value *syntax.Node) {
	switch {
	case n.Is(syntax.Var) && n.Kid(0) != nil:
		return n.Text, n.Kid(0)
	case n.Is(syntax.Assign) && n.Kid(0).Is(syntax.Name):
		return n.Kid(0).Text, n.Kid(1)
	}
	return "", nil
}

// isUseByAll reports whether each thread stores something made of a variable in its own element of global memory, or tests it to leave a loop with a barrier.
func isUseByAll(p *rules.Pass, e, reduction *trace.Event, isVariable func(*syntax.Node) bool) bool {
	if !e.Site.IsOwn() || e.Site.Node.Start < reduction.Site.Node.End || isForOneThread(e) {
		return false
	}
	switch e.Kind {
	case trace.Access:
		store := e.Site.Node.Outer().Parent
		isOwnElement := e.Write && e.Args[0].Poly.Has(symbolic.ThreadX) && isInGlobalMemory(p, e)
		return isOwnElement && store.Is(syntax.Assign) && store.Kid(1).Any(isVariable)
	case trace.Test:
		branch := e.Site.Node.Enclosing(syntax.If)
		leavesLoop := branch != nil && branch.Kid(0).Holds(e.Site.Node) && branch.Kid(1).Any(func(n *syntax.Node) bool { return n.Is(syntax.Break) })
		return leavesLoop && e.Loop != nil && e.Site.Node.Any(isVariable) && slices.ContainsFunc(p.Trace.Events[e.Loop.First:e.Loop.Last+1], holdsBlock)
	default:
		return false
	}
}
