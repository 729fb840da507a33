package syntax

import "strings"

// bareMacro masks a macro that stands with no semicolon, as a statement or as the head of one.
// It returns i if there is none.
func (m *masker) bareMacro(i, end int) int {
	if !m.isName(i) || m.class(i) != plainWord || m.word(i) == "decltype" {
		return i
	}
	name, next := m.word(i), i+1
	hasArgs := m.char(next) == '('
	if hasArgs {
		next = m.closer(next) + 1
	}
	heads := m.char(next) == '{' && next < end && (hasArgs || IsMacroStyle(name) && !m.isTemporary(next))
	stands := next >= end && !m.lenient || next < end && m.followsMacro(i, next, end)
	if !heads && !stands {
		return i
	}
	lower := strings.ToLower(name)
	switch {
	case stands && (strings.Contains(lower, "unroll") || strings.Contains(lower, "pragma")):
	case heads || hasArgs && next < end && (strings.Contains(lower, "loop") || strings.Contains(lower, "for")):
		m.emit("while(", i, i, m.leaf(MacroBlock, i, i))
		m.expression(i, next)
		m.put(")", next-1)
	case !hasArgs && !IsMacroStyle(name) && m.isDeclaredName(next, end):
		return i // a declaration broken after its type
	default:
		m.presumeMacro(i)
		m.expression(i, next)
		m.put(";", next-1)
	}
	return next
}

// presumeMacro notes that the code parses only if the name at token i is a macro.
func (m *masker) presumeMacro(i int) {
	if !IsMacroStyle(m.word(i)) {
		m.tree.Presumed = append(m.tree.Presumed, m.leaf(Name, i, i))
	}
}

// isTemporary tells "OP{}.run()" from a macro that heads a block.
func (m *masker) isTemporary(open int) bool {
	after := m.closer(open) + 1
	continues := m.char(after) == '.' || m.word(after) == "->" || m.charIn(after, "([") && !m.at(after).startsALine
	return continues && !m.holdsStatements(open)
}

// followsMacro reports whether token next starts a statement, and cannot go on with the name or call at token name.
func (m *masker) followsMacro(name, next, end int) bool {
	hasArgs, onNewLine := next > name+1, m.at(next).startsALine
	switch word := m.word(next); {
	case m.kind(next) >= tokIf:
		return true
	case m.isName(next):
		return spelledOperators[word] == "" && (hasArgs || onNewLine || m.class(next) == statementWord || word == m.word(name))
	case word == "*":
		return hasArgs && m.char(m.find(next, end, "=,?;")) == '='
	case !onNewLine:
		return false
	case word == "++" || word == "--":
		return m.isName(next + 1)
	case word == "::":
		return hasArgs
	case word == "(":
		return m.word(next+1) == "void" && m.char(next+2) == ')'
	}
	return false
}

// isDeclaredName reports whether token i, which follows a lone name, is a variable and not the start of a statement.
func (m *masker) isDeclaredName(i, end int) bool {
	if i >= end || !m.isName(i) || m.class(i) != plainWord {
		return false
	}
	if m.char(i+1) != '(' {
		return m.charIn(i+1, "=;,[{")
	}
	// "view(a, b)" is as well a call, unless the name goes on to be used as an object.
	const farthest = 2000
	for later := i + 1; later < min(end, i+farthest); later++ {
		if m.word(later) == m.word(i) && m.char(later+1) != '(' {
			return true
		}
	}
	return false
}

// arguments masks a list in parentheses or braces as the arguments of a call.
// A macro's arguments need not be expressions.
func (m *masker) arguments(open int) int {
	closing := m.closer(open)
	inBraces := m.char(open) == '{'
	m.put("(", open)
	if inBraces && m.isTable(open) {
		m.emit("0", open, closing, m.leaf(Opaque, open, closing))
	} else {
		m.splitArguments(open, func(start, end int) {
			if start == end && inBraces {
				return
			}
			if start > open+1 {
				m.put(",", start-1)
			}
			if inBraces && m.char(start) == '.' {
				start = min(end, m.find(start, end, "=")+1)
			}
			m.argument(start, end, open-1)
		})
	}
	m.put(")", closing)
	return closing + 1
}

// splitArguments cuts a list at its commas, but not at those inside a statement such as "int a, b;".
func (m *masker) splitArguments(open int, each func(start, end int)) {
	closing, from := m.closer(open), open+1
	semicolon := m.find(from, closing, ";")
	m.split(from, closing, m.templateEnd, func(_, end int) {
		inStatements := semicolon < end || m.startsDeclaration(from, end)
		for semicolon < end {
			semicolon = m.find(semicolon+1, closing, ";")
		}
		if !inStatements || semicolon == closing || m.charIn(end-1, ";}") {
			each(min(from, end), end)
			from = end + 1
		}
	})
}

func (m *masker) argument(start, end, callee int) {
	switch {
	case start == end || end == start+1 && (m.kind(start) == tokPunct || m.kind(start) == tokPair):
		if m.isName(callee) && m.char(callee-1) != '.' && m.word(callee-1) != "->" {
			m.presumeMacro(callee)
		} else if !m.lenient {
			m.fail()
		}
		m.emit("0", start, start, m.leaf(Opaque, start, start))
	case m.char(start) == '(' && m.closer(start) == end-1 && m.char(start+1) != '{' && m.areStatements(start+1, end-1),
		m.char(start) == '(' && m.closer(start) == end-1 && strings.HasSuffix(m.word(callee), "_TARGET") && m.char(start+1) == '{':
		m.statementsAsValue(start+1, end-1, "")
	case m.areStatements(start, end):
		m.statementsAsValue(start, end, "")
	case m.isName(callee) && m.char(start) == '<' && m.char(start+1) == '<' && !m.opensLaunch(start): // for the macro's stream
		m.presumeMacro(callee)
		m.expression(start+2, end)
	case m.typeArgument(start, end):
	case m.isName(callee) && m.startsDeclaration(start, end):
		m.presumeMacro(callee)
		m.statementsAsValue(start, end, "")
	default:
		m.expression(start, end)
	}
}

// typeArgument masks an argument if it can only be a type.
func (m *masker) typeArgument(start, end int) bool {
	if m.class(start) == plainWord && !m.charIn(end-1, "*&") {
		return false
	}
	typ, next := m.typeAt(start, end, 0)
	if typ == nil || next != end {
		return false
	}
	node := m.leaf(TypeName, start, end-1)
	node.Type = typ
	m.emit("0", start, end-1, node)
	return true
}

// startsDeclaration reports whether the tokens start with a type and a name, as no expression does.
func (m *masker) startsDeclaration(start, end int) bool {
	if end < start+2 || !m.isName(start) || m.class(start) == statementWord || m.class(start) == plainWord && m.charIn(start+1, "([.,+-*/") {
		return false
	}
	base, i := m.specifier(start, end, 0)
	if base == nil || spelledOperators[m.word(i)] != "" || base.Name == "__extension__" {
		return false
	}
	if isCertainType(base) {
		i = m.addIndirections(&Type{}, i, end)
	}
	return i < end && m.isName(i) && m.class(i) == plainWord && (i+1 == end || m.charIn(i+1, "=[,"))
}

var statementOpeners = map[string]bool{
	"if": true, "else": true, "for": true, "while": true, "do": true, "switch": true, "try": true,
	"return": true, "break": true, "continue": true, "goto": true,
}

// areStatements reports whether a macro's argument is statements or a block.
func (m *masker) areStatements(start, end int) bool {
	if start >= end {
		return false
	}
	return statementOpeners[m.word(start)] || m.find(start, end, ";") < end ||
		m.char(start) == '{' && m.closer(start) == end-1 && m.holdsStatements(start)
}

// holdsStatements tells a block from a list in braces.
func (t *tokens) holdsStatements(open int) bool {
	closing := t.closer(open)
	for i := open + 1; i < closing; i++ {
		switch {
		case t.char(i) == ';' || statementOpeners[t.word(i)]:
			return true
		case t.charIn(i, "(["), t.char(i) == '{' && t.char(i-1) != '{':
			i = t.closer(i) // the statements of a lambda are not the list's
		}
	}
	return false
}

// statementsAsValue masks statements that are given to a macro, or those of a GNU statement expression.
func (m *masker) statementsAsValue(start, end int, scope string) {
	node, lenient := m.leaf(Lambda, start, start), m.lenient
	node.Text, node.Scope, m.lenient = "block", scope, true
	m.emit("[]{", start, start, node)
	if m.word(start) == "else" {
		m.emit("if(0);", start, start, m.leaf(Opaque, start, start)) // its own if is before the macro
	}
	m.statements(start, end)
	m.put("}", end-1)
	m.lenient = lenient
}

// trailingMacroEnd returns the token after a macro that is an attribute of the variable before it, or i.
func (m *masker) trailingMacroEnd(i, end int) int {
	if i >= end || !m.isName(i) || !mayQualify(m.word(i)) || m.at(i).startsALine {
		return i
	}
	next := i + 1
	if m.char(next) == '(' {
		next = m.closer(next) + 1
	}
	if next == end || m.char(next) == '=' {
		return next
	}
	return i
}
