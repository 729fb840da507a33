package lsp_test

import "testing"

func TestTheDoctorDoesNotTryTheProjectsLauncher(t *testing.T) {
	c := start(t, setup{files: map[string]string{".cuda-lsp.toml": "[run]\nlauncher = \"./mine\"\nnvcc = \"./nowhere/nvcc\"\n"}})
	var report string
	c.call("workspace/executeCommand", object{"command": "cuda-lsp.doctor", "arguments": []string{c.uri("a.cu")}}, &report)
	contains(t, report, "untried  launcher")
}
