package logs

import (
	"slices"

	"cuda-lsp/internal/gpurun/event"
)

// The most different messages and frames that are kept.
const (
	maxRemembered = 100
	maxFrames     = 5000
)

// remembered is what readPrinted made of a line among its neighbours. A program that ignores an error
// can print it millions of times, and comparing lines is far quicker than reading them.
type remembered struct {
	neighbours []string
	events     []event.Event
	taken      int
}

// neighbours returns all the lines that readPrinted may look at, or nil near an end of the log.
func (r *reader) neighbours(at int) []string {
	reach := maxContinuation
	for _, f := range r.formats {
		reach = max(reach, f.lines)
	}
	if at < reach || at+reach >= len(r.lines) {
		return nil
	}
	return r.lines[at-reach : at+reach+1]
}

// readAndRemember is readPrinted, for a line that no other reader takes.
func (r *reader) readAndRemember(at int) int {
	known := len(r.events)
	taken := r.readPrinted(at)
	if neighbours := r.neighbours(at); taken > 0 && neighbours != nil {
		if len(r.remembered) == maxRemembered {
			clear(r.remembered)
		}
		r.remembered[r.lines[at]] = remembered{slices.Clone(neighbours), slices.Clone(r.events[known:]), taken}
	}
	return taken
}

// readRepeat reads a message that has been read before among the same lines.
func (r *reader) readRepeat(at int) int {
	earlier, found := r.remembered[r.lines[at]]
	if !found || !slices.Equal(earlier.neighbours, r.neighbours(at)) {
		return 0
	}
	for _, e := range earlier.events {
		e.Stack = slices.Clone(e.Stack)
		r.events = append(r.events, e)
	}
	return earlier.taken
}

// share has equal frames use the same text. Thousands of reports may have one stack, with names of a kilobyte each.
func (r *reader) share(stack event.Stack) {
	if len(r.frames) > maxFrames {
		clear(r.frames)
	}
	for i, frame := range stack {
		if _, known := r.frames[frame]; !known {
			r.frames[frame] = frame
		}
		stack[i] = r.frames[frame]
	}
}
