package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// isOversight reports whether work may be on the default stream by mistake.
func isOversight(p *rules.Pass, w work) bool {
	return w.choice == omitted || asksForDefaultStream(w) || isLeftoverZero(p, w)
}

// isLeftoverZero recognises a 0 for the stream of any work in a function that is to work on its caller's,
// and for that of a helper in one of PyTorch's operators. Elsewhere a 0 is a choice.
func isLeftoverZero(p *rules.Pass, w work) bool {
	if w.choice != spelledDefault || !w.stream.IsOwn() || !isNullLiteral(w.stream.Node) {
		return false
	}
	isInOperator := w.Kind == trace.Call && program.TakesTensors(p.Reader, p.Symbol) && !tiesStreams(p.Trace)
	return isInOperator || followsCallersStream.Of(p)
}

func isNullLiteral(n *syntax.Node) bool {
	n = n.Uncast()
	return n.IsOp(syntax.Number, "0") || n.IsOp(syntax.Name, "NULL") || n.IsOp(syntax.Name, "nullptr")
}

// followsCallersStream is true of a function that takes a stream, or works on one of a parameter or of its object,
// and ties no streams together by events.
var followsCallersStream = rules.Fact[bool]{Compute: func(p *rules.Pass) bool {
	isOnIt := func(w work) bool { return w.choice == named && isGiven(w.stream, 0) && !isSetting(w.stream) }
	isTaken := func(param *syntax.Node) bool { return holdsStream(p.Trace.Site(param)) && !isSetAside(p.Trace, param) }
	hasOne := slices.ContainsFunc(p.Trace.Tree.Params, isTaken) || slices.ContainsFunc(ownWork.Of(p), isOnIt)
	return hasOne && !tiesStreams(p.Trace)
}}

func tiesStreams(host *trace.Trace) bool {
	for range host.Doing(model.RecordsEvent, model.FollowsEvent) {
		return true
	}
	return false
}

// isUnderTestOfStream reports whether a branch on some stream decides if an event happens.
func isUnderTestOfStream(e *trace.Event) bool {
	const nearest = 32
	for g := range e.Guard.All() {
		if e.Guard.Depth()-g.Depth() > nearest {
			break
		}
		if test := g.Statement.Node; !g.Weak && g.Exit != trace.ByStop && (test.Is(syntax.If) || test.Is(syntax.Conditional)) {
			for n := range test.Kids[0].All() {
				if isTestedForNull(n) && isStream(g.Statement.At(n)) {
					return true
				}
			}
		}
	}
	return false
}

func isTestedForNull(n *syntax.Node) bool {
	user := n.Outer().Parent
	if user.IsOp(syntax.Binary, "==") || user.IsOp(syntax.Binary, "!=") {
		return slices.ContainsFunc(user.Kids, func(other *syntax.Node) bool { return other != n.Outer() && isDefaultStream(other) })
	}
	return user.Is(syntax.If) || user.Is(syntax.Conditional) || user.IsOp(syntax.Unary, "!") || user.IsOp(syntax.Binary, "&&") || user.IsOp(syntax.Binary, "||")
}

// isChosen reports whether the code picks the default stream on purpose: by a test of the stream,
// or in one arm of a branch whose other arm does the same on a stream.
func isChosen(p *rules.Pass, w work) bool {
	return isUnderTestOfStream(w.Event) || slices.ContainsFunc(near(ownWork.Of(p), w), func(other work) bool {
		isSame := other.Name == w.Name || other.Name == w.Name+"Async"
		return other.choice == named && isSame && isAlternative(w, other)
	})
}

// isAlternative reports whether a branch chooses between some work on the default stream and its like on another.
// The arms of a dispatch on types or sizes do not: there a missing stream is an oversight.
func isAlternative(w, other work) bool {
	branch := w.Site.Own()
	for branch.Node != nil && !branch.Node.Holds(other.Site.Own().Node) {
		branch.Node = branch.Node.Parent
	}
	if !branch.Node.Is(syntax.If) {
		return w.Guard.Contradicts(other.Guard) && other.Name != w.Name && w.sharesData(other)
	}
	test := strings.ToLower(branch.At(branch.Node.Kids[0]).Text())
	isByVersion := branch.Node.Text != "" && w.RunsAlgorithm()
	return (other.Name != w.Name || isByVersion || strings.Contains(test, "sync") || strings.Contains(test, "stream")) && w.sharesData(other)
}
