package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Loan is a variable that holds a pointer or a handle.
type Loan struct {
	Name string
	// IsTable is set if its elements hold them.
	IsTable bool
	// Field is set if it is a struct, and names the field that holds them.
	Field string
	// IsHandle is set for a stream or the like, which code out of sight is given to work with and not to own.
	IsHandle bool
	// IsContainer is set if it points to a container, which whoever gets the contents cannot delete.
	IsContainer bool
	// HasOwner is set for a member of a class that is seen to release its other members itself.
	// Then a getter, a struct of arguments or a move to the same member does not hand it on.
	HasOwner bool
	// Maker is the project's own function that is given its address to fill.
	Maker string
}

func (l Loan) named(name string) Loan {
	l.Name = name
	return l
}

// mostBodies bounds the functions that are read for one question.
const mostBodies = 24

// OnlyBorrows reports whether a function neither releases nor keeps a pointer or handle, itself or through its callees.
// It reads the text, and so also covers calls that no trace follows. A callee that cannot be read is judged by its name.
func OnlyBorrows(r *decls.Reader, function *decls.Symbol, loan Loan) bool {
	return decls.SummaryFor[bool](function, decls.BorrowsMemo, loan).Get(r, func(r *decls.Reader) bool {
		return borrower{reader: r, function: function, loan: loan, budget: new(mostBodies)}.borrows(loan.Name)
	})
}

// HandOvers returns the uses of a local variable that may release or keep what it holds. complete is false if some use is not understood.
func HandOvers(r *decls.Reader, mentions *NameIndex, variable *syntax.Node, loan Loan) (uses []*syntax.Node, complete bool) {
	b := borrower{reader: r, function: mentions.function, mentions: mentions, loan: loan}
	for _, n := range mentions.Of(variable) {
		if b.budget = new(mostBodies); !b.isHarmlessUse(n) {
			uses = append(uses, n)
		}
	}
	return uses, mentions.AreAllParsed(variable)
}

// borrower follows a loan through one function.
type borrower struct {
	reader   *decls.Reader
	function *decls.Symbol
	// mentions is the function's index, if it has one.
	mentions *NameIndex
	loan     Loan
	// underWay is the name whose every mention in the function is being judged, with the loan that it holds.
	underWay Loan
	// budget counts the bodies that may still be read.
	budget *int
	// isTrusted is set in a function that its name and its call show to be a mere user. There only a visible hand-over counts.
	isTrusted bool
	// isResultIdle is set if, besides, its result goes nowhere. Then nothing that lives only as long as the call can keep the loan.
	isResultIdle bool
}

// borrows judges all that the function does with a name.
func (b borrower) borrows(name string) bool {
	if *b.budget--; *b.budget < 0 {
		return b.isTrusted
	}
	tree := b.reader.Tree(b.function)
	if tree.Problem != "" || tree.Body == nil {
		return false
	}
	if b.loan.HasOwner && MovesObject(b.function) {
		return !slices.ContainsFunc(b.function.Refs, model.LooksLikeRelease)
	}
	b.underWay = b.loan.named(name)
	parsed := 0
	for n := range tree.Body.All() {
		for _, capture := range Captures(b.function, n) {
			if capture == name {
				parsed++
			}
		}
		if n.Text != name || n.Kind != syntax.Name && n.Kind != syntax.Var {
			continue
		}
		if parsed++; n.Kind == syntax.Name && !b.isHarmlessUse(n) {
			return false
		}
	}
	// A mention that the tree lacks is in a list of captures or initialisers, or in code that is not understood.
	withoutTargets := strings.ReplaceAll(strings.ReplaceAll(b.function.Head()[tree.ParamsEnd:], name+"(", "("), name+"{", "{")
	return b.isTrusted || syntax.NamesExactly(withoutTargets+" "+b.function.Text[b.function.BodyAt:], name, parsed)
}

// borrowsAs judges what becomes of the loan under the name of a local variable.
func (b borrower) borrowsAs(variable *syntax.Node) bool {
	if b.mentions == nil {
		// The mentions of a namesake, as in "float* sums = owner->sums", are among those being judged.
		return b.underWay == b.loan.named(variable.Text) || b.borrows(variable.Text)
	}
	if *b.budget--; *b.budget < 0 {
		return false
	}
	return b.mentions.AreAllParsed(variable) && !slices.ContainsFunc(b.mentions.Of(variable), func(n *syntax.Node) bool { return !b.isHarmlessUse(n) })
}

// MovesObject recognises a constructor or an assignment that takes over another object of its class.
func MovesObject(function *decls.Symbol) bool {
	return function.Owner != "" && strings.Contains(function.Head(), "&&") && slices.ContainsFunc(function.Signature().Params, func(param *syntax.Node) bool {
		return param.Type != nil && param.Type.Name == function.Owner && param.Type.Reference
	})
}

// declarationOf returns the parameter or local variable that a name in the function stands for, or nil.
func (b borrower) declarationOf(name *syntax.Node) *syntax.Node {
	return Declaration(trace.Site{Node: name, Frame: &trace.Frame{Tree: b.reader.Tree(b.function)}})
}

func (b borrower) localNamed(name *syntax.Node) *syntax.Node {
	if variable := b.declarationOf(name); !IsParam(variable) {
		return variable
	}
	return nil
}

func isStaticVariable(variable *syntax.Node) bool { return variable.Type.Flags&syntax.Static != 0 }
