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

// localOwner is a local pointer, or a field of a local struct, that a function fills from an allocator.
// It is found in the text, since the body of a pool or of a project's allocator tells little, or is out of sight.
type localOwner struct {
	call, target trace.Site
	variable     *syntax.Node
}

func (o localOwner) allocator() string { return o.call.Node.Callee().Text }

func (o localOwner) isOfToolkit() bool { return model.StatusOf(o.allocator()) != model.NoFamily }

// isNamedBy reports whether an expression is spelled as the owner is.
func (o localOwner) isNamedBy(n *syntax.Node) bool {
	if n = n.Uncast(); o.target.Node.Is(syntax.Field) {
		return n.Is(syntax.Field) && n.Kids[0].IsOp(syntax.Name, o.variable.Text) && n.Kids[1].Text == o.target.Node.Kids[1].Text
	}
	return n.IsOp(syntax.Name, o.variable.Text) && !n.Parent.Is(syntax.Field)
}

func (o localOwner) spelling() string {
	if o.target.Node.Is(syntax.Field) {
		return o.target.Text()
	}
	return o.variable.Text
}

var localOwners = rules.Fact[[]localOwner]{Compute: func(p *rules.Pass) (owners []localOwner) {
	for _, call := range allocatorCalls.Of(p) {
		if owner, found := ownerFilledBy(p, call); found {
			owners = append(owners, owner)
		}
	}
	return owners
}}

// allocatorCalls lists the first calls of allocators in a host function.
var allocatorCalls = rules.Fact[[]trace.Site]{Compute: func(p *rules.Pass) (calls []trace.Site) {
	body, found := hostBody(p, func() bool {
		return slices.ContainsFunc(p.Symbol.Refs, isAllocator) || strings.Contains(p.Symbol.Text, "::malloc")
	})
	if !found {
		return nil
	}
	const most = 128
	for n := range body.Node.All() {
		if n.Is(syntax.Call) && n.Callee() != nil && (isAllocator(n.Callee().Text) || isOwnMalloc(n)) && len(calls) < most {
			calls = append(calls, body.At(n))
		}
	}
	return calls
}}

// mentionsOf indexes the names in the function.
var mentionsOf = rules.Fact[*program.NameIndex]{Compute: func(p *rules.Pass) *program.NameIndex {
	body, _ := bodyOf(p)
	return program.IndexNames(p.Symbol, body.Node)
}}

func isOwnVariable(variable *syntax.Node) bool {
	return variable != nil && !program.IsParam(variable) && !variable.Type.Reference && variable.Type.Flags&(syntax.Static|syntax.Extern) == 0
}

// hostBody returns the body of a host function that passes a cheap test. One that is not traced must be written for the GPU.
func hostBody(p *rules.Pass, mayMatter func() bool) (body trace.Site, found bool) {
	if p.Symbol.Kind != syntax.Function || p.Symbol.Is(syntax.Global|syntax.Device) && !p.Symbol.Is(syntax.Host) {
		return body, false
	}
	if p.Trace == nil && !program.IsForGPU(p.Symbol) || !mayMatter() {
		return body, false
	}
	return bodyOf(p)
}

// bodyOf returns the function's body, with or without a trace.
func bodyOf(p *rules.Pass) (body trace.Site, found bool) {
	if p.Trace != nil {
		return p.Trace.Site(p.Trace.Tree.Body), true
	}
	body = p.BodyOf(p.Symbol)
	return body, body.Frame.Tree.Problem == "" && body.Node != nil
}

// whereUntraced runs a check that needs no trace on the functions that have none.
func whereUntraced(checks ...func(*rules.Pass)) func(*rules.Pass) {
	return func(p *rules.Pass) {
		if p.Trace == nil {
			for _, check := range checks {
				check(p)
			}
		}
	}
}

// isAllocator leaves out those of the C library, whose memory has nothing to do with the GPU.
func isAllocator(name string) bool {
	if !strings.Contains(name, "lloc") && !strings.Contains(name, "LLOC") {
		return false
	}
	if model.StatusOf(name) != model.NoFamily {
		return model.Lookup(name).Action == model.Allocates
	}
	return model.NamesAllocator(name) && !slices.Contains([]string{"malloc", "calloc", "alloca", "_alloca", "aligned_alloc"}, name)
}

// isOwnMalloc recognises a namesake of the C library's in a namespace of the project.
func isOwnMalloc(call *syntax.Node) bool {
	callee := call.Callee()
	return callee.Text == "malloc" && callee.Scope != "" && callee.Scope != "std" && len(call.Args()) > 1
}

func ownerFilledBy(p *rules.Pass, call trace.Site) (o localOwner, found bool) {
	o = localOwner{call: call, target: filledBy(p, call)}
	switch target := o.target.Node; {
	case target.Is(syntax.Var):
		o.variable = target
	case target.IsOp(syntax.Field, "."):
		o.variable = program.Declaration(call.At(target.Kids[0]))
		return o, isOwnVariable(o.variable) && program.IsPlainStruct(p.Reader, p.Symbol, o.variable)
	default:
		o.variable = program.Declaration(o.target)
	}
	if !isOwnVariable(o.variable) {
		return o, false
	}
	typ := o.variable.Type
	isPointer := typ.Pointers > 0 || typ.Name == "device_ptr" || isCastToPointer(call.Node)
	return o, isPointer || typ.Name == "auto" && givesPlainPointer(p, call)
}

// filledBy returns where an allocator puts its memory.
func filledBy(p *rules.Pass, call trace.Site) trace.Site {
	if fillsFirstArgument(p, call) {
		return call.At(call.Node.Kids[1])
	}
	return receiverOf(call)
}

// receiverOf returns the variable or expression that gets a call's result, or whose address is its first argument.
func receiverOf(call trace.Site) trace.Site {
	user := call.Node.Parent
	for user.Is(syntax.Cast) || user.Is(syntax.Paren) {
		user = user.Parent
	}
	switch first := call.Node.Kid(1).Uncast(); {
	case first.IsOp(syntax.Unary, "&"):
		return call.At(first.Kids[0].Bare())
	case user.Is(syntax.Var):
		return call.At(user)
	case user.IsOp(syntax.Assign, "=") && user.Parent.Is(syntax.Expression):
		return call.At(user.Kids[0])
	}
	return call.At(nil)
}

// fillsFirstArgument recognises "allocate(p, n)", which takes the pointer by reference. One that is out of sight must, if its result is unused.
func fillsFirstArgument(p *rules.Pass, call trace.Site) bool {
	variable := program.Declaration(call.At(call.Node.Kid(1)))
	mayBeTarget := call.Node.Parent.Is(syntax.Expression) || variable != nil && variable.Type.Pointers > 0
	if len(call.Node.Args()) < 2 || !mayBeTarget || call.Node.Kids[1].Uncast().IsOp(syntax.Unary, "&") || isReleasedAtOnce(p, call) {
		return false
	}
	functions := calleesOf(p, call)
	if len(functions) == 0 {
		return call.Node.Parent.Is(syntax.Expression) && !call.Node.Kids[0].Is(syntax.Field)
	}
	return slices.ContainsFunc(functions, func(s *decls.Symbol) bool {
		if s.Kind == syntax.Macro || len(s.Signature().Params) == 0 {
			return false
		}
		first := s.Signature().Params[0].Type
		return first.Reference && first.Pointers > 0
	})
}

// isReleasedAtOnce reports whether the file takes back all that an allocator has handed out, as by "deallocate_all()".
func isReleasedAtOnce(p *rules.Pass, allocation trace.Site) bool {
	return slices.ContainsFunc(model.ReleasersOf(allocation.Node.Callee().Text), func(releaser string) bool {
		return len(p.Reader.Mentioning(releaser+"_all", p.Symbol.File))+len(p.Reader.Mentioning(releaser+"All", p.Symbol.File)) > 0
	})
}

// calleesOf returns what a call may be of. A call with no object is of another class's method only if nothing else has the name.
func calleesOf(p *rules.Pass, call trace.Site) []*decls.Symbol {
	callee := call.Node.Callee()
	if callee == nil {
		return nil
	}
	all := call.Frame.Scope.Callables(p.Reader, callee.Text)
	isOfOtherClass := func(s *decls.Symbol) bool {
		return s.Owner != "" && s.Owner != call.Frame.Owner && s.Owner != callee.Scope
	}
	near := slices.DeleteFunc(slices.Clone(all), isOfOtherClass)
	if mayBeInherited := len(near) == 0 && callee.Scope == ""; mayBeInherited || call.Node.Kids[0].Is(syntax.Field) {
		return all
	}
	return near
}

// givesPlainPointer reports whether all that a call may be of are declared to return a pointer, and not an owner.
func givesPlainPointer(p *rules.Pass, call trace.Site) bool {
	functions := call.Frame.Scope.Callables(p.Reader, call.Node.Callee().Text)
	isMethod := call.Node.Kids[0].Is(syntax.Field)
	return len(functions) > 0 && !slices.ContainsFunc(functions, func(s *decls.Symbol) bool {
		return s.Kind == syntax.Macro || isMethod && s.Owner == "" || s.Signature().Result == nil || s.Signature().Result.Pointers == 0
	})
}

func isCastToPointer(n *syntax.Node) bool {
	cast := n.Outer().Parent
	return cast.Is(syntax.Cast) && cast.Type.Pointers > 0
}

// seenAllocation returns the allocation that the trace shows a call to make, or nil.
func seenAllocation(p *rules.Pass, call trace.Site) *trace.Event {
	if p.Trace != nil && !p.Trace.Device {
		for e := range p.Trace.Doing(model.Allocates) {
			if e.Object != nil && e.Site.Own().Node == call.Node {
				return e
			}
		}
	}
	return nil
}

// callGiven returns the call that has an expression, its address, or the field that is taken from it, as an argument, or nil.
func callGiven(n *syntax.Node) *syntax.Node {
	for n.Parent.Is(syntax.Cast) || n.Parent.Is(syntax.Paren) || n.Parent.Is(syntax.Field) || n.Parent.IsOp(syntax.Unary, "&") {
		n = n.Parent
	}
	if n.Parent.Is(syntax.Call) && n.Parent.Kids[0] != n && n.Parent.Callee() != nil {
		return n.Parent
	}
	return nil
}
