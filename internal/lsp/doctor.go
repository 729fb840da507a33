package lsp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/gpurun"
)

// inEditorTerms rewrites the advice of package gpurun, as an editor's user has no flags to pass.
var inEditorTerms = strings.NewReplacer(
	"--nvcc or ", "the setting ",
	"--nvcc", "the setting run.nvcc",
	"--host NAME", "the setting run.host",
	"--launcher", "run.launcher",
	"--timeout", "run.timeout",
	"--sanitize all", `"Run with Sanitizer"`,
).Replace

// doctor reports on the tools with which a file, the optional argument, would be run.
func (s *server) doctor(arguments []protocol.LSPAny) (later, error) {
	if s.client.untrusted {
		return nil, errUntrusted
	}
	path, _ := filepath.Abs(filepath.Join(s.baseFolder(), config.FileName))
	var target string
	if len(arguments) > 0 && json.Unmarshal(arguments[0], &target) == nil && pathOf(uri.URI(target)) != "" {
		path = pathOf(uri.URI(target))
	}
	settings, err := s.workspace.Settings(path)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		return inEditorTerms(gpurun.Doctor(ctx, gpurun.SettingsOf(settings.Run)).String()), ctx.Err()
	}, nil
}
