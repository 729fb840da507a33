package cudaapi

import (
	"slices"
	"strings"
)

// Reaction is what a checker does about a failure. Later ones are the stronger.
type Reaction uint8

// The reactions.
const (
	Drops Reaction = iota
	Logs
	Jumps // returns from the function that uses it, or goes to one of its labels
	Throws
	Exits
)

// ExternalChecker is a checker whose definition is usually outside the project.
type ExternalChecker struct {
	// Family is the status that it takes, or NoFamily if it reads the last error itself.
	Family   Family
	Reaction Reaction
	// Header declares it, and is empty if there is no single one.
	Header string
}

// ExternalCheckers are those of the CUDA samples, PyTorch, CUB and RAPIDS.
var ExternalCheckers = map[string]ExternalChecker{
	"checkCudaErrors":              {Runtime, Exits, "helper_cuda.h"},
	"getLastCudaError":             {NoFamily, Exits, "helper_cuda.h"},
	"printLastCudaError":           {NoFamily, Logs, "helper_cuda.h"},
	"cutilSafeCall":                {Runtime, Exits, "cutil_inline.h"},
	"cutilCheckMsg":                {NoFamily, Exits, "cutil_inline.h"},
	"CUT_CHECK_ERROR":              {NoFamily, Exits, "cutil.h"},
	"C10_CUDA_CHECK":               {Runtime, Throws, "c10/cuda/CUDAException.h"},
	"C10_CUDA_CHECK_WARN":          {Runtime, Logs, ""},
	"C10_CUDA_KERNEL_LAUNCH_CHECK": {NoFamily, Throws, "c10/cuda/CUDAException.h"},
	"AT_CUDA_CHECK":                {Runtime, Throws, "ATen/cuda/CUDAContext.h"},
	"AT_CUDA_DRIVER_CHECK":         {Driver, Throws, ""},
	"AT_CUDNN_CHECK":               {CuDNN, Throws, ""},
	"TORCH_CUDABLAS_CHECK":         {CuBLAS, Throws, ""},
	"TORCH_CUDASPARSE_CHECK":       {CuSPARSE, Throws, ""},
	"THCudaCheck":                  {Runtime, Throws, ""},
	"CubDebugExit":                 {Runtime, Exits, ""},
	"CUDF_CUDA_TRY":                {Runtime, Throws, ""},
	"CUDF_CHECK_CUDA":              {NoFamily, Throws, ""},
	"RAFT_CUDA_TRY":                {Runtime, Throws, ""},
	"RMM_CUDA_TRY":                 {Runtime, Throws, ""},
}

// LooksLikeCheck reports whether a name suggests an error check. It is asked only where the definition
// cannot be seen, and only to stay silent.
func LooksLikeCheck(name string) bool {
	lower := strings.ToLower(name)
	if strings.Contains(lower, "lasterr") || strings.Contains(lower, "last_err") || lower == "cuerr" {
		return true
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
	}
	return has("check", "chk") && has("cuda", "gpu", "kernel", "launch", "err", "last", "sync")
}
