package torch

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkBranches finds work in one arm of an if, whose other arm selects a device before its own work.
func checkBranches(p *rules.Pass) {
	selects := func(e *trace.Event) bool {
		return e.Kind == trace.API && e.Is(model.SelectsDevice) || e.Kind == trace.Call && model.Lookup(e.Name).Is(model.SelectsDevice)
	}
	i := slices.IndexFunc(p.Trace.Events, selects)
	if i < 0 || p.Symbol.Name == "main" {
		return
	}
	selection := p.Trace.Events[i]
	branch := selection.Site.Own().Node.Enclosing(syntax.If)
	if branch == nil || branch.Kids[2] == nil || branch.Text != "" || len(selection.Args) != 1 || selection.Site.InCallee() {
		return
	}
	other := branch.Kids[1]
	if other.Holds(selection.Site.Own().Node) {
		other = branch.Kids[2]
	}
	// The test may be of the device itself, and a member is the device of all the object's memory.
	member, name, _ := program.MemberNamed(p.Reader, selection.ArgSite(1).Written())
	test := p.Trace.Site(branch.Kids[0]).Text()
	isOfDevice := syntax.HasName(test, name) || strings.Contains(strings.ToLower(test), "device") || strings.Contains(strings.ToLower(test), "gpu")
	if member == nil || isOfDevice || branch.Kids[0].Holds(selection.Site.Own().Node) {
		return
	}
	for _, e := range p.Trace.Events {
		if e.Site.Node == nil || !other.Holds(e.Site.Own().Node) {
			continue
		}
		if selects(e) {
			return
		}
		if e.Kind == trace.Launch || e.Does(model.Fills) || e.Does(model.Allocates) && e.Effect.Space == model.DeviceMemory {
			p.Report(e.Site, "This branch works on the current device, but the other first selects %s %s: select it before both", rules.Quote(name), rules.OnLine).
				Related(selection.Site.Own(), "The device is selected here")
			return
		}
	}
}
