package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// order is how a stream stands to the default one. Later ones are the weaker.
type order uint8

const (
	sameStream order = iota
	// blocking streams and the default stream wait for each other, so between them only the overlap is lost.
	blocking
	unordered
)

// weakestOrder compares the stream of some work with the default stream, over the visible calls of the function.
func weakestOrder(p *rules.Pass, w work) (weakest order) {
	switch {
	case model.Canonical(w.stream.Node.Text) == model.PerThreadStream:
		return orderOf(p, &trace.Value{Text: model.PerThreadStream})
	case wrapsDefaultStream(p.Reader, w.stream):
		return blocking
	case isUsersOwn(p, w.stream):
		return unordered
	case w.value == nil:
		return orderOfVariable(p, program.Declaration(w.stream))
	}
	var contexts []*trace.Trace
	if !isGlobalVariable(w.stream) {
		contexts = contextsInUse(p)
	}
	if len(contexts) == 0 {
		return orderOf(p, w.value.Uncast())
	}
	for _, context := range contexts {
		i := slices.IndexFunc(context.Events, func(e *trace.Event) bool { return e.Kind == w.Kind && e.Site.Node == w.Site.Node })
		if i < 0 {
			weakest = max(weakest, orderOf(p, w.value.Uncast()))
		} else if stream := workAt(p.Reader, context.Events[i]).value; stream != nil {
			weakest = max(weakest, orderOf(p, stream.Uncast()))
		}
	}
	return weakest
}

// contextsInUse leaves out the calls from other files' tests, whose streams say nothing of those that a library's users pass.
func contextsInUse(p *rules.Pass) []*trace.Trace {
	contexts, _ := p.InContexts()
	return slices.DeleteFunc(slices.Clone(contexts), func(context *trace.Trace) bool {
		file := outermost(context).Function.File
		return file != p.Symbol.File && style.IsTest(p.Reader, file)
	})
}

// isGlobalVariable recognises a stream that is the same whoever calls the function.
func isGlobalVariable(stream trace.Site) bool {
	return stream.IsOwn() && stream.Node.Is(syntax.Name) && stream.Frame.Owner == "" && program.Declaration(stream) == nil
}

// wrapsDefaultStream reports whether a stream comes from a getter that does nothing but return the default one.
func wrapsDefaultStream(r *decls.Reader, stream trace.Site) bool {
	if value := program.InitialValue(program.Declaration(stream)); value != nil {
		stream = stream.At(value)
	}
	getter := stream.Node.Uncast().Callee()
	if getter == nil {
		return false
	}
	getters := slices.DeleteFunc(slices.Clone(stream.Frame.Scope.Callables(r, getter.Text)), func(s *decls.Symbol) bool {
		return s.Is(syntax.Constructor|syntax.Destructor) || s.Kind != syntax.Macro && len(s.Signature().Params) > 0
	})
	return len(getters) > 0 && !slices.ContainsFunc(getters, func(s *decls.Symbol) bool {
		if s.Kind != syntax.Function {
			return true
		}
		only := r.Tree(s).Body.Kid(0)
		return !only.Is(syntax.Return) || !isDefaultStream(only.Kid(0).OrOpaque())
	})
}

// isOfUnknownKind reports whether the function's own stream, or one of a pool that it keeps, shows no sign of being non-blocking.
func isOfUnknownKind(p *rules.Pass, stream trace.Site) bool {
	variable := program.Declaration(stream.At(program.Root(stream.Node)))
	if isGiven(stream, 0) || program.IsParam(variable) || hasPerThreadStream(p) || p.Reader.NamesAPI(p.Symbol.File, model.NonBlockingStream) {
		return false
	}
	return variable == nil || !slices.ContainsFunc(stream.Frame.Scope.Lookup(p.Reader, decls.MembersKey(variable.Type.Name)), func(s *decls.Symbol) bool {
		p.Reader.UseBody(s)
		return s.Is(syntax.Constructor) && s.RefersTo(p.Trace.Dialect.Spell(model.NonBlockingStream))
	})
}

// orderOfVariable does the same for a parameter or a local variable.
func orderOfVariable(p *rules.Pass, variable *syntax.Node) (weakest order) {
	if variable != nil && isUsersOwn(p, p.Trace.Site(variable)) {
		return unordered
	}
	i := slices.Index(p.Trace.Tree.Params, variable)
	if i < 0 {
		return orderInFile(p.Reader, p.Symbol.File)
	}
	contexts := contextsInUse(p)
	if len(contexts) == 0 {
		return orderInFile(p.Reader, p.Symbol.File)
	}
	for _, context := range contexts {
		weakest = max(weakest, orderOf(p, context.Params[i].Uncast()))
	}
	return weakest
}

func outermost(context *trace.Trace) *trace.Trace {
	for context.Caller != nil {
		context = context.Caller
	}
	return context
}

// isUsersOwn reports whether a library gets a stream from its user, by way of parameters. It may be of any kind, however the file makes its own.
func isUsersOwn(p *rules.Pass, stream trace.Site) bool {
	if !comesFromParameter(stream, 0) || p.Reader.HasProgramIn(p.Symbol.File.Dir()) {
		return false
	}
	isHandedOn := func(context *trace.Trace) bool {
		entry := outermost(context)
		return slices.ContainsFunc(entry.Tree.Params, func(param *syntax.Node) bool {
			return holdsStream(entry.Site(param)) || param.Type != nil && model.CarriesStream(param.Type.Scope, param.Type.Name)
		})
	}
	contexts := contextsInUse(p)
	return len(contexts) == 0 || slices.ContainsFunc(contexts, isHandedOn)
}

// comesFromParameter recognises a parameter, what a getter takes from one, and a variable that starts as either.
func comesFromParameter(stream trace.Site, depth int) bool {
	const deepest = 3
	variable := stream.Node
	if !variable.Is(syntax.Var) {
		root := program.Root(stream.Node)
		if root == nil || !isGiven(stream, 0) {
			return false
		}
		if args := root.Parent.Args(); root.Parent.Callee() == root && len(args) == 1 {
			root = program.Root(args[0])
		}
		variable = program.Declaration(stream.At(root))
	}
	value := program.InitialValue(variable)
	return program.IsParam(variable) || value != nil && depth < deepest && comesFromParameter(stream.At(value), depth+1)
}

func orderOf(p *rules.Pass, stream *trace.Value) order {
	perThread := hasPerThreadStream(p)
	switch {
	case model.Canonical(stream.Text) == model.PerThreadStream && perThread:
		return sameStream
	case model.Canonical(stream.Text) == model.PerThreadStream || model.Canonical(stream.Text) == model.LegacyStream:
		return blocking
	case stream.Poly.IsConstant() && p.Symbol.File.Main() != nil:
		return blocking
	case perThread || stream.Poly.IsConstant():
		// In a library, a caller that passes the default stream today says nothing of the next caller.
		return unordered
	case model.Lookup(stream.Op).Action != model.CreatesStream:
		return orderInFile(p.Reader, p.Symbol.File)
	case slices.ContainsFunc(stream.Args, func(v *trace.Value) bool { return model.Canonical(v.Text) == model.NonBlockingStream }):
		return unordered
	}
	return blocking
}

// orderInFile judges a stream that is one of an array, or made elsewhere, by how the file makes its streams, if it makes any.
func orderInFile(r *decls.Reader, file *decls.File) order {
	if r.BuildOf(file).PerThreadStream || r.NamesAPI(file, model.NonBlockingStream) || !r.NamesAPI(file, model.PlainStreamMaker) {
		return unordered
	}
	return blocking
}

// hasPerThreadStream reports whether the file is built so that each host thread has a default stream of its own, which waits for no created stream.
func hasPerThreadStream(p *rules.Pass) bool { return p.Reader.BuildOf(p.Symbol.File).PerThreadStream }
