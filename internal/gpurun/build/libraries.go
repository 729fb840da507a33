package build

import (
	"regexp"
	"slices"
	"strings"
)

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

// symbolPrefixes tell whether a library is really called. Many programs include cuda.h and use nothing of it.
var symbolPrefixes = map[string]*regexp.Regexp{
	"cuda": regexp.MustCompile(`^cu[A-Z]`), "nvidia-ml": regexp.MustCompile(`^nvml`), "nvToolsExt": regexp.MustCompile(`^nvtx`),
	"cufftw": regexp.MustCompile(`^fftw`), "cufile": regexp.MustCompile(`^cuFile`),
}

// libraryFlags returns the libraries that the includes call for. symbols are those that the program needs, or nil if unknown.
func libraryFlags(headers, symbols []string) (flags []string) {
	for _, header := range headers {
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
