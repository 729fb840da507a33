package lsp

import (
	"encoding/json"
	"reflect"

	"go.lsp.dev/protocol"

	"cuda-lsp/internal/config"
)

// settingsName is the section of an editor's settings that is ours.
const settingsName = "cuda-lsp"

type editorSettings struct {
	// initial came with the initialize request, and holds until the client has others.
	initial []byte
	applied config.Settings
	// complaint is what the user was last told is wrong with them.
	complaint string
	// generation counts the changes, so that a slow answer does not undo a newer one.
	generation int
}

// settingsSection returns our section of an object, or else the whole object. It returns nil for an empty one.
func settingsSection(data []byte) []byte {
	var table map[string]json.RawMessage
	if json.Unmarshal(data, &table) != nil || len(table) == 0 {
		return nil
	}
	if section, ok := table[settingsName]; ok {
		return section
	}
	return data
}

func (s *server) didChangeConfiguration(params *protocol.DidChangeConfigurationParams) {
	// Some clients send the new settings, and some only say that there are new ones.
	if section := settingsSection(params.Settings); section != nil || !s.client.capabilities.Workspace.Configuration {
		s.settings.generation++
		s.changeSettings(section)
		return
	}
	s.pullSettings()
}

func (s *server) pullSettings() {
	if !s.client.capabilities.Workspace.Configuration {
		return
	}
	s.settings.generation++
	generation := s.settings.generation
	s.spawn(func() {
		var sections []protocol.LSPAny
		params := &protocol.ConfigurationParams{Items: []protocol.ConfigurationItem{{Section: new(settingsName)}}}
		if s.connection.call(s.lifetime, protocol.MethodWorkspaceConfiguration, params, &sections) != nil || len(sections) == 0 {
			return
		}
		s.post(func() {
			if generation == s.settings.generation {
				s.changeSettings(settingsSection(sections[0]))
			}
		})
	})
}

func (s *server) changeSettings(section []byte) {
	if s.applySettings(section) {
		s.recheck()
		s.startIndexing(silently)
	}
}

// baseFolder is where relative paths in the settings start.
func (s *server) baseFolder() string {
	if len(s.folders) == 0 {
		return "."
	}
	return s.folders[0]
}

// applySettings reports whether the settings differ from those in force.
func (s *server) applySettings(section []byte) bool {
	if section == nil {
		section = s.settings.initial
	}
	settings, err := config.ParseEditor(section, s.baseFolder())
	if err == nil {
		s.settings.complaint = ""
	} else if err.Error() != s.settings.complaint {
		s.settings.complaint = err.Error()
		s.connection.show(protocol.MessageTypeError, err.Error())
	}
	if reflect.DeepEqual(settings, s.settings.applied) {
		return false
	}
	s.settings.applied = settings
	s.workspace.SetEditorSettings(settings)
	return true
}
