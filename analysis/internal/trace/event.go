package trace

import (
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// Kind is the kind of an Event.
type Kind uint8

// The kinds of event.
const (
	Mark       Kind = iota // the entry, a loop's head or a label
	API                    // a CUDA function, or malloc, free, new or delete; see Effect
	Launch                 // see Config
	Call                   // any other function; see Callee and Traits
	Check                  // a checker is used
	Access                 // memory at Args[0] is read or written
	Test                   // Args are compared, or otherwise examined
	Store                  // Args[0] is put in the variable Name
	Widen                  // the 32-bit Args[0] becomes 64-bit
	Barrier                // the threads of Scope wait for each other, and see each other's writes
	Collective             // any other operation of several threads; it orders no memory. Args are its mask, lane and width, if it has them
	Fence                  // a thread's earlier writes are made visible to other blocks
	Log                    // Args are printed
	Throw                  // Name is the type thrown
	Stop                   // the program ends
	Return                 // the traced function returns, or leaves by goto
	End                    // where all returns meet
	kindCount
)

// Event is one thing that a function does.
type Event struct {
	Kind Kind
	// Write and Atomic describe an Access.
	Write, Atomic bool
	// Scratch marks an Access by a collective of Scope, which uses the whole element as it likes,
	// with barriers of its own inside but none before or after.
	Scratch bool
	// Maybe marks a Barrier or an Access that code out of sight may or may not make.
	Maybe bool
	Scope model.Scope
	// Discarded is set on a call whose result is not used; Ignored if the code says that it means to.
	Discarded, Ignored bool
	// Followed is set on a Call whose callee's events come next.
	Followed bool
	// InAssert is set where NDEBUG would remove the event.
	InAssert, InTry bool
	// Local is set on a Store to a variable that lives no longer than the traced function.
	Local  bool
	Family model.Family
	Effect model.Effect
	Traits Traits
	// Seq is the event's place in the trace, which follows the order of the source.
	Seq  int
	Site Site
	// Declared is the declaration of the variable of a Store.
	Declared Site
	Guard    *Guard
	// Path is nil in host code.
	Path *Path
	Loop *Loop
	Name string
	Args []*Value
	// Stored is what an Access writes, or the variable or struct that a copy reads, if that is known.
	// Of a Collective of CUB it is the number of threads that this is built for.
	Stored *Value
	// Object is what an allocation makes, or what an Access touches.
	Object *Object
	// Callee is the function that a Call is sure to be of, or the member or global of a Store.
	Callee *decls.Symbol
	// Candidates are all the functions that a Call or Launch may be of.
	Candidates []*decls.Symbol
	Checker    *Checker
	Config     *Config

	// An event is followed by the one after it in the trace if it falls through, and by those in next.
	FallsThrough bool
	Jumps        []*Event
	// Entry holds what a context for the callee needs.
	Entry *CallEntry
}

// Arg returns the argument at one of an Effect's positions, or nil.
func (e *Event) Arg(position model.Arg) *Value {
	if position == 0 || int(position) > len(e.Args) {
		return nil
	}
	return e.Args[position-1]
}

// ArgSite returns where that argument is written, or the call if it is not written out.
func (e *Event) ArgSite(position model.Arg) Site {
	if args := e.Site.Node.Args(); position > 0 && len(args) == len(e.Args) && int(position) <= len(args) {
		return e.Site.At(args[position-1])
	}
	return e.Site
}

// Does reports whether the event is an API call with the given action.
func (e *Event) Does(action model.Action) bool { return e.Kind == API && e.Effect.Action == action }

// ReadsLastError reports whether the event may read, and act on, the runtime's last error.
func (e *Event) ReadsLastError() bool {
	return e.Does(model.ReadsLastError) && !e.Discarded || !e.Followed && e.Traits&ReadsLastError != 0
}

// RunsAlgorithm reports whether the event calls a library that launches kernels of its own.
func (e *Event) RunsAlgorithm() bool {
	if e.Kind != Call {
		return false
	}
	callee := e.Site.Node.Callee()
	return callee != nil && model.Member(callee.Scope, callee.Text).Is(model.RunsKernels) && !model.NamesIterator(callee.Text)
}

// Is reports whether the event is an API call with any of the properties.
func (e *Event) Is(properties model.Property) bool { return e.Effect.Is(properties) }

// ResetsLastError reports whether the event makes the runtime forget its last error.
func (e *Event) ResetsLastError() bool {
	return e.Does(model.ReadsLastError) && e.Is(model.ResetsError)
}

// ClearsLastError reports whether the event throws the last error away.
func (e *Event) ClearsLastError() bool { return e.ResetsLastError() && e.Discarded }

// MayWait reports whether the host may wait for the device here.
func (e *Event) MayWait() bool {
	if e.Kind == API {
		return e.Is(model.MayWait)
	}
	return !e.Followed && e.Traits&(Waits|Unseen) != 0
}

// Config is a launch's configuration.
type Config struct {
	Grid, Block [3]*Value
	// Shared and Stream are nil if they are left out.
	Shared, Stream *Value
	// Kernel is nil if it is not known which function is launched.
	Kernel *decls.Symbol

	// TemplateArgs are the kernel's, whether written, deduced or left to their defaults. One that is not known is empty.
	TemplateArgs []TemplateArg
	// Cluster is the size of a cluster in blocks, or holds nil if none is known to be asked for.
	Cluster [3]*Value

	// ByCall is set if a function such as cudaLaunchKernel makes the launch. Its API event, which has the status, comes next.
	ByCall bool
	// Written is where the grid, the block, the shared size and the stream stand, and WrittenArgs where the kernel's
	// arguments do. What is not spelled out by itself at the launch is nil.
	Written     [4]*syntax.Node
	WrittenArgs []*syntax.Node
	// Referred holds, by position, the address of each argument that the kernel takes by reference. It is nil if there is none.
	Referred []*Value
}

// Threads is the size of a block.
func (c *Config) Threads() symbolic.Poly {
	return c.Block[0].Poly.Mul(c.Block[1].Poly).Mul(c.Block[2].Poly)
}

// Blocks is the size of the grid.
func (c *Config) Blocks() symbolic.Poly {
	return c.Grid[0].Poly.Mul(c.Grid[1].Poly).Mul(c.Grid[2].Poly)
}
