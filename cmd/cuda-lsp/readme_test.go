package main

import (
	"regexp"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

func TestTheReadmeStartsWithThreeFaultsAndTheirFixes(t *testing.T) {
	readme := testtools.Read(t, testtools.Root()+"/README.md")
	commands := regexp.MustCompile(`(?m)^go run ./cmd/cuda-lsp ([^#]+)`).FindAllStringSubmatch(readme, -1)
	wanted := []string{"Found 3 warnings in 1 file", "Would apply 3 fixes in 1 file"}
	if len(commands) != len(wanted) {
		t.Fatalf("the README has these commands: %q", commands)
	}
	for i, command := range commands {
		result := runIn(t, testtools.Root(), append([]string{testtools.Binary(t)}, strings.Fields(command[1])...)...)
		if !strings.Contains(result.stdout+result.stderr, wanted[i]) {
			t.Errorf("%s: %+v", command[0], result)
		}
	}
}
