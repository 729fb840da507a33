package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const prelude = `#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorString(e)); exit(1); } } while (0)

`

// unit is 25 lines: a kernel and its host function, with a call left unchecked. Each has its own number for @.
const unit = `__global__ void scale@(float *data, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    data[i] *= factor + @;
  }
}

float run@(float *host, int n) {
  float *device;
  size_t bytes = n * sizeof(float);
  CHECK(cudaMalloc(&device, bytes));
  CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  int blocks = (n + 255) / 256;
  scale@<<<blocks, 256>>>(device, 2.0f, n);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
  float sum = 0;
  for (int i = 0; i < n; i++) {
    sum += host[i];
  }
  cudaFree(device);
  return sum;
}

`

const unitLines = 25

// numbered repeats a template with each number from first for @.
func numbered(template string, first, count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(template, "@", fmt.Sprint(first+i)))
	}
	return text.String()
}

var (
	identifier = regexp.MustCompile(`\w+`)
	definition = regexp.MustCompile(`(?m)^(?:\w[^(\n]*?\b(\w+)\([^;{]*\{|\} (\w+);|(?:struct|class) (\w+))`)
)

// tenfold repeats real code. Each copy's functions and types have their own names, or every call would be ambiguous.
func tenfold(text string) string {
	defined := map[string]bool{}
	for _, match := range definition.FindAllStringSubmatch(text, -1) {
		defined[match[1]+match[2]+match[3]] = true
	}
	whole := text
	for i := range 9 {
		whole += identifier.ReplaceAllStringFunc(text, func(name string) string {
			if defined[name] {
				return fmt.Sprint(name, "_", i)
			}
			return name
		})
	}
	return whole
}

func oneFile(text string) map[string]string { return map[string]string{"main.cu": prelude + text} }

func oneFunction(statements string, count int) map[string]string {
	return oneFile(numbered(unit, 0, 1) + "void all(float *data, int n) {\n" + numbered(statements, 0, count) + "}\n")
}

var growths = []struct {
	what     string
	count    int
	generate func(count int) map[string]string
}{
	{"lines in one function", 2000, func(count int) map[string]string {
		return oneFunction("  float *p@;\n  CHECK(cudaMalloc(&p@, n * sizeof(float)));\n  if (n > @) CHECK(cudaMemset(p@, 0, n * sizeof(float)));\n  cudaFree(p@);\n", count/4)
	}},
	{"functions in one file", 800, func(count int) map[string]string { return oneFile(numbered(unit, 0, count/2)) }},
	{"launches of one kernel", 1000, func(count int) map[string]string {
		return oneFunction("  scale0<<<(n + 255) / 256, 256>>>(data, @, n);\n", count)
	}},
	{"kernels that main runs through a function each", 400, func(count int) map[string]string {
		return oneFile(numbered(unit, 0, count) + "int main() {\n  float host[8];\n" + numbered("  run@(host, 8);\n", 0, count) + "}\n")
	}},
	{"lines in one kernel", 1000, func(count int) map[string]string {
		return oneFile("__global__ void all(float *data, int n) {\n  int i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
			numbered("  if (n > @) data[i] += data[i + @];\n", 0, count) + "}\n")
	}},
	{"functions with a global each", 400, func(count int) map[string]string {
		return oneFile(numbered("float *p@;\nint n@ = 64;\nvoid make@() { CHECK(cudaMalloc(&p@, n@ * sizeof(float))); }\n", 0, count))
	}},
	{"files that share a header", 400, func(count int) map[string]string {
		files := map[string]string{"include/check.cuh": prelude}
		for i := range count {
			files[fmt.Sprintf("src/%d/%d.cu", i/50, i)] = "#include \"check.cuh\"\n" + numbered(unit, 2*i, 2)
		}
		return files
	}},
}

func (b bench) write(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return "", err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// editsBySize compares edits in a short and a long file: one that is clean, and one whose findings grow with it.
func (b bench) editsBySize() error {
	table("Generated files", "An edit, median", "2,000 lines", "20,000 lines", "Ratio")
	for _, kind := range []struct{ title, unit string }{
		{"No findings at first", strings.Replace(unit, "cudaFree(device)", "CHECK(cudaFree(device))", 1)},
		{"A finding every 25 lines", unit},
	} {
		var files []buffer
		for _, lines := range []int{2000, 20000} {
			project := oneFile(numbered(kind.unit, 0, lines/unitLines))
			dir, err := b.write(project)
			if err != nil {
				return err
			}
			files = append(files, buffer{filepath.Join(dir, "main.cu"), project["main.cu"]})
		}
		costs, err := b.ourEditorCosts(files...)
		if err != nil {
			return err
		}
		row(kind.title, figure(costs[0].edit, " ms"), figure(costs[1].edit, " ms"), ratio(costs[1].edit, costs[0].edit))
	}
	return nil
}

func (b bench) growth() error {
	table("Generated projects, and ten times their size", "`check` on", "CPU time", "At ten times", "Ratio", "Memory", "At ten times", "Ratio")
	for _, growth := range growths {
		var commands [][]string
		note := ""
		for _, count := range []int{growth.count, 10 * growth.count} {
			dir, err := b.write(growth.generate(count))
			if err != nil {
				return err
			}
			if commands = append(commands, b.checkCommand(dir)); b.skipsAny(dir) {
				note = " (past a limit, so partly skipped)"
			}
		}
		cost, err := b.compare(commands...)
		if err != nil {
			return err
		}
		row(fmt.Sprint(growth.count, " ", growth.what, note),
			figure(1000*cost[0].cpu, " ms"), figure(1000*cost[1].cpu, " ms"), ratio(cost[1].cpu, cost[0].cpu),
			figure(cost[0].memory, " MB"), figure(cost[1].memory, " MB"), ratio(cost[1].memory, cost[0].memory))
	}
	return nil
}

// skipsAny reports whether a figure is low only because the work was not done.
func (b bench) skipsAny(dir string) bool {
	output, _ := exec.Command(b.binary, "check", "--select", "ALL", "--statistics", dir).Output()
	return strings.Contains(string(output), "skipped")
}
