package torch

import (
	"fmt"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var nonContiguousTensor = &rules.Rule{
	ID: "non-contiguous-tensor", Summary: "A kernel is given a tensor's raw pointer, and nothing makes sure that its elements are dense",
	Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *rules.Pass) {
		if p.Trace.Device || len(p.Trace.Of(trace.Launch)) == 0 || !program.TakesTensors(p.Reader, p.Symbol) {
			return
		}
		var exposed []rawTensor
		var checked, copiedAside []*syntax.Node
		for i, param := range p.Trace.Tree.Params {
			if !isTensor(param) {
				continue
			}
			switch layoutOf(p.Reader, p.Symbol, i, nil, 0) {
			case heeded:
				checked = append(checked, param)
			case copied:
				if tensor, ok := indexedByKernel(p, param); ok {
					reportCopied(p, tensor)
				} else {
					checked, copiedAside = append(checked, param), append(copiedAside, param)
				}
			case unchecked:
				if tensor, ok := indexedByKernel(p, param); ok {
					exposed = append(exposed, tensor)
				}
			case inDoubt:
			}
		}
		checkLocalTensors(p, copiedAside)
		if len(exposed) > 0 {
			reportExposed(p, exposed, checked)
		}
	},
}

// rawTensor is a tensor parameter whose pointer a kernel indexes.
type rawTensor struct {
	name    string
	pointer trace.Site
	launch  *trace.Event
	// isInput is set if the kernel only reads it. The others are mostly made for the call, and so are dense.
	isInput bool
}

func reportCopied(p *rules.Pass, tensor rawTensor) {
	finding := p.Report(tensor.pointer, "%s indexes the raw pointer of %s, which %s() leaves as it is: "+
		"use the tensor that it returns, or for a slice or a transpose the kernel gets the wrong elements",
		rules.LaunchName(tensor.launch), rules.Quote(tensor.name), model.DenseCopyMethod)
	uses := usesOf(p.Trace.Tree, tensor.name)
	if i := slices.IndexFunc(uses, isCopiedAside); i >= 0 {
		finding.Related(p.Trace.Site(uses[i].Outer().Parent.Parent), "The dense copy is made here")
	}
}

func reportExposed(p *rules.Pass, exposed []rawTensor, checked []*syntax.Node) {
	inputs := slices.DeleteFunc(slices.Clone(exposed), func(tensor rawTensor) bool { return !tensor.isInput })
	if len(inputs) > 0 {
		exposed = inputs
	}
	first, evidence := exposed[0], ""
	var sibling *decls.Symbol
	if len(checked) > 0 {
		evidence = ", as is done for " + rules.Quote(checked[0].Text)
	} else if sibling = checkingSibling(p); sibling != nil {
		evidence = ", as " + rules.Quote(sibling.Name) + " does for its own"
	}
	isSavedByForward := model.LooksLikeBackward(p.Symbol.Name) && !model.LooksLikeBackward(first.name)
	finding := p.Report(first.pointer, "%s indexes the raw pointer of %s, but nothing checks that the tensor is contiguous%s: "+
		"for a slice or a transpose it uses the wrong elements", rules.LaunchName(first.launch), rules.Quote(first.name), evidence).
		HintIf(len(checked) < len(exposed) || isSavedByForward).StrictIf(evidence == "" || len(inputs) == 0)
	if len(checked) > 0 {
		finding.Related(p.Trace.Site(checked[0]), "The layout of this one is seen to")
	} else if sibling != nil {
		finding.RelatedAt(rules.NameOf(sibling), "This sees to the layout of its tensors")
	}
	var checks []string
	for _, tensor := range exposed {
		finding.Related(tensor.pointer, "%s is not checked either", rules.Quote(tensor.name))
		checks = append(checks, fmt.Sprintf(model.ContiguityCheck.Code, tensor.name))
	}
	if p.WithFixes {
		finding.Offer("Check for contiguity", atStart(p, p.Trace, model.ContiguityCheck, strings.Join(checks, "\n"))...)
	}
}

// checkingSibling returns an operator of the file that sees to the layout of its tensors, if a third of them do.
func checkingSibling(p *rules.Pass) (sibling *decls.Symbol) {
	lead := 0
	for _, function := range p.Symbol.File.Symbols {
		switch {
		case !program.IsOperator(p.Reader, function):
		case !program.MentionsWithHelpers(p.Reader, function, model.HeedsLayout):
			lead--
		case function != p.Symbol:
			if lead += 2; sibling == nil {
				sibling = function
			}
		}
	}
	if lead < 0 {
		return nil
	}
	return sibling
}

// indexedByKernel finds a launch that is given a tensor's pointer, directly or through a variable, and goes past its first element.
func indexedByKernel(p *rules.Pass, param *syntax.Node) (rawTensor, bool) {
	for _, use := range usesOf(p.Trace.Tree, param.Text) {
		pointer, method := methodCalledOn(use)
		if pointer == nil || !givesRawPointer(p.Reader, p.Symbol, method) {
			continue
		}
		holder := pointer.Parent
		for holder.Is(syntax.Cast) || holder.Is(syntax.Paren) {
			holder = holder.Parent
		}
		isPointer := func(arg *syntax.Node) bool {
			return arg.Uncast() == pointer || holder.Is(syntax.Var) && arg.Uncast().IsOp(syntax.Name, holder.Text)
		}
		for launch := range p.Own(trace.Launch) {
			position, kernel := slices.IndexFunc(launch.Config.WrittenArgs, isPointer), launch.Config.Kernel
			if position < 0 || kernel == nil {
				continue
			}
			if tree := p.Reader.Tree(kernel); position < len(tree.Params) && isIndexed(tree, tree.Params[position]) {
				return rawTensor{param.Text, p.Trace.Site(pointer), launch, isOnlyRead(tree, tree.Params[position])}, true
			}
		}
	}
	return rawTensor{}, false
}

func isIndexed(kernel *syntax.Tree, pointer *syntax.Node) bool {
	return slices.ContainsFunc(usesOf(kernel, pointer.Text), func(use *syntax.Node) bool {
		user := use.Parent
		return user.Is(syntax.Index) && user.Kids[0] == use && !user.Kids[1].Is(syntax.Number) ||
			user.IsOp(syntax.Binary, "+") || user.IsOp(syntax.Assign, "+=")
	})
}

func isOnlyRead(kernel *syntax.Tree, pointer *syntax.Node) bool {
	return pointer.Type.Flags&syntax.Const != 0 || !slices.ContainsFunc(usesOf(kernel, pointer.Text), func(use *syntax.Node) bool {
		element := use.Parent
		user := element.Parent
		mayChangeIt := user.Is(syntax.Assign) && user.Kids[0] == element || user.Is(syntax.Unary) || user.Is(syntax.Postfix) || user.Is(syntax.Field)
		return !element.Is(syntax.Index) || mayChangeIt
	})
}
