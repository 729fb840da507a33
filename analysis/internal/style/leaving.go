package style

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// MustNotThrow reports whether an exception that leaves a function ends the program.
func MustNotThrow(function *decls.Symbol) bool {
	return function.Is(syntax.Noexcept) || function.Is(syntax.Destructor) && !function.Is(syntax.MayThrow)
}

// ancestry is what a function's callers, and theirs, ask of it.
type ancestry struct {
	// forbidsThrow is set if an exception would reach C or a function that must not throw.
	forbidsThrow bool
	// tearsDown is set if it runs in a destructor or at exit, when CUDA may be shutting down and any call may fail.
	tearsDown bool
}

func ancestryOf(r *decls.Reader, function *decls.Symbol) ancestry {
	return decls.SummaryOf[ancestry](function, decls.AncestryMemo).Get(r, func(r *decls.Reader) (found ancestry) {
		const levels, levelsOfTeardown, most = 6, 3, 60
		type visit struct {
			function *decls.Symbol
			level    int
			caught   bool
		}
		queue := []visit{{function: function}}
		for i := 0; i < min(len(queue), most) && queue[i].level < levels; i++ {
			for _, caller := range callersOf(r, queue[i].function) {
				if !mayCall(r, caller, queue[i].function) {
					continue
				}
				next := visit{caller, queue[i].level + 1, queue[i].caught || catches(caller.Text)}
				found.forbidsThrow = found.forbidsThrow || !next.caught && letsNoExceptionOut(r, caller)
				tearsDown := caller.Is(syntax.Destructor) || isGivenToAtexit(caller, queue[i].function)
				found.tearsDown = found.tearsDown || tearsDown && next.level <= levelsOfTeardown
				if !slices.ContainsFunc(queue, func(v visit) bool { return v.function == caller && v.caught == next.caught }) {
					queue = append(queue, next)
				}
			}
		}
		return found
	})
}

// callersOf adds to a constructor's callers the functions that name its class, since a variable is no call.
func callersOf(r *decls.Reader, function *decls.Symbol) []*decls.Symbol {
	const mostFiles = 12
	callers, _ := program.Callers(r, function)
	if !function.Is(syntax.Constructor) {
		return callers
	}
	for _, file := range append(r.Scope(function.File).Includers(mostFiles), function.File) {
		for _, s := range r.Mentioning(function.Name, file) {
			if s.Kind == syntax.Function && s.Owner != function.Owner && syntax.HasName(s.Text[s.BodyAt:], function.Name) {
				callers = append(callers, s)
			}
		}
	}
	return callers
}

var catchAll = regexp.MustCompile(`\bcatch\s*\([^)]*(?:\.\.\.|exception|runtime_error)`)

// catches reports whether a text has a handler of any failure, which a C interface often wraps in macros.
func catches(text string) bool {
	return strings.Contains(text, "CATCH") || strings.Contains(text, "API_END") || strings.Contains(text, "catch") && catchAll.MatchString(text)
}

// mayCall weeds out the callers that only have a function's name in them, as a destructor has its constructor's.
func mayCall(r *decls.Reader, caller, function *decls.Symbol) bool {
	r.UseBody(caller)
	if function.Is(syntax.Constructor | syntax.Destructor) {
		return caller.Name != function.Name
	}
	return function.Owner == "" || !caller.Is(syntax.Destructor) || len(interp.OutlineOf(r, caller).CallsOf(function)) > 0
}

func isGivenToAtexit(caller, function *decls.Symbol) bool {
	return strings.Contains(caller.Text, "atexit("+function.Name+")") || strings.Contains(caller.Text, "atexit(&"+function.Name+")")
}

func (p *Place) inTeardown() bool {
	lambda := p.node.Enclosing(syntax.Lambda)
	isRunAtExit := lambda != nil && lambda.Parent.Callee().IsOp(syntax.Name, "atexit")
	return isRunAtExit || p.function.Is(syntax.Destructor) || ancestryOf(p.reader, p.function).tearsDown
}

func (p *Place) inTry() bool {
	try := p.node.Enclosing(syntax.Try, syntax.Lambda)
	return try.Is(syntax.Try) && try.Kids[0].Holds(p.node)
}

// isBarredFromThrowing reports whether the place itself allows no exception.
func (p *Place) isBarredFromThrowing() bool {
	if p.mayBeC() || p.reader.BuildOf(p.file).NoExceptions {
		return true
	}
	return !p.inTry() && (letsNoExceptionOut(p.reader, p.function) || p.inParallelRegion() || p.startsThread())
}

// mayThrow reports whether an exception from the place can reach a handler.
func (p *Place) mayThrow() bool {
	return !p.isBarredFromThrowing() && (p.inTry() || !ancestryOf(p.reader, p.function).forbidsThrow)
}

var startsThread = regexp.MustCompile(`\bj?thread\s*\w*\s*[({]\s*$`)

// startsThread reports whether the place is in a lambda that a thread runs.
func (p *Place) startsThread() bool {
	const longestStart = 100
	lambda := p.node.Enclosing(syntax.Lambda)
	return lambda != nil && startsThread.MatchString(p.function.Text[max(0, lambda.Start-longestStart):lambda.Start])
}

var endsInOpenMP = regexp.MustCompile(`#\s*pragma\s+omp\b(?:\\\r?\n|.)*\s*$`)

func (p *Place) inParallelRegion() bool {
	const longestDirective = 1000
	for n := p.node; n != nil; n = n.Parent {
		if before := p.function.Text[max(0, n.Start-longestDirective):n.Start]; strings.Contains(before, "pragma") && endsInOpenMP.MatchString(before) {
			return true
		}
	}
	return false
}

func (p *Place) returnsStatus(family model.Family) bool {
	result := p.trace.Tree.Result
	if _, trailing, ok := strings.Cut(p.function.Head()[min(p.trace.Tree.ParamsEnd, p.function.BodyAt):], "->"); ok {
		return model.FamilyOfType(strings.TrimSpace(trailing)) == family
	}
	return result != nil && result.Pointers == 0 && !result.Reference && model.FamilyOfType(result.Name) == family
}

// mayReturn reports whether returning a status from the place tells the callers, and leaves nothing undone.
func (p *Place) mayReturn(family model.Family) bool {
	return p.returnsStatus(family) && p.node.Enclosing(syntax.Lambda) == nil && !p.inParallelRegion() &&
		!p.skipsCleanUp() && !p.callersDropStatus()
}

var cleanUpName = regexp.MustCompile(`(?i)free|release|destroy|dealloc|clean|close|unlock|unmap|restore|pop|endcapture|groupend|setdevice`)

// skipsCleanUp reports whether something after the place releases or restores what was there before it.
func (p *Place) skipsCleanUp() bool {
	return p.hasLabel(p.function) || slices.ContainsFunc(p.trace.Events, func(e *trace.Event) bool {
		if e.Kind != trace.API && e.Kind != trace.Call || e.Site.Own().Node.Start < p.node.End {
			return false
		}
		if !e.Does(model.Frees) {
			return model.Lookup(e.Name).Is(model.Teardown) || cleanUpName.MatchString(e.Name)
		}
		freed := e.Arg(e.Effect.Pointer)
		isMadeLater := freed != nil && freed.Object != nil && freed.Object.Origin != nil && freed.Object.Origin.Site.Own().Node.Start >= p.node.Start
		return !isMadeLater
	})
}

// callersDropStatus reports whether a failure that the function returned would be lost.
func (p *Place) callersDropStatus() bool {
	callers, _ := program.Callers(p.reader, p.function)
	return slices.ContainsFunc(callers, func(caller *decls.Symbol) bool {
		for name := range usesIn(p.reader, caller) {
			if name == p.function.Name {
				return true
			}
		}
		return false
	})
}
