package launch

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var gridRoundedDown = &rules.Rule{
	ID: "grid-rounded-down", Summary: "The number of blocks is rounded down, which drops the tail of the data",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			for axis, blocks := range launch.Config.Grid {
				if len(blocks.Factors()) > 1 {
					blocks = blocksPerBatch(launch, axis)
				}
				if q, ok := gpu.QuotientOf(blocks); ok && q.Direction == gpu.Down && !q.IsExact() && !q.Divisor.Poly.Is(1) && q.Count.Poly.Constant() >= 0 {
					checkTail(p, launch, q, axis)
				}
			}
		}
	},
}

// dividesWork reports whether a quotient is the work of a launch divided by what a block takes of it.
func dividesWork(p *rules.Pass, launch *trace.Event, q gpu.Quotient, axis int) bool {
	if !rules.IsFixedAtBuildTime(q.Divisor) && !q.Divisor.Poly.Equal(launch.Config.Block[axis].Poly) {
		return false // it may have been chosen to divide the count
	}
	return slices.ContainsFunc(worksOf(p, launch, axis), func(w work) bool {
		// A kernel that makes the same division has no use for the remainder.
		quotient := q.Division.Poly.Atom()
		isShared := quotient != nil && w.Resolve(w.kernel, w.bound.Right.Poly).Any(quotient.Same)
		return !isShared && w.reachOf(q.Division, q.Count) == coversAll
	})
}

func checkTail(p *rules.Pass, launch *trace.Event, own gpu.Quotient, axis int) {
	kernel, guarded := p.KernelOf(launch), dividesWork(p, launch, own, axis)
	isOfWholeBlocks := own.Divisor.Poly.Equal(launch.Config.Block[axis].Poly) && len(launch.Config.Grid[axis].Factors()) == 1
	if !guarded && !isOfWholeBlocks || kernel != nil && mayLoopOverGrid(kernel, axis) || kernel == nil && own.Ceil == nil && !own.Count.Poly.IsConstant() {
		return
	}
	guarded = guarded || kernel != nil && gpu.GuardsWith(kernel, program.Binding{Event: launch, Host: p.Trace}, axis, own.Count.Poly)
	for _, b := range p.Bindings(launch) {
		q, ok := gpu.QuotientOf(blocksPerBatch(b.Event, axis))
		if !ok || q.IsExact() || gpu.TakesRemainder(b.Host, q) || gpu.MultipliesBack(b.Host, q) {
			continue
		}
		count, divisor, known := q.Numbers()
		fromInput := q.Count.Poly.Has(symbolic.Input|symbolic.Length) &&
			!q.Count.Poly.Any(func(a *symbolic.Atom) bool { return a.Op() != "" })
		if !known && q.Ceil == nil && !guarded && !fromInput {
			continue
		}
		lost := "the elements past the last full block are never processed"
		if known {
			lost = fmt.Sprintf("%d blocks of %d cover %d of %d elements, and the last %d are never processed",
				count/divisor, divisor, count-count%divisor, count, count%divisor)
		}
		cause := "The number of blocks is rounded down"
		if q.Ceil != nil {
			cause = "The integer division is rounded down before ceil sees it"
		}
		site := own.Division.Site
		if site.InCallee() {
			site = rules.ConfigSite(launch, 0)
		}
		finding := p.Report(site, "%s: %s", cause, lost).Related(launch.Site, "The launch that uses it").
			Related(own.Division.Site, "The division is made here")
		// With no guard the kernel may be meant for multiples only, and a constant was most likely chosen as one.
		// But a count that the user types, and that nothing tests, can be anything.
		typed := fromInput && q.Count.Poly.Atom() != nil && q.Count.Poly.Has(symbolic.Input)
		likelyMultiple := rules.IsFixedAtBuildTime(q.Count) || own.Division.Site.Frame.Symbol.Kind == syntax.Variable
		inDoubt := !known && q.Ceil == nil && !typed
		finding.HintIf(inDoubt && !guarded).StrictIf(inDoubt && likelyMultiple)
		if guarded && stopsSurplusThreads(kernel, axis) {
			finding.Offer("Round up", roundUp(own)...)
		}
		return
	}
}

// stopsSurplusThreads reports whether a kernel tests the index along an axis as it is, and makes no access with it that the test misses.
func stopsSurplusThreads(kernel *trace.Trace, axis int) bool {
	source := symbolic.BlockX << axis
	isComputedIndex := func(v *trace.Value) bool { return v.Poly.Has(source) && !v.Poly.Has(symbolic.Data) }
	testsIndex := slices.ContainsFunc(kernel.Of(trace.Test), func(test *trace.Event) bool {
		return symbolic.IsComparison(test.Name) && slices.ContainsFunc(test.Args, isComputedIndex)
	})
	return testsIndex && !slices.ContainsFunc(kernel.Of(trace.Access), func(access *trace.Event) bool {
		indexes, _ := gpu.IndexesOf(kernel, access)
		return slices.ContainsFunc(indexes, func(index gpu.GlobalIndex) bool { return index.Axis == axis && !gpu.IsBoundedAt(access, index) })
	})
}

func roundUp(q gpu.Quotient) []rules.Edit {
	site := q.Division.Site
	if !site.IsOwn() || !site.Node.IsOp(syntax.Binary, "/") || rules.HasEffects(site.Node.Kids[1]) {
		return nil
	}
	count, divisor := site.At(site.Node.Kids[0]), site.At(site.Node.Kids[1])
	padding := " + " + divisor.Text() + " - 1)"
	if n, known := q.Divisor.Int(); known && divisor.Node.Is(syntax.Number) {
		padding = fmt.Sprintf(" + %d)", n-1)
	}
	return []rules.Edit{rules.Prepend(count, "("), rules.Suffix(count, padding)}
}
