package config

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/testtools"
)

var schemaPath = filepath.Join(testtools.Root(), "vscode-extension", "schemas", "cuda-lsp.schema.json")

type schemaNode struct {
	Properties, Definitions map[string]schemaNode
	Enum                    []any
}

func TestSchemaAndManualListEveryKey(t *testing.T) {
	var schema schemaNode
	if err := json.Unmarshal([]byte(testtools.Read(t, schemaPath)), &schema); err != nil {
		t.Fatal(err)
	}
	run := schema.Properties["run"].Properties
	described := slices.Collect(maps.Keys(schema.Properties))
	for key := range run {
		described = append(described, "run."+key)
	}
	known := append(slices.Collect(maps.Keys(keys(&Settings{}, ""))), "run", "severity")
	var rules []string
	for _, rule := range analysis.Rules() {
		rules = append(rules, rule.ID)
	}
	choices := func(node schemaNode) (names []string) {
		for _, choice := range node.Enum {
			names = append(names, choice.(string))
		}
		return names
	}
	for what, lists := range map[string][2][]string{
		"keys":        {known, described},
		"rules":       {rules, choices(schema.Definitions["rule"])},
		"profile":     {profiles, choices(schema.Properties["profile"])},
		"macro-style": {macroStyles, choices(schema.Properties["macro-style"])},
		"sanitize":    {SanitizeModes, choices(run["sanitize"])},
	} {
		if diff := cmp.Diff(slices.Sorted(slices.Values(lists[0])), slices.Sorted(slices.Values(lists[1]))); diff != "" {
			t.Errorf("%s (-code +schema):\n%s", what, diff)
		}
	}
	manual := testtools.Read(t, filepath.Join(testtools.Root(), "docs", "configuration.md"))
	for _, key := range known {
		if name := strings.TrimPrefix(key, "run."); key != "run" && !strings.Contains(manual, "| `"+name+"` |") {
			t.Errorf("docs/configuration.md has no row for %s", key)
		}
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		everyKey: true, `severity.unchecked-call = "hint"`: true, `run.launcher = ["srun"]`: true, `run.timeout = "1m30s"`: true,
		`selct = []`: false, `run.timeout = 0`: false, `run.timeout = "9"`: false, `select = ["nonsense"]`: false,
		`severity.ALL = "hint"`: false, `severity.unchecked-call = "off"`: false, `checker = "a b"`: false, `baseline = ""`: false,
	} {
		var document map[string]any
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, parseError := Parse(projectFile, []byte(text))
		if schemaError := schema.Validate(document); (parseError == nil) != valid || (schemaError == nil) != valid {
			t.Errorf("%s:\nparser: %v\nschema: %v", text, parseError, schemaError)
		}
	}
}
