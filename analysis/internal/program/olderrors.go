package program

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// letsPass reports whether the code may knowingly go on after a call has failed and set the last error.
func letsPass(t *trace.Trace, r *decls.Reader, call *trace.Event, isHelper bool) bool {
	switch {
	case call.Kind != trace.API || call.Family != model.Runtime || call.Is(model.LeavesNoError):
		return false
	case call.Discarded:
		return call.Ignored || ExpectsFailureOf(t, r, call) && !testsOutputAndLeaves(t, call)
	}
	tested, leaves := false, false
	for e := range t.Until(call, func(*trace.Event) bool { return false }) {
		given := slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Status == call })
		dependsOnIt := e.Guard != nil && e.Guard.Exit == trace.NoExit && holdsStatusOf(e.Guard.Condition, call)
		switch {
		case e.Kind == trace.Test && given && slices.ContainsFunc(e.Args, isParticularError):
			// A helper's allowance for some rare device is no reason to doubt every launch after it.
			return !call.Site.InCallee() && !isHelper || failsRoutinely(call)
		case e.Kind == trace.Test && given:
			tested = true
		case e.Kind == trace.Check && given:
			return e.Checker.Reaction == model.Logs && model.IsLenient(e.Name)
		case e.Kind == trace.Call && given && !e.Followed,
			dependsOnIt && (e.Kind == trace.Stop || e.Kind == trace.Throw || e.Kind == trace.Return && !isHelper || e.Kind == trace.Call && !e.Followed):
			leaves = true
		}
	}
	// What a helper returns is for its caller to act on.
	inHelper := call.Site.InCallee() || isHelper
	if !tested || leaves || inHelper && !failsRoutinely(call) {
		return false
	}
	return !call.Site.InCallee() || !givesUpAfter(call.Site.Own().Node)
}

// givesUpAfter reports whether the statement that holds a call, or the next, is an if that leaves the function.
func givesUpAfter(call *syntax.Node) bool {
	statement := call.Statement()
	if parent := statement.Parent; !statement.Is(syntax.If) && parent.Is(syntax.Block) {
		statement = parent.Kid(slices.Index(parent.Kids, statement) + 1)
	}
	if !statement.Is(syntax.If) {
		return false
	}
	for n := range statement.Kids[1].All() {
		stops := n.Callee() != nil && model.Has[model.Stop](model.Lookup(n.Callee().Text))
		if stops || n.Is(syntax.Return) || n.Is(syntax.Throw) || n.Is(syntax.Goto) {
			return true
		}
	}
	return false
}

func failsRoutinely(call *trace.Event) bool {
	return call.Is(model.MayFailNormally) || call.Does(model.Allocates)
}

func testsOutputAndLeaves(t *trace.Trace, call *trace.Event) bool {
	if !testsOutputOf(call) || call.Loop != nil {
		return false
	}
	for e := range t.Until(call, func(e *trace.Event) bool {
		return e.Kind == trace.Launch || e.Does(model.Allocates) && e.Guard != call.Guard
	}) {
		if e.Kind == trace.Stop || e.Kind == trace.Throw || e.Kind == trace.Return {
			return true
		}
	}
	return false
}

func isParticularError(v *trace.Value) bool {
	family, success := model.FamilyOfConstant(v.Text)
	return family != model.NoFamily && !success
}

func holdsStatusOf(v *trace.Value, call *trace.Event) bool {
	for part := range v.Parts() {
		if part.Status == call {
			return true
		}
	}
	return false
}

// OldErrorAt reports whether the last error may be set at an event by a failure that the program let pass.
// source is the latest such call before the event, if there is one.
func OldErrorAt(r *decls.Reader, t *trace.Trace, at *trace.Event) (source *trace.Event, found bool) {
	const levelsOfCallers = 2
	source, cleared := oldErrorAt(t, r, at)
	return source, source != nil || !cleared && (lastPassLeavesError(t, r, at) || inheritsOldError(r, t.Function, levelsOfCallers))
}

// lastPassLeavesError reports whether a failure later in an event's loop may still be set when the event comes round again.
func lastPassLeavesError(t *trace.Trace, r *decls.Reader, at *trace.Event) bool {
	if at.Loop == nil || !letsAnyPass(r, t.Function) {
		return false
	}
	return slices.ContainsFunc(t.Events[at.Seq+1:at.Loop.Last+1], func(e *trace.Event) bool {
		return mayLeaveError(t, r, e) && t.Reaches(e, at) && !isClearedOnFailure(t, e, at)
	})
}

// oldErrorAt looks back from an event. cleared is set if every path to it has read the last error since the function began.
func oldErrorAt(t *trace.Trace, r *decls.Reader, at *trace.Event) (source *trace.Event, cleared bool) {
	const farthest = 2000
	clears := func(e *trace.Event) bool {
		return (e.ResetsLastError() || e.Kind == trace.Check && e.ReadsLastError()) && at.Guard.Implies(e.Guard)
	}
	if !letsAnyPass(r, t.Function) {
		return nil, t.HasAny(at.Seq-farthest, at.Seq, clears, trace.API, trace.Check)
	}
	for _, e := range slices.Backward(t.Events[max(0, at.Seq-farthest):at.Seq]) {
		if clears(e) {
			return nil, true
		}
		if mayLeaveError(t, r, e) && t.Reaches(e, at) && !isClearedOnFailure(t, e, at) {
			return e, false
		}
	}
	return nil, false
}

func mayLeaveError(t *trace.Trace, r *decls.Reader, e *trace.Event) bool {
	isLenient := func(callee *decls.Symbol) bool { return leavesOldError(r, callee) }
	return letsPass(t, r, e, false) ||
		e.Kind == trace.Call && !e.Followed && slices.ContainsFunc(e.Candidates, isLenient) && !givesUpAfter(e.Site.Own().Node)
}

// letsAnyPass spares most functions a search from each of their launches and calls.
func letsAnyPass(r *decls.Reader, function *decls.Symbol) bool {
	return decls.SummaryOf[bool](function, decls.LetsPassMemo).Get(r, func(r *decls.Reader) bool {
		t := interp.OutlineOf(r, function)
		return slices.ContainsFunc(t.Events, func(e *trace.Event) bool { return mayLeaveError(t, r, e) })
	})
}

// isClearedOnFailure reports whether the code that meets a call's failure resets the last error, or never gets to an event.
func isClearedOnFailure(t *trace.Trace, call, at *trace.Event) bool {
	for g := range at.Guard.Since(call.Guard) {
		succeeded := &trace.Guard{Condition: g.Condition, Holds: !g.Holds}
		if call.Seq < at.Seq && call.Loop == at.Loop && !g.Weak && succeeded.IsFailureOf(call) {
			return true
		}
	}
	return t.Between(call, at, func(e *trace.Event) bool {
		return e.ResetsLastError() && (e.Guard == call.Guard || e.Guard != nil && holdsStatusOf(e.Guard.Condition, call))
	})
}

// leavesOldError reports whether a function may return with a failure that it let pass.
func leavesOldError(r *decls.Reader, function *decls.Symbol) bool {
	if function.Kind != syntax.Function || interp.TraitsOf(r, function)&(trace.UsesCUDA|trace.ReadsLastError) != trace.UsesCUDA {
		return false
	}
	return decls.SummaryOf[bool](function, decls.LeavesErrorMemo).Get(r, func(r *decls.Reader) bool {
		t := interp.OutlineOf(r, function)
		return slices.ContainsFunc(t.Of(trace.API), func(call *trace.Event) bool { return letsPass(t, r, call, true) })
	})
}

func inheritsOldError(r *decls.Reader, function *decls.Symbol, levels int) bool {
	callers, _ := Callers(r, function)
	return levels > 0 && slices.ContainsFunc(callers, func(caller *decls.Symbol) bool {
		const most = 4
		t := interp.OutlineOf(r, caller)
		calls := t.CallsOf(function)
		return slices.ContainsFunc(calls[:min(len(calls), most)], func(call *trace.Event) bool {
			source, cleared := oldErrorAt(t, r, call)
			return source != nil || !cleared && inheritsOldError(r, caller, levels-1)
		})
	})
}
