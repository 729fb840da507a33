package kernel

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// addBarriers mends a race. In a loop with no barrier at all, it also keeps the next pass from overwriting what this one still reads.
func addBarriers(p *rules.Pass, race gpu.Conflict) []rules.Edit {
	edits, loop := addBarrier(p, race), race.First.CommonLoop(race.Second)
	isRefilled := race.Around == nil && loop != nil && race.First.Write && race.First.Object.Space == model.SharedMemory && !loop.Changes(race.First.Args[0].Poly)
	if edits == nil || !isRefilled || slices.ContainsFunc(p.Trace.Events[loop.First:loop.Last+1], holdsBlock) {
		return edits
	}
	return append(addBarrier(p, gpu.Conflict{First: race.Second, Second: race.First, Around: loop}), edits...)
}

// addBarrier puts __syncthreads before the second access of a race, at the nearest statement that the whole block comes to.
func addBarrier(p *rules.Pass, race gpu.Conflict) []rules.Edit {
	second := race.Second.Site.Own()
	statement := second.Node.Statement()
	for g := range race.Second.Guard.All() {
		condition := g.Condition.Poly
		mayDiffer := condition.Has(symbolic.Thread|symbolic.Scattered) || condition.Has(symbolic.Data) && condition.Has(symbolic.Opaque)
		switch {
		case !mayDiffer || g.Exit == trace.ByStop || g.Statement.InCallee():
		case g.Exit != trace.NoExit:
			return nil
		default:
			statement = g.Statement.Own().Node.Statement()
		}
	}
	first := race.First.Site.Own().Node
	divides := !statement.Holds(first) && (race.Around != nil || first.End <= statement.Start)
	if around := race.Around; around != nil {
		loop := p.Trace.Events[around.First].Site.Own().Node
		divides = loop != statement && loop.Holds(statement) && (divides || race.First == race.Second)
	}
	// Only some threads may call a device function or a lambda.
	if !divides || !p.IsKernel() || !statement.Parent.Is(syntax.Block) || statement.Enclosing(syntax.Lambda) != nil {
		return nil
	}
	return []rules.Edit{rules.OnStatement(second.At(statement), diag.InsertBefore, "__syncthreads();")}
}
