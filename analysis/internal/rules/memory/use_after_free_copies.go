package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkCopiedOwners finds an object that is passed by value, though its destructor frees CUDA memory and its copies share that.
func checkCopiedOwners(p *rules.Pass) {
	if p.Trace.Device {
		return
	}
	for call := range p.Own(trace.Call) {
		checkCopiedArguments(p, call, call.Callee, call.Site.Node.Args())
	}
	for launch := range p.Own(trace.Launch) {
		if !launch.Config.ByCall {
			checkCopiedArguments(p, launch, launch.Config.Kernel, launch.Config.WrittenArgs)
		}
	}
}

// checkMovedOwner finds a move that takes a pointer from another object, and leaves it there for that one's destructor.
func checkMovedOwner(p *rules.Pass) {
	if p.Symbol.Kind != syntax.Function || !program.MovesObject(p.Symbol) || len(p.Symbol.Signature().Params) != 1 {
		return
	}
	free, pointer := freeByDestructor(p, p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, decls.MembersKey(p.Symbol.Owner)))
	if free.Node == nil {
		return
	}
	if source := p.Symbol.Signature().Params[0].Text; onlyCopiesField(p.Reader.Tree(p.Symbol), source, pointer) {
		p.ReportAt(rules.NameOf(p.Symbol), "This takes %s from %s and leaves it set there, so both destructors free it: set %s to null",
			rules.Quote(pointer), rules.Quote(source), rules.Quote(source+"."+pointer)).
			Related(free, "The destructor frees it here").WithSeverity(diag.Warning)
	}
}

// onlyCopiesField reports whether a function assigns an object's field to something, and does nothing that may empty it, such as a swap or a call.
func onlyCopiesField(function *syntax.Tree, object, field string) (isCopied bool) {
	mayEmpty := func(n *syntax.Node) bool {
		if n.Is(syntax.Opaque) {
			return true
		} else if !n.IsOp(syntax.Name, object) || n.Parent.IsOp(syntax.Unary, "&") { // as in "this != &other"
			return false
		}
		member, user := n.Parent, n.Parent.Parent
		if !member.Is(syntax.Field) || user.Is(syntax.Call) && user.Kids[0] == member {
			return true
		} else if member.Kids[1].Text != field {
			return false
		}
		isCopied = slices.Contains(function.Initializers, user) || user.Is(syntax.Assign) && user.Kids[1] == member
		return !isCopied
	}
	parts := append(slices.Clip(function.Initializers), function.Body)
	return function.Problem == "" && !slices.ContainsFunc(parts, func(part *syntax.Node) bool { return part.Any(mayEmpty) }) && isCopied
}

func checkCopiedArguments(p *rules.Pass, call *trace.Event, callee *decls.Symbol, args []*syntax.Node) {
	if callee == nil || callee.Kind != syntax.Function || !call.Site.IsOwn() {
		return
	}
	params := callee.Signature().Params
	for i, arg := range args[:min(len(args), len(params))] {
		class := params[i].Type
		isByValue := !class.Reference && class.Pointers == 0 && len(class.Dims) == 0
		if !isByValue || trace.BuiltinTypes[class.Name] != nil || !arg.Is(syntax.Name) {
			continue
		}
		free := freeByEveryCopy(p, class.Name)
		if free.Node == nil {
			continue
		}
		if original := program.VariableNamed(p.Reader, call.Site.At(arg)); original != nil && original.Type.Name == class.Name {
			p.Report(call.Site.At(arg), "%s is passed by value, and %s has no copy constructor: as the copy ends it frees the memory that the two share",
				rules.Quote(arg.Text), rules.Quote(class.Name)).Related(free, "The destructor frees it here").WithSeverity(diag.Warning)
		}
	}
}

// freeByEveryCopy returns where the destructor of a class with no copy constructor of its own frees a member.
func freeByEveryCopy(p *rules.Pass, class string) trace.Site {
	members := p.Trace.Frame.Scope.Lookup(p.Reader, decls.MembersKey(class))
	mayCopy := func(member *decls.Symbol) bool {
		isOfClass := func(param *syntax.Node) bool { return param.Type.Name == class }
		return member.Is(syntax.Constructor) && slices.ContainsFunc(member.Signature().Params, isOfClass)
	}
	if slices.ContainsFunc(members, mayCopy) {
		return trace.Site{}
	}
	free, _ := freeByDestructor(p, members)
	return free
}

// freeByDestructor returns where the one destructor among some members frees CUDA memory whenever a member holds any, and that member.
func freeByDestructor(p *rules.Pass, members []*decls.Symbol) (free trace.Site, pointer string) {
	var destructors []*decls.Symbol
	for _, member := range members {
		if member.Kind == syntax.Function && member.Is(syntax.Destructor) {
			destructors = append(destructors, member)
		}
	}
	if len(destructors) != 1 {
		return free, ""
	}
	if p.Reader.UseCalls(destructors[0]); !slices.ContainsFunc(destructors[0].Refs, freesCUDAMemory) {
		return free, ""
	}
	body := p.BodyOf(destructors[0])
	for n := range body.Node.All() {
		if n.Is(syntax.Return) {
			break
		} else if n.Callee() == nil || !freesCUDAMemory(n.Callee().Text) {
			continue
		}
		member := program.OwnMemberNamed(p.Reader, body.At(n.Kid(1)))
		if branch := n.Enclosing(syntax.If); member != nil && (branch == nil || onlyTestsForNull(body.At(branch), member.Text)) {
			return body.At(n), member.Text
		}
	}
	return free, ""
}

func freesCUDAMemory(name string) bool {
	return model.StatusOf(name) != model.NoFamily && model.Lookup(name).Action == model.Frees
}

// onlyTestsForNull recognises "if (pointer)" and its like at the top of a function.
func onlyTestsForNull(branch trace.Site, pointer string) bool {
	isOtherName := func(name string) bool { return !slices.Contains([]string{pointer, "this", "nullptr", "NULL"}, name) }
	isAtTop := branch.Node.Parent == branch.Frame.Tree.Body && branch.Node.Text == ""
	return isAtTop && !slices.ContainsFunc(syntax.Names(branch.At(branch.Node.Kids[0]).Text()), isOtherName)
}
