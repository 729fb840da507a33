package style

import (
	"go/build/constraint"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

// condition says in which preprocessor configurations a piece of text is compiled; nil is all of them.
// Its tags are "@X" for defined(X), "X" for a macro that is not 0, and the text of any other test.
type condition = constraint.Expr

func defined(name string) condition { return &constraint.TagExpr{Tag: "@" + name} }

var never = not(nil)

func not(c condition) condition {
	if c == nil {
		c = &constraint.TagExpr{Tag: "1"}
	}
	return &constraint.NotExpr{X: c}
}

func both(a, b condition) condition {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return &constraint.AndExpr{X: a, Y: b}
}

func either(a, b condition) condition {
	if a == nil || b == nil {
		return nil
	}
	return &constraint.OrExpr{X: a, Y: b}
}

var (
	directivePattern = regexp.MustCompile(`^#\s*(\w+)((?s).*)`)
	commentPattern   = regexp.MustCompile(`/\*.*?\*/|/[/*].*|\\[\r\n]+`)
	definedPattern   = regexp.MustCompile(`\bdefined(?:\s*\(\s*(\w+)\s*\)|\s+(\w+))`)
	nonZeroPattern   = regexp.MustCompile(`^([A-Za-z_]\w*)(?:==1|!=0|>0)?$`)
	primaryPattern   = regexp.MustCompile(`^!*@?\w+$`)
)

// tests holds the condition of each directive that was read, as every fix asks about the same few.
var tests sync.Map

// testOf returns what the directive at the start of a text asks, and the directive's length.
func testOf(text string) (test condition, length int) {
	for isContinued := true; isContinued; {
		line, _ := syntax.CutLine(text[length:])
		length, isContinued = length+len(line), strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
	}
	directive := strings.TrimSuffix(text[:length], "\n")
	known, ok := tests.Load(directive)
	if !ok {
		directive = strings.Clone(directive) // or it would keep a version of the file alive
		known, _ = tests.LoadOrStore(directive, parseDirective(directive))
	}
	test, _ = known.(condition)
	return test, len(directive)
}

func parseDirective(text string) (test condition) {
	match := directivePattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	operand := definedPattern.ReplaceAllString(commentPattern.ReplaceAllString(match[2], " "), "@$1$2")
	switch operand = strings.Join(strings.Fields(operand), ""); strings.TrimPrefix(match[1], "el") {
	case "if":
		test = parseTest(operand)
	case "ifdef":
		test = defined(operand)
	case "ifndef":
		test = not(defined(operand))
	}
	return test
}

// parseTest reads an expression that has no spaces.
func parseTest(text string) condition {
	if left, right, ok := cutOutsideParentheses(text, "||"); ok {
		return either(parseTest(left), parseTest(right))
	}
	if left, right, ok := cutOutsideParentheses(text, "&&"); ok {
		return both(parseTest(left), parseTest(right))
	}
	if rest, negated := strings.CutPrefix(text, "!"); negated && (primaryPattern.MatchString(rest) || isParenthesized(rest)) {
		return not(parseTest(rest))
	}
	if isParenthesized(text) {
		return parseTest(text[1 : len(text)-1])
	}
	if match := nonZeroPattern.FindStringSubmatch(text); match != nil {
		return both(defined(match[1]), &constraint.TagExpr{Tag: match[1]})
	}
	return &constraint.TagExpr{Tag: text}
}

func isParenthesized(text string) bool {
	inner, opens := strings.CutPrefix(text, "(")
	_, rest, closes := cutOutsideParentheses(inner, ")")
	return opens && closes && rest == ""
}

func cutOutsideParentheses(text, separator string) (before, after string, found bool) {
	depth := 0
	for i := range len(text) {
		switch {
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			return text[:i], text[i+len(separator):], true
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		}
	}
	return text, "", false
}

// conditionAt returns the configurations that compile an offset of a file.
func conditionAt(file *decls.File, offset int) (c condition) {
	for i, branch := range file.Outline.Branches {
		if branch.Span.Start > offset {
			break
		}
		if offset < branch.Span.End && !isGuard(file, branch) {
			test, _ := testOf(file.Source.Text[branch.Span.Start:])
			c = both(c, both(earlierBranchesFail(file, i), test))
		}
	}
	return c
}

// earlierBranchesFail is the condition for reaching an #elif or #else. Its directive ends the branch before it.
func earlierBranchesFail(file *decls.File, index int) (c condition) {
	branches := file.Outline.Branches
	start := branches[index].Span.Start
	for i := index - 1; i >= 0 && !strings.HasPrefix(file.Source.Text[start:], branches[index].Condition); i-- {
		if span := branches[i].Span; span.End > start {
			if _, length := testOf(file.Source.Text[start:]); span.End > start+length {
				break
			}
			test, _ := testOf(file.Source.Text[span.Start:])
			c, start = both(c, not(test)), span.Start
		}
	}
	return c
}

// isGuard recognises "#ifndef X" around "#define X": whichever way it goes, X and what comes with it are there.
func isGuard(file *decls.File, branch syntax.Branch) bool {
	test, _ := testOf(file.Source.Text[branch.Span.Start:])
	if test == nil {
		return false
	}
	name, asksIfMissing := strings.CutPrefix(test.String(), "!@")
	return asksIfMissing && slices.ContainsFunc(file.Declared(name), func(s *decls.Symbol) bool { return branch.Span.Contains(s.Span()) })
}

// dialect is what is known of the compiler of a file.
type dialect struct {
	cuda, cpp, c bool
	api          model.Dialect
}

// cudaSwitch matches the macros by which projects turn CUDA on. Code that calls CUDA is compiled only with them.
var cudaSwitch = regexp.MustCompile(`^(?:\w*_)?(?:(?:HAVE|HAS|USE|WITH|ENABLE)_(?:CUDA|GPU)|CUDA_ENABLED|GOOGLE_CUDA)$`)

// valueOf returns the value that a tag has wherever CUDA's host API is called.
func (d dialect) valueOf(tag string) (value, known bool) {
	switch name, platform := strings.TrimPrefix(tag, "@"), d.api.Platform(); {
	case name == "1", slices.Contains(platform.RuntimeMacros, name):
		return true, true
	case name == "0", name == "__CUDACC_RTC__", name == "CPU_ONLY":
		return false, true
	case name == "__cplusplus":
		return d.cpp, d.cpp || d.c
	case slices.Contains(platform.CompilerMacros, name):
		return true, d.cuda
	default:
		return true, d.api == model.CUDA && cudaSwitch.MatchString(name)
	}
}

// implies reports whether b is sure to hold wherever a does.
func (d dialect) implies(a, b condition) bool {
	const mostOpenTags = 12
	if b == nil {
		return true
	}
	counterexample := both(a, not(b))
	values, open := map[string]bool{}, []string{}
	counterexample.Eval(func(tag string) bool {
		if value, known := d.valueOf(tag); known {
			values[tag] = value
		} else if !slices.Contains(open, tag) {
			open = append(open, tag)
		}
		return true
	})
	if len(open) > mostOpenTags {
		return false
	}
	for choice := range 1 << len(open) {
		for i, tag := range open {
			values[tag] = choice>>i&1 != 0
		}
		if counterexample.Eval(func(tag string) bool { return values[tag] }) {
			return false
		}
	}
	return true
}
