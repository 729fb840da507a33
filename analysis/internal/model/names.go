package model

import (
	"slices"
	"strings"
)

// SuggestsShared reports whether a parameter, a member or its type is named like shared memory.
func SuggestsShared(name string) bool {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, "offset") {
		return false // it counts bytes of shared memory, and is a thread's own
	}
	return strings.HasPrefix(name, "s_") || strings.HasPrefix(name, "sh_") || strings.HasSuffix(name, "_sh") || name == "sdata" ||
		containsAny(name, "smem", "shmem", "shared", "temp_storage", "tempstorage") && !containsAny(name, "ptr_t", "shared_ptr", "iter", "layout", "copy", "size", "bytes")
}

// GivesDynamicShared reports whether a method is that of the class with which the CUDA samples give extern __shared__ memory a type.
func GivesDynamicShared(class, method string) bool {
	return strings.HasPrefix(class, "Shared") && plainWords(method) == "getpointer"
}

// MovesAt reports whether a function that takes some pointers is named like one that moves a value, and whether it writes at the first.
func MovesAt(name string, pointers int) (writes, moves bool) {
	name = strings.ToLower(name)
	loads, stores := strings.Contains(name, "load"), strings.Contains(name, "store")
	switch {
	case SuggestsWaiting(strings.ReplaceAll(name, "async", "")) || containsAny(name, "tma", "bulk", "matrix", "block", "warp", "relaxed", "release", "volatile", "atomic"):
		return false, false
	case pointers == 1:
		return stores, loads != stores
	}
	return true, pointers == 2 && (loads || containsAny(name, "cpy", "async"))
}

// IsUnwrapper reports whether a method is named like one that gives what a wrapper of raw storage holds.
func IsUnwrapper(method string) bool { return method == "get" || method == "Alias" }

// GivesFirstElement reports whether a method is named like one that points to the start of an array's wrapper.
func GivesFirstElement(method string) bool { return method == "data" || method == "begin" }

// Place is what a number says of a thread.
type Place uint8

// The places.
const (
	PlaceInBlock Place = iota + 1
	PlaceInWarp
	PlaceOfWarp
	SizeOfBlock
)

var placeNames = map[Place][]string{
	PlaceInBlock: {"tid", "tidx", "threadid", "threadidx", "threadindex", "lineartid", "localtid"},
	PlaceInWarp:  {"lane", "laneid", "laneidx", "laneindex", "threadlane"},
	PlaceOfWarp:  {"warpid", "warpidx", "warpindex"},
	SizeOfBlock:  {"blockdimension"},
}

// PlaceNamed returns what a parameter, a member or a function with no arguments is named after, or 0.
// It is asked where the value is out of sight.
func PlaceNamed(name string) Place {
	name = strings.TrimPrefix(plainWords(name), "get")
	for place, names := range placeNames {
		if slices.Contains(names, name) {
			return place
		}
	}
	return 0
}

// NamesPlaceInGrid reports whether a function with no arguments is named after the number of a thread or a warp in the whole grid.
// One that is told the shape of the grid by template arguments needs no word for the grid. It is asked where the function is out of sight.
func NamesPlaceInGrid(name string, hasTemplateArgs bool) bool {
	name = plainWords(name)
	isPlace := containsAny(name, "threadid", "threadindex", "warpid", "warpindex") && !containsAny(name, "local", "block", "lane")
	return isPlace && (containsAny(name, "global", "grid", "flat") || hasTemplateArgs && strings.HasPrefix(name, "get"))
}

// NamesWarpSize reports whether a constant is named after the lanes of a warp. It is asked where the value is out of sight.
func NamesWarpSize(name string) bool {
	name = strings.TrimPrefix(plainWords(name), "k")
	return name == "warpsize" || name == "threadsperwarp" || name == "c10warpsize"
}

// IsCopyOfCUB reports whether a file is one of CUB's collectives, in a project that has the library's source.
func IsCopyOfCUB(path string) bool { return strings.Contains(path, "cub/block/block_") }

// OpensNamespaceByMacro reports whether a library's own headers do, as with CUB_NAMESPACE_BEGIN. They lie in a folder of that name.
func OpensNamespaceByMacro(namespace string) bool { return namespace == "cub" }

// SpeaksOfThreads reports whether device code names a thread's place or shared memory, other than by the built-in variables.
func SpeaksOfThreads(code string) bool {
	return containsAny(code, "__shared__", "thread_rank", "thread_id", "lane", "Lane", "tid", "smem", "temp_storage")
}

// NamesConstant reports whether a function with no arguments is named after the number that it gives.
func NamesConstant(name string) bool {
	name = strings.TrimPrefix(plainWords(name), "get")
	return name == "zero" || name == "one"
}

// GroupNamed returns the class of cooperative group that a parameter of any type is named after, and a tile's size if the name tells.
func GroupNamed(name string) (class string, size int64) {
	switch name = plainWords(name); {
	case name == "block" || name == "cta" || name == "threadblock":
		return BlockGroup, 0
	case containsAny(name, "block", "grid", "cluster"):
		return "", 0
	case name == "warp":
		return TileGroup, WarpSize
	}
	return TileGroup, 0
}

// NamesRounding reports whether a function is named after rounding a number up to a multiple of another.
func NamesRounding(name string) bool { return containsAny(strings.ToLower(name), "align", "round") }

// NamesOwnIndex recognises the parameter by which a functor or a helper is told which element is its own.
func NamesOwnIndex(name string) bool {
	return slices.Contains([]string{"i", "idx", "index", "tid", "gid", "row"}, name) || strings.HasSuffix(name, "_idx") || strings.HasSuffix(name, "_index")
}

// MeasuredBy returns the StemOfBuffer of what a count is spelled as the size of, or "". isAsked is set if the buffer itself gives the count.
func MeasuredBy(count string) (stem string, isAsked bool) {
	count = strings.TrimSuffix(strings.ReplaceAll(count, "->", "."), "_")
	for _, getter := range []string{".size()", ".size", ".length()", ".numel()", ".size(0)", ".extent(0)"} {
		if buffer, found := strings.CutSuffix(count, getter); found {
			return StemOfBuffer(buffer), true
		}
	}
	for _, end := range []string{"_size", "Size", "_length", "Length", "_len", "Len", "_count", "Count"} {
		if buffer, found := strings.CutSuffix(count, end); found {
			return StemOfBuffer(buffer), false
		}
	}
	for _, start := range []string{"num_", "n_"} {
		if buffer, found := strings.CutPrefix(count, start); found {
			return StemOfBuffer(buffer), false
		}
	}
	return "", false
}

// StemOfBuffer strips a buffer's name of the words that only say that it is one, and of its plural.
func StemOfBuffer(name string) string {
	name = strings.TrimPrefix(strings.ReplaceAll(name, "->", "."), "d_")
	for _, end := range []string{"_", ".data()", ".begin()", ".data", "_data", "_base", "_ptr", "s"} {
		name = strings.TrimSuffix(name, end)
	}
	return name
}
