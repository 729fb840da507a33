package stream

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var callOmitsStream = &rules.Rule{
	ID: "call-omits-stream", Summary: "A copy, fill, event, algorithm or helper uses the default stream amid work that is ordered on another",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		var apart []work
		var repeats [][]omission
		for _, w := range ownWork.Of(p) {
			if w.Kind == trace.Launch || !isOversight(p, w) || isChosen(p, w) || calleeIgnoresStream(p, w) {
				continue
			}
			o, found := omissionOf(p, w)
			isLike := func(others []omission) bool {
				isRelated := others[0].Name == o.Name || others[len(others)-1].Site.Node.Statement() == o.Site.Node.Statement()
				return isRelated && others[0].order == o.order && others[0].isDoubtful == o.isDoubtful
			}
			if !found {
				apart = append(apart, w)
			} else if i := slices.IndexFunc(repeats, isLike); i >= 0 {
				repeats[i] = append(repeats[i], o)
			} else if o.order != sameStream {
				repeats = append(repeats, []omission{o})
			}
		}
		for _, calls := range repeats {
			reportCalls(p, calls)
		}
		if !reportCallsOffCurrentStream(p, apart) {
			reportWithoutStream(p, apart)
		}
		for _, w := range apart {
			checkWaitOnOneSide(p, w)
		}
		checkWrappedDownloads(p)
		checkVectorReads(p)
		checkConstructions(p)
		checkFixedStream(p)
		checkLibraryHandles(p)
		checkWaitForDefaultStream(p)
	},
}

// asksForDefaultStream is true of a getter or a library's constant, which is written where no stream was at hand.
func asksForDefaultStream(w work) bool {
	if w.choice != spelledDefault {
		return false
	}
	stream := w.stream.Node.Uncast()
	isConversion := stream.Callee() != nil && model.IsGPUStreamType(stream.Callee().Text)
	return stream.Is(syntax.Call) && !isConversion || stream.Is(syntax.Name) && stream.Scope != ""
}

func omissionOf(p *rules.Pass, w work) (omission, bool) {
	if w.Does(model.RecordsEvent) {
		return missedByEvent(p, w)
	}
	if o, found := duringCapture(p, w); found && !w.completes && !isUpload(w) {
		return o, true
	}
	onItsData, sharesData := amidWorkOnItsData(p, w)
	if sharesData && !onItsData.isDoubtful {
		return onItsData, true
	}
	if o, found := despiteGivenStream(p, w); found {
		return o, true
	}
	return onItsData, sharesData
}

// missedByEvent finds the stream whose work an event is to mark, if the function puts none on the default stream.
func missedByEvent(p *rules.Pass, record work) (o omission, found bool) {
	for _, other := range near(ownWork.Of(p), record) {
		switch {
		case other.Does(model.RecordsEvent):
		case other.choice != named || other.Does(model.FollowsEvent):
			return o, false
		case other.Seq < record.Seq && !other.Guard.Contradicts(record.Guard):
			o, found = omission{work: record, meant: other.stream, beside: &other}, true
		}
	}
	if !found || p.Trace.Between(o.beside.Event, record.Event, orders) {
		return o, false
	}
	o.order = weakestOrder(p, *o.beside)
	return o, true
}

// reportCalls reports a function's calls of one name, or of one statement, together.
func reportCalls(p *rules.Pass, calls []omission) {
	finding := calls[0].report(p)
	var others []*trace.Event
	for _, o := range calls[1:] {
		if o.Site.Node != calls[0].Site.Node {
			others = append(others, o.Event)
		}
	}
	relateOthers(finding, others, "This has no stream either")
	var edits []rules.Edit
	for _, o := range calls {
		moved := o.moveCall(p)
		if moved == nil {
			return
		}
		edits = append(edits, slices.DeleteFunc(moved, func(e rules.Edit) bool { return slices.Contains(edits, e) })...)
	}
	finding.Offer("Run on "+rules.Quote(calls[0].meantText()), edits...)
}

// checkWaitOnOneSide finds a function that waits for the other streams before it writes device memory, and not for its own write.
func checkWaitOnOneSide(p *rules.Pass, w work) {
	if all := ownWork.Of(p); w.Event != all[len(all)-1].Event || !isUpload(w) && !w.Does(model.Fills) || w.Effect.Async || p.Symbol.Name == "main" {
		return
	}
	waitsForAll := func(e *trace.Event) bool {
		return e.Kind == trace.API && e.Effect.WaitsForDevice() && w.Guard.Implies(e.Guard)
	}
	wait := slices.IndexFunc(p.Trace.Events[:w.Seq], waitsForAll)
	if wait < 0 || !p.Reader.NamesAPI(p.Symbol.File, model.NonBlockingStream) || slices.ContainsFunc(p.Trace.Events[w.Seq+1:], (*trace.Event).MayWait) {
		return
	}
	p.Report(w.Site, "%s may return before the memory is written, and the file's non-blocking streams do not wait for it: wait after it too", w.name()).
		Related(p.Trace.Events[wait].Site.Own(), "The function waits only before it").WithSeverity(diag.Hint)
}

// checkWaitForDefaultStream finds a wait for the default stream in a function that puts all its work on a stream from outside.
func checkWaitForDefaultStream(p *rules.Pass) {
	all := ownWork.Of(p)
	if len(all) == 0 || slices.ContainsFunc(all, func(w work) bool { return w.choice != named || !isGiven(w.stream, 0) }) {
		return
	}
	for wait := range p.Trace.Doing(model.Waits) {
		stream, site := rules.GivenStream(wait)
		isForDefault := stream != nil && wait.Site.IsOwn() && isDefaultStream(site.Node)
		if !isForDefault || isUnderTestOfStream(wait) || wait.Seq < all[0].Seq || followsWait(p, work{Event: wait}) {
			continue
		}
		p.Report(wait.Site, "This waits for the default stream, but the work %s uses %s: that may still be running unless the stream is a blocking one",
			rules.OnLine, rules.Shown(all[0].stream)).Related(all[0].Site, "This is ordered on the stream").HintIf(weakestOrder(p, all[0]) != unordered)
	}
}
