package syntax

import (
	"slices"
	"strings"
)

// Outside functions a macro needs no semicolon, so these tell where one ends and what it stands for.

// startsAnew reports whether token i cannot go on with the head before it, which is then macros.
func (s *splitter) startsAnew(h head, i int) bool {
	followsMacro := IsMacroStyle(s.word(i-1)) && s.isName(i-1) || s.char(i-1) == ')' && h.params > 0 && IsMacroStyle(s.word(h.name))
	switch s.word(i) {
	case "namespace":
		return s.word(i-1) != "using"
	case "extern":
		return s.kind(i+1) == tokString && s.char(i+2) == '{'
	case "template":
		return followsMacro && h.flags&Template == 0
	}
	return s.char(i-1) == ')' && s.class(i) == classKey && followsMacro
}

// endsBranch reports whether only macros with no semicolon stand between token i and the next branch of a conditional.
func (s *splitter) endsBranch(i int) bool {
	const most = 16
	for last := i + most; i < last && s.isName(i) && s.at(i+1).startsALine && IsMacroStyle(s.word(i)); i++ {
		for line := range strings.FieldsFuncSeq(s.text[s.at(i).end:s.at(i+1).start], func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(directiveName(line), "el") {
				return true
			}
		}
	}
	return false
}

// givesCodeToMacro reports whether the parentheses end a declaration and hold statements, as no parameters do.
func (s *splitter) givesCodeToMacro(open, closing int) bool {
	ends := s.char(closing) == ')' && (s.charIn(closing+1, ";}") || closing+1 == len(s.list))
	return ends && slices.ContainsFunc(s.list[open:closing], func(tok token) bool { return tok.char == ';' })
}

// isClassOfMacro reports whether the braces in "FIXTURE(Name, ...) { ... };" hold methods and not statements.
func (s *splitter) isClassOfMacro(macro, open int) bool {
	if !IsMacroStyle(s.word(macro)) || s.word(macro) == s.scope().class || !s.isName(macro+2) {
		return false
	}
	closing := s.closer(open)
	body := open + 1
	for body < closing && s.char(body) != '{' {
		body++
	}
	followsParameters := s.char(body-1) == ')' || s.word(body-1) == "const" || s.word(body-1) == "override"
	return s.char(closing+1) == ';' && followsParameters && s.definesFunctions(open+1, closing)
}
