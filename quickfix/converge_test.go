package quickfix_test

import (
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/quickfix"
)

// project is the real analysis of some files, whose fixes a test may spoil.
type project struct {
	*analysis.Project
	paths []string
	// fixFor replaces a finding's fixes, unless it returns no intents.
	fixFor func(p *project, finding diag.Diagnostic) []diag.Intent
	taken  string
}

const checker = "#include <cstdlib>\n#define MUST(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n"

func newProject(files map[string]string) *project {
	p := &project{Project: analysis.NewProject()}
	for path, text := range files {
		p.Create(path, text)
	}
	return p
}

func (p *project) Update(path, text string) {
	links := map[analysis.Include]string{}
	for _, include := range p.Set(source.NewFile(path, text)) {
		if slices.Contains(p.paths, include.Name) {
			links[include] = include.Name
		}
	}
	p.Link(path, links)
}

func (p *project) Writable(string) bool { return true }

func (p *project) CanCreate(path string) error {
	if path == p.taken {
		return fs.ErrExist
	}
	return nil
}

func (p *project) Create(path, text string) {
	p.paths = slices.Sorted(slices.Values(append(p.paths, path)))
	p.Update(path, text)
}

func (p *project) Remove(path string) {
	p.paths = slices.DeleteFunc(slices.Clone(p.paths), func(other string) bool { return other == path })
	p.Project.Remove(path)
}

func (p *project) Findings(paths []string) (findings []diag.Diagnostic) {
	for _, inspection := range p.Inspect(paths, true) {
		findings = append(findings, inspection.Findings...)
	}
	return findings
}

func (p *project) Inspect(paths []string, _ bool) (inspections []quickfix.Inspection) {
	for _, path := range paths {
		result := p.Check(path, analysis.Options{})
		for i, finding := range result.Diagnostics {
			if p.fixFor == nil {
				break
			}
			if intents := p.fixFor(p, finding); intents != nil {
				result.Diagnostics[i].Fixes = []diag.Fix{{Title: "Spoilt", Safe: true, Intents: intents}}
			}
		}
		inspections = append(inspections, quickfix.Inspection{Findings: result.Diagnostics, All: result.Diagnostics, Skipped: result.Skipped})
	}
	return inspections
}

func (p *project) texts() map[string]string {
	texts := map[string]string{}
	for _, path := range p.paths {
		texts[path] = p.File(path).Text
	}
	return texts
}

func (p *project) converge() quickfix.Outcome {
	return quickfix.Converge(p, p.paths, quickfix.Policy{Unsafe: true})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

// call is the place of the call that a finding is about.
func (p *project) call(finding diag.Diagnostic) diag.Location {
	start := finding.Span.Start
	return diag.Location{Path: finding.Path, Span: source.Span{Start: start, End: start + strings.IndexByte(p.File(finding.Path).Text[start:], ';')}}
}

// spoiling puts a bad fix on each call that has the argument 13. The call stands for %s.
func spoiling(pattern string) func(*project, diag.Diagnostic) []diag.Intent {
	return func(p *project, finding diag.Diagnostic) []diag.Intent {
		at := p.call(finding)
		if call := p.File(at.Path).Slice(at.Span); strings.Contains(call, "13") {
			return []diag.Intent{{Location: at, Text: strings.ReplaceAll(pattern, "%s", call)}}
		}
		return nil
	}
}

var badFixes = map[string]struct{ pattern, reason string }{
	"leaves the finding": {"%s; MUST(cudaDeviceSynchronize())", "would remain"},
	"brings another":     {"MUST(%s); MUST(cudaFree(p)); MUST(cudaFree(p))", "new finding"},
	"breaks the syntax":  {"MUST(%s) + * ]", "could not be checked"},
}

func TestOnlyTheBadFixesAreTakenBack(t *testing.T) {
	var text strings.Builder
	text.WriteString(checker)
	for i, size := range []string{"1", "13", "2", "3", "4", "13", "5"} {
		text.WriteString("void f" + string(rune('a'+i)) + "(char* p) {\n  cudaMemset(p, 0, " + size + ");\n}\n")
	}
	want := regexp.MustCompile(`cudaMemset\(p, 0, \d\)`).ReplaceAllString(text.String(), "MUST($0)")
	for name, bad := range badFixes {
		t.Run(name, func(t *testing.T) {
			p := newProject(map[string]string{"a.cu": text.String()})
			p.fixFor = spoiling(bad.pattern)
			outcome := p.converge()
			equal(t, "the text", p.File("a.cu").Text, want)
			equal(t, "applied, withheld, remaining", []int{outcome.Applied, len(outcome.Withheld), len(outcome.Remaining)}, []int{5, 2, 2})
			for _, withheld := range outcome.Withheld {
				if !strings.Contains(withheld.Err.Error(), bad.reason) {
					t.Errorf("the reason is %q", withheld.Err)
				}
			}
		})
	}
}

func TestVerifyLeavesTheTargetAsItWas(t *testing.T) {
	files := map[string]string{"a.cu": checker + "void f(char* p) {\n  cudaMemset(p, 0, 13);\n  cudaMemset(p, 0, 1);\n}\n"}
	for name, bad := range badFixes {
		p := newProject(files)
		p.fixFor = spoiling(bad.pattern)
		findings := p.Findings(p.paths)
		if err := quickfix.Verify(p, findings[0], findings[0].Fixes[0]); err == nil || !strings.Contains(err.Error(), bad.reason) {
			t.Errorf("a fix that %s: %v", name, err)
		}
		if err := quickfix.Verify(p, findings[1], findings[1].Fixes[0]); err != nil {
			t.Errorf("a good fix: %v", err)
		}
		equal(t, "the files", p.texts(), files)
	}
}

func TestAFixMayUncoverALesserFault(t *testing.T) {
	p := newProject(map[string]string{"a.cu": checker + "void f() {\n  int* counts;\n  MUST(cudaMalloc((void**)counts, 16));\n}\n"})
	outcome := p.converge()
	if text := p.File("a.cu").Text; len(outcome.Withheld) > 0 || !strings.Contains(text, "&counts") || !strings.Contains(text, "cudaFree(counts)") {
		t.Errorf("withheld %v from:\n%s", outcome.Withheld, text)
	}
}

// sharing fixes each call with a macro of its name in shared.h, which it creates if it must.
func sharing(p *project, finding diag.Diagnostic) []diag.Intent {
	at := p.call(finding)
	call := p.File(at.Path).Slice(at.Span)
	name, _, _ := strings.Cut(call, "(")
	macro := "#define MUST_" + name + "(call) \\\n\tdo { if ((call) != cudaSuccess) abort(); } while (0)"
	intents := []diag.Intent{{Location: at, Text: "MUST_" + name + "(" + call + ")"}}
	if strings.Contains(call, "13") {
		intents[0].Text += " + * ]"
	}
	if !strings.Contains(p.File(at.Path).Text, "shared.h") {
		intents = append(intents, diag.Intent{Location: diag.Location{Path: at.Path}, Action: diag.Declare, Text: `#include "shared.h"`})
	}
	if header := p.File("shared.h"); header == nil {
		intents = append(intents, diag.Intent{Location: diag.Location{Path: "shared.h"}, Action: diag.Create, Text: "#pragma once\n\n" + macro + "\n"})
	} else if end := len(header.Text); !strings.Contains(header.Text, name) {
		intents = append(intents, diag.Intent{Location: diag.Location{Path: "shared.h", Span: source.Span{Start: end, End: end}}, Action: diag.Declare, Text: macro})
	}
	return intents
}

func TestFixesShareAHeaderInTheStyleOfTheirFile(t *testing.T) {
	files := map[string]string{
		"a.cu": "void a(char* p) {\r\n  cudaMemset(p, 0, 1);\r\n}\r\n",
		"b.cu": "void b(char* p) {\n\tcudaMemset(p, 0, 2);\n}\n",
		"c.cu": "void c() {\n\tcudaDeviceSynchronize();\n}\n",
	}
	p := newProject(files)
	p.fixFor = sharing
	outcome := p.converge()
	equal(t, "created", outcome.Created, []string{"shared.h"})
	equal(t, "changed", slices.Sorted(maps.Keys(outcome.Originals)), []string{"a.cu", "b.cu", "c.cu"})
	equal(t, "applied and remaining", []int{outcome.Applied, len(outcome.Remaining)}, []int{3, 0})
	header := p.File("shared.h").Text
	equal(t, "definitions, tabs and bare line feeds",
		[]int{strings.Count(header, "#define"), strings.Count(header, "\t"), strings.Count(strings.ReplaceAll(header, "\r\n", ""), "\n")}, []int{2, 0, 0})
}

func TestAHeaderGoesWithTheLastFixThatNeedsIt(t *testing.T) {
	files := map[string]string{"a.cu": "void a(char* p) {\n  cudaMemset(p, 0, 13);\n}\n"}
	p := newProject(files)
	p.fixFor = sharing
	outcome := p.converge()
	equal(t, "the files", p.texts(), files)
	equal(t, "created, changed, withheld", []int{len(outcome.Created), len(outcome.Originals), len(outcome.Withheld)}, []int{0, 0, 1})

	p.Create("b.cu", "void b(char* p) {\n  cudaMemset(p, 0, 1);\n}\n")
	outcome = p.converge()
	equal(t, "created", outcome.Created, []string{"shared.h"})
	equal(t, "changed", slices.Sorted(maps.Keys(outcome.Originals)), []string{"b.cu"})
}

func TestATakenNameStopsTheFix(t *testing.T) {
	files := map[string]string{"a.cu": "void a(char* p) {\n  cudaMemset(p, 0, 1);\n  cudaMemset(p, 0, 2);\n}\n"}
	p := newProject(files)
	p.fixFor, p.taken = sharing, "shared.h"
	obstacles := p.converge().Obstacles
	if len(obstacles) != 1 || obstacles[0].Fixes != 2 || !obstacles[0].Create || !errors.Is(obstacles[0].Err, fs.ErrExist) {
		t.Errorf("obstacles: %+v", obstacles)
	}
	// A target that is no Creator.
	obstacles = quickfix.Converge(struct{ quickfix.Target }{p}, p.paths, quickfix.Policy{}).Obstacles
	if len(obstacles) != 1 || !errors.Is(obstacles[0].Err, quickfix.ErrNotWritable) {
		t.Errorf("obstacles: %+v", obstacles)
	}
	equal(t, "the files", p.texts(), files)
}

func TestOneDefinitionServesTheFunctionsBelowIt(t *testing.T) {
	const function = "void f%(char* p) {\n  cudaMemset(p, 0, 1);\n}\n"
	p := newProject(map[string]string{"a.cu": strings.ReplaceAll(function, "%", "a") + strings.ReplaceAll(function, "%", "b")})
	p.fixFor = func(p *project, finding diag.Diagnostic) []diag.Intent {
		text, at := p.File("a.cu").Text, p.call(finding)
		if strings.Contains(text, "#define") {
			return nil
		}
		start := strings.LastIndex(text[:at.Span.Start], "void")
		return []diag.Intent{
			{Location: at, Text: "MUST(" + text[at.Span.Start:at.Span.End] + ")"},
			{Location: diag.Location{Path: "a.cu", Span: source.Span{Start: start, End: start}}, Action: diag.Declare, Text: strings.TrimSpace(checker)},
		}
	}
	p.converge()
	equal(t, "definitions and uses", []int{strings.Count(p.File("a.cu").Text, "#define"), strings.Count(p.File("a.cu").Text, "MUST(cudaMemset")}, []int{1, 2})
}
