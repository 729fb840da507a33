package trace

import (
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// phrase is an expression as text, with how strongly its outermost operator binds.
type phrase struct {
	text     string
	strength int
}

func (p phrase) atLeast(strength int) string {
	if p.strength < strength {
		return "(" + p.text + ")"
	}
	return p.text
}

func infix(left phrase, op string, right phrase) phrase {
	strength := syntax.Precedence(op)
	return phrase{left.atLeast(strength) + " " + op + " " + right.atLeast(strength+1), strength}
}

func prefix(op string, operand phrase) phrase {
	return phrase{op + operand.atLeast(syntax.Prefix), syntax.Prefix}
}

// operation spells an operator or a function. The condition of a choice comes first.
func operation(op string, args []phrase) phrase {
	switch {
	case len(args) == 2 && syntax.Precedence(op) != 0:
		return infix(args[0], op, args[1])
	case len(args) == 1 && (op == "!" || op == "~"):
		return prefix(op, args[0])
	case len(args) == 3 && op == OpChoice:
		above := syntax.Precedence(op) + 1
		return phrase{args[0].atLeast(above) + " ? " + args[1].atLeast(above) + " : " + args[2].text, syntax.Precedence(op)}
	case len(args) == 1 && strings.HasPrefix(op, "."):
		return phrase{args[0].atLeast(syntax.Tightest) + op, syntax.Tightest}
	case len(args) == 0:
		return phrase{op, syntax.Tightest}
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return phrase{op + "(" + strings.Join(texts, ", ") + ")", syntax.Tightest}
}

func (s *speller) value(v *Value) string { return s.phrase(v).text }

func (s *speller) values(list []*Value) string {
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = s.value(v)
	}
	return strings.Join(texts, ", ")
}

// condition spells a truth as one of a list that is joined by &&.
func (s *speller) condition(v *Value, holds bool) string {
	if relation, ok := RelationOf(v, holds, 0); ok && (holds || !relation.Left.Type.IsFloat() && !relation.Right.Type.IsFloat()) {
		return infix(s.phrase(relation.Left), relation.Op, s.phrase(relation.Right)).text
	}
	if holds {
		return s.phrase(v).atLeast(syntax.Precedence("&&"))
	}
	return prefix("!", s.phrase(v)).text
}

// phrase spells a value as it was computed.
func (s *speller) phrase(v *Value) phrase {
	if v == nil {
		return phrase{"?", syntax.Tightest}
	}
	spelled, known := s.phrases[v]
	if !known {
		spelled = s.shortened(s.spell(v))
		s.phrases[v] = spelled
	}
	return spelled
}

func (s *speller) spell(v *Value) phrase {
	n, isNumber := v.Int()
	switch {
	case v.IsReal:
		return phrase{strconv.FormatFloat(v.Number, 'g', -1, 64), syntax.Tightest}
	case v.Op == OpConstant && v.Site.Node.Is(syntax.Name) && v.Site.Node.Scope != "":
		return phrase{excerpt(v.Site), syntax.Tightest}
	case v.Op == OpConstant || v.Op == OpString:
		return phrase{oneLine(v.Text), syntax.Tightest}
	case isNumber && v.Type.IsUnsigned():
		return phrase{strconv.FormatUint(uint64(n), 10), syntax.Tightest}
	case v.Op == OpUnset:
		return phrase{"unset", syntax.Tightest}
	case v.Counter() != nil:
		return phrase{s.counterName(v.Counter()), syntax.Tightest}
	case v.Fields() != nil:
		return s.record(v.Fields())
	case isNumber, len(v.Args) == 0, v.Op == "", v.Op == OpLoad, v.Op == OpChoice && len(v.Args) < 3:
		return s.poly(v.Poly)
	}
	first := s.phrase(v.Args[0])
	switch v.Op {
	case OpCast:
		if !v.Site.Node.Is(syntax.Cast) && keepsValue(v.Args[0].Type, v.Type) {
			return first
		}
		return prefix("("+v.Type.String()+")", first)
	case OpChoice:
		return operation(v.Op, []phrase{s.phrase(v.Args[2]), first, s.phrase(v.Args[1])})
	case "[]", OpMember, OpInside:
		return prefix("&", s.target(v))
	}
	args := make([]phrase, len(v.Args))
	for i, arg := range v.Args {
		args[i] = s.phrase(arg)
	}
	return operation(v.Op, args)
}

// keepsValue reports whether an implicit conversion is too plain to show.
func keepsValue(from, to *Type) bool {
	a, fromInteger := from.Integer()
	b, toInteger := to.Integer()
	if fromInteger && toInteger {
		return b.Bits > a.Bits || b.Bits == a.Bits && (b.Bits >= 32 || a == b)
	}
	return from.Element().String() == to.Element().String() && from.IsPointer() && to.IsPointer() || from.String() == to.String()
}

// target spells what an address points to.
func (s *speller) target(address *Value) phrase {
	switch address.Op {
	case "[]":
		base := address.Args[0]
		row := s.phrase(base)
		if base.Op == "[]" && base.Type.IsArray() && base.Type != base.Args[0].Type || base.Op == OpInside && base.Type.IsArray() {
			row = s.target(base)
		}
		return phrase{row.atLeast(syntax.Tightest) + "[" + s.value(address.Args[1]) + "]", syntax.Tightest}
	case OpMember:
		return operation("."+address.Text, []phrase{s.target(address.Args[0])})
	case OpInside:
		return s.target(address.Args[0])
	}
	pointer := s.phrase(address)
	if variable, isAddress := strings.CutPrefix(pointer.text, "&"); isAddress && len(address.Args) == 0 {
		return phrase{variable, syntax.Tightest}
	}
	return prefix("*", pointer)
}

func (s *speller) record(fields Fields) phrase {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = field.Name + ": " + s.value(field.Value)
	}
	return phrase{"{" + strings.Join(texts, ", ") + "}", syntax.Tightest}
}

// poly spells a normal form, with its terms in the order of their names.
func (s *speller) poly(p symbolic.Poly) phrase {
	p = s.inCounters(p)
	if atom := p.Atom(); atom != nil {
		return s.atom(atom)
	}
	type term struct {
		factors     string
		coefficient int64
	}
	var terms []term
	for _, t := range p.Terms() {
		factors := make([]string, len(t.Atoms))
		for i, atom := range t.Atoms {
			factors[i] = s.atom(atom).atLeast(syntax.Prefix)
		}
		slices.Sort(factors)
		terms = append(terms, term{strings.Join(factors, " * "), t.Coefficient})
	}
	slices.SortFunc(terms, func(a, b term) int { return strings.Compare(a.factors, b.factors) })
	var parts []string
	for _, t := range terms {
		switch t.coefficient {
		case 1:
			parts = append(parts, t.factors)
		case -1:
			parts = append(parts, "-"+t.factors)
		default:
			parts = append(parts, strconv.FormatInt(t.coefficient, 10)+" * "+t.factors)
		}
	}
	if p.Constant() != 0 || p.IsConstant() {
		parts = append(parts, strconv.FormatInt(p.Constant(), 10))
	}
	sum := phrase{strings.ReplaceAll(strings.Join(parts, " + "), " + -", " - "), syntax.Precedence("+")}
	if p.IsConstant() {
		sum.strength = syntax.Prefix
	}
	return sum
}

func (s *speller) atom(atom *symbolic.Atom) phrase {
	if _, isNamed := s.names[atom.Hash()]; isNamed || atom.Op() == "" {
		return phrase{s.unknown(atom), syntax.Tightest}
	}
	operands := atom.Args()
	if atom.Op() == symbolic.WrapOp {
		typ := symbolic.IntType{Bits: uint8(operands[1].Constant()), Unsigned: operands[2].Is(1)}
		return prefix("("+typ.String()+")", s.poly(operands[0]))
	}
	args := make([]phrase, len(operands))
	for i, operand := range operands {
		args[i] = s.poly(operand)
	}
	return s.shortened(operation(atom.Op(), args))
}
