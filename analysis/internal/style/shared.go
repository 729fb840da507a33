package style

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
	"cuda-lsp/analysis/source"
)

// sharedHeaderName is the header that a fix creates for the files of one program or library.
func (p *Place) sharedHeaderName() string { return p.dialect.api.Spell("cuda_check.h") }

func isSharedHeader(file *decls.File) bool {
	return model.Canonical(file.Source.Path[len(file.Dir()):]) == "cuda_check.h"
}

// defineShared puts a checker in a header of the place's program or library, if that has or needs one.
func (p *Place) defineShared(family model.Family, reaction model.Reaction) (Choice, bool) {
	// A library's header may come to hold an exception, which C cannot compile.
	if u := p.unit(); u.isLone || !u.isProgram && p.mayBeC() || p.dialect.api != p.reader.DialectOf(p.file) {
		return Choice{}, false
	}
	files := p.fellows()
	if i := slices.IndexFunc(files, isSharedHeader); i >= 0 {
		return p.defineInHeader(files[i], files, family, reaction)
	}
	needy := needing(p.reader, files)
	if !slices.ContainsFunc(needy, func(f *decls.File) bool { return f != p.file && missingCheckers(p.reader, f)&(1<<family) != 0 }) {
		return Choice{}, false
	}
	for _, header := range p.possibleHomes(files) {
		if header == nil {
			continue
		}
		if choice, ok := p.defineInHeader(header, files, family, reaction); ok {
			return choice, true
		}
	}
	name, ok := p.freeName(files, family, reaction)
	usesTheName := func(f *decls.File) bool {
		return includesAny(p.reader.Scope(f), func(header string) bool { return filepath.Base(header) == p.sharedHeaderName() })
	}
	if !ok || !p.NewFiles || slices.ContainsFunc(needy, usesTheName) {
		return Choice{}, false
	}
	path, macro := commonFolder(needy)+p.sharedHeaderName(), p.macroText(name, family, reaction)
	isC := func(f *decls.File) bool { return f.Kind == source.C }
	includes := includeLines(macro, slices.ContainsFunc(files, isC), func(...string) bool { return false })
	parts := slices.DeleteFunc([]string{"#pragma once", strings.Join(includes, "\n"), macro}, func(part string) bool { return part == "" })
	return Choice{Name: name, Declarations: []Declaration{
		{Text: strings.Join(parts, "\n\n") + "\n", NewPath: path},
		{Text: "#include " + quotedPath(p.file, path), File: p.file},
	}}, true
}

// defineInHeader uses the checker that a header has for the purpose, or adds it.
func (p *Place) defineInHeader(header *decls.File, files []*decls.File, family model.Family, reaction model.Reaction) (Choice, bool) {
	var choice Choice
	if header != p.file && !p.sight().files[header] {
		spelling, isCustomary := p.spellingOf(header)
		include, ok := p.include(spelling, func(string) bool { return false })
		if !ok && isSharedHeader(header) {
			include, ok = Declaration{Text: "#include " + spelling, File: p.file}, true // it needs nothing of CUDA
		}
		if choice.Declarations = []Declaration{include}; !ok || !p.canInclude(header, isCustomary) {
			return choice, false
		}
	}
	for _, name := range p.macroNames(family, reaction) {
		for _, macro := range header.Declared(name) {
			if checker := interp.CheckerOf(p.reader, macro); checker != nil && checker.Reaction == reaction && len(choice.Declarations) > 0 {
				choice.Name = name
				return choice, true
			}
		}
	}
	name, ok := p.freeName(files, family, reaction)
	if !ok || isTaken(p.reader, header, name) || reaction == model.Throws && mayBeC(p.reader, header) {
		return choice, false
	}
	choice.Name, choice.Declarations = name, append(choice.Declarations, p.definitionIn(header, p.macroText(name, family, reaction))...)
	return choice, true
}

// freeName returns a name for a checker that means nothing to any of some files.
func (p *Place) freeName(files []*decls.File, family model.Family, reaction model.Reaction) (string, bool) {
	for _, name := range p.macroNames(family, reaction) {
		if !slices.ContainsFunc(files, func(f *decls.File) bool { return isTaken(p.reader, f, name) }) {
			return name, true
		}
	}
	return "", false
}

// fellows lists the files of the place's unit that can share a header with it, ordered by path.
// A library's public headers keep to themselves, since they are installed without its sources.
func (p *Place) fellows() []*decls.File {
	own, api := unitOf(p.reader, p.file), p.dialect.api
	folder, public := own.root, string(filepath.Separator)+"include"+string(filepath.Separator)
	if at := strings.Index(string(filepath.Separator)+p.file.Source.Path[len(folder):], public); at >= 0 && !own.isProgram {
		folder = p.file.Source.Path[:len(folder)+at+len(public)-1]
	}
	return p.reader.Shared([3]any{folder, own, api}).Get(p.reader, func(r *decls.Reader) any {
		return slices.DeleteFunc(slices.Clone(r.FilesUnder(folder)), func(f *decls.File) bool {
			return unitOf(r, f) != own || r.DialectOf(f) != api
		})
	}).([]*decls.File)
}

// fellowsKey names something that is worked out once for some fellows, of which there may be thousands.
type fellowsKey struct {
	question, first string
	count           int
	newFiles        bool
}

// needing returns the files, of some fellows, that have unchecked calls and no checker for them.
// Those of a large library are not all looked for.
func needing(r *decls.Reader, files []*decls.File) []*decls.File {
	const enough = 64
	return r.Shared(fellowsKey{question: "needing", first: files[0].Source.Path, count: len(files)}).Get(r, func(r *decls.Reader) any {
		r.UseEveryHead()
		var needy []*decls.File
		for _, file := range files {
			if len(needy) < enough && missingCheckers(r, file) != 0 {
				needy = append(needy, file)
			}
		}
		return needy
	}).([]*decls.File)
}

// missingCheckers has a bit for each family whose status a file drops, and for which it has no checker.
func missingCheckers(r *decls.Reader, file *decls.File) (families uint) {
	for _, s := range file.Symbols {
		if s.Kind == syntax.Function && callsCUDA(r, s) {
			families |= uncheckedFamilies(r, s)
		}
	}
	if families == 0 || unseenCheckers(r, file) != "" {
		return 0
	}
	for _, c := range candidates(r, file) {
		families &^= 1 << max(c.Family, model.Runtime)
	}
	if r.BuildOf(file).Torch || includesAny(r.Scope(file), model.IsTorchHeader) {
		for family := range torchCheckers {
			families &^= 1 << family
		}
	}
	return families
}

// uncheckedFamilies has a bit for each family whose status a function drops.
func uncheckedFamilies(r *decls.Reader, function *decls.Symbol) uint {
	return decls.SummaryOf[uint](function, decls.UncheckedMemo).Get(r, func(r *decls.Reader) (families uint) {
		traced := interp.OutlineOf(r, function)
		for _, e := range traced.Events {
			isUnread := !e.Site.InCallee() && traced.After(e)&trace.LastErrorRead == 0
			needsCheck := !e.Ignored && !e.Is(model.Teardown|model.MayFailNormally)
			isDropped := e.Kind == trace.API && e.Site.IsOwn() && e.Discarded && needsCheck
			switch {
			case e.Kind == trace.Launch && !e.Config.ByCall && isUnread:
				families |= 1 << model.Runtime
			case isDropped && (isUnread || e.Family != model.Runtime):
				families |= 1 << e.Family
			}
		}
		return families
	})
}

// possibleHomes returns the headers, among the place's fellows, that could take a new checker, the best first. Each may be nil.
func (p *Place) possibleHomes(files []*decls.File) []*decls.File {
	return p.reader.Shared(fellowsKey{"homes", files[0].Source.Path, len(files), p.NewFiles}).Get(p.reader, func(r *decls.Reader) any {
		r.UseEveryHead()
		return []*decls.File{homeOfCheckers(r, files), commonHeader(r, files, p.NewFiles)}
	}).([]*decls.File)
}

// homeOfCheckers returns the header, among some files, that has the checker which they use most, or nil.
func homeOfCheckers(r *decls.Reader, files []*decls.File) (home *decls.File) {
	mostUses := 0
	for _, header := range files {
		if !header.Kind.IsHeader() || !declaresStatusCheck(r, header) {
			continue
		}
		for _, name := range checkerNames(r, header) {
			isChecker := func(s *decls.Symbol) bool { return interp.CheckerOf(r, s) != nil && !isWrittenByFix(s) }
			if uses := r.CountReferrers(name); uses > mostUses && slices.ContainsFunc(header.Declared(name), isChecker) {
				home, mostUses = header, uses
			}
		}
	}
	return home
}

var utilityName = regexp.MustCompile(`(?i)util|common|helper|error|macro|^(?:cuda_?|gpu_?)?checks?\.`)

func isUtility(header *decls.File) bool {
	return utilityName.MatchString(filepath.Base(header.Source.Path))
}

// commonHeader returns a header that all the needy files include already, or nil.
// Where a new one can be made, only a header of utilities is a better home.
func commonHeader(r *decls.Reader, files []*decls.File, canMakeOne bool) *decls.File {
	needy := needing(r, files)
	for _, header := range files {
		if !header.Kind.IsHeader() || canMakeOne && !isUtility(header) {
			continue
		}
		lacksIt := func(f *decls.File) bool {
			return f != header && !sightOf(r, f, dialectOf(r, f), nil, includesBefore(f, f.Outline.Prologue)).files[header]
		}
		// A header that includes nothing may be shared with kernels for another compiler, which has no standard headers.
		isForHost := len(header.Outline.Includes) > 0 || slices.Contains(needy, header)
		if isForHost && !slices.ContainsFunc(needy, lacksIt) {
			return header
		}
	}
	return nil
}
