package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var actionTraits = map[model.Action]trace.Traits{
	model.ReadsLastError: trace.ReadsLastError, model.BeginsCapture: trace.Captures, model.SetsAttribute: trace.SetsAttributes,
	model.Registers: trace.Registers, model.Allocates: trace.Allocates, model.Frees: trace.Frees, model.LaunchesKernel: trace.Launches,
}

// traitsOfName is what a name that the project does not define says by itself.
func traitsOfName(name string) (traits trace.Traits) {
	known := model.Lookup(name)
	if model.StatusOf(name) != model.NoFamily {
		if traits = trace.UsesCUDA; known.Is(model.MayWait) {
			traits |= trace.Waits
		}
		if known.Is(model.GivesKernelHandle) {
			traits |= trace.SetsAttributes
		}
		return traits | actionTraits[known.Action]
	}
	if external, ok := model.ExternalCheckers[name]; ok && external.Family != model.NoFamily {
		return trace.UsesCUDA
	} else if ok || model.LooksLikeCheck(name) {
		return trace.ReadsLastError
	}
	switch barrier, isBarrier := model.Find[model.Sync](known); {
	case isBarrier && barrier.Scope >= model.Block:
		return trace.HasBarrier | trace.HasBlockBarrier
	case isBarrier:
		return trace.HasBarrier
	case known.Is(model.Cooperative):
		return trace.HasCollective
	case model.Describer(name) != model.NoFamily:
		return trace.UsesCUDA
	}
	return 0
}

// mostReachable bounds the callees by which a function is judged.
const mostReachable = 200

// callGraphNode is a function's own traits and the declarations that it refers to.
type callGraphNode struct {
	traits  trace.Traits
	callees []*decls.Symbol
}

func calleesOf(r *decls.Reader, function *decls.Symbol) callGraphNode {
	return decls.MemoOf[callGraphNode](function, decls.CalleesMemo).Get(r, func(r *decls.Reader) (node callGraphNode) {
		r.UseCalls(function)
		if function.Is(syntax.Launches) {
			node.traits = trace.Launches | trace.UsesCUDA
		}
		scope := r.Scope(function.File)
		for _, name := range function.Refs {
			callables := scope.Callables(r, name)
			if len(callables) == 0 || model.StatusOf(name) != model.NoFamily || model.Lookup(name).Is(model.Builtin) {
				node.traits |= traitsOfUse(r, function, name)
				continue
			}
			for _, callee := range callables[:min(len(callables), mostReachable)] {
				if callee.Kind == syntax.Prototype {
					node.traits |= traitsOfUse(r, function, name)
				} else if !callee.Is(syntax.Global) && callee != function && len(node.callees) < mostReachable {
					node.callees = append(node.callees, callee)
				}
			}
		}
		return node
	})
}

// Callees returns the functions and macros that a declaration may use itself. The caller must not change the slice.
func Callees(r *decls.Reader, function *decls.Symbol) []*decls.Symbol {
	return calleesOf(r, function).callees
}

// Reachable returns a function and what it may call, nearest first, up to a bounded number.
func Reachable(r *decls.Reader, function *decls.Symbol) []*decls.Symbol {
	queue := []*decls.Symbol{function}
	var seen map[*decls.Symbol]bool
	for i := 0; i < len(queue); i++ {
		for _, callee := range calleesOf(r, queue[i]).callees {
			if seen == nil {
				seen = map[*decls.Symbol]bool{function: true}
			}
			if len(queue) == mostReachable {
				return queue
			}
			if !seen[callee] {
				seen[callee], queue = true, append(queue, callee)
			}
		}
	}
	return queue
}

// TraitsOf returns what a function or macro may do.
func TraitsOf(r *decls.Reader, function *decls.Symbol) trace.Traits {
	return decls.SummaryOf[trace.Traits](function, decls.TraitsMemo).Get(r, func(r *decls.Reader) (traits trace.Traits) {
		for _, reached := range Reachable(r, function) {
			own := calleesOf(r, reached).traits
			isScratch := own&trace.Frees != 0 && reached != function && reached.Kind == syntax.Function
			if traits |= own; own&trace.Allocates != 0 && !isScratch {
				traits |= trace.AllocatesForCaller
			}
		}
		return traits
	})
}

func (m *interpreter) traitsOf(name string, candidates []*decls.Symbol) (traits trace.Traits) {
	for _, candidate := range candidates {
		if candidate.Kind == syntax.Prototype {
			traits |= trace.Unseen | traitsOfName(name)
		} else {
			traits |= TraitsOf(m.reader, candidate)
		}
	}
	if len(candidates) == 0 && !model.Lookup(name).Is(model.ByValue|model.Clock) {
		traits = trace.Unseen
	}
	if len(candidates) == 0 {
		traits |= traitsOfName(name) &^ trace.UsesCUDA
	}
	// The call fits none of the name's definitions, but they say more of it than the name does.
	if len(candidates) == 0 && traits&trace.ReadsLastError != 0 && hasBody(m.callables(name)) {
		traits = traits&^trace.ReadsLastError | m.traitsOf("", m.callables(name))&trace.ReadsLastError
	}
	return traits
}

// Qualifiers returns a function's flags, with those that its prototype or a macro in its head supplies.
func Qualifiers(r *decls.Reader, function *decls.Symbol) syntax.Flags {
	flags := function.Flags
	if function.Kind != syntax.Function || flags&(syntax.Global|syntax.Host) != 0 {
		return flags
	}
	return flags | decls.MemoOf[syntax.Flags](function, decls.QualifiersMemo).Get(r, func(r *decls.Reader) syntax.Flags {
		return impliedQualifiers(r, function)
	})
}

func impliedQualifiers(r *decls.Reader, function *decls.Symbol) (flags syntax.Flags) {
	scope := r.Scope(function.File)
	for _, word := range syntax.Names(function.Text[:function.NameAt]) {
		if word != strings.ToUpper(word) {
			continue
		}
		macros := scope.Lookup(r, word)
		for _, macro := range macros {
			for _, inner := range syntax.Names(macro.Text) {
				flags |= syntax.FlagsOfWord(inner)
			}
		}
		isOutOfSight := len(macros) == 0 || strings.Contains(word, "KERNEL") && flags&(syntax.Global|syntax.Device) == 0 // it may stand for another
		if isOutOfSight && len(word) > 1 && strings.Count(function.Head(), word) == 1 {
			flags |= guessedQualifiers(r, function, word)
		}
		if strings.Contains(word, "DEVICE") {
			flags |= syntax.Device
		}
		if strings.Contains(word, "HOST") {
			flags |= syntax.Host
		}
	}
	for _, prototype := range scope.Lookup(r, function.Name) {
		if prototype.Kind == syntax.Prototype && prototype.Owner == function.Owner &&
			prototype.Is(syntax.Destructor) == function.Is(syntax.Destructor) {
			flags |= prototype.Flags & (syntax.Global | syntax.Device | syntax.Host)
		}
	}
	return flags
}

// guessedQualifiers reads a macro whose definition is out of sight by the function's body: only device code names a thread or a barrier.
func guessedQualifiers(r *decls.Reader, function *decls.Symbol, macro string) syntax.Flags {
	r.UseBody(function)
	isOnDevice := func(name string) bool { return syntax.HasName(function.Text, name) }
	switch {
	case function.Is(syntax.Launches) || strings.Contains(function.Text, "__device__") || !slices.ContainsFunc([]string{"threadIdx", "__syncthreads"}, isOnDevice):
		return 0
	case strings.Contains(macro, "KERNEL") || strings.Contains(macro, "GLOBAL"):
		return syntax.Global
	}
	return syntax.Device
}

// IsDevice reports whether a function can run on the GPU.
func IsDevice(r *decls.Reader, function *decls.Symbol) bool {
	return Qualifiers(r, function)&(syntax.Global|syntax.Device) != 0
}

// IsDerived reports whether a class has a base.
func IsDerived(record *decls.Symbol) bool {
	return strings.Contains(strings.ReplaceAll(record.Text, "::", ""), ":")
}

// IsRelevant reports whether a function is worth parsing.
func IsRelevant(r *decls.Reader, function *decls.Symbol) bool {
	if TraitsOf(r, function)&(trace.UsesCUDA|trace.HasBarrier) != 0 || function.Is(syntax.Global) {
		return true
	}
	if head := function.Text[:function.NameAt]; (strings.Contains(head, "KERNEL") || strings.Contains(head, "GLOBAL")) && IsDevice(r, function) {
		return true
	}
	r.UseBody(function)
	readsItsPlace := strings.Contains(function.Text, "lockIdx") || strings.Contains(function.Text, "hreadIdx") // also as HIP spells them
	return readsItsPlace || MentionsStatus(function.Text) || mayQueueWork(function) || usesCUDAVariable(r, function) ||
		model.SpeaksOfThreads(function.Text) && IsDevice(r, function)
}

// mayQueueWork reports whether a function is given a stream, names one beside a library that runs on streams,
// prepares one of CUTLASS's operations, or runs Thrust on the device though it has a handle that may hold one.
func mayQueueWork(function *decls.Symbol) bool {
	isCalled := func(library string) bool { return strings.Contains(function.Text, library) }
	if slices.ContainsFunc(model.OperationQueries, isCalled) || isCalled("thrust::device,") && slices.ContainsFunc(syntax.Names(function.Head()), model.NamesContext) {
		return true
	}
	return strings.Contains(function.Text, "tream") &&
		(slices.ContainsFunc(model.QueueingLibraries, isCalled) || slices.ContainsFunc(syntax.Names(function.Head()), model.IsGPUStreamType))
}

// usesCUDAVariable reports whether a function names a member or global pointer that a neighbour gives to a CUDA allocator.
func usesCUDAVariable(r *decls.Reader, function *decls.Symbol) bool {
	scope := r.Scope(function.File)
	isUsed := func(variable *decls.Symbol) bool {
		return variable.Kind == syntax.Variable && strings.Contains(variable.Text, "*") &&
			slices.ContainsFunc(variable.Names(), func(name string) bool {
				return syntax.HasName(function.Text, name) && isAllocated(r, variable)
			})
	}
	if function.Owner != "" {
		const most = 400
		if members := scope.Lookup(r, decls.MembersKey(function.Owner)); slices.ContainsFunc(members[:min(len(members), most)], isUsed) {
			return true
		}
	}
	return slices.ContainsFunc(function.File.GlobalPointers(), isUsed)
}

// isAllocated reports whether a function that calls a CUDA allocator names one of a declaration's variables.
func isAllocated(r *decls.Reader, variable *decls.Symbol) bool {
	return decls.SummaryOf[bool](variable, decls.RelevanceMemo).Get(r, func(r *decls.Reader) bool {
		return slices.ContainsFunc(variable.Names(), func(name string) bool {
			return slices.ContainsFunc(Assigners(r, variable, name), func(s *decls.Symbol) bool {
				return calleesOf(r, s).traits&trace.Allocates != 0
			})
		})
	})
}

// MentionsStatus reports whether a text names a status type or constant.
func MentionsStatus(text string) bool {
	for _, part := range []string{
		"cudaSuccess", "cudaError", "hipSuccess", "hipError", "_SUCCESS", "CUresult", "Status_t", "ncclResult", "ncclSuccess", "fftResult", "rtcResult",
	} {
		if at := strings.Index(text, part); at >= 0 &&
			(part != "_SUCCESS" || strings.Count(text, part) > strings.Count(text, "EXIT_SUCCESS")) {
			return true
		}
	}
	return false
}
