package torch

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var missingDeviceGuard = &rules.Rule{
	ID: "missing-device-guard", Summary: "A PyTorch operator, or one branch of a method, works without selecting the device of its data",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device {
			return
		}
		checkMisplacedGuard(p)
		if checkBranches(p); guardingOf(p.Reader, p.Symbol) != unguarded {
			return
		}
		own := rules.Fault{Trace: p.Trace, Sites: firstLaunch(p.Trace)}
		if len(own.Sites) == 0 {
			return
		}
		faults, sibling, evidence := []rules.Fault{own}, guardingSibling(p.Reader, p.Symbol.File), ""
		if sibling != nil {
			if evidence = ", unlike " + rules.Quote(sibling.Name); sibling.Name == p.Symbol.Name {
				evidence = ", unlike another function of that name"
			}
		} else if faults = p.ThroughFile(own, func(function *decls.Symbol) rules.Fault { return unguardedLaunch(p, function) }); faults == nil {
			return
		}
		finding := p.Report(own.Sites[0], "%s launches without selecting the device of its tensors%s%s: the kernel runs on the current device, "+
			"which is the wrong one for a tensor on another GPU", rules.Quote(p.Symbol.Name), evidence, rules.AndOthers(faults)).
			HintIf(sibling == nil || mayBeGuardedOutOfSight(p, sibling))
		if sibling != nil {
			finding.RelatedAt(rules.NameOf(sibling), "This selects the device first")
		}
		finding.RelatedFaults(faults, "No device is selected here either")
		relateCalls(p, finding)
		var edits []rules.Edit
		for _, fault := range faults {
			guard := addGuard(p, fault.Trace)
			if guard == nil {
				return // guards in the others would turn this one's hint into a warning
			}
			edits = append(edits, guard...)
		}
		finding.Offer("Add a device guard", edits...)
	},
}

func mayBeGuardedOutOfSight(p *rules.Pass, sibling *decls.Symbol) bool {
	// A guard deep in a helper of another file's operator says little of what the project expects of this one.
	isWeakEvidence := len(p.Reader.Users(p.Symbol)) == 0 || !program.Mentions(p.Reader, sibling, model.SelectsDevice)
	return sibling.File != p.Symbol.File && isWeakEvidence || model.LooksLikeBackward(p.Symbol.Name) || p.Symbol.Owner != ""
}

// guarding is how an operator comes to launch on the device of its tensors.
type guarding uint8

const (
	// notItsJob is said of other functions too, and wherever it is in doubt.
	notItsJob guarding = iota
	guardsItself
	unguarded
)

func guardingOf(r *decls.Reader, function *decls.Symbol) guarding {
	if !program.IsOperator(r, function) {
		return notItsJob
	}
	selects := func(s *decls.Symbol) bool { return program.MentionsWithHelpers(r, s, model.SelectsDevice) }
	if selects(function) {
		return guardsItself
	}
	// Whoever supplies the stream has chosen the device.
	isGivenStream := syntax.HasName(function.Head(), r.DialectAt(function, 0).Spell(model.StreamType))
	if isGivenStream || model.IsGuardedByDispatcher(function.Namespace) || !program.IsInnermostOperator(r, function) {
		return notItsJob
	}
	if ancestors, complete := program.Ancestors(r, function); !complete || slices.ContainsFunc(ancestors, selects) {
		return notItsJob
	}
	return unguarded
}

// firstLaunch returns the site of a function's first launch, or else of its first call that launches.
func firstLaunch(host *trace.Trace) []trace.Site {
	for _, kind := range []trace.Kind{trace.Launch, trace.Call} {
		for _, e := range host.Of(kind) {
			if !e.Site.InCallee() && (kind == trace.Launch || e.Traits&trace.Launches != 0) {
				return []trace.Site{e.Site}
			}
		}
	}
	return nil
}

func unguardedLaunch(p *rules.Pass, function *decls.Symbol) rules.Fault {
	if guardingOf(p.Reader, function) != unguarded {
		return rules.Fault{}
	}
	host := p.OutlineOf(function)
	return rules.Fault{Trace: host, Sites: firstLaunch(host)}
}

// guardingSibling returns an operator that selects its device, if that is the habit of the file or else of its folder.
func guardingSibling(r *decls.Reader, file *decls.File) *decls.Symbol {
	var sibling *decls.Symbol
	lead := 0
	for _, neighbour := range program.Neighbours(r, file) {
		habit := habitOf(r, neighbour)
		if lead += habit.lead; sibling == nil {
			sibling = habit.example
		}
		if neighbour == file && sibling != nil && lead >= 0 {
			return sibling
		}
	}
	if lead <= 0 {
		return nil
	}
	return sibling
}

// guardHabit says by how many the operators of a file that select their device outnumber those that should.
type guardHabit struct {
	lead    int
	example *decls.Symbol
}

func habitOf(r *decls.Reader, file *decls.File) guardHabit {
	type key struct{ path string }
	return r.Shared(key{file.Source.Path}).Get(r, func(r *decls.Reader) any {
		r.UseEveryHead()
		var habit guardHabit
		for _, function := range file.Symbols {
			switch guardingOf(r, function) {
			case guardsItself:
				if habit.lead++; habit.example == nil {
					habit.example = function
				}
			case unguarded:
				habit.lead--
			case notItsJob:
			}
		}
		return habit
	}).(guardHabit)
}

// relateCalls points to the operators that call this one, where the guard would do as well.
func relateCalls(p *rules.Pass, finding *rules.Finding) {
	const most = 3
	callers, _ := program.Callers(p.Reader, p.Symbol)
	for _, caller := range callers[:min(len(callers), most)] {
		if !program.TakesTensors(p.Reader, caller) {
			continue
		}
		if calls := p.OutlineOf(caller).CallsOf(p.Symbol); len(calls) > 0 {
			finding.Related(calls[0].Site.Own(), "It is called here with no device selected")
		}
	}
}

func addGuard(p *rules.Pass, operator *trace.Trace) []rules.Edit {
	if !p.WithFixes || operator.Declares(model.DeviceGuardVariable) {
		return nil
	}
	tensor := tensorOnDevice(operator)
	if tensor == "" {
		return nil
	}
	return atStart(p, operator, model.DeviceGuard, fmt.Sprintf(model.DeviceGuard.Code, tensor))
}

// tensorOnDevice names a parameter that is sure to be on the GPU, since every launch of the operator is given its memory.
// The guard would throw for a tensor on the host.
func tensorOnDevice(operator *trace.Trace) string {
	if len(operator.Of(trace.Launch)) == 0 || hasHostPath(operator) {
		return ""
	}
	for _, param := range operator.Tree.Params {
		if !isTensor(param) {
			continue
		}
		uses := usesOf(operator.Tree, param.Text)
		isReplaced := slices.ContainsFunc(uses, func(use *syntax.Node) bool {
			return use.Parent.Is(syntax.Assign) && use.Parent.Kids[0] == use
		})
		lacksIt := func(launch *trace.Event) bool {
			return !slices.ContainsFunc(uses, func(use *syntax.Node) bool {
				_, method := methodCalledOn(use)
				return method != "" && !model.Lookup(method).Is(model.IgnoresLayout) && launch.Site.Own().Node.Holds(use)
			})
		}
		if !isReplaced && !slices.ContainsFunc(operator.Of(trace.Launch), lacksIt) {
			return param.Text
		}
	}
	return ""
}

// hasHostPath reports whether a function branches on where a tensor lives.
func hasHostPath(operator *trace.Trace) bool {
	for node := range operator.Tree.Body.All() {
		if node.Is(syntax.If) && slices.ContainsFunc(syntax.Names(operator.Site(node.Kids[0]).Text()), model.TellsDevice) {
			return true
		}
	}
	return false
}
