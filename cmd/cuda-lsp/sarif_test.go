//go:build unix

package main

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/testtools"
)

// sarifSchema compiles the OASIS schema, which go-sarif holds as a private string. Its own validation would
// not do, as that sees a document only after unknown members are dropped and defaults are filled in.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	dir := strings.TrimSpace(runIn(t, ".", "go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").stdout)
	text := testtools.Read(t, filepath.Join(dir, "schema.go"))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text[strings.Index(text, "`")+1 : strings.LastIndex(text, "`")]))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	mustAll(t, err, compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	mustAll(t, err)
	return schema
}

func TestSARIF(t *testing.T) {
	schema := sarifSchema(t)
	const name = "my code/50% #1.cu"
	text := testtools.Read(t, filepath.Join(testtools.Root(), "kernels", "vector_add_unchecked.cu"))
	dir := testtools.Tree(t, map[string]string{name: text, "binary.cu": "\x00\x01", "clean/a.cu": ""})
	check := func(args ...string) *sarif.Run {
		output := runIn(t, dir, append([]string{testtools.Binary(t), "check", "--format", "sarif"}, args...)...).stdout
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(output))
		mustAll(t, err, schema.Validate(document))
		log, err := sarif.FromString(output)
		mustAll(t, err)
		return log.Runs[0]
	}
	fingerprints := func(run *sarif.Run) (all []string) {
		for _, result := range run.Results {
			all = append(all, result.PartialFingerprints["cudaLsp/v1"])
		}
		slices.Sort(all)
		return slices.Compact(all)
	}

	if run := check("clean"); len(run.Results) != 0 {
		t.Errorf("results for a clean file: %v", run.Results)
	}
	run := check()
	guard := run.Results[0]
	path, err := url.PathUnescape(*guard.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	if rule := run.Tool.Driver.Rules[guard.RuleIndex]; err != nil || path != name || *rule.ID != "missing-bounds-guard" || *rule.Help.Markdown == "" {
		t.Errorf("the first result is %s in %s: %v", *rule.ID, path, err)
	}
	if len(guard.RelatedLocations) == 0 || len(run.Invocations[0].ToolExecutionNotifications) != 1 || len(fingerprints(run)) != len(run.Results) {
		t.Error("a related place, the skipped file or a fingerprint is missing")
	}

	// The fix does what it says, and the other findings keep their fingerprints as their lines move.
	file := source.NewFile(name, text)
	for _, replacement := range slices.Backward(guard.Fixes[0].ArtifactChanges[0].Replacements) {
		offset := func(line, column *int) int {
			return file.Offset(source.Position{Line: *line - 1, Column: *column - 1}, source.Runes)
		}
		region := replacement.DeletedRegion
		text = text[:offset(region.StartLine, region.StartColumn)] + *replacement.InsertedContent.Text + text[offset(region.EndLine, region.EndColumn):]
	}
	testtools.Write(t, filepath.Join(dir, name), text)
	run.Results = run.Results[1:]
	if got, want := fingerprints(check()), fingerprints(run); !slices.Equal(got, want) {
		t.Errorf("after the fix: %q, want %q", got, want)
	}
}
