package syntax

import (
	"iter"

	"cuda-lsp/analysis/internal/retain"
	"cuda-lsp/analysis/source"
)

// Kind is the kind of a Node. The comment of each says what its Kids are; "?" marks one that may be nil.
type Kind uint8

// Expressions, then statements.
const (
	Opaque      Kind = iota // not understood
	Name                    // template arguments; Text is the last component and Scope the one before
	Number                  //
	String                  // Text is the source of the literal and of those joined to it
	TypeName                // a type where an expression may stand; see Type
	Paren                   // inner
	Call                    // callee, arguments...
	Launch                  // kernel, List of the configuration, List of arguments; Text is the macro that it is written with, if any
	Index                   // base, subscript
	Field                   // base, Name; Text is "." or "->"
	Unary                   // operand; Text is the operator
	Postfix                 // operand
	Binary                  // left, right
	Assign                  // target, value; Text is "=", "+=", ...
	Conditional             // condition, then?, else
	Cast                    // operand; see Type
	Sizeof                  // operand?; without one see Type
	New                     // count?; see Type. Text is "[]" for an array
	Delete                  // operand; Text is "[]" for an array
	List                    // elements; Text is "." if any is designated
	Lambda                  // Block, parameters...; Text is "device", or "block" for statements given to a macro
	Asm                     // operands; Text is the source
	Throw                   // operand?

	Empty
	Block      // statements
	Expression // expression
	Decls      // Var...
	Var        // initialiser?; Text is the name. Constructor arguments are a List
	If         // condition, then, else?, init?. For #if the condition is Opaque and Text the directive
	For        // init?, condition?, step?, body
	RangeFor   // Var, range, body
	While      // condition, body. The condition may be the Decls of one variable
	DoWhile    // condition, body
	Switch     // value, body, init?
	Case       // value?: a label, whose statements follow it
	Label      // Text is the name
	Goto       // Text is the label
	Break
	Continue
	Return     // value?
	Try        // Block, Catch...
	Catch      // Block; Type is nil for "..."
	MacroBlock // the macro's Call or Name, body: LOOP(i, n) { ... }
)

// StatementExpression is the Scope of the Lambda that stands for GNU's "({ ... })", whose last statement gives its value.
const StatementExpression = "({"

// Node is a piece of a declaration's immutable tree.
type Node struct {
	Kind       Kind
	Start, End int32
	Text       string
	Scope      string
	Kids       []*Node
	Type       *Type
	Parent     *Node
}

// Type is a type as it is written.
type Type struct {
	// Name is the last component; built-in types are spelled one way, such as "unsigned long".
	Name, Scope string
	Args        []*Node
	Pointers    int
	// Dims are the array bounds, outermost first; a missing bound is Opaque.
	Dims []*Node
	// Bounds are those of the array that a pointer or reference leads to, as in "(*rows)[16]". Either counts in Pointers.
	Bounds    []*Node
	Reference bool
	// Flags hold Const, Static, Extern, Shared and the like. Const describes what a pointer points to.
	Flags Flags
	// NameSpan covers the words that spell Name.
	NameSpan source.Span
}

// IsNumber reports whether the type is spelled as a built-in number other than bool.
func (t *Type) IsNumber() bool {
	return t != nil && t.Pointers == 0 && t.Name != "bool" && isCertainType(t)
}

// Tree is a parsed declaration.
type Tree struct {
	// Params are Var nodes. A macro's have no Type, and its variadic one is named __VA_ARGS__.
	Params         []*Node
	Variadic       bool
	TemplateParams []*Node
	// ParamsEnd is the offset of the ')' that closes the parameters.
	ParamsEnd int32
	// Result is a function's return type, or what an alias names.
	Result *Type
	// LaunchBounds is the first argument of __launch_bounds__.
	LaunchBounds *Node
	// BlockSize and ClusterSize are the tuples of __block_size__, as Lists.
	BlockSize, ClusterSize *Node
	// ClusterDims is the List of __cluster_dims__.
	ClusterDims *Node
	// Body is a Block. For a variable it holds Decls; for a macro that is an expression, that Expression.
	Body *Node
	// Initializers are the entries of a host constructor's list that have a plain name, as Calls of that name.
	Initializers []*Node
	// Aliases are the local typedefs and using declarations.
	Aliases map[string]*Type
	// Presumed are the Names that are not written as macros are, but stand where only a macro can.
	Presumed []*Node
	// LeftOut, unless empty, is a branch of a conditional with which the function does not parse.
	LeftOut source.Span
	// Problem says why the tree is incomplete, if it is.
	Problem string
	// At is roughly where the problem is.
	At int32
	// OverLimit is set if the problem is one of the stated limits.
	OverLimit bool

	ticket retain.Ticket
}

// Span is the node's place in its declaration.
func (n *Node) Span() source.Span { return source.Span{Start: int(n.Start), End: int(n.End)} }

// Kid returns the i-th kid, or nil.
func (n *Node) Kid(i int) *Node {
	if n == nil || i < 0 || i >= len(n.Kids) {
		return nil
	}
	return n.Kids[i]
}

// Variable returns the declaration of one of the names that a member or a global declares, or nil.
func (t *Tree) Variable(name string) *Node {
	for _, statement := range t.Body.Kids {
		for _, variable := range statement.Kids {
			if variable.IsOp(Var, name) {
				return variable
			}
		}
	}
	return nil
}

// OrOpaque returns n, or an Opaque node if n is nil.
func (n *Node) OrOpaque() *Node {
	if n == nil {
		return &Node{Kind: Opaque}
	}
	return n
}

// TypeName returns the name in a template's argument, which is parsed as a type only where it can be nothing else.
func (n *Node) TypeName() string {
	if n.Is(TypeName) {
		return n.Type.Name
	}
	return n.OrOpaque().Text
}

// Is reports whether n exists and has the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsOp reports whether n has the given kind and operator.
func (n *Node) IsOp(kind Kind, operator string) bool { return n.Is(kind) && n.Text == operator }

// Bare strips parentheses.
func (n *Node) Bare() *Node {
	for n.Is(Paren) {
		n = n.Kids[0]
	}
	return n
}

// Uncast strips parentheses and casts.
func (n *Node) Uncast() *Node {
	for n.Is(Paren) || n.Is(Cast) {
		n = n.Kids[0]
	}
	return n
}

// Outer returns the outermost parentheses around n, or n.
func (n *Node) Outer() *Node {
	for n.Parent.Is(Paren) {
		n = n.Parent
	}
	return n
}

// Callee returns the Name that a Call or Launch names, or nil.
func (n *Node) Callee() *Node {
	if !n.Is(Call) && !n.Is(Launch) {
		return nil
	}
	callee := n.Kids[0].Bare()
	if callee.Is(Field) {
		callee = callee.Kids[1]
	}
	if !callee.Is(Name) {
		return nil
	}
	return callee
}

// Args returns the arguments of a Call or Launch.
func (n *Node) Args() []*Node {
	switch {
	case n.Is(Launch):
		return n.Kids[2].Kids
	case n.Is(Call):
		return n.Kids[1:]
	}
	return nil
}

// Statement returns the innermost statement that holds n, or n itself if it is one.
func (n *Node) Statement() *Node {
	for n != nil && (n.Kind < Empty || n.Kind == Var) {
		n = n.Parent
	}
	return n
}

// Enclosing returns the nearest ancestor of one of the kinds, or nil.
func (n *Node) Enclosing(kinds ...Kind) *Node {
	if n == nil {
		return nil
	}
	for n = n.Parent; n != nil; n = n.Parent {
		for _, kind := range kinds {
			if n.Kind == kind {
				return n
			}
		}
	}
	return nil
}

// Holds reports whether other is n or lies below it.
func (n *Node) Holds(other *Node) bool {
	for ; other != nil; other = other.Parent {
		if other == n {
			return true
		}
	}
	return false
}

// All yields n and every node below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

// Any reports whether match holds for the node or one below it.
func (n *Node) Any(match func(*Node) bool) bool {
	for node := range n.All() {
		if match(node) {
			return true
		}
	}
	return false
}

func (n *Node) visit(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, kid := range n.Kids {
		if !kid.visit(yield) {
			return false
		}
	}
	return true
}

func (n *Node) adopt(kids ...*Node) *Node {
	n.Kids = kids
	for _, kid := range kids {
		if kid != nil {
			kid.Parent = n
		}
	}
	return n
}
