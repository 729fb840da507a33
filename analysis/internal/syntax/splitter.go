package syntax

import "fmt"

// MaxNesting is the deepest nesting of brackets that is read.
const MaxNesting = 256

var nestingLimit = fmt.Sprintf("brackets nest deeper than the limit of %d", MaxNesting)

type scope struct {
	namespace, class string
	inClass, externC bool
	isUnion          bool
	// declaresMembers is set if members of the enclosing class follow the closing brace.
	declaresMembers bool
}

// splitter cuts code into declarations, descending into namespaces and classes.
type splitter struct {
	tokens
	outline *Outline
	scopes  []scope
	// nesting counts the declarations that the tokens lie in.
	nesting int
}

func (s *splitter) run(outermost scope) {
	s.outline.balanced = s.bracesBalance()
	s.scopes = []scope{outermost}
	s.declarations()
}

func (s *splitter) declarations() {
	for i := 0; i < len(s.list); {
		if len(s.scopes) > MaxNesting {
			s.outline.Limit = nestingLimit
			return
		}
		i = max(i+1, s.next(i))
	}
}

func (s *splitter) bracesBalance() bool {
	depth := 0
	for _, tok := range s.list {
		switch tok.char {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

func (s *splitter) scope() scope { return s.scopes[len(s.scopes)-1] }

// next reads what starts at token i and returns the token after it.
func (s *splitter) next(i int) int {
	word := s.word(i)
	switch {
	case word == ";":
		return i + 1
	case word == "}":
		closed := s.scope()
		if s.scopes = s.scopes[:max(1, len(s.scopes)-1)]; closed.declaresMembers {
			return s.addMembersOfType(closed.class, i)
		}
		return i + 1
	case (word == "public" || word == "private" || word == "protected") && s.char(i+1) == ':':
		return i + 2
	case word == "extern" && s.kind(i+1) == tokString && s.char(i+2) == '{':
		inner := s.scope()
		inner.externC = s.word(i+1) == `"C"`
		s.scopes = append(s.scopes, inner)
		return i + 3
	case s.isName(i) && s.word(i+1) == "namespace" && word != "using":
		return i + 1
	case s.endsBranch(i):
		s.add(&Decl{}, i, i+1)
		return i + 1
	case word == "namespace":
		end := i + 1
		for s.isName(end) || s.word(end) == "::" {
			end++
		}
		if s.char(end) == '{' {
			inner := scope{namespace: s.scope().namespace, externC: s.scope().externC}
			if end > i+1 {
				inner.namespace = s.word(end - 1)
			}
			s.scopes = append(s.scopes, inner)
			return end + 1
		}
	case s.isName(i) && s.char(i+1) == '(' && s.class(i) == plainWord && word != s.scope().class:
		// A macro that stands for declarations needs no semicolon.
		end := s.closer(i+1) + 1
		endsItsLine := s.isName(end) && s.at(end).startsALine && word != "main"
		if endsItsLine || s.givesCodeToMacro(i+1, end-1) {
			s.add(&Decl{}, i, end)
			return end
		}
	}
	return s.declaration(i)
}

// head is what precedes a declaration's body or semicolon.
type head struct {
	flags            Flags
	name, params     int // tokens of a function's name and '('; params is 0 if there is none
	classKey         int // token of struct, class, union or enum, plus one
	initialized      bool
	alias            bool
	afterParams      bool // past ':' or '->', where parentheses are no longer parameters
	initializerColon bool
}

func (s *splitter) declaration(start int) int {
	var h head
	for i := start; i < len(s.list); i++ {
		switch s.char(i) {
		case ';':
			s.addBodiless(h, start, i+1)
			return i + 1
		case '}':
			s.add(&Decl{}, start, i)
			return i
		case '=':
			h.initialized = true
		case ':':
			h.initializerColon = h.params > 0
			h.afterParams = h.afterParams || h.params > 0
		case '[':
			// One that is never closed must not swallow the file.
			const farthest = 256
			for j := i + 1; j < i+farthest && !s.charIn(j, ";{}"); j++ {
				if s.char(j) == ']' {
					i = j
					break
				}
			}
		case '(':
			s.noteParentheses(&h, start, i)
			i = s.parenthesesEnd(i)
		case '{':
			switch {
			case h.initialized || h.initializerColon && (s.isName(i-1) || s.char(i-1) == '>'):
			case h.params > 0 && h.name == start && s.isClassOfMacro(start, i):
				name := s.word(h.params + 1)
				s.add(&Decl{Kind: Record, Name: name}, start, i+1)
				s.scopes = append(s.scopes, scope{namespace: s.scope().namespace, class: name, inClass: true})
				return i + 1
			case h.params > 0:
				return s.addFunction(h, start, i)
			case h.classKey > 0 && s.word(h.classKey-1) != "enum":
				return s.openRecord(h, start, i)
			case s.outline.balanced && i <= start+1 && (i == start || IsMacroStyle(s.word(start))) && s.holdsStatements(i):
				// A macro stands for the function's head.
				return s.addClosure(start, i, i, 0) + 1
			case i == start:
				s.add(&Decl{}, start, s.closer(i)+1)
				return s.closer(i) + 1
			}
			i = s.closer(i)
		default:
			if i > start && !h.initialized && s.startsAnew(h, i) {
				s.add(&Decl{}, start, i)
				return i
			}
			i = s.noteWord(&h, i)
		}
	}
	s.add(&Decl{}, start, len(s.list))
	return len(s.list)
}

// parenthesesEnd stops early at what cannot be in a parameter list, in case the list is being typed.
func (s *splitter) parenthesesEnd(open int) int {
	depth := 0
	for i := open; i < len(s.list); i++ {
		switch s.char(i) {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		case ';':
			return i - 1
		case '{':
			end := s.closer(i)
			if !s.charIn(end+1, ",)(.+-*/%<>?|&^") && (s.kind(end+1) != tokPair || s.word(end+1) == "::") {
				return i - 1
			}
			i = end
		}
	}
	return len(s.list)
}

func (s *splitter) noteWord(h *head, i int) int {
	if h.initialized {
		return i
	}
	switch word := s.word(i); {
	case word == "->":
		h.afterParams = h.params > 0
	case !s.isName(i):
	case word == "operator":
		h.name = i
		for i++; i < len(s.list) && !s.charIn(i, ";{") && (s.char(i) != '(' || i == h.name+1); {
			i++
		}
		if s.char(i) != '(' {
			return i - 1
		}
		h.params, h.afterParams = i, true
		return s.parenthesesEnd(i)
	case word == "typedef" || word == "using":
		h.alias = true
	case word == "noexcept" || word == "throw" && s.char(i+2) == ')':
		if s.char(i+1) != '(' || s.word(i+2) == "true" || word == "throw" {
			h.flags |= Noexcept
		} else {
			h.flags |= MayThrow
		}
	case s.class(i) == classKey && h.classKey == 0:
		h.classKey = i + 1
	case s.char(i+1) == '<':
		if word == "template" {
			h.flags |= Template
		}
		return s.angleEnd(i + 1)
	case h.params == 0 || word != "const":
		h.flags |= wordFlags[word]
	}
	return i
}

func (s *splitter) noteParentheses(h *head, start, open int) {
	if h.initialized || h.afterParams {
		return
	}
	name := open - 1
	for depth := 0; name > start && (depth > 0 || s.char(name) == '>'); name-- {
		if s.char(name) == '>' {
			depth++
		} else if s.char(name) == '<' {
			depth--
		}
	}
	word := s.word(name)
	if name < start || !s.isName(name) || s.class(name) != plainWord || word == "decltype" {
		return
	}
	// A macro after the parameters, or between "struct" and its name, is an attribute.
	if IsMacroStyle(word) && (h.params > 0 && !IsMacroStyle(s.word(h.name)) || h.classKey == name && name > start) {
		return
	}
	h.name, h.params = name, open
}

func (s *splitter) add(d *Decl, start, end int) *Decl {
	offset := s.at(start).start
	d.Text = s.text[offset:s.at(end-1).end]
	d.Namespace = s.scope().namespace
	if s.scope().inClass {
		d.Owner = s.scope().class
		d.Flags |= Member
	}
	if s.scope().isUnion {
		d.Flags |= InUnion
	}
	if d.Kind != Record && d.Kind != Prototype && d.Kind != Enum {
		d.summarize(&s.tokens, start, end)
	}
	if s.scope().externC || s.word(start) == "extern" && s.word(start+1) == `"C"` {
		d.Flags |= CLinkage
	}
	if s.nesting > 0 {
		d.Flags |= Nested
	}
	s.outline.Decls = append(s.outline.Decls, Placed{d, int(offset)})
	if d.Kind == OtherDecl || d.Kind == Variable || d.Kind == Prototype {
		s.addNested(start, end)
	}
	return d
}

func (s *splitter) addCallable(kind DeclKind, h head, start, end int) *Decl {
	offset := s.at(start).start
	d := s.add(&Decl{
		Kind: kind, Flags: h.flags, Name: s.word(h.name),
		NameAt: s.at(h.name).start - offset, ParamsAt: s.at(h.params).start - offset,
	}, start, end)
	before := h.name - 1
	if s.char(before) == '~' && before >= start {
		d.Flags |= Destructor
		before--
	}
	if s.word(before) == "::" && before > start {
		owner := before - 1
		if s.char(owner) == '>' {
			for owner > start && s.char(owner+1) != '<' {
				owner--
			}
		}
		d.Owner = s.word(owner)
	}
	if d.Name == d.Owner && !d.Is(Destructor) {
		d.Flags |= Constructor
	}
	return d
}

func (s *splitter) addFunction(h head, start, open int) int {
	last, finished := s.closer(open), true
	if !s.outline.balanced {
		last, finished = s.bodyEndByIndentation(start, open)
	}
	// The handlers of a function try block belong to the function.
	for finished && s.word(last+1) == "catch" && s.char(last+2) == '(' && s.char(s.closer(last+2)+1) == '{' {
		last = s.closer(s.closer(last+2) + 1)
	}
	d := s.addCallable(Function, h, start, last+1)
	d.BodyAt = s.at(open).start - s.at(start).start
	if !finished {
		d.Flags |= Unfinished
	}
	if h.initializerColon {
		s.addNested(s.closer(h.params)+1, open)
	}
	return last + 1
}

func (s *splitter) addBodiless(h head, start, end int) {
	d := &Decl{Flags: h.flags}
	var names []string
	switch {
	case h.classKey > 0 && s.word(h.classKey-1) == "enum" && s.word(h.classKey+1) != ";" && h.params == 0 && !h.initialized:
		d.Kind, names = Enum, s.enumerators(start, end)
	case s.word(start) == "template" && s.char(start+1) != '<': // an explicit instantiation
	case h.alias:
		d.Kind, names = Alias, s.declaredNames(start, end)
	case h.params > 0 && (h.name > start || s.scope().inClass) && s.kind(h.params+1) != tokNumber &&
		s.word(h.name-1) != "dim3" && s.char(h.params+1) != '*':
		s.addCallable(Prototype, h, start, end).BodyAt = s.at(end-1).start - s.at(start).start
		return
	default:
		d.Kind, names = Variable, s.declaredNames(start, end)
	}
	if len(names) == 0 {
		d.Kind = OtherDecl
	} else {
		d.Name, d.MoreNames = names[0], names[1:]
	}
	s.add(d, start, end)
}

func (s *splitter) enumerators(start, end int) (names []string) {
	for i := start + 1; i < end; i++ {
		if s.isName(i) && s.charIn(i-1, "{,") {
			names = append(names, s.word(i))
		}
	}
	return names
}

func (s *splitter) declaredNames(start, end int) (names []string) {
	inInitializer := false
	for i := start + 1; i < end; i++ {
		switch {
		case s.charIn(i, "([{"):
			i = s.closer(i)
		case s.char(i) == '<' && s.isName(i-1):
			i = s.angleEnd(i)
		case s.charIn(i, "=,"):
			inInitializer = s.char(i) == '='
		case !inInitializer && s.isName(i) && s.class(i) == plainWord && s.charIn(i+1, "=,;[({:") && s.class(i-1) != classKey:
			names = append(names, s.word(i))
		}
	}
	return names
}
