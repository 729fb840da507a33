package gpurun

import (
	"io"
	"slices"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/causes"
	"cuda-lsp/internal/gpurun/logs"
)

// AnnotateLog maps the failures in a log of any length onto the files under root. It needs no toolkit.
// known adds the formats of the project's own checkers and the static findings that options select.
// The result is Incomplete if the log says that a tool did not check the program, or hides what it found.
func AnnotateLog(in io.Reader, root string, known *analysis.Project, options analysis.Options) (*Result, error) {
	p := wholeProject(root, known, options)
	condenser := causes.Condenser{Project: causes.Project{Index: p.index, Source: p.source}}
	log, err := logs.Scan(in, known.CheckerMessages(), condenser.Condense)
	if err != nil {
		return nil, err
	}
	result := p.result(log.Events, causes.Unknown)
	result.Notes = slices.Concat(result.Notes, condenser.Notes(), log.Gaps)
	result.Incomplete = len(log.Gaps) > 0 && !result.Failed()
	return result, nil
}
