package syntax

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"cuda-lsp/analysis/source"
)

// Edited returns the outline of a file if the change from its earlier version, which o describes, stays inside
// one function's body. It reads only that function.
// When ok is false the caller must use ReadOutline.
func (o *Outline) Edited(earlier, file *source.File) (next *Outline, ok bool) {
	change := file.Changed(earlier)
	start, end := change.Start, change.End
	changed := sort.Search(len(o.Decls), func(i int) bool { return o.Decls[i].Offset > start }) - 1
	if !o.balanced || o.Limit != "" || changed < 0 {
		return nil, false
	}
	old := o.Decls[changed]
	span, growth := old.Span(), len(file.Text)-len(earlier.Text)
	if old.Kind != Function || old.Is(Nested) || start <= old.Offset+int(old.BodyAt) || end >= span.End {
		return nil, false
	}
	// Cloned, or each function would keep a whole version of the file alive.
	text := strings.Clone(file.Text[span.Start : span.End+growth])
	part := readAlone(text, old.Decl)
	if part == nil || holdsRangeNote(old.Text) || holdsRangeNote(text) || o.mostTokens+part.mostTokens >= MaxFileTokens {
		return nil, false
	}
	// An open parenthesis changes which branches of a conditional around the function are read.
	enclosed := slices.ContainsFunc(o.Branches, func(b Branch) bool { return b.Span.Contains(span) })
	if enclosed || strings.Contains(old.Text, "#") {
		if before := readAlone(old.Text, old.Decl); before == nil || enclosed && (!before.parenthesesBalance || !part.parenthesesBalance) {
			return nil, false
		}
	}

	next = &Outline{Undefined: o.Undefined, Prologue: o.Prologue, Guarded: o.Guarded, balanced: true, placement: o.placement}
	next.mostTokens = o.mostTokens + part.mostTokens
	next.Decls = slices.Clone(o.Decls)
	next.Decls[changed].Decl = part.Decls[0].Decl
	for i := changed + 1; i < len(next.Decls); i++ {
		next.Decls[i].Offset += growth
	}
	next.Includes = slices.Clone(o.Includes)
	for i := range next.Includes {
		if next.Includes[i].Offset >= span.End {
			next.Includes[i].Offset += growth
		}
	}
	next.Notes = splice(o.Notes, part.Notes, span, growth, func(s *source.Span) *source.Span { return s })
	next.Dropped = splice(o.Dropped, part.Dropped, span, growth, func(s *source.Span) *source.Span { return s })
	next.Branches = splice(o.Branches, part.Branches, span, growth, func(b *Branch) *source.Span { return &b.Span })
	return next, true
}

// readAlone outlines text if it is one whole function like the given one, with no effect on its neighbours.
func readAlone(text string, like *Decl) *Outline {
	within := scope{namespace: like.Namespace, externC: like.Is(CLinkage)}
	if like.Is(Member) {
		within.class, within.inClass = like.Owner, true
	}
	part, ragged := readOutline(text, within)
	if ragged || !part.balanced || part.Limit != "" || len(part.Decls) != 1 || len(part.Includes)+len(part.Undefined) > 0 {
		return nil
	}
	if only := part.Decls[0]; only.Kind != Function || only.Name != like.Name || len(only.Text) != len(text) {
		return nil
	}
	return part
}

// splice replaces the items inside replaced with fresh, whose spans count from its start, and moves the rest.
func splice[T any](items, fresh []T, replaced source.Span, growth int, spanOf func(*T) *source.Span) []T {
	var result, later []T
	for _, item := range items {
		span := spanOf(&item)
		switch {
		case span.Start >= replaced.End:
			*span = span.Shift(growth)
			later = append(later, item)
		case span.Start < replaced.Start:
			if span.End >= replaced.End {
				span.End += growth
			}
			result = append(result, item)
		}
	}
	for _, item := range fresh {
		span := spanOf(&item)
		*span = span.Shift(replaced.Start)
		result = append(result, item)
	}
	return append(result, later...)
}

// Reuse makes a new outline share the declarations that an earlier one of the same file has too,
// with their trees, and keeps the others from holding on to this version of the whole text.
func (o *Outline) Reuse(earlier *Outline) {
	type identity struct {
		text, owner, namespace, typeName string
		flags                            Flags
	}
	known := make(map[identity]*Decl, len(earlier.Decls))
	for _, d := range earlier.Decls {
		known[identity{d.Text, d.Owner, d.Namespace, d.TypeName, d.Flags}] = d.Decl
	}
	for i, d := range o.Decls {
		if same := known[identity{d.Text, d.Owner, d.Namespace, d.TypeName, d.Flags}]; same != nil && same.Size == d.Size &&
			slices.Equal(same.Refs, d.Refs) {
			o.Decls[i].Decl = same
		} else {
			o.Decls[i].Decl = d.detached()
		}
	}
}

// DropTreesNotIn stops keeping the trees of the declarations that a later outline of the file has lost.
func (o *Outline) DropTreesNotIn(later *Outline) {
	kept := make(map[*Decl]bool, len(later.Decls))
	for _, d := range later.Decls {
		kept[d.Decl] = true
	}
	for _, d := range o.Decls {
		if !kept[d.Decl] {
			d.DropTree()
		}
	}
}

// SameHead reports whether two versions of a declaration differ at most in a function's body.
func (d *Decl) SameHead(other *Decl) bool {
	return d == other || d.Kind == Function && other.Kind == Function && d.Head() == other.Head() &&
		d.Owner == other.Owner && d.Namespace == other.Namespace && d.Is(CLinkage) == other.Is(CLinkage)
}

// sameEntry reports whether every search for a name treats two versions of a declaration alike.
func (d *Decl) sameEntry(other *Decl) bool {
	const ofBody = Launches | Throws | Unfinished
	sameNames := d.Name == other.Name && slices.Equal(d.MoreNames, other.MoreNames) && d.Owner == other.Owner && d.Namespace == other.Namespace
	// Pointers are also searched for as such, without a name.
	mayBePointer := d.Kind == Variable && (strings.Contains(d.Text, "*") || strings.Contains(other.Text, "*"))
	return d.Kind == other.Kind && d.Flags&^ofBody == other.Flags&^ofBody && sameNames && !mayBePointer
}

// SameShape reports whether two outlines declare the same names in the same order, and differ only inside declarations.
func (o *Outline) SameShape(other *Outline) bool {
	sameDecl := func(a, b Placed) bool { return a.SameHead(b.Decl) || a.sameEntry(b.Decl) && !a.Is(Nested) }
	sameInclude := func(a, b Include) bool {
		a.Offset = b.Offset
		return a == b
	}
	return o.placement == other.placement && o.Prologue == other.Prologue && o.Limit == other.Limit && o.Guarded == other.Guarded &&
		slices.EqualFunc(o.Decls, other.Decls, sameDecl) && slices.EqualFunc(o.Includes, other.Includes, sameInclude) &&
		slices.Equal(o.Undefined, other.Undefined)
}

// layout digests how the declarations lie among the includes, the conditionals and the notes that may cover a macro.
func (o *Outline) layout(text string) string {
	var digest []byte
	mark := func(offset int) {
		declsBefore := sort.Search(len(o.Decls), func(i int) bool { return o.Decls[i].Offset >= offset })
		if declsBefore == 0 || o.Decls[declsBefore-1].Span().End <= offset {
			digest = append(strconv.AppendInt(digest, int64(declsBefore), 10), ' ')
		}
	}
	for _, include := range o.Includes {
		mark(include.Offset)
	}
	for _, branch := range o.Branches {
		before := len(digest)
		mark(branch.Span.Start)
		if mark(branch.Span.End); len(digest) > before {
			digest = append(digest, text[branch.Span.Start:lexer{text: text}.directiveEnd(branch.Span.Start+1)]...)
		}
	}
	for _, note := range o.Notes {
		comment, after := text[note.Start:note.End], text[note.End:]
		below := text[nextLine(text, note.End+max(0, strings.IndexAny(after, "\r\n"))):]
		if holdsRangeNote(comment) || directiveName(below) == "define" {
			declsBefore := sort.Search(len(o.Decls), func(i int) bool { return o.Decls[i].Offset >= note.Start })
			digest = append(strconv.AppendInt(digest, int64(declsBefore), 10), comment...)
		}
	}
	return string(digest)
}

func holdsRangeNote(text string) bool {
	return strings.Contains(text, "NOLINTBEGIN") || strings.Contains(text, "NOLINTEND")
}

func (d *Decl) detached() *Decl {
	clone := func(names []string) []string {
		names = slices.Clone(names)
		for i := range names {
			names[i] = strings.Clone(names[i])
		}
		return names
	}
	return &Decl{
		Kind: d.Kind, Flags: d.Flags, Size: d.Size, NameAt: d.NameAt, ParamsAt: d.ParamsAt, BodyAt: d.BodyAt,
		Name: strings.Clone(d.Name), Owner: strings.Clone(d.Owner), Namespace: strings.Clone(d.Namespace),
		TypeName: strings.Clone(d.TypeName), Text: strings.Clone(d.Text), Refs: clone(d.Refs), MoreNames: clone(d.MoreNames),
	}
}
