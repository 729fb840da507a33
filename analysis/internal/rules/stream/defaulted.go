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
	declared := call.Site.Frame.Scope.Lookup(r, call.Name)
	if len(declared) == 0 || len(declared) > mostOverloads {
		return trace.Site{}
	}
	isMeant := overloadsMeant(r, call, declared)
	if parameter := leftToDefault(declared, len(call.Args), isMeant); parameter.Node != nil {
		isOwn := func(function *decls.Symbol) bool {
			return isMeant(function) && !isInOtherSpecialisation(function, call.Site.Frame.Symbol)
		}
		return cmp.Or(leftToDefault(declared, len(call.Args), isOwn), parameter)
	}
	return streamOfTwin(r, call, declared, isMeant)
}

// overloadsMeant returns the test of whether a call may mean a declaration. For a bare name, those of the caller's own namespace hide the others.
func overloadsMeant(r *decls.Reader, call *trace.Event, declared []*decls.Symbol) func(*decls.Symbol) bool {
	if method := call.Site.Node.Kid(0); method.Is(syntax.Field) && slices.ContainsFunc(declared, mayTakeStream) {
		if object := program.VariableNamed(r, call.Site.At(method.Kids[0])); object != nil && object.Type != nil {
			if owner := ownerOfMethod(r, call.Site.Frame.Scope, classOf(object.Type), declared, 0); owner != "" {
				return func(function *decls.Symbol) bool { return function.Owner == owner }
			}
		}
	}
	isMeant := func(function *decls.Symbol) bool { return mayBeMeant(call, call.Site.Node.Callee(), function) }
	isNearest := func(function *decls.Symbol) bool {
		return isFunction(function) && isMeant(function) && function.Namespace == call.Site.Frame.Symbol.Namespace && accepts(function.Signature().Params, len(call.Args))
	}
	if name := call.Site.Node.Kid(0); name.Is(syntax.Name) && name.Scope == "" && slices.ContainsFunc(declared, isNearest) {
		return isNearest
	}
	return isMeant
}

// ownerOfMethod returns the class, or else the nearest of its bases, that has one of some declarations, or "".
func ownerOfMethod(r *decls.Reader, scope *decls.Scope, class string, declared []*decls.Symbol, depth int) string {
	const deepest = 3
	if slices.ContainsFunc(declared, func(s *decls.Symbol) bool { return s.Owner == class }) {
		return class
	}
	for _, record := range scope.Lookup(r, class) {
		if record.Kind != syntax.Record || depth == deepest {
			continue
		}
		head, _, _ := strings.Cut(record.Text[record.NameAt:], "{")
		head, _, _ = strings.Cut(head, "<") // the arguments of a template are no bases
		for _, base := range syntax.Names(head) {
			if base == class {
				continue
			}
			if owner := ownerOfMethod(r, scope, base, declared, depth+1); owner != "" {
				return owner
			}
		}
	}
	return ""
}

// isInOtherSpecialisation reports whether a class of the same name begins between two methods.
func isInOtherSpecialisation(method, other *decls.Symbol) bool {
	return method.Owner == other.Owner && method.File == other.File && slices.ContainsFunc(method.File.Declared(method.Owner), func(class *decls.Symbol) bool {
		return class.Kind == syntax.Record && (method.Offset < class.Offset) != (other.Offset < class.Offset)
	})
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
		return i >= 0 && w.Callee != nil && w.Callee.Kind == syntax.Function && !mayQueueOn(p, w.Callee, w.Callee.Signature().Params[i], 0)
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
