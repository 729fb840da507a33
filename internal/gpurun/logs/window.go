package logs

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/source"
)

const (
	// maxLineLength cuts lines that are data, not messages. One line of XML may hold a whole record.
	maxLineLength   = 2000
	maxRecordLength = 32 << 10
	// A report may go on for linesAhead lines, and draw on the linesBehind before it.
	linesAhead  = 1000
	linesBehind = 100
)

var (
	colourPattern = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// Job runners put a rank or a time before each line, and Visual Studio the number of a project.
	labelPattern = regexp.MustCompile(`^(?: *\d+(?:: |>)|\[\d+(?:,\d+)?\]<std(?:out|err)>: ?|\[rank\d+\]: ?|\d{4}-\d\d-\d\dT[\d:.]+Z )`)
)

// window holds the lines of a log around the one that is being read.
type window struct {
	scanner *bufio.Scanner
	lines   []string
	ended   bool
}

func newWindow(in io.Reader) window {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, 2*maxRecordLength)
	scanner.Split(new(splitter).split)
	return window{scanner: scanner}
}

// slide moves the window on if the line at an index is near its end, and returns that line's new index.
func (w *window) slide(at int) int {
	if w.ended || len(w.lines)-at >= linesAhead {
		return at
	}
	passed := max(at-linesBehind, 0)
	w.lines, at = slices.Delete(w.lines, 0, passed), at-passed
	for !w.ended && len(w.lines)-at < 2*linesAhead {
		if w.ended = !w.scanner.Scan(); !w.ended {
			w.lines = append(w.lines, clean(w.scanner.Bytes()))
		}
	}
	return at
}

// line returns "" beyond the end.
func (w *window) line(at int) string {
	if at < 0 || at >= len(w.lines) {
		return ""
	}
	return w.lines[at]
}

// splitter ends a line at LF, CRLF or the CR of a progress bar, and after each record of XML.
type splitter struct {
	// tooLong: the rest of the present line is to be dropped.
	tooLong bool
}

func (s *splitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	case end >= 0 && (data[end] == '\n' || end+1 < len(data) || atEOF):
		advance = end + 1
	case len(data) == 0, !atEOF && len(data) < maxRecordLength:
		return 0, nil, nil
	case end < 0:
		end, advance = len(data), len(data)
	default:
		advance = end // the CR may be half of a CRLF
	}
	line = data[:end]
	dropped := s.tooLong
	s.tooLong = advance == end
	if closing := bytes.Index(line, []byte(recordClosing)); closing >= 0 && closing+len(recordClosing) < end {
		advance, s.tooLong = closing+len(recordClosing), false
		line = line[:advance]
	}
	if dropped {
		// With no line, the scanner would read on before it splits what it has, and lose that at the end of the input.
		more, next, _ := s.split(data[advance:], atEOF)
		return advance + more, next, nil
	}
	return advance, line, nil
}

func clean(raw []byte) string {
	raw = bytes.TrimPrefix(raw, []byte(source.BOM))
	if bytes.IndexByte(raw, 0x1b) >= 0 {
		raw = colourPattern.ReplaceAll(raw, nil)
	}
	if len(raw) > maxLineLength && !bytes.Contains(raw, []byte(recordOpening)) {
		raw = raw[:maxLineLength]
	}
	line := string(raw)
	if line != "" && strings.IndexByte(" [0123456789", line[0]) >= 0 {
		line = line[len(labelPattern.FindString(line)):]
	}
	return line
}
