// Package source holds a file's bytes and converts between byte offsets and
// the line and column numbers that people and editors use.
package source

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// BOM is the UTF-8 byte order mark. It occupies bytes but no column.
const BOM = "\xef\xbb\xbf"

// Span is the half-open byte range [Start, End).
type Span struct{ Start, End int }

// Contains reports whether other lies within s.
func (s Span) Contains(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Shift returns s moved by delta bytes.
func (s Span) Shift(delta int) Span { return Span{s.Start + delta, s.End + delta} }

// Encoding is the unit in which a column is counted.
type Encoding int

// A byte that is not valid UTF-8 counts as one unit in every encoding.
const (
	UTF8  Encoding = iota // bytes
	UTF16                 // UTF-16 code units
	Runes                 // characters
)

// Position is a zero-based line and column.
type Position struct{ Line, Column int }

// File is an immutable text, in whatever ASCII-compatible encoding it was saved.
// Lines end in LF, CRLF or CR.
type File struct {
	Path string
	Text string

	index      sync.Once
	lineStarts []int32
	// ascii is set if every column is one byte.
	ascii    bool
	lastLine atomic.Int32
	origin   origin
	spare    atomic.Pointer[room]
}

// NewFile returns the file at path with the given bytes.
func NewFile(path, text string) *File { return &File{Path: path, Text: text} }

func (f *File) starts() []int32 {
	f.index.Do(func() { f.lineStarts, f.ascii = lineStarts(f.Text), isASCII(f.Text) })
	return f.lineStarts
}

func isASCII(text string) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) == len(text)
}

func lineStarts(text string) []int32 {
	starts := make([]int32, 1, strings.Count(text, "\n")+1)
	if strings.HasPrefix(text, BOM) {
		starts[0] = int32(len(BOM))
	}
	if strings.Contains(text, "\r") {
		for i := range len(text) {
			if c := text[i]; c == '\n' || c == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
				starts = append(starts, int32(i+1))
			}
		}
		return starts
	}
	for at := 0; ; {
		length := strings.IndexByte(text[at:], '\n')
		if length < 0 {
			return starts
		}
		at += length + 1
		starts = append(starts, int32(at))
	}
}

// LineCount is one more than the number of line ends.
func (f *File) LineCount() int { return len(f.starts()) }

// LineOf returns the zero-based line that holds offset.
func (f *File) LineOf(offset int) int {
	starts, target := f.starts(), int32(min(max(offset, 0), len(f.Text)))
	// Callers mostly go through a file in order.
	const near = 64
	line := int(f.lastLine.Load())
	if starts[line] > target || line+near < len(starts) && starts[line+near] <= target {
		after, _ := slices.BinarySearch(starts, target+1)
		line = max(0, after-1)
	}
	for line+1 < len(starts) && starts[line+1] <= target {
		line++
	}
	f.lastLine.Store(int32(line))
	return line
}

// Line returns the span of a zero-based line without its line end.
// A line outside the file is the empty span at the nearer end.
func (f *File) Line(line int) Span {
	starts := f.starts()
	if line < 0 {
		return Span{int(starts[0]), int(starts[0])}
	}
	if line >= len(starts) {
		return Span{len(f.Text), len(f.Text)}
	}
	span := Span{int(starts[line]), len(f.Text)}
	if line+1 < len(starts) {
		span.End = int(starts[line+1]) - 1
		if span.End > span.Start && f.Text[span.End] == '\n' && f.Text[span.End-1] == '\r' {
			span.End--
		}
	}
	return span
}

// Slice returns the bytes of span.
func (f *File) Slice(span Span) string { return f.Text[span.Start:span.End] }

// Position converts a byte offset, clamped to the file.
func (f *File) Position(offset int, encoding Encoding) Position {
	line := f.LineOf(offset)
	if starts := f.lineStarts; f.ascii && offset >= 0 && line+1 < len(starts) && offset+len("\r\n") <= int(starts[line+1]) {
		return Position{line, offset - int(starts[line])}
	}
	span := f.Line(line)
	prefix := f.Text[span.Start:min(max(offset, span.Start), span.End)]
	if encoding == UTF8 {
		return Position{line, len(prefix)}
	}
	column := 0
	for _, r := range prefix {
		column += units(r, encoding)
	}
	return Position{line, column}
}

// Offset converts a position. A column past the end of its line means that end.
func (f *File) Offset(position Position, encoding Encoding) int {
	span := f.Line(position.Line)
	if encoding == UTF8 {
		return span.Start + min(max(position.Column, 0), span.End-span.Start)
	}
	offset := span.Start
	for column := 0; column < position.Column && offset < span.End; {
		r, size := utf8.DecodeRuneInString(f.Text[offset:span.End])
		column += units(r, encoding)
		offset += size
	}
	return offset
}

func units(r rune, encoding Encoding) int {
	if encoding == UTF16 && r > 0xffff {
		return 2
	}
	return 1
}
