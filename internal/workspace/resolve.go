package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis"
)

// names is the source files under the roots, by path and by base name.
type names struct {
	byPath map[string]found
	// byBase holds sorted paths.
	byBase map[string][]string
}

func newNames(files []found) *names {
	n := &names{make(map[string]found, len(files)), map[string][]string{}}
	for _, file := range files {
		n.add(file)
	}
	return n
}

func (n *names) add(file found) {
	if _, known := n.byPath[file.path]; !known {
		base := filepath.Base(file.path)
		at, _ := slices.BinarySearch(n.byBase[base], file.path)
		n.byBase[base] = slices.Insert(n.byBase[base], at, file.path)
	}
	n.byPath[file.path] = file
}

func (n *names) remove(path string) {
	base := filepath.Base(path)
	n.byBase[base] = slices.DeleteFunc(n.byBase[base], func(other string) bool { return other == path })
	delete(n.byPath, path)
}

func (n *names) paths() (paths []string) {
	for path := range n.byPath {
		paths = append(paths, path)
	}
	return paths
}

// nearest returns the file whose path ends in name and that shares the most folders with includer.
// With a tie it returns "": a wrong header is worse than none.
func (n *names) nearest(includer, name string) string {
	const separator = string(filepath.Separator)
	for strings.HasPrefix(name, ".."+separator) {
		name = name[len(".."+separator):]
	}
	suffix := separator + name
	matches := closest(n.byBase[filepath.Base(name)], includer, func(path string) bool { return path != includer && strings.HasSuffix(path, suffix) })
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

// closest returns up to two of the sorted paths that fit, from the nearest folder above a file that has any.
func closest(sorted []string, file string, fits func(string) bool) (matches []string) {
	for prefix := file; prefix != "" && matches == nil; {
		prefix = prefix[:strings.LastIndexByte(prefix[:len(prefix)-1], filepath.Separator)+1]
		first, _ := slices.BinarySearch(sorted, prefix)
		for _, path := range sorted[first:] {
			if !strings.HasPrefix(path, prefix) || len(matches) == 2 {
				break
			}
			if fits(path) {
				matches = append(matches, path)
			}
		}
	}
	return matches
}

func includePath(name string) string {
	return filepath.Clean(filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
}

// resolver finds the files that includes name. It remembers what it saw on disk, so it serves one job.
type resolver struct {
	*Workspace
	probes memo[bool]
	reals  memo[string]
}

func (r *resolver) resolve(includer string, includes []analysis.Include) map[analysis.Include]string {
	if len(includes) == 0 {
		return nil
	}
	folders := r.folders.Load()
	dirs := slices.DeleteFunc(folders.of(includer).buildFlags(includer).IncludeDirs, folders.isForeign)
	targets := map[analysis.Include]string{}
	for _, include := range includes {
		if target := r.find(includer, include, dirs); target != "" {
			targets[include] = target
		}
	}
	return targets
}

func (r *resolver) find(includer string, include analysis.Include, dirs []string) string {
	name := includePath(include.Name)
	if filepath.IsAbs(name) {
		if r.folders.Load().isForeign(filepath.Dir(name)) {
			return ""
		}
		return r.probe(includer, name)
	}
	if !include.Angled {
		if target := r.probe(includer, filepath.Join(filepath.Dir(includer), name)); target != "" {
			return target
		}
	}
	for _, dir := range dirs {
		if target := r.probe(includer, filepath.Join(dir, name)); target != "" {
			return target
		}
	}
	if analysis.IsStandardHeader(filepath.ToSlash(name)) {
		return ""
	}
	r.mu.RLock()
	target := r.names.nearest(includer, name)
	r.mu.RUnlock()
	if target == "" && include.Angled && filepath.Ext(name) != "" {
		target = filepath.Join(filepath.Dir(includer), name) // as with -I. in a build that we cannot see
	}
	if target == "" || target == includer {
		return ""
	}
	return r.probe(includer, target)
}

// probe returns the one name of the file at path, or "" if there is none.
func (r *resolver) probe(includer, path string) string {
	r.mu.RLock()
	known, listed := r.names.byPath[path]
	r.mu.RUnlock()
	if listed && (!known.link || !known.passive) || r.lookup(path).isOpen() {
		return path
	}
	if !r.probes.get(path, func() bool { return isRegular(path) }) {
		return ""
	}
	// Links give a file many names, and a loop of them gives it no end of names. Spell the
	// real path from the includer's folder, which may itself be known by way of a link.
	dir, real := filepath.Dir(includer), r.real(path)
	if relative, err := filepath.Rel(r.real(dir), real); err == nil && r.real(filepath.Join(dir, relative)) == real {
		return filepath.Join(dir, relative)
	}
	return real
}

func (r *resolver) real(path string) string {
	return r.reals.get(path, func() string {
		real, _ := filepath.EvalSymlinks(path)
		return real
	})
}

var systemFolders = []string{"/usr/include", "/usr/lib", "/usr/local/include", "/usr/local/cuda", "/opt/cuda"}

// isForeign reports whether a folder holds headers of the system, the toolkit or a Python package.
// The analysis knows what it needs of them, and reading them would take longer than the project.
func (f *folders) isForeign(dir string) bool {
	return f.foreign.get(dir, func() bool {
		if slices.Contains(f.roots, dir) || dir == filepath.Dir(dir) {
			return false
		}
		name := filepath.Base(dir)
		return slices.Contains(systemFolders, dir) || name == "site-packages" || name == "dist-packages" ||
			exists(filepath.Join(dir, "cuda_runtime_api.h")) && exists(filepath.Join(dir, "driver_types.h")) ||
			f.isForeign(filepath.Dir(dir))
	})
}
