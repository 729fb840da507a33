// Package launch holds the rules about a launch's configuration.
package launch

import (
	"embed"

	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

//go:embed *.md
var pages embed.FS

// Rules lists the family in the order of the manual.
var Rules = rules.WithPages(pages,
	launchLimit, emptyGrid, partialWarp, swappedLaunchConfig, gridRoundedDown, gridMismatch, missingSharedSize,
)

// relateConfig points to a launch's grid (0) or block (1), if that is not on the line where the launch starts.
func relateConfig(finding *rules.Finding, launch *trace.Event, index int, message string) {
	site, whole := rules.ConfigSite(launch, index).Written(), launch.Site.Own()
	if !site.IsOwn() || !whole.Node.Holds(site.Node) {
		return
	}
	if first, _ := syntax.CutLine(whole.Text()); int(site.Node.Start-whole.Node.Start) >= len(first) {
		finding.Related(site, "%s", message)
	}
}
