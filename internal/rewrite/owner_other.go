//go:build !unix

package rewrite

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file takes its access rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
