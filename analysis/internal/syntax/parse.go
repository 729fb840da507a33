package syntax

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"cuda-lsp/analysis/source"
)

// MaxFunctionTokens is the size in tokens above which a function is skipped. Tables in it do not count.
const MaxFunctionTokens = 200_000

// DoesNotParse is the problem of a function with a syntax error.
const DoesNotParse = "it does not parse"

// parseDecl parses a declaration. A branch that no build uses may have rotted, so a host function
// with a syntax error is tried again without the branches that may hold it.
func parseDecl(d *Decl) *Tree {
	const mostRetries = 3
	tree, suspects := parseWithout(d, source.Span{})
	if d.Kind != Function || d.Is(Global|Device|Unfinished) || tree.OverLimit {
		return tree
	}
	for _, branch := range suspects[:min(len(suspects), mostRetries)] {
		if retried, _ := parseWithout(d, branch); retried.Problem == "" {
			return retried
		}
	}
	return tree
}

// parseWithout takes one branch for dead. If the rest does not parse, it returns the branches that may be to blame.
func parseWithout(d *Decl, leftOut source.Span) (tree *Tree, suspects []source.Span) {
	tree = &Tree{LeftOut: leftOut}
	withBuffer(d.lexer(), func(all tokens) {
		s := selectBranches(all, leftOut)
		m := &masker{tokens: s.tokens, tree: tree, lenient: d.Kind != Function, inDefinition: d.Is(InMacro)}
		if m.declared(d); tree.Problem != "" {
			suspects = s.suspects(int(tree.At))
		}
	})
	if tree.Body == nil {
		tree.Body = &Node{Kind: Block}
	}
	if d.Is(Unfinished) && tree.Problem == "" {
		tree.Problem = DoesNotParse
	}
	return tree, suspects
}

func (m *masker) declared(d *Decl) {
	if m.pairBrackets(); m.tree.OverLimit {
		return
	}
	switch d.Kind {
	case Function, Prototype:
		m.function(d)
	case Macro:
		m.macro(d)
	case Alias:
		_, m.tree.Result = m.alias(0, len(m.list)-1)
	case Enum:
		m.parseBody(func() { m.enumerators(0, len(m.list), ";") })
	case Variable:
		m.parseBody(func() { m.variables(d) })
	case Record, OtherDecl:
	}
}

func (m *masker) variables(d *Decl) {
	if d.TypeName == "" {
		m.statements(0, len(m.list))
		return
	}
	semicolon := len(m.list) - 1
	m.declarators(&Type{Name: d.TypeName}, 0, 0, semicolon)
	m.terminate(semicolon, len(m.list))
}

// pairBrackets drops directives and brackets that have no partner, and closes open braces at the end.
func (m *masker) pairBrackets() {
	var open []int
	drop := func(i int) {
		m.list[i].kind = tokEnd
		m.fail()
	}
	for i, tok := range m.list {
		switch tok.char {
		case '(', '[', '{':
			if open = append(open, i); len(open) > MaxNesting {
				m.tree.Problem, m.tree.OverLimit = nestingLimit, true
				return
			}
		case ')', ']', '}':
			for ; tok.char == '}' && len(open) > 0 && m.char(open[len(open)-1]) != '{'; open = open[:len(open)-1] {
				drop(open[len(open)-1])
			}
			if len(open) > 0 && closingOf(m.char(open[len(open)-1])) == tok.char {
				open = open[:len(open)-1]
			} else {
				drop(i)
			}
		}
	}
	for _, i := range open {
		if m.fail(); m.char(i) == '{' {
			m.list = append(m.list, token{start: m.at(-1).start, end: m.at(-1).end, kind: tokPunct, char: '}'})
		} else {
			drop(i)
		}
	}
	m.list = slices.DeleteFunc(m.list, func(tok token) bool { return tok.kind == tokEnd || tok.kind == tokDirective })
	m.partners, open = make([]int32, len(m.list)), open[:0]
	for i, tok := range m.list {
		switch tok.char {
		case '(', '[', '{':
			open = append(open, i)
		case ')', ']', '}':
			m.partners[open[len(open)-1]], open = int32(i), open[:len(open)-1]
		}
	}
}

func (m *masker) tokenAt(offset int32) int {
	return sort.Search(len(m.list), func(i int) bool { return m.list[i].start >= offset })
}

func (m *masker) function(d *Decl) {
	tree, start := m.tree, 0
	for m.word(start) == "template" && m.char(start+1) == '<' {
		closing := m.angleEnd(start + 1)
		tree.TemplateParams, _ = m.parameters(start+1, closing)
		start = closing + 1
	}
	name, open := m.tokenAt(d.NameAt), m.tokenAt(d.ParamsAt)
	if m.word(name-1) == "::" {
		name -= 2
	}
	if d.Is(Closure) {
		tree.Result = &Type{Name: "auto"}
	} else if !d.Is(Constructor | Destructor) {
		tree.Result, _ = m.typeAt(start, name, 1)
	}
	if tree.ParamsEnd = d.ParamsAt; m.char(open) == '(' {
		tree.Params, tree.Variadic = m.parameters(open, m.closer(open))
		tree.ParamsEnd = m.at(m.closer(open)).start
	}
	for i := start; i < name; i++ {
		if m.char(i+1) == '(' {
			m.kernelAttribute(i)
		}
	}
	if d.Kind != Function {
		return
	}
	body := m.tokenAt(d.BodyAt)
	if d.Is(Constructor) && !d.Is(Device) {
		tree.Initializers = m.initializers(m.find(open, body, ":")+1, body)
	}
	if m.word(body-1) == "try" {
		m.parseBody(func() { m.statements(body-1, len(m.list)) })
		return
	}
	m.parseBody(func() { m.statements(body+1, m.closer(body)) })
	if m.closer(body) != len(m.list)-1 {
		m.fail()
	}
	if tree.Body != nil {
		tree.Body.Start, tree.Body.End = d.BodyAt, int32(len(d.Text))
	}
}

// initializers parses a constructor's list apart from its body, which is still read if the list is not understood.
func (m *masker) initializers(start, end int) (entries []*Node) {
	if start >= end {
		return nil
	}
	apart := *m
	apart.tree = &Tree{}
	block := apart.parse(func() {
		apart.split(start, end, apart.templateEnd, func(from, to int) {
			if apart.isName(from) && apart.charIn(from+1, "({") {
				apart.expression(from, to)
				apart.put(";", to-1)
			}
		})
	})
	if block == nil || apart.tree.Problem != "" {
		return nil
	}
	for _, statement := range block.Kids {
		if entry := statement.Kid(0); entry.Is(Call) && entry.Kids[0].Is(Name) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (m *masker) kernelAttribute(word int) {
	first := word + 2
	switch m.word(word) {
	case "__launch_bounds__":
		m.tree.LaunchBounds = m.parseExpression(func() { m.expression(first, m.find(first, m.closer(word+1), ",")) })
	case "__cluster_dims__":
		m.tree.ClusterDims = m.tuple(word + 1)
	case "__block_size__":
		m.tree.BlockSize = m.tuple(first)
		if comma := m.closer(first) + 1; m.char(comma) == ',' {
			m.tree.ClusterSize = m.tuple(comma + 1)
		}
	}
}

// tuple parses "(x, y, z)". If a macro stands for it, the List is empty.
func (m *masker) tuple(open int) *Node {
	if m.char(open) != '(' {
		return &Node{Kind: List}
	}
	return m.parseExpression(func() { m.braceList(m.leaf(List, open, m.closer(open)), open) })
}

func (m *masker) parseExpression(mask func()) *Node {
	return m.parse(func() {
		mask()
		m.put(";", 0)
	}).Kid(0).Kid(0)
}

func (m *masker) macro(d *Decl) {
	body := m.tokenAt(d.BodyAt)
	for i := m.tokenAt(d.ParamsAt); d.Is(FunctionLike) && i < body; i++ {
		if m.isName(i) {
			m.tree.Params = append(m.tree.Params, m.leaf(Var, i, i))
		} else if m.char(i) == '.' && !m.tree.Variadic {
			if m.tree.Variadic = true; !m.isName(i - 1) {
				m.tree.Params = append(m.tree.Params, &Node{Kind: Var, Text: "__VA_ARGS__"})
			}
		}
	}
	if typ, next := m.typeAt(body, len(m.list), 0); typ != nil && next == len(m.list) {
		if m.tree.Result = typ; isCertainType(typ) {
			return
		}
	}
	// Most macros are one number, and need no parser.
	if body == len(m.list)-1 && m.kind(body) == tokNumber {
		m.tree.Body = m.leaf(Block, body, body).adopt(m.leaf(Expression, body, body).adopt(m.leaf(Number, body, body)))
	} else if body < len(m.list) {
		m.parseBody(func() { m.statements(body, len(m.list)) })
	}
}

func (m *masker) parseBody(mask func()) { m.tree.Body = m.parse(mask) }

var skeletonBuffers = sync.Pool{New: func() any { return new(skeleton) }}

// parse returns the Block of the statements that mask writes, or nil if they pass a limit.
func (m *masker) parse(mask func()) *Node {
	buffers := skeletonBuffers.Get().(*skeleton)
	m.skeleton = *buffers
	defer func() {
		clear(m.pieces)
		buffers.out, buffers.pieces = m.out[:0], m.pieces[:0]
		skeletonBuffers.Put(buffers)
		m.skeleton = skeleton{}
	}()
	m.put(skeletonHead, 0)
	mask()
	m.put("}", len(m.list)-1)
	if m.isTooLong() {
		m.tree.Problem, m.tree.OverLimit = fmt.Sprintf("it is longer than the limit of %d tokens", MaxFunctionTokens), true
		return nil
	}
	cst, limit := parseSkeleton(m.out)
	if limit != "" {
		m.tree.Problem, m.tree.OverLimit = limit, true
		return nil
	}
	return (&lowerer{masker: m, cst: cst}).body()
}
