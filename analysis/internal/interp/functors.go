package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// FunctorsIn traces the device code that TraceOf passes over, as it names no thread: a functor or a helper, or the device lambdas of a host function.
// Only code that tests something and takes an element is run.
func FunctorsIn(r *decls.Reader, function *decls.Symbol) (traces []*trace.Trace) {
	if function.Kind != syntax.Function {
		return nil
	}
	r.UseBody(function)
	if !mayGuardElements(function.Text[function.BodyAt:]) {
		return nil
	}
	isDevice := IsDevice(r, function)
	if isDevice && IsRelevant(r, function) || !isDevice && !strings.Contains(function.Text, "__device__") && !strings.Contains(function.Text, "_DEVICE") {
		return nil
	}
	tree := r.Tree(function)
	if tree.Problem != "" || tree.Body == nil {
		return nil
	} else if isDevice {
		return []*trace.Trace{traceFunctor(r, function, tree, tree.Params)}
	}
	declared := map[string]*syntax.Node{}
	for _, param := range tree.Params {
		declared[param.Text] = param
	}
	for n := range tree.Body.All() {
		if n.Is(syntax.Var) && n.Type != nil && n.Enclosing(syntax.Lambda).OrOpaque().Text != "device" {
			declared[n.Text] = n
		} else if n.IsOp(syntax.Lambda, "device") && mayGuardElements(function.Text[n.Kids[0].Start:n.End]) {
			params := slices.Concat(n.Kids[1:], capturedBy(n, function.Text[n.Start:n.Kids[0].Start], declared))
			own := &syntax.Tree{Body: n.Kids[0], Params: params, TemplateParams: tree.TemplateParams}
			traces = append(traces, traceFunctor(r, function, own, n.Kids[1:]))
		}
	}
	return traces
}

func mayGuardElements(code string) bool {
	has := func(part string) bool { return strings.Contains(code, part) }
	takesElement := slices.ContainsFunc([]string{"[", "element", "is_valid", "is_null", "(*", "= *", "return *"}, has)
	return takesElement && slices.ContainsFunc([]string{"if (", "if(", "?", "& ", "||", "<="}, has)
}

// capturedBy returns a declaration for each variable that a lambda takes from its function, or makes in its list of captures.
func capturedBy(lambda *syntax.Node, head string, declared map[string]*syntax.Node) (captured []*syntax.Node) {
	list := head[:strings.LastIndexByte(head, ']')+1]
	seen := map[string]bool{}
	for _, param := range lambda.Kids[1:] {
		seen[param.Text] = true
	}
	for n := range lambda.Kids[0].All() {
		if !n.Is(syntax.Name) || seen[n.Text] {
			continue
		}
		seen[n.Text] = true
		if variable := declared[n.Text]; variable != nil && !strings.Contains(list, n.Text+" =") {
			captured = append(captured, variable)
		} else if syntax.HasName(list, n.Text) {
			captured = append(captured, &syntax.Node{Kind: syntax.Var, Text: n.Text, Type: &syntax.Type{Name: "auto"}, Start: n.Start, End: n.End, Parent: lambda})
		}
	}
	return captured
}

// traceFunctor runs a body on the device. Of the parameters that it is called with, the first that is named as an index stands for the thread's.
func traceFunctor(r *decls.Reader, function *decls.Symbol, tree *syntax.Tree, given []*syntax.Node) *trace.Trace {
	m := newInterpreter(r, function, outline)
	m.trace.Device, m.trace.Functor, m.trace.Tree, m.frame.Tree = true, true, tree, tree
	if at := slices.IndexFunc(given, func(param *syntax.Node) bool { return param.Type.Pointers == 0 && model.NamesOwnIndex(param.Text) }); at >= 0 {
		m.ownIndex = given[at]
	}
	return m.run(nil, nil)
}
