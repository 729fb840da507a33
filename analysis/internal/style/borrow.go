package style

import (
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/source"
)

// fromAnotherHeader finds a checker of the project in a header that the file can include without harm.
func (p *Place) fromAnotherHeader(family model.Family, call string) (Choice, bool) {
	var list []candidate
	for _, header := range nearbyHeaders(p.reader, p.file) {
		if p.sight().files[header] {
			continue
		}
		for _, name := range checkerNames(p.reader, header) {
			for _, checker := range interp.CheckersNamed(p.reader, p.reader.Scope(header), name) {
				// What a fix wrote into a header for that header's own sake is no reason to include it.
				isForAll := !isWrittenByFix(checker.Symbol) || isUtility(header) && unitOf(p.reader, header) == unitOf(p.reader, p.file)
				if checker.TakesStatus() && checker.Symbol != nil && checker.Symbol.File == header && isForAll {
					list = append(list, candidate{Checker: checker, allUses: p.reader.CountReferrers(name)})
				}
			}
		}
	}
	slices.SortStableFunc(list, better)
	if i := slices.IndexFunc(list, func(c candidate) bool { return c.Name == p.Checker }); i > 0 {
		list[0], list[i] = list[i], list[0]
	}
	for _, c := range list {
		if choice, ok := p.borrow(c, family, call); ok {
			return choice, true
		}
	}
	return Choice{}, false
}

func (p *Place) borrow(c candidate, family model.Family, call string) (Choice, bool) {
	header := c.Symbol.File
	bringsExit := c.Reaction == model.Exits && !p.unit().isProgram && !p.Exit && c.Name != p.Checker
	if bringsExit && (p.inTorchExtension() || !p.isUsedByLibrary(c.Name)) {
		return Choice{}, false
	}
	after := *p
	after.alsoIncluded = header
	choice, ok := after.accept(c, family, call)
	if !ok {
		return Choice{}, false
	}
	spelling, isCustomary := p.spellingOf(header)
	if !p.canInclude(header, isCustomary) {
		return Choice{}, false
	}
	include, ok := p.include(spelling, func(string) bool { return false })
	choice.Declarations = append(choice.Declarations, include)
	return choice, ok
}

// spellingOf returns how to include a header. If a file of the same folder does, so the build has the paths
// that it needs, that file's spelling is customary.
func (p *Place) spellingOf(header *decls.File) (spelling string, isCustomary bool) {
	for _, neighbour := range p.reader.FilesUnder(p.file.Dir()) {
		if neighbour.Dir() != p.file.Dir() || neighbour.Main() != nil && p.unit().isLone && p.reader.BuildOf(p.file).Root == "" {
			continue
		}
		for _, include := range neighbour.Outline.Includes {
			switch {
			case p.reader.Target(neighbour, include) != header:
			case include.Angled:
				return "<" + include.Name + ">", true
			default:
				return `"` + include.Name + `"`, true
			}
		}
	}
	for _, root := range p.includeRoots() {
		if name, isBelow := strings.CutPrefix(header.Source.Path, root); isBelow && header.Dir() != p.file.Dir() {
			return `"` + filepath.ToSlash(name) + `"`, false
		}
	}
	return quotedPath(p.file, header.Source.Path), false
}

// includeRoots lists the folders that must be on the include path, for the file's own includes to be found.
func (p *Place) includeRoots() (roots []string) {
	for _, include := range p.file.Outline.Includes {
		if root := p.rootOfInclude(p.file, include); root != "" && (root != p.file.Dir() || include.Angled) && p.isSure(conditionAt(p.file, include.Offset)) {
			roots = append(roots, root)
		}
	}
	return roots
}

// rootOfInclude returns the folder in which an include was found, or "".
func (p *Place) rootOfInclude(file *decls.File, include syntax.Include) string {
	target := p.reader.Target(file, include)
	if target == nil {
		return ""
	}
	if filepath.Join(file.Dir(), include.Name) == target.Source.Path {
		return file.Dir()
	}
	if root, ok := strings.CutSuffix(target.Source.Path, filepath.FromSlash(include.Name)); ok {
		return root
	}
	return ""
}

// nearbyHeaders lists, nearest first, the headers that mention a status and do not belong to another program.
func nearbyHeaders(r *decls.Reader, file *decls.File) []*decls.File {
	return file.Neighbours.Get(r, func(r *decls.Reader) (headers []*decls.File) {
		const levels, smallTree, most = 5, 600, 16
		r.UseEveryHead()
		consider := func(files []*decls.File) {
			for _, f := range files {
				isNew := f.Kind.IsHeader() && f != file && !slices.Contains(headers, f)
				if len(headers) == most || !isNew || isSharedHeader(f) {
					continue
				}
				if declaresStatusCheck(r, f) && !isForeignTo(f, file) && !belongsToOtherProgram(r, f, file) {
					headers = append(headers, f)
				}
			}
		}
		dir := file.Dir()
		for level := 0; level < levels && dir != ""; level++ {
			if files := r.FilesUnder(dir); len(files) <= smallTree {
				consider(files)
			} else {
				for _, shared := range []string{"include", "inc", "common", "Common", "utils", "util"} {
					files = r.FilesUnder(dir + shared + string(filepath.Separator))
					consider(files[:min(len(files), smallTree)])
				}
			}
			dir = parentOf(dir)
		}
		return headers
	})
}

func declaresStatusCheck(r *decls.Reader, header *decls.File) bool {
	return header.TestsStatus.Get(r, func(r *decls.Reader) bool {
		r.UseEveryHead()
		return slices.ContainsFunc(header.Symbols, func(s *decls.Symbol) bool {
			return s.Kind == syntax.Macro && interp.MentionsStatus(s.Text) || s.Kind == syntax.Function && interp.MentionsStatus(s.Head())
		})
	})
}

// belongsToOtherProgram reports whether a main function lies in the branch of the tree that holds a header but not a file.
func belongsToOtherProgram(r *decls.Reader, header, file *decls.File) bool {
	ancestor := commonFolder([]*decls.File{header, file})
	branch, _, nested := strings.Cut(header.Source.Path[len(ancestor):], string(filepath.Separator))
	branch = ancestor + branch + string(filepath.Separator)
	return nested && len(mainsUnder(r, branch).own) > 0
}

// canInclude reports whether including a header needs no new flags, clashes with no name, and defines nothing twice.
func (p *Place) canInclude(header *decls.File, hasPaths bool) bool {
	own, scope := p.reader.Scope(p.file), p.reader.Scope(header)
	if scope.Sees(p.file) || header.Kind == source.CUDAHeader && !p.dialect.cuda {
		return false
	}
	for _, file := range scope.Files() {
		mayComeTwice := own.Sees(file) || p.file.Kind.IsHeader()
		if mayComeTwice && !file.Outline.Guarded || !p.includesResolve(file, hasPaths) {
			return false
		}
		if !p.sight().files[file] && slices.ContainsFunc(file.Symbols, func(s *decls.Symbol) bool { return !p.canDeclare(s) }) {
			return false
		}
	}
	return true
}

// canDeclare reports whether the file still compiles and links with one more declaration before its code.
func (p *Place) canDeclare(s *decls.Symbol) bool {
	definesOnce := s.Kind == syntax.Function && !s.Is(syntax.Inline|syntax.Static|syntax.Template|syntax.Member) ||
		s.Kind == syntax.Variable && !s.Is(syntax.Const|syntax.Static|syntax.Extern|syntax.Member|syntax.Inline|syntax.Template)
	hasNamesake := s.Name != "operator" && s.Name != "" && !isReserved(s.Name) && slices.ContainsFunc(p.lookup(s.Name), func(other *decls.Symbol) bool {
		isMacro := s.Kind == syntax.Macro || other.Kind == syntax.Macro
		return other.File != s.File && !p.reader.Scope(s.File).Sees(other.File) && (isMacro || other.Owner == "" && s.Owner == "")
	})
	captures := s.Kind == syntax.Macro && !s.Is(syntax.FunctionLike) && !isReserved(s.Name) && len(p.reader.Mentioning(s.Name, p.file)) > 0
	needsCUDA := s.Is(syntax.Global|syntax.Device|syntax.Launches) && !p.dialect.cuda && s.Kind != syntax.Macro
	needsCPP := p.mayBeC() && s.Kind != syntax.Macro && (isCPP(s) || strings.Contains(s.Text, "::"))
	isTrouble := definesOnce || hasNamesake || captures || needsCUDA || needsCPP
	return !isTrouble || p.isSure(not(conditionAt(s.File, s.Offset)))
}

func (p *Place) includesResolve(file *decls.File, hasPaths bool) bool {
	return !slices.ContainsFunc(file.Outline.Includes, func(include syntax.Include) bool {
		switch root := p.rootOfInclude(file, include); {
		case isCPPStandard(include):
			return p.mayBeC()
		case hasPaths || p.surelyIncludes(include.Name):
			return false
		case root != "":
			return (include.Angled || root != file.Dir()) && !slices.Contains(p.includeRoots(), root)
		case p.isSure(not(conditionAt(file, include.Offset))):
			return false
		}
		return !slices.Contains(everywhereHeaders, include.Name) && !slices.Contains(p.dialect.api.Platform().Headers, include.Name)
	})
}

// everywhereHeaders come with every C compiler.
var everywhereHeaders = strings.Fields("assert.h errno.h float.h limits.h math.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h")
