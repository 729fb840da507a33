package model

// Property is something true of a function whatever its arguments.
type Property uint64

// The properties of any function.
const (
	// ByValue takes no argument by reference, and neither waits for the device nor reads its last error.
	ByValue Property = 1 << iota
	// OneThread involves no other thread when it is called in device code.
	OneThread
	// Cooperative needs other threads to take part, or belongs to a library for that.
	Cooperative
	// DeviceOnly has its effects only in device code.
	DeviceOnly
	// Builtin keeps its meaning even where the project defines it for some other platform.
	Builtin
	// Plain is sure to be a function, or a macro that is used as one.
	Plain
	// Accessor is a method that leaves its object as it is, and gives the same answer each time.
	Accessor
	// Clock reads a timer.
	Clock
	// Teardown only releases something, so that its failure loses no result.
	Teardown
	// WellKnown comes with a framework or the language, so that its definition would change nothing.
	WellKnown
	// CountsBytes is a host function that takes a number of bytes.
	CountsBytes
	// IgnoresOld is an atomic operation whose stored value does not depend on the one before.
	IgnoresOld
	// Sums is an atomic operation that counts up or down from the old value.
	Sums
	// AdvancesState draws a random number, for which it reads and writes the state that its first argument points to.
	AdvancesState
	// RunsKernels is an algorithm that the host calls and the device runs, on the default stream unless it is given another.
	RunsKernels
	// SendsBuffer reads the memory in its first argument at once, with no regard to the streams that write it.
	SendsBuffer

	// These are of the names of a tensor library: functions, methods, classes and macros alike.

	// SelectsDevice makes a device the current one, or tests which that is.
	SelectsDevice
	// GivesCurrentStream returns the stream on which the library orders this thread's work for now.
	GivesCurrentStream
	// GivesRawPointer returns the address of a tensor's first element, which says nothing of where the others lie.
	GivesRawPointer
	// HeedsLayout tests, changes or passes on the strides of a tensor.
	HeedsLayout
	// IgnoresLayout asks about a tensor, or makes another like it, and is the same for any strides.
	IgnoresLayout
	// Exports hands functions to Python, which may call them with any tensor.
	Exports

	// The rest are of functions that return a status.

	// MayWait may wait for earlier work, or poll for it.
	MayWait
	// KeepsPointers may hold on to the pointers that it is given.
	KeepsPointers
	// MayFailNormally is expected by correct programs to give other statuses than success.
	MayFailNormally
	// LeavesNoError does not set the last error when a working program sees it fail.
	LeavesNoError
	// ResetsError makes its library forget the last error.
	ResetsError
	// OnlyAsks gives nothing but its status, so that leaving the call out loses only a test.
	OnlyAsks
	// SuitsAChecker helps to find or report a failure, or to give up.
	SuitsAChecker
	// Probes can serve to find out if there is a GPU, or what it can do.
	Probes
	// Initializes starts the driver, and CountsDevices tells if there are any.
	Initializes
	CountsDevices
	// Makes puts something new in its first argument, and Gets something that there is already.
	Makes
	Gets
	// TimesEvents fails unless the device has passed the events that it is given.
	TimesEvents
	// Advises is given memory that the device is meant to reach, even if it is pageable.
	Advises
	// GivesKernelHandle lets code that does not name a kernel set its attributes.
	GivesKernelHandle
	// OnGraph builds, changes or runs a graph, and RunsGraph runs one.
	OnGraph
	RunsGraph
)

// valuesOnly is true of a function that works on its arguments' values in one thread.
const valuesOnly = ByValue | OneThread
