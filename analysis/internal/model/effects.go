package model

// Effects are what a function does: values of the types in this file.
type Effects []any

// Param is the name of one of a row's parameters, or empty. "config.stream" is a field of what one points to.
type Param string

// Effects on memory, streams and errors. Rules see them summed up in an Effect.
type (
	// Allocate puts new memory in *Into, or returns it. Its size is Bytes, times Count if there is one.
	// Memory from a Pool lies wherever that does.
	Allocate struct {
		Space                    Space
		Into, Bytes, Count, Pool Param
	}
	// Free releases memory of a Space.
	Free struct {
		Space   Space
		Pointer Param
	}
	// Copy copies memory. Symbol is a device variable on either side, given as itself and not by its address.
	Copy struct{ To, From, Symbol, Bytes, Kind Param }
	// Fill sets each byte to Value.
	Fill struct{ Pointer, Value, Bytes Param }
	// Rows says that the memory is Height rows of Width bytes. They start Pitch bytes apart, and SourcePitch in what is copied.
	// An allocation puts the pitch in *Pitch.
	Rows struct{ Pitch, SourcePitch, Width, Height Param }
	// FindSymbol tells something about a device variable, given as itself and not by its address.
	FindSymbol struct{ Symbol Param }
	// MakeHandle puts a new object of a Kind in its first argument, which lasts until it is given to the function Release.
	MakeHandle struct{ Kind, Release string }
	// Register makes pageable memory reachable from the device.
	Register struct{ Pointer Param }
	// Enqueue orders the call's work on a stream, and lets it return before that is done.
	Enqueue struct{ On Param }
	// Wait makes the host wait for a Stream, for an Event, or with neither for the device.
	Wait struct{ Stream, Event Param }
	// Record marks a point of a Stream with an Event.
	Record struct{ Event, Stream Param }
	// Follow makes a Stream's later work wait for an Event. The host goes on.
	Follow struct{ Stream, Event Param }
	// CreateStream puts a new stream in its first argument.
	CreateStream struct{}
	// DestroyStream ends a Stream.
	DestroyStream struct{ Stream Param }
	// BeginCapture has a Stream's work put in a graph instead of being run.
	BeginCapture struct{ Stream Param }
	// EndCapture ends that.
	EndCapture struct{ Stream Param }
	// Launch runs a Kernel. Grid and Block are one dim3 or three numbers each. The kernel's arguments are the call's own
	// from Rest on, or are pointed to by the array Args. Attributes is an array of AttributeCount launch attributes.
	Launch struct {
		Grid, Block                    []Param
		Kernel, Shared, On, Args, Rest Param
		Attributes, AttributeCount     Param
	}
	// GetPool puts a memory pool in its first argument: one that Properties points to a description of, or else a device's own.
	GetPool struct{ Properties Param }
	// SetAttribute changes a kernel's limits.
	SetAttribute struct{}
	// ReadLastError returns the runtime's last error.
	ReadLastError struct{}
	// Reset releases all that the process has on the device.
	Reset struct{}
)

// Effects of the language's own libraries, and of frameworks.
type (
	// Stop ends the program or the kernel.
	Stop struct{}
	// Print shows its arguments.
	Print struct{}
	// Parse returns a number of a Type that the user may have typed.
	Parse struct{ Type string }
	// Touch reads and writes the memory that some parameters point to.
	Touch struct{ Reads, Writes []Param }
	// Own returns a smart pointer to new host memory.
	Own struct{}
	// Forward returns its argument.
	Forward struct{ Value Param }
	// Assert stops unless its argument holds, and is left out of a release build.
	Assert struct{}
	// Require stops or Throws unless a Condition holds, or equals another argument.
	Require struct {
		Condition, Equals Param
		Throws            bool
	}
	// Operate returns what an operator of the trace makes of its arguments, in a Type or by C's conversions.
	Operate struct{ Op, Type string }
	// Round returns its argument's "ceil" or "floor".
	Round struct{ Op string }
	// Compute returns something that depends only on its arguments, and changes nothing.
	Compute struct{}
	// Measure returns a container's size, or whether that is zero.
	Measure struct{ IsEmpty bool }
	// Contents returns the pointer to what a container or smart pointer holds.
	Contents struct{}
)

// Effects in device code. A method's Group is its object.
type (
	// Sync is a barrier of a Scope, or of a cooperative Group.
	Sync struct {
		Scope Scope
		Group Param
	}
	// Exchange is an operation of several threads that orders no memory. One of a Group is so only within a warp.
	// Mask names the lanes that take part. Lane, counted as From says, is the one whose value a shuffle takes.
	// Reads points to a tile that the threads read together.
	Exchange struct {
		Group, Mask, Lane, Reads Param
		From                     Origin
	}
	// Elect runs Function in one thread of Group. With Shares, every thread gets its result.
	Elect struct {
		Group, Function Param
		Shares          bool
	}
	// Fence orders a thread's own writes for other blocks, and waits for nobody.
	Fence struct{}
	// Access reads or writes one element.
	Access struct {
		Address       Param
		Write, Atomic bool
	}
	// Examine returns something unknown, and does nothing else unless it is given a pointer.
	Examine struct{}
	// MakeGroup returns a cooperative group of a Class. A tile has a Parent, and its size is the template argument or the last one.
	MakeGroup struct {
		Class  string
		Parent Param
	}
	// Locate returns a Quantity of a Group.
	Locate struct {
		Quantity Quantity
		Group    Param
	}
	// Scratch is a collective of the block that uses the storage which its object was given.
	// Where that depends on the template argument at Algorithm, Uses and Skips list its values.
	Scratch struct {
		// Storage points to the memory, if the collective is a function.
		Storage              Param
		Algorithm            Arg
		Default, Uses, Skips string
		// InFirstThread is set if no other gets a result.
		InFirstThread bool
	}
)

// Quantity is something that a cooperative group tells about itself.
type Quantity uint8

// The quantities.
const (
	ThreadRank  Quantity = iota + 1 // of the calling thread in the group
	ThreadCount                     // of the group
	ThreadIndex                     // threadIdx
	BlockIndex                      // blockIdx
	BlockShape                      // blockDim
	GridShape                       // gridDim
	BlockRank                       // of the block in the grid
	BlockCount                      // of the grid
	TileRank                        // of a tile in its parent
	TileCount                       // of the parent
	ThreadPlace                     // any other that differs between the threads of a block
	GroupPlace                      // any other that does not
)

// Find returns a function's effect of one kind.
func Find[E any](f *Function) (effect E, found bool) {
	for _, each := range f.Does {
		if effect, found = each.(E); found {
			break
		}
	}
	return effect, found
}

// Has reports whether a function has an effect of one kind.
func Has[E any](f *Function) bool {
	_, found := Find[E](f)
	return found
}
