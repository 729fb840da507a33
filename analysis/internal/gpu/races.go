package gpu

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Race is two threads of a block that make the accesses of a conflict on one element.
type Race struct {
	Conflict
	// Scope is that of the barrier which it lacks.
	Scope model.Scope
	// Launch is nil if none is in sight.
	Launch                    *program.Binding
	FirstThread, SecondThread string
	Element                   Element
	Settings                  []Setting
	// IsPlaced is false if the subscripts are out of sight. Then the threads are only examples, and there is no Element.
	IsPlaced bool
	// NextPass is set if the second access is made in a later pass of a loop than the first.
	NextPass bool
	// MayBeOneWarp is set if the kernel is launched, but with a block whose size is not known, and has no barrier.
	MayBeOneWarp bool
}

// mayRace reports whether the two accesses are of kinds that a barrier should keep apart.
func (t *timeline) mayRace(c Conflict) bool {
	a, b := c.First, c.Second
	first, second := t.members[a], t.members[b]
	switch {
	case !a.Write && !b.Write, a.Atomic && b.Atomic, t.leaders[a] && t.leaders[b]:
		return false
	case !strings.HasPrefix(first, second) && !strings.HasPrefix(second, first):
		// What is read through another member of a union than it was written through is a value's other view.
		return b.Write && a.Args[0].Overlays(b.Args[0]) || a.Scratch && b.Scratch && isUnion(a.Object)
	case namesArrayOf(a, b) || namesArrayOf(b, a):
		return false
	case a.Scratch != b.Scratch && first != second:
		return false // a class may add members to the storage that it hands to a collective
	case t.object.Space != model.SharedMemory:
		return a.Write != b.Write || Clears(a) && !Clears(b)
	}
	return a.Write || !b.Atomic // a look before an atomic, as in a compare-and-swap loop, is harmless
}

// namesArrayOf reports whether what looks like a read of a member only takes the address or the size of an array that another access subscripts.
func namesArrayOf(read, other *trace.Event) bool {
	member, array := read.Args[0], arrayOf(other)
	return !read.Write && member.Op == trace.OpMember && array.Op == trace.OpInside && other.Args[0].Whole().Op == "[]" &&
		member.Poly.Equal(array.Args[0].Poly) && strings.HasPrefix(member.Members(), array.Members())
}

func isUnion(object *trace.Object) bool {
	return syntax.HasName(object.Site.At(object.Site.Node.Statement()).Text(), "union")
}

// Races yields the races among the conflicts that matters accepts.
// It is between warps if the scope is the block, and otherwise between the lanes of one warp.
func (k *Kernel) Races(scope model.Scope, matters func(Conflict) bool) iter.Seq[Race] {
	return func(yield func(Race) bool) {
		objects, accesses := k.commonObjects()
		for _, object := range objects {
			for _, race := range k.racesOn(scope, object, accesses[object], matters) {
				if !yield(race) {
					return
				}
			}
		}
		for head := range k.Trace.LoopHeads() {
			for _, pair := range swappedIn(head.Loop) {
				if race, isRace := k.raceAcrossSwap(scope, pair, matters); isRace && !yield(race) {
					return
				}
			}
		}
	}
}

func (k *Kernel) racesOn(scope model.Scope, object *trace.Object, accesses []*trace.Event, matters func(Conflict) bool) (doubtful []Race) {
	isOneWarp := func(from *start) bool {
		return from.launch != nil && from.launch.Config.Threads().IsConstant() && from.launch.Config.Threads().Constant() <= k.Lanes
	}
	hasWiderBlocks := slices.ContainsFunc(k.starts(), func(from *start) bool { return !isOneWarp(from) })
	for _, from := range k.starts() {
		if scope == model.Warp && hasWiderBlocks && isOneWarp(from) {
			continue // a barrier of the warp would not mend the other launches
		}
		races := k.sceneOf(from, forRaces).timelineOf(scope, object, accesses).races(accesses, matters)
		if len(races) > 0 && !races[0].MayBeOneWarp {
			return races
		}
		if doubtful == nil {
			doubtful = races
		}
	}
	return doubtful
}

// mostRaces bounds those reported on one object.
const mostRaces = 4

// races returns the first between each two barriers. It prefers one within a pass to one that goes round a loop.
func (t *timeline) races(accesses []*trace.Event, matters func(Conflict) bool) (races []Race) {
	whyNotCommon := sync.OnceValue(t.whyNotCommon)
	for _, second := range accesses {
		if len(races) == mostRaces {
			break
		}
		for c := range t.conflictsWith(second) {
			if t.kernel.budgetFor(forRaces) <= 0 {
				t.answered(solve.Answer{Why: solve.OutOfBudget}, aboutRaces, c.First, c.Second)
				return races
			}
			known := slices.IndexFunc(races, func(race Race) bool { return t.areOneFault(race.Conflict, c) })
			if known >= 0 && (c.Around != nil || races[known].Around == nil) || !matters(c) {
				continue
			}
			if why := whyNotCommon(); why != "" {
				t.answered(solve.Answer{Why: why}, aboutRaces, c.First, c.Second)
				return nil
			}
			if race, isRace := t.findRace(c); isRace && known >= 0 {
				races[known] = race
			} else if isRace {
				races = append(races, race)
			}
		}
	}
	return races
}

// areOneFault reports whether two conflicts lie between the same barriers, or share an access.
func (t *timeline) areOneFault(a, b Conflict) bool {
	isOnOneMember := t.members[a.Second] == t.members[b.Second] || t.object.Space != model.SharedMemory
	return a.First == b.First || a.Second == b.First || a.First == b.Second || a.Second.Site.Node == b.Second.Site.Node ||
		isOnOneMember && !t.isDivided(a.Second.Seq, b.Second.Seq) && !areInTwoLoops(a, b)
}

// areInTwoLoops reports whether each of two conflicts lies wholly in a loop of its own, where it needs its own barrier.
func areInTwoLoops(a, b Conflict) bool {
	one, other := a.First.CommonLoop(a.Second), b.First.CommonLoop(b.Second)
	return one != nil && other != nil && !one.Holds(b.Second) && !other.Holds(a.Second)
}

// MayRepeat reports whether a conflict may be the same fault as one of the races that were found on its object.
func (k *Kernel) MayRepeat(c Conflict, races []Conflict) bool {
	return len(races) >= mostRaces || slices.ContainsFunc(races, func(race Conflict) bool {
		goesRoundLoop := c.Around != nil || race.Around != nil
		from, to := min(c.Second.Seq, race.Second.Seq), max(c.First.Seq, race.First.Seq)
		return goesRoundLoop || c.Second.Site.Node == race.Second.Site.Node || !k.hasBlockBarrierBetween(from, to)
	})
}

// meet places two threads at the accesses of a conflict, in passes that no barrier divides. needs is what that takes.
func (t *timeline) meet(c Conflict) (first, second *view, needs []expr) {
	one, other := t.thread(0), t.thread(1)
	isShared := func(loop *trace.Loop) bool {
		isInsideAround := c.Around != nil && loop.First > c.Around.First
		return loop.Holds(c.First) && loop.Holds(c.Second) && !isInsideAround
	}
	first = one.anywhere(c.First)
	second = other.in(c.Second.Loop, func(loop *trace.Loop) expr {
		switch {
		case loop == c.Around:
			return t.Binary("+", one.anyPass(loop), t.passNumber(1))
		case !t.isInStep(loop):
			return other.anyPass(loop)
		case isShared(loop):
			return one.anyPass(loop)
		}
		return t.passNumber(0)
	})
	for at := first; at.loop != nil; at = at.outer {
		if t.isInStep(at.loop) && !isShared(at.loop) {
			needs = append(needs, at.isLastPass())
		}
	}
	if branch := c.Skipped; branch != nil && !branch.Condition.Poly.Has(symbolic.Data|symbolic.Opaque|symbolic.Iteration) {
		needs = append(needs, t.withTruth(one.condition(branch.Condition), !branch.Holds))
	}
	return first, second, needs
}

const aboutRaces = "can two threads race"

func (t *timeline) findRace(c Conflict) (Race, bool) {
	first, second, given := t.meet(c)
	a, b := first.extentOf(c.First), second.extentOf(c.Second)
	why, meetAnywhere := cmp.Or(whyNotOfOneBuild(c.First), whyNotOfOneBuild(c.Second)), t.isTally(c)
	if why == "" && !meetAnywhere {
		why = t.whyNotReached(c, first, second)
	}
	if why != "" {
		t.answered(solve.Answer{Why: why}, aboutRaces, c.First, c.Second)
		return Race{}, false
	}
	given = slices.Concat(given, first.reaches(c.First.Path), second.reaches(c.Second.Path), []expr{t.areApart(c, first, second)})
	given = slices.Concat(given, first.hasUseFor(c.First), second.hasUseFor(c.Second))
	answer := solve.Answer{Why: t.whyNotPlaced(c, first, second, a, b)}
	isPlaced := answer.Why == ""
	if isPlaced {
		answer = t.askAtOneElement(c, t.atOneElement(c, first, second, a, b, given), a, b)
	} else if meetAnywhere || t.changesHands(c) {
		answer = t.askAsTakeover(c, given)
	} else if leader := t.leaderIn(c); leader != nil {
		answer = t.askAsOverwrite(c, leader, first, second, given)
	} else if t.answered(answer, aboutRaces, c.First, c.Second).Why != solve.DependsOnInputs {
		answer = t.askAsHandover(c, first, second, given)
	}
	if answer.Verdict != solve.Witnessed {
		return Race{}, false
	}
	return t.describe(c, witness{t.scene, answer.Witness}, first, second, isPlaced), true
}

func (t *timeline) describe(c Conflict, w witness, first, second *view, isPlaced bool) Race {
	race := Race{Conflict: c, Scope: t.scope, Launch: t.launch, NextPass: c.Around != nil}
	if t.launch != nil {
		race.MayBeOneWarp = !t.launch.Config.Threads().IsConstant() && !t.kernel.hasBlockBarrier()
	}
	for loop := c.First.CommonLoop(c.Second); loop != nil && c.Around == nil; loop = loop.Outer {
		race.NextPass = race.NextPass || w.of(first.passOf(loop).pass) != w.of(second.passOf(loop).pass)
	}
	race.FirstThread, race.SecondThread = w.threadOf(first), w.threadOf(second)
	if race.IsPlaced = isPlaced; !isPlaced {
		return race
	}
	var array *trace.Type
	if bytes := c.Second.Object.Bytes; bytes != nil {
		array = bytes.Measured()
	}
	race.Element = w.elementAt(second, second.extentOf(c.Second), array)
	race.Settings = w.settings(second, first.value(c.First.Args[0]), second.value(c.Second.Args[0]))
	return race
}

// areApart returns the condition under which it takes a barrier of the timeline's scope to order two threads.
// Code that only the narrow rows of a tile happen to keep within a warp is the block's matter.
func (t *timeline) areApart(c Conflict, first, second *view) expr {
	warpOf := func(v *view) expr { return t.Binary("/", v.rank(), t.number(t.kernel.Lanes)) }
	if t.scope == model.Warp {
		return t.All(t.Binary("!=", first.rank(), second.rank()), t.Binary("==", warpOf(first), warpOf(second)))
	}
	width, isKnown := t.blockDim[0].Int()
	height, _ := t.blockDim[1].Int()
	isNarrowTile := isKnown && width < model.WarpSize && width*height > t.kernel.Lanes && width == height
	if isNarrowTile && !t.kernel.thinksInWarps() && !IsVolatile(c.First) && !IsVolatile(c.Second) {
		return t.Binary("!=", first.rank(), second.rank())
	}
	return t.Binary("!=", warpOf(first), warpOf(second))
}

// IsVolatile reports whether an access is to volatile memory, as in code that means to do without barriers.
func IsVolatile(access *trace.Event) bool {
	for address := access.Args[0]; address != nil; address = address.From() {
		if address.Type != nil && address.Type.Volatile {
			return true
		}
	}
	declared := access.Object.Site.Node
	return declared.Is(syntax.Var) && declared.Type.Flags&syntax.Volatile != 0
}
