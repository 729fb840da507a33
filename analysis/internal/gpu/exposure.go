package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Exposure tells where the conditions on the way leave an index free to pass a count.
type Exposure struct {
	kernel       *Kernel
	index, count symbolic.Poly
	// besides are the comparisons that the asker has judged.
	besides []*trace.Value
	// shared is the way to a test of the index.
	shared *trace.Path
	// isUntested is set if the function neither tests the index nor hands it on.
	isUntested bool
	known      map[*trace.Path]bool
}

// ExposureOf prepares for questions about an index. The count is 0 if the kernel does not have it.
func (k *Kernel) ExposureOf(index, count symbolic.Poly) *Exposure {
	return &Exposure{kernel: k, index: index, count: count}
}

// Besides leaves one comparison out of account.
func (x *Exposure) Besides(comparison *trace.Value) *Exposure {
	x.besides = append(x.besides, comparison)
	return x
}

// Towards passes over what is not understood on the way to a test of the index. If that bounded the index, the test would be idle.
func (x *Exposure) Towards(test *trace.Path) *Exposure {
	x.shared = test
	return x
}

// Untested passes over the conditions on loaded data, where no test and no call can have made those depend on the index.
func (x *Exposure) Untested() { x.isUntested = true }

// IsComputed reports whether a value is made of a thread's place, of loop counters and of numbers that the block has in common.
func (k *Kernel) IsComputed(p symbolic.Poly) bool {
	if p.Has(symbolic.Opaque) && k.counters == nil {
		k.counters = map[uint64]bool{}
		for head := range k.Trace.LoopHeads() {
			for _, c := range head.Loop.Counters {
				k.counters[c.Atom.Hash()] = c.Op != ""
			}
		}
	}
	isUnknown := func(atom *symbolic.Atom) bool {
		return atom.Op() == "" && atom.Has(symbolic.Opaque) && !k.counters[atom.Hash()]
	}
	return !p.Has(symbolic.Scattered) && (!p.Has(symbolic.Opaque) || !p.Any(isUnknown))
}

// At reports whether no condition on a path may keep the index below the count.
func (x *Exposure) At(path *trace.Path) bool {
	if path == nil {
		return true
	}
	exposed, known := x.known[path]
	if known {
		return exposed
	}
	if path.Condition == nil {
		exposed = x.At(path.Either[0]) && x.At(path.Either[1])
	} else if x.isPassedOver(path) {
		exposed = x.At(path.Before)
	} else {
		exposed = x.At(path.Before) && !x.mayBound(path.Condition, path.Holds, 0)
	}
	if x.known == nil {
		x.known = map[*trace.Path]bool{}
	}
	x.known[path] = exposed
	return exposed
}

func (x *Exposure) isPassedOver(step *trace.Path) bool {
	condition := step.Condition.Poly
	if !x.index.Has(symbolic.Block) || condition.Has(x.index.Sources()&symbolic.Block) || x.kernel.IsComputed(condition) {
		return false
	}
	return x.shared != nil && step.IsOn(x.shared) || x.isUntested && condition.Has(symbolic.Data) && !condition.Has(symbolic.Thread|symbolic.Iteration)
}

// mayBound is false only of a condition that is understood, and lets an index past the count through.
func (x *Exposure) mayBound(condition *trace.Value, holds bool, depth int) bool {
	const deepest = 16
	c := condition.Uncast()
	switch {
	case depth == deepest:
		return true
	case slices.Contains(x.besides, c):
		return false
	case c.Op == "!":
		return x.mayBound(c.Args[0], !holds, depth+1)
	case c.Op == "&&" || c.Op == "||":
		return x.mayBound(c.Args[0], holds, depth+1) || x.mayBound(c.Args[1], holds, depth+1)
	case x.picksLeaderOfGroup(c):
		return false
	case !x.kernel.IsComputed(c.Poly) || c.Poly.Any(x.isRemainderOfCount):
		return true
	case !c.Poly.Has(x.index.Sources()&(symbolic.Thread|symbolic.Block)) && !c.Poly.Any(x.changesIndex):
		return false
	}
	r, isComparison := trace.RelationOf(c, holds, symbolic.Thread|symbolic.Block|symbolic.Iteration)
	if !isComparison || c.Poly.Has(symbolic.Data) && !r.Right.Poly.Equal(x.count) {
		return true
	}
	limit, isNumber := r.Right.Poly.Int()
	switch index := r.Left.Poly; {
	case isNumber && limit <= 1 && (r.Op[0] == '>' || r.Op == "!=") && index.IsPositiveSum():
		return false
	case x.isLaneOfItsOwn(index), isBeside(x.index, index):
		return false
	case r.Op == "!=" && (r.Right.Poly.Has(symbolic.Block) || r.Right.Poly.Is(0)):
		return false
	case x.index.Has(symbolic.Block) && index.Has(symbolic.Block) && !index.Sub(r.Right.Poly).Has(symbolic.Block):
		return false // a loop over the block's own tile
	case index.Has(symbolic.Thread) && x.index.Has(symbolic.Block) && !c.Poly.Has(symbolic.Block):
		return x.picksFirstThread(r) || r.Right.Poly.SharesUnknown(x.count)
	case !c.Poly.Has(symbolic.Thread | symbolic.Block):
		// A loop that counts up to a number of its own.
		return !x.index.Has(symbolic.Block) || r.Right.Poly.SharesUnknown(x.count)
	}
	// That a tile, or a thread's share of it, starts within the count says nothing of its end.
	rest := x.index.Sub(r.Left.Poly)
	isStartOfTile := r.Op == "<" && r.Right.Poly.Equal(x.count) && rest.Has(symbolic.Thread|symbolic.Iteration) && rest.IsPositiveSum()
	return !isStartOfTile
}

// picksFirstThread reports whether a relation leaves the index no more than the start of a block, which a grid seldom has to spare.
func (x *Exposure) picksFirstThread(r trace.Relation) bool {
	return r.Op == "==" && r.Left.Poly.Has(x.index.Sources()&symbolic.Thread)
}

// picksLeaderOfGroup reports whether a condition is "group.thread_rank() == 0" for a group that is out of sight, where the index numbers groups.
func (x *Exposure) picksLeaderOfGroup(c *trace.Value) bool {
	if c.Op != "==" || !c.Args[1].Poly.Is(0) || !x.index.Has(symbolic.Block) {
		return false
	}
	rank := c.Args[0].Uncast()
	isRank := x.kernel.placeNamedBy(rank) == model.PlaceInWarp || rank.Op == "" && rank.Site.Node.Callee().IsOp(syntax.Name, "thread_rank")
	return isRank && x.index.Any(func(atom *symbolic.Atom) bool {
		return isPlaceInGrid(atom) || isQuotient(atom) && atom.Has(symbolic.Thread)
	})
}

// isLaneOfItsOwn reports whether a value is a thread's place in a group, where the index only tells the groups apart.
func (x *Exposure) isLaneOfItsOwn(value symbolic.Poly) bool {
	lane := value.Atom()
	return lane != nil && lane.Op() == "%" && x.index.Any(func(group *symbolic.Atom) bool {
		return group.Op() == "/" && group.Args()[1].Equal(lane.Args()[1])
	}) && !x.index.Any(lane.Same)
}

func (x *Exposure) isRemainderOfCount(atom *symbolic.Atom) bool {
	return (atom.Op() == "%" || atom.Op() == "&") && !atom.Has(symbolic.Thread|symbolic.Block) && atom.Poly().SharesUnknown(x.count)
}

func (x *Exposure) changesIndex(atom *symbolic.Atom) bool {
	return atom.Op() == "" && atom.Has(symbolic.Iteration|symbolic.Data) && x.index.Any(atom.Same)
}

// CoefficientOf splits an offset into "scale * index + rest". The scale is 0 unless the rest is free of the index's own unknowns.
func CoefficientOf(offset, index symbolic.Poly) (scale, rest symbolic.Poly) {
	if excess, isNear := offset.Exceeds(index); isNear {
		return symbolic.Int(1), symbolic.Int(excess)
	}
	var own []*symbolic.Atom
	for _, term := range index.Terms() {
		for _, atom := range term.Atoms {
			if atom.Has(symbolic.Thread | symbolic.Block | symbolic.Iteration) {
				own = append(own, atom)
			}
		}
	}
	// The number of a batch is also the index of another dimension.
	if index.Has(symbolic.Thread) {
		own = slices.DeleteFunc(own, isBatch)
	}
	if len(own) == 0 || !offset.Any(own[0].Same) {
		return symbolic.Int(0), offset
	}
	inOffset, _ := offset.Quotient(own[0].Poly())
	inIndex, _ := index.Quotient(own[0].Poly())
	scale, isExact := inOffset.Over(inIndex)
	rest = offset.Sub(scale.Mul(index))
	isInRest := func(term symbolic.Term) bool {
		return slices.ContainsFunc(term.Atoms, func(atom *symbolic.Atom) bool { return slices.ContainsFunc(own, atom.Same) })
	}
	hasEveryTerm := len(rest.Terms())+len(scale.Mul(index).Terms()) <= len(offset.Terms()) || !index.Any(isBatch)
	if !isExact || !hasEveryTerm || slices.ContainsFunc(rest.Terms(), isInRest) {
		return symbolic.Int(0), offset
	}
	return scale, rest
}
