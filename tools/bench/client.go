package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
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
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		URI         string
		Version     int
		Diagnostics []struct {
			Severity int
			Message  string
		}
	}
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
	return &client{server, in, textproto.NewReader(bufio.NewReader(out)), time.AfterFunc(patience, func() { _ = server.Process.Kill() })}, nil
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
func (c *client) exchange(m object, awaited func(message) bool) (message, time.Duration, error) {
	c.watchdog.Reset(patience)
	start := time.Now()
	err := c.send(m)
	for err == nil {
		var body []byte
		if body, err = c.receive(); err != nil {
			break
		}
		elapsed := time.Since(start)
		var received message
		if err = json.Unmarshal(body, &received); err == nil && awaited(received) {
			return received, elapsed, nil
		}
		if err == nil && received.ID != nil && received.Method != "" {
			err = c.send(object{"id": received.ID, "result": nil})
		}
	}
	return message{}, 0, fmt.Errorf("%s did not answer %s: %w", c.server.Path, m["method"], err)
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
	body := make([]byte, length)
	_, err = io.ReadFull(c.out.R, body)
	return body, err
}

// peakMemory is the most that the server has held, in MB.
func (c *client) peakMemory() float64 {
	var kilobytes float64
	_, _ = fmt.Sscan(procField(fmt.Sprintf("/proc/%d/status", c.server.Process.Pid), "VmHWM"), &kilobytes)
	return kilobytes * 1024 / 1e6
}
