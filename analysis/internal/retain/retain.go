// Package retain keeps recently used values from being collected. Caches hold their values weakly,
// so memory follows what is being worked on and not the size of the project.
package retain

import (
	"sync"
	"sync/atomic"
)

// Ticket is a field of each value that a Pool may hold.
type Ticket struct{ generation atomic.Int64 }

// Pool holds the values used in the current generation and the one before.
type Pool struct {
	// Capacity is the weight at which a generation ends.
	Capacity int

	generation atomic.Int64
	lock       sync.Mutex
	young, old []any
	weight     int
}

// Use notes that a value, which holds the ticket, was just used. No one value may end a generation by itself,
// or each use of it would drive all others out.
func (p *Pool) Use(value any, ticket *Ticket, weight int) {
	if current := p.generation.Load() + 1; ticket.generation.Swap(current) == current {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.young, p.weight = append(p.young, value), p.weight+min(weight, p.Capacity/4); p.weight > p.Capacity {
		p.young, p.old, p.weight = nil, p.young, 0
		p.generation.Add(1)
	}
}
