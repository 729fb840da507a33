package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkTarget finds the host's read of what an asynchronous copy brings.
func checkTarget(p *rules.Pass, copied *trace.Event) {
	target := copied.Arg(copied.Effect.Pointer)
	if direction, known := directionOf(copied); target == nil || known && direction.ToDevice && !target.Space().IsHost() {
		return
	}
	site, name := spelledRead(p, copied, asPassed(copied.ArgSite(copied.Effect.Pointer)))
	if read := accessBeforeWait(p, copied, target, false); read != nil && (site.Node == nil || !read.Site.InCallee()) {
		site, name = read.Site, ownNameOf(p, read)
		if place := placeFilledBy(copied); read.Site.InCallee() && place.IsOwn() {
			name = rules.Shown(place)
		}
	}
	if site.Node == nil {
		checkReturn(p, copied)
		checkReturnedContainer(p, copied)
		return
	}
	// Into pageable memory the driver finishes the copy before it returns on most systems, but it does not promise to.
	space, _ := program.SpaceOf(p.Reader, target)
	pageable, onStream := space != model.PinnedMemory && space != model.ManagedMemory && !isInPinnedContainer(copied), workAt(p.Reader, copied).choice == named
	finding := p.Report(site, readTooSoon, name, rules.OnLine).
		Related(copied.Site.Own(), "The copy").StrictIf(pageable && !onStream)
	if pageable && onStream {
		sibling := siblingThatWaits(p)
		if finding.HintIf(sibling == nil && !isInLibrary(p) || copied.Site.InCallee() && !isPlainWrapper(copied)); sibling != nil && sibling != p.Symbol {
			finding.RelatedAt(rules.NameOf(sibling), "This waits for its copy to the host")
		}
	}
	offerWait(p, finding, copied, site)
}

// isInLibrary is true of code that cannot know the system it runs on, and so cannot count on a pageable copy to block.
func isInLibrary(p *rules.Pass) bool {
	return !style.IsAccessory(p.Reader, p.Symbol.File) && !p.Reader.HasProgramIn(p.Symbol.File.Dir())
}

func isInPinnedContainer(copied *trace.Event) bool {
	variable := program.Declaration(placeFilledBy(copied))
	if variable == nil || variable.Type == nil {
		return false
	}
	maker := program.InitialValue(variable).Callee().OrOpaque()
	return model.NamesPinned(variable.Type.Name) || variable.Type.Name == "host_buffer" || model.NamesPinned(maker.Text)
}

// placeFilledBy returns the variable or field that a copy writes to, as the traced function spells it.
func placeFilledBy(copied *trace.Event) trace.Site {
	target := asPassed(copied.ArgSite(copied.Effect.Pointer))
	return target.At(program.Buffer(target.Node))
}

// isPlainWrapper reports whether a copy is made by a free function, which is less likely than a method to choose among kinds of memory.
func isPlainWrapper(copied *trace.Event) bool { return !copied.Site.Own().Node.Kid(0).Is(syntax.Field) }

// spelledRead finds the first read of the container, struct or field that a copy fills, also where the trace knows nothing of its class.
func spelledRead(p *rules.Pass, copied *trace.Event, target trace.Site) (read trace.Site, name string) {
	place, pointer := target.At(program.Buffer(target.Node)), target.Node.Uncast()
	variable := program.Declaration(place)
	direction, known := directionOf(copied)
	isToHost := known && !direction.ToDevice || model.NamesDownload(copied.Name) || model.NamesDownload(copied.Site.Own().Node.Callee().OrOpaque().Text)
	switch isWhole := pointer.IsOp(syntax.Unary, "&") && pointer.Kids[0].Bare() == place.Node; {
	case !place.IsOwn() || !place.Node.Is(syntax.Name) && !place.Node.Is(syntax.Field):
		return read, ""
	case isWhole && (isToHost || isLocalValue(variable)) && (variable == nil || len(variable.Type.Dims) == 0):
		return firstReadAfter(p, copied, place, readsValue)
	case place.Node == pointer && isToHost:
		return firstReadAfter(p, copied, place, readsPointee)
	case pointer.Is(syntax.Call) && isToHost && variable == nil:
		return firstReadAfter(p, copied, place, readsElements)
	case isWhole || place.Node == pointer || variable != nil && variable.Type.Pointers > 0:
		return read, ""
	case variable != nil && (isToHost || isHostContainer(variable)):
		return firstReadAfter(p, copied, place, readsElements)
	}
	return read, ""
}

func isHostContainer(variable *syntax.Node) bool {
	maker := program.InitialValue(variable).Callee()
	return model.NamesHostContainer(variable.Type.Name) || maker != nil && model.MakesHostContainer(maker.Text)
}

// isLocalValue recognises a variable whose own address is sure to be one of the host.
func isLocalValue(variable *syntax.Node) bool {
	return variable != nil && variable.Type != nil && !variable.Type.Reference && variable.Type.Flags&syntax.Extern == 0
}

// asPassed follows a pointer that is a parameter of a callee out to where the traced function writes it.
func asPassed(pointer trace.Site) trace.Site {
	for pointer = pointer.Written(); pointer.InCallee(); pointer = pointer.Written() {
		frame := pointer.Frame
		i := slices.Index(frame.Tree.Params, program.Declaration(pointer.At(pointer.Node.Uncast())))
		if args := frame.Caller.Node.Args(); i >= 0 && i < len(args) {
			pointer = frame.Caller.At(args[i])
		} else {
			break
		}
	}
	return pointer
}

const readTooSoon = "%s is read before the asynchronous copy %s is known to have finished: wait for its stream first"

// siblingThatWaits returns a function of the file, or else of one nearby, that waits for an asynchronous copy to the host.
func siblingThatWaits(p *rules.Pass) *decls.Symbol {
	for _, file := range nearbyFiles(p) {
		for _, other := range usersIn(p.Reader, file) {
			if other.waitsForCopy && other.function != p.Symbol {
				return other.function
			}
		}
	}
	if streamUseOf(p.Reader, p.Symbol).waitsForCopy {
		return p.Symbol
	}
	return nil
}

// checkReturn finds a function that returns while a copy into its caller's memory is under way, on a stream that the caller is not told of.
func checkReturn(p *rules.Pass, copied *trace.Event) {
	target := copied.ArgSite(copied.Effect.Pointer).Written()
	takesStream := slices.ContainsFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return holdsStream(p.Trace.Site(param)) })
	w := workAt(p.Reader, copied)
	if !isDownload(copied) || !target.IsOwn() || w.choice != named {
		return
	}
	isForCaller := program.IsParam(program.Declaration(target.At(program.Root(target.Node))))
	isOnOwnVariable := program.Declaration(w.stream.At(program.Root(w.stream.Node))) != nil
	if !isForCaller || isOnOwnVariable || takesStream || isNamedAsync(p.Symbol) {
		return
	}
	marksOrWaits := func(e *trace.Event) bool { return mayWait(e) || e.Does(model.RecordsEvent) }
	if slices.ContainsFunc(p.Trace.Events[copied.Seq+1:], marksOrWaits) || isWaitedForByCaller(p) {
		return
	}
	if sibling := siblingThatWaits(p); sibling != nil {
		p.Report(copied.Site, "%s returns before its asynchronous copy into %s is known to have finished, and its caller is not given the stream: wait for that first",
			rules.Quote(p.Symbol.Name), rules.Shown(target)).RelatedAt(rules.NameOf(sibling), "This waits for its copy to the host")
	}
}

// checkReturnedContainer finds a function that returns its own container while a copy still fills it, and does not say so by its name.
func checkReturnedContainer(p *rules.Pass, copied *trace.Event) {
	place := placeFilledBy(copied)
	variable := program.Declaration(place)
	isLocal := variable != nil && variable.Type != nil && !program.IsParam(variable)
	isOwnContainer := isLocal && place.IsOwn() && isHostContainer(variable)
	if !isOwnContainer || workAt(p.Reader, copied).choice != named || isNamedAsync(p.Symbol) {
		return
	}
	isReturned := func(n *syntax.Node) bool { return n.Parent.Is(syntax.Return) && n.Enclosing(syntax.Lambda) == nil }
	if site, name := firstReadAfter(p, copied, place, isReturned); site.Node != nil && !isWaitedForByCaller(p) {
		p.Report(site, "%s is returned before the asynchronous copy %s is known to have filled it: wait for its stream first", name, rules.OnLine).
			Related(copied.Site.Own(), "The copy").HintIf(!isInLibrary(p))
	}
}

func isNamedAsync(function *decls.Symbol) bool {
	name := strings.ToLower(function.Name)
	return strings.Contains(name, "async") || strings.Contains(name, "enqueue")
}

func isWaitedForByCaller(p *rules.Pass) bool {
	callers, _ := program.Callers(p.Reader, p.Symbol)
	return slices.ContainsFunc(callers, func(caller *decls.Symbol) bool {
		host := p.OutlineOf(caller)
		return slices.ContainsFunc(host.CallsOf(p.Symbol), func(call *trace.Event) bool {
			return caller.Owner == p.Symbol.Owner && caller.Owner != "" || slices.ContainsFunc(host.Events[call.Seq:], isPlainWait)
		})
	})
}

// checkSource finds host memory that is changed, or ends, while an asynchronous copy may still read it.
func checkSource(p *rules.Pass, copied *trace.Event) {
	source := copied.Arg(copied.Effect.Source)
	space, _ := program.SpaceOf(p.Reader, source)
	if space == model.PinnedMemory {
		if write := accessBeforeWait(p, copied, source, true); write != nil {
			finding := p.Report(write.Site, "%s is written while the asynchronous copy %s may still be reading it: wait for its stream first",
				ownNameOf(p, write), rules.OnLine).Related(copied.Site.Own(), "The copy")
			offerWait(p, finding, copied, write.Site)
		}
		return
	}
	written := copied.ArgSite(copied.Effect.Source).Written()
	variable := program.Declaration(written.At(program.Buffer(written.Node)))
	if source == nil || !written.IsOwn() || !isHostStorage(variable, source) || workAt(p.Reader, copied).choice != named || p.Symbol.Name == "main" {
		return
	}
	scope := variable.Enclosing(syntax.Block)
	for e := range p.Trace.Until(copied, func(e *trace.Event) bool { return e.Site.Node != nil && !scope.Holds(e.Site.Own().Node) }) {
		if mayWait(e) {
			return
		}
	}
	// Pageable memory is staged before the call returns on most systems. A graph keeps only its address.
	isPinned := model.NamesPinned(variable.Type.Name)
	p.Report(copied.Site, "%s ends with its block, and nothing waits for the asynchronous copy that reads it: wait for the stream first", rules.Quote(variable.Text)).
		Related(p.Trace.Site(variable), "It is declared here").
		HintIf(!isPinned && !p.Trace.InCapture(copied)).StrictIf(source.Uncast().Op == "&" && !p.Trace.InCapture(copied))
}

// isHostStorage reports whether a local variable itself holds the host memory that a pointer leads to.
func isHostStorage(variable *syntax.Node, pointer *trace.Value) bool {
	if variable == nil || program.IsParam(variable) || variable.Type.Reference || variable.Type.Flags&syntax.Static != 0 {
		return false
	}
	isAlias := variable.Type.Name == "auto" || variable.Type.Pointers > 0 && len(variable.Type.Dims) == 0
	return pointer.Space() == model.HostVariable && !isAlias || model.NamesHostContainer(variable.Type.Name)
}
