package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkDeviceLambdas finds the host addresses that a lambda takes to the device: 'this', and pointers into a container.
func checkDeviceLambdas(p *rules.Pass) {
	for _, site := range deviceLambdas.Of(p) {
		lambda := site.Node
		captures := program.Captures(p.Symbol, lambda)
		takesThis := p.Symbol.Owner != "" && !slices.Contains(captures, "*this") && (slices.Contains(captures, "=") || slices.Contains(captures, "this"))
		for n := range lambda.Kids[0].All() {
			isPartOfOther := n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n && !n.Parent.Kids[0].IsOp(syntax.Name, "this")
			if !n.Is(syntax.Name) || n.Scope != "" || isPartOfOther || n.Enclosing(syntax.Sizeof) != nil || isNamedInHead(p, lambda, n.Text) {
				continue
			}
			if use := site.At(n); checkCapturedPointer(p, use, lambda) || takesThis && checkCapturedMember(p, use) {
				break
			}
		}
	}
}

// isNamedInHead reports whether a lambda may have a name of its own, as a parameter or from a capture with a value.
func isNamedInHead(p *rules.Pass, lambda *syntax.Node, name string) bool {
	return syntax.HasName(p.Symbol.Text[lambda.Start:lambda.Kids[0].Start], name) && !slices.Contains(program.Captures(p.Symbol, lambda), name)
}

func checkCapturedPointer(p *rules.Pass, use trace.Site, lambda *syntax.Node) bool {
	isDereferenced := use.Node.Parent.Is(syntax.Index) && use.Node.Parent.Kids[0] == use.Node || use.Node.Parent.IsOp(syntax.Unary, "*")
	if !isDereferenced || lambda.Holds(program.Declaration(use)) {
		return false
	}
	container := containerBehind(p, use)
	if !container.space.IsPageable() || p.TraitsOf(p.Symbol)&trace.Registers != 0 {
		return false
	}
	p.Report(use, "This lambda runs on the device, but %s points into %s, which is host memory, %s: it fails with an illegal address",
		rules.Shown(use), rules.Quote(container.name), unreachable)
	return true
}

func checkCapturedMember(p *rules.Pass, use trace.Site) bool {
	member, name, _ := program.MemberNamed(p.Reader, use)
	if member == nil || member.Owner != p.Symbol.Owner || member.Is(syntax.Static) || mayLieOnDevice(p) {
		return false
	}
	// A name that the function declares in a way that the tree lacks, as in a structured binding, is not the member.
	if syntax.HasName(p.Symbol.Text[:use.Node.Start], name) && mentionsOf.Of(p).HasUnparsed(name) {
		return false
	}
	p.Report(use, "This lambda runs on the device, but it reads the member %s through 'this', which points to host memory, %s: copy the member to a local variable",
		rules.Quote(name), unreachable)
	return true
}

// mayLieOnDevice reports whether the method's class shows a way to put its objects in managed memory.
func mayLieOnDevice(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, p.Symbol.Owner), func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return s.Kind == syntax.Record && slices.ContainsFunc(syntax.Names(s.Text), func(word string) bool { return word == "managed" || word == "Managed" })
	}) || allocatesManaged(p, p.Reader.Mentioning(p.Symbol.Owner, p.Symbol.File))
}
