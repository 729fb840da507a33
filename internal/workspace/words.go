package workspace

import (
	"runtime"
	"strings"
)

// splitWords splits a compile command, in whose format only " and \ are special. Some generators also quote a word,
// or a define's string, with single quotes; anywhere else those are text, as in -DC='a'.
func splitWords(line string) (words []string) {
	var word []byte
	begun, usesSingleQuotes, quote := false, false, byte(0)
	for i := 0; i < len(line); i++ {
		c, rest := line[i], line[i+1:]
		quotesString := strings.HasSuffix(line[:i], "=") && strings.HasPrefix(rest, `"`) && !strings.HasPrefix(rest, `"'`)
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && rest != "" && isEscaped(rest[0], quote):
			word = append(word, rest[0])
			i++
		case quote != 0:
			word = append(word, c)
		case c == '"':
			quote = c
		case c == '\'' && (!begun || usesSingleQuotes || quotesString):
			quote, usesSingleQuotes = c, true
		case strings.IndexByte(" \t\r\n", c) >= 0:
			if begun {
				words = append(words, string(word))
			}
			word, begun, usesSingleQuotes = word[:0], false, false
			continue
		default:
			word = append(word, c)
		}
		begun = true
	}
	if begun {
		words = append(words, string(word))
	}
	return words
}

// isEscaped reports whether a backslash before c escapes it, rather than being text.
func isEscaped(c, quote byte) bool {
	switch {
	case runtime.GOOS == "windows":
		return c == '"'
	case quote == '"':
		return strings.IndexByte("\"\\$`", c) >= 0
	}
	return quote == 0
}

// splitList splits the value of one of nvcc's options at the commas that are neither escaped nor in quotes.
func splitList(list string) (items []string) {
	var item []byte
	quoted := false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case strings.HasPrefix(list[i:], `\,`), !quoted && strings.HasPrefix(list[i:], `\"`):
			i++
			item = append(item, list[i])
		case strings.HasPrefix(list[i:], `\"`), strings.HasPrefix(list[i:], `\\`):
			item = append(item, list[i:i+2]...)
			i++
		case c == ',' && !quoted:
			items, item = append(items, string(item)), item[:0]
		default:
			item, quoted = append(item, c), quoted != (c == '"')
		}
	}
	return append(items, string(item))
}
