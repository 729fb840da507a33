package workspace

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Flag is one of a compiler's options with its value, or a word that stands alone.
type Flag struct {
	// Name is the short spelling. It is LinkedFile for an object or a library.
	Name string
	// Value is one item of a list, as the text that is meant. A path in it is absolute.
	Value string
}

// LinkedFile is the Name of a Flag whose Value is a file for the linker.
const LinkedFile = "file"

// Is reports whether the flag has one of the names.
func (f Flag) Is(names ...string) bool { return slices.Contains(names, f.Name) }

// syntax tells how a compiler's options are read.
type syntax struct {
	// valued gives the short spelling of each option that takes a value, by every spelling.
	valued map[string]string
	// joined are those whose value may follow with nothing between.
	joined []string
	// lists are those whose value is split at commas.
	lists []string
}

func spellings(table string) map[string]string {
	short := map[string]string{}
	for option := range strings.FieldsSeq(table) {
		names := strings.Split(option, "|")
		for _, name := range names {
			short[name] = names[0]
		}
	}
	return short
}

// The tables hold the options that are looked at or changed, and those whose value may look like a file or an option.
// Any other stays beside its value without being known.
var (
	nvccSyntax = syntax{
		valued: spellings(`-I|--include-path -isystem|--system-include -include|--pre-include -D|--define-macro -U|--undefine-macro
			-L|--library-path -l|--library -x|--x -std|--std -optf|--options-file -ccbin|--compiler-bindir
			-arch|--gpu-architecture -code|--gpu-code -gencode|--generate-code -rdc|--relocatable-device-code
			-Xcompiler|--compiler-options -Xlinker|--linker-options -Xptxas|--ptxas-options -Xnvlink|--nvlink-options
			-Xarchive|--archive-options -Xcudafe -Xfatbin -Xcicc -o|--output-file -odir|--output-directory -keep-dir|--keep-dir
			-MF|--dependency-output -MT|--dependency-target-name -time|--time`),
		joined: []string{"-isystem", "-I", "-D", "-U", "-L", "-l"},
		lists:  []string{"-I", "-isystem", "-include", "-D", "-U", "-L", "-l", "-optf", "-Xcompiler", "-Xlinker"},
	}
	hostSyntax = syntax{
		valued: spellings(`-I|--include-directory|/I -isystem -iquote -idirafter -include|--include -imacros -D|--define-macro|/D
			-U|--undefine-macro|/U -L -l -x -std|--std -o|--output -MF -MT -MQ -Xclang -Xlinker`),
		joined: []string{"-isystem", "-iquote", "-idirafter", "-I", "-D", "-U", "-L", "-l", "-x", "-MF", "-MT"},
	}

	// notLibraries are the options of nvcc that begin as -l does.
	notLibraries = regexp.MustCompile(`^-(lineinfo|link|lib|lto|ltoir|ldir)(=|$)`)
	linkedFile   = regexp.MustCompile(`^[^-].*\.(o|a|so(\.\d+)*|obj|lib)$`)
	joinedFolder = regexp.MustCompile(`^(-I|-L|-isystem|-iquote)(.+)`)
)

// NvccFlags reads the flags of an nvcc that runs in dir, and keeps their order.
func NvccFlags(dir string, words []string) []Flag { return nvccSyntax.read(dir, words, true) }

func (s syntax) read(dir string, words []string, followFiles bool) (flags []Flag) {
	for len(words) > 0 {
		var flag Flag
		flag, words = s.next(words)
		for _, value := range s.items(flag) {
			// CMake keeps nvcc's include folders in such a file.
			if followFiles && flag.Is("-optf") {
				if text, err := Read(absolute(dir, value)); err == nil {
					flags = append(flags, s.read(dir, splitWords(text), false)...)
					continue
				}
			}
			flags = append(flags, Flag{flag.Name, value}.from(dir))
		}
	}
	return flags
}

func (s syntax) next(words []string) (flag Flag, rest []string) {
	word, rest := words[0], words[1:]
	name, value, hasValue := strings.Cut(word, "=")
	switch short, valued := s.valued[name]; {
	case valued && hasValue:
		return Flag{short, value}, rest
	case valued && len(rest) > 0:
		return Flag{short, rest[0]}, rest[1:]
	case strings.HasPrefix(word, "@"):
		return Flag{"-optf", word[1:]}, rest
	case linkedFile.MatchString(word):
		return Flag{LinkedFile, word}, rest
	}
	for _, name := range s.joined {
		if value, found := strings.CutPrefix(word, name); found && !notLibraries.MatchString(word) {
			return Flag{name, value}, rest
		}
	}
	return Flag{Name: word}, rest
}

func (s syntax) items(flag Flag) (items []string) {
	if !flag.Is(s.lists...) {
		return []string{flag.Value}
	}
	for _, item := range splitList(flag.Value) {
		if flag.Is("-Xcompiler", "-Xlinker") {
			items = append(items, splitWords(item)...) // nvcc hands these to a shell
		} else if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// from makes the flag mean in any folder what it means in dir.
func (f Flag) from(dir string) Flag {
	isPassedOn := f.Is("-Xcompiler", "-Xlinker")
	if folder := joinedFolder.FindStringSubmatch(f.Value); isPassedOn && folder != nil {
		f.Value = folder[1] + absolute(dir, folder[2])
		return f
	}
	isPath := f.Is("-I", "-isystem", "-iquote", "-idirafter", "-L", "-optf", LinkedFile) || f.Is("-ccbin") && filepath.Base(f.Value) != f.Value
	// These are looked for elsewhere if dir has no such file, or are no file at all.
	mayBePath := f.Is("-include", "-imacros") || isPassedOn && !strings.HasPrefix(f.Value, "-")
	if isPath || mayBePath && exists(absolute(dir, f.Value)) {
		f.Value = absolute(dir, f.Value)
	}
	return f
}
