package decls

import (
	"cmp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/syntax"
)

// mentions holds, for each identifier in a file, the declarations that have it, in source order.
type mentions map[string][]*Symbol

// Mentioning returns the declarations of a file whose code holds a name. The caller must not change the slice.
// It depends on which do, not on the rest of their text.
func (r *Reader) Mentioning(name string, file *File) []*Symbol {
	r.depend(r.index.mentionStamps.of(name))
	if known := file.mentions.Load(); known != nil {
		return (*known)[name]
	}
	all := mentions{}
	for _, s := range file.Symbols {
		for _, word := range syntax.Names(s.Text) {
			if list := all[word]; len(list) == 0 || list[len(list)-1] != s {
				all[word] = append(list, s)
			}
		}
	}
	file.mentions.Store(&all)
	return all[name]
}

// MentioningInSight is like Mentioning for a file and those that include it. complete is false if they are more than most.
func (r *Reader) MentioningInSight(name string, file *File, most int) (symbols []*Symbol, complete bool) {
	// The first look-up makes the result depend on the name in any file.
	symbols = slices.Clone(r.Mentioning(name, file))
	includers := r.Scope(file).Includers(most)
	for _, includer := range includers {
		if includer != file && syntax.HasName(includer.Source.Text, name) {
			symbols = append(symbols, r.Mentioning(name, includer)...)
		}
	}
	return symbols, len(includers) < most
}

// mentionsChanged takes note of the identifiers that a function has gained and lost.
func (x *Index) mentionsChanged(s *Symbol, old *syntax.Decl) {
	const before, after = 1, 2
	mentioned := map[string]uint8{}
	for _, name := range syntax.Names(old.Text) {
		mentioned[name] |= before
	}
	for _, name := range syntax.Names(s.Text) {
		mentioned[name] |= after
	}
	known := s.File.mentions.Load()
	for name, when := range mentioned {
		if when == before|after {
			continue
		}
		x.touch(x.mentionStamps.of(name))
		switch {
		case known == nil:
		case when == before:
			remove(*known, name, s)
		default:
			list := append((*known)[name], s)
			slices.SortStableFunc(list, func(a, b *Symbol) int { return cmp.Compare(a.Offset, b.Offset) })
			// Cloned, or it would keep this version of the function alive.
			(*known)[strings.Clone(name)] = list
		}
	}
}
