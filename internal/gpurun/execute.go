package gpurun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"cuda-lsp/internal/gpurun/host"
)

// timeoutStatus is the one that timeout(1) gives.
const timeoutStatus = 124

// A launcher may wait in a queue for hours, so what it starts announces itself before it becomes the program.
const (
	announcement   = "\x1fcuda-lsp: started\n"
	announceScript = `printf '\037cuda-lsp: started\n' >&2; exec env "$@"`
)

// execution is one run of the program.
type execution struct {
	status int
	// started is false if a launcher gave no sign of having started it.
	started, timedOut bool
	took              time.Duration
}

// execute runs a command on the GPU, through the launcher. The limit counts from the command's own start.
func (s *session) execute(ctx context.Context, argv, env []string, limit time.Duration, stdout, stderr io.Writer) (execution, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	var start time.Time
	timer := time.AfterFunc(limit, cancel)
	timer.Stop()
	defer timer.Stop()
	begin := sync.OnceFunc(func() {
		start = time.Now()
		timer.Reset(limit)
	})

	launcher := s.Settings.Launcher
	command := host.Command{Argv: slices.Concat(launcher, argv), Env: env, Dir: s.workDir, Stdin: s.input.replay(), Stdout: stdout, Stderr: stderr}
	if len(launcher) == 0 || s.machine.Facts().Windows {
		begin()
	} else {
		// A container does not inherit our environment.
		command.Argv, command.Env = slices.Concat(launcher, []string{"sh", "-c", announceScript, "sh"}, env, argv), nil
		// A launcher that gives the program a terminal joins the two streams.
		var writing sync.Mutex
		out, err := &listener{out: stdout, heard: begin, writing: &writing}, &listener{out: stderr, heard: begin, writing: &writing}
		defer out.flush()
		defer err.flush()
		command.Stdout, command.Stderr = out, err
	}
	status, err := s.machine.Run(limited, command)
	run := execution{status: status, started: !start.IsZero()}
	if run.started {
		run.took = time.Since(start)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		run.timedOut, run.status, err = true, timeoutStatus, nil
	}
	return run, err
}

func (s *session) neverStarted(found *evidence) error {
	said := strings.TrimSpace(found.stderr)
	message := fmt.Sprintf("%s ended with status %d and gave no sign of having started the program: %s",
		s.Settings.Launcher[0], found.status, said[strings.LastIndexByte(said, '\n')+1:])
	return errors.New(strings.TrimSuffix(message, ": "))
}

// listener takes the announcements, one for each task of a job, out of a stream.
type listener struct {
	out   io.Writer
	heard func()
	// writing is shared by a command's two streams, which may have one writer.
	writing *sync.Mutex
	// held may be the start of an announcement.
	held []byte
}

var announcements = [][]byte{[]byte(announcement), []byte(strings.Replace(announcement, "\n", "\r\n", 1))}

func (l *listener) Write(data []byte) (int, error) {
	text := slices.Concat(l.held, data)
	for _, spelling := range announcements {
		if bytes.Contains(text, spelling) {
			l.heard()
			text = bytes.ReplaceAll(text, spelling, nil)
		}
	}
	end := bytes.LastIndexByte(text, announcement[0])
	if end < 0 || !bytes.HasPrefix(announcements[0], bytes.TrimSuffix(text[end:], []byte("\r"))) {
		end = len(text)
	}
	l.held = text[:end]
	l.flush()
	l.held = text[end:]
	return len(data), nil
}

func (l *listener) flush() {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.out != nil && len(l.held) > 0 {
		_, _ = l.out.Write(l.held)
	}
}
