package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkDirectUses finds the host's read of a device variable after a launch, and its assignment to one before a launch.
// Either reaches only the host's stand-in, which some code does use as the host's side of a copy.
func checkDirectUses(p *rules.Pass) {
	launches := p.Trace.Of(trace.Launch)
	if len(launches) == 0 || p.Symbol.Is(syntax.Device) {
		return
	}
	first, last := launches[0].Site.Own().Node, launches[len(launches)-1].Site.Own().Node
	for _, declared := range p.Trace.DeviceVariables {
		name := declared.Node.Text
		isOnlyOne := len(p.Trace.Frame.Scope.Lookup(p.Reader, name)) == 1
		if !isOnlyOne || !isDeviceVariable(declared.Frame.Symbol) || declared.Node.Type.Flags&syntax.Const != 0 {
			continue
		}
		uses := slices.DeleteFunc(slices.Clone(mentionsOf.Of(p).Named(name)), func(n *syntax.Node) bool {
			isField := n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n
			isLocal := n.Is(syntax.Var) || program.Declaration(p.Trace.Site(n)) != nil
			return isField || isLocal || n.Enclosing(syntax.Lambda) != nil
		})
		assigned := slices.IndexFunc(uses, isAssignedTo)
		read := slices.IndexFunc(uses, func(n *syntax.Node) bool { return n.Start > first.End && isReadAsNumber(n, declared.Node) })
		var finding *rules.Finding
		switch {
		case assigned < 0 && read < 0, isCopiedToItself(p, name):
			continue
		case assigned >= 0 && uses[assigned].End < last.Start:
			finding = p.Report(p.Trace.Site(uses[assigned]), "%s is a device variable, and this sets only the host's stand-in for it: use cudaMemcpyToSymbol", rules.Quote(name))
		case assigned < 0 && isChangedOnDevice(p, name):
			finding = p.Report(p.Trace.Site(uses[read]), "%s is a device variable, and this reads only the host's stand-in for it: use cudaMemcpyFromSymbol", rules.Quote(name))
		default:
			continue
		}
		finding.Related(declared, "It is declared here").WithSeverity(diag.Warning)
	}
}

// isCopiedToItself reports whether some call in the file names a variable in its first two arguments, as a copy between it and its stand-in does.
func isCopiedToItself(p *rules.Pass, variable string) bool {
	namesItTwice := func(call *syntax.Node) bool {
		return call.Is(syntax.Call) && program.Root(call.Kid(1)).IsOp(syntax.Name, variable) && program.Root(call.Kid(2)).IsOp(syntax.Name, variable)
	}
	return slices.ContainsFunc(p.Reader.Mentioning(variable, p.Symbol.File), func(user *decls.Symbol) bool {
		return !user.Is(syntax.Global|syntax.Device) && p.Reader.Tree(user).Body.Any(namesItTwice)
	})
}

// isAssignedTo recognises the variable in an assignment to it, to an element or to a field, and in the target of a memcpy or memset.
func isAssignedTo(name *syntax.Node) bool {
	part := program.WholeElement(name)
	for part.Parent.IsOp(syntax.Field, ".") && part.Parent.Kids[0] == part {
		part = program.WholeElement(part.Parent)
	}
	if call := callGiven(part); call != nil && call.Kids[1].Holds(part) {
		return call.Callee().Text == "memcpy" || call.Callee().Text == "memset"
	}
	return part.Parent.Is(syntax.Assign) && part.Parent.Kids[0] == part
}

// isReadAsNumber recognises a variable or its element that is computed with, returned, copied or printed.
func isReadAsNumber(name, declaration *syntax.Node) bool {
	element := program.WholeElement(name)
	user := element.Outer().Parent
	if isAddress := len(declaration.Type.Dims) > 0 && element == name; isAddress || name.Enclosing(syntax.Sizeof) != nil {
		return false
	} else if callee := user.Callee(); callee != nil {
		return callee.Text == "printf"
	}
	return user.Is(syntax.Binary) || user.Is(syntax.Return) || user.Is(syntax.If) || user.Is(syntax.Assign) || user.Is(syntax.Var)
}

// isChangedOnDevice reports whether a kernel that the function launches writes a variable.
func isChangedOnDevice(p *rules.Pass, variable string) bool {
	writesIt := func(access *trace.Event) bool {
		return access.Write && access.Object.Site.Node.IsOp(syntax.Var, variable)
	}
	return slices.ContainsFunc(p.Trace.Of(trace.Launch), func(launch *trace.Event) bool {
		kernel := p.KernelOf(launch)
		return kernel != nil && slices.ContainsFunc(kernel.Of(trace.Access), writesIt)
	})
}
