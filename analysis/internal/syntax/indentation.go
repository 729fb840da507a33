package syntax

import "strings"

// bodyEndByIndentation confines a missing or surplus brace to the function that holds it.
func (s *splitter) bodyEndByIndentation(start, open int) (last int, finished bool) {
	margin, depth := s.indentation(start), 0
	for i := open; i < len(s.list); i++ {
		tok := s.list[i]
		outdented := i > open && tok.startsALine && s.indentation(i) <= margin
		switch {
		case tok.char == '{':
			depth++
		case tok.char == '}':
			depth--
			if outdented || depth == 0 && (s.indentation(i+1) <= margin && (s.char(i+1) != '}' || !tok.startsALine) || i+1 == len(s.list)) {
				return i, depth == 0
			}
		case outdented && s.startsDefinition(i):
			return i - 1, false
		}
	}
	return len(s.list) - 1, false
}

// startsDefinition reports whether the line at token i looks like the start of a function, class or namespace.
func (s *splitter) startsDefinition(i int) bool {
	if word := s.word(i); word == "template" || word == "namespace" || word == "class" || wordFlags[word]&(Global|Device|Host) != 0 {
		return true
	}
	if s.class(i) == statementWord {
		return false
	}
	open := i
	for s.isName(open) || s.charIn(open, "*&~<>") || s.word(open) == "::" {
		open++
	}
	if s.char(open) == '(' && open > i+1 {
		open = s.parenthesesEnd(open) + 1
		return s.charIn(open, "{:") || s.word(open) == "const"
	}
	return s.char(open) == '{' && s.class(i) == classKey
}

// indentation is the width of the white space that starts the line of token i.
func (s *splitter) indentation(i int) int {
	for i > 0 && !s.at(i).startsALine {
		i--
	}
	before := s.text[:s.at(i).start]
	return len(before) - len(strings.TrimRight(before, " \t"))
}
