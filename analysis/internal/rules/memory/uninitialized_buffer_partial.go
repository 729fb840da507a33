package memory

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// afterFewStores drops the first uses of an array if they set single elements, too few for the loop that then updates all of it.
func (v unsetVariable) afterFewStores(uses []*syntax.Node) []*syntax.Node {
	stores := slices.IndexFunc(uses, func(use *syntax.Node) bool {
		return !use.Parent.Is(syntax.Index) || !use.Parent.Kids[1].Is(syntax.Number) || !isStoredTo(use)
	})
	if stores <= 0 || len(v.Node.Type.Dims) != 1 || v.pass.Trace == nil || v.roleOf(uses[stores]) != accumulates {
		return uses
	}
	element, loop := uses[stores].Parent, uses[stores].Enclosing(syntax.For)
	test := loop.Kid(1)
	coversAll := test.IsOp(syntax.Binary, "<") && v.At(test.Kids[0]).Text() == v.At(element.Kid(1)).Text() && v.At(test.Kids[1]).Text() == v.At(v.Node.Type.Dims[0]).Text()
	isLonger := func(access *trace.Event) bool {
		if access.Object.Site.Node != v.Node || access.Object.Bytes == nil {
			return false
		}
		length, _ := access.Object.Bytes.Poly.Over(access.Object.Element.Size())
		count, known := length.Int()
		return known && count > int64(stores)
	}
	if coversAll && slices.ContainsFunc(v.pass.Trace.Of(trace.Access), isLonger) {
		return uses[stores:]
	}
	return uses
}

// checkSetWithinBound finds a value that only the threads within a bound set, and that all threads then put into a reduction.
func (v unsetVariable) checkSetWithinBound(uses []*syntax.Node) bool {
	branch := uses[0].Enclosing(syntax.If)
	hasOtherName := v.Node.Kid(0) != nil || len(uses) < len(mentionsOf.Of(v.pass).Of(v.Node))
	if !isStoredTo(uses[0]) || branch == nil || branch.Kid(2) != nil || branch.Parent != program.ScopeOf(v.Node) || hasOtherName {
		return false
	}
	isCount := func(part trace.Site) bool {
		variable := program.Declaration(part)
		return program.IsParam(variable) && variable.Type.Pointers == 0
	}
	test := branch.Kids[0].Bare()
	next := slices.IndexFunc(uses, func(use *syntax.Node) bool { return !branch.Holds(use) })
	if next < 0 || !test.IsOp(syntax.Binary, "<") || !isCount(v.At(test.Kids[1])) {
		return false
	}
	use := uses[next]
	statement := use.Statement()
	for statement.Parent != branch.Parent {
		statement = statement.Parent
	}
	// Threads that have left, and a reduction that knows of the count, leave the unset values out.
	hasLeft := syntax.HasName(v.pass.Symbol.Text[v.pass.Symbol.BodyAt:statement.Start], "return")
	if hasLeft || !v.isReduced(use) || program.DerivesFrom(v.At(statement), deepestValue, isCount) || !v.isInPlainSight(use) {
		return false
	}
	v.pass.Report(v.At(use), "%s is set only if %s holds, but the reduction takes it from every thread: the others add whatever it held",
		rules.Quote(v.Node.Text), rules.Shown(v.At(test))).Related(v.At(test), "Only these threads set it").Related(v.Site, "It is declared here")
	return true
}

// isReduced recognises the first mention in "s[i] += s[i + k]", "x += __shfl_down_sync(mask, x, k)" and "x = blockSum(x)".
func (v unsetVariable) isReduced(use *syntax.Node) bool {
	statement := use.Statement()
	isShared, isUpdate := v.Node.Type.Flags&syntax.Shared != 0, v.roleOf(use) == accumulates
	return statement.Any(func(n *syntax.Node) bool {
		if !n.IsOp(syntax.Name, use.Text) {
			return false
		} else if isShared {
			return isUpdate && n.Parent.Is(syntax.Index) && n.Parent.Kids[1].IsOp(syntax.Binary, "+")
		}
		callee := n.Parent.Callee()
		return callee != nil && model.NamesReduction(callee.Text, len(n.Parent.Args()))
	})
}

// checkOnlyMarked finds a flag that gets one constant where the data says so, and that is read whether it has or not.
func (v unsetVariable) checkOnlyMarked(uses []*syntax.Node) bool {
	var mark, read *syntax.Node
	for _, use := range uses {
		switch {
		case v.roleOf(use) == reads:
			read = cmp.Or(read, use)
		case marksByData(v.At(use)) && (mark == nil || markOf(use).Text == markOf(mark).Text):
			mark = use
		default:
			return false
		}
	}
	isReadOutside := mark != nil && read != nil && !mark.Enclosing(syntax.If).Holds(read)
	if isCarved := v.Node.Kid(0) != nil || isDynamicShared(v.Node); !isReadOutside || isCarved || !v.isInPlainSight(read) {
		return false
	}
	v.pass.Report(v.At(read), "%s is set only where the data says so, and nothing gives it a first value: elsewhere this reads whatever it held", rules.Quote(v.Node.Text)).
		Related(v.At(mark), "It is set here").Related(v.Site, "It is declared here")
	return true
}

func isStoredTo(name *syntax.Node) bool { return isAssigned(program.WholeElement(name)) }

func isAssigned(n *syntax.Node) bool {
	return n.Parent.IsOp(syntax.Assign, "=") && n.Parent.Kids[0] == n
}

// markOf returns the constant in "flag = true", "p[i] = 1" and "atomicExch(p, 1)", the method in "p->test_and_set()", or nil.
func markOf(name *syntax.Node) *syntax.Node {
	if name == nil {
		return nil
	}
	var value *syntax.Node
	pointer, target := pointerInto(name), cmp.Or(elementOf(name), name)
	switch callee := pointer.Parent.Callee(); {
	case isAssigned(target) && !target.Is(syntax.Field):
		value = target.Parent.Kids[1].Uncast()
	case callee != nil && model.Lookup(callee.Text).Is(model.IgnoresOld) && pointer.Parent.Kid(1) == pointer:
		value = pointer.Parent.Kid(2).Uncast()
	case pointer.Parent.IsOp(syntax.Field, "->") && pointer.Parent.Kids[1].Text == model.FlagSetter:
		return pointer.Parent.Kids[1]
	}
	if value.Is(syntax.Number) || value != nil && (value.Text == "true" || value.Text == "false") {
		return value
	}
	return nil
}

// marksByData reports whether a constant is stored under a test of an element or of a shared variable.
func marksByData(name trace.Site) bool {
	if markOf(name.Node) == nil {
		return false
	}
	isLoaded := func(part trace.Site) bool {
		variable := program.Declaration(part)
		return part.Node.Is(syntax.Index) || part.Node.IsOp(syntax.Unary, "*") || variable != nil && variable.Type.Flags&syntax.Shared != 0
	}
	for branch := name.Node.Enclosing(syntax.If); branch != nil; branch = branch.Enclosing(syntax.If) {
		if branch.Text == "" && program.DerivesFrom(name.At(branch.Kids[0]), deepestValue, isLoaded) {
			return true
		}
	}
	return false
}

// deepestValue bounds the variables through which a value is followed back.
const deepestValue = 3
