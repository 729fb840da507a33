package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cuda-lsp/analysis/source"
)

var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

// withBuffer lends the tokens of a text to use.
func withBuffer(l lexer, use func(tokens)) {
	const largestKept = 1 << 20
	buffer := tokenBuffers.Get().(*[]token)
	all := l.run(slices.Grow((*buffer)[:0], min(len(l.text)/3, largestKept)))
	use(all)
	if cap(all.list) <= largestKept {
		*buffer = all.list
		tokenBuffers.Put(buffer)
	}
}

// withTokens lends the tokens of the branches that are read.
func withTokens(l lexer, use func(*selector)) {
	withBuffer(l, func(all tokens) { use(selectBranches(all, source.Span{})) })
}

// ReadOutline splits a file into its declarations.
func ReadOutline(text string) *Outline {
	outline, _ := readOutline(text, scope{})
	outline.placement = outline.layout(text)
	return outline
}

func readOutline(text string, within scope) (outline *Outline, ragged bool) {
	outline = &Outline{}
	l := lexer{text: text}
	if strings.Contains(text, "NOLINT") {
		l.onComment = func(comment source.Span) {
			if strings.Contains(text[comment.Start:comment.End], "NOLINT") {
				outline.Notes = append(outline.Notes, comment)
			}
		}
	}
	withTokens(l, func(s *selector) {
		if outline.mostTokens = s.lexed; s.lexed >= MaxFileTokens {
			outline.Limit, outline.Notes = fmt.Sprintf("it is longer than the limit of %d tokens", MaxFileTokens), nil
			return
		}
		ragged, outline.parenthesesBalance = s.ragged, s.depth == 0
		outline.Branches, outline.Dropped = s.branches, s.droppedCode()
		code := outline.takeDirectives(s.tokens)
		guardEnd := outline.dropIncludeGuard(code)
		outline.findPrologue(code, guardEnd)
		(&splitter{tokens: code, outline: outline}).run(within)
	})
	slices.SortStableFunc(outline.Decls, func(a, b Placed) int { return cmp.Compare(a.Offset, b.Offset) })
	slices.SortStableFunc(outline.Branches, func(a, b Branch) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return outline, ragged
}

// takeDirectives records includes and macros, and returns the code around them.
func (o *Outline) takeDirectives(t tokens) tokens {
	code := t.list[:0]
	var afterString []bool // for each open brace
	for _, tok := range t.list {
		if tok.kind == tokDirective {
			o.readDirective(t.text[tok.start:tok.end], Include{
				Offset: int(tok.start), Enclosed: len(afterString) > 0, InExternC: len(afterString) > 0 && afterString[len(afterString)-1],
			})
		}
		if tok.kind >= tokDirective {
			continue
		}
		switch tok.char {
		case '{':
			afterString = append(afterString, len(code) > 0 && code[len(code)-1].kind == tokString)
		case '}':
			afterString = afterString[:max(0, len(afterString)-1)]
		}
		code = append(code, tok)
	}
	return tokens{text: t.text, list: code}
}

// readDirective is given the directive's place in the form of an Include with no name.
func (o *Outline) readDirective(text string, at Include) {
	name, rest := splitDirective(text)
	operand := strings.TrimSpace(text[rest:])
	switch {
	case operand == "":
	case name == "define":
		if macro := readMacro(text); macro != nil {
			o.Decls = append(o.Decls, Placed{macro, at.Offset})
			o.addFunctionsOfMacro(macro, at.Offset)
		}
	case name == "undef":
		o.Undefined = append(o.Undefined, Names(operand)...)
	case operand[0] == '"' || operand[0] == '<':
		if length := strings.IndexAny(operand[1:], `">`); length > 0 {
			at.Name, at.Angled = operand[1:1+length], operand[0] == '<'
			o.Includes = append(o.Includes, at)
		}
	}
}

func readMacro(text string) (macro *Decl) {
	withBuffer(lexer{text: text, inMacro: true}, func(t tokens) { macro = macroOf(&t) })
	return macro
}

func macroOf(t *tokens) *Decl {
	const name = 2 // after '#' and "define"
	if !t.isName(name) {
		return nil
	}
	macro := &Decl{Kind: Macro, Name: t.word(name), Text: t.text, NameAt: t.at(name).start}
	body := name + 1
	if t.char(body) == '(' && t.touches(name) {
		macro.Flags, macro.ParamsAt = FunctionLike, t.at(body).start
		for body < len(t.list) && t.char(body-1) != ')' {
			body++
		}
	}
	macro.BodyAt = t.at(body).start
	macro.summarize(t, body, len(t.list))
	return macro
}

// dropIncludeGuard returns where the guard's #define ends, or 0.
func (o *Outline) dropIncludeGuard(code tokens) int {
	if len(o.Decls) == 0 {
		return 0
	}
	define := o.Decls[0]
	// A header of macros alone has no code; its guard then holds a second macro, or it would be a mere default.
	first, last := o.Decls[min(1, len(o.Decls)-1)].Offset, o.Decls[len(o.Decls)-1].Offset
	if len(code.list) > 0 {
		first, last = int(code.at(0).start), int(code.list[len(code.list)-1].start)
	}
	for i, branch := range o.Branches {
		wrapsAll := branch.Span.Start < first && branch.Span.End > last
		if wrapsAll && branch.Span.Contains(define.Span()) && define.Offset < first && HasName(branch.Condition, define.Name) {
			o.Branches = slices.Delete(o.Branches, i, i+1)
			return define.Span().End
		}
	}
	return 0
}

func (o *Outline) findPrologue(code tokens, guardEnd int) {
	text, firstCode := code.text, int(code.at(0).start)
	after := guardEnd
	if once := strings.Index(text[:firstCode], "#pragma once"); once >= 0 {
		after = max(after, once+1)
	}
	o.Guarded = after > 0
	for _, include := range o.Includes {
		end := include.Offset + 1
		for _, branch := range o.Branches {
			// A branch ends with the directive that opens the next, so this runs on to the #endif.
			if branch.Span.Start < end && end <= branch.Span.End {
				end = branch.Span.End
			}
		}
		if end > firstCode {
			break
		}
		after = max(after, end)
		if len(o.Includes)*len(o.Branches) > 1<<24 {
			break
		}
	}
	if after > 0 {
		o.Prologue = nextLine(text, lexer{text: text}.directiveEnd(after))
		return
	}
	o.Prologue = afterLeadingComment(text)
}

func nextLine(text string, lineEnd int) int {
	if strings.HasPrefix(text[lineEnd:], "\r\n") {
		return lineEnd + 2
	}
	return min(len(text), lineEnd+1)
}

// afterLeadingComment passes the comments at the top of the file that a blank line sets apart from the code.
func afterLeadingComment(text string) int {
	after := len(text) - len(strings.TrimPrefix(text, source.BOM))
	for at := after; strings.HasPrefix(text[at:], "//") || strings.HasPrefix(text[at:], "/*"); {
		end := lexer{text: text}.commentEnd(at, true)
		if end == len(text) || text[end] != '\n' && text[end] != '\r' {
			break
		}
		if at = nextLine(text, end); strings.HasPrefix(text[at:], "\n") || strings.HasPrefix(text[at:], "\r") {
			after, at = at, len(text)-len(strings.TrimLeft(text[at:], "\r\n"))
		}
	}
	return after
}
