package quickfix_test

import (
	"strings"
	"testing"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/quickfix"
)

// marks are the places that a text marks with ^, in order.
type marks []int

func (m marks) intent(action diag.Action, start, end int, text string) diag.Intent {
	return diag.Intent{Location: diag.Location{Path: "a.cu", Span: source.Span{Start: m[start], End: m[end]}}, Action: action, Text: text}
}

// wantLayout applies intents to a marked text, as it is and with CRLF and a byte order mark.
func wantLayout(t *testing.T, marked, want string, intents func(marks) []diag.Intent) {
	t.Helper()
	for _, convert := range []func(string) string{strings.Clone, func(s string) string { return source.BOM + strings.ReplaceAll(s, "\n", "\r\n") }} {
		var at marks
		text := ""
		for part := range strings.SplitSeq(convert(marked), "^") {
			text += part
			at = append(at, len(text))
		}
		file := source.NewFile("a.cu", text)
		edits, _ := quickfix.Edits(func(string) *source.File { return file }, diag.Fix{Intents: intents(at)})
		equal(t, marked, quickfix.Apply(text, edits["a.cu"]), convert(want))
	}
}

func TestBraces(t *testing.T) {
	const allman, joined, apart = "if (x)\n{\n  y();\n}\n", "if (x) {\n  y();\n} else {\n}\n", "if (x) {\n  y();\n}\nelse {\n}\n"
	for marked, want := range map[string]string{
		"if (a)^\n  ^b();^\n": "if (a) {\n  b();\n  c();\n}\n",
		"if (a)^\n#ifdef X\n  ^b();^\n#else\n  d();\n#endif\n": "if (a)\n#ifdef X\n{\n  b();\n  c();\n}\n#else\n  d();\n#endif\n",
		"#if X\nif (a)^\n#endif\n  ^b();^\n":                   "#if X\nif (a)\n#endif\n{\n  b();\n  c();\n}\n",
		"if (a)^\n#if X\n/**/ ^b();^\n#endif\n":                "if (a)\n#if X\n/**/ { b(); c(); }\n#endif\n",
		"if (a)^\n#pragma omp atomic\n  ^b++;^\n":              "if (a) {\n#pragma omp atomic\n  b++;\n  c();\n}\n",

		"if (a)^\n#if X\n  ^b(1,\n#else\n  b(2,\n#endif\n  3);^\n": "if (a) {\n#if X\n  b(1,\n#else\n  b(2,\n#endif\n  3);\n  c();\n}\n",

		allman + "if (a)^ // why\n  ^b();^\n":        allman + "if (a) // why\n{\n  b();\n  c();\n}\n",
		allman + "if (a)^ ^b();^\nelse d();\n":       allman + "if (a)\n{\n  b();\n  c();\n}\nelse d();\n",
		joined + "if (a)^\n  ^b();^\nelse\n  d();\n": joined + "if (a) {\n  b();\n  c();\n} else\n  d();\n",
		apart + "if (a)^\n  ^b();^\nelse\n  d();\n":  apart + "if (a) {\n  b();\n  c();\n}\nelse\n  d();\n",
		joined + "if (a)^ ^b();^ // why\n":           joined + "if (a) {\n  b(); // why\n  c();\n}\n",
		"if (a)^ ^b();^ else d();\n":                 "if (a) { b(); c(); } else d();\n",
	} {
		wantLayout(t, marked, want, func(m marks) []diag.Intent {
			intent := m.intent(diag.InsertAfter, 1, 2, "c();")
			intent.Unbraced, intent.HeadEnd = true, m[0]
			return []diag.Intent{intent}
		})
	}
}

func TestWrappedCallsStayAligned(t *testing.T) {
	for marked, want := range map[string]string{
		"  ^f(a,\n    g(b,\n      c))^;\n":                   "  OK(f(a,\n       g(b,\n         c)));\n",
		"\t^f(a, // :)\n\t  \")\", ')',\n\n\t  b)^;\n":       "\tOK(f(a, // :)\n\t     \")\", ')',\n\n\t     b));\n",
		"  ^f(a, g(b,\n         c),\n    d)^;\n":             "  OK(f(a, g(b,\n            c),\n       d));\n",
		"  ^f(a,\n    b,\n#if X\n    c,\n#endif\n    d)^;\n": "  OK(f(a,\n       b,\n#if X\n       c,\n#endif\n       d));\n",
		"  ^f(\n    a)^;\n":                                  "  OK(f(\n    a));\n",
		"  ^func(a,\n    b)^;\n":                             "  OK(func(a,\n    b));\n",
		"  ^f(R\"(a\n    b)\")^;\n":                          "  OK(f(R\"(a\n    b)\"));\n",
		"  ^f(\"a\\\n    b\")^;\n":                           "  OK(f(\"a\\\n    b\"));\n",
	} {
		wantLayout(t, marked, want, func(m marks) []diag.Intent {
			return []diag.Intent{m.intent(diag.Replace, 0, 0, "OK("), m.intent(diag.Replace, 1, 1, ")")}
		})
	}
	wantLayout(t, "^(void)^f(a,\n        b);\n", "f(a,\n  b);\n", func(m marks) []diag.Intent { return []diag.Intent{m.intent(diag.Replace, 0, 1, "")} })
}

func TestIncludesSitWithTheOthers(t *testing.T) {
	for marked, want := range map[string]string{
		"#include <a>\n#include <z>\n\n#include \"p.h\"\n^\nint x;\n": "#include <a>\n#include <m>\n#include <z>\n\n#include \"p.h\"\n#include \"q.h\"\n\nint x;\n",
		"#include <z>\n#include <a>\n^int x;\n":                       "#include <z>\n#include <a>\n#include <m>\n#include \"q.h\"\nint x;\n",
		"#include <a>\n\n#include <k/k.h>\n^":                         "#include <a>\n#include <m>\n\n#include <k/k.h>\n#include \"q.h\"\n",
		"#include <a>\n#define X\n#include \"p.h\"\n^":                "#include <a>\n#define X\n#include \"p.h\"\n#include <m>\n#include \"q.h\"\n",
		"#if X\n#  include <a>\n#  include <z>\n\n^int x;\n":          "#if X\n#  include <a>\n#  include <m>\n#  include <z>\n#  include \"q.h\"\n\nint x;\n",
		"// Licence\n^\nint x;\n":                                     "// Licence\n\n#include <m>\n#include \"q.h\"\n\nint x;\n",
		"^int x;\n":                                                   "#include <m>\n#include \"q.h\"\n\nint x;\n",
		"\n#include \"p.h\"^":                                         "\n#include \"p.h\"\n#include <m>\n#include \"q.h\"\n",
	} {
		wantLayout(t, marked, want, func(m marks) []diag.Intent {
			return []diag.Intent{m.intent(diag.Declare, 0, 0, `#include "q.h"`), m.intent(diag.Declare, 0, 0, "#include <m>")}
		})
	}
}

func TestDeclarationsAtSeveralOffsets(t *testing.T) {
	const marked = "#ifndef G\n#define G\n#include <a>\n^\n#if X\n  ^void f();\n#endif\n^#endif\n"
	const want = "#ifndef G\n#define G\n#include <a>\n#include <b>\n\n#if X\n#define A\n\n  void f();\n#endif\n\n#define A\n\n#define B\n\n#endif\n"
	wantLayout(t, marked, want, func(m marks) []diag.Intent {
		return []diag.Intent{
			m.intent(diag.Declare, 2, 2, "#define A"), m.intent(diag.Declare, 1, 1, "#define A"), m.intent(diag.Declare, 0, 0, "#include <b>"),
			m.intent(diag.Declare, 2, 2, "#define B"), m.intent(diag.Declare, 2, 2, "#define A"),
		}
	})
}
