package gpu

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// leaderIn returns the test that lets only the first thread of the timeline's scope overwrite what they all have read, or nil.
// That one thread writes for the rest shows that they have one address, even where it is out of sight.
func (t *timeline) leaderIn(c Conflict) *trace.Value {
	read, write := c.First, c.Second
	isOverwrite := !read.Write && write.Write && !write.Atomic && !write.Scratch && c.Around == nil && read.Loop == write.Loop
	if !isOverwrite || !read.Args[0].Poly.Equal(write.Args[0].Poly) || t.members[read] != t.members[write] || !read.Path.IsOn(write.Path) {
		return nil
	}
	for g := range write.Guard.Since(trace.CommonGuard(read.Guard, write.Guard)) {
		r, isRelation := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		if !isRelation || r.Op != "==" || !r.Right.Poly.Is(0) || r.Left.Poly.Has(symbolic.Data|symbolic.Block) {
			continue
		}
		place := r.Left.Poly.Atom()
		isLane := place != nil && (place.Op() == "%" || place.Op() == "&") && place.Has(symbolic.ThreadX)
		if r.Left.Poly.Equal(trace.ThreadIdx[0]) || isLane && t.scope == model.Warp {
			return r.Left
		}
	}
	return nil
}

// askAsOverwrite asks whether a thread that has a use for the old value can read it while its leader writes.
func (t *timeline) askAsOverwrite(c Conflict, leader *trace.Value, first, second *view, given []expr) solve.Answer {
	if !t.isUsedByFollowers(c.First, leader) {
		return solve.Answer{}
	}
	// The reader is of the writer's own group: it lies as far behind it as its place in the group says.
	inOneGroup := t.Binary("==", t.Binary("-", first.rank(), t.wide(first.value(leader))), second.rank())
	return t.answered(t.ask(question{given: given, fault: inOneGroup, sampled: append([]expr{inOneGroup}, t.blockDim[:]...)}), aboutHandovers, c.First, c.Second)
}

// isUsedByFollowers reports whether what a read gives goes into a write that no test for one thread guards.
func (t *timeline) isUsedByFollowers(read *trace.Event, leader *trace.Value) bool {
	holders := variablesFrom(read.Site.Node)
	holdsIt := func(n *syntax.Node) bool { return n.Is(syntax.Name) && slices.Contains(holders, n.Text) }
	picksOne := func(step *trace.Path) bool {
		return step.Condition != nil && step.Condition.Poly.Has(leader.Poly.Sources()&symbolic.Thread) && mayPickOne(step.Condition, step.Holds)
	}
	later := t.kernel.Trace.Events[read.Seq:]
	return slices.ContainsFunc(later[:min(len(later), mostScanned)], func(e *trace.Event) bool {
		return e.Kind == trace.Access && e.Write && e.Site.Frame == read.Site.Frame && e.Site.Node.Statement().Any(holdsIt) &&
			!slices.ContainsFunc(e.Path.Since(e.Path.Common(read.Path)), picksOne)
	})
}

// variablesFrom names the variable that a value initializes, and those of its block that are computed from it.
// A call ends the chain, as it may hand the leader's value round.
func variablesFrom(value *syntax.Node) (names []string) {
	variable := value.Enclosing(syntax.Var)
	if variable == nil {
		return nil
	}
	isSource := func(n *syntax.Node) bool { return n == value || n.Is(syntax.Name) && slices.Contains(names, n.Text) }
	isCall := func(n *syntax.Node) bool { return n.Is(syntax.Call) }
	for n := range variable.Statement().Parent.All() {
		if n.Is(syntax.Var) && n.Any(isSource) && !n.Any(isCall) {
			names = append(names, n.Text)
		}
	}
	return names
}

// IsForFirstThread reports whether an event is under "threadIdx.x == 0", "!threadIdx.x" or the like, and not under a test of the lane.
func (k *Kernel) IsForFirstThread(e *trace.Event) bool {
	isPlace := func(v *trace.Value) bool {
		return v.Poly.Part(symbolic.ThreadX).Equal(trace.ThreadIdx[0]) && v.Poly.IsPositiveSum() || k.placeNamedBy(v.Uncast()) == model.PlaceInBlock
	}
	for g := range e.Guard.All() {
		r, isRelation := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		if !g.Weak && (isRelation && r.Op == "==" && r.Right.Poly.Is(0) && isPlace(r.Left) || !g.Holds && isPlace(g.Condition)) {
			return true
		}
	}
	return false
}

// isBroadcast reports whether one thread stores a shared variable that nothing else sets, and a read follows that no test of a thread's place guards.
// The read is there for that value, whatever the conditions on the way to the two are.
func (t *timeline) isBroadcast(c Conflict) bool {
	write, read := c.First, c.Second
	isOneWord := write.Args[0].Poly.Equal(read.Args[0].Poly) && write.Args[0].Offset().IsConstant() && t.object.Space == model.SharedMemory
	if !isOneWord || read.Write || c.Around != nil || write.Guard.Contradicts(read.Guard) {
		return false
	}
	common := write.Path.Common(read.Path)
	mayPickReader := func(step *trace.Path) bool {
		return step.Condition != nil && (isEquality(step) || t.kernel.HasPlace(step.Condition))
	}
	if !slices.ContainsFunc(write.Path.Since(common), isEquality) || slices.ContainsFunc(read.Path.Since(common), mayPickReader) {
		return false
	}
	_, isHandover := t.handoverIn(c)
	return isHandover
}

// electsByData reports whether an equality picks the thread that stores its own value in a shared variable, as "if (mine == best) winner = i" does.
func electsByData(write *trace.Event) bool {
	isOwnValue := write.Stored != nil && write.Stored.Poly.Has(symbolic.Thread|symbolic.Scattered|symbolic.Opaque)
	isOneWord := write.Object.Space == model.SharedMemory && write.Args[0].Offset().IsConstant()
	return isOwnValue && isOneWord && write.Path != nil && isEquality(write.Path)
}

func isEquality(step *trace.Path) bool {
	r, isRelation := trace.RelationOf(cmp.Or(step.Condition, &trace.Value{}), step.Holds, 0)
	return isRelation && r.Op == "=="
}
