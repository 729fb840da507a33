package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"cuda-lsp/analysis/source"
)

// gitSettings is what git's configuration adds to a repository's .gitignore files.
type gitSettings struct {
	// excludeFiles are the user's and then the repository's.
	excludeFiles []string
	ignoreCase   bool
}

// readGitSettings reads the user's configuration and that of the repository at top. It follows no include.
func readGitSettings(top string) (settings gitSettings) {
	// Linked working trees share all but their index.
	common := gitFolder(top)
	if text, err := Read(filepath.Join(common, "commondir")); err == nil {
		common = absolute(common, strings.TrimSpace(text))
	}
	home, _ := os.UserHomeDir()
	personal := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	files := []string{filepath.Join(personal, "config"), filepath.Join(home, ".gitconfig")}
	if global, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		files = []string{global}
	}
	excludes := filepath.Join(personal, "ignore")
	for _, path := range append(files, filepath.Join(common, "config")) {
		text, _ := Read(path)
		decoded := gitconfig.New()
		_ = gitconfig.NewDecoder(strings.NewReader(strings.TrimPrefix(text, source.BOM))).Decode(decoded)
		core := decoded.Section("core")
		if core.HasOption("excludesFile") {
			excludes = core.Option("excludesFile")
		}
		if core.HasOption("ignoreCase") {
			settings.ignoreCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(core.Option("ignoreCase")))
		}
	}
	if inHome, ok := strings.CutPrefix(excludes, "~/"); ok {
		excludes = filepath.Join(home, inHome)
	}
	settings.excludeFiles = []string{absolute(top, excludes), filepath.Join(common, "info", "exclude")}
	return settings
}
