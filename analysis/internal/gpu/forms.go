package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// form is the way in which the lanes of a warp pick their elements of a row.
type form uint8

const (
	unclear form = iota
	byLane       // each by its place, also in a loop that steps over the others
	inTurn       // each goes through them all
	byRank       // each counts the lanes before it that have a value, as in a compaction
	byData       // each by what it has loaded
)

// laneTerms tells how the terms of some values differ between the lanes of a warp.
type laneTerms struct {
	*Kernel
	// named holds the unknowns that are named after a place.
	named map[uint64]model.Place
}

func (k *Kernel) lanesIn(values ...*trace.Value) laneTerms {
	l := laneTerms{Kernel: k}
	for _, v := range values {
		for part := range v.Parts() {
			if counter := part.Counter(); counter != nil {
				part = counter.Start.Uncast()
			}
			if place := k.placeNamedBy(part); place != 0 {
				if l.named == nil {
					l.named = map[uint64]model.Place{}
				}
				l.named[part.Poly.Atom().Hash()] = place
			}
		}
	}
	return l
}

// isPlace reports whether an atom is a thread's place in its block, its warp or a smaller group.
func (l laneTerms) isPlace(atom *symbolic.Atom) bool {
	if atom.Op() == "%" || atom.Op() == "&" {
		mask, isKnown := atom.Args()[1].Int()
		return (atom.Op() == "%" || !isKnown || mask&1 == 1) && l.tellApart(atom.Args()[0])
	}
	named := l.named[atom.Hash()]
	return atom.Same(trace.ThreadIdx[0].Atom()) || named == model.PlaceInWarp || named == model.PlaceInBlock
}

// tellApart reports whether neighbouring lanes differ in a term of a sum.
func (l laneTerms) tellApart(p symbolic.Poly) bool {
	return slices.ContainsFunc(p.Terms(), func(term symbolic.Term) bool { return slices.ContainsFunc(term.Atoms, l.isPlace) })
}

// countLanes is tellApart for a place within a warp. The place in the block counts as one in code that works warp by warp.
func (l laneTerms) countLanes(p symbolic.Poly) bool {
	isLane := func(atom *symbolic.Atom) bool {
		if atom.Op() == "" {
			return l.named[atom.Hash()] == model.PlaceInWarp
		}
		lanes, isKnown := atom.Args()[len(atom.Args())-1].Int()
		return l.isPlace(atom) && (isKnown && lanes <= l.Lanes || !isKnown && l.worksByWarps())
	}
	return l.tellApart(p) && (p.Any(isLane) || l.worksByWarps() && !l.hasBlockBarrier())
}

func (k *Kernel) worksByWarps() bool {
	return k.thinksInWarps() || slices.ContainsFunc(k.Trace.Of(trace.Barrier), func(e *trace.Event) bool { return e.Maybe && e.Name == "sync" })
}

// agreeOn reports whether a sum is known to be the same for neighbouring lanes.
func (l laneTerms) agreeOn(p symbolic.Poly) bool {
	return !l.tellApart(p) && !p.Any(func(atom *symbolic.Atom) bool {
		isUnknown := atom.Has(symbolic.Scattered|symbolic.Opaque|symbolic.Data) || l.isCallersValue(atom)
		return atom.Op() == "" && isUnknown && l.named[atom.Hash()] != model.PlaceOfWarp
	})
}

// formOf judges the part of an access's subscript that another access does not share.
func (l laneTerms) formOf(own symbolic.Poly, access, other *trace.Event) form {
	if own.Constant() != 0 {
		return unclear
	}
	isOwnPass := func(atom *symbolic.Atom) bool {
		for loop := access.Loop; loop != nil && !loop.Holds(other); loop = loop.Outer {
			if counter := loop.CounterOf(atom); counter != nil {
				return counter.Op == "+"
			}
		}
		return false
	}
	isPosition := func(atom *symbolic.Atom) bool {
		return isOwnPass(atom) || l.isPlace(atom) || atom.Has(symbolic.Thread) && !atom.Has(symbolic.Data|symbolic.Opaque|symbolic.Iteration)
	}
	isPositional := !slices.ContainsFunc(own.Terms(), func(term symbolic.Term) bool {
		return !slices.ContainsFunc(term.Atoms, isPosition) || polyOf(term).Has(symbolic.Scattered|symbolic.Block)
	})
	switch {
	case isPositional && l.countLanes(own):
		return byLane
	case l.tellApart(own):
		return unclear
	case isPositional && own.Any(isOwnPass):
		return inTurn
	}
	return l.pickOf(own, access.Args[0])
}

// pickOf tells whether a part of an address is made of a lane's rank or of its data.
func (l laneTerms) pickOf(own symbolic.Poly, address *trace.Value) (picked form) {
	for part := range address.Parts() {
		switch atom := part.Poly.Atom(); {
		case atom == nil || !own.Any(atom.Same):
		case part.Op == trace.OpRank:
			return byRank
		case l.IsLanesOwn(part):
			picked = byData
		}
	}
	return picked
}

// IsLanesOwn reports whether a value is computed from memory of which each lane loads another element.
func (k *Kernel) IsLanesOwn(v *trace.Value) bool {
	for part := range v.Parts() {
		if part.Op == trace.OpLoad && len(part.Args) > 0 && k.lanesIn(part.Args[0]).tellApart(part.Args[0].Poly) {
			return true
		}
	}
	return false
}

// HasPlace reports whether a value is computed from a thread's place, or from something that is named after it.
func (k *Kernel) HasPlace(v *trace.Value) bool {
	if v.Poly.Has(symbolic.Thread) {
		return true
	}
	if k.uses.IsKernel() && !v.Poly.Has(symbolic.Opaque) {
		return false
	}
	named := k.lanesIn(v).named
	return named != nil && v.Poly.Any(func(atom *symbolic.Atom) bool {
		return named[atom.Hash()] != 0 && named[atom.Hash()] != model.SizeOfBlock
	})
}

// PlaceTest returns a condition as a relation that has a thread's place on the left, and none on the right.
func (k *Kernel) PlaceTest(g *trace.Guard) (r trace.Relation, ok bool) {
	if r, ok = trace.RelationOf(g.Condition, g.Holds, 0); !ok {
		r = trace.Relation{Left: g.Condition, Op: "==", Right: &trace.Value{}}
		if g.Holds {
			r.Op = "!="
		}
		op := g.Condition.Op
		ok = op == "" || op == "%" || op == "&" || op == trace.OpLoad
	} else if !k.HasPlace(r.Left) {
		r = r.Mirrored()
	}
	return r, ok && !g.Weak && k.HasPlace(r.Left) && !k.HasPlace(r.Right) && !r.Left.Poly.Has(symbolic.Scattered)
}

// pickedBy returns the place that a condition fixes, as "lane == 0" does, or nil.
func (k *Kernel) pickedBy(g *trace.Guard) *trace.Value {
	if r, ok := k.PlaceTest(g); ok && r.Op == "==" {
		return r.Left
	}
	return nil
}
