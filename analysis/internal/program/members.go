package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// MemberNamed returns the member of a class that an expression names or subscripts, or nil. isTable tells which.
// Where the function's own class has no such member, it is that of the one class that has.
func MemberNamed(r *decls.Reader, site trace.Site) (member *decls.Symbol, name string, isTable bool) {
	n := site.Node.Uncast()
	for ; n.Is(syntax.Index); n = n.Kids[0].Bare() {
		isTable = true
	}
	isOwn := n.Is(syntax.Name) || n.Is(syntax.Field) && n.Kids[0].IsOp(syntax.Name, "this")
	if n.Is(syntax.Field) {
		n = n.Kids[1]
	} else if !n.Is(syntax.Name) || Declaration(site.At(n)) != nil {
		return nil, "", false
	}
	variables := slices.DeleteFunc(slices.Clone(site.Frame.Scope.Lookup(r, n.Text)), func(s *decls.Symbol) bool { return s.Kind != syntax.Variable })
	isOfOther := func(s *decls.Symbol) bool { return s.Owner == "" || isOwn && s.Owner != site.Frame.Owner }
	mayBeInherited := site.Frame.Owner != "" && len(variables) == 1 && variables[0].Owner != ""
	if !mayBeInherited {
		variables = slices.DeleteFunc(variables, isOfOther)
	}
	if len(variables) != 1 {
		return nil, "", false
	}
	return variables[0], n.Text, isTable
}

// MeansNamesake reports whether a method has a member's name only for one that its own class declares.
func MeansNamesake(r *decls.Reader, method, member *decls.Symbol, name string) bool {
	isOwn := func(s *decls.Symbol) bool { return s.Kind == syntax.Variable && s.Owner == method.Owner }
	if method.Owner == "" || method.Owner == member.Owner || !slices.ContainsFunc(r.Scope(method.File).Lookup(r, name), isOwn) {
		return false
	}
	return !r.Tree(method).Body.Any(func(n *syntax.Node) bool {
		return n.Is(syntax.Field) && n.Kids[1].Text == name && !n.Kids[0].IsOp(syntax.Name, "this")
	})
}

// UsersOf returns the host functions and macros that have the name of a member, in all the files that can see it.
// complete is false if there are too many of those.
func UsersOf(r *decls.Reader, member *decls.Symbol, name string) (users []*decls.Symbol, complete bool) {
	return usersOf(r, member, name, func(*decls.Symbol) bool { return false })
}

// UsersWithKernelsOf also returns the kernels that take a field of that name from a struct.
func UsersWithKernelsOf(r *decls.Reader, member *decls.Symbol, name string) (users []*decls.Symbol, complete bool) {
	return usersOf(r, member, name, func(kernel *decls.Symbol) bool {
		r.UseBody(kernel)
		return strings.Contains(kernel.Text, "."+name) || strings.Contains(kernel.Text, "->"+name)
	})
}

func usersOf(r *decls.Reader, member *decls.Symbol, name string, admitsKernel func(*decls.Symbol) bool) (users []*decls.Symbol, complete bool) {
	const mostFiles, mostUsers = 600, 48
	users, complete = r.MentioningInSight(name, member.File, mostFiles)
	users = slices.DeleteFunc(users, func(user *decls.Symbol) bool {
		if user.Kind != syntax.Function {
			return user.Kind != syntax.Macro
		}
		return user.Is(syntax.Global) && !admitsKernel(user)
	})
	return users, complete && len(users) <= mostUsers
}

// FieldOrigin returns an allocation that is assigned to a field of a struct, if all that the project assigns to it are of one kind.
// A struct that serves for both a host and a device copy has none.
func FieldOrigin(r *decls.Reader, pointer *trace.Value) (origin *trace.Object) {
	if pointer == nil || pointer.Object == nil || pointer.Object.Variable == nil || pointer.Object.Variable.Owner == "" {
		return nil
	}
	field, name := pointer.Object.Variable, pointer.Object.VariableName
	users, complete := UsersOf(r, field, name)
	if !complete {
		return nil
	}
	for _, user := range users {
		seen := 0
		if user.Kind == syntax.Function && setsMember(r.Tree(user), name) > 0 {
			for _, store := range interp.OutlineOf(r, user).Of(trace.Store) {
				object := store.Args[0].Object
				if store.Name != name || object == nil || store.Site.InCallee() && !store.Site.Own().Node.Is(syntax.Call) {
					continue
				}
				if seen++; object.Origin == nil || origin != nil && origin.Space != object.Space {
					return nil
				}
				origin = object
			}
		}
		if seen < setsMember(r.Tree(user), name) {
			return nil
		}
	}
	return origin
}

// IsSetOnce reports whether just one place assigns a member or global, or takes its address. It is declared in the same file as its neighbour.
func IsSetOnce(r *decls.Reader, neighbour *decls.Symbol, name string) bool {
	users, complete := UsersOf(r, neighbour, name)
	count := 0
	for _, user := range users {
		count += setsMember(r.Tree(user), name)
	}
	return complete && count == 1
}

// setsMember counts the places that give a name anything but null, or take its address.
func setsMember(tree *syntax.Tree, name string) (count int) {
	for n := range tree.Body.All() {
		if !n.IsOp(syntax.Name, name) {
			continue
		}
		if n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n {
			n = n.Parent
		}
		user := n.Outer().Parent
		isCleared := user.Parent.Callee() != nil && model.Lookup(user.Parent.Callee().Text).Is(model.Teardown)
		isAssigned := user.Is(syntax.Assign) && user.Kids[0] == n.Outer() && !slices.Contains([]string{"0", "NULL", "nullptr"}, user.Kids[1].Uncast().Text)
		if isAssigned || user.IsOp(syntax.Unary, "&") && !isCleared {
			count++
		}
	}
	return count
}
