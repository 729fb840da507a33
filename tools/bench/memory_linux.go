package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// peakMemory is the most that a process held, in MB.
func peakMemory(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// forgetOwnPeak keeps our memory out of the next child's peak, which starts from its parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
