package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// omission is work on the default stream, with the stream on which it belongs.
type omission struct {
	work
	// meant is where that stream is written or declared, and beside the work that is on it, if there is any.
	meant  trace.Site
	beside *work
	order  order
	// isDoubtful is set if a wait on one side leaves only part of the harm, or if the stream may well be a blocking one.
	isDoubtful bool
}

// meantText spells the stream, or is empty if the code does not.
func (o omission) meantText() string {
	switch {
	case o.meant.Node.Is(syntax.Var):
		return o.meant.Node.Text
	case o.beside != nil && o.meant == o.beside.Site:
		return ""
	}
	return o.meant.Text()
}

// amidWorkOnItsData finds work on another stream that touches the same memory, with no wait between the two.
func amidWorkOnItsData(p *rules.Pass, w work) (omission, bool) {
	for _, other := range near(ownWork.Of(p), w) {
		first, second := other, w
		if other.Seq > w.Seq {
			first, second = w, other
		}
		if other.choice != named || first.completes || other.Guard.Contradicts(w.Guard) || !w.sharesData(other) {
			continue
		}
		waitsForFirst := func(e *trace.Event) bool {
			waitsForDefault := e.Does(model.Copies) && !e.Effect.Async || isThrustCopyOf(e, w)
			return orders(e) && e != first.Event || first == w && waitsForDefault
		}
		if !p.Trace.Between(first.Event, second.Event, waitsForFirst) && p.Trace.Reaches(first.Event, second.Event) {
			isWaitedFor := first == w && isUpload(w) || first != w && followsHelpersWait(p, w)
			return omission{w, other.stream, &other, weakestOrder(p, other), isWaitedFor || isOfUnknownKind(p, other.stream)}, true
		}
	}
	return omission{}, false
}

// isUpload recognises a blocking copy to the device, which has all but landed when it returns.
func isUpload(w work) bool {
	direction, known := directionOf(w.Event)
	if !w.Does(model.Copies) || w.Effect.Async {
		return false
	}
	return known && !direction.FromDevice || !known && !w.Arg(w.Effect.Pointer).Space().IsHost()
}

// duringCapture finds the capture that work on the default stream falls out of.
func duringCapture(p *rules.Pass, w work) (omission, bool) {
	if p.Trace.InCapture(w.Event) {
		for _, begin := range ownWork.Of(p) {
			if begin.Does(model.BeginsCapture) && begin.choice == named && begin.Seq < w.Seq && w.Guard.Implies(begin.Guard) {
				return omission{work: w, meant: begin.stream, beside: &begin, order: unordered}, true
			}
		}
	}
	return omission{}, false
}

// despiteGivenStream finds the stream that the function gets from outside. Its caller orders other work on that,
// so the work needs no neighbour that is seen to touch its data.
func despiteGivenStream(p *rules.Pass, w work) (o omission, found bool) {
	o.work = w
	for _, other := range near(ownWork.Of(p), w) {
		isNearer := other.choice == named && (o.beside == nil || other.Seq < w.Seq)
		if isNearer && !other.Guard.Contradicts(w.Guard) && isGiven(other.stream, 0) && !isLambdasOwn(other.stream, w) {
			o.meant, o.beside = other.stream, &other
		}
	}
	if o.beside != nil {
		o.order = weakestOrder(p, *o.beside)
	} else if variable := onlyStream(p.Trace, w.Event); variable != nil && !isSetAside(p.Trace, variable) {
		o.meant, o.order = p.Trace.Site(variable), orderOfVariable(p, variable)
	} else if mention := givenMention.Of(p); mention.Node != nil && !isLambdasOwn(mention, w) {
		o.meant, o.order = mention, weakestOrder(p, work{stream: mention})
	}
	if o.meant.Node == nil || isSetApartByWaits(p, w) || initializesStatic(w) {
		return o, false
	}
	o.isDoubtful = mayBeHarmless(p, w)
	if o.beside == nil || o.beside.Seq > w.Seq {
		return o, true
	}
	// Work that blocks the host can race only with earlier work, and an upload hardly with that.
	isAfterWait := mayWaitBetween(p, *o.beside, w) || !w.completes && mayHaveWaited(*o.beside)
	if w.completes {
		o.isDoubtful = o.isDoubtful || isAfterWait && w.RunsAlgorithm()
	} else if later, found := nextOnStream(p, w, o.meant); found && (isAfterWait || isUpload(w)) {
		o.beside = &later
	}
	return o, true
}

// nextOnStream returns the first work on a stream that may follow some other work.
func nextOnStream(p *rules.Pass, w work, stream trace.Site) (work, bool) {
	for _, other := range near(ownWork.Of(p), w) {
		if other.choice == named && other.Seq > w.Seq && !other.Guard.Contradicts(w.Guard) && other.stream.Text() == stream.Text() {
			return other, true
		}
	}
	return work{}, false
}

// givenMention is the first stream from outside that the function passes to anything, such as a constructor.
var givenMention = rules.Fact[trace.Site]{Compute: func(p *rules.Pass) trace.Site {
	if !program.MentionsStream(p.Reader, p.Symbol) {
		return trace.Site{}
	}
	for n := range p.Trace.Tree.Body.All() {
		isArgument := n.Parent.Is(syntax.List) || n.Parent.Is(syntax.Call) && n.Parent.Kids[0] != n && !marksUnused(n.Parent)
		if site := p.Trace.Site(n); isArgument && isStream(site) && !isDefaultStream(n) && isGiven(site, 0) {
			if variable := program.Declaration(site); variable == nil || !isSetAside(p.Trace, variable) {
				return site
			}
		}
	}
	return trace.Site{}
}}

// isLambdasOwn reports whether a stream comes from the parameters of a lambda, and some work lies outside that.
func isLambdasOwn(stream trace.Site, w work) bool {
	lambda := stream.Node.Enclosing(syntax.Lambda)
	if lambda == nil || len(lambda.Kids) == 1 || !stream.IsOwn() || lambda.Holds(w.Site.Own().Node) {
		return false
	}
	if value := program.InitialValue(program.Declaration(stream)); value != nil {
		stream = stream.At(value)
	}
	names := syntax.Names(stream.Text())
	return lambda.Holds(stream.Node) && slices.ContainsFunc(lambda.Kids[1:], func(param *syntax.Node) bool { return slices.Contains(names, param.Text) })
}

// isGiven reports whether a stream comes from a parameter, a member or a getter, and is not one of many or the function's own.
func isGiven(stream trace.Site, depth int) bool {
	const deepest = 4
	if wrapper := stream.Node.Uncast(); wrapper.Is(syntax.Call) && onlyHoldsArgument(wrapper) {
		return isGiven(stream.At(wrapper.Args()[0]), depth)
	}
	root := program.Root(stream.Node)
	if root == nil || depth > deepest || stream.Node.Uncast().Is(syntax.Index) || model.Canonical(root.Text) == model.PerThreadStream {
		return false
	}
	variable := program.Declaration(stream.At(root))
	if variable == nil {
		isMember := stream.Frame.Owner != "" && root.Scope == ""
		return isMember || root.Parent.Is(syntax.Call) && root.Parent.Kids[0] == root && !model.LooksLikeMaker(root.Text)
	}
	return isGivenVariable(stream.At(variable), depth)
}

func isGivenVariable(variable trace.Site, depth int) bool {
	if value := program.InitialValue(variable.Node); value != nil && !isDefaultStream(value) {
		return isGiven(variable.At(value), depth+1)
	}
	return program.IsParam(variable.Node) || isFetched(variable.Node)
}

// isFetched reports whether a getter such as cublasGetStream fills a local variable.
func isFetched(variable *syntax.Node) bool {
	next := rules.NextStatement(variable.Parent)
	for n := range next.All() {
		if getter := n.Parent.Parent.Callee(); n.IsOp(syntax.Name, variable.Text) && n.Parent.IsOp(syntax.Unary, "&") && getter != nil {
			return strings.Contains(strings.ToLower(getter.Text), "get")
		}
	}
	return false
}

func (o omission) report(p *rules.Pass) *rules.Finding {
	name := "another stream"
	if text := o.meantText(); text != "" {
		name = rules.Quote(text)
	}
	consequence := "it is not ordered with that work unless the stream is a blocking one"
	switch {
	case p.Trace.InCapture(o.Event):
		consequence = "it is not captured with that work"
	case o.order == blocking:
		consequence = "the two streams wait for each other and nothing overlaps"
	case hasPerThreadStream(p):
		consequence = "with a default stream for each thread it is not ordered with that work"
	}
	var finding *rules.Finding
	if o.beside != nil {
		evidence := "the work " + rules.OnLine + " uses"
		if mayWaitBetween(p, *o.beside, o.work) && isGiven(o.meant, 0) {
			evidence = "the function is to work on" // that work may be done by now
		}
		finding = p.Report(o.Site, "%s on the default stream, but %s %s: %s", o.subject(), evidence, name, consequence).
			Related(o.beside.Site.Own(), "This is ordered on %s", name).HintIf(!o.returnsAtOnce() && isSetting(o.meant) || o.isSeldomUsedSetting(p))
	} else {
		finding = p.Report(o.Site, "%s on the default stream, but the function is to work on %s: %s", o.subject(), name, consequence).
			Related(o.meant, "This is that stream").HintIf(isGlobalSetting(o.meantText()))
	}
	isParameter := program.IsParam(o.meant.Node) && o.meant.Node.Is(syntax.Var) || program.IsParam(program.Declaration(o.meant))
	onlyCostsOverlap := o.order == blocking && (!isParameter || o.Kind != trace.Launch)
	isSetUp := o.isDoubtful && isUpload(o.work) && p.Symbol.Name == "main"
	isIdleAdvice := onlyCostsOverlap || isSetUp
	relateText(finding, o.Event).HintIf(mayWellBeDefault(p, o.meant) || isForOldToolkit(o.work) || o.beside != nil && isUnderFlagOfItsOwn(p, o.work))
	return o.relateParameter(finding).HintIf(o.order == blocking || o.isDoubtful).StrictIf(isIdleAdvice)
}

func (w work) relateParameter(finding *rules.Finding) *rules.Finding {
	if w.hasDefaultValue() {
		return finding.Related(w.parameter, "This is left to its default")
	}
	return finding.Related(w.parameter, "This overload takes a stream")
}

// isSeldomUsedSetting reports whether the stream is a global setting that most of the neighbours pass over, and so is likely to stay the default one.
func (o omission) isSeldomUsedSetting(p *rules.Pass) bool {
	if !isGlobalSetting(o.meantText()) || rules.IsCurrentStream(o.meant.Node) {
		return false
	}
	balance := 0
	for _, w := range near(ownWork.Of(p), o.work) {
		if w.Kind == trace.Launch && w.choice == named {
			balance++
		} else if w.Kind == trace.Launch {
			balance--
		}
	}
	_, isHabit := siblingWithStream(p)
	return balance < 0 && !isHabit
}

func (w work) subject() string {
	if w.Kind == trace.Launch {
		return w.name() + " is launched"
	}
	return w.name() + " runs"
}

// canName reports whether a fix may write the stream at the work.
func (o omission) canName(p *rules.Pass) bool {
	if !o.Site.IsOwn() || !o.meant.IsOwn() || o.meantText() == "" {
		return false
	}
	if o.meant.Node.Is(syntax.Var) {
		return true
	}
	for n := range o.meant.Node.All() {
		variable := program.Declaration(o.meant.At(n))
		if variable != nil && !slices.Contains(slices.Collect(program.VariablesAt(o.Site)), variable) {
			return false
		}
	}
	from, to := min(o.meant.Node.Start, o.Site.Node.Start), max(o.meant.Node.Start, o.Site.Node.Start)
	return p.Trace.KeepsValue(o.meant.Node, to) && !isMadeBetween(p, from, to)
}

func isMadeBetween(p *rules.Pass, from, to int32) bool {
	for e := range p.Trace.Doing(model.CreatesStream, model.DestroysStream) {
		if at := e.Site.Own().Node.Start; from < at && at < to {
			return true
		}
	}
	return false
}

// returnsAtOnce is true of the work that is made to be put on a stream, where to leave that out is hardly a choice.
func (w work) returnsAtOnce() bool { return w.Kind == trace.Launch || isQueued(w) && !w.completes }

// relateOthers points to all the work that one finding covers.
func relateOthers(finding *rules.Finding, all []*trace.Event, message string) *rules.Finding {
	return relateText(finding.RelatedFaults([]rules.Fault{{Sites: sitesOf(all)}}, message), all...)
}

// relateText points to where the stream is left out, if that is far from the finding: in a macro, or after a kernel's name of several lines.
func relateText(finding *rules.Finding, all ...*trace.Event) *rules.Finding {
	seen := map[*syntax.Node]bool{}
	for _, e := range all {
		if seen[e.Site.Node] {
			continue
		}
		if seen[e.Site.Node] = true; !e.Site.IsOwn() {
			finding.Related(e.Site, "It is written here")
		}
		if !e.Site.Node.Is(syntax.Launch) {
			continue
		}
		if _, laterLines := syntax.CutLine(e.Site.At(e.Site.Node.Kids[0]).Text()); laterLines != "" {
			finding.Related(e.Site.At(e.Site.Node.Kids[1]), "The stream belongs here")
		}
	}
	return finding
}
