package style

import (
	"path/filepath"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/source"
)

// fromAnotherHeader finds a checker in a header that the file can include without harm.
func (p Place) fromAnotherHeader(family cudaapi.Family, call string) (best Choice, found bool) {
	bestRank := -1
	for _, header := range nearbyHeaders(p.Reader, p.file()) {
		scope := p.Reader.Scope(header)
		for _, name := range checkerNames(p.Reader, header) {
			for _, checker := range flow.CheckersNamed(p.Reader, scope, name) {
				rank := candidate{Checker: checker}.rank()
				if name == p.Checker {
					rank += 100
				}
				if rank <= bestRank || checker.Family != family || checker.Symbol == nil ||
					checker.Symbol.Kind == syntax.Function && checker.Symbol.Namespace != "" ||
					!p.canStand(checker, call) || !isUnconditional(checker.Symbol.File, checker.Symbol.Offset, -1, name) ||
					!p.canInclude(scope) {
					continue
				}
				relative, err := filepath.Rel(p.file().Dir(), header.Source.Path)
				if choice, ok := p.spell(checker); ok && err == nil {
					choice.Declarations = append(p.standardIncludes(checker.Symbol, scope), `#include "`+filepath.ToSlash(relative)+`"`)
					best, bestRank, found = choice, rank, true
				}
			}
		}
	}
	return best, found
}

// nearbyHeaders lists, nearest first, the headers that mention a status and do not belong to another program.
func nearbyHeaders(r *facts.Reader, file *facts.File) []*facts.File {
	return file.Neighbours.Get(r, func(r *facts.Reader) (headers []*facts.File) {
		const levels, smallTree, most = 5, 300, 8
		own := r.Scope(file)
		consider := func(files []*facts.File, ancestor string) {
			for _, f := range files {
				if len(headers) < most && f.Kind.IsHeader() && !slices.Contains(headers, f) && !own.Sees(f) &&
					slices.ContainsFunc(f.Symbols, declaresStatusCheck) && !belongsToOtherProgram(r, f, ancestor) {
					headers = append(headers, f)
				}
			}
		}
		dir := file.Dir()
		for level := 0; level < levels && dir != ""; level++ {
			if files := r.FilesUnder(dir); len(files) <= smallTree {
				consider(files, dir)
			} else {
				for _, shared := range []string{"include", "inc", "common", "Common", "utils", "util"} {
					files = r.FilesUnder(dir + shared + string(filepath.Separator))
					consider(files[:min(len(files), smallTree)], dir)
				}
			}
			dir, _ = filepath.Split(dir[:len(dir)-1])
		}
		return headers
	})
}

func declaresStatusCheck(s *facts.Symbol) bool {
	return s.Kind == syntax.Macro && flow.MentionsStatus(s.Text) || s.Kind == syntax.Function && flow.MentionsStatus(s.Head())
}

// belongsToOtherProgram reports whether a main function lies in the branch of ancestor that holds the header.
func belongsToOtherProgram(r *facts.Reader, header *facts.File, ancestor string) bool {
	branch, _, nested := strings.Cut(header.Source.Path[len(ancestor):], string(filepath.Separator))
	return nested && slices.ContainsFunc(r.FilesUnder(ancestor+branch+string(filepath.Separator)), func(f *facts.File) bool {
		return r.HasProgramIn(f.Dir())
	})
}

// canInclude reports whether including a header needs no new flags, clashes with no name, and defines nothing twice.
func (p Place) canInclude(header *facts.Scope) bool {
	own := p.Reader.Scope(p.file())
	if header.Sees(p.file()) || header.File.Kind == source.CUDAHeader && p.file().Kind != source.CUDA &&
		p.file().Kind != source.CUDAHeader {
		return false
	}
	for _, file := range header.Files() {
		if own.Sees(file) {
			if !file.Outline.Guarded {
				return false
			}
			continue
		}
		if p.file().Kind.IsHeader() && !file.Outline.Guarded || !p.includesResolve(file, own) {
			return false
		}
		for _, s := range file.Symbols {
			defines := s.Kind == syntax.Function && !s.Is(syntax.Inline|syntax.Static|syntax.Template|syntax.Member) ||
				s.Kind == syntax.Variable && !s.Is(syntax.Const|syntax.Static|syntax.Extern|syntax.Member|syntax.Inline)
			clashes := !s.Is(syntax.Member) && s.Name != "" &&
				(len(own.Lookup(s.Name)) > 0 || s.Kind == syntax.Macro && !s.Is(syntax.FunctionLike) && p.mentions(s.Name))
			needsCUDA := s.Is(syntax.Global|syntax.Device|syntax.Launches) && p.file().Kind != source.CUDA
			if defines || clashes || needsCUDA ||
				p.mayBeC() && (strings.Contains(s.Text, "::") || s.Is(syntax.Template|syntax.Member) || s.Namespace != "") {
				return false
			}
		}
	}
	return true
}

func (p Place) mentions(name string) bool {
	return slices.ContainsFunc(p.Reader.Mentioning(name, p.file()), func(s *facts.Symbol) bool { return s.Kind == syntax.Function })
}

func (p Place) includesResolve(file *facts.File, own *facts.Scope) bool {
	return !slices.ContainsFunc(file.Outline.Includes, func(include syntax.Include) bool {
		if includesAny(own, include.Name) {
			return false
		}
		if target := p.Reader.Target(file, include); target != nil {
			return include.Angled || filepath.Join(file.Dir(), include.Name) != target.Source.Path
		}
		isCPPStandard := include.Angled && !strings.ContainsAny(include.Name, "./")
		return !slices.Contains(everywhereHeaders, include.Name) && (!isCPPStandard || p.mayBeC())
	})
}

// everywhereHeaders come with every C compiler or every CUDA toolkit.
var everywhereHeaders = strings.Fields("assert.h errno.h float.h limits.h math.h stdarg.h stdbool.h stddef.h stdint.h stdio.h " +
	"stdlib.h string.h time.h cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h")
