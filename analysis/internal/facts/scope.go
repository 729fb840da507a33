package facts

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"cuda-lsp/analysis/internal/syntax"
)

// MaxIncludeDepth is how deep includes are followed.
const MaxIncludeDepth = 200

// Scope is what a file can see.
type Scope struct {
	File *File
	// TooDeep is set if includes nest deeper than MaxIncludeDepth.
	TooDeep bool

	index *Index
	// own is the file and all that it includes, each with the index of the include that brings it in.
	own visible
	// borrowed is what a header's includers can see, since many headers rely on that.
	borrowed    func() visible
	definitions sync.Map
}

type visible struct {
	files   []*File
	through map[*File]int
}

const itself = -1

// Scope returns what a file can see.
func (r *Reader) Scope(file *File) *Scope {
	return file.scope.Get(r, func(r *Reader) *Scope {
		s := &Scope{File: file, index: r.index, own: visible{through: map[*File]int{}}}
		s.TooDeep = !r.index.gather(&s.own, file, itself, 0)
		s.borrowed = sync.OnceValue(func() visible {
			const mostIncluders = 12
			borrowed := visible{through: map[*File]int{}}
			includers := s.Includers()
			for _, includer := range includers[:min(len(includers), mostIncluders)] {
				s.index.gather(&borrowed, includer, itself, 0)
			}
			return borrowed
		})
		return s
	})
}

func (x *Index) gather(v *visible, file *File, through, depth int) (complete bool) {
	if _, seen := v.through[file]; seen {
		return true
	}
	if depth > MaxIncludeDepth {
		return false
	}
	v.files, v.through[file], complete = append(v.files, file), through, true
	for i, include := range file.Outline.Includes {
		if target := x.target(file, include); target != nil {
			if depth == 0 {
				through = i
			}
			complete = x.gather(v, target, through, depth+1) && complete
		}
	}
	return complete
}

func (x *Index) target(file *File, include syntax.Include) *File {
	return x.files[x.links[file.Source.Path][IncludeName{include.Name, include.Angled}]]
}

// Target returns the file that one of a file's includes names, or nil.
func (r *Reader) Target(file *File, include syntax.Include) *File {
	return r.index.target(file, include)
}

// Files returns the file and all that it includes.
func (s *Scope) Files() []*File { return s.own.files }

// Sees reports whether the file is, or includes, other.
func (s *Scope) Sees(other *File) bool {
	_, ok := s.own.through[other]
	return ok
}

// Includers returns the files that include this one, the nearest first.
func (s *Scope) Includers() []*File {
	seen, queue := map[*File]bool{s.File: true}, []*File{s.File}
	for i := 0; i < len(queue); i++ {
		for _, path := range slices.Sorted(slices.Values(s.index.includers[queue[i].Source.Path])) {
			if includer := s.index.files[path]; includer != nil && !seen[includer] {
				seen[includer], queue = true, append(queue, includer)
			}
		}
	}
	return queue[1:]
}

// Entry returns the offset in the file from which other's declarations are known.
func (s *Scope) Entry(other *File) (offset int, ok bool) {
	through, ok := s.own.through[other]
	if !ok || through == itself {
		return 0, ok
	}
	return s.File.Outline.Includes[through].Offset, true
}

// Lookup returns the visible symbols with a name, ordered by place. The caller must not change the slice.
func (s *Scope) Lookup(name string) []*Symbol {
	all := s.index.declared[name]
	if len(all) == 0 {
		return nil
	}
	if found := s.own.filter(name, all); len(found) > 0 || len(s.index.includers[s.File.Source.Path]) == 0 {
		return found
	}
	return s.borrowed().filter(name, all)
}

func (v visible) filter(name string, all []*Symbol) []*Symbol {
	if len(all) == 1 {
		if _, ok := v.through[all[0].File]; ok {
			return all
		}
		return nil
	}
	var found []*Symbol
	add := func(symbols []*Symbol) {
		if len(found) == 0 {
			found = slices.Clip(symbols) // there are seldom more, so this spares a copy
		} else {
			found = append(found, symbols...)
		}
	}
	if len(all) <= len(v.files) {
		for i, symbol := range all {
			if _, ok := v.through[symbol.File]; ok {
				add(all[i : i+1])
			}
		}
	} else {
		for _, file := range v.files {
			add(file.Declared(name))
		}
	}
	if slices.IsSortedFunc(found, byPlace) {
		return found
	}
	return slices.SortedFunc(slices.Values(found), byPlace)
}

// Callables returns the macros and function definitions that a name may stand for,
// following a prototype into another file. A prototype with no definition stands for itself.
func (s *Scope) Callables(name string) []*Symbol {
	if len(s.index.declared[name]) == 0 {
		return nil
	}
	if cached, ok := s.definitions.Load(name); ok {
		return cached.([]*Symbol)
	}
	var found, prototypes []*Symbol
	for _, symbol := range s.Lookup(name) {
		switch symbol.Kind {
		case syntax.Function, syntax.Macro:
			found = append(found, symbol)
		case syntax.Prototype:
			prototypes = append(prototypes, symbol)
		default:
		}
	}
	for _, prototype := range prototypes {
		if !slices.ContainsFunc(found, func(f *Symbol) bool { return f.Owner == prototype.Owner && f.Kind != syntax.Prototype }) {
			found = append(found, s.definitionsOf(prototype)...)
		}
	}
	s.definitions.Store(name, found)
	return found
}

// definitionsOf picks among the functions that a prototype may declare. A repository often holds
// many programs that use the same names, so a definition counts only if it is plausibly linked in.
func (s *Scope) definitionsOf(prototype *Symbol) (best []*Symbol) {
	bestRank := 0
	for _, candidate := range s.index.declared[prototype.Name] {
		if candidate.Kind != syntax.Function || candidate.Owner != prototype.Owner ||
			candidate.Is(syntax.Static) && !candidate.Is(syntax.Member) || candidate.File.Main() != nil && s.File.Main() != nil {
			continue
		}
		rank := 1 + SharedDepth(s.File, candidate.File)
		if rank+1000 < bestRank {
			continue
		}
		if prototype.File.Kind.IsHeader() && s.index.Reader().Scope(candidate.File).Sees(prototype.File) {
			rank += 1000
		} else if !s.index.sameProgram(s.File, candidate.File) {
			continue
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, candidate)
		}
	}
	if len(best) == 0 {
		return []*Symbol{prototype}
	}
	slices.SortFunc(best, byPlace)
	return best
}

func (x *Index) sameProgram(a, b *File) bool {
	dirA, dirB := a.Dir(), b.Dir()
	return dirA == dirB || !x.HasProgramIn(dirB) || !x.HasProgramIn(dirA) && strings.HasPrefix(dirA, dirB)
}

// HasProgramIn reports whether a file directly in a folder defines main.
func (x *Index) HasProgramIn(dir string) bool {
	return x.programDirs.Get(x.Reader(), func(*Reader) map[string]bool {
		dirs := map[string]bool{}
		for _, main := range x.declared["main"] {
			dirs[main.File.Dir()] = dirs[main.File.Dir()] || main.Kind == syntax.Function
		}
		return dirs
	})[dir]
}

// HasProgramIn reports whether a file directly in a folder defines main.
func (r *Reader) HasProgramIn(dir string) bool { return r.index.HasProgramIn(dir) }

// Dir is the file's folder, with a final separator.
func (f *File) Dir() string {
	dir, _ := filepath.Split(f.Source.Path)
	return dir
}

// SharedDepth counts the leading folders that two files have in common.
func SharedDepth(a, b *File) (depth int) {
	pathA, pathB := a.Source.Path, b.Source.Path
	for i := 0; i < min(len(pathA), len(pathB)) && pathA[i] == pathB[i]; i++ {
		if pathA[i] == '/' || pathA[i] == filepath.Separator {
			depth++
		}
	}
	return depth
}

// Referrers returns the symbols of any file whose Refs hold a name, ordered by place.
func (r *Reader) Referrers(name string) []*Symbol {
	r.depend(r.index.referrerStamps.of(name))
	return slices.SortedFunc(slices.Values(r.index.referrers[name]), byPlace)
}

// Users returns the functions, macros and other declarations that may refer to a function or macro.
func (r *Reader) Users(target *Symbol) []*Symbol {
	memo, ok := r.index.users.Load(target.Name)
	if !ok {
		memo, _ = r.index.users.LoadOrStore(strings.Clone(target.Name), new(Memo[map[*Symbol][]*Symbol]))
	}
	return memo.(*Memo[map[*Symbol][]*Symbol]).Get(r, func(r *Reader) map[*Symbol][]*Symbol {
		users := map[*Symbol][]*Symbol{}
		for _, user := range r.Referrers(target.Name) {
			for _, callable := range r.Scope(user.File).Callables(target.Name) {
				if callable != user {
					users[callable] = append(users[callable], user)
				}
			}
		}
		return users
	})[target]
}

// UsesIn counts the declarations of a file whose Refs hold a name.
func (r *Reader) UsesIn(file *File, name string) (count int) {
	r.depend(r.index.referrerStamps.of(name))
	for _, s := range file.Symbols {
		if s.RefersTo(name) {
			count++
		}
	}
	return count
}

// FilesUnder returns the files in a folder, given with its final separator, and below it.
func (r *Reader) FilesUnder(dir string) []*File {
	files := r.Files()
	from := sort.Search(len(files), func(i int) bool { return files[i].Source.Path >= dir })
	files = files[from:]
	return files[:sort.Search(len(files), func(i int) bool { return !strings.HasPrefix(files[i].Source.Path, dir) })]
}

// Mentioning returns the functions among candidates whose text holds a name.
// It depends on which do, not on the rest of their text.
func (r *Reader) Mentioning(name string, candidates []*Symbol) (found []*Symbol) {
	if len(candidates) > 0 {
		r.depend(r.index.mentionStamps.of(name))
	}
	for _, s := range candidates {
		if s.Kind == syntax.Function && syntax.HasToken(s.Text, name) {
			found = append(found, s)
		}
	}
	return found
}

// Everywhere returns the symbols of any file that have a name, ordered by place.
func (r *Reader) Everywhere(name string) []*Symbol {
	return slices.SortedFunc(slices.Values(r.index.declared[name]), byPlace)
}
