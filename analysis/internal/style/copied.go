package style

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// copyOfHabit gives a lone program the checker that the project's other programs each have a copy of, as in a course.
func (p *Place) copyOfHabit(takesStatus bool, call string) (Choice, bool) {
	macro := copiedChecker(p.reader)
	if isChosen := p.Throw || p.Exit; macro == nil || !p.unit().isLone || isChosen || p.onDevice() || isTaken(p.reader, p.file, macro.Name) {
		return Choice{}, false
	}
	c := candidate{Checker: interp.CheckerOf(p.reader, macro), allUses: 1}
	needsCPP := p.mayBeC() && cppOnly.MatchString(macro.Text)
	if c.TakesStatus() != takesStatus || needsCPP || !p.canStand(c, call) || !p.suits(c) || p.isForOtherVendor(c) {
		return Choice{}, false
	}
	choice, ok := p.spell(c.Checker)
	choice.Declarations = p.definitionIn(p.file, strings.ReplaceAll(macro.Text, "\r\n", "\n"))
	return choice.about(call), ok
}

// copiedChecker returns a copy of the runtime's checker that a good part of the project's programs define, or nil.
func copiedChecker(r *decls.Reader) *decls.Symbol {
	const fewestCopies, shareOfPrograms, mostRead = 3, 3, 200
	return r.Shared("copied checker").Get(r, func(r *decls.Reader) any {
		r.UseEveryHead()
		programs := mainsUnder(r, "").all
		programs = programs[:min(len(programs), mostRead)]
		copies := map[string][]*decls.Symbol{}
		var best []*decls.Symbol
		for _, program := range programs {
			for _, s := range program.Symbols {
				if s.Kind != syntax.Macro || !interp.MentionsStatus(s.Text) || isWrittenByFix(s) {
					continue
				}
				words := strings.Join(strings.Fields(s.Text), " ")
				if copies[words] = append(copies[words], s); len(copies[words]) > len(best) {
					best = copies[words]
				}
			}
		}
		if len(best) < max(fewestCopies, len(programs)/shareOfPrograms) || !standsAlone(r, best[0]) {
			return (*decls.Symbol)(nil)
		}
		return best[0]
	}).(*decls.Symbol)
}

// standsAlone reports whether a macro is a sound checker of the runtime that needs nothing but standard headers.
func standsAlone(r *decls.Reader, macro *decls.Symbol) bool {
	c := interp.CheckerOf(r, macro)
	isPlain := c != nil && c.Family <= model.Runtime && !c.Waits && !c.RereadsLastError
	return isPlain && conditionAt(macro.File, macro.Offset) == nil &&
		!slices.ContainsFunc(macro.Refs, func(name string) bool { return len(r.Scope(macro.File).Lookup(r, name)) > 0 })
}
