package memory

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

// role is what a mention of a variable does with the value that it has.
type role uint8

const (
	// mayWrite covers all that is not understood.
	mayWrite role = iota
	reads
	accumulates
)

// checkVariables finds the variables of device code that are read but never written, or added to before they are set.
// It goes by the text, and so also sees through types, loops and callees that a trace does not.
func checkVariables(p *rules.Pass, code trace.Site, reported []*syntax.Node) {
	var unset []*syntax.Node
	for n := range code.Node.All() {
		if n.Is(syntax.Var) && (startsUnset(p, code.At(n)) || isDynamicShared(n) || carvedFrom(n, unset) != nil) {
			unset = append(unset, n)
		}
	}
	for _, variable := range unset {
		uses := slices.DeleteFunc(mentionsOf.Of(p).Of(variable), isCarving)
		if len(uses) == 0 || slices.Contains(reported, variable) || program.Declaration(code.At(uses[0])) != variable {
			continue
		}
		v := unsetVariable{p, code.At(variable)}
		if v.checkSetWithinBound(uses) || v.checkOnlyMarked(uses) {
			continue
		}
		uses = v.afterFewStores(uses)
		first := uses[0]
		if v.roleOf(first) == mayWrite || !v.isUnwrittenAt(uses) || !v.isInPlainSight(first) {
			continue
		}
		if v.mayBeSetWithNeighbour(first, unset) || v.feedsNothing(uses) || v.isObject(uses) {
			continue
		}
		verb := map[role]string{reads: "reads", accumulates: "updates"}[v.roleOf(first)]
		format := "This %s %s before anything has given it a value"
		if variable.Type.Flags&syntax.Shared != 0 || variable.Kid(0) != nil {
			format = "The kernel %s %s before anything writes it, and shared memory does not start at zero: set it first, then __syncthreads()"
		}
		p.Report(code.At(program.WholeElement(first)), format, verb, rules.Quote(variable.Text)).Related(v.Site, "It is declared here")
	}
}

// checkUntracedVariables does so in device code that has no trace of its own: lambdas, and functions that only compute.
func checkUntracedVariables(p *rules.Pass) {
	for _, lambda := range deviceLambdas.Of(p) {
		checkVariables(p, lambda.At(lambda.Node.Kids[0]), nil)
	}
	if p.Symbol.Kind == syntax.Function && p.Symbol.Is(syntax.Device) && mayAddToUnset(p) {
		if body, found := bodyOf(p); found {
			checkVariables(p, body, nil)
		}
	}
}

// mayAddToUnset is the test that spares most functions their parsing: some name before a "+=" also ends a declaration.
func mayAddToUnset(p *rules.Pass) bool {
	const most = 16
	parts := strings.SplitN(p.Symbol.Text[p.Symbol.BodyAt:], "+=", most)
	return slices.ContainsFunc(parts[:len(parts)-1], func(before string) bool {
		before = strings.TrimRight(before, " ")
		name := before[strings.LastIndexAny(before, " \t\r\n({;")+1:]
		return strings.Count(p.Symbol.Text, " "+name+";") > strings.Count(p.Symbol.Text, "return "+name+";")
	})
}

// unsetVariable is the declaration of a variable that starts without a value.
type unsetVariable struct {
	pass *rules.Pass
	trace.Site
}

// startsUnset is true of a number, of what a template may make one, and of their arrays, and of any shared variable, which no constructor sets.
func startsUnset(p *rules.Pass, at trace.Site) bool {
	variable, typ := at.Node, at.Node.Type
	isBare := typ != nil && variable.Kid(0) == nil && variable.Parent.Is(syntax.Decls)
	if !isBare || typ.Pointers > 0 || typ.Reference || typ.Flags&(syntax.Extern|syntax.Volatile) != 0 {
		return false
	}
	if typ.Flags&syntax.Shared != 0 {
		return true
	}
	if typ.Flags&syntax.Static != 0 || len(typ.Args) > 0 {
		return typ.Name == "fragment" && len(typ.Args) > 0 && typ.Args[0].TypeName() == "accumulator"
	}
	isBuiltin := trace.BuiltinTypes[typ.Name] != nil && typ.Name != "dim3"
	return isBuiltin || model.NamesNumberType(typ.Name) || typ.Scope == "" && program.IsTemplateParam(p.Reader, at.Frame, typ.Name)
}

// isObject reports whether a local variable of a template's type is seen to be of a class, which may set itself: it has a method, or a launch says so.
func (v unsetVariable) isObject(uses []*syntax.Node) bool {
	position := slices.IndexFunc(v.Frame.Tree.TemplateParams, func(param *syntax.Node) bool { return param.Text == v.Node.Type.Name })
	if position < 0 || v.Node.Type.Flags&syntax.Shared != 0 {
		return false
	}
	hasMethod := func(use *syntax.Node) bool { return use.Parent.Is(syntax.Field) && isCalled(use.Parent) }
	givesClass := func(b program.Binding) bool {
		if given := b.Config.TemplateArgs; position < len(given) && given[position].Type != nil {
			return slices.ContainsFunc(v.Frame.Scope.Lookup(v.pass.Reader, given[position].Type.Name), func(s *decls.Symbol) bool { return s.Kind == syntax.Record })
		}
		return false
	}
	return slices.ContainsFunc(uses, hasMethod) || slices.ContainsFunc(v.pass.AllBindings(), givesClass)
}

func isDynamicShared(variable *syntax.Node) bool {
	return variable.Type != nil && variable.Type.Flags&syntax.Shared != 0 && variable.Type.Flags&syntax.Extern != 0 && variable.Type.Flags&syntax.Volatile == 0
}

// carvedFrom returns the dynamic shared array, or the pointer into one, from which a pointer starts, or nil.
func carvedFrom(variable *syntax.Node, earlier []*syntax.Node) *syntax.Node {
	start := variable.Kid(0).Uncast()
	if start.IsOp(syntax.Binary, "+") {
		start = start.Kids[0].Uncast()
	} else if start.IsOp(syntax.Unary, "&") && start.Kids[0].Is(syntax.Index) {
		start = start.Kids[0].Kids[0]
	}
	if !start.Is(syntax.Name) || variable.Type.Pointers != 1 || variable.Type.Flags&syntax.Volatile != 0 {
		return nil
	}
	for _, other := range earlier {
		if other.Text == start.Text && other != variable && (isDynamicShared(other) || other.Kid(0) != nil) {
			return other
		}
	}
	return nil
}

// isCarving reports whether a mention is in the first value of a pointer, as in "float* b = a + n".
func isCarving(mention *syntax.Node) bool {
	if mention.Parent.Is(syntax.Index) && mention.Parent.Parent.IsOp(syntax.Unary, "&") {
		mention = mention.Parent.Parent
	}
	pointer := wholePointer(mention).Parent
	declared := program.Declaration(trace.Site{Node: program.Root(mention), Frame: &trace.Frame{Tree: &syntax.Tree{}}})
	return pointer.Is(syntax.Var) && pointer.Type.Pointers == 1 && declared != nil && (isDynamicShared(declared) || declared.Kid(0) != nil)
}

func (v unsetVariable) roleOf(mention *syntax.Node) role {
	variable, element, depth := v.Node, program.WholeElement(mention), 0
	for n := element; n != mention; n = n.Kids[0] {
		if n.Is(syntax.Index) {
			depth++
		}
	}
	dimensions := len(variable.Type.Dims) + variable.Type.Pointers
	isShared := variable.Type.Flags&syntax.Shared != 0
	if mention.Enclosing(syntax.Asm, syntax.Sizeof) != nil || !isShared && v.isInOtherLambda(mention) {
		return mayWrite
	}
	if isShared && isUpdated(v.At(mention)) { // also through a pointer, or in an array's wrapper
		return accumulates
	}
	if depth != dimensions {
		return mayWrite
	}
	if component := element.Parent; component.IsOp(syntax.Field, ".") && trace.BuiltinTypes[variable.Type.Name] != nil {
		element = component
	}
	switch user := element.Outer().Parent; {
	case user.IsOp(syntax.Unary, "&"):
		if call := user.Outer().Parent; call.Callee() != nil && call.Kid(1) == user.Outer() && model.NamesAccumulation(call.Callee().Text) {
			return accumulates
		}
	case user.Is(syntax.Assign) && user.Kids[0] == element:
		if user.Text != "=" || buildsOn(v.At(user.Kids[1]), v.At(element)) {
			return accumulates
		}
	case user.Text == "++" && !user.Is(syntax.Name), v.isOnlyAddedToBy(user, element):
		return accumulates
	case user.Is(syntax.Binary) && user.Text != "," && user.Text != ">>", user.Is(syntax.Assign), user.Is(syntax.Index), isTested(element), user.Is(syntax.Return):
		return reads
	case user.Callee() != nil && user.Kid(2) == element && model.NamesAccumulation(user.Callee().Text), onlyComputes(user):
		return reads
	}
	return mayWrite
}

// isOnlyAddedToBy reports whether a call updates an argument and never sets it: a product of matrices, or a helper that takes it by reference.
func (v unsetVariable) isOnlyAddedToBy(call, element *syntax.Node) bool {
	callee := call.Callee()
	if callee == nil {
		return false
	} else if args := call.Args(); callee.Text == "mma_sync" && len(args) >= 4 {
		return v.At(args[3]).Text() == v.At(element).Text()
	}
	helpers, position := v.Frame.Scope.Callables(v.pass.Reader, callee.Text), slices.Index(call.Args(), element)
	if len(helpers) != 1 || helpers[0].Kind != syntax.Function || position < 0 || call.Kids[0].Is(syntax.Field) {
		return false
	}
	body := v.pass.BodyOf(helpers[0])
	params := body.Frame.Tree.Params
	if position >= len(params) || !params[position].Type.Reference || body.Frame.Tree.Problem != "" {
		return false
	}
	isAddedTo := false
	for n := range body.Node.All() {
		if n.Is(syntax.Opaque) || n.Is(syntax.If) {
			return false // a flag may say whether to set or to add
		} else if !n.IsOp(syntax.Name, params[position].Text) {
			continue
		}
		if n.Parent.IsOp(syntax.Field, ".") {
			n = n.Parent
		}
		if isAddedTo = n.Parent.IsOp(syntax.Assign, "+=") || n.Parent.IsOp(syntax.Assign, "-="); !isAddedTo {
			break
		}
	}
	return isAddedTo
}

func (v unsetVariable) isInOtherLambda(mention *syntax.Node) bool {
	return mention.Enclosing(syntax.Lambda) != v.Node.Enclosing(syntax.Lambda)
}

// buildsOn recognises the values of "x = a * x + y" and "x = max(x, y)".
func buildsOn(value, element trace.Site) bool {
	n := value.Node.Uncast()
	return (n.Is(syntax.Binary) || onlyComputes(n)) && slices.ContainsFunc(n.Kids, func(operand *syntax.Node) bool {
		return value.At(operand).Text() == element.Text() || buildsOn(value.At(operand), element)
	})
}

// onlyComputes recognises a call of a library's function of numbers.
func onlyComputes(call *syntax.Node) bool {
	known := model.Lookup(call.Callee().OrOpaque().Text)
	return model.Has[model.Operate](known) || model.Has[model.Compute](known) && known.Is(model.ByValue)
}

// isUnwrittenAt reports whether no write can come before the first use: for an update in an earlier pass, and for a read at all.
func (v unsetVariable) isUnwrittenAt(uses []*syntax.Node) bool {
	variable, first := v.Node, uses[0]
	// A lambda runs at some other time. What a device function declares as shared may be set by an earlier call, if that can skip the use.
	outlivesCall := variable.Type.Flags&syntax.Shared != 0 && !v.pass.IsKernel()
	branch := first.Enclosing(syntax.If, syntax.Switch, syntax.Conditional)
	isUnordered := v.isInOtherLambda(first) || outlivesCall && branch != nil && !branch.Holds(variable)
	if isUnordered && slices.ContainsFunc(uses, func(use *syntax.Node) bool { return v.roleOf(use) == mayWrite }) {
		return false
	}
	// A store later in a loop may come first only if a branch can put the use off until then.
	loop, isBranched := v.loopAround(first)
	if v.roleOf(first) == reads {
		isNumber := variable.Kid(0) == nil && !isDynamicShared(variable) && (trace.BuiltinTypes[variable.Type.Name].IsScalar() || model.NamesNumberType(variable.Type.Name))
		isInInnerLoop := loop != nil && loop != first.Enclosing(loops...) // which may be empty at first
		comesFirst := variable.Type.Flags&syntax.Shared == 0 && !isBranched && !isUnordered && !isInInnerLoop
		return isNumber && (comesFirst || !slices.ContainsFunc(uses, func(use *syntax.Node) bool { return v.roleOf(use) != reads }))
	}
	return !isBranched || !slices.ContainsFunc(uses[1:], func(use *syntax.Node) bool {
		return loop.Holds(use) && v.roleOf(use) == mayWrite && program.WholeElement(use).Parent.IsOp(syntax.Assign, "=")
	})
}

// loopAround returns the outermost loop that holds a use and not the variable, or nil, and whether a pass of it may skip the use.
func (v unsetVariable) loopAround(use *syntax.Node) (loop *syntax.Node, mayBeSkipped bool) {
	isBranched := false
	for n := use; !n.Holds(v.Node); n = n.Parent {
		chooses := n.Is(syntax.If) || n.Is(syntax.Switch) || n.Is(syntax.Conditional) || n.IsOp(syntax.Binary, "&&") || n.IsOp(syntax.Binary, "||")
		isInStep := n.Is(syntax.For) && n.Kids[2].Holds(use)
		isBranched = isBranched || chooses && !n.Kids[0].Holds(use) || isInStep
		if slices.Contains(loops, n.Kind) {
			// An inner loop whose bound is the outer one's counter is empty at first.
			isTriangular := loop.Is(syntax.For) && n.Is(syntax.For) && syntax.HasName(v.At(loop.Kids[1]).Text(), n.Kid(0).Kid(0).OrOpaque().Text)
			loop, mayBeSkipped = n, mayBeSkipped || isBranched || isTriangular || syntax.HasName(v.pass.Symbol.Text[n.Start:max(n.Start, use.Start)], "continue")
		}
	}
	return loop, mayBeSkipped
}

// feedsNothing reports whether a local array is only updated and read under tests of the thread's index, as in code that is there to take up registers.
func (v unsetVariable) feedsNothing(uses []*syntax.Node) bool {
	return v.Node.Type.Flags&syntax.Shared == 0 && len(v.Node.Type.Dims) > 0 && !slices.ContainsFunc(uses, func(use *syntax.Node) bool {
		branch := use.Enclosing(syntax.If)
		return branch == nil || !branch.Kids[0].Bare().IsOp(syntax.Binary, ">") || !syntax.HasName(v.At(branch.Kids[0]).Text(), "threadIdx")
	})
}

// isInPlainSight reports whether every mention of a variable is parsed, and none that may come before its first use is in the body of a macro.
func (v unsetVariable) isInPlainSight(first *syntax.Node) bool {
	p, end := v.pass, program.ScopeOf(v.Node).End
	if loop, _ := v.loopAround(first); v.roleOf(first) == accumulates {
		end = max(first.End, loop.OrOpaque().End)
	}
	if !mentionsOf.Of(p).AreAllParsed(v.Node) {
		return false
	}
	mayNameIt := func(s *decls.Symbol) bool {
		if s.Kind != syntax.Macro {
			return false
		}
		p.Reader.UseBody(s)
		return syntax.HasName(s.Text, v.Node.Text) || strings.Contains(s.Text, "##")
	}
	return !slices.ContainsFunc(syntax.Names(p.Symbol.Text[v.Node.End:end]), func(word string) bool {
		return slices.ContainsFunc(v.Frame.Scope.Callables(p.Reader, word), func(s *decls.Symbol) bool {
			return s.Kind == syntax.Macro && (mayNameIt(s) || slices.ContainsFunc(p.Reachable(s), mayNameIt))
		})
	})
}

// mayBeSetWithNeighbour reports whether a part of dynamic shared memory may be written through a part that lies before it.
func (v unsetVariable) mayBeSetWithNeighbour(use *syntax.Node, unset []*syntax.Node) bool {
	p, part := v.pass, v.Node
	if !isDynamicShared(part) && part.Kid(0) == nil {
		return false
	}
	isOtherName := func(other *syntax.Node) bool {
		isAtSameStart := other.Kid(0).Uncast().Is(syntax.Name) && carvedFrom(other, unset) == part
		return other != part && (isAtSameStart || isDynamicShared(other) && isDynamicShared(part))
	}
	if !p.IsKernel() || slices.ContainsFunc(unset, isOtherName) {
		return true
	}
	if isDynamicShared(part) { // any function can declare the same memory
		declaresIt := func(s *decls.Symbol) bool {
			p.Reader.UseBody(s)
			return s != p.Symbol && strings.Contains(s.Text, "__shared__") && syntax.HasName(s.Text, "extern")
		}
		return slices.ContainsFunc(mentionsOf.Of(p).Of(part), isCarving) || slices.ContainsFunc(p.Reachable(p.Symbol), declaresIt)
	}
	for before := carvedFrom(part, unset); before != nil; part, before = before, carvedFrom(before, unset) {
		extent := ""
		if sum := part.Kid(0).Uncast(); sum.IsOp(syntax.Binary, "+") {
			extent = v.At(sum.Kids[1]).Text()
		}
		for _, mention := range mentionsOf.Of(p).Of(before) {
			if sibling := wholePointer(mention).Parent; sibling == part || mention.Start > use.Start {
				continue
			}
			if (unsetVariable{p, v.At(before)}).roleOf(mention) == mayWrite && !isStoreBelow(v.At(mention), extent) {
				return true
			}
		}
	}
	return false
}

// isStoreBelow recognises "a[i] = x" under the nearest condition "i < extent".
func isStoreBelow(mention trace.Site, extent string) bool {
	element, branch := mention.Node.Parent, mention.Node.Enclosing(syntax.If, syntax.For)
	if !element.Is(syntax.Index) || branch == nil {
		return false
	}
	test := branch.Kid(1)
	if branch.Is(syntax.If) {
		if test = branch.Kids[0].Bare(); !branch.Kids[1].Holds(element) {
			return false
		}
	}
	return test.IsOp(syntax.Binary, "<") && mention.At(test.Kids[0]).Text() == mention.At(element.Kids[1]).Text() && mention.At(test.Kids[1]).Text() == extent
}
