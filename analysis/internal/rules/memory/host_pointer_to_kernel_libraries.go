package memory

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/trace"
)

// checkLibraryCalls finds host memory that a routine of cuBLAS, cuSOLVER or cuFFT is given for an array or a status on the device.
func checkLibraryCalls(p *rules.Pass) {
	for call := range p.Own(trace.API) {
		for _, position := range model.ArgumentsOnDevice(call.Name, len(call.Args)) {
			pointer, site := call.Arg(position), call.ArgSite(position)
			if !mayBeOnHost(pointer) || !isPointerAsWritten(site, pointer) && !pointer.Type.IsArray() {
				continue
			}
			if origin, isHost := pageableOrigin(p, pointer, call); isHost {
				reportHostArgument(p, call.Name, site, origin)
				break
			}
		}
	}
}
