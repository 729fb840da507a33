package tracer

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

// record is a line of the trace file, as runtime/record.h writes it. Which fields are set depends on Kind.
type record struct {
	Kind      string
	ID        uint64
	Call      string
	Status    cudaerr.Code
	Arguments [2]uint64
	Thread    uint64
	Faulted   bool
	Stack     []uint64
	Launches  []launch
	Skipped   *launch
	Limits    *limits
	Buffer    *buffer
	// Before and After say how far beyond Buffer a write or a copy reached.
	Before, After uint64
	Passed        bool
	Signal        int
	Address       *uint64
	Count         int
	Elapsed       time.Duration
	// Followed counts launches so far, and Unguarded the buffers that had no guards.
	Followed, Unguarded int
}

type launch struct {
	Grid, Block [3]uint64
	Shared      uint64
	Stack       []uint64
	Sampled     bool
}

type limits struct {
	Block, Grid                                                             [3]uint64
	Threads, Registers, SharedOptIn                                         uint64
	KernelThreads, KernelRegisters, KernelStaticShared, KernelDynamicShared uint64
}

type buffer struct {
	Address, Size uint64
	Stack         []uint64
}

// Trace is what the tracer saw in one run.
type Trace struct {
	// Started is false if the tracer never ran or its file did not reach us.
	Started  bool
	UsedCUDA bool
	Events   []event.Event
	// Launches counts the launches that were followed.
	Launches int
	// Unguarded counts the cudaMalloc buffers that had no guards.
	Unguarded int
	// FaultThreads is the size of the launch that faulted, if one did.
	FaultThreads uint64
	// WorkBeforeFault is the time from the first launch until the fault was seen.
	WorkBeforeFault time.Duration

	buffers []buffer
	lines   Lines
}

// Read reads a trace file. A line that was cut short is passed over.
func Read(file []byte, lines Lines) *Trace {
	var records []record
	for line := range bytes.Lines(file) {
		var r record
		if json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	trace := &Trace{lines: lines}
	for at, r := range records {
		trace.Launches = max(trace.Launches, r.Followed)
		switch r.Kind {
		case "start":
			trace.Started = true
		case "use":
			trace.UsedCUDA = true
		case "buffer":
			if r.Buffer != nil {
				trace.buffers = append(trace.buffers, *r.Buffer)
			}
		case "exit":
			trace.Unguarded = r.Unguarded
		case "failure":
			trace.Events = append(trace.Events, withSequel(trace.failure(r), r, records[at+1:]))
		case "fault":
			trace.Events = append(trace.Events, trace.fault(r))
		case "overrun":
			if r.Buffer != nil && !spilledInto(r, records) {
				trace.Events = append(trace.Events, trace.overrun(r))
			}
		case "signal":
			trace.Events = append(trace.Events, trace.signal(r))
		}
	}
	return trace
}

// withSequel adds what later records say about a failure.
func withSequel(e event.Event, failure record, later []record) event.Event {
	for _, r := range later {
		e.CarriedOn = e.CarriedOn || r.Followed > failure.Followed
		e.Retried = e.Retried || r.Kind == "retry" && r.ID == failure.ID
		if r.Kind == "repeat" && r.ID == failure.ID {
			e.Count = r.Count
		}
	}
	return e
}

// spilledInto reports whether a buffer's guard was damaged by a write that ran on from the end of another buffer.
func spilledInto(r record, records []record) bool {
	return r.Before > 0 && slices.ContainsFunc(records, func(other record) bool {
		return other.Kind == "overrun" && other.Buffer != nil && other.After > guardBytes-16 && other.Buffer.Address < r.Buffer.Address
	})
}

// Allocation returns the stack of the latest allocation with this address and size.
func (t *Trace) Allocation(address, size uint64) event.Stack {
	for _, b := range slices.Backward(t.buffers) {
		if b.Address == address && b.Size == size {
			return t.stack(b.Stack)
		}
	}
	return nil
}

func (t *Trace) stack(addresses []uint64) (stack event.Stack) {
	for _, address := range addresses {
		stack = append(stack, t.lines(address)...)
	}
	return stack
}

func (t *Trace) buffer(b *buffer) *event.Buffer {
	if b == nil {
		return nil
	}
	return &event.Buffer{Address: b.Address, Size: b.Size, Stack: t.stack(b.Stack)}
}
