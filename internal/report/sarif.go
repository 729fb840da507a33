package report

import (
	"bufio"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
	"cuda-lsp/quickfix"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	sarifRoot   = "%SRCROOT%"
)

type object = map[string]any

func sarifText(text string) object { return object{"text": text} }

func (r Report) writeSARIF(out *bufio.Writer) error {
	var rules []object
	ruleIndex := map[string]int{}
	for i, rule := range analysis.Rules() {
		ruleIndex[rule.ID] = i
		rules = append(rules, object{
			"id":                   rule.ID,
			"shortDescription":     sarifText(rule.Summary),
			"fullDescription":      sarifText(rule.Summary),
			"help":                 object{"text": rule.Page, "markdown": rule.Page},
			"defaultConfiguration": object{"level": levels[rule.Severity], "enabled": rule.Default},
		})
	}
	notifications := []object{}
	for _, skipped := range r.Skipped {
		notifications = append(notifications, object{
			"level":     "warning",
			"message":   sarifText("Skipped: " + skipped.Reason),
			"locations": []object{{"physicalLocation": object{"artifactLocation": r.sarifArtifact(skipped.Path)}}},
		})
	}
	if note := r.headersNote(); note != "" {
		notifications = append(notifications, object{"level": "note", "message": sarifText(strings.TrimSpace(note))})
	}

	s := jsonStream{out: out}
	s.text("{\"$schema\": %q, \"version\": \"2.1.0\", \"runs\": [{\n  \"tool\": {\"driver\": ", sarifSchema)
	s.text("{\"name\": \"cuda-lsp\", \"version\": %q, \"rules\": ", r.Version)
	s.list(len(rules), func(i int) any { return rules[i] })
	s.text("}},\n  \"columnKind\": \"unicodeCodePoints\",\n  \"originalUriBaseIds\": ")
	s.value(object{sarifRoot: object{"uri": strings.TrimSuffix(fileURI(r.Dir), "/") + "/"}})
	s.text(",\n  \"invocations\": ")
	s.value([]object{{"executionSuccessful": true, "toolExecutionNotifications": notifications}})
	s.text(",\n  \"results\": ")
	prints, planner := newFingerprints(), quickfix.NewPlanner(r.Source)
	s.list(len(r.Diagnostics), func(i int) any {
		result := r.sarifResult(r.Diagnostics[i], prints, planner)
		if index, ok := ruleIndex[r.Diagnostics[i].Rule]; ok {
			result["ruleIndex"] = index
		}
		return result
	})
	s.text("\n}]}\n")
	return s.err
}

func (r Report) sarifResult(d diag.Diagnostic, prints *fingerprints, planner *quickfix.Planner) object {
	result := object{
		"ruleId":    d.Rule,
		"level":     levels[d.Severity],
		"message":   sarifText(d.Message),
		"locations": []object{r.sarifLocation(d.Location)},
	}
	if at := r.place(d.Location); at.file != nil {
		result["partialFingerprints"] = prints.of(d, at)
	}
	var places, fixes []object
	for i, related := range d.Related {
		location := r.sarifLocation(related.Location)
		location["id"], location["message"] = i+1, sarifText(related.Message)
		places = append(places, location)
	}
	for _, fix := range d.Fixes {
		if changes := r.sarifChanges(planner, fix); changes != nil {
			fixes = append(fixes, object{"description": sarifText(fix.Title), "artifactChanges": changes, "properties": object{"safe": fix.Safe}})
		}
	}
	if places != nil {
		result["relatedLocations"] = places
	}
	if fixes != nil {
		result["fixes"] = fixes
	}
	return result
}

func (r Report) sarifChanges(planner *quickfix.Planner, fix diag.Fix) (changes []object) {
	edits, _ := planner.Edits(fix)
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		var replacements []object
		for _, edit := range edits[path] {
			replacements = append(replacements, object{
				"deletedRegion":   sarifRegion(r.place(diag.Location{Path: path, Span: edit.Span})),
				"insertedContent": sarifText(edit.Text),
			})
		}
		changes = append(changes, object{"artifactLocation": r.sarifArtifact(path), "replacements": replacements})
	}
	return changes
}

func (r Report) sarifLocation(location diag.Location) object {
	physical := object{"artifactLocation": r.sarifArtifact(location.Path)}
	if at := r.place(location); at.line > 0 {
		physical["region"] = sarifRegion(at)
	}
	return object{"physicalLocation": physical}
}

func sarifRegion(at place) object {
	return object{"startLine": at.line, "startColumn": at.column, "endLine": at.endLine, "endColumn": at.endColumn}
}

func (r Report) sarifArtifact(path string) object {
	if path = r.Path(path); filepath.IsAbs(path) {
		return object{"uri": fileURI(path)}
	}
	return object{"uri": (&url.URL{Path: filepath.ToSlash(path)}).String(), "uriBaseId": sarifRoot}
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
