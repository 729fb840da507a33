package style

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// unseenForStatus returns a checker whose definition is missing or not understood, but which the file uses in just this way.
// It may return or jump, so the function that shows it must be like this one.
func (p *Place) unseenForStatus(family model.Family) (Choice, bool) {
	if p.hasLabel(p.function) {
		return Choice{}, false
	}
	for name := range strings.FieldsSeq(unseenCheckers(p.reader, p.file)) {
		if slices.ContainsFunc(p.possibleMacros(name), func(macro *decls.Symbol) bool { return !p.evaluates(macro, 0, 0) }) {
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
	return p.unseenInHeaders(family)
}

// unseenInHeaders returns a macro whose definition is missing, but which a header that is included uses in a function like this one.
func (p *Place) unseenInHeaders(family model.Family) (Choice, bool) {
	const mostHeaders = 100
	files := p.reader.Scope(p.file).Files()
	if p.onDevice() || p.inTeardown() || !p.mayThrow() || p.node.Enclosing(syntax.Lambda) != nil {
		return Choice{}, false
	}
	for _, header := range files[1:min(len(files), mostHeaders)] {
		if !p.sight().files[header] || isForeignTo(header, p.file) {
			continue
		}
		for name := range strings.FieldsSeq(unseenCheckers(p.reader, header)) {
			for _, function := range p.reader.Mentioning(name, header) {
				if function.Kind != syntax.Function || p.resultOf(function) != p.resultOf(p.function) || p.hasLabel(function) {
					continue
				}
				for used, u := range usesIn(p.reader, function) {
					isSure := p.isSure(conditionAt(header, function.Offset+int(u.node.Start)))
					if used == name && u.family == family && u.qualifier() == "" && isSure && len(p.lookup(name)) == 0 {
						return Choice{Name: name, NeedsBraces: true}, true
					}
				}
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

func (p *Place) resultOf(function *decls.Symbol) string {
	if result := p.reader.Tree(function).Result; result != nil {
		return result.Name + strings.Repeat("*", result.Pointers)
	}
	return "void"
}

func (p *Place) hasLabel(function *decls.Symbol) bool {
	return decls.MemoOf[bool](function, decls.LabelsMemo).Get(p.reader, func(r *decls.Reader) bool {
		for node := range r.Tree(function).Body.All() {
			if node.Is(syntax.Label) {
				return true
			}
		}
		return false
	})
}

// unseenCheckers lists, with spaces between them, the opaque names to which a file's statements give a status.
func unseenCheckers(r *decls.Reader, file *decls.File) string {
	return file.UnseenCheckers.Get(r, func(r *decls.Reader) string {
		r.UseEveryHead()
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

func unseenCheckersOf(r *decls.Reader, function *decls.Symbol) []string {
	return decls.MemoOf[[]string](function, decls.UnseenCheckersMemo).Get(r, func(r *decls.Reader) (names []string) {
		for name, u := range usesIn(r, function) {
			if u.family != model.NoFamily && len(u.node.Kids[0].Args()) == 1 && isOpaque(r, function.File, name) && !isLocal(r, function, name) {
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
func isOpaque(r *decls.Reader, file *decls.File, name string) bool {
	scope := r.Scope(file)
	if isNamedSo := checkerName.MatchString(name) && !otherWrapperName.MatchString(name); !isNamedSo || isStandard(name) || model.IsAPIName(name) {
		return false
	}
	return len(interp.CheckersNamed(r, scope, name)) == 0 &&
		!slices.ContainsFunc(scope.Lookup(r, name), func(s *decls.Symbol) bool { return !s.Is(syntax.FunctionLike) }) &&
		(len(scope.Lookup(r, name)) == 0 || model.LooksLikeCheck(name))
}
