package flow

import (
	"slices"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/syntax"
)

// MisplacedName returns a name that stands where only a macro can, but is known to be a function.
// That is a syntax error, such as a call that lacks its semicolon.
func MisplacedName(r *facts.Reader, function *facts.Symbol) *syntax.Node {
	for _, name := range r.Tree(function).Presumed {
		declared := r.Scope(function.File).Lookup(name.Text)
		isMacroOrType := slices.ContainsFunc(declared, func(s *facts.Symbol) bool {
			return s.Kind == syntax.Macro || s.Kind == syntax.Record || s.Kind == syntax.Alias
		})
		isFunction := len(declared) > 0 || cudaapi.StatusOf(name.Text) != cudaapi.NoFamily || isLibraryFunction(name.Text)
		if isFunction && !isMacroOrType {
			return name
		}
	}
	return nil
}

func isLibraryFunction(name string) bool {
	_, touchesMemory := memoryUsers[name]
	return touchesMemory || printers[name] || stoppers[name] || name == "free" || name == "assert" || isIntrinsic(name)
}
