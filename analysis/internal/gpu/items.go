package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Item is the number of what a thread or a group of threads works on, where each block along an axis has several:
// "block * width + member". The block may be counted within a batch, and the member may be a warp.
type Item struct {
	Poly symbolic.Poly
	Axis int
	// Member is the part that tells the items of a block apart. It and Width are 0 if a function out of sight gives the number.
	Member, Width symbolic.Poly
}

// Source is the block index that the item is computed from.
func (i Item) Source() symbolic.Sources { return symbolic.BlockX << i.Axis }

// FollowsBlockSize is false where the width is a fixed number or an argument, which may be the length of a row that each block has to itself.
func (i Item) FollowsBlockSize() bool {
	isGroup := i.Member.Atom() != nil && !i.Member.Equal(trace.ThreadIdx[0])
	return i.Width.Is(0) || i.Width.Has(symbolic.BlockSize) || isGroup && !i.Width.Has(symbolic.Data|symbolic.Opaque)
}

// ItemsIn returns the items with which a sum grows.
func ItemsIn(p symbolic.Poly) (items []Item) {
	if !p.Has(symbolic.Block) || !p.Has(symbolic.Thread) {
		return nil
	}
	var blocks, members []*symbolic.Atom
	for _, term := range p.Terms() {
		for _, atom := range term.Atoms {
			switch ofBlock, ofThread := atom.Has(symbolic.Block), atom.Has(symbolic.Thread); {
			case term.Coefficient < 0 || atom.Has(symbolic.Opaque) && atom.Op() == "":
			case ofBlock && ofThread:
				items = append(items, itemsInside(atom)...)
			case ofBlock && (atom.Op() == "" || atom.Op() == "%" || isBatch(atom)) && !slices.ContainsFunc(blocks, atom.Same):
				blocks = append(blocks, atom)
			case ofThread && (atom.Op() == "" || isQuotient(atom)) && !slices.ContainsFunc(members, atom.Same):
				members = append(members, atom)
			}
		}
	}
	for _, block := range blocks {
		if item, found := itemOf(p, block, members); found {
			items = append(items, item)
		}
	}
	return items
}

func isQuotient(atom *symbolic.Atom) bool { return atom.Op() == "/" || atom.Op() == ">>" }

// DivisorOf returns what a quotient or a shift divides by, and 0 for any other atom.
func DivisorOf(atom *symbolic.Atom) symbolic.Poly {
	switch atom.Op() {
	case "/":
		return atom.Args()[1]
	case ">>":
		return symbolic.Fold("<<", symbolic.Int(1), atom.Args()[1])
	}
	return symbolic.Int(0)
}

// itemsInside looks into an operation that keeps the order of its operand.
func itemsInside(atom *symbolic.Atom) []Item {
	switch {
	case isPlaceInGrid(atom):
		return []Item{{Poly: atom.Poly(), Axis: axisOf(atom)}}
	case isQuotient(atom), atom.Op() == trace.OpBytes:
		return ItemsIn(atom.Args()[0])
	case atom.Op() == trace.OpChoice && !atom.Args()[0].Has(varying):
		return ItemsIn(atom.Args()[1])
	}
	return nil
}

// isPlaceInGrid is true of what stands for a function that is out of sight, and is named after a thread's place in the grid.
func isPlaceInGrid(atom *symbolic.Atom) bool {
	return atom.Op() == "" && atom.Poly().Sources() == symbolic.ThreadX|symbolic.BlockX
}

func axisOf(block *symbolic.Atom) (axis int) {
	for !block.Has(symbolic.BlockX << axis) {
		axis++
	}
	return axis
}

// itemOf pairs a block with the member that it has the fewest of.
func itemOf(p symbolic.Poly, block *symbolic.Atom, members []*symbolic.Atom) (best Item, found bool) {
	axis := axisOf(block)
	stride, _ := p.Quotient(block.Poly())
	for _, member := range members {
		scale, _ := p.Quotient(member.Poly())
		width, exact := stride.Over(scale)
		if !exact && stride.Equal(scale.Mul(trace.BlockDim[axis])) {
			width, exact = trace.BlockDim[axis], true
		}
		if !exact || width.Is(1) || !width.IsPositiveSum() || width.Has(varying&^(symbolic.Data|symbolic.BlockSize)) ||
			isBatch(block) && !width.Equal(trace.BlockDim[axis]) {
			continue
		}
		if !found || best.Width.DivisibleBy(width) {
			best, found = Item{withinBatch(p, block).Mul(width).Add(member.Poly()), axis, member.Poly(), width}, true
		}
	}
	if member := p.Part(symbolic.Thread); !found && !isBatch(block) && stride.IsPositiveSum() && !stride.Has(varying) && !member.Has(symbolic.Block|symbolic.Data) {
		// The threads are spread over the tile in some other way.
		return Item{block.Poly().Mul(stride).Add(member), axis, member, stride}, !stride.Is(1) && member.Atom() == nil
	}
	return best, found
}

// withinBatch returns a block's number less the batches before it, if a sum takes those off.
func withinBatch(p symbolic.Poly, block *symbolic.Atom) symbolic.Poly {
	for _, term := range p.Terms() {
		for _, batch := range term.Atoms {
			if term.Coefficient < 0 && isBatch(batch) && batch.Args()[0].Any(block.Same) {
				return batch.Args()[0].Sub(batch.Poly().Mul(batch.Args()[1]))
			}
		}
	}
	return block.Poly()
}

// isBatch is true of a quotient that tells apart the batches of blocks which are folded into one axis.
func isBatch(atom *symbolic.Atom) bool {
	return atom.Op() == "/" && !atom.Has(symbolic.Thread|symbolic.Iteration)
}

// MayLimit reports whether a test, wherever it stands, may be meant to keep an item within the data.
func (i Item) MayLimit(test *trace.Event) bool {
	if !symbolic.IsComparison(test.Name) {
		return test.Name != "?" && slices.ContainsFunc(test.Args, func(v *trace.Value) bool { return v.Poly.Has(i.Source()) })
	}
	tested, other := test.Args[0], test.Args[1].Poly
	if !tested.Poly.Has(i.Source()) {
		tested, other = test.Args[1], tested.Poly
	}
	side := tested.Poly
	n, isNumber := other.Int()
	isEquality := test.Name == "==" || test.Name == "!="
	picksFirst := isNumber && n <= 1 && (isEquality || side.IsPositiveSum())
	picksMatch := isEquality && other.Has(symbolic.Block|symbolic.Scattered)
	shift := side.Sub(i.Poly)
	isOfNeighbour := !shift.Has(symbolic.Thread|symbolic.Block) && !shift.Is(0) && tested.Uncast().Counter() == nil
	return side.Sub(other).Has(i.Source()) && !isOfNeighbour && !picksFirst && !picksMatch && !side.Has(symbolic.Scattered) && !isBeside(i.Poly, side)
}

// IsHandedOn reports whether a test is the record that code which is not followed gets the item's number.
func (i Item) IsHandedOn(test *trace.Event) bool {
	return test.Name == "?" && slices.ContainsFunc(test.Args, func(v *trace.Value) bool { return v.Poly.Has(i.Source()) && !i.IsBeside(v.Poly) })
}

// isBeside reports whether a value says nothing of how large an index is: it is the index's batch, or the column that it wraps round to.
func isBeside(index, value symbolic.Poly) bool {
	atom := value.Atom()
	switch {
	case atom == nil:
		return false
	case atom.Op() == "%":
		return atom.Has(symbolic.Thread) && atom.Args()[0].Equal(index)
	}
	return isBatch(atom) && index.Has(symbolic.Thread) && index.Any(func(part *symbolic.Atom) bool {
		return part.Same(atom) || part.Op() == "%" && slices.EqualFunc(part.Args(), atom.Args(), symbolic.Poly.Equal)
	})
}

// IsBeside reports whether a value is the item's batch or column, and so says nothing of how large the item's number is.
func (i Item) IsBeside(value symbolic.Poly) bool { return isBeside(i.Poly, value) }

// IsWithinBatch reports whether several batches of blocks are folded into the item's axis.
func (i Item) IsWithinBatch() bool { return i.Poly.Any(isBatch) && !i.Width.Any(isBatch) }
