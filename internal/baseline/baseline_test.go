package baseline

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// project maps paths to texts in which "name:" opens a function and each "bad" is a finding.
type project map[string]string

var token = regexp.MustCompile(`(\w+):|bad`)

func (p project) current(path string) (*source.File, []diag.Diagnostic, bool) {
	var findings []diag.Diagnostic
	function := ""
	for _, match := range token.FindAllStringSubmatchIndex(p[path], -1) {
		if match[2] >= 0 {
			function = p[path][match[2]:match[3]]
			continue
		}
		location := diag.Location{Path: path, Span: source.Span{Start: match[0], End: match[1]}}
		findings = append(findings, diag.Diagnostic{Location: location, Rule: "rule", Function: function})
	}
	return source.NewFile(path, p[path]), findings, true
}

func (p project) file(path string) *source.File { return source.NewFile(path, p[path]) }

func TestOnlyNewFindingsCount(t *testing.T) {
	before := project{"/p/a.cu": "f: bad(x); bad(x); g: bad(y);"}
	_, findings, _ := before.current("/p/a.cu")
	text, err := Encode("/p", findings, before.file)
	if err != nil {
		t.Fatal(err)
	}
	accepted, err := Decode("/p", source.BOM+strings.ReplaceAll(string(text), "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		after project
		want  []string
	}{
		"unchanged":                     {before, nil},
		"reordered, reformatted":        {project{"/p/a.cu": "\r\n\r\ng: bad(\r\n\ty ); // why\r\nf: bad(x); ok(); bad(x);"}, nil},
		"function renamed":              {project{"/p/a.cu": "h: bad(x); bad(x); g: bad(y);"}, nil},
		"file renamed":                  {project{"/p/b.cu": before["/p/a.cu"]}, nil},
		"function moved out":            {project{"/p/a.cu": "f: bad(x); bad(x);", "/p/b.cu": "g: bad(y);"}, nil},
		"one more of the same":          {project{"/p/a.cu": "f: bad(x); bad(x); bad(x); g: bad(y);"}, []string{"/p/a.cu f"}},
		"copied to an earlier function": {project{"/p/a.cu": "e: bad(y); f: bad(x); bad(x); g: bad(y);"}, []string{"/p/a.cu e"}},
		"copied to another file":        {project{"/p/a.cu": before["/p/a.cu"], "/p/b.cu": "g: bad(y);"}, []string{"/p/b.cu g"}},
		"one mended, another made":      {project{"/p/a.cu": "f: bad(x); bad(z); g: bad(y);"}, []string{"/p/a.cu f"}},
	} {
		var got []string
		for path := range test.after {
			file, findings, _ := test.after.current(path)
			for _, finding := range accepted.Filter(file, findings, test.after.current) {
				got = append(got, path+" "+finding.Function)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: new findings are %q, want %q", name, got, test.want)
		}
	}
}

func TestDecodeRefusesWhatItDoesNotKnow(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "findings": {}}`:    "format version 2",
		`{"version": 1, "diagnostics": []}`: "not a baseline file",
		`{"findings": []}`:                  "not a baseline file",
		`<<<<<<< HEAD`:                      "not a baseline file",
		``:                                  "not a baseline file",
	} {
		if _, err := Decode("/p", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", text, err, want)
		}
	}
}
