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

// updateThrough evaluates a method of such a reference as the atomic function that it stands for, or returns nil.
func (m *interpreter) updateThrough(reference *trace.Value, call *syntax.Node) *trace.Value {
	address, name := reference.Fields().Named(referentField), call.Callee().Text
	if address == nil || !reference.Type.Is(model.AtomicReference) || model.AtomicMethod(name) == nil {
		return nil
	}
	args := arguments{places: []place{valuePlace(address)}, values: []*trace.Value{address}}
	return m.callLibrary(&libraryCall{Function: model.AtomicMethod(name), arguments: args, node: call, name: name})
}
