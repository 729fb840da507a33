package launch

import (
	"fmt"
	"regexp"
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkCappedGrid reports a grid that has a cap, for a kernel that does not loop over it.
func checkCappedGrid(p *rules.Pass, launch *trace.Event, axis int) {
	blocks, limit := gpu.Uncapped(launch.Config.Grid[axis])
	if launch.Loop != nil {
		return
	} else if limit <= 0 {
		checkCapByProcessors(p, launch, axis)
		return
	}
	w, count := workCoveredBy(p, launch, axis, blocks)
	if count == nil {
		return
	}
	const everyInt, everydayCount, everydayBlock = 1 << 31, 1 << 20, 256
	each, known := w.each().Int()
	lost := fmt.Sprintf("elements past the first %d", limit*each)
	if !known {
		each, lost = everydayBlock, "the elements of further blocks"
	}
	if each < 1 || limit*each >= everyInt {
		return
	}
	capping, isExceeded, isSmall := launch.Config.Grid[axis].Uncast(), false, true
	for _, b := range p.Bindings(launch) {
		inCall, _ := gpu.Uncapped(b.Config.Grid[axis])
		needed, known := inCall.Int()
		needsMore := known && needed > limit || b.Config.Grid[axis].Poly.Is(limit)
		isExceeded, isSmall = isExceeded || needsMore, isSmall && known
	}
	mayBeExceeded := !isSmall && (count != blocks || !isCappedBesides(p.Trace, count, capping))
	// Any lower cap is chosen for a loop. The limit of old GPUs may be a mere precaution, unless the count is declared for large data.
	const oldLimit = 65535
	isPrecaution := limit >= oldLimit && limit*each >= everydayCount && !count.Uncast().Type.IsWide()
	if isExceeded || mayBeExceeded {
		p.Report(rules.ConfigSite(launch, 0), "The grid is capped at %d blocks, but %s has no loop over it: %s are never processed",
			limit, rules.LaunchName(launch), lost).Related(capping.Site, "The cap is set here").
			HintIf(!isExceeded && isPrecaution)
	}
}

// workCoveredBy returns the work for which a number of blocks is just enough, and the count that they are computed from, or nil.
func workCoveredBy(p *rules.Pass, launch *trace.Event, axis int, blocks *trace.Value) (work, *trace.Value) {
	count := blocks
	if q, divides := gpu.QuotientOf(blocks); divides {
		count = q.Count
	}
	for _, w := range worksOf(p, launch, axis) {
		if w.Resolve(w.kernel, w.bound.Right.Poly).Equal(count.Poly) || w.reachOf(blocks, count) == coversAll {
			return w, count
		}
	}
	return work{}, nil
}

var namesProcessors = regexp.MustCompile(`(?i)multi_?processor|sm_?count|^(n|num)?_?sms$|^num_?sm$`)

// checkCapByProcessors is checkCappedGrid for "min(blocks, 4 * multiProcessorCount)".
func checkCapByProcessors(p *rules.Pass, launch *trace.Event, axis int) {
	const deepest = 2
	capping := launch.Config.Grid[axis].Uncast()
	if capping.Op != "min" || capping.Site.Node == nil {
		return
	}
	isProcessors := func(part trace.Site) bool {
		return part.Node.Is(syntax.Name) && namesProcessors.MatchString(part.Node.Text)
	}
	for _, blocks := range capping.Args {
		if _, divides := gpu.QuotientOf(blocks); !divides || !program.DerivesFrom(capping.Site, deepest, isProcessors) {
			continue
		}
		if _, count := workCoveredBy(p, launch, axis, blocks); count != nil && !count.Poly.IsConstant() {
			p.Report(rules.ConfigSite(launch, 0), "The grid is capped by the number of multiprocessors, but %s has no loop over it: "+
				"the elements of further blocks are never processed", rules.LaunchName(launch)).Related(capping.Site, "The cap is set here")
		}
	}
}

// checkCappedBlock reports a block that has a thread for each element of a row, up to a cap, for a kernel that does not loop over the row.
func checkCappedBlock(p *rules.Pass, launch *trace.Event) {
	count, limit := gpu.Uncapped(launch.Config.Block[0])
	if limit <= 1 || launch.Loop != nil || count.Poly.IsConstant() || launch.Config.Blocks().SharesUnknown(count.Poly) {
		return
	}
	arg := slices.IndexFunc(launch.Args, func(arg *trace.Value) bool { return arg.Poly.Equal(count.Poly) })
	if arg < 0 {
		return
	}
	kernel := p.KernelOf(launch)
	if kernel == nil || !takesOneColumnEach(kernel) {
		return
	}
	capping := launch.Config.Block[0].Uncast()
	mayExceed := func(b program.Binding) bool {
		n, known := b.Args[arg].Int()
		return known && n > limit || !known && !isCappedBesides(b.Host, b.Args[arg], capping)
	}
	if slices.ContainsFunc(p.Bindings(launch), mayExceed) {
		p.Report(rules.ConfigSite(launch, 1), "The block is capped at %d threads, but %s takes one element in each and has no loop over the block: the rest of %s are never processed",
			limit, rules.LaunchName(launch), rules.Shown(rules.LaunchArgSite(launch, arg))).Related(capping.Site, "The cap is set here")
	}
}

// takesOneColumnEach reports whether all that a kernel writes to its buffers is picked by threadIdx.x alone among its threads,
// and no loop or unseen call may take further elements.
func takesOneColumnEach(kernel *trace.Trace) bool {
	isWritten := false
	for _, e := range kernel.Events {
		switch {
		case e.Kind == trace.Call && !e.Followed && e.Site.Node.Outer().Parent.Is(syntax.Expression):
			return false
		case e.Kind != trace.Access || e.Object.Local || e.Object.Space == model.SharedMemory:
		case e.Loop != nil && e.Args[0].Poly.Has(symbolic.Thread), e.Args[0].Poly.Has(symbolic.BlockSize | symbolic.Opaque):
			return false
		case e.Write:
			if !e.Args[0].Offset().Part(symbolic.Thread).Equal(trace.ThreadIdx[0]) || isThroughACast(e.Args[0]) {
				return false
			}
			isWritten = true
		}
	}
	return isWritten
}
