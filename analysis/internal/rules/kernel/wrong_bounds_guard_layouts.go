package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// The facts of this file tell a buffer of just the guarded elements from one with a border, or with an entry more.

// hasTightRows reports whether an access is by row and column, and the column is tested against the length of a row.
func hasTightRows(p *rules.Pass, access *trace.Event) bool {
	indexes := p.Kernel().IndexesAt(access).Global
	for _, column := range indexes {
		for _, row := range indexes {
			isItsBound := func(test rangeTest) bool {
				_, isNear := test.Right.Poly.Mul(column.Scale).Exceeds(row.Scale)
				return isNear && test.Left.Poly.Equal(column.Poly)
			}
			if row.Axis != column.Axis && slices.ContainsFunc(rangeTests.Of(p), isItsBound) {
				return true
			}
		}
	}
	return false
}

// hasSpareRoom reports whether a launch passes a buffer whose size is in sight, and is no plain multiple of a count.
func hasSpareRoom(p *rules.Pass, access *trace.Event, count symbolic.Poly) bool {
	return slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		return hasSizeIn(p, b, access) && !b.Pointer(p.Trace, access.Object).Object.Bytes.Poly.DivisibleBy(b.Resolve(p.Trace, count))
	})
}

// isSizedFor reports whether a launch passes a buffer that was allocated for just so many elements.
func isSizedFor(p *rules.Pass, access *trace.Event, count symbolic.Poly) bool {
	return slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		bytes := b.Resolve(p.Trace, count.Mul(access.Args[0].Type.Element().Size()))
		return hasSizeIn(p, b, access) && b.Pointer(p.Trace, access.Object).Object.Bytes.Poly.Equal(bytes)
	})
}

// isSizedByGrid reports whether every launch passes a buffer whose size is computed from its rounded-up number of blocks.
func isSizedByGrid(p *rules.Pass, access *trace.Event) bool {
	return inEveryLaunch(p, func(b program.Binding) bool {
		blocks := b.Config.Grid[0].Poly.Atom()
		if blocks == nil || blocks.Op() != "/" || !hasSizeIn(p, b, access) {
			return false
		}
		object := b.Pointer(p.Trace, access.Object).Object
		perBlock, _ := gpu.CoefficientOf(object.Bytes.Poly, blocks.Poly())
		return perBlock.DivisibleBy(b.Config.Block[0].Poly)
	})
}

// mayBeInterior reports whether a kernel's pointer may be to a region with a border: its allocation is out of sight,
// and its rows have a pitch of their own or the host keeps it in a member.
func mayBeInterior(p *rules.Pass, access *trace.Event) bool {
	hasPitch := len(p.Kernel().IndexesAt(access).Global) > 1 && !hasTightRows(p, access)
	isKept := func(b program.Binding) bool {
		pointer := b.Pointer(p.Trace, access.Object)
		return pointer != nil && pointer.Object != nil && pointer.Object.Variable != nil
	}
	return !isSized(p, access) && (hasPitch || slices.ContainsFunc(p.AllBindings(), isKept))
}

// mayHoldOffsets reports whether a buffer may list where ranges start, by its name or because its elements are wide integers.
func mayHoldOffsets(access *trace.Event) bool {
	element := access.Args[0].Type.Element()
	return rules.HoldsBoundaries(access) || element.IsInteger() && element.Alignment() >= 4
}

// takesDifferences reports whether another element of an access's buffer is subtracted, as it is with running sums.
func takesDifferences(p *rules.Pass, access *trace.Event) bool {
	return slices.ContainsFunc(p.Trace.UsesNear(access.Object, access), func(use *trace.Event) bool {
		return use.Kind == trace.Access && use.Site != access.Site && isSubtracted(use.Site)
	})
}

// isSubtracted reports whether an expression, the variable that it starts or a call that leads to it stands after a minus.
func isSubtracted(site trace.Site) bool {
	if site.Node == nil {
		return false
	}
	variable, block := site.Node.Enclosing(syntax.Var), site.Node.Enclosing(syntax.Block)
	isIt := func(n *syntax.Node) bool {
		return n == site.Node || variable != nil && n.IsOp(syntax.Name, variable.Text)
	}
	subtractsIt := func(n *syntax.Node) bool {
		return (n.IsOp(syntax.Binary, "-") || n.IsOp(syntax.Assign, "-=")) && n.Kids[1].Any(isIt)
	}
	return block != nil && block.Any(subtractsIt) || isSubtracted(site.Frame.Caller)
}

// takesNextColumn reports whether a function also uses the neighbour to the right in the buffer of an access.
func takesNextColumn(p *rules.Pass, access *trace.Event) bool {
	return slices.ContainsFunc(p.Trace.UsesNear(access.Object, access), func(use *trace.Event) bool {
		return use.Kind == trace.Access && use.Args[0].Offset().Constant() > 0
	})
}
