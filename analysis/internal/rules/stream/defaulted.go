package stream

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

const mostOverloads = 32

// defaultedStream returns the parameter that gets the default stream because a call leaves it out, or picks the overload without it.
func defaultedStream(r *decls.Reader, call *trace.Event) trace.Site {
	if call.Kind != trace.Call || call.Name == "" {
		return trace.Site{}
	}
	isMeant := func(function *decls.Symbol) bool { return mayBeMeant(call, call.Site.Node.Callee(), function) }
	declared := call.Site.Frame.Scope.Lookup(r, call.Name)
	if parameter := leftToDefault(declared, len(call.Args), isMeant); parameter.Node != nil {
		return parameter
	}
	return streamOfTwin(r, call, declared, isMeant)
}

func isFunction(s *decls.Symbol) bool { return s.Kind == syntax.Function || s.Kind == syntax.Prototype }

func isStreamParameter(param *syntax.Node) bool { return model.IsStreamType(param.Type.Name) }

// accepts reports whether so many arguments fit some parameters.
func accepts(params []*syntax.Node, count int) bool {
	return len(params) == count || len(params) > count && params[count].Kid(0) != nil
}

// leftToDefault returns the stream that is left to its default, if it is in every declaration that so many arguments may mean.
func leftToDefault(declared []*decls.Symbol, count int, isMeant func(*decls.Symbol) bool) (found trace.Site) {
	if len(declared) > mostOverloads {
		return found
	}
	for _, function := range declared {
		if !isFunction(function) || !isMeant(function) {
			continue
		}
		params := function.Signature().Params
		if !accepts(params, count) {
			continue // another overload, or the definition of one whose prototype has the defaults
		}
		if slices.ContainsFunc(params[:count], isStreamParameter) && len(declared) > 1 {
			continue // the call has no stream among its arguments
		}
		parameter := defaultStreamAmong(function, params[count:])
		if parameter == nil && !isCopyConstructor(function) {
			return trace.Site{}
		} else if parameter != nil {
			found = rules.SiteIn(function, parameter)
		}
	}
	return found
}

func isCopyConstructor(function *decls.Symbol) bool {
	params := function.Signature().Params
	return function.Is(syntax.Constructor) && len(params) == 1 && params[0].Type.Name == function.Owner
}

// checkConstructions finds the objects that a function with a stream parameter makes on the default stream.
func checkConstructions(p *rules.Pass) {
	i := slices.IndexFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return holdsStream(p.Trace.Site(param)) })
	if i < 0 || p.Trace.Device || isSetAside(p.Trace, p.Trace.Tree.Params[i]) {
		return
	}
	stream := p.Trace.Tree.Params[i]
	for n := range p.Trace.Tree.Body.All() {
		class, args := constructionAt(n)
		if len(args) == 0 || model.IsStreamType(class) {
			continue
		}
		given := slices.IndexFunc(args, func(arg *syntax.Node) bool { return isStream(p.Trace.Site(arg)) })
		var parameter trace.Site
		if given < 0 && !mayCopyOrMove(p.Trace.Site(args[0]), class) {
			isConstructor := func(s *decls.Symbol) bool { return s.Is(syntax.Constructor) }
			parameter = leftToDefault(p.Reader.Scope(p.Symbol.File).Lookup(p.Reader, class), len(args), isConstructor)
		}
		if parameter.Node != nil || isScalarWithoutStream(n, args) || given >= 0 && n.Is(syntax.Var) && asksForDefaultStream(work{}.on(p.Trace.Site(args[given]), nil)) {
			p.Report(p.Trace.Site(n), "%s is made on the default stream, but the function is to work on %s: the two are not ordered unless that stream is a blocking one",
				rules.Quote(cmp.Or(n.Text, class)), rules.Quote(stream.Text)).Related(parameter, "This is left to its default").HintIf(orderOfVariable(p, stream) == blocking || mayWellBeDefault(p, p.Trace.Site(stream)))
		}
	}
}

// constructionAt returns the class and the arguments with which a local variable, or the object of a smart pointer, is made.
func constructionAt(n *syntax.Node) (class string, args []*syntax.Node) {
	if n.Is(syntax.Var) && n.Kid(0).Is(syntax.List) && n.Type.Pointers == 0 && n.Type.Flags&syntax.Static == 0 {
		return n.Type.Name, n.Kid(0).Kids
	}
	if maker := n.Callee(); n.Is(syntax.Call) && maker != nil && model.MakesSmartPointer(maker.Text) && len(maker.Kids) == 1 {
		return nameOfTypeArgument(maker.Kids[0]), n.Args()
	}
	return "", nil
}

// mayCopyOrMove reports whether the first argument of a constructor may be an object of the same class.
func mayCopyOrMove(arg trace.Site, class string) bool {
	if callee := arg.Node.Callee(); callee != nil && model.KeepsArgument(callee.Text) {
		return true
	}
	source := program.Declaration(arg.At(program.Root(arg.Node)))
	return source != nil && source.Type.Name == class
}

// mayBeMeant reports whether a declaration belongs to the class or namespace that a call is made in or on.
func mayBeMeant(call *trace.Event, callee *syntax.Node, function *decls.Symbol) bool {
	if call.Site.Node.Kids[0].Is(syntax.Field) {
		this := call.Entry != nil && call.Entry.This != nil
		if this {
			return function.Owner == call.Callee.Owner
		}
		object := program.Declaration(call.Site.At(call.Site.Node.Kids[0].Kids[0]))
		if object == nil || object.Type == nil || object.Type.Name == "auto" {
			return function.Owner != "" && !model.MayBeStandardMethod(callee.Text) // of any class, then
		}
		return function.Owner != "" && function.Owner == classOf(object.Type)
	}
	if callee.Scope != "" {
		return callee.Scope == function.Owner || function.Owner == "" && callee.Scope == function.Namespace
	}
	return function.Owner == "" || function.Owner == call.Site.Frame.Owner
}

func defaultStreamAmong(function *decls.Symbol, params []*syntax.Node) *syntax.Node {
	for _, param := range params {
		if param.Kid(0) == nil || !model.IsStreamType(param.Type.Name) {
			continue
		}
		value := rules.SiteIn(function, param.Kid(0)).Text()
		if slices.Contains([]string{"0", "NULL", "nullptr", "{}"}, value) || namesDefaultStream(value) {
			return param
		}
	}
	return nil
}

func namesDefaultStream(code string) bool {
	scope := ""
	for _, name := range syntax.Names(code) {
		if model.NamesDefaultStream(scope, name) {
			return true
		}
		scope = name
	}
	return false
}

// calleeIgnoresStream reports whether a call leaves out, or gives 0 for, a stream of which no body that it may mean makes any use.
func calleeIgnoresStream(p *rules.Pass, w work) (ignores bool) {
	if w.choice == spelledDefault && w.Kind == trace.Call {
		i := nullForStream(w.Event)
		return i >= 0 && w.Callee.Kind == syntax.Function && !mayQueueOn(p, w.Callee, w.Callee.Signature().Params[i], 0)
	} else if w.parameter.Node == nil {
		return false
	}
	for _, function := range w.Candidates {
		if function.Kind != syntax.Function || !mayBeMeant(w.Event, w.Site.Node.Callee(), function) {
			continue
		}
		p.Reader.UseBody(function)
		for i, param := range function.Signature().Params {
			if i < len(w.Args) || !model.IsStreamType(param.Type.Name) {
				continue
			}
			if mayQueueOn(p, function, param, 0) && !isSkippedByEmptyArgument(p, w, function, param) {
				return onlyAsksAboutOccupancy(function)
			}
			ignores = true
		}
	}
	return ignores
}

// mayQueueOn reports whether a function does more with a stream parameter than test it, or pass it to others that do no more.
func mayQueueOn(p *rules.Pass, function *decls.Symbol, stream *syntax.Node, depth int) bool {
	const deepest = 2
	if stream.Text == "" {
		return false
	}
	p.Reader.UseBody(function)
	text, idle := function.Text[stream.End:], 0
	if syntax.HasName(text, stream.Text) && depth <= deepest {
		for n := range p.Reader.Tree(function).Body.All() {
			if n.IsOp(syntax.Name, stream.Text) && (isTestedForNull(n) || isPassedInVain(p, function, n, depth)) {
				idle++
			}
		}
	}
	return !syntax.NamesExactly(text, stream.Text, idle) || isNamedByMacro(p, function, stream.Text)
}

// isPassedInVain reports whether a stream is an argument that each function of the callee's name has a body for, and queues nothing on.
func isPassedInVain(p *rules.Pass, function *decls.Symbol, stream *syntax.Node, depth int) bool {
	const most = 8
	position := slices.Index(stream.Parent.Args(), stream)
	if position < 0 || stream.Parent.Callee() == nil {
		return false
	}
	callees := p.Reader.Scope(function.File).Lookup(p.Reader, stream.Parent.Callee().Text)
	mayQueue := func(callee *decls.Symbol) bool {
		if callee.Kind != syntax.Function {
			return true
		}
		params := callee.Signature().Params
		return position >= len(params) || mayQueueOn(p, callee, params[position], depth+1)
	}
	return len(callees) > 0 && len(callees) <= most && !slices.ContainsFunc(callees, mayQueue)
}

func onlyAsksAboutOccupancy(function *decls.Symbol) bool {
	queues := func(name string) bool { return model.Lookup(name).Action != model.NoAction }
	return !function.Is(syntax.Launches) && !slices.ContainsFunc(function.Refs, queues) &&
		slices.ContainsFunc(function.Refs, func(name string) bool { return strings.Contains(name, "Occupancy") })
}

// isSkippedByEmptyArgument reports whether a function names its stream only in branches on a parameter for which a call gives "{}" or null.
func isSkippedByEmptyArgument(p *rules.Pass, call work, function *decls.Symbol, stream *syntax.Node) bool {
	tree := p.Reader.Tree(function)
	var empty []string
	for i, arg := range call.Site.Node.Args() {
		if isEmpty := arg.Is(syntax.List) && len(arg.Kids) == 0 || arg.IsOp(syntax.Name, "nullptr"); isEmpty && i < len(tree.Params) {
			empty = append(empty, tree.Params[i].Text)
		}
	}
	mentions := 0
	for n := range tree.Body.All() {
		if !n.IsOp(syntax.Name, stream.Text) {
			continue
		}
		branch := n.Enclosing(syntax.If)
		if branch == nil || !slices.ContainsFunc(empty, func(name string) bool { return syntax.HasName(rules.SiteIn(function, branch.Kids[0]).Text(), name) }) {
			return false
		}
		mentions++
	}
	return mentions > 0
}

// isScalarWithoutStream recognises one of RMM's scalars that is given only its value, as older versions allow.
func isScalarWithoutStream(variable *syntax.Node, args []*syntax.Node) bool {
	return variable.Is(syntax.Var) && model.IsDeviceScalar(variable.Type.Scope, variable.Type.Name) && len(args) == 1 && args[0].Is(syntax.Number)
}
