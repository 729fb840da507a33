package quickfix

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

var (
	errNotMended = errors.New("the finding would remain")
	errUnparsed  = errors.New("the result could not be checked")
)

// shift takes places in a text to where they are after some edits.
type shift struct {
	edits []Edit
	// growth[i] is how much longer the first i edits make the text.
	growth []int
}

func newShift(edits []Edit) shift {
	growth := make([]int, len(edits)+1)
	for i, e := range edits {
		growth[i+1] = growth[i] + len(e.Text) - (e.Span.End - e.Span.Start)
	}
	return shift{edits, growth}
}

// span returns the new place of a span. It takes in all of an edit that replaces part of it, but no insertion at its ends.
func (s shift) span(old source.Span) source.Span {
	first := sort.Search(len(s.edits), func(i int) bool { return s.edits[i].Span.End > old.Start })
	past := max(first, sort.Search(len(s.edits), func(i int) bool { return s.edits[i].Span.Start >= old.End }))
	if first < past {
		old = source.Span{Start: min(old.Start, s.edits[first].Span.Start), End: max(old.End, s.edits[past-1].Span.End)}
	}
	return source.Span{Start: old.Start + s.growth[first], End: old.End + s.growth[past]}
}

func overlap(a, b source.Span) bool { return a.Start == b.Start || a.Start < b.End && b.Start < a.End }

// findingKey tells the findings of one text apart.
type findingKey struct {
	diag.Location
	rule, message string
}

func keyOf(finding diag.Diagnostic) findingKey {
	return findingKey{finding.Location, finding.Rule, finding.Message}
}

// verdict is what is wrong with a file after some fixes.
type verdict struct {
	// unmended are the findings that their fixes left as they were.
	unmended map[findingKey]bool
	// harm is something new, which any of the fixes may have brought.
	harm error
}

func (v verdict) err() error {
	if v.harm == nil && len(v.unmended) > 0 {
		return errNotMended
	}
	return v.harm
}

// earlier is a finding from before the edits, which one from after them may turn out to be.
type earlier struct {
	*diag.Diagnostic
	moved        source.Span
	fixed, taken bool
}

// judge compares a file before and after the edits that were to mend the fixed findings.
func judge(before, after Inspection, edits []Edit, fixed map[findingKey]bool) verdict {
	if len(after.Skipped) > len(before.Skipped) {
		return verdict{harm: errUnparsed}
	}
	v := verdict{unmended: map[findingKey]bool{}}
	moved := newShift(edits)
	byRule := map[string][]*earlier{}
	var mended []*earlier
	for i, finding := range before.All {
		old := &earlier{Diagnostic: &before.All[i], moved: moved.span(finding.Span), fixed: fixed[keyOf(finding)]}
		if byRule[finding.Rule] = append(byRule[finding.Rule], old); old.fixed {
			mended = append(mended, old)
		}
	}
	unknown := slices.Clone(after.All)
	// A message may change, as when it names a line, but where findings share a place it tells which is which.
	for _, pass := range []struct{ fixed, sameMessage bool }{{false, true}, {true, true}, {false, false}, {true, false}} {
		unknown = slices.DeleteFunc(unknown, func(finding diag.Diagnostic) bool {
			i := slices.IndexFunc(byRule[finding.Rule], func(old *earlier) bool {
				return !old.taken && old.fixed == pass.fixed && overlap(old.moved, finding.Span) && (!pass.sameMessage || old.Message == finding.Message)
			})
			if i < 0 {
				return false
			}
			old := byRule[finding.Rule][i]
			if old.taken = true; old.fixed && !isLesser(finding, *old.Diagnostic) {
				v.unmended[keyOf(*old.Diagnostic)] = true
			}
			return true
		})
	}
	isNew := func(finding diag.Diagnostic) bool {
		isFault := finding.Severity >= diag.Warning && !finding.Strict
		return isFault && !slices.ContainsFunc(mended, func(old *earlier) bool { return old.hid(finding) })
	}
	if i := slices.IndexFunc(unknown, isNew); i >= 0 {
		v.harm = fmt.Errorf("it would bring a new finding of %s: %s", unknown[i].Rule, unknown[i].Message)
	}
	return v
}

// hid reports whether a finding is a lesser fault of the same code, which mending this one has only uncovered:
// an allocation cannot leak until it works.
func (e *earlier) hid(finding diag.Diagnostic) bool {
	isHere := func(related diag.Related) bool { return related.Path == e.Path && overlap(related.Span, e.moved) }
	return finding.Severity < e.Severity && (overlap(finding.Span, e.moved) || slices.ContainsFunc(finding.Related, isHere))
}

func isLesser(now, was diag.Diagnostic) bool {
	return now.Severity < was.Severity || now.Strict && !was.Strict
}
