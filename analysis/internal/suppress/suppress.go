// Package suppress applies clang-tidy's NOLINT comments.
package suppress

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/source"
)

var marker = regexp.MustCompile(`\bNOLINT(NEXTLINE|BEGIN|END)?\b(?:\(([^)\r\n]*)\))?`)

// directive is one NOLINT in a comment.
type directive struct {
	kind string
	// patterns are ids or globs; nil means every rule.
	patterns      []string
	comment, span source.Span
	list          source.Span
	// first and last are the lines that it covers, and end is the NOLINTEND that closes it.
	first, last int
	end         *directive
	used        []string
}

func directivesOf(file *facts.File) (found []*directive) {
	text := file.Source
	var open []*directive
	for _, comment := range file.Outline.Notes {
		for _, match := range marker.FindAllStringSubmatchIndex(text.Slice(comment), -1) {
			group := func(i int) source.Span { return source.Span{Start: match[2*i], End: match[2*i+1]}.Shift(comment.Start) }
			d := &directive{comment: comment, span: group(0), first: text.LineOf(group(0).Start)}
			if match[2] >= 0 {
				d.kind = text.Slice(group(1))
			}
			if match[4] >= 0 {
				d.list, d.patterns = group(2), []string{}
				for id := range strings.SplitSeq(text.Slice(d.list), ",") {
					d.patterns = append(d.patterns, strings.TrimSpace(id))
				}
			}
			switch d.last = d.first; d.kind {
			case "NEXTLINE":
				d.first, d.last = d.first+1, d.first+1
			case "BEGIN":
				// One that is never closed covers nothing, as in clang-tidy.
				open, d.last = append(open, d), -1
			case "END":
				for i, begin := range slices.Backward(open) {
					if slices.Equal(begin.patterns, d.patterns) {
						begin.last, begin.end, open = d.first, d, slices.Delete(open, i, i+1)
						break
					}
				}
				continue
			}
			found = append(found, d)
		}
	}
	return found
}

func (d *directive) names(rule string) bool {
	return d.patterns == nil || slices.ContainsFunc(d.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, rule)
		return matched
	})
}

// Apply drops the diagnostics that a comment suppresses, and reports the comments that suppress nothing.
// Those in unchecked declarations are given the benefit of the doubt.
func Apply(file *facts.File, diagnostics []diag.Diagnostic, enabled []*rules.Rule, unchecked []*facts.Symbol) []diag.Diagnostic {
	directives := directivesOf(file)
	var ranges []*directive
	byLine := map[int][]*directive{}
	for _, d := range directives {
		if d.kind == "BEGIN" {
			ranges = append(ranges, d)
		} else {
			byLine[d.first] = append(byLine[d.first], d)
		}
	}
	isSuppressed := func(finding diag.Diagnostic) (suppressed bool) {
		first, last := file.Source.LineOf(finding.Span.Start), file.Source.LineOf(finding.Span.End)
		apply := func(candidates []*directive) {
			for _, d := range candidates {
				if d.first <= last && first <= d.last && d.names(finding.Rule) {
					d.used, suppressed = append(d.used, finding.Rule), true
				}
			}
		}
		apply(ranges)
		for line := first; line <= last; line++ {
			apply(byLine[line])
		}
		return suppressed
	}
	diagnostics = slices.DeleteFunc(diagnostics, isSuppressed)
	if !slices.Contains(enabled, rules.UnusedSuppression) {
		return diagnostics
	}
	for _, d := range directives {
		if slices.ContainsFunc(unchecked, func(s *facts.Symbol) bool {
			return file.Source.LineOf(s.Offset) <= max(d.first, d.last) && d.first <= file.Source.LineOf(s.Span().End)
		}) {
			continue
		}
		if finding, unused := d.unused(file.Source, enabled); unused && !slices.Contains(d.patterns, rules.UnusedSuppression.ID) {
			diagnostics = append(diagnostics, finding)
		}
	}
	return diagnostics
}

func (d *directive) unused(file *source.File, enabled []*rules.Rule) (diag.Diagnostic, bool) {
	var stale, kept []string
	for _, id := range d.patterns {
		if !slices.Contains(d.used, id) && slices.ContainsFunc(enabled, func(r *rules.Rule) bool { return r.ID == id }) {
			stale = append(stale, id)
		} else {
			kept = append(kept, id)
		}
	}
	finding := diag.Diagnostic{
		Location: diag.Location{Path: file.Path, Span: d.span}, Rule: rules.UnusedSuppression.ID, Severity: rules.UnusedSuppression.Severity,
		Message: "There is no '" + strings.Join(stale, "' or '") + "' finding here to suppress",
	}
	if d.kind == "BEGIN" && d.end == nil {
		finding.Message = "This NOLINTBEGIN has no NOLINTEND with the same list, so it suppresses nothing"
		return finding, len(stale) > 0
	}
	fix := diag.Fix{Title: "Remove the unused suppression", Safe: true, Intents: []diag.Intent{d.removal(file, kept)}}
	if d.end != nil {
		fix.Intents = append(fix.Intents, d.end.removal(file, kept))
	}
	finding.Fixes = []diag.Fix{fix}
	return finding, len(stale) > 0
}

// removal leaves the ids that are kept, and the comment if it says anything else.
func (d *directive) removal(file *source.File, kept []string) diag.Intent {
	if len(kept) > 0 {
		return diag.Intent{Location: diag.Location{Path: file.Path, Span: d.list}, Action: diag.Replace, Text: strings.Join(kept, ", ")}
	}
	span := d.span
	if rest := file.Text[d.comment.Start:span.Start] + file.Text[span.End:d.comment.End]; strings.Trim(rest, "/* \t") == "" {
		span = d.comment
	}
	return diag.Intent{Location: diag.Location{Path: file.Path, Span: span}, Action: diag.Remove}
}
