// Package toolkit finds the CUDA tools and the GPUs of a machine.
package toolkit

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/internal/gpurun/host"
)

// Toolkit is the CUDA installation of a machine.
type Toolkit struct {
	Host host.Host
	// Nvcc is empty when there is none.
	Nvcc string
}

// Find looks for nvcc: the chosen one if there is a choice; else by CUDA_HOME or CUDA_PATH, PATH and the usual folders.
func Find(ctx context.Context, machine host.Host, chosen string) (Toolkit, error) {
	candidates := []string{chosen}
	if chosen == "" {
		candidates = places(machine.Facts(), "nvcc")
	}
	nvcc, err := machine.FindProgram(ctx, candidates...)
	return Toolkit{Host: machine, Nvcc: nvcc}, err
}

func places(facts host.Facts, name string) []string {
	inside := func(homes []string) (paths []string) {
		for _, home := range homes {
			if home != "" {
				paths = append(paths, path.Join(home, "bin", name))
			}
		}
		return paths
	}
	return slices.Concat(inside(facts.CUDAHomes), []string{name}, inside(facts.Installed))
}

// Tool returns the path of another of the toolkit's programs, preferring the one beside nvcc, or "".
func (t Toolkit) Tool(ctx context.Context, name string) string {
	candidates := places(t.Host.Facts(), name)
	if t.Nvcc != "" {
		candidates = slices.Insert(candidates, 0, path.Join(path.Dir(t.Nvcc), name))
	}
	found, _ := t.Host.FindProgram(ctx, candidates...)
	return found
}

var versionPattern = regexp.MustCompile(`(?:\bV|Version |release )(\d+\.\d+\.[\d.]+|\d+\.\d+\n)`)

// Version asks one of the toolkit's programs for its version. It is empty if the program does not say.
func (t Toolkit) Version(ctx context.Context, program string) string {
	text, _, _ := host.Output(ctx, t.Host, host.Command{Argv: []string{program, "--version"}})
	if match := versionPattern.FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}

// GPU is one device.
type GPU struct {
	Name, Driver string
	// Capability is the compute capability, such as "9.0".
	Capability string
}

// Arch is nvcc's name for the GPU's architecture.
func (g GPU) Arch() string { return "sm_" + strings.ReplaceAll(g.Capability, ".", "") }

var gpuPattern = regexp.MustCompile(`(?m)^(.+), ([\d.]+), (\d+\.\d+)\r?$`)

// GPUs asks the driver for the devices that a program started through launcher would see.
func (t Toolkit) GPUs(ctx context.Context, launcher []string) []GPU {
	query := []string{"nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"}
	text, _, _ := host.Output(ctx, t.Host, host.Command{Argv: slices.Concat(launcher, query)})
	var gpus []GPU
	for _, match := range gpuPattern.FindAllStringSubmatch(text, -1) {
		gpus = append(gpus, GPU{Name: match[1], Driver: match[2], Capability: match[3]})
	}
	return gpus
}
