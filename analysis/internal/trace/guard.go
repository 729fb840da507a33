package trace

import (
	"iter"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// Exit is how the other side of a condition left.
type Exit uint8

// The exits. With NoExit the guarded code is inside the statement that tests the condition.
const (
	NoExit Exit = iota
	ByReturn
	ByJump // break, continue or goto
	ByStop // exit, throw or a failed assertion
)

// Guard is a condition that holds at an event, linked to those that were established before it.
type Guard struct {
	Condition *Value
	Holds     bool
	// Statement is the if, loop or other construct that tests it.
	Statement Site
	Exit      Exit
	// Weak is set if the condition was tested on only some of the paths that lead here.
	Weak bool

	outer *Guard
	depth int
}

func (g *Guard) Depth() int {
	if g == nil {
		return 0
	}
	return g.depth
}

func (g *Guard) with(next Guard) *Guard {
	next.outer, next.depth = g, g.Depth()+1
	return &next
}

// All yields the conditions, the latest first.
func (g *Guard) All() iter.Seq[*Guard] { return g.Since(nil) }

// Since yields the conditions established after an earlier one.
func (g *Guard) Since(earlier *Guard) iter.Seq[*Guard] {
	return func(yield func(*Guard) bool) {
		for at := g; at.Depth() > earlier.Depth() && yield(at); {
			at = at.outer
		}
	}
}

// IsLoop reports whether the condition is that of a loop.
func (g *Guard) IsLoop() bool {
	node := g.Statement.Node
	return node.Is(syntax.For) || node.Is(syntax.While) || node.Is(syntax.RangeFor) || node.Is(syntax.MacroBlock)
}

// Assume adds a condition, taken apart as far as that is sound.
func (g *Guard) Assume(condition *Value, holds bool, statement Site) *Guard {
	c := condition.Uncast()
	switch {
	case c.Poly.IsConstant():
		return g
	case c.Op == "!":
		return g.Assume(c.Args[0], !holds, statement)
	case c.Op == "&&" && holds || c.Op == "||" && !holds, c.Op == "&" && holds && len(c.Args) == 2 && symbolic.IsComparison(c.Args[0].Uncast().Op):
		const deepest = 2000
		if g.Depth() < deepest {
			return g.Assume(c.Args[0], holds, statement).Assume(c.Args[1], holds, statement)
		}
	}
	return g.with(Guard{Condition: c, Holds: holds, Statement: statement})
}

func CommonGuard(a, b *Guard) *Guard {
	for a != b {
		if a.Depth() > b.Depth() {
			a = a.outer
		} else {
			b = b.outer
		}
	}
	return a
}

// Rebased returns base with those of g's conditions since from that keep accepts, as keep changes them.
func (g *Guard) Rebased(from, base *Guard, keep func(*Guard) bool) *Guard {
	if g.Depth() <= from.Depth() {
		return base
	}
	base = g.outer.Rebased(from, base, keep)
	if changed := *g; keep(&changed) {
		return base.with(changed)
	}
	return base
}

func (g *Guard) sameCondition(other *Guard) bool { return g.Condition.Poly.Equal(other.Condition.Poly) }

// Implies reports whether other's conditions are all among g's, leaving aside those whose failure stops the program.
func (g *Guard) Implies(other *Guard) bool {
	common := CommonGuard(g, other)
	for wanted := range other.Since(common) {
		found := wanted.Exit == ByStop
		for have := range g.Since(common) {
			found = found || have.Holds == wanted.Holds && have.sameCondition(wanted)
		}
		if !found {
			return false
		}
	}
	return true
}

// Contradicts reports whether the two cannot both hold.
func (g *Guard) Contradicts(other *Guard) bool {
	common := CommonGuard(g, other)
	for a := range g.Since(common) {
		for b := range other.Since(common) {
			if !a.Weak && !b.Weak && a.Holds != b.Holds && a.sameCondition(b) {
				return true
			}
		}
	}
	return false
}

// Relation is a comparison "Left Op Right" that holds.
type Relation struct {
	Left, Right *Value
	Op          string
	// Source is the comparison as it is written.
	Source *Value
}

var (
	negated  = map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
	mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
)

// RelationOf states what it means for a comparison to hold or fail. The side that is computed from
// any of the sources is put on the left; with none on either, the order stays.
func RelationOf(comparison *Value, holds bool, sources symbolic.Sources) (Relation, bool) {
	c := comparison.Uncast()
	if !symbolic.IsComparison(c.Op) {
		return Relation{}, false
	}
	r := Relation{c.Args[0], c.Args[1], c.Op, c}
	if !holds {
		r.Op = negated[r.Op]
	}
	if !r.Left.Poly.Has(sources) && r.Right.Poly.Has(sources) {
		r = r.Mirrored()
	}
	return r, true
}

// Mirrored returns the same relation with its sides swapped.
func (r Relation) Mirrored() Relation { return Relation{r.Right, r.Left, mirrored[r.Op], r.Source} }

// Limit returns the least value that subject cannot reach, if the relation bounds subject itself from above.
func (r Relation) Limit(subject symbolic.Poly) (symbolic.Poly, bool) {
	limit := r.Right.Poly.Sub(r.Left.Poly.Sub(subject))
	if r.Op == "<=" {
		limit = limit.Plus(1)
	}
	return limit, (r.Op == "<" || r.Op == "<=") && !limit.Has(symbolic.Thread|symbolic.Block) && !r.Right.Type.IsFloat()
}
