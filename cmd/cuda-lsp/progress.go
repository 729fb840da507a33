package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-colorable"

	"cuda-lsp/internal/workspace"
)

const (
	progressDelay    = 400 * time.Millisecond
	progressInterval = 80 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progressLine counts files on one line of a terminal, once a run has proved long.
type progressLine struct {
	// out is nil where no one is watching.
	out   io.Writer
	next  time.Time
	drawn bool
}

func newProgressLine() *progressLine {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return &progressLine{}
	}
	return &progressLine{out: colorable.NewColorableStderr(), next: time.Now().Add(progressDelay)}
}

func (p *progressLine) phase(verb string) workspace.Progress {
	if p.out == nil {
		return nil
	}
	return func(done, total int) {
		if now := time.Now(); !now.Before(p.next) {
			p.next, p.drawn = now.Add(progressInterval), true
			fmt.Fprintf(p.out, "%s%s %d of %d files", eraseLine, verb, done, total)
		}
	}
}

func (p *progressLine) clear() {
	if p.drawn {
		p.drawn = false
		fmt.Fprint(p.out, eraseLine)
	}
}
