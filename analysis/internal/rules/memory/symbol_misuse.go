package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var symbolMisuse = &rules.Rule{
	ID: "symbol-misuse", Summary: "The host uses a __device__ or __constant__ variable as a pointer, or a pointer as such a variable",
	Severity: diag.Error, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			return
		}
		for _, call := range p.Trace.Of(trace.API) {
			if call.Arg(call.Effect.Symbol) != nil {
				checkSymbolArgument(p, call)
			} else if call.Family != model.NoFamily {
				checkDevicePointers(p, call)
			}
		}
		checkDirectUses(p)
		for _, launch := range p.Trace.Of(trace.Launch) {
			if slices.ContainsFunc(launch.Args, pointsToSymbol) {
				checkSymbolsOfLaunch(p, launch)
			}
		}
	},
}

// pointsToSymbol reports whether the host has taken the address of a device variable, and so that of its own stand-in.
func pointsToSymbol(v *trace.Value) bool {
	if v == nil || v.Object == nil || v.Object.Space != model.UnknownSpace || v.Object.Site.Node == nil {
		return false
	}
	return isDeviceVariable(v.Object.Site.Frame.Symbol)
}

func isDeviceVariable(variable *decls.Symbol) bool {
	if variable.Kind != syntax.Variable || !variable.Is(syntax.Device) || variable.Is(syntax.Managed) {
		return false
	}
	// A macro or an #if may give the qualifier to device code only.
	isSpelledOut := syntax.HasName(variable.Text, "__device__") || syntax.HasName(variable.Text, "__constant__")
	mayBeManaged := strings.Contains(variable.Text, "MANAGED")
	return isSpelledOut && !mayBeManaged && !strings.Contains(variable.Text, "#")
}

func reportSymbolAsPointer(p *rules.Pass, site trace.Site, pointer *trace.Value, user string) *rules.Finding {
	declared := pointer.Object.Site
	return p.Report(site, "%s is a device variable, whose address on the host is not the one that %s needs: get that with cudaGetSymbolAddress",
		rules.Quote(declared.Node.Text), user).Related(declared, "It is declared here")
}

func checkSymbolsOfLaunch(p *rules.Pass, launch *trace.Event) {
	kernel, binding := p.KernelOf(launch), program.Binding{Event: launch, Host: p.Trace}
	if kernel == nil {
		return
	}
	for _, access := range kernel.Of(trace.Access) {
		pointer := binding.Pointer(kernel, access.Object)
		if pointsToSymbol(pointer) && !isCalleesFault(pointer, launch) && binding.Ensures(kernel, access.Guard) {
			reportSymbolAsPointer(p, argumentSite(launch, pointer), pointer, rules.LaunchName(launch)).
				Related(access.Site, "The kernel uses it here")
		}
	}
}

// isCalleesFault reports whether a followed callee names the variable itself, and gets the finding.
func isCalleesFault(pointer *trace.Value, use *trace.Event) bool {
	return use.Site.InCallee() && syntax.HasName(use.Site.OutsideMacros().Frame.Symbol.Text, pointer.Object.Site.Node.Text)
}

// checkDevicePointers looks at the arguments of a copy, fill or free that must point to device memory.
func checkDevicePointers(p *rules.Pass, call *trace.Event) {
	direction := model.Direction{ToDevice: call.Does(model.Fills) || call.Does(model.Frees)}
	if kind := call.Arg(call.Effect.Kind); kind != nil {
		direction, _ = model.DirectionOf(kind.Uncast().Text)
	}
	check := func(position model.Arg, needsDevice bool) {
		if pointer := call.Arg(position); needsDevice && pointsToSymbol(pointer) && !call.Site.InCallee() {
			reportSymbolAsPointer(p, call.ArgSite(position), pointer, rules.Quote(call.Name))
		}
	}
	check(call.Effect.Pointer, direction.ToDevice)
	check(call.Effect.Source, direction.FromDevice)
}

// checkSymbolArgument looks at an argument that must be the variable itself. The C++ overloads take its address,
// so only a cast, which may choose the C function, can stand before an address.
func checkSymbolArgument(p *rules.Pass, call *trace.Event) {
	v, site := call.Arg(call.Effect.Symbol), call.ArgSite(call.Effect.Symbol)
	if !site.IsOwn() {
		return
	}
	report := func(what string) *rules.Finding {
		return p.Report(site, "'%s' needs a device variable itself, but %s is %s: the call fails with an invalid symbol", call.Name, rules.Shown(site), what)
	}
	switch written := site.Node.Bare(); {
	case written.IsOp(syntax.Unary, "&") && pointsToSymbol(v):
		finding := report("an address").Related(v.Object.Site, "It is declared here")
		if variable := site.At(written.Kids[0]); variable.Node.Bare().Is(syntax.Name) {
			finding.Offer("Remove the '&'", rules.Replace(site, variable.Text()))
		}
	case written.IsOp(syntax.Binary, "+") && pointsToSymbol(v):
		report("an address").Related(v.Object.Site, "It is declared here")
	case v.Op == trace.OpString:
		report("a string")
	case written.Is(syntax.Name) && v.Object != nil && v.Object.Origin != nil && !namesGlobal(p, written.Text):
		report("a pointer to "+v.Space().String()).Related(v.Object.Site, "It is allocated here")
	}
}

// namesGlobal is also true of a name that is not declared in the function, since a header out of sight may declare it.
func namesGlobal(p *rules.Pass, name string) bool {
	isLocal := slices.ContainsFunc(p.Trace.Of(trace.Store), func(e *trace.Event) bool { return e.Local && e.Name == name && e.Declared.IsOwn() })
	return !isLocal || slices.ContainsFunc(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, name), func(s *decls.Symbol) bool { return s.Is(syntax.Device) })
}
