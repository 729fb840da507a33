package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cuda-lsp/internal/testtools"
)

// TestScripts runs the built binary as testdata/script says.
func TestScripts(t *testing.T) { runScripts(t, "script") }

// TestFaults checks and fixes the small projects of testdata/faults, each of which tempts one wrong answer,
// and compiles what comes out.
func TestFaults(t *testing.T) {
	testtools.Require(t, "nvcc")
	testtools.Require(t, "git")
	runScripts(t, "faults")
}

func runScripts(t *testing.T, folder string) {
	binary := testtools.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", folder),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("CPATH", os.Getenv("CPATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "findings": findings, "nvcc": nvcc},
	})
}

// findings is the script command that prints the folder's findings, one a line.
func findings(script *testscript.TestScript, _ bool, args []string) {
	err := script.Exec("cuda-lsp", append([]string{"check", "--format", "gcc"}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		script.Check(err)
	}
}

// nvcc is the script command that runs the compiler, which must succeed.
func nvcc(script *testscript.TestScript, _ bool, args []string) {
	script.Check(script.Exec("nvcc", args...))
}

// exits is the script command "exits STATUS PROGRAM ARGS...".
func exits(script *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		script.Fatalf("usage: exits STATUS PROGRAM ARGS...")
	}
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}
