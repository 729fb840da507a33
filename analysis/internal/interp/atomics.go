package interp

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

const referentField = "referent"

// atomicReference makes a cuda::atomic_ref, which keeps the address of what it is given, or returns nil for anything else.
func (m *interpreter) atomicReference(class *trace.Type, args arguments) *trace.Value {
	if !class.Is(model.AtomicReference) || len(args.places) != 1 {
		return nil
	}
	address := args.places[0].address
	if address == nil || address.Object == nil {
		return nil
	}
	reference := m.unknown(class, 0)
	reference.Detail = &trace.Detail{Fields: trace.Fields{{Name: referentField, Value: address}}}
	return reference
}

// referentOf returns the address that such a reference keeps, or that of a cuda::atomic in shared memory. Of anything else it returns nil.
func referentOf(object *trace.Value, at place) *trace.Value {
	if object.Type.Is(model.AtomicReference) {
		return object.Fields().Named(referentField)
	}
	if at.typ.Is(model.AtomicObject) && at.address.Space() == model.SharedMemory {
		return at.address
	}
	return nil
}

// updateThrough evaluates a method of either as the atomic function that it stands for, or returns nil.
// A zero that is stored in shared memory counts as a plain write: it is where a count starts, so it must come before the updates.
func (m *interpreter) updateThrough(address *trace.Value, call *syntax.Node, given []*trace.Value) *trace.Value {
	name := call.Callee().Text
	if name == "store" && address.Space() == model.SharedMemory && len(given) > 0 && given[0].Poly.Is(0) {
		m.access(place{address: address}, call, given[0])
		return nothing
	}
	if address == nil || model.AtomicMethod(name) == nil {
		return nil
	}
	args := arguments{places: []place{valuePlace(address)}, values: []*trace.Value{address}}
	return m.callLibrary(&libraryCall{Function: model.AtomicMethod(name), arguments: args, node: call, name: name})
}
