package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

// checkWrappedDownloads finds a helper that fetches, by a plain blocking copy, what work on a stream has just been given.
// The helper is right for other callers, so the call is what is reported.
func checkWrappedDownloads(p *rules.Pass) {
	if !slices.ContainsFunc(ownWork.Of(p), func(w work) bool { return w.choice == named }) {
		return
	}
	var found []omission
	for call := range p.Own(trace.Call) {
		if !startsWithDownload(p, call) || isUnderTestOfStream(call) || workAt(p.Reader, call).choice == named {
			continue
		}
		o, isAmid := amidWorkOnItsData(p, work{Event: call, choice: omitted, completes: true})
		if isAmid && o.order != sameStream && !mayHaveWaited(*o.beside) {
			found = append(found, o)
		}
	}
	if len(found) == 0 {
		return
	}
	finding := found[0].report(p)
	for _, o := range found[1:] {
		finding.Related(o.Site, "This has no stream either")
	}
}

// startsWithDownload reports whether the first thing that a helper asks of CUDA is a blocking copy to the host.
func startsWithDownload(p *rules.Pass, call *trace.Event) bool {
	if !call.Followed {
		return false
	}
	isAfterCall := func(e *trace.Event) bool { return !e.Site.InCallee() }
	for e := range p.Trace.Until(call, isAfterCall) {
		if e.Kind != trace.API && e.Kind != trace.Launch && !orders(e) {
			continue
		}
		isBlockingCopy := e.Does(model.Copies) && !e.Effect.Async
		return isBlockingCopy && isDownload(e) && call.Guard.Implies(e.Guard)
	}
	return false
}
