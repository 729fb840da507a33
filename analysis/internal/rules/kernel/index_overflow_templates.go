package kernel

import (
	"slices"
	"unicode"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkOpenProducts reports, once for a function, the 32-bit products that are given a template's index type, which is there so that it can have 64 bits.
func checkOpenProducts(p *rules.Pass) {
	var finding *rules.Finding
	var last *trace.Value
	for widening := range p.Own(trace.Widen) {
		whole, typ, at := widening.Args[0], widening.Args[1].Type, widening.Site
		if !isTemplateType(p, typ) || at.Node.Parent == nil || !whole.Poly.Has(symbolic.Block) {
			continue
		}
		product := productIn(whole, func(v *trace.Value) bool { return has32Bits(p, v) })
		if product == nil || product == last || product.Site.InCallee() || !at.Own().Node.Holds(product.Site.Own().Node) ||
			hasOpenType(p, product.Args[0]) || hasOpenType(p, product.Args[1]) || !mayPass32Bits(p, whole, product) || !mayBeWide(p, typ) {
			continue
		}
		if last = product; finding != nil {
			finding.Related(product.Site, "So is this product")
		} else {
			finding = p.Report(product.Site, "%s is computed in 32 bits: where %s has 64, it wraps on large data before it is widened",
				rules.Shown(product.Site.Own()), rules.Quote(typ.Name))
		}
	}
}

// isTemplateType is true of a parameter of the function's template. One of its class's is spelled like "OffsetT", and declared nowhere.
func isTemplateType(p *rules.Pass, typ *trace.Type) bool {
	if typ == nil || typ.IsScalar() || typ.IsPointer() {
		return false
	}
	frame := p.Trace.Frame
	if _, isParam := frame.Templates[typ.Name]; isParam {
		return true
	}
	isMeant := func(s *decls.Symbol) bool { return s.Owner == "" || s.Owner == frame.Owner }
	return frame.Owner != "" && model.NamesIndexType(typ.Name) && unicode.IsUpper(rune(typ.Name[0])) &&
		!slices.ContainsFunc(frame.Scope.Lookup(p.Reader, typ.Name), isMeant)
}

// mayBeWide reports whether a visible use gives a template's type 64 bits, or it is named for indexes and some use leaves it open.
func mayBeWide(p *rules.Pass, typ *trace.Type) bool {
	given := typesGivenFor(p, typ)
	isOpen := len(given) == 0 || slices.ContainsFunc(given, func(t *trace.Type) bool { return !t.IsNarrow() })
	return !style.IsAccessory(p.Reader, p.Symbol.File) && (slices.ContainsFunc(given, (*trace.Type).IsWide) || isOpen && model.NamesIndexType(typ.Name))
}

// typesGivenFor returns what each visible launch or call makes of a template's type; nil where that is not known.
func typesGivenFor(p *rules.Pass, typ *trace.Type) (given []*trace.Type) {
	if !p.IsKernel() {
		contexts, _ := p.InContexts()
		for _, context := range contexts {
			given = append(given, context.Frame.Templates[typ.Name].Type)
		}
		return given
	}
	named := slices.IndexFunc(p.Trace.Tree.TemplateParams, func(param *syntax.Node) bool { return param.Text == typ.Name })
	deducedFrom := slices.IndexFunc(p.Trace.Params, func(param *trace.Value) bool { return param.Type != nil && param.Type.Name == typ.Name })
	for _, b := range p.AllBindings() {
		var meant *trace.Type
		if named >= 0 && named < len(b.Config.TemplateArgs) {
			meant = b.Config.TemplateArgs[named].Type
		}
		if meant == nil && deducedFrom >= 0 && deducedFrom < len(b.Args) {
			if meant = b.Args[deducedFrom].Type; meant.IsPointer() {
				meant = meant.Element()
			}
		}
		given = append(given, meant)
	}
	return given
}

// has32Bits also knows a constant of a class that is not resolved, if all of its name are declared with 32 bits.
func has32Bits(p *rules.Pass, v *trace.Value) bool {
	switch {
	case v.Type != nil:
		return v.Type.IsNarrow()
	case symbolic.IsBinary(v.Op):
		return len(v.Args) == 2 && v.Site.IsOwn() && has32Bits(p, v.Args[0]) && has32Bits(p, v.Args[1])
	case v.Op != trace.OpConstant:
		return false
	}
	declared := v.Site.Frame.Scope.Lookup(p.Reader, v.Text)
	return len(declared) > 0 && !slices.ContainsFunc(declared, func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		if s.Kind != syntax.Variable {
			return s.Kind == syntax.Macro
		}
		variable := p.Reader.Tree(s).Variable(v.Text)
		return variable != nil && !trace.BuiltinTypes[variable.Type.Name].IsNarrow()
	})
}

// mayPass32Bits reports whether a product grows with the data, and nothing in sight keeps it small.
func mayPass32Bits(p *rules.Pass, whole, product *trace.Value) bool {
	isScaled := isScaledByArgument(p, product)
	if !growsWithGrid(product) || !isScaled && !product.Poly.Has(symbolic.BlockX) ||
		numbersBlocks(whole) || multipliesFewThings(product) || staysBelowNarrowCount(p, whole) {
		return false
	}
	isOfThreads := whole.Poly.Has(symbolic.Thread) && !isScaled
	if isOfThreads && (!hasThreadForEachElement(p, whole) || isSideOfSquare(p, whole)) {
		return false
	}
	// A kernel that loops over its grid is mostly given a small one.
	mayLoop := p.Trace.UsesGridSize && !product.Poly.Has(symbolic.GridSize)
	launches, _ := p.LaunchesOfKernel()
	if (mayLoop || isOfThreads && len(launches) > 0) && !slices.ContainsFunc(launches, growsWithArguments) {
		return false
	}
	_, fits := extent(p, whole)
	return !fits
}

// hasThreadForEachElement reports whether a global index is held against the extent of the data. One thread for each tile, row or column stays far below 32 bits.
func hasThreadForEachElement(p *rules.Pass, index *trace.Value) bool {
	return !hasSecondAxis(p) && slices.ContainsFunc(p.Trace.Of(trace.Test), func(test *trace.Event) bool {
		if !isOrdering(test) {
			return false
		}
		tested, count := test.Args[0].Poly, test.Args[1]
		if !tested.Sub(tested.Part(symbolic.Iteration)).Equal(index.Poly) || count.Type.IsNarrow() || !isGivenCount(p, count) {
			return false
		}
		names := namesOf(p, count)
		isProduct, isUnnamed := count.Poly.Atom() == nil, len(names) == 0 && !model.NamesExtent(count.Text)
		return isProduct || isUnnamed || slices.ContainsFunc(names, namesAllData.MatchString) && !slices.ContainsFunc(names, model.NamesSmallCount)
	})
}

// growsWithArguments reports whether a launch's grid has no cap, and a thread for each of a count that its function is given and that may have 64 bits.
func growsWithArguments(launch program.Launched) bool {
	q, divides := gpu.QuotientOf(launch.Own.Config.Grid[0])
	if !divides || q.Count.Uncast().Type.IsNarrow() || !q.Divisor.Poly.Equal(launch.Own.Config.Block[0].Poly) {
		return false
	}
	isInCount := func(param *trace.Value) bool { return q.Count.Poly.SharesUnknown(param.Poly) }
	return q.Count.Type.IsWide() || slices.ContainsFunc(launch.Own.Host.Params, isInCount)
}
