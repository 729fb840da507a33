package torch

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var cachedStream = &rules.Rule{
	ID: "cached-stream", Summary: "PyTorch's current stream is asked for once and kept for later calls",
	Severity: diag.Warning, Fixable: true,
	OnDeclaration: func(p *rules.Pass) {
		if p.Symbol.Kind != syntax.Function {
			return
		}
		if !slices.ContainsFunc(model.CurrentStreamGetters, p.Symbol.RefersTo) {
			return
		}
		tree := p.Reader.Tree(p.Symbol)
		for node := range tree.Body.All() {
			switch {
			case node.Is(syntax.Var) && isStatic(node) && rules.IsCurrentStream(node.Kid(0)) && !isRenewed(tree, node):
				reportCached(p, rules.SiteIn(p.Symbol, node), node.Text).Offer("Ask for the stream in every call", dropStatic(p.Symbol, node)...)
			case node.IsOp(syntax.Assign, "=") && rules.IsCurrentStream(node.Kids[1]) && isSetOnce(p, tree, node):
				reportCached(p, rules.SiteIn(p.Symbol, node), node.Kids[0].Text)
			}
		}
	},
	OnFunction: func(p *rules.Pass) {
		for _, global := range cachedGlobals(p.Reader, p.Symbol.File) {
			reportCachedGlobal(p, global)
		}
	},
}

func reportCached(p *rules.Pass, site trace.Site, name string) *rules.Finding {
	return p.Report(site, "%s keeps the stream that was current when it was first set: a later call under another stream or device "+
		"is not ordered with the work on its tensors", rules.Quote(name))
}

func isStatic(variable *syntax.Node) bool {
	return variable.Type != nil && variable.Type.Flags&syntax.Static != 0
}

// isRenewed reports whether a variable is assigned again, or serves to notice that the stream has changed.
func isRenewed(tree *syntax.Tree, variable *syntax.Node) bool {
	return slices.ContainsFunc(usesOf(tree, variable.Text), func(use *syntax.Node) bool {
		return use.Parent.Is(syntax.Binary) || use.Parent.Is(syntax.Assign) && use.Parent.Kids[0] == use
	})
}

// isSetOnce recognises "if (!stream) stream = ...;" for a static or global variable.
func isSetOnce(p *rules.Pass, tree *syntax.Tree, assignment *syntax.Node) bool {
	target, branch := assignment.Kids[0], assignment.Enclosing(syntax.If)
	if !target.Is(syntax.Name) || branch == nil || !branch.Kids[1].Holds(assignment) {
		return false
	}
	test := branch.Kids[0].Bare()
	comparesWithNull := test.IsOp(syntax.Binary, "==") && slices.Contains([]string{"0", "nullptr", "NULL"}, rules.SiteIn(p.Symbol, test.Kids[1]).Text())
	if !comparesWithNull && !test.IsOp(syntax.Unary, "!") || !test.Kids[0].IsOp(syntax.Name, target.Text) {
		return false
	}
	isTarget := func(node *syntax.Node) bool { return node.IsOp(syntax.Var, target.Text) }
	for node := range tree.Body.All() {
		if isTarget(node) {
			return isStatic(node)
		}
	}
	return !slices.ContainsFunc(tree.Params, isTarget) && globalNamed(p, target.Text) != nil
}

func globalNamed(p *rules.Pass, name string) *decls.Symbol {
	found := p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, name)
	if len(found) != 1 || found[0].Kind != syntax.Variable || found[0].Owner != "" {
		return nil
	}
	return found[0]
}

// cachedGlobals returns the globals of a file that get the current stream when the library is loaded.
func cachedGlobals(r *decls.Reader, file *decls.File) (globals []*decls.Symbol) {
	type key struct{}
	all := r.Shared(key{}).Get(r, func(r *decls.Reader) any {
		var all []*decls.Symbol
		for _, getter := range model.CurrentStreamGetters {
			all = append(all, slices.DeleteFunc(r.Referrers(getter), func(s *decls.Symbol) bool { return s.Kind != syntax.Variable || s.Owner != "" })...)
		}
		return all
	}).([]*decls.Symbol)
	return slices.DeleteFunc(slices.Clone(all), func(s *decls.Symbol) bool { return s.File != file })
}

// reportCachedGlobal reports the first use of such a global.
func reportCachedGlobal(p *rules.Pass, global *decls.Symbol) {
	name, uses := global.Name, usesOf(p.Trace.Tree, global.Name)
	if len(uses) == 0 || p.Trace.Declares(name) || program.InitialValue(p.Reader.Tree(global).Variable(name)).Is(syntax.Lambda) {
		return
	}
	var first *decls.Symbol
	for _, user := range p.Reader.Mentioning(name, global.File) {
		if user.Kind != syntax.Function {
			continue
		}
		if isRenewed(p.Reader.Tree(user), uses[0]) {
			return
		}
		if first == nil && p.TraitsOf(user)&trace.UsesCUDA != 0 && !p.OutlineOf(user).Declares(name) {
			first = user
		}
	}
	if first == p.Symbol {
		reportCached(p, p.Trace.Site(uses[0]), name).RelatedAt(rules.NameOf(global), "It is set here, when the library is loaded")
	}
}

func dropStatic(function *decls.Symbol, variable *syntax.Node) []rules.Edit {
	const keyword = "static "
	declaration := rules.SiteIn(function, variable.Parent)
	text := declaration.Text()
	// A reference to it may outlive the call.
	mayBeKept := strings.Contains(function.Text[:function.NameAt], "&") || strings.Contains(function.Text, "&"+variable.Text)
	if len(variable.Parent.Kids) != 1 || !strings.HasPrefix(text, keyword) || syntax.HasName(text, "thread_local") || mayBeKept {
		return nil
	}
	return []rules.Edit{rules.ReplaceSpan(declaration, declaration.Node.Start, declaration.Node.Start+int32(len(keyword)), "")}
}
