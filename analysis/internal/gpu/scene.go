package gpu

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

type expr = *symbolic.Expr

// purpose is what a scene's questions are about. It decides which unknown conditions a witness may take as passed.
type purpose uint8

const (
	// forBounds passes none: a test of loaded data may be what keeps an index in range.
	forBounds purpose = iota
	// forRaces passes tests of loaded data that do not involve the thread's position.
	forRaces
	// forCollisions passes none either: a test of data may pick out one thread.
	forCollisions
	// forSurplus and forDivergence pass all. They ask about a guard that is in sight, and only need the way to it.
	forSurplus
	// forSpareBlock is forSurplus with one more block along each axis, as another count would leave threads over.
	forSpareBlock
	forDivergence
	purposes
)

func (why purpose) passesNoTest() bool { return why == forBounds || why == forCollisions }

// role is what a symbol stands for. The solver fixes the earlier ones first.
type role uint8

const (
	dimension role = iota // of the block
	typeSize
	input // the same in every thread: an argument, a macro, a number in memory
	blockIndex
	threadIndex
	pass
	agreedTest // the truth of an unknown condition that is the same for the whole block
	test       // the truth of a condition that is taken as passable
	guess      // the truth of one that depends on code out of sight, which a race may take as passable
	loaded     // data that differs between threads
	opaque
)

// roles is a set of them.
type roles uint16

const positions roles = 1<<blockIndex | 1<<threadIndex | 1<<pass

func (r roles) has(one role) bool { return r&(1<<one) != 0 }

// scene is one launch of a kernel, or any launch if none is in sight, in the solver's terms. Its threads are of one block.
type scene struct {
	symbolic.Builder
	kernel *Kernel
	*start
	purpose purpose

	blockDim, gridDim, blockIdx [3]expr
	// limits hold in any launch that starts.
	limits []expr
	// guessed is set if the block's size is neither the launch's nor asserted.
	guessed  bool
	threads  [3]*view
	barriers map[model.Scope][]*trace.Event
	// launchGuards are the host's conditions for the launch.
	launchGuards []expr
	// uneven holds the result of roundedUp.
	uneven []*symbolic.Symbol

	symbols  map[symbolKey]expr
	roleOf   map[*symbolic.Symbol]role
	axisOf   map[*symbolic.Symbol]int
	contents map[expr]contents
	listed   map[expr][]*symbolic.Symbol
	byWarp   map[expr]bool
}

// symbolKey identifies a symbol: one of the trace's unknowns, as it is in a view or at an address.
type symbolKey struct {
	role     role
	identity uint64
	in       any
}

// contents sum up the symbols of an expression.
type contents struct {
	roles roles
	// whyUnknown is the reason of the first that no witness can give a value.
	whyUnknown string
}

// emptyScene has no threads, and serves for questions about the host's own call.
func emptyScene(k *Kernel, from *start, why purpose) *scene {
	return &scene{
		kernel: k, start: from, purpose: why, symbols: map[symbolKey]expr{}, barriers: map[model.Scope][]*trace.Event{},
		roleOf: map[*symbolic.Symbol]role{}, axisOf: map[*symbolic.Symbol]int{}, contents: map[expr]contents{}, listed: map[expr][]*symbolic.Symbol{},
		byWarp: map[expr]bool{},
	}
}

func newScene(k *Kernel, from *start, why purpose) *scene {
	s, launch := emptyScene(k, from, why), from.launch
	if from.scalarSize > 0 {
		s.bindDispatchedType()
	}
	s.bindTypes()
	s.sizeBlock()
	for axis, name := range trace.Axes {
		switch {
		case why == forCollisions && !mayHaveBlocksAlong(k, launch, axis):
			s.gridDim[axis] = s.number(1)
		case launch != nil:
			s.gridDim[axis] = s.fromHost(launch.Config.Grid[axis].Poly)
		case k.usesAxis(symbolic.BlockX << axis):
			s.gridDim[axis] = s.input(trace.GridDim[axis].Hash(), "gridDim."+name)
		default:
			s.gridDim[axis] = s.number(1)
		}
		blocks := s.gridDim[axis]
		if why == forSpareBlock && k.usesAxis(symbolic.BlockX<<axis) {
			blocks = s.Binary("+", blocks, s.number(1))
		}
		most := int64(mostBlocks)
		if why == forBounds && launch == nil {
			most = 1 // only the first block is sure to be one that the data calls for
		}
		s.blockIdx[axis] = s.position(blockIndex, "blockIdx."+name, blocks, most, nil)
	}
	s.limits = append(s.limits, s.Binary("<=", s.threadCount(), s.number(model.MaxBlockThreads)))
	if launch != nil {
		s.readLaunchGuards()
	}
	return s
}

func (s *scene) threadCount() expr {
	return s.Binary("*", s.Binary("*", s.blockDim[0], s.blockDim[1]), s.blockDim[2])
}

// mayHaveBlocksAlong is false where a grid's size is open and nothing speaks for more than one block.
func mayHaveBlocksAlong(k *Kernel, launch *program.Binding, axis int) bool {
	if launch == nil {
		return axis == 0 && k.usesAxis(symbolic.BlockX)
	}
	blocks := launch.Config.Grid[axis]
	size := blocks.Poly.Atom()
	isOfUnseenGrid := axis > 0 && size != nil && size.Op() == "."+trace.Axes[axis]
	return blocks.Poly.IsConstant() || k.usesAxis(symbolic.BlockX<<axis) && !isOfUnseenGrid
}

func (s *scene) readLaunchGuards() {
	for g := range s.launch.Guard.All() {
		if guard := s.withTruth(s.fromHost(g.Condition.Poly), g.Holds); !g.Weak || !isFalse(guard) {
			s.launchGuards = append(s.launchGuards, guard)
		}
	}
}

// thread returns the first or the second thread of a question.
func (s *scene) thread(which int) *view {
	if s.threads[which] == nil {
		v := &view{scene: s, blockIdx: s.blockIdx, mark: strings.Repeat("'", which)}
		v.root = v
		for axis, name := range trace.Axes {
			v.threadIdx[axis] = s.position(threadIndex, "threadIdx."+name+v.mark, s.blockDim[axis], model.MaxBlockThreads, v)
		}
		s.threads[which] = v
	}
	return s.threads[which]
}

// position makes an index below a count.
func (s *scene) position(r role, name string, count expr, most int64, of *view) expr {
	n, known := count.Int()
	if known && n == 1 {
		return s.Number(0, symbolic.Uint32)
	}
	if known && n > 1 {
		most = n
	}
	index := s.symbol(symbolKey{r, symbolic.HashText(0, name), of}, name, symbolic.Uint32, symbolic.Interval{Max: most - 1})
	if !known || n < 1 {
		s.limits = append(s.limits, s.Binary("<", index, count))
	}
	return index
}

func (s *scene) symbol(key symbolKey, name string, typ symbolic.IntType, values symbolic.Interval) expr {
	e := s.symbols[key]
	if e == nil {
		symbol := &symbolic.Symbol{Name: name, Range: values, Order: int(key.role)}
		if key.role == opaque || key.role == loaded && s.purpose != forRaces {
			symbol.Opaque = name
		}
		e = s.Variable(symbol, typ)
		s.symbols[key], s.roleOf[symbol] = e, key.role
	}
	return e
}

// counts are the values that an input is taken to have, and mostBlocks bounds a grid of unknown size.
// A fault that needs a negative count or an overflow is not looked for here.
var counts = symbolic.Interval{Max: math.MaxInt32}

const mostBlocks = 1 << 20

func (s *scene) input(identity uint64, name string) expr {
	return s.symbol(symbolKey{role: input, identity: identity}, name, symbolic.Int64, counts)
}

func (s *scene) number(n int64) expr { return s.Number(n, symbolic.Int64) }

func (s *scene) wide(e expr) expr { return s.Convert(e, symbolic.Int64) }

func (s *scene) withTruth(e expr, holds bool) expr {
	if holds {
		return s.Convert(e, symbolic.Bool)
	}
	return s.Not(e)
}

// contentsOf builds on the arguments' contents, since each statement of a long kernel may build on the last.
func (s *scene) contentsOf(e expr) (found contents) {
	if e.Op == symbolic.Variable {
		found.roles = 1 << s.roleOf[e.Symbol]
		if e.Symbol.Opaque != laterPass {
			found.whyUnknown = e.Symbol.Opaque
		}
	}
	if len(e.Args) == 0 {
		return found
	}
	found, known := s.contents[e]
	if !known {
		for _, arg := range e.Args {
			inner := s.contentsOf(arg)
			found = contents{found.roles | inner.roles, cmp.Or(found.whyUnknown, inner.whyUnknown)}
		}
		s.contents[e] = found
	}
	return found
}

func (s *scene) symbolsOf(e expr) []*symbolic.Symbol {
	symbols, known := s.listed[e]
	if !known {
		symbols = e.Symbols()
		s.listed[e] = symbols
	}
	return symbols
}

func (s *scene) rolesIn(exprs ...expr) (all roles) {
	for _, e := range exprs {
		all |= s.contentsOf(e).roles
	}
	return all
}

// inputsIn returns the symbols of the expressions that a sample may fix, each once.
func (s *scene) inputsIn(exprs ...expr) (inputs []*symbolic.Symbol) {
	for _, e := range exprs {
		for _, symbol := range s.symbolsOf(e) {
			if s.roleOf[symbol] <= input && !slices.Contains(inputs, symbol) {
				inputs = append(inputs, symbol)
			}
		}
	}
	return inputs
}

// whyUnknown returns the reason why no witness can give the expressions a value, or "".
func (s *scene) whyUnknown(exprs ...expr) string {
	for _, e := range exprs {
		if why := s.contentsOf(e).whyUnknown; why != "" {
			return why
		}
	}
	return ""
}

func (s *scene) limitsOf(r role) []expr {
	return slices.DeleteFunc(slices.Clone(s.limits), func(e expr) bool { return !s.rolesIn(e).has(r) })
}

// guardsOn returns those of the host's conditions for the launch that bear on the expressions.
func (s *scene) guardsOn(about []expr) (given []expr) {
	used := map[*symbolic.Symbol]bool{}
	for _, e := range slices.Concat(about, s.limits) {
		for _, symbol := range s.symbolsOf(e) {
			used[symbol] = true
		}
	}
	for _, guard := range s.launchGuards {
		if isFalse(guard) || slices.ContainsFunc(s.symbolsOf(guard), func(symbol *symbolic.Symbol) bool { return used[symbol] }) {
			given = append(given, guard)
		}
	}
	return given
}
