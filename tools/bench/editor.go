package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"cuda-lsp/internal/workspace"
)

// buffer is a file as an editor has it.
type buffer struct{ path, text string }

// session is what one server cost for one file.
type session struct {
	open   time.Duration
	edits  []time.Duration
	memory float64
}

// editorCosts are in milliseconds and MB.
type editorCosts struct{ open, edit, slowEdit, memory float64 }

func costsOf(sessions ...session) editorCosts {
	var edits []time.Duration
	for _, s := range sessions {
		edits = append(edits, s.edits...)
	}
	return editorCosts{
		open:     median(sessions, func(s session) float64 { return milliseconds(s.open) }),
		edit:     median(edits, milliseconds),
		slowEdit: quantile(edits, 0.95, milliseconds),
		memory:   median(sessions, func(s session) float64 { return s.memory }),
	}
}

func (b bench) file(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, long := buffer{path, string(text)}, buffer{path, tenfold(string(text))}
	costs, err := b.ourEditorCosts(file, long)
	if err != nil {
		return err
	}
	ours, theirs := costs[0], editorCosts{}
	if b.clangd != "" {
		s, err := b.edit(file, object{"fallbackFlags": clangdFlags(path)}, b.clangd, "--background-index=false", "--log=error")
		if err != nil {
			return err
		}
		theirs = costsOf(s)
	}
	table(fmt.Sprintf("%s, %d lines", filepath.Base(path), countLines(path)), "In the editor", "cuda-lsp", "clangd", "clangd ÷ cuda-lsp")
	compare := func(work string, ours, theirs float64, unit string) {
		row(work, figure(ours, unit), figure(theirs, unit), ratio(theirs, ours))
	}
	compare("An edit, median", ours.edit, theirs.edit, " ms")
	compare("An edit, 95th percentile", ours.slowEdit, theirs.slowEdit, " ms")
	compare("Open to first diagnostics", ours.open, theirs.open, " ms")
	compare("Peak memory", ours.memory, theirs.memory, " MB")
	table("The same file, ten times as long", "An edit, median", "As it is", fmt.Sprint(strings.Count(long.text, "\n"), " lines"), "Ratio")
	row(filepath.Base(path), figure(ours.edit, " ms"), figure(costs[1].edit, " ms"), ratio(costs[1].edit, ours.edit))
	return nil
}

// ourEditorCosts edits the files in turn, over several runs.
func (b bench) ourEditorCosts(files ...buffer) (costs []editorCosts, err error) {
	sessions := make([][]session, len(files))
	for range b.runs {
		for i, file := range files {
			s, err := b.edit(file, object{"select": []string{"ALL"}}, b.binary, "serve")
			if err != nil {
				return nil, err
			}
			sessions[i] = append(sessions[i], s)
		}
	}
	for _, runs := range sessions {
		costs = append(costs, costsOf(runs...))
	}
	return costs, nil
}

// clangdFlags serve where the project has no compile commands. Further headers may be named in CPATH.
func clangdFlags(path string) []string {
	flags := []string{"-xcuda", "-std=c++17", "--cuda-host-only", "--cuda-gpu-arch=sm_80", "-nocudalib", "-Wno-unknown-cuda-version", "-I" + filepath.Dir(path)}
	nvcc, _ := filepath.EvalSymlinks(firstOnPath("nvcc"))
	toolkit := filepath.Dir(filepath.Dir(nvcc))
	if targets, _ := filepath.Glob(filepath.Join(toolkit, "targets", "*-linux")); len(targets) > 0 {
		toolkit = targets[0]
	}
	return append(flags, "--cuda-path="+toolkit, "-isystem"+filepath.Join(toolkit, "include", "cccl"))
}

// edit opens a file in its project, and then adds statements all over it.
func (b bench) edit(file buffer, options object, program string, args ...string) (s session, err error) {
	path, lines := file.path, statementLines(file.text)
	if len(lines) == 0 {
		return s, errors.New("found no statement to edit")
	}
	c, err := startClient(program, args...)
	if err != nil {
		return s, err
	}
	defer c.stop()
	uri := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	_, _, err = c.exchange(object{"id": 1, "method": "initialize", "params": object{
		"processId": os.Getpid(), "rootUri": uri(cmp.Or(workspace.RootOfFile(path), filepath.Dir(path))), "initializationOptions": options,
		"capabilities": object{"textDocument": object{"publishDiagnostics": object{"versionSupport": true, "relatedInformation": true}}},
	}}, func(body []byte) bool { return headOf(body).Method == "" })
	if err := cmp.Or(err, c.send(object{"method": "initialized", "params": object{}})); err != nil {
		return s, err
	}
	version := 1
	diagnosed := func(body []byte) bool { return diagnoses(body, version) }
	first, open, err := c.exchange(object{"method": "textDocument/didOpen", "params": object{
		"textDocument": object{"uri": uri(path), "languageId": "cuda-cpp", "version": version, "text": file.text},
	}}, diagnosed)
	if err != nil {
		return s, err
	}
	if missing := missingHeader.Find(first); missing != nil {
		log.Printf("%s lacks a header, which makes it look quicker than it is: %s", program, missing)
	}
	s.open = open
	for i := range b.edits {
		// From the bottom up, so that the lines still to come keep their numbers. Every other edit adds a finding.
		at := object{"line": lines[(b.edits-1-i)*len(lines)/b.edits], "character": 0}
		statement := fmt.Sprintf([]string{"int added%d = 0;\n", "cudaSetDevice(%d);\n"}[i%2], i)
		version++
		time.Sleep(b.pause)
		_, elapsed, err := c.exchange(object{"method": "textDocument/didChange", "params": object{
			"textDocument":   object{"uri": uri(path), "version": version},
			"contentChanges": []object{{"range": object{"start": at, "end": at}, "text": statement}},
		}}, diagnosed)
		if err != nil {
			return s, err
		}
		s.edits = append(s.edits, elapsed)
	}
	s.memory = c.peakMemory()
	return s, nil
}

var (
	missingHeader    = regexp.MustCompile(`'[^']*' file not found`)
	callOrAssignment = regexp.MustCompile(`^\s+[a-z_][\w.>\[\]-]*(\(.*\)| [-+*]?= .*);\s*$`)
	endOfStatement   = regexp.MustCompile(`[;{}]\s*$`)
)

// statementLines finds the zero-based lines, inside function bodies, before which a statement may stand.
func statementLines(text string) (found []int) {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if callOrAssignment.MatchString(lines[i]) && endOfStatement.MatchString(lines[i-1]) {
			found = append(found, i)
		}
	}
	return found
}
