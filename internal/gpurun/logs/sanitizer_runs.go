package logs

import (
	"regexp"
	"slices"

	"cuda-lsp/internal/gpurun/event"
)

var (
	summaryPattern = regexp.MustCompile(`^(?:ERROR SUMMARY: (\d+) errors?\s*$|RACECHECK SUMMARY: .*\((\d+) errors?)`)
	refusalPattern = regexp.MustCompile(`^(?:Error|Fatal error|Internal Sanitizer Error): (.+)`)
	// endingPattern matches what is said of the program, and not of the sanitizer.
	endingPattern = regexp.MustCompile(`didn't terminate successfully|application returned an error`)
)

// maxRefusals bounds the different refusals that are quoted.
const maxRefusals = 3

// sanitizerRuns tells a run of compute-sanitizer that found nothing from one that looked at nothing.
type sanitizerRuns struct {
	begun, summed int
	// errors is the sum of the summaries, and shown says whether the log has any of them.
	errors   int
	shown    bool
	refusals []string
}

func (s *sanitizerRuns) note(record *report) {
	if len(record.device)+len(record.host)+len(record.accesses) > 0 || apiPattern.MatchString(record.title) || leakPattern.MatchString(record.title) {
		s.shown = true
	} else if match := summaryPattern.FindStringSubmatch(record.title); match != nil {
		s.summed++
		s.errors += number(match[1] + match[2])
	} else if match := refusalPattern.FindStringSubmatch(record.title); match != nil && !endingPattern.MatchString(match[1]) {
		if reason := quote(match[1]); len(s.refusals) < maxRefusals && !slices.Contains(s.refusals, reason) {
			s.refusals = append(s.refusals, reason)
		}
	}
}

func (s *sanitizerRuns) gaps() (gaps []string) {
	for _, reason := range s.refusals {
		gaps = append(gaps, "compute-sanitizer could not check the program: "+reason+".")
	}
	switch {
	case gaps != nil:
	case s.begun > s.summed:
		gaps = append(gaps, "compute-sanitizer's output ends before its summary, so the rest of the program was not checked.")
	case s.errors > 0 && !s.shown:
		gaps = append(gaps, "compute-sanitizer counted "+event.Amount(s.errors, "error")+" that the log does not show.")
	}
	return gaps
}
