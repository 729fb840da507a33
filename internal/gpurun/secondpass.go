package gpurun

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
	"cuda-lsp/internal/gpurun/host"
	"cuda-lsp/internal/gpurun/logs"
	"cuda-lsp/internal/gpurun/tracer"
)

const (
	memcheck  = "memcheck"
	racecheck = "racecheck"
	initcheck = "initcheck"
	synccheck = "synccheck"
	coreDump  = "a core dump"

	// Beyond these, a fault is found sooner in a core dump than by the sanitizer.
	heavyLaunch = 1 << 16
	heavyWork   = 100 * time.Millisecond
	// dumpAllowance is for writing a core dump, and for reading it.
	dumpAllowance = 45 * time.Second
)

var allTools = []string{memcheck, racecheck, initcheck, synccheck}

// examine runs one command line: at native speed, then under whatever finds more.
func (s *session) examine(ctx context.Context, argv []string) (*Result, error) {
	if !s.Sweep {
		s.Progress("Running " + s.name())
	}
	found, err := s.firstPass(ctx, argv)
	if err != nil {
		return nil, err
	}
	auto, known, shown := s.Settings.Sanitize == "auto", len(found.events), false
	for _, step := range s.plan(ctx, found) {
		name, limit := "compute-sanitizer", s.Settings.Timeout
		if step == coreDump {
			name = "cuda-gdb"
		} else if auto {
			limit = min(limit, s.Settings.Budget)
		}
		tool := s.kit.Tool(ctx, name)
		if tool == "" && step != coreDump {
			found.notes = appendNew(found.notes, "compute-sanitizer was not found "+s.machine.Facts().Where()+".")
		}
		if tool == "" {
			continue
		}
		if !shown && !s.Sweep {
			shown = true
			s.Early(s.conclude(found, true))
		}
		if step == coreDump {
			err = s.dumpCore(ctx, tool, found)
		} else {
			err = s.sanitize(ctx, tool, step, limit, found)
		}
		if err == nil && !found.trace.Started {
			err = s.unavailable(ctx, found)
		}
		if err != nil {
			return nil, err
		}
		if auto && slices.ContainsFunc(found.events[known:], s.hasDeviceLine) {
			break
		}
	}
	return s.conclude(found, false), nil
}

func (s *session) hasDeviceLine(e event.Event) bool {
	return e.Kind != event.FailedCall && slices.ContainsFunc(e.Stack, func(frame event.Frame) bool {
		_, own := s.project.index.Resolve(frame.Path)
		return own
	})
}

// plan lists the further passes. Under auto they are alternatives, the most promising first.
func (s *session) plan(ctx context.Context, found *evidence) []string {
	mode := s.Settings.Sanitize
	switch {
	case mode == "off", found.timedOut, found.trace.Started && !found.trace.UsedCUDA:
		return nil
	case !s.input.replayable():
		found.notes = append(found.notes, "The input was too long to give to a second run.")
		return nil
	case !found.trace.Started && len(s.kit.GPUs(ctx, s.Settings.Launcher)) == 0:
		found.notes = append(found.notes, "No GPU was found "+s.machine.Facts().Where()+", so the sanitizer was not run.")
		return nil
	case mode == "all":
		return allTools
	case mode != "auto":
		return []string{mode}
	}

	sticky := slices.IndexFunc(found.events, func(e event.Event) bool { return e.Status.Sticky() })
	if sticky < 0 {
		if found.took > s.Settings.Budget {
			found.notes = append(found.notes, "The program runs too long for the sanitizer's budget of "+seconds(s.Settings.Budget)+".")
			return nil
		}
		return []string{memcheck}
	}
	tool := memcheck
	switch found.events[sticky].Status {
	case cudaerr.Assert:
		if slices.ContainsFunc(found.events, func(e event.Event) bool { return e.Kind == event.DeviceAssert }) {
			return nil
		}
	case cudaerr.IllegalInstruction:
		tool = synccheck
	}
	if found.trace.FaultThreads > heavyLaunch || found.trace.WorkBeforeFault > heavyWork || found.took > s.Settings.Budget/3 {
		return []string{coreDump, tool}
	}
	return []string{tool, coreDump}
}

var sanitizerRefusal = regexp.MustCompile(`(?m)^=+ (?:Error|Fatal error|Internal Sanitizer Error): (Device not supported|Failed to .*|Unable to .*|` +
	`Couldn't .*|No attachable process.*|The Sanitizer .*|Target application terminated before first instrumented API call|Could not .*)`)

func (s *session) sanitize(ctx context.Context, sanitizer, tool string, limit time.Duration, found *evidence) error {
	message := "Running the program again under compute-sanitizer's " + tool
	if s.Settings.Sanitize == "auto" {
		message += ", for at most " + seconds(limit)
	}
	if !s.Sweep {
		s.Progress(message)
	}
	logFile, buffersFile := s.scratchFile(tool), s.scratchFile("buffers")
	argv := []string{sanitizer, "--tool", tool, "--print-limit", "1000", "--log-file", strings.ReplaceAll(logFile, "%", "%%")}
	// Later releases print bare file names unless told not to; earlier ones refuse the option.
	if help, _, _ := host.Output(ctx, s.machine, host.Command{Argv: []string{sanitizer, "--help"}}); strings.Contains(help, "--strip-paths") {
		argv = append(argv, "--strip-paths", "no")
	}
	if tool == memcheck {
		argv = append(argv, "--padding", "4096")
		if s.Settings.Sanitize != "auto" {
			argv = append(argv, "--leak-check", "full")
		}
		if found.trace.Started {
			argv = append(argv, "--report-api-errors", "no")
		}
	}
	var env []string
	if s.traced() {
		env = []string{tracer.BuffersVariable + "=" + buffersFile}
	}
	var output capture
	run, err := s.execute(ctx, slices.Concat(argv, found.argv), env, limit, &output, &output)
	if err != nil {
		return err
	}
	log, _ := s.machine.ReadFile(ctx, logFile)
	if match := sanitizerRefusal.FindSubmatch(log); match != nil || len(log) == 0 && !run.timedOut {
		reason, _, _ := strings.Cut(strings.TrimSpace(output.String()), "\n")
		if match != nil {
			reason = string(match[1])
		}
		found.notes = appendNew(found.notes, "compute-sanitizer could not check this program: "+strings.TrimRight(cmp.Or(reason, "it reported nothing"), ". ")+".")
		return nil
	}

	buffers := s.readTrace(ctx, buffersFile)
	for _, e := range logs.Read(string(log), nil) {
		if e.Buffer != nil {
			e.Buffer.Stack = buffers.Allocation(e.Buffer.Address, e.Buffer.Size)
		}
		if e.Witness == event.Sanitizer && e.Kind != event.HostCrash {
			found.events = append(found.events, e)
		}
	}
	if run.timedOut {
		remedy := "a longer --timeout lets it finish"
		if limit < s.Settings.Timeout {
			remedy = "--sanitize " + tool + " lets it finish"
		}
		found.notes = append(found.notes, fmt.Sprintf("%s was stopped after %s; %s.", tool, seconds(limit), remedy))
	} else {
		found.checked = append(found.checked, tool)
	}
	return nil
}

// dumpCore repeats a hardware fault at native speed, and reads the faulting line from the GPU's state.
func (s *session) dumpCore(ctx context.Context, debugger string, found *evidence) error {
	if !s.Sweep {
		s.Progress("Running the program again to take a GPU core dump")
	}
	core := s.scratchFile("core")
	env := []string{
		"CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1", "CUDA_COREDUMP_FILE=" + strings.ReplaceAll(core, "%", "%%"),
		"CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,skip_shared_memory,skip_local_memory,skip_abort",
	}
	if _, err := s.execute(ctx, found.argv, env, min(2*found.took+dumpAllowance, s.Settings.Timeout), nil, nil); err != nil || !s.machine.Exists(ctx, core) {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, dumpAllowance)
	defer cancel()
	name := strings.TrimPrefix(core, s.scratch+"/")
	log, _, _ := host.Output(limited, s.machine, host.Command{
		Argv: []string{debugger, "-nx", "-q", "-batch", "-ex", "target cudacore " + name, "-ex", "bt"}, Dir: s.scratch, Env: []string{"LC_ALL=C"},
	})
	for _, e := range logs.Read(log, nil) {
		if e.Kind == event.KernelFault {
			found.events = append(found.events, e)
		}
	}
	return ctx.Err()
}
