package logs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

// format matches the message of one of the project's own checkers.
type format struct {
	pattern *regexp.Regexp
	lines   int
	// anchor is the longest literal text on the first line.
	anchor string
	// vague marks a message with too few words of its own to be told from ordinary output, unless it names an error.
	vague bool
}

var (
	partPatterns = map[analysis.PartKind]string{
		analysis.PartFile:  `(?P<file>.+?` + extensions + `)`,
		analysis.PartLine:  `(?P<line>\d+)`,
		analysis.PartCode:  `(?P<code>-?\d+)`,
		analysis.PartError: `.+?`,
		analysis.PartOther: `.*?`,
	}
	spacePattern   = regexp.MustCompile(`[ \t]+`)
	ownWordPattern = regexp.MustCompile(`\pL{2,}|[^\x00-\x7f]|[!*#@]{2}`)
	commonPattern  = regexp.MustCompile(`(?i)\b(?:in|at|on|from|file|line|of)\b`)
)

func compileFormats(checkers [][]analysis.MessagePart) []format {
	var formats []format
	for _, parts := range checkers {
		if compiled, ok := compileFormat(parts); ok && !slices.ContainsFunc(formats, func(f format) bool {
			return f.pattern.String() == compiled.pattern.String()
		}) {
			formats = append(formats, compiled)
		}
	}
	return formats
}

func compileFormat(parts []analysis.MessagePart) (format, bool) {
	compiled := format{lines: 1}
	var pattern, words strings.Builder
	for i, part := range parts {
		if part.Kind != analysis.PartLiteral {
			pattern.WriteString(partPatterns[part.Kind])
			continue
		}
		literal := strings.ReplaceAll(part.Literal, "\r", "")
		if i == 0 {
			literal = strings.TrimLeft(literal, " \t\n")
		}
		if i == len(parts)-1 {
			literal = strings.TrimRight(literal, " \t\n")
		}
		first, _, _ := strings.Cut(literal, "\n")
		for word := range strings.FieldsSeq(first) {
			if compiled.lines == 1 && len(word) > len(compiled.anchor) {
				compiled.anchor = word
			}
		}
		compiled.lines += strings.Count(literal, "\n")
		words.WriteString(literal + " ")
		pattern.WriteString(spacePattern.ReplaceAllString(regexp.QuoteMeta(literal), `[ \t]+`))
	}
	compiled.vague = !ownWordPattern.MatchString(commonPattern.ReplaceAllString(words.String(), ""))
	var err error
	compiled.pattern, err = regexp.Compile(`^.*?` + pattern.String() + `\s*$`)
	return compiled, err == nil && compiled.anchor != ""
}

type formatMatch struct {
	place event.Stack
	code  cudaerr.Code
	lines int
}

// matchFormat matches the project's formats against the first of lines. It prefers one that names a file.
func (r *reader) matchFormat(lines []string) (found *formatMatch) {
	for _, f := range r.formats {
		if !strings.Contains(lines[0], f.anchor) || f.lines > len(lines) {
			continue
		}
		text := strings.Join(lines[:f.lines], "\n")
		match := f.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		if _, words := findStatus(text); words == "" && (f.vague || successPattern.MatchString(text)) {
			continue
		}
		group := func(name string) string {
			if at := f.pattern.SubexpIndex(name); at > 0 {
				return match[at]
			}
			return ""
		}
		next := &formatMatch{stackAt(group("file"), group("line")), cudaerr.Code(number(group("code"))), f.lines}
		if namesFile(next.place) {
			return next
		}
		found = cmp.Or(found, next)
	}
	return found
}
