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
	for _, use := range kernel.Events {
		if array := dynamicArrayOf(use); array != nil && binding.Ensures(kernel, use.Guard.Rebased(nil, nil, mayBeASwitch)) {
			where := "the third value in <<< >>>"
			if launch.Config.ByCall || launch.Site.Node.Text != "" {
				where = "the launch's bytes of shared memory"
			}
			finding := p.Report(launch.Site, "%s uses the extern __shared__ array %s, but this launch gives it 0 bytes: pass its size as %s",
				rules.LaunchName(launch), sharedName(use, array), where).Related(array.Site, "It is declared here")
			relateConfig(finding, launch, 1, "The launch is configured here")
			return
		}
	}
}

// dynamicArrayOf returns the dynamic shared memory that an event touches, or hands to a function in which the block works together. Else it is nil.
func dynamicArrayOf(e *trace.Event) *trace.Object {
	if e.Kind == trace.Access && e.Object.Dynamic && !mayOnlyBindAReference(e) {
		return e.Object
	}
	if e.Kind == trace.Call && !e.Followed && e.Traits&trace.HasBarrier != 0 {
		for _, arg := range e.Args {
			if arg.Object != nil && arg.Object.Dynamic && arg.Type.IsPointer() {
				return arg.Object
			}
		}
	}
	return nil
}

func sharedName(use *trace.Event, array *trace.Object) string {
	if declared := array.Site.Node; declared.Is(syntax.Var) {
		return rules.Quote(declared.Text)
	} else if use.Kind == trace.Call {
		return "that it hands to " + rules.Quote(use.Name)
	}
	return rules.BufferOf(use)
}

// mayBeASwitch is false of a condition that differs between threads or passes, as a launch cannot turn that off for all.
func mayBeASwitch(g *trace.Guard) bool {
	return !g.Condition.Poly.Has(symbolic.Scattered | symbolic.Iteration)
}

// mayOnlyBindAReference is true of a struct that is passed whole, as a generic kernel passes storage that may be empty.
func mayOnlyBindAReference(access *trace.Event) bool {
	return !access.Write && access.Site.Node.Outer().Parent.Is(syntax.Call) && !access.Args[0].Type.Element().IsScalar()
}
