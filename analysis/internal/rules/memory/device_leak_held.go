package memory

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// heldByMember is memory or a handle that a call puts in a member of a class or a field of a struct.
type heldByMember struct {
	*rules.Pass
	call     trace.Site
	member   *decls.Symbol
	loan     program.Loan
	resource model.MakeHandle
}

// checkFilledMembers judges the members that the text shows a function to fill from an allocator.
func checkFilledMembers(p *rules.Pass) {
	for _, call := range allocatorCalls.Of(p) {
		member, name, isTable := program.MemberNamed(p.Reader, filledBy(p, call))
		if member == nil || !strings.Contains(member.Text, "*") || member.Is(syntax.Static) {
			continue
		}
		allocator := call.Node.Callee().Text
		m := heldByMember{p, call, member, program.Loan{Name: name, IsTable: isTable, Maker: allocator}, model.MakeHandle{Kind: "memory"}}
		m.checkRefilled()
		if model.StatusOf(allocator) == model.NoFamily {
			if seen := seenAllocation(p, call); seen != nil && seen.Family == model.NoFamily {
				continue // it is host memory
			} else if seen != nil && holderOf(p, seen) != nil && fillsFirstArgument(p, call) {
				continue // the trace judges it
			}
		}
		m.resource.Release = releaserOf(p, call)
		m.checkForgotten()
	}
	checkNewContainers(p)
}

// checkNewContainers judges the members and local pointers that are given a container of device memory by "new".
func checkNewContainers(p *rules.Pass) {
	body, found := hostBody(p, func() bool {
		return p.Symbol.Name != "main" && strings.Contains(p.Symbol.Text, "new ") && strings.Contains(p.Symbol.Text, "device_")
	})
	if !found {
		return
	}
	for n := range body.Node.All() {
		if !n.Is(syntax.New) || n.Type == nil || !model.IsDeviceContainer(n.Type.Name) {
			continue
		}
		target := receiverOf(body.At(n))
		if local := variableOf(target); isOwnVariable(local) {
			if isRawPointer(local) && isNeverHandedOn(p, local, program.Loan{Name: local.Text, IsContainer: true}) {
				p.Report(body.At(n), "%s is neither deleted nor handed on: its device memory is lost each time this runs", rules.Quote(local.Text))
			}
			continue
		}
		member, name, isTable := program.MemberNamed(p.Reader, target)
		if member != nil && strings.Contains(member.Text, "*") {
			resource := model.MakeHandle{Kind: model.DeviceMemory.String(), Release: "delete"}
			heldByMember{p, body.At(n), member, program.Loan{Name: name, IsTable: isTable, IsContainer: true}, resource}.checkForgotten()
		}
	}
}

// checkForgotten reports a member that nothing in the project releases, though its object has an end.
func (m heldByMember) checkForgotten() {
	if m.member.Is(syntax.Static) || m.Symbol.Name == "main" || !m.isOnlyBorrowed(true) {
		return
	}
	sibling, releasesAll := m.siblingRelease()
	if m.resource.Release == "" && sibling.Node != nil && !m.loan.IsHandle {
		m.resource.Release = sibling.Node.Callee().Text
	}
	name, released := rules.Quote(m.loan.Name), releasedBy(m.resource.Release)
	switch {
	case releasesAll:
	case sibling.Node != nil:
		subject := rules.Quote(sibling.Frame.Symbol.Name)
		if sibling.Frame.Symbol.Is(syntax.Destructor) {
			subject = "the destructor"
		}
		m.Report(m.call, "%s is never %s, though %s releases other members: its %s is lost with each object", name, released, subject, m.resource.Kind).
			Related(sibling, "Another member is released here")
	case !m.isOfOwnObject() || m.resource.Release == "" || m.mayEndWithPool():
	case m.isSetUpWithObject() || m.isOfFixture() || m.isOnlyBorrowed(false):
		m.Report(m.call, "%s is never %s: its %s is lost with each object", name, released, m.resource.Kind).
			StrictIf(!m.isOfFixture() && isMadeOnce(m.Pass, m.member.Owner))
	}
}

// isOfOwnObject reports whether it is a member of the method's class, or a field of a struct that is one.
func (m heldByMember) isOfOwnObject() bool {
	target := receiverOf(m.call.Own())
	if m.member.Owner != m.Symbol.Owner && target.Node.IsOp(syntax.Field, ".") {
		holder, _, _ := program.MemberNamed(m.Reader, target.At(target.Node.Kids[0]))
		return holder != nil && holder.Owner == m.Symbol.Owner
	}
	return m.member.Owner == m.Symbol.Owner
}

// isSetUpWithObject reports whether the constructor makes it, in a class that has a destructor to do the opposite.
func (m heldByMember) isSetUpWithObject() bool {
	return m.Symbol.Is(syntax.Constructor) && slices.ContainsFunc(m.membersOfClass(), func(s *decls.Symbol) bool { return s.Is(syntax.Destructor) })
}

// isOfFixture reports whether the class is a test's fixture, which is set up anew for each test and lends its buffers to the code under test.
func (m heldByMember) isOfFixture() bool {
	return slices.ContainsFunc(m.membersOfClass(), func(s *decls.Symbol) bool { return s.Name == "SetUp" || s.Name == "TearDown" })
}

func (m heldByMember) membersOfClass() []*decls.Symbol {
	return m.Reader.Scope(m.Symbol.File).Lookup(m.Reader, decls.MembersKey(m.member.Owner))
}

// methodsBeside returns the members of the function's own class, where the member is of a base or of a struct that it holds.
func (m heldByMember) methodsBeside() []*decls.Symbol {
	if m.Symbol.Owner == "" || m.Symbol.Owner == m.member.Owner {
		return nil
	}
	return m.Reader.Scope(m.Symbol.File).Lookup(m.Reader, decls.MembersKey(m.Symbol.Owner))
}

// mayEndWithPool reports whether the memory comes from an object that may release it all at once: the class itself, a part of it, or a list.
func (m heldByMember) mayEndWithPool() bool {
	call := m.call.Own()
	if m.loan.IsHandle || m.loan.Maker == "" || call.Node.Callee() == nil {
		return false
	}
	if method := call.Node.Kids[0].Bare(); method.Is(syntax.Field) {
		return !m.isOfSharedPool(method) || isRegisteredBy(m.Pass, call)
	}
	isOwnMethod := func(s *decls.Symbol) bool { return s.Owner != "" && call.Node.Callee().Scope == "" }
	return slices.ContainsFunc(calleesOf(m.Pass, call), isOwnMethod) || isRegisteredBy(m.Pass, call)
}

// isOfSharedPool reports whether a method is called on what a function returns, or on a local pointer: such a pool outlives the object.
func (m heldByMember) isOfSharedPool(method *syntax.Node) bool {
	pool := method.Kids[0].Bare()
	return pool.Is(syntax.Call) || method.Text == "->" && isOwnVariable(program.Declaration(m.call.Own().At(pool)))
}

// isOnlyBorrowed reports whether no function releases the member or hands it on.
func (m heldByMember) isOnlyBorrowed(hasOwner bool) bool {
	m.loan.HasOwner = hasOwner
	return program.OnlyBorrows(m.Reader, m.Symbol, m.loan) && othersOnlyBorrow(m.Pass, m.member, m.loan)
}

// othersOnlyBorrow reports whether no other function can release a member for this one.
func othersOnlyBorrow(p *rules.Pass, member *decls.Symbol, loan program.Loan) bool {
	// Most are released in the same file, which spares the search of the others.
	releases := func(user *decls.Symbol) bool { return user.Is(syntax.Destructor) && mayOwn(p, user, member, loan) }
	if slices.ContainsFunc(p.Reader.Mentioning(loan.Name, p.Symbol.File), releases) {
		return false
	}
	owners, complete := ownersOf(p, member, loan)
	return complete && len(owners) == 0
}

// ownersOf returns the other functions that may release a member or hand it on.
func ownersOf(p *rules.Pass, member *decls.Symbol, loan program.Loan) (owners []*decls.Symbol, complete bool) {
	users, complete := program.UsersOf(p.Reader, member, loan.Name)
	if !complete {
		return nil, false
	}
	return slices.DeleteFunc(users, func(user *decls.Symbol) bool { return !mayOwn(p, user, member, loan) }), true
}

func mayOwn(p *rules.Pass, user, member *decls.Symbol, loan program.Loan) bool {
	return user != p.Symbol && !program.MeansNamesake(p.Reader, user, member, loan.Name) && !program.OnlyBorrows(p.Reader, user, loan)
}

// siblingRelease returns the release of another member of the class, by its destructor or by a function of this file.
func (m heldByMember) siblingRelease() (sibling trace.Site, releasesAll bool) {
	related := slices.Concat(m.membersOfClass(), m.Reader.Mentioning(m.member.Owner, m.Symbol.File), m.methodsBeside())
	releasers := slices.DeleteFunc(slices.Clone(related), func(s *decls.Symbol) bool { return !s.Is(syntax.Destructor) })
	for _, function := range related {
		if function.File != m.Symbol.File || slices.Contains(releasers, function) {
			continue
		}
		if m.Reader.UseBody(function); slices.ContainsFunc(function.Refs, model.LooksLikeRelease) || m.call.Node.Is(syntax.New) && syntax.HasName(function.Text, "delete") {
			releasers = append(releasers, function)
		}
	}
	const most = 8
	for _, function := range releasers[:min(len(releasers), most)] {
		if function.Kind != syntax.Function || function == m.Symbol {
			continue
		}
		body := m.BodyOf(function)
		for n := range body.Node.All() {
			if function.Is(syntax.Destructor) && n.Callee() != nil && model.Lookup(n.Callee().Text).Action == model.Resets {
				return trace.Site{}, true
			}
			if call := body.At(n); sibling.Node == nil && m.releasesSibling(call) {
				sibling = call
			}
		}
	}
	return sibling, false
}

// releasesSibling reports whether a call gives another member to the toolkit, or to the counterpart of this one's allocator.
func (m heldByMember) releasesSibling(call trace.Site) bool {
	if call.Node.Is(syntax.Delete) && m.call.Node.Is(syntax.New) {
		other, _, _ := program.MemberNamed(m.Reader, call.At(call.Node.Kids[0]))
		return other != nil && other.Owner == m.member.Owner
	}
	callee := call.Node.Callee()
	if callee == nil || !model.LooksLikeRelease(callee.Text) {
		return false
	}
	isOfToolkit := model.StatusOf(callee.Text) != model.NoFamily && model.Lookup(callee.Text).Is(model.Teardown)
	isOfSamePool := poolOf(call) != "" && poolOf(call) == poolOf(m.call.Own()) && model.NamesDeallocator(callee.Text)
	if callee.Text != m.resource.Release && !isOfSamePool && (!isOfToolkit || m.mayEndWithPool()) {
		return false
	}
	return slices.ContainsFunc(call.Node.Args(), func(arg *syntax.Node) bool {
		if arg = arg.Uncast(); arg.IsOp(syntax.Unary, "&") {
			arg = arg.Kids[0]
		}
		other, name, _ := program.MemberNamed(m.Reader, call.At(arg))
		isResource := other != nil && (strings.Contains(other.Text, "*") || isOfToolkit && call.Node.Kids[1].Holds(arg))
		return isResource && other.Owner == m.member.Owner && name != m.loan.Name
	})
}

// poolOf spells the object whose method is called, or is "".
func poolOf(call trace.Site) string {
	if method := call.Node.Kid(0); method.Is(syntax.Field) {
		return program.Spelling(call.At(method.Kids[0]))
	}
	return ""
}

// checkRefilled reports a member that a method allocates whenever it is called or needs more room, and that only the destructor releases.
func (m heldByMember) checkRefilled() {
	statement, head := m.call.Node.Statement(), m.Symbol.Head()
	before := m.Symbol.Text[m.Symbol.BodyAt:max(m.Symbol.BodyAt, statement.Start)]
	isRepeated := model.NamesRepeatedWork(m.Symbol.Name) || syntax.HasName(head[strings.LastIndexByte(head, ')')+1:], "const")
	isAlways := isRepeated && !m.Symbol.Is(syntax.Constructor) && statement.Parent == m.call.Frame.Tree.Body && !syntax.HasName(before, "return")
	isGivenOldMemory := model.StatusOf(m.loan.Maker) == model.NoFamily && syntax.HasName(m.call.Text(), m.loan.Name) && !m.call.Node.Kid(1).Uncast().IsOp(syntax.Unary, "&")
	isOfOwnClass := m.member.Owner == m.Symbol.Owner || filledBy(m.Pass, m.call).Node.Is(syntax.Name) // it may be inherited
	if !isOfOwnClass || m.loan.IsTable || isGivenOldMemory || !isAlways && !m.growsWith(statement) {
		return
	}
	mayRelease := func(word string) bool { return word == m.loan.Name || word != "return" && model.MayEmptyObject(word) }
	if slices.ContainsFunc(syntax.Names(before), mayRelease) {
		return
	}
	m.loan.HasOwner = true
	owners, complete := ownersOf(m.Pass, m.member, m.loan)
	if !complete || len(owners) != 1 || !owners[0].Is(syntax.Destructor) || owners[0].Owner != m.Symbol.Owner || !program.OnlyBorrows(m.Reader, m.Symbol, m.loan) {
		return
	}
	when := "on every call of " + rules.Quote(m.Symbol.Name)
	if !isAlways {
		when = "each time that it must grow"
	}
	m.Report(m.call, "%s is allocated %s, and only the destructor frees it: all but the last are lost", rules.Quote(m.loan.Name), when).
		StrictIf(isAlways && isMadeOnce(m.Pass, m.member.Owner) && !program.AfterReturn(m.Reader, m.Symbol).Repeated)
}

// growsWith recognises a statement in "if (size > capacity) { ...; capacity = size; }", where the capacity is a member,
// and one after "if (size <= capacity) return;".
func (m heldByMember) growsWith(statement *syntax.Node) bool {
	block := statement.Parent
	if m.Symbol.Is(syntax.Constructor) || !block.Is(syntax.Block) {
		return false
	}
	var capacity *syntax.Node
	if branch := block.Parent; branch.Is(syntax.If) && branch.Kids[1] == block {
		capacity, _ = lesserAndGreater(branch.Kids[0])
	} else if first := block.Kids[0]; first.Is(syntax.If) && first.Kids[1].Any(func(n *syntax.Node) bool { return n.Is(syntax.Return) }) {
		_, capacity = lesserAndGreater(first.Kids[0])
	}
	if capacity == nil {
		return false
	}
	member, _, _ := program.MemberNamed(m.Reader, m.call.At(capacity))
	return member != nil && slices.ContainsFunc(block.Kids, func(n *syntax.Node) bool {
		return n.Kid(0).IsOp(syntax.Assign, "=") && program.Spelling(m.call.At(n.Kid(0).Kids[0])) == program.Spelling(m.call.At(capacity))
	})
}

// lesserAndGreater returns the sides of a comparison of two variables, in that order, or nil.
func lesserAndGreater(condition *syntax.Node) (lesser, greater *syntax.Node) {
	test := condition.Bare()
	if !comparesSizes(test) || slices.ContainsFunc(test.Kids, func(n *syntax.Node) bool { return n.Is(syntax.Number) }) {
		return nil, nil
	} else if test.Text[0] == '<' {
		return test.Kids[0], test.Kids[1]
	}
	return test.Kids[1], test.Kids[0]
}

// isMadeOnce reports whether a class belongs to one program, or keeps its only object.
func isMadeOnce(p *rules.Pass, class string) bool {
	return p.Reader.HasProgramIn(p.Symbol.File.Dir()) || slices.ContainsFunc(p.Reader.Mentioning(class, p.Symbol.File), func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return strings.Contains(s.Text, "static "+class+" ") || strings.Contains(s.Text, "static "+class+"*") || strings.Contains(s.Text, "static "+class+"&")
	})
}
