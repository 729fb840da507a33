package kernel

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkInPlace reports a write of an element that a thread of another block reads to work out its own.
func checkInPlace(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	written := write.Args[0]
	if !written.Poly.Has(symbolic.Block) || !written.Poly.Has(symbolic.Thread) {
		return false
	}
	nearby := p.Trace.Of(trace.Access)
	at, _ := slices.BinarySearchFunc(nearby, write.Seq, func(e *trace.Event, seq int) int { return e.Seq - seq })
	const mostOperands = 16
	operands := slices.DeleteFunc(slices.Clone(nearby[max(0, at-mostOperands):at]), func(e *trace.Event) bool {
		return e.Object == write.Object || kernel.LaunchThatJoins(write.Object, e.Object) == nil
	})
	for _, read := range slices.Concat(p.Trace.UsesNear(write.Object, write), operands) {
		if !readsOthersElement(p, read, write) || mayOrderBlocks(p) {
			continue
		}
		advice, passed := "write to another buffer", symbolic.Sources(0)
		loop := write.CommonLoop(read)
		isInRounds := loop != nil && slices.ContainsFunc(p.Trace.Of(trace.Barrier), loop.Holds) && !loop.Changes(written.Poly)
		if isInRounds && read.Object == write.Object {
			advice, passed = "make each pass of the loop a launch of its own", symbolic.Scattered
		} else if p.Trace.Between(write, read, holdsBlock) {
			advice = "do what follows __syncthreads in a later launch"
		} else if p.Trace.Between(read, write, holdsBlock) {
			advice += ", or in a later launch"
		}
		collision, found := kernel.CollideIfPassed(write, read, true, passed)
		if !found {
			continue
		}
		element, settings := collidedElement(write, collision), settingsText(collision.Settings)
		if read.Object == write.Object {
			p.Report(write.Site, "While %s writes %s, %s reads it %s%s: no barrier orders two blocks, so %s",
				collision.First, element, collision.Second, rules.OnLine, settings, advice).Related(read.Site.Own(), "Another block reads it here")
			return true
		}
		p.Report(write.Site, "The launch %s gives one buffer as %s and %s, so while %s writes %s, %s reads it%s: write to another buffer",
			rules.OnLine, arrayName(read), arrayName(write), collision.First, element, collision.Second, settings).
			Related(kernel.LaunchThatJoins(write.Object, read.Object).Site.Own(), "The launch").Related(read.Site.Own(), "Another block reads it here")
		return true
	}
	return false
}

// readsOthersElement reports whether an event reads the neighbour of the element that a thread writes, its mirror image, or its row or column.
func readsOthersElement(p *rules.Pass, read, write *trace.Event) bool {
	isRead := read.Kind == trace.Access && !read.Write && !read.Maybe
	if !isRead || read.Args[0].Members() != write.Args[0].Members() {
		return false
	}
	own, other := write.Args[0].Offset(), read.Args[0].Offset()
	if distance, isNeighbour := other.Exceeds(own); isNeighbour {
		return distance != 0
	}
	if read.Seq > write.Seq {
		return false
	}
	isWindow := read.Loop != nil && !read.Loop.Holds(write) && read.Loop.Changes(other)
	if isWindow && read.Object != write.Object {
		return other.Has(symbolic.Thread)
	}
	own, other = awayFromEdges(own), awayFromEdges(other)
	if distance, isNeighbour := other.Exceeds(own); isNeighbour {
		return distance != 0
	}
	// Where the thread's place counts alike in both, they must be a row apart.
	distance := other.Sub(own)
	row := cmp.Or(distance.Atom(), own.Sub(other).Atom())
	isNextRow := (row != nil || isWindow) && own.SharesUnknown(distance)
	isOthers := other.Has(symbolic.Thread) && (distance.Has(symbolic.Thread) || isNextRow)
	return isOthers && (read.Object != write.Object || haveOneSize(p, own, other))
}

// haveOneSize reports whether two subscripts are plain sums of places and counters, laid out by at most one argument.
// Several may be tied in ways that are out of sight.
func haveOneSize(p *rules.Pass, one, other symbolic.Poly) bool {
	var size *symbolic.Atom
	isInDoubt := func(atom *symbolic.Atom) bool {
		if !p.Trace.IsInputValue(atom.Poly()) {
			return atom.Op() != "" || atom.Has(symbolic.Data)
		}
		size = cmp.Or(size, atom)
		return atom.Op() != "" || !size.Same(atom)
	}
	return !one.Any(isInDoubt) && !other.Any(isInDoubt)
}

// awayFromEdges returns a subscript in the first pass of its loops, for a thread that no clamp or wrap at the data's edge affects.
func awayFromEdges(subscript symbolic.Poly) symbolic.Poly {
	return gpu.InFirstPass(subscript).Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		switch args := atom.Args(); atom.Op() {
		case "%":
			if unshifted := args[0].Sub(args[1]); !unshifted.SharesUnknown(args[1]) && !args[1].IsConstant() {
				return unshifted, true
			}
			return args[0], true
		case "min", "max", trace.OpChoice:
			arms := args[len(args)-2:]
			if i := slices.IndexFunc(arms, func(arm symbolic.Poly) bool { return arm.Has(symbolic.Thread) }); i >= 0 {
				return awayFromEdges(arms[i]), true
			}
		}
		return symbolic.Poly{}, false
	})
}
