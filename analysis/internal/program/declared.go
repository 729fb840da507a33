package program

import (
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
	"cuda-lsp/analysis/source"
)

// VariableNamed returns the declaration of the parameter, the local variable or the member that an expression names, or nil.
func VariableNamed(r *decls.Reader, use trace.Site) *syntax.Node {
	if variable := Declaration(use); variable != nil {
		return variable
	}
	if member, name, isTable := MemberNamed(r, use); member != nil && !isTable {
		return r.Tree(member).Variable(name)
	}
	return nil
}

// OwnMemberNamed is like VariableNamed for a member of the function's own object alone.
func OwnMemberNamed(r *decls.Reader, use trace.Site) *syntax.Node {
	member, name, isTable := MemberNamed(r, use)
	if member == nil || isTable || member.Owner != use.Frame.Owner || use.Node.IsOp(syntax.Field, ".") {
		return nil
	}
	return r.Tree(member).Variable(name)
}

// Unaliased returns the class that a type is another name for, if the name has one meaning in a function. Otherwise it returns the type.
func Unaliased(r *decls.Reader, in *trace.Frame, written *syntax.Type) *syntax.Type {
	meant := in.Tree.Aliases[written.Name]
	if meant == nil && !IsTemplateParam(r, in, written.Name) {
		isOfOtherClass := func(s *decls.Symbol) bool { return s.Owner != "" && s.Owner != in.Owner }
		if declared := slices.DeleteFunc(slices.Clone(in.Scope.Lookup(r, written.Name)), isOfOtherClass); len(declared) == 1 && declared[0].Kind == syntax.Alias {
			meant = r.Tree(declared[0]).Result
		}
	}
	if meant == nil || written.Scope != "" || meant.Pointers > 0 || len(meant.Dims) > 0 {
		return written
	}
	resolved := *written
	resolved.Name, resolved.Scope, resolved.Args = meant.Name, meant.Scope, meant.Args
	if isAliasTemplate := len(written.Args) > 0 && len(meant.Args) > 0; isAliasTemplate {
		if element := meant.Args[0]; len(element.Kids) > 0 || element.Type != nil && len(element.Type.Args)+element.Type.Pointers > 0 {
			return written // its elements are made from the argument
		}
		resolved.Args = slices.Concat(written.Args[:1], meant.Args[1:])
	}
	return &resolved
}

// IsTemplateParam reports whether a name is a parameter of a function's template, or of that of its class.
func IsTemplateParam(r *decls.Reader, in *trace.Frame, name string) bool {
	isIt := func(param *syntax.Node) bool { return param.Text == name }
	return slices.ContainsFunc(in.Tree.TemplateParams, isIt) || classParamAt(r, in, name) >= 0
}

// classParamAt returns the position of a type among the parameters of the template of a method's class, or -1.
func classParamAt(r *decls.Reader, in *trace.Frame, name string) int {
	if in.Owner == "" {
		return -1
	}
	for _, class := range in.Scope.Lookup(r, in.Owner) {
		if class.Kind == syntax.Record && class.Is(syntax.Template) {
			return slices.IndexFunc(listAfter(class.Text, "template"), func(param string) bool {
				words := strings.Fields(strings.ReplaceAll(param, "=", " = "))
				return len(words) > 1 && words[1] == name && (words[0] == "typename" || words[0] == "class")
			})
		}
	}
	return -1
}

// ClassArguments returns what the file of a method gives for a parameter of its class's template, as that is spelled.
func ClassArguments(r *decls.Reader, in *trace.Frame, param string) (given []string) {
	at := classParamAt(r, in, param)
	if at < 0 {
		return nil
	}
	for _, user := range r.Mentioning(in.Owner, in.Symbol.File) {
		r.UseBody(user)
		if args := listAfter(user.Text, in.Owner); at < len(args) && args[at] != param {
			given = append(given, args[at])
		}
	}
	return given
}

// listAfter returns the items between the angle brackets that follow a word, up to the first that has brackets of its own.
func listAfter(code, word string) (items []string) {
	_, rest, _ := strings.Cut(code, word)
	rest, opens := strings.CutPrefix(strings.TrimSpace(rest), "<")
	if end := strings.IndexAny(rest, "<>"); opens && end >= 0 {
		for item := range strings.SplitSeq(rest[:end], ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// MayTake is false of an overload that has too few parameters for a call.
func MayTake(function *decls.Symbol, call *syntax.Node) bool {
	return function.Kind == syntax.Macro || len(function.Signature().Params) >= len(call.Args()) || strings.Contains(function.Head(), "...")
}

// DerivesFrom reports whether some code has a part that matches, itself or in the first values of its local variables, and of theirs to some depth.
func DerivesFrom(code trace.Site, depth int, matches func(trace.Site) bool) bool {
	return code.Node.Any(func(n *syntax.Node) bool {
		variable := Declaration(code.At(n))
		return matches(code.At(n)) || depth > 0 && !IsParam(variable) && DerivesFrom(code.At(variable.Kid(0)), depth-1, matches)
	})
}

// IsForGPU goes by a function's file and folder, and by its own words.
func IsForGPU(function *decls.Symbol) bool {
	file := function.File
	isInCUDAFile := file.Kind == source.CUDA || file.Kind == source.CUDAHeader || strings.Contains(filepath.Base(file.Dir()), "cuda")
	return isInCUDAFile || slices.ContainsFunc([]string{"cudaStream_t", "DeviceAlloc", model.ThrustQualifier}, func(word string) bool {
		return strings.Contains(function.Text, word)
	})
}
