package status

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var uncheckedLaunch = &rules.Rule{
	ID: "unchecked-launch", Summary: "The status of a kernel launch is never read", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		for launch := range launchesWithoutStatus(p) {
			after := p.Trace.After(launch)
			if after&trace.LastErrorRead != 0 || statusCheckerOf(p, launch) != nil {
				continue
			}
			callers := callerEffects.Of(p)
			if after&trace.Returned != 0 && (callers.Checked && !callers.Unchecked || callers.InProgram && hasHarness(p)) {
				continue
			}
			name := rules.LaunchName(launch)
			var finding *rules.Finding
			isUsed := (after&trace.ResultUsed != 0 || callers.ResultUsed) && !isInTask(launch)
			switch algorithm := nextAlgorithm(p, launch); {
			case after&trace.Returned != 0 && callers.Checked:
				finding = p.Report(launch.Site, "The launch of %s is checked by only some of the callers: for the others a refused launch goes unnoticed", name).StrictIf(true)
			case algorithm != nil:
				finding = p.Report(launch.Site, "The launch of %s is not checked before '%s' %s, which loses a refusal or reports it as a fault of its own",
					name, algorithm.Site.Node.Callee().Text, rules.OnLine).Related(algorithm.Site, "It takes the last error")
			case isUsed:
				finding = p.Report(launch.Site, "The launch of %s is never checked: if it is refused the kernel does not run, and only cudaGetLastError() says so", name)
			default:
				finding = p.Report(launch.Site, "The launch of %s is not checked here: unless a caller reads cudaGetLastError(), a refused launch goes unnoticed", name)
			}
			finding.HintIf(!isUsed).StrictIf(!isUsed && isUnusedInProgram(p))
			offerLaunchChecks(p, finding.Related(launch.Site, "The launch is made here"), launch)
		}
	},
}

// nextAlgorithm returns the function's own call of Thrust or CUB that follows a launch on every path.
func nextAlgorithm(p *rules.Pass, launch *trace.Event) *trace.Event {
	isOnHost := func(e *trace.Event) bool {
		policy := e.Site.Node.Args()[0]
		return model.PolicyNamed(policy.Scope, policy.Text) == model.OnHost
	}
	for e := range p.Trace.Until(launch, (*trace.Event).ResetsLastError) {
		isAlgorithm := e.RunsAlgorithm() && e.Site.IsOwn() && len(e.Site.Node.Args()) > 0
		mayTakeRefusal := isAlgorithm && !isOnHost(e) && threadOf(e) == threadOf(launch)
		if mayTakeRefusal && launch.Guard.Implies(e.Guard) && p.Trace.Reaches(launch, e) {
			return e
		}
	}
	return nil
}

// isInTask reports whether a launch is in a lambda that an overloaded operator takes. What runs it is not seen, and may check it.
func isInTask(launch *trace.Event) bool {
	lambda := launch.Site.Own().Node.Enclosing(syntax.Lambda)
	return lambda != nil && lambda.Outer().Parent.Is(syntax.Binary)
}

// hasHarness reports whether a header in a folder above renames main, and has a main of its own that reads the last error.
func hasHarness(p *rules.Pass) bool {
	type key struct{}
	folders := p.Reader.Shared(key{}).Get(p.Reader, func(r *decls.Reader) any {
		var folders []string
		for _, s := range r.Everywhere("main") {
			isMain := func(other *decls.Symbol) bool { return other.Kind == syntax.Function }
			if i := slices.IndexFunc(s.File.Declared("main"), isMain); s.Kind == syntax.Macro && s.File.Kind.IsHeader() && i >= 0 && readsLastError(r, s.File.Declared("main")[i]) {
				folders = append(folders, s.File.Dir())
			}
		}
		return folders
	}).([]string)
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(p.Symbol.File.Dir(), folder)
	})
}

func readsLastError(r *decls.Reader, function *decls.Symbol) bool {
	r.UseBody(function)
	return slices.ContainsFunc(function.Refs, func(name string) bool { return model.Lookup(name).Action == model.ReadsLastError })
}

// isUnusedInProgram reports whether the function lies in a program, away from its main, and nothing names it.
func isUnusedInProgram(p *rules.Pass) bool {
	return p.Symbol.Owner == "" && p.Symbol.Name != "" && p.Symbol.File.Main() == nil && p.Reader.CountReferrers(p.Symbol.Name) == 0 &&
		style.IsInProgram(p.Reader, p.Symbol.File)
}

var callerEffects = rules.Fact[program.CallerEffects]{Compute: func(p *rules.Pass) program.CallerEffects { return program.AfterReturn(p.Reader, p.Symbol) }}

// checkPoint returns the statement after which a launch's check belongs: its own, or the macro or dispatch call that holds it.
func checkPoint(launch *trace.Event) (trace.Site, bool) {
	if !launch.Site.IsOwn() {
		return macroUse(launch)
	}
	statement, ok := rules.WholeStatement(launch.Site)
	for lambda := launch.Site.Node.Enclosing(syntax.Lambda); lambda != nil; lambda = lambda.Enclosing(syntax.Lambda) {
		if !lambda.Outer().Parent.Is(syntax.Call) {
			break
		}
		if outer, isStatement := rules.WholeStatement(launch.Site.At(lambda.Outer().Parent)); isStatement && rules.IsMacroCall(outer.Node.Kids[0]) {
			statement, ok = outer, true
		}
	}
	if call := launch.Site.Node.Outer().Parent; !ok && rules.IsMacroCall(call) {
		return rules.WholeStatement(launch.Site.At(call))
	}
	return statement, ok
}

var leavesMacro = regexp.MustCompile(`\b(?:return|break|continue|goto|case)\b`)

// macroUse returns the statement whose macro makes a launch, if what follows that statement is sure to follow the launch.
func macroUse(launch *trace.Event) (trace.Site, bool) {
	site := launch.Site
	for ; !site.IsOwn(); site = site.Frame.Caller {
		if leavesMacro.MatchString(site.Frame.Symbol.Text[site.Node.End:]) {
			return site, false
		}
		// Braces around a macro of several statements would change which of them an if governs.
		if site.Frame.Caller.IsOwn() && !site.Frame.Caller.Node.Statement().Parent.Is(syntax.Block) && !style.IsOneStatement(site.Frame.Symbol) {
			return site, false
		}
	}
	return rules.WholeStatement(site)
}

func offerLaunchChecks(p *rules.Pass, finding *rules.Finding, launch *trace.Event) {
	statement, ok := checkPoint(launch)
	if !ok {
		return
	}
	checks, ok := checksFor(p, launch, statement)
	if !ok {
		return
	}
	lone := rules.Fix{Title: "Check the launch", Safe: checks.safe, Edits: append([]rules.Edit{rules.OnStatement(statement, diag.InsertAfter, checks.lastError)}, checks.lastNeeds...)}
	cost, legal := costOfWaiting(p, launch)
	if !legal || !checks.safe || checks.wait == "" || p.StatementDoes(launch, rules.NextStatement(statement.Node), rules.Waits) {
		finding.Add(lone)
		return
	}
	pair := rules.Fix{
		Title: "Check the launch and wait for the kernel", Synchronizes: true,
		Edits: slices.Concat([]rules.Edit{rules.OnStatement(statement, diag.InsertAfter, checks.lastError+"\n"+checks.wait)}, checks.lastNeeds, checks.waitNeeds),
	}
	if cost == "" {
		finding.Add(pair).Add(lone)
		return
	}
	pair.Title += " (" + cost + ")"
	finding.Add(lone).Add(pair)
}

// costOfWaiting says what a cudaDeviceSynchronize after a launch would spoil, and whether it is allowed there at all.
func costOfWaiting(p *rules.Pass, launch *trace.Event) (cost string, legal bool) {
	callers := callerEffects.Of(p)
	switch {
	case p.Trace.Device || p.Trace.InCapture(launch) || callers.Captured:
		return "", false
	case launch.Loop != nil:
		return "stalls every pass of the loop", true
	case p.Trace.IsTimed(launch):
		return "changes the measured time", true
	case launch.Config.Stream != nil && !launch.Config.Stream.Poly.Is(0):
		return "ends the overlap between streams", true
	case callers.Repeated || !callers.InProgram:
		return "stalls every caller", true
	}
	return "", true
}

// threadOf returns the lambda around an event that is given to std::async or std::thread, or nil. Each thread has its own last error.
func threadOf(e *trace.Event) *syntax.Node {
	lambda := e.Site.Own().Node.Enclosing(syntax.Lambda)
	if lambda == nil {
		return nil
	}
	runner := lambda.Outer().Parent.Callee()
	if runner == nil || runner.Scope != "std" || !slices.Contains([]string{"async", "thread", "jthread"}, runner.Text) {
		return nil
	}
	return lambda
}
