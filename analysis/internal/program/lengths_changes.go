package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// outline holds what one walk of a body finds, in the order of the text.
type outline struct {
	// changes holds, by their first name, the expressions that may be changed where they stand.
	changes map[string][]*syntax.Node
	// jumps leave a function or a pass of a loop.
	jumps []*syntax.Node
	// equalities are the pairs of operands that are asserted to be equal.
	equalities [][]*syntax.Node
}

func outlineOf(body *syntax.Node) outline {
	o := outline{changes: map[string][]*syntax.Node{}}
	note := func(targets ...*syntax.Node) {
		for _, target := range targets {
			if root, _ := pathOf(target.Bare()); root != nil {
				o.changes[root.Text] = append(o.changes[root.Text], target.Bare())
			}
		}
	}
	for n := range body.All() {
		switch callee := n.Callee(); {
		case n.Is(syntax.Assign), n.Text == "++", n.Text == "--", n.IsOp(syntax.Unary, "&"):
			note(n.Kid(0))
		case n.Is(syntax.Var) && n.Type != nil && n.Type.Reference && n.Type.Flags&syntax.Const == 0:
			note(n.Kid(0))
		case n.Is(syntax.Return), n.Is(syntax.Break), n.Is(syntax.Continue), n.Is(syntax.Goto):
			o.jumps = append(o.jumps, n)
		case callee == nil || n.Is(syntax.Launch):
		case assertsEquality(n) != nil:
			o.equalities = append(o.equalities, assertsEquality(n))
		default:
			mayResize := n.Parent.Is(syntax.Expression) && !model.KeepsLength(callee.Text) || model.KeepsArgument(callee.Text)
			if method := n.Kids[0].Bare(); method.Is(syntax.Field) && mayResize {
				note(method.Kids[0])
			}
			note(n.Args()...)
		}
	}
	return o
}

func assertsEquality(call *syntax.Node) []*syntax.Node {
	name, args := call.Callee().Text, call.Args()
	switch {
	case len(args) == 0 || !model.Affirms(name) && !strings.HasSuffix(name, "_EXPECTS"):
	case strings.HasSuffix(name, "_EQ") && len(args) == 2:
		return args
	case args[0].Bare().IsOp(syntax.Binary, "=="):
		return args[0].Bare().Kids
	}
	return nil
}

// pathOf spells a chain of members, subscripts and getters, such as "a.b.[].c.", and returns its first name, or nil.
func pathOf(n *syntax.Node) (root *syntax.Node, path string) {
	switch {
	case n.Is(syntax.Name):
		return n, n.Text + "."
	case n.Is(syntax.Field) && n.Kids[0].IsOp(syntax.Name, "this"):
		return n.Kids[1], n.Kids[1].Text + "."
	case n.Is(syntax.Field):
		root, path = pathOf(n.Kids[0].Bare())
		return root, path + n.Kids[1].Text + "."
	case n.Is(syntax.Index), n.IsOp(syntax.Unary, "*"), n.Is(syntax.Call) && n.Kids[0].Is(syntax.Field) && len(n.Args()) == 0:
		root, path = pathOf(n.Kids[0].Bare())
		return root, path + "[]."
	}
	return nil, ""
}

// mostChanges is the number of changes past which nothing is known of a name.
const mostChanges = 128

// afterChanges returns the value of a variable or member that may have changed since its declaration.
func (l *Lengths) afterChanges(use *syntax.Node) (value symbolic.Poly, isChanged bool) {
	root, path := pathOf(use)
	if root == nil || len(l.changes[root.Text]) == 0 {
		return value, false
	} else if len(l.changes[root.Text]) > mostChanges {
		return l.unknown(use), true
	}
	variable := Declaration(l.Body.At(root))
	if variable != nil && !IsParam(variable) && l.counterOf(variable.Parent.Parent) == variable {
		return value, false
	}
	var last, loop *syntax.Node
	for _, target := range l.changes[root.Text] {
		isOfOther := variable != nil && target.Start < variable.Start
		if _, changed := pathOf(target); changed != path || isOfOther || !l.mayChange(target, variable, last == nil) {
			continue
		}
		if changeAt(target).End <= use.Start {
			last = target
		} else if around := loopAround(target, use); around != nil && !isMadeInEachPass(variable, around) && (loop == nil || loop.Holds(around)) {
			loop = around
		}
	}
	if last == nil && loop == nil {
		return value, false
	}
	isElement := strings.Contains(path, "[]")
	if last != nil && !isElement && alwaysPrecedes(last, use) && (loop == nil || loop.Holds(last)) {
		if _, isKnown := l.definitions[last]; !isKnown {
			l.definitions[last] = l.nameAfter(l.definedBy(last, variable), last)
		}
		return l.definitions[last], true
	}
	if isElement {
		return l.unknown(use), true
	}
	return l.named(path, int64(last.OrOpaque().End), int64(loop.OrOpaque().End)), true
}

// changeAt returns the assignment, operator or call that changes a target.
func changeAt(target *syntax.Node) *syntax.Node {
	if user := target.Outer().Parent; !user.Is(syntax.Field) {
		return user
	}
	return target.Outer().Parent.Outer().Parent
}

// alwaysPrecedes reports whether the statement of a change is on every way to a later use.
func alwaysPrecedes(change, use *syntax.Node) bool {
	block := change.Statement().Parent
	return block.Is(syntax.Block) && !block.Parent.Is(syntax.Switch) && block.Holds(use)
}

func isMadeInEachPass(variable, loop *syntax.Node) bool {
	return loop.Holds(variable) && variable.Parent.Parent != loop
}

var loopKinds = []syntax.Kind{syntax.For, syntax.RangeFor, syntax.While, syntax.DoWhile, syntax.MacroBlock}

// loopAround returns the innermost loop that holds two nodes, or nil.
func loopAround(a, b *syntax.Node) *syntax.Node {
	loop := a.Enclosing(loopKinds...)
	for loop != nil && !loop.Holds(b) {
		loop = loop.Enclosing(loopKinds...)
	}
	return loop
}

// mayChange is false of an argument that its callee only reads. One out of sight is presumed to, unless the variable waits for a value.
func (l *Lengths) mayChange(target, variable *syntax.Node, isAsDeclared bool) bool {
	call := target.Outer().Parent
	position := slices.Index(call.Args(), target.Outer())
	if variable != nil && variable.Type.Flags&syntax.Const != 0 && variable.Type.Pointers == 0 {
		return false
	} else if position < 0 {
		return true
	}
	callee := call.Callee()
	if callee.Text == "swap" || callee.Text == "move" || callee.Text == "tie" {
		return true
	} else if callee.Scope == "thrust" || callee.Scope == "std" {
		return false
	}
	if isAllocated := model.NamesAllocator(callee.Text) && position == 0 && call.Parent.Is(syntax.Expression); isAllocated {
		return true
	}
	callables := l.Body.Frame.Scope.Callables(l.reader, callee.Text)
	if len(callables) == 0 {
		return isAsDeclared && variable != nil && !IsParam(variable) && isPlaceholder(variable.Kid(0))
	}
	return slices.ContainsFunc(callables, func(s *decls.Symbol) bool {
		if s.Kind == syntax.Macro {
			return false
		}
		params := s.Signature().Params
		return position < len(params) && params[position].Type.Reference && params[position].Type.Flags&syntax.Const == 0
	})
}

func isPlaceholder(initial *syntax.Node) bool {
	return initial == nil || initial.IsOp(syntax.Number, "0") || initial.IsOp(syntax.Name, "nullptr") || initial.IsOp(syntax.Name, "NULL")
}

// definedBy returns the value that an assignment, a resize or an allocation gives to its target, or else an unknown.
func (l *Lengths) definedBy(target, variable *syntax.Node) symbolic.Poly {
	user, declared, changed := target.Outer().Parent, variable.OrOpaque().Type, l.named("changed", int64(target.End), 0)
	if user.IsOp(syntax.Assign, "=") && user.Parent.Is(syntax.Expression) {
		return l.converted(l.Value(user.Kids[1]), declared, target)
	}
	call := user.Enclosing(syntax.Call)
	if user.Is(syntax.Call) {
		call = user
	}
	if call.Callee() == nil {
		return changed
	}
	name, sizes := call.Callee().Text, l.withoutSettings(call.Args())
	isResize := user.Is(syntax.Field) && name == "resize" && (len(sizes) == 1 || len(sizes) == 2 && sizes[1].IsOp(syntax.Number, "0"))
	isAllocation := model.NamesAllocator(name) && len(sizes) == 2 && sizes[0].Holds(target)
	switch {
	case isResize:
		return l.sized(l.Body.At(call), l.Value(sizes[0]), "")
	case isAllocation:
		return l.converted(l.sized(l.Body.At(call), l.Value(sizes[1]), ""), declared, target)
	}
	return changed
}

// counterOf returns the variable of a loop "for (i = a; i < b; ++i)" that nothing else changes, or nil.
func (l *Lengths) counterOf(loop *syntax.Node) *syntax.Node {
	if !loop.Is(syntax.For) || !loop.Kids[0].Is(syntax.Decls) || !loop.Kids[1].IsOp(syntax.Binary, "<") && !loop.Kids[1].IsOp(syntax.Binary, "<=") {
		return nil
	}
	counter, step := loop.Kids[0].Kid(0), loop.Kids[2]
	isCounter := func(n *syntax.Node) bool { return n.IsOp(syntax.Name, counter.OrOpaque().Text) }
	if step.OrOpaque().Text != "++" || !isCounter(step.Kid(0)) || !isCounter(loop.Kids[1].Kids[0].Uncast()) {
		return nil
	}
	isAssigned := func(target *syntax.Node) bool {
		return step.End < target.Start && target.End < loop.End && !target.Outer().Parent.Is(syntax.Call)
	}
	if changes := l.changes[counter.Text]; len(changes) > mostChanges || slices.ContainsFunc(changes, isAssigned) {
		return nil
	}
	return counter
}
