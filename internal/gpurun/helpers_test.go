package gpurun_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cuda-lsp/internal/testtools"
)

func TestMain(m *testing.M) { testtools.Main(m) }

type place struct {
	Path, Message string
	Line          int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.Path, p.Line) }

type diagnostic struct {
	place
	Rule, Severity string
	Related        []place
	Fixes          []struct{ Title string }
}

// outcome is what a command of the built binary gave.
type outcome struct {
	Diagnostics []diagnostic
	Run         struct {
		ExitCode                int
		Stdout, Stderr, Verdict string
		Notes                   []string
		FailingSize             *int
	}
	stdout, stderr string
	status         int
}

// user runs the built binary in a folder. GPUs are hidden, so that the tests mean the same on every machine.
type user struct {
	dir, stdin string
	env        []string
}

func (u user) command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), testtools.Binary(t), args...)
	command.Dir, command.Stdin = u.dir, strings.NewReader(u.stdin)
	command.Env = append(append(command.Environ(), "CUDA_VISIBLE_DEVICES=", "CUDA_HOME=", "CUDA_PATH="), u.env...)
	return command
}

func (u user) text(t *testing.T, args ...string) (got outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := u.command(t, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout: stdout.String(), stderr: stderr.String(), status: command.ProcessState.ExitCode()}
}

func (u user) json(t *testing.T, subcommand string, args ...string) outcome {
	t.Helper()
	got := u.text(t, append([]string{subcommand, "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &got); err != nil {
		t.Fatalf("status %d, %v\n%s%s", got.status, err, got.stdout, got.stderr)
	}
	return got
}

// expect checks the exit status and each diagnostic, spelled "path:line rule".
func (o outcome) expect(t *testing.T, status int, diagnostics ...string) {
	t.Helper()
	var got []string
	for _, d := range o.Diagnostics {
		got = append(got, d.String()+" "+d.Rule)
	}
	if o.status != status || strings.Join(got, "\n") != strings.Join(diagnostics, "\n") {
		t.Fatalf("got status %d and %q, want %d and %q\n%.3000s\n%.3000s", o.status, got, status, diagnostics, o.stdout, o.stderr)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func kernels() string { return filepath.Join(testtools.Root(), "kernels") }

func script(t *testing.T, path, body string) string {
	t.Helper()
	testtools.Write(t, path, "#!/bin/sh\n"+body+"\n")
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
