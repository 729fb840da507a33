package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets a long list of diagnostics go out in one write, and not in turns with the reader.
// It does nothing to a file that is no pipe.
func widenPipe(file *os.File) {
	const size = 1 << 20
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, size)
}
