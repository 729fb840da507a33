package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var sizeOverflow = &rules.Rule{
	ID: "size-overflow", Summary: "A byte count is multiplied or kept in int before it is widened", Severity: diag.Warning, Fixable: true,
	OnDeclaration: checkDeclaredSizes,
	OnFunction: func(p *rules.Pass) {
		for call := range p.Own(trace.API) {
			bytes := call.Arg(call.Effect.Bytes)
			if bytes == nil || call.Family == model.NoFamily {
				continue
			}
			if narrowed := narrowedIn(bytes); narrowed != nil && !narrowed.Site.InCallee() {
				size, _ := narrowed.Args[0].Int()
				p.Report(narrowed.Site, "%d bytes do not fit in %s, so '%s' gets the wrong size: use size_t", size, narrowed.Type, call.Name).
					Related(call.Site, "The size is used here")
			} else if checkNarrowedSize(p, call, bytes) {
				continue
			} else if product, direct := narrowProductOf(bytes); product != nil && !product.Site.InCallee() {
				checkSize(p, call, bytes, product, direct)
			}
		}
		for call := range p.Own(trace.Call) {
			checkWrappedAllocation(p, call)
		}
		checkNarrowedFields(p)
	},
}

// checkWrappedAllocation looks at the bytes that are asked of the project's own allocator for the GPU.
func checkWrappedAllocation(p *rules.Pass, call *trace.Event) {
	if p.Trace.Device || call.Traits&trace.Allocates == 0 && model.Lookup(call.Name).Bytes == 0 {
		return
	}
	for _, bytes := range call.Args {
		if !bytes.Type.IsWide() || !slices.ContainsFunc(bytes.Factors(), func(factor *trace.Value) bool { return factor.Op == trace.OpSizeof }) {
			continue
		}
		if product, direct := narrowProductOf(bytes); product != nil && !product.Site.InCallee() {
			checkSize(p, call, bytes, product, direct)
		}
	}
}

// narrowedIn finds where a known 64-bit size is put in a type that cannot hold it.
func narrowedIn(bytes *trace.Value) *trace.Value {
	for v := bytes; v.Op == trace.OpCast; v = v.Args[0] {
		if size, known := v.Args[0].Int(); known && v.Type.IsNarrow() && v.Args[0].Type.IsWide() && !v.Type.Fits(size) {
			return v
		}
	}
	return nil
}

// narrowProductOf finds the 32-bit product that a byte count is made from.
// direct is false if it is a variable of its own, such as an element count.
func narrowProductOf(bytes *trace.Value) (product *trace.Value, direct bool) {
	const deepest = 12
	queue, parents := []*trace.Value{bytes}, []*trace.Value{nil}
	for i := 0; i < min(len(queue), deepest); i++ {
		v := queue[i]
		if v.Op == "*" && v.Type.IsNarrow() && !v.Args[0].Poly.Is(1) && !v.Args[1].Poly.Is(1) && v.Site.Node != nil {
			parent := parents[i]
			return v, parent == nil || parent.Op == "*" && parent.Site.Node != nil && parent.Site.Own().Node.Holds(v.Site.Own().Node) ||
				parent.Op == trace.OpCast && parent.Type.IsWide()
		}
		if v.Op == "*" || v.Op == trace.OpCast {
			for _, arg := range v.Args {
				queue, parents = append(queue, arg), append(parents, v)
			}
		}
	}
	return nil, false
}

func checkSize(p *rules.Pass, call *trace.Event, bytes, product *trace.Value, direct bool) {
	greatest, _ := product.Largest()
	fits := product.Poly.IsConstant()
	if !fits {
		var inCalls int64
		inCalls, fits = program.GreatestInCalls(p.Reader, p.Trace, product.Poly)
		greatest = max(greatest, inCalls)
	}
	var finding *rules.Finding
	switch site := product.Site.Own(); {
	case !product.Type.Fits(greatest):
		finding = p.Report(site, "%s is computed in 32 bits and reaches %d: it overflows, so '%s' gets the wrong size",
			rules.Shown(site), greatest, call.Name)
	case !fits && direct && !rules.IsFixedAtBuildTime(product):
		finding = p.Report(site, "%s is computed in 32 bits before it is widened: on large data it overflows, and '%s' gets the wrong size",
			rules.Shown(site), call.Name)
		if twin := widenedTwin(p, product); twin.Node != nil {
			finding.Related(twin.Own(), "The same product is widened first here")
		} else {
			finding.WithSeverity(diag.Hint).StrictIf(!overflowsAtEverydaySizes(p, call, product))
		}
	default:
		return
	}
	finding.Related(call.Site, "The size is used here")
	if direct {
		finding.Offer("Multiply in 64 bits", widenSize(p, bytes, product)...)
	}
}

// widenSize makes a product 64-bit, and with it each 32-bit variable on its way to the call, or else nothing.
func widenSize(p *rules.Pass, bytes, product *trace.Value) []rules.Edit {
	if !p.Trace.Tree.Body.Holds(product.Site.Own().Node) {
		return nil // an initialiser list gives it to a member, which may be narrow
	}
	edits := p.WidenFirstFactor(product, "size_t")
	for step := range bytes.Parts() {
		if edits == nil || step.Op != trace.OpCast || !step.Type.IsNarrow() || !isComputedFrom(step, product) {
			continue
		}
		retyped := p.WidenVariable(step.Site, "size_t")
		if retyped == nil {
			return nil
		}
		edits = append(edits, retyped...)
	}
	return edits
}

func isComputedFrom(v, part *trace.Value) bool {
	for candidate := range v.Parts() {
		if candidate == part {
			return true
		}
	}
	return false
}

// overflowsAtEverydaySizes reports whether a product has three extents that are chosen from outside, by the program's user
// or by a caller that is not in the project. Three of 1,300 overflow, whereas two must pass 46,000.
func overflowsAtEverydaySizes(p *rules.Pass, call *trace.Event, product *trace.Value) bool {
	// Running the function for each of its calls is dear, and adds no factor.
	if !hasManyExtents(product, func(*trace.Value) bool { return true }) {
		return false
	}
	isTyped := func(v *trace.Value) bool { return v.Poly.Atom() != nil && v.Poly.Has(symbolic.Input) }
	contexts, _ := p.InContexts()
	if len(contexts) == 0 {
		// The calls of a constructor are not followed, so its callers may well be in the project.
		isEntry := !p.Symbol.Is(syntax.Constructor) && len(p.Reader.Users(p.Symbol)) == 0
		return hasManyExtents(product, func(v *trace.Value) bool { return isTyped(v) || isEntry && slices.Contains(p.Trace.Params, v) })
	}
	for _, context := range contexts {
		for _, e := range context.Of(trace.API) {
			if bytes := e.Arg(e.Effect.Bytes); e.Site.Node == call.Site.Node && bytes != nil {
				if inContext, _ := narrowProductOf(bytes); inContext != nil && hasManyExtents(inContext, isTyped) {
					return true
				}
			}
		}
	}
	return false
}

// hasManyExtents counts the factors that the product itself spells out.
// A number, such as of channels, may be the third if the product is meant for a 64-bit variable.
func hasManyExtents(product *trace.Value, isChosen func(*trace.Value) bool) bool {
	const many = 3
	chosen, numbers := 0, 0
	for queue := []*trace.Value{product}; len(queue) > 0; queue = queue[1:] {
		switch v := queue[0]; {
		case v.Op == "*" && v.Site.Frame == product.Site.Frame && product.Site.Node.Holds(v.Site.Node):
			queue = append(queue, v.Args...)
		case v.Poly.IsConstant() && v.Poly.Constant() > 1 && product.Site.Node.Outer().Parent.Is(syntax.Var):
			numbers = 1
		case isChosen(v.Uncast()):
			chosen++
		}
	}
	return chosen+numbers >= many
}
