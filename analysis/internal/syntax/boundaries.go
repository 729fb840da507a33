package syntax

import "strings"

// These tell, from the tokens kept so far, whether a directive stands between two statements.

// lookBack bounds each search, so that a file of nothing but directives stays linear.
const lookBack = 256

// codeBefore returns the last code token before i, or absent.
func (s *selector) codeBefore(i int) int {
	for j := i - 1; j >= max(0, i-lookBack); j-- {
		if kind := s.list[j].kind; kind != tokEnd && kind < tokDirective {
			return j
		}
	}
	return absent
}

// beforeParentheses returns the token before the '(' that a ')' closes, or absent.
func (s *selector) beforeParentheses(closing int) int {
	depth := 0
	for i := closing; i != absent && i > closing-lookBack; i = s.codeBefore(i) {
		switch s.char(i) {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return s.codeBefore(i)
			}
		}
	}
	return absent
}

func (s *selector) endsStatement(i int) bool { return i == absent || s.charIn(i, ";{}:") }

// beforeMacros passes back over the macros that stand on lines of their own, with no semicolon.
func (s *selector) beforeMacros(last int) int {
	const most = 16
	for range most {
		name := last
		if s.char(last) == ')' {
			name = s.beforeParentheses(last)
		}
		word := s.word(name)
		headsStatement := strings.Contains(word, "LOOP") || strings.Contains(word, "FOR") || strings.HasPrefix(word, "IF")
		if !s.isName(name) || !IsMacroStyle(word) || !s.at(name).startsALine || headsStatement {
			break
		}
		last = s.codeBefore(name)
	}
	return last
}

func (s *selector) atStatementStart() bool {
	last := s.codeBefore(len(s.list))
	// "{ A" may as well be the start of a list's first element.
	before := s.beforeMacros(last)
	return s.endsStatement(last) || s.endsStatement(before) && (s.char(last) == ')' || s.char(s.codeBefore(before)) != '=')
}

// afterHead reports whether the body of an if, an else or a loop is due.
func (s *selector) afterHead() bool {
	last := s.codeBefore(len(s.list))
	if s.char(last) != ')' {
		return s.word(last) == "else"
	}
	keyword := s.word(s.beforeParentheses(last))
	return keyword == "if" || keyword == "for" || keyword == "while" || keyword == "constexpr"
}

// areWholeStatements reports whether the tokens from start on, whose brackets balance, are statements or nothing.
func (s *selector) areWholeStatements(start int) bool {
	last := s.codeBefore(len(s.list))
	if s.word(start) == "else" {
		return false
	}
	if last < start || s.charIn(last, ";}") {
		return true
	}
	// A macro alone may be a type or the head of a function, unless it wraps a call.
	before := s.beforeMacros(last)
	wrapsCall := before < start && s.char(last) == ')' && s.char(last-1) == ')'
	return wrapsCall || before >= start && s.charIn(before, ";}")
}

// isOneStatement reports whether the tokens from start on are one block, or one statement with no other inside it.
func (s *selector) isOneStatement(start int) bool {
	last := len(s.list) - 1
	if s.char(start) == '{' {
		return s.closer(start) == last
	}
	if word := s.word(start); statementOpeners[word] && word != "return" {
		return false
	}
	for i := start; i < last; i++ {
		if s.char(i) == ';' || s.kind(i) >= tokDirective {
			return false
		}
	}
	return start <= last && s.char(last) == ';'
}
