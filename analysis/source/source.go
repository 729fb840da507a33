// Package source holds a file's bytes and converts between byte offsets and
// the line and column numbers that people and editors use.
package source

import (
	"slices"
	"sort"
	"strings"
	"sync"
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
}

// NewFile returns the file at path with the given bytes.
func NewFile(path, text string) *File { return &File{Path: path, Text: text} }

// Replace returns the file with text in place of span. It moves the line index, which is quicker than making one.
func (f *File) Replace(span Span, text string) *File {
	next := NewFile(f.Path, f.Text[:span.Start]+text+f.Text[span.End:])
	// A line more on each side, since the edit may join or split a CRLF.
	old, first, last := f.starts(), f.LineOf(span.Start)-1, f.LineOf(span.End)+1
	if first < 1 || last >= len(old) {
		return next
	}
	next.index.Do(func() {
		growth := int32(len(next.Text) - len(f.Text))
		fresh := lineStarts(next.Text[old[first] : old[last]+growth])[1:]
		starts := slices.Concat(old[:first+1], fresh, old[last+1:])
		for i := range fresh {
			starts[first+1+i] += old[first]
		}
		for i := first + 1 + len(fresh); i < len(starts); i++ {
			starts[i] += growth
		}
		next.lineStarts = starts
	})
	return next
}

func (f *File) starts() []int32 {
	f.index.Do(func() { f.lineStarts = lineStarts(f.Text) })
	return f.lineStarts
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
	starts := f.starts()
	return max(0, sort.Search(len(starts), func(i int) bool { return int(starts[i]) > offset })-1)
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
