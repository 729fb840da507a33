// Package quickfix turns fixes into text edits that follow the file's layout.
package quickfix

import (
	"cmp"
	"maps"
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

// batch is fixes that can be applied together.
type batch struct {
	files    Files
	plans    map[string]*plan
	accepted map[diag.Intent]bool
	// created holds the text of each new file.
	created map[string]string
	// layouts may be shared with other batches.
	layouts map[string]layout
}

func newBatch(files Files) *batch {
	return &batch{files, map[string]*plan{}, map[diag.Intent]bool{}, map[string]string{}, map[string]layout{}}
}

// Edits returns, by path, sorted and disjoint edits that carry out the fixes.
// A fix that collides with an earlier one is left out; applied counts the others.
// A file that a fix creates, and that files therefore lacks, has one edit: its whole text.
func Edits(files Files, fixes ...diag.Fix) (edits map[string][]Edit, applied int) {
	return NewPlanner(files).Edits(fixes...)
}

// Planner works out the edits of many separate fixes, and studies the layout of each file only once.
// It is not safe for concurrent use.
type Planner struct {
	files   Files
	layouts map[string]layout
}

// NewPlanner returns a planner for the texts that files gives.
func NewPlanner(files Files) *Planner { return &Planner{files, map[string]layout{}} }

// Edits is the function Edits. No call bears on the result of another.
func (p *Planner) Edits(fixes ...diag.Fix) (edits map[string][]Edit, applied int) {
	b := newBatch(p.files)
	b.layouts = p.layouts
	for _, fix := range fixes {
		if b.add(fix) {
			applied++
		}
	}
	return b.edits(), applied
}

// add takes a fix in, unless it is stale or collides with an earlier one.
func (b *batch) add(fix diag.Fix) bool {
	fresh := slices.DeleteFunc(slices.Clone(fix.Intents), func(intent diag.Intent) bool { return b.accepted[intent] })
	planned := make([][]Edit, len(fresh))
	for i, intent := range fresh {
		var ok bool
		if planned[i], ok = b.editsFor(intent); !ok {
			return false
		}
	}
	for i, intent := range fresh {
		switch p := b.plans[intent.Path]; {
		case b.accepted[intent]:
		case intent.Action == diag.Create:
			b.created[intent.Path] = b.modelFor(fix).restyle(intent.Text)
		case intent.Action == diag.Declare:
			p.declarations = append(p.declarations, intent)
		default:
			p.add(planned[i])
		}
		b.accepted[intent] = true
	}
	return true
}

func (b *batch) editsFor(intent diag.Intent) (edits []Edit, ok bool) {
	if intent.Action == diag.Create {
		_, taken := b.created[intent.Path]
		return nil, !taken && b.files(intent.Path) == nil
	}
	p := b.plans[intent.Path]
	if p == nil {
		file := b.files(intent.Path)
		if file == nil {
			return nil, false
		}
		if b.layouts[intent.Path].File != file {
			b.layouts[intent.Path] = newLayout(file)
		}
		p = &plan{layout: b.layouts[intent.Path]}
		b.plans[intent.Path] = p
	}
	if intent.Span.Start < 0 || intent.Span.Start > intent.Span.End || intent.Span.End > len(p.Text) {
		return nil, false
	}
	edits = p.editsFor(intent)
	return edits, !slices.ContainsFunc(edits, p.collides)
}

// modelFor returns the layout that a fix's new files follow: that of the first file that it edits.
func (b *batch) modelFor(fix diag.Fix) layout {
	for _, intent := range fix.Intents {
		if intent.Action != diag.Create {
			return b.plans[intent.Path].layout
		}
	}
	return newLayout(source.NewFile("", ""))
}

func (b *batch) edits() map[string][]Edit {
	edits := map[string][]Edit{}
	for path, p := range b.plans {
		if all := p.finish(); len(all) > 0 {
			edits[path] = all
		}
	}
	for path, text := range b.created {
		edits[path] = []Edit{insertion(0, text)}
	}
	return edits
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
	byOffset := map[int][]diag.Intent{}
	for _, intent := range p.declarations {
		byOffset[intent.Span.Start] = append(byOffset[intent.Span.Start], intent)
	}
	for _, offset := range slices.Backward(slices.Sorted(maps.Keys(byOffset))) {
		// Each goes before the other edits at its offset, so the last goes in first.
		for _, e := range slices.Backward(p.declare(byOffset[offset])) {
			i := sort.Search(len(p.edits), func(i int) bool { return p.edits[i].Span.Start >= e.Span.Start })
			p.edits = slices.Insert(p.edits, i, e)
		}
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
