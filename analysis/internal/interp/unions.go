package interp

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var bitField = regexp.MustCompile(`\w\s*:\s*\w+\s*[;,]`)

// hasPlainMembers is false of a class whose members may not read back as they were written: a union, or one with bit-fields.
func (m *interpreter) hasPlainMembers(class *trace.Type) bool {
	if class == nil || trace.BuiltinTypes[class.Name] != nil {
		return true
	}
	plain, known := m.plainClasses[class.Name]
	if !known {
		record := m.record(class.Name)
		isUnion := class.Name == "?" || record != nil && syntax.HasName(record.Text, "union")
		plain = !isUnion && !slices.ContainsFunc(m.members(class.Name), func(field member) bool {
			declarator, _, _ := strings.Cut(field.symbol.Text, "=")
			return field.symbol.Is(syntax.InUnion) || strings.Count(declarator, ":") == 1 && bitField.MatchString(declarator)
		})
		if m.plainClasses == nil {
			m.plainClasses = map[string]bool{}
		}
		m.plainClasses[class.Name] = plain
	}
	return plain
}

// declaresUnion reports whether a variable is of a union that is defined in its declaration.
func declaresUnion(variable trace.Site) bool {
	head, _, isDefined := strings.Cut(variable.At(variable.Node.Statement()).Text(), "{")
	return isDefined && syntax.HasName(head, "union")
}

// isInInnerStruct reports whether the union that a variable's declaration defines has a member only through an anonymous struct.
func isInInnerStruct(variable trace.Site, member string) bool {
	depth := 0
	for part := range strings.SplitAfterSeq(variable.At(variable.Node.Statement()).Text(), ";") {
		if depth += strings.Count(part, "{") - strings.Count(part, "}"); depth == 1 && syntax.HasName(part, member) {
			return false
		}
	}
	return true
}
