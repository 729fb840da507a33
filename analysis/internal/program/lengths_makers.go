package program

import (
	"cmp"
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
		element = l.spelledType(types[0])
	} else if _, measured := countIn(first); measured == "" && model.HoldsBytes(maker) {
		element = "char"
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

// staysEmpty reports whether a local container starts with no elements, and is only ever asked for its ends and its length.
func (l *Lengths) staysEmpty(variable *syntax.Node) bool {
	class, value := variable.Type, variable.Kid(0)
	if class == nil || !model.TakesLengthFirst(class.Name) || class.Reference || class.Pointers+len(class.Dims) > 0 || class.Flags&(syntax.Static|syntax.Extern) != 0 {
		return false
	}
	isMadeOfZero := value.Is(syntax.List) && !l.Body.At(value).EndsWith('}') && value.Kid(0).IsOp(syntax.Number, "0")
	if value != nil && !isMadeOfZero || !variable.Parent.Parent.Is(syntax.Block) {
		return false
	}
	mayGrow := func(use *syntax.Node) bool {
		if !use.Parent.IsOp(syntax.Field, ".") {
			return true
		}
		method := use.Parent.Kids[1].Text
		return method != "data" && method != "begin" && !model.GivesEnd(method) && !model.GivesLength(method)
	}
	if l.mentions == nil {
		l.mentions = IndexNames(l.Body.Frame.Symbol, l.Body.Node)
	}
	return l.mentions.AreAllParsed(variable) && !slices.ContainsFunc(l.mentions.Of(variable), mayGrow)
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
	if isCopy || to.Pointers > 0 && s.element != l.nameOf(to) && (s.element != "" || at.Is(syntax.Cast)) {
		return l.unknown(at)
	}
	return value
}

const sizeofPrefix = "sizeof "

// spelledType names the type in a sizeof or in a template's argument, with its stars. An alias of a number gives that number's name.
func (l *Lengths) spelledType(n *syntax.Node) string {
	if n.Is(syntax.Sizeof) && n.Type == nil {
		return l.spelledType(n.Kid(0).Bare().OrOpaque())
	}
	written := cmp.Or(n.Type, &syntax.Type{Name: n.Text})
	return l.nameOf(written) + strings.Repeat("*", written.Pointers)
}

func (l *Lengths) nameOf(written *syntax.Type) string {
	if meant := l.Body.Frame.Tree.Aliases[written.Name]; meant != nil && meant.Pointers+len(meant.Dims) == 0 && trace.BuiltinTypes[meant.Name] != nil {
		return meant.Name
	}
	return written.Name
}

// sizeOfSpelled returns the bytes of a number or a pointer, or 0.
func sizeOfSpelled(name string) int64 {
	const pointerSize = 8
	if strings.HasSuffix(name, "*") {
		return pointerSize
	} else if builtin := trace.BuiltinTypes[name]; builtin != nil {
		return builtin.NamedSize
	}
	return 0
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
	if s == nil || measured == "" {
		return count, false
	}
	if s.Length.Is(0) {
		return count, true
	}
	// A sizeof of other numbers is a fault of its own.
	if each, held := sizeOfSpelled(measured), sizeOfSpelled(s.element); each > 0 && (held == 1 || held == each) {
		return count.Times(each / held), true
	}
	return count, s.element == measured || s.element == "" && !s.Length.IsConstant()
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
