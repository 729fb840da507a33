package quickfix

import (
	"slices"
	"strings"
	"unicode"

	"cuda-lsp/analysis/source"
)

// longestCall bounds the search for a closing bracket, so that many fixes on one long line stay cheap.
const longestCall = 4 << 10

// realign moves the lines that are aligned with a bracket, when a replacement earlier on its line moves that.
func (l layout) realign(replacement Edit) (edits []Edit) {
	span, line := replacement.Span, l.LineOf(replacement.Span.Start)
	growth := columns(replacement.Text, 1) - columns(l.Slice(span), 1)
	if growth == 0 || span.End > l.Line(line).End || span.Start-l.Line(line).Start > longestCall || strings.Contains(replacement.Text, "\n") {
		return nil
	}
	moved := map[int]bool{}
	for _, brackets := range l.bracketsAcrossLines(span.End) {
		first, last := line+1, l.LineOf(brackets.End)
		for first <= last && moved[first] {
			first++
		}
		if first > last || !l.isAlignedWith(first, brackets.Start) {
			continue
		}
		aligned := l.indentAt(l.Line(first).Start)
		for next := first; next <= last; next++ {
			indent := l.indentAt(l.Line(next).Start)
			// A closing bracket may stand one column to the left, under the opening one.
			if moved[next] || l.isBlank(next) || len(indent) < len(aligned)-1 {
				continue
			}
			moved[next] = true
			if end := l.Line(next).Start + len(indent); growth > 0 {
				edits = append(edits, insertion(end, strings.Repeat(" ", growth)))
			} else if strings.HasSuffix(indent, strings.Repeat(" ", -growth)) {
				edits = append(edits, Edit{Span: source.Span{Start: end + growth, End: end}})
			}
		}
	}
	return edits
}

// isAlignedWith reports whether a line's code starts right under what follows a bracket, at any usual width of a tab.
func (l layout) isAlignedWith(line, bracket int) bool {
	above := l.lineAt(bracket)
	rest := l.Text[bracket+1 : above.End]
	if _, hangs := l.lineEndAfter(bracket + 1); hangs {
		return false
	}
	before, indent := l.Text[above.Start:bracket+1+len(leadingSpace(rest))], l.indentAt(l.Line(line).Start)
	return slices.ContainsFunc([]int{2, 4, 8}, func(tabWidth int) bool { return columns(before, tabWidth) == columns(indent, tabWidth) })
}

func columns(text string, tabWidth int) (count int) {
	for _, r := range text {
		if count++; r == '\t' {
			count += (tabWidth - count%tabWidth) % tabWidth
		}
	}
	return count
}

// bracketsAcrossLines returns the offsets of the brackets that open after from on its line and close on a later one,
// the inner first. It returns none if a literal spans lines there, as spaces would change it.
func (l layout) bracketsAcrossLines(from int) (pairs []source.Span) {
	lineEnd, text := l.lineAt(from).End, l.Text[:min(len(l.Text), from+longestCall)]
	var open []int
	for at := from; at < lineEnd || len(open) > 0; at++ {
		if at >= len(text) || strings.HasPrefix(text[at:], `R"`) {
			return nil
		}
		switch c, rest := text[at], text[at+1:]; {
		case c == '(' || c == '[' || c == '{':
			open = append(open, at)
		case (c == ')' || c == ']' || c == '}') && len(open) > 0:
			if start := open[len(open)-1]; start < lineEnd && at > lineEnd {
				pairs = append(pairs, source.Span{Start: start, End: at})
			}
			open = open[:len(open)-1]
		case c == '/' && strings.HasPrefix(rest, "/"):
			at = l.lineAt(at).End
		case c == '/' && strings.HasPrefix(rest, "*"):
			comment, _, _ := strings.Cut(rest[1:], "*/")
			at += len(comment) + len("*/") + 1
		case c == '"' || c == '\'' && (at == 0 || !unicode.IsDigit(rune(text[at-1]))):
			if at = l.literalEnd(at); at < 0 {
				return nil
			}
		}
	}
	return pairs
}

// literalEnd returns the offset of the quote that closes the one at start, or -1 if its line has none.
func (l layout) literalEnd(start int) int {
	for at, end := start+1, l.lineAt(start).End; at < end; at++ {
		if l.Text[at] == l.Text[start] {
			return at
		}
		if l.Text[at] == '\\' {
			at++
		}
	}
	return -1
}
