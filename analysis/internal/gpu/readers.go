package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// hasUseFor returns the conditions on a thread's place under which it uses what it reads.
// All threads may read a result that only the first has a use for, and it does not matter what the others get.
func (v *view) hasUseFor(read *trace.Event) (conditions []expr) {
	if call := read.Site.Frame.Caller.Node; isReturned(read) && call != nil && call.Outer().Parent.Is(syntax.Expression) {
		return []expr{v.Not(v.All())}
	}
	branch := onlyBranchToUse(read)
	if branch == nil {
		return nil
	}
	later := v.kernel.Trace.Events[read.Seq:]
	inside := slices.IndexFunc(later[:min(len(later), farthest)], func(e *trace.Event) bool { return branch.Kid(1).Holds(e.Site.Own().Node) })
	if inside < 0 {
		return nil
	}
	for g := range later[inside].Guard.All() {
		if place := g.Condition.Poly; g.Statement.Node == branch && place.Has(symbolic.Thread) && !place.Has(symbolic.Data|symbolic.Opaque|symbolic.Iteration) {
			conditions = append(conditions, v.withTruth(v.condition(g.Condition), g.Holds))
		}
	}
	return conditions
}

func isReturned(read *trace.Event) bool {
	return !read.Write && read.Site.Node.Outer().Parent.Is(syntax.Return)
}

// onlyBranchToUse returns the "if" whose first arm has every use of the variable that a read goes into, or whose condition has the read, or nil.
func onlyBranchToUse(read *trace.Event) (branch *syntax.Node) {
	if read.Write || !read.Site.IsOwn() && (!isReturned(read) || !read.Site.Frame.Caller.IsOwn()) {
		return nil
	}
	value := read.Site.Own().Node.Outer()
	if test := value.Enclosing(syntax.If); test != nil && test.Kid(0).Holds(value) && !test.Kid(0).Any(assigns) {
		return test
	}
	holder, scope := value.Parent, value.Enclosing(syntax.Block)
	if holder.IsOp(syntax.Assign, "=") && holder.Kids[1] == value && holder.Kids[0].Is(syntax.Name) && read.Loop == nil {
		holder, scope = holder.Kids[0], read.Site.Own().Frame.Tree.Body
	} else if !holder.Is(syntax.Var) || scope == nil {
		return nil
	}
	for n := range scope.All() {
		if n.Start < value.End || !n.IsOp(syntax.Name, holder.Text) || branch != nil && branch.Kid(1).Holds(n) {
			continue
		}
		if branch != nil {
			return nil
		}
		for around := n.Enclosing(syntax.If); around != nil && around.Start >= value.End; around = around.Enclosing(syntax.If) {
			branch = around
		}
		if branch == nil || !branch.Kid(1).Holds(n) {
			return nil
		}
	}
	return branch
}

func assigns(n *syntax.Node) bool { return n.Is(syntax.Assign) || n.Is(syntax.Var) }
