package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cuda-lsp/internal/report"
	"cuda-lsp/internal/rewrite"
)

var patchStyles = map[byte]report.Style{'+': report.Added, '-': report.Removed, '@': report.Cyan}

// writePatch prints the changes: exact for a program, and harmless for a person, who has a terminal or asks for colour.
func writePatch(r report.Report, changes []rewrite.Change) error {
	out, forPerson := io.Writer(os.Stdout), r.Color || isTerminal(os.Stdout)
	if forPerson {
		out = stdout()
	}
	for _, change := range changes {
		path := strings.TrimPrefix(filepath.ToSlash(r.Path(change.Path)), "/")
		from := patchName("a/" + path)
		if change.Create {
			from = "/dev/null"
		}
		patch := udiff.Unified(from, patchName("b/"+path), change.Old, change.New)
		if forPerson {
			patch = paintPatch(r, report.Harmless(patch))
		}
		if _, err := io.WriteString(out, patch); err != nil {
			return err
		}
	}
	return nil
}

func paintPatch(r report.Report, patch string) string {
	var painted strings.Builder
	for line := range strings.Lines(patch) {
		painted.WriteString(r.Paint(patchStyles[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	return painted.String()
}

// patchName spells a name so that git and patch read all of it. An odd one is quoted as git does it.
func patchName(name string) string {
	if report.Harmless(name) == name && !strings.ContainsAny(name, "\"\\\t\n") {
		if strings.Contains(name, " ") {
			return name + "\t" // tells patch where the name ends
		}
		return name
	}
	var quoted []byte
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return `"` + string(quoted) + `"`
}
