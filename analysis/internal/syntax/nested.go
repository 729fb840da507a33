package syntax

import (
	"slices"
	"strings"
)

// Functions hide in other declarations: as lambdas in initialisers, and in the arguments and bodies of macros.
// Each becomes a declaration of its own, flagged Nested, after the one that holds it.

// deepestNested bounds the declarations inside one another, each of which reads its text again.
const deepestNested = 8

// addNested adds the functions in the tokens [start, end) of a declaration, outside any body of its own.
func (s *splitter) addNested(start, end int) {
	if s.nesting == deepestNested || end <= start || !slices.ContainsFunc(s.list[start:end-1], func(tok token) bool { return tok.char == ';' }) {
		return
	}
	inner := &splitter{tokens: tokens{text: s.text, list: s.list[start:end]}, outline: s.outline, scopes: []scope{s.scope()}, nesting: s.nesting + 1}
	if !inner.isName(0) || inner.char(1) != '(' {
		inner.addLambdas(0, len(inner.list))
		return
	}
	closing := inner.closer(1)
	inner.split(2, closing, inner.angleEnd, inner.addArgument)
	inner.addLambdas(closing, len(inner.list))
}

// addArgument adds the functions in one argument of a macro.
func (s *splitter) addArgument(start, end int) {
	switch {
	case s.char(start) == '{' && s.closer(start) == end-1 && s.holdsStatements(start):
		s.addClosure(start, start, start, 0)
	case s.definesFunctions(start, end):
		(&splitter{tokens: tokens{text: s.text, list: s.list[start:end]}, outline: s.outline, scopes: []scope{s.scope()}, nesting: s.nesting}).declarations()
	default:
		s.addLambdas(start, end)
	}
}

// definesFunctions reports whether the tokens are declarations, of which the first with a body is a function, class or namespace.
func (t *tokens) definesFunctions(start, end int) bool {
	head, isDefinition := start, false
	for i := start; i < end; i++ {
		switch word := t.word(i); {
		case word == "{":
			return isDefinition
		case word == ";":
			head, isDefinition = i+1, false
		case statementOpeners[word] || word == "case" || word == "[" && t.char(i+1) != '[' && t.word(i-1) != "operator":
			return false
		case word == "namespace" || word == "operator" || word == "extern" || t.class(i) == classKey:
			isDefinition = true
		case word == "(":
			// A function's name follows its type, which a macro that heads a block does not.
			hasType := i > head+1 && (t.isName(i-2) || t.charIn(i-2, "*&") || t.charIn(i-1, ">") || t.word(i-2) == "##" || t.word(i-2) == "::")
			isDefinition = isDefinition || hasType || strings.Contains(t.word(i-1), "TEST")
			i = t.closer(i)
		case word == "[":
			i = t.closer(i)
		}
	}
	return false
}

// addLambdas adds the outermost lambdas in the tokens [start, end).
func (s *splitter) addLambdas(start, end int) {
	for i := start; i < end; i++ {
		params, body, flags := s.lambdaAt(i, end)
		if body == 0 {
			continue
		}
		first := i
		if s.char(i-1) == '=' && s.isName(i-2) && s.char(s.closer(body)+1) == ';' {
			first = i - 2
		}
		i = s.addClosure(first, params, body, flags)
	}
}

// lambdaAt returns the tokens that open the parameters and the body of a lambda that starts at i; body is 0 if none does.
func (s *splitter) lambdaAt(i, end int) (params, body int, flags Flags) {
	subscripts := s.isName(i-1) || s.charIn(i-1, ")][")
	if s.char(i) != '[' || subscripts || s.char(i+1) == '[' {
		return 0, 0, 0
	}
	const longestHead = 256
	// Brackets that are never closed must not each be searched to the end.
	head := tokens{text: s.text, list: s.list[:min(end, i+longestHead)]}
	for body = head.closer(i) + 1; body < len(head.list) && !s.charIn(body, ";,=)}"); body++ {
		switch s.char(body) {
		case '{':
			if params == 0 {
				params = body
			}
			return params, body, flags
		case '(':
			if params == 0 {
				params = body
			}
			body = head.closer(body)
		case '<':
			body = head.angleEnd(body)
		}
		if flags |= wordFlags[s.word(body)] & (Device | Host); s.word(body) == "noexcept" {
			flags |= Noexcept
		}
	}
	return 0, 0, 0
}

// addClosure adds a function that has no head of the usual kind, and returns its last token.
func (s *splitter) addClosure(first, params, body int, flags Flags) int {
	offset, last := s.at(first).start, s.closer(body)
	d := &Decl{Kind: Function, Flags: flags | Closure, ParamsAt: s.at(params).start - offset, BodyAt: s.at(body).start - offset}
	if s.char(first+1) == '=' && s.isName(first) {
		d.Name = s.word(first)
	}
	s.add(d, first, last+1)
	return last
}

// addFunctionsOfMacro adds the functions that a macro's body defines. What they are called depends on its arguments.
func (o *Outline) addFunctionsOfMacro(macro *Decl, offset int) {
	body := macro.Text[macro.BodyAt:]
	if !strings.Contains(body, "{") {
		return
	}
	withBuffer(lexer{text: body, inMacro: true}, func(t tokens) {
		if !t.definesFunctions(0, len(t.list)) {
			return
		}
		defined := &Outline{}
		(&splitter{tokens: t, outline: defined, nesting: 1}).run(scope{})
		for _, d := range defined.Decls {
			if d.Kind == Function && defined.balanced {
				d.Name, d.Owner, d.Flags = "", "", d.Flags&^Member|InMacro
				o.Decls = append(o.Decls, Placed{d.Decl, offset + int(macro.BodyAt) + d.Offset})
			}
		}
	})
}
