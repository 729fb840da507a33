package model

import (
	"regexp"
	"slices"
	"strings"
)

func makes(kind, release string) Effects { return Effects{MakeHandle{Kind: kind, Release: release}} }

// handleRows are the makers whose releaser is not found by putting "Destroy" for "Create".
var handleRows = []Row{
	{Name: "cudaMallocArray cudaMalloc3DArray", Does: makes("array", "cudaFreeArray")},
	{Name: "cudaMallocMipmappedArray", Does: makes("array", "cudaFreeMipmappedArray")},
	{Name: "cudaGraphInstantiate*", Does: makes("executable graph", "cudaGraphExecDestroy")},
	{Name: "cudaGraphClone", Does: makes("graph", "cudaGraphDestroy")},
	{Name: "cuMemAlloc cuMemAllocManaged cuMemAllocPitch", Does: makes("allocation", "cuMemFree")},
	{Name: "cuMemAllocHost cuMemHostAlloc", Does: makes("allocation", "cuMemFreeHost")},
	{Name: "cufftPlan1d cufftPlan2d cufftPlan3d cufftPlanMany", Does: makes("plan", "cufftDestroy")},
	{Name: "cusparseCreateCsr cusparseCreateCsc cusparseCreateCoo cusparseCreateBsr cusparseCreateBlockedEll " +
		"cusparseCreateConstCsr cusparseCreateConstCsc cusparseCreateConstCoo", Does: makes("descriptor", "cusparseDestroySpMat")},
	{Name: "cusparseCreateConstDnVec", Does: makes("descriptor", "cusparseDestroyDnVec")},
	{Name: "cusparseCreateConstDnMat", Does: makes("descriptor", "cusparseDestroyDnMat")},
}

// HandleMadeBy returns what one of the toolkit's functions puts in its first or last argument, if that must be released.
// A context is left out, since it stays current without its variable.
func HandleMadeBy(name string) (MakeHandle, bool) {
	if handle, found := Find[MakeHandle](Lookup(name)); found {
		return handle, true
	}
	name = Canonical(name)
	release := strings.Replace(strings.Replace(name, "Create", "Destroy", 1), "_create", "_destroy", 1)
	isRetired := StatusOf(name) == NoFamily && retiredMaker(name)
	if release == name || StatusOf(release) == NoFamily && !isRetired || strings.Contains(name, "Ctx") {
		return MakeHandle{}, false
	}
	for _, kind := range [][2]string{{"Texture", "texture"}, {"Surface", "surface"}, {"Graph", "graph"}, {"Desc", "descriptor"}, {"Stream", "stream"}, {"Event", "event"}} {
		if strings.Contains(name, kind[0]) {
			return MakeHandle{Kind: kind[1], Release: release}, true
		}
	}
	return MakeHandle{Kind: "handle", Release: release}, true
}

// retiredMaker recognises the makers that only older versions of the libraries have.
func retiredMaker(name string) bool {
	isForAlgorithm := strings.HasPrefix(name, "cusparseCreate") && (strings.HasSuffix(name, "Info") || strings.HasSuffix(name, "HybMat"))
	return isForAlgorithm || name == "nvgraphCreate"
}

// IsHandleType recognises the types of the math libraries' handles and descriptors.
func IsHandleType(name string) bool {
	name = Canonical(name)
	return strings.HasPrefix(name, "cu") && (strings.HasSuffix(name, "Handle_t") || strings.HasSuffix(name, "Descr_t") || strings.HasSuffix(name, "Descriptor_t"))
}

var keepingName = regexp.MustCompile(`^([A-Za-z][a-z]*_?)??(?i:set|reset|push|emplace|insert|append|add|put|store|keep|hold|own|make|create|new|init|wrap|bind|attach|register|assign|swap|move|thread|defer|guard|cache|adopt|take|give|from|enqueue|submit|track|manage|save|share|unique)($|[^a-z])`)

// LooksLikeOwner reports whether a function's name suggests that it keeps or releases what it is given.
func LooksLikeOwner(name string) bool {
	isCopy := containsAny(name, "cpy", "opyFrom", "opy_from")
	return keepingName.MatchString(name) && !isCopy || LooksLikeRelease(name)
}

// LooksLikeRelease reports whether a name suggests the latter.
func LooksLikeRelease(name string) bool {
	return containsAny(strings.ToLower(name), "destroy", "free", "release", "delete", "dealloc", "close", "clean", "return", "recycle", "finali")
}

// LooksLikeHandingOver reports whether a method's name suggests that its caller comes to own the result.
func LooksLikeHandingOver(name string) bool {
	return containsAny(strings.ToLower(name), "take", "release", "detach", "steal", "extract", "pop")
}

// ReleasersOf returns the names that a project is likely to give to the counterpart of an allocator of its own.
func ReleasersOf(allocator string) (names []string) {
	for _, pair := range [][2]string{
		{"allocate", "deallocate"}, {"Allocate", "Deallocate"}, {"allocate", "free"}, {"Allocate", "Free"},
		{"malloc", "free"}, {"Malloc", "Free"}, {"alloc", "free"}, {"Alloc", "Free"},
		{"MALLOC", "FREE"}, {"ALLOC", "FREE"}, {"ALLOC", "ALLOC_FREE"},
	} {
		if before, after, found := strings.Cut(allocator, pair[0]); found && !strings.HasPrefix(after, "at") && !strings.HasPrefix(after, "or") &&
			!strings.HasSuffix(strings.ToLower(before), "de") && !strings.HasSuffix(strings.ToLower(before), "re") {
			names = append(names, before+pair[1]+after)
		}
	}
	return names
}

// NamesAllocator reports whether a function is named for handing out new memory.
func NamesAllocator(name string) bool {
	return containsAny(name, "lloc", "LLOC") && !LooksLikeRelease(name) && len(ReleasersOf(name)) > 0
}

// NamesDeallocator reports whether a function is named for taking memory back.
func NamesDeallocator(name string) bool { return containsAny(strings.ToLower(name), "free", "dealloc") }

// NamesDestroyer reports whether a function is named for ending a handle.
func NamesDestroyer(name string) bool { return containsAny(name, "estroy", "ESTROY") }

// NamesTransfer reports whether a function is named for copying or setting the contents of memory.
func NamesTransfer(name string) bool { return containsAny(name, "emcpy", "emset", "emCpy", "emSet") }

// LeavesViewAsItIs recognises the methods by which a view of memory only tells its address or its size.
func LeavesViewAsItIs(method string) bool {
	return GivesContents(method) || slices.Contains([]string{"Current", "Alternate", "size", "end"}, method)
}

// NamesView recognises the classes that point to memory without owning it, and the functions that make them.
func NamesView(name string) bool {
	name = plainWords(name)
	return name == "deviceptr" || name == "doublebuffer" || strings.HasSuffix(name, "view") || strings.HasSuffix(name, "span") ||
		name == "devicepointercast" || name == "rawpointercast"
}

var failureName = regexp.MustCompile(`(?i)err|fail|invalid|unsupported|status|success|^(ok|rc|ret|res|result|rv|info|false|null|nullptr)$|ok$|printf|log|warn`)

// SuggestsFailure reports whether a name is one of those that code for a failure is written with.
func SuggestsFailure(name string) bool { return failureName.MatchString(name) }

// NamesSetUp reports whether a method is named for giving its object what it needs.
func NamesSetUp(name string) bool {
	return containsAny(name, "lloc", "nit", "etup", "etUp", "reate") && !LooksLikeRelease(name)
}

// NamesRepeatedWork reports whether a method is named for what its object is there to do, as often as it is asked.
func NamesRepeatedWork(name string) bool {
	name = strings.ToLower(name)
	return name == "operator()" || slices.ContainsFunc([]string{
		"apply", "forward", "backward", "update", "step", "resize", "reset", "reshape", "enqueue", "run", "compute", "execute", "solve", "process", "launch", "predict", "search",
	}, func(verb string) bool { return strings.HasPrefix(name, verb) })
}

// NamesHolder recognises the classes that are made to own what they are given.
func NamesHolder(class string) bool {
	return class != "device_ptr" && containsAny(strings.ToLower(class), "_ptr", "guard", "holder", "scope", "raii", "owner", "deleter")
}

// MayEmptyObject reports whether a name suggests a release, or a method that makes one on its way.
func MayEmptyObject(name string) bool {
	return LooksLikeRelease(name) || strings.EqualFold(name, "clear") || strings.EqualFold(name, "reset")
}

// NamesUniqueOwner recognises std::unique_ptr and the aliases that are named after it.
func NamesUniqueOwner(class string) bool {
	return class == "uptr" || containsAny(class, "unique_ptr", "UniquePtr")
}

// OnlyPacks recognises the functions of Thrust and the standard library that put their arguments in an iterator or a tuple.
func OnlyPacks(function string) bool {
	return strings.HasPrefix(function, "make_") && (strings.HasSuffix(function, "_iterator") || function == "make_tuple")
}

// NamesSuccess reports whether a constant is named for a call that went well.
func NamesSuccess(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), "success") || strings.HasSuffix(name, "_OK") || name == "kOk"
}
