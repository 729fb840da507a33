package lsp

import (
	"bytes"
	"slices"
	"strconv"

	"go.lsp.dev/protocol"

	"cuda-lsp/analysis/diag"
)

// wording is the JSON of a finding after its range. The protocol sends all of a file's findings on every edit,
// but an edit only moves most of them, so their wordings are used again.
type wording struct {
	rule, message string
	severity      diag.Severity
	// json is not used for a finding with related places, as those move too.
	json []byte
}

func (w *wording) isOf(finding *diag.Diagnostic) bool {
	return w.message == finding.Message && w.rule == finding.Rule && w.severity == finding.Severity
}

// realign returns a wording for each finding. It keeps those before and after the findings that changed.
func realign(earlier []wording, findings []diag.Diagnostic) []wording {
	most, before, after := min(len(earlier), len(findings)), 0, 0
	for before < most && earlier[before].isOf(&findings[before]) {
		before++
	}
	for before+after < most && earlier[len(earlier)-1-after].isOf(&findings[len(findings)-1-after]) {
		after++
	}
	fresh := make([]wording, len(findings)-before-after)
	for i, finding := range findings[before : before+len(fresh)] {
		fresh[i] = wording{rule: finding.Rule, message: finding.Message, severity: finding.Severity}
	}
	return slices.Replace(earlier, before, len(earlier)-after, fresh...)
}

// appendFindings adds the JSON of each finding, with a comma after it.
func appendFindings(data []byte, findings []diag.Diagnostic, wordings []wording, v view, convert func(diag.Diagnostic) protocol.Diagnostic) []byte {
	for i := range findings {
		finding, known := &findings[i], &wordings[i]
		if len(finding.Related) > 0 {
			data = append(appendEncoded(data, new(convert(*finding))), ',')
			continue
		}
		start := len(data)
		if data = appendOpening(data, v.rangeOf(finding.Span)); known.json == nil {
			opened := len(data)
			data = appendEncoded(data[:start], new(convert(*finding)))
			known.json, data = bytes.Clone(data[opened:]), data[:opened]
		}
		data = append(append(data, known.json...), ',')
	}
	return data
}

// appendOpening writes what the protocol package does for a diagnostic, up to the end of its range.
func appendOpening(data []byte, r protocol.Range) []byte {
	data = strconv.AppendUint(append(data, `{"range":{"start":{"line":`...), uint64(r.Start.Line), 10)
	data = strconv.AppendUint(append(data, `,"character":`...), uint64(r.Start.Character), 10)
	data = strconv.AppendUint(append(data, `},"end":{"line":`...), uint64(r.End.Line), 10)
	data = strconv.AppendUint(append(data, `,"character":`...), uint64(r.End.Character), 10)
	return append(data, "}}"...)
}
