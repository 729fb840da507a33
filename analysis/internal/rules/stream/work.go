package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// choice is what a launch or call says about its stream.
type choice uint8

const (
	noWork choice = iota
	// omitted leaves the stream out, and spelledDefault names the default one.
	omitted
	spelledDefault
	named
)

// work is something that the host queues on a stream.
type work struct {
	*trace.Event
	choice choice
	// stream is where the stream is written, and value what it is, if that is known.
	stream trace.Site
	value  *trace.Value
	// completes is set if the call returns only when its work is done.
	completes bool
	// parameter is the one with a default value that a call of the project's own function leaves out.
	parameter trace.Site
}

var ownWork = rules.Fact[[]work]{Compute: func(p *rules.Pass) []work { return workOf(p.Reader, p.Trace) }}

// workOf lists the work in the text of a function that may run on the host, and its macros.
func workOf(r *decls.Reader, host *trace.Trace) (all []work) {
	if host.Device && (len(host.Of(trace.API)) == 0 || !program.IsForBothSides(r, host.Function)) {
		return nil
	}
	for _, e := range host.Events {
		if e.Kind != trace.Launch && e.Kind != trace.API && e.Kind != trace.Call || e.Site.InCallee() {
			continue
		}
		// In code for both sides, a helper or an algorithm with no stream may be run by the calling thread.
		if w := workAt(r, e); w.choice == named || w.choice != noWork && (!host.Device || e.Kind != trace.Call) {
			all = append(all, w)
		}
	}
	return all
}

func workAt(r *decls.Reader, e *trace.Event) work {
	w := work{Event: e}
	if value, site := rules.GivenStream(e); value != nil {
		if e.Does(model.Waits) || e.Does(model.DestroysStream) {
			return w
		}
		return w.on(site, value)
	}
	callee := e.Site.Node.Callee()
	switch {
	case e.Kind == trace.Launch:
		w.choice = omitted
	case e.Kind == trace.API && (e.Does(model.Copies) || e.Does(model.Fills) || e.Does(model.RecordsEvent) || e.Effect.Async):
		if direction, known := directionOf(e); !known || direction != (model.Direction{}) {
			w.choice, w.completes = omitted, e.Does(model.Copies) && !e.Effect.Async && !direction.ToDevice
		}
	case callee == nil || e.Does(model.CreatesStream) || e.Does(model.LaunchesKernel) || model.LooksLikeOrdering(e.Name) || marksUnused(e.Site.Node):
	case onlyHoldsArgument(e.Site.Node), slices.ContainsFunc(e.Args, (*trace.Value).IsFormat):
	case e.RunsAlgorithm() && callee.Scope == "thrust":
		return w.ofThrust(r)
	case mayBeUnqualifiedThrust(e):
		if algorithm := w.ofThrust(r); algorithm.choice != noWork {
			return algorithm
		}
		return w.ofCall(r)
	default:
		return w.ofCall(r)
	}
	return w
}

// onlyHoldsArgument recognises a call that stores or wraps a stream, and puts nothing on it.
func onlyHoldsArgument(call *syntax.Node) bool {
	callee := call.Callee()
	return callee != nil && len(call.Args()) == 1 && (model.KeepsArgument(callee.Text) || model.IsGPUStreamType(callee.Text))
}

func directionOf(copied *trace.Event) (model.Direction, bool) {
	if kind := copied.Arg(copied.Effect.Kind); kind != nil {
		return model.DirectionOf(kind.Uncast().Text)
	}
	return model.Direction{ToDevice: copied.Effect.Pointer == 0, FromDevice: true}, false
}

// isDownload reports whether a call is known to copy from the device to the host, if it copies.
func isDownload(copied *trace.Event) bool {
	direction, known := directionOf(copied)
	return known && direction.FromDevice && !direction.ToDevice
}

// on returns the work with the stream that it is given.
func (w work) on(site trace.Site, value *trace.Value) work {
	w.choice, w.stream, w.value = named, site.Written(), value
	if value != nil && value.Poly.Is(0) || isDefaultStream(w.stream.Node) || program.InitialValue(fixedToDefault(w.stream)).Is(syntax.Call) {
		w.choice = spelledDefault
	}
	return w
}

func isDefaultStream(n *syntax.Node) bool {
	if class := n.Uncast().Callee(); class != nil && class.Parent.Is(syntax.Call) && model.IsGPUStreamType(class.Text) {
		if args := class.Parent.Args(); len(args) == 1 {
			return isDefaultStream(args[0])
		} else if len(args) == 0 && model.Canonical(class.Text) == model.StreamType {
			return true
		}
	}
	if n = n.Uncast(); n.Is(syntax.Call) && len(n.Args()) == 0 && n.Kids[0].Is(syntax.Field) {
		n = n.Kids[0].Kids[0] // its raw handle
		if n.Is(syntax.Name) && n.Scope == "" {
			return false
		}
	}
	if n.Is(syntax.Call) && len(n.Args()) == 0 {
		n = n.Kids[0]
	} else if n.Is(syntax.Name) && n.Scope == "" && model.Canonical(n.Text) != model.LegacyStream && model.Canonical(n.Text) != model.DefaultStream {
		return n.Text == "NULL" || n.Text == "nullptr" // a variable may be named so, and hold any stream
	}
	return n.IsOp(syntax.Number, "0") || n.Is(syntax.Name) && model.NamesDefaultStream(n.Scope, n.Text)
}

// isStream reports whether an expression is declared as a stream, or named after one.
func isStream(site trace.Site) bool {
	site = site.Written()
	n := site.Node.Uncast()
	if variable := program.Declaration(site.At(n)); variable != nil && variable.Type != nil && variable.Type.Name != "auto" {
		return model.IsStreamType(variable.Type.Name)
	}
	switch {
	case n.Is(syntax.Name):
		return model.NamesOneStream(n.Text) || model.NamesDefaultStream(n.Scope, n.Text) || holdsStream(site.At(program.Declaration(site.At(n))))
	case n.Is(syntax.Field):
		return model.NamesOneStream(n.Kids[1].Text)
	case n.Is(syntax.Index), n.IsOp(syntax.Unary, "*"):
		return isStream(site.At(n.Kids[0]))
	case n.Is(syntax.Call):
		isHandleOfStream := n.Kids[0].Is(syntax.Field) && len(n.Args()) == 0 && isStream(site.At(n.Kids[0].Kids[0]))
		// A call that is given a stream among other things works on it, whatever its name.
		worksOnOne := len(n.Args()) > 1 && slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool { return isStream(site.At(arg)) })
		return isHandleOfStream || n.Callee() != nil && !worksOnOne && isStream(site.At(n.Callee()))
	}
	return false
}

// holdsStream reports whether a variable is one stream.
func holdsStream(variable trace.Site) bool {
	n := variable.Node
	if n == nil || n.Type == nil || n.Type.Pointers+len(n.Type.Dims) > 0 || n.Text == "" {
		return false
	}
	value := program.InitialValue(n)
	return model.IsStreamType(n.Type.Name) || n.Type.Name == "auto" && value != nil && isStream(variable.At(value))
}

// hasDefaultValue tells a stream parameter that is left out from one that only another overload has.
func (w work) hasDefaultValue() bool {
	return w.parameter.Node != nil && w.parameter.Node.Kid(0) != nil
}

// ofCall judges a call of CUB, of a library of the toolkit or of the project by its arguments.
func (w work) ofCall(r *decls.Reader) work {
	args := w.Site.Node.Args()
	if len(args) != len(w.Args) {
		return w
	}
	for i, arg := range slices.Backward(args) {
		if typ := w.Args[i].Type; typ != nil && !typ.IsPointer() && model.IsGPUStreamType(typ.Name) || isStream(w.Site.At(arg)) {
			return w.on(w.Site.At(arg), w.Args[i])
		}
	}
	if i := nullForStream(w.Event); i >= 0 {
		return w.on(w.Site.At(args[i]), w.Args[i])
	}
	if isOptional, waits := hasOptionalStream(r, w.Site); isOptional {
		w.choice, w.completes = omitted, waits
	} else if runsOperation(w.Event) {
		w.choice = omitted
	} else if !w.RunsAlgorithm() {
		if w.parameter = defaultedStream(r, w.Event); w.parameter.Node != nil {
			w.choice = omitted
		}
	} else if len(args) > 0 && !w.onlyAsksForSize() && !endsInPack(w.Site) && !isEnvironment(w.Site.At(args[len(args)-1])) {
		w.choice = omitted
	}
	return w
}

// nullForStream returns the position of a 0 that a function gets for its stream, or -1.
func nullForStream(call *trace.Event) int {
	if args := call.Site.Node.Args(); len(args) > 0 && isNullLiteral(args[len(args)-1]) && model.EndsWithStream(call.Name) {
		return len(args) - 1
	}
	if call.Callee == nil || model.NamesStream(call.Name) {
		return -1
	}
	params := call.Callee.Signature().Params
	for i, arg := range call.Site.Node.Args() {
		if i < len(params) && isNullLiteral(arg) && holdsStream(rules.SiteIn(call.Callee, params[i])) {
			if asksForSize := i > 0 && call.Args[0].IsNull() && params[0].Type.Pointers > 0; asksForSize {
				break // in CUB's manner, with no storage
			}
			return i
		}
	}
	return -1
}

// buffers returns the spelling of each argument that may lead to memory.
func (w work) buffers() (names []string) {
	written := w.Site.Node.Args()
	if w.Kind == trace.Launch {
		written = w.Config.WrittenArgs
	}
	if len(written) != len(w.Args) {
		return nil
	}
	for i, arg := range written {
		site, position := w.Site.At(arg).Written(), model.Arg(i+1)
		isPointer := !w.Args[i].Type.IsScalar() && !w.Args[i].Poly.IsConstant() && !isStream(site)
		if w.Effect.Action != model.NoAction {
			isPointer = position == w.Effect.Pointer || position == w.Effect.Source || position == w.Effect.Symbol
		}
		if isPointer {
			names = append(names, program.Spelling(site.At(program.Buffer(site.Node))))
		}
	}
	return names
}

// sharesData reports whether two pieces of work are given the same memory.
func (w work) sharesData(other work) bool {
	isShared := func(v *trace.Value) bool {
		return v.Object != nil && slices.ContainsFunc(other.Args, func(o *trace.Value) bool { return o.Object == v.Object })
	}
	if slices.ContainsFunc(w.Args, isShared) {
		return true
	}
	theirs := other.buffers()
	return slices.ContainsFunc(w.buffers(), func(name string) bool { return slices.Contains(theirs, name) })
}

// name is how messages call the work.
func (w work) name() string {
	if w.Kind == trace.Launch {
		return rules.LaunchName(w.Event)
	}
	if runsOperation(w.Event) {
		return rules.Shown(w.Site.At(program.Root(w.Site.Node)).Written())
	}
	if callee := w.Site.Node.Callee(); callee != nil && callee.Scope != "" {
		return rules.Quote(callee.Scope + "::" + callee.Text)
	}
	return rules.Quote(w.Name)
}

// near returns the work that lies closest to one piece of it, in source order.
func near(all []work, w work) []work {
	const each = 24
	i, _ := slices.BinarySearchFunc(all, w.Seq, func(other work, seq int) int { return other.Seq - seq })
	return all[max(0, i-each):min(len(all), i+each)]
}
