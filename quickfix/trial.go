package quickfix

import (
	"errors"
	"maps"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

var errStale = errors.New("it does not fit the text")

// Verify tries a fix on the target, and leaves that as it was. It reports why the fix must not be offered: the result
// does not parse, the finding remains and is no lesser, or an error or warning is new. It looks at the finding's
// file and at those that the fix touches. A file that cannot be created gives an *Obstacle.
func Verify(target Target, finding diag.Diagnostic, fix diag.Fix) error {
	for _, intent := range fix.Intents {
		if obstacle := obstacleTo(target, intent); obstacle != nil && obstacle.Create {
			return obstacle
		}
	}
	t := newTrial(target, []*candidate{{finding: finding, fix: fix}}, nil)
	if len(t.candidates) == 0 {
		return errStale
	}
	defer t.apply(nil, t.paths)
	edits := t.apply(t.candidates, t.paths)
	after := inspect(target, t.paths, false)
	for _, path := range t.paths {
		if err := t.judge(path, after[path], edits).err(); err != nil {
			return err
		}
	}
	return nil
}

// candidate is a fix on trial.
type candidate struct {
	finding diag.Diagnostic
	fix     diag.Fix
	// order is its place among the others. Of two declarations, that of the earlier is written first.
	order int
	// rejected is why it failed; while the search for a culprit lasts, it also marks the suspects that sit out.
	rejected error
}

func (c *candidate) paths() []string {
	paths := []string{c.finding.Path}
	for _, intent := range c.fix.Intents {
		if !slices.Contains(paths, intent.Path) {
			paths = append(paths, intent.Path)
		}
	}
	return paths
}

// trial applies fixes that do not collide, any of which can be taken back.
type trial struct {
	target     Target
	candidates []*candidate
	// paths are the files that the candidates concern, sorted, and byPath has the candidates of each.
	paths  []string
	byPath map[string][]*candidate
	// base and before are those files without the fixes. One that is yet to be created is nil.
	base   map[string]*source.File
	before map[string]Inspection
}

// newTrial changes nothing yet. known has inspections of the present text, which it need not make again.
func newTrial(target Target, offered []*candidate, known map[string]Inspection) *trial {
	t := &trial{target: target, byPath: map[string][]*candidate{}, base: map[string]*source.File{}, before: map[string]Inspection{}}
	together := newBatch(target.File)
	for _, c := range offered {
		if together.add(c.fix) {
			c.order, t.candidates = len(t.candidates), append(t.candidates, c)
			for _, path := range c.paths() {
				t.byPath[path] = append(t.byPath[path], c)
			}
		}
	}
	t.paths = slices.Sorted(maps.Keys(t.byPath))
	var unknown []string
	for _, path := range t.paths {
		t.base[path] = target.File(path)
		if inspection, ok := known[path]; ok {
			t.before[path] = inspection
		} else if t.base[path] != nil {
			unknown = append(unknown, path)
		}
	}
	if len(unknown) > 0 {
		maps.Copy(t.before, inspect(target, unknown, false))
	}
	return t
}

// apply gives each of paths its base text, with the fixes of those candidates that are not rejected.
func (t *trial) apply(candidates []*candidate, paths []string) map[string][]Edit {
	together := newBatch(func(path string) *source.File { return t.base[path] })
	for _, c := range candidates {
		if c.rejected == nil {
			together.add(c.fix)
		}
	}
	edits := together.edits()
	// New files go first, so that a target can resolve the includes of each file as it is updated.
	for _, path := range paths {
		if t.base[path] != nil {
			continue
		}
		if needed, present := edits[path] != nil, t.target.File(path) != nil; needed && !present {
			t.target.(Creator).Create(path, Apply("", edits[path]))
		} else if present && !needed {
			t.target.(Creator).Remove(path)
		} else if present {
			t.update(path, Apply("", edits[path]))
		}
	}
	for _, path := range paths {
		if base := t.base[path]; base != nil {
			t.update(path, Apply(base.Text, edits[path]))
		}
	}
	return edits
}

func (t *trial) update(path, text string) {
	if t.target.File(path).Text != text {
		t.target.Update(path, text)
	}
}

func (t *trial) judge(path string, after Inspection, edits map[string][]Edit) verdict {
	fixed := map[findingKey]bool{}
	for _, c := range t.byPath[path] {
		if c.rejected == nil {
			fixed[keyOf(c.finding)] = true
		}
	}
	return judge(t.before[path], after, edits[path], fixed)
}

// run leaves the target with the fixes that pass, and rejects the others. It returns their edits, and
// the inspections of the result: those of the trial's files, and of also.
func (t *trial) run(also []string) (map[string][]Edit, map[string]Inspection) {
	watched := slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.paths, also))))
	for {
		edits := t.apply(t.candidates, t.paths)
		after := inspect(t.target, slices.DeleteFunc(slices.Clone(watched), func(path string) bool { return t.target.File(path) == nil }), true)
		failed := map[string]verdict{}
		for _, path := range t.paths {
			if v := t.judge(path, after[path], edits); v.err() != nil {
				failed[path] = v
			}
		}
		tried := len(standing(t.candidates))
		for _, path := range slices.Sorted(maps.Keys(failed)) {
			t.blame(path, failed[path])
		}
		if len(standing(t.candidates)) == tried {
			return edits, after
		}
	}
}

func standing(candidates []*candidate) []*candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.rejected != nil })
}

var errSittingOut = errors.New("it has not been tried")

// blame rejects the candidates that made a file fail. It admits them by halves, until those that do harm stand alone.
func (t *trial) blame(path string, v verdict) {
	suspects := standing(t.byPath[path])
	if v.harm == nil {
		for _, c := range suspects {
			if v.unmended[keyOf(c.finding)] {
				c.rejected = errNotMended
			}
		}
		return
	}
	paths, involved := t.reach(suspects)
	check := func() (Inspection, map[string][]Edit) {
		edits := t.apply(involved, paths)
		if t.target.File(path) == nil {
			return Inspection{}, nil
		}
		return inspect(t.target, []string{path}, false)[path], edits
	}
	// What the fixes of other files bring about here is not these fixes' doing.
	mark(suspects, errSittingOut)
	t.before[path], _ = check()

	var admit func(group []*candidate)
	admit = func(group []*candidate) {
		mark(group, nil)
		after, edits := check()
		if err := t.judge(path, after, edits).err(); err != nil {
			if mark(group, err); len(group) > 1 {
				admit(group[:len(group)/2])
				admit(group[len(group)/2:])
			}
		}
	}
	admit(suspects)
	t.apply(involved, paths)
}

func mark(candidates []*candidate, rejected error) {
	for _, c := range candidates {
		c.rejected = rejected
	}
}

// reach returns the files that some candidates concern, and all the candidates that have a say in those.
func (t *trial) reach(candidates []*candidate) (paths []string, involved []*candidate) {
	for _, c := range candidates {
		paths = append(paths, c.paths()...)
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for _, path := range paths {
		involved = append(involved, t.byPath[path]...)
	}
	slices.SortFunc(involved, func(a, b *candidate) int { return a.order - b.order })
	return paths, slices.Compact(involved)
}
