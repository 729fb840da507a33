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
	"slices"
	"strings"
	"time"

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
	Sources     []string
	Overlays    map[string]string
	IncludeDirs []string
	Defines     []string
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

type builder struct {
	spec   Spec
	inputs Inputs
	flags  userFlags

	kit toolkit.Toolkit
	// dir is a folder for this build alone, on the toolkit's machine.
	dir  string
	arch []string
}

// Build returns the program from the cache, or builds it in dir, calling starting first.
func Build(ctx context.Context, spec Spec, kit toolkit.Toolkit, dir string, starting func()) (*Program, error) {
	b := &builder{spec: spec, flags: sortFlags(spec.Flags, spec.Root), kit: kit, dir: dir}
	b.spec.IncludeDirs = slices.Concat(b.flags.includeDirs, spec.IncludeDirs)
	var err error
	if b.inputs, err = gather(spec.Sources, b.spec.IncludeDirs, spec.Overlays); err != nil {
		return nil, err
	}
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
	return b.build(ctx, toolchain, cached, traced)
}

// build compiles the tracer beside the sources, links them, and moves the program to cached.
func (b *builder) build(ctx context.Context, toolchain, cached string, traced bool) (*Program, error) {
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
	if b.reusable() && program.Traced == traced && b.kit.Host.Move(ctx, program.Path, cached) == nil {
		program.Path = cached
		b.kit.Host.Clean(ctx, path.Join(b.kit.Host.Facts().CacheDir, "builds", "none"), keepBuilds)
	}
	return program, nil
}

// reusable reports whether the key covers all that the build reads.
func (b *builder) reusable() bool {
	return !b.inputs.computed && len(b.flags.linked) == 0 && !slices.ContainsFunc(b.flags.common, readsFiles.MatchString)
}

var readsFiles = regexp.MustCompile(`^(-include|--pre-include|-isystem|--system-include|-optf|--options-file)`)

func digest(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))[:24]
}

func (b *builder) key(toolchain string, traced bool) string {
	values := []any{toolchain, traced, tracerDigest(), b.spec.Sources, b.spec.IncludeDirs, b.spec.Defines, b.spec.Flags,
		os.Getenv("NVCC_PREPEND_FLAGS"), os.Getenv("NVCC_APPEND_FLAGS")}
	for _, path := range slices.Sorted(maps.Keys(b.inputs.Files)) {
		values = append(values, path, sha256.Sum256([]byte(b.inputs.Files[path].Text)))
	}
	return digest(values...)
}

func (b *builder) programName() string {
	name := filepath.Base(b.spec.Sources[0])
	// env would take a name with = for a variable.
	name = strings.ReplaceAll(locate.Plain(strings.TrimSuffix(name, filepath.Ext(name))), "=", "_")
	if b.kit.Host.Facts().Windows {
		name += ".exe"
	}
	return name
}

// chooseArch asks through the launcher, if there is one: the machine that compiles may then have no GPU.
func (b *builder) chooseArch(ctx context.Context) {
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

func (b *builder) stage(ctx context.Context) error {
	_, header := defineFlags(b.spec.Defines, b.dir)
	files := append(b.inputs.copies(b.spec.Sources),
		host.File{Name: definesHeader, Data: []byte(header)}, host.File{Name: "bin/.keep"})
	return b.kit.Host.WriteFiles(ctx, b.dir, files)
}

// workDir is the copy of the first source's folder. The compiler runs there, so that __FILE__ is what the user expects.
func (b *builder) workDir() string { return path.Join(b.dir, staged(filepath.Dir(b.spec.Sources[0]))) }

// relative spells a path within the build's folder as seen from workDir.
func (b *builder) relative(name string) string {
	relative, _ := filepath.Rel(staged(filepath.Dir(b.spec.Sources[0])), name)
	if strings.HasPrefix(relative, "-") {
		return "./" + filepath.ToSlash(relative)
	}
	return filepath.ToSlash(relative)
}

var noGPUWarning = regexp.MustCompile(`(?m)^nvcc warning *: Cannot find valid GPU.*\n`)

func (b *builder) nvcc(ctx context.Context, dir string, arguments ...[]string) (log string, status int, err error) {
	argv := slices.Concat([]string{b.kit.Nvcc, "-Wno-deprecated-gpu-targets"}, b.arch, slices.Concat(arguments...))
	// The log is read by its English words.
	log, status, err = host.Output(ctx, b.kit.Host, host.Command{Argv: argv, Dir: dir, Env: []string{"LC_ALL=C"}})
	// Without the copy's folder a full path reads as the original's.
	return strings.ReplaceAll(noGPUWarning.ReplaceAllString(log, ""), b.dir+"/src/", "/"), status, err
}
