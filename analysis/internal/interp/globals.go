package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// keepsInitialValue reports whether nothing assigns the global variables of a declaration, though they are not const.
func keepsInitialValue(r *decls.Reader, variable *decls.Symbol) bool {
	if variable.Owner != "" || variable.File.Kind.IsHeader() || variable.Is(syntax.Device|syntax.Managed|syntax.Shared|syntax.Extern) {
		return false
	}
	return decls.SummaryOf[bool](variable, decls.ConstancyMemo).Get(r, func(r *decls.Reader) bool {
		const most = 16
		for _, name := range variable.Names() {
			users := r.Mentioning(name, variable.File)
			isMacro := func(s *decls.Symbol) bool { return s.Kind != syntax.Function && s != variable }
			if len(users) > 1+most || slices.ContainsFunc(users, isMacro) ||
				slices.ContainsFunc(r.Everywhere(name), func(s *decls.Symbol) bool { return s.Is(syntax.Extern) }) ||
				slices.ContainsFunc(users, func(s *decls.Symbol) bool { return s != variable && mayChange(r.Tree(s), name) }) {
				return false
			}
		}
		return true
	})
}

// mayChange reports whether a function does anything with a name but read it.
func mayChange(tree *syntax.Tree, name string) bool {
	for node := range tree.Body.All() {
		if !node.IsOp(syntax.Name, name) {
			continue
		}
		for node = node.Outer(); node.Parent.Is(syntax.Field); {
			node = node.Parent.Outer()
		}
		switch parent := node.Parent; parent.Kind {
		case syntax.Assign:
			if parent.Kids[0] == node {
				return true
			}
		case syntax.Call:
			if callee := parent.Callee(); callee == nil || !onlyReadsArguments(callee.Text) {
				return true
			}
		case syntax.Unary, syntax.Postfix, syntax.Binary, syntax.Var:
			isStepped, isReadInto := parent.Text == "++" || parent.Text == "--", parent.Text == ">>" && parent.Kids[1] == node
			isAliased := parent.IsOp(syntax.Unary, "&") || parent.Is(syntax.Var) && parent.Type.Reference
			if isStepped || isReadInto || isAliased {
				return true
			}
		case syntax.Return:
			if tree.Result != nil && tree.Result.Reference {
				return true
			}
		default:
		}
	}
	return tree.Problem != ""
}

func onlyReadsArguments(function string) bool {
	known := model.Lookup(function)
	return known.Is(model.ByValue) || trace.BuiltinTypes[function] != nil || model.Has[model.Operate](known)
}

// Assigners returns the functions that name a member or global, among which all that assign it are taken to be.
// Anyone may assign the fields of a plain struct, and one struct often serves for host and device copies, so those have none.
func Assigners(r *decls.Reader, variable *decls.Symbol, name string) (functions []*decls.Symbol) {
	var files []*decls.File
	if variable.Owner != "" {
		files = slices.DeleteFunc(r.FilesDeclaring(decls.MembersKey(variable.Owner)), func(f *decls.File) bool { return !r.Scope(f).Sees(variable.File) })
	} else if !variable.File.Kind.IsHeader() {
		files = []*decls.File{variable.File}
	}
	for _, file := range files {
		for _, s := range r.Mentioning(name, file) {
			if s.Kind == syntax.Function && (variable.Owner == "" || s.Owner == variable.Owner) {
				functions = append(functions, s)
			}
		}
	}
	return functions
}
