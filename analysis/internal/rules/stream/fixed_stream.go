package stream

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

// fixedToDefault returns the declaration of a local variable that gets the default stream, and no other after it, or nil.
func fixedToDefault(name trace.Site) *syntax.Node {
	variable := program.Declaration(name)
	if value := program.InitialValue(variable); value == nil || program.IsParam(variable) || !isDefaultStream(value) {
		return nil
	}
	mayChangeIt := func(n *syntax.Node) bool {
		return (n.Is(syntax.Assign) || n.IsOp(syntax.Unary, "&")) && n.Kids[0].IsOp(syntax.Name, variable.Text)
	}
	if variable.Enclosing(syntax.Block).Any(mayChangeIt) {
		return nil
	}
	return variable
}

// checkFixedStream finds a function that puts all its work on such a variable, though its handle or its tensors have a stream.
func checkFixedStream(p *rules.Pass) {
	all := ownWork.Of(p)
	i := slices.IndexFunc(all, func(w work) bool {
		return w.choice == spelledDefault && w.stream.IsOwn() && !w.Does(model.RecordsEvent) && !w.Does(model.FollowsEvent) && fixedToDefault(w.stream) != nil
	})
	if i < 0 || slices.ContainsFunc(all, func(w work) bool { return w.choice == named }) || tiesStreams(p.Trace) || followsWait(p, all[i]) {
		return
	}
	first, variable := all[i], fixedToDefault(all[i].stream)
	if isNamedSo := namesDefaultStream(variable.Text) || strings.Contains(variable.Text, "null"); isNamedSo {
		return
	}
	report := func(meant string) *rules.Finding {
		return p.Report(p.Trace.Site(variable), "%s is always the default stream, so the work %s is not ordered with that on %s",
			rules.Quote(variable.Text), rules.OnLine, meant).Related(first.Site.Own(), "This is put on it").HintIf(isAccessoryOnDefaultStream.Of(p))
	}
	if program.UsesTensors(p.Reader) && program.TakesTensors(p.Reader, p.Symbol) {
		report("PyTorch's current one").HintIf(program.Mentions(p.Reader, p.Symbol, model.GivesCurrentStream))
	} else if carrier := carrierOfStream(p); carrier != nil {
		report("the stream of "+rules.Quote(carrier.Text)).Related(p.Trace.Site(carrier), "This has a stream")
	} else if sibling, found := siblingOnTensors(p); found {
		report(rules.Quote(sibling.text)+", which "+rules.Quote(sibling.function.Name)+" uses for its tensors").
			RelatedAt(rules.NameOf(sibling.function), "This uses the stream")
	}
}

// siblingOnTensors returns a function nearby that takes a framework's tensors, as this one does, and asks for the stream to work on.
func siblingOnTensors(p *rules.Pass) (user, bool) {
	takesTensor := func(function *decls.Symbol) bool {
		return slices.ContainsFunc(function.Signature().Params, func(param *syntax.Node) bool { return param.Type != nil && model.NamesTensor(param.Type.Name) })
	}
	if !takesTensor(p.Symbol) {
		return user{}, false
	}
	for _, file := range nearbyFiles(p) {
		for _, other := range usersIn(p.Reader, file) {
			if other.isGetter && takesTensor(other.function) {
				return other, true
			}
		}
	}
	return user{}, false
}
