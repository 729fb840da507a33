package memory

import (
	"regexp"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var deviceLeak = &rules.Rule{
	ID: "device-leak", Summary: "A CUDA allocation or handle is neither released nor handed on", Severity: diag.Warning, Fixable: true,
	OnDeclaration: whereUntraced(checkWrappedHandles, checkFilledMembers, checkLocalOwners, checkSetUpAgain, checkTakeOver),
	OnFunction: func(p *rules.Pass) {
		for range p.Trace.Doing(model.Resets) {
			return
		}
		for call := range p.Trace.Doing(model.Allocates) {
			if call.Object == nil || call.Family == model.NoFamily || p.Trace.After(call)&trace.Ends == 0 || isMeantToFail(call) {
				continue
			}
			if holder := holderOf(p, call); holder != nil {
				checkLifetime(p, call, holder)
				checkMember(p, call, holder)
			} else if address := call.ArgSite(call.Effect.Pointer).Written(); address.IsOwn() && address.Node.Uncast().IsOp(syntax.Unary, "&") {
				checkMemberTable(p, call, address.At(address.Node.Uncast().Kids[0]))
				checkLocalTable(p, call.Site, address.At(address.Node.Uncast().Kids[0].Bare()), call.Object.Space.String())
			}
		}
		checkDeviceHeap(p)
		checkHandles(p)
		checkWrappedHandles(p)
		checkFilledMembers(p)
		checkLocalOwners(p)
		checkSetUpAgain(p)
		checkTakeOver(p)
	},
}

// checkDeviceHeap finds what a thread takes from the device's heap for a local pointer, and neither gives back nor hands on.
func checkDeviceHeap(p *rules.Pass) {
	code := p.Symbol.Text
	if !p.Trace.Device || p.Symbol.Is(syntax.Host) || !syntax.HasName(code, "new") && !syntax.HasName(code, "malloc") {
		return
	}
	for n := range p.Trace.Tree.Body.All() {
		isNumbers := n.Is(syntax.New) && n.Type != nil && trace.BuiltinTypes[n.Type.Name] != nil && !usedPlacementNew.MatchString(code)
		if !isNumbers && !n.Callee().IsOp(syntax.Name, "malloc") {
			continue
		}
		local := variableOf(receiverOf(p.Trace.Site(n)))
		isThreadsOwn := isOwnVariable(local) && local.Type.Flags&syntax.Shared == 0 && local.Enclosing(syntax.Lambda) == n.Enclosing(syntax.Lambda)
		if isThreadsOwn && isNeverHandedOn(p, local, program.Loan{Name: local.Text}) {
			p.Report(p.Trace.Site(n), "%s is neither freed nor handed on: each thread loses that much of the device's small heap", rules.Quote(local.Text))
		}
	}
}

// isMeantToFail is true of a request for more than a device has, as in a test of the error handling.
func isMeantToFail(allocation *trace.Event) bool {
	const terabyte = 1e12
	bytes, known := allocation.Object.Bytes.Int()
	return known && bytes >= terabyte && allocation.Object.Space == model.DeviceMemory
}

func frees(e *trace.Event) bool { return e.Does(model.Frees) }

func checkLifetime(p *rules.Pass, allocation, holder *trace.Event) {
	object, name := allocation.Object, rules.Quote(holder.Name)
	uses, inMain := p.Trace.Uses(object), p.Symbol.Name == "main"
	free := slices.IndexFunc(uses, frees)
	loop := allocation.Loop
	if loop != nil && triesAgain(p, allocation) {
		loop = loop.Outer
	}
	escapes := p.Trace.Escapes(object)
	isLent := escapes && free < 0 && isOnlyLent(p, allocation, holder)
	switch {
	case escapes && !isLent:
		if loop != nil && holder.Local && isLostOnEveryPass(p, allocation, loop) {
			p.Report(allocation.Site, "%s is allocated on every pass of the loop but not freed in it: all but the last are lost", name)
		}
	case free >= 0:
		if exit := returnBetween(p, allocation, uses[free], isErrorPath); exit != nil {
			reportEarlyReturn(p, allocation, holder, exit).StrictIf(inMain)
		}
	case isAssertedNull(allocation.Site, holder.Name), isHandedOnAsObject(p, holder.Name):
	case inMain && loop == nil:
		freed, allocated := countFrees(p)
		p.Report(allocation.Site, "%s is never freed; the driver releases it when the program ends", name).
			StrictIf(allocation.Site.InCallee() || 2*freed < allocated).
			Offer("Free "+name, leak{p, allocation, holder}.free()...)
	default:
		p.Report(allocation.Site, "%s is neither freed nor handed on: its %s is lost each time this runs", name, object.Space).
			Offer("Free "+name, leak{p, allocation, holder}.free()...)
	}
}

var usedPlacementNew = regexp.MustCompile(`(?:\breturn|[=(,])\s*(?:::\s*)?\bnew\s*\(([^;]*)\)\s*[\w:]`)

// isHandedOnAsObject reports whether a pointer goes on as the result of a placement new, whose place the tree does not hold.
func isHandedOnAsObject(p *rules.Pass, pointer string) bool {
	return slices.ContainsFunc(usedPlacementNew.FindAllStringSubmatch(p.Symbol.Text, -1), func(match []string) bool {
		return syntax.HasName(match[1], pointer)
	})
}

// isOnlyLent reports whether the calls that were given an allocation, and not followed, neither keep nor free it.
func isOnlyLent(p *rules.Pass, allocation, holder *trace.Event) bool {
	if !holder.Local || !holder.Declared.IsOwn() {
		return false
	}
	loan := program.Loan{Name: holder.Name}
	if allocation.Site.InCallee() {
		helper := allocation.Site.Own().Node.Callee()
		if helper == nil || isKeptByMaker(p.Trace, allocation) {
			return false
		}
		loan.Maker = helper.Text
	}
	if p.Symbol.Name == "main" && isLentLikeOthers(p, allocation.Object) {
		return true
	}
	if variable := holder.Declared.Node; variable.Is(syntax.Var) && !program.IsParam(variable) {
		return isNeverHandedOn(p, variable, loan)
	}
	return program.OnlyBorrows(p.Reader, p.Symbol, loan)
}

// isKeptByMaker reports whether the helper that makes an allocation may itself hold on to it, as a pool does.
func isKeptByMaker(t *trace.Trace, allocation *trace.Event) bool {
	return t.Escapes(allocation.Object) && t.Events[max(0, t.EscapeSeqs[t.Escaped[allocation.Object]-1]-1)].Site.Own().Node == allocation.Site.Own().Node
}

// isLentLikeOthers reports whether each unfollowed call that gets an object also gets memory which the caller goes on to free.
func isLentLikeOthers(p *rules.Pass, object *trace.Object) bool {
	for free := range p.Trace.Doing(model.Frees) {
		freed := free.ArgSite(free.Effect.Pointer)
		isGlobal := freed.Node.Uncast().Is(syntax.Name) && program.Declaration(freed.At(freed.Node.Uncast())) == nil
		if free.Family != model.NoFamily && free.Arg(free.Effect.Pointer).Space() == model.UnknownSpace && !isGlobal {
			return false
		}
	}
	isFreed := func(v *trace.Value) bool {
		return v.Space() == object.Space && slices.ContainsFunc(p.Trace.Uses(v.Object), frees)
	}
	calls := slices.DeleteFunc(slices.Clone(p.Trace.Uses(object)), func(e *trace.Event) bool { return e.Kind != trace.Call || e.Followed })
	return len(calls) > 0 && (!p.Trace.EscapesBefore(object, calls[0]) || escapesInCallee(p.Trace, object)) &&
		!slices.ContainsFunc(calls, func(call *trace.Event) bool { return !slices.ContainsFunc(call.Args, isFreed) })
}

func escapesInCallee(t *trace.Trace, object *trace.Object) bool {
	next := t.EscapeSeqs[t.Escaped[object]-1]
	return next > 0 && t.Events[next-1].Site.InCallee()
}

func reportEarlyReturn(p *rules.Pass, allocation, holder, exit *trace.Event) *rules.Finding {
	return p.Report(allocation.Site, "%s is not freed when the function returns early %s", rules.Quote(holder.Name), rules.OnLine).
		Related(exit.Site, "This return skips the release")
}

// triesAgain reports whether an allocation's loop goes round only while it has got no memory.
func triesAgain(p *rules.Pass, allocation *trace.Event) bool {
	loop := allocation.Site.Node.Enclosing(syntax.While, syntax.DoWhile)
	return loop != nil && loop.Kids[0].Holds(allocation.Site.Node) || program.ExpectsFailureOf(p.Trace, p.Reader, allocation)
}

// countFrees tells a program that has forgotten a free from one that leaves its memory to the driver.
func countFrees(p *rules.Pass) (freed, allocated int) {
	count := map[model.Action]int{}
	for call := range p.Own(trace.API) {
		if call.Family != model.NoFamily {
			count[call.Effect.Action]++
		}
	}
	return count[model.Frees], count[model.Allocates]
}

// returnBetween finds a return before the release that is not excused.
func returnBetween(p *rules.Pass, allocation, free *trace.Event, isExcused func(*rules.Pass, *trace.Event) bool) *trace.Event {
	for _, exit := range p.Trace.Of(trace.Return) {
		if exit.Seq < allocation.Seq || exit.Seq > free.Seq || !exit.Site.IsOwn() || exit.Guard == nil ||
			!exit.Guard.Implies(allocation.Guard) {
			continue
		}
		if !isExcused(p, exit) && p.Trace.Reaches(allocation, exit) {
			return exit
		}
	}
	return nil
}

// isErrorPath reports whether a return follows a test of some call's result or of a pointer, complains, or gives what looks like an error code.
func isErrorPath(p *rules.Pass, exit *trace.Event) bool {
	condition := exit.Guard.Condition
	testsResult := condition.Poly.Has(symbolic.Data) && !readsMemory(condition)
	testsPointer := condition.Object != nil || slices.ContainsFunc(condition.Args, func(v *trace.Value) bool { return v.Object != nil })
	complains := complainsBefore(p, exit)
	if testsResult || testsPointer || complains || len(exit.Args) == 0 {
		return testsResult || testsPointer || complains
	}
	result := exit.Args[0]
	isPlainZero := result.Poly.Is(0) && p.Trace.Tree.Result.IsNumber()
	return result.Poly.IsConstant() && !isPlainZero || result.Status != nil || result.Uncast().Op == trace.OpConstant
}

func complainsBefore(p *rules.Pass, exit *trace.Event) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Log), func(e *trace.Event) bool { return e.Guard == exit.Guard })
}

// isLostOnEveryPass reports whether a loop allocates each time round, and neither frees the memory nor hands it on.
func isLostOnEveryPass(p *rules.Pass, allocation *trace.Event, loop *trace.Loop) bool {
	mayFree := func(e *trace.Event) bool { return frees(e) || e.Kind == trace.Call && e.Traits&trace.UsesCUDA != 0 }
	return !p.Trace.EscapesIn(allocation.Object, loop) && loop.Guard.Implies(allocation.Guard) && p.Trace.Reaches(allocation, allocation) &&
		!slices.ContainsFunc(p.Trace.Events[loop.First:loop.Last+1], mayFree)
}

func readsMemory(v *trace.Value) bool {
	for part := range v.Parts() {
		if part.Op == trace.OpLoad {
			return true
		}
	}
	return false
}

// holderOf returns the assignment of an allocation to one of the function's own variables, or nil.
func holderOf(p *rules.Pass, allocation *trace.Event) *trace.Event {
	for e := range p.Trace.Until(allocation, func(e *trace.Event) bool { return e.Kind == trace.Launch }) {
		if e.Kind == trace.Store && e.Args[0].Object == allocation.Object && (!e.Site.InCallee() || e.Declared.IsOwn() || isPassedMember(e)) {
			return e
		}
	}
	return nil
}

// isPassedMember reports whether a helper stores into a member that the function has given it.
func isPassedMember(store *trace.Event) bool {
	isIt := func(arg *syntax.Node) bool { return program.Buffer(arg).IsOp(syntax.Name, store.Name) }
	return store.Callee != nil && store.Callee.Owner != "" && slices.ContainsFunc(store.Site.Own().Node.Args(), isIt)
}

// checkLocalTable judges an allocation that is put in an element of a local array or vector.
func checkLocalTable(p *rules.Pass, allocation, target trace.Site, memory string) {
	if !target.Node.Is(syntax.Index) || p.Symbol.Name == "main" {
		return
	}
	table := program.Declaration(target.At(target.Node.Kids[0]))
	if !isOwnVariable(table) || len(table.Type.Dims) == 0 && table.Type.Name != "vector" {
		return
	}
	if isNeverHandedOn(p, table, program.Loan{Name: table.Text, IsTable: true}) {
		p.Report(allocation, "The elements of %s are neither freed nor handed on: their %s is lost each time this runs", rules.Quote(table.Text), memory)
	}
}

// checkTablesFromPools does the same for the plain pointers that an allocator of the project returns.
func checkTablesFromPools(p *rules.Pass) {
	for _, call := range allocatorCalls.Of(p) {
		target := receiverOf(call)
		if !target.Node.Is(syntax.Index) || call.Node.Holds(target.Node) || !isCastToPointer(call.Node) && !givesPlainPointer(p, call) {
			continue
		}
		table := program.Declaration(target.At(target.Node.Kids[0]))
		if table != nil && holdsPlainPointers(table.Type) && releaserOf(p, call) != "" {
			checkLocalTable(p, call, target, "memory")
		}
	}
}

func holdsPlainPointers(table *syntax.Type) bool {
	if len(table.Args) > 0 {
		return table.Args[0].Type != nil && table.Args[0].Type.Pointers > 0
	}
	return table.Pointers > 0
}

// isNeverHandedOn reports whether every use of a local variable is understood, and none may release or keep what it holds.
func isNeverHandedOn(p *rules.Pass, variable *syntax.Node, loan program.Loan) bool {
	handOvers, complete := program.HandOvers(p.Reader, mentionsOf.Of(p), variable, loan)
	return complete && len(handOvers) == 0
}
