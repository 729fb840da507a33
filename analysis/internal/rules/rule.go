// Package rules is what every rule is made of; the rules themselves are in its folders, by family. A rule asks
// questions of a function's trace and reports only places in that function, so its findings can be cached with it.
package rules

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Rule is one kind of finding.
type Rule struct {
	ID, Summary string
	// Page is its manual page, in Markdown.
	Page string
	// Severity is that of its findings unless they say otherwise.
	Severity diag.Severity
	Fixable  bool
	// Formerly is set on a rule that was rewritten or split off: see diag.Diagnostic.
	Formerly string
	// OptIn is set if the rule is off by default.
	OptIn bool
	// OnFunction examines a function's trace; OnDeclaration a function or macro that may not be worth tracing.
	OnFunction, OnDeclaration func(*Pass)
	// OnKernel examines a function that runs on the GPU.
	OnKernel func(*Pass, *gpu.Kernel)
	// InFunctors is set if OnKernel also examines device lambdas, and the functors and helpers that name no thread.
	InFunctors bool
}

// WithPages gives each rule its manual page: the file that is named after it.
func WithPages(pages fs.FS, family ...*Rule) []*Rule {
	for _, rule := range family {
		page, _ := fs.ReadFile(pages, strings.ReplaceAll(rule.ID, "-", "_")+".md") // a test reads every page
		rule.Page = string(page)
	}
	return family
}

// Outcome is what the rules found in one declaration.
type Outcome struct {
	Findings []Finding
	// Problems say what was not checked; Unparsed is set if that is due to a syntax error, near ProblemAt.
	Problems  []string
	Unparsed  bool
	ProblemAt int
	// Gap, unless nil, is code that was passed over while the rest was checked.
	Gap   *trace.Gap
	Guess trace.Guess
	// Silenced holds what comments on macros have suppressed.
	Silenced []Silenced
}

// Run applies rules to a function or macro. Without withFixes, a rule may spare itself the work of its fixes.
func Run(r *decls.Reader, symbol *decls.Symbol, enabled []*Rule, preferences style.Preferences, withFixes bool) (outcome Outcome) {
	p := &Pass{Reader: r, Symbol: symbol, preferences: preferences, WithFixes: withFixes, outcome: &outcome}
	r.UseBody(symbol) // rules read their own function's text freely
	p.protect("the analysis", p.trace)
	if len(outcome.Problems) > 0 {
		return outcome
	}
	p.apply(enabled)
	p.keepForEveryWarp(enabled)
	slices.SortStableFunc(p.findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.at.Span.Start, b.at.Span.Start), strings.Compare(a.rule.ID, b.rule.ID))
	})
	outcome.Findings = make([]Finding, len(p.findings))
	for i, finding := range p.findings {
		finding.function, finding.citesLine = symbol.QualifiedName(), strings.Contains(finding.message, OnLine)
		if symbol.Is(syntax.InMacro) {
			finding.fixes = nil // they would break its lines, and hold for every use
		}
		finding.translate(r.DialectAt(symbol, finding.at.Span.Start))
		outcome.Findings[i] = *finding
	}
	return outcome
}

func (p *Pass) apply(enabled []*Rule) {
	annotated := annotatedMacrosOf(p.Trace)
	for _, rule := range enabled {
		p.rule = rule
		if rule.OnDeclaration != nil {
			p.protect("rule "+rule.ID, func() { rule.OnDeclaration(p) })
		}
		if p.Trace != nil {
			p.protect("rule "+rule.ID, func() { p.examineFunction(annotated) })
		}
		if rule.InFunctors {
			p.protect("rule "+rule.ID, p.examineFunctors)
		}
	}
}

func (r *Rule) examine(p *Pass) {
	if r.OnFunction != nil {
		r.OnFunction(p)
	}
	if r.OnKernel != nil && p.Trace.Device {
		r.OnKernel(p, p.Kernel())
	}
}

// functor is a trace of device code, with the facts about it.
type functor struct {
	trace   *trace.Trace
	answers map[any]any
}

var functors = Fact[[]functor]{func(p *Pass) (found []functor) {
	for _, traced := range interp.FunctorsIn(p.Reader, p.Symbol) {
		if traced.Limit == "" {
			found = append(found, functor{traced, map[any]any{}})
		}
	}
	return found
}}

func (p *Pass) examineFunctors() {
	list := functors.Of(p)
	own := functor{p.Trace, p.answers}
	defer func() { p.Trace, p.answers = own.trace, own.answers }()
	for _, f := range list {
		p.Trace, p.answers = f.trace, f.answers
		p.rule.OnKernel(p, p.Kernel())
	}
}

func (p *Pass) trace() {
	if p.Symbol.Kind != syntax.Function || !interp.IsRelevant(p.Reader, p.Symbol) {
		return
	}
	if tree := p.Reader.Tree(p.Symbol); tree.Problem != "" {
		p.outcome.Problems, p.outcome.Unparsed, p.outcome.ProblemAt = []string{tree.Problem}, !tree.OverLimit, int(tree.At)
	} else if at, found := interp.SyntaxError(p.Reader, p.Symbol); found {
		p.outcome.Problems, p.outcome.Unparsed, p.outcome.ProblemAt = []string{syntax.DoesNotParse}, true, at
	} else if traced := interp.TraceOf(p.Reader, p.Symbol); traced.Limit != "" {
		p.outcome.Problems = []string{traced.Limit}
	} else {
		p.Trace, p.outcome.Gap, p.outcome.Guess = traced, interp.GapIn(traced), traced.Guess
	}
}

// protect confines a panic to one rule on one declaration.
func (p *Pass) protect(what string, run func()) {
	before := len(p.findings)
	defer func() {
		if failure := recover(); failure != nil {
			p.findings = slices.Delete(p.findings, before, len(p.findings))
			p.outcome.Problems = append(p.outcome.Problems, fmt.Sprintf("%s failed with an internal error: %v", what, failure))
		}
	}()
	run()
}
