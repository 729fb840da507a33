package main

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// copyCompanions puts beside the binary what a user without the checkout needs.
func copyCompanions(to string) error {
	for _, name := range []string{"README.md", "LICENSE", noticesFile} {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), data, 0o644); err != nil {
			return err
		}
	}
	for _, name := range []string{"docs", "editors"} {
		if err := os.CopyFS(filepath.Join(to, name), os.DirFS(name)); err != nil {
			return err
		}
	}
	return nil
}

func writeArchive(path string, files fs.FS, pack func(io.Writer, fs.FS) error) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(pack(out, files), out.Close())
}

func writeTarGz(out io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	return cmp.Or(archive.AddFS(files), archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, files fs.FS) error {
	archive := zip.NewWriter(out)
	return cmp.Or(archive.AddFS(files), archive.Close())
}
