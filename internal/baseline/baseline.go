// Package baseline records the findings that a project has accepted, so that only new ones count.
package baseline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

const formatVersion = 1

// identity names a finding without its position.
type identity struct {
	Rule     string `json:"rule"`
	Function string `json:"function"`
	Code     string `json:"code"`
}

type entry struct {
	Path string `json:"path"`
	identity
	Count int `json:"count"`
}

// Fingerprint digests the code of a finding, from its start to the end of its statement.
// It stays the same when that code moves or is formatted anew.
func Fingerprint(file *source.File, finding diag.Diagnostic) string {
	const longestTail = 400
	start, end := finding.Span.Start, finding.Span.End
	from := max(start, end-1)
	if length := strings.IndexAny(file.Text[from:min(from+longestTail, len(file.Text))], ";{}"); length >= 0 {
		end = from + length
	}
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(file.Text[start:end]), "")))
	return hex.EncodeToString(sum[:8])
}

func identify(file *source.File, finding diag.Diagnostic) identity {
	return identity{finding.Rule, finding.Function, Fingerprint(file, finding)}
}

// Encode returns the text of a baseline file that will stand in dir, one finding a line.
func Encode(dir string, findings []diag.Diagnostic, files func(path string) *source.File) ([]byte, error) {
	counts := map[entry]int{}
	for _, finding := range findings {
		path, err := filepath.Rel(dir, finding.Path)
		if err != nil {
			return nil, err
		}
		counts[entry{Path: filepath.ToSlash(path), identity: identify(files(finding.Path), finding)}]++
	}
	var lines [][]byte
	for entry, count := range counts {
		entry.Count = count
		line, err := json.Marshal(entry)
		if err != nil {
			return nil, err
		}
		lines = append(lines, append([]byte("\n    "), line...))
	}
	slices.SortFunc(lines, bytes.Compare)
	return fmt.Appendf(nil, "{\n  \"version\": %d,\n  \"findings\": [%s\n  ]\n}\n", formatVersion, bytes.Join(lines, []byte(","))), nil
}

// Baseline is a set of accepted findings.
type Baseline struct {
	byPath map[string]map[identity]int
	paths  map[identity][]string
}

// Decode reads the text of a baseline file that stands in dir.
func Decode(dir, text string) (*Baseline, error) {
	var stored struct {
		Version  int      `json:"version"`
		Findings *[]entry `json:"findings"`
	}
	err := json.Unmarshal([]byte(strings.TrimPrefix(text, source.BOM)), &stored)
	switch {
	case stored.Version > formatVersion:
		return nil, fmt.Errorf("it has format version %d, and this cuda-lsp reads version %d", stored.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("not a baseline file: %w", err)
	case stored.Version != formatVersion || stored.Findings == nil:
		return nil, fmt.Errorf("not a baseline file: it needs %q and %q", "version", "findings")
	}
	b := &Baseline{map[string]map[identity]int{}, map[identity][]string{}}
	for _, entry := range *stored.Findings {
		path := filepath.Join(dir, entry.Path)
		if b.byPath[path] == nil {
			b.byPath[path] = map[identity]int{}
		}
		b.byPath[path][entry.identity] += cmp.Or(entry.Count, 1)
		b.paths[entry.identity] = append(b.paths[entry.identity], path)
	}
	return b, nil
}

// Current returns a file and all its present findings. It returns no findings for a file that is gone,
// and false when it cannot tell.
type Current func(path string) (*source.File, []diag.Diagnostic, bool)

// Filter returns those findings of one file that are new. A finding is old if it is still where it was
// recorded, has moved to another function of its file, or has moved with its function from another file.
func (b *Baseline) Filter(file *source.File, findings []diag.Diagnostic, current Current) []diag.Diagnostic {
	identities := make([]identity, len(findings))
	old := make([]bool, len(findings))
	seen := map[identity]int{}
	recorded := b.byPath[file.Path]
	for i, finding := range findings {
		identities[i] = identify(file, finding)
		seen[identities[i]]++
		old[i] = seen[identities[i]] <= recorded[identities[i]]
	}
	leftFunction := map[identity]int{}
	for id, count := range recorded {
		leftFunction[identity{Rule: id.Rule, Code: id.Code}] += max(0, count-seen[id])
	}
	arrived := map[identity]int{}
	var fresh []diag.Diagnostic
	for i, id := range identities {
		if old[i] {
			continue
		}
		if anywhere := (identity{Rule: id.Rule, Code: id.Code}); leftFunction[anywhere] > 0 {
			leftFunction[anywhere]--
			continue
		}
		if _, counted := arrived[id]; !counted {
			arrived[id] = b.leftOtherFiles(id, file.Path, current)
		}
		if arrived[id]--; arrived[id] < 0 {
			fresh = append(fresh, findings[i])
		}
	}
	return fresh
}

// leftOtherFiles counts the findings with an identity that are no longer in the files that recorded them.
func (b *Baseline) leftOtherFiles(id identity, except string, current Current) (left int) {
	for _, path := range b.paths[id] {
		if path == except {
			continue
		}
		file, findings, known := current(path)
		if !known {
			continue
		}
		missing := b.byPath[path][id]
		for _, finding := range findings {
			if finding.Rule == id.Rule && Fingerprint(file, finding) == id.Code && finding.Function == id.Function {
				missing--
			}
		}
		left += max(0, missing)
	}
	return left
}
