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
	// What the file does not set comes from the editor, and is the user's own.
	var project config.Settings
	if file := s.workspace.ConfigFile(path); file != "" {
		if project, err = config.Load(file); err != nil {
			return nil, err
		}
	}
	chosen := withoutProjects(settings.Run, project.Run)
	return func(ctx context.Context) (any, error) {
		return inEditorTerms(gpurun.Doctor(ctx, chosen, project.Run).String()), ctx.Err()
	}, nil
}

// withoutProjects unsets those of the settings that name a program or a host, if the project sets them.
func withoutProjects(run, project config.Run) config.Run {
	if project.NVCC != "" {
		run.NVCC = ""
	}
	if project.Host != "" {
		run.Host = ""
	}
	if project.Flags != nil {
		run.Flags = nil
	}
	if project.Launcher != nil {
		run.Launcher = nil
	}
	return run
}
