package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// The checks of this file need no launch: the guard disagrees with the subscript, or with the way that it is laid out.

// checkCrossedBounds reports "row < width && column < height" around the subscript "row * width + column".
func checkCrossedBounds(p *rules.Pass, access *trace.Event) {
	const most = 8
	var bounds []trace.Relation
	for g := range access.Guard.All() {
		r, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread|symbolic.Block|symbolic.Iteration)
		if ok && r.Op == "<" && !g.Weak && !g.IsLoop() && r.Right.Poly.Atom() != nil && p.Trace.IsInputValue(r.Right.Poly) && len(bounds) < most {
			bounds = append(bounds, r)
		}
	}
	offset := access.Args[0].Offset()
	for _, row := range bounds {
		for _, column := range bounds {
			length, rest := gpu.CoefficientOf(offset, row.Left.Poly)
			step, _ := gpu.CoefficientOf(rest, column.Left.Poly)
			boundsColumnByLength := func(r trace.Relation) bool { return r.Left.Poly.Equal(column.Left.Poly) && r.Right.Poly.Equal(length) }
			if !length.Equal(row.Right.Poly) || !step.Is(1) || slices.ContainsFunc(bounds, boundsColumnByLength) {
				continue
			}
			blamedOnGuard.Of(p)[access] = true
			if areEqualInLaunches(p, row.Right.Poly, column.Right.Poly) || takesFirstColumns(p, access, row, column) {
				return
			}
			p.Report(row.Source.Site, "%s bounds the row by the length of a row, and %s the column by another count: unless they are equal, the %s of %s is of the wrong element",
				rules.Shown(row.Source.Site), rules.Shown(column.Source.Site), rules.VerbOf(access), rules.BufferOf(access)).
				Related(access.Site.Own(), "The access")
			return
		}
	}
}

// checkEdgeOfImage reports the neighbour to the right under "x < width", where the rows are just that wide,
// and the one below under "y < height", where the guard does leave out the last column for the same buffer.
func checkEdgeOfImage(p *rules.Pass, access *trace.Event) {
	at := p.Kernel().IndexesAt(access)
	if len(at.Global) < 2 || !at.Rest.IsPositiveSum() || blamedOnGuard.Of(p)[access] {
		return
	}
	column, row := at.Global[0], at.Global[1]
	if !column.Scale.Is(1) {
		column, row = row, column
	}
	width := row.Scale
	index, edge := column.Poly, "column"
	if rows, isBelow := at.Rest.Over(width); isBelow && rows.IsConstant() {
		index, edge = row.Poly, "row"
	} else if !at.Rest.IsConstant() || mayHoldOffsets(access) {
		return
	}
	isBounded := func(index, count symbolic.Poly) bool {
		return sideOf(access, rangeTest{Relation: trace.Relation{Left: &trace.Value{Poly: index}, Right: &trace.Value{Poly: count}}}) == "<"
	}
	for _, test := range rangeTests.Of(p) {
		count := test.Right.Poly
		hasNoBorder := count.Equal(width)
		if edge == "row" {
			hasNoBorder = isCount(test.Right) && isBounded(column.Poly, width.Plus(-1)) && takesNextColumn(p, access)
		}
		isItsGuard := column.Scale.Is(1) && test.Left.Poly.Equal(index) && isBounded(index, count)
		if !isItsGuard || !hasNoBorder || mayHaveOneMore(p, count) {
			continue
		}
		hasSpareRow := func(rows rangeTest) bool {
			return rows.Left.Poly.Equal(row.Poly) && hasSpareRoom(p, access, rows.Right.Poly.Mul(width))
		}
		if p.Kernel().ExposureOf(index, count).Besides(test.Source).At(access.Path) && !slices.ContainsFunc(rangeTests.Of(p), hasSpareRow) {
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "The last %s goes on to %s past the edge of %s: %s bounds the index, not its neighbour",
				edge, rules.VerbOf(access), rules.BufferOf(access), rules.Shown(test.Source.Site)).Related(test.Source.Site, "The guard")
		}
		return
	}
}

// takesFirstColumns reports whether the two bounds are meant as they stand: another subscript has rows as long as the column's bound,
// or the host has compared the two counts.
func takesFirstColumns(p *rules.Pass, access *trace.Event, row, column trace.Relation) bool {
	packed := row.Left.Poly.Mul(column.Right.Poly).Add(column.Left.Poly)
	isPacked := func(other *trace.Event) bool {
		return other.Object != access.Object && other.Args[0].Offset().Equal(packed)
	}
	comparesCounts := func(b program.Binding) bool {
		rows, columns := b.Resolve(p.Trace, row.Right.Poly), b.Resolve(p.Trace, column.Right.Poly)
		for test := range b.Host.Tests() {
			if len(test.Args) == 2 && test.Args[0].Poly.Add(test.Args[1].Poly).Equal(rows.Add(columns)) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(p.Kernel().Subscripts(), isPacked) || inEveryLaunch(p, comparesCounts)
}

func areEqualInLaunches(p *rules.Pass, a, b symbolic.Poly) bool {
	return inEveryLaunch(p, func(launch program.Binding) bool { return launch.Resolve(p.Trace, a).Equal(launch.Resolve(p.Trace, b)) })
}

// checkBraces reports an access that is indented as if a test of its index covered it, though the if has no braces.
func checkBraces(p *rules.Pass, access *trace.Event) {
	statement := access.Site.Node.Statement()
	if !access.Site.IsOwn() || !statement.Parent.Is(syntax.Block) {
		return
	}
	siblings, text := statement.Parent.Kids, p.Symbol.Text
	at, _ := slices.BinarySearchFunc(siblings, statement.Start, func(n *syntax.Node, start int32) int { return int(n.Start - start) })
	if at == 0 || !siblings[at-1].Is(syntax.If) || siblings[at-1].Text != "" {
		return
	}
	test := siblings[at-1]
	body, indent := test.Kids[1], indentOf(text, statement)
	if test.Kid(2) != nil || !body.Is(syntax.Expression) || indent == "" || indent != indentOf(text, body) || len(indent) <= len(indentOf(text, test)) {
		return
	}
	for _, covered := range slices.Backward(p.Trace.Events[:access.Seq]) {
		if covered.Site.Node == nil || covered.Site.Own().Node.Start < body.Start {
			return
		}
		if covered.Kind == trace.Access && body.Holds(covered.Site.Own().Node) && sharesBoundedIndex(covered, access) {
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "This is indented as if %s guarded it, but that if has no braces: threads past the end %s %s too",
				rules.Shown(p.Trace.Site(test.Kids[0])), rules.VerbOf(access), rules.BufferOf(access)).Related(p.Trace.Site(test.Kids[0]), "The guard")
			return
		}
	}
}

// indentOf returns the blanks before a statement that starts its line, or "".
func indentOf(text string, statement *syntax.Node) string {
	before := text[strings.LastIndexAny(text[:statement.Start], "\r\n")+1 : statement.Start]
	if strings.TrimSpace(before) != "" {
		return ""
	}
	return before
}

// sharesBoundedIndex reports whether an index that is bounded at one access picks the element of another, where it is not.
func sharesBoundedIndex(covered, exposed *trace.Event) bool {
	for g := range covered.Guard.Since(trace.CommonGuard(covered.Guard, exposed.Guard)) {
		if r, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread); ok && r.Op == "<" && r.Left.Poly.Has(symbolic.Thread) {
			if scale, _ := gpu.CoefficientOf(exposed.Args[0].Offset(), r.Left.Poly); !scale.Is(0) {
				return true
			}
		}
	}
	return false
}
