package memory

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// onlyUpdate returns the first update of a buffer in device code that never sets it, or only marks it with one constant.
// In code that is repeated, a branch may put that off.
func (f follower) onlyUpdate(body *syntax.Node, names []string, isRepeated bool) (first trace.Site) {
	var mark *syntax.Node
	for n := range body.All() {
		if (n.Is(syntax.Opaque) || n.Is(syntax.Asm)) && f.hasAny(n.Start, n.End, names) {
			return trace.Site{}
		}
		if !n.Is(syntax.Name) || !slices.Contains(names, n.Text) || isOnlyLookedAt(n) {
			continue
		}
		pointer := pointerInto(n)
		if alias := pointer.Parent; alias.Is(syntax.Var) && isOtherName(alias) && !alias.Type.Reference {
			names = append(slices.Clip(names), alias.Text)
			continue
		}
		update := rules.SiteIn(f.function, n)
		if !isUpdated(update) && !marksByData(f.BodyOf(f.function).At(n)) {
			update = f.updateInHelper(pointer, isRepeated)
		}
		if constant := markOf(update.Node); constant != nil {
			if mark = cmp.Or(mark, constant); mark.Text != constant.Text || first.Node != nil && markOf(first.Node) == nil {
				return trace.Site{}
			}
		} else if mark != nil {
			return trace.Site{} // the constant may be the start of a sum
		}
		if update.Node == nil || isRepeated && body.Holds(n.Enclosing(syntax.If)) {
			return trace.Site{}
		}
		// What follows a compare-and-swap, as the opening of a lock does, is done by the thread that it lets through.
		if callee := pointer.Parent.Callee(); callee != nil && strings.HasSuffix(callee.Text, "CAS") {
			return first.OrElse(update)
		}
		first = first.OrElse(update)
	}
	return first
}

// updateOfParam does so for a parameter of a kernel or a device function.
func (f follower) updateOfParam(function *decls.Symbol, position, depth int, isRepeated bool) trace.Site {
	body, param := f.bodyWithParam(function, position)
	if body == nil {
		return trace.Site{}
	}
	return follower{f.Pass, function, depth}.onlyUpdate(body, []string{param}, isRepeated)
}

// updateInHelper returns the update in a device function that is given a pointer, and that does nothing else with it.
func (f follower) updateInHelper(pointer *syntax.Node, isRepeated bool) (update trace.Site) {
	call := pointer.Parent
	position := slices.Index(call.Args(), pointer)
	if position < 0 || call.Callee() == nil || call.Kids[0].Is(syntax.Field) || f.depth > deepestHelper {
		return trace.Site{}
	}
	for _, helper := range f.Reader.Scope(f.function.File).Callables(f.Reader, call.Callee().Text) {
		if helper.Kind == syntax.Prototype || !program.MayTake(helper, call) {
			continue
		}
		if update = f.updateOfParam(helper, position, deepestHelper+1, isRepeated); update.Node == nil {
			break
		}
	}
	return update
}

// wholeBuffer is like wholePointer, and also goes through views: "x.view()", "device_span<int>(p, n)" and "view.ptr".
func wholeBuffer(n *syntax.Node) *syntax.Node {
	for {
		n = wholePointer(n)
		user := n.Parent
		isField := user.Is(syntax.Field) && user.Kids[0] == n
		switch {
		case user.Is(syntax.Field) && user.Kids[0].IsOp(syntax.Name, "this") && !isField:
			n = user
		case isField && isCalled(user) && model.NamesView(user.Kids[1].Text):
			n = user.Parent
		case isField && !isCalled(user) && user.Text == "." && model.GivesContents(user.Kids[1].Text):
			n = user
		case user.Is(syntax.Index) && user.Kids[1].IsOp(syntax.Number, "0") && user.Parent.IsOp(syntax.Unary, "&"):
			n = user.Parent
		case user.Callee() != nil && user.Kid(1) == n && model.NamesView(user.Callee().Text) && !user.Parent.Is(syntax.Expression):
			n = user
		default:
			return n
		}
	}
}

func isCalled(n *syntax.Node) bool { return n.Parent.Is(syntax.Call) && n.Parent.Kids[0] == n }

// isOtherName reports whether a variable that starts as a buffer stands for the same memory.
func isOtherName(variable *syntax.Node) bool {
	return isRawPointer(variable) || model.NamesView(variable.Type.Name)
}

func isRawPointer(variable *syntax.Node) bool {
	return variable.Type.Pointers > 0 || variable.Type.Name == "auto"
}

// pointerInto returns the widest expression around a pointer that leads into the same memory, as "&p[i] + 1" does.
func pointerInto(name *syntax.Node) *syntax.Node {
	if element := elementOf(name); element != nil && element.Outer().Parent.IsOp(syntax.Unary, "&") {
		return wholePointer(element.Outer().Parent)
	}
	return wholeBuffer(name)
}

// elementOf returns the "p[i]", "*p", "p->total" or "view(i, j)" that starts with a buffer, or nil.
func elementOf(name *syntax.Node) (element *syntax.Node) {
	for n := wholeBuffer(name); n.Parent.Kid(0) == n; n = n.Parent {
		user := n.Parent
		isMember := user.Is(syntax.Field) && !isCalled(user) && (element != nil || user.Text == "->")
		if !isMember && !user.Is(syntax.Index) && !user.IsOp(syntax.Unary, "*") && !user.Is(syntax.Paren) && !isCalled(n) {
			break
		}
		element = user
	}
	return element
}

// isOnlyLookedAt recognises a buffer that is tested, measured or moved on, and one whose element is an operand.
func isOnlyLookedAt(name *syntax.Node) bool {
	if n := elementOf(name); n != nil {
		isRow := n.Parent.IsOp(syntax.Binary, "+")
		isCopied := n.Parent.Is(syntax.Assign) && n.Parent.Kids[1] == n || n.Parent.Is(syntax.Var) && !n.Parent.Type.Reference && !isOtherName(n.Parent)
		isOperand := n.Parent.Is(syntax.Binary) && !isRow || isTested(n) || isBuiltOn(n)
		return onlyAsksForShape(name) && name.Parent.Text == "." || isOperand || isCopied
	}
	n := wholeBuffer(name)
	isMoved := n.Parent.IsOp(syntax.Assign, "+=") && n.Parent.Kids[0] == n
	return isMoved || isTested(n) || onlyAsksForShape(name)
}

// isBuiltOn recognises the second "p[i]" in "p[i] = p[i] + x" and "p[i] = max(p[i], x)".
func isBuiltOn(element *syntax.Node) bool {
	store := element.Parent.Parent
	return store.IsOp(syntax.Assign, "=") && store.Kids[1] == element.Parent && program.Root(store.Kids[0]).OrOpaque().Text == program.Root(element).OrOpaque().Text
}

func isTested(pointer *syntax.Node) bool {
	user := pointer.Parent
	return user.Is(syntax.If) || user.IsOp(syntax.Unary, "!") || user.Is(syntax.Binary) && slices.Contains([]string{"==", "!=", "&&"}, user.Text)
}

// isUpdated recognises the buffer in "p[i] += x", "p[i] = max(p[i], x)", "++*p", "atomicAdd(&p->total, x)" and "atomic_ref{p[i]}.fetch_add(x)".
func isUpdated(mention trace.Site) bool {
	name := mention.Node
	if user := wholeBuffer(name).Parent; user.IsOp(syntax.Field, "->") && model.AtomicMethod(user.Kids[1].Text) != nil {
		return true
	}
	if element := elementOf(name); element != nil && !element.Parent.IsOp(syntax.Unary, "&") {
		user := element.Parent
		if user.Is(syntax.Assign) {
			return user.Kids[0] == element && (user.Text != "=" || buildsOn(mention.At(user.Kids[1]), mention.At(element)))
		}
		return user.Text == "++" || user.Text == "--" || isUpdatedByReference(element)
	}
	pointer := pointerInto(name)
	callee := pointer.Parent.Callee()
	return callee != nil && pointer.Parent.Kid(1) == pointer && model.NamesAccumulation(callee.Text)
}

// isUpdatedByReference reports whether an element is bound to an atomic reference whose every use builds on the old value.
func isUpdatedByReference(element *syntax.Node) bool {
	updates := func(reference *syntax.Node) bool {
		return reference.Parent.Is(syntax.Field) && model.AtomicMethod(reference.Parent.Kids[1].Text) != nil
	}
	made := element.Parent
	variable := made.Parent
	if !variable.Is(syntax.Var) {
		return made.Callee() != nil && made.Callee().Text == model.AtomicReference && updates(made)
	}
	_, class, _ := construction(variable)
	return class == model.AtomicReference && !program.ScopeOf(variable).Any(func(n *syntax.Node) bool { return n.IsOp(syntax.Name, variable.Text) && !updates(n) })
}
