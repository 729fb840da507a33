package style

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/syntax"
)

// candidate is a checker that a file may be able to see.
type candidate struct {
	*flow.Checker
	// uses counts the file's declarations that use it, and allUses the project's.
	uses, allUses int
}

// candidates lists the checkers that a file may see, those that it uses most first.
func candidates(r *facts.Reader, file *facts.File) []candidate {
	return file.Style.Get(r, func(r *facts.Reader) any {
		scope := r.Scope(file)
		files := scope.Files()
		if includers := scope.Includers(1); len(includers) > 0 {
			files = slices.Concat(files, r.Scope(includers[0]).Files())
		}
		var names []string
		included := map[string]bool{}
		for _, visible := range files {
			names = append(names, checkerNames(r, visible)...)
			for _, include := range visible.Outline.Includes {
				included[include.Name] = true
			}
		}
		for name, external := range cudaapi.ExternalCheckers {
			if r.UsesIn(file, name) > 0 || included[external.Header] {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		var list []candidate
		for _, name := range slices.Compact(names) {
			for _, checker := range flow.CheckersNamed(r, scope, name) {
				list = append(list, candidate{checker, r.UsesIn(file, name), r.CountReferrers(name)})
			}
		}
		slices.SortStableFunc(list, better)
		return list
	}).([]candidate)
}

// checkerNames lists what may be a checker by its head alone, so that editing other functions changes nothing here.
func checkerNames(r *facts.Reader, file *facts.File) []string {
	return file.CheckerNames.Get(r, func(*facts.Reader) (names []string) {
		for _, s := range file.Symbols {
			if s.Kind == syntax.Macro && len(s.Refs) > 0 ||
				(s.Kind == syntax.Function || s.Kind == syntax.Prototype) &&
					(flow.MentionsStatus(s.Head()[min(s.ParamsAt, s.BodyAt):]) || cudaapi.LooksLikeCheck(s.Name)) {
				names = append(names, s.Name)
			}
		}
		return names
	})
}

func (c candidate) isMacro() bool { return c.Symbol == nil || c.Symbol.Kind == syntax.Macro }

func better(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.allUses, a.allUses))
}

func (c candidate) rank() int {
	rank := c.uses * 4
	if c.Reaction >= cudaapi.Throws {
		rank += 2
	}
	if c.isMacro() {
		rank++
	} else if c.Params > 1 {
		// It is most likely there to serve a macro, whose own use of it should not count.
		rank = min(rank, max(0, c.uses-1)*4)
	}
	return rank
}

// ordered returns the file's candidates: the configured one, then those that this body uses, then the rest.
func (p *Place) ordered() []candidate {
	precedence := func(c candidate) int {
		switch {
		case c.Name == p.Checker:
			return 0
		case c.uses > 0 && p.isUsedHere(c.Name):
			return 1
		case c.Jump != nil && c.Jump.Status:
			return 2 // fit only for a function that reports its failures so
		}
		return 3
	}
	list := slices.Clone(candidates(p.reader, p.file))
	slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(precedence(a), precedence(b)) })
	return list
}

// visibleForStatus returns a checker that needs no new definition and no include of the project's.
func (p *Place) visibleForStatus(family cudaapi.Family, call string) (Choice, bool) {
	if p.Checker != "" && family == cudaapi.Runtime && len(p.reader.Everywhere(p.Checker)) == 0 && !p.onDevice() {
		return Choice{Name: p.Checker, NeedsBraces: true}, true // it comes from outside the project
	}
	for _, c := range p.ordered() {
		if !c.TakesStatus() {
			continue
		}
		choice, ok := p.accept(c, family, call)
		if !ok {
			continue
		}
		// What the file uses comes before what it merely could.
		if c.uses == 0 && c.Name != p.Checker {
			if used, ok := p.unseenForStatus(family); ok {
				return used, true
			}
		}
		return choice, true
	}
	return p.unseenForStatus(family)
}

// unseenForStatus returns a checker whose definition is missing or not understood, but which the file uses in just this way.
// It may return or jump, so the function that shows it must be like this one.
func (p *Place) unseenForStatus(family cudaapi.Family) (Choice, bool) {
	if p.hasLabel(p.function) {
		return Choice{}, false
	}
	for name := range strings.FieldsSeq(unseenCheckers(p.reader, p.file)) {
		if slices.ContainsFunc(p.possibleMacros(name), func(macro *facts.Symbol) bool { return !p.evaluates(macro, 0, 0) }) {
			continue
		}
		var results []string
		for u := range p.uses(name) {
			if u.family != family || p.hasLabel(u.function) || u.function.Namespace != p.function.Namespace {
				continue
			}
			if u.node.Enclosing(syntax.Lambda) == nil && !slices.Contains(results, p.resultOf(u.function)) {
				results = append(results, p.resultOf(u.function))
			}
			isHere := u.function == p.function && p.sameBody(u.node)
			// What compiles in functions of two result types returns from neither.
			isAlike := len(results) > 1 || p.isKnownToStay(name) || slices.Contains(results, p.resultOf(p.function)) && p.node.Enclosing(syntax.Lambda) == nil
			if isHere || isAlike && !p.onDevice() && !p.inTeardown() && !MustNotThrow(p.function) {
				return Choice{Name: u.qualifier() + name, NeedsBraces: true}, true
			}
		}
	}
	return Choice{}, false
}

// isKnownToStay reports whether a macro's definitions are at hand, and none leaves the function that uses it.
func (p *Place) isKnownToStay(name string) bool {
	definitions := p.possibleMacros(name)
	return len(definitions) > 0 && !mayLeave(p.expansionOf(definitions))
}

func (p *Place) resultOf(function *facts.Symbol) string {
	if result := p.reader.Tree(function).Result; result != nil {
		return result.Name + strings.Repeat("*", result.Pointers)
	}
	return "void"
}

func (p *Place) hasLabel(function *facts.Symbol) bool {
	return facts.MemoOf[bool](function, facts.LabelsMemo).Get(p.reader, func(r *facts.Reader) bool {
		for node := range r.Tree(function).Body.All() {
			if node.Is(syntax.Label) {
				return true
			}
		}
		return false
	})
}

// unseenCheckers lists, with spaces between them, the opaque names to which a file's statements give a status.
func unseenCheckers(r *facts.Reader, file *facts.File) string {
	return file.UnseenCheckers.Get(r, func(r *facts.Reader) string {
		var names []string
		for _, function := range file.Symbols {
			if function.Kind == syntax.Function && callsCUDA(r, function) {
				names = append(names, unseenCheckersOf(r, function)...)
			}
		}
		slices.Sort(names)
		return strings.Join(slices.Compact(names), " ")
	})
}

func unseenCheckersOf(r *facts.Reader, function *facts.Symbol) []string {
	return facts.MemoOf[[]string](function, facts.UnseenCheckersMemo).Get(r, func(r *facts.Reader) (names []string) {
		for name, u := range usesIn(r, function) {
			if u.family != cudaapi.NoFamily && len(u.node.Kids[0].Args()) == 1 && isOpaque(r, function.File, name) && !isLocal(r, function, name) {
				names = append(names, name)
			}
		}
		return names
	})
}

// Only its name tells a checker that is out of sight from a macro that times a call, or makes it in some builds.
var (
	checkerName      = regexp.MustCompile(`(?i)check|chk|assert|safe|try|verify|err|call|ensure|expect|must|throw|return|fail|handle|require|_ok$|^c[ku]$|^cuda(?:rt)?$`)
	otherWrapperName = regexp.MustCompile(`(?i)debug|dbg|^dcheck|time|profil|trace|bench|ignor|only|^if_`)
)

// isOpaque reports whether a name may be a checker of which nothing could be learnt: it is not declared,
// or it is a macro that looks at a status and leaves the rest to a logging library.
func isOpaque(r *facts.Reader, file *facts.File, name string) bool {
	scope := r.Scope(file)
	return checkerName.MatchString(name) && !otherWrapperName.MatchString(name) && !isStandard(name) && !cudaapi.IsAPIName(name) && len(flow.CheckersNamed(r, scope, name)) == 0 &&
		!slices.ContainsFunc(scope.Lookup(name), func(s *facts.Symbol) bool { return !s.Is(syntax.FunctionLike) }) &&
		(len(scope.Lookup(name)) == 0 || cudaapi.LooksLikeCheck(name))
}

// isLocal reports whether a name is that of a parameter or variable, such as a lambda.
func isLocal(r *facts.Reader, function *facts.Symbol, name string) bool {
	return facts.MemoOf[map[string]bool](function, facts.LocalsMemo).Get(r, func(r *facts.Reader) map[string]bool {
		tree, locals := r.Tree(function), map[string]bool{}
		for _, node := range slices.AppendSeq(slices.Clone(tree.Params), tree.Body.All()) {
			if node.Is(syntax.Var) {
				locals[node.Text] = true
			}
		}
		return locals
	})[name]
}

// callsCUDA reports whether a function itself launches a kernel or makes a call that has a status.
func callsCUDA(r *facts.Reader, function *facts.Symbol) bool {
	r.UseCalls(function)
	return function.Is(syntax.Launches) ||
		slices.ContainsFunc(function.Refs, func(name string) bool { return cudaapi.StatusOf(name) != cudaapi.NoFamily })
}
