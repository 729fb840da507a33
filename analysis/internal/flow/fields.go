package flow

import (
	"slices"
	"strings"
)

// fields are the known fields of a struct, ordered by name. Once a Value has them they do not change.
type fields []namedValue

type namedValue struct {
	name  string
	value *Value
}

func (f fields) search(name string) (int, bool) {
	return slices.BinarySearchFunc(f, name, func(field namedValue, name string) int { return strings.Compare(field.name, name) })
}

// named returns a field, or nil.
func (f fields) named(name string) *Value {
	if i, found := f.search(name); found {
		return f[i].value
	}
	return nil
}

// with returns a copy in which a field has a value.
func (f fields) with(name string, value *Value) fields {
	before, found := f.search(name)
	after := before
	if found {
		after++
	}
	return slices.Concat(f[:before], fields{{name, value}}, f[after:])
}
