package build

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// userFlags are the user's own nvcc flags, sorted by the step that they belong to.
type userFlags struct {
	// common go to every compile and to the link; toolchain, which the tracer needs too, are among them.
	common, toolchain []string
	link              []string
	includeDirs       []string
	// linked are the files and folders that the linker reads.
	linked  []string
	hasArch bool
}

var (
	archFlag      = regexp.MustCompile(`^(-arch|--gpu-architecture|-gencode|--generate-code|-code|--gpu-code)(=|$)`)
	toolchainFlag = regexp.MustCompile(`^(-ccbin|--compiler-bindir|--?allow-unsupported-compiler)(=|$)`)
	folderFlag    = regexp.MustCompile(`^(-I|--include-path|-L|--library-path)=?(.*)`)
	linkedFile    = regexp.MustCompile(`^[^-].*\.(o|a|so|obj|lib)$`)
	plainDefine   = regexp.MustCompile(`^[\w=.+\-/:]+$`)
)

// sortFlags also makes paths absolute, as nvcc does not run in the user's folder.
func sortFlags(flags []string, root string) (sorted userFlags) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) || strings.HasPrefix(path, "/") {
			return path
		}
		return filepath.Join(root, path)
	}
	for i := 0; i < len(flags); i++ {
		flag := flags[i]
		withValue := func() []string {
			if strings.Contains(flag, "=") || strings.Contains(flag, "allow-") || i+1 == len(flags) {
				return []string{flag}
			}
			i++
			return []string{flag, flags[i]}
		}
		switch folder := folderFlag.FindStringSubmatch(flag); {
		case folder != nil:
			if folder[2] == "" && i+1 < len(flags) {
				i++
				folder[2] = flags[i]
			}
			if dir := absolute(folder[2]); folder[1] == "-I" || folder[1] == "--include-path" {
				sorted.includeDirs = append(sorted.includeDirs, dir)
			} else {
				sorted.link, sorted.linked = append(sorted.link, "-L"+dir), append(sorted.linked, dir)
			}
		case linkedFile.MatchString(flag):
			sorted.link, sorted.linked = append(sorted.link, absolute(flag)), append(sorted.linked, absolute(flag))
		case strings.HasPrefix(flag, "-l") && flag != "-lineinfo" && len(flag) > 2:
			sorted.link = append(sorted.link, flag)
		case archFlag.MatchString(flag) || toolchainFlag.MatchString(flag):
			sorted.hasArch = sorted.hasArch || archFlag.MatchString(flag)
			words := withValue()
			sorted.common, sorted.toolchain = append(sorted.common, words...), append(sorted.toolchain, words...)
		default:
			sorted.common = append(sorted.common, flag)
		}
	}
	return sorted
}

// libraries gives, by header, what a program that includes it must be linked with.
var libraries = map[string][]string{
	"cublas.h": {"cublas"}, "cublas_v2.h": {"cublas"}, "cublasXt.h": {"cublas"}, "cublasLt.h": {"cublasLt", "cublas"},
	"cufft.h": {"cufft"}, "cufftXt.h": {"cufft"}, "cufftw.h": {"cufftw", "cufft"},
	"curand.h": {"curand"}, "curand_kernel.h": {"curand"}, "cusparse.h": {"cusparse"}, "cusparse_v2.h": {"cusparse"},
	"cusolverDn.h": {"cusolver", "cublas"}, "cusolverSp.h": {"cusolver", "cusparse"}, "cusolverRf.h": {"cusolver"},
	"cudnn.h": {"cudnn"}, "nccl.h": {"nccl"}, "nvrtc.h": {"nvrtc"}, "nvJitLink.h": {"nvJitLink"}, "nvjpeg.h": {"nvjpeg"},
	"cufile.h": {"cufile"}, "cutensor.h": {"cutensor"}, "nvml.h": {"nvidia-ml"}, "nvToolsExt.h": {"nvToolsExt"}, "cuda.h": {"cuda"},
	"npp.h": {"nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppisu", "nppitc", "npps", "nppc"},
}

// symbolPrefixes tell whether a library is really called. Many programs include cuda.h and use nothing of it,
// and an include may stand under a condition that is false.
var symbolPrefixes = map[string]*regexp.Regexp{
	"cuda": regexp.MustCompile(`^cu[A-Z]`), "nvidia-ml": regexp.MustCompile(`^nvml`), "nvToolsExt": regexp.MustCompile(`^nvtx`),
	"cufftw": regexp.MustCompile(`^fftw`), "cufile": regexp.MustCompile(`^cuFile`),
}

// libraryFlags returns the libraries that the includes call for. symbols are those that the program needs, or nil if unknown.
func (in Inputs) libraryFlags(symbols []string) (flags []string) {
	for _, header := range in.libraryHeaders {
		for _, library := range libraries[header] {
			called := func(symbol string) bool { return strings.HasPrefix(symbol, library) }
			if prefix := symbolPrefixes[library]; prefix != nil {
				called = prefix.MatchString
			} else if header == "npp.h" {
				called = func(symbol string) bool { return strings.HasPrefix(symbol, "npp") }
			}
			if flag := "-l" + library; !slices.Contains(flags, flag) && (symbols == nil || slices.ContainsFunc(symbols, called)) {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}

// defineFlags passes plain defines as flags, and others in a header: nvcc splits at commas and lets a shell see the rest.
func defineFlags(defines []string, dir string) (flags []string, header string) {
	for _, define := range defines {
		if plainDefine.MatchString(define) {
			flags = append(flags, "-D"+define)
			continue
		}
		name, value, hasValue := strings.Cut(define, "=")
		if !hasValue {
			value = "1"
		}
		header += "#define " + name + " " + strings.ReplaceAll(value, "\n", " ") + "\n"
	}
	if header != "" {
		flags = append(flags, "-include", path.Join(dir, definesHeader))
	}
	return flags, header
}

// ToolchainFlags returns those of the user's flags that choose the host compiler and the architecture.
func ToolchainFlags(flags []string) []string { return sortFlags(flags, "").toolchain }
