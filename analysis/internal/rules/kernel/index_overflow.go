package kernel

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var indexOverflow = &rules.Rule{
	ID: "index-overflow", Summary: "An index that is meant to be 64-bit is computed in 32 bits", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for widening := range p.Own(trace.Widen) {
			if isWidenedOnPurpose(widening) {
				checkWidenedProduct(p, widening.Args[0], widening.Args[1].Type, widening.Site)
			}
		}
		checkOpenProducts(p)
		for access := range p.Own(trace.Access) {
			for address := access.Args[0].Whole(); address != nil && p.Trace.IsInput(access.Object); address = address.From() {
				if address.Op == "[]" && address == access.Args[0].Whole() || address.Op == "+" && isForEveryBlock(access) {
					checkSubscript(p, address.Args[1].Uncast())
				}
			}
		}
		for launch := range p.Own(trace.Launch) {
			checkNarrowedArguments(p, launch)
			checkOpenArguments(p, launch)
		}
		for store := range p.Own(trace.Store) {
			index := store.Args[0]
			if index.Type.IsWide() {
				checkAddedProducts(p, index.Uncast(), store.Site)
			}
			if !index.Type.IsNarrow() || !store.Site.Node.Is(syntax.Var) || hasOpenType(p, index) {
				continue
			}
			if computed := index.Uncast(); computed.Type.IsWide() && growsWithGrid(computed) && !isRemainder(computed) &&
				!store.Site.Node.Kid(0).Bare().Is(syntax.Cast) {
				checkNarrowedIndex(p, store)
			} else if indexes, _ := gpu.GlobalIndexesIn(index.Poly); len(indexes) > 0 {
				checkNarrowIndex(p, store)
			}
		}
	},
}

func isForEveryBlock(e *trace.Event) bool {
	for g := range e.Guard.All() {
		if g.Condition.Poly.Has(symbolic.Block) {
			return false
		}
	}
	return true
}

// growsWithGrid reports whether a product is a multiple of a block index that can make it large:
// along y and z a grid is small, unless something else scales the index.
func growsWithGrid(product *trace.Value) bool {
	for axis, index := range trace.BlockIdx {
		factor, _ := product.Poly.Quotient(index)
		if !factor.Is(0) && (axis == 0 || factor.Any(func(a *symbolic.Atom) bool { return !a.Has(symbolic.BlockSize) })) {
			return true
		}
	}
	return false
}

// isRemainder reports whether the block index cancels out of a value, as it does in "i - i / n * n".
func isRemainder(v *trace.Value) bool {
	return !growsWithGrid(&trace.Value{Poly: v.Poly.WithoutRemainders()})
}

// narrowProductIn finds a 32-bit multiplication of unknowns in the expression that computes a value.
func narrowProductIn(v *trace.Value) *trace.Value {
	return productIn(v, func(v *trace.Value) bool { return v.Type.IsNarrow() })
}

func productIn(v *trace.Value, isNarrow func(*trace.Value) bool) *trace.Value {
	if len(v.Args) != 2 || v.Site.Node == nil || !isNarrow(v) {
		return nil
	}
	if v.Op == "*" && !v.Args[0].Poly.Is(1) && !v.Args[1].Poly.Is(1) {
		return v
	}
	if v.Op != "+" && v.Op != "-" {
		return nil
	}
	for _, arg := range v.Args {
		if arg.Site.Node != nil && v.Site.Own().Node.Holds(arg.Site.Own().Node) {
			if product := productIn(arg, isNarrow); product != nil {
				return product
			}
		}
	}
	return nil
}

// extent returns the greatest value of an expression over the visible launches. fits is set if all of them are known to keep it in range.
func extent(p *rules.Pass, v *trace.Value) (greatest int64, fits bool) {
	bindings := p.AllBindings()
	fits = len(bindings) > 0 || isPlainIndex(v) && isLaunchedOverNarrowCounts(p)
	for _, b := range bindings {
		n, known := gpu.Greatest(b, p.Trace, v.Poly)
		greatest = max(greatest, n)
		fits = fits && (known && v.Type.Fits(n) || !known && coversNarrowCount(b, p.Trace, v))
	}
	return greatest, fits
}

// coversNarrowCount reports whether a value is a plain global index over a count that is itself 32-bit.
func coversNarrowCount(b program.Binding, kernel *trace.Trace, v *trace.Value) bool {
	for axis := range trace.Axes {
		if width, exact := v.Poly.Part(symbolic.Block).Over(trace.BlockIdx[axis]); exact {
			if axis > 0 && b.Resolve(kernel, width).Equal(b.Config.Block[axis].Poly) {
				return true // a grid has at most 65535 blocks along y and z
			}
			q, ok := gpu.QuotientOf(b.Config.Grid[axis])
			return ok && (q.Count.Type.IsNarrow() || q.Count.Uncast().Type.IsNarrow()) && q.Divisor.Poly.Equal(b.Resolve(kernel, width))
		}
	}
	return false
}

// isLaunchedOverNarrowCounts reports whether the kernel is only handed to launchers that compute their grids from 32-bit counts.
func isLaunchedOverNarrowCounts(p *rules.Pass) bool {
	namesKernel := func(v *trace.Value) bool {
		return v.Uncast().Op == trace.OpConstant && v.Uncast().Text == p.Symbol.Name
	}
	callers, complete := program.Callers(p.Reader, p.Symbol)
	for _, caller := range callers {
		handed := false
		for _, call := range p.OutlineOf(caller).Of(trace.Call) {
			if slices.ContainsFunc(call.Args, namesKernel) {
				handed, complete = true, complete && launchesOverNarrowCount(p, call)
			}
		}
		complete = complete && handed
	}
	return complete && len(callers) > 0
}

func launchesOverNarrowCount(p *rules.Pass, call *trace.Event) bool {
	if call.Callee == nil {
		return false
	}
	launcher := p.OutlineOf(call.Callee)
	launches := launcher.Of(trace.Launch)
	return len(launches) > 0 && !slices.ContainsFunc(launches, func(launch *trace.Event) bool {
		q, ok := gpu.QuotientOf(launch.Config.Grid[0])
		if !ok || !q.Divisor.Poly.Equal(launch.Config.Block[0].Poly) {
			return true
		}
		count := q.Count.Uncast()
		if i := slices.Index(launcher.Params, count); i >= 0 && i < len(call.Args) && !count.Type.IsNarrow() {
			count = call.Args[i]
		}
		return !isNarrowCount(count)
	})
}

// isGivenCount is true of a parameter, of a field of one, and of a product of those.
func isGivenCount(p *rules.Pass, count *trace.Value) bool {
	terms := count.Poly.Terms()
	return len(terms) == 1 && count.Op != trace.OpCast && !count.IsTemplateParam() &&
		!slices.ContainsFunc(terms[0].Atoms, func(atom *symbolic.Atom) bool {
			input, isInput := p.Trace.Inputs[atom.Hash()]
			return !isInput || input.Template != ""
		})
}

// wideCountOf returns the 64-bit count with which the kernel compares a value, or nil.
func wideCountOf(p *rules.Pass, v *trace.Value) *trace.Value { return wideCounts.Of(p)[v.Poly.Hash()] }

var wideCounts = rules.Fact[map[uint64]*trace.Value]{Compute: func(p *rules.Pass) map[uint64]*trace.Value {
	counts := map[uint64]*trace.Value{}
	for _, test := range slices.Backward(p.Trace.Of(trace.Test)) {
		for i, count := range test.Args {
			if symbolic.IsComparison(test.Name) && count.Type.IsWide() && isGivenCount(p, count) {
				side := test.Args[1-i].Poly
				if key := side.Sub(side.Part(symbolic.Iteration)).Hash(); counts[key] == nil || !model.NamesSmallCount(count.Text) {
					counts[key] = count
				}
			}
		}
	}
	return counts
}}

// isPlainIndex reports whether a value is a global index along x and no more.
func isPlainIndex(v *trace.Value) bool {
	return v.Poly.Equal(trace.GlobalIdx(0))
}

func isSmallAxis(v *trace.Value) bool {
	indexes, rest := gpu.GlobalIndexesIn(v.Poly)
	return len(indexes) == 1 && indexes[0].Axis > 0 && indexes[0].Scale.Is(1) && rest.IsConstant()
}

// checkSubscript reports a 32-bit subscript where a launch's own numbers make it wrap, or the function widens the same product elsewhere.
func checkSubscript(p *rules.Pass, subscript *trace.Value) {
	product := narrowProductIn(subscript)
	if product == nil || product.Site.InCallee() || !growsWithGrid(product) || wideCountOf(p, subscript) != nil {
		return
	}
	var finding *rules.Finding
	greatest, fits := extent(p, product)
	if !product.Type.Fits(greatest) {
		finding = p.Report(product.Site, "%s is computed in 32 bits and reaches %d: it wraps, and the wrong memory is touched",
			rules.Shown(product.Site.Own()), greatest)
	} else if twin := widenedProducts.Of(p)[product.Poly.Hash()]; twin != nil && !fits && isScaledByArgument(p, product) && !hasOpenType(p, product) {
		finding = p.Report(product.Site, "%s is computed in 32 bits here, but in 64 %s: on large data this one wraps, and the wrong memory is touched",
			rules.Shown(product.Site.Own()), rules.OnLine).Related(twin.Site, "The same product is widened first here")
	} else {
		return
	}
	if parent := subscript.Site.Node.Outer().Parent; parent.Is(syntax.Index) || subscript == product && parent.IsOp(syntax.Binary, "+") {
		finding.Offer("Multiply in 64 bits", p.WidenFirstFactor(product, "size_t")...)
	}
}

// widenedProducts are the offsets of a block that a function multiplies in 64 bits by means of a cast, by their hashes.
var widenedProducts = rules.Fact[map[uint64]*trace.Value]{Compute: func(p *rules.Pass) map[uint64]*trace.Value {
	products := map[uint64]*trace.Value{}
	isCast := func(v *trace.Value) bool {
		return v.Op == trace.OpCast && v.Site.Node.Is(syntax.Cast) && v.Args[0].Type.IsNarrow()
	}
	if len(p.Trace.Of(trace.Widen)) == 0 {
		return products
	}
	for access := range p.Own(trace.Access) {
		for part := range access.Args[0].Parts() {
			if part.Op == "*" && part.Type.IsWide() && part.Site.IsOwn() && part.Poly.Has(symbolic.Block) && slices.ContainsFunc(part.Args, isCast) {
				products[part.Poly.Hash()] = part
			}
		}
	}
	return products
}}

// checkNarrowedIndex reports an index that is computed in 64 bits and then kept in 32.
func checkNarrowedIndex(p *rules.Pass, store *trace.Event) {
	index := store.Args[0]
	greatest, fits := extent(p, index)
	if fits {
		return
	}
	computed, inDoubt := index.Uncast(), index.Type.Fits(greatest)
	finding := p.Report(store.Site, "'%s' has 32 bits but is computed as %s: on large data the index is cut short", store.Name, p.WideName(computed.Type)).
		HintIf(inDoubt).StrictIf(inDoubt && !hasWideStride(p, computed))
	_, edits := widenIndex(p, store, computed.Type)
	finding.Offer("Make '"+store.Name+"' 64-bit", edits...)
}

// hasWideStride reports whether each block along x moves a value on by a 64-bit parameter, so that modest grids make it large.
func hasWideStride(p *rules.Pass, v *trace.Value) bool {
	stride, _ := v.Poly.Quotient(trace.BlockIdx[0])
	return slices.ContainsFunc(p.Trace.Params, func(param *trace.Value) bool { return param.Type.IsWide() && stride.SharesUnknown(param.Poly) })
}

// coversAllData reports whether an index variable itself runs through a whole buffer. One that only starts a loop over the grid,
// is narrowed on purpose, or counts one dimension stays small however large the data.
func coversAllData(p *rules.Pass, store *trace.Event, count *trace.Value) bool {
	variable := store.Site.Node
	startsLoop := p.Trace.UsesGridSize && !variable.Parent.Parent.Is(syntax.For)
	countsRows := !store.Args[0].Poly.Has(symbolic.ThreadX) || strings.Contains(strings.ToLower(count.Text), "batch") || model.NamesSmallCount(count.Text)
	if startsLoop || countsRows || variable.Kid(0).Bare().Is(syntax.Cast) {
		return false
	}
	return slices.ContainsFunc(p.Trace.Of(trace.Access), func(access *trace.Event) bool {
		offset := access.Args[0].Offset()
		return p.Trace.IsInput(access.Object) && offset.Sub(offset.Part(symbolic.Iteration)).Equal(store.Args[0].Poly)
	})
}

// coversMatrix reports whether each thread takes one of the elements that a product of two extents or more counts.
func coversMatrix(p *rules.Pass, index, count *trace.Value) bool {
	extents := slices.DeleteFunc(count.Factors(), func(factor *trace.Value) bool {
		return rules.IsFixedAtBuildTime(factor) || model.NamesSmallCount(factor.Text)
	})
	return len(extents) > 1 && isPlainIndex(index) && hasOneThreadPerElement(p) && isSplitIntoRows(p, index)
}

// isAlwaysSmall reports whether every visible launch passes, for a 64-bit parameter, a value that has only 32 bits, is known to fit in them or is named for few things.
func isAlwaysSmall(p *rules.Pass, count *trace.Value) bool {
	bindings, position := p.AllBindings(), slices.Index(p.Trace.Params, count)
	return len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b program.Binding) bool {
		return position < 0 || position >= len(b.Args) ||
			!isNarrowCount(b.Args[position]) && !model.NamesSmallCount(rules.LaunchArgSite(b.Event, position).Text())
	})
}

func isNarrowCount(count *trace.Value) bool {
	n, known := count.Int()
	return known && n <= math.MaxInt32 || count.Uncast().Type.IsNarrow()
}

func checkNarrowIndex(p *rules.Pass, store *trace.Event) {
	index := store.Args[0]
	count := wideCountOf(p, index)
	if count == nil || isSmallAxis(index) {
		return
	}
	greatest, fits := extent(p, index)
	if fits {
		return
	}
	var finding *rules.Finding
	if greatest > math.MaxInt32 {
		finding = p.Report(store.Site, "'%s' has 32 bits but must reach %d: it wraps, so the rest of the data is missed or the wrong memory is touched", store.Name, greatest)
	} else {
		isOverAllData := slices.Contains(p.Trace.Params, count) && coversAllData(p, store, count) && !isAlwaysSmall(p, count)
		finding = p.Report(store.Site, "'%s' has 32 bits but the count '%s' has 64: on large data the index wraps", store.Name, cmp.Or(count.Text, count.Site.Text())).
			StrictIf(!isOverAllData && !coversMatrix(p, index, count)).HintIf(isOverAllData && !countsElements(p, count))
	}
	typ, edits := widenIndex(p, store, count.Type)
	if product := narrowProductIn(index.Uncast()); product != nil && store.Site.Node.Holds(product.Site.Own().Node) {
		cast := p.WidenFirstFactor(product, typ)
		if cast == nil || edits == nil {
			return
		}
		edits = append(cast, edits...)
	} else if !store.Site.Node.Parent.Parent.Is(syntax.For) {
		return // only a loop's counter outgrows the 32-bit value that it starts from
	}
	finding.Offer("Make '"+store.Name+"' 64-bit", edits...)
}

// widenIndex gives an index variable a 64-bit type like another, which it returns. A signed index that may fall below zero stays signed.
func widenIndex(p *rules.Pass, store *trace.Event, like *trace.Type) (typ string, edits []rules.Edit) {
	typ = p.WideName(like)
	if index := store.Args[0]; like.IsUnsigned() && !index.Type.IsUnsigned() && mayGoNegative(p, store) {
		typ = "long long"
	}
	return typ, p.WidenVariable(store.Site, typ)
}

// mayGoNegative reports whether an index is computed by a subtraction, or takes part in one.
func mayGoNegative(p *rules.Pass, store *trace.Event) bool {
	for part := range store.Args[0].Parts() {
		if part.Op == "-" {
			return true
		}
	}
	for use := range p.Trace.Tree.Body.All() {
		if !use.IsOp(syntax.Name, store.Name) {
			continue
		}
		for node := use; rules.PassesOnType(node.Parent); node = node.Parent {
			if node.Parent.Text == "-" {
				return true
			}
		}
		if operator := use.Outer().Parent.Text; operator == "-" || operator == "--" || operator == "-=" {
			return true
		}
	}
	return false
}
