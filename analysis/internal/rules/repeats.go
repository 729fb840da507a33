package rules

import (
	"fmt"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Fault is one function's share of a fault that may repeat through its file.
type Fault struct {
	Trace *trace.Trace
	Sites []trace.Site
}

// ThroughFile returns this function's fault and those that find gives for the later functions of the file,
// or nothing if an earlier function has one, and so reports them all.
func (p *Pass) ThroughFile(own Fault, find func(*decls.Symbol) Fault) []Fault {
	faults, isPast := []Fault{own}, false
	for _, function := range p.Symbol.File.Symbols {
		if isPast = isPast || function == p.Symbol; function == p.Symbol || function.Kind != syntax.Function {
			continue
		}
		switch fault := find(function); {
		case len(fault.Sites) == 0:
		case !isPast:
			return nil
		default:
			faults = append(faults, fault)
		}
	}
	return faults
}

// AndOthers is how a message counts the further functions that share a fault.
func AndOthers(faults []Fault) string {
	switch len(faults) {
	case 1:
		return ""
	case 2:
		return " (so it is in one more function of this file)"
	}
	return fmt.Sprintf(" (so it is in %d more functions of this file)", len(faults)-1)
}

// RelatedFaults adds each site of some faults as a related place.
func (f *Finding) RelatedFaults(faults []Fault, message string) *Finding {
	for _, fault := range faults {
		for _, site := range fault.Sites {
			f.Related(site.Own(), "%s", message)
		}
	}
	return f
}

// NameOf is the place of a declaration's name.
func NameOf(symbol *decls.Symbol) Anchor { return Anchor{Symbol: symbol, Span: symbol.NameSpan()} }

// SiteIn returns the site of a node of a declaration that need not have been traced.
func SiteIn(symbol *decls.Symbol, node *syntax.Node) trace.Site {
	return trace.Site{Node: node, Frame: &trace.Frame{Symbol: symbol}}
}

// BodyOf returns the body of any function, in a frame that no trace has.
func (p *Pass) BodyOf(function *decls.Symbol) trace.Site {
	return program.BodyOf(p.Reader, function)
}

// TorchNeeds returns the edits that let a traced function use a snippet at a node, if it may.
func (p *Pass) TorchNeeds(in *trace.Trace, node *syntax.Node, snippet model.Snippet) ([]Edit, bool) {
	choice, ok := style.At(p.Reader, in, node, p.preferences).WithTorch(snippet.Header)
	return Declarations(choice), ok
}
