package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The scripts are constants. Users' text reaches them only as arguments.
const (
	surveyScript = `uname -s; printf '%s\n' "${XDG_CACHE_HOME:-$HOME/.cache}" "$CUDA_HOME" "$CUDA_PATH"
echo "$(uname -n)" "$CUDA_VISIBLE_DEVICES" /proc/driver/nvidia/gpus/*
for pattern; do ls -dr $pattern 2>/dev/null; done; true`
	// The shell stays, to turn a signal into a status, but its own remarks on the signal are dropped.
	// It leaves a file if the status is the one by which ssh tells of its own failure.
	runScript = `proof=$1; cd "$2" || exit 127; shift 2; exec 3>&2 2>/dev/null
(exec env "$@" 2>&3 3>&-); status=$?
test $status = 255 && mkdir -p "${proof%/*}" && touch "$proof"; exit $status`
	// command -v would answer with a built-in such as echo.
	findScript = `try() { test -f "$1" && test -x "$1" && printf %s "$1" && exit; }; set -f; IFS=:
for name; do case $name in */*) try "$name" ;; *) for dir in $PATH; do try "${dir:-.}/$name"; done ;; esac; done; true`
	cleanScript = `rm -rf "$1"; find "$2" -mindepth 1 -maxdepth 1 -mmin +"$3" -exec rm -rf {} +`

	sshFailure     = 255
	cleanupTimeout = 10 * time.Second
)

type remote struct {
	facts   Facts
	options []string
	// sockets is the folder of a shared connection that we made, if any.
	sockets string
	// marker begins the marker of each command.
	marker string
	// release ends the watcher, and with it all that our commands have left running.
	release func()
	lost    atomic.Pointer[error]
}

// SSH connects to a destination through the system's ssh and the user's own ssh config.
func SSH(ctx context.Context, destination string) (Host, error) {
	if _, err := exec.LookPath("ssh"); err != nil {
		return nil, fmt.Errorf("running on %s needs ssh on PATH", destination)
	}
	r := &remote{facts: Facts{Name: destination}, options: []string{"-T", "-oRemoteCommand=none"}, marker: newMarker(), release: func() {}}
	r.configure(ctx)
	survey, err := r.script(ctx, nil, surveyScript, usualFolders...)
	lines := strings.Split(strings.TrimSuffix(string(survey), "\n"), "\n")
	if err == nil && len(lines) < 5 {
		err = fmt.Errorf("%s did not answer as a POSIX shell does", destination)
	}
	if err == nil {
		err = r.watch()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.facts.Linux = lines[0] == "Linux"
	r.facts.CacheDir = path.Join(lines[1], "cuda-lsp")
	r.facts.CUDAHomes, r.facts.GPUs, r.facts.Installed = lines[2:4], lines[4], lines[5:]
	return r, nil
}

// configure has ssh notice a dead connection, and makes a run's many commands cost one login,
// unless the user's config already does.
func (r *remote) configure(ctx context.Context) {
	config, err := exec.CommandContext(ctx, "ssh", "-G", "--", r.facts.Name).Output()
	if bytes.Contains(config, []byte("\nserveraliveinterval 0")) {
		r.options = append(r.options, "-oServerAliveInterval=20")
	}
	if err != nil || runtime.GOOS == "windows" || bytes.Contains(config, []byte("\ncontrolpath ")) {
		return
	}
	// A socket's path has to be short, which TMPDIR need not be.
	if r.sockets, err = os.MkdirTemp("/tmp", "cuda-lsp-"); err == nil {
		r.options = append(r.options, "-oControlMaster=auto", "-oControlPersist=60", "-S", filepath.Join(r.sockets, "ssh"))
	}
}

// watch leaves a watcher there, whose input ends when we close it, are killed or lose the connection.
func (r *remote) watch() error {
	watcher := r.command("", watchScript, r.marker)
	if r.sockets != "" {
		// Ctrl-C must not reach it. Without a shared connection it may need the terminal, to ask for a password.
		isolate(watcher)
	}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err == nil {
		r.release = func() {
			_ = lifeline.Close()
			defer time.AfterFunc(cleanupTimeout, func() { _ = watcher.Process.Kill() }).Stop()
			_ = watcher.Wait()
		}
	}
	return err
}

func (r *remote) Lost() error {
	if err := r.lost.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *remote) lose(err error) error {
	r.lost.CompareAndSwap(nil, &err)
	return err
}

func (r *remote) Facts() Facts { return r.facts }

func (r *remote) Close() {
	r.release()
	if r.sockets == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = exec.CommandContext(ctx, "ssh", slices.Concat(r.options, []string{"-O", "exit", "--", r.facts.Name})...).Run()
	_ = os.RemoveAll(r.sockets)
}

func (r *remote) command(marker, script string, arguments ...string) *exec.Cmd {
	return exec.Command("ssh", slices.Concat(r.options, []string{"--", r.facts.Name, loginLine(marker, script, arguments)})...)
}

// converse runs ssh, leaving out what the login scripts print. cancel is called if the context ends first.
func (r *remote) converse(ctx context.Context, ssh *exec.Cmd, command Command, cancel func()) (int, error) {
	var writing sync.Mutex
	stdout, stderr := &afterLogin{out: command.Stdout, writing: &writing}, &afterLogin{out: command.Stderr, writing: &writing}
	status, err := run(ctx, ssh, Command{Stdin: command.Stdin, Stdout: stdout, Stderr: stderr}, func(ssh *exec.Cmd) (func(), error) {
		return sync.OnceFunc(func() {
			if ctx.Err() != nil {
				cancel()
			}
		}), ssh.Start()
	})
	switch {
	case err != nil:
		return status, err
	case !stdout.begun:
		return 0, r.lose(fmt.Errorf("cannot reach %s: %s", r.facts.Name, cmp.Or(strings.TrimSpace(string(stderr.before)), "it did not start sh")))
	case !ssh.ProcessState.Exited():
		return sshFailure, nil
	}
	return status, nil
}

func (r *remote) dropped() error {
	return r.lose(fmt.Errorf("the connection to %s was lost", r.facts.Name))
}

func (r *remote) script(ctx context.Context, input io.Reader, script string, arguments ...string) ([]byte, error) {
	var output, complaint bytes.Buffer
	ssh := r.command("", script, arguments...)
	status, err := r.converse(ctx, ssh, Command{Stdin: input, Stdout: &output, Stderr: &complaint}, func() { _ = ssh.Process.Kill() })
	switch {
	case err != nil:
		return nil, err
	case status == sshFailure:
		return nil, r.dropped()
	case status != 0:
		return nil, fmt.Errorf("on %s: %s", r.facts.Name, strings.TrimSpace(complaint.String()))
	}
	return output.Bytes(), nil
}

func (r *remote) Run(ctx context.Context, command Command) (int, error) {
	name := rand.Text()
	marker, proof := r.marker+name, path.Join(r.facts.CacheDir, "runs", name)
	ssh := r.command(marker, runScript, slices.Concat([]string{proof, cmp.Or(command.Dir, ".")}, command.Env, command.Argv)...)
	// Ending ssh would leave the command running there.
	status, err := r.converse(ctx, ssh, command, func() { r.afterwards(ctx, stopScript, marker) })
	if err == nil && status == sshFailure {
		if _, err := r.script(ctx, nil, `rm "$1"`, proof); err != nil {
			return 0, cmp.Or(ctx.Err(), r.dropped())
		}
	}
	return status, err
}

// afterwards runs a script that must run even if the context has ended.
func (r *remote) afterwards(ctx context.Context, script string, arguments ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, _ = r.script(ctx, nil, script, arguments...)
}
