package logs

import (
	"regexp"
	"strings"

	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

var (
	exceptionPattern = regexp.MustCompile(`^CUDA Exception: (.+)`)
	signalPattern    = regexp.MustCompile(`(?:received|terminated with) signal (SIG(?:SEGV|BUS|FPE|ILL|ABRT)), (.+)\.`)
	triggerPattern   = regexp.MustCompile(`^The exception was triggered at PC .*? \((.+:\d+.*)\)$`)
	inlinedPattern   = regexp.MustCompile(`^(.+?):(\d+)`)
	focusPattern     = regexp.MustCompile(`CUDA kernel \d+, grid \d+, (?:cluster \S+ )?block \(([\d,]+)\), thread \(([\d,]+)\)`)
	gdbFramePattern  = regexp.MustCompile(`^(#\d+ +)?(?:0x[0-9a-f]+ in )?(.+?) \(.*\) at (.+?):(\d+)(?: in .*)?$`)
	gdbOtherPattern  = regexp.MustCompile(`^(?:$|#\d+ |0x[0-9a-f]+ in |\d+\t|\[|Thread \d+ )`)
)

var exceptionStatus = map[string]cudaerr.Code{
	"Illegal Address": 700, "MMU Fault": 700, "Out-of-range Address": 700, "Out of range Address": 700, "Stack Overflow": 714, "Illegal Instruction": 715,
	"Misaligned Address": 716, "Invalid Address Space": 717, "Invalid PC": 718,
}

// readDebugger reads the place at which cuda-gdb or gdb found a program stopped.
func (r *reader) readDebugger(at int) int {
	failure := event.Event{Witness: event.Debugger}
	if match := exceptionPattern.FindStringSubmatch(r.lines[at]); match != nil {
		failure.Kind, failure.Message = event.KernelFault, "The GPU stopped this line: "+strings.ToLower(quote(match[1]))
		for words, status := range exceptionStatus {
			if strings.HasSuffix(match[1], words) {
				failure.Status = status
			}
		}
	} else if match := signalPattern.FindStringSubmatch(r.lines[at]); match != nil {
		failure.Kind, failure.Message = event.HostCrash, "The program crashed: "+quote(match[2])+" ("+match[1]+")"
	} else {
		return 0
	}

	var trigger, stopped, backtrace event.Stack
	end := at + 1
	for ; end < len(r.lines); end++ {
		line := r.lines[end]
		if match := triggerPattern.FindStringSubmatch(line); match != nil {
			trigger = triggerStack(match[1])
		} else if match := gdbFramePattern.FindStringSubmatch(line); match != nil {
			frame := event.Frame{Function: match[2], Path: match[3], Line: number(match[4])}
			switch strings.TrimSpace(match[1]) {
			case "":
				stopped = event.Stack{frame}
			case "#0":
				backtrace = event.Stack{frame}
			default:
				backtrace = append(backtrace, frame)
			}
		} else if !gdbOtherPattern.MatchString(line) && !strings.HasPrefix(line, "The exception") {
			break
		}
	}
	for _, line := range r.lines[max(at-3, 0):end] {
		if match := focusPattern.FindStringSubmatch(line); match != nil {
			failure.Thread = &event.Thread{Block: index(match[1]), Thread: index(match[2])}
		}
	}
	if backtrace == nil {
		backtrace = stopped
	}
	failure.Stack = withTrigger(trigger, backtrace)
	r.events = append(r.events, failure)
	return end - at
}

// triggerStack reads "a.cuh:5", or "a.cuh:5 in f inlined from a.cu:8".
func triggerStack(places string) (stack event.Stack) {
	for place := range strings.SplitSeq(places, " inlined from ") {
		if match := inlinedPattern.FindStringSubmatch(place); match != nil {
			stack = append(stack, stackAt(match[1], match[2])...)
		}
	}
	return stack
}

// withTrigger puts the faulting instruction in place of the innermost frames, which are where the warp had got to by then.
func withTrigger(trigger, backtrace event.Stack) event.Stack {
	if len(trigger) == 0 {
		return backtrace
	}
	outermost := &trigger[len(trigger)-1]
	for at, frame := range backtrace {
		if strings.HasSuffix(frame.Path, outermost.Path) {
			outermost.Path = frame.Path
			return append(trigger, backtrace[at+1:]...)
		}
	}
	return trigger
}
