package gpurun

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestCaptureStaysSmallAndKeepsBothEnds(t *testing.T) {
	shown := 0
	c := capture{show: func(text string) { shown += len(text) }}
	chunk := []byte(strings.Repeat("x", 30_000))
	_, _ = c.Write([]byte("start"))
	for range 2000 {
		_, _ = c.Write(chunk)
	}
	_, _ = c.Write([]byte("end"))
	text := c.String()
	if !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end") || !strings.Contains(text, "59475720 bytes left out") {
		t.Errorf("kept %.20q … %q", text, text[len(text)-20:])
	}
	if held := cap(c.head) + cap(c.tail); held > 4*keptOutput || shown > streamedOutput+100 {
		t.Errorf("holds %d bytes and showed %d", held, shown)
	}
}

func TestEveryPassGetsTheWholeInput(t *testing.T) {
	in := input{source: iotest.OneByteReader(strings.NewReader("abcdef"))}
	if _, err := io.ReadFull(in.replay(), make([]byte, 2)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got, err := io.ReadAll(in.replay()); string(got) != "abcdef" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
