package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// applyOnDevice evaluates an effect that only device code has, or returns nil if it does not fit the call.
func (m *interpreter) applyOnDevice(c *libraryCall, effect any) *trace.Value {
	switch effect := effect.(type) {
	case model.Sync:
		if effect.Scope == 0 {
			effect.Scope = scopeOf(c.group(effect.Group))
		}
		m.barrier(c.node, c.name, effect.Scope)
	case model.Exchange:
		if effect.Group != "" && scopeOf(c.group(effect.Group)) != model.Warp {
			return nil
		}
		c.readSharedElements(true)
		e := m.collective(c)
		for _, param := range []model.Param{effect.Mask, effect.Lane} {
			if v := c.arg(param); v != nil {
				e.Args = append(e.Args, v)
			}
		}
		if effect.From == model.FromNumber {
			e.Args = append(e.Args, c.values[c.Position(effect.Lane):]...) // the width of a group, if it is given
		}
		if tile := c.arg(effect.Reads); tile.Space() == model.SharedMemory {
			m.access(m.dereference(tile), c.node, nil) // its first element stands for all
		}
		if c.name == "__shfl_sync" && len(c.values) > 1 && isNumberOfWarp(c.values[1].Poly) {
			return c.values[1] // every lane has it already
		}
	case model.Elect:
		return m.elect(c, effect)
	case model.Fence:
		m.emit(trace.Event{Kind: trace.Fence, Site: m.site(c.node), Name: c.name})
	case model.Scratch:
		if storage := c.arg(effect.Storage); storage.Space() == model.SharedMemory {
			c.object = &trace.Value{Type: &trace.Type{Name: c.name}, Detail: &trace.Detail{Fields: trace.Fields{{Name: storageField, Value: storage}}}}
		} else if c.object == nil {
			return nil
		}
		if m.useStorage(c, effect); effect.InFirstThread {
			result := m.unknown(nil, symbolic.Data)
			result.Op, result.Site = trace.OpFirstOnly, m.site(c.node)
			return result
		}
	case model.Locate:
		return m.locate(c.group(effect.Group), effect.Quantity, c.node)
	default:
		if c.object != nil {
			return nil
		}
		return m.applyIntrinsic(c, effect)
	}
	return m.unknown(nil, symbolic.Data)
}

// isNumberOfWarp reports whether a value is "threadIdx.x / 32".
func isNumberOfWarp(p symbolic.Poly) bool {
	return p.Equal(symbolic.Fold("/", trace.ThreadIdx[0], symbolic.Int(model.WarpSize)))
}

// applyIntrinsic evaluates the effects that only free functions have.
func (m *interpreter) applyIntrinsic(c *libraryCall, effect any) *trace.Value {
	switch effect := effect.(type) {
	case model.MakeGroup:
		return m.makeGroup(c, effect)
	case model.Access:
		address := m.asPointer(c.arg(effect.Address))
		if address.Object != nil {
			m.emit(trace.Event{
				Kind: trace.Access, Site: m.site(c.node), Args: []*trace.Value{address}, Object: address.Object,
				Write: effect.Write, Atomic: effect.Atomic, Effect: c.Effect,
			})
		}
		if effect.Write {
			m.overwrite(address.Object)
		}
		old := m.unknown(address.Type.Pointee(), symbolic.Data|scattered(address.Poly))
		if effect.Atomic {
			old.Op, old.Site = trace.OpAtomic, m.site(c.node)
		}
		return old
	case model.Examine:
		if slices.ContainsFunc(c.values, func(v *trace.Value) bool { return v.Object != nil }) {
			return nil
		}
		m.examine(c.node, c.values...)
		result := m.unknown(nil, symbolic.Data)
		if model.CountsBits(c.name) && len(c.values) == 1 && c.values[0].Uncast().Op == "&" {
			result.Op = trace.OpRank
		}
		return result
	}
	return m.apply(c, effect)
}

// barrier records a barrier. A scope of 0 stands for one that may or may not be there.
func (m *interpreter) barrier(n *syntax.Node, name string, scope model.Scope) *trace.Event {
	e := trace.Event{Kind: trace.Barrier, Scope: scope, Site: m.site(n), Name: name}
	if scope == 0 {
		e.Scope, e.Maybe = model.Block, true
	}
	return m.emit(e)
}

// collective records an operation of several threads, which may assign what it is given by reference.
func (m *interpreter) collective(c *libraryCall) *trace.Event {
	e := m.emit(trace.Event{Kind: trace.Collective, Site: m.site(c.node), Name: c.name})
	if !c.Is(model.ByValue) {
		m.examine(c.node, c.values...)
		m.handOver(c.name, nil, c.arguments)
		return e
	}
	for _, v := range c.values {
		m.overwrite(v.Object)
	}
	return e
}

// namesModelledClass reports whether a type is a library's class that has rows, and not the project's own of that name.
func (m *interpreter) namesModelledClass(written *syntax.Type) bool {
	if !model.IsClass(written.Name) {
		return false
	}
	return !slices.ContainsFunc(m.lookup(written.Name), func(s *decls.Symbol) bool {
		if model.IsCopyOfCUB(s.File.Source.Path) {
			return len(written.Args) == 0
		}
		// "typedef cub::BlockScan<int, 128> BlockScan;" gives the library's class its own name again.
		return s.Kind == syntax.Record || len(written.Args) == 0 && written.Scope == "" || s.Kind != syntax.Alias
	})
}

func isModelledClass(typ *trace.Type) bool {
	return typ != nil && !typ.IsPointer() && model.IsClass(typ.Name)
}

func classOf(object *trace.Value) string {
	if object == nil || !isModelledClass(object.Type) {
		return ""
	}
	return object.Type.Name
}

// keepsItsValue reports whether an expression names a group or a collective, which no call changes.
func (m *interpreter) keepsItsValue(object *syntax.Node) bool {
	p, isLocal := m.local(object.Text)
	return isLocal && isModelledClass(p.typ)
}

// isCollectiveClass is true of a class whose objects are made from the storage that they use.
func isCollectiveClass(typ *trace.Type) bool {
	return isModelledClass(typ) && !isGroup(typ)
}

// collectiveNamed returns the class of collectives that a callee names, or nil.
func (m *interpreter) collectiveNamed(callee *syntax.Node) *trace.Type {
	if !m.trace.Device || !model.IsClass(callee.Text) && !m.isType(callee) {
		return nil
	}
	if class := m.namedType(&syntax.Type{Name: callee.Text, Scope: callee.Scope, Args: callee.Kids}); isCollectiveClass(class) && class.Args != nil {
		return class
	}
	// An alias that is not understood is taken by its name, as in "BlockLoadKeys(storage.keys).Load(…)".
	call := callee.Parent
	if method := call.Outer().Parent; method.IsOp(syntax.Field, ".") && len(call.Args()) == 1 {
		if name := model.CollectiveNamedIn(callee.Text, method.Kids[1].Text); name != "" {
			return &trace.Type{Name: name}
		}
	}
	return nil
}

const storageField = "storage"

// withStorage makes the object of a collective, which keeps a reference to its storage and does not read it.
func (m *interpreter) withStorage(class *trace.Type, storage *syntax.Node) *trace.Value {
	object := m.unknown(class, 0)
	if address := m.place(storage).address; address != nil && address.Object != nil {
		if address.Object.Param > 0 && m.trace.Call == nil && !m.trace.Kernel {
			address.Object.Space = model.SharedMemory // whatever the parameter is called
		}
		object.Detail = &trace.Detail{Fields: trace.Fields{{Name: storageField, Value: address}}}
	}
	return object
}

func (m *interpreter) useStorage(c *libraryCall, effect model.Scratch) {
	m.collective(c).Stored = widthOf(c.object.Type)
	algorithm := effect.Default
	if args := c.object.Type.Args; args == nil {
		algorithm = "unknown"
	} else if effect.Algorithm > 0 && len(args) >= int(effect.Algorithm) {
		algorithm = args[effect.Algorithm-1].Value.Uncast().Text
	}
	if slices.Contains(strings.Fields(effect.Skips), algorithm) {
		return
	}
	address := c.object.Fields().Named(storageField)
	if address == nil {
		// Nothing else would show the barriers that it has inside.
		m.barrier(c.node, c.name, 0)
		return
	}
	// Code that is written for any algorithm must be right for those that use the storage.
	isForAny := effect.Algorithm > 0 && len(m.trace.Tree.TemplateParams)+len(m.trace.Function.Owner) > 0 && !m.trace.Kernel
	m.emit(trace.Event{
		Kind: trace.Access, Site: m.site(c.node), Name: c.name, Args: []*trace.Value{address}, Object: address.Object,
		Write: true, Scratch: true, Scope: model.Block, Maybe: effect.Algorithm > 0 && !isForAny && !slices.Contains(strings.Fields(effect.Uses), algorithm),
	})
	m.overwrite(address.Object)
}

// widthOf returns the number of threads for which a collective is built, or nil if later template arguments may add rows to the block.
func widthOf(class *trace.Type) *trace.Value {
	if len(class.Args) == 2 || len(class.Args) == 3 && model.TakesRowsLate(class.Name) {
		return class.Args[1].Value
	}
	return nil
}
