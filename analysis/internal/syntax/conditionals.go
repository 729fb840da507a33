package syntax

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/source"
)

// Branch is one live branch of a preprocessor conditional.
type Branch struct {
	Span source.Span
	// Condition is the directive that opens the conditional.
	Condition string
}

// splitDirective returns a directive's name and the offset of what follows it.
func splitDirective(text string) (name string, rest int) {
	start := 1
	for start < len(text) && (text[start] == ' ' || text[start] == '\t') {
		start++
	}
	end := start
	for end < len(text) && nameBytes[text[end]] {
		end++
	}
	return text[start:end], end
}

// directiveName returns the name of the directive that a line holds, or "".
func directiveName(line string) (name string) {
	if line = strings.TrimLeft(line, " \t"); strings.HasPrefix(line, "#") {
		name, _ = splitDirective(line)
	}
	return name
}

// constantCondition recognises conditions that need no macro's value, such as "0" or "0 && X".
func constantCondition(condition string) (value, known bool) {
	t := lexer{text: condition, inMacro: true}.run(nil)
	t.list = slices.DeleteFunc(t.list, func(tok token) bool { return tok.char == '(' || tok.char == ')' })
	switch t.word(0) {
	case "0", "false":
		return false, len(t.list) == 1 || t.word(1) == "&&" && !strings.Contains(condition, "||")
	case "1", "true":
		return true, len(t.list) == 1 || t.word(1) == "||"
	}
	return false, false
}

type conditional struct {
	condition string
	// markers are the places in the output of the directives that open the branches kept so far.
	markers     []int
	branchStart int
	textStart   int
	depth       int
	dead        bool // the current branch is never compiled
	decided     bool // an earlier branch is always compiled
	dropped     bool // the current branch's code is left out because it cannot follow the first
	structured  bool
	unbraced    bool // it is the body of an if, an else or a loop, so each branch must be one statement
}

// selector decides which code of a text is read. It keeps every branch of a conditional
// whose branches hold whole statements, and only the first live branch of any other.
type selector struct {
	tokens
	open     []conditional
	depth    int
	hidden   int // open conditionals whose current branch is dead
	dropping int
	branches []Branch
	// dropped are the tokens of live branches that are left out.
	dropped []token
	// leftOut is a branch to take for dead, and partial are those that do not hold whole statements.
	leftOut source.Span
	partial []source.Span
	// ragged is set if a conditional starts or ends outside the text.
	ragged bool
	// lexed counts the tokens of all branches.
	lexed int
}

func selectBranches(t tokens, leftOut source.Span) *selector {
	s := &selector{tokens: tokens{text: t.text, list: t.list[:0]}, lexed: len(t.list), leftOut: leftOut}
	for _, tok := range t.list {
		switch {
		case tok.kind == tokDirective:
			s.directive(tok)
		case s.hidden == 0 && s.dropping == 0:
			switch tok.char {
			case '{', '(':
				s.depth++
			case '}', ')':
				s.depth--
			}
			s.list = append(s.list, tok)
		case s.hidden == 0:
			s.dropped = append(s.dropped, tok)
		}
	}
	for len(s.open) > 0 {
		s.ragged = true
		s.open[len(s.open)-1].structured = false
		s.endif(s.at(-1))
	}
	s.list = slices.DeleteFunc(s.list, func(tok token) bool { return tok.kind == tokEnd })
	return s
}

func (s *selector) directive(tok token) {
	text := s.text[tok.start:tok.end]
	name, rest := splitDirective(text)
	switch name {
	case "if", "ifdef", "ifndef":
		unbraced := s.afterHead()
		s.open = append(s.open, conditional{condition: text, structured: unbraced || s.atStatementStart(), unbraced: unbraced})
		s.enter(tok, name, text[rest:])
	case "else", "elif", "elifdef", "elifndef":
		if len(s.open) == 0 {
			// The text starts inside the first branch.
			s.ragged = true
			s.open = append(s.open, conditional{decided: true, textStart: int(tok.start)})
		}
		s.leave(tok)
		s.enter(tok, name, text[rest:])
	case "endif":
		if len(s.open) == 0 {
			s.ragged = true
			return
		}
		s.endif(tok)
	case "define", "include", "undef":
		if s.hidden == 0 {
			s.list = append(s.list, tok)
		}
	}
}

func (s *selector) enter(tok token, name, condition string) {
	c := &s.open[len(s.open)-1]
	value, known := true, name == "else"
	if name == "if" || name == "elif" {
		value, known = constantCondition(condition)
	}
	if s.leftOut.End > 0 && s.leftOut.Start == int(tok.start) {
		value, known = false, true
	}
	c.dead = c.decided || known && !value
	c.decided = c.decided || known && value
	c.dropped = !c.dead && len(c.markers) > 0 && !c.structured
	c.textStart, c.depth = int(tok.start), s.depth
	switch {
	case c.dead:
		s.hidden++
	case c.dropped:
		s.dropping++
	case len(c.markers) == 0 && known:
		c.structured, c.condition = false, ""
	case s.hidden == 0 && s.dropping == 0:
		tok.kind, tok.unbraced = tokElif, c.unbraced
		if len(c.markers) == 0 {
			tok.kind = tokIf
		} else if known {
			tok.kind = tokElse
		}
		c.markers = append(c.markers, len(s.list))
		s.list = append(s.list, tok)
	}
	c.branchStart = len(s.list)
}

func (s *selector) leave(tok token) {
	c := &s.open[len(s.open)-1]
	if c.dead {
		s.hidden--
		return
	}
	if s.hidden == 0 && c.condition != "" {
		s.branches = append(s.branches, Branch{source.Span{Start: c.textStart, End: int(tok.end)}, c.condition})
	}
	if c.dropped {
		s.dropping--
		return
	}
	if s.depth == c.depth && (c.unbraced && s.isOneStatement(c.branchStart) || !c.unbraced && s.areWholeStatements(c.branchStart)) {
		return
	}
	if len(c.markers) < 2 {
		s.partial = append(s.partial, source.Span{Start: c.textStart, End: int(tok.end)})
		c.structured = false
		return
	}
	for i := c.branchStart; i < len(s.list); i++ {
		if kind := s.list[i].kind; kind != tokEnd && kind < tokDirective {
			s.dropped = append(s.dropped, s.list[i])
		}
		if s.list[i].kind != tokDirective {
			s.list[i].kind = tokEnd
		}
	}
	if s.depth = c.depth; c.unbraced {
		last := len(c.markers) - 1
		s.list[c.markers[last]].kind, c.markers = tokEnd, c.markers[:last]
	}
}

func (s *selector) endif(tok token) {
	s.leave(tok)
	c := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	if c.structured && len(c.markers) > 0 && (!c.unbraced || len(c.markers) > 1) {
		if !c.unbraced || s.kind(c.markers[len(c.markers)-1]) != tokElse {
			tok.kind, tok.unbraced = tokEndif, c.unbraced
			s.list = append(s.list, tok)
		}
		return
	}
	for _, marker := range c.markers {
		s.list[marker].kind = tokEnd
	}
}

// droppedCode joins the dropped tokens into spans that hold no directive.
func (s *selector) droppedCode() (spans []source.Span) {
	slices.SortFunc(s.dropped, func(a, b token) int { return int(a.start - b.start) })
	for _, tok := range s.dropped {
		if last := len(spans) - 1; last >= 0 && !strings.Contains(s.text[spans[last].End:tok.start], "#") {
			spans[last].End = int(tok.end)
		} else {
			spans = append(spans, source.Span{Start: int(tok.start), End: int(tok.end)})
		}
	}
	return spans
}

// suspects returns the branches that may cause a syntax error near an offset, the shortest first.
func (s *selector) suspects(offset int) []source.Span {
	spans := s.partial
	for _, branch := range s.branches {
		if branch.Span.Start <= offset && offset < branch.Span.End {
			spans = append(spans, branch.Span)
		}
	}
	// The brace that ends the function is no part of what may be left out.
	spans = slices.DeleteFunc(spans, func(span source.Span) bool { return span.End >= len(s.text) })
	slices.SortStableFunc(spans, func(a, b source.Span) int { return (a.End - a.Start) - (b.End - b.Start) })
	return slices.Compact(spans)
}
