package rules

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/syntax"
)

var deviceLeak = &Rule{
	ID: "device-leak", Summary: "A CUDA allocation neither escapes its function nor is freed", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *Pass) {
		for range p.Trace.Doing(cudaapi.Resets) {
			return
		}
		for call := range p.Trace.Doing(cudaapi.Allocates) {
			object := call.Object
			if object == nil || call.Family == cudaapi.NoFamily || p.Trace.Escapes(object) || p.Trace.After(call)&flow.Ends == 0 ||
				slices.ContainsFunc(p.Trace.Uses(object), func(e *flow.Event) bool { return e.Does(cudaapi.Frees) }) {
				continue
			}
			holder := p.holderOf(call)
			if holder == nil {
				continue
			}
			var finding *Finding
			if p.Symbol.Name == "main" && call.Loop == nil {
				finding = p.report(call.Site, "%s is never freed; the driver releases it when the program ends", quote(holder.Name)).as(diag.Hint)
			} else {
				finding = p.report(call.Site, "%s is neither freed nor handed on: its %s is lost each time this runs", quote(holder.Name), object.Space)
			}
			finding.offer("Free "+quote(holder.Name), p.freeAtEnd(call, holder)...)
		}
	},
}

// holderOf returns the assignment of an allocation to one of the function's own variables, or nil.
func (p *Pass) holderOf(allocation *flow.Event) *flow.Event {
	for e := range p.Trace.Until(allocation, func(e *flow.Event) bool { return e.Kind == flow.Launch }) {
		if e.Kind == flow.Store && e.Args[0].Object == allocation.Object && (!e.Site.InCallee() || e.Declared.IsOwn()) {
			return e
		}
	}
	return nil
}

// freeAtEnd frees a variable where its block ends, if every path that does not fail gets there with the same pointer.
func (p *Pass) freeAtEnd(allocation, holder *flow.Event) []edit {
	if !holder.Local || !holder.Declared.IsOwn() {
		return nil
	}
	block := allocation.Site.Own().Node.Enclosing(syntax.Block)
	if block == nil || !holder.Declared.Node.Enclosing(syntax.Block).Holds(block) || block.Parent.Is(syntax.Switch) {
		return nil
	}
	last := block.Kids[len(block.Kids)-1]
	for _, use := range p.Trace.Uses(allocation.Object) {
		if node := use.Site.Own().Node; !block.Holds(node) || last.Is(syntax.Return) && last.Holds(node) {
			return nil
		}
	}
	for _, store := range p.Trace.Of(flow.Store) {
		if store.Declared == holder.Declared && store.Seq > holder.Seq {
			return nil
		}
	}
	text, needs, ok := p.checkedStatement(last, allocation.Object.Space.Releaser()+"("+holder.Name+")")
	if !ok || last.Is(syntax.If) && last.Text != "" {
		return nil
	}
	action := diag.InsertAfter
	if last.Is(syntax.Return) || last.Is(syntax.Break) || last.Is(syntax.Continue) {
		action = diag.InsertBefore
	}
	return append([]edit{onStatement(p.Trace.Site(last), action, text)}, needs...)
}
