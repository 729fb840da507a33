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

// madeHandle is a stream, event, texture or descriptor that a call puts in a target.
type madeHandle struct {
	*rules.Pass
	model.MakeHandle
	call, target trace.Site
	// maker is the project's function that makes it, and event the toolkit's call, if the trace shows that.
	maker string
	event *trace.Event
}

// checkHandles finds the handles that the trace shows a function to make, and that nothing destroys.
func checkHandles(p *rules.Pass) {
	for _, call := range p.Trace.Of(trace.API) {
		handle, makesHandle := model.HandleMadeBy(call.Name)
		if !makesHandle || p.Trace.Device || len(call.Args) == 0 || p.Trace.After(call)&trace.Ends == 0 {
			continue
		}
		if endsCapture(call.Name) && !capturesIntoNewGraph(p.Trace, call) {
			continue
		}
		address, maker := call.ArgSite(1).Written(), ""
		if helper := call.Site.Own().Node.Callee(); call.Site.InCallee() && helper != nil {
			address, maker = call.Args[0].Uncast().Site, helper.Text
		} else if address.Node.Is(syntax.Number) || address.Node.Is(syntax.Name) && !call.Args[0].Type.IsPointer() || endsCapture(call.Name) {
			address = call.ArgSite(model.Arg(len(call.Args))).Written()
		}
		if address.IsOwn() && address.Node.Uncast().IsOp(syntax.Unary, "&") {
			madeHandle{p, handle, call.Site, address.At(address.Node.Uncast().Kids[0].Bare()), maker, call}.check()
		}
	}
}

func endsCapture(function string) bool {
	_, found := model.Find[model.EndCapture](model.Lookup(function))
	return found
}

// capturesIntoNewGraph reports whether a capture is seen to begin with no graph. Otherwise its end may give back one that has an owner.
func capturesIntoNewGraph(t *trace.Trace, end *trace.Event) (isNew bool) {
	for _, e := range t.Events[:end.Seq] {
		if name := model.Canonical(e.Name); e.Kind == trace.API && strings.HasPrefix(name, "cudaStreamBeginCapture") {
			isNew = !strings.HasSuffix(name, "ToGraph")
		}
	}
	return isNew
}

// checkWrappedHandles does the same for those that come from a wrapper, or from a function that the toolkit no longer has.
func checkWrappedHandles(p *rules.Pass) {
	body, found := hostBody(p, func() bool {
		return p.Trace != nil || slices.ContainsFunc(p.Symbol.Refs, func(name string) bool { return strings.Contains(name, "reate") && wrapsMaker(p, name) })
	})
	if !found {
		return
	}
	for n := range body.Node.All() {
		if !n.Is(syntax.Call) || n.Callee() == nil {
			continue
		}
		call := body.At(n)
		if target := receiverOf(call); target.Node != nil {
			if handle, isMade := handleFrom(p, call, target); isMade {
				madeHandle{p, handle, call, target, n.Callee().Text, nil}.check()
			}
		}
	}
}

// handleFrom returns the one kind of handle that a call puts in a target.
func handleFrom(p *rules.Pass, call, target trace.Site) (handle model.MakeHandle, found bool) {
	name, isFilled := call.Node.Callee().Text, call.Node.Holds(target.Node)
	variable := variableOf(target)
	if variable != nil && (variable.Type.Pointers > 0 || variable.Type.Name != "auto" && !model.IsToolkitType(variable.Type.Name)) {
		return handle, false
	}
	if handle, found = model.HandleMadeBy(name); found {
		isTraced := model.StatusOf(name) != model.NoFamily && !call.Node.Kids[0].Is(syntax.Field) // and not a member of a table of functions
		return handle, isFilled && !isTraced
	}
	overloads := call.Frame.Scope.Callables(p.Reader, name)
	if len(overloads) == 0 {
		isNamedSo := variable != nil && model.IsHandleType(variable.Type.Name) && strings.Contains(strings.ToLower(name), "create")
		return model.MakeHandle{Kind: "handle"}, isFilled && isNamedSo && model.StatusOf(name) == model.NoFamily
	}
	for _, function := range overloads {
		if function.Kind == syntax.Prototype {
			continue
		}
		made, isMaker := handleMadeIn(p, function, isFilled)
		if !isMaker || found && made != handle {
			return handle, false
		}
		handle, found = made, true
	}
	return handle, found
}

// wrapsMaker reports whether some function of a name calls one of the toolkit's that make a handle.
func wrapsMaker(p *rules.Pass, name string) bool {
	return slices.ContainsFunc(p.Reader.Scope(p.Symbol.File).Callables(p.Reader, name), func(s *decls.Symbol) bool { return callsMaker(p, s) })
}

func callsMaker(p *rules.Pass, function *decls.Symbol) bool {
	p.Reader.UseBody(function)
	return slices.ContainsFunc(function.Refs, func(name string) bool {
		_, isMaker := model.HandleMadeBy(name)
		return isMaker
	})
}

// handleMadeIn returns the handle that a wrapper makes and does not keep: it fills its first parameter with it, or else ends by returning it.
func handleMadeIn(p *rules.Pass, wrapper *decls.Symbol, fills bool) (handle model.MakeHandle, found bool) {
	if wrapper.Kind != syntax.Function || !callsMaker(p, wrapper) {
		return handle, false
	}
	tree := p.Reader.Tree(wrapper)
	for n := range tree.Body.All() {
		if n.Callee() == nil || len(n.Args()) == 0 {
			continue
		}
		if handle, found = model.HandleMadeBy(n.Callee().Text); !found || endsCapture(n.Callee().Text) {
			continue
		}
		made := program.Declaration(trace.Site{Node: program.Root(n.Args()[0]), Frame: &trace.Frame{Tree: tree}})
		if fills {
			mayKeep := wrapper.Owner != "" || slices.ContainsFunc(wrapper.Refs, model.KeepsArgument) || syntax.HasName(wrapper.Text[wrapper.BodyAt:], "static")
			found = program.IsParam(made) && made == tree.Params[0] && !mayKeep && !wrapper.RefersTo(handle.Release)
		} else {
			found = isOwnVariable(made) && tree.Result != nil && tree.Result.Name == made.Type.Name && isOnlyReturned(p, wrapper, made, program.Loan{Name: made.Text, IsHandle: true})
		}
		if found {
			return handle, true
		}
	}
	return handle, false
}

// variableOf returns the declaration that a target is, or names.
func variableOf(target trace.Site) *syntax.Node {
	if target.Node.Is(syntax.Var) {
		return target.Node
	}
	return program.Declaration(target)
}

func (h madeHandle) check() {
	loan := program.Loan{IsHandle: true, Maker: h.maker}
	target := h.target
	if element := variableOf(target); element != nil && element.Parent.Is(syntax.RangeFor) && element.Type.Reference {
		target, loan.IsTable = target.At(element.Parent.Kids[1]), true
	}
	whole := target
	for ; whole.Node.Is(syntax.Index); whole = whole.At(whole.Node.Kids[0].Bare()) {
		loan.IsTable = true
	}
	if variable := variableOf(whole); isOwnVariable(variable) {
		isBorrowedTable := loan.IsTable && variable.Type.Pointers > 0 && len(variable.Type.Dims) == 0
		if loan.Name = variable.Text; !isBorrowedTable {
			h.checkLocal(variable, loan)
		}
	} else if member, name, _ := program.MemberNamed(h.Reader, target); member != nil {
		loan.Name = name
		heldByMember{h.Pass, h.call, member, loan, h.MakeHandle}.checkForgotten()
	}
}

func (h madeHandle) checkLocal(variable *syntax.Node, loan program.Loan) {
	handOvers, complete := program.HandOvers(h.Reader, mentionsOf.Of(h.Pass), variable, loan)
	if handOvers = withoutEarlierReleases(handOvers, h.call.Own().Node); !complete || h.event != nil && isReleasedByMacro(h.Trace, h.Release, variable.Text) && len(handOvers) == 0 {
		return
	}
	name, call := variable.Text, h.call.Own()
	words := wording{subject: "The " + h.Kind + " " + rules.Quote(name), made: "made", released: releasedBy(h.Release), lost: "it"}
	if len(handOvers) > 0 {
		l := life{h.Pass, localOwner{call, call.At(variable), variable}, handOvers, words}
		if loan.IsTable {
			return // its elements may each take another way
		}
		if finding := l.checkPaths(); finding != nil {
			finding.StrictIf(runsOnce(h.Pass))
		}
		return
	}
	isRepeated := h.event != nil && h.event.Loop != nil && !loan.IsTable && h.event.Loop.Guard.Implies(h.event.Guard)
	finding := h.Report(call, "%s is never %s: one is lost each time this runs", words.subject, words.released).StrictIf(!isRepeated && runsOnce(h.Pass))
	mayBeNeededLater := h.Kind == "graph" // its nodes may be kept, to change the executable graph
	if h.event != nil && !loan.IsTable && h.call.IsOwn() && h.event.Family == model.Runtime && !mayBeNeededLater {
		finding.Offer("Destroy "+rules.Quote(name), releaseAtEnd(h.Pass, h.event, h.Release, name)...)
	}
}

func releasedBy(function string) string {
	if function == "" {
		return "destroyed"
	}
	return "given to " + function
}

// isReleasedByMacro reports whether a macro that is not given a variable names it in a release.
func isReleasedByMacro(t *trace.Trace, function, variable string) bool {
	return slices.ContainsFunc(t.Of(trace.API), func(e *trace.Event) bool {
		return model.Canonical(e.Name) == function && !e.Site.IsOwn() && !e.Site.InCallee() && syntax.HasName(e.ArgSite(1).Text(), variable)
	})
}

// runsOnce reports whether the function is a program's main, or is called from there outside any loop.
func runsOnce(p *rules.Pass) bool {
	callers := program.AfterReturn(p.Reader, p.Symbol)
	return callers.InProgram && !callers.Repeated
}

// releaseAtEnd releases a handle as the function ends, if it is made on every run and there is no other way out.
func releaseAtEnd(p *rules.Pass, creation *trace.Event, release, name string) []rules.Edit {
	body, made := p.Trace.Tree.Body, creation.Site.Node.Statement()
	last, action := body.Kids[len(body.Kids)-1], diag.InsertAfter
	if last.Is(syntax.Return) {
		action = diag.InsertBefore
	}
	leavesEarlier := slices.ContainsFunc(p.Trace.Of(trace.Return), func(exit *trace.Event) bool { return exit.Site.Own().Node != last })
	resultNeedsIt := last.Is(syntax.Return) && syntax.HasName(p.Trace.Site(last).Text(), name)
	endsInDirective := last.Is(syntax.If) && last.Text != ""
	if made.Parent != body || !made.Is(syntax.Expression) || leavesEarlier || resultNeedsIt || endsInDirective {
		return nil
	}
	text, needs, ok := p.CheckedStatement(last, release+"("+name+")")
	if !ok {
		return nil
	}
	return append([]rules.Edit{rules.OnStatement(p.Trace.Site(last), action, text)}, needs...)
}
