package source

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestReplaceKeepsTheLineIndexRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\n", "\r", "\r\n", "a", "é", BOM}
	some := func(most int) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 20000 {
		file := NewFile("a.cu", some(30))
		start := random.IntN(len(file.Text) + 1)
		span, text := Span{start, min(start+random.IntN(5), len(file.Text))}, some(4)
		next := file.Replace(span, text)
		if want := lineStarts(file.Text[:span.Start] + text + file.Text[span.End:]); !slices.Equal(next.starts(), want) {
			t.Fatalf("%q with %q at %v: lines start at %v, want %v", file.Text, text, span, next.starts(), want)
		}
	}
}
