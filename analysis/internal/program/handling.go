package program

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// ExpectsFailureOf reports whether the code has its own way to meet the failure of a call whose status it drops.
func ExpectsFailureOf(t *trace.Trace, r *decls.Reader, call *trace.Event) bool {
	return call.Is(model.MayFailNormally) || testsOutputOf(call) || othersTestOutputOf(r, call) || probesWith(t, call) || commentExcuses(call)
}

// Tolerates reports whether the code may be meant to go on when a call whose status it drops has failed.
func Tolerates(t *trace.Trace, r *decls.Reader, call *trace.Event) bool {
	return ExpectsFailureOf(t, r, call) || clearsErrorOf(t, call) || onlyTearsDown(t)
}

var teardownName = regexp.MustCompile(`(?i)free|destroy|release|clean_?up|shut_?down|tear_?down`)

// onlyTearsDown reports whether the function releases things and checks nothing, as one does that also runs after a failure.
func onlyTearsDown(t *trace.Trace) bool {
	isOwn := func(e *trace.Event) bool { return !e.Site.InCallee() }
	return teardownName.MatchString(t.Function.Name) && len(t.Of(trace.Launch)) == 0 && !slices.ContainsFunc(t.Of(trace.Check), isOwn) &&
		slices.ContainsFunc(t.Of(trace.API), func(e *trace.Event) bool { return e.Discarded && e.Is(model.Teardown) })
}

var excuse = regexp.MustCompile(`(?i)(?://|/\*|^\s*\*).*(?:\bignor\w+ (?:\w+ ){0,3}(?:err|fail|status|return|result)|` +
	`\b(?:err|fail)\w* (?:\w+ ){0,3}(?:ignored|harmless|fine|ok|expected)\b|\b(?:err|fail)\w*, do nothing|best.effort|` +
	`\b(?:may|might|can|allowed to|ok to) fail|(?:n't|not) check (?:\w+ ){0,2}(?:err|status|return))`)

// commentExcuses reports whether a comment above or beside a call says that its failure does not matter.
func commentExcuses(call *trace.Event) bool {
	text, node := call.Site.Frame.Symbol.Text, call.Site.Node
	beside, _ := syntax.CutLine(text[node.End:])
	above := text[strings.LastIndexAny(text[:node.Start], ";{}")+1 : node.Start]
	// What is on the line of the statement before is about that one.
	_, above = syntax.CutLine(above)
	return strings.Contains(above+beside, "/") && (excuse.MatchString(above) || excuse.MatchString(beside))
}

// clearsErrorOf reports whether the next thing that the code asks of CUDA is to forget the last error.
func clearsErrorOf(t *trace.Trace, call *trace.Event) bool {
	for e := range t.Until(call, func(*trace.Event) bool { return false }) {
		if e.Kind == trace.Launch || e.Kind == trace.API && e.Family != model.NoFamily {
			return call.Family == model.Runtime && e.ClearsLastError() && e.Guard == call.Guard
		}
	}
	return false
}

// probesWith reports whether a call is part of finding out if there is a GPU, or what it can do.
func probesWith(t *trace.Trace, call *trace.Event) bool {
	onlyAsks := func(e *trace.Event) bool {
		return e.Family == model.NoFamily || e.Is(model.Probes)
	}
	switch result := t.Tree.Result; {
	case call.Is(model.CountsDevices):
		return true
	case result != nil && result.Name == "bool" && len(t.Of(trace.Launch)) == 0:
		return !slices.ContainsFunc(t.Of(trace.API), func(e *trace.Event) bool { return !onlyAsks(e) })
	}
	return call.Is(model.Initializes) && slices.ContainsFunc(t.Of(trace.API), func(e *trace.Event) bool {
		return e.Seq > call.Seq && e.Is(model.CountsDevices) && !t.ReportsFailureOf(e)
	})
}

// LaterReaction returns what the code does when it next reads the last error after an event, in the function itself
// or else in a caller. Whatever is not an exit, an exception or a message counts as a jump.
func LaterReaction(r *decls.Reader, t *trace.Trace, e *trace.Event) (reaction model.Reaction, found bool) {
	if reaction, found = reactionAfter(t, e); found || t.After(e)&trace.Returned == 0 {
		return reaction, found
	}
	callers, _ := Callers(r, t.Function)
	for _, caller := range callers {
		outer := interp.OutlineOf(r, caller)
		for _, call := range outer.CallsOf(t.Function) {
			if reaction, found = reactionAfter(outer, call); found {
				return reaction, true
			}
		}
	}
	return model.Drops, false
}

func reactionAfter(t *trace.Trace, from *trace.Event) (model.Reaction, bool) {
	if t.After(from)&trace.OwnLastErrorRead == 0 {
		return model.Drops, false
	}
	for read := range t.Until(from, func(*trace.Event) bool { return false }) {
		switch {
		case read.Site.InCallee() || !read.ReadsLastError():
		case read.Kind == trace.Check:
			return read.Checker.Reaction, true
		case read.Kind == trace.API:
			return reactionTo(t, read)
		}
	}
	return model.Drops, false
}

// reactionTo returns what is done about a status. It is not found if the status goes to code that is out of sight.
func reactionTo(t *trace.Trace, call *trace.Event) (model.Reaction, bool) {
	for e := range t.Until(call, func(*trace.Event) bool { return false }) {
		given := slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Status == call })
		switch {
		case e.Kind == trace.Check && given:
			return e.Checker.Reaction, true
		case e.Kind == trace.Call && given && len(e.Candidates) == 0:
			return model.Drops, false
		case e.Kind == trace.Throw && e.Guard.IsFailureOf(call):
			return model.Throws, true
		}
	}
	if t.ReportsFailureOf(call) {
		return model.Exits, true
	}
	return model.Jumps, true
}

// MeansFailure reports whether a comparison by "==" or "!=" with a constant holds only of a status that is a failure.
func MeansFailure(operator string, operands []*syntax.Node) bool {
	return slices.ContainsFunc(operands, func(operand *syntax.Node) bool {
		family, isSuccess := model.FamilyOfConstant(operand.Bare().Text)
		return isSuccess && operator == "!=" || !isSuccess && family != model.NoFamily && operator == "=="
	})
}
