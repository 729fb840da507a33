package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkResultsOfHelpers finds the memory that a helper allocates only to return it, and that its caller then drops.
func checkResultsOfHelpers(p *rules.Pass) {
	if p.Trace == nil || p.Trace.Device {
		return
	}
	for call := range p.Own(trace.Call) {
		variable := variableOf(receiverOf(call.Site))
		isHeld := call.Site.IsOwn() && isOwnVariable(variable) && (variable.Type.Pointers > 0 || variable.Type.Name == "auto")
		if !isHeld || call.Callee == nil || isAllocator(call.Name) || call.Site.Node.Kid(1).Uncast().IsOp(syntax.Unary, "&") {
			continue
		}
		releaser := releaserOfResult(p, call.Callee)
		if releaser == "" {
			continue
		}
		if isNeverHandedOn(p, variable, program.Loan{Name: variable.Text}) {
			p.Report(call.Site, "%s gets new memory from %s, and is neither given to '%s' nor handed on: that is lost each time this runs",
				rules.Quote(variable.Text), rules.Quote(call.Name), releaser)
		}
	}
}

// releaserOfResult names the function that must be given a helper's result, if that is always memory fresh from an allocator of the project.
func releaserOfResult(p *rules.Pass, helper *decls.Symbol) string {
	if result := helper.Signature().Result; helper.Kind != syntax.Function || result == nil || result.Pointers == 0 {
		return ""
	}
	if p.Reader.UseBody(helper); !slices.ContainsFunc(helper.Refs, isAllocator) {
		return ""
	}
	body := p.BodyOf(helper)
	for n := range body.Node.All() {
		if !n.Is(syntax.Call) || n.Callee() == nil || !isAllocator(n.Callee().Text) || n.Statement().Parent != body.Node {
			continue
		}
		owner, found := ownerFilledBy(p, body.At(n))
		if found && !owner.target.Node.Is(syntax.Field) && isOnlyReturned(p, helper, owner.variable, program.Loan{Name: owner.variable.Text, Maker: owner.allocator()}) {
			return releaserOf(p, owner.call)
		}
	}
	return ""
}

// isOnlyReturned reports whether a function ends by returning a variable, and hands it on in no other way.
func isOnlyReturned(p *rules.Pass, function *decls.Symbol, variable *syntax.Node, loan program.Loan) bool {
	body := p.Reader.Tree(function).Body
	handOvers, complete := program.HandOvers(p.Reader, program.IndexNames(function, body), variable, loan)
	return complete && len(handOvers) == 1 && handOvers[0].Parent.Is(syntax.Return) && handOvers[0].Parent.Parent == body
}
