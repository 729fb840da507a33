package gpu

import (
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// placeNamedBy returns what a value that is out of sight is named after, as "tid" or "context.thread_index()" is, or 0.
func (k *Kernel) placeNamedBy(x *trace.Value) model.Place {
	atom := x.Poly.Atom()
	switch {
	case atom == nil || x.Object != nil:
		return 0
	case x.Op == trace.OpLoad && len(x.Args) > 0 && x.Args[0].Op == trace.OpMember && k.isCallersMemory(x.Args[0].Object):
		return model.PlaceNamed(x.Args[0].Text)
	case x.Op != "":
		return 0
	case k.isCallersValue(atom) && x.Text == "t" && x.Type.IsInteger() && (k.hasBlockBarrier() || k.thinksInWarps()) && !k.usesAxis(symbolic.ThreadX):
		return model.PlaceInBlock
	case k.isCallersValue(atom):
		return model.PlaceNamed(x.Text)
	case !atom.Has(symbolic.Opaque) || !x.Site.Node.Is(syntax.Call) || len(x.Site.Node.Args()) > 0 || x.Site.Node.Callee() == nil:
		return 0
	}
	name, call := x.Site.Node.Callee().Text, strings.ToLower(x.Site.Text())
	switch {
	case name != "thread_rank":
		return model.PlaceNamed(name)
	case strings.HasPrefix(call, "warp"):
		return model.PlaceInWarp
	case strings.Contains(call, "block"):
		return model.PlaceInBlock
	}
	return 0
}

// isCallersMemory reports whether a device function's object may be one of which each thread has its own.
func (k *Kernel) isCallersMemory(object *trace.Object) bool {
	return object != nil && object.Space != model.SharedMemory && !k.uses.IsKernel()
}

// presumedPlace returns the thread's place that a value is named after, or nil.
func (v *view) presumedPlace(x *trace.Value) expr {
	if v.purpose != forRaces && v.purpose != forDivergence {
		return nil
	}
	if x.IsTemplateParam() && !v.kernel.uses.IsKernel() && model.NamesWarpSize(x.Text) {
		return v.number(v.kernel.Lanes)
	}
	switch v.kernel.placeNamedBy(x) {
	case model.PlaceInBlock:
		return v.rank()
	case model.PlaceInWarp:
		return v.Binary("%", v.rank(), v.number(v.kernel.Lanes))
	case model.PlaceOfWarp:
		return v.Binary("/", v.rank(), v.number(v.kernel.Lanes))
	case model.SizeOfBlock:
		return v.threadCount()
	}
	return nil
}

// tellsWarpsApart reports whether an expression depends on more of a thread's place than its lane.
func (s *scene) tellsWarpsApart(e expr) bool {
	if !s.rolesIn(e).has(threadIndex) {
		return false
	}
	if e.Op == symbolic.Rem || e.Op == symbolic.BitAnd {
		if n, known := e.Args[1].Int(); !known || n <= s.kernel.Lanes {
			return false
		}
	}
	tells, known := s.byWarp[e]
	if !known {
		tells = e.Op == symbolic.Variable
		for _, arg := range e.Args {
			tells = tells || s.tellsWarpsApart(arg)
		}
		s.byWarp[e] = tells
	}
	return tells
}
