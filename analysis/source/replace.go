package source

import (
	"slices"
	"unsafe"
	"weak"
)

// origin is the file that Replace made another from, and the span that it replaced.
type origin struct {
	file weak.Pointer[File]
	span Span
}

// room is memory for the next version of a file.
type room struct {
	text   []byte
	starts []int32
}

// Replace returns the file with text in place of span. It moves the line index, which is quicker than making one.
func (f *File) Replace(span Span, text string) *File {
	spare := f.spare.Swap(nil)
	if spare == nil {
		spare = &room{}
	}
	growth := len(text) - (span.End - span.Start)
	data := append(append(append(slices.Grow(spare.text, len(f.Text)+growth), f.Text[:span.Start]...), text...), f.Text[span.End:]...)
	// Nothing else holds data, and it is not written again.
	next := &File{Path: f.Path, Text: unsafe.String(unsafe.SliceData(data), len(data)), origin: origin{weak.Make(f), span}}
	// A line more on each side, since the edit may join or split a CRLF.
	old, first, last := f.starts(), f.LineOf(span.Start)-1, f.LineOf(span.End)+1
	if first < 1 || last >= len(old) {
		return next
	}
	next.index.Do(func() {
		fresh := lineStarts(next.Text[old[first] : int(old[last])+growth])[1:]
		starts := append(slices.Grow(spare.starts, len(old)+len(fresh)), old[:first+1]...)
		for _, start := range fresh {
			starts = append(starts, start+old[first])
		}
		for _, start := range old[last+1:] {
			starts = append(starts, start+int32(growth))
		}
		next.lineStarts, next.ascii = starts, f.ascii && isASCII(text)
	})
	return next
}

// Reserve gets the memory for the next Replace ready. In a long file that takes longer than the rest of an edit,
// so an editor calls it while it waits for one.
func (f *File) Reserve() {
	const smallestPage, moreBytes, moreLines = 4096, 4096, 256
	spare := &room{make([]byte, len(f.Text)+moreBytes), make([]int32, f.LineCount()+moreLines)}
	// The system supplies a page only when it is first written.
	for i := 0; i < len(spare.text); i += smallestPage {
		spare.text[i] = 1
	}
	copy(spare.starts, f.starts())
	f.spare.Store(&room{spare.text[:0], spare.starts[:0]})
}

// Changed returns a span of an earlier version of the file, before and after which the two are the same.
// It neither starts nor ends with a byte that the change has kept.
func (f *File) Changed(earlier *File) Span {
	span := Span{0, len(earlier.Text)}
	if f.origin.file.Value() == earlier {
		span = f.origin.span
	}
	before, after := earlier.Slice(span), f.Text[span.Start:span.End+len(f.Text)-len(earlier.Text)]
	same := commonPrefix(before, after)
	return Span{span.Start + same, span.End - commonSuffix(before[same:], after[same:])}
}

// compareStride is how many bytes are compared at once, which is much faster than one by one.
const compareStride = 1024

func commonPrefix(a, b string) int {
	limit, n := min(len(a), len(b)), 0
	for n+compareStride <= limit && a[n:n+compareStride] == b[n:n+compareStride] {
		n += compareStride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) int {
	limit, n := min(len(a), len(b)), 0
	for n+compareStride <= limit && a[len(a)-n-compareStride:len(a)-n] == b[len(b)-n-compareStride:len(b)-n] {
		n += compareStride
	}
	for n < limit && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}
