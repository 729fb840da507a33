package logs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/internal/gpurun/event"
)

func recording(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "testdata", "recorded", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAReportReadsTheSameWhereverItLies(t *testing.T) {
	for _, name := range []string{"fault_in_header.memcheck.txt", "fault_in_header.memcheck.xml", "long_then_fault.coredump.txt"} {
		report := recording(t, name)
		want := Read(report, nil)
		for _, before := range []string{
			strings.Repeat("x\n", linesAhead-5), strings.Repeat("x\r", 2*linesAhead-5), strings.Repeat("x\r\n", 3*linesAhead-5),
			strings.Repeat("x", 5*maxRecordLength) + " CUDA error: out of memory\n", strings.Repeat("x", maxRecordLength-1) + "\r\n",
		} {
			in := iotest.DataErrReader(strings.NewReader(before + strings.ReplaceAll(report, "\n", "\r\n")))
			got, err := Scan(in, nil, slices.Clone)
			if diff := cmp.Diff(want, got.Events); diff != "" || err != nil || len(want) == 0 {
				t.Errorf("%s after %d bytes: %v\n%s", name, len(before), err, diff)
			}
		}
	}
}

func TestXMLOnOneLongLine(t *testing.T) {
	document := recording(t, "fault_in_header.memcheck.xml")
	records := document[strings.Index(document, recordOpening):strings.Index(document, xmlClosing)]
	const repeats = 50
	got := Read(xmlOpening+">"+strings.Repeat(strings.ReplaceAll(records, "\n", ""), repeats)+xmlClosing, nil)
	if diff := cmp.Diff(slices.Repeat(Read(document, nil), repeats), got); diff != "" || len(got) == 0 {
		t.Error(diff)
	}
}

func TestScanHoldsABatchAtMostAndPassesOnAFailedRead(t *testing.T) {
	broken, seen := errors.New("broken"), 0
	in := io.MultiReader(strings.NewReader(strings.Repeat("a.cu(1): error: no\n", 2*batchLength)), iotest.ErrReader(broken))
	log, err := Scan(in, nil, func(events []event.Event) []event.Event {
		if seen += len(events); len(events) > batchLength {
			t.Errorf("%d events were held", len(events))
		}
		return nil
	})
	if !errors.Is(err, broken) || seen+len(log.Events) != 2*batchLength || seen == 0 {
		t.Errorf("error %v after %d and %d events", err, seen, len(log.Events))
	}
}

func TestARepeatedLineIsReadWithItsOwnNeighbours(t *testing.T) {
	var log strings.Builder
	var want, got []int
	for _, line := range []int{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1} {
		fmt.Fprintf(&log, "CUDA error: out of memory\n  at a.cu:%d\n", line)
		want = append(want, line)
	}
	for _, e := range Read(log.String(), nil) {
		got = append(got, e.Stack[0].Line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got lines %v, want %v", got, want)
	}
}
