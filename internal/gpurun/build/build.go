// Package build compiles a program with line information, outside the user's tree, and keeps it for the next run.
package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/gpurun/host"
	"cuda-lsp/internal/gpurun/locate"
	"cuda-lsp/internal/gpurun/toolkit"
)

const (
	definesHeader = "defines.h"
	// cacheVersion changes when the same inputs would be built differently.
	cacheVersion = 1
	keepBuilds   = 7 * 24 * time.Hour
)

// Spec says what to build. Paths are absolute and on this machine.
type Spec struct {
	Sources  []string
	Overlays map[string]string
	// IncludeDirs are always searched; GuessedDirs only if a header is missing without them.
	IncludeDirs, GuessedDirs []string
	Defines                  []string
	// Flags go to nvcc. Relative paths in them start from Root.
	Flags []string
	Root  string
	// Launcher leads to the GPU to build for.
	Launcher []string
	Traced   bool
}

// Program is the outcome of a build.
type Program struct {
	Inputs
	// Path is on the toolkit's machine. It is empty if the build failed.
	Path string
	// Traced is false if the tracer was not wanted or could not be linked.
	Traced bool
	// Log is what the compiler printed, and Status its exit status.
	Log    string
	Status int
}

// Builder builds one program.
type Builder struct {
	spec   Spec
	inputs Inputs
	flags  userFlags

	kit toolkit.Toolkit
	// dir is a folder for this build alone, on the toolkit's machine.
	dir  string
	arch []string
}

// New reads the files that a build needs.
func New(spec Spec) (*Builder, error) {
	b := &Builder{spec: spec, flags: sortFlags(spec.Flags, spec.Root)}
	b.spec.IncludeDirs = slices.Concat(b.flags.includeDirs, spec.IncludeDirs)
	var err error
	b.inputs, err = Gather(spec.Sources, slices.Concat(b.spec.IncludeDirs, spec.GuessedDirs), spec.Overlays)
	return b, err
}

// Build returns the program from the cache, or builds it in dir, calling starting first.
func (b *Builder) Build(ctx context.Context, kit toolkit.Toolkit, dir string, starting func()) (*Program, error) {
	b.kit, b.dir = kit, dir
	facts := kit.Host.Facts()
	traced := b.spec.Traced && facts.Linux
	toolchain := digest(cacheVersion, kit.Nvcc, kit.Version(ctx, kit.Nvcc), facts.GPUs, b.spec.Launcher, b.flags.toolchain)
	cached := path.Join(facts.CacheDir, "builds", b.key(toolchain, traced), b.programName())
	if b.reusable() && kit.Host.Exists(ctx, cached) {
		return &Program{Inputs: b.inputs, Path: cached, Traced: traced}, nil
	}

	starting()
	b.chooseArch(ctx)
	if err := b.stage(ctx); err != nil {
		return nil, err
	}
	tracerObject := make(chan string, 1)
	tracerContext, stopTracer := context.WithCancel(ctx)
	defer func() {
		stopTracer()
		<-tracerObject
	}()
	go func() {
		defer close(tracerObject)
		if traced {
			tracerObject <- b.tracerObject(tracerContext, toolchain)
		}
	}()

	program := &Program{Inputs: b.inputs}
	objects, err := b.compile(ctx, program)
	if err != nil || program.Status != 0 {
		return program, err
	}
	if err := b.link(ctx, program, objects, <-tracerObject); err != nil || program.Status != 0 {
		return program, err
	}
	if b.reusable() && program.Traced == traced && kit.Host.Move(ctx, program.Path, cached) == nil {
		program.Path = cached
		kit.Host.Clean(ctx, path.Join(facts.CacheDir, "builds", "none"), keepBuilds)
	}
	return program, nil
}

// reusable reports whether the key covers all that the build reads.
func (b *Builder) reusable() bool {
	return !b.inputs.computed && len(b.flags.linked) == 0 && !slices.ContainsFunc(b.flags.common, readsFiles.MatchString)
}

var readsFiles = regexp.MustCompile(`^(-include|--pre-include|-isystem|--system-include|-optf|--options-file)`)

func digest(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))[:24]
}

func (b *Builder) key(toolchain string, traced bool) string {
	values := []any{toolchain, traced, tracerDigest(), b.spec.Sources, b.spec.IncludeDirs, b.spec.Defines, b.spec.Flags,
		os.Getenv("NVCC_PREPEND_FLAGS"), os.Getenv("NVCC_APPEND_FLAGS")}
	for _, path := range slices.Sorted(maps.Keys(b.inputs.Files)) {
		values = append(values, path, sha256.Sum256([]byte(b.inputs.Files[path].Text)))
	}
	return digest(values...)
}

func (b *Builder) programName() string {
	name := filepath.Base(b.spec.Sources[0])
	// env would take a name with = for a variable.
	name = strings.ReplaceAll(locate.Plain(strings.TrimSuffix(name, filepath.Ext(name))), "=", "_")
	if b.kit.Host.Facts().Windows {
		name += ".exe"
	}
	return name
}

// chooseArch asks through the launcher, if there is one: the machine that compiles may then have no GPU.
func (b *Builder) chooseArch(ctx context.Context) {
	if b.flags.hasArch {
		return
	}
	b.arch = []string{"-arch=native"}
	if len(b.spec.Launcher) > 0 {
		if gpus := b.kit.GPUs(ctx, b.spec.Launcher); len(gpus) > 0 {
			b.arch = []string{"-arch=" + gpus[0].Arch()}
		}
	}
}

func (b *Builder) stage(ctx context.Context) error {
	_, header := defineFlags(b.spec.Defines, b.dir)
	files := append(b.inputs.copies(b.spec.Sources),
		host.File{Name: definesHeader, Data: []byte(header)}, host.File{Name: "bin/.keep"})
	return b.kit.Host.WriteFiles(ctx, b.dir, files)
}

// workDir is the copy of the first source's folder. The compiler runs there, so that __FILE__ is what the user expects.
func (b *Builder) workDir() string { return path.Join(b.dir, staged(filepath.Dir(b.spec.Sources[0]))) }

// relative spells a path within the build's folder as seen from workDir.
func (b *Builder) relative(name string) string {
	relative, _ := filepath.Rel(staged(filepath.Dir(b.spec.Sources[0])), name)
	if strings.HasPrefix(relative, "-") {
		return "./" + filepath.ToSlash(relative)
	}
	return filepath.ToSlash(relative)
}

var noGPUWarning = regexp.MustCompile(`(?m)^nvcc warning *: Cannot find valid GPU.*\n`)

func (b *Builder) nvcc(ctx context.Context, dir string, arguments ...[]string) (log string, status int, err error) {
	argv := slices.Concat([]string{b.kit.Nvcc, "-Wno-deprecated-gpu-targets"}, b.arch, slices.Concat(arguments...))
	// The log is read by its English words.
	log, status, err = host.Output(ctx, b.kit.Host, host.Command{Argv: argv, Dir: dir, Env: []string{"LC_ALL=C"}})
	// Without the copy's folder a full path reads as the original's.
	return strings.ReplaceAll(noGPUWarning.ReplaceAllString(log, ""), b.dir+"/src/", "/"), status, err
}

var (
	missingHeader    = regexp.MustCompile(`No such file or directory|file not found|[Cc]annot open (source|include) file`)
	needsRelocatable = regexp.MustCompile(`requires separate compilation|Unresolved extern function|only allowed on the compute_35`)
	kernelSyntax     = regexp.MustCompile(`>>> *\(|\b__global__\b`)
)

// compile starts with the plainest flags, and adds what the compiler's complaints call for.
func (b *Builder) compile(ctx context.Context, program *Program) (objects []string, err error) {
	dirs, guessed := b.spec.IncludeDirs, len(b.spec.GuessedDirs) == 0
	relocatable := len(slices.DeleteFunc(slices.Clone(b.spec.Sources), func(path string) bool { return source.KindOf(path) != source.CUDA })) > 1
	for {
		objects, err = b.compileWith(ctx, program, b.compileFlags(dirs, relocatable))
		switch {
		case err != nil || program.Status == 0:
			return objects, err
		case !guessed && missingHeader.MatchString(program.Log):
			dirs, guessed = slices.Concat(dirs, b.spec.GuessedDirs), true
		case !relocatable && needsRelocatable.MatchString(program.Log):
			relocatable = true
		default:
			return nil, nil
		}
	}
}

func (b *Builder) compileFlags(includeDirs []string, relocatable bool) []string {
	flags := []string{"-c", "-g", "--extended-lambda", "--expt-relaxed-constexpr"}
	if !slices.Contains(b.flags.common, "-G") {
		flags = append(flags, "-lineinfo")
	}
	if relocatable {
		flags = append(flags, "-rdc=true")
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

func (b *Builder) openMP() []string {
	switch {
	case !slices.Contains(b.inputs.libraryHeaders, "omp.h"):
		return nil
	case b.kit.Host.Facts().Windows:
		return []string{"-Xcompiler", "/openmp"}
	}
	return []string{"-Xcompiler", "-fopenmp"}
}

func (b *Builder) compileWith(ctx context.Context, program *Program, flags []string) ([]string, error) {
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
