package main

import (
	"testing"

	"cuda-lsp/internal/testtools"
)

func TestMain(m *testing.M) { testtools.Main(m) }
