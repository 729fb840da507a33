package style

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
)

// unit is the program or library that a file is built into. In doubt it is a library:
// an exception that nothing catches still ends a program, but nothing undoes an exit.
type unit struct {
	// root is the folder that holds it, with a final separator.
	root      string
	isProgram bool
	// isLone is set for a file with a main that shares no definition with its neighbours.
	isLone bool
}

func (p *Place) unit() unit {
	u := unitOf(p.reader, p.file)
	u.isProgram = u.isProgram || p.function.Name == "main"
	return u
}

// IsInProgram reports whether a file is built into a program whose main the project has, and so all of whose calls are in sight.
func IsInProgram(r *decls.Reader, file *decls.File) bool {
	return unitOf(r, file).isProgram && r.HasProgramIn(file.Dir())
}

func unitOf(r *decls.Reader, file *decls.File) unit {
	return file.Unit.Get(r, func(r *decls.Reader) any {
		build := r.BuildOf(file)
		u := unit{root: rootOf(r, file, build)}
		mains := mainsUnder(r, u.root).own
		isLibrary := build.Library || len(mains) == 0 && !build.Program || hasBinding(r, u.root)
		if isProgramFile(file) {
			u.isProgram, u.isLone = true, isLibrary || len(mains) != 1 || mains[0] != file
		} else if !isLibrary {
			u.isProgram = (len(mains) == 1 || build.Root != "" || servesOnlyPrograms(r, file)) && !servesLibrary(r, file)
		}
		return u
	}).(unit)
}

// rootOf returns the folder of a file's build, or the nearest with a main if that build makes several programs.
func rootOf(r *decls.Reader, file *decls.File, build decls.Build) string {
	outer := build.Root
	if outer == "" {
		outer = commonFolder(r.Files())
	}
	if bundled := bundledPath.FindStringIndex(file.Source.Path[len(outer):]); bundled != nil {
		outer = file.Source.Path[:len(outer)+bundled[1]]
	}
	if build.Library || len(mainsUnder(r, outer).all) <= 1 {
		return outer
	}
	for dir := file.Dir(); len(dir) > len(outer); dir = parentOf(dir) {
		if r.HasProgramIn(dir) {
			return dir
		}
	}
	return outer
}

func parentOf(dir string) string {
	parent, _ := filepath.Split(dir[:len(dir)-1])
	return parent
}

// commonFolder returns the deepest folder that holds all of some files, which are ordered by path.
func commonFolder(files []*decls.File) string {
	dir, last := files[0].Dir(), files[len(files)-1].Source.Path
	for !strings.HasPrefix(last, dir) {
		dir = parentOf(dir)
	}
	return dir
}

// mains are the files under a folder that have a main. own leaves out its tests and examples.
type mains struct{ all, own []*decls.File }

// mainsUnder is cached, as each file of a project with thousands of tests would otherwise go through them all.
func mainsUnder(r *decls.Reader, dir string) mains {
	type key struct{ dir string }
	return r.Shared(key{dir}).Get(r, func(r *decls.Reader) any {
		all := slices.DeleteFunc(r.FilesDeclaring("main"), func(f *decls.File) bool {
			return !strings.HasPrefix(f.Source.Path, dir) || f.Main() == nil
		})
		return mains{all, slices.DeleteFunc(slices.Clone(all), func(f *decls.File) bool { return isAccessory(f, dir) })}
	}).(mains)
}

var selfTestSwitch = regexp.MustCompile(`(?i)test|main|standalone|demo|example`)

// isProgramFile reports whether a file is only ever built as a program. A library's file may have a main to try it out.
func isProgramFile(file *decls.File) bool {
	main := file.Main()
	return main != nil && !selfTestSwitch.MatchString(file.ConditionsAt(main.Offset)) && !isBinding(file)
}

// servesOnlyPrograms reports whether a header lies with the programs that include it, and nothing else does.
func servesOnlyPrograms(r *decls.Reader, header *decls.File) bool {
	const most = 50
	includers := r.Scope(header).Includers(most)
	return len(includers) > 0 && !slices.ContainsFunc(includers, func(f *decls.File) bool {
		return f.Dir() != header.Dir() || !f.Kind.IsHeader() && !isProgramFile(f)
	})
}

func servesLibrary(r *decls.Reader, header *decls.File) bool {
	const most = 50
	return header.Kind.IsHeader() && slices.ContainsFunc(r.Scope(header).Includers(most), func(f *decls.File) bool {
		return !f.Kind.IsHeader() && r.BuildOf(f).Library && !isProgramFile(f)
	})
}

var bindingHeader = regexp.MustCompile(`^(?:pybind11/|nanobind/|boost/python|tensorflow/|torch/(?:extension|library)\.h|(?:Python|jni|mex|napi|Rcpp)\.h)`)

func isBinding(file *decls.File) bool {
	return slices.ContainsFunc(file.Outline.Includes, func(i syntax.Include) bool { return bindingHeader.MatchString(i.Name) })
}

func hasBinding(r *decls.Reader, dir string) bool {
	const largestProgram = 2000
	files := r.FilesUnder(dir)
	return len(files) > largestProgram || slices.ContainsFunc(files, isBinding)
}

const testWord = `(?:unit)?test(?:s|ing)?`

var (
	testPath      = regexp.MustCompile(`(?i)(?:^|[/\\_.-])` + testWord + `[/\\_.-]`)
	accessoryPath = regexp.MustCompile(`(?i)(?:^|[/\\_.-])(?:` + testWord + `|examples?|samples?|demos?|bench(?:marks?)?|tutorials?|tools)[/\\_.-]`)
	bundledPath   = regexp.MustCompile(`(?i)(?:^|[/\\])(?:(?:third|3rd)[_-]?party|externals?|extern|vendor|_?deps|submodules)[/\\]`)
)

// IsTest reports whether a file's path marks it as a test.
func IsTest(r *decls.Reader, file *decls.File) bool { return testPath.MatchString(ownPath(r, file)) }

// IsAccessory reports whether it marks the file as a test, a benchmark, an example or a tool.
// Only a folder marks the last two, since a library may well have a "sample.cu".
func IsAccessory(r *decls.Reader, file *decls.File) bool {
	folder, name := filepath.Split(ownPath(r, file))
	return accessoryPath.MatchString(folder) || testPath.MatchString(name) || strings.Contains(name, "bench")
}

// ownPath leaves out the folders above the one that holds a file and all it includes, which say nothing of it.
func ownPath(r *decls.Reader, file *decls.File) string {
	files := r.Scope(file).Files()
	byPath := func(a, b *decls.File) int { return strings.Compare(a.Source.Path, b.Source.Path) }
	above := filepath.Dir(filepath.Clean(commonFolder([]*decls.File{slices.MinFunc(files, byPath), slices.MaxFunc(files, byPath)})))
	return strings.TrimPrefix(file.Source.Path, above+string(filepath.Separator))
}

// isAccessory reports whether a file is a test or an example of what lies in a folder.
func isAccessory(file *decls.File, dir string) bool {
	return accessoryPath.MatchString(strings.TrimPrefix(file.Source.Path, dir))
}

// isForeignTo reports whether a file belongs to the tests, examples or bundled code of another's project.
func isForeignTo(file, other *decls.File) bool {
	pair := []*decls.File{file, other}
	dir := commonFolder(pair)
	return isAccessory(file, dir) && !isAccessory(other, dir) || bundledPath.MatchString(file.Source.Path[len(dir):])
}
