package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// pointerCasts lists the casts to a pointer in a function.
var pointerCasts = rules.Fact[[]trace.Site]{Compute: func(p *rules.Pass) (casts []trace.Site) {
	body := p.BodyOf(p.Symbol)
	for n := range body.Node.All() {
		if n.Is(syntax.Cast) && n.Type.Pointers == 1 && n.Type.Name != "void" {
			casts = append(casts, body.At(n))
		}
	}
	return casts
}}

// castsPointer is the test that spares most functions their parsing.
func castsPointer(p *rules.Pass) bool {
	if p.Symbol.Kind != syntax.Function {
		return false
	}
	body := p.Symbol.Text[p.Symbol.BodyAt:]
	return strings.Contains(body, "reinterpret_cast") || strings.Contains(body, "*)")
}

// checkMemberStorage finds a device class that is nothing but an array with no alignas, and that uses it as a wider type.
func checkMemberStorage(p *rules.Pass) {
	if p.Symbol.Owner == "" || !castsPointer(p) || !p.IsDevice() {
		return
	}
	fields := looseFieldsOf(p, p.Symbol.Owner)
	if len(fields) != 1 {
		return
	}
	storage, array := fields[0], arrayIn(p, fields[0])
	if array == nil {
		return
	}
	own := trace.BuiltinTypes[array.Type.Name].Alignment()
	for _, cast := range pointerCasts.Of(p) {
		source, wide := program.Buffer(cast.Node), cast.Node.Type.Name
		if source.Is(syntax.Field) {
			source = source.Kids[1]
		}
		isRoomForIt := own == 1 && trace.BuiltinTypes[wide] == nil && strings.Contains(storage.Text, "sizeof("+wide+")")
		if source.IsOp(syntax.Name, array.Text) && program.Declaration(cast.At(source)) == nil && (isRoomForIt || isWider(cast.Node.Type, array.Type)) {
			p.Report(cast, "%s has no alignas, so an object of %s is aligned only as a %s, but it is used as %s: "+
				"after a smaller variable in shared or local memory, the access can fail with a misaligned address",
				rules.Quote(array.Text), rules.Quote(p.Symbol.Owner), rules.Quote(array.Type.Name), rules.Quote(wide)).
				RelatedAt(rules.NameOf(storage), "It is declared here")
			return
		}
	}
}

// isWider reports whether a type needs more alignment than an array's elements. Where a template leaves that open, its name must say so.
func isWider(wide, element *syntax.Type) bool {
	own, needed := trace.BuiltinTypes[element.Name].Alignment(), trace.BuiltinTypes[wide.Name].Alignment()
	if own > 0 && needed > 0 {
		return needed > own
	}
	const ofVector = 16
	isNumber := own > 0 || model.NamesNumberType(element.Name) || strings.HasSuffix(element.Name, "_t") || element.Name == "T"
	return isNumber && !model.NamesPack(element.Name) && (needed == ofVector || needed == 0 && model.NamesPack(wide.Name))
}

// checkSharedBytes reports a shared array of bytes with no alignas that is room for a wider type, also where a template leaves that open.
// It is a hint, since the array may well start at 0: the solver reports a variable that is seen to misalign it.
func checkSharedBytes(p *rules.Pass) (found bool) {
	if !castsPointer(p) || !strings.Contains(p.Symbol.Text, "__shared__") {
		return false
	}
	for _, cast := range pointerCasts.Of(p) {
		array := program.Declaration(cast.At(program.Buffer(cast.Node)))
		if array == nil || array.Type.Flags&syntax.Shared == 0 || len(array.Type.Dims) == 0 || array.Type.Pointers > 0 {
			continue
		}
		declared, wide := cast.At(array), cast.Node.Type.Name
		needed := trace.BuiltinTypes[wide].Alignment()
		isRoomForIt := needed > 1 || needed == 0 && syntax.HasName(cast.At(array.Statement()).Text(), "sizeof")
		if isRoomForIt && trace.BuiltinTypes[array.Type.Name].Alignment() == 1 && gpu.HasOnlyOwnAlignment(declared) {
			p.Report(declared, "%s has no alignas, so it may start at any byte of shared memory, but it is used as %s: "+
				"after another shared variable of the kernel or its callees, the access can fail with a misaligned address", rules.Quote(array.Text), rules.Quote(wide)).
				Related(cast, "It gets the wider type here").WithSeverity(diag.Hint)
			return true
		}
	}
	return false
}

// checkSharedStructs finds an array that is used as a wider type, and that follows other members in a shared struct which asks for no alignment.
func checkSharedStructs(p *rules.Pass) {
	if !castsPointer(p) || !strings.Contains(p.Symbol.Text, "__shared__") {
		return
	}
	for _, cast := range pointerCasts.Of(p) {
		field := program.Buffer(cast.Node)
		for field.Is(syntax.Index) {
			field = field.Kids[0]
		}
		if !field.IsOp(syntax.Field, ".") {
			continue
		}
		whole := program.Declaration(cast.At(field.Kids[0]))
		if whole == nil || whole.Type.Flags&syntax.Shared == 0 {
			continue
		}
		fields := looseFieldsOf(p, whole.Type.Name)
		at := slices.IndexFunc(fields, func(s *decls.Symbol) bool { return s.Name == field.Kids[1].Text })
		if at <= 0 {
			continue
		}
		if array := arrayIn(p, fields[at]); array != nil && isWider(cast.Node.Type, array.Type) {
			p.Report(cast, "%s has no alignas and follows %s in %s, but it is used as %s: "+
				"the access fails with a misaligned address unless the members before it happen to fill a multiple of that",
				rules.Quote(array.Text), rules.Quote(fields[at-1].Name), rules.Quote(whole.Type.Name), rules.Quote(cast.Node.Type.Name)).
				RelatedAt(rules.NameOf(fields[at]), "It is declared here")
			return
		}
	}
}

// looseFieldsOf returns the data members of a class, unless something may give it more alignment than their types have.
func looseFieldsOf(p *rules.Pass, class string) []*decls.Symbol {
	scope := p.Reader.Scope(p.Symbol.File)
	mayAlign := func(s *decls.Symbol) bool {
		return model.SpeaksOfAlignment(s.Text) || s.Kind == syntax.Record && (strings.Contains(s.Text, " : ") || syntax.HasName(s.Text, "union"))
	}
	isNoField := func(s *decls.Symbol) bool { return s.Kind != syntax.Variable || s.Is(syntax.Static) }
	isAlignedClass := func(s *decls.Symbol) bool { return s.Kind == syntax.Record && mayAlign(s) }
	fields := slices.DeleteFunc(slices.Clone(scope.Lookup(p.Reader, decls.MembersKey(class))), isNoField)
	if slices.ContainsFunc(fields, mayAlign) || slices.ContainsFunc(scope.Lookup(p.Reader, class), isAlignedClass) {
		return nil
	}
	return fields
}

// arrayIn returns the declaration of a member that is an array of values, or nil.
func arrayIn(p *rules.Pass, member *decls.Symbol) *syntax.Node {
	if array := p.Reader.Tree(member).Variable(member.Name); array != nil && len(array.Type.Dims) > 0 && array.Type.Pointers == 0 {
		return array
	}
	return nil
}

// checkCarvedRegions finds a region that starts straight after as many narrower elements as a parameter says.
// It is for what the solver is not asked: the host's workspaces, and a template's types.
func checkCarvedRegions(p *rules.Pass) {
	if !castsPointer(p) || !strings.Contains(p.Symbol.Text, "sizeof(") && !strings.Contains(p.Symbol.Text, "__shared__") {
		return
	}
	const widestNumber = 8
	for _, cast := range pointerCasts.Of(p) {
		name, known := cast.Node.Type.Name, trace.BuiltinTypes[cast.Node.Type.Name]
		needed, condition := known.Alignment(), ""
		if known == nil && model.NamesNumberType(name) {
			needed, condition = widestNumber, " and "+rules.Quote(name)+" has 8 bytes"
		} else if !known.IsScalar() || p.IsKernel() {
			continue
		}
		count, narrow := countBefore(cast)
		if !narrow.IsScalar() || narrow.Alignment() >= needed || !isAnyNumber(p, cast.At(count)) {
			continue
		}
		p.Report(cast, "These %s elements start straight after %s of type %s: if that count is odd%s, they are misaligned, and a kernel that uses them fails",
			rules.Quote(name), rules.Quote(count.Text), rules.Quote(narrow.Name), condition).HintIf(!model.NamesCount(count.Text))
	}
}

// countBefore returns the count and the type in "(T*)(bytes + n * sizeof(int))", or in "(T*)(ints + n)" where that is a region itself.
func countBefore(cast trace.Site) (count *syntax.Node, element *trace.Type) {
	sum := cast.Node.Uncast()
	if sum.IsOp(syntax.Unary, "&") && sum.Kids[0].Is(syntax.Index) {
		sum = sum.Kids[0]
	} else if steps := changesBefore(cast.At(sum)); len(steps) == 1 && steps[0].Text == "+=" {
		sum = steps[0] // a running pointer
	} else if !sum.IsOp(syntax.Binary, "+") {
		return nil, nil
	}
	base, offset := sum.Kids[0], sum.Kids[1].Bare()
	if size := program.InitialValue(program.Declaration(cast.At(offset))); size != nil && len(changesBefore(cast.At(offset))) == 0 {
		offset = size.Bare()
	}
	for i, factor := range offset.Kids {
		if offset.IsOp(syntax.Binary, "*") && factor.Is(syntax.Sizeof) && factor.Type != nil && factor.Type.Pointers == 0 {
			return offset.Kids[1-i], trace.BuiltinTypes[factor.Type.Name]
		}
	}
	region := program.Declaration(cast.At(base))
	if region == nil || program.IsParam(region) || !region.Kid(0).Is(syntax.Cast) && region.Type.Flags&syntax.Shared == 0 {
		return nil, nil
	}
	if element = trace.BuiltinTypes[region.Type.Name]; element.Alignment() == 1 {
		return nil, nil // an offset in bytes may be anything
	}
	return offset, element
}

// changesBefore lists the assignments to a variable, and the calls that may align it, that come before a mention of it.
func changesBefore(use trace.Site) (changes []*syntax.Node) {
	if !use.Node.Is(syntax.Name) || program.Declaration(use) == nil {
		return nil
	}
	for n := range use.Frame.Tree.Body.All() {
		mayChange := n.Is(syntax.Assign) || n.Callee() != nil && model.SpeaksOfAlignment(n.Callee().Text)
		if mayChange && n.End <= use.Node.Start && (n.Kids[0].IsOp(syntax.Name, use.Node.Text) || n.Is(syntax.Call)) {
			changes = append(changes, n)
		}
	}
	return changes
}

// isAnyNumber reports whether a count is a parameter that the function never rounds, or tests for a remainder.
func isAnyNumber(p *rules.Pass, count trace.Site) bool {
	return count.Node.Is(syntax.Name) && program.IsParam(program.Declaration(count)) && !p.BodyOf(p.Symbol).Node.Any(func(n *syntax.Node) bool {
		isRounding := n.Is(syntax.Assign) || n.IsOp(syntax.Binary, "%") || n.IsOp(syntax.Binary, "&")
		return isRounding && n.Kids[0].Bare().IsOp(syntax.Name, count.Node.Text)
	})
}
