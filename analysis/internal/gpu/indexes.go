package gpu

import (
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// GlobalIndex is "blockIdx.a * width + threadIdx.b".
type GlobalIndex struct {
	Poly symbolic.Poly
	// Axis is that of the block index, and ThreadAxis that of the thread index.
	Axis, ThreadAxis int
	Width            symbolic.Poly
	// Scale is what the index is multiplied by where it was found.
	Scale symbolic.Poly
}

// Source is the block index that the global index is computed from.
func (g GlobalIndex) Source() symbolic.Sources { return symbolic.BlockX << g.Axis }

// Indexes are what picks the element of an access.
type Indexes struct {
	// Global are the global indexes in its offset, and Rest is what they leave of that.
	Global []GlobalIndex
	Rest   symbolic.Poly
	Items  []Item
}

// IndexesAt takes the offset of an access apart.
func (k *Kernel) IndexesAt(access *trace.Event) Indexes {
	offset := access.Args[0].Offset()
	if !offset.Has(symbolic.Block) || !offset.Has(symbolic.Thread) {
		return Indexes{Rest: offset}
	}
	indexes, known := k.indexes[offset.Hash()]
	if !known {
		indexes.Global, indexes.Rest = GlobalIndexesIn(offset)
		if indexes.Items = ItemsIn(offset); k.indexes == nil {
			k.indexes = map[uint64]Indexes{}
		}
		k.indexes[offset.Hash()] = indexes
	}
	return indexes
}

// GlobalIndexesIn finds the global indexes in a sum, and returns what is left of it.
func GlobalIndexesIn(p symbolic.Poly) (found []GlobalIndex, rest symbolic.Poly) {
	rest = p
	if !p.Has(symbolic.Block) || !p.Has(symbolic.Thread) {
		return nil, rest
	}
	for shift := range trace.Axes {
		for axis := range trace.Axes {
			threadAxis := (axis + shift) % len(trace.Axes)
			stride, _ := rest.Quotient(trace.BlockIdx[axis])
			scale, _ := rest.Quotient(trace.ThreadIdx[threadAxis])
			width, exact := stride.Over(scale)
			if !exact && len(scale.Terms()) > 0 && stride.Equal(scale.Mul(trace.BlockDim[threadAxis])) {
				width, exact = trace.BlockDim[threadAxis], true
			}
			if !exact || width.Is(0) || width.Is(1) || width.Has(symbolic.Thread|symbolic.Block) ||
				scale.Has(symbolic.Thread|symbolic.Block) ||
				shift > 0 && !width.Equal(trace.BlockDim[threadAxis]) {
				continue
			}
			index := GlobalIndex{trace.BlockIdx[axis].Mul(width).Add(trace.ThreadIdx[threadAxis]), axis, threadAxis, width, scale}
			found, rest = append(found, index), rest.Sub(index.Poly.Mul(scale))
		}
	}
	return found, rest
}

// Coverage returns how a launch computed the number of blocks along a global index,
// if it divided a count by exactly the threads that a block has along it.
func Coverage(b program.Binding, kernel *trace.Trace, index GlobalIndex) (Quotient, bool) {
	q, ok := RoundingOf(b.Config.Grid[index.Axis])
	width := b.Resolve(kernel, index.Width)
	return q, ok && q.Divisor.Poly.Equal(width) && width.Equal(b.Config.Block[index.ThreadAxis].Poly)
}

// Greatest returns the value of a kernel's expression in the launch's last thread, if that is known.
func Greatest(b program.Binding, kernel *trace.Trace, p symbolic.Poly) (int64, bool) {
	return b.Resolve(kernel, p).Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		for axis := range trace.Axes {
			if atom.Same(trace.ThreadIdx[axis].Atom()) {
				return b.Config.Block[axis].Poly.Plus(-1), true
			}
			if atom.Same(trace.BlockIdx[axis].Atom()) {
				return b.Config.Grid[axis].Poly.Plus(-1), true
			}
		}
		return symbolic.Poly{}, false
	}).Int()
}

// FirstOfBlock returns the value of an index in the first thread of a block, which is numbered along one axis.
func FirstOfBlock(index symbolic.Poly, axis int, block int64) symbolic.Poly {
	return index.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		if atom.Same(trace.BlockIdx[axis].Atom()) {
			return symbolic.Int(block), true
		}
		return symbolic.Int(0), atom.Op() == "" && atom.Has(symbolic.Thread)
	})
}

// ItemsPerBlock returns how far an index moves from one block to the next.
func ItemsPerBlock(index symbolic.Poly, axis int) symbolic.Poly {
	return FirstOfBlock(index, axis, 1).Sub(FirstOfBlock(index, axis, 0))
}
