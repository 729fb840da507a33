package logs

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/internal/gpurun/event"
)

var (
	pythonFramePattern = regexp.MustCompile(`^  File "(.+)", line (\d+)(?:, in (.*))?$`)
	// installedPattern matches Python's own files and installed packages, which may have namesakes in the project.
	installedPattern = regexp.MustCompile(`[/\\](?:(?:site|dist)-packages|lib(?:64)?/python\d[\d.]*|Lib)[/\\]`)
)

// readTraceback reads Python's frames, and gives them to the exception below if that tells of a CUDA failure.
// It takes them either way, so that the source lines that they quote are not read as a program's output.
func (r *reader) readTraceback(at int) int {
	if !pythonFramePattern.MatchString(r.lines[at]) {
		return 0
	}
	var frames event.Stack
	end := at
	for ; strings.HasPrefix(r.line(end), "  "); end++ {
		if match := pythonFramePattern.FindStringSubmatch(r.lines[end]); match != nil && !installedPattern.MatchString(match[1]) {
			frames = append(frames, event.Frame{Function: match[3], Path: match[1], Line: number(match[2])})
		}
	}
	if end == len(r.lines) {
		return end - at
	}
	known := len(r.events)
	taken := r.readPrinted(end)
	if len(r.events) > known {
		// An extension's checker may name its own line, which lies further in. A bare number is none of the script's.
		failure := &r.events[known]
		r.share(frames)
		slices.Reverse(frames)
		failure.Stack = append(slices.DeleteFunc(failure.Stack, func(f event.Frame) bool { return f.Path == "" }), frames...)
	}
	return end + taken - at
}
