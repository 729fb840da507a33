package rules

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// WidenFirstFactor casts the first operand of a product: a cast of the whole would come too late.
func (p *Pass) WidenFirstFactor(product *trace.Value, typ string) []Edit {
	site := product.Site
	if !site.IsOwn() || !site.Node.IsOp(syntax.Binary, "*") {
		return nil
	}
	first := site.Node.Kids[0]
	for first.IsOp(syntax.Binary, "*") {
		first = first.Kids[0]
	}
	if first.Is(syntax.Binary) {
		return nil
	}
	if first.Is(syntax.Cast) {
		name := first.Type.NameSpan
		return []Edit{ReplaceSpan(site, int32(name.Start), int32(name.End), typ)}
	}
	edits := []Edit{Prepend(site.At(first), "("+typ+")")}
	// "(a * b + c) * d" has a product of its own inside.
	for part := range product.Parts() {
		if part != product && part.Op == "*" && part.Site.IsOwn() && first.Holds(part.Site.Node) && part.Type.IsNarrow() {
			return p.WidenFirstFactor(part, typ)
		}
	}
	return edits
}

// WideName spells a 64-bit type for a fix. A plain long has 32 bits on Windows, so it is kept only where the function uses it.
func (p *Pass) WideName(typ *trace.Type) string {
	usesPlainLong := syntax.HasName(p.Symbol.Text, "long") && !strings.Contains(p.Symbol.Text, "long long")
	if strings.HasSuffix(typ.Name, "long") && !usesPlainLong {
		return typ.Name + " long"
	}
	return typ.Name
}

// WidenVariable gives one of the function's variables a 64-bit type.
// There are no edits if the variable shares its declaration, or if some use of it depends on its type.
func (p *Pass) WidenVariable(variable trace.Site, typ string) []Edit {
	if !variable.IsOwn() || !variable.Node.Is(syntax.Var) || !variable.Node.Parent.Is(syntax.Decls) || len(variable.Node.Parent.Kids) != 1 {
		return nil
	}
	for node := range variable.Node.Parent.Parent.All() {
		if node.IsOp(syntax.Name, variable.Node.Text) && dependsOnType(node) {
			return nil
		}
	}
	name := variable.Node.Type.NameSpan
	return []Edit{ReplaceSpan(variable, int32(name.Start), int32(name.End), typ)}
}

// dependsOnType reports whether a variable's address is taken, or a value of its type goes into braces, which must not narrow,
// or to a function that may be overloaded, take a reference or read a format.
func dependsOnType(use *syntax.Node) bool {
	for PassesOnType(use.Parent) {
		use = use.Parent
	}
	if callee := use.Parent.Callee(); use.Parent.Is(syntax.Call) && callee != nil {
		return !takesBytes(callee.Text)
	}
	return use.Parent.Is(syntax.Call) || use.Parent.Is(syntax.List) || use.Parent.IsOp(syntax.Unary, "&") || use.Parent.Is(syntax.Asm)
}

// PassesOnType reports whether an expression becomes wider with its operand.
func PassesOnType(n *syntax.Node) bool {
	arithmetic := []string{"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"}
	return n.Is(syntax.Paren) || n.Is(syntax.Conditional) || n.Is(syntax.Binary) && slices.Contains(arithmetic, n.Text)
}

func takesBytes(function string) bool {
	known := model.Lookup(function)
	return known.Bytes != 0 || known.Is(model.CountsBytes)
}

func IsFixedAtBuildTime(product *trace.Value) bool {
	return !slices.ContainsFunc(product.Factors(), func(v *trace.Value) bool {
		return !v.Poly.IsConstant() && v.Op != trace.OpConstant && !v.IsTemplateParam()
	})
}
