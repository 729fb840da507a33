package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// IsPlainStruct reports whether a local variable is of a class that is seen to release nothing when it ends.
func IsPlainStruct(r *decls.Reader, function *decls.Symbol, variable *syntax.Node) bool {
	return variable.Type.Pointers == 0 && !isStaticVariable(variable) && releasesNothing(r, function, variable.Type.Name)
}

func releasesNothing(r *decls.Reader, function *decls.Symbol, class string) bool {
	declared := r.Scope(function.File).Lookup(r, class)
	isRecord := func(s *decls.Symbol) bool { return s.Kind == syntax.Record }
	return slices.ContainsFunc(declared, isRecord) && !mayReleaseAtEnd(r, function, class) &&
		!slices.ContainsFunc(declared, func(s *decls.Symbol) bool { return isRecord(s) && interp.IsDerived(s) })
}

// mayReleaseAtEnd reports whether what is in sight of a class has a way to release something: a destructor that calls, or a smart pointer.
func mayReleaseAtEnd(r *decls.Reader, function *decls.Symbol, class string) bool {
	mayRelease := func(s *decls.Symbol) bool {
		if s.Is(syntax.Destructor) {
			r.UseBody(s)
			isDefaulted := syntax.HasName(s.Text, "default")
			return !isDefaulted && (s.Kind == syntax.Prototype || len(syntax.CallsIn(s.Text[s.BodyAt:])) > 0 || slices.ContainsFunc(syntax.Names(s.Text[s.BodyAt:]), model.MayEmptyObject))
		}
		return s.Kind == syntax.Alias && s.Name == class || s.Kind == syntax.Variable && (syntax.HasName(s.Text, "unique_ptr") || syntax.HasName(s.Text, "shared_ptr"))
	}
	scope := r.Scope(function.File)
	return slices.ContainsFunc(scope.Lookup(r, class), mayRelease) || slices.ContainsFunc(scope.Lookup(r, decls.MembersKey(class)), mayRelease)
}

// StoresArgument reports whether each constructor of a class that can take so many arguments copies the one at a position to a member that is a pointer.
func StoresArgument(r *decls.Reader, function *decls.Symbol, class string, position, count int) (stores bool) {
	scope := r.Scope(function.File)
	isOwnPointer := func(s *decls.Symbol) bool {
		return s.Kind == syntax.Variable && s.Owner == class && strings.Contains(s.Text, "*")
	}
	for _, constructor := range scope.Lookup(r, class) {
		if !constructor.Is(syntax.Constructor) || len(constructor.Signature().Params) < count {
			continue
		}
		r.UseBody(constructor)
		member := interp.MemberSetFrom(constructor, constructor.Signature().Params[position].Text)
		if stores = member != "" && slices.ContainsFunc(scope.Lookup(r, member), isOwnPointer); !stores {
			break
		}
	}
	return stores
}

// MemberGiven names the member that gets the argument at a position when an object of a class is made, or is "".
// members are those of the class, which has no namesake.
func MemberGiven(r *decls.Reader, members []*decls.Symbol, position int) string {
	var constructors []*decls.Symbol
	var names []string
	for _, member := range members {
		if member.Is(syntax.Constructor) {
			constructors = append(constructors, member)
		} else if member.Kind == syntax.Variable && !member.Is(syntax.Static) {
			names = append(names, member.Names()...)
		}
	}
	if len(constructors) == 1 && position < len(constructors[0].Signature().Params) {
		r.UseBody(constructors[0])
		return interp.MemberSetFrom(constructors[0], constructors[0].Signature().Params[position].Text)
	}
	if len(constructors) > 0 || position >= len(names) {
		return ""
	}
	return names[position]
}
