package syntax

import "strings"

// masker rewrites a body into a skeleton that the C++ grammar reads in only one way.
// The grammar knows no CUDA, and without knowing which names are types it misreads much else:
// "dim3 b(X, Y)" as a function, "(a) * b" as a cast, "i < n && j > -1" as a template.
// So each name, literal, type and declared variable is read here and stands in the skeleton as a "0";
// tree-sitter then supplies statements, precedence and error recovery.
type masker struct {
	tokens
	tree *Tree
	// lenient lets the last statement go without its semicolon, as in a macro.
	lenient bool
	// inDefinition is set for a function that a macro defines.
	inDefinition bool
	skeleton
}

type skeleton struct {
	out    []byte
	pieces []piece // one for each byte of out
}

// piece is the source of a byte of the skeleton, and the node that it stands for, if any.
type piece struct {
	start, end int32
	atom       *Node
}

func (m *masker) emit(text string, first, last int, atom *Node) {
	p := piece{m.at(first).start, m.at(last).end, atom}
	m.out = append(m.out, text...)
	for range len(text) {
		m.pieces = append(m.pieces, p)
	}
}

// put writes text for token i.
func (m *masker) put(text string, i int) { m.emit(text, i, i, nil) }

// operand writes the stand-in for a node. The grammar wants a name before an assignment.
func (m *masker) operand(node *Node, first, next int) {
	text := "0 "
	if m.isAssignment(next) {
		text = "x "
	}
	m.emit(text, first, next-1, node)
}

// isAssignment reports whether an operator such as "=", "+=" or "<<=" starts at token i.
func (m *masker) isAssignment(i int) bool {
	word := m.word(i)
	shifts := word == "<" && m.word(i+1) == "<=" || word == ">" && m.word(i+1) == ">="
	return word == "=" || shifts || m.kind(i) == tokPair && word[1] == '=' && strings.IndexByte("=!<>", word[0]) < 0
}

func (m *masker) isTooLong() bool { return len(m.out) > 2*MaxFunctionTokens }

func (m *masker) fail() {
	if m.tree.Problem == "" {
		m.tree.Problem = DoesNotParse
		if len(m.pieces) > 0 {
			m.tree.At = m.pieces[len(m.pieces)-1].start
		}
	}
}

// find returns the first token in [start, end) outside brackets that is one of the characters, or end.
func (m *masker) find(start, end int, chars string) int {
	for i := start; i < end; i++ {
		if m.charIn(i, chars) {
			return i
		}
		if m.charIn(i, "([{") {
			i = m.closer(i)
		}
	}
	return end
}

func (m *masker) statements(start, end int) {
	for i := start; i < end && !m.isTooLong(); {
		i = max(i+1, m.statement(i, end))
	}
}

func (m *masker) block(open int) int {
	closing, lenient := m.closer(open), m.lenient
	m.lenient = false
	m.put("{", open)
	m.statements(open+1, closing)
	m.put("}", closing)
	m.lenient = lenient
	return closing + 1
}

// statement masks from token i up to the next place where a statement can start.
func (m *masker) statement(i, end int) int {
	if m.kind(i) >= tokIf {
		m.directive(i)
		return i + 1
	}
	if next := m.attributeEnd(i); next > i {
		return next
	}
	switch word := m.word(i); word {
	case "{":
		return m.block(i)
	case ";":
		m.put(";", i)
		return i + 1
	case "try":
		return m.try(i, end)
	case "else", "do", "break", "continue":
		m.put(word+" ", i)
		if i+1 == end && m.lenient {
			m.put(";", i)
		}
		return i + 1
	case "if", "while", "switch", "for":
		return m.control(i, end)
	case "catch":
		node := m.leaf(Catch, i, i)
		closing := m.closer(i + 1)
		node.Type, _ = m.specifier(i+2, closing, 1)
		m.emit("catch(...)", i, closing, node)
		return closing + 1
	case "case", "default":
		colon := m.find(i, end, ":")
		m.put(word+" ", i)
		m.expression(i+1, colon)
		m.put(":", colon)
		return colon + 1
	case "goto":
		m.emit("goto x", i, i+1, m.leaf(Goto, i, i+1))
		return m.terminate(m.find(i, end, ";"), end)
	case "return", "co_return":
		semicolon := m.find(i, end, ";")
		m.put("return ", i)
		m.expression(i+1, semicolon)
		return m.terminate(semicolon, end)
	case "typedef", "using", "namespace", "template":
		semicolon := m.find(i, end, ";")
		if name, typ := m.alias(i, semicolon); typ != nil {
			m.addAlias(name, typ)
		}
		m.emit(";", i, semicolon, nil)
		return semicolon + 1
	}
	return m.simpleStatement(i, end)
}

// addAlias notes a local typedef. Blocks are not told apart, so a name with two meanings has none that is known.
func (m *masker) addAlias(name string, typ *Type) {
	if m.tree.Aliases == nil {
		m.tree.Aliases = map[string]*Type{}
	}
	spelling := func(t *Type) string { return m.text[t.NameSpan.Start:t.NameSpan.End] }
	if earlier := m.tree.Aliases[name]; earlier != nil {
		if isSame := spelling(earlier) == spelling(typ) && earlier.Pointers == typ.Pointers && earlier.Dims == nil && typ.Dims == nil; !isSame {
			typ = &Type{Name: "?"}
		}
	}
	m.tree.Aliases[name] = typ
}

// directive masks a conditional as an if.
func (m *masker) directive(i int) {
	opening, closing := "{", "}"
	if m.at(i).unbraced {
		opening, closing = " ", ""
	}
	switch m.kind(i) {
	case tokIf, tokElif:
		if m.kind(i) == tokElif {
			m.put(closing+"else ", i)
		}
		m.emit("if(0)"+opening, i, i, m.leaf(Opaque, i, i))
	case tokElse:
		m.put(closing+"else"+opening, i)
	default:
		if m.at(i).unbraced {
			m.put("else;", i) // or it would take the else of the if around it
		} else if m.put("}", i); m.word(i+1) == "else" {
			m.emit("if(0);", i, i, m.leaf(Opaque, i, i)) // its own if is inside the conditional
		}
	}
}

// try supplies a handler where a macro stands for them.
func (m *masker) try(keyword, end int) int {
	m.put("try ", keyword)
	if keyword+1 >= end || m.char(keyword+1) != '{' {
		return keyword + 1
	}
	next := m.block(keyword + 1)
	if next < end && IsMacroStyle(m.word(next)) && m.isName(next) {
		m.put("catch(...){}", next-1)
	}
	return next
}

func (m *masker) terminate(semicolon, end int) int {
	if semicolon < end {
		m.put(";", semicolon)
		return semicolon + 1
	}
	if !m.lenient {
		m.fail()
	}
	m.put(";", end-1)
	return end
}

func (m *masker) control(keyword, end int) int {
	open := keyword + 1
	if m.isName(open) && m.char(open+1) == '(' { // constexpr
		open++
	}
	if m.char(open) != '(' {
		m.fail()
		return open
	}
	closing := m.closer(open)
	m.put(m.word(keyword)+"(", keyword)
	if colon := m.find(open+1, closing, ";?:"); m.word(keyword) == "for" && m.char(colon) == ':' {
		variable := m.leaf(Var, open+1, colon-1)
		if variable.Type, _ = m.typeAt(open+1, colon-1, 0); variable.Type == nil {
			variable.Type = &Type{Name: "?"}
		}
		m.emit("int x:", open+1, colon, variable)
		m.expression(colon+1, closing)
	} else {
		for from, first := open+1, true; from <= closing; first = false {
			semicolon := m.find(from, closing, ";")
			mayDeclare := first && (semicolon < closing || m.find(from, closing, "=") < closing)
			if !mayDeclare || !m.declaration(from, semicolon) {
				m.expression(from, semicolon)
			}
			if semicolon < closing {
				m.put(";", semicolon)
			}
			from = semicolon + 1
		}
	}
	m.put(")", closing)
	if closing+1 == end && m.lenient {
		m.put(";", closing)
	}
	return closing + 1
}

func (m *masker) simpleStatement(i, end int) int {
	if m.isName(i) && m.char(i+1) == ':' {
		m.emit("x:;", i, i+1, m.leaf(Label, i, i))
		return i + 2
	}
	if next := m.dynamicShared(i); next > i {
		return next
	}
	if next := m.bareMacro(i, end); next > i {
		return next
	}
	semicolon := m.find(i, end, ";")
	if !m.declaration(i, semicolon) {
		m.expression(i, semicolon)
	}
	return m.terminate(semicolon, end)
}

// declaration masks the tokens [start, end) if they declare variables, as the expression "x = 1, 0[2], 0(3)".
func (m *masker) declaration(start, end int) bool {
	if m.beginsExpression(start) {
		return false
	}
	base, i := m.localRecord(start, end)
	if base == nil {
		base, i = m.specifier(start, end, 0)
	} else if i == end {
		if isPlainEnum := m.word(start) == "enum" && m.class(start+1) != classKey; isPlainEnum {
			m.enumerators(start, end, "")
		}
		return true
	}
	if base == nil || !m.declares(base, i, end) || m.isProductInMacro(base, i, end) {
		return false
	}
	m.declarators(base, start, i, end)
	return true
}

// declarators masks those in the tokens [i, end) of a declaration that begins at first.
func (m *masker) declarators(base *Type, first, i, end int) {
	m.split(i, end, m.templateEnd, func(from, to int) {
		if from > i {
			m.put(",", from-1)
			first = from
		}
		m.declarator(base, first, from, to)
	})
}

// isProductInMacro recognises "#define AREA ROWS * COLUMNS", which has the shape of a declaration but for its semicolon.
func (m *masker) isProductInMacro(base *Type, operator, end int) bool {
	endsMacro := m.lenient && end == len(m.list)
	return endsMacro && m.charIn(operator, "*&") && !isCertainType(base) && m.find(operator, end, "=") == end
}

// beginsExpression recognises most statements that declare nothing, before any type is made of their first name.
func (m *masker) beginsExpression(i int) bool {
	if !m.isName(i) || m.class(i) != plainWord {
		return false
	}
	switch next := m.word(i + 1); next {
	case "(":
		return m.word(i) != "decltype" && !m.charIn(i+2, "*&")
	case "[":
		return m.char(i+2) != '['
	default:
		return next == "=" || next == "+=" || next == "->" || next == "." && m.char(i+2) != '.'
	}
}

// localRecord passes over a struct, union or enum that is defined in place.
func (m *masker) localRecord(start, end int) (*Type, int) {
	var flags Flags
	key := start
	for ; m.class(key) == qualifierWord; key++ {
		flags |= wordFlags[m.word(key)]
	}
	if m.class(key) != classKey {
		return nil, start
	}
	if open := m.find(key, end, "{="); m.char(open) == '{' {
		return &Type{Name: "?", Flags: flags}, m.closer(open) + 1
	}
	return nil, start
}

func (m *masker) declares(base *Type, i, end int) bool {
	logical := m.word(i) == "&&"
	i = m.addIndirections(&Type{}, i, end)
	switch {
	case i >= end:
		return false
	case m.char(i) == '[':
		return base.Name == "auto"
	case m.char(i) == '(':
		closing := m.closer(i)
		if !m.charIn(i+1, "*&") || !m.isName(closing-1) && !m.isName(i+2) || !m.charIn(closing+1, "[(") {
			return false
		}
		return wordClasses[base.Name] == builtinType || base.Flags != 0 || closing == i+3 && m.word(i-1) == base.Name
	case logical:
		return m.isName(i) && m.char(i+1) == '='
	}
	return m.isName(i) && m.class(i) == plainWord && (i+1 == end || m.charIn(i+1, "=,[({") || m.word(i+1) == "##" ||
		m.word(i+1) == "::" || m.class(i+1) == attributeWord || m.trailingMacroEnd(i+1, end) > i+1)
}

func (m *masker) declarator(base *Type, first, i, end int) *Node {
	variable := m.leaf(Var, first, end-1)
	variable.Type, i = m.indirections(base, i, end)
	var next int
	switch {
	case m.char(i) == '[': // a structured binding
		next, variable.Text = m.closer(i)+1, ""
	case m.char(i) == '(':
		variable.Text, variable.Type = m.word(m.find(i+1, m.closer(i), "[")-1), m.indirectArray(variable.Type, i, end)
		next = m.find(i, end, "=")
	case m.isName(i):
		var name *Node
		name, next = m.name(i, 0)
		variable.Text = name.Text
	default:
		m.fail()
		return variable
	}
	m.emit("x ", first, next-1, variable)
	// "x = 0, x" could begin a declaration in the grammar's eyes; a subscript or call of "x" could too.
	if m.char(next) != '=' {
		m.out[len(m.out)-2] = '0'
	}
	if after := m.attributeEnd(next); m.char(after) == '[' {
		next = after
	}
	for ; next < end && m.char(next) == '[' && m.char(next+1) != '['; next = m.closer(next) + 1 {
		m.subscript(next)
	}
	if after := max(m.attributeEnd(next), m.trailingMacroEnd(next, end)); after > next {
		if next = after; m.out[len(m.out)-2] == '0' && m.out[len(m.out)-1] == ' ' && m.char(next) == '=' {
			m.out[len(m.out)-2] = 'x'
		}
	}
	switch {
	case next >= end:
	case m.char(next) == '=':
		m.put("=", next)
		m.expression(next+1, end)
	case m.charIn(next, "({") && m.closer(next) == end-1:
		m.arguments(next)
	default:
		m.fail()
	}
	return variable
}
