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

// CheckoutOf returns the folder from which a code host names some files: the top of the git working tree that dir
// lies in, or else of their own. Without git it is the root of dir's project. Failing all that, it is dir.
func CheckoutOf(dir string, files []string) string {
	if len(files) == 0 {
		files = []string{dir}
	}
	// GitHub's checkout has no .git where git is not installed.
	for _, top := range []string{gitTop(dir), gitTop(files[0]), os.Getenv("GITHUB_WORKSPACE"), markedRoot(dir)} {
		if !slices.ContainsFunc(files, func(path string) bool { return !within(top, path) }) {
			return filepath.Clean(top)
		}
	}
	return dir
}

func gitTop(dir string) string {
	for ; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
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
