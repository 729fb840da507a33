package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var useAfterFree = &rules.Rule{
	ID: "use-after-free", Summary: "CUDA memory is used, or freed again, after it was freed", Severity: diag.Error,
	OnDeclaration: whereUntraced(checkReturnedToPools, checkMovedOwner),
	OnFunction: func(p *rules.Pass) {
		for free := range p.Trace.Doing(model.Frees) {
			pointer := free.Arg(free.Effect.Pointer)
			if pointer == nil || pointer.Object == nil || !pointer.Object.Stable || !pointer.Offset().Is(0) ||
				free.Family == model.NoFamily {
				continue
			}
			name := rules.Shown(free.ArgSite(free.Effect.Pointer))
			use := firstUseAfter(p, free, pointer.Object)
			switch {
			case use == nil:
			case use.Seq <= free.Seq:
				p.Report(free.Site, "%s is freed inside the loop but allocated outside it: the next pass uses memory that is gone", name).
					Related(use.Site.Own(), "The next pass uses it here")
			case use.Does(model.Frees):
				p.Report(use.Site, "%s is freed a second time: it was freed %s", name, rules.OnLine).
					Related(free.Site.Own(), "It is freed here first")
			default:
				p.Report(use.Site, "%s is used after it was freed %s", name, rules.OnLine).Related(free.Site.Own(), "It is freed here")
			}
		}
		checkReturnedToPools(p)
		checkEndedContainers(p)
		checkTemporaries(p)
		checkCopiedOwners(p)
		checkMovedOwner(p)
	},
}

func firstUseAfter(p *rules.Pass, free *trace.Event, object *trace.Object) *trace.Event {
	uses := slices.DeleteFunc(slices.Clone(p.Trace.Uses(object)), func(e *trace.Event) bool {
		if e.Kind != trace.Call {
			return e == object.Origin || e.Is(model.OnGraph)
		}
		launchesUnseen := !e.Followed && e.Traits&trace.Launches != 0 && e.Callee != nil
		return !launchesUnseen || takesReference(e.Callee)
	})
	for _, use := range uses {
		if use.Seq > free.Seq && use.Guard.Implies(free.Guard) && !rules.WithinOneCallee(free.Site, use.Site) &&
			use.Site.Own().Node != free.Site.Own().Node &&
			!p.Trace.Between(free, use, launchesGraph) && p.Trace.Reaches(free, use) {
			return use
		}
	}
	if isFreedOnEveryPass(p, free, object) {
		return uses[slices.IndexFunc(uses, free.Loop.Holds)]
	}
	return nil
}

// isFreedOnEveryPass reports whether a loop frees, each time round, memory that comes from before it and that no pass replaces.
func isFreedOnEveryPass(p *rules.Pass, free *trace.Event, object *trace.Object) bool {
	loop := free.Loop
	if loop == nil || p.Trace.Escapes(object) || rules.WithinOneCallee(free.Site, p.Trace.Events[loop.First].Site) {
		return false
	}
	if p.Trace.Events[loop.First].Site.Node.Is(syntax.MacroBlock) {
		return false // a block under a macro that is not understood may be a scope guard
	}
	fromBefore := object.Param > 0 || object.Origin != nil && !loop.Holds(object.Origin)
	allocates := func(e *trace.Event) bool { return e.Does(model.Allocates) }
	return fromBefore && loop.Guard.Implies(free.Guard) && p.Trace.Reaches(free, free) &&
		!slices.ContainsFunc(p.Trace.Events[free.Seq:loop.Last+1], allocates)
}

// launchesGraph is true where a graph may allocate the same address again.
func launchesGraph(e *trace.Event) bool { return e.Is(model.RunsGraph) }

// takesReference is true of a function that may give a pointer new memory.
func takesReference(function *decls.Symbol) bool {
	return slices.ContainsFunc(function.Signature().Params, func(param *syntax.Node) bool { return param.Type.Reference && param.Type.Flags&syntax.Const == 0 })
}
