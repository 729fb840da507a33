package build

import "regexp"

var (
	statusTypes = map[string]*regexp.Regexp{
		"cudaError_t":    regexp.MustCompile(`^cuda[A-Z]`),
		"CUresult":       regexp.MustCompile(`^cu[A-Z]`),
		"cublasStatus_t": regexp.MustCompile(`^cublas[A-Z]`),
	}
	noStatus = regexp.MustCompile(`GetError|GetStatus|CreateChannelDesc|GetCudartVersion`)
)

func statusType(function string) string {
	for status, pattern := range statusTypes {
		if pattern.MatchString(function) && !noStatus.MatchString(function) {
			return status
		}
	}
	return ""
}
