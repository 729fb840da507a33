package quickfix

import (
	"slices"
	"strings"
	"sync"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// layout writes new code the way a file is written.
type layout struct {
	*source.File
	newline string
	// unit is one level of indentation.
	unit   func() string
	braces func() braceStyle
}

func newLayout(file *source.File) layout {
	l := layout{File: file, newline: "\n"}
	if file.LineCount() > 1 {
		l.newline = file.Text[file.Line(0).End:file.Line(1).Start]
	}
	l.unit = sync.OnceValue(l.findUnit)
	l.braces = sync.OnceValue(l.findBraceStyle)
	return l
}

func leadingSpace(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }

// findUnit takes the commonest step in indentation after an opening brace.
func (l layout) findUnit() string {
	const enough = 50
	counts, best, seen := map[string]int{}, "    ", 0
	for line := 1; line < l.LineCount() && seen < enough; line++ {
		above, below := l.Slice(l.Line(line-1)), l.Slice(l.Line(line))
		step, deeper := strings.CutPrefix(leadingSpace(below), leadingSpace(above))
		if strings.HasSuffix(strings.TrimSpace(above), "{") && deeper && step != "" && strings.TrimSpace(below) != "" {
			if seen, counts[step] = seen+1, counts[step]+1; counts[step] > counts[best] {
				best = step
			}
		}
	}
	return best
}

func (l layout) lineAt(offset int) source.Span { return l.Line(l.LineOf(offset)) }

// lineText returns a line without the space around it, or "" if the file has no such line.
func (l layout) lineText(line int) string {
	if line < 0 || line >= l.LineCount() {
		return ""
	}
	return strings.TrimSpace(l.Slice(l.Line(line)))
}

func (l layout) isBlank(line int) bool { return l.lineText(line) == "" }

func (l layout) indentAt(offset int) string { return leadingSpace(l.Slice(l.lineAt(offset))) }

func (l layout) startsLine(offset int) bool {
	return l.lineAt(offset).Start+len(l.indentAt(offset)) >= offset
}

// lineEndAfter returns the end of the line if only comments follow offset on it.
func (l layout) lineEndAfter(offset int) (int, bool) {
	end := l.lineAt(offset).End
	rest := strings.TrimSpace(l.Text[min(offset, end):end])
	for strings.HasPrefix(rest, "/*") && strings.Contains(rest, "*/") {
		_, rest, _ = strings.Cut(rest, "*/")
		rest = strings.TrimSpace(rest)
	}
	return end, rest == "" || strings.HasPrefix(rest, "//") && !strings.HasSuffix(rest, `\`)
}

func insertion(offset int, text string) Edit {
	return Edit{source.Span{Start: offset, End: offset}, text}
}

func (l layout) editsFor(intent diag.Intent) []Edit {
	switch intent.Action {
	case diag.Replace:
		replacement := Edit{intent.Span, intent.Text}
		return append(l.realign(replacement), replacement)
	case diag.InsertAfter:
		return l.around(intent, nil, strings.FieldsFunc(intent.Text, isNewline))
	case diag.InsertBefore:
		return l.around(intent, strings.FieldsFunc(intent.Text, isNewline), nil)
	case diag.Enclose:
		return l.enclose(intent)
	case diag.Remove:
		return []Edit{{Span: l.withSurroundingSpace(intent.Span)}}
	default:
		return nil
	}
}

func isNewline(r rune) bool { return r == '\n' }

func eachAfter(separator string, statements []string) string {
	return strings.Join(append([]string{""}, statements...), separator)
}

// around puts statements before and after one, on lines of their own if it has a line to itself.
func (l layout) around(intent diag.Intent, before, after []string) (edits []Edit) {
	if len(before)+len(after) > 0 && l.sharesLineWithHead(intent) {
		return l.unfold(intent, before, after)
	}
	span := intent.Span
	lineEnd, endsLine := l.lineEndAfter(span.End)
	indent := l.indentAt(span.Start)
	ownLine := l.startsLine(span.Start)
	breakLine := l.newline + indent
	if !ownLine {
		breakLine = " "
	}
	if intent.Unbraced {
		edits = append(edits, l.openBrace(intent))
	}
	if len(before) > 0 {
		edits = append(edits, insertion(span.Start, strings.Join(before, breakLine)+breakLine))
	}
	// "a(); b();" at the end of a line can go on below, unless a brace of ours has to close there.
	if !endsLine || !ownLine && (intent.Unbraced ||
		!strings.HasSuffix(strings.TrimSpace(l.Text[l.lineAt(span.Start).Start:span.Start]), ";")) {
		lineEnd, breakLine = span.End, " "
	} else {
		breakLine = l.newline + indent
	}
	if len(after) > 0 {
		edits = append(edits, insertion(lineEnd, eachAfter(breakLine, after)))
	}
	if intent.Unbraced && breakLine == " " {
		edits = append(edits, insertion(lineEnd, " }"))
	} else if intent.Unbraced {
		edits = append(edits, l.closeBrace(lineEnd, l.headIndent(intent)))
	}
	return edits
}

func (l layout) enclose(intent diag.Intent) []Edit {
	span := intent.Span
	edits := l.around(intent, nil, nil)
	lineEnd, endsLine := l.lineEndAfter(span.End)
	if !endsLine || !l.startsLine(span.Start) {
		return slices.Insert(edits, min(1, len(edits)), insertion(span.Start, intent.Text+" { "), insertion(span.End, " }"))
	}
	indent, opening := l.indentAt(span.Start), " {"
	if l.braces().ownLine {
		opening = l.newline + indent + "{"
	}
	own := []Edit{insertion(span.Start, intent.Text+opening+l.newline+indent+l.unit())}
	for line := l.LineOf(span.Start) + 1; line <= l.LineOf(span.End); line++ {
		if text := l.lineText(line); text != "" && text[0] != '#' {
			own = append(own, insertion(l.Line(line).Start, l.unit()))
		}
	}
	return slices.Insert(edits, min(1, len(edits)), append(own, insertion(lineEnd, l.newline+indent+"}"))...)
}

// withSurroundingSpace widens a span over the space before it, and over its line if nothing else is there.
func (l layout) withSurroundingSpace(span source.Span) source.Span {
	line := l.lineAt(span.Start)
	if l.startsLine(span.Start) && strings.TrimSpace(l.Text[span.End:max(span.End, line.End)]) == "" {
		return source.Span{Start: line.Start, End: l.Line(l.LineOf(span.End) + 1).Start}
	}
	if !l.startsLine(span.Start) {
		span.Start = len(strings.TrimRight(l.Text[:span.Start], " \t"))
	}
	return span
}
