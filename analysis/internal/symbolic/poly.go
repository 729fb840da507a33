// Package symbolic is integer arithmetic over unknowns: polynomials in a normal form,
// so that two spellings of one quantity compare equal.
package symbolic

import (
	"cmp"
	"math"
	"slices"
)

// Poly is an immutable sum of terms. The zero value is the number 0.
type Poly struct {
	constant int64
	terms    []Term // ordered by hash
}

// Term is a product of atoms and a coefficient that is not 0.
type Term struct {
	Coefficient int64
	Atoms       []*Atom // ordered by hash
	hash        uint64
}

// A product or sum past these sizes becomes an atom, so that no input makes arithmetic slow.
const (
	maxTerms  = 32
	maxDegree = 8
)

// Int returns a number.
func Int(n int64) Poly { return Poly{constant: n} }

// Int returns the value of a polynomial with no unknowns.
func (p Poly) Int() (int64, bool) { return p.constant, len(p.terms) == 0 }

// Is reports whether p is the number n.
func (p Poly) Is(n int64) bool { return len(p.terms) == 0 && p.constant == n }

// IsConstant reports whether p has no unknowns.
func (p Poly) IsConstant() bool { return len(p.terms) == 0 }

// Constant returns the term that has no unknowns.
func (p Poly) Constant() int64 { return p.constant }

// Terms returns the terms that have unknowns.
func (p Poly) Terms() []Term { return p.terms }

// Atom returns the atom that p consists of, or nil.
func (p Poly) Atom() *Atom {
	if p.constant == 0 && len(p.terms) == 1 && p.terms[0].Coefficient == 1 && len(p.terms[0].Atoms) == 1 {
		return p.terms[0].Atoms[0]
	}
	return nil
}

// Hash is the same for equal polynomials.
func (p Poly) Hash() uint64 {
	hash := mix(1, uint64(p.constant))
	for _, t := range p.terms {
		hash = mix(mix(hash, t.hash), uint64(t.Coefficient))
	}
	return hash
}

// Equal reports whether p and q are the same polynomial.
func (p Poly) Equal(q Poly) bool {
	return p.constant == q.constant && slices.EqualFunc(p.terms, q.terms, func(a, b Term) bool {
		return a.hash == b.hash && a.Coefficient == b.Coefficient
	})
}

// Add returns p + q.
func (p Poly) Add(q Poly) Poly {
	switch {
	case len(q.terms) == 0:
		return p.Plus(q.constant)
	case len(p.terms) == 0:
		return q.Plus(p.constant)
	case len(p.terms)+len(q.terms) > 2*maxTerms:
		return Apply("+", p, q)
	}
	return p.addTimes(q, 1)
}

// addTimes returns p + q * sign.
func (p Poly) addTimes(q Poly, sign int64) Poly {
	length := len(p.terms) + len(q.terms)
	if sign < 0 {
		length = max(len(p.terms)-len(q.terms), 0) // most differences take a part from the whole
	}
	sum, a := make([]Term, 0, length), p.terms
	for _, t := range q.terms {
		for len(a) > 0 && a[0].hash < t.hash {
			sum, a = append(sum, a[0]), a[1:]
		}
		if t.Coefficient *= sign; len(a) > 0 && a[0].hash == t.hash {
			t.Coefficient, a = t.Coefficient+a[0].Coefficient, a[1:]
		}
		if t.Coefficient != 0 {
			sum = append(sum, t)
		}
	}
	return Poly{p.constant + sign*q.constant, append(sum, a...)}
}

// Plus returns p + n.
func (p Poly) Plus(n int64) Poly { return Poly{p.constant + n, p.terms} }

// Sub returns p - q.
func (p Poly) Sub(q Poly) Poly {
	if len(q.terms) == 0 || len(p.terms)+len(q.terms) > 2*maxTerms {
		return p.Add(q.Times(-1))
	}
	return p.addTimes(q, -1)
}

// Exceeds returns p - q if that is a number.
func (p Poly) Exceeds(q Poly) (int64, bool) {
	return p.constant - q.constant, p.Equal(Poly{p.constant, q.terms})
}

// Times returns p * n.
func (p Poly) Times(n int64) Poly {
	switch {
	case n == 0:
		return Poly{}
	case n == 1:
		return p
	case overflows(p.constant, n):
		return Apply("*", p, Int(n))
	}
	product := Poly{p.constant * n, slices.Clone(p.terms)}
	for i, t := range p.terms {
		if overflows(t.Coefficient, n) {
			return Apply("*", p, Int(n))
		}
		product.terms[i].Coefficient *= n
	}
	return product
}

func overflows(a, b int64) bool { return math.Abs(float64(a)*float64(b)) >= math.MaxInt64 }

// Mul returns p * q.
func (p Poly) Mul(q Poly) Poly {
	if len(p.terms)*len(q.terms) > maxTerms {
		return Apply("*", p, q)
	}
	scaled := p.Times(q.constant).Add(Poly{terms: q.terms}.Times(p.constant))
	if len(p.terms) == 0 || len(q.terms) == 0 {
		return scaled
	}
	products := make([]Term, 0, len(p.terms)*len(q.terms))
	for _, a := range p.terms {
		for _, b := range q.terms {
			if len(a.Atoms)+len(b.Atoms) > maxDegree || overflows(a.Coefficient, b.Coefficient) {
				return Apply("*", p, q)
			}
			products = append(products, termOf(a.Coefficient*b.Coefficient, slices.Concat(a.Atoms, b.Atoms)))
		}
	}
	return scaled.Add(sumOf(products))
}

// termOf takes ownership of atoms.
func termOf(coefficient int64, atoms []*Atom) Term {
	slices.SortFunc(atoms, func(a, b *Atom) int { return cmp.Compare(a.hash, b.hash) })
	hash := atoms[0].hash
	for _, atom := range atoms[1:] {
		hash = mix(hash, atom.hash)
	}
	return Term{coefficient, atoms, hash}
}

// sumOf takes ownership of terms, which may be in any order and alike.
func sumOf(terms []Term) Poly {
	slices.SortFunc(terms, func(a, b Term) int { return cmp.Compare(a.hash, b.hash) })
	sum := terms[:0]
	for _, t := range terms {
		if last := len(sum) - 1; last >= 0 && sum[last].hash == t.hash {
			t.Coefficient, sum = t.Coefficient+sum[last].Coefficient, sum[:last]
		}
		if t.Coefficient != 0 {
			sum = append(sum, t)
		}
	}
	return Poly{terms: sum}
}

// Quotient returns the quotient of those terms of p that a divisor divides, if that is a number or a single term.
// exact is set if it divides them all.
func (p Poly) Quotient(divisor Poly) (quotient Poly, exact bool) {
	d := Term{Coefficient: divisor.constant}
	if len(divisor.terms) == 1 && divisor.constant == 0 {
		d = divisor.terms[0]
	} else if len(divisor.terms) > 0 || divisor.constant == 0 {
		return Poly{}, p.Is(0)
	}
	var constant int64
	if exact = p.constant == 0; len(d.Atoms) == 0 && p.constant%d.Coefficient == 0 {
		constant, exact = p.constant/d.Coefficient, true
	}
	var terms []Term
	for _, t := range p.terms {
		switch rest, ok := without(t.Atoms, d.Atoms); {
		case !ok || t.Coefficient%d.Coefficient != 0:
			exact = false
		case len(rest) == 0:
			constant += t.Coefficient / d.Coefficient
		case len(d.Atoms) == 0:
			terms = append(terms, Term{t.Coefficient / d.Coefficient, t.Atoms, t.hash})
		default:
			terms = append(terms, termOf(t.Coefficient/d.Coefficient, rest))
		}
	}
	return sumOf(terms).Plus(constant), exact
}

func without(atoms, removed []*Atom) ([]*Atom, bool) {
	if len(removed) == 0 {
		return atoms, true
	}
	for _, r := range removed {
		if !slices.ContainsFunc(atoms, r.Same) {
			return nil, false
		}
	}
	rest := slices.Clone(atoms)
	for _, r := range removed {
		i := slices.IndexFunc(rest, r.Same)
		if i < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return rest, true
}

// Over returns p / divisor if that division is exact whatever the unknowns are.
func (p Poly) Over(divisor Poly) (Poly, bool) {
	if p.Equal(divisor) && !p.Is(0) {
		return Int(1), true
	}
	quotient, exact := p.Quotient(divisor)
	return quotient, exact && !divisor.Is(0)
}

// DivisibleBy reports whether p is a multiple of divisor whatever the unknowns are.
func (p Poly) DivisibleBy(divisor Poly) bool {
	_, exact := p.Over(divisor)
	return exact
}

// Part returns the terms that depend on any of the sources.
func (p Poly) Part(sources Sources) Poly {
	var part Poly
	for _, t := range p.terms {
		if slices.ContainsFunc(t.Atoms, func(a *Atom) bool { return a.sources&sources != 0 }) {
			part.terms = append(part.terms, t)
		}
	}
	return part
}

// IsPositiveSum reports whether p is above 0 whenever its unknowns are.
func (p Poly) IsPositiveSum() bool {
	return !p.Is(0) && p.constant >= 0 && !slices.ContainsFunc(p.terms, func(t Term) bool { return t.Coefficient < 0 })
}
