package stream

import (
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// runsOperation recognises "op(...)" and "op.run(...)" on one of CUTLASS's operations, whose stream is a last argument that may be left out.
// Its class is mostly an alias or a template's parameter, so it is known by what else the function asks of it.
func runsOperation(call *trace.Event) bool {
	if call.Kind != trace.Call || !call.Site.Node.Is(syntax.Call) {
		return false
	}
	object := call.Site.Node.Kids[0]
	if object.Is(syntax.Field) && object.Kids[1].Text == model.OperationRun {
		object = object.Kids[0]
	}
	if !object.Is(syntax.Name) || len(call.Site.Node.Args()) > model.OperationArgsBeforeStream {
		return false
	}
	name := call.Site.At(object).Written()
	variable := program.Declaration(name)
	if variable == nil || variable.Type == nil {
		return false
	}
	text := name.Frame.Symbol.Text
	isOfCUTLASS := strings.Contains(variable.Type.Scope, "device") || strings.Contains(text, model.OperationStatus)
	if isOfCUTLASS && (strings.HasPrefix(variable.Type.Name, model.OperationPrefix) || strings.Contains(text, variable.Text+"."+model.OperationSetUp+"(")) {
		return true
	}
	for _, method := range model.OperationQueries {
		if strings.Contains(text, variable.Text+"."+method+"(") || strings.Contains(text, variable.Type.Name+"::"+method+"(") {
			return true
		}
	}
	return false
}
