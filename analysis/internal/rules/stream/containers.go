package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// hasOptionalStream recognises a method of a library's container that is called without its stream, and tells whether it waits for its work.
func hasOptionalStream(r *decls.Reader, call trace.Site) (isOptional, waits bool) {
	method := call.Node.Kid(0)
	if !method.Is(syntax.Field) {
		return false, false
	}
	name, count := method.Kids[1].Text, len(call.Node.Args())
	if !model.MayHaveOptionalStream(name) {
		return false, false
	}
	scope, class := libraryClassOf(r, call.At(method.Kids[0]))
	return model.HasOptionalStream(scope, class, name, count)
}

// libraryClassOf returns the qualified class that a local variable or a member is declared with, or made by.
func libraryClassOf(r *decls.Reader, object trace.Site) (scope, class string) {
	variable := program.VariableNamed(r, object)
	if variable == nil || variable.Type == nil {
		return "", ""
	}
	if maker := program.InitialValue(variable).Callee(); maker != nil && variable.Type.Name == "auto" {
		return maker.Scope, maker.Text
	}
	meant := program.Unaliased(r, object.Frame, variable.Type)
	return meant.Scope, meant.Name
}

// isContainerWithoutStream recognises one of RMM's scalars that is given only its value, and one of its buffers that is given only another to copy,
// or whose size is followed by nothing or by 0.
func isContainerWithoutStream(made construction) bool {
	first := made.At(made.args[0])
	switch {
	case made.scope != "rmm":
		return false
	case made.class == model.DeviceScalar:
		return len(made.args) == 1 && (first.Node.Is(syntax.Number) || isSize(first))
	case made.class != model.DeviceBuffer:
		return false
	}
	if source := program.Declaration(first); len(made.args) == 1 && source != nil && source.Type != nil && source.Type.Name == made.class {
		return true
	}
	size := 0
	if len(made.args) > 1 && isSize(made.At(made.args[1])) {
		size = 1 // after the memory to copy
	}
	return isSize(made.At(made.args[size])) && (size == len(made.args)-1 || isNullLiteral(made.args[size+1]))
}

// isSize reports whether an argument is seen to be a number other than 0, and so neither a stream nor an object to move from.
func isSize(arg trace.Site) bool {
	n := arg.Node.Uncast()
	if variable := program.Declaration(arg.At(n)); variable != nil && variable.Type != nil && variable.Type.Name != "auto" {
		return variable.Type.Pointers == 0 && (trace.BuiltinTypes[variable.Type.Name].IsInteger() || model.NamesNumberType(variable.Type.Name))
	}
	name := n.Text
	if n.Is(syntax.Call) {
		name = n.Callee().OrOpaque().Text
	}
	isNamedSo := strings.HasSuffix(name, "size") || strings.HasSuffix(name, "bytes")
	return isNamedSo || n.Is(syntax.Binary) || n.Is(syntax.Sizeof) || n.Is(syntax.Number) && !isNullLiteral(n)
}

// allocatesApart recognises RMM's older policy where it is made for the default stream and then put on another. Its temporaries stay on the first.
func allocatesApart(made construction, stream string) bool {
	if made.scope != "rmm" || model.PolicyNamed(made.scope, made.class) != model.OnDevice || slices.ContainsFunc(made.args, func(arg *syntax.Node) bool { return !isDefaultStream(arg) }) {
		return false
	}
	use, rest := "->on("+stream+")", made.Frame.Symbol.Text[made.Node.End:]
	return strings.HasPrefix(rest, use) || made.Node.Parent.Is(syntax.Var) && strings.Contains(rest, made.Node.Parent.Text+use)
}
