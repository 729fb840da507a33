package program

import (
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Lengths evaluates the counts and iterators of a host function from its text, as a trace forgets what it hands to a library.
// A container and its first element have the same value: an atom, to which an iterator adds its position.
type Lengths struct {
	Body   trace.Site
	reader *decls.Reader
	outline
	// values holds what is worked out, and the parameters that a caller gives.
	values map[*syntax.Node]symbolic.Poly
	// definitions holds the value that each change leaves in its target.
	definitions map[*syntax.Node]symbolic.Poly
	// sequences holds them by the hash of their atom. Callees share it.
	sequences map[uint64]*Sequence
	// members holds those of a functor.
	members map[string]symbolic.Poly
	// identity keeps the unknowns of each call apart.
	identity uint64
	entered  int64
	depth    int
	// mentions is made when it is first needed.
	mentions *NameIndex
}

// Sequence is what an iterator runs over.
type Sequence struct {
	Length symbolic.Poly
	// Named is the container, and Sized where it gets its length, if that is in sight.
	Named, Sized trace.Site
	// IsView is set if the elements belong to another container, and IsComputed if they are not stored at all. It then has no Length.
	IsView, IsComputed bool
	// element names the type that Length counts, if it is known. The container's own size is then Length, or else bytes.
	element string
	inBytes bool
	// parts make up one that is computed.
	parts []Reach
}

// LengthsIn prepares for questions about a function, or returns nil if that does not parse.
func LengthsIn(r *decls.Reader, function *decls.Symbol) *Lengths {
	r.UseBody(function)
	body := BodyOf(r, function)
	if body.Node == nil || body.Frame.Tree.Problem != "" {
		return nil
	}
	sequences := map[uint64]*Sequence{counting.Atom().Hash(): {IsComputed: true}}
	return &Lengths{
		Body: body, reader: r, outline: outlineOf(body.Node), sequences: sequences,
		values: map[*syntax.Node]symbolic.Poly{}, definitions: map[*syntax.Node]symbolic.Poly{},
	}
}

// Enter does the same for a function that this one calls with some arguments.
func (l *Lengths) Enter(function *decls.Symbol, args []*syntax.Node) *Lengths {
	callee := LengthsIn(l.reader, function)
	if callee == nil || len(args) > len(callee.Body.Frame.Tree.Params) {
		return nil
	}
	l.entered++
	callee.sequences, callee.identity = l.sequences, l.named("call", l.entered, 0).Hash()
	for i, arg := range args {
		callee.values[callee.Body.Frame.Tree.Params[i]] = l.Value(arg)
	}
	return callee
}

// counting starts the sequence of the integers.
var counting = symbolic.Apply("counting")

// Locate returns the sequence that an iterator points into, or nil, and its position there.
func (l *Lengths) Locate(iterator symbolic.Poly) (in *Sequence, position symbolic.Poly) {
	for _, term := range iterator.Terms() {
		if s := l.sequences[term.Atoms[0].Hash()]; s != nil {
			if in != nil || term.Coefficient != 1 || len(term.Atoms) > 1 {
				return nil, position
			}
			in, position = s, iterator.Sub(term.Atoms[0].Poly())
		}
	}
	return in, position
}

// IsNumber is false of a value that is made of iterators.
func (l *Lengths) IsNumber(value symbolic.Poly) bool {
	return !slices.ContainsFunc(value.Terms(), func(term symbolic.Term) bool { return l.sequences[term.Atoms[0].Hash()] != nil })
}

// Value evaluates an expression.
func (l *Lengths) Value(n *syntax.Node) symbolic.Poly {
	const deepest = 64
	value, isKnown := l.values[n]
	if isKnown || n == nil {
		return value
	}
	value = l.unknown(n)
	if l.depth++; l.depth < deepest {
		l.values[n] = value // for a definition that leads back to itself
		value = l.evaluate(n)
	}
	l.depth--
	l.values[n] = value
	return value
}

// unknown returns a value that only this node has.
func (l *Lengths) unknown(n *syntax.Node) symbolic.Poly {
	return l.named(n.Text, int64(n.Start), int64(n.End))
}

func (l *Lengths) named(name string, a, b int64) symbolic.Poly {
	return symbolic.Unknown(symbolic.HashText(l.identity+uint64(a)<<32+uint64(b), name), 0)
}

func (l *Lengths) evaluate(n *syntax.Node) symbolic.Poly {
	if value, isChanged := l.afterChanges(n); isChanged {
		return value
	}
	switch n.Kind {
	case syntax.Number:
		if number, err := strconv.ParseInt(strings.TrimRight(n.Text, "uUlL"), 0, 32); err == nil {
			return symbolic.Int(number)
		}
	case syntax.Name:
		return l.name(n)
	case syntax.Var:
		return l.initial(n)
	case syntax.Paren:
		return l.Value(n.Kids[0])
	case syntax.Cast:
		return l.converted(l.Value(n.Kids[0]), n.Type, n)
	case syntax.Sizeof:
		return symbolic.Apply(sizeofPrefix + l.spelledType(n))
	case syntax.Field:
		if n.Kids[0].IsOp(syntax.Name, "this") {
			return l.named(n.Kids[1].Text, 0, 0)
		}
		return symbolic.Apply(n.Kids[1].Text, l.Value(n.Kids[0]))
	case syntax.Index, syntax.Conditional:
		return symbolic.Apply("[?]", l.all(n.Kids)...)
	case syntax.Binary:
		return arithmetic(n.Text, l.Value(n.Kids[0]), l.Value(n.Kids[1]))
	case syntax.Unary:
		if element := n.Kids[0].Bare(); n.Text == "&" && element.Is(syntax.Index) {
			return l.Element(element)
		} else if n.Text == "*" && l.ownsView(element) {
			return l.Value(element)
		}
	case syntax.Call:
		if n.Callee() != nil {
			return l.call(n)
		}
	}
	return l.unknown(n)
}

// ownsView reports whether an expression is the owner of a view for the device, which has the elements of what it is made from.
func (l *Lengths) ownsView(owner *syntax.Node) bool {
	if variable := Declaration(l.Body.At(owner)); variable != nil {
		owner = InitialValue(variable)
	}
	callee := owner.Callee()
	return callee != nil && len(owner.Args()) > 0 && model.MakesDeviceView(callee.Scope, callee.Text)
}

func (l *Lengths) all(nodes []*syntax.Node) (values []symbolic.Poly) {
	for _, n := range nodes {
		values = append(values, l.Value(n))
	}
	return values
}

func arithmetic(operator string, a, b symbolic.Poly) symbolic.Poly {
	switch operator {
	case "+":
		return a.Add(b)
	case "-":
		return a.Sub(b)
	case "*":
		return a.Mul(b)
	}
	return symbolic.Fold(operator, a, b)
}

func (l *Lengths) name(n *syntax.Node) symbolic.Poly {
	variable := Declaration(l.Body.At(n))
	for lambda := n.Enclosing(syntax.Lambda); lambda != nil && !lambda.Holds(variable); lambda = lambda.Enclosing(syntax.Lambda) {
		if captured := l.capturedAs(lambda, n.Text); captured != nil {
			return l.Value(captured)
		}
	}
	if variable != nil {
		return l.Value(variable)
	} else if member, isSet := l.members[n.Text]; isSet {
		return member
	} else if len(n.Kids) > 0 {
		return l.unknown(n)
	}
	return l.named(n.Scope+n.Text, 0, 0)
}

// capturedAs returns the value that a lambda captures under a name, or nil. The tree lacks it, so a chain such as "a.b.c()" is built here.
func (l *Lengths) capturedAs(lambda *syntax.Node, name string) (value *syntax.Node) {
	node := func(kind syntax.Kind, text string, kids ...*syntax.Node) *syntax.Node {
		return &syntax.Node{Kind: kind, Text: text, Kids: kids, Start: lambda.Start, End: lambda.Start, Parent: lambda.Parent}
	}
	for _, capture := range Captures(l.Body.Frame.Symbol, lambda) {
		target, chain, hasValue := strings.Cut(capture, "=")
		if !hasValue || strings.TrimSpace(target) != name {
			continue
		}
		chain, isPointee := strings.CutPrefix(strings.TrimSpace(chain), "*")
		for link := range strings.SplitSeq(strings.ReplaceAll(chain, "->", "."), ".") {
			link, isCall := strings.CutSuffix(link, "()")
			if isCall && strings.HasSuffix(link, ">") {
				link, _, _ = strings.Cut(link, "<")
			}
			if !slices.Equal(syntax.Names(link), []string{link}) {
				return node(syntax.Opaque, name)
			} else if value == nil {
				value = node(syntax.Name, link)
			} else {
				value = node(syntax.Field, ".", value, node(syntax.Name, link))
			}
			if isCall {
				value = node(syntax.Call, "", value)
			}
		}
		if isPointee {
			value = node(syntax.Unary, "*", value)
		}
	}
	return value
}

// initial returns the value that a variable is declared with.
func (l *Lengths) initial(variable *syntax.Node) symbolic.Poly {
	value := variable.Kid(0)
	switch {
	case IsParam(variable):
		return l.parameter(variable)
	case l.staysEmpty(variable):
		start := l.unknown(variable)
		l.sequences[start.Atom().Hash()] = &Sequence{Named: l.Body.At(variable), Sized: l.Body.At(variable)}
		return start
	case value == nil || variable.Type == nil || len(variable.Type.Dims) > 0 || l.counterOf(variable.Parent.Parent) == variable:
		return l.unknown(variable)
	case value.Is(syntax.List):
		if made, isMade := l.constructed(variable.Type.Name, variable.Type.Args, l.Body.At(value), value.Kids); isMade {
			return l.nameAfter(made, variable)
		}
		isScalar := variable.Type.IsNumber() || variable.Type.Name == "auto" || model.NamesNumberType(variable.Type.Name)
		if len(value.Kids) != 1 || !isScalar {
			return l.unknown(variable)
		}
		value = value.Kids[0]
	}
	return l.nameAfter(l.converted(l.Value(value), variable.Type, variable), variable)
}

// parameter takes two iterators such as "keys_begin" and "keys_end" for the ends of one sequence.
func (l *Lengths) parameter(param *syntax.Node) symbolic.Poly {
	params := l.Body.Frame.Tree.Params
	at := slices.Index(params, param)
	if at > 0 && areEnds(params[at-1], param) {
		first := l.Value(params[at-1])
		return first.Add(l.lengthOf(first, params[at-1]))
	}
	value := l.unknown(param)
	if param.Type.Pointers == 0 && (strings.HasSuffix(param.Type.Name, "span") || strings.HasSuffix(param.Type.Name, "vector")) {
		l.lengthOf(value, param)
	}
	return value
}

func areEnds(first, last *syntax.Node) bool {
	isIterator := first.Type.Pointers > 0 || strings.Contains(first.Type.Name, "It")
	endOfFirst := strings.NewReplacer("begin", "end", "first", "last").Replace
	return isIterator && first.Type.Name == last.Type.Name && first.Text != last.Text && endOfFirst(first.Text) == last.Text
}

// lengthOf returns the size of a container, which is known to be one from here on.
func (l *Lengths) lengthOf(container symbolic.Poly, written *syntax.Node) symbolic.Poly {
	size := symbolic.Apply("size", container)
	if container.Atom() == nil {
		return size
	}
	s := l.sequences[container.Atom().Hash()]
	switch {
	case s == nil:
		// A string has one character more than its size.
		if variable := Declaration(l.Body.At(written)); variable == nil || !strings.Contains(variable.Type.Name, "string") {
			l.sequences[container.Atom().Hash()] = &Sequence{Length: size, Named: l.Body.At(written)}
		}
	case s.inBytes:
		return s.Length.Mul(symbolic.Apply(sizeofPrefix + s.element))
	case !s.IsComputed:
		return s.Length
	}
	return size
}

func (l *Lengths) call(n *syntax.Node) symbolic.Poly {
	callee, args := n.Callee(), n.Args()
	name, operands := callee.Text, l.all(args)
	if method := n.Kids[0].Bare(); method.Is(syntax.Field) {
		object := l.Value(method.Kids[0])
		switch isGetter := len(args) == 0; {
		case isGetter && model.GivesStart(name):
			l.lengthOf(object, method.Kids[0])
			return object
		case isGetter && model.GivesEnd(name):
			return object.Add(l.lengthOf(object, method.Kids[0]))
		case isGetter && model.GivesLength(name):
			return l.lengthOf(object, method.Kids[0])
		}
		operands = append(operands, object)
	}
	isConversion := trace.BuiltinTypes[name] != nil || model.NamesNumberType(name) || model.NamesIndexType(name) && strings.HasSuffix(name, "T")
	switch {
	case len(args) == 1 && isConversion, len(args) > 0 && model.MakesDeviceView(callee.Scope, name):
		return operands[0]
	case len(args) == 2 && name == "distance":
		return operands[1].Sub(operands[0])
	case len(args) == 2 && name == "next":
		return operands[0].Add(operands[1])
	case len(args) == 1 && (name == "next" || name == "prev"):
		return operands[0].Plus(map[string]int64{"next": 1, "prev": -1}[name])
	}
	if made, isMade := l.constructed(name, callee.Kids, l.Body.At(n), args); isMade {
		return made
	}
	for _, arg := range callee.Kids {
		name += "," + l.Body.At(arg).Text()
	}
	return symbolic.Apply(name+"()", operands...)
}
