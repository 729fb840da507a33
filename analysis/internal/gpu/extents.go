package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// isBlocksExtent reports whether a value that a device function gets from its caller bounds a loop whose passes the threads
// share out, as n does in "for (j = threadIdx.x; j < n; j += blockDim.x)". They must agree on such a number.
func (k *Kernel) isBlocksExtent(identity uint64) bool {
	if k.extents == nil {
		k.extents = map[uint64]bool{}
		for head := range k.Trace.LoopHeads() {
			if bound := boundOfSharedLoop(head.Loop); bound != nil {
				k.noteExtents(bound)
			}
		}
	}
	return k.extents[identity]
}

func (k *Kernel) noteExtents(bound *trace.Value) {
	for part := range bound.Parts() {
		if part.Op == trace.OpLoad && len(part.Args) > 0 {
			k.extents[identityOfPlace(part.Args[0])] = true
		} else if atom := part.Poly.Atom(); atom != nil && part.Object == nil {
			k.extents[atom.Hash()] = true
		}
	}
}

// identityOfPlace is the same for all loads from one address.
func identityOfPlace(address *trace.Value) uint64 {
	return symbolic.HashText(address.Poly.Hash(), address.Members())
}

// boundOfSharedLoop returns the limit of a counter that starts at threadIdx.x and has no other part that tells threads apart, or nil.
func boundOfSharedLoop(loop *trace.Loop) *trace.Value {
	if loop.Guard == nil || !loop.Guard.IsLoop() {
		return nil
	}
	r, isRelation := trace.RelationOf(loop.Guard.Condition, loop.Guard.Holds, symbolic.Thread)
	isShared := func(c *trace.Counter) bool {
		return c.Op == "+" && c.Start.Poly.Equal(trace.ThreadIdx[0]) && c.Head.Poly.Equal(r.Left.Poly)
	}
	if !isRelation || r.Op != "<" || !slices.ContainsFunc(loop.Counters, isShared) {
		return nil
	}
	return r.Right
}
