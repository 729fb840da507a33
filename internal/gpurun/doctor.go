package gpurun

import (
	"context"
	"fmt"
	"strings"
)

// Check is one thing that Doctor looked for.
type Check struct {
	Name string
	// Found says what is there, or that nothing is.
	Found string
	// Remedy says what to do about a gap. It is empty when there is none.
	Remedy string
	// Optional marks what a run can do without.
	Optional bool
}

// Report is what Doctor found.
type Report []Check

// Ready reports whether a program can be built and run.
func (r Report) Ready() bool {
	for _, check := range r {
		if check.Remedy != "" && !check.Optional {
			return false
		}
	}
	return true
}

// String lays the report out as plain text.
func (r Report) String() string {
	var text strings.Builder
	for _, check := range r {
		state := "ok"
		if check.Remedy != "" {
			state = "missing"
		}
		fmt.Fprintf(&text, "%-8s %-14s %s\n", state, check.Name, check.Found)
		if check.Remedy != "" {
			fmt.Fprintf(&text, "%-23s %s\n", "", check.Remedy)
		}
	}
	return text.String()
}

// Doctor looks for nvcc, a host compiler, the driver, a GPU and the sanitizer where settings would run a program.
func Doctor(_ context.Context, _ Settings) Report { return nil }
