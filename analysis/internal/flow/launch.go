package flow

import (
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/syntax"
)

func (m *machine) launch(n *syntax.Node) {
	configuration := m.arguments(n.Kids[1].Kids).values
	args := m.arguments(n.Args()).values
	config := &Config{}
	for i, dims := range []*[3]*Value{&config.Grid, &config.Block} {
		var v *Value
		if len(configuration) >= 2 {
			v = configuration[i]
		} else {
			v = m.unknown(nil, 0)
		}
		v = m.convert(v, dim3Type, n)
		for axis, name := range Axes {
			dims[axis] = m.field(v, name)
		}
	}
	if len(configuration) > 2 {
		config.Shared = configuration[2]
	} else if len(configuration) < 2 { // a macro supplies the whole configuration
		config.Shared, config.Stream = m.unknown(nil, 0), m.unknown(nil, 0)
	}
	if len(configuration) > 3 {
		config.Stream = configuration[3]
	}
	e := Event{Kind: Launch, Site: m.site(n), Args: args, Config: config}
	if kernel := m.kernelValue(n.Kids[0]); kernel.Op == OpConstant {
		e.Name = kernel.Text
		e.Candidates = m.accepting(m.frame.scope.Callables(e.Name), len(args), func(s *facts.Symbol) bool { return s.Kind == syntax.Function })
		if len(e.Candidates) == 1 {
			config.Kernel = e.Candidates[0]
		}
		if kernel.detail != nil {
			config.template = kernel.detail.template
		}
	}
	for _, arg := range args {
		if arg.fields() != nil {
			m.escape(arg)
		}
		m.overwrite(arg.Object)
	}
	m.emit(e)
}

func (m *machine) kernelValue(n *syntax.Node) *Value {
	if n = n.Bare(); n.IsOp(syntax.Unary, "*") {
		n = n.Kids[0]
	}
	return m.eval(n).Uncast()
}
