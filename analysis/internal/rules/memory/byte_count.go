package memory

import (
	"cmp"
	"fmt"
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

var byteCount = &rules.Rule{
	ID: "byte-count", Summary: "A size in bytes does not match the buffer or its element type", Severity: diag.Warning, Fixable: true,
	OnDeclaration: whereUntraced(checkCountsInBytes, checkOwnAllocations),
	OnFunction: func(p *rules.Pass) {
		// An allocation that is reported explains the copies that then overrun it.
		explained := map[*trace.Object]bool{}
		for _, call := range p.Trace.Of(trace.API) {
			checkRowWidth(p, call)
			bytes := call.Arg(call.Effect.Bytes)
			if bytes == nil || call.Family == model.NoFamily {
				continue
			}
			t := transfer{p, call, bytes, call.ArgSite(call.Effect.Bytes), buffersOf(p, call)}
			inCallee := call.Site.InCallee()
			if inCallee {
				// A callee is judged here only by what this function knows of its buffers.
				t.buffers = slices.DeleteFunc(t.buffers, func(b buffer) bool {
					return b.pointer == nil || b.object == nil || b.object.Bytes == nil || !isEvidence(p, b.object, call)
				})
			}
			isMisspelled := !inCallee && (t.checkIndirection() || t.checkSizeof() || t.checkSides() || t.checkParentheses() || t.checkOffsets())
			if isMisspelled || t.checkElementCount() {
				explained[call.Object] = true
			} else {
				t.checkOverrun(explained)
			}
		}
		checkCountsInBytes(p)
		checkOwnAllocations(p)
	},
}

// transfer is a call that allocates, copies or fills a number of bytes.
type transfer struct {
	*rules.Pass
	call    *trace.Event
	bytes   *trace.Value
	site    trace.Site
	buffers []buffer
}

type buffer struct {
	// pointer is nil for what the call allocates.
	pointer *trace.Value
	object  *trace.Object
	element *trace.Type
	site    trace.Site
	// held is the element by the declaration of the container that the buffer belongs to, or nil.
	held *trace.Type
}

func buffersOf(p *rules.Pass, call *trace.Event) (buffers []buffer) {
	if call.Object != nil {
		site := call.ArgSite(call.Effect.Pointer)
		if address := site.Node.Uncast(); address.IsOp(syntax.Unary, "&") {
			site = site.At(address.Kids[0])
		}
		return []buffer{{nil, call.Object, call.Object.Element, site, nil}}
	}
	for _, position := range []model.Arg{call.Effect.Pointer, call.Effect.Source, call.Effect.Symbol} {
		if pointer := call.Arg(position); pointer != nil && (position != call.Effect.Symbol || pointer.Type.IsArray()) {
			site := call.ArgSite(position)
			held := heldBy(p, site)
			buffers = append(buffers, buffer{pointer, pointer.Object, cmp.Or(held, pointer.ElementType()), site, held})
		}
	}
	return buffers
}

func (b buffer) hasWideElements() bool {
	return b.element != nil && !b.element.Is("void") && b.element.Name != "?" && !b.element.Size().Is(1)
}

func (b buffer) countsBytes() bool { return b.element != nil && !b.hasWideElements() }

// isSureOfType is false where the element may be the parameter of some other template, of which only the name is known.
func (b buffer) isSureOfType() bool {
	site := b.site.Written()
	variable := program.Declaration(site.At(program.Root(site.Node)))
	isMember := b.object != nil && b.object.Variable != nil
	isOwnMember := isMember && b.object.Variable.Owner == site.Frame.Owner && site.Node.Uncast().Is(syntax.Name)
	isDeclaredSo := variable != nil && variable.Type != nil && variable.Type.Name == b.element.Name
	return trace.BuiltinTypes[b.element.Name] != nil || b.held != nil || isOwnMember || isDeclaredSo
}

// isSizedInElements is true of a container and of a caller's array, which have no room for elements of a larger type.
func (b buffer) isSizedInElements() bool {
	site := b.site.Written()
	variable := program.Declaration(site.At(site.Node.Bare()))
	return b.held != nil || b.pointer != nil && variable != nil && program.IsParam(variable)
}

// sizeofText spells the size of the buffer's element.
func (b buffer) sizeofText() string {
	mayBeLongLong := strings.HasSuffix(b.element.Name, "long") // the two share a name here, but not their size on Windows
	if !b.element.IsScalar() || b.site.Frame.Symbol.Is(syntax.Template) || mayBeLongLong {
		stars := "*"
		if b.pointer == nil && !b.site.Node.Outer().Parent.IsOp(syntax.Unary, "&") {
			stars = "**" // the allocator is given a pointer to the pointer
		}
		return "sizeof(" + stars + rules.Operand(b.site.At(b.site.Node.Uncast())) + ")"
	}
	return "sizeof(" + b.element.Name + ")"
}

// checkSizeof reports a size whose one sizeof measures something other than the buffers' elements.
func (t transfer) checkSizeof() bool {
	factors := t.bytes.Factors()
	isSizeof := func(v *trace.Value) bool { return v.Op == trace.OpSizeof }
	at := slices.IndexFunc(factors, isSizeof)
	if at < 0 || slices.ContainsFunc(factors[at+1:], isSizeof) || factors[at].Measured() == nil || factors[at].Site.Node == nil {
		return false
	}
	size, measured := factors[at], factors[at].Measured()
	suits := func(b buffer) bool {
		isRawMemory := !b.hasWideElements() && !b.element.Is("bool")
		return isRawMemory || b.element.Size().Equal(measured.Size())
	}
	// Of a buffer whose type is not known, nothing is claimed; the other side of the copy still has to fit.
	t.buffers = slices.DeleteFunc(slices.Clone(t.buffers), func(b buffer) bool { return b.element == nil })
	if measured.IsArray() || len(t.buffers) == 0 || slices.ContainsFunc(t.buffers, suits) {
		return false
	}
	b := t.buffers[0]
	inTemplate := b.isSureOfType() && t.isMistakenInTemplate(measured, b.element)
	if !isMistakenFor(measured, b.element, factors) && !inTemplate && !t.isPartOfVector(size) {
		return false
	}
	want, wantKnown := b.element.Size().Int()
	have, haveKnown := measured.Size().Int()
	// A lone sizeof of a pointer or vector was meant as the size of the whole buffer, which no other sizeof gives.
	perElement := len(factors) > 1 || !measured.IsPointer() && !measured.IsVector()
	outcome := "the size is wrong"
	if haveKnown && !perElement {
		outcome = fmt.Sprintf("that is %d bytes in all, however many elements there are", have)
	} else if wantKnown && haveKnown {
		outcome = fmt.Sprintf("that is %d bytes an element where %d are needed", have, want)
	}
	site := size.Site
	if !t.site.Own().Node.Holds(site.Own().Node) && !inTemplate {
		site = t.site
	}
	isWider, makesRoom := wantKnown && haveKnown && have > want, len(factors) > 1 || t.call.Object != nil
	isTooLarge := isWider && perElement && makesRoom
	onlyWasteful := isTooLarge && !t.overruns() && !slices.ContainsFunc(t.buffers, buffer.isSizedInElements)
	finding := t.Report(site, "%s measures %s, but the elements of %s are %s: %s",
		rules.Shown(size.Site), rules.Quote(measured.String()), rules.Shown(b.site), rules.Quote(b.element.String()), outcome).
		Related(size.Site, "The size is computed here").HintIf(onlyWasteful || inTemplate && (t.fitsInEveryCall() || t.fitsInEveryClass(measured, b.element)))
	if perElement && site.IsOwn() && site.Node.Is(syntax.Sizeof) && b.site.IsOwn() && !b.site.Node.Uncast().IsOp(syntax.Unary, "&") {
		finding.Offer("Use "+b.sizeofText(), rules.Replace(site, b.sizeofText()))
	}
	return true
}

// isMistakenFor reports whether measuring one type for elements of another is a slip, and not a way to count bytes or fields.
func isMistakenFor(measured, element *trace.Type, factors []*trace.Value) bool {
	if measured.IsVector() || measured.Name == element.Name && measured.Pointers != element.Pointers {
		return true
	}
	// A small literal may make up the difference, as in "2 * n * sizeof(float)" for doubles.
	makesUp := func(v *trace.Value) bool {
		return v.Op == trace.OpLiteral && v.Poly.Constant() <= 8 && v.Poly.Mul(measured.Size()).DivisibleBy(element.Size())
	}
	return (measured.IsScalar() || measured.IsPointer()) && element.IsScalar() && !measured.Size().Is(1) &&
		!slices.ContainsFunc(factors, makesUp)
}

// checkElementCount reports a size that the code elsewhere uses as a number of elements.
func (t transfer) checkElementCount() bool {
	if t.bytes.Poly.Is(0) || holdsSizeof(t.bytes) {
		return false
	}
	for _, b := range t.buffers {
		// A small literal is as likely the bytes of a few elements.
		isFewBytes := t.site.Node.Is(syntax.Number) && t.call.Object == nil && t.bytes.Poly.Constant() <= 16 && !t.splitsElement(b)
		if isFewBytes || !b.hasWideElements() || !b.element.Size().IsConstant() && slices.ContainsFunc(t.buffers, buffer.isByteContainer) {
			continue
		}
		var evidence trace.Site
		if b.object != nil {
			evidence = t.countEvidence(b)
		}
		isTyped := evidence.Node == nil && !t.call.Site.InCallee() && b.isSureOfType() && !slices.ContainsFunc(t.buffers, buffer.countsBytes)
		if isTyped {
			evidence = t.spelledCount(b)
		}
		if evidence.Node == nil && isTyped && t.splitsElement(b) {
			t.Report(t.site, "%s is a number of elements, but '%s' takes bytes: it ends in the middle of an element of %s",
				rules.Shown(t.site), t.call.Name, rules.Shown(b.site))
			return true
		} else if evidence.Node == nil {
			continue
		}
		finding := t.Report(t.site, "%s is a number of elements, but '%s' takes bytes: only part of %s is covered",
			rules.Shown(t.site), t.call.Name, rules.Shown(b.site)).
			Related(evidence, "Here it counts elements").Related(t.site, "Here it is taken for bytes")
		if t.site.IsOwn() && b.site.IsOwn() && (b.element.IsScalar() || !b.site.Node.Uncast().IsOp(syntax.Unary, "&")) {
			finding.Offer("Multiply by "+b.sizeofText(), rules.Replace(t.site, rules.Operand(t.site)+" * "+b.sizeofText()))
		}
		return true
	}
	return false
}

func (t transfer) countEvidence(b buffer) trace.Site {
	needed := t.bytes.Poly.Mul(b.element.Size())
	if b.pointer != nil && b.object.Bytes != nil && b.object.Bytes.Poly.Equal(needed) {
		return b.object.Site.OrElse(t.call.Site)
	}
	if b.object.Variable != nil && b.object.Bytes == nil && t.site.Node.Is(syntax.Name) {
		if origin := program.OriginOf(t.Reader, b.pointer); origin != nil && origin.Origin != nil &&
			multipliesBySize(origin.Origin, t.site.Node.Text) {
			return origin.Site
		}
	}
	for _, use := range t.Trace.UsesNear(b.object, t.call) {
		if other := use.Arg(use.Effect.Bytes); other != nil && b.pointer == nil && other.Poly.Equal(needed) {
			return use.Site
		}
		if use.Kind == trace.Launch && t.countsElementsIn(use, b.object, t.bytes.Poly) {
			return use.Site
		}
	}
	return trace.Site{}
}

// countsElementsIn reports whether a launch's kernel subscripts a buffer with an index that it bounds by a count.
func (t transfer) countsElementsIn(launch *trace.Event, object *trace.Object, count symbolic.Poly) bool {
	kernel, binding := t.KernelOf(launch), program.Binding{Event: launch, Host: t.Trace}
	if kernel == nil || !gpu.GuardsWith(kernel, binding, 0, count) {
		return false
	}
	return slices.ContainsFunc(kernel.Of(trace.Access), func(access *trace.Event) bool {
		indexes, _ := gpu.IndexesOf(kernel, access)
		pointer, element := binding.Pointer(kernel, access.Object), access.Args[0].Type.Element()
		isOneEach, isIt := len(indexes) == 1 && indexes[0].Scale.Is(1), pointer != nil && pointer.Object == object
		return isOneEach && isIt && element != nil && !element.Size().Is(1)
	})
}

// multipliesBySize reports whether an allocation is of "count * sizeof(T)". A constructor's "n" stands for the member "n_".
func multipliesBySize(allocation *trace.Event, count string) bool {
	product := allocation.ArgSite(allocation.Effect.Bytes).Node.Bare()
	return product.IsOp(syntax.Binary, "*") &&
		slices.ContainsFunc(product.Kids, func(n *syntax.Node) bool { return n.Is(syntax.Sizeof) }) &&
		slices.ContainsFunc(product.Kids, func(n *syntax.Node) bool {
			return n.Is(syntax.Name) && strings.Trim(n.Text, "_") == strings.Trim(count, "_")
		})
}

// excess returns by how many bytes the call runs past a buffer, if it is sure to.
func (t transfer) excess(b buffer) (symbolic.Poly, bool) {
	if b.pointer == nil || b.object == nil || b.object.Bytes == nil {
		return symbolic.Poly{}, false
	}
	end := t.bytes.Poly
	if offset := b.pointer.Offset(); !offset.Is(0) {
		if b.element == nil || !offset.IsConstant() {
			return symbolic.Poly{}, false
		}
		end = end.Add(offset.Mul(b.element.Size()))
	}
	excess := end.Sub(b.object.Bytes.Poly)
	ratio, exact := excess.Over(b.object.Bytes.Poly)
	if size := b.object.Bytes.Poly; !exact && len(size.Terms()) == 1 && len(excess.Terms()) == 1 {
		ratio, exact = excess.Times(size.Terms()[0].Coefficient).Over(size)
	}
	return excess, excess.IsConstant() && excess.Constant() > 0 || exact && ratio.IsConstant() && ratio.Constant() > 0
}

func (t transfer) overruns() bool {
	return slices.ContainsFunc(t.buffers, func(b buffer) bool {
		_, over := t.excess(b)
		return over
	})
}

func (t transfer) checkOverrun(explained map[*trace.Object]bool) {
	for _, b := range t.buffers {
		excess, over := t.excess(b)
		if !over || explained[b.object] || b.object.Origin != nil && b.object.Origin.Guard.Contradicts(t.call.Guard) {
			continue
		}
		amount := ": it covers more bytes than the buffer has"
		if n, known := excess.Int(); known {
			amount = fmt.Sprintf(" by %d bytes", n)
		}
		t.Report(t.site, "'%s' runs past the end of %s%s", t.call.Name, rules.Shown(b.site), amount).WithSeverity(diag.Error).
			Related(b.object.Site, "The buffer gets its size here").Related(t.site, "The size is given here")
	}
}
