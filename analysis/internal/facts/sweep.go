package facts

import (
	"slices"
	"sync"
)

// sweep holds a result for each symbol of a file, and their footprints side by side. After an edit in a long file,
// one pass over those finds the few results to look at again, and the rest of memory stays untouched.
type sweep struct {
	lock       sync.Mutex
	key        any
	revision   int64
	footprints []footprint
	results    any
}

// Sweep returns a result for each symbol of a file. get must cache its own work, and do the same for equal keys.
func Sweep[T any](r *Reader, file *File, key any, get func(*Reader, *Symbol) T) []T {
	const fewestWorthKeeping = 64
	if len(file.Symbols) < fewestWorthKeeping || !r.untracked {
		results := make([]T, len(file.Symbols))
		for i, symbol := range file.Symbols {
			results[i] = get(r, symbol)
		}
		return results
	}
	s, x := &file.sweep, r.index
	s.lock.Lock()
	defer s.lock.Unlock()
	results, kept := s.results.([]T)
	if kept = kept && s.key == key && s.revision >= x.structure; !kept {
		results, s.footprints = make([]T, len(file.Symbols)), make([]footprint, len(file.Symbols))
	}
	s.results = nil // so that a panic in get leaves no half-updated sweep
	inner := Reader{index: x}
	for i, symbol := range file.Symbols {
		if kept && !x.mayHaveTouched(&s.footprints[i], s.revision) {
			continue
		}
		inner.inputs, inner.seen = inner.inputs[:0], nil
		results[i], s.footprints[i] = get(&inner, symbol), footprint{}
		for _, in := range inner.inputs {
			in.addTo(&s.footprints[i])
		}
	}
	s.key, s.revision, s.results = key, x.revision, results
	return slices.Clone(results)
}
