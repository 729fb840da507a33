package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// constructed returns the container or iterator that a class or a function makes of some arguments, if it is known to make one.
func (l *Lengths) constructed(maker string, types []*syntax.Node, at trace.Site, args []*syntax.Node) (symbolic.Poly, bool) {
	if model.NamesIterator(maker) && !model.KeepsPositions(maker) {
		return l.iterator(strings.TrimPrefix(maker, "make_"), at.Node, args)
	}
	sizes := l.withoutSettings(args)
	if len(sizes) == 0 {
		return symbolic.Poly{}, false
	}
	first := l.Value(sizes[0])
	source, _ := l.Locate(first)
	isList := at.EndsWith('}') && !model.IsUninitializedContainer(maker)
	element := ""
	if len(types) > 0 {
		element = spelledType(types[0])
	}
	switch callee := at.Node.Callee(); {
	case len(sizes) == 2 && (strings.HasSuffix(strings.ToLower(maker), "span") || strings.HasSuffix(maker, "vector_view")):
		return l.view(at, l.Value(sizes[1]), element), true
	case model.KeepsPositions(maker):
		return first, true
	case source != nil || isList:
	case model.MakesColumn(maker) && len(args) > 1:
		return l.sized(at, l.Value(args[1]), ""), true
	case callee != nil && model.MakesTensor(callee.Scope, maker) && args[0].Is(syntax.List) && !strings.HasSuffix(maker, "like"):
		return l.sized(at, l.product(args[0].Kids), ""), true
	case strings.HasPrefix(maker, "make_") && model.IsUninitializedContainer(maker):
		return l.sized(at, l.product(sizes), element), true
	case model.NamesAllocator(maker) && len(sizes) == 1, model.TakesLengthFirst(maker) && len(sizes) <= 2:
		return l.sized(at, first, element), true
	case callee == nil && model.NamesFlatContainer(maker) && len(sizes) <= 2 && !first.IsConstant():
		// A number may be the value of a short vector's elements, and a second count that of the columns.
		return l.sized(at, first, element), len(sizes) == 1 || l.Value(sizes[1]).IsConstant() && l.Value(sizes[1]).Constant() <= 0
	}
	return symbolic.Poly{}, false
}

func (l *Lengths) withoutSettings(args []*syntax.Node) []*syntax.Node {
	return slices.DeleteFunc(slices.Clone(args), func(arg *syntax.Node) bool {
		if arg = arg.Bare(); arg.Is(syntax.Field) {
			arg = arg.Kids[1]
		} else if arg.Callee() != nil {
			arg = arg.Callee()
		}
		return arg.Is(syntax.Name) && model.NamesSetting(arg.Text) && !model.NamesBytes(arg.Text) && !model.NamesCount(arg.Text)
	})
}

func (l *Lengths) product(factors []*syntax.Node) symbolic.Poly {
	product := symbolic.Int(1)
	for _, factor := range factors {
		product = product.Mul(l.Value(factor))
	}
	return product
}

// sized returns a new container. One that starts empty is sure to grow, if only out of sight.
func (l *Lengths) sized(at trace.Site, length symbolic.Poly, element string) symbolic.Poly {
	start, s := l.unknown(at.Node), &Sequence{Length: length, Sized: at, element: element}
	if count, measured := countIn(length); measured != "" && element == "" {
		s.Length, s.element, s.inBytes = count, measured, true
	}
	if !length.Is(0) {
		l.sequences[start.Atom().Hash()] = s
	}
	return start
}

func (l *Lengths) view(at trace.Site, length symbolic.Poly, element string) symbolic.Poly {
	start := l.sized(at, length, element)
	if s, _ := l.Locate(start); s != nil {
		s.IsView = true
	}
	return start
}

// nameAfter names a new container after the first variable that holds it.
func (l *Lengths) nameAfter(value symbolic.Poly, holder *syntax.Node) symbolic.Poly {
	if s, _ := l.Locate(value); s != nil && s.Named.Node == nil {
		s.Named = l.Body.At(holder)
	}
	return value
}

// converted returns a value as one of a type. A pointer to other elements is no longer known.
func (l *Lengths) converted(value symbolic.Poly, to *syntax.Type, at *syntax.Node) symbolic.Poly {
	s, _ := l.Locate(value)
	if s == nil || to == nil || to.Name == "auto" || to.Name == "void" {
		return value
	}
	isCopy := to.Pointers == 0 && !to.Reference && !model.NamesView(to.Name) && s.Named.Node != nil
	if isCopy || to.Pointers > 0 && s.element != to.Name && (s.element != "" || at.Is(syntax.Cast)) {
		return l.unknown(at)
	}
	return value
}

const sizeofPrefix = "sizeof "

// spelledType names the type in a sizeof or in a template's argument, with its stars.
func spelledType(n *syntax.Node) string {
	if n.Type != nil {
		return n.Type.Name + strings.Repeat("*", n.Type.Pointers)
	} else if n.Is(syntax.Sizeof) {
		return spelledType(n.Kid(0).Bare().OrOpaque())
	}
	return n.Text
}

// countIn takes a number of bytes apart into a count and the type that it is multiplied by the size of, or "".
func countIn(bytes symbolic.Poly) (count symbolic.Poly, measured string) {
	if terms := bytes.Terms(); len(terms) > 0 {
		for _, atom := range terms[0].Atoms {
			name, isSize := strings.CutPrefix(atom.Op(), sizeofPrefix)
			if count, isExact := bytes.Over(atom.Poly()); isSize && isExact {
				return count, name
			}
		}
	}
	return count, ""
}

// Elements returns how many elements of what a pointer points into make up a number of bytes.
func (l *Lengths) Elements(pointer, bytes symbolic.Poly) (symbolic.Poly, bool) {
	s, _ := l.Locate(pointer)
	count, measured := countIn(bytes)
	return count, s != nil && measured != "" && (s.element == measured || s.element == "" && !s.Length.IsConstant())
}

// iterator returns one of the iterators that Thrust computes from others.
func (l *Lengths) iterator(kind string, at *syntax.Node, args []*syntax.Node) (symbolic.Poly, bool) {
	var parts []Reach
	switch {
	case kind == "counting_iterator" && len(args) == 1:
		return counting.Add(l.Value(args[0])), true
	case kind == "permutation_iterator" && len(args) == 2:
		return l.Value(args[1]), true
	case kind == "counting_transform_iterator" && len(args) == 2:
		parts = l.Applied(args[1], l.Value(args[0]).Add(position))
	case kind == "transform_iterator" && len(args) == 2:
		parts = append(l.AppliedAt(args[1], l.Value(args[0]).Add(position)), Reach{Site: l.Body.At(args[0]), Element: l.Value(args[0]).Add(position)})
	case kind == "zip_iterator":
		if len(args) == 1 {
			args = args[0].Args()
		}
		for _, arg := range args {
			parts = append(parts, Reach{Site: l.Body.At(arg), Element: l.Value(arg).Add(position)})
		}
	default:
		return symbolic.Poly{}, false
	}
	start := l.unknown(at)
	l.sequences[start.Atom().Hash()] = &Sequence{parts: parts, IsComputed: true}
	return start, true
}
