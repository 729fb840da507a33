package quickfix

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// Policy says which fixes may be applied without asking. The zero value allows safe fixes.
type Policy struct {
	// Sync prefers the fix that also synchronizes, wherever one is offered.
	Sync bool
	// Unsafe allows fixes that change behaviour.
	Unsafe bool
}

// Choose returns the fix that the policy applies to a finding.
func (p Policy) Choose(finding diag.Diagnostic) (diag.Fix, bool) {
	i := slices.IndexFunc(finding.Fixes, func(fix diag.Fix) bool { return p.Sync && fix.Synchronizes })
	if i < 0 {
		i = slices.IndexFunc(finding.Fixes, func(fix diag.Fix) bool { return !fix.Synchronizes && (fix.Safe || p.Unsafe) })
	}
	if i < 0 {
		return diag.Fix{}, false
	}
	return finding.Fixes[i], true
}

// Target is what Converge works on.
type Target interface {
	// File returns the current text of any file that a fix may touch.
	File(path string) *source.File
	// Findings checks the current text of the files.
	Findings(paths []string) []diag.Diagnostic
	// Update replaces a file's text in memory.
	Update(path, text string)
	// Writable reports whether fixes may touch a file.
	Writable(path string) bool
}

// Creator is a Target in which fixes may create files. In any other, such a fix is not applied.
type Creator interface {
	Target
	// CanCreate reports why a file that the target lacks may not be created.
	CanCreate(path string) error
	// Create adds a file in memory. The includes that name it must be resolved by the next check.
	Create(path, text string)
	// Remove undoes Create.
	Remove(path string)
}

// ErrNotWritable is the reason for a file that Writable rules out, or that the target cannot create.
var ErrNotWritable = errors.New("fixes may not touch it")

// Obstacle is a file that stands in the way of fixes.
type Obstacle struct {
	Path string
	// Create tells that the fixes would create the file.
	Create bool
	Err    error
	Fixes  int
}

// Outcome is the result of Converge.
type Outcome struct {
	// Originals holds the first text of each changed file; the target has the last.
	Originals map[string]*source.File
	// Created lists the new files, sorted. They are not among the Originals.
	Created []string
	Applied int
	// HeldBack counts the remaining findings whose fixes the policy does not allow.
	HeldBack int
	// Obstacles are the files, sorted, that kept fixes of the remaining findings from being applied.
	Obstacles []Obstacle
	Remaining []diag.Diagnostic
}

// maxRounds is far more than fixes need; it only keeps a faulty one from running for ever.
const maxRounds = 50

// Converge applies fixes to the findings in paths until nothing changes.
func Converge(target Target, paths []string, policy Policy) Outcome {
	outcome := Outcome{Originals: map[string]*source.File{}}
	unsettled := paths
	for round := 0; ; round++ {
		outcome.Remaining = target.Findings(unsettled)
		var fixes []diag.Fix
		fixable := map[string]bool{}
		outcome.HeldBack, outcome.Obstacles = 0, nil
		for _, finding := range outcome.Remaining {
			fix, allowed := policy.Choose(finding)
			if !allowed {
				outcome.HeldBack += min(1, len(finding.Fixes))
			} else if obstacle, blocked := obstacleTo(target, fix); blocked {
				outcome.count(obstacle)
			} else {
				fixes, fixable[finding.Path] = append(fixes, fix), true
			}
		}
		edits, applied := Edits(target.File, headersFirst(fixes)...)
		if len(edits) == 0 || round >= maxRounds {
			if len(unsettled) == len(paths) {
				slices.Sort(outcome.Created)
				return outcome
			}
			unsettled = paths
			continue
		}
		outcome.Applied += applied
		for _, path := range slices.Sorted(maps.Keys(edits)) {
			if target.File(path) == nil {
				target.(Creator).Create(path, Apply("", edits[path]))
				outcome.Created = append(outcome.Created, path)
				fixable[path], edits[path] = true, nil
			}
		}
		for _, path := range slices.Sorted(maps.Keys(edits)) {
			file := target.File(path)
			if outcome.Originals[path] == nil && !slices.Contains(outcome.Created, path) {
				outcome.Originals[path] = file
			}
			target.Update(path, Apply(file.Text, edits[path]))
		}
		// In a large project few files have fixes. The others are checked again once those have settled.
		unsettled = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !fixable[path] && edits[path] == nil })
	}
}

func obstacleTo(target Target, fix diag.Fix) (obstacle Obstacle, blocked bool) {
	for _, intent := range fix.Intents {
		obstacle = Obstacle{Path: intent.Path, Create: intent.Action == diag.Create}
		if creator, ok := target.(Creator); ok && obstacle.Create {
			obstacle.Err = creator.CanCreate(intent.Path)
		} else if obstacle.Create || !target.Writable(intent.Path) {
			obstacle.Err = ErrNotWritable
		}
		if obstacle.Err != nil {
			return obstacle, true
		}
	}
	return Obstacle{}, false
}

func (o *Outcome) count(obstacle Obstacle) {
	i, known := slices.BinarySearchFunc(o.Obstacles, obstacle, func(a, b Obstacle) int { return strings.Compare(a.Path, b.Path) })
	if !known {
		o.Obstacles = slices.Insert(o.Obstacles, i, obstacle)
	}
	o.Obstacles[i].Fixes++
}

// headersFirst puts off the fixes of source files while a header is getting a checker, which they can then use.
func headersFirst(fixes []diag.Fix) []diag.Fix {
	inHeader := func(intent diag.Intent) bool { return source.KindOf(intent.Path).IsHeader() }
	if !slices.ContainsFunc(fixes, func(fix diag.Fix) bool {
		return slices.ContainsFunc(fix.Intents, func(intent diag.Intent) bool { return intent.Action == diag.Declare && inHeader(intent) })
	}) {
		return fixes
	}
	return slices.DeleteFunc(fixes, func(fix diag.Fix) bool { return !slices.ContainsFunc(fix.Intents, inHeader) })
}
