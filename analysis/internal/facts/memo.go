package facts

import (
	"hash/maphash"
	"sync/atomic"

	"cuda-lsp/analysis/internal/syntax"
)

// stamp is the revision at which some input last changed.
type stamp struct{ changedAt int64 }

// nameStamps shares stamps between names. A collision costs a needless recheck, never a stale result.
type nameStamps [1 << 13]stamp

var nameSeed = maphash.MakeSeed()

func (n *nameStamps) of(name string) *stamp { return &n[maphash.String(nameSeed, name)%uint64(len(n))] }

type clock struct {
	revision int64
	// structure is the revision of the last change outside a function body. Everything depends on it.
	structure                     int64
	referrerStamps, mentionStamps nameStamps
}

func (c *clock) touch(s *stamp) { s.changedAt = c.revision }

func (c *clock) restructured() {
	c.revision++
	c.structure = c.revision
}

// Reader reads an Index and notes which function bodies the reading depended on.
// It belongs to one goroutine.
type Reader struct {
	index *Index
	read  []*stamp
	seen  map[*stamp]struct{}
	// untracked is set on an outermost reading, whose result nobody caches.
	untracked bool
}

// Reader starts a reading.
func (x *Index) Reader() *Reader { return &Reader{index: x, untracked: true} }

func (r *Reader) depend(s *stamp) {
	const searchable = 24
	if r.seen == nil {
		for _, earlier := range r.read {
			if earlier == s {
				return
			}
		}
		if r.read = append(r.read, s); len(r.read) > searchable {
			r.seen = make(map[*stamp]struct{}, 4*searchable)
			for _, earlier := range r.read {
				r.seen[earlier] = struct{}{}
			}
		}
	} else if _, ok := r.seen[s]; !ok {
		r.seen[s], r.read = struct{}{}, append(r.read, s)
	}
}

// Tree parses a symbol.
func (r *Reader) Tree(s *Symbol) *syntax.Tree {
	r.UseBody(s)
	return s.Decl.Tree()
}

// UseBody notes that the reading depends on all of a symbol's text.
func (r *Reader) UseBody(s *Symbol) {
	if s.Kind == syntax.Function {
		r.depend(&s.body)
	}
}

// UseCalls notes that the reading depends on a symbol's flags, its SizeOf, and those of its Refs
// that are declared in the project, belong to CUDA or are notable.
func (r *Reader) UseCalls(s *Symbol) {
	if s.Kind == syntax.Function {
		r.depend(&s.calls)
	}
}

// Memo caches one result for as long as what it read is unchanged. The zero value is empty.
type Memo[T any] struct{ entry atomic.Pointer[memoEntry[T]] }

type memoEntry[T any] struct {
	value    T
	revision int64
	read     []*stamp
}

// Get returns the cached value, or computes it. Goroutines may compute the same value twice.
func (m *Memo[T]) Get(r *Reader, compute func(*Reader) T) T {
	return m.GetIf(r, nil, compute)
}

// GetIf is Get for a cached value that may be unfit for reasons of its own.
func (m *Memo[T]) GetIf(r *Reader, fit func(T) bool, compute func(*Reader) T) T {
	entry := m.entry.Load()
	if entry == nil || !entry.current(r.index) || fit != nil && !fit(entry.value) {
		inner := Reader{index: r.index}
		entry = &memoEntry[T]{value: compute(&inner), revision: r.index.revision}
		entry.read = inner.read
		m.entry.Store(entry)
	}
	if !r.untracked {
		for _, s := range entry.read {
			r.depend(s)
		}
	}
	return entry.value
}

func (e *memoEntry[T]) current(x *Index) bool {
	if e.revision < x.structure {
		return false
	}
	for _, s := range e.read {
		if s.changedAt > e.revision {
			return false
		}
	}
	return true
}

// MemoOf returns a symbol's memo of type T for a key. One key must always be used with one type.
func MemoOf[T any](s *Symbol, key MemoKey) *Memo[T] {
	slot := &s.memos[key]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new(Memo[T]))
	}
	return slot.Load().(*Memo[T])
}

// MemoKey names what is cached for a symbol.
type MemoKey int

// The results cached for each symbol.
const (
	FindingsMemo MemoKey = iota
	CalleesMemo
	TraitsMemo
	CheckerMemo
	TraceMemo
	OutlineTraceMemo
	ContextsMemo
	CallersMemo
	memoKeys
)
