package stream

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

// ofThrust judges one of Thrust's algorithms by its policy, or with none by its iterators.
func (w work) ofThrust(r *decls.Reader) work {
	if len(w.Site.Node.Args()) == 0 {
		return w
	}
	w.completes = true
	policy := rules.PolicyOf(w.Event)
	kind := model.NoPolicy
	for n := range policy.Node.All() {
		if n.Is(syntax.Name) {
			kind = max(kind, policyAt(policy.At(n)))
		}
		// A helper that makes a policy from a stream is taken to use it.
		for _, arg := range n.Args() {
			if n.Callee() != nil && n.Callee().Text == "on" || isStream(policy.At(arg)) || isZeroForPolicy(n, arg) {
				return w.on(policy.At(arg), nil)
			}
		}
	}
	if isPolicyOfHandle(policy.Node) {
		return w.on(policy, nil)
	}
	if kind == model.OnDevice && !isGivenUnknown(policy) || kind == model.NoPolicy && iteratorsChooseDevice(r, w.Site, policy) {
		w.choice = omitted
	}
	return w
}

// mayBeUnqualifiedThrust recognises a call by the bare name of one of Thrust's algorithms, which the project does not define.
func mayBeUnqualifiedThrust(e *trace.Event) bool {
	callee := e.Site.Node.Kid(0)
	return e.Kind == trace.Call && len(e.Candidates) == 0 && callee.Is(syntax.Name) && callee.Scope == "" &&
		model.Member("thrust", callee.Text).Is(model.RunsKernels) && !model.NamesIterator(callee.Text)
}

// policyAt tells which policy a name stands for. As the first argument of an unqualified algorithm, it may be unqualified too.
func policyAt(name trace.Site) model.Policy {
	scope, call := name.Node.Scope, name.Node.Parent
	isFirstArgument := call.Is(syntax.Call) && call.Kid(1) == name.Node
	isOfUnqualified := isFirstArgument && call.Kids[0].Is(syntax.Name) && call.Kids[0].Scope == ""
	if scope == "" && isOfUnqualified && program.Declaration(name) == nil {
		scope = "thrust"
	}
	return model.PolicyNamed(scope, name.Node.Text)
}

// iteratorsChooseDevice reports whether an algorithm has no policy, and starts with a range on the device,
// or with one of Thrust's fancy iterators that wraps one or goes with one.
func iteratorsChooseDevice(r *decls.Reader, call, first trace.Site) bool {
	args := call.Node.Args()
	isForDeviceAlone := func(arg *syntax.Node) bool {
		head, _, _ := strings.Cut(call.At(arg).Text(), "{")
		return arg.Is(syntax.Lambda) && strings.Contains(head, "__device__") && !strings.Contains(head, "__host__")
	}
	if isDeviceRange(r, call.At(args[0]), 0) || makesIterator(first) && slices.ContainsFunc(args[1:], isForDeviceAlone) {
		return true
	}
	if !makesIterator(first) {
		return false
	}
	for n := range first.Node.All() {
		if n.Is(syntax.Name) && isDeviceRange(r, first.At(n), 0) {
			return true
		}
	}
	return slices.ContainsFunc(args[1:], func(arg *syntax.Node) bool { return isDeviceRange(r, call.At(arg), 0) })
}

// makesIterator reports whether an expression makes one of Thrust's fancy iterators, by its own name or by a local alias.
func makesIterator(at trace.Site) bool {
	maker := at.Node.Callee()
	if maker == nil {
		return false
	}
	if alias := at.Frame.Tree.Aliases[maker.Text]; alias != nil && maker.Scope == "" {
		return alias.Scope == "thrust" && model.NamesIterator(alias.Name)
	}
	return maker.Scope == "thrust" && model.NamesIterator(maker.Text)
}

func isZeroForPolicy(call, arg *syntax.Node) bool {
	return call.Callee() != nil && call.Callee().Scope == "rmm" && isDefaultStream(arg)
}

// isGivenUnknown reports whether RMM's policy, whose first argument is the stream, has one.
func isGivenUnknown(policy trace.Site) bool {
	root := program.Root(policy.Node)
	return root == nil || root.Scope == "rmm" && len(root.Parent.Args()) > 0 || policyAt(policy.At(root)) == model.NoPolicy
}

// isDeviceRange reports whether an iterator is seen to come from one of Thrust's device containers or pointers.
func isDeviceRange(r *decls.Reader, iterator trace.Site, depth int) bool {
	const deepest = 3
	root := program.Root(iterator.Node)
	if root == nil || depth > deepest {
		return false
	}
	variable := program.VariableNamed(r, iterator.At(root))
	if variable == nil || variable.Type == nil {
		return model.NamesDeviceRange(root.Text)
	}
	if value := program.InitialValue(program.Declaration(iterator.At(root))); variable.Type.Name == "auto" {
		return value != nil && isDeviceRange(r, iterator.At(value), depth+1)
	}
	return model.NamesDeviceRange(program.Unaliased(r, iterator.Frame, variable.Type).Name)
}

// isPolicyOfHandle recognises "handle.get_thrust_policy()" and "thrust_policy(handle)", which stand for the handle's stream.
func isPolicyOfHandle(policy *syntax.Node) bool {
	getter := policy.Callee()
	if getter == nil || getter.Scope == "rmm" || !model.NamesPolicy(getter.Text) {
		return false
	}
	return policy.Kids[0].Is(syntax.Field) || len(policy.Args()) == 1
}
