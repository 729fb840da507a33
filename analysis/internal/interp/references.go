package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// launchArguments evaluates a launch's arguments. The host does not read one that the kernel takes by reference,
// but passes its address, which referred holds.
func (m *interpreter) launchArguments(launch *syntax.Node) (values, referred []*trace.Value) {
	var kernels []*decls.Symbol
	if callee := launch.Callee(); callee != nil {
		kernels = m.callables(callee.Text)
	}
	nodes := launch.Args()
	args := arguments{places: make([]place, 0, len(nodes)), values: make([]*trace.Value, 0, len(nodes))}
	for i, n := range nodes {
		binds := func(kernel *decls.Symbol) bool {
			// The host function that makes a launch often shares its kernel's name.
			return kernel.Kind != syntax.Macro && isReference(kernel, len(args.values)) && Qualifiers(m.reader, kernel)&syntax.Global != 0
		}
		isSpread := n.Is(syntax.Name) && len(m.frame.MacroArgs[n.Text].Nodes) > 1
		if isSpread || !slices.ContainsFunc(kernels, binds) {
			m.addArguments(&args, nodes[i:i+1])
			continue
		}
		p := m.place(n)
		m.quietly(func() { args.values = append(args.values, m.load(p, n)) })
		referred = append(referred, make([]*trace.Value, len(args.values)-len(referred))...)
		referred[len(referred)-1] = m.addressOf(p, n)
	}
	return args.values, referred
}

// returnedPlace evaluates a call that is assigned to. The element that the callee seems to read last is the one that it refers to.
func (m *interpreter) returnedPlace(call *syntax.Node) place {
	v := m.eval(call)
	if v.Op != trace.OpLoad || len(v.Args) == 0 {
		return valuePlace(v)
	}
	m.unread(v)
	return place{address: v.Args[0], typ: v.Type}
}

// unread notes that what has just been loaded may only be bound or converted.
func (m *interpreter) unread(loaded *trace.Value) {
	const latest = 16
	for _, e := range m.trace.Events[max(0, len(m.trace.Events)-latest):] {
		e.Maybe = e.Maybe || e.Kind == trace.Access && e.Site == loaded.Site
	}
}
