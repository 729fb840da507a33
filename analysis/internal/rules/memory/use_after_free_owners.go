package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkReturnedToPools finds the use of a pointer that has gone back to an allocator of the project.
func checkReturnedToPools(p *rules.Pass) {
	for _, owner := range localOwners.Of(p) {
		if !owner.isOfToolkit() {
			checkReturnedToPool(p, owner)
		}
	}
}

func checkReturnedToPool(p *rules.Pass, owner localOwner) {
	var release *syntax.Node
	for _, n := range mentionsOf.Of(p).Of(owner.variable) {
		if owner.target.Node.Is(syntax.Field) {
			n = n.Parent
		}
		if n.Start < owner.call.Node.End || !owner.isNamedBy(n) {
			continue
		}
		call := callGiven(n)
		isRelease := call != nil && slices.Contains(model.ReleasersOf(owner.allocator()), call.Callee().Text)
		switch {
		case release == nil || !release.Statement().Parent.Holds(n) || release.Holds(n):
			if release = nil; isRelease && call.Statement().Parent.Is(syntax.Block) && !call.Statement().Parent.Parent.Is(syntax.Switch) {
				release = call
			}
			continue
		case isRelease:
			p.Report(owner.call.At(call), "%s is freed a second time: it was freed %s", rules.Quote(owner.spelling()), rules.OnLine).
				Related(owner.call.At(release), "It is freed here first")
		case isGivenToDevice(n):
			p.Report(owner.call.At(n), "%s is used after it was freed %s", rules.Quote(owner.spelling()), rules.OnLine).
				Related(owner.call.At(release), "It is freed here")
		}
		return
	}
}

// isGivenToDevice reports whether a pointer is an argument of a launch, of a copy or fill, or of an algorithm.
func isGivenToDevice(pointer *syntax.Node) bool {
	pointer = wholePointer(pointer)
	if callee := pointer.Parent.Callee(); callee != nil {
		known := model.Member(callee.Scope, callee.Text)
		return known.Action == model.Copies || known.Action == model.Fills || known.Is(model.RunsKernels)
	}
	return pointer.Parent.Is(syntax.List) && pointer.Parent.Parent.Is(syntax.Launch)
}

// checkEndedContainers finds the pointers into a local container that are kept, and used, past the end of its block.
func checkEndedContainers(p *rules.Pass) {
	for _, c := range takenContents.Of(p) {
		if c.variable == nil {
			continue
		}
		block, keeper := c.variable.Enclosing(syntax.Block), keeperOf(c.pointer)
		isReturned := c.pointer.Parent.Is(syntax.Return) && c.pointer.Enclosing(syntax.Lambda) == nil && p.Trace.Tree.Result != nil && p.Trace.Tree.Result.Pointers > 0
		if keeper == nil && !isReturned || !ownsMemory(p, c.variable) {
			continue
		}
		name := rules.Quote(c.variable.Text)
		if isReturned && staysTheOwner(block, c.variable) {
			p.Report(p.Trace.Site(c.pointer), "This points into %s, which frees its memory as the function returns", name).
				Related(p.Trace.Site(c.variable), "It is declared here").WithSeverity(diag.Warning)
		} else if use := useAfterBlock(p.Trace.Site(keeper), block); use != nil && staysTheOwner(block, c.variable) {
			p.Report(p.Trace.Site(use), "%s points into %s, which is declared %s and has freed its memory at the end of that block",
				rules.Shown(p.Trace.Site(keeper)), name, rules.OnLine).
				Related(p.Trace.Site(c.variable), "It is declared here").Related(p.Trace.Site(c.pointer), "The pointer is taken here").WithSeverity(diag.Warning)
		}
	}
}

// checkTemporaries finds a pointer that is taken from a new tensor or container, which ends with the statement.
func checkTemporaries(p *rules.Pass) {
	for _, c := range takenContents.Of(p) {
		maker := c.temporary.Callee()
		if maker == nil {
			continue
		}
		alias := usedKeeperOf(p, c.pointer)
		if alias == nil {
			continue
		}
		isMethod := c.temporary.Kids[0].Is(syntax.Field)
		isNew := model.MakesTensor(maker.Scope, maker.Text) || model.IsDeviceContainer(maker.Text) || givesOwner(p, p.Trace.Site(c.temporary))
		if isNew || isMethod && model.MayCopyTensor(maker.Text) {
			p.Report(p.Trace.Site(c.pointer), "%s points into what '%s' returns, and any memory that this allocates is freed at the end of the statement: keep the result in a variable",
				rules.Quote(alias.Text), maker.Text).WithSeverity(diag.Warning).HintIf(!isNew && model.MayReturnSameTensor(maker.Text))
		}
	}
}

// usedKeeperOf returns the local variable that starts with a pointer, as its value or in a member, if it is used later.
func usedKeeperOf(p *rules.Pass, pointer *syntax.Node) *syntax.Node {
	user := pointer.Parent
	if user.Is(syntax.Var) && len(usesOfAlias(p, user)) > 0 {
		return user
	}
	object := user.Parent
	if !object.Is(syntax.Var) {
		return nil
	}
	_, class, args := construction(object)
	position := slices.Index(args, pointer)
	if position < 0 || !slices.ContainsFunc(usesOfConstant(p, object), isGivenToDevice) || !program.StoresArgument(p.Reader, p.Symbol, class, position, len(args)) {
		return nil
	}
	return object
}

// givesOwner recognises a call of an allocator of the project that returns a smart pointer.
func givesOwner(p *rules.Pass, call trace.Site) bool {
	name := call.Node.Callee().Text
	if !isAllocator(name) || call.Node.Kids[0].Is(syntax.Field) {
		return false
	}
	functions := call.Frame.Scope.Callables(p.Reader, name)
	return len(functions) > 0 && !slices.ContainsFunc(functions, func(s *decls.Symbol) bool {
		return s.Kind == syntax.Macro || s.Signature().Result == nil || !model.NamesUniqueOwner(s.Signature().Result.Name)
	})
}

// keeperOf returns what a pointer is assigned or appended to, or nil.
func keeperOf(pointer *syntax.Node) *syntax.Node {
	switch user := pointer.Parent; {
	case user.IsOp(syntax.Assign, "=") && user.Kids[1] == pointer:
		return user.Kids[0]
	case user.Is(syntax.Call) && len(user.Args()) == 1 && user.Kids[0].Is(syntax.Field) && strings.HasSuffix(user.Kids[0].Kids[1].Text, "_back"):
		return user.Kids[0].Kids[0]
	}
	return nil
}

func ownsMemory(p *rules.Pass, variable *syntax.Node) bool {
	scope, maker, _ := construction(variable)
	return isDeviceContainer(variable) || model.MakesTensor(scope, maker) || allocatingConstructor(p, variable) != nil
}

// staysTheOwner reports whether nothing is seen that could share a container's memory or take it over.
func staysTheOwner(block, variable *syntax.Node) bool {
	for n := range block.All() {
		if !n.IsOp(syntax.Name, variable.Text) || n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n || n.Parent.Is(syntax.Index) {
			continue
		}
		if !n.Parent.Is(syntax.Field) {
			return false
		}
		method := n.Parent.Kids[1].Text
		mayShare := !model.GivesContents(method) && !onlyAsksForShape(n) && !n.Parent.Parent.Parent.Is(syntax.Expression) && !strings.Contains(method, "size") && method != "end"
		if mayShare || method == "swap" || model.LooksLikeHandingOver(method) {
			return false
		}
	}
	return true
}

// useAfterBlock returns the first mention after a block of what was given a pointer in it, if that passes the pointer on.
func useAfterBlock(keeper trace.Site, block *syntax.Node) *syntax.Node {
	root := program.Root(keeper.Node)
	if root == nil {
		return nil
	}
	variable := program.Declaration(keeper.At(root))
	if variable == nil || block.Holds(variable) || block.Parent.Is(syntax.Lambda) || block.Kids[len(block.Kids)-1].Is(syntax.Return) || isReassignedIn(keeper, block) {
		return nil
	}
	scope := keeper.Frame.Tree.Body
	if !program.IsParam(variable) {
		scope = variable.Enclosing(syntax.Block)
	}
	for n := range scope.All() {
		if n.Start < block.End || !n.IsOp(syntax.Name, root.Text) || n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n || isInOtherArm(n, block) {
			continue
		}
		// Another field of the same struct says nothing.
		if field := keeper.Node; field.Is(syntax.Field) && n.Parent.Is(syntax.Field) {
			if n = n.Parent; n.Kids[1].Text != field.Kids[1].Text {
				continue
			}
		}
		if isGivenToDevice(n) || callGiven(wholePointer(n)) != nil && !n.Parent.Is(syntax.Field) || givesContents(n.Parent.Parent) {
			return n
		}
		if !n.Parent.Is(syntax.Binary) && !n.Parent.Is(syntax.If) {
			break
		}
	}
	return nil
}

func isReassignedIn(keeper trace.Site, block *syntax.Node) bool {
	for n := range block.All() {
		if n.Start > keeper.Node.End && n.Is(syntax.Assign) && keeper.At(n.Kids[0]).Text() == keeper.Text() && n.Kids[1].Uncast().Kid(0) == nil {
			return true
		}
	}
	return false
}

func isInOtherArm(n, block *syntax.Node) bool {
	for !n.Holds(block) {
		n = n.Parent
	}
	return n.Is(syntax.If) || n.Parent.Is(syntax.Switch)
}
