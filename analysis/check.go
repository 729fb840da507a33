package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/suppress"
	"cuda-lsp/analysis/internal/syntax"
)

// Rule describes one rule.
type Rule struct {
	ID      string
	Summary string
	// Page is the rule's manual page, in Markdown.
	Page string
	// Severity is the usual one; a finding that is more or less certain may have another.
	Severity diag.Severity
	Default  bool
	Fixable  bool
}

// Rules lists every rule.
func Rules() []Rule {
	list := make([]Rule, len(rules.All))
	for i, r := range rules.All {
		list[i] = Rule{ID: r.ID, Summary: r.Summary, Page: r.Page(), Severity: r.Severity, Default: !r.OptIn, Fixable: r.Fixable}
	}
	return list
}

// Options choose the rules and the style of fixes. The zero value runs the default rules.
type Options struct {
	// Rules are the ids to run; nil means those that are on by default.
	Rules []string
	// Severity overrides the severity of a rule's findings.
	Severity map[string]diag.Severity
	// Checker names the status checker that fixes should prefer.
	Checker string
	// Throw makes a checker that a fix defines throw instead of exit.
	Throw bool
	// OmitFixes leaves the diagnostics without their fixes, which is quicker where they are only shown.
	OmitFixes bool
}

// setup is Options in the form that decides whether a cached outcome still serves.
type setup struct {
	enabled     uint64 // a bit for each of rules.All
	preferences style.Preferences
}

func (o Options) setup() setup {
	s := setup{preferences: style.Preferences{Checker: o.Checker, Throw: o.Throw}}
	for i, rule := range rules.All {
		if o.Rules == nil && !rule.OptIn || slices.Contains(o.Rules, rule.ID) {
			s.enabled |= 1 << i
		}
	}
	return s
}

func (s setup) rules() (enabled []*rules.Rule) {
	for i, rule := range rules.All {
		if s.enabled&(1<<i) != 0 {
			enabled = append(enabled, rule)
		}
	}
	return enabled
}

type cachedOutcome struct {
	setup setup
	rules.Outcome
}

var nothingFound = &rules.Outcome{}

// outcomeOf runs the rules on a declaration, unless they have run with this setup.
func outcomeOf(r *facts.Reader, symbol *facts.Symbol, s setup) *rules.Outcome {
	if symbol.Kind != syntax.Function && (symbol.Kind != syntax.Macro || len(symbol.Refs) == 0) {
		return nothingFound
	}
	fits := func(cached any) bool { return cached.(*cachedOutcome).setup == s }
	outcome := &symbol.Findings.GetIf(r, fits, func(r *facts.Reader) any {
		return &cachedOutcome{s, rules.Run(r, symbol, s.rules(), s.preferences)}
	}).(*cachedOutcome).Outcome
	if len(outcome.Findings)+len(outcome.Problems) == 0 {
		return nothingFound
	}
	return outcome
}

// Result is what Check found in one file, in source order.
type Result struct {
	Diagnostics []diag.Diagnostic
	Skipped     []diag.Skipped
}

// Check runs the rules on one file and applies its suppression comments.
// Every diagnostic lies in that file. Results are cached, so asking again is cheap.
func (p *Project) Check(path string, options Options) (result Result) {
	p.read(path, func(r *facts.Reader, file *facts.File) {
		s := options.setup()
		result.Skipped = fileProblems(r, file)
		outcomes := facts.Sweep(r, file, s, func(r *facts.Reader, symbol *facts.Symbol) *rules.Outcome { return outcomeOf(r, symbol, s) })
		count := 0
		for _, outcome := range outcomes {
			count += len(outcome.Findings)
		}
		diagnostics := make([]diag.Diagnostic, 0, count)
		var unchecked []*facts.Symbol
		for i, outcome := range outcomes {
			for _, finding := range outcome.Findings {
				diagnostics = append(diagnostics, finding.Diagnostic(!options.OmitFixes))
			}
			for _, problem := range outcome.Problems {
				symbol := file.Symbols[i]
				reason := fmt.Sprintf("'%s' near line %d: %s", symbol.QualifiedName(), file.Source.LineOf(symbol.Offset+outcome.ProblemAt)+1, problem)
				result.Skipped = append(result.Skipped, diag.Skipped{Path: path, Reason: reason, Unparsed: outcome.Unparsed})
				unchecked = append(unchecked, symbol)
			}
		}
		if len(file.Outline.Notes) > 0 {
			diagnostics = suppress.Apply(file, diagnostics, s.rules(), unchecked)
		}
		result.Diagnostics = finish(diagnostics, options)
	})
	return result
}

func fileProblems(r *facts.Reader, file *facts.File) (skipped []diag.Skipped) {
	tooDeep := ""
	if r.Scope(file).TooDeep {
		tooDeep = fmt.Sprintf("includes nested deeper than the limit of %d were not followed", facts.MaxIncludeDepth)
	}
	for _, reason := range []string{file.Problem, file.Outline.Limit, tooDeep} {
		if reason != "" {
			skipped = append(skipped, diag.Skipped{Path: file.Source.Path, Reason: reason})
		}
	}
	return skipped
}

func finish(diagnostics []diag.Diagnostic, options Options) []diag.Diagnostic {
	if len(diagnostics) == 0 {
		return nil
	}
	for i := range diagnostics {
		if severity, ok := options.Severity[diagnostics[i].Rule]; ok {
			diagnostics[i].Severity = severity
		}
	}
	inOrder := func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Span.Start, b.Span.Start), strings.Compare(a.Rule, b.Rule))
	}
	if !slices.IsSortedFunc(diagnostics, inOrder) {
		slices.SortStableFunc(diagnostics, inOrder)
	}
	return diagnostics
}
