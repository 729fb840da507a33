package launch

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkStaticGrid reports a static grid that is computed from the arguments of the first call.
func checkStaticGrid(p *rules.Pass, launch *trace.Event) {
	grid, updates := staticShape(launch, 0)
	if grid.Node != nil && len(updates) == 0 && comesFromCount(launch, grid.At(grid.Node.Kid(0))) {
		p.Report(grid, "The grid %s is static, so it keeps the size that the first call's arguments gave it", rules.Quote(grid.Node.Text)).Related(launch.Site, "The launch")
	}
}

// checkStaticBlock reports a static block that every call multiplies, and that nothing sets back.
func checkStaticBlock(p *rules.Pass, launch *trace.Event) {
	block, updates := staticShape(launch, 1)
	axisOf := func(update *syntax.Node) string { return update.Kids[0].Kid(1).OrOpaque().Text }
	for _, growth := range updates {
		undoes := func(other *syntax.Node) bool {
			return other != growth && (axisOf(other) == "" || axisOf(other) == axisOf(growth))
		}
		if growth.Text == "*=" && growth.Statement().Parent == block.Node.Enclosing(syntax.Block) && !slices.ContainsFunc(updates, undoes) {
			p.Report(block.At(growth), "The block %s is static, so each call multiplies it again, until it has more threads than a launch allows", rules.Quote(block.Node.Text)).
				WithSeverity(diag.Warning).Related(block, "It is declared here").Related(launch.Site, "The launch")
		}
	}
}

// staticShape returns the declaration of a launch's grid (0) or block (1) if that is a static local variable, and the assignments to it.
func staticShape(launch *trace.Event, index int) (declared trace.Site, updates []*syntax.Node) {
	site := rules.ConfigSite(launch, index).Written()
	variable := program.Declaration(site)
	if !site.IsOwn() || variable == nil || variable.Type.Flags&syntax.Static == 0 {
		return declared, nil
	}
	for n := range variable.Enclosing(syntax.Block).All() {
		if n.Is(syntax.Assign) && program.Root(n.Kids[0]).IsOp(syntax.Name, variable.Text) {
			updates = append(updates, n)
		}
	}
	return site.At(variable), updates
}

// comesFromCount reports whether an expression is computed from a parameter that the kernel is given too.
func comesFromCount(launch *trace.Event, value trace.Site) bool {
	const deepest = 2
	return program.DerivesFrom(value, deepest, func(part trace.Site) bool {
		isIt := func(arg *syntax.Node) bool { return program.Root(arg).IsOp(syntax.Name, part.Node.Text) }
		return program.IsParam(program.Declaration(part)) && slices.ContainsFunc(launch.Config.WrittenArgs, isIt)
	})
}
