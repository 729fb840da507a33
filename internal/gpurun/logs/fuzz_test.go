package logs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func seedWithRecordings(f *testing.F, pattern string) {
	f.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "testdata", "recorded", pattern))
	if err != nil || len(paths) == 0 {
		f.Fatalf("no recordings match %s: %v", pattern, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text[:min(len(text), 3000)]))
	}
}

// checkEvents holds what the code that places and shows events relies on.
func checkEvents(t *testing.T, log string) {
	t.Helper()
	for _, e := range Read(log, projectCheckers) {
		if e.Kind == "" || e.Message == "" || !utf8.ValidString(e.Message) || strings.ContainsAny(e.Message, "\n\r\x1b\x00") {
			t.Errorf("kind %q with message %q", e.Kind, e.Message)
		}
		if e.Count < 0 {
			t.Errorf("count %d", e.Count)
		}
		for _, frame := range append(e.Stack, e.Launch...) {
			if frame.Line < 0 {
				t.Errorf("line %d", frame.Line)
			}
		}
	}
}

func FuzzLog(f *testing.F) {
	seedWithRecordings(f, "*.txt")
	for _, format := range checkerFormats {
		f.Add(format.log)
	}
	f.Fuzz(checkEvents)
}

func FuzzXML(f *testing.F) {
	seedWithRecordings(f, "*.xml")
	f.Fuzz(func(t *testing.T, document string) {
		if !strings.Contains(document, xmlOpening) {
			document = xmlOpening + "><record>" + document
		}
		checkEvents(t, document)
	})
}
