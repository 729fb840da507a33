package workspace

import (
	"path/filepath"
	"strings"
)

const untitledFolder = ".untitled"

// UntitledPath makes up a path for a buffer that has never been saved. The configuration of dir applies to it,
// but it is a program of its own, for whose sake no header is made.
func UntitledPath(dir, name string) string { return filepath.Join(dir, untitledFolder, name, name) }

func isUntitled(path string) bool {
	return filepath.Base(filepath.Dir(filepath.Dir(path))) == untitledFolder
}

// AsIfSaved respells the includes that a fix gives an untitled buffer, to start from the dir of UntitledPath.
func AsIfSaved(text string) string { return strings.ReplaceAll(text, `#include "../../`, `#include "`) }
