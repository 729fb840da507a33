package model

import (
	"strings"
	"unicode"
)

// Space is a kind of memory.
type Space uint8

// The memory spaces.
const (
	UnknownSpace Space = iota
	DeviceMemory
	ManagedMemory
	PinnedMemory
	MallocHeap
	NewObject
	NewArray
	HostVariable // on the stack, static, or held by a standard container
	SharedMemory
	PoolMemory // from a pool that may lie on the device or on the host
)

// IsPageable reports whether the memory is ordinary host memory.
func (s Space) IsPageable() bool { return s >= MallocHeap && s <= HostVariable }

// IsHost reports whether the memory lives on the host.
func (s Space) IsHost() bool { return s.IsPageable() || s == PinnedMemory }

// Releaser is the function or operator that releases the memory.
func (s Space) Releaser() string {
	return [...]string{DeviceMemory: "cudaFree", ManagedMemory: "cudaFree", PinnedMemory: "cudaFreeHost",
		MallocHeap: "free", NewObject: "delete", NewArray: "delete[]", PoolMemory: "cudaFree"}[s]
}

func (s Space) String() string {
	return [...]string{UnknownSpace: "unknown memory", DeviceMemory: "device memory", ManagedMemory: "managed memory",
		PinnedMemory: "pinned host memory", MallocHeap: "host memory", NewObject: "host memory", NewArray: "host memory",
		HostVariable: "host memory", SharedMemory: "shared memory", PoolMemory: "memory from a pool"}[s]
}

// Direction is where a copy reads and writes, as its kind argument states.
type Direction struct{ FromDevice, ToDevice bool }

// Name returns the cudaMemcpyKind constant.
func (d Direction) Name() string {
	side := map[bool]string{false: "Host", true: "Device"}
	return "cudaMemcpy" + side[d.FromDevice] + "To" + side[d.ToDevice]
}

// DirectionOf reads a cudaMemcpyKind constant other than cudaMemcpyDefault.
func DirectionOf(constant string) (Direction, bool) {
	switch Canonical(constant) {
	case "cudaMemcpyHostToHost":
		return Direction{}, true
	case "cudaMemcpyHostToDevice":
		return Direction{ToDevice: true}, true
	case "cudaMemcpyDeviceToHost":
		return Direction{FromDevice: true}, true
	case "cudaMemcpyDeviceToDevice":
		return Direction{true, true}, true
	}
	return Direction{}, false
}

// SpaceNamed returns the side that a variable is named for, by its first or last word: the device's for "d_in" and "inGpu".
func SpaceNamed(name string) Space {
	start := strings.IndexFunc(name[min(1, len(name)):], startsWord) + 1
	end := strings.LastIndexFunc(strings.TrimRight(name, "_"), startsWord)
	if start == 0 || end <= 0 {
		return UnknownSpace
	}
	first, last := sidesByWord[strings.ToLower(name[:start])], sidesByWord[plainWords(name[end:])]
	if first != UnknownSpace && last != UnknownSpace && first != last {
		return UnknownSpace
	}
	return max(first, last)
}

func startsWord(r rune) bool { return r == '_' || unicode.IsUpper(r) }

var sidesByWord = map[string]Space{
	"d": DeviceMemory, "dev": DeviceMemory, "device": DeviceMemory, "gpu": DeviceMemory,
	"h": HostVariable, "host": HostVariable, "cpu": HostVariable,
}
