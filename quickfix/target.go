package quickfix

import (
	"errors"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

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

// Inspector is a Target that can tell more than its findings. In any other, fixes are judged by those alone.
type Inspector interface {
	Target
	// Inspect checks the current text of the files, and returns their inspections in the same order.
	// Without withFindings it need fill in only All and Skipped, which spares it working out fixes.
	Inspect(paths []string, withFindings bool) []Inspection
}

// Inspection is what a check tells of one file.
type Inspection struct {
	// Findings are those of Target.Findings.
	Findings []diag.Diagnostic
	// All adds those that a baseline or a profile hides, and has the severities that the rules gave.
	All     []diag.Diagnostic
	Skipped []diag.Skipped
}

func inspect(target Target, paths []string, withFindings bool) map[string]Inspection {
	byPath := make(map[string]Inspection, len(paths))
	if inspector, ok := target.(Inspector); ok {
		for i, inspection := range inspector.Inspect(paths, withFindings) {
			byPath[paths[i]] = inspection
		}
		return byPath
	}
	for _, path := range paths {
		byPath[path] = Inspection{}
	}
	for _, finding := range target.Findings(paths) {
		findings := append(byPath[finding.Path].Findings, finding)
		byPath[finding.Path] = Inspection{Findings: findings, All: findings}
	}
	return byPath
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

func (o *Obstacle) Error() string {
	if o.Create {
		return "cannot create " + o.Path + ": " + o.Err.Error()
	}
	return "cannot change " + o.Path + ": " + o.Err.Error()
}

// obstacleTo returns what keeps an intent from being carried out, or nil.
func obstacleTo(target Target, intent diag.Intent) *Obstacle {
	obstacle := Obstacle{Path: intent.Path, Create: intent.Action == diag.Create}
	if creator, ok := target.(Creator); ok && obstacle.Create {
		obstacle.Err = creator.CanCreate(intent.Path)
	} else if obstacle.Create || !target.Writable(intent.Path) {
		obstacle.Err = ErrNotWritable
	}
	if obstacle.Err == nil {
		return nil
	}
	return &obstacle
}
