package stream

import (
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// moveCall returns the edits that put a call on the stream that it is meant for, or nil.
func (o omission) moveCall(p *rules.Pass) []rules.Edit {
	args := o.Site.Node.Args()
	if !p.WithFixes || p.Trace.Device || !o.canName(p) || len(args) != len(o.Args) {
		return nil
	}
	if len(args) == 0 || runsOperation(o.Event) {
		return o.moveOperation()
	}
	stream, last := o.meantText(), o.Site.At(args[len(args)-1])
	switch {
	case o.parameter.Node != nil:
		isNext := slices.Index(o.parameter.Frame.Symbol.Signature().Params, o.parameter.Node) == len(args)
		if isNext && o.hasDefaultValue() && (o.parameter.Node.Type.Name == o.declaredType() || model.Canonical(o.parameter.Node.Type.Name) == model.StreamType && o.isRawStream()) {
			return []rules.Edit{rules.Suffix(last, ", "+stream)}
		}
	case !o.isRawStream():
	case o.choice == spelledDefault:
		if o.Kind == trace.API && o.stream.IsOwn() {
			return []rules.Edit{rules.Replace(o.stream, stream)}
		}
	case o.Kind == trace.API:
		return o.moveRuntimeCall(p, last)
	case !o.RunsAlgorithm(): // where a library's method takes its stream is not known
	case o.completes:
		return o.moveAlgorithm(p)
	case !strings.Contains(o.Site.Node.Callee().Scope, "RadixSort"): // a range of bits comes before its stream
		return []rules.Edit{rules.Suffix(last, ", "+stream)}
	}
	return nil
}

// moveOperation gives the stream to an operation that has been initialised. With arguments, its place depends on the class.
func (o omission) moveOperation() []rules.Edit {
	call, isBare := strings.CutSuffix(o.Site.Text(), "()")
	if !isBare || !runsOperation(o.Event) || !o.isRawStream() {
		return nil
	}
	return []rules.Edit{rules.Replace(o.Site, call+"("+o.meantText()+")")}
}

func (o omission) declaredType() string {
	variable := o.meant.Node
	if !variable.Is(syntax.Var) {
		variable = program.Declaration(o.meant)
	}
	if variable == nil || variable.Type == nil {
		return ""
	}
	return variable.Type.Name
}

// isRawStream reports whether the stream is seen to convert to the toolkit's type.
func (o omission) isRawStream() bool {
	return model.Canonical(o.declaredType()) == model.StreamType || o.beside != nil && (o.beside.Kind == trace.Launch || o.beside.Family == model.Runtime)
}

// moveRuntimeCall changes to the asynchronous form. The host then waits for a copy from or to its own memory, as it did before.
func (o omission) moveRuntimeCall(p *rules.Pass, last trace.Site) []rules.Edit {
	stream, callee := o.meantText(), o.Site.At(o.Site.Node.Kids[0])
	form := o.Name
	if o.Effect.Stream == 0 {
		form += "Async"
	}
	missing := int(model.Lookup(form).Stream) - 1 - len(o.Args)
	var defaults []string
	if o.Effect.Symbol != 0 && missing > 0 {
		direction := model.Direction{ToDevice: o.Effect.Pointer == 0, FromDevice: o.Effect.Pointer != 0}
		defaults = []string{"0", direction.Name()}[max(0, 2-missing):]
	}
	if missing != len(defaults) || callee.Text() != o.Name {
		return nil
	}
	edits := []rules.Edit{rules.Suffix(last, ", "+strings.Join(append(defaults, stream), ", "))}
	if form == o.Name {
		return edits
	}
	edits = append(edits, rules.Replace(callee, form))
	if direction, known := directionOf(o.Event); !o.Does(model.Copies) || known && direction.FromDevice && direction.ToDevice {
		return edits
	}
	statement := o.Site.At(o.Site.Node.Statement())
	wait, needs, ok := p.CheckedStatement(statement.Node, "cudaStreamSynchronize("+stream+")")
	if !ok || !statement.Node.Is(syntax.Expression) || !statement.Node.Parent.Is(syntax.Block) || p.Trace.InCapture(o.Event) {
		return nil
	}
	return slices.Concat(edits, []rules.Edit{rules.OnStatement(statement, diag.InsertAfter, wait)}, needs)
}

// moveAlgorithm gives one of Thrust's algorithms a policy, in a function that has one already and so has its header.
func (o omission) moveAlgorithm(p *rules.Pass) []rules.Edit {
	first := o.Site.At(o.Site.Node.Args()[0])
	policy := fmt.Sprintf(model.PolicyOnStream, o.meantText())
	isPolicy := first.Node.Is(syntax.Name) && model.PolicyNamed(first.Node.Scope, first.Node.Text) == model.OnDevice
	switch {
	case isPolicy:
		return []rules.Edit{rules.Replace(first, policy)}
	case !strings.Contains(p.Symbol.Text, policy):
		return nil
	case strings.Contains(o.Name, "copy") || !isDeviceRange(p.Reader, first, 0): // a policy would take a range on the host for one on the device
		return nil
	}
	return []rules.Edit{rules.Prepend(first, policy+", ")}
}
