package program

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// isHarmlessUse judges a use of the variable, or of the element that is taken from it.
func (b borrower) isHarmlessUse(n *syntax.Node) bool {
	if !b.loan.IsTable {
		return b.isHarmless(n)
	}
	if n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n {
		n = n.Parent
	}
	element := b
	element.loan.IsTable = false
	switch user := n.Parent; user.Kind {
	case syntax.Field:
		method := user.Kids[1].Text
		isPassedWhole := method == "data" && user.Parent.Parent.Is(syntax.Call) && b.isHarmlessUse(user.Parent)
		return isPassedWhole || slices.Contains([]string{"resize", "reserve", "size", "empty", "push_back"}, method)
	case syntax.Call:
		return (b.loan.IsHandle || b.loan.HasOwner || b.isResultIdle) && b.calleeBorrows(user, slices.Index(user.Args(), n))
	case syntax.Unary:
		return user.Text == "*" && element.isHarmless(user)
	case syntax.RangeFor:
		return user.Kids[1] == n && user.Kids[0].Is(syntax.Var) && element.borrowsAs(user.Kids[0])
	case syntax.Index:
		for n.Parent.Is(syntax.Index) && n.Parent.Kids[0] == n {
			n = n.Parent
		}
		return element.isHarmless(n)
	default:
		return user.Is(syntax.Assign) && user.Kids[0] == n || user.Is(syntax.Delete)
	}
}

// isHarmless reports whether the value of an expression goes no further than its use.
func (b borrower) isHarmless(n *syntax.Node) bool {
	switch parent := n.Parent; parent.Kind {
	case syntax.Paren, syntax.Cast:
		isDiscarded := parent.Is(syntax.Cast) && parent.Type.Name == "void" && parent.Type.Pointers == 0
		return isDiscarded || b.isHarmless(parent)
	case syntax.Binary:
		if !slices.Contains([]string{"+", "-", "&", "|", ","}, parent.Text) {
			return parent.Text != "<<" || n == parent.Kids[1] && !b.loan.IsHandle // no other operator leaves an address
		}
		return b.loan.HasOwner || isGivenToUser(parent) || b.isHarmless(parent)
	case syntax.Conditional:
		return parent.Kids[0] == n || b.isHarmless(parent)
	case syntax.Field:
		return b.isHarmlessField(parent, n)
	case syntax.Index, syntax.Unary:
		if parent.IsOp(syntax.Unary, "&") {
			return b.isFilledByCall(parent) || isKernelArgument(parent) || b.isLentByAddress(parent)
		}
		return b.isHarmlessElement(parent)
	case syntax.Assign:
		return parent.Parent.Is(syntax.Expression) && (parent.Kids[0] == n || b.staysIn(parent.Kids[0]))
	case syntax.Return:
		isGetter := b.loan.HasOwner && !model.LooksLikeHandingOver(b.function.Name)
		return isGetter || b.isResultIdle && parent.Enclosing(syntax.Lambda) == nil
	case syntax.Var:
		isCopyOfHandle := b.loan.IsHandle && model.IsToolkitType(parent.Type.Name) && !isStaticVariable(parent)
		return (isAlias(parent) || isCopyOfHandle) && b.borrowsAs(parent)
	case syntax.Call:
		return b.calleeBorrows(parent, slices.Index(parent.Args(), n)) || b.isLentLikeAnother(parent, n) || b.makesRoom(parent, n)
	case syntax.Sizeof, syntax.If, syntax.While, syntax.Postfix:
		return true
	case syntax.Expression:
		return b.function.Kind == syntax.Function && parent.Enclosing(syntax.Lambda) == nil // a macro's statement may be its value
	default:
		return parent.Is(syntax.List) && b.isHarmlessList(parent)
	}
}

// isHarmlessElement judges what a pointer leads to, which passes the pointer on only by its address, or as a reference that is returned.
func (b borrower) isHarmlessElement(element *syntax.Node) bool {
	user := element.Outer().Parent
	if result := b.reader.Tree(b.function).Result; user.Is(syntax.Return) && result != nil && result.Reference && element.IsOp(syntax.Unary, "*") {
		return b.isHarmless(element)
	}
	return !user.IsOp(syntax.Unary, "&") || b.isHarmless(user)
}

// isHarmlessList judges the arguments of a launch, or those from which an object is made.
func (b borrower) isHarmlessList(list *syntax.Node) bool {
	variable := list.Parent
	switch {
	case !variable.Is(syntax.Var):
		return variable.Is(syntax.Launch) || (b.loan.HasOwner || b.isResultIdle) && !variable.Is(syntax.Return) && b.isHarmless(list)
	case isStaticVariable(variable) || model.NamesHolder(variable.Type.Name):
		return false
	case b.loan.IsHandle && model.IsDeviceContainer(variable.Type.Name):
		return true // it is only told the stream to work on
	case b.isOnlyTold(variable.Type.Name):
		return b.loan.HasOwner || b.isResultIdle || !b.isReturned(variable.Text)
	}
	b.loan.Field = ""
	return (isAlias(variable) || IsPlainStruct(b.reader, b.function, variable)) && b.borrowsAs(variable)
}

// isOnlyTold reports whether an object of a class is given a handle, or a member that has its owner, to work with and not to release.
func (b borrower) isOnlyTold(class string) bool {
	return (b.loan.IsHandle || b.loan.HasOwner) && class != "auto" && !model.NamesHolder(class) && !mayReleaseAtEnd(b.reader, b.function, class)
}

func isAlias(variable *syntax.Node) bool {
	typ := variable.Type
	return typ != nil && (typ.Pointers > 0 || typ.Name == "auto" || model.NamesView(typ.Name)) && typ.Flags&syntax.Static == 0
}

// isGivenToUser reports whether a pointer into the middle of some memory, which cannot be freed, is the argument of a function that uses it.
func isGivenToUser(sum *syntax.Node) bool {
	call := sum.Outer().Parent
	return call.Callee() != nil && call.Parent.Is(syntax.Expression) && !model.LooksLikeOwner(call.Callee().Text)
}

// isKernelArgument recognises an address in "void* args[] = {&data, &n}".
func isKernelArgument(address *syntax.Node) bool {
	address = outermostCast(address)
	table := address.Parent.Parent
	return address.Parent.Is(syntax.List) && table.Is(syntax.Var) && table.Type.Name == "void" && table.Type.Pointers == 1
}

func outermostCast(n *syntax.Node) *syntax.Node {
	for n.Parent.Is(syntax.Cast) || n.Parent.Is(syntax.Paren) {
		n = n.Parent
	}
	return n
}

// isHarmlessField judges a node that is either side of "a.b".
func (b borrower) isHarmlessField(field, n *syntax.Node) bool {
	name, isCalled := field.Kids[1].Text, field.Parent.Is(syntax.Call) && field.Parent.Kids[0] == field
	switch {
	case field.Kids[1] == n:
		return b.isHarmless(field)
	case isCalled && b.loan.IsContainer && field.Text == "->":
		return !model.MayEmptyObject(name) && !model.LooksLikeHandingOver(name)
	case isCalled:
		return b.loan.Field == "" && model.LeavesViewAsItIs(name) && b.isHarmless(field.Parent)
	case b.loan.Field == "" && field.Text == "->":
		return b.isHarmlessElement(field)
	case b.loan.Field != "" && name != b.loan.Field:
		return true
	}
	b.loan.Field = ""
	return b.isHarmless(field)
}

// staysIn reports whether what is assigned to a local pointer, or to a part of a local struct or table, goes no further from there.
func (b borrower) staysIn(target *syntax.Node) bool {
	if b.loan.HasOwner && target.Is(syntax.Field) && !target.Kids[0].IsOp(syntax.Name, "this") {
		return true // a struct of arguments
	}
	whole := target
	if (target.IsOp(syntax.Field, ".") || target.Is(syntax.Index)) && b.loan.Field == "" {
		whole = target.Kids[0]
	}
	variable := b.localNamed(whole)
	switch {
	case variable == nil || variable.Type.Reference:
		return false
	case target.Is(syntax.Index):
		b.loan.IsTable = true
		return isLocalTable(variable) && b.borrowsAs(variable)
	case target.Is(syntax.Field):
		b.loan.Field = target.Kids[1].Text
		isPlain := IsPlainStruct(b.reader, b.function, variable) || b.isResultIdle && !mayReleaseAtEnd(b.reader, b.function, variable.Type.Name)
		return isPlain && b.borrowsAs(variable)
	}
	return isAlias(variable) && b.borrowsAs(variable)
}

// isLocalTable recognises an array or a vector of plain pointers or handles that ends with the function.
func isLocalTable(variable *syntax.Node) bool {
	element := variable.Type
	if len(element.Dims) == 0 {
		if element.Name != "vector" || len(element.Args) != 1 || element.Reference || element.Pointers > 0 {
			return false
		}
		element = element.Args[0].Type
	}
	return element != nil && (element.Pointers > 0 || model.IsToolkitType(element.Name)) && !isStaticVariable(variable)
}

// isFilledByCall reports whether an address is where a CUDA function puts what it makes.
func (b borrower) isFilledByCall(address *syntax.Node) bool {
	address = outermostCast(address)
	callee := address.Parent.Callee()
	if callee == nil || model.LooksLikeRelease(callee.Text) {
		return false
	}
	if _, makesHandle := model.HandleMadeBy(callee.Text); makesHandle || b.loan.HasOwner && b.loan.IsHandle {
		return true
	}
	return address.Parent.Kid(1) == address && (callee.Text == b.loan.Maker || model.Lookup(callee.Text).Action == model.Allocates)
}

// isLentByAddress reports whether an address goes to a function of the project that only uses the pointer there.
func (b borrower) isLentByAddress(address *syntax.Node) bool {
	address = outermostCast(address)
	call := address.Parent
	position := slices.Index(call.Args(), address)
	if call.Callee() == nil || position < 0 || b.loan.IsHandle || b.loan.Field != "" {
		return false
	}
	hasBody := func(s *decls.Symbol) bool { return s.Kind == syntax.Function }
	b.loan.IsTable = true
	return slices.ContainsFunc(b.overloadsFor(call, position), hasBody) && b.overloadsBorrow(call, position)
}

// makesRoom reports whether a call frees a member only for the same block to allocate it anew, so that the last memory stays.
func (b borrower) makesRoom(call, member *syntax.Node) bool {
	if call.Callee() == nil || !model.NamesDeallocator(call.Callee().Text) {
		return false
	}
	name := member.Uncast()
	if name.Is(syntax.Field) && name.Kids[0].IsOp(syntax.Name, "this") {
		name = name.Kids[1]
	} else if !name.Is(syntax.Name) || b.declarationOf(name) != nil {
		return false
	}
	statement := call.Statement()
	if test := statement.Enclosing(syntax.If); test != nil && syntax.HasName(b.function.Text[test.Kids[0].Start:test.Kids[0].End], name.Text) {
		statement = test
	}
	for _, next := range statement.Parent.Kids[slices.Index(statement.Parent.Kids, statement)+1:] {
		if !next.Is(syntax.Expression) {
			return false
		}
		names := syntax.Names(b.function.Text[next.Start:next.End])
		if slices.Contains(names, name.Text) && slices.ContainsFunc(names, model.NamesAllocator) {
			return statement.Parent.Is(syntax.Block)
		}
	}
	return false
}

// isReturned reports whether an object leaves the function: as its result, by an assignment, or into a container.
func (b borrower) isReturned(name string) bool {
	for n := range b.reader.Tree(b.function).Body.All() {
		if !n.IsOp(syntax.Name, name) {
			continue
		}
		isStored := n.Parent.Is(syntax.Assign) && n.Parent.Kids[1] == n || n.Parent.Callee() != nil && model.KeepsArgument(n.Parent.Callee().Text)
		if isStored || n.Statement().Is(syntax.Return) {
			return true
		}
	}
	return false
}
