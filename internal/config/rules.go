package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"cuda-lsp/analysis"
)

// FindRule returns the rule with an id, or an error that suggests the id that was meant.
func FindRule(id string) (analysis.Rule, error) {
	ids := []string{AllRules}
	for _, rule := range analysis.Rules() {
		if rule.ID == id {
			return rule, nil
		}
		ids = append(ids, rule.ID)
	}
	if meant := nearMiss(id, ids); meant != "" && meant != id {
		return analysis.Rule{}, fmt.Errorf("unknown rule %q; did you mean %q?", id, meant)
	}
	return analysis.Rule{}, fmt.Errorf("unknown rule %q; `cuda-lsp rules` lists them", id)
}

// CheckSelection reports the first id that is neither a rule nor AllRules.
func CheckSelection(ids []string) error {
	for _, id := range ids {
		if _, err := FindRule(id); err != nil && id != AllRules {
			return err
		}
	}
	return nil
}

// nearMiss returns the choice that word most likely misspells, if any.
func nearMiss(word string, choices []string) string {
	best, limit := "", len(word)/3+2
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < limit {
			best, limit = choice, distance
		}
	}
	return best
}
