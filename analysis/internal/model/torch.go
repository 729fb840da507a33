package model

import (
	"slices"
	"strings"
)

const (
	currentStreamGetters = "getCurrentCUDAStream getCurrentHIPStream getCurrentHIPStreamMasqueradingAsCUDA THCState_getCurrentStream"
	rawPointerGetters    = "data_ptr const_data_ptr mutable_data_ptr"
)

// torchRows say what PyTorch's names mean for the device, the stream and the layout of a tensor.
var torchRows = []Row{
	// The patterns also fit the wrappers that projects write.
	{Name: "*CUDAGuard* *CudaGuard* *HIPGuard* *DeviceGuard* *DEVICE_GUARD* *StreamGuard* *SetDevice set_device setDevice current_device",
		Is: SelectsDevice},
	{Name: currentStreamGetters, Is: GivesCurrentStream},
	{Name: rawPointerGetters + " data", Is: GivesRawPointer},
	{Name: "*contiguous* *Contiguous* *CONTIGUOUS* stride strides is_non_overlapping_and_dense suggest_memory_format", Is: HeedsLayout},
	{Name: "size sizes numel dim ndimension type scalar_type dtype element_size device get_device device_of options is_cuda " +
		"empty_like zeros_like ones_like full_like new_empty new_zeros", Is: IgnoresLayout},
	{Name: "PYBIND11_MODULE TORCH_LIBRARY TORCH_LIBRARY_IMPL TORCH_LIBRARY_FRAGMENT RegisterOperators", Is: Exports},
}

// The names by which code is seen to use PyTorch without being parsed.
var (
	CurrentStreamGetters = strings.Fields(currentStreamGetters)
	TensorUses           = strings.Fields(rawPointerGetters + " scalar_type is_cuda")
)

// TensorClass is PyTorch's tensor, and TensorListClass a list of them.
const (
	TensorClass     = "Tensor"
	TensorListClass = "TensorList"
)

// RawStreamMethod gives the cudaStream_t of one of PyTorch's streams.
const RawStreamMethod = "stream"

// TensorNamespaces qualify TensorClass.
var TensorNamespaces = []string{"at", "torch"}

// Snippet is code for a fix, with "%[1]s" for a tensor, and the header that it needs beside the tensor's own.
type Snippet struct{ Code, Header string }

// What fixes write in an extension.
var (
	CurrentStream   = Snippet{"at::cuda::getCurrentCUDAStream()", "ATen/cuda/CUDAContext.h"}
	DeviceGuard     = Snippet{"const c10::cuda::OptionalCUDAGuard device_guard(at::device_of(%[1]s));", "c10/cuda/CUDAGuard.h"}
	ContiguityCheck = Snippet{Code: `TORCH_CHECK(%[1]s.is_contiguous(), "%[1]s must be contiguous");`}
)

// DeviceGuardVariable is what DeviceGuard declares.
const DeviceGuardVariable = "device_guard"

// IsStableTorchHeader recognises the headers of PyTorch's stable ABI, whose users must not link to the rest.
func IsStableTorchHeader(header string) bool {
	return strings.HasPrefix(header, "torch/csrc/stable/") || strings.HasPrefix(header, "torch/headeronly/") ||
		strings.HasPrefix(header, "torch/csrc/inductor/aoti_torch/")
}

// IsTorchHeader recognises PyTorch's other headers.
func IsTorchHeader(header string) bool {
	folder, _, nested := strings.Cut(header, "/")
	return nested && slices.Contains([]string{"torch", "ATen", "c10", "THC"}, folder) && !IsStableTorchHeader(header)
}

// IsGuardedByDispatcher reports whether a namespace is that of PyTorch's own operators, whose generated wrappers select the device.
func IsGuardedByDispatcher(namespace string) bool { return strings.Contains(namespace, "native") }

// LooksLikeBackward reports whether a name suggests a gradient, which autograd computes with the right device selected.
func LooksLikeBackward(name string) bool {
	return containsAny(strings.ToLower(name), "backward", "bwd", "bprop", "grad")
}

// TensorProperties returns those of a name's properties that concern tensors.
func TensorProperties(name string) Property {
	return Lookup(name).properties & (SelectsDevice | GivesCurrentStream | GivesRawPointer | HeedsLayout | Exports)
}

// IsDeviceGuard recognises the classes that select a device for as long as their object lives, and set no stream.
func IsDeviceGuard(class string) bool {
	return Lookup(class).Is(SelectsDevice) && strings.HasSuffix(class, "Guard") && !strings.Contains(class, "Stream")
}

// CutsAlongAxis recognises the methods that give a view of a part of a tensor, along the axis that is their first argument.
func CutsAlongAxis(method string) bool {
	return method == "narrow" || method == "slice" || method == "select"
}

// KeepsStrides recognises the functions whose new tensor has the strides of a dense argument, also of a transposed one.
func KeepsStrides(function string) bool { return function == "empty_like" || function == "zeros_like" }

// TellsDevice reports whether a method says where a tensor lives.
func TellsDevice(method string) bool {
	return method == "is_cuda" || method == "is_cpu" || method == "device"
}

// DenseCopyMethod returns a tensor that is contiguous, and leaves its own as it is.
const DenseCopyMethod = "contiguous"

// ElementCountMethod gives the number of a tensor's elements, in 64 bits.
const ElementCountMethod = "numel"

// ZeroedForm returns, for a function that makes a tensor without values, the one that makes it with zeros, and otherwise "".
func ZeroedForm(scope, name string) string {
	if slices.Contains(TensorNamespaces, scope) && (name == "empty" || name == "empty_like") || name == "new_empty" {
		return strings.Replace(name, "empty", "zeros", 1)
	}
	return ""
}

// DispatchedType is the name by which the body of an AT_DISPATCH macro knows its type.
const DispatchedType = "scalar_t"

// DispatchedSizes returns the sizes other than 4 that DispatchedType has in a call of such a macro, given the text before its body.
func DispatchedSizes(head string) (sizes []int64) {
	if !strings.HasPrefix(head, "AT_DISPATCH_FLOATING_TYPES") && !strings.HasPrefix(head, "AT_DISPATCH_ALL_TYPES") {
		return nil
	}
	if containsAny(head, "_AND_HALF", "::Half", "::BFloat16", "kHalf", "kBFloat16") {
		sizes = append(sizes, 2)
	}
	return append(sizes, 8)
}

// AccumulatorTypes name the type in which PyTorch sums a dispatched type: that type itself, or float if it is narrower.
var AccumulatorTypes = []string{"acc_type", "opmath_type"}
