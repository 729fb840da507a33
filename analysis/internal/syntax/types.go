package syntax

import (
	"strings"
)

// leaf makes a node of the tokens from first to last.
func (t *tokens) leaf(kind Kind, first, last int) *Node {
	return &Node{Kind: kind, Start: t.at(first).start, End: max(t.at(first).start, t.at(last).end), Text: t.word(last)}
}

// split cuts the tokens [start, end) at the commas outside brackets and template arguments.
func (t *tokens) split(start, end int, templateEnd func(open int) int, each func(start, end int)) {
	from := start
	for i := start; i < end; i++ {
		switch t.char(i) {
		case '(', '[', '{':
			i = t.closer(i)
		case '<':
			if t.opensLaunch(i) {
				i = max(i+2, t.launchEnd(i, end)+2)
			} else if t.char(i-1) == ']' && t.char(t.angleEnd(i)+1) == '(' && (t.class(i+1) != plainWord || t.isName(i+1) && t.isName(i+2)) {
				i = t.angleEnd(i) // a lambda's template parameters
			} else if t.isName(i - 1) {
				i = max(i, templateEnd(i))
			}
		case ',':
			each(from, i)
			from = i + 1
		}
	}
	if start < end {
		each(min(from, end), end)
	}
}

// launchEnd returns the first '>' of the ">>>" that closes the launch at open, or -1.
func (t *tokens) launchEnd(open, end int) int {
	for i := open + 3; i < end && t.char(i) != ';'; i++ {
		if t.charIn(i, "([{") {
			i = t.closer(i)
		} else if t.char(i) == '>' && t.char(i+1) == '>' && t.char(i+2) == '>' && t.char(i+3) != '>' {
			return i
		}
	}
	return -1
}

// templateEnd returns the '>' that closes template arguments at open inside an expression,
// or -1 if that '<' is a comparison or a shift.
func (t *tokens) templateEnd(open int) int {
	if t.char(open) != '<' || t.char(open+1) == '<' || t.word(open+1) == "<=" {
		return -1
	}
	const longest = 600
	depth, questions, hasComma, hasLogic := 0, 0, false, false
	for i := open; i < min(len(t.list), open+longest); i++ {
		switch word := t.word(i); word {
		case "(", "[", "{":
			i = t.closer(i)
		case ";", ")", "]", "}", "=", "+=", "-=":
			return -1
		case ",":
			hasComma = true
		case "&&", "&":
			hasLogic = hasLogic || !t.charIn(i+1, ">,")
		case "?":
			questions, hasLogic = questions+1, true
		case ":":
			if questions--; questions < 0 {
				return -1
			}
		case "||", "|", "^", "==", "!=", "<=", ">=", "and", "or":
			hasLogic = true
		case "<":
			if t.char(i+1) == '<' && t.touches(i) {
				i, hasLogic = i+1, true
			} else {
				depth++
			}
		case ">":
			if depth--; depth == 0 {
				if t.followsTemplate(open, i+1, hasComma, hasLogic) {
					return i
				}
				return -1
			}
		}
	}
	return -1
}

func (t *tokens) followsTemplate(open, next int, hasComma, hasLogic bool) bool {
	name := t.word(open - 1)
	switch {
	case isNamedCast(name) || t.word(open-2) == "template":
		return true
	case t.word(next) == "::" || t.charIn(next, "{;,)}?:=.") || t.opensLaunch(next) || next >= len(t.list):
		return true
	case t.charIn(next, "*&") && t.charIn(next+1, "*&)>,"): // no operand starts so
		return t.char(next+1) != '*' || t.charIn(next+2, ")>,")
	case t.char(next) == '>':
		endsLaunch := t.char(next+2) == '>' && t.char(next+3) == '('
		return endsLaunch || strings.HasSuffix(name, "_v") && !t.touches(next-1)
	case t.kind(next) == tokNumber || t.kind(next) == tokString || t.charIn(next, "-+!~"):
		return strings.HasSuffix(name, "_v")
	case !hasLogic || strings.HasSuffix(name, "_t") || strings.HasSuffix(name, "_v"):
		return true
	case t.char(next) == '(':
		return hasComma || t.charIn(open-2, ";{}") || t.word(open-2) == "::"
	}
	return t.kind(next) == tokPair || t.word(open-2) == "::" && t.touches(open-1)
}

// name reads a name with its qualifiers and template arguments, and returns the token after it.
func (t *tokens) name(start, depth int) (*Node, int) {
	node := &Node{Kind: Name, Start: t.at(start).start}
	i := start
	if t.word(i) == "::" {
		i++
	}
	for {
		if t.word(i) == "template" {
			i++
		}
		node.Scope, node.Text, node.Kids = node.Text, t.word(i), nil
		if node.Text == "decltype" && t.char(i+1) == '(' {
			i = t.closer(i + 1)
		}
		for t.word(i+1) == "##" {
			node.Kind, i = Opaque, i+2
		}
		i++
		if t.char(i) == '<' {
			end := t.templateEnd(i)
			if depth > 0 {
				end = t.angleEnd(i)
			}
			if end > i {
				node.adopt(t.templateArgs(i+1, end, depth)...)
				i = end + 1
			}
		}
		if t.word(i) != "::" || !t.isName(i+1) {
			node.End = t.at(i - 1).end
			return node, i
		}
		i++
	}
}

// templateArgs keeps numbers, names and types; any other argument is Opaque.
func (t *tokens) templateArgs(start, end, depth int) (args []*Node) {
	const deepest = 4
	if depth > deepest {
		return nil
	}
	t.split(start, end, t.angleEnd, func(start, end int) {
		arg := t.leaf(Opaque, start, end-1)
		if t.kind(start) == tokNumber && end == start+1 {
			arg.Kind = Number
		} else if typ, next := t.typeAt(start, end, depth+1); typ != nil && next == end {
			arg.Kind, arg.Type, arg.Text, arg.Scope = TypeName, typ, typ.Name, typ.Scope
		} else if formula := t.formula(start, end); formula != nil {
			arg = formula
		}
		args = append(args, arg)
	})
	return args
}

// formula reads a short template argument that only adds, subtracts, multiplies and divides names and numbers, or returns nil.
func (t *tokens) formula(start, end int) *Node {
	const longest = 32
	switch {
	case end <= start || end-start > longest:
		return nil
	case end == start+1 && t.kind(start) == tokNumber:
		return t.leaf(Number, start, start)
	case end == start+1 && t.isName(start):
		return t.leaf(Name, start, start)
	case t.char(start) == '(' && t.closer(start) == end-1:
		return t.formula(start+1, end-1)
	}
	operator := t.lastOutsideParentheses(start, end, "+-")
	if operator < 0 {
		operator = t.lastOutsideParentheses(start, end, "*/%")
	}
	if operator < 0 {
		return nil
	}
	left, right := t.formula(start, operator), t.formula(operator+1, end)
	if left == nil || right == nil {
		return nil
	}
	node := t.leaf(Binary, start, end-1)
	node.Text = t.word(operator)
	return node.adopt(left, right)
}

func (t *tokens) lastOutsideParentheses(start, end int, chars string) int {
	last := -1
	for i := start; i < end; i++ {
		if t.char(i) == '(' {
			i = t.closer(i)
		} else if t.charIn(i, chars) {
			last = i
		}
	}
	return last
}

// attributeEnd returns the token after the attribute at i, or i.
func (t *tokens) attributeEnd(i int) int {
	switch {
	case t.char(i) == '[' && t.char(i+1) == '[':
		return t.closer(i) + 1
	case t.char(i+1) == '(' && t.class(i) == attributeWord:
		return t.closer(i+1) + 1
	}
	return i
}

// specifier reads a type up to its first '*', '&' or declared name.
func (t *tokens) specifier(start, end, depth int) (*Type, int) {
	typ := &Type{}
	var builtin []string
	i := start
	for i < end {
		if next := t.attributeEnd(i); next > i {
			i = next
			continue
		}
		// A macro with arguments, such as ALIGN(16), is an attribute if more of the declaration follows it.
		if i > start && t.char(i+1) == '(' && t.isName(i) && mayQualify(t.word(i)) && t.closer(i+1)+1 < end && t.isName(t.closer(i+1)+1) {
			i = t.closer(i+1) + 1
			continue
		}
		class := t.class(i)
		// Of several plain names the last is the declared one, and those before the type are qualifier macros.
		named := typ.Name != "" || len(builtin) > 0
		switch {
		case class == qualifierWord || class == classKey || t.kind(i) == tokString && typ.Flags&Extern != 0:
			typ.Flags |= wordFlags[t.word(i)]
			i++
		case class == builtinType:
			if len(builtin) == 0 {
				typ.NameSpan.Start = int(t.at(i).start)
			}
			builtin, typ.NameSpan.End = append(builtin, t.word(i)), int(t.at(i).end)
			i++
		case class != plainWord || !t.isName(i) && (named || t.word(i) != "::" || !t.isName(i+1)):
			return typ.finished(builtin), i
		case named && (!t.isName(i+1) && !t.charIn(i+1, "*&") || t.class(i+1) == attributeWord ||
			!mayQualify(typ.Name) && !mayQualify(t.word(i))):
			return typ.finished(builtin), i
		default:
			var name *Node
			if name, i = t.name(i, depth); !named || mayQualify(typ.Name) {
				typ.Name, typ.Scope, typ.Args, typ.NameSpan = name.Text, name.Scope, name.Kids, name.Span()
			}
		}
	}
	return typ.finished(builtin), i
}

func (typ *Type) finished(builtin []string) *Type {
	if len(builtin) > 0 {
		typ.Name, typ.Scope, typ.Args = builtinName(builtin), "", nil
	}
	if typ.Name == "" {
		return nil
	}
	return typ
}

func builtinName(words []string) string {
	if len(words) == 1 && words[0] != "signed" {
		return words[0]
	}
	name, unsigned := "int", false
	for _, word := range words {
		switch {
		case word == "unsigned":
			unsigned = true
		case word != "signed" && word != "int" && name != "double":
			name = word
		}
	}
	switch {
	case unsigned && name == "int":
		return "unsigned"
	case unsigned:
		return "unsigned " + name
	}
	return name
}

// indirections adds the '*' and '&' at i to a copy of base.
func (t *tokens) indirections(base *Type, i, end int) (*Type, int) {
	typ := *base
	return &typ, t.addIndirections(&typ, i, end)
}

func (t *tokens) addIndirections(typ *Type, i, end int) int {
	for ; i < end; i++ {
		switch {
		case t.char(i) == '*':
			typ.Pointers++
		case t.char(i) == '&' || t.word(i) == "&&":
			typ.Reference = true
		case t.attributeEnd(i) > i:
			i = t.attributeEnd(i) - 1
		case t.class(i) == qualifierWord || t.char(i) == '.' && (t.char(i+1) == '.' || t.char(i-1) == '.'):
		case t.isName(i) && t.isName(i+1) && i+1 < end && strings.Contains(strings.ToLower(t.word(i)), "restrict"):
		default:
			return i
		}
	}
	return i
}

// typeAt reads a whole type that declares no name.
func (t *tokens) typeAt(start, end, depth int) (*Type, int) {
	typ, i := t.specifier(start, end, depth)
	if typ == nil {
		return nil, start
	}
	i = t.addIndirections(typ, i, end)
	if t.char(i) == '(' && t.charIn(i+1, "*&") && t.char(i+2) == ')' && t.charIn(i+3, "[(") {
		typ = t.indirectArray(typ, i, end)
		for i += 3; i < end && t.charIn(i, "[("); {
			i = t.closer(i) + 1
		}
	}
	return typ, i
}

// parameters reads the list between the brackets at open and closing.
func (t *tokens) parameters(open, closing int) (params []*Node, variadic bool) {
	t.split(open+1, closing, t.angleEnd, func(start, end int) {
		param := t.leaf(Var, start, end-1)
		param.Text = ""
		for i := start; i < end; i++ {
			variadic = variadic || t.char(i) == '.' && t.char(i+1) == '.'
		}
		if t.char(start) == '.' || t.word(start) == "void" && end == start+1 {
			return
		}
		params = append(params, param)
		base, i := t.specifier(start, end, 1)
		if base == nil {
			param.Type = &Type{Name: "?"}
			return
		}
		if word := t.word(start); t.char(open) == '<' && (word == "typename" || word == "class") {
			param.Text, param.Type = base.Name, &Type{Name: "typename"}
			if t.char(i) == '=' && i < end {
				param.adopt(t.templateArgs(i+1, end, 1)...)
			}
			return
		}
		param.Type, i = base, t.addIndirections(base, i, end)
		if t.char(i) == '(' && t.charIn(i+1, "*&") {
			param.Type, i = t.indirectArray(base, i, end), t.closer(i)-1
		}
		if i < end && t.isName(i) {
			param.Text = t.word(i)
			i++
		}
		var dims []*Node
		switch dims, i = t.bounds(i, end); {
		case len(dims) > 1 && param.Type.Pointers > 0:
			param.Type = &Type{Name: "?", Pointers: 1}
		case len(dims) > 1:
			param.Type.Pointers, param.Type.Bounds = 1, dims[1:]
		default:
			param.Type.Pointers += len(dims)
		}
		if t.char(i) == '=' && i < end {
			param.adopt(t.templateArgs(i+1, end, 1)...)
		}
	})
	return params, variadic
}

// alias reads a typedef or a using declaration.
func (t *tokens) alias(start, end int) (string, *Type) {
	if t.word(start) == "template" {
		for start < end && t.word(start) != "using" {
			start++
		}
	}
	if t.word(start) == "using" && t.char(start+2) == '=' {
		if typ, next := t.typeAt(start+3, end, 1); t.endsInBounds(typ, next, end) {
			return t.word(start + 1), typ
		}
	} else if t.word(start) == "typedef" {
		if typ, next := t.typeAt(start+1, end, 1); t.endsInBounds(typ, next+1, end) {
			return t.word(next), typ
		}
	}
	return "", nil
}

// endsInBounds gives a type the bounds at i, if any, and reports whether nothing else follows.
func (t *tokens) endsInBounds(typ *Type, i, end int) bool {
	if typ == nil {
		return false
	}
	typ.Dims, i = t.bounds(i, end)
	return i == end
}
