package kernel

import (
	"fmt"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var outOfBounds = &rules.Rule{
	ID: "out-of-bounds", Summary: "An access or a copy leaves an array or a buffer whose size is known", Severity: diag.Warning,
	Formerly:   "wrong-bounds-guard",
	OnFunction: checkCopies, OnDeclaration: checkRanges,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		// One size or one guard is usually behind all the overruns of an array.
		reported, guarded := map[*trace.Object]bool{}, blamedOnGuard.Of(p)
		isExplained := func(access *trace.Event) bool { return reported[access.Object] || guarded[access] }
		for access, overrun := range kernel.Overruns(isExplained) {
			isCalleesOwn := overrun.InAnyLaunch && access.Object.Site.InCallee() && rules.WithinOneCallee(access.Site, access.Object.Site) &&
				!access.Site.OutsideMacros().Frame.Symbol.Is(syntax.Template)
			if reported[access.Object] = true; !isCalleesOwn {
				reportOutOfBounds(p, access, overrun)
			}
		}
		for _, access := range p.Trace.Of(trace.Access) {
			if !isExplained(access) && (checkPlainOverrun(p, access) || checkSharedByGrid(p, access)) {
				reported[access.Object] = true
			}
		}
	},
}

// blamedOnGuard holds the accesses whose overrun an earlier rule has put down to a bounds guard.
var blamedOnGuard = rules.Fact[map[*trace.Event]bool]{Compute: func(*rules.Pass) map[*trace.Event]bool { return map[*trace.Event]bool{} }}

func reportOutOfBounds(p *rules.Pass, access *trace.Event, o gpu.Overrun) {
	name, element := arrayName(access), o.Element
	if o.Member != "" {
		name = rules.Quote(o.Member)
	}
	place := fmt.Sprintf("bytes %d to %d of %s", element.Offset, element.Offset+element.Size-1, name)
	room := fmt.Sprintf("it has %d bytes", element.Bytes)
	if element.Subscripts != nil {
		place, room = subscripted(name, element.Subscripts), fmt.Sprintf("%s has %s", name, elementCount(element.Lengths))
	}
	if access.Object.Dynamic && o.Member == "" {
		room = fmt.Sprintf("the launch gives it %d bytes", element.Bytes)
	}
	harm := ", but " + room
	if element.Offset < 0 {
		harm = ", before its start"
	}
	who := fmt.Sprintf("Thread %s of block %s", o.Thread, o.Block)
	if !o.Positional {
		who = "This"
	}
	finding := p.Report(access.Site, "%s %ss %s%s%s", who, rules.VerbOf(access), place, harm, settingsText(o.Settings)).HintIf(o.Latent).
		Related(access.Site, "The access is made here").Related(o.Sized, "It gets its size here")
	if o.Launch != nil && !o.InAnyLaunch {
		finding.Related(o.Launch.Site.Own(), "The launch")
	}
}

// arrayName quotes the name by which an access's array is declared, or else the pointer that leads to it.
func arrayName(access *trace.Event) string {
	if declared := access.Object.Site.Node; declared.Is(syntax.Var) && declared.Text != "" {
		return rules.Quote(declared.Text)
	}
	return rules.BufferOf(access)
}

func subscripted(quoted string, subscripts []int64) string {
	text := strings.Trim(quoted, "'")
	for _, subscript := range subscripts {
		text += fmt.Sprintf("[%d]", subscript)
	}
	return text
}

func elementCount(lengths []int64) string {
	if len(lengths) == 1 && lengths[0] == 1 {
		return "1 element"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", " × ") + " elements"
}

func settingsText(settings []gpu.Setting) string {
	const most = 3
	var parts []string
	for _, setting := range settings[:min(len(settings), most)] {
		parts = append(parts, fmt.Sprintf("%s = %d", setting.Name, setting.Value))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (for example with " + strings.Join(parts, ", ") + ")"
}
