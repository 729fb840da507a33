package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// heldBy returns the type of the elements of a container whose data a pointer is, by the container's declaration.
func heldBy(p *rules.Pass, pointer trace.Site) *trace.Type {
	pointer = pointer.Written()
	if pointer.Node.Bare().Is(syntax.Cast) && pointer.Node.Bare().Type.Name != "void" {
		return nil
	}
	if getter := pointer.Node.Uncast(); givesContents(getter) && len(getter.Callee().Kids) == 1 {
		return elementNamed(p, pointer.At(getter.Callee().Kids[0]))
	}
	container := program.Buffer(pointer.Node)
	if container.IsOp(syntax.Field, ".") && container.Kids[1].Text == "ptr" { // the pointer in a template that describes an array
		if view := program.Declaration(pointer.At(container.Kids[0])); view != nil && view.Type != nil && len(view.Type.Args) == 1 && pointer.Node.Uncast().Kind != syntax.Unary {
			return elementNamed(p, pointer.At(view.Type.Args[0]))
		}
	}
	variable := program.Declaration(pointer.At(container))
	isAddressOfWhole := pointer.Node.Uncast().IsOp(syntax.Unary, "&") && !container.Parent.Is(syntax.Index)
	isTaken := container != pointer.Node.Uncast() && !container.Outer().Parent.Is(syntax.Binary)
	switch {
	case isAddressOfWhole:
		return nil
	case variable == nil && isTaken:
		return heldIn(p, pointer, program.OwnMemberNamed(p.Reader, pointer.At(container)))
	case variable == nil || variable.Type == nil:
		return nil
	}
	value := program.InitialValue(variable)
	switch isDeduced := variable.Type.Name == "auto" && value != nil; {
	case isDeduced && !isTaken && givesContents(value):
		return heldBy(p, pointer.At(value))
	case isDeduced && isTaken && value.Callee() != nil && len(value.Callee().Kids) > 0 && makesElements(value.Callee().Text):
		return elementNamed(p, pointer.At(value.Callee().Kids[0]))
	case container != pointer.Node.Uncast():
		return heldIn(p, pointer, variable)
	}
	return nil
}

// makesElements recognises the templates whose first argument is the type of what they make room for.
func makesElements(name string) bool { return model.NamesContainer(name) || isAllocator(name) }

// heldIn returns the type of the elements of a variable or a member that is a container, or nil.
func heldIn(p *rules.Pass, at trace.Site, variable *syntax.Node) *trace.Type {
	if variable == nil {
		return nil
	}
	class := program.Unaliased(p.Reader, at.Frame, variable.Type)
	if class.Pointers > 0 || len(class.Dims) > 0 || len(class.Args) == 0 || !model.NamesContainer(class.Name) {
		return nil
	}
	return elementNamed(p, at.At(class.Args[0]))
}

// elementNamed returns the type that a template's argument names, unless that is a pointer or an array.
func elementNamed(p *rules.Pass, arg trace.Site) *trace.Type {
	written := arg.Node.Type
	isOfOtherClass := arg.Node.Scope != "" && arg.Node.Scope != "std"
	if isOfOtherClass || written != nil && (written.Pointers > 0 || len(written.Dims) > 0) {
		return nil
	}
	return typeNamed(p, arg, arg.Node.TypeName())
}

// typeNamed returns a built-in type, a parameter of the template, or the number that the project's aliases of a name agree on, or nil.
func typeNamed(p *rules.Pass, at trace.Site, name string) (number *trace.Type) {
	if builtin := trace.BuiltinTypes[strings.TrimPrefix(name, "std::")]; builtin != nil {
		return builtin
	}
	if arg, isParameter := at.Frame.Templates[name]; isParameter || at.Frame.Tree.Aliases[name] != nil {
		return arg.Type
	} else if program.IsTemplateParam(p.Reader, at.Frame, name) {
		return &trace.Type{Name: name}
	}
	declared := slices.DeleteFunc(slices.Clone(at.Frame.Scope.Lookup(p.Reader, name)), func(s *decls.Symbol) bool {
		return s.Owner != "" && s.Owner != at.Frame.Owner
	})
	for _, alias := range declared {
		if alias.Kind != syntax.Alias {
			return nil
		}
		written := p.Reader.Tree(alias).Result
		if written == nil || written.Pointers > 0 || len(written.Dims) > 0 {
			return nil
		}
		meant := trace.BuiltinTypes[written.Name]
		if meant == nil || number != nil && number != meant {
			return nil
		}
		number = meant
	}
	return number
}
