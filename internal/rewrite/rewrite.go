// Package rewrite replaces the contents of users' files without ever leaving one half written.
package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// Change is the new text of a file.
type Change struct {
	Path string
	// Old is the text that New was made from.
	Old, New string
	// Create makes a new file. Whatever has its name by then is left alone, and fails the change.
	Create bool
}

// ErrStale tells that someone else has changed a file.
var ErrStale = errors.New("it changed after it was read")

// Error is a failure to write one file.
type Error struct {
	Path string
	Err  error
	// Written counts the files that were replaced all the same.
	Written int
}

func (e *Error) Error() string { return fmt.Sprintf("cannot write %s: %v", e.Path, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func failure(path string, err error, written int) *Error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &Error{path, err, written}
}

// Writable reports why a file may not be written. Replacing a file would get round its being read-only.
func Writable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return failure(path, err, 0)
	}
	return file.Close()
}

// Creatable reports why no file can be made at path.
func Creatable(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), draftPattern)
	if err != nil {
		return failure(path, err, 0)
	}
	return cmp.Or(file.Close(), os.Remove(file.Name()))
}

const draftPattern = ".cuda-lsp-*.tmp"

// parallelWrites hides the time that each file takes to reach the disk.
const parallelWrites = 8

// All makes the changes, keeping each file's mode, owner and symbolic links. One fix may span files, so
// every new text is written beside its file before any takes its place: a full disk, a stale file or the end
// of ctx changes nothing.
func All(ctx context.Context, changes []Change) error {
	drafts := make([]draft, len(changes))
	defer func() {
		for _, draft := range drafts {
			draft.discard()
		}
	}()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for i, change := range changes {
		group.Go(func() error {
			if running.Err() != nil || change.Create {
				return running.Err()
			}
			if err := drafts[i].write(change.Path, change.New); err != nil {
				return failure(change.Path, err, 0)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	texts := map[string]string{}
	for i, change := range changes {
		if change.Create {
			continue
		}
		if other, twice := texts[drafts[i].target]; twice && other != change.New {
			return failure(change.Path, errors.New("it was also named by way of a link, and fixed differently there"), 0)
		}
		texts[drafts[i].target] = change.New
		if err := change.checkFresh(); err != nil {
			return failure(change.Path, err, 0)
		}
	}
	return publish(changes, drafts)
}

func (c Change) checkFresh() error {
	current, err := os.ReadFile(c.Path)
	if err == nil && string(current) != c.Old {
		return ErrStale
	}
	return err
}

// publish puts the new files first, as the others include them, and takes them back if nothing comes to need them.
func publish(changes []Change, drafts []draft) (err error) {
	var created []string
	replaced := 0
	defer func() {
		if err != nil && replaced == 0 {
			for _, path := range created {
				_ = os.Remove(path)
			}
		}
	}()
	for _, change := range changes {
		if change.Create {
			if err := create(change.Path, change.New); err != nil {
				return failure(change.Path, err, 0)
			}
			created = append(created, change.Path)
		}
	}
	for i, change := range changes {
		if change.Create {
			continue
		}
		if err := drafts[i].publish(); err != nil {
			return failure(change.Path, err, replaced)
		}
		replaced++
	}
	return nil
}

// create needs no draft, as nothing refers to the file yet. It gets the mode that the user's umask gives.
func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// File writes one file, which need not exist, whatever it held.
func File(path, text string) error {
	var draft draft
	defer func() { draft.discard() }()
	err := draft.write(path, text)
	if err == nil {
		err = draft.publish()
	}
	if err != nil {
		return failure(path, err, 0)
	}
	return nil
}

// draft is a new text on the disk, ready to take the place of target.
type draft struct{ temporary, target string }

func (d *draft) write(path, text string) error {
	d.target = path
	original, err := os.Stat(path)
	mode := fs.FileMode(0o644)
	if err == nil {
		if !original.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
		mode = original.Mode()
		d.target, err = filepath.EvalSymlinks(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(d.target), draftPattern)
	if err != nil {
		return err
	}
	d.temporary = file.Name()
	if original != nil {
		keepOwner(file, original)
	}
	_, err = file.WriteString(text)
	return cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close())
}

func (d *draft) publish() error {
	err := os.Rename(d.temporary, d.target)
	if err == nil {
		d.temporary = ""
	}
	return err
}

func (d *draft) discard() {
	if d.temporary != "" {
		_ = os.Remove(d.temporary)
	}
}
