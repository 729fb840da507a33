package rules

import (
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/style"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

func (p *Pass) Place(node *syntax.Node) *style.Place {
	return style.At(p.Reader, p.Trace, node, p.preferences)
}

// Declarations returns the edits that make a checker available.
func Declarations(choice style.Choice) (edits []Edit) {
	for _, d := range choice.Declarations {
		e := Edit{At: Anchor{file: d.File, afterInclude: d.AfterInclude, newPath: d.NewPath}, action: diag.Declare, Text: d.Text}
		if d.NewPath != "" {
			e.action = diag.Create
		}
		edits = append(edits, e)
	}
	return edits
}

// KeepsHandling reports whether a new check after an event does what the code would have done about its failure.
func (p *Pass) KeepsHandling(e *trace.Event, choice style.Choice) bool {
	if choice.Makeshift || e.Kind == trace.API && e.Family != model.Runtime {
		return !choice.Makeshift
	}
	later, isHandled := program.LaterReaction(p.Reader, p.Trace, e)
	isUnseen := choice.Reaction == model.Drops
	endsAnyway := later == model.Exits && choice.Reaction == model.Throws
	return !isHandled || isUnseen || endsAnyway || later == choice.Reaction
}

var directiveLine = regexp.MustCompile(`[\r\n]\s*#`)

// OfferCheck offers to turn a statement into a checked call, keeping the call's own text and dropping the rest of the statement.
func (p *Pass) OfferCheck(finding *Finding, statement trace.Site, call *trace.Event, titleEnd string) {
	// Directives may not stand among a macro's arguments.
	if !p.WithFixes || call.Is(model.MayFailNormally) || directiveLine.MatchString(statement.Text()) {
		return
	}
	place, node := p.Place(statement.Node), call.Site.Node
	if call.Discarded && call.Family == model.Runtime && p.offerCheckAfter(finding, place, statement, call) {
		return
	}
	choice, ok := place.ForStatus(call.Family, call.Site.Text())
	if !ok {
		return
	}
	open, closing, _ := strings.Cut(choice.Wrap("\x00"), "\x00")
	if strings.Contains(call.Site.At(node.Kids[0]).Text(), ",") {
		open, closing = open+"(", ")"+closing // a macro would split the template arguments
	}
	var edits []Edit
	if choice.NeedsBraces && !statement.Node.Parent.Is(syntax.Block) {
		edits = append(edits, OnStatement(statement, diag.InsertAfter, ""))
	}
	whole := statement.Node.Kids[0]
	edits = append(edits, ReplaceSpan(statement, whole.Start, node.Start, open), ReplaceSpan(statement, node.End, whole.End, closing))
	finding.Add(Fix{
		Title: "Check with " + choice.Name + titleEnd, Edits: append(edits, Declarations(choice)...),
		Safe: p.KeepsHandling(call, choice) && (!call.Discarded || !program.Tolerates(p.Trace, p.Reader, call)),
	})
}

// offerCheckAfter follows a call with the file's last-error checker, if that is how the file checks calls.
func (p *Pass) offerCheckAfter(finding *Finding, place *style.Place, statement trace.Site, call *trace.Event) bool {
	choice, ok := place.HabitAfterCalls()
	if !ok {
		return false
	}
	finding.Add(Fix{
		Title: "Check with " + choice.Name, Safe: p.KeepsHandling(call, choice) && !program.Tolerates(p.Trace, p.Reader, call),
		Edits: slices.Concat(p.ForgetOldError(call, statement), []Edit{OnStatement(statement, diag.InsertAfter, choice.Statement(call.Name))}, Declarations(choice)),
	})
	return true
}

// CheckedStatement returns a new statement that makes a runtime call and checks it.
func (p *Pass) CheckedStatement(at *syntax.Node, call string) (statement string, needs []Edit, ok bool) {
	if !p.WithFixes {
		return "", nil, false
	}
	place := p.Place(at)
	name, _, _ := strings.Cut(call, "(")
	choice, ok := place.ForStatus(model.Runtime, call)
	return choice.Wrap(call) + ";", Declarations(choice), ok && place.CanCall(name)
}

// ForgetOldError returns the edit, if one is needed, that keeps a read of the last error after a statement
// from finding a failure that the program let pass. It goes after that failure, so that one serves all who follow.
func (p *Pass) ForgetOldError(e *trace.Event, statement trace.Site) []Edit {
	const forget = "(void)cudaGetLastError(); /* clear any error that was let pass */"
	source, found := program.OldErrorAt(p.Reader, p.Trace, e)
	if !found {
		return nil
	}
	if source != nil {
		earlier := source.Site.Own().Node
		for earlier.Parent != nil && !earlier.Parent.Holds(statement.Node) {
			earlier = earlier.Parent
		}
		if earlier.Parent.Is(syntax.Block) && earlier.End <= statement.Node.Start && !directiveLine.MatchString(statement.At(earlier).Text()) &&
			p.Symbol.File.ConditionsAt(p.Symbol.Offset+int(earlier.Start)) == p.Symbol.File.ConditionsAt(p.Symbol.Offset+int(statement.Node.Start)) &&
			earlier.Enclosing(syntax.Lambda) == statement.Node.Enclosing(syntax.Lambda) && earlier.Parent.Enclosing(syntax.Switch) == nil {
			return []Edit{OnStatement(statement.At(earlier), diag.InsertAfter, forget)}
		}
	}
	return []Edit{OnStatement(statement, diag.InsertBefore, forget)}
}
