package gpurun

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/internal/gpurun/event"
)

const ranClean = "Ran clean"

// findable says what each of the sanitizer's tools finds that the first pass cannot.
var findable = map[string]string{
	memcheck: "out-of-bounds reads", racecheck: "shared-memory races", initcheck: "uninitialised reads", synccheck: "barrier misuse",
}

// conclude turns evidence into a result. An early one says nothing yet of what was not checked.
func (s *session) conclude(found *evidence, early bool) *Result {
	result := s.project.result(found.events, found.outcome())
	faults := 0
	for _, d := range result.Diagnostics {
		if d.Severity > diag.Hint {
			faults++
		}
	}
	if faults == 0 && found.status != 0 {
		exit := event.Event{Kind: event.ExitStatus, Message: exitMessage(found.status)}
		result = s.project.result(append(slices.Clone(found.events), exit), found.outcome())
	}
	result.Ran, result.ExitCode, result.Stdout, result.Stderr = true, found.status, found.stdout, found.stderr
	missed := s.missedTools(found)
	switch {
	case found.timedOut:
		result.Verdict = "Timed out after " + seconds(s.Settings.Timeout)
	case faults > 0:
		result.Verdict = fmt.Sprintf("Found %s; the program exited with status %d", event.Amount(faults, "fault"), found.status)
	case found.status != 0:
		result.Verdict = fmt.Sprintf("Exited with status %d", found.status)
	case !early && len(missed) > 0:
		result.Verdict, result.Incomplete = "Ran in "+seconds(found.took)+", but was not checked by "+strings.Join(missed, ", "), true
	case found.broken:
		result.Verdict = "Ran in " + seconds(found.took) + ", but was not checked by the sanitizer"
	default:
		result.Verdict = ranClean + " in " + seconds(found.took)
	}
	if !early {
		if s.program != nil {
			result.Notes = append(result.Notes, s.program.Notes...)
		}
		result.Notes = slices.Concat(result.Notes, s.tracerNotes(found), found.notes, s.uncheckedNote(found))
	}
	return result
}

// missedTools lists the sanitizer's tools that were asked for by name and did not see the program to its end.
func (s *session) missedTools(found *evidence) []string {
	if found.trace.Started && !found.trace.UsedCUDA {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(allTools), func(tool string) bool {
		asked := s.Settings.Sanitize == tool || s.Settings.Sanitize == "all"
		return !asked || slices.Contains(found.checked, tool)
	})
}

func exitMessage(status int) string {
	signals := map[int]string{132: "SIGILL", 134: "SIGABRT", 135: "SIGBUS", 136: "SIGFPE", 137: "SIGKILL", 139: "SIGSEGV, a segmentation fault", 143: "SIGTERM"}
	if signal, found := signals[status]; found {
		return fmt.Sprintf("The program was ended by %s (status %d)", signal, status)
	}
	return fmt.Sprintf("The program exited with status %d, and no CUDA failure was seen", status)
}

func (s *session) tracerNotes(found *evidence) []string {
	const untraced = "so failures that the program does not print may be missed."
	switch {
	case s.program == nil:
		return []string{"A command runs without the tracer, " + untraced}
	case s.Settings.Untraced:
		return []string{"The tracer was off, " + untraced}
	case !s.program.Traced:
		return []string{"The tracer could not be linked " + s.machine.Facts().Where() + ", " + untraced}
	case !found.trace.Started:
		return []string{"The tracer left no record in " + s.machine.Facts().CacheDir + ", " + untraced}
	case found.trace.Unguarded > 0 && !slices.Contains(found.checked, memcheck):
		return []string{"Writes beyond " + event.Amount(found.trace.Unguarded, "buffer") + " were not checked."}
	}
	return nil
}

func (s *session) uncheckedNote(found *evidence) []string {
	if found.trace.Started && !found.trace.UsedCUDA {
		return []string{"The program made no CUDA call."}
	}
	var unchecked []string
	for _, tool := range allTools {
		if !slices.Contains(found.checked, tool) {
			unchecked = append(unchecked, findable[tool])
		}
	}
	if !slices.Contains(found.checked, memcheck) || s.Settings.Sanitize == "auto" {
		unchecked = append(unchecked, "leaks")
	}
	if len(unchecked) == 0 {
		return nil
	}
	note := "Not checked: " + strings.Join(unchecked, ", ") + "."
	if s.Settings.Sanitize != "all" {
		note += " --sanitize all looks for them."
	}
	return []string{note}
}

func seconds(length time.Duration) string {
	return strconv.FormatFloat(float64(length.Round(10*time.Millisecond).Milliseconds())/1000, 'f', -1, 64) + " s"
}
