package kernel

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// The checks of this file need no launch: the guard disagrees with the subscript, or with the way that it is laid out.

// checkInclusiveBound reports "if (row > rows) return" for an index that starts at 0.
func checkInclusiveBound(p *rules.Pass, access *trace.Event) {
	offset := access.Args[0].Offset()
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if !ok || r.Op != "<=" || g.Exit == trace.ByStop || !isCount(r.Right) || !startsAtZero(p, r.Left.Poly) {
			continue
		}
		scale, rest := gpu.CoefficientOf(offset, r.Left.Poly)
		if scale.Is(0) || rest.Constant() < 0 || !namesACount(r) {
			continue
		}
		readsLastBoundary := rules.HoldsBoundaries(access) && rest.Constant() == 0
		if isMeant := readsLastBoundary || isTestedAgain(p, r) || mayHaveOneMore(p, r.Right.Poly); !isMeant && !isNeverReached(p, r) {
			guarded{Pass: p, access: access}.reportOffByOne(bound{Relation: r}, trace.Site{})
		}
	}
}

// isNeverReached reports whether the index is a block's or a thread's, and every launch has just as many of those as the count.
func isNeverReached(p *rules.Pass, r trace.Relation) bool {
	at, launches := slices.IndexFunc(slices.Concat(trace.BlockIdx[:], trace.ThreadIdx[:]), r.Left.Poly.Equal), p.AllBindings()
	return at >= 0 && len(launches) > 0 && !slices.ContainsFunc(launches, func(b program.Binding) bool {
		return !slices.Concat(b.Config.Grid[:], b.Config.Block[:])[at].Poly.Equal(b.Resolve(p.Trace, r.Right.Poly))
	})
}

// startsAtZero reports whether an index is 0 in the first thread of the first block.
func startsAtZero(p *rules.Pass, index symbolic.Poly) bool {
	isPosition := index.Has(symbolic.Thread|symbolic.Block) && p.Kernel().IsComputed(index)
	return isPosition && index.Part(positions).Equal(index)
}

var extentName = regexp.MustCompile(`^(dims|shape|extent|sizes|capacity|n[a-z]{3,})$`)

// namesACount reports whether the bound of a comparison is a variable or a member that is named like a count.
func namesACount(r trace.Relation) bool {
	comparison := r.Source.Site.Node
	if !comparison.Is(syntax.Binary) {
		return false
	}
	return isNamedAsCount(comparison.Kids[slices.Index(r.Source.Args, r.Right)].Uncast())
}

func isNamedAsCount(written *syntax.Node) bool {
	if written.IsOp(syntax.Binary, "*") {
		return isNamedAsCount(written.Kids[0].Uncast()) && isNamedAsCount(written.Kids[1].Uncast())
	}
	if written.Is(syntax.Call) || written.Is(syntax.Index) {
		written = written.Kids[0]
	}
	if written.Is(syntax.Field) {
		written = written.Kids[1]
	}
	isCount := isCountName(written.Text, 0) || isCountName(written.Text, 1) || model.NamesCount(written.Text) ||
		model.NamesExtent(written.Text) || extentName.MatchString(written.Text)
	return written.Is(syntax.Name) && isCount && !strings.Contains(strings.ToLower(written.Text), "max")
}

// isTestedAgain reports whether the kernel compares an index with its count or with the first places in another way too.
func isTestedAgain(p *rules.Pass, r trace.Relation) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Test), func(test *trace.Event) bool {
		isOther := test.Site.Node != r.Source.Site.Node && symbolic.IsComparison(test.Name)
		if !isOther {
			return false
		}
		for i, side := range test.Args {
			_, isIndex := side.Poly.Exceeds(r.Left.Poly)
			if counter := side.Uncast().Counter(); counter != nil && counter.Start.Poly.Equal(r.Left.Poly) {
				isIndex = true
			}
			_, isCount := test.Args[1-i].Poly.Exceeds(r.Right.Poly)
			isAlike := test.Name == r.Source.Op && test.Args[1-i].Poly.Equal(r.Right.Poly)
			if isIndex && !isAlike && (isCount || test.Args[1-i].Poly.IsConstant()) {
				return true
			}
		}
		return false
	})
}

// mayHaveOneMore reports whether the kernel adds 1 to a count anywhere, or a launch does, as for a table with a border.
func mayHaveOneMore(p *rules.Pass, count symbolic.Poly) bool {
	adds := func(v *trace.Value, count symbolic.Poly) bool {
		for part := range v.Parts() {
			if excess, isNear := part.Poly.Exceeds(count); isNear && (excess == 1 || excess == 2) {
				return true
			}
		}
		return false
	}
	inKernel := slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool { return adds(e.Args[0], count) || e.Args[0].Offset().Equal(count) })
	return inKernel || slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		given := b.Resolve(p.Trace, count)
		return given.Constant() < 0 || slices.ContainsFunc(b.Config.Grid[:], func(blocks *trace.Value) bool { return adds(blocks, given) })
	})
}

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
			if areEqualInLaunches(p, row.Right.Poly, column.Right.Poly) {
				return
			}
			p.Report(row.Source.Site, "%s bounds the row by the length of a row, and %s the column by another count: unless they are equal, the %s of %s is of the wrong element",
				rules.Shown(row.Source.Site), rules.Shown(column.Source.Site), rules.VerbOf(access), rules.BufferOf(access)).
				Related(access.Site.Own(), "The access")
			return
		}
	}
}

func areEqualInLaunches(p *rules.Pass, a, b symbolic.Poly) bool {
	launches := p.AllBindings()
	return len(launches) > 0 && !slices.ContainsFunc(launches, func(launch program.Binding) bool {
		return !launch.Resolve(p.Trace, a).Equal(launch.Resolve(p.Trace, b))
	})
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
