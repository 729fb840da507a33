package syntax

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuda-lsp/analysis/source"
)

var kindNames = map[Kind]string{
	Call: "call", Launch: "launch", Index: "index", Conditional: "?:", List: "list", Lambda: "lambda", Paren: "paren", Throw: "throw",
	Block: "block", Expression: "do", Decls: "decls", If: "if", For: "for", RangeFor: "each", While: "while", DoWhile: "repeat",
	Switch: "switch", Case: "case", Return: "return", Break: "break", Try: "try", Catch: "catch", MacroBlock: "macro",
	Sizeof: "sizeof", New: "new", Delete: "delete", Asm: "asm", Opaque: "opaque", Empty: "empty",
}

func describe(n *Node) string {
	if n == nil {
		return "_"
	}
	head := kindNames[n.Kind]
	switch {
	case n.Kind == Name || n.Kind == Number || n.Kind == String:
		return n.Text
	case n.Kind == Cast || n.Kind == Var || n.Kind == Sizeof && n.Type != nil:
		head = strings.TrimSpace(head + " " + n.Type.Name + strings.Repeat("*", n.Type.Pointers) + strings.Repeat("[]", len(n.Type.Dims)))
		if n.Kind == Var {
			head += " " + n.Text
		}
	case head == "":
		head = n.Text
	}
	for _, kid := range n.Kids {
		head += " " + describe(kid)
	}
	return "(" + head + ")"
}

func TestStatements(t *testing.T) {
	for code, want := range map[string]string{
		"k<T, 2><<<g, dim3(1, 2)>>>(a, b);":                     "(do (launch k (list g (call dim3 1 2)) (list a b)))",
		"k << < n >> 1, 2 >> > ();":                             "(do (launch k (list (>> n 1) 2) (list)))",
		"dim3 b(X, Y), g{1};":                                   "(decls (dim3 b (list X Y)) (dim3 g (list 1)))",
		"extern __shared__ float *a[], b;":                      "(decls (float*[] a) (float b))",
		"if (i < n && j > -1) return;":                          "(if (&& (< i n) (> j (- 1))) (return) _ _)",
		"x = (a) * b + (size_t)-c;":                             "(do (= x (+ (* (paren a) b) (size_t (- c)))))",
		"p = static_cast<const T*>(q);":                         "(do (= p (T* q)))",
		"LOOP(i, n) { f(i); }":                                  "(macro (call LOOP i n) (block (do (call f i))))",
		"CHECK(f())\ng();":                                      "(do (call CHECK (call f))) (do (call g))",
		"a.b[i].c += sizeof(T*);":                               "(do (+= (. (index (. a b) i) c) (sizeof T*)))",
		"for (auto& x : xs) delete[] x;":                        "(each (auto x) xs (do (delete x)))",
		"switch (m) { case 1: f(); break; }":                    "(switch m (block (case 1) (do (call f)) (break)) _)",
		"switch (int m = f()) {}":                               "(switch m (block) (decls (int m (call f))))",
		"while (int m = f()) {}":                                "(while (decls (int m (call f))) (block))",
		"RUN(t, [&] { f(); });":                                 "(do (call RUN t (lambda (block (do (call f))))))",
		"b = bits_v<T> > 8;":                                    "(do (= b (> bits_v 8)))",
		"int class = f(); g(class, a[class]);":                  "(decls (int class (call f))) (do (call g class (index a class)))",
		"try { f(); } CATCH_ALL\nreturn 0;":                     "(try (block (do (call f)))) (do CATCH_ALL) (return 0)",
		"co_await f(); co_return g();":                          "(do (call f)) (return (call g))",
		"THROWS(auto a = f(), E);":                              "(do (call THROWS (lambda (block (decls (auto a (call f))))) E))",
		"a.template operator()<N>(x);":                          "(do (call (. a operator) x))",
		"auto f = [&]<size_t A, size_t B>() {};":                "(decls (auto f (lambda (block))))",
		"char b alignas(int)[4];":                               "(decls (char[] b))",
		"__shared__ ALIGN(16) float b[4];":                      "(decls (float[] b))",
		"float b[4] ALIGN(16), c;":                              "(decls (float[] b) (float c))",
		"p = (__gm__ uint8_t*)q;":                               "(do (= p (uint8_t* q)))",
		"static_cast<int (A<T>::*)() const>(f);":                "(do (? f))",
		"p = (P<T, W ? 2 * N : 1>*)q;":                          "(do (= p (P* q)))",
		"b = c ? x < y : x > y;":                                "(do (= b (?: c (< x y) (> x y))))",
		"OP{}.run(x);":                                          "(do (call (. (call OP) run) x))",
		"View\nv(a); f(v);":                                     "(decls (View v (list a))) (do (call f v))",
		"::new (p) T(1);":                                       "(do (call (opaque) 1))",
		"CHECK((b = f(), e));":                                  "(do (call CHECK (paren (, (opaque) (, (= b (call f)) e)))))",
		"logError(<< a << b);":                                  "(do (call logError (<< a b)))",
		"RUN(n, int a, b; f(a, b);, c);":                        "(do (call RUN n (lambda (block (decls (int a) (int b)) (do (call f a b)))) c))",
		"if (a)\n#if A\nf();\n#elif B\ng();\n#endif\nelse h();": "(if a (if (opaque) (do (call f)) (if (opaque) (do (call g)) (empty) _) _) (do (call h)) _)",
		"#if 0\nf();\n#else\ng();\n#endif":                      "(do (call g))",
		"#ifdef A\nf();\n#else\ng();\n#endif":                   "(if (opaque) (block (do (call f))) (block (do (call g))) _)",
		"f(1,\n#ifdef A\n2\n#else\n3\n#endif\n);":               "(do (call f 1 2))",
		"// \xb9\x5c\nf(); /* g(); */ h(\"}\");":                "(do (call f)) (do (call h \"}\"))",
	} {
		outline := ReadOutline("void f() {\n" + code + "\n}")
		tree := outline.Decls[0].Tree()
		var got []string
		for _, statement := range tree.Body.Kids {
			got = append(got, describe(statement))
		}
		if strings.Join(got, " ") != want || tree.Problem != "" {
			t.Errorf("%s\n got %s %s\nwant %s", code, strings.Join(got, " "), tree.Problem, want)
		}
	}
}

func TestOutline(t *testing.T) {
	outline := ReadOutline(`#ifndef GUARD
#define GUARD
#include "a.h"
namespace outer { extern "C" {
REGISTER(thing)
template <int N = 2> __global__ void __launch_bounds__(N) kernel(int* p) { helper(p); }
typedef struct { float *x, *y; } Pair;
class Box : public Base {
public:
    Box() : size_{1}, data_(nullptr) {}
    ~Box() noexcept(false);
    bool operator<(const Box&) const { return true; }
};
enum Mode { kFast, kSlow = 4 };
} }
std::function<void(int)> outer::Box::callback() { return {}; }
#endif
`)
	var got []string
	for _, d := range outline.Decls {
		got = append(got, fmt.Sprint(d.Kind, " ", d.Owner, "::", d.Name, d.MoreNames))
	}
	want := "7 ::GUARD[], 0 ::[], 1 ::kernel[], 6 ::Pair[], 3 Pair::x[y], 0 ::[], 6 ::Box[], 1 Box::Box[], 2 Box::Box[], 1 Box::operator[], 5 ::kFast[kSlow], 1 Box::callback[]"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
	if kernel := outline.Decls[2]; !kernel.Is(Global) || !kernel.RefersTo("helper") || kernel.Namespace != "outer" || !outline.Guarded ||
		len(outline.Branches) > 0 {
		t.Errorf("kernel %+v, branches %v", kernel.Decl, outline.Branches)
	}
}

func TestMembersOfTypesDefinedInPlace(t *testing.T) {
	var got []string
	for _, d := range ReadOutline("struct S {\n union { int a; } u, v[2];\n struct T { int b; } t;\n union { int c; };\n typedef struct { int d; } D;\n};").Decls {
		if d.Kind == Variable {
			variable := d.Tree().Body.Kids[0].Kids[0]
			got = append(got, fmt.Sprint(variable.Type.Name, " ", d.Owner, "::", variable.Text, d.MoreNames))
		}
	}
	if want := "int S.u::a[], S.u S::u[v], int T::b[], T S::t[], int S::c[], int D::d[]"; strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestBracesInAnAssertionOpenNoFunction(t *testing.T) {
	outline := ReadOutline("struct S {\n    static_assert(A{} % B{} == 0);\n    void f() {}\n};")
	for _, d := range outline.Decls {
		if (d.Kind == Function) != (d.Name == "f") {
			t.Errorf("%q is of kind %d", d.Text, d.Kind)
		}
	}
}

func TestMacrosOutsideFunctionsHideNone(t *testing.T) {
	var got []string
	for _, d := range ReadOutline("FIXTURE(Blur, int) { int size; virtual void SetUp() { f(); } };\nTEST(Blur, Runs) { if (a) { f(); } };\n" +
		"PUSH\nQUIET(1)\nBEGIN\ntemplate <class T> struct A { void a() {} };\nPUSH\nQUIET(1)\nstruct B { void b() {} };\n" +
		"PUSH\nBEGIN\nnamespace c { void c() {} }\nBEGIN\nextern \"C\" { void d() {} }").Decls {
		if d.Kind == Function {
			got = append(got, d.Owner+"::"+d.Name)
		}
	}
	if want := "Blur::SetUp ::TEST A::a B::b ::c ::d"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func addSeeds(f *testing.F) {
	paths, err := filepath.Glob("../../../testdata/rules/*.cu")
	if err != nil || len(paths) == 0 {
		f.Fatal("no seeds", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for part := range strings.SplitAfterSeq(string(data), "\n}\n") {
			f.Add(part)
		}
	}
}

// FuzzParse covers the mask and the lowering: every node must lie in its declaration and know its parent.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range ReadOutline(text).Decls {
			if d.Kind == Function || d.Kind == Prototype {
				d.Signature()
			}
			tree := d.Tree()
			for n := range tree.Body.All() {
				if n.Start < 0 || int(n.End) > len(d.Text) || n.End < n.Start && tree.Problem == "" {
					t.Fatalf("%s spans %d..%d of %q", describe(n), n.Start, n.End, d.Text)
				}
				for _, kid := range n.Kids {
					if kid != nil && kid.Parent != n {
						t.Fatalf("%s has another parent than %s", describe(kid), describe(n))
					}
				}
			}
		}
	})
}

func summary(o *Outline) string {
	var text strings.Builder
	for _, d := range o.Decls {
		fmt.Fprintln(&text, d.Offset, d.Kind, d.Flags, d.Owner, d.Name, d.Refs, d.Size, d.BodyAt, len(d.Text))
	}
	fmt.Fprintln(&text, o.Includes, o.Branches, o.Dropped, o.Notes, o.Prologue, o.Guarded, o.Undefined, o.placement)
	return text.String()
}

// FuzzOutline covers the preprocessor reader and the splitter: an outline that is edited equals one read afresh.
func FuzzOutline(f *testing.F) {
	const text = "#pragma once\n#include <a>\n#if A\n#define B(x) x\n#elif 0\n{\n#endif\nstruct S { void f() {\n#ifdef C\n g(); // NOLINT\n#endif\n } };\nint h() { return 1; }\n"
	for _, insertion := range []string{"x;", "}", "\n#else\n", "/*", "\"", "\n#define Z\n", "R\"(", "\\\n"} {
		f.Add(text, uint(strings.Index(text, "g()")), uint(1), insertion)
	}
	f.Fuzz(func(t *testing.T, text string, at, length uint, insertion string) {
		start := int(at % uint(len(text)+1))
		edited := text[:start] + insertion + text[min(len(text), start+int(length%64)):]
		fresh := ReadOutline(edited)
		for _, d := range fresh.Decls {
			if edited[d.Offset:d.Offset+len(d.Text)] != d.Text {
				t.Fatalf("%q is not at %d", d.Text, d.Offset)
			}
		}
		if fresh.Prologue > len(edited) {
			t.Fatalf("the prologue is at %d", fresh.Prologue)
		}
		if quick, ok := ReadOutline(text).Edited(source.NewFile("", text), source.NewFile("", edited)); ok && summary(quick) != summary(fresh) {
			t.Fatalf("edited:\n%s\nfresh:\n%s", summary(quick), summary(fresh))
		}
	})
}
