package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault in a configuration file or in an editor's settings.
type Error struct {
	// Path is empty for an editor's settings.
	Path string
	// Line counts from 1; it is 0 when the fault is not on one line.
	Line int
	// Key is dotted, such as "run.timeout"; it may be empty.
	Key string
	Err error
}

func (e *Error) Error() string {
	place := cmp.Or(e.Path, "editor settings")
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Find returns the path of the configuration file in dir or its nearest ancestor, or "".
func Find(dir string) string {
	for {
		if path := In(dir); path != "" {
			return path
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// In returns the path of the configuration file in dir itself, or "".
func In(dir string) string {
	path := filepath.Join(dir, FileName)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// Load reads a configuration file, as Parse does.
func Load(path string) (Settings, error) {
	data, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return Settings{}, &Error{Path: path, Err: failure.Err}
	}
	return Parse(path, data)
}

// Parse reads the text of the configuration file at path. Its error is an *Error, for the first fault.
// With an error, the keys that were valid are still returned, unless the text is not TOML.
func Parse(path string, data []byte) (Settings, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	var table map[string]any
	if err == nil {
		err = toml.Unmarshal(data, &table)
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return Settings{}, &Error{path, line, keyOnLine(data, line), errors.New(strings.TrimPrefix(err.Error(), "toml: "))}
	} else if err != nil {
		return Settings{}, &Error{Path: path, Err: err}
	}
	settings, faults := decode(table, filepath.Dir(path))
	if len(faults) == 0 {
		return settings, nil
	}
	lines := keyLines(data)
	for _, fault := range faults {
		fault.Path, fault.Line = path, lines[fault.Key]
		if item, ok := errors.AsType[itemError](fault.Err); ok {
			fault.Line = cmp.Or(lines[fmt.Sprint(fault.Key, "#", item.index)], fault.Line)
		}
	}
	return settings, slices.MinFunc(faults, func(a, b *Error) int { return a.Line - b.Line })
}

// ParseEditor reads an editor's settings: a JSON object with the file's keys, in kebab or camel case.
// Editors send keys of their own and empty defaults, so both are passed over. Paths are relative to dir.
// With an error, the settings that were valid are still returned.
func ParseEditor(data []byte, dir string) (Settings, error) {
	var table map[string]any
	if data = bytes.TrimSpace(data); len(data) > 0 && string(data) != "[]" { // Lua's empty table
		if err := json.Unmarshal(data, &table); err != nil {
			return Settings{}, &Error{Err: errors.New("must be a JSON object")}
		}
	}
	settings, faults := decode(withoutDefaults(table), dir)
	var errs []error
	for _, fault := range faults {
		if !errors.Is(fault, errUnknownKey) {
			errs = append(errs, fault)
		}
	}
	return settings, errors.Join(errs...)
}

func withoutDefaults(table map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			value = withoutDefaults(inner)
		}
		if items, ok := value.([]any); ok && len(items) == 0 || value == nil || value == "" || value == 0.0 {
			continue
		}
		kept[kebabCase(key)] = value
	}
	return kept
}

func kebabCase(key string) string {
	var words strings.Builder
	for _, r := range key {
		if 'A' <= r && r <= 'Z' {
			words.WriteByte('-')
		}
		words.WriteRune(r)
	}
	return strings.ToLower(words.String())
}

var errUnknownKey = errors.New("unknown key")

func decode(table map[string]any, dir string) (settings Settings, faults []*Error) {
	setters := keys(&settings, dir)
	var visit func(prefix string, table map[string]any)
	visit = func(prefix string, table map[string]any) {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			key, value := prefix+name, table[name]
			var err error
			switch inner, isTable := value.(map[string]any); {
			case prefix == "severity.":
				err = settings.setSeverity(name, value)
			case setters[key] != nil:
				err = setters[key](value)
			case key != "run" && key != "severity":
				err = unknownKey(key, slices.Sorted(maps.Keys(setters)))
			case isTable:
				visit(key+".", inner)
			default:
				err = fmt.Errorf("must be a table, written [%s], not %s", key, describe(value))
			}
			if err != nil {
				faults = append(faults, &Error{Key: key, Err: err})
			}
		}
	}
	visit("", table)
	return settings, faults
}

func unknownKey(key string, known []string) error {
	if bare, ok := strings.CutPrefix(key, "run."); ok && slices.Contains(known, bare) {
		return fmt.Errorf("%w; move %q above the first [table]", errUnknownKey, bare)
	}
	if slices.Contains(known, "run."+key) {
		return fmt.Errorf("%w; it belongs under [run]", errUnknownKey)
	}
	if meant := nearMiss(key, append(known, "run", "severity")); meant != "" {
		return fmt.Errorf("%w; did you mean %q?", errUnknownKey, meant)
	}
	return errUnknownKey
}

// keyOnLine names the key of a line that does not parse.
func keyOnLine(data []byte, line int) string {
	lines := strings.Split(string(data), "\n")
	if key, _, ok := strings.Cut(lines[min(max(line, 1), len(lines))-1], "="); ok {
		return strings.TrimSpace(key)
	}
	return ""
}

// keyLines maps each dotted key of a valid document, and each list item as "key#index", to its line.
func keyLines(data []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	note := func(key string, node *unstable.Node) {
		if lines[key] == 0 && node.Raw.Length > 0 {
			lines[key] = parser.Shape(node.Raw).Start.Line
		}
	}
	var visit func(key string, node *unstable.Node) string
	visit = func(key string, node *unstable.Node) string {
		for parts := node.Key(); parts.Next(); {
			key = strings.TrimPrefix(key+"."+string(parts.Node().Data), ".")
			note(key, parts.Node())
		}
		if node.Kind != unstable.KeyValue {
			return key
		}
		for i, children := 0, node.Value().Children(); children.Next(); i++ {
			if child := children.Node(); child.Kind == unstable.KeyValue {
				visit(key, child)
			} else {
				note(fmt.Sprint(key, "#", i), child)
			}
		}
		return key
	}
	table := ""
	for parser.Reset(data); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(table, node)
		} else {
			table = visit("", node)
		}
	}
	return lines
}
