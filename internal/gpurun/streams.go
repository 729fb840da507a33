package gpurun

import (
	"fmt"
	"io"
	"sync"
)

const (
	// keptOutput is how much of the start, and of the end, of each stream is kept.
	keptOutput = 256 << 10
	// streamedOutput is how much of each stream is passed on as it arrives.
	streamedOutput = 4 << 20
	// keptInput is the longest input that can be given to a second pass.
	keptInput = 256 << 20
)

// capture keeps the two ends of a stream, however long it grows.
type capture struct {
	head, tail []byte
	total      int
	// show, unless nil, gets the text as it arrives.
	show func(text string)
}

func (c *capture) Write(data []byte) (int, error) {
	if room := streamedOutput - c.total; c.show != nil && room > 0 {
		c.show(string(data[:min(room, len(data))]))
		if len(data) >= room {
			c.show(fmt.Sprintf("\n[cuda-lsp: output beyond %d MiB is not shown as it arrives]\n", streamedOutput>>20))
		}
	}
	c.total += len(data)
	toHead := min(keptOutput-len(c.head), len(data))
	c.head = append(c.head, data[:toHead]...)
	c.tail = append(c.tail, data[toHead:]...)
	if len(c.tail) > 2*keptOutput {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-keptOutput:])]
	}
	return len(data), nil
}

func (c *capture) String() string {
	tail := c.tail[max(len(c.tail)-keptOutput, 0):]
	if omitted := c.total - len(c.head) - len(tail); omitted > 0 {
		return fmt.Sprintf("%s\n[cuda-lsp: %d bytes left out]\n%s", c.head, omitted, tail)
	}
	return string(c.head) + string(tail)
}

// finish shows how a stream that outran the cap ended.
func (c *capture) finish() {
	const ending = 4 << 10
	if unseen := min(c.total-streamedOutput, ending); c.show != nil && unseen > 0 {
		c.show("[cuda-lsp: it ends with]\n" + string(c.tail[len(c.tail)-unseen:]))
	}
}

// input gives every pass the same standard input, reading from its source only when one asks for more.
type input struct {
	source io.Reader
	// reading is held during a read of source, which a pass that has ended may leave behind.
	reading sync.Mutex

	mutex sync.Mutex
	seen  []byte
	// overflowed means that seen is no longer all of it.
	overflowed bool
}

// replay returns a reader from the start, or nil if there is no input.
func (in *input) replay() io.Reader {
	if in.source == nil {
		return nil
	}
	return &inputReader{input: in}
}

func (in *input) replayable() bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return !in.overflowed
}

type inputReader struct {
	*input
	at int
}

func (r *inputReader) Read(buffer []byte) (int, error) {
	if n := r.readSeen(buffer); n > 0 {
		return n, nil
	}
	r.reading.Lock()
	defer r.reading.Unlock()
	if n := r.readSeen(buffer); n > 0 {
		return n, nil
	}
	n, err := r.source.Read(buffer)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.overflowed = r.overflowed || len(r.seen)+n > keptInput; !r.overflowed {
		r.seen = append(r.seen, buffer[:n]...)
		r.at += n
	}
	return n, err
}

func (r *inputReader) readSeen(buffer []byte) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	n := copy(buffer, r.seen[r.at:])
	r.at += n
	return n
}
