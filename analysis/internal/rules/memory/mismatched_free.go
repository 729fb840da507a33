package memory

import (
	"cmp"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var mismatchedFree = &rules.Rule{
	ID: "mismatched-free", Summary: "Memory is released by the wrong function for its allocator", Severity: diag.Error, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		checkDefaultDeleters(p)
		for call := range p.Trace.Doing(model.Frees) {
			pointer := call.Arg(call.Effect.Pointer)
			if checkArray(p, call) || checkInterior(p, call) {
				continue
			}
			space, origin := program.SpaceOf(p.Reader, pointer)
			var byField *trace.Object
			if space == model.UnknownSpace && !call.Site.InCallee() {
				if byField = program.FieldOrigin(p.Reader, pointer); byField != nil {
					space, origin = byField.Space, byField.Site
				}
			}
			right, used := space.Releaser(), call.Effect.Space.Releaser()
			// A mix-up between free and delete has nothing to do with CUDA, and is the C++ tools' to find.
			if space == model.UnknownSpace || right == used || space.IsPageable() && call.Family == model.NoFamily ||
				p.Trace.Device || !isEvidence(p, pointer.Object, call) {
				continue
			}
			site := call.ArgSite(call.Effect.Pointer)
			if call.Site.Node.Is(syntax.Delete) {
				site = site.At(site.Node.Kids[0])
			}
			remedy := "it needs " + right
			if right == "" {
				remedy = "it was never allocated"
			}
			finding := p.Report(call.Site, "%s is %s, which '%s' cannot release: %s", rules.Shown(site), space, call.Name, remedy).
				Related(origin, "It comes from here").Related(call.Site, "It is released here")
			if byField != nil {
				finding.WithSeverity(diag.Warning) // a list of initialisers may set the field unseen
			}
			if right != "" && call.Site.IsOwn() && len(call.Args) == 1 && needsNoStream(p, cmp.Or(byField, program.OriginOf(p.Reader, pointer)), pointer, call) {
				finding.Offer("Release with "+right, replaceRelease(p, call, site, right)...)
			}
		}
	},
}

// checkDefaultDeleters finds CUDA memory that is given to a smart pointer of the standard library with no deleter for it.
func checkDefaultDeleters(p *rules.Pass) {
	if p.Trace.Device || !strings.Contains(p.Symbol.Text, "_ptr<") && !strings.Contains(p.Symbol.Text, ".reset(") {
		return
	}
	for _, owner := range localOwners.Of(p) {
		// A class may have an operator delete of its own.
		if !owner.isOfToolkit() || trace.BuiltinTypes[owner.variable.Type.Name] == nil {
			continue
		}
		block := owner.call.Node.Statement().Parent
		for _, use := range mentionsOf.Of(p).Of(owner.variable) {
			mayHoldOther := !block.Is(syntax.Block) || !block.Holds(use)
			if use.Start < owner.call.Node.End {
				continue
			} else if mayHoldOther || use.Parent.Is(syntax.Assign) || use.Parent.IsOp(syntax.Unary, "&") {
				break
			}
			if class := deletingOwnerOf(p, owner.call.At(wholePointer(use))); class != "" {
				p.Report(owner.call.At(use), "%s is CUDA memory, which this %s releases with delete: give it a deleter that calls %s",
					rules.Quote(use.Text), class, releaserOf(p, owner.call)).Related(owner.call, "It comes from here")
			}
		}
	}
}

// deletingOwnerOf names the smart pointer that is given a pointer and no deleter, or is "".
func deletingOwnerOf(p *rules.Pass, pointer trace.Site) string {
	var class *syntax.Type
	switch taker := pointer.Node.Parent; {
	case taker.Is(syntax.List) && len(taker.Kids) == 1 && taker.Parent.Is(syntax.Var):
		class = taker.Parent.Type
	case taker.Callee() == nil || len(taker.Args()) != 1:
	case taker.Callee().Text != "reset":
		class = &syntax.Type{Name: taker.Callee().Text, Scope: taker.Callee().Scope, Args: taker.Callee().Kids}
	case taker.Kids[0].IsOp(syntax.Field, "."):
		class = program.VariableNamed(p.Reader, pointer.At(taker.Kids[0].Kids[0])).OrOpaque().Type
	}
	if class == nil || class.Scope != "std" || len(class.Args) != 1 {
		return ""
	}
	if class.Name != "unique_ptr" && class.Name != "shared_ptr" {
		return ""
	}
	return "std::" + class.Name
}

// checkInterior reports the release of a pointer that has moved on from the start of an allocation.
func checkInterior(p *rules.Pass, call *trace.Event) bool {
	pointer := call.Arg(call.Effect.Pointer)
	if pointer == nil || pointer.Object == nil || pointer.Object.Origin == nil || call.Family == model.NoFamily {
		return false
	}
	offset := pointer.Offset()
	mayBeZero := !offset.IsPositiveSum() || offset.Has(symbolic.Iteration|symbolic.Opaque) || pointer.Uncast().Op != "+"
	if mayBeZero || !isEvidence(p, pointer.Object, call) {
		return false
	}
	p.Report(call.Site, "%s points into an allocation, and '%s' takes only its start", rules.Shown(call.ArgSite(call.Effect.Pointer)), call.Name).
		Related(pointer.Object.Site, "It is allocated here").WithSeverity(diag.Warning)
	return true
}

// checkArray reports one of the runtime's arrays that is released as plain memory.
func checkArray(p *rules.Pass, call *trace.Event) bool {
	pointer := call.Arg(call.Effect.Pointer)
	if pointer == nil || pointer.Uncast().Type == nil || call.Site.InCallee() || call.Family == model.NoFamily {
		return false
	}
	typ := pointer.Uncast().Type
	if isOne := typ.Is("cudaArray_t") || typ.Pointee().Is("cudaArray"); !isOne {
		return false
	}
	const right = "cudaFreeArray"
	site := call.ArgSite(call.Effect.Pointer)
	finding := p.Report(call.Site, "%s is an array, which '%s' cannot release: it needs %s", rules.Shown(site), call.Name, right)
	if call.Site.IsOwn() && len(call.Args) == 1 && !site.Node.Is(syntax.Cast) {
		finding.Offer("Release with "+right, replaceRelease(p, call, site, right)...)
	}
	return true
}

// needsNoStream is false of stream-ordered memory, unless a wait before the release has ended the work on it.
func needsNoStream(p *rules.Pass, origin *trace.Object, pointer *trace.Value, release *trace.Event) bool {
	allocation := origin.Origin
	return allocation == nil || !allocation.Effect.Async || allocation == pointer.Object.Origin && isIdleAt(p, allocation, release.Site.Node.Start)
}

func replaceRelease(p *rules.Pass, call *trace.Event, pointer trace.Site, right string) []rules.Edit {
	toCUDA := strings.HasPrefix(right, "cuda")
	if toCUDA && call.Family != model.NoFamily {
		return []rules.Edit{rules.Replace(call.Site.At(call.Site.Node.Kids[0]), right)}
	}
	// The status appears or goes away, and its check with it.
	whole := call.Site
	if outer := whole.Node.Outer().Parent; outer.Is(syntax.Call) && len(outer.Args()) == 1 || outer.Is(syntax.Cast) {
		whole = whole.At(outer)
	}
	statement, ok := rules.WholeStatement(whole)
	text := right + "(" + pointer.Text() + ");"
	switch {
	case !ok:
		return nil
	case strings.HasPrefix(right, "delete"):
		text = right + " " + rules.Operand(pointer.At(pointer.Node.Uncast())) + ";"
	case toCUDA && !p.Symbol.Is(syntax.Destructor):
		if checked, needs, ok := p.CheckedStatement(statement.Node, strings.TrimSuffix(text, ";")); ok {
			return append([]rules.Edit{rules.OnStatement(statement, diag.InsertAfter, ""), rules.Replace(statement, checked)}, needs...)
		}
	}
	return []rules.Edit{rules.Replace(statement, text)}
}
