package workspace

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/config"
)

const compileCommandsName = "compile_commands.json"

var buildFolders = []string{".", "build", "cmake-build-debug", "cmake-build-release"}

// BuildFlags are what a compiler needs to be told to build a file.
type BuildFlags struct {
	IncludeDirs []string
	// SystemIncludeDirs were given with -isystem. The analysis does not read them.
	SystemIncludeDirs []string
	// Defines are NAME or NAME=VALUE.
	Defines []string

	// AsCUDA is set if the command names CUDA as the language.
	AsCUDA bool
}

// BuildFlags returns a file's include folders and defines, from the configuration (include-paths and
// run.defines) and compile_commands.json.
func (w *Workspace) BuildFlags(path string) BuildFlags {
	folder := w.folders.Load().of(path)
	flags := folder.buildFlags(path)
	flags.Defines = slices.Concat(flags.Defines, folder.settings.Run.Defines)
	return flags
}

// IncludeDirs returns the folders that a compiler must search to find the project's headers as the
// analysis found them: those of BuildFlags, then those that were inferred from the project's layout.
func (w *Workspace) IncludeDirs(path string) []string {
	dirs := w.BuildFlags(path).IncludeDirs
	for _, includer := range w.reachable([]string{path}) {
		w.lookup(includer).eachLink(func(name string, angled bool, target string) {
			dir, ok := strings.CutSuffix(target, string(filepath.Separator)+includePath(name))
			if ok && (angled || dir != filepath.Dir(includer)) {
				dirs = appendNew(dirs, dir)
			}
		})
	}
	return dirs
}

func (f *folder) buildFlags(path string) BuildFlags {
	var flags BuildFlags
	if database := f.database(); database != nil {
		flags = database.flagsOf(path)
	}
	flags.IncludeDirs = slices.Concat(f.settings.IncludePaths, flags.IncludeDirs)
	return flags
}

// database is a compile_commands.json.
type database struct {
	byFile map[string]BuildFlags
	// files are the keys of byFile, sorted.
	files []string
	err   error
}

// flagsOf lends a file with no command, such as a header, the include folders of the nearest that has one.
func (d *database) flagsOf(path string) BuildFlags {
	flags, listed := d.byFile[path]
	if listed {
		return flags
	}
	if near := closest(d.files, path, func(string) bool { return true }); near != nil {
		flags = d.byFile[near[0]]
		flags.Defines = nil
	}
	return flags
}

func findDatabase(dir string) string {
	for _, build := range buildFolders {
		if path := filepath.Join(dir, build, compileCommandsName); isRegular(path) {
			return path
		}
	}
	return ""
}

func readDatabase(path string) *database {
	if isFolder(path) {
		path = filepath.Join(path, compileCommandsName)
	}
	var commands []struct {
		Directory, File, Command string
		Arguments                []string
	}
	text, err := readUpTo(path, math.MaxInt32)
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(text, source.BOM)), &commands)
	}
	if err != nil {
		return &database{err: &config.Error{Path: path, Err: fmt.Errorf("cannot read the compile commands: %w", err)}}
	}
	d := &database{byFile: map[string]BuildFlags{}}
	for _, command := range commands {
		dir := absolute(filepath.Dir(path), command.Directory)
		if command.Arguments == nil {
			command.Arguments = splitWords(command.Command)
		}
		var flags BuildFlags
		flags.read(dir, command.Arguments, true)
		d.byFile[absolute(dir, command.File)] = flags
	}
	d.files = slices.Sorted(maps.Keys(d.byFile))
	return d
}

func splitWords(line string) []string {
	if runtime.GOOS == "windows" {
		line = strings.NewReplacer(`\"`, `\"`, `\`, `\\`).Replace(line)
	}
	words, _ := shellwords.Parse(line)
	return words
}

// read takes the flags of nvcc, GCC and Clang from a command that runs in dir.
func (f *BuildFlags) read(dir string, words []string, followFiles bool) {
	for i := 0; i < len(words); i++ {
		var value string
		is := func(flags ...string) bool {
			for _, flag := range flags {
				if rest, ok := strings.CutPrefix(words[i], flag); ok {
					if value = strings.TrimPrefix(rest, "="); rest == "" && i+1 < len(words) {
						i++
						value = words[i]
					}
					return value != ""
				}
			}
			return false
		}
		switch {
		case is("-I", "-iquote", "--include-path", "--include-directory"):
			f.IncludeDirs = appendNew(f.IncludeDirs, absolute(dir, value))
		case is("-isystem", "--system-include"):
			f.SystemIncludeDirs = appendNew(f.SystemIncludeDirs, absolute(dir, value))
		case is("-D", "--define-macro"):
			f.Defines = append(f.Defines, value)
		case is("-x", "--x"):
			f.AsCUDA = f.AsCUDA || value == "cu" || value == "cuda"
		case followFiles && is("--options-file", "-optf", "@"): // CMake keeps nvcc's include folders there
			text, _ := Read(absolute(dir, value))
			f.read(dir, splitWords(text), false)
		}
	}
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
