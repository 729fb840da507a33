package launch

import (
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

// respelled returns a comparison in which what is spelled alike is one unknown. Two calls of a method that is not followed
// give different ones, and so do "image.rows()" on the host and "image.rows" in a kernel that is given the image.
// The size of a warp, which may be known on one side only, is the usual one.
func (w work) respelled(c comparison, blocks *trace.Value) comparison {
	texts, warpSizes := map[uint64]string{}, map[uint64]bool{trace.WarpSize.Atom().Hash(): true}
	if q, divides := gpu.QuotientOf(blocks); divides && q.Count.Poly.Atom() != nil {
		if count := countSite(q); count.Node.Uncast().Is(syntax.Call) || count.Node.Uncast().Is(syntax.Field) {
			texts[q.Count.Poly.Atom().Hash()] = count.At(count.Node.Uncast()).Text()
		}
	}
	for _, v := range append([]*trace.Value{blocks}, w.Args...) {
		for part := range v.Parts() {
			written := part.Site.Written()
			own, atom := written.Own(), part.Poly.Atom()
			if atom != nil && own.Node.Is(syntax.Name) && model.NamesWarpSize(own.Node.Text) {
				warpSizes[atom.Hash()] = true
			}
			isGetter := own.Node.Is(syntax.Call) && len(own.Node.Args()) == 0
			isRead := own.Node.Is(syntax.Call) || own.Node.Is(syntax.Index) || own.Node.Is(syntax.Field)
			if atom != nil && part.Op != trace.OpCast && (isGetter || isRead && written.IsOwn() && isUnknown(atom)) && texts[atom.Hash()] == "" {
				texts[atom.Hash()] = own.Text()
			}
		}
	}
	for part := range w.bound.Source.Parts() {
		if arg, member := w.argumentBehind(part); member != "" {
			if atom := w.Resolve(w.kernel, part.Poly).Atom(); atom != nil && texts[atom.Hash()] == "" {
				texts[atom.Hash()] = arg.Text() + member
			}
		}
	}
	for _, p := range []*symbolic.Poly{&c.blocks, &c.count, &c.threads, &c.index, &c.end} {
		*p = p.Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) {
			if warpSizes[a.Hash()] {
				return symbolic.Int(model.WarpSize), true
			}
			text, isSpelled := texts[a.Hash()]
			return symbolic.Unknown(symbolic.HashText(0, plainSpelling(text)), 0), isSpelled
		})
	}
	return c
}

// countSite returns where a function writes the count that it divides, also as the argument of a macro.
func countSite(q gpu.Quotient) trace.Site {
	if site := gpu.Spelling(q); site.Node != nil {
		return site
	} else if site = q.Count.Uncast().Site.Written(); site.IsOwn() {
		return site
	}
	// A member has no site of its own.
	if macro, member := q.Division.Site.Own(), q.Count.Poly.Atom(); member != nil && rules.IsMacroCall(macro.Node) {
		if first := macro.At(macro.Node.Kid(1)); isField(member) && strings.HasSuffix("."+plainSpelling(first.Text()), member.Op()) {
			return first
		}
	}
	return trace.Site{}
}

// argumentBehind returns the argument of the launch that a value of the kernel is, and the text that picks a part of it, as ".rows" does.
func (w work) argumentBehind(v *trace.Value) (arg trace.Site, member string) {
	position := -1
	if own := v.Site.Own(); own.Node.Is(syntax.Call) || own.Node.Is(syntax.Index) {
		if root := program.Root(own.Node); root != nil && root.Start == own.Node.Start {
			position = slices.IndexFunc(w.kernel.Tree.Params, func(param *syntax.Node) bool { return param.Text == root.Text })
			member = strings.TrimPrefix(own.Text(), root.Text)
		}
	} else if atom := v.Poly.Atom(); atom != nil {
		if input, isInput := w.kernel.Inputs[atom.Hash()]; isInput && input.Template == "" {
			position, member = input.Param, strings.Join(append([]string{""}, input.Path...), ".")
		}
	}
	if position < 0 || position >= len(w.Args) || rules.LaunchArgSite(w.Event, position) == w.Site {
		return trace.Site{}, ""
	}
	return rules.LaunchArgSite(w.Event, position).Written(), member
}

var plainAccess = strings.NewReplacer("this->", "", "->", ".", "()", "")

func plainSpelling(text string) string {
	return plainAccess.Replace(strings.TrimPrefix(strings.Join(strings.Fields(text), ""), "*"))
}

// isSpelledAlike compares two counts of a function by the text of their origins.
func isSpelledAlike(p *rules.Pass, a, b trace.Site) bool {
	a, b = originOf(p, a), originOf(p, b)
	return a.Node != nil && b.Node != nil && plainSpelling(a.Text()) == plainSpelling(b.Text())
}

// originOf returns an expression without its casts, and for a variable that keeps its first value, that.
func originOf(p *rules.Pass, site trace.Site) trace.Site {
	if site = site.Written(); !site.IsOwn() {
		return trace.Site{}
	}
	node := site.Node.Uncast()
	for node.Is(syntax.Name) {
		declared := program.Declaration(site.At(node))
		if declared.Kid(0) == nil || declared.Parent == nil || declared.End > node.Start || changedNames.Of(p)[node.Text] {
			break
		}
		node = declared.Kids[0].Uncast()
	}
	return site.At(node)
}

// changedNames are the variables that a function assigns, steps or takes the address of.
var changedNames = rules.Fact[map[string]bool]{Compute: func(p *rules.Pass) map[string]bool {
	changed := map[string]bool{}
	for node := range p.Trace.Tree.Body.All() {
		changes := node.Is(syntax.Assign) || node.Text == "++" || node.Text == "--" || node.IsOp(syntax.Unary, "&")
		if changes && node.Kid(0).Bare().Is(syntax.Name) {
			changed[node.Kids[0].Bare().Text] = true
		}
	}
	return changed
}}
