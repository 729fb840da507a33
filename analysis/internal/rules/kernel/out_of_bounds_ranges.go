package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// ranges holds the extents that a host function, or one that it calls, hands on against the lengths of its containers.
type ranges struct {
	*rules.Pass
	*program.Lengths
	// callers are the calls that lead here, the outermost first.
	callers  []visit
	findings map[*program.Sequence]*reportedAt
	// followed counts the callees that are entered.
	followed *int
}

type visit struct {
	*program.Lengths
	node *syntax.Node
}

func checkRanges(p *rules.Pass) {
	if p.Symbol.Kind != syntax.Function || p.Symbol.Is(syntax.Global|syntax.Device) {
		return
	}
	launchesOnContainers := p.Trace != nil && len(p.Trace.Of(trace.Launch)) > 0 && model.MayTakeStart(p.Symbol.Text)
	copiesVectors := p.Trace != nil && strings.Contains(p.Symbol.Text, "vector<") && slices.ContainsFunc(p.Trace.Of(trace.API), isCopy)
	isForGPU := p.Trace != nil || program.IsForGPU(p.Symbol)
	if !isForGPU || !launchesOnContainers && !copiesVectors && !model.MayUseRanges(p.Symbol.Text) {
		return
	}
	if lengths := program.LengthsIn(p.Reader, p.Symbol); lengths != nil {
		ranges{Pass: p, Lengths: lengths, findings: map[*program.Sequence]*reportedAt{}, followed: new(int)}.check()
	}
}

func isCopy(call *trace.Event) bool { return call.Does(model.Copies) }

func (r ranges) check() {
	for n := range r.Body.Node.All() {
		switch {
		case !n.Is(syntax.Index) && n.Callee() == nil:
		case len(r.callers) > 0 && !program.IsUnconditionalIn(r.Body.Node, n):
		case n.Is(syntax.Launch):
			r.checkLaunch(n)
		case n.Is(syntax.Call):
			r.checkCall(n)
		case program.TakesElement(n) && r.isSized(n.Kids[0]):
			r.judge(n, program.Reach{Site: r.Body.At(n), Element: r.Element(n)})
		}
	}
}

func (r ranges) checkCall(call *syntax.Node) {
	algorithm, args := call.Callee(), call.Args()
	starts := model.LeadingArguments(algorithm.Scope)
	// A macro that is given the algorithm adds the leading arguments itself.
	if first := call.Kid(1); first.Is(syntax.Name) && model.RangesOf(first.Scope, first.Text) != nil {
		algorithm, starts = first, []int{1}
	}
	overloads := model.RangesOf(algorithm.Scope, algorithm.Text)
	for _, roles := range overloads {
		// Where the roles fall on the wrong arguments, the count is no number or is near no length.
		for _, start := range starts {
			if start+len(roles) <= len(args) && !args[0].IsOp(syntax.Name, "nullptr") {
				r.checkAlgorithm(call, roles, args[start:])
			}
		}
	}
	r.checkEnds(call)
	if known := model.Lookup(algorithm.Text); known.Bytes > 0 && known.Action != model.Allocates && int(known.Bytes) <= len(args) {
		r.checkTransfer(call, known)
	} else if overloads == nil && algorithm.Scope != "thrust" && algorithm.Scope != "std" {
		r.follow(call)
	}
}

// checkEnds takes two iterators in a row for the ends of a range, whatever is called.
func (r ranges) checkEnds(call *syntax.Node) {
	args := call.Args()
	for i := 1; i < len(args); i++ {
		first, _ := r.Locate(r.Value(args[i-1]))
		last, _ := r.Locate(r.Value(args[i]))
		areOfTwo := first != nil && last != nil && first != last && isOwner(first) && isOwner(last)
		isOwnAlgorithm := len(r.callers) == 0 && call.Callee().Scope == "thrust"
		if areOfTwo && isOwnAlgorithm && callsGetter(args[i-1], "begin") && callsGetter(args[i], "end") {
			r.Report(r.Body.At(args[i]), "This range starts in %s and ends in %s, so it runs through whatever lies between the two", nameOf(first), nameOf(last))
		}
		if first != nil && first == last {
			r.judge(call, program.Reach{Site: r.Body.At(args[i]), Element: r.Value(args[i]).Plus(-1)})
			i++
		}
	}
}

func callsGetter(n *syntax.Node, name string) bool {
	return n.Callee().IsOp(syntax.Name, name) && len(n.Args()) == 0
}

func isOwner(s *program.Sequence) bool { return s.Sized.Node != nil && !s.IsView }

func nameOf(s *program.Sequence) string {
	if s.Named.Node.Is(syntax.Var) {
		return rules.Quote(s.Named.Node.Text)
	}
	// What a lambda captures has no place in the text.
	return rules.Quote(cmp.Or(s.Named.OrElse(s.Sized).Text(), s.Named.Node.Kid(1).OrOpaque().Text, s.Named.Node.OrOpaque().Text))
}

func (r ranges) checkAlgorithm(call *syntax.Node, roles []model.Role, args []*syntax.Node) {
	var count symbolic.Poly
	first := slices.Index(roles, model.First)
	if first >= 0 {
		count = r.Value(args[first+1]).Sub(r.Value(args[first]))
	} else {
		count, first = r.Value(args[slices.Index(roles, model.Count)]), 0
	}
	if n, isNumber := count.Int(); isNumber && n <= 0 || !r.IsNumber(count) {
		return
	}
	for _, position := range []symbolic.Poly{count.Plus(-1), symbolic.Int(0)} {
		for i, role := range roles {
			switch role {
			case model.Each, model.First:
				if s, _ := r.Locate(r.Value(args[i])); s != nil && (s.IsComputed || !position.Is(0) || count.Is(1)) {
					r.judge(call, program.Reach{Site: r.Body.At(args[i]), Element: r.Value(args[i]).Add(position)})
				}
			case model.Apply:
				r.judge(call, r.AppliedAt(args[i], r.Value(args[first]).Add(position))...)
			case model.Index:
				r.judge(call, r.Applied(args[i], position)...)
			}
		}
	}
}

// checkTransfer judges a copy or a fill of the containers whose size the trace does not know.
func (r ranges) checkTransfer(call *syntax.Node, known *model.Function) {
	for _, position := range []model.Arg{known.Pointer, known.Source} {
		pointer := call.Kid(int(position))
		if position == 0 || pointer == nil || r.isSizedInTrace(call, position) {
			continue
		}
		if count, isKnown := r.Elements(r.Value(pointer), r.Value(call.Kid(int(known.Bytes)))); isKnown {
			r.judge(call, program.Reach{Site: r.Body.At(pointer), Element: r.Value(pointer).Add(count).Plus(-1)})
		}
	}
}

// isSizedInTrace reports whether the argument of a call or a launch points to a buffer that is judged by the trace.
func (r ranges) isSizedInTrace(call *syntax.Node, position model.Arg) bool {
	isSized := func(e *trace.Event) bool {
		pointer := e.Arg(position)
		if e.Site.Node.Span() != call.Span() || pointer == nil || pointer.Object == nil || pointer.Object.Bytes == nil {
			return false
		}
		bytes := e.Arg(e.Effect.Bytes)
		return bytes == nil || bytes.Poly.IsConstant() || bytes.Poly.SharesUnknown(pointer.Object.Bytes.Poly)
	}
	const most = 256
	if r.Trace == nil {
		return false
	}
	events := r.Trace.Of(trace.API)
	if call.Is(syntax.Launch) {
		events = r.Trace.Of(trace.Launch)
	}
	return len(events) > most || slices.ContainsFunc(events, isSized)
}

// follow judges what a function of the project does with the containers that it is given.
func (r ranges) follow(call *syntax.Node) {
	const deepest, most = 2, 16
	if len(r.callers) == deepest || *r.followed == most || !slices.ContainsFunc(call.Args(), r.isSized) {
		return
	}
	callee := r.onlyCallee(call)
	if callee == nil || callee.Is(syntax.Device) {
		return
	}
	if entered := r.Enter(callee, call.Args()); entered != nil {
		*r.followed++
		r.callers, r.Lengths = append(slices.Clip(r.callers), visit{r.Lengths, call}), entered
		r.check()
	}
}

func (r ranges) isSized(arg *syntax.Node) bool {
	s, _ := r.Locate(r.Value(arg))
	return s != nil && s.Sized.Node != nil
}

// onlyCallee returns the one free function that a call or a launch may be of, by its number of arguments, or nil.
func (r ranges) onlyCallee(call *syntax.Node) *decls.Symbol {
	callables := slices.DeleteFunc(slices.Clone(r.Body.Frame.Scope.Callables(r.Reader, call.Callee().Text)), func(s *decls.Symbol) bool {
		return s.Kind == syntax.Function && !program.MayTake(s, call)
	})
	if len(callables) != 1 || callables[0].Kind != syntax.Function || callables[0].Owner != "" || call.Kids[0].Is(syntax.Field) {
		return nil
	}
	return callables[0]
}

// judge reports the elements that a call, a launch or a subscript reaches outside their containers.
func (r ranges) judge(at *syntax.Node, reaches ...program.Reach) {
	for _, reach := range r.InMemory(reaches) {
		own := visit{r.Lengths, at}
		element := own.InLastPass(at, reach.Element)
		for _, own = range slices.Backward(r.callers) {
			element = own.InLastPass(own.node, element)
		}
		s, index := r.Locate(element)
		if isCalleesOwn := s != nil && len(r.callers) > 0 && s.Sized.Frame != own.Body.Frame; s == nil || isCalleesOwn {
			continue
		}
		if fault := own.faultAt(s, index, reach.Site); fault != "" {
			r.reportReach(own.Body.At(own.node), fault, s, reach.Site)
		}
	}
}

// faultAt says how an index leaves a container, or returns "".
func (v visit) faultAt(s *program.Sequence, index symbolic.Poly, use trace.Site) string {
	if n, isNumber := index.Int(); isNumber && n < 0 && use.Node.Is(syntax.Index) && isOwner(s) && !v.node.Is(syntax.Index) {
		return fmt.Sprintf("starts %s before the start of", elementCount([]int64{-n}))
	}
	// A condition may compare numbers, but it cannot make n + 1 less than n.
	if s.Length.IsConstant() && !program.IsUnconditionalIn(s.Sized.Node.OrOpaque().Enclosing(syntax.Block), v.node) {
		return ""
	}
	if takesNothing := index.Is(-1); s.Length.Is(0) && isOwner(s) && !takesNothing && !v.node.Is(syntax.Index) {
		return "is given the empty container"
	}
	if lacking, isNumber := v.Surplus(s, index, v.node).Int(); isNumber && lacking > 0 {
		return fmt.Sprintf("runs %s past the end of", elementCount([]int64{lacking}))
	}
	takesOffset := !v.node.Is(syntax.Index) && use.Node.Is(syntax.Index) && rules.NamesBoundaries(rules.Shown(use.At(use.Node.Kids[0])))
	if takesOffset && s.Sized.Node == nil && v.IsCount(index.Plus(-1), v.node) {
		return "takes one index more than the count, and so the offset after the last of"
	}
	factor, isMultiple := index.Plus(1).Over(s.Length)
	if n, isNumber := factor.Int(); isMultiple && isNumber && n > 1 && isOwner(s) {
		return fmt.Sprintf("takes %d times as many elements as there are in", n)
	} else if !isMultiple || s.Length.IsConstant() || !isOwner(s) {
		return ""
	}
	if name := v.CountNamed(factor); name != "" {
		return fmt.Sprintf("takes %s times as many elements as there are in", rules.Quote(name))
	}
	return ""
}

func (r ranges) reportReach(site trace.Site, fault string, s *program.Sequence, use trace.Site) {
	if finding := r.findings[s]; finding != nil {
		if site.Node != finding.node {
			finding.Related(site, "This does so too")
			finding.node = site.Node
		}
		return
	}
	who := "This subscript"
	if callee := site.Node.Callee(); callee != nil {
		who = rules.Quote(callee.Text)
	}
	finding := r.Report(site, "%s %s %s", who, fault, nameOf(s)).Related(s.Sized, "It gets its length here").Related(use, "It is taken here")
	r.findings[s] = &reportedAt{finding, site.Node}
}

// reportedAt is the one finding about a container, with the last place that it names.
type reportedAt struct {
	*rules.Finding
	node *syntax.Node
}
