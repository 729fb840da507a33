package interp

import (
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// A cooperative group is a value whose type is its class. A tile's size is the first argument of that type,
// and its parent a field.
const parentField = "parent"

// group returns the argument for a parameter, or without one the object of the method.
func (c *libraryCall) group(param model.Param) *trace.Value {
	if param == "" {
		return c.object
	}
	return asDeclared(c.arg(param), c.places[c.Position(param)-1])
}

func isGroup(typ *trace.Type) bool { return isModelledClass(typ) && model.IsGroup(typ.Name) }

// asDeclared gives an object of which nothing is known the class that its variable is declared with.
func asDeclared(object *trace.Value, variable place) *trace.Value {
	if object.Type == nil && isModelledClass(variable.typ) {
		return &trace.Value{Poly: object.Poly, Type: variable.typ}
	}
	return object
}

// presumedGroup returns the type of a parameter that may have any, but is asked for the thread's rank as a group is. Of any other it returns nil.
func (m *interpreter) presumedGroup(param *syntax.Node) *trace.Type {
	written := param.Type
	isGeneric := written.Pointers == 0 && (written.Name == "auto" || m.frame.Templates[written.Name].Type != nil)
	if !isGeneric || !strings.Contains(m.frame.Symbol.Text, param.Text+".thread_rank(") {
		return nil
	}
	switch class, size := model.GroupNamed(param.Text); {
	case class == "":
		return nil
	case class == model.BlockGroup:
		return &trace.Type{Name: class}
	case size == 0:
		return &trace.Type{Name: class, Args: []trace.TemplateArg{{Value: m.named(param.Text+".size()", trace.UnsignedType, 0)}}}
	default:
		return &trace.Type{Name: class, Args: []trace.TemplateArg{{Value: m.number(size, trace.UnsignedType, param)}}}
	}
}

// staticObject stands for the object in a call such as "thread_block::sync()", and is nil in any other.
func (m *interpreter) staticObject(callee *syntax.Node) *trace.Value {
	if callee.Scope == "" || !model.IsClass(callee.Scope) || !model.IsGroup(callee.Scope) {
		return nil
	}
	return m.unknown(&trace.Type{Name: callee.Scope}, 0)
}

func (m *interpreter) makeGroup(c *libraryCall, effect model.MakeGroup) *trace.Value {
	group := m.unknown(&trace.Type{Name: effect.Class}, 0)
	parent := c.arg(effect.Parent)
	if parent == nil {
		return group
	}
	group.Detail = &trace.Detail{Fields: trace.Fields{{Name: parentField, Value: parent}}}
	if group.Type.Args = m.templateArgs(c.node.Callee()); len(c.values) == 1 {
		return group
	}
	// A size that is given at run time is at most a warp's. Only the tiles of a block or of a tile hold neighbouring threads.
	size, known := c.values[1].Int()
	if class := groupClassOf(parent); known && size <= model.WarpSize && (class == model.BlockGroup || class == model.TileGroup) {
		group.Type.Args = []trace.TemplateArg{{Value: c.values[1]}}
	} else {
		group.Type.Name = model.CoalescedGroup
	}
	return group
}

// elect runs a lambda in one thread of a group. CUDA leaves open which, and the first stands for it.
func (m *interpreter) elect(c *libraryCall, effect model.Elect) *trace.Value {
	function := c.arg(effect.Function)
	if function.Detail == nil || function.Detail.Closure == nil {
		return nil
	}
	isFirst := m.binary("==", m.locate(c.group(effect.Group), model.ThreadRank, c.node), m.number(0, trace.IntType, c.node), c.node)
	m.branch(isFirst, c.node, func() { m.runClosure(function.Detail.Closure.(*closure), arguments{places: []place{}}) }, func() {})
	if effect.Shares {
		m.emit(trace.Event{Kind: trace.Collective, Site: m.site(c.node), Name: "shfl"})
	}
	return m.unknown(nil, symbolic.Data)
}

// groupClassOf is empty for a group that is one of two.
func groupClassOf(group *trace.Value) string {
	if group == nil || group.Uncast().Op == trace.OpChoice {
		return ""
	}
	return classOf(group)
}

// tileSize returns nil for any other group.
func tileSize(group *trace.Value) *trace.Value {
	if groupClassOf(group) != model.TileGroup || len(group.Type.Args) == 0 {
		return nil
	}
	return group.Type.Args[0].Value
}

// scopeOf returns the threads that a group's barrier holds, or 0 if that is not known.
func scopeOf(group *trace.Value) model.Scope {
	switch groupClassOf(group) {
	case model.BlockGroup:
		return model.Block
	case model.ClusterGroup:
		return model.Cluster
	case model.GridGroup:
		return model.Grid
	case model.CoalescedGroup:
		return model.Warp
	}
	if size, known := tileSize(group).Int(); known && size <= model.WarpSize {
		return model.Warp
	}
	return 0
}

// geometry computes with the built-in variables, at one place of the code.
type geometry struct {
	m *interpreter
	n *syntax.Node
}

func (m *interpreter) locate(group *trace.Value, quantity model.Quantity, n *syntax.Node) *trace.Value {
	g := geometry{m, n}
	if groupClassOf(group) == model.GridGroup && quantity != model.ThreadRank {
		m.trace.UsesGridSize = true
	}
	if v := g.quantity(group, quantity); v != nil {
		return v
	}
	switch quantity {
	case model.ThreadRank, model.TileRank, model.ThreadPlace:
		place := m.unknown(nil, symbolic.Data|symbolic.Scattered)
		if quantity == model.ThreadRank && groupClassOf(group) == model.CoalescedGroup {
			place.Op = trace.OpRank
		}
		return place
	default:
		return m.unknown(nil, symbolic.Data)
	}
}

// quantity returns nil if the value is not known.
func (g geometry) quantity(group *trace.Value, quantity model.Quantity) *trace.Value {
	switch quantity {
	case model.ThreadRank:
		return g.threadRank(group)
	case model.ThreadCount:
		return g.threadCount(group)
	case model.ThreadIndex:
		return g.triple(&trace.ThreadIdx)
	case model.BlockIndex:
		return g.triple(&trace.BlockIdx)
	case model.BlockShape:
		return g.triple(&trace.BlockDim)
	case model.GridShape:
		return g.triple(&trace.GridDim)
	case model.BlockRank:
		return g.rank(&trace.BlockIdx, &trace.GridDim, trace.SizeType)
	case model.BlockCount:
		return g.volume(&trace.GridDim, trace.SizeType)
	case model.TileRank:
		return g.inTiles(g.threadRank(group.Fields().Named(parentField)), "/", group)
	case model.TileCount:
		return g.inTiles(g.threadCount(group.Fields().Named(parentField)), trace.OpCeilDiv, group)
	default:
		return nil
	}
}

func (g geometry) threadRank(group *trace.Value) *trace.Value {
	switch groupClassOf(group) {
	case model.BlockGroup:
		return g.rank(&trace.ThreadIdx, &trace.BlockDim, trace.UnsignedType)
	case model.TileGroup:
		return g.inTiles(g.rank(&trace.ThreadIdx, &trace.BlockDim, trace.UnsignedType), "%", group)
	case model.GridGroup:
		before := g.operate("*", g.rank(&trace.BlockIdx, &trace.GridDim, trace.SizeType), g.volume(&trace.BlockDim, trace.SizeType))
		rank := g.operate("+", before, g.rank(&trace.ThreadIdx, &trace.BlockDim, trace.SizeType))
		// The rules about guards know an index by this form, which is its value in a launch along one axis.
		rank.Poly = trace.GlobalIdx(0)
		return rank
	}
	return nil
}

func (g geometry) threadCount(group *trace.Value) *trace.Value {
	switch groupClassOf(group) {
	case model.BlockGroup:
		return g.volume(&trace.BlockDim, trace.UnsignedType)
	case model.GridGroup:
		return g.operate("*", g.volume(&trace.GridDim, trace.SizeType), g.volume(&trace.BlockDim, trace.SizeType))
	}
	if size := tileSize(group); size != nil {
		return g.m.convert(size, trace.UnsignedType, g.n)
	}
	return nil
}

// inTiles divides a number of threads by a tile's size, if both are known.
func (g geometry) inTiles(threads *trace.Value, op string, tile *trace.Value) *trace.Value {
	if threads == nil || tileSize(tile) == nil {
		return nil
	}
	return g.operate(op, threads, g.threadCount(tile))
}

func (g geometry) operate(op string, left, right *trace.Value) *trace.Value {
	return g.m.operate(op, g.n, left.Type, left, right)
}

// axis returns one component of a built-in variable. The library widens before it multiplies, so this is no Widen.
func (g geometry) axis(variable *[3]symbolic.Poly, axis int, typ *trace.Type) *trace.Value {
	v := &trace.Value{Poly: variable[axis], Type: trace.UnsignedType, Site: g.m.site(g.n)}
	if typ == v.Type {
		return v
	}
	return &trace.Value{Poly: v.Poly, Type: typ, Op: trace.OpCast, Args: []*trace.Value{v}, Site: v.Site}
}

func (g geometry) triple(variable *[3]symbolic.Poly) *trace.Value {
	axes := make([]*trace.Value, len(trace.Axes))
	for axis := range axes {
		axes[axis] = g.axis(variable, axis, trace.UnsignedType)
	}
	return g.m.construct(trace.Dim3Type, axes, g.n)
}

// rank is x + (y + z*shape.y)*shape.x.
func (g geometry) rank(index, shape *[3]symbolic.Poly, typ *trace.Type) *trace.Value {
	rank := g.axis(index, 2, typ)
	for axis := 1; axis >= 0; axis-- {
		rank = g.operate("+", g.axis(index, axis, typ), g.operate("*", rank, g.axis(shape, axis, typ)))
	}
	return rank
}

func (g geometry) volume(shape *[3]symbolic.Poly, typ *trace.Type) *trace.Value {
	return g.operate("*", g.operate("*", g.axis(shape, 0, typ), g.axis(shape, 1, typ)), g.axis(shape, 2, typ))
}
