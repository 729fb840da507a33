package interp

import (
	"slices"
	"strings"
	"unicode"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// macroNamed returns a name's macro, unless it depends on the build which definition holds.
func (m *interpreter) macroNamed(name string, functionLike bool) *decls.Symbol {
	if definitions := m.definitionsOf(name, functionLike); len(definitions) == 1 {
		return definitions[0]
	}
	return nil
}

// mostDefinitions bounds the definitions of a macro that are run side by side.
const mostDefinitions = 4

// definitionsOf returns the different definitions that a macro may have here, up to one more than mostDefinitions.
func (m *interpreter) definitionsOf(name string, functionLike bool) (definitions []*decls.Symbol) {
	declared := m.lookup(name)
	for _, symbol := range declared {
		if symbol.Kind != syntax.Macro || symbol.Is(syntax.FunctionLike) != functionLike {
			continue
		}
		if m.isExpanding(symbol) {
			return nil
		}
		same := slices.IndexFunc(definitions, func(s *decls.Symbol) bool { return isSameButForSpaces(s.Text, symbol.Text) })
		switch {
		case same >= 0:
			definitions[same] = symbol
		case len(declared) == 1:
			return declared
		case len(definitions) <= mostDefinitions:
			definitions = append(definitions, symbol)
		}
	}
	if len(definitions) > 1 {
		if latest := m.latestDefinition(declared); latest != nil && latest.Is(syntax.FunctionLike) == functionLike {
			return []*decls.Symbol{latest}
		}
	}
	return definitions
}

func isSameButForSpaces(a, b string) bool {
	for word := range strings.FieldsSeq(a) {
		rest, found := strings.CutPrefix(strings.TrimSpace(b), word)
		if b = rest; !found || rest != "" && !unicode.IsSpace(rune(rest[0])) {
			return false
		}
	}
	return strings.TrimSpace(b) == ""
}

// latestDefinition returns the last macro above the running statement in its file, if every build of the statement has it.
func (m *interpreter) latestDefinition(declared []*decls.Symbol) (latest *decls.Symbol) {
	user := m.site(m.frame.Tree.Body).OutsideMacros().Frame
	if user != m.statement.Frame {
		return nil
	}
	file, at := user.Symbol.File, user.Symbol.Offset+int(m.statement.Node.Start)
	for _, symbol := range declared {
		if symbol.Kind == syntax.Macro && symbol.File == file && symbol.Offset < at {
			latest = symbol
		}
	}
	if latest == nil || slices.ContainsFunc(file.Outline.Branches, func(b syntax.Branch) bool {
		return b.Span.Start <= latest.Offset && latest.Offset < b.Span.End && b.Span.End <= at
	}) {
		return nil
	}
	return latest
}

// isOutOfForce reports whether a macro of the running function's file is defined after the function, or undefined before it.
func (m *interpreter) isOutOfForce(macro *decls.Symbol) bool {
	user := m.site(m.frame.Tree.Body).OutsideMacros().Frame.Symbol
	switch {
	case user.File != macro.File || user.Kind == syntax.Macro:
		return false
	case macro.Offset > user.Offset:
		return macro.Offset >= user.Span().End
	case !slices.Contains(user.File.Outline.Undefined, macro.Name):
		return false
	}
	// An #undef after a conditional has opened may belong to another build.
	for line, rest := syntax.CutLine(user.File.Source.Text[macro.Offset:user.Offset]); line != ""; line, rest = syntax.CutLine(rest) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		words := syntax.Names(line)
		if slices.Equal(words, []string{"undef", macro.Name}) {
			return true
		}
		if len(words) > 0 && (strings.HasPrefix(words[0], "if") || strings.HasPrefix(words[0], "el")) {
			break
		}
	}
	return false
}

// expandEach runs each definition of a macro that hides CUDA calls, as the branches of a conditional.
// It returns nil if it cannot, or need not.
func (m *interpreter) expandEach(name string, use *syntax.Node) *trace.Value {
	definitions := m.definitionsOf(name, use.Kind == syntax.Call)
	hidesCall := func(macro *decls.Symbol) bool {
		_, found := m.cudaCallIn(macro)
		return found
	}
	if len(definitions) < 2 || len(definitions) > mostDefinitions || m.mode == probing || !slices.ContainsFunc(definitions, hidesCall) {
		return nil
	}
	frames := make([]*trace.Frame, len(definitions))
	for i, macro := range definitions {
		if frames[i] = m.expansion(macro, use); frames[i] == nil {
			return nil
		}
	}
	return m.expandEither(frames, use)
}

func (m *interpreter) expandEither(frames []*trace.Frame, use *syntax.Node) *trace.Value {
	if len(frames) == 1 {
		return m.load(m.expand(frames[0]), use)
	}
	var first, rest *trace.Value
	chosen := buildCondition(frames[0].Symbol.Text)
	m.branch(chosen, use, func() { first = m.expandEither(frames[:1], use) }, func() { rest = m.expandEither(frames[1:], use) })
	return m.either(first, rest, chosen)
}
