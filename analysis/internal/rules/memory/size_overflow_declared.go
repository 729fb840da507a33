package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkDeclaredSizes reports a 32-bit product that a variable or a cast widens, if its factors are named for what outgrows 32 bits.
// It reads the text, so that it sees into lambdas and needs no call that takes the size.
func checkDeclaredSizes(p *rules.Pass) {
	if p.Symbol.Kind != syntax.Function {
		return
	}
	if !mayWidenProduct(p.Symbol.Text) || p.Trace == nil && !program.IsForGPU(p.Symbol) || style.IsAccessory(p.Reader, p.Symbol.File) {
		return
	}
	body, found := bodyOf(p)
	if !found {
		return
	}
	for n := range body.Node.All() {
		if !n.Is(syntax.Var) && !n.Is(syntax.Cast) || !n.Kid(0).Bare().IsOp(syntax.Binary, "*") || !numberType(p, body, n.Type).IsWide() {
			continue
		}
		product, factors := narrowStartOf(p, body.At(n.Kids[0].Bare()))
		if len(factors) > 1 && model.NamesLargeProduct(factors) {
			p.Report(body.At(product), "%s is computed in 32 bits: on large data it overflows before it is widened to %s", rules.Shown(body.At(product)), n.Type.Name)
		}
	}
}

// mayWidenProduct reports whether a statement names a 64-bit type and then multiplies.
func mayWidenProduct(code string) bool {
	for _, wide := range []string{"size_t", "64_t"} {
		for _, rest, found := strings.Cut(code, wide); found; _, rest, found = strings.Cut(rest, wide) {
			end := strings.IndexAny(rest, ";{,")
			if end < 0 {
				break
			} else if strings.Contains(rest[:end], "*") {
				return true
			}
			rest = rest[end:]
		}
	}
	return false
}

// narrowStartOf returns the part of a chain of multiplications that is made before any factor may have 64 bits, and the names of its variables.
func narrowStartOf(p *rules.Pass, chain trace.Site) (start *syntax.Node, names []string) {
	n := chain.Node.Bare()
	if !n.IsOp(syntax.Binary, "*") {
		if n.Is(syntax.Number) && !strings.ContainsAny(n.Text, "lLzZ.") {
			return n, nil
		} else if name := narrowVariable(p, chain.At(n)); name != "" {
			return n, []string{name}
		}
		return nil, nil
	}
	start, names = narrowStartOf(p, chain.At(n.Kids[0]))
	if start != n.Kids[0].Bare() {
		return start, names
	}
	if right, more := narrowStartOf(p, chain.At(n.Kids[1])); right == n.Kids[1].Bare() {
		return n, slices.Concat(names, more)
	}
	return start, names
}

// narrowVariable returns the name of a variable or a field that is declared with 32 bits, or "".
func narrowVariable(p *rules.Pass, use trace.Site) string {
	variable := program.VariableNamed(p.Reader, use)
	if variable == nil || use.Node.Is(syntax.Cast) || variable.Kid(0).Is(syntax.Number) || !numberType(p, use, variable.Type).IsNarrow() {
		return ""
	}
	return variable.Text
}

func numberType(p *rules.Pass, at trace.Site, written *syntax.Type) *trace.Type {
	if written == nil || written.Pointers > 0 || len(written.Dims) > 0 {
		return nil
	}
	return typeNamed(p, at, written.Name)
}
