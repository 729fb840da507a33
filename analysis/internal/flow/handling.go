package flow

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/syntax"
)

// ExpectsFailureOf reports whether the code has its own way to meet the failure of a call whose status it drops.
func (t *Trace) ExpectsFailureOf(call *Event) bool {
	return cudaapi.MayFailNormally(call.Name) || testsOutputOf(call) || t.probesWith(call) || commentExcuses(call)
}

// Tolerates reports whether the code may be meant to go on when a call whose status it drops has failed.
func (t *Trace) Tolerates(call *Event) bool { return t.ExpectsFailureOf(call) || t.clearsErrorOf(call) }

var excuse = regexp.MustCompile(`(?i)(?://|/\*|^\s*\*).*(?:\bignor\w+ (?:\w+ ){0,3}(?:err|fail|status|return|result)|` +
	`\b(?:err|fail)\w* (?:\w+ ){0,3}(?:ignored|harmless|fine|ok|expected)\b|\b(?:err|fail)\w*, do nothing|best.effort|` +
	`\b(?:may|might|can|allowed to|ok to) fail|(?:n't|not) check (?:\w+ ){0,2}(?:err|status|return))`)

// commentExcuses reports whether a comment above or beside a call says that its failure does not matter.
func commentExcuses(call *Event) bool {
	text, node := call.Site.Frame.Symbol.Text, call.Site.Node
	beside, _, _ := strings.Cut(text[node.End:], "\n")
	above := text[strings.LastIndexAny(text[:node.Start], ";{}")+1 : node.Start]
	// What is on the line of the statement before is about that one.
	_, above, _ = strings.Cut(above, "\n")
	return strings.Contains(above+beside, "/") && (excuse.MatchString(above) || excuse.MatchString(beside))
}

// clearsErrorOf reports whether the next thing that the code asks of CUDA is to forget the last error.
func (t *Trace) clearsErrorOf(call *Event) bool {
	for e := range t.Until(call, func(*Event) bool { return false }) {
		if e.Kind == Launch || e.Kind == API && e.Family != cudaapi.NoFamily {
			return call.Family == cudaapi.Runtime && e.ClearsLastError() && e.Guard == call.Guard
		}
	}
	return false
}

// testsOutputOf reports whether the first thing done with what a call makes or counts is to see if there is any.
func testsOutputOf(call *Event) bool {
	makes := call.Does(cudaapi.Allocates) || strings.Contains(call.Name, "Alloc") || strings.Contains(call.Name, "Create")
	args := call.Site.Node.Args()
	if len(args) == 0 || !args[0].Uncast().IsOp(syntax.Unary, "&") || !makes && !strings.HasSuffix(call.Name, "DeviceGetCount") {
		return false
	}
	output, statement := call.Site.At(args[0].Uncast().Kids[0].Bare()), call.Site.Node.Statement()
	// A loop may test it before the next try, and an if may choose between two ways to get it.
	for scope := statement.Parent; scope != nil; scope = scope.Parent {
		if (scope.Is(syntax.While) || scope.Is(syntax.DoWhile) || scope.Is(syntax.For)) && isTestedIn(output, loopCondition(scope)) {
			return true
		}
		if first := firstMention(output, scope, statement.End); first != nil {
			return isTestForNothing(first) && !guardsRelease(first)
		}
	}
	return false
}

func loopCondition(loop *syntax.Node) *syntax.Node {
	if loop.Is(syntax.For) {
		return loop.Kid(1)
	}
	return loop.Kid(0)
}

func isTestedIn(variable Site, condition *syntax.Node) bool {
	first := firstMention(variable, condition, 0)
	return first != nil && isTestForNothing(first)
}

// firstMention returns the first expression below a node, from an offset on, that is spelled like another.
func firstMention(like Site, below *syntax.Node, from int32) *syntax.Node {
	const nearby = 40 // statements
	if below == nil || below.End < from {
		return nil
	}
	if below.Start >= from && below.Kind == like.Node.Kind && like.At(below).Text() == like.Text() {
		return below
	}
	kids := below.Kids
	if below.Is(syntax.Block) {
		kids = kids[sort.Search(len(kids), func(i int) bool { return kids[i].End >= from }):]
	}
	for _, kid := range kids[:min(len(kids), nearby)] {
		if found := firstMention(like, kid, from); found != nil {
			return found
		}
	}
	return nil
}

// isTestForNothing reports whether an expression is compared with null or 0, or taken for true or false.
func isTestForNothing(n *syntax.Node) bool {
	n = n.Outer()
	switch parent := n.Parent; parent.Kind {
	case syntax.If, syntax.While, syntax.DoWhile, syntax.Conditional:
		return parent.Kids[0] == n
	case syntax.Unary:
		return parent.Text == "!"
	case syntax.Binary:
		isNothing := func(other *syntax.Node) bool {
			return slices.Contains([]string{"0", "NULL", "nullptr"}, other.Uncast().Text) || parent.Text == "<" && other.IsOp(syntax.Number, "1")
		}
		return parent.Text == "&&" || parent.Text == "||" ||
			slices.Contains([]string{"==", "!=", ">", "<", "<="}, parent.Text) && slices.ContainsFunc(parent.Kids, isNothing)
	default:
		return false
	}
}

// guardsRelease recognises "if (p) cudaFree(p);", which says nothing of how a failure is met.
func guardsRelease(test *syntax.Node) bool {
	for n := range test.Statement().Kid(1).All() {
		if callee := n.Callee(); callee != nil {
			return cudaapi.IsTeardown(callee.Text) && !test.Outer().Parent.IsOp(syntax.Unary, "!") && !test.Outer().Parent.IsOp(syntax.Binary, "==")
		}
	}
	return false
}

// probesWith reports whether a call is part of finding out if there is a GPU, or what it can do.
func (t *Trace) probesWith(call *Event) bool {
	onlyAsks := func(e *Event) bool {
		return e.Family == cudaapi.NoFamily || strings.Contains(e.Name, "Get") || strings.Contains(e.Name, "CanAccess") ||
			e.Name == "cuInit" || e.Name == "cudaSetDevice" || e.Name == "cudaFree"
	}
	switch result := t.Tree.Result; {
	case call.Name == "cuDeviceGetCount":
		return true
	case result != nil && result.Name == "bool" && len(t.Of(Launch)) == 0:
		return !slices.ContainsFunc(t.Of(API), func(e *Event) bool { return !onlyAsks(e) })
	}
	return call.Name == "cuInit" && slices.ContainsFunc(t.Of(API), func(e *Event) bool {
		return e.Seq > call.Seq && e.Name == "cuDeviceGetCount" && !t.ReportsFailureOf(e)
	})
}

// LaterReaction returns what the code does when it next reads the last error after an event, in the function itself
// or else in a caller. Whatever is not an exit, an exception or a message counts as a jump.
func LaterReaction(r *facts.Reader, t *Trace, e *Event) (reaction cudaapi.Reaction, found bool) {
	if reaction, found = t.reactionAfter(e); found || t.After(e)&Returned == 0 {
		return reaction, found
	}
	callers, _ := Callers(r, t.Function)
	for _, caller := range callers {
		outer := OutlineOf(r, caller)
		for _, call := range outer.CallsOf(t.Function) {
			if reaction, found = outer.reactionAfter(call); found {
				return reaction, true
			}
		}
	}
	return cudaapi.Drops, false
}

func (t *Trace) reactionAfter(from *Event) (cudaapi.Reaction, bool) {
	if t.After(from)&OwnLastErrorRead == 0 {
		return cudaapi.Drops, false
	}
	for read := range t.Until(from, func(*Event) bool { return false }) {
		switch {
		case read.Site.InCallee() || !read.ReadsLastError():
		case read.Kind == Check:
			return read.Checker.Reaction, true
		case read.Kind == API:
			return t.reactionTo(read)
		}
	}
	return cudaapi.Drops, false
}

// reactionTo returns what is done about a status. It is not found if the status goes to code that is out of sight.
func (t *Trace) reactionTo(call *Event) (cudaapi.Reaction, bool) {
	for e := range t.Until(call, func(*Event) bool { return false }) {
		given := slices.ContainsFunc(e.Args, func(v *Value) bool { return v.Status == call })
		switch {
		case e.Kind == Check && given:
			return e.Checker.Reaction, true
		case e.Kind == Call && given && len(e.Candidates) == 0:
			return cudaapi.Drops, false
		case e.Kind == Throw && e.Guard.isFailureOf(call):
			return cudaapi.Throws, true
		}
	}
	if t.ReportsFailureOf(call) {
		return cudaapi.Exits, true
	}
	return cudaapi.Jumps, true
}
