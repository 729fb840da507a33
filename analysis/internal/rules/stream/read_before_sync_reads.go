package stream

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// firstReadAfter finds a read of a variable or field between a copy and the next thing that may wait.
func firstReadAfter(p *rules.Pass, copied *trace.Event, place trace.Site, reads func(*syntax.Node) bool) (read trace.Site, name string) {
	statement, end := copied.Site.Own().Node.Statement(), p.Trace.Tree.Body.End
	var waiting *syntax.Node
	mayWaitForCopy := waitsFor(p, copied)
	for e := range p.Trace.Until(copied, func(*trace.Event) bool { return false }) {
		isPartOfCopy := copied.Kind == trace.Call && e.Site.Own().Node == copied.Site.Node
		if !isPartOfCopy && mayWaitForCopy(e) {
			waiting = e.Site.Own().Node
			if end = waiting.Start; e.Kind == trace.Call && e.Site.IsOwn() {
				end = waiting.End // it gets its arguments first
			}
			break
		}
	}
	variable, spelling := place.Node, place.Node.Text
	if !variable.Is(syntax.Var) {
		variable, spelling = program.Declaration(place.At(program.Root(place.Node))), program.Spelling(place)
	}
	for n := range nodesAfter(statement, end) {
		site := p.Trace.Site(n)
		isPlace := n.Is(syntax.Name) && n.Text == spelling && (!n.Parent.Is(syntax.Field) || n.Parent.Kids[0] == n) ||
			n.Is(syntax.Field) && strings.HasSuffix(spelling, n.Kids[1].Text) && program.Spelling(site) == spelling
		if !isPlace || program.Declaration(site.At(program.Root(n))) != variable || n.Enclosing(syntax.Lambda) != statement.Enclosing(syntax.Lambda) {
			continue
		}
		if n.Parent.IsOp(syntax.Assign, "=") && n.Parent.Kids[0] == n {
			break
		}
		if reads(n) && n.Enclosing(syntax.Sizeof) == nil && !mayFollowWait(n, waiting) {
			return site, rules.Quote(spelling)
		}
	}
	return read, ""
}

// nodesAfter yields what follows a statement in its block and in those around it, up to an offset or a jump.
func nodesAfter(statement *syntax.Node, end int32) func(func(*syntax.Node) bool) {
	const most = 200
	return func(yield func(*syntax.Node) bool) {
		for at := statement; at.Parent != nil && !at.Is(syntax.Lambda); at = at.Parent {
			if isLoopAgain := at.Parent.Is(syntax.While) || at.Parent.Is(syntax.DoWhile); isLoopAgain && at.End <= end {
				for n := range at.Parent.Kids[0].All() {
					if !yield(n) {
						return
					}
				}
			}
			if !at.Parent.Is(syntax.Block) {
				continue
			}
			i, _ := slices.BinarySearchFunc(at.Parent.Kids, at.Start, func(kid *syntax.Node, start int32) int { return int(kid.Start - start) })
			for _, next := range at.Parent.Kids[i+1 : min(len(at.Parent.Kids), i+1+most)] {
				for n := range next.All() {
					if n.End <= end && !yield(n) {
						return
					}
				}
				if next.End >= end || next.Is(syntax.Return) || next.Is(syntax.Break) || next.Is(syntax.Continue) || next.Is(syntax.Goto) {
					return
				}
			}
		}
	}
}

// mayFollowWait reports whether an argument of a call that may wait could be evaluated after the wait: by a macro, or after another argument.
func mayFollowWait(read, waiting *syntax.Node) bool {
	if waiting == nil || !waiting.Holds(read) {
		return false
	}
	return rules.IsMacroCall(waiting) && !model.Affirms(waiting.Callee().Text) || model.LooksLikeOrdering(waiting.Callee().OrOpaque().Text)
}

// readsValue reports whether a variable or one of its fields is computed with, tested or printed.
func readsValue(n *syntax.Node) bool {
	for n.Parent.IsOp(syntax.Field, ".") && n.Parent.Kids[0] == n || n.Parent.Is(syntax.Paren) || n.Parent.Is(syntax.Cast) && n.Parent.Type.Name != "void" {
		n = n.Parent
	}
	switch user := n.Parent; user.Kind {
	case syntax.Binary, syntax.If, syntax.Conditional, syntax.Return, syntax.Switch, syntax.While, syntax.DoWhile:
		return true
	case syntax.Index:
		return user.Kids[1] == n
	case syntax.Unary:
		return user.Text == "!" || user.Text == "-"
	case syntax.Assign:
		return user.Text != "=" || user.Kids[1] == n
	case syntax.Var:
		return !user.Type.Reference
	default:
		return user.Callee() != nil && model.Has[model.Print](model.Lookup(user.Callee().Text))
	}
}

// readsPointee reports whether what a pointer leads to is read.
func readsPointee(pointer *syntax.Node) bool {
	user := pointer.Outer().Parent
	isElement := user.IsOp(syntax.Unary, "*") || user.Is(syntax.Index) && user.Kids[0] == pointer.Outer() || user.IsOp(syntax.Field, "->") && user.Kids[0] == pointer.Outer()
	return isElement && readsValue(user) || isScanned(pointer)
}

func readsElements(container *syntax.Node) bool {
	user := container.Parent
	switch callee := user.Callee(); {
	case user.Is(syntax.Index), user.Is(syntax.Call) && user.Kids[0] == container:
		return user.Kids[0] == container && !user.Parent.IsOp(syntax.Unary, "&") && (!user.Parent.IsOp(syntax.Assign, "=") || user.Parent.Kids[0] != user)
	case user.Is(syntax.Field) && user.Parent.Is(syntax.Call):
		method := user.Kids[1].Text
		return model.GivesContents(method) && readsPointee(user.Parent) || method == "front" || method == "back" || method == "at"
	case callee != nil && model.GivesContents(callee.Text):
		return isScanned(user)
	case callee != nil:
		return model.Affirms(callee.Text)
	}
	return user.Is(syntax.RangeFor)
}

// isScanned reports whether a pointer or iterator starts what a function of the standard library, or Thrust on the host, reads.
func isScanned(first *syntax.Node) bool {
	call := first.Outer().Parent
	callee := call.Callee()
	if callee == nil || call.Kids[0] == first.Outer() {
		return false
	}
	position := slices.Index(call.Args(), first.Outer()) + 1
	if policy := call.Kids[1]; policy.Is(syntax.Name) && model.PolicyNamed(cmp.Or(policy.Scope, "thrust"), policy.Text) == model.OnHost && model.IsReadingAlgorithm(callee.Text) {
		return position == 2
	}
	return model.ReadsRangeAt(callee.Scope, callee.Text) == position
}
