package quickfix

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
)

var includeLine = regexp.MustCompile(`^(\s*#\s*include\s*)([<"].*)$`)

// splitInclude parts a line into its directive and the header with its brackets or quotes. For any other line both are "".
func splitInclude(line string) (directive, header string) {
	if parts := includeLine.FindStringSubmatch(line); parts != nil {
		return parts[1], parts[2]
	}
	return "", ""
}

func headerOf(line string) string {
	_, header := splitInclude(line)
	return header
}

func isInclude(line string) bool { return headerOf(line) != "" }
func isAngled(line string) bool  { return strings.HasPrefix(headerOf(line), "<") }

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
		place := l.placeAmongIncludes(include, at)
		// Some files indent the directives inside a conditional.
		if directive, _ := splitInclude(l.Slice(l.Line(l.LineOf(place) - 1))); strings.HasSuffix(directive, " ") {
			include = directive + headerOf(include)
		}
		if place != at {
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

// placeAmongIncludes finds an include its place among those right above an offset: a system header goes with its
// like, and any other last. It passes only includes and blank lines, as a macro could change what the header means.
func (l layout) placeAmongIncludes(include string, at int) int {
	var run []int // the lines of the includes, last first
	for line := l.LineOf(at) - 1; line >= 0 && (l.isBlank(line) || isInclude(l.lineText(line)) && !l.runsOn(line)); line-- {
		if !l.isBlank(line) {
			run = append(run, line)
		}
	}
	if len(run) == 0 || !l.startsLine(at) {
		return at
	}
	group := l.systemGroup(run, include)
	if !isAngled(include) || len(group) == 0 {
		return l.Line(run[0] + 1).Start
	}
	before := group[0] + 1
	header := func(line int) string { return headerOf(l.lineText(line)) }
	if len(group) > 1 && slices.IsSortedFunc(group, func(a, b int) int { return strings.Compare(header(b), header(a)) }) {
		for _, line := range group {
			if header(line) > headerOf(include) {
				before = line
			}
		}
	}
	return l.Line(before).Start
}

// systemGroup returns the last of a run's groups of adjacent system headers. It prefers one that has a header of the
// include's sort: with an extension, as in C, or without, as in C++.
func (l layout) systemGroup(run []int, include string) (group []int) {
	alike := func(line int) bool { return strings.Contains(l.lineText(line), ".") == strings.Contains(include, ".") }
	for _, line := range run {
		switch {
		case !isAngled(l.lineText(line)):
		case len(group) > 0 && group[len(group)-1] == line+1:
			group = append(group, line)
		case len(group) == 0, alike(line) && !slices.ContainsFunc(group, alike):
			group = []int{line}
		}
	}
	return group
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
