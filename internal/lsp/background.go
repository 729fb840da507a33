package lsp

import (
	"context"
	"sync"
	"time"
)

// mailbox is a queue that never keeps a sender waiting.
type mailbox[T any] struct {
	mu    sync.Mutex
	items []T
	// ready has a value when there may be items.
	ready chan struct{}
}

func newMailbox[T any]() mailbox[T] { return mailbox[T]{ready: make(chan struct{}, 1)} }

func (m *mailbox[T]) put(items ...T) {
	m.mu.Lock()
	m.items = append(m.items, items...)
	m.mu.Unlock()
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

func (m *mailbox[T]) take() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	items := m.items
	m.items = nil
	return items
}

// task is background work of which only one of a kind runs at a time. A nil task is a finished one.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// replace stops previous and starts work, once previous has ended.
func (s *server) replace(previous *task, work func(ctx context.Context)) *task {
	previous.stop()
	ctx, cancel := context.WithCancel(s.lifetime)
	next := &task{cancel, make(chan struct{})}
	s.spawn(func() {
		defer close(next.done)
		defer cancel()
		if previous != nil {
			<-previous.done
		}
		work(ctx)
	})
	return next
}

func (t *task) stop() {
	if t != nil {
		t.cancel()
	}
}

func (t *task) wait(limit time.Duration) {
	if t != nil {
		select {
		case <-t.done:
		case <-time.After(limit):
		}
	}
}

// pause reports whether a time has passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
