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

// checkCountsInBytes finds a number of bytes that is given to a helper or container which takes a number of elements.
func checkCountsInBytes(p *rules.Pass) {
	body, found := hostBody(p, func() bool { return strings.Contains(p.Symbol.Text, "sizeof") })
	if !found {
		return
	}
	for n := range body.Node.All() {
		if !n.Is(syntax.Sizeof) || n.Type == nil || !n.Outer().Parent.IsOp(syntax.Binary, "*") || !isWideType(body, n.Type) {
			continue
		}
		size := n
		for size.Parent.Is(syntax.Paren) || size.Parent.Is(syntax.Cast) || size.Parent.IsOp(syntax.Binary, "*") {
			size = size.Parent
		}
		uses := []*syntax.Node{size}
		if size.Parent.Is(syntax.Var) {
			uses = usesOfConstant(p, size.Parent)
		}
		for _, use := range uses {
			if taker := takerOfElements(p, body.At(use), n.Type); taker != "" {
				p.Report(body.At(use), "%s is a number of bytes, but %s takes a number of elements, and so covers %s times as many as are meant",
					rules.Shown(body.At(use)), rules.Quote(taker), body.At(n).Text())
			}
		}
	}
}

// isWideType is true of a number of more than one byte, of an alias that is named as one, and of a parameter of a template.
func isWideType(at trace.Site, typ *syntax.Type) bool {
	if builtin := trace.BuiltinTypes[typ.Name]; builtin != nil {
		return typ.Pointers == 0 && builtin.NamedSize > 1
	}
	return typ.Pointers == 0 && (isTemplateParam(at.Frame.Tree, typ) || model.NamesNumberType(typ.Name))
}

func isTemplateParam(function *syntax.Tree, typ *syntax.Type) bool {
	return typ.Scope == "" && slices.ContainsFunc(function.TemplateParams, func(param *syntax.Node) bool { return param.Text == typ.Name })
}

// takerOfElements names the class or function that is given a size, if it counts elements of the measured type by it.
func takerOfElements(p *rules.Pass, size trace.Site, measured *syntax.Type) string {
	isOfMeasured := func(template []*syntax.Node) bool {
		return len(template) > 0 && strings.TrimPrefix(size.At(template[0]).Text(), measured.Scope+"::") == measured.Name
	}
	user := size.Node.Parent
	if variable := user.Parent; user.Is(syntax.List) && variable.Is(syntax.Var) {
		if isOfMeasured(variable.Type.Args) && (model.IsDeviceContainer(variable.Type.Name) || model.NamesHostContainer(variable.Type.Name)) {
			return variable.Type.Name
		}
		return ""
	}
	callee := user.Callee()
	if callee == nil || !user.Is(syntax.Call) || model.StatusOf(callee.Text) != model.NoFamily || len(callee.Kids) > 0 && !isOfMeasured(callee.Kids) {
		return ""
	}
	args := user.Args()
	position := slices.Index(args, size.Node)
	if position < 0 || slices.ContainsFunc(args, func(arg *syntax.Node) bool { return pointsToOtherType(size.At(arg), measured) }) {
		return ""
	}
	if known := model.Member(callee.Scope, callee.Text); known.Action == model.Copies && int(known.Position("count")) == position+1 {
		return callee.Text
	}
	candidates := slices.DeleteFunc(slices.Clone(size.Frame.Scope.Callables(p.Reader, callee.Text)), func(s *decls.Symbol) bool {
		return s.Kind != syntax.Macro && (len(s.Signature().Params) < len(args) || (s.Owner != "") != user.Kids[0].Is(syntax.Field))
	})
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(s *decls.Symbol) bool { return !countsElements(p, s, position, len(callee.Kids) > 0) }) {
		return ""
	}
	return callee.Text
}

// pointsToOtherType reports whether an argument is seen to lead to elements of another type than the measured one.
func pointsToOtherType(arg trace.Site, measured *syntax.Type) bool {
	if cast := arg.Node.Bare(); cast.Is(syntax.Cast) {
		return cast.Type.Pointers > 0 && cast.Type.Name != measured.Name
	}
	variable := program.Declaration(arg.At(program.Buffer(arg.Node)))
	switch {
	case variable == nil:
		return false
	case variable.Type.Pointers > 0 || len(variable.Type.Dims) > 0:
		return variable.Type.Name != measured.Name
	}
	isContainer := program.Buffer(arg.Node) != arg.Node.Uncast() && variable.Type.Name != "auto" && !arg.Node.Uncast().Is(syntax.Binary)
	return isContainer && (len(variable.Type.Args) == 0 || arg.At(variable.Type.Args[0]).Text() != measured.Name)
}

// countsElements reports whether a template over a type of elements takes their number at a position.
func countsElements(p *rules.Pass, function *decls.Symbol, position int, isTypeGiven bool) bool {
	if function.Kind == syntax.Macro {
		return false
	}
	head := function.Signature()
	isOfTemplate := func(typ *syntax.Type) bool { return typ != nil && typ.Pointers == 1 && isTemplateParam(head, typ) }
	takesElements := slices.ContainsFunc(head.Params, func(param *syntax.Node) bool { return isOfTemplate(param.Type) })
	givesElements := isOfTemplate(head.Result) || head.Result != nil && model.NamesUniqueOwner(head.Result.Name)
	if !takesElements && (!isTypeGiven || !givesElements) {
		return false
	}
	count := head.Params[position].Text
	if function.Kind == syntax.Function {
		for n := range p.Reader.Tree(function).Body.All() {
			isScaled := n.IsOp(syntax.Binary, "*") && slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return kid.Is(syntax.Sizeof) })
			if isScaled && slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return kid.Uncast().IsOp(syntax.Name, count) }) {
				return true
			}
		}
	}
	return model.NamesCount(count) && count != "count" || count == "elements"
}

// checkOwnAllocations judges the size that an allocator of the project, which takes bytes, is given for a pointer to wider elements.
func checkOwnAllocations(p *rules.Pass) {
	for _, call := range allocatorCalls.Of(p) {
		allocator, target := call.Node.Callee(), receiverOf(call)
		var element *syntax.Type
		if cast := call.Node.Outer().Parent; cast.Is(syntax.Cast) {
			element = cast.Type
		} else if variable := variableOf(target); variable != nil && call.Node.Holds(target.Node) && syntax.IsMacroStyle(allocator.Text) {
			element = variable.Type
		}
		if element == nil || element.Pointers != 1 || target.Node == nil || model.StatusOf(allocator.Text) != model.NoFamily || len(allocator.Kids) > 0 {
			continue
		}
		if held := (&syntax.Type{Name: element.Name}); isWideType(call, held) && seenAllocation(p, call) == nil {
			checkOwnAllocation(p, call, target, held)
		}
	}
}

func checkOwnAllocation(p *rules.Pass, call, target trace.Site, element *syntax.Type) {
	var sizeofs []*syntax.Node
	for n := range call.Node.All() {
		if n.Is(syntax.Sizeof) {
			sizeofs = append(sizeofs, n)
		}
	}
	args, name := call.Node.Args(), rules.Shown(target)
	if target.Node.Is(syntax.Var) {
		name = rules.Quote(target.Node.Text)
	}
	if i := countAmong(p, call); len(sizeofs) == 0 && i >= 0 {
		p.Report(call.At(args[i]), "%s is a number of elements, but '%s' takes bytes: only part of %s is covered", rules.Shown(call.At(args[i])), call.Node.Callee().Text, name)
	}
	if len(sizeofs) != 1 || sizeofs[0].Type == nil || sizeofs[0].Type.Name == element.Name || !isWideType(call, sizeofs[0].Type) {
		return
	}
	measured, held := trace.BuiltinTypes[sizeofs[0].Type.Name], trace.BuiltinTypes[element.Name]
	isWidest := measured != nil && (measured.NamedSize >= 8 && held == nil || held != nil && measured.NamedSize >= held.NamedSize)
	// A member often serves several steps, and has room for the widest of their types.
	mayBeReused := measured != nil && held == nil && variableOf(target) == nil
	if !isWidest && !mayBeReused && (held == nil || held.IsScalar()) && !strings.Contains(p.Symbol.Text, "is_same") {
		p.Report(call.At(sizeofs[0]), "%s measures %s, but the elements of %s are %s: the size is wrong",
			rules.Shown(call.At(sizeofs[0])), rules.Quote(sizeofs[0].Type.Name), name, rules.Quote(element.Name))
	}
}

// countAmong returns the argument that gives an allocator a number of elements for bytes, or -1.
// It is named as one, or other calls of the allocator have a sizeof in its place.
func countAmong(p *rules.Pass, call trace.Site) int {
	args := call.Node.Args()
	for _, other := range allocatorCalls.Of(p) {
		if other.Node.Callee().Text != call.Node.Callee().Text || len(other.Node.Args()) != len(args) {
			continue
		}
		i := slices.IndexFunc(other.Node.Args(), func(arg *syntax.Node) bool { return syntax.HasName(call.At(arg).Text(), "sizeof") })
		if i >= 0 && firstName(args[i]) != nil && !mayHoldBytes(call, args[i:i+1]) {
			return i
		}
	}
	if i := slices.IndexFunc(args, isNamedAsCount); i >= 0 && !mayHoldBytes(call, args) && !takesCount(p, call) {
		return i
	}
	return -1
}

// mayHoldBytes reports whether some argument is named as a size, or is a variable that is computed from one.
func mayHoldBytes(at trace.Site, args []*syntax.Node) bool {
	return slices.ContainsFunc(args, func(arg *syntax.Node) bool {
		text := at.At(arg).Text()
		for n := range arg.All() {
			text += " " + at.At(program.InitialValue(program.Declaration(at.At(n)))).Text()
		}
		return slices.ContainsFunc(syntax.Names(text), func(name string) bool { return model.NamesBytes(name) && !strings.HasSuffix(name, "Type") })
	})
}

// takesCount reports whether an allocator may itself multiply by the size of an element.
func takesCount(p *rules.Pass, call trace.Site) bool {
	return slices.ContainsFunc(call.Frame.Scope.Callables(p.Reader, call.Node.Callee().Text), func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return strings.Contains(s.Text, "sizeof") || s.Kind != syntax.Macro && s.Signature().Result != nil && s.Signature().Result.Name != "void"
	})
}
