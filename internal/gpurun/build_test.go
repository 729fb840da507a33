//go:build linux

package gpurun_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

// prints runs a program that must be clean and print want. Most are C or C++, which nvcc builds far sooner than CUDA.
func prints(t *testing.T, u user, want string, args ...string) outcome {
	t.Helper()
	got := u.json(t, "run", append([]string{"--trace=off", "--sanitize", "off"}, args...)...)
	got.expect(t, 0)
	if got.Run.Stdout != want {
		t.Errorf("printed %q, want %q\n%s", got.Run.Stdout, want, got.stderr)
	}
	return got
}

const printsV = "#include <stdio.h>\nint main() { printf(\"%d\", V); }\n"

func staleBuilds(t *testing.T, in project) {
	u := in(t, map[string]string{"a.c": "#include <v.h>\n" + printsV, "bad/v.h": "\n#error no\n"})
	outside := t.TempDir()
	header, plain := filepath.Join(outside, "v.h"), u.env
	for i, setting := range []string{"CPATH=", "NVCC_APPEND_FLAGS=-I", "NVCC_APPEND_FLAGS=-Xcompiler=-I"} {
		u.env = append(plain, setting+outside)
		for _, value := range []string{fmt.Sprintf("1%d1", i), fmt.Sprintf("1%d2", i)} {
			testtools.Write(t, header, "#define V "+value+"\n")
			prints(t, u, value, "a.c")
		}
	}
	if got := prints(t, u, "122", "a.c"); strings.Contains(got.stderr, "Building") {
		t.Error("a build that nothing changed was not reused")
	}
	// No preprocessed text shows that this is another compiler.
	compiler := script(t, filepath.Join(outside, "g++"), `echo "$*" >>"$0.used"; exec g++ "$@"`)
	u.env = append(u.env, "NVCC_CCBIN="+compiler)
	prints(t, u, "122", "a.c")
	expectText(t, testtools.Read(t, compiler+".used"), "-lcudart_static")

	u.env = append(plain, "CPATH="+filepath.Join(u.dir, "bad"))
	u.json(t, "run", "--trace=off", "a.c").expect(t, 1, "bad/v.h:2 compile-error", "a.c:3 compile-error")
}

// unusualIncludes are all found by plain nvcc.
var unusualIncludes = map[string]string{
	"includes.c": "#if __has_include(\"probed.h\")\n#define A 1\n#endif\n/* c */ #include \"commented.h\"\n#include <stdlib.h>\n" +
		"#define TEXT(x) #x\n#include TEXT(spelled.h)\n#include TEXT(listed.h)\n#define V (A + B + C + D + E + EXIT_FAILURE)\n" + printsV,
	"probed.h": "", "commented.h": "#define B 20\n", "spelled.h": "#define C 300\n", "inc/listed.h": "#define D 4000\n",
	"inc/stdlib.h":   "#ifndef E\n#define E 50000\n#include_next <stdlib.h>\n#endif\n",
	".cuda-lsp.toml": "include-paths = [\"inc\"]\n",
}

func includes(t *testing.T, in project) { prints(t, in(t, unusualIncludes), "54322", "includes.c") }

func nothingIsAdded(t *testing.T, in project) {
	u := in(t, map[string]string{
		"constexpr.cu": "constexpr int twice(int x) { return 2 * x; }\n__global__ void k(int* p) {\n  *p = twice(*p);\n}\nint main() {}\n",
		"plain.cpp": "// no __global__ here\n#ifdef _OPENMP\n#include <omp.h>\nint threads = omp_get_max_threads();\n#define V 1\n" +
			"#elif defined(__CUDACC__)\n#define V 2\n#else\n#define V 3\n#endif\n" + printsV,
		"parallel.c": "#include <omp.h>\n#define V (omp_get_max_threads() > 0)\n" + printsV,
		"kernel.cpp": "__global__ void k() {}\n#define V __CUDACC__\n" + printsV,
	})
	u.json(t, "run", "--trace=off", "constexpr.cu").expect(t, 1, "constexpr.cu:3 compile-error")
	prints(t, u, "3", "plain.cpp")
	expectText(t, fmt.Sprint(prints(t, u, "1", "parallel.c").Run.Notes), "-fopenmp")
	got := u.json(t, "run", "--sanitize", "off", "kernel.cpp")
	got.expect(t, 0)
	expectText(t, fmt.Sprint(got.Run.Notes), "built as CUDA")
}

func ownCommands(t *testing.T, in project) {
	u := in(t, map[string]string{
		"a.cu": "#include <stdio.h>\n#if defined(GONE) || !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)\n#error flags\n#endif\nint b(), c();\n" +
			"int main() { printf(\"%ld %d %d %d %d %d %s\", __cplusplus / 100, X + Y, V, P, b(), c(), S); }\n",
		"b.cpp": "int b() { return V * 100 + N + ((char)200 > 0); }\n", "c.cpp": "int c() { return V; }\n", "build/p.h": "#define P 7\n",
	})
	var commands []map[string]string
	for file, command := range map[string]string{
		"a.cu":  `cd . && nvcc -DTYPE=a<b> -DV=(1) -DX,Y -DGONE -UGONE -std=c++20 --default-stream per-thread -include p.h "-DS=\"$(a, b)\"" -MD -MF a.d -c ../a.cu -o a.o`,
		"b.cpp": `ccache g++ -DV=2 "-DN='\n'" -funsigned-char -std=gnu++14 -o b.o -c ../b.cpp`,
		"c.cpp": `clang++ -DV=3 -Weverything -c ../c.cpp`,
	} {
		commands = append(commands, map[string]string{"directory": filepath.Join(u.dir, "build"), "file": "../" + file, "command": command})
	}
	text, _ := json.Marshal(commands)
	database := filepath.Join(u.dir, "build", "compile_commands.json")
	testtools.Write(t, database, string(text))
	got := prints(t, u, "2020 2 1 7 211 3 $(a, b)", "a.cu", "b.cpp", "c.cpp")
	expectText(t, fmt.Sprint(got.Run.Notes), "c.cpp", "-Weverything")
}

func flagsKeepTheirValues(t *testing.T, in project) {
	u := in(t, map[string]string{
		"my project/src/a.c": "#include <x.h>\n#include <math.h>\n" + printsV, "my project/p.h": "#define P 2\n", "my project/x/x.h": "#define V P\n",
		"my project/.cuda-lsp.toml": `[run]
flags = ["-Xlinker", "-lm", "-Xcompiler", "-Ix", "-include", "p.h",
  "-Xlinker", "--whole-archive", "-Xlinker", "libx.a", "-Xlinker", "--no-whole-archive"]`,
	})
	u.dir = filepath.Join(u.dir, "my project")
	for _, greeting := range []string{"one", "two"} {
		testtools.Write(t, filepath.Join(u.dir, "x.c"), "#include <stdio.h>\n__attribute__((constructor)) static void greet() { printf(\""+greeting+"\"); }\n")
		u.json(t, "run", "--sanitize", "off", "--exec", "--", "nvcc", "-lib", "x.c", "-o", "libx.a").expect(t, 0)
		prints(t, u, greeting+"2", "src/a.c")
	}
}

func oldToolkit(t *testing.T, in project) {
	u := in(t, map[string]string{"a.c": "#define V 1\n" + printsV})
	script(t, filepath.Join(u.dir, "bin", "nvidia-smi"), `echo "NVIDIA A100, 580.1, 8.0"`)
	nvcc := script(t, filepath.Join(u.dir, "old", "nvcc"), `case "$*" in --version) echo "release $RELEASE, V$RELEASE.119"; exit ;; *native*) exit 1 ;; esac
echo "$*" >>"$0.used"; exec nvcc "$@"`)
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin")+":"+os.Getenv("PATH"), "RELEASE=11.5")
	prints(t, u, "1", "--nvcc", nvcc, "a.c")
	expectText(t, testtools.Read(t, nvcc+".used"), "sm_80")

	u.env = append(u.env, "RELEASE=10.2")
	expectText(t, u.text(t, "doctor", "--nvcc", nvcc).stdout, "missing  nvcc", "CUDA 11 or later")
}
