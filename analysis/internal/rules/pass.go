package rules

import (
	"fmt"
	"iter"
	"regexp"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Pass is one declaration under examination.
type Pass struct {
	Reader *decls.Reader
	Symbol *decls.Symbol
	// Trace is nil for a macro, and for a function that has nothing to do with CUDA.
	Trace *trace.Trace

	rule        *Rule
	preferences style.Preferences
	WithFixes   bool
	outcome     *Outcome
	findings    []*Finding
	reported    map[reportKey]bool
	// width counts among the platform's sizes of a warp.
	width int

	answers map[any]any
}

type reportKey struct {
	rule *Rule
	at   Anchor
}

// Fact is something about a declaration that is worked out when a rule first asks.
type Fact[T any] struct{ Compute func(*Pass) T }

// Of returns the fact for the declaration under examination.
func (f *Fact[T]) Of(p *Pass) T {
	answer, known := p.answers[f].(T)
	if !known {
		if answer = f.Compute(p); p.answers == nil {
			p.answers = map[any]any{}
		}
		p.answers[f] = answer
	}
	return answer
}

// listed is a list, and whether it is known to be complete.
type listed[T any] struct {
	items    []T
	complete bool
}

// Report adds a finding at the node of this function that led to a site. A second one at the same place is dropped.
func (p *Pass) Report(site trace.Site, format string, args ...any) *Finding {
	return p.ReportAt(anchorOf(site.Own()), format, args...)
}

func (p *Pass) ReportAt(at Anchor, format string, args ...any) *Finding {
	finding := &Finding{rule: p.rule, severity: p.rule.Severity, at: at, message: fmt.Sprintf(format, args...)}
	if key := (reportKey{p.rule, at}); !p.reported[key] {
		if p.reported == nil {
			p.reported = map[reportKey]bool{}
		}
		p.reported[key] = true
		p.findings = append(p.findings, finding)
	}
	return finding
}

// Own yields the events of a kind in the function itself and its macros.
func (p *Pass) Own(kind trace.Kind) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for _, e := range p.Trace.Of(kind) {
			if !e.Site.InCallee() && !yield(e) {
				return
			}
		}
	}
}

// WithinOneCallee reports whether two sites lie in the same followed call, and so are that callee's business.
func WithinOneCallee(a, b trace.Site) bool {
	return a.Node != nil && b.Node != nil && a.InCallee() && b.InCallee() && a.Own().Node == b.Own().Node
}

var contexts = Fact[listed[*trace.Trace]]{func(p *Pass) (found listed[*trace.Trace]) {
	takesInput := len(p.Trace.Params) > 0 || len(p.Trace.Tree.TemplateParams) > 0 || p.Symbol.Owner != ""
	if takesInput && p.Symbol.Name != "main" {
		found.items, found.complete = program.Contexts(p.Reader, p.Symbol)
	}
	return found
}}

// InContexts returns the function's traces for its visible calls.
func (p *Pass) InContexts() (traces []*trace.Trace, complete bool) {
	found := contexts.Of(p)
	return found.items, found.complete
}

// Bindings returns one of the function's launches as each visible call of the function makes it.
func (p *Pass) Bindings(launch *trace.Event) []program.Binding {
	contexts, _ := p.InContexts()
	return program.Bindings(p.Trace, launch, contexts)
}

func (p *Pass) IsKernel() bool { return interp.Qualifiers(p.Reader, p.Symbol)&syntax.Global != 0 }

// IsDevice reports whether the function may run on the GPU.
func (p *Pass) IsDevice() bool {
	return interp.IsDevice(p.Reader, p.Symbol)
}

var visibleLaunches = Fact[listed[program.Launched]]{func(p *Pass) (found listed[program.Launched]) {
	if p.IsKernel() {
		found.items, found.complete = program.LaunchesOf(p.Reader, p.Symbol)
	}
	return found
}}

// LaunchesOfKernel returns the visible launches of this function, if it is a kernel.
func (p *Pass) LaunchesOfKernel() (launches []program.Launched, complete bool) {
	found := visibleLaunches.Of(p)
	return found.items, found.complete
}

// TraitsOf returns what a function or macro may do.
func (p *Pass) TraitsOf(function *decls.Symbol) trace.Traits {
	return interp.TraitsOf(p.Reader, function)
}

// OutlineOf returns the trace of another function, without the callees that launch.
func (p *Pass) OutlineOf(function *decls.Symbol) *trace.Trace {
	return interp.OutlineOf(p.Reader, function)
}

// CheckerOf returns what a macro or function does with a failure, or nil if it is no checker.
func (p *Pass) CheckerOf(symbol *decls.Symbol) *trace.Checker {
	return interp.CheckerOf(p.Reader, symbol)
}

// Reachable returns a function and what it may call, nearest first.
func (p *Pass) Reachable(function *decls.Symbol) []*decls.Symbol {
	return interp.Reachable(p.Reader, function)
}

// AllBindings returns every visible launch of this kernel in every context.
func (p *Pass) AllBindings() (bindings []program.Binding) {
	launches, _ := p.LaunchesOfKernel()
	for _, launch := range launches {
		bindings = append(bindings, launch.Calls...)
	}
	return bindings
}

// Instantiations returns the template arguments in each explicit instantiation of this function.
func (p *Pass) Instantiations() [][]trace.TemplateArg {
	return program.Instantiations(p.Reader, p.Symbol)
}

var asKernel = Fact[*gpu.Kernel]{func(p *Pass) *gpu.Kernel {
	kernel := gpu.NewKernel(p.Trace, p)
	kernel.Lanes = p.Trace.Dialect.Platform().WarpSizes[p.width]
	return kernel
}}

// Kernel answers questions about the threads of this function, which runs on the GPU.
func (p *Pass) Kernel() *gpu.Kernel { return asKernel.Of(p) }

// KernelOf returns the trace of what a launch runs, or nil if that is not understood.
func (p *Pass) KernelOf(launch *trace.Event) *trace.Trace {
	if launch.Config.Kernel == nil {
		return nil
	}
	if kernel := interp.TraceOf(p.Reader, launch.Config.Kernel); kernel.Limit == "" && !kernel.Tree.OverLimit {
		return kernel
	}
	return nil
}

// LaunchName is how messages call a launch's kernel.
func LaunchName(launch *trace.Event) string {
	if callee := launch.Site.Node.Callee(); callee != nil && launch.Name == "" && !launch.Config.ByCall {
		return Quote(callee.Text)
	} else if launch.Name == "" {
		return "the kernel"
	}
	return Quote(launch.Name)
}

// ConfigSite returns where a launch's grid (0), block (1), shared size (2) or stream (3) is written.
func ConfigSite(launch *trace.Event, index int) trace.Site {
	if node := launch.Config.Written[index]; node != nil {
		return launch.Site.At(node)
	}
	return launch.Site
}

// LaunchArgSite returns where a launch's argument is written.
func LaunchArgSite(launch *trace.Event, index int) trace.Site {
	if args := launch.Config.WrittenArgs; len(args) == len(launch.Args) {
		return launch.Site.At(args[index])
	} else if len(args) == 1 {
		if rest := launch.Site.Frame.MacroArgs[args[0].Text]; len(rest.Nodes) == len(launch.Args) {
			return trace.Site{Node: rest.Nodes[index], Frame: rest.Frame} // a macro hands on its own arguments
		}
	}
	return launch.Site
}

// BufferOf names the pointer or the accessor through which an access goes.
func BufferOf(access *trace.Event) string {
	if isByAccessor := access.Name != "" && access.Args[0].Type == nil; isByAccessor {
		return Quote(access.Name)
	}
	node := access.Site.Node.Uncast()
	if declared := access.Object.Site.Node; IsMacroCall(node) && declared.Is(syntax.Var) {
		return Quote(declared.Text)
	}
	if node.Is(syntax.Call) && len(node.Args()) > 0 && access.Name == "" {
		node = node.Args()[0].Uncast()
	}
	for node.Is(syntax.Index) || node.Is(syntax.Unary) || node.IsOp(syntax.Binary, "+") ||
		node.Is(syntax.Field) && node.Kids[0].Is(syntax.Index) {
		node = node.Kids[0].Uncast()
	}
	if isRow := node.Callee().IsOp(syntax.Name, "ptr") && node.Kids[0].Is(syntax.Field); isRow {
		node = node.Kids[0].Kids[0]
	}
	return Quote(access.Site.At(node).Text())
}

var boundariesName = regexp.MustCompile(`(?i)offsets?'|(row|col|ind)_?ptr|xadj|prefix|boundaries|cu_?seq|cumulative|cumsum`)

// HoldsBoundaries reports whether an access's buffer is named like a list of where ranges start, which has one element more than there are ranges.
func HoldsBoundaries(access *trace.Event) bool { return NamesBoundaries(BufferOf(access)) }

// NamesBoundaries is like HoldsBoundaries for a quoted name.
func NamesBoundaries(name string) bool { return boundariesName.MatchString(name) }

func VerbOf(access *trace.Event) string {
	if access.Write {
		return "write"
	}
	return "read"
}
