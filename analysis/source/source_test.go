package source

import (
	"testing"

	"pgregory.net/rapid"
)

func TestColumnsInEachEncoding(t *testing.T) {
	file := NewFile("a.cu", BOM+"a\r\n😀中\xe9x\ry")
	offset := len(BOM + "a\r\n😀中\xe9")
	for encoding, column := range map[Encoding]int{UTF8: 8, UTF16: 4, Runes: 3} {
		if got := file.Position(offset, encoding); got != (Position{1, column}) {
			t.Errorf("encoding %d: got %v, want column %d", encoding, got, column)
		}
		if got := file.Offset(Position{0, 99}, encoding); got != len(BOM)+1 {
			t.Errorf("encoding %d: the first line ends at %d", encoding, got)
		}
	}
	if got := file.Position(len(file.Text), UTF16); got != (Position{2, 1}) {
		t.Errorf("the end is at %v", got)
	}
}

func TestPositionsSurviveARoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", BOM}).Draw(t, "start")
		offsets := []int{len(text)}
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "\t", "😀", "中", "é", "\xff", "\n", "\r\n"})).Draw(t, "pieces") {
			text += piece
			offsets = append(offsets, len(text))
		}
		file := NewFile("a.cu", text)
		for _, encoding := range []Encoding{UTF8, UTF16, Runes} {
			for _, offset := range offsets {
				if back := file.Offset(file.Position(offset, encoding), encoding); back != offset {
					t.Fatalf("encoding %d: %d came back as %d", encoding, offset, back)
				}
			}
		}
	})
}
