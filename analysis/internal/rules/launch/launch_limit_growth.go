package launch

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkGrowth reports a block, a grid's y or z, or shared memory that grows with the data, and that nothing keeps within its limit.
func checkGrowth(p *rules.Pass, launch *trace.Event, bindings []program.Binding) {
	name, limits := rules.LaunchName(launch), p.Platform(launch.Site)
	for _, b := range bindings {
		if sizes := unboundedBlock(b); len(sizes) > 0 {
			// With one block, it must grow with the data and is not a tile of it. Two counts multiply, and pass the limit soon.
			isAlone := b.Config.Blocks().Is(1)
			p.Report(launch.Site, "The block size of %s comes from the size of the data, and nothing keeps it within %d threads: past that the launch is refused",
				name, model.MaxBlockThreads).WithSeverity(diag.Warning).HintIf(len(sizes) == 1).StrictIf(!isAlone).
				Related(sizes[0].Site.OutsideMacros(), "The size comes from here")
		}
	}
	own := program.Binding{Event: launch, Host: p.Trace}
	for axis := 1; axis < len(trace.Axes); axis++ {
		blocks := launch.Config.Grid[axis]
		isFree := func(b program.Binding) bool {
			return !b.Config.Grid[axis].Poly.IsConstant() && !isCapped(b.Host, b.Config.Grid[axis])
		}
		if limits.MaxGridYZ < math.MaxInt32 && growsWithData(blocks) && isFirstWith(p, blocks) && countsRows(p, own, axis) && slices.ContainsFunc(bindings, isFree) {
			p.Report(launch.Site, "The grid of %s has a block in %s for each row of the data, and nothing keeps them within %d: past that the launch is refused",
				name, trace.Axes[axis], limits.MaxGridYZ).WithSeverity(diag.Hint).Related(blocks.Site.OutsideMacros(), "The grid gets its size here")
		}
	}
	if count := countIn(own, launch.Config.Shared); count != nil && isFirstWith(p, launch.Config.Shared) && !mayOptIn(p, own) && slices.ContainsFunc(bindings, func(b program.Binding) bool {
		return !b.Config.Shared.Poly.IsConstant() && !isCapped(b.Host, b.Config.Shared)
	}) {
		p.Report(launch.Site, "The shared memory of %s grows with the data, and nothing keeps it within %d bytes or raises that limit: past it the launch is refused",
			name, limits.SharedBytes).WithSeverity(diag.Hint).StrictIf(!own.Config.Blocks().Is(1) && !namesLongAxis.MatchString(nameOf(own, count))).
			Related(count.Site.OutsideMacros(), "The size comes from here")
	}
}

var judgedSizes = rules.Fact[map[uint64]bool]{Compute: func(*rules.Pass) map[uint64]bool { return map[uint64]bool{} }}

// isFirstWith is true once for each size, since the launches of a dispatch share theirs.
func isFirstWith(p *rules.Pass, size *trace.Value) bool {
	judged := judgedSizes.Of(p)
	isFirst := !judged[size.Poly.Hash()]
	judged[size.Poly.Hash()] = true
	return isFirst
}

// growsWithData reports whether a value is one count that is known only at run time.
func growsWithData(v *trace.Value) bool {
	if choice := v.Uncast(); choice.Op == trace.OpChoice && choice.Args[1].Poly.Is(0) {
		v = choice.Args[0] // "tensor ? tensor->rows : 0"
	}
	atom := v.Poly.Atom()
	if atom == nil || atom.Op() == "min" || atom.Op() == trace.OpChoice && !atom.Has(symbolic.Input) {
		return false
	}
	// A name whose declaration is out of sight is a constant only if it is spelled like one.
	isVariable := v.Uncast().Op == trace.OpConstant && v.Uncast().Text == strings.ToLower(v.Uncast().Text)
	return isVariable || !rules.IsFixedAtBuildTime(v)
}

// unboundedBlock returns the dimensions of a block that are also counts given to the kernel, or sizes of containers, and are never compared.
func unboundedBlock(b program.Binding) (sizes []*trace.Value) {
	for _, dimension := range b.Config.Block {
		name := nameOf(b, dimension)
		isCount := name != "" && !namesBlockSize(name) || dimension.Poly.Has(symbolic.Length)
		if growsWithData(dimension) && isCount && !isCapped(b.Host, dimension) {
			sizes = append(sizes, dimension.Uncast())
		}
	}
	return sizes
}

// nameOf returns how a launch spells a value that it also gives to the kernel, or "".
func nameOf(b program.Binding, v *trace.Value) string {
	if arg := slices.IndexFunc(b.Args, func(arg *trace.Value) bool { return arg.Poly.Equal(v.Poly) }); arg >= 0 {
		return rules.LaunchArgSite(b.Event, arg).Text()
	}
	return ""
}

var (
	namesLongAxis  = regexp.MustCompile(`(?i)row|token|seq_?len|point|vectors|edges|nodes|vertices|nnz`)
	namesShortAxis = regexp.MustCompile(`(?i)batch|head|chan|group|expert|layer|class|plane|level|tile|block|grid|split|chunk|height|seqs|^[bchdk]$`)
)

// countsRows reports whether an axis of the grid is an undivided count that tends to be large: by its name,
// because it is a tensor's first size and x its second, or because x has nothing to count.
func countsRows(p *rules.Pass, b program.Binding, axis int) bool {
	blocks := b.Config.Grid[axis]
	// A member may be that of a whole dim3 or an image, and a call may divide or cap.
	source := blocks.Uncast()
	isOutOfSight := source.Site.Node == nil && source.Poly.Atom() != nil && source.Poly.Atom().Op() != "" ||
		source.Site.Node.Is(syntax.Call) && !source.Poly.Has(symbolic.Length) && source.Poly.Has(symbolic.Opaque)
	if _, divides := gpu.QuotientOf(blocks); divides || isOutOfSight {
		return false
	}
	name, index := cmp.Or(nameOf(b, blocks), blocks.Uncast().Text), indexName(p.KernelOf(b.Event), axis)
	if namesShortAxis.MatchString(name) || namesShortAxis.MatchString(index) {
		return false
	}
	sizeAlong := func(v *trace.Value, dimension string) bool {
		return strings.HasSuffix(strings.ToLower(v.Uncast().Site.Text()), "size("+dimension+")")
	}
	return namesLongAxis.MatchString(name+" "+index) || b.Config.Grid[0].Poly.Is(1) && axis == 1 || sizeAlong(blocks, "0") && sizeAlong(b.Config.Grid[0], "1")
}

// indexName returns the name that a kernel gives its place along an axis of the grid, or "".
func indexName(kernel *trace.Trace, axis int) string {
	if kernel == nil {
		return ""
	}
	for _, store := range kernel.Of(trace.Store) {
		if v := store.Args[0].Poly; v.Equal(trace.BlockIdx[axis]) || v.Equal(trace.GlobalIdx(axis)) {
			return store.Name
		}
	}
	return ""
}

// countIn returns the argument of a launch that is a factor of its bytes of shared memory, and no size of its block, or nil.
func countIn(b program.Binding, bytes *trace.Value) *trace.Value {
	if bytes == nil {
		return nil
	}
	for _, factor := range bytes.Factors() {
		name := nameOf(b, factor)
		if name != "" && !namesBlockSize(name) && growsWithData(factor) && !b.Config.Threads().SharesUnknown(factor.Poly) {
			return factor
		}
	}
	return nil
}

// isCapped reports whether a value is held against anything but zero, one or a loop's counter.
func isCapped(host *trace.Trace, v *trace.Value) bool { return isCappedBesides(host, v, nil) }

// isCappedBesides passes over the test by which a choice such as "min(n, 1024)" or "n < 1024 ? n : 1024" is made.
func isCappedBesides(host *trace.Trace, v, choice *trace.Value) bool {
	for test := range host.Tests() {
		isOfChoice := choice != nil && (test.Name == "min" || choice.Op == trace.OpChoice && choice.Args[2].Uncast().Site.Node == test.Site.Node)
		if isOfChoice || len(test.Args) != 2 || test.Name == "?" || test.Name == "%" {
			continue
		}
		for i, side := range test.Args {
			other := test.Args[1-i].Poly
			isOnlyEqual := (test.Name == "==" || test.Name == "!=") && !other.IsConstant()
			if side.Poly.SharesUnknown(v.Poly) && !other.Is(0) && !other.Is(1) && !other.Has(symbolic.Iteration) && !isOnlyEqual {
				return true
			}
		}
	}
	return false
}

func namesBlockSize(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "block") || strings.Contains(text, "thread")
}

// checkLargestBlock reports a block that the size of the data picks or caps, where the greatest number that it can be is refused.
func checkLargestBlock(p *rules.Pass, launch *trace.Event, bindings []program.Binding) {
	for axis, size := range launch.Config.Block {
		threads := largestOf(program.Binding{Event: launch, Host: p.Trace}, size.Uncast()) * leastThreads(launch.Config)
		if threads == 0 || isBranchedOn(launch, size) {
			continue
		}
		limit := int64(model.MaxBlockThreads)
		if kernel := p.KernelOf(launch); kernel != nil && kernel.Bounds != nil {
			if bound, known := kernel.Bounds.Int(); known && bound > 0 {
				limit = min(limit, bound)
			}
		}
		isFree := func(b program.Binding) bool {
			given := b.Config.Block[axis].Uncast()
			return largestOf(b, given) > 0 && !isCappedBesides(b.Host, given, given)
		}
		if threads > limit && slices.ContainsFunc(bindings, isFree) {
			p.Report(launch.Site,
				"The block of %s has up to %d threads, depending on the data, and its limit is %d: past that the launch is refused",
				rules.LaunchName(launch), threads, limit).WithSeverity(diag.Warning).
				Related(size.Uncast().Site.OutsideMacros(), "The size comes from here")
			return
		}
	}
}

// isBranchedOn reports whether a launch stands in a branch that is picked by what a size depends on.
func isBranchedOn(launch *trace.Event, size *trace.Value) bool {
	for g := range launch.Guard.All() {
		if g.Exit == trace.NoExit && g.Condition.Poly.SharesUnknown(size.Poly) {
			return true
		}
	}
	return false
}

// largestOf returns the cap of "min(count, 2048)" or the greater number of "count > 4096 ? 512 : 128", where the kernel is given the count, or 0.
func largestOf(b program.Binding, size *trace.Value) int64 {
	isCount := func(v *trace.Value) bool {
		name := nameOf(b, v)
		isOpen := growsWithData(v) && v.Uncast().Op != trace.OpChoice
		return isOpen && name != "" && !namesBlockSize(name)
	}
	if count, most := gpu.Uncapped(size); most > 0 && isCount(count) {
		return most
	}
	if size.Op != trace.OpChoice || len(size.Args) != 3 || !allKnown(size.Args[:2]...) {
		return 0
	}
	test := size.Args[2].Uncast()
	if !symbolic.IsComparison(test.Op) || !slices.ContainsFunc(test.Args, isCount) {
		return 0
	}
	return max(size.Args[0].Poly.Constant(), size.Args[1].Poly.Constant())
}
