package kernel

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var atomicFor = map[string]string{
	"+": "atomicAdd", "-": "atomicAdd", "|": "atomicOr", "&": "atomicAnd", "^": "atomicXor", "max": "atomicMax", "min": "atomicMin",
	"*": "an atomic operation",
}

// checkUpdate reports a "+=" or the like that two threads make on one element.
func checkUpdate(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	op, operand := updateOf(write)
	if op == "" {
		return false
	}
	statement, advice := write.Site.Node.Outer().Parent, "so updates are lost: use "+atomicFor[op]
	isCount := op == "+" && operand.Poly.Is(1)
	if op == "+" && isPickedByChoice(p, write) {
		p.Report(write.Site, "Threads whose data picks the same element of %s add to it at once, %s", arrayName(write), advice).
			Offer("Use atomicAdd", makeAtomic(write, statement)...)
		return true
	}
	isInBin := isCount && isPickedByData(write)
	if isInBin || op == "+" && fillsBins(kernel, write, isCount) {
		p.Report(write.Site, "Threads that load the same value count it in one element of %s at once, %s", arrayName(write), advice).
			Offer("Use atomicAdd", makeAtomic(write, statement)...)
		return true
	}
	if (op == "|" || op == "&") && shiftsBy(operand, symbolic.Scattered) && isPickedByData(write) {
		p.Report(write.Site, "Threads whose bits lie in one word of %s update it at once, %s", arrayName(write), advice)
		return true
	}
	if kernel.IsOwnElement(write) {
		return false
	}
	if atomic := atomicBeside(p, write); atomic != nil {
		p.Report(write.Site, "This updates %s plainly, though the atomic %s shows that other threads update it at the same time, %s", arrayName(write), rules.OnLine, advice).
			Related(atomic.Site.Own(), "The atomic").Offer("Use atomicAdd", makeAtomic(write, statement)...)
		return true
	}
	search := collisionAt
	if isRepeatable(op) && !operand.Poly.Has(symbolic.Thread|symbolic.Block|symbolic.Scattered) {
		search = collisionOfBlocksAt // the threads of a block may all have the same value
	}
	collision, found := search(p, write, testsThatManyPass(write, op, operand))
	if found {
		p.Report(write.Site, "Both %s and %s update %s%s, %s", collision.First, collision.Second, collidedElement(write, collision),
			settingsText(collision.Settings), advice).Offer("Use atomicAdd", makeAtomic(write, statement)...)
	} else if found = write.Object.Space != model.SharedMemory && isPickedByColumn(p, write); found {
		p.Report(write.Site, "The threads of different rows update the same column's element of %s, %s", arrayName(write), advice).
			Offer("Use atomicAdd", makeAtomic(write, statement)...)
	} else if found = op == "+" && isStepOfAll(p, write, operand); found {
		p.Report(write.Site, "Every thread of the block adds the same amount to this one variable in %s, so it moves on several times: let one thread do it", arrayName(write))
	}
	return found
}

// isStepOfAll recognises "state.position += n" in shared memory, under only such conditions as a whole block agrees on.
// The solver leaves those open, as they are of loaded data.
func isStepOfAll(p *rules.Pass, write *trace.Event, amount *trace.Value) bool {
	const mayDiffer = symbolic.Thread | symbolic.Scattered | symbolic.Opaque
	isOneVariable := write.Object.Space == model.SharedMemory && write.Args[0].Offset().IsConstant()
	if !isOneVariable || amount.Poly.Has(symbolic.Thread|symbolic.Scattered) || !slices.ContainsFunc(p.Trace.Of(trace.Barrier), holdsBlock) {
		return false
	}
	for g := range write.Guard.All() {
		// What has ended a loop keeps no thread away.
		if g.Condition.Poly.Has(mayDiffer) && (g.Holds || !g.IsLoop()) {
			return false
		}
	}
	reaches := func(launch program.Binding) bool {
		return !launch.Config.Threads().Is(1) && !launch.Refutes(p.Trace, write.Guard)
	}
	return slices.ContainsFunc(p.AllBindings(), reaches)
}

// updateOf returns how a write combines the old value of its element with another, in a way that a lost update would change.
func updateOf(write *trace.Event) (op string, operand *trace.Value) {
	stored := cmp.Or(write.Stored, &trace.Value{}).Uncast()
	isOld := func(v *trace.Value) bool {
		v = v.Uncast()
		return v.Op == trace.OpLoad && len(v.Args) > 0 && v.Args[0].Poly.Equal(write.Args[0].Poly) && v.Args[0].Members() == write.Args[0].Members()
	}
	if old := slices.IndexFunc(stored.Args, isOld); old >= 0 && len(stored.Args) == 2 && atomicFor[stored.Op] != "" {
		op, operand = stored.Op, stored.Args[1-old]
	} else if spelled := spelledUpdateOf(write.Site); spelled != "" {
		op, operand = spelled, stored // the trace does not keep the operands of reals
	} else {
		op, operand = extremeOf(write, isOld), stored
	}
	if isRepeatable(op) && !mayDifferInGrid(operand, op) {
		return "", nil
	}
	return op, operand
}

func isExtreme(op string) bool { return op == "max" || op == "min" }

// isRepeatable is true of the updates that lose nothing if all threads bring the same value.
func isRepeatable(op string) bool { return op == "|" || op == "&" || isExtreme(op) }

// mayDifferInGrid reports whether the operand of an update is a thread's own, or a block's result of which the extreme is kept.
func mayDifferInGrid(operand *trace.Value, op string) bool {
	for part := range operand.Parts() {
		isShared := part.Op == trace.OpLoad && len(part.Args) > 0 && part.Args[0].Space() == model.SharedMemory
		if isExtreme(op) && (isShared || part.Poly.Has(symbolic.Opaque)) {
			return true
		}
	}
	return operand.Poly.Has(symbolic.Thread | symbolic.Block | symbolic.Scattered)
}

// spelledUpdateOf returns the operator of "x++", "x += v", "x = x + v" or "x = fmaxf(x, v)", or "".
func spelledUpdateOf(target trace.Site) string {
	update := target.Node.Outer().Parent
	if update.Text == "++" || update.Text == "--" || update.Is(syntax.Assign) && atomicFor[update.Text[:1]] != "" {
		return update.Text[:1]
	}
	if !update.IsOp(syntax.Assign, "=") {
		return ""
	}
	value := update.Kids[1].Bare()
	switch isTarget := func(n *syntax.Node) bool { return n != nil && target.At(n).Text() == target.Text() }; {
	case !slices.ContainsFunc(value.Kids, isTarget):
	case value.IsOp(syntax.Binary, "+"):
		return "+"
	case value.Callee() != nil && isExtreme(strings.Trim(value.Callee().Text, "f")):
		return strings.Trim(value.Callee().Text, "f")
	}
	return ""
}

// extremeOf returns "max" for "if (v > *p) *p = v", "min" for its mirror, and otherwise "".
func extremeOf(write *trace.Event, isOld func(*trace.Value) bool) string {
	if write.Guard == nil || write.Stored == nil {
		return ""
	}
	r, ok := trace.RelationOf(write.Guard.Condition, write.Guard.Holds, 0)
	if !ok || r.Op == "==" || r.Op == "!=" {
		return ""
	}
	less, greater := r.Left, r.Right
	if r.Op[0] == '>' {
		less, greater = greater, less
	}
	switch stored := write.Stored.Uncast().Poly; {
	case isOld(less) && greater.Uncast().Poly.Equal(stored):
		return "max"
	case isOld(greater) && less.Uncast().Poly.Equal(stored):
		return "min"
	}
	return ""
}

// testsThatManyPass returns the sources of the tests on the way to an update that cannot be there to pick out one thread:
// a count, an extreme or a word of bits is made of many.
func testsThatManyPass(write *trace.Event, op string, operand *trace.Value) symbolic.Sources {
	switch {
	case (op == "|" || op == "&") && shiftsBy(operand, symbolic.Thread):
		return symbolic.Data | symbolic.Opaque
	case write.Args[0].Poly.Has(symbolic.Thread):
	case isExtreme(op) && testsDataOnlyLast(write):
		return symbolic.Data
	case isExtreme(op), op == "+" && operand.Poly.Is(1) && !isUnderEquality(write):
		return symbolic.Scattered
	}
	return 0
}

// testsDataOnlyLast reports whether the only test of data on the way to a write is the last, and that compares the value that it stores.
func testsDataOnlyLast(write *trace.Event) bool {
	for g := range write.Guard.All() {
		comparesIt := g == write.Guard && g.Condition.Poly.SharesUnknown(write.Stored.Poly)
		if g.Condition.Poly.Has(symbolic.Data) && !comparesIt {
			return false
		}
	}
	return true
}

func shiftsBy(v *trace.Value, sources symbolic.Sources) bool {
	return v.Poly.Any(func(atom *symbolic.Atom) bool { return atom.Op() == "<<" && atom.Args()[1].Has(sources) })
}

// isPickedByColumn is true of "sums[i % n]", for a global index that the kernel also divides by n, and so takes for several rows.
func isPickedByColumn(p *rules.Pass, access *trace.Event) bool {
	column := access.Args[0].Offset().Atom()
	if column == nil || column.Op() != "%" || !column.Args()[0].Equal(trace.GlobalIdx(0)) {
		return false
	}
	index, width := column.Args()[0], column.Args()[1]
	row := symbolic.Fold("/", index, width)
	for g := range access.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		isBound := ok && relation.Op == "<" && (relation.Left.Poly.Equal(index) || relation.Left.Poly.Equal(row)) && !relation.Right.Poly.IsConstant()
		if g.Condition.Poly.Has(symbolic.Thread|symbolic.Block|symbolic.Data|symbolic.Opaque) && (!isBound || relation.Right.Poly.Equal(width)) {
			return false
		}
	}
	return slices.ContainsFunc(p.Trace.Of(trace.Store), func(store *trace.Event) bool { return store.Args[0].Poly.Equal(row) })
}

// isUnderEquality reports whether an event needs loaded data to have one value, as only a single thread's may.
func isUnderEquality(e *trace.Event) bool {
	for g := range e.Guard.All() {
		if relation, ok := trace.RelationOf(g.Condition, g.Holds, 0); ok && relation.Op == "==" && g.Condition.Poly.Has(symbolic.Data) {
			return true
		}
	}
	return false
}

// makeAtomic rewrites an update whose value is not used, of a type that atomicAdd takes on every GPU.
func makeAtomic(write *trace.Event, update *syntax.Node) []rules.Edit {
	target, typ := write.Site, write.Args[0].Type.Element()
	_, isStatement := rules.WholeStatement(target.At(update))
	hasAtomic := write.Args[0].Op != trace.OpMember && (typ.Is("float") || typ.IsInteger() && typ.Size().Is(4))
	if !isStatement || !hasAtomic || update.Text != "+=" && update.Text != "++" {
		return nil
	}
	address, amount := "&"+target.Text(), "1"
	if target.Node.IsOp(syntax.Unary, "*") {
		address = target.At(target.Node.Kids[0]).Text()
	}
	if update.Is(syntax.Assign) {
		amount = target.At(update.Kids[1]).Text()
	}
	return []rules.Edit{rules.Replace(target.At(update), "atomicAdd("+address+", "+amount+")")}
}

// atomicBeside returns an atomic sum that the same threads make on the same array as a plain update, in the same block of statements.
func atomicBeside(p *rules.Pass, write *trace.Event) *trace.Event {
	for _, e := range p.Trace.UsesNear(write.Object, write) {
		if e.Kind != trace.Access || !e.Is(model.Sums) || e.Guard != write.Guard || e.Loop != write.Loop {
			continue
		}
		plain, atomic := write.Args[0], e.Args[0]
		const picked = symbolic.Thread | symbolic.Block | symbolic.Data
		isAlike := plain.Members() == atomic.Members() && plain.Poly.Sources()&picked == atomic.Poly.Sources()&picked && plain.Poly.Has(symbolic.Data)
		isBarrier := func(e *trace.Event) bool { return e.Kind == trace.Barrier }
		if isAlike && !p.Trace.Between(e, write, isBarrier) && !p.Trace.Between(write, e, isBarrier) {
			return e
		}
	}
	return nil
}
