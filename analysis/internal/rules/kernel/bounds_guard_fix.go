package kernel

import (
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// indexVariable returns the kernel's assignment of a global index to a variable, or nil.
func indexVariable(p *rules.Pass, index symbolic.Poly) *trace.Event {
	for _, store := range p.Trace.Of(trace.Store) {
		if store.Site.IsOwn() && store.Local && store.Args[0].Poly.Equal(index) &&
			store.Site.Node.Statement().Parent == p.Trace.Tree.Body {
			return store
		}
	}
	return nil
}

// indexText returns how the kernel spells a global index, and the top-level statement that defines it, if one does.
func indexText(p *rules.Pass, index gpu.GlobalIndex) (text string, definition *syntax.Node) {
	if variable := indexVariable(p, index.Poly); variable != nil {
		return variable.Name, variable.Site.Node.Statement()
	}
	if index.Width.Equal(trace.BlockDim[index.ThreadAxis]) {
		axis, threadAxis := trace.Axes[index.Axis], trace.Axes[index.ThreadAxis]
		return "blockIdx." + axis + " * blockDim." + threadAxis + " + threadIdx." + threadAxis, nil
	}
	return "", nil
}

// boundInKernel spells, in the kernel's own terms, the count from which every launch computes its grid.
func boundInKernel(p *rules.Pass, o overrun) string {
	if o.launch == nil {
		return o.bound
	}
	launches, _ := p.LaunchesOfKernel()
	for _, candidate := range boundCandidates(p, o) {
		agrees := !slices.ContainsFunc(launches, func(launch program.Launched) bool {
			q, ok := gpu.Coverage(launch.Own, p.Trace, o.index)
			return ok && !launch.Own.Resolve(p.Trace, candidate.value).Equal(q.Count.Poly) || !ok && !candidate.isParam
		})
		if agrees {
			return candidate.text
		}
	}
	return ""
}

type boundCandidate struct {
	text    string
	value   symbolic.Poly
	isParam bool
}

// boundCandidates lists the integer parameters, their products, and the constant that the launch divides.
func boundCandidates(p *rules.Pass, o overrun) []boundCandidate {
	const mostParams, mostFactors = 8, 3
	var params []boundCandidate
	likeness := map[string]int{}
	for i, param := range p.Trace.Tree.Params {
		if p.Trace.Params[i].Type.IsInteger() && param.Text != "" && len(params) < mostParams {
			if likeness[param.Text] = likenessToCount(p, o, i); likeness[param.Text] > 0 {
				params = append(params, boundCandidate{param.Text, p.Trace.Params[i].Poly, true})
			}
		}
	}
	slices.SortStableFunc(params, func(a, b boundCandidate) int { return likeness[b.text] - likeness[a.text] })
	var byFactors [mostFactors][]boundCandidate
	var extend func(from int, factors []string, value symbolic.Poly)
	extend = func(from int, factors []string, value symbolic.Poly) {
		for i := from; i < len(params) && len(factors) < mostFactors; i++ {
			longer, product := append(slices.Clip(factors), params[i].text), value.Mul(params[i].value)
			byFactors[len(factors)] = append(byFactors[len(factors)], boundCandidate{strings.Join(longer, " * "), product, true})
			extend(i, longer, product)
		}
	}
	extend(0, nil, symbolic.Int(1))
	candidates := slices.Concat(byFactors[:]...)
	if q, ok := gpu.Coverage(o.launch.Own, p.Trace, o.index); ok && q.Count.Poly.IsConstant() {
		if name := countName(q); name != nil && seesConstant(p, name.Text) && !name.Is(syntax.Number) &&
			!o.launch.Own.Host.Declares(name.Text) {
			candidates = append(candidates, boundCandidate{text: name.Text, value: q.Count.Poly})
		}
	}
	return candidates
}

// likenessToCount ranks a parameter as the count of an index, or a factor of it, since two arguments may be equal by chance.
// It is 0 if nothing but its value speaks for the parameter.
func likenessToCount(p *rules.Pass, o overrun, param int) (likeness int) {
	const sameOrigin, namedAsCount, unused = 4, 2, 1
	name, launch := p.Trace.Tree.Params[param].Text, o.launch.Own
	if param < len(launch.Args) && isComputedAlike(launch.Args[param], launch.Config.Grid[o.index.Axis]) {
		likeness += sameOrigin
	}
	if isCountName(name, o.index.Axis) {
		likeness += namedAsCount
	}
	if !syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], name) {
		likeness += unused
	}
	return likeness
}

// isComputedAlike reports whether two values share an unknown, or a number that is written in one place.
func isComputedAlike(a, b *trace.Value) bool {
	if !a.Poly.IsConstant() {
		return a.Poly.SharesUnknown(b.Poly)
	}
	written := map[*syntax.Node]bool{}
	for part := range a.Parts() {
		written[part.Site.Node] = part.Site.Node != nil
	}
	for part := range b.Parts() {
		if written[part.Site.Node] {
			return true
		}
	}
	return false
}

// countName returns the lone name that a division's own text has for its count, or nil.
func countName(q gpu.Quotient) *syntax.Node {
	if site := gpu.Spelling(q); site.Node.Is(syntax.Name) && site.Node.Scope == "" {
		return site.Node
	}
	return nil
}

// seesConstant reports whether a macro or constant is declared before the kernel.
func seesConstant(p *rules.Pass, name string) bool {
	scope := p.Reader.Scope(p.Symbol.File)
	return !p.Trace.Declares(name) && slices.ContainsFunc(scope.Lookup(p.Reader, name), func(s *decls.Symbol) bool {
		entry, visible := scope.Entry(s.File)
		if s.File == p.Symbol.File {
			entry = s.Offset
		}
		return visible && entry < p.Symbol.Offset &&
			(s.Kind == syntax.Macro || s.Is(syntax.Const) && s.Namespace == p.Symbol.Namespace && s.Owner == "")
	})
}

func offerGuard(p *rules.Pass, finding *rules.Finding, overruns []overrun) {
	var inside, outside, added []string
	var edits []rules.Edit
	var lastDefinition *syntax.Node
	for _, o := range overruns {
		index, definition := indexText(p, o.index)
		bound := boundInKernel(p, o)
		if bound == "" {
			var passing []rules.Edit
			if bound, passing = addCountParameter(p, o, added); bound == "" {
				return
			}
			edits, added = append(edits, passing...), append(added, bound)
		}
		if index == "" {
			return
		}
		edits = append(edits, keepFromWrapping(p, o.index)...)
		if definition != nil && (lastDefinition == nil || definition.Start > lastDefinition.Start) {
			lastDefinition = definition
		}
		inside, outside = append(inside, index+" < "+bound), append(outside, index+" >= "+bound)
	}
	title := "Guard with '" + strings.Join(inside, " && ") + "'"
	if len(added) > 0 {
		title += ", passing the count to the kernel"
	}
	if guards := guardEdits(p, overruns, lastDefinition, strings.Join(inside, " && "), strings.Join(outside, " || ")); guards != nil {
		finding.Offer(title, append(guards, edits...)...)
	}
}

// keepFromWrapping widens the product in an index that is meant to be 64-bit, since a guard cannot stop one that has wrapped.
func keepFromWrapping(p *rules.Pass, index gpu.GlobalIndex) []rules.Edit {
	variable := indexVariable(p, index.Poly)
	if variable == nil || index.Axis > 0 || !variable.Args[0].Type.IsWide() {
		return nil
	}
	value := variable.Args[0]
	if product := narrowProductIn(value.Uncast()); product != nil {
		if _, fits := extent(p, value.Uncast()); !fits {
			return p.WidenFirstFactor(product, p.WideName(value.Type))
		}
	}
	return nil
}

// guardEdits returns early where surplus threads have nothing else to do, and otherwise guards each access alone.
func guardEdits(p *rules.Pass, overruns []overrun, definition *syntax.Node, inside, outside string) (edits []rules.Edit) {
	var statements []*syntax.Node
	neutralWrites, taken := false, map[*syntax.Node]bool{}
	for _, access := range p.Kernel().Subscripts() {
		indexes, _ := gpu.GlobalIndexesIn(access.Args[0].Offset())
		if !slices.ContainsFunc(indexes, func(index gpu.GlobalIndex) bool {
			return slices.ContainsFunc(overruns, func(o overrun) bool { return o.index.Poly.Equal(index.Poly) })
		}) {
			continue
		}
		statement := access.Site.Own().Node.Statement()
		if definition != nil && statement.Start < definition.End {
			return nil
		}
		if len(overrunsOf(p, access)) == 0 {
			neutralWrites = neutralWrites || access.Write && !gpu.IsBoundedAt(access, indexes[0])
		} else if !taken[statement] {
			statements, taken[statement] = append(statements, statement), true
		}
	}
	collective := len(p.Trace.Of(trace.Barrier))+len(p.Trace.Of(trace.Collective)) > 0 ||
		p.TraitsOf(p.Symbol)&(trace.HasBarrier|trace.HasCollective) != 0
	if body := p.Trace.Tree.Body; !collective && !neutralWrites && len(body.Kids) > 0 {
		if definition == nil {
			return []rules.Edit{rules.OnStatement(p.Trace.Site(body.Kids[0]), diag.InsertBefore, "if ("+outside+") return;")}
		}
		return []rules.Edit{rules.OnStatement(p.Trace.Site(definition), diag.InsertAfter, "if ("+outside+") return;")}
	}
	const mostEnclosed = 64
	for _, statement := range statements {
		if len(statements) > mostEnclosed || !onlyStoresToBuffer(p, statement) {
			return nil
		}
		edits = append(edits, rules.OnStatement(p.Trace.Site(statement), diag.Enclose, "if ("+inside+")"))
	}
	return edits
}

// onlyStoresToBuffer reports whether a statement can be left out without other threads noticing.
func onlyStoresToBuffer(p *rules.Pass, statement *syntax.Node) bool {
	stores := false
	for _, e := range p.Trace.Events {
		if e.Site.Node == nil || !statement.Holds(e.Site.Own().Node) {
			continue
		}
		if e.Kind == trace.Barrier || e.Kind == trace.Collective || e.Write && !p.Trace.IsInput(e.Object) && !e.Atomic {
			return false
		}
		stores = stores || e.Write
	}
	return stores && statement.Kind == syntax.Expression && rules.IsPlainStatement(statement)
}

// addCountParameter gives the kernel a count, and passes it at every launch. It needs all of them in sight.
func addCountParameter(p *rules.Pass, o overrun, taken []string) (name string, edits []rules.Edit) {
	launches, complete := p.LaunchesOfKernel()
	tree := p.Trace.Tree
	if !complete || tree.Variadic || len(tree.Params) == 0 || tree.Params[len(tree.Params)-1].Kid(0) != nil {
		return "", nil
	}
	typ := "int"
	for _, launch := range launches {
		q, ok := gpu.Coverage(launch.Own, p.Trace, o.index)
		site, args := launch.Own.Site, launch.Own.Config.WrittenArgs
		if !ok || !site.IsOwn() || len(args) == 0 {
			return "", nil
		}
		text := gpu.SpellAt(launch.Own.Host, q, site.Node)
		if n, known := q.Count.Int(); text == "" && known {
			text = strconv.FormatInt(n, 10)
		} else if text == "" {
			return "", nil
		}
		if name == "" && len(syntax.Names(text)) == 1 && syntax.Names(text)[0] == text &&
			len(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, text)) == 0 {
			name = text
		}
		if count := q.Count.Type; !count.IsInteger() || count.IsWide() {
			typ = "size_t"
		} else if count.IsUnsigned() && typ == "int" {
			typ = "unsigned"
		}
		edits = append(edits, rules.Suffix(site.At(args[len(args)-1]), ", "+text))
	}
	names := []string{name, []string{"n", "rows", "depth"}[o.index.Axis], "count", "element_count"}
	free := slices.IndexFunc(names, func(name string) bool {
		return name != "" && !syntax.HasName(p.Symbol.Text, name) && !slices.Contains(taken, name) &&
			len(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, name)) == 0
	})
	declarations := p.Reader.Everywhere(p.Symbol.Name)
	declarations = slices.DeleteFunc(declarations, func(s *decls.Symbol) bool {
		return s != p.Symbol && !slices.Contains(p.Reader.Scope(s.File).Callables(p.Reader, s.Name), p.Symbol)
	})
	if free < 0 || slices.ContainsFunc(declarations, func(s *decls.Symbol) bool { return s != p.Symbol && s.Kind != syntax.Prototype }) {
		return "", nil
	}
	for _, declaration := range declarations {
		params := declaration.Signature().Params
		if len(params) != len(tree.Params) || params[len(params)-1].Kid(0) != nil {
			return "", nil
		}
		end := params[len(params)-1].Span()
		end.Start = end.End
		edits = append(edits, rules.Edit{At: rules.Anchor{Symbol: declaration, Span: end}, Text: ", " + typ + " " + names[free]})
	}
	return names[free], edits
}
