package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// missingHeader is one header, the first file that includes it, and the number of files whose check it limits.
type missingHeader struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Files int    `json:"files"`
}

// missingHeaders puts those first that limit the most files.
func (r Report) missingHeaders() (headers []missingHeader) {
	index := map[string]int{}
	for _, header := range r.MissingHeaders {
		if _, seen := index[header.Name]; !seen {
			index[header.Name], headers = len(headers), append(headers, missingHeader{Name: header.Name, Path: r.Path(header.Path)})
		}
		headers[index[header.Name]].Files++
	}
	slices.SortStableFunc(headers, func(a, b missingHeader) int { return cmp.Compare(b.Files, a.Files) })
	return headers
}

// headersNote says in two lines which headers limit the check, and how to supply them; or it is "".
func (r Report) headersNote() string {
	const mostNamed = 3
	headers := r.missingHeaders()
	if len(headers) == 0 {
		return ""
	}
	var names []string
	for _, header := range headers[:min(len(headers), mostNamed)] {
		names = append(names, printable(header.Name))
	}
	list, them := strings.Join(names, ", "), "their folders"
	if len(headers) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(headers)-mostNamed)
	} else if len(headers) == 1 {
		them = "its folder"
	}
	return fmt.Sprintf("The check is limited by %s: %s.\nAdd %s to include-paths in .cuda-lsp.toml, or supply a compile_commands.json.\n",
		Count(len(headers), "missing header"), list, them)
}
