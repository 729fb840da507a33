package cudaapi

// LeavesLastError reports whether a runtime function that a working program sees fail sets the last error.
// Work that is not ready sets none, and without a device nothing is launched.
func LeavesLastError(function string) bool {
	return !OnlyAsks(function) && function != "cudaGetDeviceCount"
}
