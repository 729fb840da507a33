//go:build gpu

package lsp_test

import "testing"

// These need nvcc and a GPU: go test -tags gpu -run OnGPU ./internal/lsp
// A binary from `go test -c` runs in the top folder of the checkout, with the server in CUDA_LSP_BINARY.

func TestOnGPUARefusedLaunchLandsOnItsLine(t *testing.T) {
	c := start(t, setup{})
	c.openAs("add.cu", kernel(t, "vector_add_block_2048.cu"))
	result := c.runResult(c.askToRun("add.cu"))
	equal(t, "status", result.Status, "failed")
	contains(t, result.Findings[0].Message, "2048")
	equal(t, "marks", c.markedLines("add.cu"), []int{c.find("add.cu", "// FAULT").Line})
}

func TestOnGPUTheVectorAddRunsCleanOnceFixed(t *testing.T) {
	c := start(t, setup{})
	c.openAs("add.cu", kernel(t, "vector_add_unchecked.cu"))
	broken := c.runResult(c.askToRun("add.cu"))
	equal(t, "status before the fixes", broken.Status, "failed")

	c.close("add.cu")
	c.openAs("fixed.cu", kernel(t, "vector_add_unchecked.cu"))
	c.fixEverything("fixed.cu")
	fixed := c.runResult(c.askToRun("fixed.cu"))
	equal(t, "status after the fixes", fixed.Status, "clean")
	c.expect("window/logMessage", "all 611 sums are right")
	c.expectCodes("fixed.cu")
}
