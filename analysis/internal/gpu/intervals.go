package gpu

import (
	"iter"
	"slices"
	"sort"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Conflict is two accesses to one shared object, at least one of them a write, with no barrier between.
type Conflict struct {
	First, Second *trace.Event
	// Around is the loop in whose next pass Second follows First, or nil.
	Around *trace.Loop
	// Skipped is a branch between the two that has barriers, but that the block need not take, or nil.
	Skipped *trace.Guard
	// Vote is a shuffle or a vote between the two, or nil. It brings the lanes together, but orders no memory.
	Vote *trace.Event
}

// mostConflicts bounds the earlier accesses that one access is held against, and farthest the events searched for them.
// mostScanned bounds those searched for anything else.
const (
	mostConflicts = 12
	farthest      = 512
	mostScanned   = 128
)

// timeline is the accesses to one shared object, and the events that order them, in the order of the source.
type timeline struct {
	*scene
	scope  model.Scope
	object *trace.Object
	events []*trace.Event
	// dividers are those events that hold the threads of the scope together.
	dividers []*trace.Event
	// members holds the members that each access leads into.
	members map[*trace.Event]string
	// leaders holds the accesses that only the block's first thread makes.
	leaders map[*trace.Event]bool
}

// isSameMemory is also true of any two extern __shared__ arrays, which all start at one address.
func isSameMemory(a, b *trace.Object) bool { return a == b || a.Dynamic && b.Dynamic }

func (s *scene) timelineOf(scope model.Scope, object *trace.Object, accesses []*trace.Event) *timeline {
	t := &timeline{scene: s, scope: scope, object: object, dividers: s.dividers(scope), members: make(map[*trace.Event]string, len(accesses))}
	t.leaders = map[*trace.Event]bool{}
	hasOneAxis := s.blockDim[1] == s.number(1) && s.blockDim[2] == s.number(1)
	for _, e := range accesses {
		t.members[e] = e.Args[0].Members()
		if hasOneAxis && s.kernel.IsForFirstThread(e) {
			t.leaders[e] = true
		}
	}
	t.events = slices.Concat(t.dividers, slices.DeleteFunc(slices.Clone(accesses), func(e *trace.Event) bool { return e.Scratch }))
	slices.SortFunc(t.events, func(a, b *trace.Event) int { return a.Seq - b.Seq })
	return t
}

// dividers returns the barriers that hold a scope, and the collectives that have some inside, unless the launch rules them out.
// A shuffle orders no memory, but it does bring a warp's lanes together, and code that has one is given the benefit of the doubt.
func (s *scene) dividers(scope model.Scope) []*trace.Event {
	dividers, known := s.barriers[scope]
	if known {
		return dividers
	}
	for _, e := range s.kernel.Trace.Events {
		holdsScope := e.Scope >= scope && (e.Kind == trace.Barrier || e.Scratch) || scope == model.Warp && e.Kind == trace.Collective
		if holdsScope && (scope == model.Warp || !s.kernel.cannotHoldBlock(e)) && !slices.ContainsFunc(s.thread(0).anywhere(e).follows(e.Path, nil), isFalse) {
			dividers = append(dividers, e)
		}
	}
	s.barriers[scope] = dividers
	return dividers
}

// cannotHoldBlock reports whether a call that may hide a barrier is made by only some threads, in code whose warps do not wait for each other in groups.
func (k *Kernel) cannotHoldBlock(call *trace.Event) bool {
	if !call.Maybe || call.Kind != trace.Barrier {
		return false
	}
	for g := range call.Guard.All() {
		place := g.Condition.Poly
		isEvenLoop := g.IsLoop() && call.Traits&trace.HasBlockBarrier != 0 // every thread may make as many passes
		if g.Exit == trace.NoExit && place.Has(symbolic.Thread) && !isEvenLoop {
			return !k.MayWaitUnseen()
		}
	}
	return false
}

func firstFrom(events []*trace.Event, seq int) int {
	return sort.Search(len(events), func(i int) bool { return events[i].Seq >= seq })
}

// near returns the events of the timeline that lie closest to one.
func (t *timeline) near(e *trace.Event) []*trace.Event {
	i := firstFrom(t.events, e.Seq)
	return t.events[max(0, i-mostScanned):min(len(t.events), i+mostScanned)]
}

// isDivided reports whether a divider lies between two places in the source.
func (t *timeline) isDivided(from, to int) bool {
	i := firstFrom(t.dividers, from+1)
	return i < len(t.dividers) && t.dividers[i].Seq < to
}

// isInStep reports whether a loop has a barrier, which keeps the threads in one pass of it.
func (t *timeline) isInStep(loop *trace.Loop) bool {
	i := firstFrom(t.dividers, loop.First)
	return i < len(t.dividers) && loop.Holds(t.dividers[i])
}

// conflictsWith yields the accesses that may come before one with no barrier between, the nearest first.
func (t *timeline) conflictsWith(second *trace.Event) iter.Seq[Conflict] {
	return func(yield func(Conflict) bool) {
		if second.Path.Len() > longestPath {
			return
		}
		found := 0
		// scan goes back through a range of Seq. passed holds the barriers on the way that only some branches have.
		scan := func(from, to int, around *trace.Loop, passed []*trace.Event) (stillOpen []*trace.Event, isOpen bool) {
			events := t.events[firstFrom(t.events, from):firstFrom(t.events, to)]
			for _, e := range slices.Backward(events[max(0, len(events)-farthest):]) {
				c := Conflict{First: e, Second: second, Around: around}
				if t.isAccess(e) && t.mayRace(c) && c.getsPast(c.withoutVotes(passed)) {
					if found++; found > mostConflicts || !yield(c) {
						found = mostConflicts
						return nil, false
					}
				}
				if isDivider := e.Kind != trace.Access || e.Scratch; isDivider && !excludes(second, e, around == nil) {
					if passed = append(slices.Clip(passed), e); e.Path.IsOn(second.Path) && around == nil && (second.Write || !isVote(e)) {
						return nil, false
					}
				}
			}
			return passed, len(events) <= farthest
		}
		var passed []*trace.Event
		end, isOpen := second.Seq, true
		for loop := second.Loop; loop != nil && isOpen; loop = loop.Outer {
			if passed, isOpen = scan(loop.First, end, nil, passed); isOpen && t.isInStep(loop) && !loop.FirstPassOnly {
				scan(second.Seq, loop.Last+1, loop, passed)
			}
			end = loop.First
		}
		if isOpen && found < mostConflicts {
			scan(0, end, nil, passed)
		}
	}
}

func (t *timeline) isAccess(e *trace.Event) bool {
	return e.Kind == trace.Access && !e.Maybe && isSameMemory(e.Object, t.object)
}

func isVote(e *trace.Event) bool { return e.Kind == trace.Collective && model.OrdersNoMemory(e.Name) }

// withoutVotes leaves out the dividers that do not make a write visible to a later read, and sets Vote.
func (c *Conflict) withoutVotes(dividers []*trace.Event) []*trace.Event {
	i := slices.IndexFunc(dividers, isVote)
	if i < 0 || c.Second.Write || c.Around != nil || c.First.Object.Space != model.SharedMemory {
		return dividers
	}
	c.Vote = dividers[i]
	return slices.DeleteFunc(slices.Clone(dividers), isVote)
}
