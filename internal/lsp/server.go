// Package lsp is the language server. It translates between the protocol and packages workspace,
// quickfix and gpurun, and holds no analysis of its own.
//
// One goroutine, the loop, owns the server's state and handles messages in the order they were sent,
// so a request is answered for exactly the text that the client had. Whatever takes long or waits for
// the client runs in the background, and posts its outcome back to the loop.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/internal/workspace"
)

// exitGrace is how long the work in hand may take once the client has gone.
const exitGrace = 3 * time.Second

// ErrNoShutdown means that the client left without asking the server to shut down.
var ErrNoShutdown = errors.New("the client left without a shutdown request")

type phase int

const (
	starting phase = iota
	serving
	shutDown
)

type server struct {
	version    string
	connection *connection
	workspace  *workspace.Workspace
	inbox      mailbox[func()]
	changed    mailbox[string]
	// lifetime bounds all work in the background. It ends at shutdown.
	lifetime    context.Context
	endLifetime context.CancelFunc
	// client is fixed by the initialize request.
	client client

	// The rest belongs to the loop.
	phase     phase
	exited    bool
	folders   []string
	settings  editorSettings
	documents documents
	publisher publisher
	pages     rulePages
	runs      runs
	indexing  *task
	listing   listing
	// explained is what the user has been told of fixes that are left out.
	explained []string
	// indexShown: the pass in hand shows its progress.
	indexShown bool
	started    time.Time
}

// Serve serves one client until it exits or dies, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	s := &server{
		version:   version,
		workspace: workspace.New(workspace.Options{Background: true}),
		inbox:     newMailbox[func()](),
		changed:   newMailbox[string](),
		documents: documents{open: map[string]*document{}, untitled: map[uri.URI]string{}, unsynced: map[string]bool{}},
		publisher: newPublisher(),
		pages:     rulePages{},
	}
	s.lifetime, s.endLifetime = context.WithCancel(ctx)
	s.client.gone = make(chan error, 2)
	s.connection = newConnection(in, out, func(m message) { s.post(func() { s.dispatch(m) }) })
	go func() { s.client.gone <- s.connection.listen() }()
	finished := make(chan error, 1)
	go func() { finished <- s.loop() }()

	var cause error
	select {
	case err := <-finished:
		return err
	case cause = <-s.client.gone:
	case <-ctx.Done():
	}
	s.endLifetime()
	s.post(func() { s.exited = true })
	select {
	case err := <-finished:
		if cause == nil {
			return err
		}
	case <-time.After(exitGrace):
	}
	if cause != nil {
		return fmt.Errorf("reading from the client: %w", cause)
	}
	return ErrNoShutdown
}

func (s *server) loop() error {
	for !s.exited {
		<-s.inbox.ready
		// Edits that queued up are all applied before any is checked, and a new one goes before other files.
		for busy := true; busy && !s.exited; {
			for _, work := range s.inbox.take() {
				s.guarded(work)
			}
			s.guarded(s.publishEdited)
			s.guarded(s.publishNextStale)
			busy = len(s.publisher.stale) > 0
		}
	}
	s.endLifetime()
	// A run must not leave its program behind.
	s.runs.current.wait(exitGrace)
	if s.phase != shutDown {
		return ErrNoShutdown
	}
	return nil
}

// guarded keeps a bug from ending the server.
func (s *server) guarded(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.connection.log(protocol.MessageTypeError, fmt.Sprintf("internal error: %v\n%s", cause, debug.Stack()))
		}
	}()
	work()
}

// post has the loop do work.
func (s *server) post(work func()) { s.inbox.put(work) }

// await has the loop do work, and waits for it unless ctx ends first.
func (s *server) await(ctx context.Context, work func()) error {
	done := make(chan struct{})
	s.post(func() {
		defer close(done)
		work()
	})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// spawn does work in the background.
func (s *server) spawn(work func()) { go s.guarded(work) }
