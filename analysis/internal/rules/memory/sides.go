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

// declaredContainer is a local variable, a parameter or a member whose class says where its elements lie.
type declaredContainer struct {
	name, class string
	space       model.Space
	// declaration is empty for a member.
	declaration trace.Site
}

// containerNamed returns the container of a library that an expression names. Its space is unknown if there is none.
func containerNamed(p *rules.Pass, at trace.Site) (c declaredContainer) {
	c.name, c.declaration = at.Text(), at.At(program.Declaration(at))
	variable := c.declaration.Node
	if variable == nil {
		c.declaration, variable = trace.Site{}, program.OwnMemberNamed(p.Reader, at)
	}
	if variable == nil || variable.Type == nil || variable.Type.Pointers > 0 || len(variable.Type.Dims) > 0 {
		return c
	}
	class := program.Unaliased(p.Reader, at.Frame, variable.Type)
	if c.class = class.Name; c.class == "auto" {
		_, c.class, _ = construction(variable)
	}
	hasOwnAllocator := len(class.Args) > 1
	switch isOfHost := c.class == "vector" && class.Scope == "std" || c.class == "host_vector" && class.Scope == "thrust"; {
	case model.IsDeviceContainer(c.class) && (!hasOwnAllocator || !model.NamesThrustVector(c.class)):
		c.space = model.DeviceMemory
	case isOfHost && !hasOwnAllocator:
		c.space = model.HostVariable
	}
	return c
}

// containerBehind returns the container from which a pointer or an iterator is taken, also through a local variable that keeps it.
func containerBehind(p *rules.Pass, pointer trace.Site) declaredContainer {
	n := program.Buffer(pointer.Node)
	if alias := program.Declaration(pointer.At(n)); isOwnVariable(alias) && isRawPointer(alias) && givesContents(program.InitialValue(alias).Uncast()) && len(usesOfConstant(p, alias)) > 0 {
		pointer = pointer.At(program.InitialValue(alias))
		n = program.Buffer(pointer.Node)
	}
	isTaken := n != pointer.Node.Uncast() && (n.Parent.Is(syntax.Field) || n.Parent.Is(syntax.Index))
	if !isTaken {
		return declaredContainer{}
	}
	return containerNamed(p, pointer.At(n))
}

// spaceNamed returns the side that a pointer's last words name, as in "d_sums" and "rows.host_ptr()".
func spaceNamed(pointer trace.Site) model.Space {
	n := pointer.Node.Uncast()
	for n.IsOp(syntax.Binary, "+") {
		n = n.Kids[0].Uncast()
	}
	for _, part := range []*syntax.Node{n.Callee(), program.Buffer(n), program.Buffer(n).Kid(1)} {
		if space := model.SpaceNamed(part.OrOpaque().Text); space != model.UnknownSpace && part.Is(syntax.Name) {
			return space
		}
	}
	return model.UnknownSpace
}

// deviceLambdas lists the lambdas in a host function that run only on the device.
var deviceLambdas = rules.Fact[[]trace.Site]{Compute: func(p *rules.Pass) (lambdas []trace.Site) {
	body, found := hostBody(p, func() bool {
		return !p.Symbol.Is(syntax.Device) && strings.Contains(p.Symbol.Text[p.Symbol.BodyAt:], "__device__")
	})
	if !found || p.Trace != nil && p.Trace.Device {
		return nil
	}
	end := int32(0)
	for n := range body.Node.All() {
		if n.IsOp(syntax.Lambda, "device") && n.Start >= end && !strings.Contains(p.Symbol.Text[n.Start:n.Kids[0].Start], "__host__") {
			lambdas, end = append(lambdas, body.At(n)), n.End
		}
	}
	return lambdas
}}

// allocatesManaged reports whether one of some functions makes memory that both sides can reach.
func allocatesManaged(p *rules.Pass, functions []*decls.Symbol) bool {
	return slices.ContainsFunc(functions, func(function *decls.Symbol) bool {
		p.Reader.UseCalls(function)
		return slices.ContainsFunc(function.Refs, func(name string) bool { return model.Lookup(name).Space == model.ManagedMemory })
	})
}
