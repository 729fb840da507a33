package lsp

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/workspace"
)

// draft is the JSON of the findings that were last published for a file. The protocol sends them all after every edit,
// but an edit leaves those above it as they are and only moves most of those below.
type draft struct {
	uri uri.URI
	// file is the text that the findings lie in.
	file *source.File
	// json holds the opening, which ends at start, and then each finding with a comma after it.
	json     []byte
	start    int
	wordings []wording
}

func newDraft(file uri.URI) *draft {
	opening := append(appendEncoded([]byte(`{"uri":`), string(file)), `,"diagnostics":[`...)
	return &draft{uri: file, json: opening, start: len(opening)}
}

// wording is one finding of a draft.
type wording struct {
	rule, message string
	severity      diag.Severity
	// afterRange is the rest of its JSON. It is not used for a finding with related places, as those move too.
	afterRange []byte
	// span is where the finding lay, and end is where its JSON ends in the draft, or 0 if that must be written anew.
	span source.Span
	end  int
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
	if after > 0 {
		earlier[len(earlier)-after].end = 0 // what came before it has changed
	}
	return slices.Replace(earlier, before, len(earlier)-after, fresh...)
}

// redraft brings a draft up to date with a file's findings.
func (s *server) redraft(d *draft, result workspace.Result) {
	findings, earlier := result.Diagnostics, d.file
	d.wordings, d.file = realign(d.wordings, findings), nil
	kept, data := d.untouched(result, earlier)
	if kept < len(findings) {
		data = s.appendFindings(data, findings[kept:], d.wordings[kept:], result.File)
	}
	d.json, d.file = data, result.File
}

// untouched counts the leading findings whose JSON still holds, and returns the draft up to there.
func (d *draft) untouched(result workspace.Result, earlier *source.File) (count int, data []byte) {
	end := d.start
	if earlier != nil && result.File != nil {
		changedFrom := result.File.Changed(earlier).Start
		for ; count < len(d.wordings); count++ {
			known, finding := &d.wordings[count], &result.Diagnostics[count]
			if known.end == 0 || known.span != finding.Span || finding.Span.End >= changedFrom || len(finding.Related) > 0 {
				break
			}
			end = known.end
		}
	}
	return count, d.json[:end]
}

func (s *server) appendFindings(data []byte, findings []diag.Diagnostic, wordings []wording, file *source.File) []byte {
	v := s.viewOf(file)
	appendWhole := func(data []byte, finding *diag.Diagnostic) []byte {
		return appendEncoded(data, new(s.diagnostic(*finding, sourceCheck, file, s.workspace.File)))
	}
	for i := range findings {
		finding, known := &findings[i], &wordings[i]
		if len(finding.Related) > 0 {
			data, known.end = append(appendWhole(data, finding), ','), 0
			continue
		}
		start := len(data)
		if data = appendOpening(data, v.rangeOf(finding.Span)); known.afterRange == nil {
			opened := len(data)
			data = appendWhole(data[:start], finding)
			known.afterRange, data = bytes.Clone(data[opened:]), data[:opened]
		}
		data = append(append(data, known.afterRange...), ',')
		known.span, known.end = finding.Span, len(data)
	}
	return data
}

// finished returns the parameters of publishDiagnostics, which last until the next redraft.
func (d *draft) finished(others []protocol.Diagnostic, version *int32) []byte {
	if len(d.wordings) > 0 {
		d.wordings[len(d.wordings)-1].end = 0 // its comma may go
	}
	for i := range others {
		d.json = append(appendEncoded(d.json, &others[i]), ',')
	}
	d.json = append(bytes.TrimSuffix(d.json, []byte(",")), ']')
	if version != nil {
		d.json = fmt.Appendf(d.json, `,"version":%d`, *version)
	}
	d.json = append(d.json, '}')
	return d.json
}

// appendOpening writes what the protocol package does for a diagnostic, up to the end of its range.
func appendOpening(data []byte, r protocol.Range) []byte {
	data = strconv.AppendUint(append(data, `{"range":{"start":{"line":`...), uint64(r.Start.Line), 10)
	data = strconv.AppendUint(append(data, `,"character":`...), uint64(r.Start.Character), 10)
	data = strconv.AppendUint(append(data, `},"end":{"line":`...), uint64(r.End.Line), 10)
	data = strconv.AppendUint(append(data, `,"character":`...), uint64(r.End.Character), 10)
	return append(data, "}}"...)
}
