package causes

import (
	"slices"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/event"
)

// clearingDistance is how many lines below a call a bare cudaGetLastError() still belongs to it.
const clearingDistance = 3

// dropHandled leaves out the failures that the program expects and deals with, such as a probe's.
func dropHandled(findings []*finding, outcome Outcome, project Project) []*finding {
	var kept []*finding
	var lastHandled *finding
	for _, f := range findings {
		if !f.isCall() || f.Witness == event.Program || f.Status.Sticky() {
			kept = append(kept, f)
			continue
		}
		switch use := f.statusUse(outcome, project); {
		case use == analysis.StatusHandled && !f.CarriedOn && !f.Retried:
			lastHandled = f
		case use == analysis.StatusHandled || use == analysis.StatusIgnored:
		default:
			f.hint = use == analysis.StatusUnknown && outcome == Succeeded && !slices.ContainsFunc(f.symptoms, isPrinted)
			kept = append(kept, f)
		}
	}
	// A status that was passed up until the program gave up was not handled after all.
	if lastHandled != nil && outcome == Failed && !slices.ContainsFunc(kept, func(f *finding) bool { return !f.Aborted }) {
		kept = append(kept, lastHandled)
	}
	return kept
}

func isPrinted(f *finding) bool { return f.Witness == event.Program }

// statusUse judges a failure by the code at its own line, and at the lines that then read it as the last error.
func (f *finding) statusUse(outcome Outcome, project Project) analysis.StatusUse {
	useAt := func(at place) analysis.StatusUse {
		if !at.known() {
			return analysis.StatusUnknown
		}
		return project.StatusAt(at.path, at.line)
	}
	use := useAt(f.place)
	if f.Kind == event.RefusedLaunch && (use == analysis.StatusUnknown || f.onLaunchSyntax(project)) {
		use = analysis.StatusDiscarded
	}
	// Only a checker prints a file and a line.
	if slices.ContainsFunc(f.symptoms, func(s *finding) bool { return isPrinted(s) && s.place.known() }) && (outcome != Succeeded || use != analysis.StatusHandled) {
		return analysis.StatusChecked
	}
	if f.Retried && use != analysis.StatusDiscarded {
		return analysis.StatusHandled
	}
	at := slices.IndexFunc(f.symptoms, func(s *finding) bool { return !isPrinted(s) && s.ReadsLastError() })
	if at < 0 {
		return use
	}
	reader := f.symptoms[at].place
	switch read := useAt(reader); {
	case read == analysis.StatusChecked, read == analysis.StatusHandled && use == analysis.StatusDiscarded:
		return read
	case read != analysis.StatusIgnored:
		return use
	case use != analysis.StatusDiscarded && (outcome != Failed || use == analysis.StatusHandled):
		return analysis.StatusIgnored
	case f.Kind == event.FailedCall && reader.path == f.place.path && reader.line >= f.place.line && reader.line-f.place.line <= clearingDistance:
		return analysis.StatusIgnored
	}
	return use
}

// onLaunchSyntax tells <<<>>>, which has no status of its own, from a call of cudaLaunchKernel.
func (f *finding) onLaunchSyntax(project Project) bool {
	return f.place.known() && launchPattern.MatchString(f.place.text(project))
}
