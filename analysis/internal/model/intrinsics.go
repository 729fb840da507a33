package model

import (
	"regexp"
	"slices"
	"strings"
)

// intrinsicRows are the functions that nvcc and the toolkit's headers give to device code.
var intrinsicRows = []Row{
	{Name: "__syncthreads", Is: Builtin | Plain},
	{Name: "__syncthreads*", Does: Effects{Sync{Scope: Block}}},
	{Name: "__syncwarp", Does: Effects{Sync{Scope: Warp}}, Is: Builtin | Plain},
	{Name: "__cluster_barrier_wait", Does: Effects{Sync{Scope: Cluster}}},
	{Name: "__shfl_down_sync __shfl_xor_sync", Params: "mask value lane ...", Does: Effects{Exchange{Mask: "mask", Lane: "lane", From: FromPartner}}},
	{Name: "__shfl_up_sync", Params: "mask value lane ...", Does: Effects{Exchange{Mask: "mask", Lane: "lane", From: FromBelow}}},
	{Name: "__shfl_sync", Params: "mask value lane ...", Does: Effects{Exchange{Mask: "mask", Lane: "lane", From: FromNumber}}},
	{Name: "__ballot_sync __any_sync __all_sync __match_any_sync __reduce_add_sync __reduce_min_sync __reduce_max_sync",
		Params: "mask ...", Does: Effects{Exchange{Mask: "mask"}}},
	{Name: "__threadfence __threadfence_system", Does: Effects{Fence{}}},
	{Name: "__cluster_barrier_arrive* __shfl* __ballot* __any* __all* __match* __reduce* __activemask", Does: Effects{Exchange{}}},
	{Name: "mma_sync bmma_sync store_matrix_sync fill_fragment", Does: Effects{Exchange{}}},
	{Name: "load_matrix_sync", Params: "fragment address ...", Does: Effects{Exchange{Reads: "address"}}},
	{Like: isShuffleMacro, Does: Effects{Exchange{}}, Is: ByValue},
	// Each thread has a pipeline of its own: a wait for it holds no other thread.
	{Name: "__pipeline_commit __pipeline_wait_prior", Does: Effects{Examine{}}, Is: OneThread},
	{Name: "__pipeline_memcpy_async", Params: "address source size ...", Does: Effects{Access{Address: "address", Write: true}}, Is: OneThread},
	// Which threads these wait for depends on their arguments, or on what other calls have set up.
	{Name: "__sync* __barrier* __mbarrier* __pipeline* memcpy_async* arrive_and_wait", Is: Cooperative},
	{Name: "__trap", Does: Effects{Stop{}}, Is: Plain},

	{Like: isAtomic, Params: "address ...", Does: Effects{Access{Address: "address", Write: true, Atomic: true}}, Is: valuesOnly | Builtin | Plain},
	{Name: "atomicExch*", Is: IgnoresOld},
	{Name: "atomicAdd* atomicSub* atomicInc*", Is: Sums},
	{Name: "__ldg __ldca __ldcg __ldcs __ldcv __ldlu", Params: "address", Does: Effects{Access{Address: "address"}}},
	{Name: "__stcg __stcs __stwb __stwt", Params: "address value", Does: Effects{Access{Address: "address", Write: true}}},
	{Name: "__mul24", Params: "a b", Does: Effects{Operate{Op: "*", Type: "int"}}, Is: Builtin | Plain},
	{Name: "__umul24", Params: "a b", Does: Effects{Operate{Op: "*", Type: "unsigned"}}, Is: Builtin | Plain},
	{Like: isSolitaryIntrinsic, Does: Effects{Examine{}}, Is: OneThread},
	{Name: "__*", Is: ByValue},

	{Name: withFloatForms("cospi sinpi sincos sincospi exp10 rcbrt rhypot norm norm3d norm4d rnorm rnorm3d rnorm4d normcdf normcdfinv " +
		"erfinv erfcinv erfcx cyl_bessel_i0 cyl_bessel_i1"), Is: OneThread},
	{Name: withHalfForms("ceil cos exp exp2 exp10 floor log log2 log10 rcp rint rsqrt sin sqrt tanh tanh_approx trunc"), Is: OneThread},
	{Name: "llmin llmax ullmin ullmax half2 __half2 nv_bfloat162 __nv_bfloat162 uint1 int1 longlong2 ulonglong2 long2 ulong2", Is: OneThread},
	{Name: "tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* surfCubemap*", Is: OneThread},
	{Name: "curand curand4 curand_uniform* curand_normal* curand_log_normal* curand_poisson* curand_discrete*", Is: AdvancesState | ByValue | OneThread},
	{Name: "curand* skipahead* cuC* cuComplex* cuda* atomic_ref fetch_*", Is: OneThread},
}

func isAtomic(name string) bool {
	operation, found := strings.CutPrefix(name, "atomic")
	return found && operation != "" && operation[0] < 'a'
}

// isShuffleMacro is true of the names under which libraries hide their platform's shuffles and votes, such as WARP_SHFL_DOWN.
func isShuffleMacro(name string) bool {
	return containsAny(name, "SHFL", "BALLOT") && !containsAny(name, "BLOCK", "CTA")
}

// OrdersNoMemory is true of the shuffles, the votes and the reductions of a warp, which CUDA documents to imply no memory barrier.
func OrdersNoMemory(collective string) bool {
	name := strings.TrimPrefix(collective, "__")
	return slices.ContainsFunc([]string{"shfl", "ballot", "any", "all", "match", "activemask", "reduce"}, func(kind string) bool { return strings.HasPrefix(name, kind) })
}

// CountsBits is true of the intrinsics that count the set bits of a mask.
func CountsBits(name string) bool { return strings.HasPrefix(name, "__popc") }

var atomicWrapper = regexp.MustCompile(`(?i)atomic_?(add|sub|inc|max|min|or|and)`)

// WrappedAtomic returns the row of the atomic that a function is named after, as "myAtomicAdd" is, or nil.
// It is asked where the function cannot be followed.
func WrappedAtomic(name string) *Function {
	if !containsAny(name, "tomic") {
		return nil
	}
	if match := atomicWrapper.FindStringSubmatch(name); match != nil {
		return Lookup("atomic" + strings.ToUpper(match[1][:1]) + strings.ToLower(match[1][1:]))
	}
	return nil
}

// AtomicReference is the class through whose methods libcu++ updates a variable.
const AtomicReference = "atomic_ref"

// AtomicObject is the class that holds such a value itself.
const AtomicObject = "atomic"

// AtomicMethod returns the row of the atomic that one of those methods stands for, or nil.
func AtomicMethod(name string) *Function {
	if operation, updates := strings.CutPrefix(name, "fetch_"); updates {
		return WrappedAtomic("atomic" + operation)
	}
	return nil
}

// isSolitaryIntrinsic is true of the compilers' reserved names, except those that speak of waiting.
func isSolitaryIntrinsic(name string) bool {
	return strings.HasPrefix(name, "__") && !containsAny(name, "sync", "bar", "pipeline", "wait")
}

// withHalfForms gives "hsqrt" and "h2sqrt" for "sqrt".
func withHalfForms(names string) (forms string) {
	for name := range strings.FieldsSeq(names) {
		forms += " h" + name + " h2" + name
	}
	return forms
}

// SuggestsCooperation reports whether a function's name speaks of work that threads do together. It is asked where the definition is out of sight.
func SuggestsCooperation(name string) bool {
	name = strings.ToLower(name)
	isOperator := strings.HasSuffix(name, "_op") || strings.HasSuffix(name, "_op_")
	return SuggestsWaiting(name) || !isOperator && containsAny(name, "block", "cta", "group", "warp", "shfl", "shuffle", "reduc", "scan", "sum", "sort",
		"broadcast", "bcast", "prefix", "vote", "collect", "coop", "share", "smem", "next", "fetch", "rank", "select", "top")
}

// SuggestsOwnWork reports whether a function's name begins with a verb for what a thread does with its own values.
func SuggestsOwnWork(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"load", "store", "set", "fill", "clear", "add"}, func(verb string) bool { return strings.HasPrefix(name, verb) })
}

// SuggestsWaiting reports whether a function's name speaks of a barrier, which may be one for only some warps.
func SuggestsWaiting(name string) bool {
	name = strings.ToLower(name)
	return containsAny(name, "sync", "bar", "wait", "arrive", "acquire") || strings.Count(name, "lock") > strings.Count(name, "block")
}

// AsmMaySync reports whether an asm statement may hold a barrier. Its instructions are out of sight if a macro supplies them.
func AsmMaySync(source string) bool {
	_, operands, _ := strings.Cut(source, "(")
	return !strings.HasPrefix(strings.TrimSpace(operands), `"`) || containsAny(ownWaits.Replace(source), "bar", "wait")
}

// ownWaits removes the instructions with which a thread waits only for its own accesses, or for another grid.
var ownWaits = strings.NewReplacer("membar", "", "cp.async.wait_", "", "cp.async.bulk.wait_group", "", "griddepcontrol.wait", "")

// AsmIsCollective reports whether an asm statement needs other threads to take part.
func AsmIsCollective(source string) bool {
	return containsAny(source, ".sync", "shfl", "vote", "activemask")
}

// IsOneThreadsState is true of the state types of cuRAND and hipRAND, but for the Mersenne Twister's.
func IsOneThreadsState(class string) bool {
	return containsAny(class, "curandState", "hiprandState") && !strings.Contains(class, "Mtgp")
}
