package build

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/gpurun/locate"
)

var (
	missingHeader    = regexp.MustCompile(`No such file or directory|file not found|[Cc]annot open (source|include) file`)
	needsRelocatable = regexp.MustCompile(`requires separate compilation|Unresolved extern function|is treated as a static definition|only allowed on the compute_35`)
	kernelSyntax     = regexp.MustCompile(`>>> *\(|\b__global__\b`)
)

// LacksHeader reports whether the build failed for want of a header.
func (p *Program) LacksHeader() bool { return p.Status != 0 && missingHeader.MatchString(p.Log) }

// compile makes device code relocatable only if it has to be, since that changes how a program is optimised and starts.
func (b *builder) compile(ctx context.Context, program *Program) ([]string, error) {
	flags := b.compileFlags()
	objects, err := b.compileWith(ctx, program, flags)
	if err == nil && needsRelocatable.MatchString(program.Log) {
		return b.compileWith(ctx, program, append(flags, "-rdc=true"))
	}
	return objects, err
}

func (b *builder) compileFlags() []string {
	includeDirs := b.spec.IncludeDirs
	flags := []string{"-c", "-g", "--extended-lambda", "--expt-relaxed-constexpr"}
	if !slices.Contains(b.flags.common, "-G") {
		flags = append(flags, "-lineinfo")
	}
	for _, dir := range includeDirs {
		if !isSystemDir(dir) {
			flags = append(flags, "-I"+b.relative(staged(dir)))
		}
	}
	// The originals come last, for includes that could not be followed and for a library that only that machine has.
	for _, dir := range append([]string{filepath.Dir(b.spec.Sources[0])}, includeDirs...) {
		if dir = filepath.ToSlash(dir); (b.inputs.computed || slices.Contains(includeDirs, filepath.FromSlash(dir))) && isPlain(dir) {
			flags = append(flags, "-I"+dir)
		}
	}
	defines, _ := defineFlags(b.spec.Defines, b.relative("."))
	return slices.Concat(flags, defines, b.openMP(), b.flags.common)
}

func isPlain(dir string) bool {
	dir = dir[len(filepath.VolumeName(dir)):]
	return locate.Plain(dir) == dir
}

func (b *builder) openMP() []string {
	switch {
	case !slices.Contains(b.inputs.libraryHeaders, "omp.h"):
		return nil
	case b.kit.Host.Facts().Windows:
		return []string{"-Xcompiler", "/openmp"}
	}
	return []string{"-Xcompiler", "-fopenmp"}
}

func (b *builder) compileWith(ctx context.Context, program *Program, flags []string) ([]string, error) {
	count := len(b.spec.Sources)
	objects, logs, statuses := make([]string, count), make([]string, count), make([]int, count)
	var group errgroup.Group
	group.SetLimit(min(runtime.NumCPU(), maxCompilers))
	for i, original := range b.spec.Sources {
		objects[i] = fmt.Sprintf("%d.o", i)
		if b.kit.Host.Facts().Windows {
			objects[i] += "bj"
		}
		input := []string{b.relative(staged(original)), "-o", b.relative(objects[i])}
		kind := source.KindOf(original)
		if kind != source.C && (kind != source.CPP || kernelSyntax.MatchString(b.inputs.Files[original].Text)) {
			input = slices.Insert(input, 0, "-x", "cu")
		}
		group.Go(func() (err error) {
			logs[i], statuses[i], err = b.nvcc(ctx, b.workDir(), flags, input)
			return err
		})
	}
	err := group.Wait()
	program.Log, program.Status = strings.Join(logs, ""), slices.Max(statuses)
	return objects, err
}

// maxCompilers stays below the ten sessions that sshd allows on one connection.
const maxCompilers = 8
