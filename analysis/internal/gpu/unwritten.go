package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Unwritten is a read of shared memory past all that the threads of a launch write.
type Unwritten struct {
	Launch *program.Binding
	// Threads is the size of the block, Written how many elements lie before the end of the writes, and At the one that is read.
	Threads, Written, At int64
}

// PastWrites finds a launch whose block is too small for its writes to come as far as a read. With byFirst, thread 0 must make that read.
func (k *Kernel) PastWrites(read *trace.Event, writes []*trace.Event, byFirst bool) (Unwritten, bool) {
	const about = "can it read past all that is written"
	for _, from := range k.starts() {
		if from.launch == nil {
			continue
		}
		s := k.sceneOf(from, forBounds)
		threads, isKnown := s.threadCount().Int()
		v := s.thread(0).anywhere(read)
		at := v.extentOf(read)
		size, isSized := at.size.Int()
		if !isKnown || !isSized || size == 0 {
			continue
		}
		last := s.lastThreadsOffset(writes)
		given := slices.Concat(v.reaches(read.Path), v.staysInside(read, at))
		if byFirst {
			given = append(given, s.Not(v.rank()))
		}
		fault := s.Binary(">", at.offset, s.number(last))
		answer := s.answered(s.ask(question{given: given, fault: fault, sampled: append(slices.Clip(given), fault)}), about, read)
		if answer.Verdict == solve.Witnessed && s.stayWithin(writes, last+size) {
			return Unwritten{from.launch, threads, last/size + 1, witness{s, answer.Witness}.of(at.offset) / size}, true
		}
	}
	return Unwritten{}, false
}

// lastThreadsOffset guesses how far some accesses go: as far as the block's last thread takes one of them.
func (s *scene) lastThreadsOffset(accesses []*trace.Event) (last int64) {
	for _, access := range accesses {
		offset := s.thread(0).anywhere(access).value(access.Args[0])
		w := witness{s, symbolic.Assignment{}}
		for _, symbol := range s.symbolsOf(offset) {
			if s.roleOf[symbol] == threadIndex {
				w.values[symbol] = symbol.Range.Max
			}
		}
		last = max(last, w.of(offset))
	}
	return last
}

// stayWithin reports whether the accesses are proved to end within so many bytes.
func (s *scene) stayWithin(accesses []*trace.Event, bytes int64) bool {
	return !slices.ContainsFunc(accesses, func(access *trace.Event) bool {
		v := s.thread(0).anywhere(access)
		at := v.extentOf(access)
		q := question{given: v.reaches(access.Path), fault: s.Binary(">", s.Binary("+", at.offset, at.size), s.number(bytes))}
		return s.answered(s.ask(q), "can it go further than the last thread's", access).Verdict != solve.Proved
	})
}
