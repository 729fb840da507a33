package build

import (
	"fmt"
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
	Files map[string]*source.File
	// libraryHeaders are the includes that name none of the user's files.
	libraryHeaders []string
	// computed marks an include whose name comes from a macro, and which may thus be missing from Files.
	computed bool
}

var includePattern = regexp.MustCompile(`(?m)^(?:\x{FEFF})?[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(\w))`)

// gather reads the sources and all that they may include, whatever the conditions around an include.
func gather(sources, includeDirs []string, overlays map[string]string) (Inputs, error) {
	inputs := Inputs{Files: map[string]*source.File{}}
	includeDirs = slices.DeleteFunc(slices.Clone(includeDirs), isSystemDir)
	var queue []*source.File
	add := func(path string) (err error) {
		if inputs.Files[path] != nil {
			return nil
		}
		text, open := overlays[path]
		if !open {
			if text, err = workspace.Read(path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		inputs.Files[path] = source.NewFile(path, text)
		queue = append(queue, inputs.Files[path])
		return nil
	}
	for _, path := range sources {
		if err := add(path); err != nil {
			return Inputs{}, err
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, match := range includePattern.FindAllStringSubmatch(queue[0].Text, -1) {
			name, dirs := match[1]+match[2], includeDirs
			if match[1] != "" {
				dirs = slices.Concat([]string{filepath.Dir(queue[0].Path)}, dirs)
			}
			inputs.computed = inputs.computed || name == "" || filepath.IsAbs(name)
			if !slices.ContainsFunc(dirs, func(dir string) bool { return name != "" && add(filepath.Join(dir, name)) == nil }) {
				inputs.libraryHeaders = append(inputs.libraryHeaders, name)
			}
		}
	}
	return inputs, nil
}

// isSystemDir reports whether a folder belongs to the system or a toolkit, which the compiler's machine has for itself.
func isSystemDir(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "cuda_runtime_api.h"))
	return err == nil || slices.Contains([]string{"/usr/include", "/usr/local/include"}, dir) || strings.HasPrefix(dir, "/usr/include/")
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

// copies keep their times, by which GCC's #pragma once knows a header that it also finds in its own place.
func (in Inputs) copies(sources []string) (files []host.File) {
	for original, file := range in.Files {
		modified := time.Now()
		if info, err := os.Stat(original); err == nil {
			modified = info.ModTime()
		}
		names := []string{path.Join(staged(filepath.Dir(original)), filepath.Base(original))}
		if slices.Contains(sources, original) {
			names = slices.Compact(append(names, staged(original)))
		}
		for _, name := range names {
			files = append(files, host.File{Name: name, Data: []byte(file.Text), Modified: modified.Truncate(time.Second)})
		}
	}
	return files
}
