package syntax

import "strings"

// CutLine splits a text after its first line, which may end in LF, CRLF or CR. The line keeps its end.
func CutLine(text string) (line, rest string) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, ""
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		end++
	}
	return text[:end+1], text[end+1:]
}
