package workspace

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/source"
)

// Command is how compile_commands.json compiles a file.
type Command struct {
	// Flags are for nvcc, in their order. They leave out the input and what chooses the output.
	Flags []Flag
	// Dropped are the words of another compiler's command that nvcc cannot be given.
	Dropped []string
	// Listed is false if the file has no command, and Flags are the include folders of a neighbour.
	Listed bool
}

var (
	nvccName    = regexp.MustCompile(`^nvcc(_wrapper|-[\d.]+|\.exe)?$`)
	wrapperName = regexp.MustCompile(`^(s?ccache|distcc|icecc)(\.exe)?$`)
	gccName     = regexp.MustCompile(`(^|-)(gcc|g\+\+|cc|c\+\+)(-[\d.]+)?$`)

	choosesOutput = regexp.MustCompile(`^(-(o|c|odir|dw|M[A-Z]*|keep|keep-dir|save-temps|time|ptx|cubin|fatbin|v)|/c|` +
		`--(compile|device-w|keep|save-temps|ptx|cubin|fatbin|verbose|generate-(nonsystem-)?dependenc[\w-]+)|--?)$`)
	nvccStandard = regexp.MustCompile(`^c\+\+(03|11|14|17|20)$`)
	optimisation = regexp.MustCompile(`^-O[0-3]$`)
)

// readCommand reads the words of a command that compiles file in dir.
func readCommand(dir, file string, words []string) Command {
	dir, words = compilerStep(dir, file, words)
	// A wrapper such as ccache may come first.
	leading := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") || strings.HasPrefix(word, "@") })
	if leading < 0 {
		leading = len(words)
	}
	compilerAt := func(name *regexp.Regexp) int {
		return slices.IndexFunc(words[:leading], func(word string) bool { return name.MatchString(filepath.Base(word)) })
	}
	command := Command{Listed: true}
	if at := compilerAt(nvccName); at >= 0 {
		command.Flags = slices.DeleteFunc(NvccFlags(dir, words[at+1:]), isInputOrOutput)
		for i, flag := range command.Flags {
			if flag.Is("-dc", "--device-c") {
				command.Flags[i] = Flag{"-rdc", "true"}
			}
		}
		return command
	}
	at := compilerAt(gccName)
	first := min(max(at, compilerAt(wrapperName)+1)+1, len(words))
	for _, flag := range slices.DeleteFunc(hostSyntax.read(dir, words[first:], true), isInputOrOutput) {
		command.translate(flag, at >= 0)
	}
	return command
}

// compilerStep picks the step that names file out of a command such as "cd build && nvcc a.cu 2>log".
func compilerStep(dir, file string, words []string) (string, []string) {
	for {
		end := slices.IndexFunc(words, func(word string) bool { return word == "&&" || word == ";" })
		if end < 0 {
			break
		}
		step := words[:end]
		if len(step) == 2 && step[0] == "cd" {
			dir = absolute(dir, step[1])
		} else if slices.ContainsFunc(step, func(word string) bool { return filepath.Base(word) == filepath.Base(file) }) {
			words = step
			break
		}
		words = words[end+1:]
	}
	redirects := func(word string) bool { return strings.IndexAny(strings.TrimLeft(word, "12&"), ">|") == 0 }
	if end := slices.IndexFunc(words, redirects); end >= 0 {
		words = words[:end]
	}
	return dir, words
}

func isInputOrOutput(flag Flag) bool {
	isSource := !strings.HasPrefix(flag.Name, "-") && source.KindOf(flag.Name) != source.Other
	return isSource || flag.Is(LinkedFile) || choosesOutput.MatchString(flag.Name)
}

// translate adds a flag of a compiler that is not nvcc. Only GCC's can all be handed on, as that is nvcc's own host compiler.
func (c *Command) translate(flag Flag, isGCC bool) {
	words := []string{flag.Name}
	if flag.Is("-std") {
		words[0] += "=" + flag.Value
	} else if flag.Value != "" {
		words = append(words, flag.Value)
	}
	switch {
	case flag.Is("-I", "-isystem", "-include", "-D", "-U"), flag.Is("-std") && nvccStandard.MatchString(flag.Value),
		flag.Is("-x") && (flag.Value == "c" || flag.Value == "c++"), optimisation.MatchString(flag.Name):
		c.Flags = append(c.Flags, flag)
	case flag.Is("-x") && flag.Value == "cuda":
		c.Flags = append(c.Flags, Flag{"-x", "cu"})
	case flag.Is("-iquote"):
		c.Flags = append(c.Flags, Flag{"-I", flag.Value})
	case isGCC:
		for _, word := range words {
			c.Flags = append(c.Flags, Flag{"-Xcompiler", word})
		}
	case flag.Is("-std") && nvccStandard.MatchString(strings.Replace(flag.Value, "gnu", "c", 1)):
		c.Flags = append(c.Flags, Flag{"-std", strings.Replace(flag.Value, "gnu", "c", 1)})
	case !flag.Is("-g"):
		c.Dropped = append(c.Dropped, words...)
	}
}
