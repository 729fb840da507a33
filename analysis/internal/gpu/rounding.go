package gpu

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Direction is which way a quotient is rounded.
type Direction uint8

// The directions.
const (
	Down Direction = iota + 1
	Up
	// Over is "n / b + 1", which has a spare block even when the division is exact.
	Over
)

// Quotient is a number of blocks computed from a count.
type Quotient struct {
	Direction      Direction
	Count, Divisor *trace.Value
	// Division is the operation that divides.
	Division *trace.Value
	// Ceil is the call that was meant to round up a quotient that is already rounded down.
	Ceil *trace.Value
	// NeverZero is set for "max(1, n / b)".
	NeverZero bool

	// remainder is the "%" that rounds it up, if one does.
	remainder *syntax.Node
}

// QuotientOf recognises a division in any of its spellings.
func QuotientOf(v *trace.Value) (q Quotient, ok bool) { return quotientOf(v, 0) }

// RoundingOf is like QuotientOf, but also looks through a cap such as "min(blocks, 65535)", which small counts stay below.
func RoundingOf(v *trace.Value) (q Quotient, ok bool) {
	v, _ = Uncapped(v)
	return QuotientOf(v)
}

// RoundingsIn returns the quotients among the factors of a grid's or a block's size.
func RoundingsIn(size *trace.Value) (found []Quotient) {
	size, _ = Uncapped(size)
	for _, factor := range size.Factors() {
		if q, ok := QuotientOf(factor); ok {
			found = append(found, q)
		}
	}
	return found
}

// Uncapped takes "min(size, cap)" apart. The cap is 0 if there is none.
func Uncapped(size *trace.Value) (*trace.Value, int64) {
	if v := size.Uncast(); IsMin(v) {
		for i, operand := range v.Args[:2] {
			if _, divides := QuotientOf(operand); (divides || !operand.Poly.IsConstant()) && v.Args[1-i].Poly.IsConstant() {
				return operand, v.Args[1-i].Poly.Constant()
			}
		}
	}
	return size, 0
}

// IsMin is true of "min(a, b)", of "a < b ? a : b" and of "if (a > b) a = b".
func IsMin(v *trace.Value) bool {
	if v.Op != trace.OpChoice || len(v.Args) != 3 {
		return v.Op == "min" && len(v.Args) == 2
	}
	r, ok := trace.RelationOf(v.Args[2], true, 0)
	if ok && r.Op[0] == '>' {
		r = r.Mirrored()
	}
	isOrdering := ok && r.Op[0] == '<'
	return isOrdering && r.Left.Poly.Equal(v.Args[0].Poly) && r.Right.Poly.Equal(v.Args[1].Poly)
}

func quotientOf(v *trace.Value, depth int) (q Quotient, ok bool) {
	const deepest = 6
	if v = v.Uncast(); depth > deepest {
		return q, false
	}
	switch v.Op {
	case trace.OpCeilDiv:
		return Quotient{Direction: Up, Count: v.Args[0], Divisor: v.Args[1], Division: v}, true
	case "ceil":
		if q, ok = quotientOf(v.Args[0], depth+1); ok && q.Direction == Down {
			if inner := v.Args[0].Uncast(); inner.Type.IsFloat() && inner.Op == "/" {
				q.Direction = Up
			} else if q.Ceil = v; !inner.Type.IsInteger() {
				return q, false
			}
		}
		return q, ok
	case "max":
		for i, operand := range v.Args {
			if operand.Poly.Is(1) {
				q, ok = quotientOf(v.Args[1-i], depth+1)
				q.NeverZero = true
				return q, ok
			}
		}
	case "floor":
		return quotientOf(v.Args[0], depth+1)
	case "/":
		return divisionOf(v, v.Args[1]), true
	case ">>":
		if shift, known := v.Args[1].Int(); known && shift >= 0 && shift < 31 {
			return divisionOf(v, &trace.Value{Poly: symbolic.Int(1 << shift), Type: trace.IntType}), true
		}
	case "+":
		for i, operand := range v.Args {
			if q, ok = quotientOf(operand, depth+1); ok && q.Direction == Down {
				return q.plus(v.Args[1-i])
			}
		}
	case trace.OpChoice:
		// "if (n % b) ++blocks"
		a, aOK := quotientOf(v.Args[0], depth+1)
		b, bOK := quotientOf(v.Args[1], depth+1)
		if aOK && bOK && a.Count.Poly.Equal(b.Count.Poly) && a.Divisor.Poly.Equal(b.Divisor.Poly) && a.Direction != b.Direction {
			a.Direction, a.remainder = Up, remainderIn(v.Args[len(v.Args)-1])
			return a, true
		}
	}
	return q, false
}

// plus accounts for what is added to a quotient that is rounded down.
func (q Quotient) plus(extra *trace.Value) (Quotient, bool) {
	if numerator := q.Count.Uncast(); extra.Poly.Is(1) && numerator.Op == "-" && numerator.Args[1].Poly.Is(1) {
		q.Direction, q.Count = Up, numerator.Args[0]
		return q, true
	}
	if q.remainder = remainderIn(extra); q.remainder != nil {
		q.Direction = Up
		return q, true
	}
	q.Direction = Over
	return q, extra.Poly.Is(1)
}

func remainderIn(v *trace.Value) *syntax.Node {
	for part := range v.Parts() {
		if part.Op == "%" {
			return part.Site.Node
		}
	}
	return nil
}

type addend struct {
	value *trace.Value
	sign  int64
}

func addendsOf(v *trace.Value, sign int64, depth int, list []addend) []addend {
	const deepest = 3
	if inner := v.Uncast(); depth < deepest && len(inner.Args) == 2 && (inner.Op == "+" || inner.Op == "-") {
		list = addendsOf(inner.Args[0], sign, depth+1, list)
		if inner.Op == "-" {
			sign = -sign
		}
		return addendsOf(inner.Args[1], sign, depth+1, list)
	}
	return append(list, addend{v, sign})
}

func divisionOf(division, divisor *trace.Value) Quotient {
	numerator := division.Args[0]
	q := Quotient{Direction: Down, Count: numerator, Divisor: divisor, Division: division}
	addends := addendsOf(numerator, 1, 0, nil)
	// Some of the addends, not all, make up the divisor less one, or the divisor.
	for _, direction := range []Direction{Up, Over} {
		padding := divisor.Poly
		if direction == Up {
			padding = padding.Plus(-1)
		}
		for subset := 1<<len(addends) - 2; subset > 0; subset-- {
			var sum symbolic.Poly
			var rest []addend
			for i, a := range addends {
				if subset>>i&1 == 1 {
					sum = sum.Add(a.value.Poly.Times(a.sign))
				} else {
					rest = append(rest, a)
				}
			}
			if sum.Equal(padding) {
				q.Direction, q.Count = direction, &trace.Value{Poly: numerator.Poly.Sub(padding), Type: numerator.Type}
				if len(rest) == 1 && rest[0].sign == 1 {
					q.Count = rest[0].value
				}
				return q
			}
		}
	}
	return q
}

// IsExact reports whether the count is known to be a multiple of the divisor.
func (q Quotient) IsExact() bool {
	if q.Count.Poly.DivisibleBy(q.Divisor.Poly) {
		return true
	}
	// "1 << k" is taken to be large enough, and a multiple of the largest block to suit any block.
	atom := q.Count.Poly.Atom()
	if divisor, known := q.Divisor.Poly.Int(); known {
		return atom != nil && atom.Op() == "<<" && divisor&(divisor-1) == 0
	}
	return !q.Count.Poly.IsConstant() && q.Count.Poly.DivisibleBy(symbolic.Int(model.MaxBlockThreads))
}

// Numbers returns the count and divisor if both are known.
func (q Quotient) Numbers() (count, divisor int64, ok bool) {
	count, countKnown := q.Count.Poly.Int()
	divisor, divisorKnown := q.Divisor.Poly.Int()
	return count, divisor, countKnown && divisorKnown && divisor > 0
}
