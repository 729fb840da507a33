package model

import (
	"regexp"
	"strings"
)

// blasRoutines holds, for the common routines of cuBLAS, how many arguments they take with a handle, and where their vectors and matrices stand.
// Their scalars may lie on either side.
var blasRoutines = map[string]struct {
	args   int
	arrays []Arg
}{
	"scal": {5, []Arg{4}}, "copy": {6, []Arg{3, 5}}, "swap": {6, []Arg{3, 5}}, "axpy": {7, []Arg{4, 6}}, "dot": {7, []Arg{3, 5}},
	"nrm2": {5, []Arg{3}}, "asum": {5, []Arg{3}}, "amax": {5, []Arg{3}}, "amin": {5, []Arg{3}},
	"gemv": {12, []Arg{6, 8, 11}}, "ger": {10, []Arg{5, 7, 9}},
	"gemm": {14, []Arg{8, 10, 13}}, "gemmBatched": {15, []Arg{8, 10, 13}}, "gemmStridedBatched": {18, []Arg{8, 11, 15}},
}

var (
	blasRoutine = regexp.MustCompile(`^cublas(?:[SDCZH]|I[sdcz])(\w+?)(?:_v2)?$`)
	// endsWithInfo matches the dense solvers whose last argument is a status on the device.
	endsWithInfo = regexp.MustCompile(`^cusolverDn[SDCZ](potr[fsi]|getr[fs]|geqrf|(or|un)[mg]qr|gesvd|(sy|he)evd)$`)
)

// ArgumentsOnDevice returns the positions at which a routine of the toolkit's libraries takes only memory of the device.
func ArgumentsOnDevice(name string, args int) []Arg {
	switch name = Canonical(name); {
	case strings.HasPrefix(name, "cufftExec") && args >= 3:
		return []Arg{2, 3}
	case strings.HasPrefix(name, "cusolverDn") && endsWithInfo.MatchString(name) && args > 0:
		return []Arg{Arg(args)}
	case strings.HasPrefix(name, "cublas"):
		if parts := blasRoutine.FindStringSubmatch(name); parts != nil && blasRoutines[parts[1]].args == args {
			return blasRoutines[parts[1]].arrays
		}
	}
	return nil
}
