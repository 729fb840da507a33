package memory

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var uninitializedBuffer = &rules.Rule{
	ID: "uninitialized-buffer", Summary: "Device or shared memory is read, or added to, before anything writes it",
	Severity: diag.Warning, Fixable: true,
	OnDeclaration: whereUntraced(checkUntracedVariables),
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			checkVariables(p, p.Trace.Site(p.Trace.Tree.Body), checkSharedMemory(p))
			return
		}
		checkParameterStructs(p)
		checkUntracedVariables(p)
		reported := checkFreshContainers(p)
		for call := range p.Trace.Doing(model.Allocates) {
			if call.Object != nil && call.Object.Space == model.DeviceMemory && checkFreshMemory(p, call) {
				reported = append(reported, call.Site.Own().Node)
			}
		}
		checkFirstUpdates(p, reported)
		if len(reported) == 0 { // or a member that the function allocates would be reported twice
			checkUnsetMembers(p)
		}
	},
}

// holdsNumbers is false of classes, whose methods may write them unseen.
func holdsNumbers(element *trace.Type) bool {
	return element != nil && !element.IsPointer() && trace.BuiltinTypes[element.Name] != nil
}

func verbOfFirst(read program.FirstRead) string {
	if read.Updates {
		return "updates"
	}
	return "reads"
}

// checkSharedMemory returns the declarations that it has reported.
func checkSharedMemory(p *rules.Pass) (reported []*syntax.Node) {
	var seen []*trace.Object
	for _, access := range p.Trace.Of(trace.Access) {
		object := access.Object
		if object.Space != model.SharedMemory || slices.Contains(seen, object) {
			continue
		}
		seen = append(seen, object)
		if p.IsKernel() && access.Write {
			checkSpareSlots(p, object)
			checkSetInOneBlock(p, object)
		}
		// What a device function declares keeps its contents from an earlier call.
		if access.Write && !access.Atomic || !object.Site.IsOwn() || !holdsNumbers(object.Element) || !p.IsKernel() {
			continue
		}
		if read, found := program.FirstReadOf(p.Trace, object); found && isFirstMention(p, object.Site.Node, read.Site.Own().Node) {
			p.Report(read.Site, "The kernel %s %s before anything writes it, and shared memory does not start at zero: set it first, then __syncthreads()",
				verbOfFirst(read), rules.Quote(object.Site.Node.Text)).Related(object.Site, "It is declared here")
			reported = append(reported, object.Site.Node)
		}
	}
	return reported
}

// isFirstMention reports whether no text between a declaration and a use names the variable, not even code that an #if leaves out.
func isFirstMention(p *rules.Pass, declaration, use *syntax.Node) bool {
	start := use.Statement().Start
	return declaration.End <= start && !syntax.HasName(p.Symbol.Text[declaration.End:start], declaration.Text)
}

// checkFreshMemory reports whether it has found the first use of an allocation to be a read.
func checkFreshMemory(p *rules.Pass, allocation *trace.Event) bool {
	launch := program.FirstUseOf(p.Trace, allocation)
	if launch == nil || launch.Kind != trace.Launch || rules.WithinOneCallee(allocation.Site, launch.Site) {
		return false
	}
	isIt := func(v *trace.Value) bool { return v.Object == allocation.Object }
	i := slices.IndexFunc(launch.Args, isIt)
	if i < 0 || slices.ContainsFunc(launch.Args[i+1:], isIt) || !holdsNumbers(launch.Args[i].Type.Element()) {
		return false
	}
	kernel, binding := p.KernelOf(launch), program.Binding{Event: launch, Host: p.Trace}
	if kernel == nil || i >= len(kernel.Params) || kernel.Params[i].Object == nil {
		return false
	}
	read, found := program.FirstReadOf(kernel, kernel.Params[i].Object)
	if !found {
		checkBorder(p, allocation, launch, kernel, kernel.Params[i].Object)
	}
	if !found || !isMade(binding, kernel, read) || mayFollowALaterPass(allocation, launch, read) || !isResultUsed(p, allocation, launch, read) {
		return false
	}
	site := rules.LaunchArgSite(launch, i)
	finding := p.Report(site, "%s %s %s, but nothing has written it since its allocation %s, and new device memory is not zeroed",
		rules.LaunchName(launch), verbOfFirst(read), rules.Shown(site), rules.OnLine).
		Related(allocation.Site, "It is allocated here").Related(read.Site, "The kernel uses it here").Related(site, "It is passed here")
	if isSum(read) {
		finding.Offer("Set it to zero", clearAfter(p, allocation, launch)...)
	}
	return true
}

// isMade reports whether a launch comes to a read, and cares for its value.
func isMade(launch program.Binding, kernel *trace.Trace, read program.FirstRead) bool {
	if read.Atomic {
		// Data decides which threads count or append, and some usually do.
		return launch.Ensures(kernel, apartFromData(read.Guard))
	}
	// "alpha * x + beta * y" with a beta of zero is a common way to ignore y.
	isZeroFactor := func(v *trace.Value) bool { return v.IsReal && v.Number == 0 || v.Type.IsFloat() && v.Poly.Is(0) }
	return launch.Ensures(kernel, read.Guard) && !slices.ContainsFunc(launch.Args, isZeroFactor)
}

// apartFromData returns the conditions of a guard that do not depend on what memory holds.
func apartFromData(guard *trace.Guard) *trace.Guard {
	return guard.Rebased(nil, nil, func(g *trace.Guard) bool { return !g.Condition.Poly.Has(symbolic.Data | symbolic.Scattered) })
}

// mayFollowALaterPass reports whether a loop may put a read off until an earlier pass has written the memory.
func mayFollowALaterPass(allocation, launch *trace.Event, read program.FirstRead) bool {
	for loop := launch.Loop; loop != nil && !loop.Holds(allocation); loop = loop.Outer {
		for g := range launch.Guard.Since(loop.Guard) {
			if !g.IsLoop() && g.Exit != trace.ByStop {
				return true
			}
		}
		if !read.Updates && slices.ContainsFunc(launch.Args, func(v *trace.Value) bool { return loop.Changes(v.Poly) }) {
			return true
		}
	}
	return false
}

// isResultUsed is false of a benchmark, which never fetches what its kernel computes, and of a warm-up, after which the memory is set.
func isResultUsed(p *rules.Pass, allocation, launch *trace.Event, read program.FirstRead) bool {
	points := func(v *trace.Value) bool { return v != nil && v.Object == allocation.Object }
	sets := func(e *trace.Event) bool { return e.Kind == trace.API && !frees(e) && points(e.Arg(e.Effect.Pointer)) }
	// These are the arguments of each launch that the value may have reached.
	affected := []*trace.Value{{Object: allocation.Object}}
	isAffected := func(v *trace.Value) bool {
		return v.Space() == model.DeviceMemory && slices.ContainsFunc(affected, func(other *trace.Value) bool { return other.Object == v.Object })
	}
	if !read.Updates {
		affected = append(affected, launch.Args...)
	}
	for e := range p.Trace.Until(launch, sets) {
		mayRead := e.Kind == trace.Call && !e.Followed && !model.LooksLikeRelease(e.Name)
		switch passesOn := e.Kind == trace.Return || mayRead && p.Symbol.Name != "main"; {
		case e.Does(model.Copies) && isAffected(e.Arg(e.Effect.Source)):
			return true
		case read.Updates && passesOn && slices.ContainsFunc(e.Args, points):
			return true
		case e.Kind == trace.Launch && e.Name != launch.Name && slices.ContainsFunc(e.Args, isAffected):
			affected = append(affected, e.Args...)
		}
	}
	return false
}

// isSum reports whether zero is the right start for an update, as it is not for a minimum or a product.
func isSum(read program.FirstRead) bool {
	node := read.Site.Node
	if callee := node.Callee(); read.Atomic && callee != nil {
		return model.Lookup(callee.Text).Is(model.Sums)
	}
	return read.Updates && node.Outer().Parent.IsOp(syntax.Assign, "+=")
}

// clearAfter zeroes an allocation straight after it is made, unless a stream would not wait for that.
func clearAfter(p *rules.Pass, allocation, launch *trace.Event) []rules.Edit {
	if !allocation.Site.IsOwn() || allocation.Effect.Bytes == 0 || allocation.Effect.Async || rules.UsesStream(launch) {
		return nil
	}
	address, bytes := allocation.ArgSite(allocation.Effect.Pointer).Node.Uncast(), allocation.ArgSite(allocation.Effect.Bytes)
	statement := allocation.Site.Node.Statement()
	isChecked := allocation.Discarded || statement.Kid(0).Is(syntax.Call)
	if !address.IsOp(syntax.Unary, "&") || rules.HasEffects(bytes.Node) || !statement.Is(syntax.Expression) || !isChecked {
		return nil
	}
	text, needs, ok := p.CheckedStatement(statement, "cudaMemset("+bytes.At(address.Kids[0]).Text()+", 0, "+bytes.Text()+")")
	if !ok {
		return nil
	}
	return append([]rules.Edit{rules.OnStatement(bytes.At(statement), diag.InsertAfter, text)}, needs...)
}
