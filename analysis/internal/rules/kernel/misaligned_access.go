package kernel

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

var misalignedAccess = &rules.Rule{
	ID: "misaligned-access", Summary: "A wide load or store is made at an offset that is no multiple of its size", Severity: diag.Warning,
	OnDeclaration: func(p *rules.Pass) {
		checkMemberStorage(p)
		checkSharedStructs(p)
		checkCarvedRegions(p)
	},
	OnFunction: checkMisalignedArguments,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		var reported []*trace.Object
		for m := range kernel.Misalignments() {
			if m.Follows == nil || !slices.Contains(reported, m.Access.Object) {
				reportMisalignment(p, m)
			}
			reported = append(reported, m.Access.Object)
		}
		if len(reported) == 0 && !checkSharedBytes(p) {
			checkArrayStarts(p, kernel)
		}
	},
}

func reportMisalignment(p *rules.Pass, m gpu.Misalignment) {
	site, memory, cause := m.Cast.Site, arrayName(m.Access), ""
	if site.Node == nil || site.Node.Parent == nil {
		site = m.Access.Site // a parameter converts it
	}
	if m.Follows != nil {
		memory, cause = "shared memory", fmt.Sprintf(", since %s has no alignas and is packed after %s", memory, rules.Quote(m.Follows.Site.Node.Text))
	}
	finding := p.Report(site, "Thread %s of block %s %ss a %s at byte %d of %s, which is no multiple of %d%s%s: the kernel fails with a misaligned address",
		m.Thread, m.Block, rules.VerbOf(m.Access), rules.Quote(m.Cast.Type.Element().String()), m.Offset, memory, m.Alignment,
		settingsText(m.Settings), cause).Related(m.Access.Site, "The access is made here")
	if m.Follows != nil {
		finding.Related(m.Access.Object.Site, "It is declared here")
	}
}

// checkArrayStarts reports one array that is declared with less alignment than an access needs. It is a hint if the array may yet start well.
func checkArrayStarts(p *rules.Pass, kernel *gpu.Kernel) {
	inMemory := map[*trace.Object]bool{}
	for _, access := range kernel.Trace.Of(trace.Access) {
		if access.Object.Local && gpu.NeedsAddress(access) {
			inMemory[access.Object] = true
		}
	}
	var access *trace.Event
	var cast *trace.Value
	for wide, by := range kernel.WideAccesses() {
		array := wide.Object
		own := array.Element.Alignment()
		isLoose := array.Array && array.Site.IsOwn() && own > 0 && own < wide.Args[0].Type.Element().Alignment() && gpu.HasOnlyOwnAlignment(array.Site)
		if isLoose && (access == nil || inMemory[array] && !inMemory[access.Object]) {
			access, cast = wide, by
		}
	}
	if access == nil {
		return
	}
	array, wide := access.Object, access.Args[0].Type.Element()
	when := "the access works only while the variables before it happen to fill a multiple of that"
	if inMemory[array] {
		when = "a subscript that is known only at run time keeps it in memory, where the access can fail with a misaligned address"
	} else if array.Local {
		when = "a debug build (-G) gives it no more, and the access can fail with a misaligned address"
	}
	p.Report(array.Site, "%s is aligned to %d, but is used as %s, which needs alignas(%d): %s",
		arrayName(access), array.Element.Alignment(), rules.Quote(wide.String()), wide.Alignment(), when).
		Related(cast.Site.OrElse(access.Site), "It gets the wider type here").HintIf(!inMemory[array])
}
