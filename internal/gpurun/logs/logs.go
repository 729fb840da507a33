// Package logs reads failures out of text: a program's own messages, and those of nvcc, compute-sanitizer and cuda-gdb.
package logs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

const (
	// maxLineLength cuts lines that are data, not messages.
	maxLineLength = 2000
	// maxMessageLength cuts text that is quoted in a message.
	maxMessageLength = 300
)

var (
	colourPattern = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// Job runners put a rank or a time before each line.
	labelPattern = regexp.MustCompile(`^(?: *\d+: |\[\d+(?:,\d+)?\]<std(?:out|err)>: ?|\[rank\d+\]: ?|\d{4}-\d\d-\d\dT[\d:.]+Z )`)
)

// reader walks the lines of a log. Each of its read methods takes the lines of one report and says how many they were.
type reader struct {
	lines   []string
	formats []format
	events  []event.Event
	// counted is the first of the sanitizer's events that its next summary covers.
	counted int
}

// Read returns the failures in a log, in order. checkers are the messages of the project's own checkers.
func Read(text string, checkers [][]analysis.MessagePart) []event.Event {
	r := &reader{lines: cleanLines(text), formats: compileFormats(checkers)}
	readers := []func(at int) int{r.readXML, r.readSanitizer, r.readDebugger, r.readDriver, r.readAbort, r.readCompiler, r.readPrinted}
	for at := 0; at < len(r.lines); {
		taken := 0
		if mayReport(r.lines[at]) || r.matchFormat(r.lines[at:]) != nil {
			for _, read := range readers {
				if taken = read(at); taken > 0 {
					break
				}
			}
		}
		at += max(taken, 1)
	}
	// A report that was cut off before its words is none.
	return slices.DeleteFunc(r.events, func(e event.Event) bool { return e.Message == "" })
}

// keywords holds a word of every report's first line, but for the runtime's own texts.
var keywords = []string{
	"err", "fail", "fault", "fatal", "assert", "exception", "signal", "terminate", "_status_", "cufft_", sanitizerPrefix, "sanitizer",
	"[cuda]", "warning", "note", "remark", "undefined", "multiple", "cannot",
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

func cleanLines(text string) []string {
	text = strings.TrimPrefix(text, "\uFEFF")
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		if strings.Contains(line, "\x1b") {
			line = colourPattern.ReplaceAllString(line, "")
		}
		if len(line) > maxLineLength && !strings.Contains(line, xmlOpening) {
			line = line[:maxLineLength]
		}
		if line != "" && strings.IndexByte(" [0123456789", line[0]) >= 0 {
			line = line[len(labelPattern.FindString(line)):]
		}
		lines[i] = line
	}
	return lines
}

// line returns "" beyond the end.
func (r *reader) line(at int) string {
	if at < 0 || at >= len(r.lines) {
		return ""
	}
	return r.lines[at]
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
