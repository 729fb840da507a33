package lsp_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"cuda-lsp/internal/testtools"
)

func TestMain(m *testing.M) { testtools.Main(m) }

// patience bounds every wait. Only a failing test comes near it.
const patience = 3 * time.Minute

type object = map[string]any

type rpcError struct {
	Code    int
	Message string
}

type incoming struct {
	ID     any
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *rpcError
}

// client is an editor as the server sees it. It shares no code with the server or its protocol libraries.
type client struct {
	t       testing.TB
	root    string
	process *exec.Cmd
	stderr  bytes.Buffer
	input   io.WriteCloser
	writing sync.Mutex
	lastID  int
	utf8    bool
	// unversioned and unranked: it has no versionSupport, and no isPreferredSupport.
	unversioned, unranked bool
	// texts and versions are those of the open documents, by URI.
	texts    map[string]string
	versions map[string]int

	mu       sync.Mutex
	arrived  chan struct{}
	ended    bool
	answers  map[any]incoming
	received []incoming
	shown    map[string]published
	// settings answer workspace/configuration.
	settings any
}

// attach reads a server's output in the background, and answers its requests.
func attach(t testing.TB, root string, input io.WriteCloser, output io.Reader) *client {
	c := &client{
		t: t, root: root, input: input, arrived: make(chan struct{}, 1),
		texts: map[string]string{}, versions: map[string]int{}, answers: map[any]incoming{}, shown: map[string]published{},
	}
	go func() {
		for reader := bufio.NewReader(output); c.read(reader); {
		}
		c.record(func() { c.ended = true })
	}()
	return c
}

func (c *client) read(reader *bufio.Reader) bool {
	header, err := textproto.NewReader(reader).ReadMIMEHeader()
	length, _ := strconv.Atoi(header.Get("Content-Length"))
	body := make([]byte, length)
	var m incoming
	if _, short := io.ReadFull(reader, body); err != nil || short != nil || json.Unmarshal(body, &m) != nil {
		return false
	}
	var result any
	c.record(func() {
		var diagnostics published
		switch {
		case m.Method == "":
			c.answers[m.ID] = m
		case m.Method == "textDocument/publishDiagnostics" && json.Unmarshal(m.Params, &diagnostics) == nil:
			last := c.shown[diagnostics.URI]
			diagnostics.count, diagnostics.first = last.count+1, diagnostics.Diagnostics
			if reflect.DeepEqual(last.Version, diagnostics.Version) {
				diagnostics.first = last.first
			}
			c.shown[diagnostics.URI] = diagnostics
		default:
			c.received = append(c.received, m)
		}
		switch m.Method {
		case "workspace/configuration":
			result = []any{c.settings}
		case "workspace/applyEdit":
			result = object{"applied": true}
		}
	})
	if m.Method != "" && m.ID != nil {
		c.send(object{"id": m.ID, "result": result})
	}
	return true
}

func (c *client) record(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// waitUntil waits for what the server sends to make done true.
func (c *client) waitUntil(what string, done func() bool) {
	c.t.Helper()
	deadline := time.After(patience)
	for {
		c.mu.Lock()
		ok, ended := done(), c.ended
		c.mu.Unlock()
		if ok {
			return
		}
		if !ended {
			select {
			case <-c.arrived:
				continue
			case <-deadline:
			}
		}
		c.mu.Lock()
		state := fmt.Sprintf("diagnostics: %+v\nother messages: %s", c.shown, c.received)
		c.mu.Unlock()
		c.t.Fatalf("waited in vain for %s (output ended: %t)\n%s", what, ended, state)
	}
}

// eventually asks again and again, for what the server does not announce.
func (c *client) eventually(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (m incoming) String() string { return m.Method + " " + string(m.Params) }

// serverBinary prefers a prebuilt server, for a machine that has a GPU and no Go.
func serverBinary(t testing.TB) string {
	if path := os.Getenv("CUDA_LSP_BINARY"); path != "" {
		return path
	}
	return testtools.Binary(t)
}

// launch starts a server process, which has not been initialized.
func launch(t testing.TB, root string, process *exec.Cmd) *client {
	t.Helper()
	if process.Env == nil {
		process.Env = append(os.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	}
	input, err := process.StdinPipe()
	check(t, err)
	output, err := process.StdoutPipe()
	check(t, err)
	c := attach(t, root, input, output)
	c.process, process.Stderr = process, &c.stderr
	check(t, process.Start())
	t.Cleanup(func() {
		_ = input.Close()
		c.exitCode()
		if c.stderr.Len() > 0 {
			t.Errorf("the server wrote to standard error:\n%s", &c.stderr)
		}
		for _, text := range c.messages("window/logMessage") {
			if strings.Contains(text, "internal error") {
				t.Error(text)
			}
		}
	})
	return c
}

// exitCode waits for the server to end.
func (c *client) exitCode() int {
	c.t.Helper()
	c.waitUntil("the server to end", func() bool { return c.ended })
	_ = c.process.Wait()
	return c.process.ProcessState.ExitCode()
}

// setup is what a test chooses of a session.
type setup struct {
	files        map[string]string
	capabilities any
	options      object
	// rootless leaves out the workspace root.
	rootless bool
	// cache lets several servers share what they build.
	cache string
}

func start(t testing.TB, s setup) *client {
	t.Helper()
	process := exec.Command(serverBinary(t), "serve")
	if s.cache != "" {
		process.Env = append(os.Environ(), "XDG_CACHE_HOME="+s.cache)
	}
	c := launch(t, testtools.Tree(t, s.files), process)
	c.initialize(s)
	return c
}

func (c *client) initialize(s setup) {
	c.t.Helper()
	capabilities := cmp.Or[any](s.capabilities, object{})
	if chosen, ok := capabilities.(object); ok {
		capabilities = withBasics(chosen)
	}
	claimed := fmt.Sprintf("%s", capabilities)
	c.unversioned, c.unranked = !strings.Contains(claimed, "versionSupport"), !strings.Contains(claimed, "isPreferredSupport")
	params := object{"processId": os.Getpid(), "capabilities": capabilities, "initializationOptions": s.options}
	if !s.rootless {
		params["rootUri"] = c.uri(".")
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	c.call("initialize", params, &result)
	c.utf8 = result.Capabilities.PositionEncoding == "utf-8"
	c.notify("initialized", object{})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t testing.TB, data []byte) (value T) {
	t.Helper()
	check(t, json.Unmarshal(data, &value))
	return value
}

func (c *client) sendRaw(body string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = fmt.Fprintf(c.input, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (c *client) send(message object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	if err != nil {
		panic(err)
	}
	c.sendRaw(string(body))
}

func (c *client) notify(method string, params any) {
	c.send(object{"method": method, "params": params})
}

// ask sends a request and returns its id.
func (c *client) ask(method string, params any) any {
	c.lastID++
	c.send(object{"id": c.lastID, "method": method, "params": params})
	return float64(c.lastID)
}

func (c *client) answer(id any) (answer incoming) {
	c.t.Helper()
	c.waitUntil(fmt.Sprint("the answer to request ", id), func() (ok bool) {
		answer, ok = c.answers[id]
		delete(c.answers, id)
		return ok
	})
	return answer
}

// call makes a request that must succeed.
func (c *client) call(method string, params, result any) {
	c.t.Helper()
	answer := c.answer(c.ask(method, params))
	if answer.Error != nil {
		c.t.Fatalf("%s failed: %+v", method, answer.Error)
	}
	if result != nil {
		check(c.t, json.Unmarshal(answer.Result, result))
	}
}

// refusal waits for an answer that must be an error with a code, and returns its message.
func (c *client) refusal(id any, code int) string {
	c.t.Helper()
	answer := c.answer(id)
	if answer.Error == nil || answer.Error.Code != code {
		c.t.Fatalf("got result %s and error %+v, want error %d", answer.Result, answer.Error, code)
	}
	return answer.Error.Message
}

// expect waits for a message of the server's whose parameters contain a text, and returns them.
func (c *client) expect(method, text string) (params json.RawMessage) {
	c.t.Helper()
	c.waitUntil(method+" with "+text, func() bool {
		for _, m := range c.received {
			if m.Method == method && bytes.Contains(m.Params, []byte(text)) {
				params = m.Params
				return true
			}
		}
		return false
	})
	return params
}

// messages returns the parameters of all that has come so far with a method.
func (c *client) messages(method string) (params []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.received {
		if m.Method == method {
			params = append(params, string(m.Params))
		}
	}
	return params
}
