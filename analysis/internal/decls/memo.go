package decls

import (
	"sync"
	"sync/atomic"
)

// Memo caches one result for as long as what it read is unchanged. The zero value is empty.
type Memo[T any] struct{ entry atomic.Pointer[memoEntry[T]] }

type memoEntry[T any] struct {
	value T
	// The reading lies apart, so that those who depend on it do not keep an old value alive.
	reading *reading
}

// Get returns the cached value, or computes it. Goroutines may compute the same value twice.
func (m *Memo[T]) Get(r *Reader, compute func(*Reader) T) T { return m.GetIf(r, nil, compute) }

// GetIf is Get for a cached value that may be unfit for reasons of its own.
func (m *Memo[T]) GetIf(r *Reader, fit func(T) bool, compute func(*Reader) T) T {
	entry := m.entry.Load()
	if entry == nil || entry.reading.changedSince(r.index, 0) || fit != nil && !fit(entry.value) {
		inner := Reader{index: r.index}
		entry = &memoEntry[T]{value: compute(&inner), reading: &reading{revision: r.index.revision}}
		entry.reading.inputs = inner.inputs
		entry.reading.verify(r.index.revision)
		m.entry.Store(entry)
	}
	switch inputs := entry.reading.inputs; len(inputs) {
	case 0:
	case 1:
		r.depend(inputs[0])
	default:
		r.depend(entry.reading)
	}
	return entry.value
}

// Last returns the value computed last, which may be outdated, or the zero value.
func (m *Memo[T]) Last() (value T) {
	if entry := m.entry.Load(); entry != nil {
		return entry.value
	}
	return value
}

// Summary is a Memo of a small value that seldom changes when its inputs do.
// What reads it is outdated only when the value comes out different.
type Summary[T comparable] struct {
	memo      Memo[T]
	changedAt atomic.Int64
	compute   atomic.Pointer[func(*Reader) T]
}

// Get returns the cached value, or computes it. compute must do the same each time.
func (s *Summary[T]) Get(r *Reader, compute func(*Reader) T) T {
	if s.compute.Load() == nil {
		kept := compute
		s.compute.Store(&kept)
	}
	r.depend(s)
	return s.update(r.index)
}

func (s *Summary[T]) changedSince(x *Index, revision int64) bool {
	s.update(x)
	return s.changedAt.Load() > revision
}

func (s *Summary[T]) addTo(f *footprint) { s.memo.entry.Load().reading.addTo(f) }

func (s *Summary[T]) update(x *Index) T {
	previous := s.memo.entry.Load()
	if previous != nil && !previous.reading.changedSince(x, 0) {
		return previous.value
	}
	return s.memo.Get(x.Reader(), func(r *Reader) T {
		value := (*s.compute.Load())(r)
		if previous != nil && value != previous.value {
			s.changedAt.Store(x.revision)
		}
		return value
	})
}

// SummaryOf returns a symbol's summary of type T for a key. One key must always be used with one type.
func SummaryOf[T comparable](s *Symbol, key MemoKey) *Summary[T] { return SlotOf[Summary[T]](s, key) }

// SummaryFor is SummaryOf for a question that has an argument.
func SummaryFor[T, A comparable](s *Symbol, key MemoKey, argument A) *Summary[T] {
	summaries := SlotOf[sync.Map](s, key)
	summary, known := summaries.Load(argument)
	if !known {
		summary, _ = summaries.LoadOrStore(argument, new(Summary[T]))
	}
	return summary.(*Summary[T])
}

// MemoOf returns a symbol's memo of type T for a key. One key must always be used with one type.
func MemoOf[T any](s *Symbol, key MemoKey) *Memo[T] { return SlotOf[Memo[T]](s, key) }

// SlotOf returns what a symbol caches for a key, which starts as the zero value.
func SlotOf[T any](s *Symbol, key MemoKey) *T {
	// Most symbols are never asked about, and get no slots.
	slots := s.memos.Load()
	for ; slots == nil; slots = s.memos.Load() {
		s.memos.CompareAndSwap(nil, new([memoKeys]atomic.Value))
	}
	slot := &slots[key]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new(T))
	}
	return slot.Load().(*T)
}

// MemoKey names what is cached for a symbol.
type MemoKey int

// The results cached for each symbol.
const (
	CalleesMemo MemoKey = iota
	TraitsMemo
	CheckerMemo
	TraceMemo
	OutlineTraceMemo
	RelevanceMemo
	ConstancyMemo
	QualifiersMemo
	CallersMemo
	TensorWordsMemo
	LaunchesMemo
	OutcomeMemo
	FixedOutcomeMemo
	LeavesErrorMemo
	LetsPassMemo
	AncestryMemo
	NoExceptionMemo
	LabelsMemo
	LocalsMemo
	UncheckedMemo
	UnseenCheckersMemo
	CallsUnseenMemo
	HidesBarrierMemo
	StreamUseMemo
	MentionsStreamMemo
	MixesDialectsMemo
	BorrowsMemo
	memoKeys
)

// Shared returns the cache for something that is worked out once for the project. The key must be comparable.
func (r *Reader) Shared(key any) *Memo[any] {
	memo, _ := r.index.shared.LoadOrStore(key, new(Memo[any]))
	return memo.(*Memo[any])
}
