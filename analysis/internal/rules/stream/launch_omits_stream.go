package stream

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

var launchOmitsStream = &rules.Rule{
	ID: "launch-omits-stream", Summary: "A launch uses the default stream amid work that is ordered on another",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		if len(p.Trace.Of(trace.Launch)) == 0 {
			return
		}
		var apart []work
		for _, w := range ownWork.Of(p) {
			if w.Kind != trace.Launch || w.choice == named || isChosen(p, w) {
				continue
			}
			o, found := amidWorkOnItsData(p, w)
			if !found || p.Trace.InCapture(w.Event) {
				if captured, isCaptured := duringCapture(p, w); isCaptured {
					o, found = captured, true
				}
			}
			if found && isOversight(p, w) {
				reportLaunch(p, o)
			} else {
				apart = append(apart, w)
			}
		}
		if len(apart) == 0 || reportUnusedStream(p, eventsOf(apart)) {
			return
		}
		oversights := slices.DeleteFunc(slices.Clone(apart), func(w work) bool { return !isOversight(p, w) })
		if len(oversights) > 0 && reportOffCurrentStream(p, eventsOf(oversights)) {
			return
		}
		for _, w := range oversights {
			if o, found := despiteGivenStream(p, w); found {
				reportLaunch(p, o)
			}
		}
		reportWithoutStream(p, apart)
	},
}

func eventsOf(all []work) (events []*trace.Event) {
	for _, w := range all {
		events = append(events, w.Event)
	}
	return events
}

// defaultLaunches returns the launches of a host function and its macros that name no stream.
func defaultLaunches(host *trace.Trace) (launches []*trace.Event) {
	for _, launch := range host.Of(trace.Launch) {
		if !host.Device && launch.Config.Stream == nil && !launch.Site.InCallee() {
			launches = append(launches, launch)
		}
	}
	return launches
}

func reportLaunch(p *rules.Pass, o omission) {
	if o.order == sameStream {
		return
	}
	finding := o.report(p)
	if o.canName(p) && o.isRawStream() && (o.order == blocking || !feedsDefaultStream(p, o.Event)) {
		finding.Offer("Launch on "+rules.Quote(o.meantText()), addStream(o.Event, o.meantText()))
	}
}

// addStream puts a stream in a launch's configuration, or among the arguments of the call that makes it.
func addStream(launch *trace.Event, stream string) rules.Edit {
	if written := launch.Config.Written[3]; written != nil {
		return rules.Replace(launch.Site.At(written), stream)
	}
	list := launch.Site.Node.Args()
	if !launch.Config.ByCall {
		list = launch.Site.Node.Kids[1].Kids
	}
	if launch.Config.Shared == nil {
		stream = "0, " + stream
	}
	return rules.Suffix(launch.Site.At(list[len(list)-1]), ", "+stream)
}

// feedsDefaultStream reports whether a copy or fill on the default stream follows a launch and touches its data,
// so that moving the launch would only move the race.
func feedsDefaultStream(p *rules.Pass, launch *trace.Event) bool {
	if slices.ContainsFunc(p.Trace.Of(trace.Call), func(e *trace.Event) bool { return e.Seq > launch.Seq && isThrustCopyOf(e, work{Event: launch}) }) {
		return true
	}
	for _, arg := range launch.Args {
		for _, use := range p.Trace.UsesNear(arg.Object, launch) {
			if use.Seq > launch.Seq && (use.Does(model.Copies) || use.Does(model.Fills)) && !rules.UsesStream(use) &&
				!p.Trace.Between(launch, use, rules.Waits) {
				return true
			}
		}
	}
	return false
}
