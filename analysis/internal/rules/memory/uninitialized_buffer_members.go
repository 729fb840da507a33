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

// checkUnsetMembers finds the members whose memory a kernel updates, and that nothing in the project sets.
func checkUnsetMembers(p *rules.Pass) {
	var seen []string
	for launch := range p.Own(trace.Launch) {
		for i := range launch.Args {
			arg := rules.LaunchArgSite(launch, i).Written()
			if !arg.IsOwn() {
				continue
			}
			buffer := containerIn(arg.Node)
			member, name, isTable := program.MemberNamed(p.Reader, arg.At(buffer))
			if member == nil || isTable || slices.Contains(seen, name) {
				continue
			}
			seen = append(seen, name)
			isContainer := slices.ContainsFunc(syntax.Names(member.Text), model.IsUninitializedContainer)
			if !isContainer && !strings.Contains(member.Text, "*") {
				continue
			}
			update := follower{p, p.Symbol, 0}.updateBy(buffer, []string{name}, false)
			if update.Node == nil {
				continue
			}
			if made, isUnset := (unsetMember{p, member, name, isContainer}).origin(); isUnset {
				p.Report(arg, "%s updates %s, but nothing in the project gives that memory a value, and new device memory is not zeroed", rules.LaunchName(launch), rules.Quote(name)).
					RelatedAt(made, "It is made here").Related(update, "The kernel uses it here")
			}
		}
	}
}

// unsetMember is a pointer or a container in a class, which device code updates.
type unsetMember struct {
	*rules.Pass
	member      *decls.Symbol
	name        string
	isContainer bool
}

// origin returns where the member gets memory without values, if no mention of it may put any there.
func (m unsetMember) origin() (made rules.Anchor, isUnset bool) {
	users, complete := program.UsersWithKernelsOf(m.Reader, m.member, m.name)
	if !complete {
		return made, false
	}
	for _, user := range users {
		if program.MeansNamesake(m.Reader, user, m.member, m.name) {
			continue
		}
		body := m.BodyOf(user)
		if user.Kind != syntax.Function || body.Frame.Tree.Problem != "" || body.Node == nil {
			return made, false
		}
		switch source := m.initialiserIn(user); {
		case source == "":
		case m.isContainer && isSizeOrStream(user, source):
			made, isUnset = rules.NameOf(user), true
		default:
			return made, false
		}
		mentions := program.IndexNames(user, body.Node)
		if mentions.HasUnparsed(m.name) {
			return made, false
		}
		for _, n := range mentions.Named(m.name) {
			if n.Parent.Is(syntax.Field) && n.Parent.Kids[1] == n {
				n = n.Parent
			}
			if allocation := allocationOf(body.At(n)); allocation.Node != nil && leavesUnset(m.Pass, allocation) {
				made, isUnset = rules.Anchor{Symbol: user, Span: allocation.Node.Span()}, true
			} else if !leavesAsItIs(n) && (follower{m.Pass, user, 0}).updateBy(n, []string{m.name}, false).Node == nil {
				return made, false
			}
		}
	}
	return made, isUnset
}

// initialiserIn returns the first name in what a constructor's list gives the member, or "" if that is nothing or null.
func (m unsetMember) initialiserIn(function *decls.Symbol) string {
	words := syntax.Names(function.Head()[function.Signature().ParamsEnd:])
	at := slices.Index(words, m.name)
	if at < 0 || at+1 == len(words) || words[at+1] == "nullptr" || words[at+1] == "NULL" {
		return ""
	}
	return words[at+1]
}

// isSizeOrStream reports whether a name in a constructor is sure to be no source of elements.
func isSizeOrStream(constructor *decls.Symbol, name string) bool {
	return model.NamesOneStream(name) || slices.ContainsFunc(constructor.Signature().Params, func(param *syntax.Node) bool {
		return param.Text == name && param.Type.Pointers == 0 && (param.Type.IsNumber() || model.NamesNumberType(param.Type.Name))
	})
}

// allocationOf returns the call of an allocator that fills a pointer.
func allocationOf(pointer trace.Site) trace.Site {
	call := callGiven(pointer.Node)
	if user := pointer.Node.Parent; user.IsOp(syntax.Assign, "=") {
		call = user.Kids[1].Uncast()
	}
	if call.Callee() == nil || !isAllocator(call.Callee().Text) || receiverOf(pointer.At(call)).Node != pointer.Node {
		return trace.Site{}
	}
	return pointer.At(call)
}

// leavesAsItIs recognises a buffer that is measured, tested, freed, forgotten or copied from.
func leavesAsItIs(buffer *syntax.Node) bool {
	pointer := wholePointer(buffer)
	if user := pointer.Parent; user.IsOp(syntax.Assign, "=") {
		return user.Kids[0] == pointer && slices.Contains([]string{"0", "NULL", "nullptr"}, user.Kids[1].Text)
	} else if callee := user.Callee(); callee != nil {
		return model.NamesDeallocator(callee.Text) || model.Lookup(callee.Text).Action == model.Copies && user.Kid(1) != pointer
	}
	return onlyAsksForShape(buffer) || isTested(pointer) || buffer.Enclosing(syntax.Sizeof) != nil
}
