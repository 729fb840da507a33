// Package trace is the immutable record of what one function does: a graph of events on symbolic values, each with
// the conditions under which it happens. What it states is true; what is not known is an unknown, about which nothing is claimed.
package trace

import (
	"iter"
	"slices"
	"sort"
	"sync/atomic"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/retain"
	"cuda-lsp/analysis/internal/syntax"
)

// Trace is what one function does.
type Trace struct {
	Function *decls.Symbol
	Tree     *syntax.Tree
	// Device is set if the function runs on the GPU, and Kernel if it is launched there.
	Device, Kernel bool
	// Functor is set on device code that is handed its index. The index is written as a thread's, but no grid need have any to spare.
	Functor bool
	// Dialect is the one that the function is written in, apart from its conditionals.
	Dialect model.Dialect
	// Params are the parameters' values on entry.
	Params []*Value
	Events []*Event
	// Caller and Call say from where the arguments came, in a trace made for one call.
	Caller *Trace
	Call   *Event
	// Instance holds the template arguments, in a trace made for one explicit instantiation.
	Instance []TemplateArg
	// Bounds is the first argument of __launch_bounds__, or nil.
	Bounds *Value
	// UsesGridSize is set if it reads gridDim, as a loop over the whole grid does.
	UsesGridSize bool
	// Managed points to each __managed__ variable that it names.
	Managed []*Value
	// DeviceVariables are the declarations of the __device__ and __constant__ variables that a host function names.
	DeviceVariables []Site
	// Limit names the limit at which tracing stopped, if it did.
	Limit string
	// Guess is the gravest that it made.
	Guess Guess
	// Origins holds, by the hash of its atom, the code that each unknown stands for. It is nil unless the trace is made to be printed.
	Origins map[uint64]Site

	coverage
	Frame  *Frame
	byKind [kindCount][]*Event
	// Escaped holds, for each object that escapes, its place in the order in which they do.
	Escaped map[*Object]int
	// EscapeSeqs holds, in that order, the Seq of the first event after each escape.
	EscapeSeqs []int
	Consumed   map[*Event]bool
	// Inputs holds, by the hash of its atom, each value that a launch would supply.
	Inputs map[uint64]Input
	// follows holds, for each event, what may come after it.
	follows []LaterEvents
	Regions func() []region
	InProbe bool
	// Products holds the hash of each product of a quotient.
	Products   map[uint64]bool
	Remainders []*Event
	// Constructions are the calls of constructors that have a known number among their arguments. They are not among the Events.
	Constructions []*Event
	LaunchesAt    map[[2]*syntax.Node][]*Event
	calls         map[*decls.Symbol][]*Event
	uses          map[*Object][]*Event
	KeptContexts  atomic.Int32
	Weight        int
	Ticket        retain.Ticket
}

// Of returns the events of one kind.
func (t *Trace) Of(kind Kind) []*Event { return t.byKind[kind] }

// Without returns a view of the trace whose lists of events by kind and by object lack some.
func (t *Trace) Without(hidden func(*Event) bool) *Trace {
	view := &Trace{
		Function: t.Function, Tree: t.Tree, Device: t.Device, Kernel: t.Kernel, Dialect: t.Dialect, Params: t.Params, Events: t.Events, Bounds: t.Bounds,
		UsesGridSize: t.UsesGridSize, Managed: t.Managed, Frame: t.Frame, Escaped: t.Escaped, Consumed: t.Consumed, Inputs: t.Inputs,
		follows: t.follows, Regions: t.Regions, Products: t.Products, Remainders: t.Remainders, calls: t.calls,
		EscapeSeqs: t.EscapeSeqs, uses: make(map[*Object][]*Event, len(t.uses)),
	}
	for kind, events := range t.byKind {
		view.byKind[kind] = slices.DeleteFunc(slices.Clone(events), hidden)
	}
	for object, events := range t.uses {
		view.uses[object] = slices.DeleteFunc(slices.Clone(events), hidden)
	}
	return view
}

// Site returns the site of one of the function's own nodes.
func (t *Trace) Site(node *syntax.Node) Site { return Site{node, t.Frame} }

// Doing yields the API calls with one of the actions.
func (t *Trace) Doing(actions ...model.Action) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for _, e := range t.byKind[API] {
			for _, action := range actions {
				if e.Effect.Action == action && !yield(e) {
					return
				}
			}
		}
	}
}

// Escapes reports whether a pointer to the object may outlive, or be used outside, what the trace shows.
func (t *Trace) Escapes(object *Object) bool { return t.Escaped[object] > 0 }

// EscapesIn reports whether it does so before a loop's pass is over.
func (t *Trace) EscapesIn(object *Object, loop *Loop) bool {
	return t.Escapes(object) && t.Escaped[object] <= loop.EscapeMark
}

// EscapesBefore reports whether it does so before an event, in source order.
func (t *Trace) EscapesBefore(object *Object, e *Event) bool {
	return t.Escapes(object) && t.EscapeSeqs[t.Escaped[object]-1] <= e.Seq
}

// StatusIsRead reports whether anything may look at a call's status after it is stored.
func (t *Trace) StatusIsRead(call *Event) bool { return t.Consumed[call] }

// Uses returns the calls, launches and accesses that are given a pointer into the object, and its allocation.
func (t *Trace) Uses(object *Object) []*Event { return t.uses[object] }

// UsesNear returns the uses of an object that lie closest to an event.
func (t *Trace) UsesNear(object *Object, e *Event) []*Event {
	const each = 16
	uses := t.uses[object]
	i := sort.Search(len(uses), func(i int) bool { return uses[i].Seq >= e.Seq })
	return uses[max(0, i-each):min(len(uses), i+each)]
}
