//go:build unix

package rewrite

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"cuda-lsp/internal/testtools"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// expect asserts that dir holds these files and no temporary one.
func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	if len(entries) != len(want) {
		t.Errorf("the folder holds %v", entries)
	}
	for name, text := range want {
		if got := testtools.Read(t, filepath.Join(dir, name)); got != text {
			t.Errorf("%s holds %q, want %q", name, got, text)
		}
	}
}

func TestKeepsModeOwnerAndLinks(t *testing.T) {
	dir := testtools.Tree(t, map[string]string{"real.cu": "old"})
	target, link := filepath.Join(dir, "real.cu"), filepath.Join(dir, "link.cu")
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
	}
	const mode = 0o775 | fs.ModeSetgid
	must(t, os.Symlink("real.cu", link), os.Chown(target, owner, os.Getgid()), os.Chmod(target, mode))

	must(t, All(t.Context(), []Change{{link, "old", "new", false}, {target, "old", "new", false}}))

	expect(t, dir, map[string]string{"real.cu": "new", "link.cu": "new"})
	if to, err := os.Readlink(link); to != "real.cu" {
		t.Errorf("the link is gone: %v", err)
	}
	info, err := os.Stat(target)
	must(t, err)
	if uid := int(info.Sys().(*syscall.Stat_t).Uid); info.Mode() != mode || uid != owner {
		t.Errorf("mode %v and owner %d, want %v and %d", info.Mode(), uid, mode, owner)
	}
}

func TestOneStaleFileStopsAll(t *testing.T) {
	files := map[string]string{"a.cu": "old", "b.cu": "odd"}
	dir := testtools.Tree(t, files)
	err := All(t.Context(), []Change{{filepath.Join(dir, "a.cu"), "old", "new", false}, {filepath.Join(dir, "b.cu"), "old", "new", false}})
	if failure, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, ErrStale) || filepath.Base(failure.Path) != "b.cu" {
		t.Errorf("error = %v", err)
	}
	expect(t, dir, files)
}

func TestDeletedFileIsNotBroughtBack(t *testing.T) {
	dir := t.TempDir()
	if err := All(t.Context(), []Change{{filepath.Join(dir, "a.cu"), "old", "new", false}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error = %v", err)
	}
	expect(t, dir, nil)
}

func TestTwoTextsForOneFileAreRefused(t *testing.T) {
	dir := testtools.Tree(t, map[string]string{"a.cu": "old"})
	must(t, os.Symlink("a.cu", filepath.Join(dir, "b.cu")))
	if All(t.Context(), []Change{{filepath.Join(dir, "a.cu"), "old", "one", false}, {filepath.Join(dir, "b.cu"), "old", "two", false}}) == nil {
		t.Error("no error")
	}
	expect(t, dir, map[string]string{"a.cu": "old", "b.cu": "old"})
}

func TestInterruptionChangesNothing(t *testing.T) {
	files := map[string]string{"a.cu": "old"}
	dir := testtools.Tree(t, files)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := All(ctx, []Change{{filepath.Join(dir, "a.cu"), "old", "new", false}}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	expect(t, dir, files)
}

func TestCreatesAFileWithTheOthers(t *testing.T) {
	dir := testtools.Tree(t, map[string]string{"a.cu": "old"})
	must(t, All(t.Context(), []Change{{filepath.Join(dir, "a.cu"), "old", "new", false}, {filepath.Join(dir, "b.h"), "", "made", true}}))
	expect(t, dir, map[string]string{"a.cu": "new", "b.h": "made"})
}

func TestATakenNameStopsAll(t *testing.T) {
	files := map[string]string{"a.cu": "old", "taken.h": ""}
	dir := testtools.Tree(t, files)
	elsewhere := t.TempDir()
	dangling := filepath.Join(t.TempDir(), "link.h")
	must(t, os.Symlink(filepath.Join(elsewhere, "gone.h"), dangling))
	for _, taken := range []string{filepath.Join(dir, "taken.h"), dangling} {
		changes := []Change{{filepath.Join(dir, "a.cu"), "old", "new", false}, {filepath.Join(dir, "b.h"), "", "made", true}, {taken, "", "made", true}}
		if err := All(t.Context(), changes); !errors.Is(err, fs.ErrExist) {
			t.Errorf("error = %v", err)
		}
		expect(t, dir, files)
		expect(t, elsewhere, nil)
	}
}
