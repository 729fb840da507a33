package program

import (
	"slices"
	"sort"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// condition is a comparison that must come out in a certain way for some code to run. One that is not understood has no operator.
type condition struct {
	operator    string
	left, right symbolic.Poly
	holds       bool
	// isOfIndex is set if the left side is the number that the body is called with.
	isOfIndex bool
}

// conditionsOf returns what stands between the start of a body and a node in it. It fails at a loop, a switch or a jump that is not plain.
func (l *Lengths) conditionsOf(body, use *syntax.Node) (conditions []condition, isPlain bool) {
	const most = 16
	first := sort.Search(len(l.jumps), func(i int) bool { return l.jumps[i].Start >= body.Start })
	for i, jump := range l.jumps[first:] {
		if jump.End > use.Start {
			break
		}
		branch := jump
		if branch.Parent.Is(syntax.Block) {
			branch = branch.Parent
		}
		test := branch.Parent
		if i == most || !test.Is(syntax.If) || !test.Parent.Holds(use) || branch.Holds(use) {
			return nil, false
		}
		conditions = l.assume(conditions, test.Kids[0], test.Kids[1] != branch)
	}
	for n := use; n.Parent != body; n = n.Parent {
		switch parent := n.Parent; {
		case IsUnconditionalIn(parent.Parent, n):
		case parent.Is(syntax.If), parent.Is(syntax.Conditional):
			conditions = l.assume(conditions, parent.Kids[0], parent.Kids[1] == n)
		case parent.Is(syntax.Binary):
			conditions = l.assume(conditions, parent.Kids[0], parent.Text == "&&")
		default:
			return nil, false
		}
	}
	return conditions, true
}

func (l *Lengths) assume(conditions []condition, test *syntax.Node, holds bool) []condition {
	switch test = test.Bare(); {
	case test.IsOp(syntax.Unary, "!"):
		return l.assume(conditions, test.Kids[0], !holds)
	case test.IsOp(syntax.Binary, "&&") && holds, test.IsOp(syntax.Binary, "||") && !holds:
		return l.assume(l.assume(conditions, test.Kids[0], holds), test.Kids[1], holds)
	case test.Is(syntax.Binary) && symbolic.IsComparison(test.Text):
		return append(conditions, condition{operator: test.Text, left: l.Value(test.Kids[0]), right: l.Value(test.Kids[1]), holds: holds})
	}
	return append(conditions, condition{})
}

// with restates a reach for a value of one of its unknowns.
func (r Reach) with(unknown, value symbolic.Poly) Reach {
	r.Element, r.conditions = replaced(r.Element, unknown, value), slices.Clone(r.conditions)
	for i, c := range r.conditions {
		c.isOfIndex = c.isOfIndex || c.left.Equal(unknown)
		c.left, c.right = replaced(c.left, unknown, value), replaced(c.right, unknown, value)
		r.conditions[i] = c
	}
	return r
}

// isMet reports whether a condition lets the code run, if that is known. An index that is no number is past 0.
func (c condition) isMet() (isMet, isKnown bool) {
	excess, isNear := c.left.Exceeds(c.right)
	if !isNear && c.isOfIndex && c.right.Is(0) {
		excess, isNear = 1, true
	}
	if c.operator == "" || !isNear {
		return false, false
	}
	return symbolic.Fold(c.operator, symbolic.Int(excess), symbolic.Int(0)).Is(1) == c.holds, true
}

// isTaken reports whether the conditions let a reach through. Tests of the data may keep it from the last element,
// unless the code relies on a test for the end that is off by one.
func (r Reach) isTaken() bool {
	isOpen, missesEnd := false, false
	for _, c := range r.conditions {
		isMet, isKnown := c.isMet()
		if isKnown && !isMet {
			return false
		}
		excess, isNear := c.left.Exceeds(c.right)
		isOpen = isOpen || !isKnown
		testsForLast := isNear && excess == -1 && (c.operator == "==" || c.operator == "!=")
		missesEnd = missesEnd || testsForLast && !c.right.IsConstant()
	}
	return !isOpen || missesEnd
}
