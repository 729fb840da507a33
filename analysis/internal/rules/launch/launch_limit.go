package launch

import (
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var launchLimit = &rules.Rule{
	ID: "launch-limit", Summary: "A launch breaks a limit of the GPU or of its kernel", Severity: diag.Error,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			if launch.Loop.NeverRuns() {
				continue
			}
			own := program.Binding{Event: launch, Host: p.Trace}
			bindings := []program.Binding{own, own}
			if config := launch.Config; !allKnown(config.Grid[1], config.Grid[2], config.Shared) || !allKnown(config.Block[:]...) ||
				len(p.Trace.Tree.TemplateParams) > 0 || config.Cluster[0] != nil {
				bindings = append(bindings[:1], p.Bindings(launch)...)
			}
			refused := slices.IndexFunc(bindings, func(b program.Binding) bool { return brokenLimit(p, b, p.Platform(launch.Site)) != "" })
			if refused >= 0 {
				b := bindings[refused]
				finding := p.Report(launch.Site, "The launch of %s is refused: %s", rules.LaunchName(launch), brokenLimit(p, b, p.Platform(launch.Site)))
				finding.StrictIf(isMeantToFail(launch))
				relateConfig(finding, launch, 1, "It is configured here")
				if b.Host.Call != nil {
					finding.Related(b.Host.Call.Site, "With the arguments of this call")
				}
				continue
			}
			checkLargestBlock(p, launch, bindings[1:])
			checkGrowth(p, launch, bindings[1:])
			checkStaticBlock(p, launch)
		}
	},
}

// isMeantToFail reports whether the error of a launch is asserted at once, as in a test of the error handling.
func isMeantToFail(launch *trace.Event) bool {
	statement := launch.Site.Own().Node.Statement()
	if statement == nil || !statement.Parent.Is(syntax.Block) {
		return false
	}
	const reach = 3 // the launch, the read of its status, and the assertion
	following := statement.Parent.Kids[slices.Index(statement.Parent.Kids, statement):]
	for _, next := range following[:min(reach, len(following))] {
		for n := range next.All() {
			if n.Is(syntax.Launch) && next != statement {
				return false
			} else if n.Parent.Is(syntax.Expression) && assertsFailure(n) {
				return true
			}
		}
	}
	return false
}

func assertsFailure(call *syntax.Node) bool {
	callee := call.Callee()
	switch {
	case callee == nil || len(call.Args()) == 0:
		return false
	case strings.HasSuffix(callee.Text, "_NE"):
		return program.MeansFailure("!=", call.Args())
	case !model.Affirms(callee.Text):
		return false
	case strings.HasSuffix(callee.Text, "_EQ"):
		return program.MeansFailure("==", call.Args())
	}
	test := call.Args()[0].Bare()
	return test.Is(syntax.Binary) && program.MeansFailure(test.Text, test.Kids)
}

func brokenLimit(p *rules.Pass, b program.Binding, limits *model.Platform) string {
	config := b.Config
	for axis, name := range trace.Axes {
		block, blockKnown := config.Block[axis].Int()
		grid, gridKnown := config.Grid[axis].Int()
		cluster, clusterKnown := config.Cluster[axis].Int()
		switch {
		case blockKnown && block == 0:
			return fmt.Sprintf("its block has 0 threads in %s", name)
		case gridKnown && grid == 0:
			return fmt.Sprintf("its grid has 0 blocks in %s", name)
		case axis > 0 && gridKnown && grid > limits.MaxGridYZ:
			return fmt.Sprintf("its grid has %d blocks in %s, and the limit is %d", grid, name, limits.MaxGridYZ)
		case axis == 2 && blockKnown && block > limits.MaxBlockZ:
			return fmt.Sprintf("its block has %d threads in z, and the limit is %d", block, limits.MaxBlockZ)
		case gridKnown && clusterKnown && cluster > 0 && grid%cluster != 0:
			return fmt.Sprintf("its grid has %d blocks in %s, which is no multiple of the cluster's %d", grid, name, cluster)
		}
	}
	threads := leastThreads(config)
	if threads > model.MaxBlockThreads {
		return fmt.Sprintf("its block has %d threads, and the limit is %d", threads, model.MaxBlockThreads)
	}
	kernel := p.KernelOf(b.Event)
	if kernel != nil && kernel.Bounds != nil {
		if bound, known := b.Resolve(kernel, kernel.Bounds.Poly).Int(); known && bound > 0 && threads > bound {
			return fmt.Sprintf("its block has %d threads, and the kernel's __launch_bounds__ allow %d", threads, bound)
		}
	}
	shared, known := config.Shared.Int()
	if known && shared > 0 && kernel != nil {
		shared += staticSharedBytes(kernel, b)
	}
	if known && shared > limits.SharedBytes && !mayOptIn(p, b) {
		return fmt.Sprintf("it needs %d bytes of shared memory, and the limit is %d %s", shared, limits.SharedBytes, limits.SharedNote)
	}
	return ""
}

// staticSharedBytes adds up the fixed-size shared arrays that a kernel is sure to use.
func staticSharedBytes(kernel *trace.Trace, b program.Binding) (total int64) {
	counted := map[*syntax.Node]bool{}
	for _, access := range kernel.Of(trace.Access) {
		object := access.Object
		if object.Space == model.SharedMemory && object.Bytes != nil && !counted[object.Site.Node] && b.Ensures(kernel, access.Guard) {
			if bytes, known := b.Resolve(kernel, object.Bytes.Poly).Int(); known {
				counted[object.Site.Node], total = true, total+bytes
			}
		}
	}
	return total
}

// leastThreads multiplies the dimensions of a block that are known.
func leastThreads(config *trace.Config) int64 {
	threads := int64(1)
	for _, dimension := range config.Block {
		if n, known := dimension.Int(); known && n > 0 {
			threads *= min(n, 1<<20)
		}
	}
	return threads
}

// mayOptIn reports whether any code that knows the kernel, or that runs with the launch, sets function attributes.
func mayOptIn(p *rules.Pass, b program.Binding) bool {
	for host := b.Host; host != nil; host = host.Caller {
		if p.TraitsOf(host.Function)&trace.SetsAttributes != 0 {
			return true
		}
	}
	if b.Config.Kernel == nil {
		return true
	}
	for _, user := range p.Reader.Users(b.Config.Kernel) {
		if p.TraitsOf(user)&trace.SetsAttributes != 0 {
			return true
		}
	}
	return false
}

func allKnown(values ...*trace.Value) bool {
	return !slices.ContainsFunc(values, func(v *trace.Value) bool { return v != nil && !v.Poly.IsConstant() })
}
