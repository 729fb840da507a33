package host

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// The scripts are constants on one line, which any login shell passes on. Users' text reaches them only as arguments.
const (
	surveyScript = `printf '\n%s\n' cuda-lsp; uname -s; printf '%s\n' "${XDG_CACHE_HOME:-$HOME/.cache}" "$CUDA_HOME" "$CUDA_PATH"; ` +
		`echo "$(uname -n)" "$CUDA_VISIBLE_DEVICES" /proc/driver/nvidia/gpus/*; for pattern; do ls -dr $pattern 2>/dev/null; done; true`
	// The shell stays, to turn a signal into a status, but its own remarks on the signal are dropped.
	runScript  = `cd "$1" || exit 127; shift; exec 3>&2 2>/dev/null; (exec env "$@" 2>&3 3>&-); exit $?`
	findScript = `for name; do found=$(command -v "$name") && test -x "$found" && { printf %s "$found"; break; }; done; true`
	stopScript = `for signal in TERM KILL; do for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do pid=${file%/*}; pid=${pid##*/}; ` +
		`kill -s $signal -- -$pid || kill -s $signal $pid; done 2>/dev/null; test $signal = KILL || sleep 1; done; true`
	cleanScript = `rm -rf "$1"; find "$2" -mindepth 1 -maxdepth 1 -mmin +"$3" -exec rm -rf {} +`

	sshFailure     = 255
	cleanupTimeout = 10 * time.Second
)

type remote struct {
	facts   Facts
	options []string
	// sockets is the folder of a shared connection that we made, if any.
	sockets string
}

// SSH connects to a destination through the system's ssh and the user's own ssh config.
func SSH(ctx context.Context, destination string) (Host, error) {
	if _, err := exec.LookPath("ssh"); err != nil {
		return nil, fmt.Errorf("running on %s needs ssh on PATH", destination)
	}
	r := &remote{facts: Facts{Name: destination}, options: []string{"-T"}}
	r.shareConnection(ctx)
	output, err := r.script(ctx, nil, surveyScript, usualFolders...)
	// A login script may have printed something first.
	_, survey, _ := strings.Cut(string(output), "\ncuda-lsp\n")
	lines := strings.Split(strings.TrimSuffix(survey, "\n"), "\n")
	if err == nil && len(lines) < 5 {
		err = fmt.Errorf("%s did not answer as a POSIX shell does", destination)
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

// shareConnection makes a run's many commands cost one login, unless the user's config already does.
func (r *remote) shareConnection(ctx context.Context) {
	config, err := exec.CommandContext(ctx, "ssh", "-G", "--", r.facts.Name).Output()
	if err != nil || runtime.GOOS == "windows" || bytes.Contains(config, []byte("\ncontrolpath ")) {
		return
	}
	// A socket's path has to be short, which TMPDIR need not be.
	if r.sockets, err = os.MkdirTemp("/tmp", "cuda-lsp-"); err == nil {
		r.options = append(r.options, "-oControlMaster=auto", "-oControlPersist=60", "-S", filepath.Join(r.sockets, "ssh"))
	}
}

func (r *remote) Facts() Facts { return r.facts }

func (r *remote) Close() {
	if r.sockets == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = exec.CommandContext(ctx, "ssh", slices.Concat(r.options, []string{"-O", "exit", "--", r.facts.Name})...).Run()
	_ = os.RemoveAll(r.sockets)
}

func (r *remote) command(ctx context.Context, script string, arguments ...string) *exec.Cmd {
	line := shellescape.QuoteCommand(append([]string{"sh", "-c", script, "sh"}, arguments...))
	return exec.CommandContext(ctx, "ssh", slices.Concat(r.options, []string{"--", r.facts.Name, line})...)
}

func (r *remote) script(ctx context.Context, input io.Reader, script string, arguments ...string) ([]byte, error) {
	var output, complaint bytes.Buffer
	status, err := run(ctx, r.command(ctx, script, arguments...), Command{Stdin: input, Stdout: &output, Stderr: &complaint})
	switch {
	case err != nil:
		return nil, err
	case status == sshFailure:
		return nil, fmt.Errorf("cannot reach %s: %s", r.facts.Name, strings.TrimSpace(complaint.String()))
	case status != 0:
		return nil, fmt.Errorf("on %s: %s", r.facts.Name, strings.TrimSpace(complaint.String()))
	}
	return output.Bytes(), nil
}

func (r *remote) Run(ctx context.Context, command Command) (int, error) {
	marker := markerVariable + "=" + rand.Text()
	dir := command.Dir
	if dir == "" {
		dir = "."
	}
	process := r.command(ctx, runScript, slices.Concat([]string{dir, marker}, command.Env, command.Argv)...)
	process.Cancel = func() error {
		// Ending ssh would leave the command running there.
		r.afterwards(ctx, stopScript, marker)
		return nil
	}
	return run(ctx, process, command)
}

// afterwards runs a script that must run even if the context has ended.
func (r *remote) afterwards(ctx context.Context, script string, arguments ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, _ = r.script(ctx, nil, script, arguments...)
}

func (r *remote) FindProgram(ctx context.Context, candidates ...string) (string, error) {
	found, err := r.script(ctx, nil, findScript, candidates...)
	return string(found), err
}

func (r *remote) Exists(ctx context.Context, path string) bool {
	_, err := r.script(ctx, nil, `test -e "$1"`, path)
	return err == nil
}

func (r *remote) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return r.script(ctx, nil, `head -c "$2" "$1"`, path, strconv.Itoa(MaxFileSize))
}

func (r *remote) WriteFiles(ctx context.Context, dir string, files []File) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range files {
		err := writer.WriteHeader(&tar.Header{Name: file.Name, Mode: 0o600, Size: int64(len(file.Data)), ModTime: file.Modified})
		if _, writeErr := writer.Write(file.Data); err != nil || writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	_, err := r.script(ctx, &archive, `umask 077; mkdir -p "$1" && cd "$1" && tar -xf -`, dir)
	return err
}

func (r *remote) Move(ctx context.Context, from, to string) error {
	_, err := r.script(ctx, nil, `mkdir -p "$3" && mv -f "$1" "$2"`, from, to, path.Dir(to))
	return err
}

func (r *remote) Clean(ctx context.Context, dir string, keep time.Duration) {
	r.afterwards(ctx, cleanScript, dir, path.Dir(dir), strconv.Itoa(int(keep.Minutes())))
}
