package analysis_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

// wantCompilesAsHIP has clang check each source file with HIP's real headers, and FOR_AMD defined.
func wantCompilesAsHIP(t *testing.T, files map[string]string) {
	t.Helper()
	clang, prefix, dir := testtools.Require(t, "clang-check"), os.Getenv("HIP_HEADERS"), testtools.Tree(t, files)
	resources, _ := filepath.Glob(filepath.Join(prefix, "lib", "llvm-*", "lib", "clang", "*.*"))
	if prefix == "" || len(resources) == 0 {
		testtools.Skip(t, "HIP_HEADERS names no folder with HIP's headers; .ci/run installs them")
	}
	var args []string
	for path := range files {
		if !source.KindOf(path).IsHeader() {
			args = append(args, path)
		}
	}
	command := exec.CommandContext(t.Context(), clang, slices.Concat(args, []string{
		"--", "-x", "hip", "-std=c++17", "-w", "--cuda-host-only", "-nogpulib", "-nogpuinc", "-D__HIP_PLATFORM_AMD__", "-D__AMDGCN_WAVEFRONT_SIZE=64",
		"-resource-dir", resources[0], "-isystem", filepath.Join(resources[0], "include", "cuda_wrappers"),
		"-include", "__clang_hip_runtime_wrapper.h", "-isystem", filepath.Join(prefix, "include"), "-DFOR_AMD",
	})...)
	// CPATH may lead to CUDA's headers, with which a wrong fix would compile.
	command.Dir, command.Env = dir, append(command.Environ(), "CPATH=")
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("clang-check: %v\n%s", err, output)
	}
}

var ruleMarker = regexp.MustCompile(`(?:BUG:|WANT) ([a-z-]+)`)

// TestHIPProjects checks, fixes and compiles each file or folder of testdata/hip. A marker names the rule of each finding.
func TestHIPProjects(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testdata, "hip", "*"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) == ".golden" }) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			files := caseFiles(t, path)
			p := newProject(files, analysis.Options{NewFiles: true})
			p.wantNothingSkipped(t)
			var want, got []string
			for _, name := range p.paths {
				for i, line := range strings.Split(files[name], "\n") {
					for _, match := range ruleMarker.FindAllStringSubmatch(line, -1) {
						want = append(want, fmt.Sprintf("%s:%d: %s", name, i+1, match[1]))
					}
				}
			}
			findings := p.Findings(p.paths)
			for _, f := range findings {
				got = append(got, fmt.Sprintf("%s:%d: %s", f.Path, p.line(f.Location), f.Rule))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("findings (-want +got):\n%s\n%s", diff, strings.Join(p.describe(findings), "\n"))
			}
			if len(findings) == 0 {
				return
			}
			shown := strings.Join(p.describe(findings), "\n") + "\n"
			p.fixAll(t, quickfix.Policy{Unsafe: true})
			for _, name := range slices.Sorted(slices.Values(p.paths)) {
				shown += diffOf(name, files[name], p.File(name).Text)
			}
			wantGolden(t, path+".golden", shown)
			t.Run("compiles", func(t *testing.T) { wantCompilesAsHIP(t, p.texts()) })
			if strings.HasPrefix(filepath.Base(path), "both_") {
				t.Run("compiles as CUDA", func(t *testing.T) { wantCompiles(t, p.texts()) })
			}
		})
	}
}

var (
	cudaPrefix  = regexp.MustCompile(`\bcuda([A-Z])`)
	plainLaunch = regexp.MustCompile(`(\w+(?:<[^<>;]*>)?)<<<([^,;<>]+), ([^,;<>]+)>>>\((\w)`)
	hipSpelling = strings.NewReplacer("cudaFreeHost", "hipHostFree", "cudaMallocHost", "hipHostMalloc", "cudaDeviceProp", "hipDeviceProp_t",
		"<cuda_runtime.h>", "<hip/hip_runtime.h>")
)

// hipify ports a program, and keeps each line where it was.
func hipify(text string) string {
	return plainLaunch.ReplaceAllString(cudaPrefix.ReplaceAllString(hipSpelling.Replace(text), "hip$1"),
		"hipLaunchKernelGGL(HIP_KERNEL_NAME($1), $2, $3, 0, 0, $4")
}

// TestHIPTwinsGetTheSameFindings shows that no rule depends on how CUDA is spelled.
func TestHIPTwinsGetTheSameFindings(t *testing.T) {
	// These rest on NVIDIA's warps or limits, or their fixes on PyTorch's headers for CUDA.
	differs := regexp.MustCompile(`torch|shared_over_48k|grid_y_too_large|lockstep`)
	paths, _ := filepath.Glob(filepath.Join(testdata, "cases", "[0-9]*.cu"))
	for _, path := range paths {
		text := readFile(t, path)
		if differs.MatchString(path) {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			summary := func(name, text string) (lines []string) {
				p := newProject(map[string]string{name: text}, analysis.Options{})
				p.wantNothingSkipped(t)
				for _, f := range p.Findings([]string{name}) {
					lines = append(lines, fmt.Sprintf("%d: %s %s, %d fixes", p.line(f.Location), f.Severity, f.Rule, len(f.Fixes)))
					if said := fmt.Sprint(f.Message, f.Related, f.Fixes); name == "a.hip" && cudaPrefix.MatchString(said) {
						t.Errorf("it speaks CUDA: %s", said)
					}
				}
				return lines
			}
			if diff := cmp.Diff(summary("a.cu", text), summary("a.hip", hipify(text))); diff != "" {
				t.Errorf("(-CUDA +HIP):\n%s", diff)
			}
		})
	}
}

func TestWhichFilesAreHIP(t *testing.T) {
	const runtime = "#include <hip/hip_runtime.h>\n"
	p := newProject(map[string]string{
		"hip/named.hip": "", "hip/named.hip.cpp": "", "hip/main.cu": runtime + "#include \"part.cpp\"\n#include \"../cuda/shared.h\"\n",
		"hip/part.cpp": "#include \"kernels.cu\"\n", "hip/kernels.cu": "", "hip/calls.cu": "void f() { hipDeviceReset(); }\n",
		"hip/rccl.cpp":   runtime + "void f() { ncclGroupStart(); }\n",
		"hip/launch.cpp": "void f() { hipLaunchKernelGGL(k, 1, 1, 0, 0); }\n",
		"hip/switch.cpp": "#if WITH_AMD\n" + runtime + "void f() {}\n#endif\n",
		"cuda/main.cu":   "#include \"shared.h\"\n", "cuda/shared.h": "",
		"cuda/optional.cu": "#if WITH_AMD\n" + runtime + "#endif\nvoid f() {\n#if WITH_AMD\nhipDeviceReset();\n#endif\n}\n",
		"cuda/renamed.hip": runtime + "#define cudaDeviceReset hipDeviceReset\nvoid f() { cudaDeviceReset(); }\n",
	}, analysis.Options{})
	for _, path := range p.paths {
		if got := p.IsHIP(path); got != strings.HasPrefix(path, "hip/") {
			t.Errorf("IsHIP(%s) is %v", path, got)
		}
	}
	if p.Update("hip/calls.cu", "void f() { cudaDeviceReset(); }\n"); p.IsHIP("hip/calls.cu") {
		t.Error("an edit of a body does not change the dialect")
	}
	for text, want := range map[string]bool{runtime: true, "hipStream_t s;": true, "hipblasCreate(&h);": true, "ownershipModeOf(chip); hip = 1;": false} {
		if analysis.MentionsCUDA(text) != want {
			t.Errorf("MentionsCUDA(%q) is not %v", text, want)
		}
	}
}

func TestWarpSizeThatAProjectDefinesTwice(t *testing.T) {
	const text = `#include <hip/hip_runtime.h>
struct narrow { static constexpr int warp_size = 32; };
struct wide { static constexpr int warp_size = 64; };
template <typename Config> __global__ void lanes(int* out) { out[threadIdx.x % Config::warp_size] = 0; }
`
	p := newProject(map[string]string{"a.hip": text}, analysis.Options{})
	p.Findings(p.paths)
	p.wantNothingSkipped(t)
}
