// Package gpu holds the facts about a kernel's threads, and turns them into questions for the solver.
package gpu

import (
	"slices"
	"sync"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// The solver's operations that one question may take, and all those of one purpose about a kernel: so many, and more for each access.
const (
	questionBudget = 100_000
	kernelBudget   = 400_000
	accessBudget   = 2_000
)

// mostLaunches bounds the different launches under which a kernel is examined.
const mostLaunches = 8

// Uses finds how a kernel is used. It is asked only when a question needs that.
type Uses interface {
	// IsKernel is false of a function that kernels call.
	IsKernel() bool
	AllBindings() []program.Binding
	Instantiations() [][]trace.TemplateArg
}

// Kernel is a function that runs on the GPU, with its visible launches.
type Kernel struct {
	Trace *trace.Trace
	// Log, if set, is told of each question.
	Log func(Asked)
	// Lanes is the size of a warp: at first the widest that the code may meet.
	Lanes int64

	uses     Uses
	distinct []*start
	scenes   map[sceneKey]*scene
	axes     symbolic.Sources
	// beforeBarriers holds the conditions on the way to any barrier of the block.
	beforeBarriers map[*trace.Value]bool
	spent          [purposes]int
	// MayWaitUnseen reports whether code out of sight is named like a barrier, which may be for some warps or for the grid.
	MayWaitUnseen func() bool
	subscripts    []*trace.Event
	// indexes holds what each subscript is made of, by the hash of its offset.
	indexes map[uint64]Indexes
	// counters tells, by its atom, whether a variable of a loop has a formula.
	counters map[uint64]bool
	// extents holds the answers of isBlocksExtent.
	extents map[uint64]bool
}

// Asked is a question and its answer.
type Asked struct {
	// About says what was asked of Events.
	About  string
	Events []*trace.Event
	// Launch is nil if none is in sight.
	Launch *program.Binding
	solve.Answer
}

// NewKernel prepares for questions about a trace.
func NewKernel(traced *trace.Trace, uses Uses) *Kernel {
	k := &Kernel{Trace: traced, Lanes: traced.Dialect.Platform().WarpSizes[0], uses: uses, scenes: map[sceneKey]*scene{}}
	k.MayWaitUnseen = sync.OnceValue(func() bool {
		return slices.ContainsFunc(traced.Of(trace.Barrier), func(e *trace.Event) bool { return e.Maybe && (e.Name == "asm" || model.SuggestsWaiting(e.Name)) })
	})
	return k
}

// start is one way in which a kernel is started: a launch, or with none in sight, any launch of an instantiation.
type start struct {
	launch    *program.Binding
	templates []trace.TemplateArg
	// scalarSize is that of the type which a macro around the launch chooses, or 0 to leave it open.
	scalarSize int64
}

func startBy(launch program.Binding) *start {
	return &start{launch: &launch, templates: launch.Config.TemplateArgs}
}

// starts returns those that differ in what a question can depend on. There is at least one.
func (k *Kernel) starts() []*start {
	if k.distinct != nil {
		return k.distinct
	}
	var all []*start
	seen := map[uint64]bool{}
	for _, launch := range k.uses.AllBindings() {
		if shape := shapeOf(launch); !seen[shape] {
			seen[shape], all = true, append(all, startBy(launch))
		}
	}
	if len(all) == 0 && len(k.Trace.Tree.TemplateParams) > 0 && k.uses.IsKernel() {
		for _, templates := range k.uses.Instantiations() {
			all = append(all, &start{templates: templates})
		}
	}
	// A dispatch lists its sizes in order, so the first and the last are the ones to try.
	for len(all) > 0 && len(k.distinct) < mostLaunches {
		k.distinct, all = append(k.distinct, all[0]), all[1:]
		slices.Reverse(all)
	}
	if k.distinct == nil {
		k.distinct = []*start{{}}
	}
	return k.distinct
}

// shapeOf is the same for two launches with the same numbers and the same sizes of buffers.
func shapeOf(launch program.Binding) (shape uint64) {
	add := func(values ...*trace.Value) {
		for _, v := range values {
			shape *= 0x100000001b3
			switch {
			case v == nil || v.Type.IsFloat():
			case v.Object == nil:
				shape += v.Poly.Hash()
			case v.Object.Bytes != nil:
				shape += v.Object.Bytes.Poly.Hash() + 3*v.Offset().Hash()
			}
		}
	}
	add(launch.Config.Grid[:]...)
	add(launch.Config.Block[:]...)
	add(launch.Config.Shared)
	add(launch.Args...)
	for g := range launch.Guard.All() {
		if g.Condition.Poly.SharesUnknown(launch.Config.Block[0].Poly) {
			add(g.Condition) // as in a switch on the block's size
		}
	}
	for _, arg := range launch.Config.TemplateArgs {
		if arg.Type.IsScalar() {
			shape += arg.Type.Size().Hash()
		} else {
			add(arg.Value)
		}
	}
	return shape
}

// isCallersValue reports whether an unknown is an argument of a device function. Unlike a kernel's, it may be a thread's own.
func (k *Kernel) isCallersValue(atom *symbolic.Atom) bool {
	input, isInput := k.Trace.Inputs[atom.Hash()]
	return isInput && input.Template == "" && !k.uses.IsKernel() && !k.isBlocksExtent(atom.Hash())
}

type sceneKey struct {
	launch        *trace.Event
	instantiation *start
	purpose       purpose
	scalarSize    int64
}

func (k *Kernel) sceneOf(from *start, why purpose) *scene {
	key := sceneKey{instantiation: from, purpose: why, scalarSize: from.scalarSize}
	if from.launch != nil {
		key.launch, key.instantiation = from.launch.Event, nil
	}
	if k.scenes[key] == nil {
		k.scenes[key] = newScene(k, from, why)
	}
	return k.scenes[key]
}

func (k *Kernel) budgetFor(why purpose) int {
	return min(questionBudget, kernelBudget+accessBudget*len(k.Trace.Of(trace.Access))-k.spent[why])
}

// answered charges a question to the kernel's budget.
func (s *scene) answered(answer solve.Answer, about string, events ...*trace.Event) solve.Answer {
	const toPoseIt = 200
	s.kernel.spent[s.purpose] += toPoseIt + answer.Cost
	if s.kernel.Log != nil {
		s.kernel.Log(Asked{About: about, Events: events, Launch: s.launch, Answer: answer})
	}
	return answer
}
