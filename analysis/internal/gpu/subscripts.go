package gpu

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Subscripts returns the accesses to buffers that all blocks have in common, in the order of the trace.
// A use of an accessor whose class is not followed stands as an access too, one for each of its indexes.
func (k *Kernel) Subscripts() []*trace.Event {
	if k.subscripts == nil {
		list := subscriptList{events: []*trace.Event{}}
		for _, e := range k.Trace.Events {
			switch {
			case e.Kind == trace.Access && isBuffer(e.Object) && !bindsARow(e):
				list.events = append(list.events, e)
			case e.Kind == trace.Test && e.Site.Node.Is(syntax.Index):
				list.addAccessor(k.Trace, e, e.Site.Node.Kids[0], e.Args)
			case e.Kind == trace.Call && !e.Followed && e.Site.Node.Is(syntax.Call):
				list.addCall(k.Trace, e)
			}
		}
		k.subscripts = list.events
	}
	return k.subscripts
}

func isBuffer(object *trace.Object) bool {
	return !object.Local && object.Space != model.SharedMemory && (object.Bytes == nil || object.Space == model.DeviceMemory)
}

// bindsARow is true of "auto row = table[i][j]", which may read nothing if the table is an accessor.
func bindsARow(access *trace.Event) bool {
	n := access.Site.Node
	return n.Is(syntax.Index) && n.Kids[0].Is(syntax.Index) && access.Args[0].Type.Pointee() == nil && !usesElement(n, false)
}

type subscriptList struct {
	events []*trace.Event
	// axes holds an object for each dimension of each accessor.
	axes map[accessorAxis]*trace.Object
}

type accessorAxis struct {
	name string
	axis int
}

var (
	viewClass = regexp.MustCompile(`(?i)accessor|view|span|^ptr|ptr$|mat(rix)?$|tensor|image`)
	mover     = regexp.MustCompile(`(?i)load|store|copy`)
)

func (l *subscriptList) addCall(t *trace.Trace, call *trace.Event) {
	callee := call.Site.Node.Kids[0].Bare()
	switch {
	case callee.Is(syntax.Field) && model.IsSubscript(call.Name):
		l.addAccessor(t, call, callee.Kids[0], call.Args)
	case call.Name == "" && callee.Is(syntax.Name) && (isAssigned(call.Site.Node) || isView(t, callee.Text)):
		l.addAccessor(t, call, callee, call.Args)
	case (call.Name == "load" || call.Name == "store") && callee.Is(syntax.Field) && isPointerAndValue(t, call.Args) && len(ItemsIn(call.Args[1].Poly)) > 0:
		start, index := call.Args[0], call.Args[1]
		element := &trace.Value{Poly: start.Poly.Add(index.Poly), Type: start.Type, Op: "[]", Args: call.Args, Object: start.Object}
		l.add(call, element, call.Name == "store", "")
	case strings.HasPrefix(call.Name, "store") && callee.Is(syntax.Name) && isPointerAndValue(t, call.Args):
		l.add(call, call.Args[0], true, "")
	case mover.MatchString(call.Name) && !slices.ContainsFunc(call.Args, func(v *trace.Value) bool { return v.Object == nil }):
		// With pointers alone it is given no count and no predicate.
		for i, pointer := range call.Args {
			isTarget := i == 0 && !strings.Contains(strings.ToLower(call.Name), "load")
			isRange := slices.ContainsFunc(call.Args, func(end *trace.Value) bool { return end != pointer && end.Object == pointer.Object })
			if t.IsInput(pointer.Object) && !isRange {
				l.add(call, pointer, isTarget, "")
			}
		}
	}
}

func isPointerAndValue(t *trace.Trace, args []*trace.Value) bool {
	return len(args) == 2 && args[0].Object != nil && t.IsInput(args[0].Object) && args[1].Object == nil
}

// isView reports whether a parameter's type is named like a view of an array. Any other may be a function of an index.
func isView(t *trace.Trace, name string) bool {
	return slices.ContainsFunc(t.Tree.Params, func(param *syntax.Node) bool { return param.Text == name && viewClass.MatchString(param.Type.Name) })
}

func (l *subscriptList) addAccessor(t *trace.Trace, use *trace.Event, accessor *syntax.Node, indexes []*trace.Value) {
	n := use.Site.Node
	isRow := use.Name == "ptr"
	givesElement := !isRow && model.IsSubscript(use.Name) || isFlat(t, accessor)
	if !usesElement(n, givesElement) || isRow && !isSubscripted(n) {
		return
	}
	name := use.Site.At(accessor).Text()
	for axis, index := range indexes {
		if index.Object != nil || index.Type.IsFloat() || index.Poly.IsConstant() {
			continue
		}
		key := accessorAxis{name, axis}
		if l.axes == nil {
			l.axes = map[accessorAxis]*trace.Object{}
		}
		if l.axes[key] == nil {
			l.axes[key] = &trace.Object{Base: symbolic.Unknown(symbolic.HashText(uint64(axis), name), symbolic.Opaque)}
		}
		object := l.axes[key]
		start := &trace.Value{Poly: object.Base, Object: object}
		l.add(use, &trace.Value{Poly: object.Base.Add(index.Poly), Op: "[]", Args: []*trace.Value{start, index}, Object: object}, isAssigned(program.WholeElement(n)), name)
	}
}

func (l *subscriptList) add(use *trace.Event, address *trace.Value, write bool, accessor string) {
	l.events = append(l.events, &trace.Event{
		Kind: trace.Access, Seq: use.Seq, Site: use.Site, Guard: use.Guard, Path: use.Path, Loop: use.Loop,
		Name: accessor, Args: []*trace.Value{address}, Object: address.Object, Write: write,
	})
}

func isSubscripted(n *syntax.Node) bool {
	n = n.Outer()
	return n.Parent.Is(syntax.Index) && n.Parent.Kids[0] == n
}

func isAssigned(n *syntax.Node) bool {
	n = n.Outer()
	return n.Parent.Is(syntax.Assign) && n.Parent.Kids[0] == n
}

// isFlat reports whether an accessor is a parameter whose class is named like a span or an iterator, and so has no rows.
func isFlat(t *trace.Trace, accessor *syntax.Node) bool {
	return accessor.Is(syntax.Name) && slices.ContainsFunc(t.Tree.Params, func(param *syntax.Node) bool {
		class := param.Type.Name
		return param.Text == accessor.Text && (class == "span" || strings.HasSuffix(class, "_span") || strings.Contains(class, "Iter"))
	})
}

// usesElement is false where a chain of subscripts may give just an address or a reference, or else a row, unless it is known to give an element.
func usesElement(n *syntax.Node, givesElement bool) bool {
	switch user := program.WholeElement(n).Outer().Parent; {
	case user.Is(syntax.Var):
		isCopy := user.Type != nil && !user.Type.Reference
		return isCopy && (givesElement || user.Type.Name != "auto" && user.Type.Pointers == 0 && !viewClass.MatchString(user.Type.Name))
	case user.Is(syntax.Field):
		return givesElement || !user.Parent.Is(syntax.Call) || user.Parent.Kids[0] != user
	default:
		return !user.IsOp(syntax.Unary, "&")
	}
}

// IsAccessorUse reports whether a Test is only the record of an index that an accessor was given.
func (k *Kernel) IsAccessorUse(test *trace.Event) bool {
	list := k.Subscripts()
	at, _ := slices.BinarySearchFunc(list, test.Seq-1, func(e *trace.Event, seq int) int { return e.Seq - seq })
	return test.Name == "?" && slices.ContainsFunc(list[at:min(at+4, len(list))], func(e *trace.Event) bool { return e.Site.Node == test.Site.Node })
}
