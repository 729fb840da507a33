package memory

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkMember judges an allocation that is put in a member of a class or a field of a struct.
func checkMember(p *rules.Pass, allocation, holder *trace.Event) {
	member, name := holder.Callee, rules.Quote(holder.Name)
	if member == nil || member.Owner == "" || member.Is(syntax.Static) {
		return
	}
	loan, uses := program.Loan{Name: holder.Name}, p.Trace.Uses(allocation.Object)
	if helper := allocation.Site.Own().Node.Callee(); allocation.Site.InCallee() && helper != nil {
		if loan.Maker = helper.Text; isRegisteredBy(p, allocation.Site.Own()) {
			return
		}
	}
	isOwn := member.Owner == p.Symbol.Owner && !allocation.Site.InCallee()
	if next := reallocation(p, allocation); next != nil && isOwn {
		p.Report(allocation.Site, "%s is allocated again %s with no free between: this %s is lost", name, rules.OnLine, allocation.Object.Space).
			Related(next.Site, "It is overwritten here")
	} else if free := slices.IndexFunc(uses, frees); free >= 0 {
		if exit := returnBetween(p, allocation, uses[free], reportsFailure); exit != nil && isOwn && othersOnlyBorrow(p, member, loan) {
			reportEarlyReturn(p, allocation, holder, exit)
		}
	} else if earlier := allocationByConstructor(p, allocation, holder); earlier != nil && isOwn {
		p.Report(allocation.Site, "%s still holds the memory that the constructor allocated %s: that is lost, since nothing frees it first", name, rules.OnLine).
			Related(earlier.Site.Own(), "It is allocated here first")
	} else {
		heldByMember{p, allocation.Site, member, loan, resourceOf(allocation.Object.Space)}.checkForgotten()
	}
}

// checkMemberTable judges an allocation that is put in an element of a member.
func checkMemberTable(p *rules.Pass, allocation *trace.Event, target trace.Site) {
	if member, name, isTable := program.MemberNamed(p.Reader, target); member != nil && isTable {
		heldByMember{p, allocation.Site, member, program.Loan{Name: name, IsTable: true}, resourceOf(allocation.Object.Space)}.checkForgotten()
	}
}

func resourceOf(space model.Space) model.MakeHandle {
	return model.MakeHandle{Kind: space.String(), Release: space.Releaser()}
}

// allocationByConstructor returns the allocation that every object starts with, if a method puts another in the same member
// without a look at the first, and no other method calls it.
func allocationByConstructor(p *rules.Pass, allocation, holder *trace.Event) (earlier *trace.Event) {
	before := p.Symbol.Text[p.Symbol.BodyAt:max(p.Symbol.BodyAt, allocation.Site.Own().Node.Statement().Start)]
	mayRelease := func(e *trace.Event) bool { return e.Kind == trace.Call || frees(e) }
	if p.Symbol.Is(syntax.Constructor) || syntax.HasName(before, holder.Name) || slices.ContainsFunc(p.Trace.Events[:allocation.Seq], mayRelease) {
		return nil
	}
	isMethod := func(s *decls.Symbol) bool { return s.Kind == syntax.Function && s.Owner == p.Symbol.Owner }
	for _, user := range p.Reader.Mentioning(holder.Name, p.Symbol.File) {
		switch {
		case !isMethod(user) || user == p.Symbol || user.Is(syntax.Destructor):
		case !user.Is(syntax.Constructor):
			if !program.OnlyBorrows(p.Reader, user, program.Loan{Name: holder.Name}) {
				return nil
			}
		default:
			stores := p.OutlineOf(user).Of(trace.Store)
			i := slices.IndexFunc(stores, func(e *trace.Event) bool {
				return e.Callee == holder.Callee && e.Name == holder.Name && e.Args[0].Object != nil && e.Args[0].Object.Origin != nil && (*trace.Guard)(nil).Implies(e.Guard)
			})
			if i < 0 {
				return nil
			}
			earlier = stores[i]
		}
	}
	if slices.ContainsFunc(p.Reader.Users(p.Symbol), isMethod) {
		return nil
	}
	return earlier
}

// reallocation returns a later allocation into the same place, if nothing can have freed or saved the first by then.
func reallocation(p *rules.Pass, allocation *trace.Event) *trace.Event {
	target := allocation.Arg(allocation.Effect.Pointer)
	if target == nil || target.Op != "&" {
		return nil
	}
	mayTakeOver := func(e *trace.Event) bool { return frees(e) || e.Kind == trace.Call || e.Kind == trace.Mark }
	for e := range p.Trace.Until(allocation, mayTakeOver) {
		again := e.Arg(e.Effect.Pointer)
		if !e.Does(model.Allocates) || again == nil || again.Object != target.Object || !e.Site.IsOwn() || !allocation.Site.IsOwn() {
			continue
		}
		first, second := allocation.Site.Node.Statement(), e.Site.Node.Statement()
		member := allocation.ArgSite(allocation.Effect.Pointer).Node.Uncast().Kid(0)
		inARow := first.Parent == second.Parent && first.Parent.Is(syntax.Block) && first.End <= second.Start && allocation.Guard.Implies(e.Guard)
		if inARow && member.Is(syntax.Name) && !syntax.HasName(p.Symbol.Text[first.End:second.Start], member.Text) {
			return e
		}
		break
	}
	return nil
}

// reportsFailure reports whether a return gives a result, complains, or follows a test of a status or a pointer.
func reportsFailure(p *rules.Pass, exit *trace.Event) bool {
	for part := range exit.Guard.Condition.Parts() {
		if part.Status != nil || part.Object != nil {
			return true
		}
	}
	return len(exit.Args) > 0 || complainsBefore(p, exit)
}

// isRegisteredBy reports whether a helper that allocates may also put the memory in a list, from which it is freed later.
func isRegisteredBy(p *rules.Pass, call trace.Site) bool {
	return slices.ContainsFunc(calleesOf(p, call), func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return slices.ContainsFunc(s.Refs, model.KeepsArgument)
	})
}
