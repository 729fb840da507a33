package symbolic

import (
	"testing"

	"pgregory.net/rapid"
)

// Arithmetic on unknowns, once they are given values, must agree with arithmetic on those values.
func TestSubstitutionAgreesWithArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := map[uint64]Poly{}
		var generate func(depth int) (Poly, int64)
		generate = func(depth int) (Poly, int64) {
			if depth == 0 {
				n := rapid.Int64Range(1, 9).Draw(t, "n")
				if unknown := Unknown(uint64(n), 0); rapid.Bool().Draw(t, "unknown") {
					values[unknown.Atom().Hash()] = Int(n)
					return unknown, n
				}
				return Int(n), n
			}
			p, a := generate(depth - 1)
			q, b := generate(depth - 1)
			switch op := rapid.SampledFrom([]string{"+", "-", "*", "/", "%"}).Draw(t, "op"); {
			case op == "-":
				return Fold(op, p, q), a - b
			case op == "*":
				return Fold(op, p, q), a * b
			case op == "/" && b != 0:
				return Fold(op, p, q), a / b
			case op == "%" && b != 0:
				return Fold(op, p, q), a % b
			}
			return p.Add(q), a + b
		}
		p, want := generate(3)
		got := p.Substitute(func(a *Atom) (Poly, bool) {
			value, ok := values[a.Hash()]
			return value, ok
		})
		if !got.Is(want) {
			t.Fatalf("got %v, want %d", got, want)
		}
	})
}

func TestSpellingsOfOneQuantityAreEqual(t *testing.T) {
	i, n := Unknown(1, 0), Unknown(2, 0)
	if !i.Plus(1).Mul(n).Equal(n.Add(n.Mul(i))) || i.Mul(n).Equal(i.Add(n)) {
		t.Error("(i + 1) * n must equal n + n * i, and i * n must not equal i + n")
	}
	if !n.Times(512).DivisibleBy(Int(256)) || n.Plus(256).DivisibleBy(Int(256)) {
		t.Error("512 n is a multiple of 256, and n + 256 need not be")
	}
}

func TestTermsThatCancelAreGone(t *testing.T) {
	i, n := Unknown(1, 0), Unknown(2, 0)
	if product := i.Add(n).Mul(i.Sub(n)); !product.Equal(i.Mul(i).Sub(n.Mul(n))) || len(product.Terms()) != 2 {
		t.Errorf("(i + n) * (i - n) is %v", product)
	}
	if difference, known := n.Plus(5).Exceeds(n.Plus(2)); difference != 3 || !known {
		t.Errorf("n + 5 exceeds n + 2 by %d", difference)
	}
	if _, known := n.Exceeds(i); known {
		t.Error("n exceeds i by no known number")
	}
	if quotient, exact := i.Mul(n).Times(4).Add(n).Add(i).Quotient(n); !quotient.Equal(i.Times(4).Plus(1)) || exact {
		t.Errorf("(4 i n + n + i) / n is %v, exact: %v", quotient, exact)
	}
}
