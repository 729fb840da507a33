package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
)

const jsonVersion = 1

type jsonDiagnostic struct {
	Rule      string        `json:"rule"`
	Severity  string        `json:"severity"`
	Message   string        `json:"message"`
	Path      string        `json:"path"`
	Line      int           `json:"line"`
	Column    int           `json:"column"`
	EndLine   int           `json:"endLine"`
	EndColumn int           `json:"endColumn"`
	Related   []jsonRelated `json:"related"`
	Fixes     []jsonFix     `json:"fixes"`
}

type jsonRelated struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

type jsonFix struct {
	Title string `json:"title"`
	Safe  bool   `json:"safe"`
}

type jsonSkipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// jsonStream writes a document piece by piece, as one value for a large project would double its memory.
type jsonStream struct {
	out     *bufio.Writer
	scratch bytes.Buffer
	err     error
}

func (s *jsonStream) text(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

func (s *jsonStream) value(value any) {
	s.scratch.Reset()
	encoder := json.NewEncoder(&s.scratch)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		s.err = err
	}
	s.text("%s", harmlessJSON(bytes.TrimSuffix(s.scratch.Bytes(), []byte("\n"))))
}

// list writes an array, one item a line.
func (s *jsonStream) list(length int, item func(i int) any) {
	separator, end := "\n    ", "]"
	s.text("[")
	for i := range length {
		s.text("%s", separator)
		s.value(item(i))
		separator, end = ",\n    ", "\n  ]"
	}
	s.text("%s", end)
}

func (r Report) writeJSON(out *bufio.Writer) error {
	s := jsonStream{out: out}
	s.text("{\n  \"version\": %d,\n  \"files\": %d,\n  \"diagnostics\": ", jsonVersion, r.Files)
	s.list(len(r.Diagnostics), func(i int) any {
		d := r.Diagnostics[i]
		at := r.place(d.Location)
		item := jsonDiagnostic{d.Rule, d.Severity.String(), d.Message, at.path, at.line, at.column, at.endLine, at.endColumn, []jsonRelated{}, []jsonFix{}}
		for _, related := range d.Related {
			at := r.place(related.Location)
			item.Related = append(item.Related, jsonRelated{at.path, at.line, at.column, related.Message})
		}
		for _, fix := range d.Fixes {
			item.Fixes = append(item.Fixes, jsonFix{fix.Title, fix.Safe})
		}
		return item
	})
	s.text(",\n  \"skipped\": ")
	s.list(len(r.Skipped), func(i int) any { return jsonSkipped{r.Path(r.Skipped[i].Path), r.Skipped[i].Reason} })
	if headers := r.missingHeaders(); len(headers) > 0 {
		s.text(",\n  \"missingHeaders\": ")
		s.list(len(headers), func(i int) any { return headers[i] })
	}
	if len(r.Notes) > 0 {
		s.text(",\n  \"notes\": ")
		s.list(len(r.Notes), func(i int) any { return r.Notes[i] })
	}
	if r.Run != nil {
		s.text(",\n  \"run\": ")
		s.value(r.Run)
	}
	s.text("\n}\n")
	return s.err
}
