package trace

import (
	"slices"
	"strings"
)

// Fields are the known fields of a struct, ordered by name. Once a Value has them they do not change.
type Fields []Field

type Field struct {
	Name  string
	Value *Value
}

func (f Fields) search(name string) (int, bool) {
	return slices.BinarySearchFunc(f, name, func(field Field, name string) int { return strings.Compare(field.Name, name) })
}

// Named returns a field, or nil.
func (f Fields) Named(name string) *Value {
	if i, found := f.search(name); found {
		return f[i].Value
	}
	return nil
}

// With returns a copy in which a field has a value.
func (f Fields) With(name string, value *Value) Fields {
	before, found := f.search(name)
	after := before
	if found {
		after++
	}
	return slices.Concat(f[:before], Fields{{name, value}}, f[after:])
}

// OrFieldIs reports whether something holds for a value, or for a known field of it.
func (v *Value) OrFieldIs(holds func(*Value) bool) bool {
	return holds(v) || slices.ContainsFunc(v.Fields(), func(field Field) bool { return holds(field.Value) })
}
