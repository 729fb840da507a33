package launch

import (
	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var missingSharedSize = &rules.Rule{
	ID: "missing-shared-size", Summary: "A kernel uses extern __shared__ memory but its launch gives no size in bytes", Severity: diag.Warning,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			if shared := launch.Config.Shared; shared == nil || shared.Poly.Is(0) {
				checkNoBytes(p, launch)
			} else {
				checkElementsAsBytes(p, launch)
			}
		}
	},
}

func checkNoBytes(p *rules.Pass, launch *trace.Event) {
	kernel := p.KernelOf(launch)
	if kernel == nil {
		return
	}
	binding := program.Binding{Event: launch, Host: p.Trace}
	for _, access := range kernel.Of(trace.Access) {
		if access.Object.Dynamic && !mayOnlyBindAReference(access) && binding.Ensures(kernel, access.Guard.Rebased(nil, nil, mayBeASwitch)) {
			where := "the third value in <<< >>>"
			if launch.Config.ByCall || launch.Site.Node.Text != "" {
				where = "the launch's bytes of shared memory"
			}
			finding := p.Report(launch.Site, "%s uses the extern __shared__ array %s, but this launch gives it 0 bytes: pass its size as %s",
				rules.LaunchName(launch), sharedName(access), where).Related(access.Object.Site, "It is declared here")
			relateConfig(finding, launch, 1, "The launch is configured here")
			return
		}
	}
}

func sharedName(access *trace.Event) string {
	if declared := access.Object.Site.Node; declared.Is(syntax.Var) {
		return rules.Quote(declared.Text)
	}
	return rules.BufferOf(access)
}

// mayBeASwitch is false of a condition that differs between threads or passes, as a launch cannot turn that off for all.
func mayBeASwitch(g *trace.Guard) bool {
	return !g.Condition.Poly.Has(symbolic.Scattered | symbolic.Iteration)
}

// mayOnlyBindAReference is true of a struct that is passed whole, as a generic kernel passes storage that may be empty.
func mayOnlyBindAReference(access *trace.Event) bool {
	return !access.Write && access.Site.Node.Outer().Parent.Is(syntax.Call) && !access.Args[0].Type.Element().IsScalar()
}
