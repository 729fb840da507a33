package facts

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"cuda-lsp/analysis/internal/syntax"
)

// Scope is what a file can see.
type Scope struct {
	File *File
	// TooDeep is set if includes nest deeper than MaxIncludeDepth.
	TooDeep bool

	index *Index
	// own is the file and all that it includes. ends holds how many of those are known after each of its includes.
	own  visible
	ends []int
	// borrowed is what a header's includers can see, since many headers rely on that.
	borrowed           func() *visible
	lookups, callables byName
}

// byName caches lists of symbols. Its methods are safe for concurrent use.
type byName struct {
	lock  sync.RWMutex
	lists map[string][]*Symbol
}

func (b *byName) get(name string, compute func() []*Symbol) []*Symbol {
	b.lock.RLock()
	list, known := b.lists[name]
	b.lock.RUnlock()
	if known {
		return list
	}
	list = slices.Clip(compute())
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.lists == nil {
		b.lists = map[string][]*Symbol{}
	}
	// Cloned, or it would keep a version of some function's text alive.
	b.lists[strings.Clone(name)] = list
	return list
}

// Scope returns what a file can see.
func (r *Reader) Scope(file *File) *Scope {
	return file.scope.Get(r, func(r *Reader) *Scope {
		s := &Scope{File: file, index: r.index}
		s.own.add(file)
		for _, target := range r.index.targets(file) {
			s.TooDeep = !r.index.gather(&s.own, target, 1) || s.TooDeep
			s.ends = append(s.ends, len(s.own.files))
		}
		s.borrowed = sync.OnceValue(func() *visible {
			const mostIncluders = 12
			borrowed := &visible{}
			for _, includer := range s.Includers(mostIncluders) {
				s.index.gather(borrowed, includer, 0)
			}
			return borrowed
		})
		return s
	})
}

// Files returns the file and all that it includes.
func (s *Scope) Files() []*File { return s.own.files }

// Sees reports whether the file is, or includes, other.
func (s *Scope) Sees(other *File) bool { return s.own.has(other) }

// Entry returns the offset in the file from which other's declarations are known.
func (s *Scope) Entry(other *File) (offset int, ok bool) {
	if other == s.File || !s.Sees(other) {
		return 0, other == s.File
	}
	through, _ := slices.BinarySearch(s.ends, slices.Index(s.own.files, other)+1)
	return s.File.Outline.Includes[through].Offset, true
}

// Lookup returns the visible symbols with a name, ordered by place. The caller must not change the slice.
func (s *Scope) Lookup(name string) []*Symbol {
	all := s.index.declared[name]
	if len(all) == 0 || len(all) == 1 && s.Sees(all[0].File) {
		return all
	}
	return s.lookups.get(name, func() []*Symbol {
		if found := s.index.visibleNamed(&s.own, name); len(found) > 0 || len(s.index.includers[s.File.Source.Path]) == 0 {
			return found
		}
		return s.index.visibleNamed(s.borrowed(), name)
	})
}

func (x *Index) visibleNamed(v *visible, name string) (found []*Symbol) {
	const testsForOneLookup = 16
	if len(x.declared[name]) > testsForOneLookup*len(v.files) {
		for _, file := range v.files {
			found = append(found, file.Declared(name)...)
		}
		slices.SortStableFunc(found, byPlace)
		return found
	}
	for _, symbol := range x.everywhere(name) {
		if v.has(symbol.File) {
			found = append(found, symbol)
		}
	}
	return found
}

func (x *Index) everywhere(name string) []*Symbol {
	if all := x.declared[name]; len(all) < 2 {
		return all
	}
	ordered := x.ordered.Get(x.Reader(), func(*Reader) *byName { return &byName{} })
	return ordered.get(name, func() []*Symbol { return slices.SortedStableFunc(slices.Values(x.declared[name]), byPlace) })
}

// Callables returns the macros and function definitions that a name may stand for,
// following a prototype into another file. A prototype with no definition stands for itself.
func (s *Scope) Callables(name string) []*Symbol {
	if len(s.index.declared[name]) == 0 {
		return nil
	}
	return s.callables.get(name, func() []*Symbol { return s.findCallables(name) })
}

func (s *Scope) findCallables(name string) (found []*Symbol) {
	var prototypes []*Symbol
	for _, symbol := range s.Lookup(name) {
		switch symbol.Kind {
		case syntax.Function, syntax.Macro:
			found = append(found, symbol)
		case syntax.Prototype:
			prototypes = append(prototypes, symbol)
		default:
		}
	}
	if len(prototypes) == 0 {
		return found
	}
	defined := map[string]bool{}
	for _, symbol := range found {
		defined[symbol.Owner] = true
	}
	type declarer struct {
		owner string
		file  *File
	}
	searched := map[declarer]bool{}
	for _, prototype := range prototypes {
		if defined[prototype.Owner] {
			continue
		}
		var definitions []*Symbol
		if key := (declarer{prototype.Owner, prototype.File}); !searched[key] {
			definitions, searched[key] = s.definitionsOf(prototype), true
		}
		if defined[prototype.Owner] = len(definitions) > 0; len(definitions) == 0 {
			found = append(found, prototype)
		}
		found = append(found, definitions...)
	}
	return found
}

// definitionsOf picks among the functions that a prototype may declare. A repository often holds
// many programs that use the same names, so a definition counts only if it is plausibly linked in.
func (s *Scope) definitionsOf(prototype *Symbol) (best []*Symbol) {
	bestRank := 0
	candidates := s.index.declared[prototype.Name]
	if prototype.Owner != "" {
		if members := s.index.declared[MembersKey(prototype.Owner)]; len(members) < len(candidates) {
			candidates = members
		}
	}
	for _, candidate := range candidates {
		if candidate.Kind != syntax.Function || candidate.Name != prototype.Name || candidate.Owner != prototype.Owner ||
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
	candidates := r.index.referrers[name]
	if len(file.Symbols) < len(candidates) {
		candidates = file.Symbols
	}
	for _, s := range candidates {
		if s.File == file && s.RefersTo(name) {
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

// FilesDeclaring returns the files that declare a name, ordered by path.
func (r *Reader) FilesDeclaring(name string) (files []*File) {
	for symbols := r.index.everywhere(name); len(symbols) > 0; {
		file := symbols[0].File
		files, symbols = append(files, file), symbols[sort.Search(len(symbols), func(i int) bool { return symbols[i].File != file }):]
	}
	return files
}

// Everywhere returns the symbols of any file that have a name, ordered by place.
func (r *Reader) Everywhere(name string) []*Symbol { return slices.Clone(r.index.everywhere(name)) }
