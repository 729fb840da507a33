package analysis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
	"cuda-lsp/quickfix"
)

var wantMarker = regexp.MustCompile(`\bWANT(?: (error|warning|hint))?`)

// These need several files or rules, and are covered by the projects in testdata.
var testedInProjects = []string{"thrust-error-across-units", "unused-suppression"}

func ruleFixture(t testing.TB, id string) (name string, files map[string]string) {
	name = strings.ReplaceAll(id, "-", "_") + ".cu"
	return name, map[string]string{
		name:         readFile(t, filepath.Join(testdata, "rules", name)),
		"common.cuh": readFile(t, filepath.Join(testdata, "rules", "common.cuh")),
	}
}

func TestRuleFixtures(t *testing.T) {
	for _, rule := range analysis.Rules() {
		if slices.Contains(testedInProjects, rule.ID) {
			continue
		}
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			name, files := ruleFixture(t, rule.ID)
			p := newProject(files, analysis.Options{Rules: []string{rule.ID}})
			p.wantNothingSkipped(t)
			var want, got []string
			for i, line := range strings.Split(files[name], "\n") {
				for _, match := range wantMarker.FindAllStringSubmatch(line, -1) {
					severity := match[1]
					if severity == "" {
						severity = rule.Severity.String()
					}
					want = append(want, fmt.Sprintf("%s:%d: %s", name, i+1, severity))
				}
			}
			findings := p.Findings(p.paths)
			for _, f := range findings {
				got = append(got, fmt.Sprintf("%s:%d: %s", f.Path, p.line(f.Location), f.Severity))
			}
			if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
				t.Fatalf("findings (-want +got):\n%s", diff)
			}
			messages := strings.Join(p.describe(findings), "\n") + "\n"
			if applied := p.fixAll(t, quickfix.Policy{Unsafe: true}).Applied; applied > 0 != rule.Fixable {
				t.Errorf("applied %d fixes, but Fixable is %v", applied, rule.Fixable)
			}
			wantGolden(t, filepath.Join(testdata, "rules", strings.TrimSuffix(name, "cu")+"golden"), messages+diffOf(name, files[name], p.File(name).Text))
			t.Run("compiles", func(t *testing.T) { wantCompiles(t, p.texts()) })
		})
	}
}

var bugMarker = regexp.MustCompile(`// BUG: (\S+)`)

func caseFiles(t testing.TB, path string) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(path, "*"))
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		paths = []string{path}
	}
	files := map[string]string{}
	for _, path := range paths {
		files[filepath.Base(path)] = readFile(t, path)
	}
	return files
}

func allCases(t testing.TB) []string {
	paths, err := filepath.Glob(filepath.Join(testdata, "cases", "[0-9]*"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases", err)
	}
	return paths
}

func TestBugCasesAreFoundAndTwinsAreQuiet(t *testing.T) {
	for _, path := range allCases(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			files := caseFiles(t, path)
			p := newProject(files, analysis.Options{})
			p.wantNothingSkipped(t)
			findings := p.Findings(p.paths)
			if strings.HasSuffix(path, ".fixed.cu") {
				if slices.ContainsFunc(findings, func(f diag.Diagnostic) bool { return f.Severity > diag.Hint }) {
					t.Errorf("the twin is not quiet: %v", p.describe(findings))
				}
				return
			}
			found := slices.ContainsFunc(findings, func(f diag.Diagnostic) bool {
				marks := func(at diag.Location) bool {
					file := p.File(at.Path)
					match := bugMarker.FindStringSubmatch(file.Slice(file.Line(p.line(at) - 1)))
					return match != nil && match[1] == f.Rule
				}
				return marks(f.Location) || slices.ContainsFunc(f.Related, func(r diag.Related) bool { return marks(r.Location) })
			})
			if !found {
				t.Fatalf("the bug is not found: %v", p.describe(findings))
			}
			if p.fixAll(t, quickfix.Policy{Sync: true, Unsafe: true}).Applied > 0 {
				t.Run("compiles", func(t *testing.T) { wantCompiles(t, p.texts()) })
			}
		})
	}
}
