package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkParentheses reports a size such as "n + 1 * sizeof(T)", in which only one term of a count is multiplied.
func (t transfer) checkParentheses() bool {
	sum := t.bytes.Uncast()
	isSum := (sum.Op == "+" || sum.Op == "-") && len(sum.Args) == 2
	if isWrittenHere := isSum && sum.Site.IsOwn() && sum.Site.Node.Is(syntax.Binary); !isWrittenHere || len(t.buffers) == 0 {
		return false
	}
	var scaled, plain []trace.Site
	for v := sum; v != nil; {
		terms, written := v.Args, v.Site.Node.Kids
		v = nil
		for i, term := range terms {
			switch isSum := written[i].IsOp(syntax.Binary, "+") || written[i].IsOp(syntax.Binary, "-"); {
			case isSum && term.Uncast().Site.Node == written[i] && len(term.Uncast().Args) == 2:
				v = term.Uncast()
			case !holdsSizeof(term):
				plain = append(plain, sum.Site.At(written[i]))
			case t.measuresElement(term) && written[i].IsOp(syntax.Binary, "*"):
				scaled = append(scaled, sum.Site.At(written[i]))
			default:
				return false
			}
		}
	}
	if len(scaled) != 1 || len(plain) == 0 || !countAlike(scaled[0], plain[len(plain)-1]) {
		return false
	}
	t.Report(t.site, "Only %s is multiplied by the size of an element, so %s counts bytes and '%s' covers too little of %s: put the sum in parentheses",
		rules.Shown(scaled[0]), rules.Shown(plain[len(plain)-1]), t.call.Name, rules.Shown(t.buffers[0].site)).Related(sum.Site, "The size is computed here")
	return true
}

func holdsSizeof(v *trace.Value) bool {
	for part := range v.Parts() {
		if part.Op == trace.OpSizeof {
			return true
		}
	}
	return false
}

func (t transfer) measuresElement(term *trace.Value) bool {
	return slices.ContainsFunc(term.Factors(), func(v *trace.Value) bool {
		return v.Op == trace.OpSizeof && v.Measured() != nil && t.buffers[0].hasWideElements() && v.Measured().Equals(t.buffers[0].element)
	})
}

// countAlike reports whether two terms belong to one count: they share a name, or one of them is a single element.
// The scaled term's own count, or a part of it, is room for a flag for each element.
func countAlike(scaled, plain trace.Site) bool {
	isOne := func(n *syntax.Node) bool { return n.IsOp(syntax.Number, "1") }
	if isOne(plain.Node) || slices.ContainsFunc(scaled.Node.Kids, isOne) {
		return true
	}
	isPlain := func(factor *syntax.Node) bool { return scaled.At(factor).Text() == plain.Text() }
	if plain.Node.IsOp(syntax.Binary, "/") || slices.ContainsFunc(scaled.Node.Kids, isPlain) {
		return false
	}
	names := syntax.Names(scaled.Text())
	return slices.ContainsFunc(syntax.Names(plain.Text()), func(name string) bool { return slices.Contains(names, name) })
}

// isMistakenInTemplate reports whether one of two different types is a parameter of a template, and the other a number or a parameter too.
func (t transfer) isMistakenInTemplate(measured, element *trace.Type) bool {
	isParameter := func(typ *trace.Type) bool {
		return !typ.IsPointer() && program.IsTemplateParam(t.Reader, t.Trace.Frame, typ.Name)
	}
	isWideNumber := func(typ *trace.Type) bool { return typ.IsScalar() && !typ.Size().Is(1) }
	comparesTypes := strings.Contains(t.Symbol.Text, "is_same") || strings.Contains(t.Symbol.Text, "enable_if") || strings.Contains(t.Symbol.Text, "static_assert")
	mayDiffer := func(a, b *trace.Type) bool { return isParameter(a) && (isWideNumber(b) || isParameter(b)) }
	return !comparesTypes && (mayDiffer(measured, element) || mayDiffer(element, measured))
}

// fitsInEveryCall reports whether some visible uses of the template show the two types, and all those give them one size.
func (t transfer) fitsInEveryCall() (fits bool) {
	for _, e := range t.inContexts() {
		needed := buffersOf(t.Pass, e)[0].element.Size()
		for _, v := range e.Arg(e.Effect.Bytes).Factors() {
			if v.Op == trace.OpSizeof && v.Poly.IsConstant() && needed.IsConstant() {
				if fits = v.Poly.Equal(needed); !fits {
					return false
				}
			}
		}
	}
	return fits
}

// isPartOfVector reports whether a size measures one component of the buffer's vectors, though a kernel takes its count for whole ones.
func (t transfer) isPartOfVector(size *trace.Value) bool {
	b := t.buffers[0]
	count, isExact := t.bytes.Poly.Over(size.Poly)
	isVector := trace.BuiltinTypes[b.element.Name] != nil && !b.element.IsScalar() && !b.element.IsPointer()
	if !isExact || !size.Measured().IsScalar() || b.object == nil || !isVector {
		return false
	}
	return slices.ContainsFunc(t.Trace.UsesNear(b.object, t.call), func(use *trace.Event) bool {
		return use.Kind == trace.Launch && t.countsElementsIn(use, b.object, count)
	})
}

// spelledCount returns where a size is seen, from its spelling, to be a number of elements.
func (t transfer) spelledCount(b buffer) trace.Site {
	size := t.site.Written()
	for range 3 {
		if value := program.InitialValue(program.Declaration(size.At(size.Node.Uncast()))); value != nil && t.Trace.KeepsValue(size.Node, t.site.Own().Node.Start) {
			size = size.At(value)
		}
	}
	if method := size.Node.Uncast().Kid(0); size.Node.Uncast().Is(syntax.Call) && method.Is(syntax.Field) && model.Has[model.Measure](model.Lookup(method.Kids[1].Text)) {
		if program.Spelling(size.At(method.Kids[0])) == program.Spelling(b.site.At(program.Buffer(b.site.Node))) {
			return size
		}
		isMeasured := func(other buffer) bool {
			return program.Spelling(size.At(method.Kids[0])) == program.Spelling(other.site.At(program.Buffer(other.site.Node)))
		}
		if holdsWideNumbers(size.At(method.Kids[0])) && !slices.ContainsFunc(t.buffers, isMeasured) {
			return size
		}
	}
	if count := t.countedInText(b, t.site.Written()).OrElse(t.countedInText(b, size)); count.Node != nil {
		return count
	}
	// The same number is multiplied by a sizeof in another call.
	for _, other := range t.Trace.Of(trace.API) {
		if bytes := other.Arg(other.Effect.Bytes); bytes != nil && !t.bytes.Poly.IsConstant() && holdsSizeof(bytes) && bytes.Poly.Equal(t.bytes.Poly.Mul(b.element.Size())) {
			return other.Site
		}
	}
	// A parameter "size_t n" is bytes as often as not, after malloc's.
	isLikeMallocs := size.Node.IsOp(syntax.Name, "n") && t.bytes.Uncast().Type.IsWide() && program.IsParam(program.Declaration(size))
	if (isNamedAsCount(size.Node) && !isLikeMallocs || t.isPlainProduct(size)) && !t.isJudgedByCallers() {
		return size
	}
	return trace.Site{}
}

// splitsElement reports whether a known size ends in the middle of a number. One byte is how a memset raises a flag.
func (t transfer) splitsElement(b buffer) bool {
	bytes, isKnown := t.bytes.Int()
	raisesFlag := bytes == 1 && len(t.buffers) == 1 && len(t.call.Args) > 1 && !t.call.Args[1].Poly.Is(0)
	return isKnown && b.element.IsScalar() && bytes%b.element.NamedSize != 0 && !raisesFlag
}

// isJudgedByCallers reports whether some caller knows the size of a buffer, which is better evidence than a name.
func (t transfer) isJudgedByCallers() bool {
	isSized := func(b buffer) bool { return b.pointer != nil && b.object != nil && b.object.Bytes != nil }
	return slices.ContainsFunc(t.inContexts(), func(e *trace.Event) bool { return slices.ContainsFunc(buffersOf(t.Pass, e), isSized) })
}

// inContexts returns the call as each visible use of the function makes it.
func (t transfer) inContexts() (calls []*trace.Event) {
	contexts, _ := t.InContexts()
	for _, context := range contexts {
		for _, e := range context.Of(trace.API) {
			if e.Site.Node == t.call.Site.Node {
				calls = append(calls, e)
			}
		}
	}
	return calls
}

func isNamedAsCount(n *syntax.Node) bool {
	switch n = n.Uncast(); {
	case n.IsOp(syntax.Binary, "*"):
		isFactor := func(n *syntax.Node) bool {
			mayBeBytes := model.NamesBytes(n.Text) || syntax.IsMacroStyle(n.Text)
			return isNamedAsCount(n) || isDimension(n) || n.Is(syntax.Name) && !mayBeBytes
		}
		return (slices.ContainsFunc(n.Kids, isNamedAsCount) || isDimension(n)) && isFactor(n.Kids[0]) && isFactor(n.Kids[1])
	case n.IsOp(syntax.Binary, "+"):
		return isNamedAsCount(n.Kids[0]) && n.Kids[1].IsOp(syntax.Number, "1")
	case n.Is(syntax.Field):
		return isNamedAsCount(n.Kids[1])
	case n.Is(syntax.Call):
		return len(n.Args()) == 0 && isNamedAsCount(n.Kids[0])
	}
	const letter = 1
	return n.Is(syntax.Name) && (model.NamesCount(n.Text) || model.NamesElementCount(n.Text) || len(n.Text) > letter && isDimension(n))
}

// isDimension recognises one of a tensor's dimensions by its name, and a product of them.
func isDimension(n *syntax.Node) bool {
	if n = n.Uncast(); n.IsOp(syntax.Binary, "*") {
		return isDimension(n.Kids[0]) && isDimension(n.Kids[1])
	} else if n.Is(syntax.Field) {
		n = n.Kids[1]
	}
	return n.Is(syntax.Name) && model.NamesDimension(n.Text)
}

// holdsWideNumbers reports whether a container is declared with built-in elements of more than one byte.
func holdsWideNumbers(container trace.Site) bool {
	variable := program.Declaration(container)
	if variable == nil || variable.Type == nil || !model.NamesContainer(variable.Type.Name) || len(variable.Type.Args) == 0 {
		return false
	}
	element := variable.Type.Args[0].Type
	return element != nil && trace.BuiltinTypes[element.Name] != nil && isWideType(container, element)
}

// isByteContainer reports whether a buffer is declared to hold bytes, or as many elements as a sizeof gives.
// A copy to or from it shows that a type of unknown size has one byte.
func (b buffer) isByteContainer() bool {
	if b.held != nil && b.held.Size().Is(1) {
		return true
	}
	site := b.site.Written()
	variable := program.Declaration(site.At(program.Buffer(site.Node)))
	return variable != nil && variable.Type != nil && len(variable.Type.Args) == 2 && model.NamesContainer(variable.Type.Name) &&
		syntax.HasName(site.At(variable.Type.Args[1]).Text(), "sizeof")
}

// fitsInEveryClass does the same for a parameter of the class's template. An argument that is no number leaves the matter open.
func (t transfer) fitsInEveryClass(a, b *trace.Type) bool {
	if a.IsScalar() {
		a, b = b, a
	}
	given := program.ClassArguments(t.Reader, t.Trace.Frame, a.Name)
	differs := func(argument string) bool {
		meant := typeNamed(t.Pass, t.site.Own(), argument)
		return meant.IsScalar() && b.IsScalar() && !meant.Size().Equal(b.Size())
	}
	return len(given) > 0 && !slices.ContainsFunc(given, differs)
}
