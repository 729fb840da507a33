package report

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"cuda-lsp/analysis/diag"
)

func (r Report) writeStatistics(out *bufio.Writer) {
	type kind struct {
		rule     string
		severity diag.Severity
	}
	counts, fixable := map[kind]int{}, map[kind]int{}
	for _, d := range r.Diagnostics {
		counts[kind{d.Rule, d.Severity}]++
		if fixability(d) != noFix {
			fixable[kind{d.Rule, d.Severity}]++
		}
	}
	kinds := slices.SortedFunc(maps.Keys(counts), func(a, b kind) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.rule, b.rule), int(b.severity-a.severity))
	})
	width := 0
	for _, kind := range kinds {
		width = max(width, len(kind.rule))
	}
	if len(kinds) > 0 {
		fmt.Fprintln(out, r.Paint(Bold, fmt.Sprintf("%7s  %-*s  %-8s  %s", "count", width, "rule", "severity", "fixable")))
		for _, kind := range kinds {
			severity := r.Paint(severityStyles[kind.severity], fmt.Sprintf("%-8s", kind.severity))
			fmt.Fprintf(out, "%7d  %-*s  %s  %7d\n", counts[kind], width, kind.rule, severity, fixable[kind])
		}
		fmt.Fprintln(out)
	}
	r.writeSkipped(out)
	fmt.Fprint(out, r.summary())
}
