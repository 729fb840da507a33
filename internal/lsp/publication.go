package lsp

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/internal/workspace"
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

// appendPublicationStart writes the parameters of publishDiagnostics up to the first diagnostic.
func appendPublicationStart(data []byte, file uri.URI, version *int32) []byte {
	data = appendEncoded(append(data, `{"uri":`...), string(file))
	if version != nil {
		data = fmt.Appendf(data, `,"version":%d`, *version)
	}
	return append(data, `,"diagnostics":[`...)
}

func appendPublicationEnd(data []byte, last []protocol.Diagnostic) []byte {
	for i := range last {
		data = append(appendEncoded(data, &last[i]), ',')
	}
	return append(bytes.TrimSuffix(data, []byte(",")), "]}"...)
}

// appendFindings writes each finding, with a comma after it.
func (s *server) appendFindings(data []byte, result workspace.Result, wordings []wording) []byte {
	if len(result.Diagnostics) == 0 {
		return data
	}
	findings, v := result.Diagnostics, s.viewOf(result.File)
	appendWhole := func(data []byte, finding *diag.Diagnostic) []byte {
		return appendEncoded(data, new(s.diagnostic(*finding, sourceCheck, result.File, s.workspace.File)))
	}
	for i := range findings {
		finding, known := &findings[i], &wordings[i]
		if len(finding.Related) > 0 {
			data = append(appendWhole(data, finding), ',')
			continue
		}
		start := len(data)
		if data = appendOpening(data, v.rangeOf(finding.Span)); known.json == nil {
			opened := len(data)
			data = appendWhole(data[:start], finding)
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
