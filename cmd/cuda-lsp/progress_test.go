package main

import (
	"strings"
	"testing"
	"time"
)

func TestProgressShowsOnlyOnLongRunsAndLeavesNothing(t *testing.T) {
	var terminal strings.Builder
	line := &progressLine{out: &terminal, next: time.Now().Add(time.Hour)}
	progress := line.phase("Checking")
	progress(1, 3)
	line.clear()
	line.next = time.Now()
	progress(2, 3)
	line.clear()
	if got, want := terminal.String(), eraseLine+"Checking 2 of 3 files"+eraseLine; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
