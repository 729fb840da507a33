package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/internal/config"
)

var rootMarkers = []string{config.FileName, ".git", compileCommandsName}

// maxGuessedEntries bounds a folder that is taken for a project with no marker to say so.
const maxGuessedEntries = 5000

// markedRoot returns the nearest folder, from dir upwards, that marks itself as a project's root.
func markedRoot(dir string) string {
	for ; !isCatchAll(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(rootMarkers, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
			return dir
		}
	}
	return ""
}

// RootOfFolder returns the root of the project that a folder belongs to: the nearest folder with a
// .cuda-lsp.toml, .git or compile_commands.json, or else the folder itself.
// It returns "" for a folder such as the home folder, which is no project.
func RootOfFolder(dir string) string {
	if root := markedRoot(dir); root != "" || isCatchAll(dir) {
		return root
	}
	return dir
}

// RootOfFile returns the root of the project that a file belongs to. With no marker above the file,
// that is the working directory or else the file's folder, if small enough to be one project; or else "".
func RootOfFile(path string) string {
	dir := filepath.Dir(path)
	if root := markedRoot(dir); root != "" {
		return root
	}
	working, _ := os.Getwd()
	for _, guess := range slices.Compact([]string{working, dir}) {
		if within(guess, path) && !isCatchAll(guess) && isSmall(guess) {
			return guess
		}
	}
	return ""
}

// isCatchAll reports whether a folder holds unrelated things, whatever markers are in it.
func isCatchAll(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || within(dir, home) || slices.Contains([]string{
		filepath.Clean(os.TempDir()), "/tmp", "/var/tmp", "/private/tmp",
		filepath.Join(home, "Desktop"), filepath.Join(home, "Documents"), filepath.Join(home, "Downloads"),
	}, dir)
}

func isSmall(dir string) bool {
	entries := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxGuessedEntries {
			return fs.SkipAll
		}
		if err == nil && entry.IsDir() && path != "." && isToolFolder(entry.Name()) {
			return fs.SkipDir
		}
		return nil
	})
	return entries <= maxGuessedEntries
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || strings.HasPrefix(rest, separator) || strings.HasSuffix(dir, separator))
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

// outermost drops the empty and repeated folders, and those that lie in another.
func outermost(dirs []string) (kept []string) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if dir != "" && !withinAny(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return kept
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
