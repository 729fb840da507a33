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

// checkFunctors finds a functor that takes to the device a reference or a pointer to one of the host's variables.
func checkFunctors(p *rules.Pass) {
	body, found := hostBody(p, func() bool {
		return !p.Symbol.Is(syntax.Device) && (p.Symbol.Is(syntax.Launches) || strings.Contains(p.Symbol.Text, model.ThrustQualifier))
	})
	if !found {
		return
	}
	reported := map[*syntax.Node]bool{}
	for n := range body.Node.All() {
		for _, arg := range argumentsForDevice(n) {
			class, args := functorMadeBy(body.At(arg))
			for position, given := range args {
				if !reported[given] && checkBoundMember(p, class, position, body.At(given), n) {
					reported[given] = true
				}
			}
		}
	}
}

// argumentsForDevice returns the arguments of a launch or of an algorithm of Thrust, outside device lambdas.
func argumentsForDevice(n *syntax.Node) []*syntax.Node {
	isAlgorithm := isThrustAlgorithm(n)
	isOfLaunch := n.Is(syntax.List) && n.Parent.Is(syntax.Launch) && n == n.Parent.Kids[len(n.Parent.Kids)-1]
	switch {
	case !isAlgorithm && !isOfLaunch, n.Enclosing(syntax.Lambda) != nil:
		return nil
	case isAlgorithm:
		return n.Args()
	}
	return n.Kids
}

// functorMadeBy returns the class and the arguments of an object that is made in place, or in a local variable.
func functorMadeBy(arg trace.Site) (class string, args []*syntax.Node) {
	if callee := arg.Node.Callee(); callee != nil {
		return callee.Text, arg.Node.Args()
	}
	if variable := program.Declaration(arg); isOwnVariable(variable) {
		_, class, args = construction(variable)
	}
	return class, args
}

// checkBoundMember reports an argument whose address a functor keeps, and uses on the device.
func checkBoundMember(p *rules.Pass, class string, position int, given trace.Site, user *syntax.Node) bool {
	isAddress, object := given.Node.IsOp(syntax.Unary, "&"), given
	if isAddress {
		object = given.At(given.Node.Kids[0])
	}
	variable := program.Declaration(object)
	if !isOnHost(p, variable) || isAddress && variable.Type.Reference {
		return false
	}
	members := given.Frame.Scope.Lookup(p.Reader, decls.MembersKey(class))
	if len(members) == 0 || hasNamesake(members) {
		return false
	}
	name := program.MemberGiven(p.Reader, members, position)
	member := memberVariable(p, members, name)
	keepsAddress := member.Node != nil && (member.Node.Type.Reference || isAddress && member.Node.Type.Pointers > 0)
	if !keepsAddress {
		return false
	}
	use := useOnDevice(p, members, name, !user.Is(syntax.Call) || hasDevicePolicy(user))
	if use.Node == nil {
		return false
	}
	p.Report(given, "%s keeps the address of %s and uses it on the device, but that is host memory, %s: make the member %s a copy",
		rules.Quote(class), rules.Shown(object), unreachable, rules.Quote(name)).
		Related(member, "The address is kept here").Related(use, "It is used here").Related(given, "It is passed here")
	return true
}

// isOnHost is true of a local variable or a parameter, unless it is a reference that may be to memory which both sides reach.
func isOnHost(p *rules.Pass, variable *syntax.Node) bool {
	if variable == nil || variable.Type.Flags&(syntax.Static|syntax.Extern) != 0 || p.TraitsOf(p.Symbol)&trace.Registers != 0 {
		return false
	}
	return !variable.Type.Reference || program.IsParam(variable) && p.Reader.CountReferrers("cudaMallocManaged") == 0
}

// hasNamesake reports whether members come from several classes of one name.
func hasNamesake(members []*decls.Symbol) bool {
	var names []string
	for _, member := range members {
		if member.Kind == syntax.Variable && slices.Contains(names, member.Name) || member.File != members[0].File {
			return true
		}
		names = append(names, member.Name)
	}
	return false
}

func memberVariable(p *rules.Pass, members []*decls.Symbol, name string) trace.Site {
	for _, member := range members {
		if member.Kind == syntax.Variable && slices.Contains(member.Names(), name) {
			return rules.SiteIn(member, p.Reader.Tree(member).Variable(name))
		}
	}
	return trace.Site{}
}

// useOnDevice returns where a functor's operator names a member. One for both sides counts only if it is sure to run on the device.
func useOnDevice(p *rules.Pass, members []*decls.Symbol, name string, isSure bool) trace.Site {
	for _, operator := range members {
		isForDevice := operator.Is(syntax.Device) && (isSure || !operator.Is(syntax.Host))
		if operator.Kind != syntax.Function || operator.Name != "operator" || !isForDevice {
			continue
		}
		body := p.BodyOf(operator)
		for n := range body.Node.All() {
			isOwn := n.IsOp(syntax.Name, name) && (!n.Parent.Is(syntax.Field) || n.Parent.Kids[0] == n) && program.Declaration(body.At(n)) == nil
			if isOwn && n.Enclosing(syntax.Sizeof) == nil && !isTested(n) {
				return body.At(n)
			}
		}
	}
	return trace.Site{}
}
