// Package quickfix turns fixes into text edits that follow the file's layout.
package quickfix

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// Edit replaces a span of a file with Text.
type Edit struct {
	Span source.Span
	Text string
}

// Files returns the current text of a path, or nil. (*analysis.Project).File is one.
type Files func(path string) *source.File

// plan is the accepted changes to one file.
type plan struct {
	layout
	edits []Edit // sorted
	// declarations are merged last, since many fixes share them.
	declarations []diag.Intent
}

// Edits returns, by path, sorted and disjoint edits that carry out the fixes.
// A fix that collides with an earlier one is left out; applied counts the others.
func Edits(files Files, fixes ...diag.Fix) (edits map[string][]Edit, applied int) {
	plans := map[string]*plan{}
	accepted := map[diag.Intent]bool{}
	for _, fix := range fixes {
		fresh := slices.DeleteFunc(slices.Clone(fix.Intents), func(intent diag.Intent) bool { return accepted[intent] })
		planned, ok := planFix(files, plans, fresh)
		if !ok {
			continue
		}
		applied++
		for i, intent := range fresh {
			if p := plans[intent.Path]; intent.Action == diag.Declare && !accepted[intent] {
				p.declarations = append(p.declarations, intent)
			} else {
				p.add(planned[i])
			}
			accepted[intent] = true
		}
	}
	edits = map[string][]Edit{}
	for path, p := range plans {
		if all := p.finish(); len(all) > 0 {
			edits[path] = all
		}
	}
	return edits, applied
}

// planFix returns the edits of each intent, unless one is stale or collides with an accepted edit.
func planFix(files Files, plans map[string]*plan, intents []diag.Intent) (planned [][]Edit, ok bool) {
	for _, intent := range intents {
		p := plans[intent.Path]
		if p == nil {
			file := files(intent.Path)
			if file == nil {
				return nil, false
			}
			p = &plan{layout: newLayout(file)}
			plans[intent.Path] = p
		}
		if intent.Span.Start < 0 || intent.Span.Start > intent.Span.End || intent.Span.End > len(p.Text) {
			return nil, false
		}
		edits := p.editsFor(intent)
		if slices.ContainsFunc(edits, p.collides) {
			return nil, false
		}
		planned = append(planned, edits)
	}
	return planned, true
}

// collides counts edits that merely touch, as their order would be a guess.
func (p *plan) collides(e Edit) bool {
	i := sort.Search(len(p.edits), func(i int) bool { return p.edits[i].Span.End >= e.Span.Start })
	return i < len(p.edits) && p.edits[i].Span.Start <= e.Span.End
}

func (p *plan) add(edits []Edit) {
	for _, e := range edits {
		i := sort.Search(len(p.edits), func(i int) bool {
			other := p.edits[i].Span
			return cmp.Or(cmp.Compare(other.Start, e.Span.Start), cmp.Compare(other.End, e.Span.End)) > 0
		})
		p.edits = slices.Insert(p.edits, i, e)
	}
}

// finish adds the declarations, and joins edits that touch: editors differ in how they order those.
func (p *plan) finish() (joined []Edit) {
	if len(p.declarations) > 0 {
		declarations := p.declare(p.declarations)
		i := sort.Search(len(p.edits), func(i int) bool { return p.edits[i].Span.Start >= declarations.Span.Start })
		p.edits = slices.Insert(p.edits, i, declarations)
	}
	for _, e := range p.edits {
		if last := len(joined) - 1; last >= 0 && joined[last].Span.End >= e.Span.Start {
			joined[last].Span.End, joined[last].Text = max(joined[last].Span.End, e.Span.End), joined[last].Text+e.Text
		} else if e.Text != "" || e.Span.Start < e.Span.End {
			joined = append(joined, e)
		}
	}
	return joined
}

// Apply returns text with sorted, disjoint edits made.
func Apply(text string, edits []Edit) string {
	var result strings.Builder
	result.Grow(len(text))
	at := 0
	for _, e := range edits {
		result.WriteString(text[at:e.Span.Start])
		result.WriteString(e.Text)
		at = e.Span.End
	}
	result.WriteString(text[at:])
	return result.String()
}

// Suppress returns the fix that silences a finding with a NOLINT comment.
func Suppress(file *source.File, finding diag.Diagnostic) diag.Fix {
	line := file.Line(file.LineOf(finding.Span.Start))
	text, marker := file.Slice(line), "NOLINT("+finding.Rule+")"
	at, insertion := line.Start+len(strings.TrimRight(text, " \t")), "  // "+marker
	if list := strings.LastIndex(text, "NOLINT("); list >= 0 && line.Start+list >= finding.Span.Start {
		at, insertion = line.Start+list+len("NOLINT("), finding.Rule+", "
	} else if strings.HasSuffix(file.Text[:at], `\`) {
		// A line comment would swallow the rest of the macro.
		at, insertion = at-1, "/* "+marker+" */ "
	}
	intent := diag.Intent{Location: diag.Location{Path: file.Path, Span: source.Span{Start: at, End: at}}, Action: diag.Replace, Text: insertion}
	return diag.Fix{Title: "Suppress '" + finding.Rule + "' here", Safe: true, Intents: []diag.Intent{intent}}
}
