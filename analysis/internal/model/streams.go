package model

import (
	"regexp"
	"slices"
	"strings"
)

// streamRows are the calls of other libraries that queue work on a stream, or that know nothing of streams.
var streamRows = []Row{
	{Name: "raft::copy raft::copy_async raft::update_host raft::update_device", Params: "dst src count stream",
		Does: Effects{Copy{To: "dst", From: "src"}, enqueued}},
	{Name: "MPI_Send MPI_Isend MPI_Ssend MPI_Issend MPI_Bsend MPI_Rsend MPI_Sendrecv MPI_Sendrecv_replace MPI_Bcast MPI_Ibcast " +
		"MPI_Reduce MPI_Ireduce MPI_Allreduce MPI_Iallreduce MPI_Reduce_scatter MPI_Scan MPI_Gather MPI_Gatherv MPI_Allgather " +
		"MPI_Allgatherv MPI_Scatter MPI_Scatterv MPI_Alltoall MPI_Alltoallv MPI_Put", Is: SendsBuffer},
}

// QueueingLibraries are the qualifiers of the libraries whose calls put work on a stream and return no status of the toolkit's.
var QueueingLibraries = []string{ThrustQualifier, "cub::Device", "raft::"}

// ThrustQualifier is how code is seen to use Thrust without being parsed.
const ThrustQualifier = "thrust::"

// CUTLASS's operations, such as "device::Gemm", take their arguments and a workspace before the stream.
const (
	OperationPrefix           = "Gemm"
	OperationSetUp            = "initialize"
	OperationStatus           = "cutlass::Status"
	OperationRun              = "run"
	OperationArgsBeforeStream = 2
)

// OperationQueries are the methods that every such operation has.
var OperationQueries = []string{"can_implement", "get_workspace_size"}

// plainWords lowers a name and drops its underscores.
func plainWords(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// NamesStream reports whether a variable, function or type is named after a stream, and not after one of text or of a codec.
func NamesStream(name string) bool {
	if !strings.Contains(name, "tream") && !strings.Contains(name, "TREAM") {
		return false
	}
	lower := strings.ToLower(name)
	return !containsAny(lower, "stringstream", "ostream", "istream", "fstream", "upstream", "downstream", "bitstream", "streaming", "streamk", "stream_k")
}

var aboutStreams = regexp.MustCompile(`(?i)^(n|num|max|use|has|is|set|create|destroy)_?(cuda_?)?stream|` +
	`streams?_?(id|idx|index|count|num|size|priority|flags?|pool|capture|non_?blocking|begin|end|query|wait|sync|create|destroy|get|set|is)`)

// NamesOneStream reports whether a variable or getter is named for a stream, and not for a number or an action that has to do with one.
func NamesOneStream(name string) bool {
	return NamesStream(name) && StatusOf(name) == NoFamily && !LooksLikeOrdering(name) && !aboutStreams.MatchString(name)
}

// NamesMainStream reports whether a member is called just a stream, and so is not one that is kept for some task.
func NamesMainStream(member string) bool {
	return slices.Contains([]string{"stream", "mstream", "cudastream"}, plainWords(strings.TrimPrefix(member, "this->")))
}

// IsGPUStreamType recognises the toolkit's stream, and the classes and aliases that libraries name after it.
func IsGPUStreamType(name string) bool {
	if !NamesStream(name) {
		return false
	}
	before, after, _ := strings.Cut(plainWords(name), "stream")
	return slices.Contains([]string{"", "t", "view", "ref"}, after) &&
		(slices.Contains([]string{"cuda", "cu", "hip", "gpu", "cudaapi"}, before) || before == "" && after != "")
}

// IsStreamType also accepts a class that is just called a stream, which in code that queues work is one of the GPU.
func IsStreamType(name string) bool { return name == "Stream" || IsGPUStreamType(name) }

// NamesDefaultStream recognises the constants and free functions that stand for the default stream.
func NamesDefaultStream(scope, name string) bool {
	return scope == "Stream" && name == "Null" ||
		NamesStream(name) && containsAny(plainWords(name), "defaultstream", "streamdefault", "streamlegacy", "defaultcudastream")
}

// LooksLikeOrdering reports whether a name suggests that something waits for a stream, or marks it for another to wait.
func LooksLikeOrdering(name string) bool {
	lower := strings.ReplaceAll(strings.ToLower(name), "async", "")
	if containsAny(lower, "sync", "wait", "fence") {
		return !containsAny(lower, "nosync", "synclog")
	}
	// These words also name data, as in a join of tables or the size of a barrier.
	isOfQueue := containsAny(lower, "stream", "event", "thread", "queue", "device")
	return containsAny(lower, "join", "finish", "barrier", "record") &&
		(isOfQueue || lower == "join" || lower == "record" || strings.HasSuffix(lower, "finish") || strings.HasSuffix(lower, "barrier"))
}

// Policy is where one of Thrust's execution policies runs an algorithm.
type Policy uint8

// The policies.
const (
	NoPolicy Policy = iota
	OnHost
	// OnDevice runs on the default stream, unless the policy is given another.
	OnDevice
)

// PolicyNamed recognises the execution policies of Thrust and RMM.
func PolicyNamed(scope, name string) Policy {
	switch {
	case scope == "thrust" && (name == "host" || name == "seq"):
		return OnHost
	case scope == "thrust" && name == "device", scope == "cuda" && strings.HasPrefix(name, "par"), scope == "rmm" && strings.HasPrefix(name, "exec_policy"):
		return OnDevice
	}
	return NoPolicy
}

// NamesPolicy recognises the functions by which a library gives the policy for the stream of one of its handles.
func NamesPolicy(getter string) bool {
	return containsAny(plainWords(getter), "thrustpolicy", "execpolicy", "executionpolicy")
}

// NamesEnvironment recognises the argument in which CUB's algorithms take a stream among other properties, or its class or maker.
func NamesEnvironment(name string) bool { return strings.Contains(strings.ToLower(name), "env") }

// NamesThrustVector recognises the container that does its own work on the default stream.
func NamesThrustVector(class string) bool { return class == "device_vector" }

// KeepsArgument recognises the standard functions and methods that store or pass on their one argument, and do nothing with it.
func KeepsArgument(name string) bool {
	return slices.Contains([]string{"move", "forward", "ref", "cref", "push", "push_back", "push_front", "emplace", "emplace_back", "insert"}, name)
}

// DeviceScalar is RMM's single value on the device, and DeviceBuffer its array of bytes.
const DeviceScalar, DeviceBuffer = "device_scalar", "device_buffer"

// HasOptionalStream recognises the methods of RMM's containers, in older versions, and of cuCollections' tables, whose stream may be left out.
// They are given by the number of arguments that they then have.
func HasOptionalStream(scope, class, method string, args int) (isOptional, waits bool) {
	switch {
	case scope == "rmm" && class == DeviceScalar:
		return method == "value" && args == 0 || method == "set_value" && args == 1, true
	case scope == "rmm" && class == DeviceBuffer:
		return method == "resize" && args == 1, false
	case scope == "cuco" && strings.HasPrefix(class, "static_") && !strings.HasSuffix(class, "_ref"):
		verb, isAsync := strings.CutSuffix(method, "_async")
		return args > 1 && slices.Contains(tableMethods, verb), !isAsync
	}
	return false, false
}

// MayHaveOptionalStream is a test of the name alone, which spares looking for the class.
func MayHaveOptionalStream(method string) bool {
	return slices.Contains(tableMethods, strings.TrimSuffix(method, "_async")) || slices.Contains([]string{"value", "set_value", "resize"}, method)
}

var tableMethods = strings.Fields("insert insert_if erase find contains contains_if count retrieve")

// ReceivedAt returns the position of the buffer that one of NCCL's functions writes, or 0.
func ReceivedAt(function string) Arg {
	switch function {
	case "ncclRecv":
		return 1
	case "ncclAllReduce", "ncclAllGather", "ncclBroadcast", "ncclReduceScatter":
		return 2
	}
	return 0
}

// EndsWithStream recognises the functions of NCCL, RMM and the runtime that have no row for their last argument, which is a stream.
func EndsWithStream(name string) bool {
	return slices.Contains(streamTakers, Canonical(name))
}

var streamTakers = strings.Fields("ncclAllReduce ncclAllGather ncclBroadcast ncclBcast ncclReduce ncclReduceScatter ncclSend ncclRecv " +
	"cudaGraphLaunch RMM_ALLOC RMM_FREE")

// MayBeStandardMethod reports whether a class that is out of sight, such as one of the standard library's, is likely to have a method of this name.
func MayBeStandardMethod(name string) bool {
	isOneWord := plainWords(name) == name
	return isOneWord || KeepsArgument(name) || name == "shrink_to_fit" || name == "has_value" || name == "value_or"
}

// MakesSmartPointer recognises the standard functions that pass their arguments to a constructor.
func MakesSmartPointer(name string) bool { return name == "make_unique" || name == "make_shared" }

// PolicyOnStream is the policy that a fix writes, with "%s" for the stream.
const PolicyOnStream = "thrust::cuda::par.on(%s)"

// NamesDeviceRange recognises the classes and functions whose iterators make Thrust choose the device.
func NamesDeviceRange(name string) bool {
	return name == "device_ptr" || name == "device_pointer_cast" || strings.HasSuffix(name, "device_vector")
}

// NamesIterator tells Thrust's iterator classes from the algorithms that they are named after.
func NamesIterator(name string) bool { return strings.HasSuffix(name, "iterator") }

// LooksLikeMaker reports whether a function's name suggests that each call gives something new.
func LooksLikeMaker(name string) bool {
	return containsAny(strings.ToLower(name), "create", "make", "new", "alloc", "pool", "fork", "acquire")
}

// IsToolkitType recognises the runtime's handles and plain structs, which have no destructor.
func IsToolkitType(name string) bool {
	return strings.HasPrefix(name, "cuda") && !strings.Contains(name, "_") || strings.HasSuffix(name, "_t")
}

// NamesPinned reports whether a class is named for the pinned memory that it holds.
func NamesPinned(class string) bool { return strings.Contains(strings.ToLower(class), "pinned") }

// NamesHostContainer recognises the classes that own an array in host memory.
func NamesHostContainer(class string) bool {
	return class == "vector" || strings.HasSuffix(class, "host_vector") || class == "host_buffer" || NamesPinned(class) && strings.HasSuffix(strings.ToLower(class), "vector")
}

// MakesHostContainer recognises the functions that return such a class, as RAFT's "make_host_matrix" does.
func MakesHostContainer(name string) bool {
	isMaker := strings.HasPrefix(name, "make_host_") || strings.HasPrefix(name, "make_pinned_")
	return NamesHostContainer(name) || isMaker && !strings.HasSuffix(name, "_view")
}

// SentInPlace stands for MPI's first buffer where that is the same as the second.
const SentInPlace = "MPI_IN_PLACE"

// NamesContext recognises the classes by which a library passes its state from call to call.
func NamesContext(class string) bool {
	return containsAny(strings.ToLower(class), "handle", "context", "resources", "executor")
}

// NamesArguments recognises the structs that bundle the arguments of one call.
func NamesArguments(class string) bool {
	return containsAny(strings.ToLower(class), "param", "args", "arguments")
}

// CarriesStream recognises those of public libraries that are known to hold the stream for all work.
func CarriesStream(scope, class string) bool {
	return scope == "raft" && slices.Contains([]string{"resources", "device_resources", "handle_t"}, class)
}

// FetchesToHost recognises the functions whose result is a host container that an asynchronous copy goes on filling.
func FetchesToHost(name string) bool {
	return strings.HasPrefix(name, "make_") && strings.HasSuffix(name, "_async") && containsAny(name, "host", "std_vector", "pinned")
}

// CopiesToFirst recognises the helpers of RAFT and cuML that take a target, a source, a count and a stream, and may copy to the host.
func CopiesToFirst(scope, name string) bool {
	return scope == "raft" && name == "copy" || name == "update_host" || name == "updateHost" || name == "updateHostAsync"
}

// CopiesViews recognises the asynchronous copies of RAFT and cuDF that take two views, and returns the position of the target among three arguments.
func CopiesViews(scope, name string) (target int, ok bool) {
	if scope == "raft" && name == "copy" {
		return 1, true
	}
	return 0, name == "cuda_memcpy_async"
}

// NamesDownload recognises the names that projects give to their wrappers of a copy to the host.
func NamesDownload(name string) bool {
	return containsAny(plainWords(name), "updatehost", "tohost", "download")
}

var (
	managesState = regexp.MustCompile(`Create|Destroy|Set|Get|Init|Host|Logger|_(create|destroy|get|set)|uffer[Ss]ize|^cublas(Lt|Xt|Mp)|^cusparseLt`)
	runsInCuDNN  = regexp.MustCompile(`^cudnn(\w*(Forward|Backward)\w*|(Add|Op|Reduce|Scale|Transform)Tensor|BackendExecute)$`)
)

// StreamBinderOf names the function that binds a handle to a stream, if a routine queues work on that of its first argument.
func StreamBinderOf(routine string) string {
	family := StatusOf(routine)
	if family < CuBLAS {
		return ""
	}
	switch routine = Canonical(routine); {
	case managesState.MatchString(routine):
		return ""
	case family == CuBLAS:
		return "cublasSetStream"
	case family == CuSPARSE:
		return "cusparseSetStream"
	case strings.HasPrefix(routine, "cusolverDn"), strings.HasPrefix(routine, "cusolverSp"):
		return routine[:len("cusolverDn")] + "SetStream"
	case strings.HasPrefix(routine, "cufftExec"), routine == "cufftXtExec":
		return "cufftSetStream"
	case strings.HasPrefix(routine, "curandGenerate"):
		return "curandSetStream"
	case runsInCuDNN.MatchString(routine):
		return "cudnnSetStream"
	}
	return ""
}

// MayBindStream recognises the functions that set a handle's stream or ask for it, and the wrappers that are named after them.
func MayBindStream(name string) bool {
	isOfLibrary := StatusOf(name) >= CuBLAS
	return NamesStream(name) && (isOfLibrary || containsAny(plainWords(name), "set", "bind", "guard", "scope"))
}

// OwnsStream recognises the classes of libcu++ and RMM that create a stream.
func OwnsStream(scope, name string) bool {
	return name == "stream" && scope != "" || name == "cuda_stream" || name == "cuda_stream_pool"
}

// PolicyMayNotWait recognises the policies under which Thrust leaves the waiting to its caller, and a library's getters, which may give one.
func PolicyMayNotWait(name string) bool {
	return strings.Contains(name, "nosync") || name != "exec_policy" && NamesPolicy(name)
}

// IsToolkitVersion recognises the macros that give the toolkit's version, as 12040 for 12.4.
func IsToolkitVersion(name string) bool { return name == "CUDART_VERSION" || name == "CUDA_VERSION" }

// OldestToolkit is the first version that libraries are still built with.
const OldestToolkit = 11000

// NamesProfiling recognises the switches under which a project times its own code.
func NamesProfiling(name string) bool { return containsAny(name, "PROFIL", "TIMING", "TIMER") }

// NamesTensor recognises the classes whose operations a framework puts on its current stream.
func NamesTensor(class string) bool { return class == TensorClass || class == "NDArray" }

// OnlyWrites recognises the algorithms of Thrust that read no range.
func OnlyWrites(algorithm string) bool {
	return algorithm == "fill" || algorithm == "fill_n" || algorithm == "sequence"
}
