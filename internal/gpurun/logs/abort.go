package logs

import (
	"regexp"
	"strings"

	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

var (
	deviceAssertPattern = regexp.MustCompile("^(.+?):(\\d+): (.*?): block: \\[([\\d,]+)\\], thread: \\[([\\d,]+)\\] Assertion `(.*)` failed")
	hostAssertPattern   = regexp.MustCompile("^(.+?):(\\d+): .*: (Assertion [`'].*' failed)")
	terminatePattern    = regexp.MustCompile(`terminate called after throwing an instance of '(.*)'`)
	shellReportPattern  = regexp.MustCompile(`(?:^|: (?:line \d+: +\d+ |task \d+: ))(Segmentation fault|Bus error|Floating point exception)(?: +\(core dumped\)|$|  )`)
)

// readAbort reads a failed assert, an exception that nothing caught, or a shell's report of a crash.
func (r *reader) readAbort(at int) int {
	line := r.lines[at]
	if match := deviceAssertPattern.FindStringSubmatch(line); match != nil {
		r.events = append(r.events, event.Event{
			Kind: event.DeviceAssert, Message: "Assertion `" + quote(match[6]) + "` failed", Status: cudaerr.Assert,
			Stack:  event.Stack{{Function: match[3], Path: match[1], Line: number(match[2])}},
			Thread: &event.Thread{Block: index(match[4]), Thread: index(match[5])},
		})
		return 1
	}
	if match := hostAssertPattern.FindStringSubmatch(line); match != nil {
		r.events = append(r.events, event.Event{Kind: event.HostCrash, Message: quote(match[3]), Stack: stackAt(match[1], match[2])})
		return 1
	}
	if match := shellReportPattern.FindStringSubmatch(line); match != nil {
		r.events = append(r.events, event.Event{Kind: event.HostCrash, Message: "The program crashed: " + match[1]})
		return 1
	}
	match := terminatePattern.FindStringSubmatch(line)
	if match == nil {
		return 0
	}
	what, hasWhat := strings.CutPrefix(strings.TrimSpace(r.line(at+1)), "what():")
	if hasWhat {
		if taken := r.readPrinted(at + 1); taken > 0 {
			return 1 + taken
		}
	}
	failure := event.Event{Kind: event.HostCrash, Message: "Nothing caught the " + quote(match[1]) + " that was thrown"}
	if hasWhat {
		failure.Message += ": " + quote(what)
		failure.Stack, _ = findPlace(what)
	}
	r.events = append(r.events, failure)
	return 1
}
