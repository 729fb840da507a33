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

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/gpurun/host"
	"cuda-lsp/internal/gpurun/locate"
	"cuda-lsp/internal/workspace"
)

// Inputs are the user's files that a build reads. They are compiled from a copy, because a buffer may be unsaved,
// the compiler may be on another machine, and nvcc hands paths to a shell.
type Inputs struct {
	// Files holds the sources and the headers that they include, by path.
	Files    map[string]*source.File
	overlays map[string]string
	// searched holds each file with each list of folders in which its headers were looked for.
	searched map[string]bool
}

var (
	directive = regexp.MustCompile(`#(?:\\\r?\n|[^\n])*`)
	fileName  = regexp.MustCompile(`"([^"\n]+)"|<([^<>\n]+)>`)
)

// add reads a file and all that its directives may name as headers, whatever the conditions around them.
// This is a first guess at what to copy, which survey completes.
func (in Inputs) add(path string, includeDirs []string) error {
	if in.Files[path] == nil {
		text, open := in.overlays[path]
		if !open {
			var err error
			if text, err = workspace.Read(path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		in.Files[path] = source.NewFile(path, text)
	}
	if search := path + "\x00" + strings.Join(includeDirs, "\x00"); !in.searched[search] {
		in.searched[search] = true
		for _, line := range directive.FindAllString(in.Files[path].Text, -1) {
			in.addNamed(line, filepath.Dir(path), includeDirs)
		}
	}
	return nil
}

// addNamed takes every match of a name, not only the first, for #include_next.
func (in Inputs) addNamed(line, dir string, includeDirs []string) {
	// Any other directive may as well name a data file, which is not to be sent.
	includes := strings.Contains(line, "include") || strings.Contains(line, "embed")
	for _, match := range fileName.FindAllStringSubmatch(line, -1) {
		name := match[1] + match[2]
		if !includes && source.KindOf(name) == source.Other {
			continue
		}
		for _, dir := range append([]string{dir}, includeDirs...) {
			_ = in.add(filepath.Join(dir, name), includeDirs)
		}
	}
}

// gather reads a source, and the headers that it or its flags name.
func (in Inputs) gather(u unit) error {
	dir, includeDirs := filepath.Dir(u.path), u.includeDirs()
	for _, header := range u.flags.values("-include") {
		if filepath.IsAbs(header) {
			_ = in.add(header, includeDirs)
		} else {
			in.addNamed(`include "`+header+`"`, dir, includeDirs)
		}
	}
	for _, define := range u.flags.values("-D") {
		in.addNamed(define, dir, includeDirs)
	}
	return in.add(u.path, includeDirs)
}

// includeDirs are the folders from which headers are copied.
func (u unit) includeDirs() []string {
	return slices.DeleteFunc(u.flags.values("-I", "-isystem"), func(dir string) bool { return !isCopied(dir) })
}

func (in Inputs) folders() []string {
	dirs := map[string]bool{}
	for path := range in.Files {
		dirs[filepath.Dir(path)] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}

// digest covers the headers that only another architecture reads, which a survey may have passed over.
func (in Inputs) digest() string {
	var values []any
	for _, path := range slices.Sorted(maps.Keys(in.Files)) {
		values = append(values, path, sha256.Sum256([]byte(in.Files[path].Text)))
	}
	return digest(values...)
}

// isCopied is false for a folder that the compiler's machine has for itself: the system's, a toolkit's, or one that is not here.
func isCopied(dir string) bool {
	_, missing := os.Stat(dir)
	_, noToolkit := os.Stat(filepath.Join(dir, "cuda_runtime_api.h"))
	isSystem := dir == "/usr/include" || dir == "/usr/local/include" || strings.HasPrefix(dir, "/usr/include/")
	return missing == nil && noToolkit != nil && !isSystem
}

// Mentions reports whether any of the files matches a pattern.
func (in Inputs) Mentions(pattern *regexp.Regexp) bool {
	for _, file := range in.Files {
		if pattern.MatchString(file.Text) {
			return true
		}
	}
	return false
}

// staged returns where a file or folder is copied to, within a build's folder.
func staged(original string) string {
	return path.Join("src", locate.Plain(filepath.ToSlash(original)))
}

// stage copies the inputs, and makes a folder for each source under survey.
func (b *builder) stage(ctx context.Context, survey string) error {
	files := []host.File{{Name: "bin/.keep"}}
	var named []string
	for i, u := range b.units {
		named = slices.Concat(named, []string{u.path}, u.flags.values("-include"))
		files = append(files, host.File{Name: fmt.Sprintf("%s/%d/.keep", survey, i)})
		// A header may be named through a folder that holds none, as in "../x.h".
		for _, dir := range u.includeDirs() {
			files = append(files, host.File{Name: path.Join(staged(dir), ".keep")})
		}
	}
	return b.kit.Host.WriteFiles(ctx, b.dir, append(files, b.inputs.copies(named)...))
}

// includeInPlace adds the headers that the compiler found for itself, as by CPATH, so that a failure in one has a place.
func (b *builder) includeInPlace() {
	for _, path := range b.inPlace {
		text, err := workspace.Read(path)
		if err != nil || b.inputs.Files[path] != nil {
			continue
		}
		if unsaved, open := b.spec.Overlays[path]; open && unsaved != text {
			b.note("%s is not found by an include path that cuda-lsp knows, so it was built as it is saved.", filepath.Base(path))
		}
		b.inputs.Files[path] = source.NewFile(path, text)
	}
}

// copies keep their times, by which GCC's #pragma once knows a header that it also finds in its own place.
// Those that are named to nvcc also get a plain name.
func (in Inputs) copies(named []string) (files []host.File) {
	for original, file := range in.Files {
		modified := time.Now()
		if info, err := os.Stat(original); err == nil {
			modified = info.ModTime()
		}
		names := []string{path.Join(staged(filepath.Dir(original)), filepath.Base(original))}
		if slices.Contains(named, original) {
			names = slices.Compact(append(names, staged(original)))
		}
		for _, name := range names {
			files = append(files, host.File{Name: name, Data: []byte(file.Text), Modified: modified.Truncate(time.Second)})
		}
	}
	return files
}
