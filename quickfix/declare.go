package quickfix

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
)

func isInclude(line string) bool {
	return strings.HasPrefix(line, "#include") && !strings.Contains(line, "\n")
}

func isAngled(line string) bool {
	return isInclude(line) && strings.HasPrefix(strings.TrimSpace(strings.TrimPrefix(line, "#include")), "<")
}

// declare writes the declarations of one offset: includes first, then each definition set apart by blank lines.
func (l layout) declare(intents []diag.Intent) (edits []Edit) {
	at := intents[0].Span.Start
	if l.startsLine(at) {
		at = l.lineAt(at).Start
	}
	var includes, definitions []string
	for _, intent := range intents {
		if isInclude(intent.Text) {
			includes = append(includes, intent.Text)
		} else {
			definitions = append(definitions, l.reindent(intent.Text))
		}
	}
	slices.SortStableFunc(includes, compareIncludes)
	var here []string
	for _, include := range includes {
		if place, ok := l.placeAmongIncludes(include, at); ok && place != at {
			edits = append(edits, insertion(place, include+l.newline))
		} else {
			here = append(here, include)
		}
	}
	if len(here)+len(definitions) > 0 {
		edits = append(edits, insertion(at, strings.ReplaceAll(l.paragraphs(at, here, definitions), "\n", l.newline)))
	}
	return edits
}

// compareIncludes puts the system's headers first, by name, and keeps the order of the project's, which may matter.
func compareIncludes(a, b string) int {
	switch {
	case isAngled(a) && isAngled(b):
		return strings.Compare(a, b)
	case isAngled(a):
		return -1
	case isAngled(b):
		return 1
	}
	return 0
}

// placeAmongIncludes finds a system header its place among those right above an offset.
// It passes nothing but includes and blank lines, as a macro or a conditional could change what the header means.
func (l layout) placeAmongIncludes(include string, at int) (place int, ok bool) {
	if !isAngled(include) {
		return 0, false
	}
	// group is the lines, last first, of the last run of system headers; one of the same sort is better than any.
	var group []int
	alike := func(line int) bool { return strings.Contains(l.lineText(line), ".") == strings.Contains(include, ".") }
	for line := l.LineOf(at) - 1; line >= 0 && (l.isBlank(line) || isInclude(l.lineText(line)) && !l.runsOn(line)); line-- {
		adjoins := len(group) > 0 && group[len(group)-1] == line+1
		switch {
		case !isAngled(l.lineText(line)):
		case adjoins:
			group = append(group, line)
		case len(group) == 0, alike(line) && !slices.ContainsFunc(group, alike):
			group = []int{line}
		}
	}
	if len(group) == 0 {
		return 0, false
	}
	after := group[0]
	descending := func(a, b int) int { return strings.Compare(l.lineText(b), l.lineText(a)) }
	if len(group) > 1 && slices.IsSortedFunc(group, descending) {
		for _, line := range group {
			if l.lineText(line) > include {
				after = line - 1
			}
		}
	}
	return l.Line(after + 1).Start, true
}

// runsOn reports whether a line may leave a comment open, or lie in one.
func (l layout) runsOn(line int) bool {
	text := l.lineText(line)
	return strings.Count(text, "/*") != strings.Count(text, "*/") || strings.HasSuffix(text, `\`)
}

// paragraphs joins declarations, with a blank line at either end unless there is one or they go on a run of includes.
func (l layout) paragraphs(at int, includes, definitions []string) string {
	line, midLine := l.LineOf(at), !l.startsLine(at)
	above, below := l.lineText(line-1), l.lineText(line)
	if midLine {
		above, below = l.Text[l.Line(line).Start:at], strings.TrimSpace(l.Text[at:max(at, l.Line(line).End)])
	}
	text := strings.Join(definitions, "\n\n")
	if len(includes) > 0 {
		text = strings.TrimSuffix(strings.Join(includes, "\n")+"\n\n"+text, "\n\n")
	}
	joinsAbove := len(includes) > 0 && (isInclude(above) || below != "" && strings.HasPrefix(above, "#"))
	if above != "" && !joinsAbove && !strings.HasPrefix(above, "#if") {
		text = "\n" + text
	}
	if midLine {
		text = "\n" + text
	}
	joinsBelow := len(definitions) == 0 && (isInclude(above) || strings.HasPrefix(below, "#"))
	if below != "" && !joinsBelow {
		text += "\n"
	}
	return text + "\n"
}

// restyle gives the text of an intent the file's indentation and line ends.
func (l layout) restyle(text string) string {
	return strings.ReplaceAll(l.reindent(text), "\n", l.newline)
}

// reindent puts the file's indentation for tabs, and the backslashes of each macro in one column.
func (l layout) reindent(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", l.unit()), "\n")
	first := 0
	for i, line := range lines {
		if !strings.HasSuffix(line, continuation) {
			alignContinuations(lines[first : i+1])
			first = i + 1
		}
	}
	return strings.Join(lines, "\n")
}

const continuation = ` \`

func alignContinuations(macro []string) {
	const tabWidth = 4
	width := func(line string) int { return len(line) + (tabWidth-1)*strings.Count(line, "\t") }
	widest := 0
	for i, line := range macro {
		macro[i] = strings.TrimSuffix(line, continuation)
		widest = max(widest, width(macro[i]))
	}
	for i, line := range macro[:len(macro)-1] {
		macro[i] = line + strings.Repeat(" ", widest-width(line)) + continuation
	}
}
