package style

import (
	"math"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/source"
)

// standardHeaders maps what a checker may use to the headers that declare it, the C++ spelling first.
var standardHeaders = []struct{ names, headers []string }{
	{[]string{"printf", "fprintf", "stderr"}, []string{"cstdio", "stdio.h"}},
	{[]string{"exit", "abort", "EXIT_FAILURE"}, []string{"cstdlib", "stdlib.h"}},
	{[]string{"assert"}, []string{"cassert", "assert.h"}},
	{[]string{"cerr", "cout"}, []string{"iostream"}},
	{[]string{"runtime_error"}, []string{"stdexcept"}},
	{[]string{"string", "to_string"}, []string{"string"}},
}

// standardIncludes returns the includes that a macro needs and that neither the file nor also has.
// A macro that was never used may well lack them.
func (p Place) standardIncludes(symbol *facts.Symbol, also *facts.Scope) []string {
	if symbol.Kind != syntax.Macro && also == nil {
		return nil
	}
	return p.includesFor(symbol.Text, func(headers []string) bool {
		return includesAny(p.Reader.Scope(p.file()), headers...) || also != nil && includesAny(also, headers...)
	})
}

func (p Place) includesFor(text string, present func(headers []string) bool) (includes []string) {
	for _, entry := range standardHeaders {
		if slices.ContainsFunc(entry.names, func(name string) bool { return syntax.HasName(text, name) }) && !present(entry.headers) {
			header := entry.headers[0]
			if p.mayBeC() || p.prefersCHeaders() {
				header = entry.headers[len(entry.headers)-1]
			}
			includes = append(includes, "#include <"+header+">")
		}
	}
	return includes
}

func (p Place) prefersCHeaders() bool {
	return slices.ContainsFunc(p.file().Outline.Includes, func(i syntax.Include) bool {
		return i.Name == "stdio.h" || i.Name == "stdlib.h" || i.Name == "math.h"
	})
}

func (p Place) mayBeC() bool {
	file := p.file()
	if file.Kind != source.Header || !strings.HasSuffix(file.Source.Path, ".h") {
		return file.Kind == source.C
	}
	includers := p.Reader.Scope(file).Includers(math.MaxInt)
	return len(includers) == 0 || slices.ContainsFunc(includers, func(f *facts.File) bool { return f.Kind == source.C })
}

// define adds a checker to the file.
func (p Place) define(family cudaapi.Family) (Choice, bool) {
	library := family.Library()
	throws := p.Throw && !p.mayBeC()
	names := []string{library.Checker, library.Checker + "_CALL", library.Checker + "_STATUS"}
	if MustNotThrow(p.Trace.Function) && (throws || p.isTaken(names[0])) {
		throws, names = false, []string{library.Checker + "_NOTHROW"}
	}
	free := slices.IndexFunc(names, func(name string) bool { return !p.isTaken(name) })
	if free < 0 || !p.CanCall("cudaGetErrorName") {
		return Choice{}, false
	}
	definition := macroText(names[free], family, throws)
	outline := p.file().Outline
	includes := p.includesFor(definition, func(headers []string) bool {
		return slices.ContainsFunc(outline.Includes, func(i syntax.Include) bool {
			return slices.Contains(headers, i.Name) && i.Offset < p.Trace.Function.Offset && isUnconditional(p.file(), i.Offset, -1, "")
		})
	})
	return Choice{Name: names[free], Declarations: append(includes, definition)}, true
}

// isTaken reports whether a name means something to this file or to one that includes it.
func (p Place) isTaken(name string) bool {
	scope := p.Reader.Scope(p.file())
	if len(p.Reader.Everywhere(name))+len(p.Reader.Referrers(name)) == 0 {
		return false
	}
	if len(scope.Lookup(name)) > 0 || p.Reader.UsesIn(p.file(), name) > 0 {
		return true
	}
	return slices.ContainsFunc(scope.Includers(math.MaxInt), func(includer *facts.File) bool {
		return len(p.Reader.Scope(includer).Lookup(name)) > 0 || p.Reader.UsesIn(includer, name) > 0
	})
}

func macroText(name string, family cudaapi.Family, throws bool) string {
	library := family.Library()
	// The error's name and its text, as C strings; a library may offer only a number.
	var setup, texts []string
	switch {
	case family == cudaapi.Runtime:
		texts = []string{"cudaGetErrorName(check_status_)", "cudaGetErrorString(check_status_)"}
	case family == cudaapi.Driver:
		setup = []string{
			`const char *check_name_ = "unknown", *check_text_ = "unknown";`,
			"(void)cuGetErrorName(check_status_, &check_name_);", "(void)cuGetErrorString(check_status_, &check_text_);",
		}
		texts = []string{"check_name_", "check_text_"}
	case library.Describe != "":
		texts = []string{library.Describe + "(check_status_)"}
	}
	body := slices.Concat(setup, printAndExit(library.Title, texts))
	if throws {
		body = slices.Concat(setup, throwError(library.Title, texts))
	}
	lines := []string{
		"#define " + name + "(call)", "\tdo {",
		"\t\t" + library.StatusType + " check_status_ = (call);",
		"\t\tif (check_status_ != " + library.Success + ") {",
	}
	for _, line := range body {
		lines = append(lines, "\t\t\t"+line)
	}
	return strings.Join(append(lines, "\t\t}", "\t} while (0)"), " \\\n")
}

func printAndExit(title string, texts []string) []string {
	format := strings.TrimPrefix(strings.Repeat(": %s", len(texts)), ": ")
	if len(texts) == 0 {
		format, texts = "status %d", []string{"(int)check_status_"}
	}
	return []string{
		`fprintf(stderr, "` + title + ` error at %s:%d: %s: ` + format + `\n",`,
		"\t__FILE__, __LINE__, #call,",
		"\t" + strings.Join(texts, ", ") + ");",
		"exit(EXIT_FAILURE);",
	}
}

func throwError(title string, texts []string) []string {
	if len(texts) == 0 {
		texts = []string{`"status " + std::to_string(static_cast<int>(check_status_))`}
	}
	return []string{
		`throw std::runtime_error(std::string("` + title + ` error at " __FILE__ ":") +`,
		"\t" + `std::to_string(__LINE__) + ": " #call ": " +`,
		"\t" + strings.Join(texts, ` + ": " + `) + ");",
	}
}
