package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// mostOverloads bounds the functions that a call is taken to choose from. A template library has hundreds
// of one name, and a call of those is treated like a call of a library that is not in the project.
const mostOverloads = 48

// overloads narrows a name's functions to those that a call with this qualifier and argument count can mean.
func (m *interpreter) overloads(callables []*decls.Symbol, qualifier string, count int) []*decls.Symbol {
	isMember := func(s *decls.Symbol) bool {
		return s.Owner != "" && (s.Owner == qualifier || qualifier == "" && s.Owner == m.frame.Owner)
	}
	if members := m.accepting(callables, count, isMember); len(members) > 0 {
		return members
	}
	if inherited := m.inherited(callables, m.frame.Owner, count); qualifier == "" && len(inherited) > 0 {
		return inherited
	}
	return m.accepting(callables, count, func(s *decls.Symbol) bool {
		if s.Kind == syntax.Macro && m.isExpanding(s) {
			return false // it names a function of its own name
		}
		return s.Owner == "" && (qualifier == "" || m.isInNamespace(s, qualifier)) ||
			qualifier == "" && s.Owner != "" && s.Owner == m.frame.Symbol.Namespace
	})
}

// inherited returns the device methods that a class has from a base, which its head names also where that is a template's default.
func (m *interpreter) inherited(callables []*decls.Symbol, class string, count int) []*decls.Symbol {
	isMethod := func(s *decls.Symbol) bool { return s.Owner != "" && !s.Is(syntax.Constructor) }
	if !m.trace.Device || class == "" || !slices.ContainsFunc(callables, isMethod) {
		return nil
	}
	record := m.record(class)
	if record == nil || !IsDerived(record) {
		return nil
	}
	return m.accepting(callables, count, func(s *decls.Symbol) bool {
		return isMethod(s) && s.Owner != class && syntax.HasName(record.Text, s.Owner)
	})
}

// isInNamespace reports whether a declaration outside classes is in a namespace. The outline does not show one that a macro opens,
// or one that a fragment is included in.
func (m *interpreter) isInNamespace(s *decls.Symbol, namespace string) bool {
	if s.Namespace != "" || !m.trace.Device || s.Kind == syntax.Macro {
		return s.Namespace == namespace
	}
	path := s.File.Source.Path
	if !isFragment(path) {
		return model.OpensNamespaceByMacro(namespace) && strings.Contains(path, "/"+namespace+"/")
	}
	const mostIncluders = 2
	return slices.ContainsFunc(m.reader.Scope(s.File).Includers(mostIncluders), func(includer *decls.File) bool {
		return strings.Contains(includer.Source.Text, "namespace "+namespace+" {")
	})
}

func isFragment(path string) bool {
	return strings.HasSuffix(path, ".inc") || strings.HasSuffix(path, ".inl")
}

// accepting returns the callables that fit, and that take count arguments.
func (m *interpreter) accepting(callables []*decls.Symbol, count int, fits func(*decls.Symbol) bool) (found []*decls.Symbol) {
	for _, s := range callables {
		if !fits(s) {
			continue
		}
		if found = append(found, s); len(found) > mostOverloads {
			return nil
		}
	}
	return slices.DeleteFunc(found, func(s *decls.Symbol) bool { return s.Kind != syntax.Macro && !m.accepts(s, count) })
}

func (m *interpreter) accepts(function *decls.Symbol, count int) bool {
	signature := function.Signature()
	if count >= len(signature.Params) || signature.Variadic {
		return count == len(signature.Params) || signature.Variadic
	}
	// Default arguments stand in the prototype.
	return signature.Params[count].Kid(0) != nil || slices.ContainsFunc(m.lookup(function.Name), func(s *decls.Symbol) bool {
		if s.Kind != syntax.Prototype || s.Owner != function.Owner && s.Owner != "" {
			return false
		}
		params := s.Signature().Params
		return len(params) == len(signature.Params) && params[count].Kid(0) != nil
	})
}

// spelledLike tells "f()" from "f<n>()", where a function and a template have one name and no arguments.
func spelledLike(callee *syntax.Node, candidates []*decls.Symbol) []*decls.Symbol {
	isOtherKind := func(s *decls.Symbol) bool {
		return s.Kind != syntax.Macro && s.Is(syntax.Template) != (len(callee.Kids) > 0)
	}
	if len(candidates) < 2 {
		return candidates
	}
	if alike := slices.DeleteFunc(slices.Clone(candidates), isOtherKind); len(alike) > 0 {
		return alike
	}
	return candidates
}
