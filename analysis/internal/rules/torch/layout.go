package torch

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
)

// layout is what is known of the strides of a tensor parameter. Later ones are the better reasons to be quiet.
type layout uint8

const (
	unchecked layout = iota
	// copied has a dense copy made of it, which leaves the tensor itself as it is.
	copied
	// inDoubt may have been checked, or made, by code that is not understood.
	inDoubt
	heeded
)

// layoutOf looks at what a function, and each function that passes the tensor down to it, does with a parameter.
func layoutOf(r *decls.Reader, function *decls.Symbol, index int, callee *decls.Symbol, depth int) layout {
	const deepest = 4
	tree := r.Tree(function)
	if tree.Problem != "" || depth > deepest {
		return inDoubt
	}
	known := unchecked
	for _, use := range usesOf(tree, tree.Params[index].Text) {
		known = max(known, layoutAfter(r, function, use, callee))
	}
	for _, user := range r.Users(function) {
		if known != heeded && user.Kind != syntax.Prototype {
			known = max(known, layoutFrom(r, user, function, index, depth))
		}
	}
	return known
}

// layoutAfter says what one use of a tensor shows. Passing it to callee shows nothing, since that is where the question came from.
func layoutAfter(r *decls.Reader, function *decls.Symbol, use *syntax.Node, callee *decls.Symbol) layout {
	if call, method := methodCalledOn(use); call != nil {
		switch known := model.Lookup(method); {
		case isCopiedAside(use):
			return copied
		case known.Is(model.HeedsLayout):
			return heeded
		case known.Is(model.IgnoresLayout) || givesRawPointer(r, function, method):
			return unchecked
		}
		return inDoubt
	}
	call := use.Parent
	if call.Is(syntax.Return) {
		return unchecked
	} else if !call.Is(syntax.Call) || call.Callee() == nil {
		return inDoubt
	}
	name := call.Callee().Text
	if callee != nil && name == callee.Name {
		return unchecked
	}
	helpers := r.Scope(function.File).Callables(r, name)
	heeds := func(helper *decls.Symbol) bool { return program.MentionsWithHelpers(r, helper, model.HeedsLayout) }
	switch known := model.Lookup(name); {
	case known.Is(model.HeedsLayout) || slices.ContainsFunc(helpers, heeds):
		return heeded
	case known.Is(model.IgnoresLayout) || len(helpers) == 1 && helpers[0].Kind == syntax.Macro:
		return unchecked
	}
	return inDoubt
}

// isCopiedAside reports whether a use of a tensor is "x.contiguous()", and the result does not take the place of x.
func isCopiedAside(use *syntax.Node) bool {
	_, method := methodCalledOn(use)
	assignment := use.Enclosing(syntax.Assign)
	return method == model.DenseCopyMethod && (assignment == nil || !assignment.Kids[0].IsOp(syntax.Name, use.Text))
}

// layoutFrom says what a declaration that refers to a function knows of one of the arguments.
func layoutFrom(r *decls.Reader, user, function *decls.Symbol, index, depth int) layout {
	if program.Mentions(r, user, model.Exports) && !program.Mentions(r, user, model.HeedsLayout) {
		return unchecked
	} else if user.Kind != syntax.Function {
		return inDoubt
	}
	tree, known := r.Tree(user), unchecked
	for _, use := range usesOfFunction(tree, function.Name) {
		if !use.Parent.Is(syntax.Call) || use.Parent.Kids[0] != use || index >= len(use.Parent.Args()) {
			return inDoubt
		}
		arg := use.Parent.Args()[index]
		if arg.Is(syntax.Call) && arg.Kids[0].Is(syntax.Field) && model.Lookup(arg.Kids[0].Kids[1].Text).Is(model.HeedsLayout) {
			return heeded
		}
		passed := slices.IndexFunc(tree.Params, func(param *syntax.Node) bool { return arg.IsOp(syntax.Name, param.Text) })
		if passed < 0 {
			return inDoubt
		}
		known = max(known, layoutOf(r, user, passed, function, depth+1))
	}
	return known
}

func usesOfFunction(tree *syntax.Tree, name string) (uses []*syntax.Node) {
	for node := range tree.Body.All() {
		if node.IsOp(syntax.Name, name) {
			uses = append(uses, node)
		}
	}
	return uses
}

// givesRawPointer reports whether a method does, also under the name of a macro.
func givesRawPointer(r *decls.Reader, function *decls.Symbol, method string) bool {
	return model.Lookup(method).Is(model.GivesRawPointer) || slices.ContainsFunc(r.Scope(function.File).Lookup(r, method), func(s *decls.Symbol) bool {
		return s.Kind == syntax.Macro && program.Mentions(r, s, model.GivesRawPointer)
	})
}
