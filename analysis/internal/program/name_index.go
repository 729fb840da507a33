package program

import (
	"slices"
	"sort"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
)

// NameIndex is the index of the names in a function's body, by which the uses of a variable are found without a walk.
type NameIndex struct {
	function *decls.Symbol
	// nodes holds, in the order of the text, the names and declarations that are so spelled, and the lambdas that capture one.
	nodes map[string][]*syntax.Node
	// written counts the names in the text, also where it is not understood.
	written map[string]int
}

// IndexNames indexes the body of a function.
func IndexNames(function *decls.Symbol, body *syntax.Node) *NameIndex {
	m := &NameIndex{function, map[string][]*syntax.Node{}, map[string]int{}}
	for n := range body.All() {
		if n.Is(syntax.Name) || n.Is(syntax.Var) {
			m.nodes[n.Text] = append(m.nodes[n.Text], n)
		}
		for _, capture := range Captures(function, n) {
			m.nodes[capture] = append(m.nodes[capture], n)
		}
	}
	for _, nodes := range m.nodes {
		slices.SortStableFunc(nodes, func(a, b *syntax.Node) int { return int(a.Start - b.Start) })
	}
	for _, name := range syntax.Names(function.Text[body.Start:body.End]) {
		m.written[name]++
	}
	return m
}

// Of returns the uses of a local variable, and of any that hides it, in the order of the text.
func (m *NameIndex) Of(variable *syntax.Node) (uses []*syntax.Node) {
	for _, n := range m.within(ScopeOf(variable), variable.Text) {
		isOthersField := n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n
		if n.Is(syntax.Name) && !isOthersField && n.Start > variable.Start {
			uses = append(uses, n)
		}
	}
	return uses
}

// Named returns the nodes that have a name, whatever it stands for, in the order of the text. The caller must not change the slice.
func (m *NameIndex) Named(name string) []*syntax.Node { return m.nodes[name] }

// AreAllParsed is false if code that is not understood may use a local variable.
func (m *NameIndex) AreAllParsed(variable *syntax.Node) bool {
	name, scope := variable.Text, ScopeOf(variable)
	return !m.HasUnparsed(name) || syntax.NamesExactly(m.function.Text[scope.Start:scope.End], name, len(m.within(scope, name)))
}

// HasUnparsed reports whether the text has a name anywhere that the tree does not.
func (m *NameIndex) HasUnparsed(name string) bool { return m.written[name] != len(m.nodes[name]) }

func (m *NameIndex) within(scope *syntax.Node, name string) []*syntax.Node {
	nodes := m.nodes[name]
	firstFrom := func(offset int32) int {
		return sort.Search(len(nodes), func(i int) bool { return nodes[i].Start >= offset })
	}
	return nodes[firstFrom(scope.Start):firstFrom(scope.End)]
}

// ScopeOf returns the statement in which a local variable can be named. A branch of an #if is no scope.
func ScopeOf(variable *syntax.Node) *syntax.Node {
	if variable.Parent.Is(syntax.RangeFor) {
		return variable.Parent
	}
	block := variable.Enclosing(syntax.Block)
	for block != nil && block.Parent.Is(syntax.If) && strings.HasPrefix(block.Parent.Text, "#") {
		block = block.Enclosing(syntax.Block)
	}
	return block
}
