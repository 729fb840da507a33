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
// A ticket points into its value, so holding the one holds the other.
type Pool struct {
	// Capacity is the weight at which a generation ends.
	Capacity int

	generation atomic.Int64
	lock       sync.Mutex
	young, old map[*Ticket]int
	weight     int
}

// mostValues bounds a generation, since a light value is quick to make again and yet has some bulk.
const mostValues = 160

// Use notes that the value with this ticket was just used. No one value may end a generation by itself,
// or each use of it would drive all others out.
func (p *Pool) Use(ticket *Ticket, weight int) {
	if current := p.generation.Load() + 1; ticket.generation.Swap(current) == current {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.young == nil {
		p.young = map[*Ticket]int{}
	}
	p.young[ticket] = min(weight, p.Capacity/4)
	if p.weight += p.young[ticket]; p.weight > p.Capacity || len(p.young) > mostValues {
		p.young, p.old, p.weight = nil, p.young, 0
		p.generation.Add(1)
	}
}

// Drop lets go of a value that is not likely to be used again, so that it does not drive out those that are.
func (p *Pool) Drop(ticket *Ticket) {
	ticket.generation.Store(0)
	p.lock.Lock()
	defer p.lock.Unlock()
	p.weight -= p.young[ticket]
	delete(p.young, ticket)
	delete(p.old, ticket)
}
