package build

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/host"
	"cuda-lsp/internal/gpurun/tracer"
	"cuda-lsp/internal/workspace"
)

// tracerFolder is a name that locate.Foreign knows.
const tracerFolder = "cuda-lsp-tracer"

var tracerDigest = sync.OnceValue(func() string { return digest(tracer.Sources()) })

// tracerObject compiles the tracer, once for each toolchain. It returns "" if that fails.
func (b *builder) tracerObject(ctx context.Context, toolchain string) string {
	machine := b.kit.Host
	cached := path.Join(machine.Facts().CacheDir, "builds", digest(toolchain, tracerDigest()), "tracer.o")
	dir := path.Join(b.dir, tracerFolder)
	object, err := machine.ReadFile(ctx, cached)
	if err != nil {
		var files []host.File
		for name, text := range tracer.Sources() {
			files = append(files, host.File{Name: name, Data: text})
		}
		if machine.WriteFiles(ctx, dir, files) != nil {
			return ""
		}
		if _, status, err := b.nvcc(ctx, dir, b.spell(b.toolchain), []string{"-c", "-O1", tracer.Main, "-o", "tracer.o"}); err != nil || status != 0 {
			return ""
		}
		if object, err = machine.ReadFile(ctx, path.Join(dir, "tracer.o")); err != nil {
			return ""
		}
		_ = machine.Move(ctx, path.Join(dir, "tracer.o"), cached)
	}
	// A copy of its own keeps the cache's path out of nvcc's shell, and outlives a cleaning of the cache.
	if machine.WriteFiles(ctx, b.dir, []host.File{{Name: "tracer.o", Data: object}}) != nil {
		return ""
	}
	return "tracer.o"
}

// link tries with the tracer first. A link that fails is tried without, so that the errors shown are the program's own.
func (b *builder) link(ctx context.Context, program *Program, objects []string, tracerObject string) error {
	symbols := b.neededSymbols(ctx, objects)
	output := path.Join("bin", b.programName())
	given, libraries := b.linkFlags(), libraryFlags(b.headers, symbols)
	words := slices.Concat(b.spell(given), libraries, b.spell(b.libraryPath(given, libraries)), []string{"-o", b.relative(output)})
	var inputs []string
	for _, object := range objects {
		inputs = append(inputs, b.relative(object))
	}

	log, status, err := "", 1, error(nil)
	if tracerObject != "" && symbols != nil {
		wrappers := tracer.Wrap(symbols, analysis.StatusType)
		if err := b.kit.Host.WriteFiles(ctx, b.dir, []host.File{{Name: "wrappers.c", Data: []byte(wrappers.Source)}}); err != nil {
			return err
		}
		if _, status, err = b.nvcc(ctx, b.dir, b.spell(b.toolchain), []string{"-c", "wrappers.c"}); err == nil && status == 0 {
			// The tracer comes first, so that its kernel is registered before the program's static constructors run.
			wrap := []string{b.relative("wrappers.o"), b.relative(tracerObject), "-Xlinker", "--wrap=" + strings.Join(wrappers.Symbols, ",--wrap=")}
			log, status, err = b.nvcc(ctx, b.workDir(), wrap, inputs, words)
		}
		program.Traced = err == nil && status == 0
	}
	if err == nil && !program.Traced {
		log, status, err = b.nvcc(ctx, b.workDir(), inputs, words)
	}
	program.Log, program.Status = program.Log+log, status
	if status == 0 {
		program.Path = path.Join(b.dir, output)
	}
	return err
}

// neededSymbols returns nil if the objects cannot be read, as on Windows.
func (b *builder) neededSymbols(ctx context.Context, objects []string) []string {
	var contents [][]byte
	for _, object := range objects {
		content, err := b.kit.Host.ReadFile(ctx, path.Join(b.dir, object))
		if err != nil {
			return nil
		}
		contents = append(contents, content)
	}
	symbols, _ := tracer.UndefinedSymbols(contents)
	return symbols
}

// libraryPath lets the program find its shared libraries with no LD_LIBRARY_PATH.
func (b *builder) libraryPath(given flags, libraries []string) (paths flags) {
	if !b.kit.Host.Facts().Linux || len(libraries) == 0 && !given.has(linkOnlyFlags...) {
		return nil
	}
	home := path.Dir(path.Dir(b.kit.Nvcc))
	dirs := []string{path.Join(home, "lib64")}
	if home != "/usr" && home != "/" {
		dirs = append(dirs, path.Join(home, "lib"))
	}
	for _, dir := range append(dirs, given.values("-L")...) {
		if path.Base(dir) != "stubs" {
			paths = append(paths, workspace.Flag{Name: "-Xlinker", Value: "-rpath=" + dir})
		}
	}
	return paths
}
