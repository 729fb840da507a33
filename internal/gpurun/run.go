package gpurun

import (
	"context"
	"errors"
)

// Run builds and runs a program. A failure to compile, a fault and a time-out are results, not errors.
// The error is the context's after a cancel, wraps ErrUnavailable, or tells why the request is wrong.
func Run(_ context.Context, _ Request) (*Result, error) {
	return nil, errors.ErrUnsupported
}
