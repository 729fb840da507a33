package stream

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
	"cuda-lsp/analysis/source"
)

// mayWellBeDefault reports whether the stream that some work leaves out is likely to be the default one itself.
func mayWellBeDefault(p *rules.Pass, stream trace.Site) bool {
	return isAccessoryOnDefaultStream.Of(p) || isFixedToDefault(p.Reader, stream, 0) || isAlwaysLeftOut(p, stream)
}

// isAccessoryOnDefaultStream is true in a test, a benchmark or an example that is not seen to create a stream.
// Its fixtures and handles mostly hold the default stream or the per-thread one. An example's header may serve other programs too.
var isAccessoryOnDefaultStream = rules.Fact[bool]{Compute: func(p *rules.Pass) bool {
	file := p.Symbol.File
	if !style.IsAccessory(p.Reader, file) || source.KindOf(file.Source.Path).IsHeader() && !style.IsTest(p.Reader, file) {
		return false
	}
	isCreated := func(name string) bool { return p.Reader.NamesAPI(file, name) }
	if isCreated(model.NonBlockingStream) || isCreated(model.PlainStreamMaker) {
		return false
	}
	for range p.Trace.Doing(model.CreatesStream, model.BeginsCapture) {
		return false
	}
	for n := range p.Trace.Tree.Body.All() {
		if n.Is(syntax.Var) && n.Type != nil && model.OwnsStream(n.Type.Scope, n.Type.Name) {
			return false
		}
	}
	return true
}}

// isFixedToDefault reports whether a stream is a field to which the project assigns nothing but null, or a parameter that gets only such fields.
func isFixedToDefault(r *decls.Reader, stream trace.Site, depth int) bool {
	const deepest = 2
	variable := stream.Node
	if !variable.Is(syntax.Var) {
		variable = program.Declaration(stream)
	}
	if variable == nil {
		field, name, _ := program.MemberNamed(r, stream)
		return field != nil && isOnlySetToNull(r, field, name)
	}
	function := stream.Frame.Symbol
	position := slices.Index(r.Tree(function).Params, variable)
	if position < 0 || depth > deepest {
		return false
	}
	callers, _ := program.Callers(r, function)
	isCalled := false
	for _, caller := range callers {
		host := program.HostOutline(r, caller)
		if host == nil {
			return false
		}
		for _, call := range host.CallsOf(function) {
			args := call.Site.Node.Args()
			if position >= len(args) || !isFixedToDefault(r, call.Site.At(args[position]).Written(), depth+1) {
				return false
			}
			isCalled = true
		}
	}
	return isCalled
}

// isAlwaysLeftOut reports whether a stream is a parameter for which no caller gives an argument, of a function that only its own folder declares.
// The functions of a library's "detail" are there to take the stream that the public ones lack.
func isAlwaysLeftOut(p *rules.Pass, stream trace.Site) bool {
	position := slices.IndexFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool { return param == stream.Node || param == program.Declaration(stream) })
	if position < 0 || p.Symbol.File.Kind.IsHeader() || p.Symbol.Namespace == "detail" {
		return false
	}
	declared := p.Trace.Frame.Scope.Lookup(p.Reader, p.Symbol.Name)
	isPublic := func(s *decls.Symbol) bool { return s.Kind == syntax.Prototype && s.File.Dir() != p.Symbol.File.Dir() }
	if slices.ContainsFunc(declared, isPublic) {
		return false
	}
	// A file that has nothing to do with CUDA is not read, and can call the function only by way of a default value.
	isCalled := leftToDefault(declared, position, func(s *decls.Symbol) bool { return s.Kind == syntax.Prototype && s.Owner == p.Symbol.Owner }).Node != nil
	for _, user := range p.Reader.Users(p.Symbol) {
		if user.Kind == syntax.Prototype {
			continue
		} else if user.Kind != syntax.Function {
			return false
		}
		// Calls go by name, since one that leaves an argument out may fit only the prototype.
		calls := slices.DeleteFunc(slices.Clone(p.OutlineOf(user).Of(trace.Call)), func(call *trace.Event) bool { return call.Name != p.Symbol.Name })
		if len(calls) == 0 || slices.ContainsFunc(calls, func(call *trace.Event) bool { return len(call.Site.Node.Args()) > position }) {
			return false
		}
		isCalled = true
	}
	return isCalled
}

// isForOldToolkit reports whether some work is done only with a toolkit that is out of use.
func isForOldToolkit(w work) bool {
	for g := range w.Guard.All() {
		if test, ok := trace.RelationOf(g.Condition, g.Holds, 0); ok && !g.Weak && test.Op == "<" && model.IsToolkitVersion(test.Left.Site.Node.OrOpaque().Text) {
			if version, known := test.Right.Poly.Int(); known && version <= model.OldestToolkit {
				return true
			}
		}
	}
	return false
}

// isUnderFlagOfItsOwn reports whether one flag asks for some work, and others for all the work on the stream. No call may set both.
func isUnderFlagOfItsOwn(p *rules.Pass, w work) bool {
	needsFlag := func(a, b work) bool {
		for g := range a.Guard.Since(trace.CommonGuard(a.Guard, b.Guard)) {
			if test := g.Statement.Node.Kid(0); g.Statement.Node.Is(syntax.If) && g.Holds && g.Exit == trace.NoExit && (test.Is(syntax.Field) || test.Is(syntax.Name)) {
				return !b.Guard.Implies(a.Guard)
			}
		}
		return false
	}
	return !slices.ContainsFunc(near(ownWork.Of(p), w), func(other work) bool {
		return other.choice == named && (!needsFlag(w, other) || !needsFlag(other, w) || w.Guard.Contradicts(other.Guard))
	})
}

// isOnlySetToNull reports whether the one thing that functions store in a field is null. A constructor that names it may store anything.
func isOnlySetToNull(r *decls.Reader, field *decls.Symbol, name string) bool {
	type key struct {
		field *decls.Symbol
		name  string
	}
	return r.Shared(key{field, strings.Clone(name)}).Get(r, func(r *decls.Reader) any {
		users, _ := program.UsersOf(r, field, name)
		isSet := false
		for _, user := range users {
			if user.Owner == field.Owner && user.Is(syntax.Constructor) {
				return false
			}
			for n := range r.Tree(user).Body.All() {
				isField := n.Is(syntax.Field) && n.Kids[1].Text == name || user.Owner == field.Owner && n.IsOp(syntax.Name, name)
				isTarget := isField && n.Parent.Is(syntax.Assign) && n.Parent.Kids[0] == n
				if isTarget && !isNullLiteral(n.Parent.Kids[1]) || isField && n.Parent.IsOp(syntax.Unary, "&") {
					return false
				}
				isSet = isSet || isTarget
			}
		}
		return isSet
	}).(bool)
}

// mayBeHarmless recognises the work that a wait, or the memory that it is on, is likely to keep from racing with the stream.
func mayBeHarmless(p *rules.Pass, w work) bool {
	isWaitedFor := !w.completes && precedesWait(p, w) || followsHelpersWait(p, w)
	return isWaitedFor || writesMemoryApart(p, w) || isOnMemoryApart(p, w) || followsBlockingAlgorithm(p, w) || makesNothing(w)
}

// makesNothing recognises a factory that is given a type and a size of 0.
func makesNothing(w work) bool {
	args := w.Site.Node.Args()
	return w.hasDefaultValue() && model.LooksLikeMaker(w.Name) && len(args) > 1 && args[1].IsOp(syntax.Number, "0")
}

// writesMemoryApart recognises a blocking upload or fill that no work on the stream is seen to depend on.
func writesMemoryApart(p *rules.Pass, w work) bool {
	isOnItsData := func(other work) bool { return other.choice == named && w.sharesData(other) }
	all := near(ownWork.Of(p), w)
	switch {
	case w.completes && w.RunsAlgorithm():
		// It has ended before later work begins.
		mayBePending := func(other work) bool {
			return isOnItsData(other) && (other.Seq < w.Seq || w.CommonLoop(other.Event) != nil)
		}
		return model.OnlyWrites(w.Site.Node.Callee().Text) && !slices.ContainsFunc(all, mayBePending)
	case isUpload(w):
		isOnStream := func(other work) bool { return other.choice == named && !other.Guard.Contradicts(w.Guard) }
		return isFresh(w.Arg(w.Effect.Pointer)) || !slices.ContainsFunc(all, isOnStream)
	}
	return w.Does(model.Fills) && !w.Effect.Async && isFresh(w.Arg(w.Effect.Pointer)) && !slices.ContainsFunc(all, isOnItsData)
}

// followsBlockingAlgorithm recognises a blocking call straight after an algorithm that has waited for the stream.
func followsBlockingAlgorithm(p *rules.Pass, w work) bool {
	if isBlocking := isUpload(w) || w.completes && w.RunsAlgorithm(); !isBlocking {
		return false
	}
	last, found := lastOnStreamBefore(p, w)
	return found && w.Guard.Implies(last.Guard) && rules.WaitsForItsStream(last.Event)
}

// isOnMemoryApart recognises one of Thrust's blocking algorithms on its own vector or on new memory, which no earlier work on a stream is seen to touch.
func isOnMemoryApart(p *rules.Pass, w work) bool {
	if !w.completes || !w.RunsAlgorithm() {
		return false
	}
	variable := program.Declaration(w.Site.At(program.Root(w.Site.Node.Args()[0])))
	isOnVector := variable != nil && variable.Type != nil && model.NamesThrustVector(variable.Type.Name)
	isOld := func(v *trace.Value) bool { return v.Type.IsPointer() && !isFresh(v) }
	isOnNewMemory := slices.ContainsFunc(w.Args, isFresh) && !slices.ContainsFunc(w.Args, isOld)
	// The algorithm has ended before later work begins. A caller may have queued work on a parameter.
	mayBePending := func(other work) bool {
		mayComeFirst := other.Seq < w.Seq || w.CommonLoop(other.Event) != nil || program.IsParam(variable)
		return other.choice == named && mayComeFirst && w.sharesData(other)
	}
	return (isOnVector || isOnNewMemory) && !slices.ContainsFunc(near(ownWork.Of(p), w), mayBePending)
}

func isFresh(pointer *trace.Value) bool {
	return pointer != nil && pointer.Object != nil && pointer.Object.Origin != nil && !pointer.Object.Origin.Effect.Async
}

// initializesStatic recognises a blocking read that gives a static variable its value, and so belongs to no one call's stream.
func initializesStatic(w work) bool {
	for n := w.Site.Own().Node; n != nil && w.completes; n = n.Parent {
		if n.Is(syntax.Var) && n.Type != nil && n.Type.Flags&syntax.Static != 0 {
			return true
		}
	}
	return false
}
