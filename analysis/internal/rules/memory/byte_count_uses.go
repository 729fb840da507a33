package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// countedInText returns where the function writes a size again as a number of elements: of the buffer, or of any type that it measures.
func (t transfer) countedInText(b buffer, size trace.Site) trace.Site {
	count := size.Node.Uncast()
	name := firstName(count)
	if name == nil || !size.IsOwn() {
		return trace.Site{}
	}
	const most = 64
	spelling, variable, uses := program.Spelling(size), program.Declaration(size.At(name)), mentionsOf.Of(t.Pass).Named(name.Text)
	for _, use := range uses[:min(len(uses), most)] {
		same := use
		for n := name; n != count && same != nil; n = n.Parent {
			same = same.Parent
		}
		if same == nil || same == count || program.Spelling(size.At(same)) != spelling || program.Declaration(size.At(use)) != variable {
			continue
		}
		if again := size.At(same); (isScaledByElement(again, b) || sizesBuffer(again, b)) && t.Trace.KeepsValue(earlierOf(same, count), max(same.Start, count.Start)) {
			return again
		}
	}
	return trace.Site{}
}

func firstName(expression *syntax.Node) *syntax.Node {
	for n := range expression.All() {
		if n.Is(syntax.Name) {
			return n
		}
	}
	return nil
}

func earlierOf(a, b *syntax.Node) *syntax.Node {
	if a.Start < b.Start {
		return a
	}
	return b
}

// isScaledByElement recognises the count in "count * sizeof(T)", where T is the buffer's element.
func isScaledByElement(count trace.Site, b buffer) bool {
	product := count.Node.Outer().Parent
	return product.IsOp(syntax.Binary, "*") && slices.ContainsFunc(product.Kids, func(n *syntax.Node) bool {
		return n.Is(syntax.Sizeof) && n.Type != nil && n.Type.Name == b.element.Name
	})
}

// sizesBuffer reports whether a count makes or resizes a buffer by its elements, or bounds a loop over it.
func sizesBuffer(count trace.Site, b buffer) bool {
	whole := b.site.Written()
	name := program.Spelling(whole.At(program.Buffer(whole.Node)))
	isIt := func(n *syntax.Node) bool {
		return n.IsOp(syntax.Var, name) || n != nil && !n.Is(syntax.Var) && program.Spelling(count.At(program.Buffer(n))) == name
	}
	switch n, user := count.Node.Outer(), count.Node.Outer().Parent; {
	case user.Is(syntax.List):
		return b.held != nil && isIt(user.Parent) && (user.Kids[0] == n || model.IsUninitializedContainer(user.Parent.Type.Name))
	case user.Is(syntax.New):
		return isIt(receiverOf(count.At(user)).Node)
	case user.Callee() != nil && user.Kids[0].Is(syntax.Field) && user.Callee().Text == "resize":
		return b.held != nil && user.Kid(1) == n && isIt(user.Kids[0].Kids[0])
	case user.Callee() != nil:
		return len(user.Callee().Kids) > 0 && makesElements(user.Callee().Text) && (len(user.Args()) == 1 || b.held != nil) && isIt(receiverOf(count.At(user)).Node)
	case user.IsOp(syntax.Binary, "<") && user.Kids[1] == n && user.Parent.Is(syntax.For):
		for element := range user.Parent.All() {
			if element.Is(syntax.Index) && isIt(element.Kids[0]) && element.Kids[1].IsOp(syntax.Name, user.Kids[0].Text) {
				return true
			}
		}
	}
	return false
}

// isPlainProduct reports whether a size multiplies numbers of which none is named for bytes, or is a constant that could be the size of an element.
func (t transfer) isPlainProduct(size trace.Site) bool {
	product := size.Node.Uncast()
	if !product.IsOp(syntax.Binary, "*") || t.bytes.Poly.IsConstant() || t.bytes.Poly.DivisibleBy(symbolic.Int(2)) || mayHoldBytes(size, product.Kids) {
		return false
	}
	return !product.Any(func(n *syntax.Node) bool {
		return n.Is(syntax.Call) || n.Is(syntax.Name) && syntax.IsMacroStyle(n.Text)
	})
}
