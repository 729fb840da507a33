// Package syntax reads CUDA, C and C++ text without a compiler's flags. Outline splits a file into
// declarations with the lexer alone; Decl.Tree parses one of them, when it is first needed.
package syntax

import (
	"sync"
	"sync/atomic"
	"weak"

	"cuda-lsp/analysis/internal/retain"
	"cuda-lsp/analysis/source"
)

// DeclKind tells what a Decl declares.
type DeclKind uint8

// The kinds of declaration.
const (
	OtherDecl DeclKind = iota
	Function
	Prototype
	Variable
	Alias
	Enum
	Record
	Macro
)

// Flags are the properties of a declaration that the lexer can see.
type Flags uint32

// The flags.
const (
	Global Flags = 1 << iota // __global__
	Device
	Host
	Managed
	Shared
	Static
	Extern
	Inline
	Const
	Volatile
	Virtual
	Template
	Noexcept
	MayThrow // noexcept(false)
	Constructor
	Destructor
	Member       // declared inside its class
	FunctionLike // a macro with parameters
	Launches     // holds <<<, or a macro that stands for it
	Throws
	Unfinished // its braces do not balance
	Nested     // lies in the text of another declaration: in an initialiser, or in a macro's arguments or body
	Closure    // a lambda, or a block given to a macro; it has a name only if it is all of a variable's initialiser
	CLinkage   // extern "C", by itself or in a block
	InMacro    // lies in a macro's body, and has no name
	InUnion    // a member of a union
)

// Decl is one declaration at file, namespace or class level, or one macro. It is immutable, and knows
// nothing of its place: offsets in it and in its tree count from the start of Text.
type Decl struct {
	Kind  DeclKind
	Flags Flags
	Name  string
	// MoreNames are the further variables or enumerators that it declares.
	MoreNames []string
	// Owner is the class, or the qualifier of an out-of-line definition.
	Owner     string
	Namespace string
	// TypeName is the class of a member that is declared after that class's closing brace, and so has no type in its Text.
	TypeName string
	Text     string
	// Refs are the names in it that may be functions, macros or constants, sorted.
	Refs []string
	// Size counts its tokens.
	Size int32
	// NameAt, ParamsAt and BodyAt locate the name, the '(' and the body of a function or macro.
	NameAt, ParamsAt, BodyAt int32

	parsing   sync.Mutex
	tree      weak.Pointer[Tree]
	signature atomic.Pointer[Tree]
}

// Is reports whether the declaration has any of the flags.
func (d *Decl) Is(flags Flags) bool { return d.Flags&flags != 0 }

// Head is a function's or macro's text before its body.
func (d *Decl) Head() string { return d.Text[:d.BodyAt] }

func (d *Decl) lexer() lexer { return lexer{text: d.Text, inMacro: d.Kind == Macro || d.Is(InMacro)} }

// NameSpan is where the declared name stands.
func (d *Decl) NameSpan() source.Span {
	return source.Span{Start: int(d.NameAt), End: min(len(d.Text), int(d.NameAt)+len(d.Name))}
}

// Tree parses the declaration. The tree is kept only while it is in use,
// so a closed file costs no more than its text and outline.
func (d *Decl) Tree() *Tree {
	d.parsing.Lock()
	defer d.parsing.Unlock()
	tree := d.tree.Value()
	if tree == nil {
		tree = parseDecl(d)
		d.tree = weak.Make(tree)
	}
	recentTrees.Use(&tree.ticket, len(d.Text))
	return tree
}

// DropTree stops keeping the declaration's trees.
func (d *Decl) DropTree() {
	d.signature.Store(nil)
	d.parsing.Lock()
	defer d.parsing.Unlock()
	if tree := d.tree.Value(); tree != nil {
		recentTrees.Drop(&tree.ticket)
	}
}

var recentTrees = retain.Pool{Capacity: 400 << 10} // bytes of source

// Signature parses a function without its body, which is much cheaper.
func (d *Decl) Signature() *Tree {
	if tree := d.signature.Load(); tree != nil {
		return tree
	}
	tree := parseDecl(&Decl{Kind: Prototype, Flags: d.Flags &^ Unfinished, Text: d.Head(), NameAt: d.NameAt, ParamsAt: d.ParamsAt})
	d.signature.Store(tree)
	return tree
}

// Placed is a declaration and its offset in a file.
type Placed struct {
	*Decl
	Offset int
}

// Span is the declaration's place in its file.
func (p Placed) Span() source.Span { return source.Span{Start: p.Offset, End: p.Offset + len(p.Text)} }

// Include is an #include directive.
type Include struct {
	Name   string
	Angled bool
	Offset int
	// Enclosed is set inside any braces, and InExternC inside those of extern "C".
	Enclosed, InExternC bool
}

// Outline is what the lexer alone can tell about a file. Its lists are in source order.
type Outline struct {
	Decls    []Placed
	Includes []Include
	// Branches leave out the include guard.
	Branches []Branch
	// Dropped is the code that some build compiles, but that is left out because it cannot follow an earlier branch.
	Dropped []source.Span
	// Notes are the comments that hold "NOLINT".
	Notes []source.Span
	// Undefined are the names given to #undef.
	Undefined []string
	// Prologue is a line start after the leading includes, where a macro for the whole file belongs.
	Prologue int
	// Guarded is set if including the file twice is harmless.
	Guarded bool
	// Limit names the limit at which reading stopped, if it did.
	Limit string

	balanced, parenthesesBalance bool
	placement                    string
	// mostTokens is no less than the number of tokens in the file.
	mostTokens int
}

// Balanced reports whether the file's braces pair up, as they often do not while it is typed.
func (o *Outline) Balanced() bool { return o.balanced }
