package model

// Action is the main thing that a function does to memory, streams or errors.
type Action uint8

// The actions.
const (
	NoAction Action = iota
	Allocates
	Frees
	Copies
	Fills
	Waits
	ReadsLastError
	BeginsCapture
	EndsCapture
	RecordsEvent
	FollowsEvent
	CreatesStream
	DestroysStream
	Registers
	LaunchesKernel
	SetsAttribute
	Resets
)

// Arg is the position of an argument, counted from 1; 0 means that there is none.
type Arg uint8

// Effect sums up a row for the rules, with positions in place of the names of parameters.
type Effect struct {
	properties Property
	Action     Action
	Space      Space
	// Pointer is what is allocated, freed, filled or copied to.
	Pointer, Source, Bytes, Kind, Value, Stream, Event, Pool Arg
	// Symbol is a device variable, given as itself and not by its address.
	Symbol Arg
	// These describe memory in rows: see Rows.
	Pitch, SourcePitch, Width, Height Arg
	// Async is set if the call may return before its work is done.
	Async bool
}

// Is reports whether the function has any of the properties.
func (e Effect) Is(properties Property) bool { return e.properties&properties != 0 }

// WaitsForDevice reports whether the function waits for all work, on whatever stream.
func (e Effect) WaitsForDevice() bool { return e.Action == Waits && e.Stream == 0 && e.Event == 0 }

// Among returns the Effect of a call with so many arguments. An overload of cudaMallocAsync takes a pool before the stream.
func (e Effect) Among(count int) Effect {
	if e.Action == Allocates && e.Async && count > int(e.Stream) {
		e.Pool, e.Stream = e.Stream, e.Stream+1
	}
	return e
}

// sumUp fills in the Effect, and the properties that follow from the effects.
func (f *Function) sumUp() {
	for _, effect := range f.Does {
		f.record(effect)
	}
	switch f.Action {
	case NoAction:
	case Waits, Copies, Frees, Resets:
		f.properties |= MayWait
	default:
		f.properties &^= MayWait
	}
	if f.Async {
		f.properties &^= MayWait
	}
	if f.Action == ReadsLastError || f.Action == Waits || f.Action == Resets || f.Is(Teardown) {
		f.properties |= SuitsAChecker
	}
}

func (f *Function) record(effect any) {
	at := f.Position
	switch e := effect.(type) {
	case Allocate:
		f.Action, f.Space, f.Pointer, f.Bytes, f.Pool = Allocates, e.Space, at(e.Into), at(e.Bytes), at(e.Pool)
	case Free:
		f.Action, f.Space, f.Pointer = Frees, e.Space, at(e.Pointer)
	case Copy:
		f.Action, f.Pointer, f.Source, f.Symbol, f.Bytes, f.Kind = Copies, at(e.To), at(e.From), at(e.Symbol), at(e.Bytes), at(e.Kind)
	case Fill:
		f.Action, f.Pointer, f.Value, f.Bytes = Fills, at(e.Pointer), at(e.Value), at(e.Bytes)
	case Rows:
		f.Pitch, f.SourcePitch, f.Width, f.Height = at(e.Pitch), at(e.SourcePitch), at(e.Width), at(e.Height)
	case FindSymbol:
		f.Symbol = at(e.Symbol)
	case Register:
		f.Action, f.Pointer = Registers, at(e.Pointer)
	case Enqueue:
		f.Async, f.Stream = true, at(e.On)
	case Wait:
		f.Action, f.Stream, f.Event = Waits, at(e.Stream), at(e.Event)
	case Record:
		f.Action, f.Stream, f.Event = RecordsEvent, at(e.Stream), at(e.Event)
	case Follow:
		f.Action, f.Stream, f.Event = FollowsEvent, at(e.Stream), at(e.Event)
	case CreateStream:
		f.Action = CreatesStream
	case DestroyStream:
		f.Action, f.Stream = DestroysStream, at(e.Stream)
	case BeginCapture:
		f.Action, f.Stream = BeginsCapture, at(e.Stream)
	case EndCapture:
		f.Action, f.Stream = EndsCapture, at(e.Stream)
	case Launch:
		f.Action = LaunchesKernel
	case SetAttribute:
		f.Action = SetsAttribute
	case ReadLastError:
		f.Action = ReadsLastError
	case Reset:
		f.Action = Resets
	case Sync, Exchange, Elect, MakeGroup:
		f.properties |= Cooperative
	}
}
