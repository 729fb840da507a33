package main

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// widenPipe lets a long list of diagnostics go out in one write, and not in turns with the reader.
// It does nothing to a file that is no pipe.
func widenPipe(file *os.File) {
	const size = 1 << 20
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, size)
}

// fitAddressSpace has the collector keep the heap within what a `ulimit -v` leaves, unless the user has set GOMEMLIMIT.
func fitAddressSpace() {
	// The runtime reserves most of this at the start, and the rest is for threads and for the heap to grow in steps.
	const reserved, least = 850 << 20, 64 << 20
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil && limit.Cur != unix.RLIM_INFINITY && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(int64(limit.Cur)-reserved, least))
	}
}
