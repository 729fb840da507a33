package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// releaserOf names the counterpart of the allocator that is called, if one is declared beside the allocator or is used.
func releaserOf(p *rules.Pass, call trace.Site) string {
	scope, method, name := call.Frame.Scope, call.Node.Kids[0].Bare(), call.Node.Callee().Text
	if model.StatusOf(name) != model.NoFamily {
		return model.Lookup(name).Space.Releaser()
	}
	if arena := program.Declaration(call.At(method.Kid(0))); method.IsOp(syntax.Field, ".") && isOwnVariable(arena) {
		return "" // a local pool may release everything as it ends
	}
	if pool := poolOf(call); pool != "" && strings.Contains(p.Symbol.Text, pool+method.Text+"reset(") {
		return ""
	}
	allocators, releasers := scope.Lookup(p.Reader, name), model.ReleasersOf(name)
	isBesideAllocator := func(releaser *decls.Symbol) bool {
		return slices.ContainsFunc(allocators, func(allocator *decls.Symbol) bool {
			isCalledAsMethod := method.Is(syntax.Field) || allocator.Is(syntax.Static) && allocator.Owner != ""
			return allocator.File == releaser.File && allocator.Owner == releaser.Owner && (allocator.Owner != "") == isCalledAsMethod
		})
	}
	// An arena is an object, or returns its memory.
	fillsAddress := method.Is(syntax.Name) && call.Node.Kid(1).Uncast().IsOp(syntax.Unary, "&")
	class := classOfReceiver(p, call.At(method))
	isOfClass := func(s *decls.Symbol) bool { return class != "" && s.Owner == class }
	for _, isKnown := range []func(string) bool{
		func(name string) bool { return slices.ContainsFunc(scope.Lookup(p.Reader, name), isOfClass) },
		func(name string) bool { return slices.ContainsFunc(scope.Lookup(p.Reader, name), isBesideAllocator) },
		func(name string) bool { return name != "free" && len(p.Reader.Mentioning(name, p.Symbol.File)) > 0 },
		func(name string) bool {
			return name != "free" && len(allocators) == 0 && (p.Reader.CountReferrers(name) > 0 || fillsAddress)
		},
	} {
		if i := slices.IndexFunc(releasers, isKnown); i >= 0 {
			return releasers[i]
		}
	}
	return ""
}

// releaserOfLike names the function that frees another local pointer which the same allocator of the project fills, or is "".
func (l life) releaserOfLike() string {
	for _, other := range localOwners.Of(l.Pass) {
		if l.isOfToolkit() || other.allocator() != l.allocator() || poolOf(other.call) != poolOf(l.call) {
			continue
		}
		for _, use := range mentionsOf.Of(l.Pass).Of(other.variable) {
			if isReleased(use) && model.StatusOf(callGiven(use).Callee().Text) != model.NoFamily {
				return callGiven(use).Callee().Text
			}
		}
	}
	return ""
}

// classOfReceiver names the class of the variable, or of the function's result, whose method is called, or is "".
func classOfReceiver(p *rules.Pass, method trace.Site) string {
	if !method.Node.Is(syntax.Field) {
		return ""
	}
	object := method.Node.Kids[0].Bare()
	if variable := program.Declaration(method.At(object)); variable != nil {
		return variable.Type.Name
	} else if object.Callee() == nil {
		return ""
	}
	for _, getter := range method.Frame.Scope.Callables(p.Reader, object.Callee().Text) {
		if getter.Kind != syntax.Macro && getter.Signature().Result != nil {
			return getter.Signature().Result.Name
		}
	}
	return ""
}

// isAssertedNull reports whether the next thing said of a variable after its allocation is an assertion that it got no memory.
func isAssertedNull(allocation trace.Site, variable string) bool {
	allocation = allocation.Own()
	isNull := func(n *syntax.Node) bool {
		return slices.Contains([]string{"nullptr", "NULL", "0"}, allocation.At(n.Uncast()).Text())
	}
	for n := range allocation.Frame.Tree.Body.All() {
		if !n.IsOp(syntax.Name, variable) || n.Start < allocation.Node.End {
			continue
		}
		test := n.Outer().Parent
		if callee := test.Callee(); callee != nil {
			return strings.HasSuffix(callee.Text, "_EQ") && model.Affirms(callee.Text) && slices.ContainsFunc(test.Args(), isNull)
		}
		saysNull := test.IsOp(syntax.Unary, "!") || test.IsOp(syntax.Binary, "==") && slices.ContainsFunc(test.Kids, isNull)
		callee := test.Outer().Parent.Callee()
		return saysNull && callee != nil && model.Affirms(callee.Text)
	}
	return false
}
