package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// contents is a call that gives the address of what a container holds.
type contents struct {
	// pointer is the call with the casts and offsets around it.
	pointer *syntax.Node
	// object is the container as it is written.
	object *syntax.Node
	// variable is its declaration if it is a local one, and temporary the call that makes it for this expression alone.
	variable, temporary *syntax.Node
}

// takenContents lists the first of those calls in a host function.
var takenContents = rules.Fact[[]contents]{Compute: func(p *rules.Pass) (all []contents) {
	if p.Trace.Device || !slices.ContainsFunc(p.Symbol.Refs, model.GivesContents) {
		return nil
	}
	const most = 256
	for n := range p.Trace.Tree.Body.All() {
		if !givesContents(n) || len(all) == most {
			continue
		}
		c := contents{pointer: wholePointer(n), object: n.Kids[0].Kids[0]}
		if c.object.Callee() != nil {
			c.temporary = c.object
		} else if variable := program.Declaration(p.Trace.Site(c.object)); isOwnVariable(variable) && variable.Type.Pointers == 0 {
			c.variable = variable
		}
		all = append(all, c)
	}
	return all
}}

func givesContents(n *syntax.Node) bool {
	return n.Is(syntax.Call) && len(n.Kids) == 1 && n.Kids[0].Is(syntax.Field) && model.GivesContents(n.Kids[0].Kids[1].Text)
}

// wholePointer returns the widest expression around a pointer that still points into the same memory.
func wholePointer(n *syntax.Node) *syntax.Node {
	for {
		switch user := n.Parent; {
		case user.Is(syntax.Paren), user.Is(syntax.Cast), (user.IsOp(syntax.Binary, "+") || user.IsOp(syntax.Binary, "-")) && user.Kids[0] == n:
			n = user
		case user.Is(syntax.Field) && givesContents(user.Parent):
			n = user.Parent
		case user.Callee() != nil && user.Callee().Text == "raw_pointer_cast":
			n = user
		default:
			return n
		}
	}
}

// construction returns the class or function that makes a variable, and the arguments that it is given.
func construction(variable *syntax.Node) (scope, name string, args []*syntax.Node) {
	if value := variable.Kid(0); value.Callee() != nil {
		return value.Callee().Scope, value.Callee().Text, value.Args()
	} else if value.Is(syntax.List) {
		return variable.Type.Scope, variable.Type.Name, value.Kids
	} else if value == nil {
		return variable.Type.Scope, variable.Type.Name, nil
	}
	return "", "", nil
}

func isDeviceContainer(variable *syntax.Node) bool {
	_, maker, _ := construction(variable)
	return model.IsDeviceContainer(variable.Type.Name) || model.IsDeviceContainer(maker)
}

// allocatingConstructor returns the constructor by which a container of the project gets new memory for a number of elements, or nil.
func allocatingConstructor(p *rules.Pass, variable *syntax.Node) *decls.Symbol {
	_, class, args := construction(variable)
	if !model.NamesContainer(class) || model.NamesView(class) || model.NamesThrustVector(class) || slices.ContainsFunc(args, func(arg *syntax.Node) bool { return mayHoldElements(p.Trace.Site(arg)) }) {
		return nil
	}
	isCount := func(param *syntax.Node) bool {
		return param.Type.Pointers == 0 && (model.NamesCount(param.Text) || param.Text == "size")
	}
	for _, s := range p.Trace.Frame.Scope.Lookup(p.Reader, class) {
		if !s.Is(syntax.Constructor) || s.Kind != syntax.Function || len(s.Signature().Params) != len(args) || !slices.ContainsFunc(s.Signature().Params, isCount) {
			continue
		}
		if p.Reader.UseBody(s); slices.ContainsFunc(s.Refs, model.NamesAllocator) {
			return s
		}
	}
	return nil
}

// mayHoldElements reports whether a constructor's argument may be a list or another container, and not a size or a place.
func mayHoldElements(arg trace.Site) bool {
	if variable := program.Declaration(arg); variable != nil {
		_, maker, _ := construction(variable)
		return variable.Type.Pointers > 0 || model.NamesContainer(variable.Type.Name) || model.NamesContainer(maker)
	}
	return arg.Node.Is(syntax.List) || arg.Node.Is(syntax.Unary) || arg.Node.Callee() != nil && model.KeepsArgument(arg.Node.Callee().Text)
}

// usesOfAlias returns the uses of a local pointer, or none if it may come to point elsewhere.
func usesOfAlias(p *rules.Pass, alias *syntax.Node) (uses []*syntax.Node) {
	if alias.Type.Pointers == 0 && alias.Type.Name != "auto" {
		return nil
	}
	for _, use := range usesOfConstant(p, alias) {
		uses = append(uses, wholePointer(use))
	}
	return uses
}

// usesOfConstant returns the uses of a local variable, or none if it may change.
func usesOfConstant(p *rules.Pass, variable *syntax.Node) (uses []*syntax.Node) {
	for _, n := range mentionsOf.Of(p).Of(variable) {
		mayChange := n.Parent.Is(syntax.Assign) && n.Parent.Kids[0] == n || n.Parent.IsOp(syntax.Unary, "&")
		if mayChange {
			return nil
		}
		if !n.Parent.Is(syntax.Field) && program.Declaration(trace.Site{Node: n, Frame: &trace.Frame{Tree: &syntax.Tree{}}}) == variable {
			uses = append(uses, n)
		}
	}
	return uses
}
