package stream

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

// orders reports whether an event may make the host or a stream wait for a stream.
func orders(e *trace.Event) bool {
	switch e.Kind {
	case trace.API:
		isIncidental := e.Does(model.Copies) || e.Does(model.Frees) && e.Site.InCallee()
		return e.Is(model.MayWait) && !isIncidental && e.Family <= model.Driver && !isDebuggingAid(e) || e.Does(model.FollowsEvent)
	case trace.Call:
		// Most methods of a container lead to some wait, on a path that is seldom taken.
		return !e.Followed && (model.LooksLikeOrdering(e.Name) || e.Traits&trace.Waits != 0 && !e.Site.Node.Kid(0).Is(syntax.Field))
	}
	return isPlainWait(e)
}

// isPlainWait leaves out the calls that only may wait, somewhere down in their callees.
func isPlainWait(e *trace.Event) bool {
	isNamedSo := e.Kind == trace.Call && !e.Followed && model.LooksLikeOrdering(e.Name)
	isPolled := e.Is(model.MayWait) && e.Is(model.OnlyAsks) && e.Loop != nil
	return (rules.Waits(e) || e.Does(model.FollowsEvent) || isNamedSo || isPolled) && !isDebuggingAid(e)
}

// isDebuggingAid recognises the wait that a project's check macro makes only in a debug build, or under a setting.
func isDebuggingAid(wait *trace.Event) bool {
	isForDebugging := func(s *decls.Symbol) bool {
		return s != nil && s.Kind == syntax.Macro && strings.Contains(s.File.ConditionsAt(s.Offset), "DEBUG")
	}
	if wait.Kind == trace.Check && isForDebugging(wait.Checker.Symbol) || isUnderDebugFlag(wait) {
		return true
	}
	macro := wait.Site.Frame
	if wait.Site.Node == nil || macro.Symbol.Kind != syntax.Macro {
		return false
	}
	isOptional := wait.Guard != nil && wait.Guard.Statement.Frame == macro && wait.Guard.Exit == trace.NoExit && !wait.Guard.IsLoop()
	return isOptional || isForDebugging(macro.Symbol)
}

// isUnderDebugFlag reports whether one of the nearest conditions on the way to an event is a variable such as "debug_synchronous".
func isUnderDebugFlag(e *trace.Event) bool {
	const nearest = 3
	for g := range e.Guard.All() {
		if e.Guard.Depth()-g.Depth() >= nearest {
			break
		}
		if g.Holds && !g.Weak && strings.HasPrefix(strings.ToLower(g.Condition.Text), "debug") {
			return true
		}
	}
	return false
}

// isSetApartByWaits reports whether work comes after a wait, and leaves nothing under way for later work on a stream to race with.
func isSetApartByWaits(p *rules.Pass, w work) bool {
	return followsWait(p, w) && !precedesWorkOnStream(p, w) || isHandedToStream(p, w)
}

// isHandedToStream reports whether an event on the default stream marks the work, and another stream then waits for an event.
func isHandedToStream(p *rules.Pass, w work) (isMarked bool) {
	for _, other := range near(ownWork.Of(p), w) {
		switch {
		case other.Seq <= w.Seq:
		case other.Does(model.RecordsEvent) && other.choice != named:
			isMarked = true
		case other.choice == named:
			return isMarked && other.Does(model.FollowsEvent)
		}
	}
	return false
}

// followsWait reports whether something waits before the work, and nothing is put on another stream in between.
func followsWait(p *rules.Pass, w work) bool {
	from := 0
	for _, other := range near(ownWork.Of(p), w) {
		if other.choice == named && other.Seq < w.Seq && !other.completes && !other.Guard.Contradicts(w.Guard) {
			from = other.Seq
		}
	}
	const farthest = 2000
	return p.Trace.HasAny(max(from, w.Seq-farthest), w.Seq, func(e *trace.Event) bool {
		holdsUpAnother := e.Does(model.FollowsEvent) && rules.UsesStream(e)
		return isPlainWait(e) && !holdsUpAnother && !e.Guard.Contradicts(w.Guard) && !isOnlyForDefaultStream(e) && !precedesLaunchInCallee(p, e)
	}, trace.API, trace.Check, trace.Call)
}

// precedesLaunchInCallee reports whether a wait lies in a helper that goes on to launch on a stream.
func precedesLaunchInCallee(p *rules.Pass, wait *trace.Event) bool {
	for e := range p.Trace.Until(wait, func(e *trace.Event) bool { return e.Site.Node != nil && !rules.WithinOneCallee(wait.Site, e.Site) }) {
		if e.Kind == trace.Launch && rules.UsesStream(e) && e.Guard.Implies(wait.Guard) {
			return true
		}
	}
	return false
}

// followsHelpersWait reports whether the last work on a stream before a helper or a blocking call is a call that itself waits.
func followsHelpersWait(p *rules.Pass, w work) bool {
	if w.Kind != trace.Call && !w.completes {
		return false
	}
	last, found := lastOnStreamBefore(p, w)
	return found && last.Kind == trace.Call && slices.ContainsFunc(last.Candidates, func(s *decls.Symbol) bool { return endsWithWait(p.Reader, s, 0) })
}

// lastOnStreamBefore returns the latest work on a named stream that may have run before some other work.
func lastOnStreamBefore(p *rules.Pass, w work) (work, bool) {
	for _, other := range slices.Backward(near(ownWork.Of(p), w)) {
		if other.choice == named && other.Seq < w.Seq && !other.Guard.Contradicts(w.Guard) {
			return other, true
		}
	}
	return work{}, false
}

// endsWithWait reports whether one of a function's last two statements is a wait, or a call of a function that ends so.
func endsWithWait(r *decls.Reader, function *decls.Symbol, depth int) bool {
	const deepest, last = 2, 2
	if function.Kind != syntax.Function || depth > deepest {
		return false
	}
	body := r.Tree(function).Body.OrOpaque().Kids
	for _, statement := range body[max(0, len(body)-last):] {
		for n := range statement.All() {
			callee := n.Callee()
			if callee == nil || n.Statement() != statement {
				continue
			}
			isDeeper := func(s *decls.Symbol) bool { return s.Owner == "" && endsWithWait(r, s, depth+1) }
			if model.LooksLikeOrdering(callee.Text) || slices.ContainsFunc(r.Scope(function.File).Callables(r, callee.Text), isDeeper) {
				return true
			}
		}
	}
	return false
}

// precedesWait reports whether the host waits for the work before it puts anything on another stream.
func precedesWait(p *rules.Pass, w work) bool {
	for e := range p.Trace.Until(w.Event, func(e *trace.Event) bool { return rules.UsesStream(e) && !e.Does(model.Waits) }) {
		isBlockingCopy := e.Does(model.Copies) && !e.Effect.Async && w.Kind == trace.Launch || isThrustCopyOf(e, w)
		isElsewhere := waitsForOneStream(e) && w.parameter.Node == nil // a helper may wait for itself
		lambda := e.Site.Own().Node.Enclosing(syntax.Lambda)
		isDeferred := e.Kind == trace.Call && lambda != nil && !lambda.Holds(w.Site.Own().Node) // as a wait for futures is
		if (isPlainWait(e) && !isElsewhere && !isDeferred || isBlockingCopy) && !isOnlyForDefaultStream(e) {
			return true
		}
	}
	return false
}

// waitsForOneStream reports whether a wait names a stream other than the default one, and so leaves the work on that alone.
func waitsForOneStream(wait *trace.Event) bool {
	if wait.Kind != trace.Call {
		return wait.Does(model.Waits) && rules.UsesStream(wait)
	}
	isNamed := func(n *syntax.Node) bool { return isStream(wait.Site.At(n)) && !isDefaultStream(n) }
	method := wait.Site.Node.Kid(0)
	return slices.ContainsFunc(wait.Site.Node.Args(), isNamed) || method.Is(syntax.Field) && isNamed(method.Kids[0])
}

// precedesWorkOnStream reports whether work that returns at once is followed by work on a stream, with no wait for it between.
func precedesWorkOnStream(p *rules.Pass, w work) bool {
	isLater := func(other work) bool {
		return other.choice == named && other.Seq > w.Seq && p.Trace.Reaches(w.Event, other.Event)
	}
	mayBlock := w.completes || isUpload(w) || w.Kind == trace.Call && !isQueued(w)
	return !mayBlock && slices.ContainsFunc(near(ownWork.Of(p), w), isLater) && !precedesWait(p, w)
}

// isOnlyForDefaultStream recognises the wait in "if (stream == 0) wait();".
func isOnlyForDefaultStream(e *trace.Event) bool {
	return isUnderTestOfStream(e) && !rules.UsesStream(e)
}

// isThrustCopyOf recognises Thrust's copy, with no policy, from a container that a launch is given. It waits for the default stream.
func isThrustCopyOf(e *trace.Event, launch work) bool {
	if launch.Kind != trace.Launch || !e.RunsAlgorithm() || e.Site.Node.Callee().Text != "copy" || e.Site.Frame != launch.Site.Frame {
		return false
	}
	source := program.Root(e.Site.Node.Kid(1))
	return source != nil && slices.ContainsFunc(launch.Config.WrittenArgs, func(arg *syntax.Node) bool {
		return arg != nil && program.Root(arg).IsOp(syntax.Name, source.Text)
	})
}

// mayRunAlgorithm reports whether a call that is not followed is given a stream or a handle and leads to Thrust, whose algorithms mostly wait for theirs.
func mayRunAlgorithm(p *rules.Pass, call *trace.Event) bool {
	return !call.Followed && helperReaches(p, call, model.ThrustQualifier)
}

// mayFetchResult reports whether a call that is given either leads to one of RMM's scalars, which is there to be read by the host.
func mayFetchResult(p *rules.Pass, call *trace.Event) bool {
	return helperReaches(p, call, model.DeviceScalar)
}

// helperReaches reports whether a call is given a stream or a handle, and may lead to code that holds some text.
func helperReaches(p *rules.Pass, call *trace.Event, text string) bool {
	bringsStream := func(arg *syntax.Node) bool {
		return isStream(call.Site.At(arg)) || arg.Is(syntax.Name) && model.NamesContext(arg.Text)
	}
	if call.Kind != trace.Call || !slices.ContainsFunc(call.Site.Node.Args(), bringsStream) {
		return false
	}
	return slices.ContainsFunc(call.Candidates, func(callee *decls.Symbol) bool {
		return slices.ContainsFunc(p.Reachable(callee), func(s *decls.Symbol) bool {
			p.Reader.UseBody(s)
			return strings.Contains(s.Text, text)
		})
	})
}

// mayWaitBetween reports whether the host may wait, itself or in a helper, between earlier work on a stream and some other.
func mayWaitBetween(p *rules.Pass, earlier, w work) bool {
	return earlier.Seq < w.Seq && p.Trace.Between(earlier.Event, w.Event, func(e *trace.Event) bool {
		return !e.Guard.Contradicts(w.Guard) && (orders(e) || mayFetchResult(p, e) || isMethodThatWaits(p, e))
	})
}

// isMethodThatWaits recognises a call of another method of the class that names a wait, as one on a handle that is out of sight.
func isMethodThatWaits(p *rules.Pass, call *trace.Event) bool {
	return call.Kind == trace.Call && p.Symbol.Owner != "" && slices.ContainsFunc(call.Candidates, func(method *decls.Symbol) bool {
		p.Reader.UseBody(method)
		return method.Owner == p.Symbol.Owner && slices.ContainsFunc(method.Refs, model.LooksLikeOrdering)
	})
}
