package report

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// actsOnTerminal reports whether a character does something other than show itself.
func actsOnTerminal(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// Harmless keeps the bytes of a text from acting on the terminal. Its lines and tabs stay.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if actsOnTerminal(r) {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

var oneLine = strings.NewReplacer("\t", "    ", "\n", " ", "\r", " ")

// printable is Harmless on one line.
func printable(text string) string { return Harmless(oneLine.Replace(text)) }

// harmlessJSON escapes those characters that JSON's own rules let through.
func harmlessJSON(text []byte) []byte {
	if !bytes.ContainsFunc(text, actsOnTerminal) {
		return text
	}
	var escaped []byte
	for _, r := range string(text) {
		if actsOnTerminal(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
