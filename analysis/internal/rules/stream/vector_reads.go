package stream

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkVectorReads finds the host's read of one of Thrust's vectors, which is a copy on the default stream, straight after a launch on another.
func checkVectorReads(p *rules.Pass) {
	if !p.Symbol.Is(syntax.Launches) || !slices.ContainsFunc(p.Symbol.Refs, model.NamesThrustVector) {
		return
	}
	for _, launch := range ownWork.Of(p) {
		if launch.Kind != trace.Launch || launch.choice != named || !launch.Site.IsOwn() {
			continue
		}
		read, vector := nextVectorRead(p, launch)
		if read == nil {
			continue
		}
		if order := weakestOrder(p, launch); order != sameStream {
			p.Report(p.Trace.Site(read), "Thrust reads %s on the default stream, but the work %s uses %s: it is not ordered with that work unless the stream is a blocking one",
				rules.Quote(vector), rules.OnLine, rules.Shown(launch.stream)).Related(launch.Site, "This is ordered on the stream").
				HintIf(order == blocking || isSetting(launch.stream) || mayWellBeDefault(p, launch.stream)).StrictIf(order == blocking)
			return
		}
	}
}

// nextVectorRead returns a read, in the next statements, of a vector that a launch may write, if nothing before it can have waited.
func nextVectorRead(p *rules.Pass, launch work) (read *syntax.Node, vector string) {
	const nearby = 4
	statement := launch.Site.Node.Statement()
	for range nearby {
		if statement = rules.NextStatement(statement); statement == nil || mayWaitIn(p, launch, statement) {
			break
		}
		for n := range statement.All() {
			if n.Is(syntax.Name) && isReadOnHost(n) && slices.Contains(launch.buffers(), n.Text) {
				if _, class := libraryClassOf(p.Reader, p.Trace.Site(n)); model.NamesThrustVector(class) {
					return n, n.Text
				}
			}
		}
	}
	return nil, ""
}

func mayWaitIn(p *rules.Pass, launch work, statement *syntax.Node) bool {
	return p.StatementDoes(launch.Event, statement, func(e *trace.Event) bool {
		isUnseenMacro := e.Kind == trace.Call && !e.Followed && syntax.IsMacroStyle(e.Name)
		return orders(e) || isUnseenMacro || e.Kind == trace.Call && e.RunsAlgorithm()
	})
}

// isReadOnHost recognises the vector in "x = v[i]", "x = v.back()" and "host_vector<T> h = v".
func isReadOnHost(vector *syntax.Node) bool {
	if vector.Enclosing(syntax.Lambda, syntax.Sizeof) != nil {
		return false
	}
	user := vector.Parent
	if isCopied := user.Is(syntax.Var) || user.Is(syntax.List) && user.Parent.Is(syntax.Var); isCopied {
		return vector.Enclosing(syntax.Var).Type.Name == "host_vector"
	}
	takesEnd := user.Is(syntax.Field) && (user.Kids[1].Text == "back" || user.Kids[1].Text == "front")
	return takesEnd || program.Subscripted(user) == vector && program.TakesElement(user)
}
