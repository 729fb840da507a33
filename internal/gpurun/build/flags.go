package build

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cuda-lsp/internal/gpurun/host"
	"cuda-lsp/internal/gpurun/locate"
	"cuda-lsp/internal/workspace"
)

type flags []workspace.Flag

func (f flags) has(names ...string) bool { return len(f.only(names...)) > 0 }

func (f flags) only(names ...string) flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag workspace.Flag) bool { return !flag.Is(names...) })
}

func (f flags) without(names ...string) flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag workspace.Flag) bool { return flag.Is(names...) })
}

func (f flags) values(names ...string) (values []string) {
	for _, flag := range f.only(names...) {
		values = append(values, flag.Value)
	}
	return values
}

// matching returns the flags whose name or value matches a pattern.
func (f flags) matching(pattern *regexp.Regexp) flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag workspace.Flag) bool {
		return !pattern.MatchString(flag.Name) && !pattern.MatchString(flag.Value)
	})
}

var (
	archFlags     = []string{"-arch", "-code", "-gencode"}
	compilerFlags = []string{"-ccbin", "-allow-unsupported-compiler", "--allow-unsupported-compiler"}
	linkOnlyFlags = []string{workspace.LinkedFile, "-l", "-L", "-Xlinker"}
	// compileOnlyFlags would have the link take objects for sources, or do nothing there.
	compileOnlyFlags = []string{"-x", "-I", "-isystem", "-include", "-D", "-U"}
	// sharedWithLink are the flags of a compile that the link needs too.
	sharedWithLink = regexp.MustCompile(`^(-fopenmp|-fsanitize=.*|-pthread|--coverage|-dlto|--dlink-time-opt|--?forward-unknown.*)$`)
	openMPFlag     = regexp.MustCompile(`^(-fopenmp|[-/]openmp|-mp$)`)

	// plainWord is what nvcc and the shell that it starts both leave as it is.
	plainWord = regexp.MustCompile(`^[\w=.+\-/:@]+$`)
)

// spell returns the words that give flags to an nvcc that runs in workDir.
func (b *builder) spell(all flags) (words []string) {
	for i, flag := range all {
		switch name, value := flag.Name, flag.Value; {
		case flag.Is("-D", "-U") && redefines(all[i+1:], value):
			// Only the last counts, and one in a response file would lose its place.
		case flag.Is("-D") && !plainWord.MatchString(value):
			words = append(words, "-Xcompiler", b.verbatim(name+value))
		case flag.Is("-Xcompiler", "-Xlinker"):
			words = append(words, name, b.verbatim(value))
		case flag.Is("-I", "-isystem"):
			words = append(words, b.spellFolder(name, value)...)
		case flag.Is("-include") && b.inputs.Files[value] != nil:
			words = append(words, name, b.relative(staged(value)))
		case flag.Is("-L") && !isPlain(filepath.ToSlash(value)):
			words = append(words, "-Xlinker", b.verbatim(name+value))
		case flag.Is(workspace.LinkedFile) && !isPlain(filepath.ToSlash(value)):
			words = append(words, "-Xlinker", b.verbatim(value))
		case flag.Is(workspace.LinkedFile):
			words = append(words, value)
		case value == "":
			words = append(words, name)
		default:
			words = append(words, name, value)
		}
	}
	return words
}

// spellFolder names the copy of an include folder. The original is searched last, for what the copy turns out to lack.
func (b *builder) spellFolder(flag, dir string) []string {
	original := filepath.ToSlash(dir)
	switch {
	case !isCopied(dir) && isPlain(original):
		return []string{flag, original}
	case !isCopied(dir):
		return []string{"-Xcompiler", b.verbatim(flag + original)}
	case b.kit.Host.Facts().Windows:
		return []string{flag, b.relative(staged(dir))}
	}
	return []string{flag, b.relative(staged(dir)), "-Xcompiler", b.verbatim("-idirafter" + original)}
}

func redefines(later flags, define string) bool {
	macro := func(define string) string { return define[:strings.IndexAny(define+"=", "=(")] }
	return slices.ContainsFunc(later.values("-D", "-U"), func(other string) bool { return macro(other) == macro(define) })
}

// verbatim returns a word by which the host compiler or the linker gets text as it is: nvcc would split it at commas
// and let a shell see the rest. Any but plain text goes through a response file, which the next nvcc step writes.
func (b *builder) verbatim(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	if b.kit.Host.Facts().Windows {
		escape = strings.NewReplacer(`"`, `\"`)
	}
	name := digest(text) + ".rsp"
	b.responses.add(name, `"`+escape.Replace(text)+"\"\n")
	return "@" + b.relative(name)
}

// responses are the response files of a build. Each is written once, as a compiler may be reading it.
type responses struct {
	mutex     sync.Mutex
	names     []string
	unwritten []host.File
}

func (r *responses) add(name, text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Contains(r.names, name) {
		r.names, r.unwritten = append(r.names, name), append(r.unwritten, host.File{Name: name, Data: []byte(text)})
	}
}

func (r *responses) write(ctx context.Context, machine host.Host, dir string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	files := r.unwritten
	if r.unwritten = nil; len(files) == 0 {
		return nil
	}
	return machine.WriteFiles(ctx, dir, files)
}

func isPlain(path string) bool {
	path = path[len(filepath.VolumeName(path)):]
	return locate.Plain(path) == path
}
