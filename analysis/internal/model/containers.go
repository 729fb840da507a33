package model

import (
	"slices"
	"strings"
)

// NamesContainer recognises the class templates whose first argument is the type of their elements.
func NamesContainer(class string) bool {
	return containsAny(strings.ToLower(class), "vector", "span", "buffer", "array", "matrix")
}

// IsUninitializedContainer recognises the containers of device memory that a size leaves without values, and the functions that make one.
func IsUninitializedContainer(name string) bool {
	return slices.Contains([]string{"device_uvector", "device_buffer", "make_device_vector", "make_device_matrix", "make_device_mdarray"}, name)
}

// ScalarContainer holds one element on the device, which has no value if only a stream is given.
const ScalarContainer = "device_scalar"

// IsDeviceContainer recognises the owners of device memory in Thrust, RMM and RAFT, and the functions that make one.
func IsDeviceContainer(name string) bool {
	return IsUninitializedContainer(name) || NamesThrustVector(name) || name == ScalarContainer || name == "make_device_scalar" ||
		strings.HasPrefix(name, "make_device_uvector") || strings.HasPrefix(name, "make_zeroed_device_uvector")
}

// MakesTensor recognises the functions and methods of tensor libraries whose result owns new memory.
func MakesTensor(scope, name string) bool {
	name = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "new_"), "_like")
	isOfTensors := slices.Contains(TensorNamespaces, scope) || strings.HasSuffix(scope, "Tensor") || strings.HasSuffix(scope, "Array")
	return isOfTensors && slices.Contains([]string{"empty", "zeros", "ones", "full", "arange", "rand", "randn"}, name)
}

// MayCopyTensor recognises the methods that return a copy of a tensor, at least where it is not yet as they ask.
func MayCopyTensor(method string) bool {
	return MayReturnSameTensor(method) || strings.EqualFold(method, "clone") || strings.EqualFold(method, "copyto")
}

// MayReturnSameTensor recognises the conversions, which copy only a tensor that is not yet as they ask.
func MayReturnSameTensor(method string) bool {
	return slices.Contains([]string{"to", "totype", "cuda", "cpu", "contiguous"}, strings.ToLower(method))
}

// MakesEmptyTensor recognises those that leave it without values, and their like in ArrayFire, DGL and cuDF.
func MakesEmptyTensor(scope, name string) bool {
	return slices.Contains([]string{"createEmptyArray", "NewIdArray"}, name) || MakesColumn(name) ||
		containsAny(name, "empty", "Empty") && MakesTensor(scope, name)
}

// MaskMaker is the function by which cuDF makes a mask of bits, which has no values if its second argument is UnsetMask.
const MaskMaker, UnsetMask = "create_null_mask", "UNINITIALIZED"

// GivesContents recognises the methods by which containers give the address of their first element.
func GivesContents(method string) bool {
	method = strings.ToLower(method)
	endsSo := strings.HasSuffix(method, "data") || strings.HasSuffix(method, "ptr") || strings.HasSuffix(method, "begin")
	return endsSo || slices.Contains([]string{"data_handle", "get", "raw"}, method)
}

// NamesAccumulation recognises the atomic operations whose result depends on all that the memory held, and the wrappers that are named after them.
func NamesAccumulation(function string) bool {
	_, operation, isAtomic := strings.Cut(plainWords(function), "atomic")
	return isAtomic && slices.ContainsFunc([]string{"add", "sub", "inc", "dec", "max", "min", "or", "and", "xor", "cas"}, func(verb string) bool { return strings.HasPrefix(operation, verb) })
}

// NamesBytes reports whether a name says that it is a number of bytes, or may well be one.
func NamesBytes(name string) bool {
	name = strings.ToLower(name)
	isRoomForOne := name == "elem" || containsAny(name, "scratch_per", "space_per", "mem_per")
	return isRoomForOne || containsAny(name, "byte", "size", "sz", "pitch", "stride", "step", "width", "bpp", "len", "type", "prec", "word", "align")
}

// SuggestsDeviceMemory reports whether the words of an allocation speak of the device, and of no memory that the host can reach.
func SuggestsDeviceMemory(code string) bool {
	code = strings.ToLower(code)
	return containsAny(code, "device", "gpu", "rmm") && !containsAny(code, "host", "cpu", "pinned", "managed", "unified", "mapped", "uvm", "h_")
}

// FieldsToSet lists, for the toolkit's structs of parameters, the fields that have no constructor and that a call always reads.
var FieldsToSet = map[string][]string{
	"cudaLaunchConfig_t": {"dynamicSmemBytes", "stream", "numAttrs"},
	"cudaMemcpy3DParms":  {"srcArray", "srcPos", "srcPtr", "dstArray", "dstPos", "dstPtr", "extent", "kind"},
	"cudaTextureDesc":    {"filterMode", "readMode", "sRGB", "normalizedCoords"},
	"CUlaunchConfig":     {"sharedMemBytes", "hStream", "numAttrs"},
}

// IsSpan recognises the templates that are a pointer and a length, and whose first argument is the type of their elements.
func IsSpan(class string) bool { return class == "span" || class == "Span" || class == "device_span" }

// IsSubscript recognises the methods by which views use the element at an index, or its bit in a mask. They leave the index as it is.
func IsSubscript(method string) bool {
	return slices.Contains([]string{"at", "ptr", "element", "is_valid", "is_null", "is_valid_nocheck", "is_null_nocheck"}, method)
}

// NamesNumberType recognises the aliases that projects give to their counts, indexes and reals.
func NamesNumberType(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(plainWords(name), "type"), "t")
	return stem != plainWords(name) && slices.Contains([]string{"size", "index", "idx", "offset", "count", "real", "scalar", "math", "acc", "accscalar"}, stem)
}

// NamesElementCount recognises the names that end in a word for elements, rows or columns.
func NamesElementCount(name string) bool {
	name = plainWords(name)
	isOfElements := slices.ContainsFunc([]string{"elem", "elts", "numel", "nnz", "rows", "cols", "items"}, func(word string) bool { return strings.HasSuffix(name, word) })
	return isOfElements && name != "elem" && !containsAny(name, "byte", "size", "bit", "per")
}

// SpeaksOfAlignment reports whether a declaration may ask for an alignment, by a keyword, an attribute or a macro.
func SpeaksOfAlignment(code string) bool { return containsAny(code, "align", "Align", "ALIGN") }

// TellsShape recognises the methods and fields by which a container or a view tells its extents or its type, and nothing of its elements.
func TellsShape(member string) bool {
	stem := strings.TrimPrefix(plainWords(member), "get")
	return Lookup(member).Is(IgnoresLayout) || slices.Contains([]string{"size", "sizebytes", "numelems", "numelements", "elements", "empty", "isempty", "extent", "dims", "strides", "stride", "shape"}, stem)
}

// FlagSetter is the method that raises an atomic flag.
const FlagSetter = "test_and_set"

// NamesReduction reports whether a call combines a value of every thread in a warp or a block. A second argument may be a count of them.
func NamesReduction(function string, args int) bool {
	name := plainWords(function)
	isOfGroup := function == "Sum" || containsAny(name, "warp", "block") && containsAny(name, "reduce", "sum")
	takesOperator := function == "Reduce" && args == 2
	return isOfGroup && args == 1 || takesOperator || containsAny(name, "shfldown", "shflxor")
}

// NamesPack reports whether a type is named for several numbers that are loaded or stored at once.
func NamesPack(name string) bool {
	name = plainWords(name)
	return containsAny(name, "vec", "pack") || strings.HasPrefix(name, "load") || strings.HasPrefix(name, "store") || name == "iot"
}
