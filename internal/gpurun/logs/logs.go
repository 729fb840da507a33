// Package logs reads failures out of text: a program's own messages, and those of nvcc, compute-sanitizer and cuda-gdb.
package logs

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

const (
	// maxMessageLength cuts text that is quoted in a message.
	maxMessageLength = 300
	// batchLength is how many new events are worth condensing.
	batchLength = 5000
)

// reader walks the lines of a log. Each of its read methods takes the lines of one report and says how many they were.
type reader struct {
	window
	formats []format
	events  []event.Event
	// counted is the first of the sanitizer's events that its next summary covers.
	counted    int
	sanitizer  sanitizerRuns
	inXML      bool
	remembered map[string]remembered
	frames     map[event.Frame]event.Frame
}

// Log is what a log tells.
type Log struct {
	// Events are its failures, in order.
	Events []event.Event
	// Gaps are sentences on what a tool in the log did not check or show.
	Gaps []string
}

// Read returns the failures in a log, in order. checkers are the messages of the project's own checkers.
func Read(text string, checkers [][]analysis.MessagePart) []event.Event {
	log, _ := Scan(strings.NewReader(text), checkers, slices.Clone)
	return log.Events
}

// Scan reads a log of any length, and holds only a few thousand of its lines at a time.
// Whenever many failures have gathered, it keeps only what condense makes of them.
func Scan(in io.Reader, checkers [][]analysis.MessagePart, condense func([]event.Event) []event.Event) (Log, error) {
	r := &reader{window: newWindow(in), formats: compileFormats(checkers), remembered: map[string]remembered{}, frames: map[event.Frame]event.Frame{}}
	readers := []func(at int) int{
		r.readXML, r.readRepeat, r.readSanitizer, r.readTraceback, r.readDebugger, r.readDriver, r.readAbort, r.readCompiler, r.readAndRemember,
	}
	condensed := 0
	for at := r.slide(0); at < len(r.lines); {
		taken := 0
		if mayReport(r.lines[at]) || r.matchFormat(r.lines[at:]) != nil {
			for _, read := range readers {
				if taken = read(at); taken > 0 {
					break
				}
			}
		}
		at = r.slide(at + max(taken, 1))
		if len(r.events) >= condensed+batchLength {
			r.events = condense(whole(r.events))
			// That costs only an "at least" on the counts of an earlier run of the sanitizer.
			condensed, r.counted = len(r.events), 0
		}
	}
	return Log{whole(r.events), r.sanitizer.gaps()}, r.scanner.Err()
}

// whole drops the reports that were cut off before their words.
func whole(events []event.Event) []event.Event {
	return slices.DeleteFunc(events, func(e event.Event) bool { return e.Message == "" })
}

// keywords holds a word of every report's first line, but for the runtime's own texts.
var keywords = []string{
	"err", "fail", "fault", "fatal", "assert", "exception", "signal", "terminate", "_status_", "cufft_", sanitizerPrefix, "sanitizer",
	"[cuda]", "warning", "note", "remark", "undefined", "multiple", "cannot", recordOpening, `file "`,
}

// mayReport passes over most of a long log at little cost.
func mayReport(line string) bool {
	lower := strings.ToLower(line)
	if slices.ContainsFunc(keywords, func(word string) bool { return strings.Contains(lower, word) }) {
		return true
	}
	code, _ := cudaerr.FindText(line)
	return code != 0
}

// quote makes printed text fit to stand in a message.
func quote(text string) string {
	runes := []rune(strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, text)), " "))
	if len(runes) > maxMessageLength {
		return string(runes[:maxMessageLength]) + "…"
	}
	return strings.TrimRight(string(runes), ".,: ")
}

// number reads decimal digits, which may be grouped by commas. It returns 0 for anything else.
func number(digits string) int {
	value, err := strconv.Atoi(strings.ReplaceAll(digits, ",", ""))
	if err != nil {
		return 0
	}
	return max(value, 0)
}

func index(text string) (index event.Index) {
	for axis, digits := range strings.SplitN(text, ",", len(index)) {
		index[axis] = number(strings.TrimSpace(digits))
	}
	return index
}

func stackAt(path, line string) event.Stack { return event.Stack{{Path: path, Line: number(line)}} }
