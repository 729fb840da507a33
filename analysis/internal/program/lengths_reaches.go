package program

import (
	"slices"
	"sort"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Reach is the last element that some code reads or writes, as the value of an iterator to it.
type Reach struct {
	Site    trace.Site
	Element symbolic.Poly
	// conditions stand in its way.
	conditions []condition
}

// position stands, in the parts of a computed sequence, for the position in that sequence.
var position = symbolic.Apply("position")

func replaced(in, atom, by symbolic.Poly) symbolic.Poly {
	return in.Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) { return by, a.Same(atom.Atom()) })
}

// InMemory returns the elements of containers that elements of any sequences are computed from.
func (l *Lengths) InMemory(reaches []Reach) []Reach {
	const most = 64
	for i := 0; i < min(len(reaches), most); i++ {
		if s, at := l.Locate(reaches[i].Element); s != nil && reaches[i].isTaken() {
			for _, part := range s.parts {
				reaches = append(reaches, part.with(position, at))
			}
		}
	}
	return slices.DeleteFunc(reaches, func(r Reach) bool {
		s, _ := l.Locate(r.Element)
		return s == nil || s.IsComputed || !r.isTaken()
	})
}

// AppliedAt is like Applied for the number that a counting iterator points to.
func (l *Lengths) AppliedAt(function *syntax.Node, iterator symbolic.Poly) []Reach {
	if s, number := l.Locate(iterator); s == l.sequences[counting.Atom().Hash()] {
		return l.Applied(function, number)
	}
	return nil
}

// Applied returns the elements that a lambda or a functor takes by the number that it is called with.
func (l *Lengths) Applied(function *syntax.Node, number symbolic.Poly) []Reach {
	if variable := Declaration(l.Body.At(function)); variable != nil && variable.Kid(0).Is(syntax.List) {
		return l.appliedFunctor(variable.Type.Name, variable.Kids[0].Kids, number)
	} else if variable != nil {
		function = InitialValue(variable)
	}
	switch callee := function.Callee(); {
	case callee.IsOp(syntax.Name, "proclaim_return_type") && function.Kid(1).Is(syntax.Lambda):
		return l.Applied(function.Kids[1], number)
	case callee != nil:
		return l.appliedFunctor(callee.Text, function.Args(), number)
	case function.Is(syntax.Lambda) && len(function.Kids) == 2 && function.Kids[1] != nil:
		return l.takenBy(function.Kids[0], function.Kids[1], number)
	}
	return nil
}

// appliedFunctor does the same for a struct whose members are set, in their order, to some arguments.
func (l *Lengths) appliedFunctor(class string, args []*syntax.Node, number symbolic.Poly) []Reach {
	if !slices.ContainsFunc(args, l.IsIterator) {
		return nil
	}
	var members []string
	var operators []*decls.Symbol
	for _, member := range l.Body.Frame.Scope.Lookup(l.reader, decls.MembersKey(class)) {
		switch {
		case member.Is(syntax.Constructor):
			return nil
		case member.Kind == syntax.Variable && !member.Is(syntax.Static):
			members = append(members, member.Names()...)
		case member.Kind == syntax.Function && member.Name == "operator":
			operators = append(operators, member)
		}
	}
	if len(operators) != 1 || len(members) != len(args) {
		return nil
	}
	functor := l.Enter(operators[0], nil)
	if functor == nil || len(functor.Body.Frame.Tree.Params) != 1 {
		return nil
	}
	functor.members = map[string]symbolic.Poly{}
	for i, arg := range args {
		functor.members[members[i]] = l.Value(arg)
	}
	return functor.takenBy(functor.Body.Node, functor.Body.Frame.Tree.Params[0], number)
}

// takenBy returns the elements that a body takes by a parameter, when that is a number.
func (l *Lengths) takenBy(body, param *syntax.Node, number symbolic.Poly) (reaches []Reach) {
	index := l.Value(param)
	for n := range body.All() {
		if !TakesElement(n) || index.Atom() == nil || !l.Element(n).Any(index.Atom().Same) {
			continue
		}
		if base := Subscripted(n); !l.IsIterator(base) {
			l.lengthOf(l.Value(base), base)
		}
		if conditions, isPlain := l.conditionsOf(body, n); isPlain {
			reaches = append(reaches, Reach{l.Body.At(n), l.Element(n), conditions}.with(index, number))
		}
	}
	return reaches
}

// IsIterator reports whether an expression is a container, or points into a sequence.
func (l *Lengths) IsIterator(n *syntax.Node) bool {
	s, _ := l.Locate(l.Value(n))
	return s != nil
}

// TakesElement recognises a subscript, or a method that stands for one, whose element is read or written.
func TakesElement(n *syntax.Node) bool {
	return Subscripted(n) != nil && !n.Outer().Parent.IsOp(syntax.Unary, "&") && n.Enclosing(syntax.Sizeof) == nil
}

// Subscripted returns the "a" of "a[i]" or "a.element(i)", or nil.
func Subscripted(n *syntax.Node) *syntax.Node {
	switch {
	case n.Is(syntax.Index):
		return n.Kids[0]
	case n.Is(syntax.Call) && len(n.Kids) == 2 && n.Kids[0].Is(syntax.Field) && model.IsSubscript(n.Kids[0].Kids[1].Text) && n.Kids[0].Kids[1].Text != "ptr":
		return n.Kids[0].Kids[0]
	}
	return nil
}

// Element returns an iterator to the element of a subscript.
func (l *Lengths) Element(subscript *syntax.Node) symbolic.Poly {
	return l.Value(Subscripted(subscript)).Add(l.Value(subscript.Kids[1]))
}

// IsCount reports whether a value is a container's size, or some code names it as a count.
func (l *Lengths) IsCount(value symbolic.Poly, code *syntax.Node) bool {
	return value.Atom() != nil && (value.Atom().Op() == "size" || code.Any(func(n *syntax.Node) bool {
		return n.Is(syntax.Name) && model.NamesCount(n.Text) && l.Value(n).Equal(value)
	}))
}

// InLastPass restates an element for the last pass of each counting loop around a node.
func (l *Lengths) InLastPass(n *syntax.Node, element symbolic.Poly) symbolic.Poly {
	for loop := n.Enclosing(syntax.For); loop != nil; loop = loop.Enclosing(syntax.For) {
		counter := l.counterOf(loop)
		if counter == nil || !loop.Kids[3].Holds(n) || !element.Any(l.Value(counter).Atom().Same) || !l.IsSureIn(loop, n) {
			continue
		}
		last := l.Value(loop.Kids[1].Kids[1])
		if loop.Kids[1].Text == "<" {
			last = last.Plus(-1)
		}
		element = replaced(element, l.Value(counter), last)
	}
	return element
}

// IsSureIn reports whether no condition stands between the start of a body, a loop or a lambda and a node inside it.
func (l *Lengths) IsSureIn(scope, n *syntax.Node) bool {
	next := sort.Search(len(l.jumps), func(i int) bool { return l.jumps[i].Start >= scope.Start })
	mayBeLeft := next < len(l.jumps) && l.jumps[next].End <= n.Start
	return !mayBeLeft && IsUnconditionalIn(scope, n)
}

// IsUnconditionalIn reports whether a node lies in no branch of a scope.
func IsUnconditionalIn(scope, n *syntax.Node) bool {
	for ; n != nil && n.Parent != scope; n = n.Parent {
		parent := n.Parent
		isChoice := parent.Is(syntax.If) || parent.Is(syntax.Conditional) || parent.Is(syntax.Switch) || parent.Is(syntax.While) ||
			parent.IsOp(syntax.Binary, "&&") || parent.IsOp(syntax.Binary, "||")
		mayEndEarly := parent.Is(syntax.For) && parent.Kids[3] == n && !isPlainTest(parent.Kids[1])
		if isArm := isChoice && parent.Kids[0] != n; isArm || parent.Is(syntax.Lambda) || mayEndEarly {
			return false
		}
	}
	return n != nil
}

func isPlainTest(test *syntax.Node) bool {
	return test.IsOp(syntax.Binary, "<") && test.Kids[0].Is(syntax.Name) && !test.Kids[1].Is(syntax.Binary)
}

// Surplus returns how many elements a container lacks to have one at an index, given what is asserted before a node.
func (l *Lengths) Surplus(s *Sequence, index symbolic.Poly, at *syntax.Node) symbolic.Poly {
	const most = 16
	surplus := index.Plus(1).Sub(s.Length)
	for _, sides := range l.equalities[:min(len(l.equalities), most)] {
		if surplus.IsConstant() || sides[1].End > at.Start || !sides[1].Statement().Parent.Holds(at) {
			continue
		}
		zero := l.Value(sides[0]).Sub(l.Value(sides[1]))
		for _, same := range []symbolic.Poly{surplus.Add(zero), surplus.Sub(zero)} {
			if same.IsConstant() {
				return same
			}
		}
	}
	return surplus
}

// CountNamed returns the name of the variable or member that has a value, if it is named as a count and no condition may hold it to 1.
func (l *Lengths) CountNamed(value symbolic.Poly) (name string) {
	if value.Atom() == nil {
		return ""
	}
	for n := range l.Body.Node.All() {
		if !n.Is(syntax.Name) && !n.Is(syntax.Field) || !l.Value(n).Equal(value) {
			continue
		}
		if symbolic.IsComparison(n.Outer().Parent.Text) && !n.Outer().Parent.Parent.Is(syntax.For) {
			return ""
		}
		if word := n.Kid(1).OrOpaque().Text + strings.Trim(n.Text, ".->"); model.NamesCount(word) || model.NamesDimension(word) {
			name = l.Body.At(n).Text()
		}
	}
	return name
}
