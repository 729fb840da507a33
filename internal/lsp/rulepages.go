package lsp

import (
	"os"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis"
)

// rulePages holds the link for each diagnostic code seen so far. A code with no page has an empty one.
type rulePages map[string]uri.URI

// rulePage returns a link that works offline: the page is written to the user's cache when first needed.
func (s *server) rulePage(code string) uri.URI {
	link, known := s.pages[code]
	if known {
		return link
	}
	for _, rule := range analysis.Rules() {
		if rule.ID == code {
			var err error
			if link, err = writeRulePage(rule, s.version); err != nil {
				s.connection.log(protocol.MessageTypeWarning, "no link to the page of "+code+": "+err.Error())
			}
		}
	}
	s.pages[code] = link
	return link
}

func writeRulePage(rule analysis.Rule, version string) (uri.URI, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "cuda-lsp", "rules", version, rule.ID+".md")
	if old, err := os.ReadFile(path); err == nil && string(old) == rule.Page {
		return uri.File(path), nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, []byte(rule.Page), 0o644); err != nil {
		return "", err
	}
	return uri.File(path), nil
}
