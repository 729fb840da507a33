package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

// checkNarrowedArguments reports a 64-bit count that some call makes too large for the kernel's 32-bit parameter.
func checkNarrowedArguments(p *rules.Pass, launch *trace.Event) {
	if !slices.ContainsFunc(launch.Args, func(arg *trace.Value) bool { return arg.Uncast().Type.IsWide() }) || launch.Config.Kernel == nil {
		return
	}
	params := launch.Config.Kernel.Signature().Params
	for i, arg := range launch.Args[:min(len(launch.Args), len(params))] {
		typ := trace.BuiltinTypes[params[i].Type.Name]
		if !arg.Type.IsWide() || params[i].Type.Pointers > 0 || !typ.IsNarrow() {
			continue
		}
		for _, b := range p.Bindings(launch) {
			if n, known := b.Args[i].Int(); known && n > 0 && !typ.Fits(n) && isCountName(params[i].Text, 0) {
				site := rules.LaunchArgSite(launch, i)
				p.Report(site, "%s is %d, but the parameter %s of %s is a 32-bit %s: the kernel gets another number",
					rules.Shown(site), n, rules.Quote(params[i].Text), rules.LaunchName(launch), typ.Name).
					Related(rules.SiteIn(launch.Config.Kernel, params[i]), "The parameter")
			}
		}
	}
}

// checkOpenArguments reports the counts that a template takes in its index type, and passes on to a kernel's 32-bit parameters.
func checkOpenArguments(p *rules.Pass, launch *trace.Event) {
	kernel := launch.Config.Kernel
	if kernel == nil {
		return
	}
	var narrowed []int
	params := kernel.Signature().Params
	for i, count := range launch.Args[:min(len(launch.Args), len(params))] {
		isNarrowed := params[i].Type != nil && params[i].Type.Pointers == 0 && trace.BuiltinTypes[params[i].Type.Name].IsNarrow()
		if !isNarrowed || !slices.Contains(p.Trace.Params, count) || !isTemplateType(p, count.Type) {
			continue
		}
		isExtent := namesAnyCount.MatchString(count.Text) || namesExtent.MatchString(count.Text) && !model.NamesSmallCount(count.Text)
		if isExtent && mayBeWide(p, count.Type) {
			narrowed = append(narrowed, i)
		}
	}
	// One extent alone, such as the columns, is rarely meant to pass 32 bits.
	if len(narrowed) == 0 || len(narrowed) == 1 && !namesElements.MatchString(launch.Args[narrowed[0]].Text) {
		return
	}
	count := launch.Args[narrowed[0]]
	finding := p.Report(rules.LaunchArgSite(launch, narrowed[0]), "%s is narrowed to the %s that %s takes: where %s has 64 bits, a large count is cut short",
		rules.Quote(count.Text), params[narrowed[0]].Type.Name, rules.LaunchName(launch), rules.Quote(count.Type.Name))
	for _, i := range narrowed {
		finding.Related(rules.SiteIn(kernel, params[i]), "The parameter")
	}
}
