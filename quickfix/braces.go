package quickfix

import (
	"regexp"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// braceStyle is where a file puts the braces of an if, else or loop.
type braceStyle struct {
	// ownLine: an opening brace has a line to itself. joinsElse: "} else".
	ownLine, joinsElse bool
}

var (
	startsHead = regexp.MustCompile(`^(?:\}\s*)?(?:if|else|for|while)\b`)
	startsElse = regexp.MustCompile(`^else\b`)
)

// findBraceStyle goes by the majority.
func (l layout) findBraceStyle() braceStyle {
	const enough = 2000
	ownLine, joinsElse := 0, 0
	for line := range min(l.LineCount(), enough) {
		text, below := l.lineText(line), l.lineText(line+1)
		if isHead := startsHead.MatchString(text); isHead && below == "{" {
			ownLine++
		} else if isHead && strings.HasSuffix(text, "{") {
			ownLine--
		}
		if strings.HasPrefix(text, "} else") {
			joinsElse++
		} else if text == "}" && startsElse.MatchString(below) {
			joinsElse--
		}
	}
	return braceStyle{ownLine: ownLine > 0, joinsElse: ownLine <= 0 && joinsElse >= 0}
}

// openBrace returns the edit that opens a block for an unbraced statement.
func (l layout) openBrace(intent diag.Intent) Edit {
	start := intent.Span.Start
	gap, statement := l.directivesIn(source.Span{Start: intent.HeadEnd, End: start}), l.directivesIn(intent.Span)
	// A brace must not part a pragma from its statement, nor open in a branch that the statement leaves.
	staysWithHead := gap.pragma && gap.balanced || !statement.balanced
	switch {
	case staysWithHead, !gap.any && (!l.startsLine(start) || !l.braces().ownLine):
		return insertion(intent.HeadEnd, " {")
	case l.startsLine(start):
		return insertion(l.lineAt(start).Start, l.headIndent(intent)+"{"+l.newline)
	default:
		return insertion(start, "{ ")
	}
}

// closeBrace returns the edit that ends a block whose last line ends at lineEnd.
func (l layout) closeBrace(lineEnd int, indent string) Edit {
	next := l.LineOf(lineEnd) + 1
	if start := l.Line(next).Start; startsElse.MatchString(l.lineText(next)) && l.indentAt(start) == indent && l.braces().joinsElse {
		return insertion(start+len(indent), "} ")
	}
	return insertion(lineEnd, l.newline+indent+"}")
}

// headIndent is the indentation of the if or loop that holds an unbraced statement, whose head may fill several lines.
func (l layout) headIndent(intent diag.Intent) string {
	indent, bodyIndent := l.indentAt(intent.HeadEnd), l.indentAt(intent.Span.Start)
	if len(indent) < len(bodyIndent) || indent == bodyIndent && startsHead.MatchString(l.lineText(l.LineOf(intent.HeadEnd))) {
		return indent
	}
	return strings.TrimSuffix(bodyIndent, l.unit())
}

// sharesLineWithHead reports whether a line is just an if, else or loop and its unbraced statement.
func (l layout) sharesLineWithHead(intent diag.Intent) bool {
	if _, endsLine := l.lineEndAfter(intent.Span.End); !intent.Unbraced || !endsLine || l.LineOf(intent.HeadEnd) != l.LineOf(intent.Span.End) {
		return false
	}
	head := strings.TrimSpace(l.Text[l.lineAt(intent.HeadEnd).Start:intent.HeadEnd])
	holdsStatement := strings.Contains(head, "{") || strings.Contains(head, ";") && !strings.HasPrefix(head, "for")
	return startsHead.MatchString(head) && !holdsStatement && strings.TrimSpace(l.Text[intent.HeadEnd:intent.Span.Start]) == ""
}

// unfold gives such a statement, and the ones before and after it, a block with a line for each.
func (l layout) unfold(intent diag.Intent, before, after []string) []Edit {
	indent := l.indentAt(intent.HeadEnd)
	breakLine := l.newline + indent + l.unit()
	opening := " {"
	if l.braces().ownLine {
		opening = l.newline + indent + "{"
	}
	lineEnd, _ := l.lineEndAfter(intent.Span.End)
	return []Edit{
		{source.Span{Start: intent.HeadEnd, End: intent.Span.Start}, opening + eachAfter(breakLine, before) + breakLine},
		insertion(lineEnd, eachAfter(breakLine, after)),
		l.closeBrace(lineEnd, indent),
	}
}

// directives tells of the preprocessor lines in some text.
type directives struct {
	any, pragma bool
	// balanced: the text ends in the branch in which it starts.
	balanced bool
}

func (l layout) directivesIn(span source.Span) (found directives) {
	depth, leaves := 0, false
	for line := l.LineOf(span.Start) + 1; line <= l.LineOf(span.End); line++ {
		name, isDirective := strings.CutPrefix(l.lineText(line), "#")
		if !isDirective {
			continue
		}
		found.any = true
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(name, "pragma"):
			found.pragma = true
		case strings.HasPrefix(name, "if"):
			depth++
		case strings.HasPrefix(name, "el"):
			leaves = leaves || depth == 0
		case strings.HasPrefix(name, "endif"):
			leaves = leaves || depth == 0
			depth--
		}
	}
	found.balanced = depth == 0 && !leaves
	return found
}
