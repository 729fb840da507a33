package model

import (
	"slices"
	"strings"
	"sync"
)

// Role is what an algorithm does with one of its arguments.
type Role string

// The roles. An argument that has none is written "_".
const (
	First Role = "first" // starts a range, which the next argument ends
	Count Role = "count" // the length of the range, where it has no end
	Each  Role = "each"  // has an element for each of the range
	Apply Role = "apply" // is called with each element of the range
	Index Role = "index" // is called with each position in the range
)

// rangeRows give the roles of an algorithm's arguments, from the one after its policy or its temporary storage.
// An output of which only a part may be written has none.
var rangeRows = []struct{ names, roles string }{
	{"thrust::copy thrust::uninitialized_copy thrust::inclusive_scan thrust::exclusive_scan thrust::adjacent_difference thrust::reverse_copy " +
		"thrust::replace_copy thrust::swap_ranges thrust::equal thrust::inner_product thrust::sort_by_key thrust::stable_sort_by_key " +
		"thrust::reduce_by_key thrust::unique_by_key thrust::unique_by_key_copy thrust::scatter", "first _ each"},
	{"thrust::inclusive_scan_by_key thrust::exclusive_scan_by_key", "first _ each each"},
	{"thrust::transform", "first _ each each"},
	{"thrust::transform thrust::transform_inclusive_scan thrust::transform_exclusive_scan", "first _ each apply"},
	{"thrust::for_each thrust::transform_reduce thrust::count_if thrust::all_of thrust::any_of thrust::none_of", "first _ apply"},
	{"thrust::copy_if", "first _ _ apply"},
	{"thrust::tabulate", "first _ index"},
	{"thrust::gather", "first _ _ each"},
	{"thrust::lower_bound thrust::upper_bound thrust::binary_search", "_ _ first _ each"},
	{"thrust::copy_n thrust::uninitialized_copy_n", "each count each"},
	{"thrust::fill_n thrust::uninitialized_fill_n thrust::generate_n", "each count"},
	{"thrust::for_each_n", "each count apply"},
	{"raft::copy raft::copy_async raft::update_host raft::update_device DeviceScan::ExclusiveSum DeviceScan::InclusiveSum " +
		"DeviceRadixSort::SortKeys DeviceRadixSort::SortKeysDescending DeviceSegmentedRadixSort::SortKeys DeviceSegmentedSort::SortKeys", "each each count"},
	{"DeviceScan::ExclusiveSum DeviceScan::InclusiveSum DeviceMergeSort::SortKeys", "each count"},
	{"DeviceScan::InclusiveScan", "each each _ count"},
	{"DeviceScan::ExclusiveScan", "each each _ _ count"},
	{"DeviceReduce::Sum DeviceReduce::Min DeviceReduce::Max DeviceReduce::Reduce DeviceReduce::ArgMin DeviceReduce::ArgMax", "each _ count"},
	{"DeviceSelect::If DeviceSelect::Unique DevicePartition::If", "each _ _ count"},
	{"DeviceSelect::Flagged DevicePartition::Flagged", "each each _ _ count"},
	{"DeviceRunLengthEncode::Encode", "each _ _ _ count"},
	{"DeviceRadixSort::SortPairs DeviceRadixSort::SortPairsDescending DeviceSegmentedRadixSort::SortPairs DeviceSegmentedSort::SortPairs", "each each each each count"},
	{"DeviceSegmentedReduce::Sum DeviceSegmentedReduce::Min DeviceSegmentedReduce::Max DeviceSegmentedReduce::Reduce " +
		"DeviceSegmentedReduce::ArgMin DeviceSegmentedReduce::ArgMax", "_ each count each each"},
	{"DeviceFor::Bulk dh::LaunchN", "count index"},
	{"core::ParallelFor", "_ count index"},
	{segmentedSorts("Keys"), "_ _ _ count each each"},
	{segmentedSorts("Pairs"), "_ _ _ _ _ count each each"},
}

func segmentedSorts(of string) (names string) {
	for _, sort := range []string{"DeviceSegmentedRadixSort::Sort", "DeviceSegmentedSort::Sort", "DeviceSegmentedSort::StableSort"} {
		names += sort + of + " " + sort + of + "Descending "
	}
	return names
}

var rolesByName = sync.OnceValue(func() map[[2]string][][]Role {
	byName := map[[2]string][][]Role{}
	for _, row := range rangeRows {
		var roles []Role
		for role := range strings.FieldsSeq(row.roles) {
			roles = append(roles, Role(role))
		}
		for qualified := range strings.FieldsSeq(row.names) {
			scope, name, _ := strings.Cut(qualified, "::")
			byName[[2]string{scope, name}] = append(byName[[2]string{scope, name}], roles)
		}
	}
	return byName
})

// RangesOf returns the roles of an algorithm's arguments: a list for each of its ranges and overloads.
func RangesOf(scope, name string) [][]Role { return rolesByName()[[2]string{scope, name}] }

// LeadingArguments returns the numbers of arguments that may come before an algorithm's own: a policy, or temporary storage and its size.
func LeadingArguments(scope string) []int {
	switch {
	case scope == "thrust":
		return []int{0, 1}
	case strings.HasPrefix(scope, "Device"):
		return []int{0, 2}
	}
	return []int{0}
}

// MayUseRanges reports whether some code names a library of algorithms, or a container of device memory.
func MayUseRanges(code string) bool {
	return containsAny(code, "thrust::", "cub::Device", "DeviceScan::", "device_vector", "device_uvector", "device_buffer", "make_device_", "_column(", "::LaunchN", "::ParallelFor")
}

// MayTakeStart reports whether some code asks a container for its pointer.
func MayTakeStart(code string) bool {
	return containsAny(code, "data()", ".data_ptr", ".raw()", ".get()", "DataPtr<")
}

// GivesStart recognises the methods whose result starts at the first element of their object.
func GivesStart(method string) bool {
	return slices.Contains([]string{"data", "begin", "cbegin", "dbegin", "datahandle", "dataptr", "getdataptr", "deviceptr", "ptr", "raw", "get",
		"getdata", "getconstdata", "view", "mutableview", "parent"}, plainWords(method))
}

// GivesEnd recognises those that point past its last element.
func GivesEnd(method string) bool { return method == "end" || method == "cend" || method == "d_end" }

// GivesLength recognises those that count its elements.
func GivesLength(method string) bool {
	return slices.Contains([]string{"size", "numel", "numelements", "getsize", "getnumelems"}, plainWords(method))
}

// KeepsLength recognises the methods that are called for what they do to a container's elements.
func KeepsLength(method string) bool {
	return containsAny(method, "set_element", "set_null", "_to_", "fill")
}

// KeepsPositions recognises the functions whose result has an element for each of their first argument's.
func KeepsPositions(function string) bool {
	return slices.Contains([]string{"raw_pointer_cast", "device_pointer_cast", "device_ptr", "begin", "cbegin", "make_input_iterator", "make_output_iterator",
		"make_transform_output_iterator", "device_span", "host_span", "span"}, function)
}

// MakesDeviceView recognises cuDF's functions that return the owner of a view of their first argument.
func MakesDeviceView(scope, function string) bool {
	return function == "create" && strings.HasSuffix(scope, "column_device_view")
}

// MakesColumn recognises cuDF's functions that take a type and a number of rows.
func MakesColumn(function string) bool {
	return function == "make_numeric_column" || function == "make_fixed_width_column"
}

// HoldsBytes recognises RMM's container whose length is in bytes.
func HoldsBytes(name string) bool { return name == "device_buffer" }

// TakesLengthFirst recognises the containers of the standard library, Thrust, CUSP, RMM and cuDF, and the functions that make one of a length.
func TakesLengthFirst(name string) bool {
	return strings.HasPrefix(name, "make_zeroed_device_uvector") || slices.Contains([]string{"vector", "device_vector", "host_vector", "universal_vector",
		"array1d", "device_uvector", "device_buffer", "host_buffer", "hostdevice_vector", "make_host_vector", "make_pinned_vector"}, name)
}

// NamesFlatContainer recognises other classes that are likely to do so.
func NamesFlatContainer(class string) bool {
	return slices.ContainsFunc([]string{"vector", "buffer", "array", "workspace"}, func(word string) bool { return strings.HasSuffix(strings.ToLower(class), word) })
}

// NamesSetting recognises the arguments of a constructor or an allocator that say where and when, and not how much.
func NamesSetting(name string) bool {
	name = plainWords(name)
	return containsAny(name, "stream", "alloc", "handle", "resource", "exec", "context") || slices.Contains([]string{"mr", "res", "ctx", "device"}, name)
}

// EndsWithValue recognises the algorithms whose last argument is an element, and no iterator.
func EndsWithValue(algorithm string) bool {
	return slices.Contains([]string{"fill", "fill_n", "find", "count", "remove", "replace"}, algorithm)
}
