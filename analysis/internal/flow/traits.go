package flow

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/syntax"
)

// Traits are what a function may do, itself or through its callees, judged without parsing any of them.
type Traits uint16

// The traits.
const (
	UsesCUDA Traits = 1 << iota
	Launches
	ReadsLastError
	Waits
	Captures
	Allocates
	SetsAttributes
	Registers
	// HasBarrier marks a barrier of any group of threads, and HasBlockBarrier one that is known to be of the block.
	HasBarrier
	HasBlockBarrier
	HasCollective
	// Unseen marks a call of a function whose definition is not in the project.
	Unseen
)

var actionTraits = map[cudaapi.Action]Traits{
	cudaapi.ReadsLastError: ReadsLastError, cudaapi.BeginsCapture: Captures, cudaapi.SetsAttribute: SetsAttributes,
	cudaapi.Registers: Registers, cudaapi.Allocates: Allocates,
}

// traitsOfName is what a name that the project does not define says by itself.
func traitsOfName(name string) (traits Traits) {
	if cudaapi.StatusOf(name) != cudaapi.NoFamily {
		if traits = UsesCUDA; !cudaapi.EffectOf(name).Async && cudaapi.MayWait(name) {
			traits |= Waits
		}
		return traits | actionTraits[cudaapi.EffectOf(name).Action]
	}
	if external, ok := cudaapi.ExternalCheckers[name]; ok && external.Family != cudaapi.NoFamily {
		return UsesCUDA
	} else if ok || cudaapi.LooksLikeCheck(name) {
		return ReadsLastError
	}
	switch {
	case name == "sync":
		return HasBarrier
	case cudaapi.IsBlockBarrier(name):
		return HasBarrier | HasBlockBarrier
	case cudaapi.IsCollective(name):
		return HasCollective
	case cudaapi.Describer(name) != cudaapi.NoFamily:
		return UsesCUDA
	}
	return 0
}

// mostReachable bounds the callees by which a function is judged.
const mostReachable = 200

// callGraphNode is a function's own traits and the declarations that it refers to.
type callGraphNode struct {
	traits  Traits
	callees []*facts.Symbol
}

func calleesOf(r *facts.Reader, function *facts.Symbol) callGraphNode {
	return facts.MemoOf[callGraphNode](function, facts.CalleesMemo).Get(r, func(r *facts.Reader) (node callGraphNode) {
		r.UseCalls(function)
		if function.Is(syntax.Launches) {
			node.traits = Launches | UsesCUDA
		}
		scope := r.Scope(function.File)
		for _, name := range function.Refs {
			callables := scope.Callables(name)
			if len(callables) == 0 || cudaapi.StatusOf(name) != cudaapi.NoFamily || isIntrinsic(name) {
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

// Reachable returns a function and what it may call, nearest first, up to a bounded number.
func Reachable(r *facts.Reader, function *facts.Symbol) []*facts.Symbol {
	queue := []*facts.Symbol{function}
	var seen map[*facts.Symbol]bool
	for i := 0; i < len(queue); i++ {
		for _, callee := range calleesOf(r, queue[i]).callees {
			if seen == nil {
				seen = map[*facts.Symbol]bool{function: true}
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
func TraitsOf(r *facts.Reader, function *facts.Symbol) Traits {
	return facts.SummaryOf[Traits](function, facts.TraitsMemo).Get(r, func(r *facts.Reader) (traits Traits) {
		for _, reached := range Reachable(r, function) {
			traits |= calleesOf(r, reached).traits
		}
		return traits
	})
}

func (m *machine) traitsOf(name string, candidates []*facts.Symbol) (traits Traits) {
	for _, candidate := range candidates {
		if candidate.Kind == syntax.Prototype {
			traits |= Unseen | traitsOfName(name)
		} else {
			traits |= TraitsOf(m.reader, candidate)
		}
	}
	if len(candidates) == 0 && !takesOnlyValues(name) && !IsClock(name) {
		traits = Unseen
	}
	if len(candidates) == 0 {
		traits |= traitsOfName(name) &^ UsesCUDA
	}
	// The call fits none of the name's definitions, but they say more of it than the name does.
	if len(candidates) == 0 && traits&ReadsLastError != 0 && hasBody(m.frame.scope.Callables(name)) {
		traits = traits&^ReadsLastError | m.traitsOf("", m.frame.scope.Callables(name))&ReadsLastError
	}
	return traits
}

// Qualifiers returns a function's flags, with those that its prototype or a macro in its head supplies.
func Qualifiers(r *facts.Reader, function *facts.Symbol) syntax.Flags {
	flags := function.Flags
	if function.Kind != syntax.Function || flags&(syntax.Global|syntax.Host) != 0 {
		return flags
	}
	return flags | facts.MemoOf[syntax.Flags](function, facts.QualifiersMemo).Get(r, func(r *facts.Reader) syntax.Flags {
		return impliedQualifiers(r, function)
	})
}

func impliedQualifiers(r *facts.Reader, function *facts.Symbol) (flags syntax.Flags) {
	scope := r.Scope(function.File)
	for _, word := range syntax.Names(function.Text[:function.NameAt]) {
		if word != strings.ToUpper(word) {
			continue
		}
		macros := scope.Lookup(word)
		for _, macro := range macros {
			for _, inner := range syntax.Names(macro.Text) {
				flags |= syntax.FlagsOfWord(inner)
			}
		}
		if strings.Contains(word, "DEVICE") {
			flags |= syntax.Device
		}
		if strings.Contains(word, "HOST") {
			flags |= syntax.Host
		}
	}
	for _, prototype := range scope.Lookup(function.Name) {
		if prototype.Kind == syntax.Prototype && prototype.Owner == function.Owner &&
			prototype.Is(syntax.Destructor) == function.Is(syntax.Destructor) {
			flags |= prototype.Flags & (syntax.Global | syntax.Device | syntax.Host)
		}
	}
	return flags
}

// IsDevice reports whether a function can run on the GPU.
func IsDevice(r *facts.Reader, function *facts.Symbol) bool {
	return Qualifiers(r, function)&(syntax.Global|syntax.Device) != 0
}

// IsDerived reports whether a class has a base.
func IsDerived(record *facts.Symbol) bool {
	return strings.Contains(strings.ReplaceAll(record.Text, "::", ""), ":")
}

// IsRelevant reports whether a function is worth parsing.
func IsRelevant(r *facts.Reader, function *facts.Symbol) bool {
	if TraitsOf(r, function)&(UsesCUDA|HasBarrier) != 0 || function.Is(syntax.Global) {
		return true
	}
	r.UseBody(function)
	return strings.Contains(function.Text, "blockIdx") || MentionsStatus(function.Text) || usesCUDAVariable(r, function)
}

// usesCUDAVariable reports whether a function names a member or global pointer that a neighbour gives to a CUDA allocator.
func usesCUDAVariable(r *facts.Reader, function *facts.Symbol) bool {
	scope := r.Scope(function.File)
	isUsed := func(variable *facts.Symbol) bool {
		return variable.Kind == syntax.Variable && strings.Contains(variable.Text, "*") &&
			slices.ContainsFunc(variable.Names(), func(name string) bool {
				return syntax.HasName(function.Text, name) && isAllocated(r, variable)
			})
	}
	if function.Owner != "" {
		const most = 400
		if members := scope.Lookup(facts.MembersKey(function.Owner)); slices.ContainsFunc(members[:min(len(members), most)], isUsed) {
			return true
		}
	}
	return slices.ContainsFunc(function.File.GlobalPointers(), isUsed)
}

// isAllocated reports whether a function that calls a CUDA allocator names one of a declaration's variables.
func isAllocated(r *facts.Reader, variable *facts.Symbol) bool {
	return facts.SummaryOf[bool](variable, facts.RelevanceMemo).Get(r, func(r *facts.Reader) bool {
		return slices.ContainsFunc(variable.Names(), func(name string) bool {
			return slices.ContainsFunc(assigners(r, variable, name), func(s *facts.Symbol) bool {
				return calleesOf(r, s).traits&Allocates != 0
			})
		})
	})
}

// MentionsStatus reports whether a text names a status type or constant.
func MentionsStatus(text string) bool {
	for _, part := range []string{"cudaSuccess", "cudaError", "_SUCCESS", "CUresult", "Status_t", "ncclResult", "ncclSuccess", "cufftResult", "nvrtcResult"} {
		if at := strings.Index(text, part); at >= 0 &&
			(part != "_SUCCESS" || strings.Count(text, part) > strings.Count(text, "EXIT_SUCCESS")) {
			return true
		}
	}
	return false
}
