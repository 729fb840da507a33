package gpurun

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cuda-lsp/internal/gpurun/event"
	"cuda-lsp/internal/gpurun/tracer"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/internal/workspace"
)

// recordedLines reads addr2line's output: an address, then a function and a place for each frame.
func recordedLines(text string) tracer.Lines {
	frames := map[uint64]event.Stack{}
	var address uint64
	for lines := strings.Split(strings.TrimSpace(text), "\n"); len(lines) > 0; lines = lines[1:] {
		if parsed, err := strconv.ParseUint(lines[0], 0, 64); err == nil {
			address = parsed
			continue
		}
		place, _, _ := strings.Cut(lines[1], " (discriminator")
		path, digits, _ := strings.Cut(place, ":")
		line, _ := strconv.Atoi(digits)
		frames[address] = append(frames[address], event.Frame{Function: lines[0], Path: path, Line: line})
		lines = lines[1:]
	}
	return func(address uint64) event.Stack { return frames[address] }
}

// replay judges a recorded first pass, and the recordings of later ones.
func replay(t *testing.T, program string, later ...string) string {
	t.Helper()
	root := filepath.Join(testtools.Root(), "kernels")
	w := workspace.New(workspace.Options{})
	if _, err := w.Load(t.Context(), []string{root}, nil); err != nil {
		t.Fatal(err)
	}
	settings, err := w.Settings(filepath.Join(root, "vector_add.cu"))
	if err != nil {
		t.Fatal(err)
	}
	p := wholeProject(root, w.Project(), settings.Options())
	base := filepath.Join("testdata", "traces", program)
	output := testtools.Read(t, base+".output")
	trace := tracer.Read([]byte(testtools.Read(t, base+".trace")), recordedLines(testtools.Read(t, base+".lines")))
	found := evidence{events: p.firstPassEvents(trace, output)}
	if !strings.HasSuffix(output, "[exit 0]\n") {
		found.status = 1
	}
	for _, name := range later {
		found.events = append(found.events, p.read(testtools.Read(t, filepath.Join("testdata", "recorded", name)))...)
	}

	result := p.result(found.events, found.outcome())
	var text strings.Builder
	for _, d := range result.Diagnostics {
		fmt.Fprintf(&text, "%d %s %s: %s\n", result.File(d.Path).LineOf(d.Span.Start)+1, d.Severity, d.Rule, d.Message)
		for _, related := range d.Related {
			fmt.Fprintf(&text, "  %d %s\n", result.File(related.Path).LineOf(related.Span.Start)+1, related.Message)
		}
	}
	return text.String()
}

func TestRecordedTracesGiveOneCause(t *testing.T) {
	for _, test := range []struct {
		program string
		later   []string
		want    []string
	}{
		{"missing_guard", nil, []string{"12 error buffer-overrun: This launch <<<3, 256>>> wrote 628 bytes past the end of a buffer of 2,444 bytes", "  11 the buffer", "[missing-bounds-guard]"}},
		{"missing_guard", []string{"missing_guard.unlimited.txt"}, []string{"5 error invalid-access", "157 times", "  12 this launch <<<3, 256>>> wrote 628 bytes", "  11 "}},
		{"block_too_big_checked", nil, []string{"6 error refused-launch: The launch <<<1, 2048>>>", "at most 1024 threads", "  7 the error surfaced here", "[launch-limit]"}},
		{"sticky_cascade", nil, []string{"14 error kernel-fault", "  16 the error surfaced here", "  19 the same error is repeated here"}},
		{"sticky_cascade", []string{"sticky_cascade.memcheck.txt"}, []string{"7 error invalid-access", "null pointer", "  14 launched here", "  16 the error surfaced here"}},
		{"malloc_no_address", nil, []string{"6 error failed-call", "address of the pointer", "  7 this call then fails too", "[malloc-without-address]"}},
		{"host_reads_device", nil, []string{"6 error host-crash", "device memory", "  5 the buffer of 16 bytes", "[host-deref-of-device]"}},
		{"thrust_throw", nil, []string{"13 error failed-call: cudaSetDevice failed with cudaErrorInvalidDevice"}},
		{"overrun_on_second_stream", nil, []string{"15 error buffer-overrun", "40 bytes past", "  26 called from here", "  24 the buffer"}},
		{"fault_among_launches", nil, []string{"11 error kernel-fault: This launch <<<1, 32>>> faulted"}},
		{"status_passed_up", nil, []string{"4 error failed-call", "more than is free", "  9 called from here"}},
		{"synchronize_in_capture", nil, []string{"9 error failed-call", "  11 this call then fails too"}},
		{"copy_past_buffer", nil, []string{"7 error failed-call", "300 bytes past the end of a buffer of 100 bytes"}},
	} {
		got := replay(t, test.program, test.later...)
		if !strings.HasPrefix(got, test.want[0]) || strings.Count(got, "\n")-strings.Count(got, "\n  ") != 1 {
			t.Errorf("%s: want only %q, got\n%s", test.program, test.want[0], got)
			continue
		}
		for _, part := range test.want[1:] {
			if !strings.Contains(got, part) {
				t.Errorf("%s: %q is missing from\n%s", test.program, part, got)
			}
		}
	}
}

func TestHandledStatusesAreNoFaults(t *testing.T) {
	if trace := testtools.Read(t, "testdata/traces/probes.trace"); strings.Count(trace, `"failure"`) < 3 {
		t.Fatal("the recording holds no failures to pass over")
	}
	if got := replay(t, "probes"); got != "" {
		t.Errorf("got\n%s", got)
	}
}
