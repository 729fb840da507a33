package trace

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
)

// SecondReads returns the reads of the last error that are made because an earlier read found,
// and so cleared, a failure.
func (t *Trace) SecondReads() (second []*Event) {
	var previous *Event
	for _, e := range t.Events {
		switch {
		case e.Does(model.ReadsLastError):
			if previous != nil && previous.Site.Node != e.Site.Node && !e.Discarded && t.isDescribed(e) &&
				(t.InProbe || dependsOnFailure(e, previous)) {
				second = append(second, e)
			}
			if previous = nil; e.ResetsLastError() && !e.Discarded {
				previous = e
			}
		case e.Kind == API || e.Kind == Launch || e.Kind == Call && e.Traits&(UsesCUDA|Unseen) != 0:
			previous = nil
		}
	}
	return second
}

// isDescribed reports whether a status is printed, as a number or as text.
func (t *Trace) isDescribed(call *Event) bool {
	return slices.ContainsFunc(t.Events[call.Seq:], func(e *Event) bool {
		return (e.Kind == Log || e.Kind == Call) && slices.ContainsFunc(e.Args, func(v *Value) bool {
			v = v.Uncast()
			return v.Status == call || v.Op == OpDescribe && v.Args[0].Status == call
		})
	})
}

func dependsOnFailure(e, read *Event) bool {
	for g := range e.Guard.Since(read.Guard) {
		if g.IsFailureOf(read) {
			return true
		}
	}
	return false
}

// ReportsFailureOf reports whether a call's status goes to a checker, or its failure leads straight to the program's end
// or an exception.
func (t *Trace) ReportsFailureOf(call *Event) bool {
	holdsStatus := func(v *Value) bool { return v.Status == call }
	return slices.ContainsFunc(t.Events[call.Seq:], func(e *Event) bool {
		switch e.Kind {
		case Check:
			return slices.ContainsFunc(e.Args, holdsStatus) && (e.Guard.Depth() <= call.Guard.Depth() || e.Guard.IsFailureOf(call))
		case Stop, Throw:
			return e.Guard.IsFailureOf(call)
		case Return:
			return e.Guard.IsFailureOf(call) && t.Function.Name == "main" && len(e.Args) > 0 && !e.Args[0].Poly.Is(0)
		default:
			return false
		}
	})
}

// IsFailureOf reports whether the latest condition is that a call failed.
func (g *Guard) IsFailureOf(call *Event) bool {
	if g == nil {
		return false
	}
	r, ok := RelationOf(g.Condition, g.Holds, symbolic.Data)
	differsFromSuccess := ok && r.Op == "!=" && r.Right.Poly.Is(0)
	return g.Condition.Status == call && g.Holds || differsFromSuccess && r.Left.Status == call
}
