// Package style decides how a fix should check a status, so that it reads like the code around it and compiles there.
package style

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/source"
)

// Preferences are the user's wishes.
type Preferences struct {
	Checker               string
	Throw, Exit, NewFiles bool
}

// Choice is a checker to use at one place.
type Choice struct {
	Name string
	// Extra are the arguments that follow the status, with their commas.
	Extra string
	// NeedsBraces is set if a use with its semicolon is not one statement, and so would break an if with an else.
	NeedsBraces bool
	// Declarations must be added at the file's prologue.
	Declarations []string

	bare bool
}

// Wrap returns a use of the checker on a call.
func (c Choice) Wrap(call string) string { return c.Name + "(" + call + c.Extra + ")" }

// Statement returns a use of a checker that reads the last error itself.
func (c Choice) Statement(note string) string {
	if c.bare {
		return c.Name + ";"
	}
	return c.Name + "(" + strings.Replace(c.Extra, notePlaceholder, `"`+note+`"`, 1) + ");"
}

const notePlaceholder = "@"

// candidate is a checker that a file can see.
type candidate struct {
	*flow.Checker
	// uses counts the file's declarations that use it.
	uses int
}

// Place is where a check is wanted.
type Place struct {
	Reader *facts.Reader
	Trace  *flow.Trace
	// Node is in the traced function's own text.
	Node *syntax.Node
	Preferences
}

func (p Place) file() *facts.File { return p.Trace.Function.File }

var checkerHeaders = func() map[string]bool {
	headers := map[string]bool{}
	for _, external := range cudaapi.ExternalCheckers {
		headers[external.Header] = true
	}
	return headers
}()

// candidates lists the checkers that a file can see, those that it uses most first.
func candidates(r *facts.Reader, file *facts.File) []candidate {
	return file.Style.Get(r, func(r *facts.Reader) any {
		scope := r.Scope(file)
		files := scope.Files()
		if includers := scope.Includers(1); len(includers) > 0 {
			files = slices.Concat(files, r.Scope(includers[0]).Files())
		}
		var names []string
		for _, visible := range files {
			names = append(names, checkerNames(r, visible)...)
		}
		included := map[string]bool{}
		for _, visible := range scope.Files() {
			for _, include := range visible.Outline.Includes {
				if checkerHeaders[include.Name] {
					included[include.Name] = true
				}
			}
		}
		for name, external := range cudaapi.ExternalCheckers {
			if r.UsesIn(file, name) > 0 || included[external.Header] {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		var list []candidate
		for _, name := range slices.Compact(names) {
			for _, checker := range flow.CheckersNamed(r, scope, name) {
				list = append(list, candidate{checker, r.UsesIn(file, name)})
			}
		}
		slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(b.rank(), a.rank()) })
		return list
	}).([]candidate)
}

// checkerNames lists what may be a checker by its head alone, so that editing other functions changes nothing here.
func checkerNames(r *facts.Reader, file *facts.File) []string {
	return file.CheckerNames.Get(r, func(*facts.Reader) (names []string) {
		for _, s := range file.Symbols {
			if s.Kind == syntax.Macro && len(s.Refs) > 0 ||
				(s.Kind == syntax.Function || s.Kind == syntax.Prototype) &&
					(flow.MentionsStatus(s.Head()[min(s.ParamsAt, s.BodyAt):]) || cudaapi.LooksLikeCheck(s.Name)) {
				names = append(names, s.Name)
			}
		}
		return names
	})
}

func (c candidate) isMacro() bool { return c.Symbol == nil || c.Symbol.Kind == syntax.Macro }

func (c candidate) rank() int {
	rank := c.uses * 4
	if c.Reaction >= cudaapi.Throws {
		rank += 2
	}
	if c.isMacro() {
		rank++
	} else if c.Params > 1 {
		// It is most likely there to serve a macro, whose own use of it should not count.
		rank = min(rank, max(0, c.uses-1)*4)
	}
	return rank
}

func includesAny(scope *facts.Scope, headers ...string) bool {
	return slices.ContainsFunc(scope.Files(), func(f *facts.File) bool {
		return slices.ContainsFunc(f.Outline.Includes, func(i syntax.Include) bool { return slices.Contains(headers, i.Name) })
	})
}

func (p Place) ordered() []candidate {
	list := candidates(p.Reader, p.file())
	if i := slices.IndexFunc(list, func(c candidate) bool { return c.Name == p.Checker }); i > 0 {
		return slices.Concat(list[i:i+1], list[:i], list[i+1:])
	}
	return list
}

// ForStatus returns the checker for a call of a family, adding an include or a definition if it must.
// call is the text that it will wrap.
func (p Place) ForStatus(family cudaapi.Family, call string) (Choice, bool) {
	if choice, ok := p.visibleForStatus(family, call); ok {
		return choice, true
	}
	if p.Trace.Device || p.inDeviceLambda() {
		return Choice{}, false
	}
	if choice, ok := p.fromAnotherHeader(family, call); ok {
		return choice, true
	}
	return p.define(family)
}

func (p Place) visibleForStatus(family cudaapi.Family, call string) (Choice, bool) {
	list := p.ordered()
	if p.Checker != "" && family == cudaapi.Runtime && len(p.Reader.Everywhere(p.Checker)) == 0 && !p.Trace.Device {
		return Choice{Name: p.Checker, NeedsBraces: true}, true // it comes from outside the project
	}
	for _, c := range list {
		sameName := func(other candidate) bool { return other.Name == c.Name && other.isMacro() && other.Family != c.Family }
		takesFamily := c.Family == family && !slices.ContainsFunc(list, sameName) || c.TakesStatus() && p.usesWith(c.Name, family)
		if choice, ok := p.accept(c, call); ok && takesFamily {
			return choice, true
		}
	}
	// A checker whose definition is not in the project, but which this function uses in just this way.
	for _, e := range p.Trace.Of(flow.Call) {
		if len(e.Candidates) == 0 && len(e.Args) == 1 && e.Args[0].Status != nil && e.Args[0].Status.Family == family &&
			e.Site.IsOwn() && e.Site.Node.Parent.Is(syntax.Expression) && e.Site.Node.Kids[0].Is(syntax.Name) && p.sameBody(e.Site.Node) {
			return Choice{Name: e.Site.At(e.Site.Node.Kids[0]).Text(), NeedsBraces: true}, true
		}
	}
	return Choice{}, false
}

// ForLastError returns a checker that reads the last error itself, if that is the file's habit or all that it has.
func (p Place) ForLastError() (Choice, bool) {
	for _, c := range p.ordered() {
		if c.TakesStatus() || c.Waits || c.RereadsLastError {
			continue
		}
		if choice, ok := p.accept(c, ""); ok {
			_, hasOther := p.visibleForStatus(cudaapi.Runtime, "")
			return choice, c.uses > 0 && p.Checker == "" || c.Name == p.Checker || !hasOther
		}
	}
	return Choice{}, false
}

func (p Place) sameBody(other *syntax.Node) bool {
	return other.Enclosing(syntax.Lambda) == p.Node.Enclosing(syntax.Lambda)
}

// usesWith reports whether the same body already uses a checker, with a family unless that is NoFamily.
func (p Place) usesWith(name string, family cudaapi.Family) bool {
	return slices.ContainsFunc(p.Trace.Of(flow.Check), func(e *flow.Event) bool {
		return e.Name == name && e.Site.IsOwn() && p.sameBody(e.Site.Node) &&
			(family == cudaapi.NoFamily || len(e.Args) > 0 && e.Args[0].Status != nil && e.Args[0].Status.Family == family)
	})
}

func (p Place) inDeviceLambda() bool {
	return p.Node.Enclosing(syntax.Lambda).IsOp(syntax.Lambda, "device")
}

// MustNotThrow reports whether an exception that leaves a function ends the program.
func MustNotThrow(function *facts.Symbol) bool {
	return function.Is(syntax.Noexcept) || function.Is(syntax.Destructor) && !function.Is(syntax.MayThrow)
}

func (p Place) accept(c candidate, call string) (Choice, bool) {
	if !p.canStand(c.Checker, call) || c.Symbol != nil && !p.isDeclaredHere(c) {
		return Choice{}, false
	}
	choice, ok := p.spell(c.Checker)
	if c.uses == 0 && c.Symbol != nil {
		choice.Declarations = p.standardIncludes(c.Symbol, nil)
	}
	return choice, ok
}

// canStand reports whether a checker is sound, and legal at this place.
func (p Place) canStand(c *flow.Checker, call string) bool {
	usedHere := p.usesWith(c.Name, cudaapi.NoFamily)
	switch {
	case c.Reaction == cudaapi.Drops || c.Evaluations > 1 || c.NeedsContext || c.StatusParam > 0,
		c.Waits && c.TakesStatus() && !usedHere,
		c.Reaction == cudaapi.Throws && (MustNotThrow(p.Trace.Function) || p.file().Kind == source.C),
		slices.ContainsFunc(c.Declares, func(name string) bool { return syntax.HasName(call, name) }),
		c.Jump != nil && !p.canJump(c, usedHere):
		return false
	case p.Trace.Device:
		return usedHere || c.Symbol != nil && c.Symbol.Is(syntax.Device)
	}
	return c.Symbol == nil || !c.Symbol.Is(syntax.Device) || c.Symbol.Is(syntax.Host)
}

func (p Place) canJump(c *flow.Checker, usedHere bool) bool {
	result := p.Trace.Tree.Result
	switch {
	case c.Jump.Goto:
		return false // it may cross an initialisation
	case usedHere:
		return true
	case p.Node.Enclosing(syntax.Lambda) != nil:
		return false
	case result == nil || result.Name == "void" && result.Pointers == 0:
		return !c.Jump.HasValue && (result != nil || p.Trace.Function.Is(syntax.Constructor|syntax.Destructor))
	case !c.Jump.HasValue || result.Pointers > 0:
		return false
	}
	if c.Jump.Status && cudaapi.FamilyOfType(result.Name) == c.Family {
		return true
	}
	return p.Trace.Function.Name == "main" && !c.Jump.Zero
}

// isDeclaredHere reports whether a checker is known by the time the compiler reaches this function.
func (p Place) isDeclaredHere(c candidate) bool {
	file, function, symbol := p.file(), p.Trace.Function, c.Symbol
	scope := p.Reader.Scope(file)
	if symbol == function || slices.Contains(flow.Reachable(p.Reader, symbol), function) ||
		slices.Contains(file.Outline.Undefined, c.Name) ||
		symbol.Kind == syntax.Function && (symbol.Owner != "" && symbol.Owner != function.Owner ||
			symbol.Namespace != "" && symbol.Namespace != function.Namespace) {
		return false
	}
	declarations := scope.Lookup(c.Name)
	if !c.isMacro() && slices.ContainsFunc(declarations, func(d *facts.Symbol) bool { return d.Is(syntax.FunctionLike) }) {
		return false // a macro of the same name hides it
	}
	return slices.ContainsFunc(declarations, func(d *facts.Symbol) bool {
		offset, own := scope.Entry(d.File)
		if d.File == file {
			offset = d.Offset
		}
		if !own {
			return c.uses > 0 || p.everyIncluderDeclares(d)
		}
		if d.File != file && len(declarations) == 1 && c.uses == 0 && !isUnconditional(d.File, d.Offset, -1, c.Name) {
			return false
		}
		return offset < function.Offset && (len(declarations) > 1 || isUnconditional(file, offset, function.Offset, c.Name))
	})
}

// isUnconditional reports whether every conditional around an offset also holds use, or only asks for CUDA itself.
func isUnconditional(file *facts.File, offset, use int, name string) bool {
	return !slices.ContainsFunc(file.Outline.Branches, func(b syntax.Branch) bool {
		holds := func(at int) bool { return b.Span.Start <= at && at < b.Span.End }
		if !holds(offset) || holds(use) {
			return false
		}
		harmless := syntax.HasName(b.Condition, name) || strings.Contains(b.Condition, "__DRIVER_TYPES_H__") ||
			strings.Contains(b.Condition, "__CUDA_RUNTIME_H__")
		bringsCUDA := func(i syntax.Include) bool {
			return holds(i.Offset) && i.Offset != offset && strings.HasPrefix(i.Name, "cuda_runtime")
		}
		return !harmless && (name == "" || !slices.ContainsFunc(file.Outline.Includes, bringsCUDA))
	})
}

func (p Place) everyIncluderDeclares(declaration *facts.Symbol) bool {
	const most = 12
	includers := p.Reader.Scope(p.file()).Includers(most + 1)
	return len(includers) <= most && !slices.ContainsFunc(includers, func(includer *facts.File) bool {
		scope := p.Reader.Scope(includer)
		declared, sees := scope.Entry(declaration.File)
		if declaration.File == includer {
			declared = declaration.Offset
		}
		included, _ := scope.Entry(p.file())
		return !sees || declared >= included || !isUnconditional(includer, declared, included, declaration.Name)
	})
}

// spell works out a checker's other arguments.
func (p Place) spell(c *flow.Checker) (Choice, bool) {
	choice := Choice{Name: c.Name}
	if c.Symbol == nil {
		if !c.TakesStatus() && c.Params == 1 {
			choice.Extra = notePlaceholder
		}
		return choice, true
	}
	tree := p.Reader.Tree(c.Symbol)
	if c.Symbol.Kind == syntax.Macro {
		statements := tree.Body.Kids
		if slices.ContainsFunc(statements, func(n *syntax.Node) bool { return n.Kind == syntax.Decls }) {
			return choice, false // a second use would declare the variable again
		}
		choice.bare = !c.Symbol.Is(syntax.FunctionLike)
		choice.NeedsBraces = len(statements) != 1 || strings.HasSuffix(strings.TrimSpace(c.Symbol.Text), ";") ||
			statements[0].Kind != syntax.DoWhile && statements[0].Kind != syntax.Expression
	}
	var args []string
	for i, param := range tree.Params[:min(c.Params, len(tree.Params))] {
		name := strings.ToLower(param.Text)
		switch {
		case i == c.StatusParam:
			args = append(args, "")
		case strings.Contains(name, "file"):
			args = append(args, "__FILE__")
		case strings.Contains(name, "line"):
			args = append(args, "__LINE__")
		case !c.TakesStatus() && (strings.Contains(name, "msg") || strings.Contains(name, "mess") || name == "note" ||
			param.Type != nil && param.Type.Name == "char"):
			args = append(args, notePlaceholder)
		default:
			return choice, false
		}
	}
	choice.Extra = strings.Join(args, ", ")
	return choice, true
}

// CanCall reports whether a fix may write a call of a runtime function. A project that builds
// for other vendors too renames each function that it uses, and only those.
func (p Place) CanCall(function string) bool {
	scope := p.Reader.Scope(p.file())
	renames := func(name string) bool {
		return slices.ContainsFunc(scope.Lookup(name), func(s *facts.Symbol) bool {
			return s.Kind == syntax.Macro && !s.Is(syntax.FunctionLike)
		})
	}
	return !renames("cudaMalloc") || renames(function)
}
