package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// launch runs "kernel<<<...>>>(...)".
func (m *interpreter) launch(n *syntax.Node) {
	configuration := m.arguments(n.Kids[1].Kids).values
	args, referred := m.launchArguments(n)
	m.accountForLaunch(n)
	written := n.Kids[1].Kids
	if len(configuration) < 2 || slices.ContainsFunc(written, m.standsForSeveral) { // a macro supplies more than one
		configuration = []*trace.Value{m.unknown(nil, 0), m.unknown(nil, 0), m.unknown(nil, 0), m.unknown(nil, 0)}
		written = written[:min(len(written), 1)]
	}
	config := trace.Config{Grid: m.axesOf(configuration[0], n), Block: m.axesOf(configuration[1], n), WrittenArgs: n.Args(), Referred: referred}
	copy(config.Written[:], written)
	if len(configuration) > 2 {
		config.Shared = configuration[2]
	}
	// A launch macro cannot leave the stream out, so there a plain 0 is no choice.
	if isFiller := n.Text != "" && config.Written[3].IsOp(syntax.Number, "0"); len(configuration) > 3 && !isFiller {
		config.Stream = configuration[3]
	}
	m.launchEach(m.kernelValue(n.Kids[0]), config, args, n, 0)
}

// standsForSeveral reports whether an argument is a macro such as "#define SHAPE grid, block".
func (m *interpreter) standsForSeveral(argument *syntax.Node) bool {
	name := argument
	if argument.Is(syntax.Call) {
		name = argument.Kids[0]
	}
	return name.Is(syntax.Name) && slices.ContainsFunc(m.definitionsOf(name.Text, name != argument), func(macro *decls.Symbol) bool {
		return m.treeOf(macro).Body.Kid(0).Kid(0).IsOp(syntax.Binary, ",")
	})
}

func (m *interpreter) axesOf(v *trace.Value, n *syntax.Node) (axes [3]*trace.Value) {
	v = m.convert(v, trace.Dim3Type, n)
	for axis, name := range trace.Axes {
		axes[axis] = m.field(v, name)
	}
	return axes
}

// launchEach launches a kernel, or each of the kernels that a variable may hold under the condition that chose it.
// args is nil if they are out of sight.
func (m *interpreter) launchEach(kernel *trace.Value, config trace.Config, args []*trace.Value, n *syntax.Node, depth int) {
	const deepest = 3
	if isChosen := kernel.Op == trace.OpChoice && len(kernel.Args) == 3; isChosen && depth < deepest {
		either := func(i int) func() {
			return func() { m.launchEach(kernel.Args[i].Uncast(), config, args, n, depth+1) }
		}
		m.branch(kernel.Args[2], n, either(0), either(1))
		return
	}
	e := trace.Event{Kind: trace.Launch, Site: m.site(n), Args: args, Config: &config}
	if kernel.Op == trace.OpConstant {
		m.identifyKernel(&e, kernel)
	}
	for _, arg := range args {
		if arg.Fields() != nil {
			m.escape(arg)
		}
		m.overwrite(arg.Object)
	}
	m.emit(e)
}

func (m *interpreter) identifyKernel(launch *trace.Event, kernel *trace.Value) {
	config, callables := launch.Config, m.callables(kernel.Text)
	launch.Name = kernel.Text
	if launch.Args == nil && len(callables) == 1 && callables[0].Kind == syntax.Function {
		for range callables[0].Signature().Params {
			launch.Args = append(launch.Args, m.unknown(nil, symbolic.Data))
		}
	}
	launch.Candidates = m.accepting(callables, len(launch.Args), func(s *decls.Symbol) bool { return s.Kind == syntax.Function })
	if kernel.Detail != nil {
		config.TemplateArgs = kernel.Detail.Template
	}
	if len(launch.Candidates) > 1 {
		launch.Candidates = m.closest(takingTemplateArgs(launch.Candidates, len(config.TemplateArgs)), launch.Args)
	}
	if len(launch.Candidates) == 1 {
		config.Kernel = launch.Candidates[0]
		config.TemplateArgs = m.completeTemplateArgs(config.Kernel, config.TemplateArgs, launch.Args)
	}
	m.applyKernelAttributes(launch)
}

// takingTemplateArgs returns the overloads of a kernel that a number of written template arguments can mean, or else all of them.
func takingTemplateArgs(kernels []*decls.Symbol, written int) []*decls.Symbol {
	fitting := slices.DeleteFunc(slices.Clone(kernels), func(kernel *decls.Symbol) bool {
		head := kernel.Signature()
		isNeeded := func(param *syntax.Node) bool { return param.Kid(0) == nil && !isDeduced(param, head.Params) }
		isSure := written > 0 && !strings.Contains(kernel.Head(), "...")
		return isSure && (written > len(head.TemplateParams) || slices.ContainsFunc(head.TemplateParams[written:], isNeeded))
	})
	if len(fitting) == 0 {
		return kernels
	}
	return fitting
}

func (m *interpreter) kernelValue(n *syntax.Node) *trace.Value {
	if n = n.Bare(); n.IsOp(syntax.Unary, "*") {
		n = n.Kids[0]
	}
	return m.eval(n).Uncast()
}

// applyKernelAttributes gives a launch the cluster and the block that its kernel's head fixes. With __block_size__
// what the launch says of the block is a placeholder, and its grid counts clusters.
func (m *interpreter) applyKernelAttributes(launch *trace.Event) {
	config := launch.Config
	for _, kernel := range m.lookup(launch.Name) {
		if kernel.Kind != syntax.Function && kernel.Kind != syntax.Prototype {
			continue
		}
		head := kernel.Signature()
		if head.BlockSize == nil && head.ClusterDims == nil {
			continue
		}
		frame := m.headFrame(kernel, launch.Site)
		m.bindTemplates(frame, config.TemplateArgs)
		size := func(tuple *syntax.Node, axis int) *trace.Value {
			if tuple.Kid(axis) == nil || len(launch.Candidates) > 1 {
				return m.unknown(trace.UnsignedType, 0)
			}
			return m.evalApart(frame, tuple.Kid(axis))
		}
		for axis := range trace.Axes {
			if head.ClusterDims != nil {
				config.Cluster[axis] = size(head.ClusterDims, axis)
			}
			if head.BlockSize != nil {
				config.Block[axis] = size(head.BlockSize, axis)
			}
			if head.ClusterSize != nil {
				config.Grid[axis] = m.operate("*", launch.Site.Node, trace.UnsignedType, config.Grid[axis], size(head.ClusterSize, axis))
			}
		}
		return
	}
}

// headFrame makes a frame for a function's head, without reading its body.
func (m *interpreter) headFrame(function *decls.Symbol, caller trace.Site) *trace.Frame {
	frame := &trace.Frame{Symbol: function, Caller: caller, Tree: function.Signature(), Scope: m.frame.Scope, Owner: function.Owner, Depth: m.frame.Depth + 1}
	if !frame.Scope.Sees(function.File) {
		frame.Scope = m.reader.Scope(function.File)
	}
	return frame
}

// evalApart evaluates an expression of another declaration, which sees none of the local variables.
func (m *interpreter) evalApart(frame *trace.Frame, n *syntax.Node) (v *trace.Value) {
	names := m.names
	m.names = nil
	m.within(frame, func() { m.quietly(func() { v = m.eval(n) }) })
	m.names = names
	return v
}
