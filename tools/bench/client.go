package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"slices"
	"strconv"
	"time"
)

type object = map[string]any

// client is the least of an editor that both servers accept, so that it adds next to nothing to their times.
type client struct {
	server   *exec.Cmd
	in       io.WriteCloser
	out      *textproto.Reader
	watchdog *time.Timer
	body     []byte
}

type head struct {
	ID     json.RawMessage
	Method string
}

func headOf(body []byte) (h head) {
	_ = json.Unmarshal(body, &h)
	return h
}

// diagnoses reports whether a message holds a version's diagnostics. Decoding a long list would
// leave the server idle for longer than a short one, and so with colder caches.
func diagnoses(body []byte, version int) bool {
	_, rest, found := bytes.Cut(body, fmt.Appendf(nil, `"version":%d`, version))
	return found && (rest[0] == ',' || rest[0] == '}') && bytes.Contains(body, []byte(`"textDocument/publishDiagnostics"`))
}

const patience = 2 * time.Minute

func startClient(program string, args ...string) (*client, error) {
	server := exec.Command(program, args...)
	in, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	return &client{server, in, textproto.NewReader(bufio.NewReader(out)), time.AfterFunc(patience, func() { _ = server.Process.Kill() }), nil}, nil
}

func (c *client) stop() {
	c.watchdog.Stop()
	_ = c.server.Process.Kill()
	_ = c.server.Wait()
}

func (c *client) send(m object) error {
	m["jsonrpc"] = "2.0"
	body, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(c.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	return err
}

// exchange sends m and returns the first message that awaited accepts, with the time until it had arrived in full.
func (c *client) exchange(m object, awaited func(body []byte) bool) ([]byte, time.Duration, error) {
	c.watchdog.Reset(patience)
	start := time.Now()
	err := c.send(m)
	for err == nil {
		var body []byte
		if body, err = c.receive(); err != nil {
			break
		}
		elapsed := time.Since(start)
		if awaited(body) {
			return body, elapsed, nil
		}
		if received := headOf(body); received.ID != nil && received.Method != "" {
			err = c.send(object{"id": received.ID, "result": nil})
		}
	}
	return nil, 0, fmt.Errorf("%s did not answer %s: %w", c.server.Path, m["method"], err)
}

func (c *client) receive() ([]byte, error) {
	header, err := c.out.ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	length, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil {
		return nil, err
	}
	c.body = slices.Grow(c.body[:0], length)[:length]
	_, err = io.ReadFull(c.out.R, c.body)
	return c.body, err
}

// peakMemory is the most that the server has held, in MB.
func (c *client) peakMemory() float64 {
	var kilobytes float64
	_, _ = fmt.Sscan(procField(fmt.Sprintf("/proc/%d/status", c.server.Process.Pid), "VmHWM"), &kilobytes)
	return kilobytes * 1024 / 1e6
}
