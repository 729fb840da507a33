package model

import (
	"slices"
	"strings"
)

const hostMemory = valuesOnly | Plain

func touch(writes Param, reads ...Param) Effects {
	if writes == "" {
		return Effects{Touch{Reads: reads}}
	}
	return Effects{Touch{Reads: reads, Writes: []Param{writes}}}
}

// withFloatForms adds "sqrtf" for "sqrt".
func withFloatForms(names string) string {
	return names + " " + strings.Join(strings.Fields(names), "f ") + "f"
}

// standardRows are those of C, C++, POSIX and the compilers.
var standardRows = []Row{
	{Name: "exit _exit _Exit quick_exit abort terminate __builtin_trap __builtin_unreachable", Does: Effects{Stop{}}, Is: Plain | OneThread},
	{Name: "assert", Does: Effects{Assert{}}, Is: valuesOnly | Plain},
	{Name: "printf fprintf puts fputs perror vprintf vfprintf fflush", Does: Effects{Print{}}, Is: valuesOnly | Plain},
	{Name: "atoi stoi", Does: Effects{Parse{Type: "int"}}, Is: valuesOnly},
	{Name: "atol atoll strtol strtoll stol stoll", Does: Effects{Parse{Type: "long"}}, Is: valuesOnly},
	{Name: "strtoul strtoull stoul stoull", Does: Effects{Parse{Type: "unsigned long"}}, Is: valuesOnly},

	{Name: "malloc", Params: "bytes", Does: Effects{Allocate{Space: MallocHeap, Bytes: "bytes"}}},
	{Name: "calloc", Params: "count bytes", Does: Effects{Allocate{Space: MallocHeap, Count: "count", Bytes: "bytes"}}},
	{Name: "free", Params: "pointer", Does: Effects{Free{Space: MallocHeap, Pointer: "pointer"}}, Is: hostMemory},
	{Name: "make_unique", Does: Effects{Own{}, Compute{}}},

	{Name: "memcpy memmove strcpy", Params: "dst src ...", Does: touch("dst", "src"), Is: hostMemory},
	{Name: "memset fread qsort", Params: "dst ...", Does: touch("dst"), Is: hostMemory},
	{Name: "memcmp", Params: "left right bytes", Does: touch("", "left", "right"), Is: hostMemory},
	{Name: "fwrite", Params: "src ...", Does: touch("", "src"), Is: hostMemory},
	{Name: "memcpy memset memcmp", Is: CountsBytes},
	{Name: "std::fill std::fill_n std::iota std::sort std::generate", Params: "dst ...", Does: touch("dst")},
	{Name: "std::copy std::copy_n", Params: "src end dst", Does: touch("dst", "src")},
	{Name: "std::accumulate std::max_element std::min_element", Params: "src ...", Does: touch("", "src")},

	{Name: "move forward __builtin_expect", Params: "value ...", Does: Effects{Forward{Value: "value"}}, Is: valuesOnly},
	{Name: "min MIN", Params: "a b", Does: Effects{Operate{Op: "min"}}, Is: valuesOnly | Builtin | Plain},
	{Name: "max MAX", Params: "a b", Does: Effects{Operate{Op: "max"}}, Is: valuesOnly | Builtin | Plain},
	{Name: "umin fmin fminf", Params: "a b", Does: Effects{Operate{Op: "min"}}, Is: valuesOnly},
	{Name: "umax fmax fmaxf", Params: "a b", Does: Effects{Operate{Op: "max"}}, Is: valuesOnly},
	{Name: "ceil ceilf", Params: "x", Does: Effects{Round{Op: "ceil"}}, Is: valuesOnly},
	{Name: "floor floorf", Params: "x", Does: Effects{Round{Op: "floor"}}, Is: valuesOnly},
	{Name: withFloatForms("abs fabs sqrt rsqrt cbrt pow exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh " +
		"tanh erf erfc fma fmod round rint trunc hypot copysign isnan isinf isfinite fdivide saturate ldexp"), Does: Effects{Compute{}}, Is: valuesOnly},
	{Name: "rand srand drand48 strlen strcmp to_string sizeof", Does: Effects{Compute{}}, Is: valuesOnly},
	{Name: withFloatForms("acosh asinh atanh fdim frexp ilogb lgamma llrint llround logb lrint lround modf nan nearbyint nextafter " +
		"remainder remquo scalbln scalbn tgamma j0 j1 jn y0 y1 yn"), Is: OneThread},
	{Name: "labs llabs signbit isnormal fpclassify clamp swap clock clock64 alignof offsetof", Is: OneThread},
	{Name: "*printf *alloc push_back resize", Is: valuesOnly},
	{Name: "std::* thrust::* numeric_limits::*", Is: OneThread | WellKnown},

	{Name: "size length numel", Does: Effects{Measure{}}},
	{Name: "empty", Does: Effects{Measure{IsEmpty: true}}},
	{Name: "data get", Does: Effects{Contents{}}},
	{Name: "size length numel empty data get begin end cbegin cend front back at count c_str str what", Is: Accessor | valuesOnly},

	{Name: "now clock gettimeofday clock_gettime QueryPerformanceCounter", Is: Clock},
}

var readingAlgorithms = strings.Fields("accumulate adjacent_find all_of any_of binary_search copy copy_if copy_n count count_if equal exclusive_scan find find_if " +
	"find_if_not for_each inclusive_scan inner_product is_sorted lower_bound max_element min_element minmax_element mismatch none_of nth_element " +
	"partial_sum reduce sort stable_sort transform transform_reduce unique upper_bound")

// ReadsRangeAt returns the position of the argument at which one of the standard library's functions starts to read, or 0.
func ReadsRangeAt(scope, name string) int {
	switch {
	case name == "memcpy" || name == "memmove":
		return 2
	case name == "memcmp" || name == "fwrite" || scope == "std" && IsReadingAlgorithm(name):
		return 1
	}
	return 0
}

// IsReadingAlgorithm recognises the algorithms, of the standard library and of Thrust, that read their first range.
func IsReadingAlgorithm(name string) bool { return slices.Contains(readingAlgorithms, name) }
