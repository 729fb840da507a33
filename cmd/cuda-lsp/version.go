package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// release is the version of this source tree.
const release = "0.1.0"

func version() string { return release }

func init() { register(newVersionCommand) }

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(command *cobra.Command, _ []string) { fmt.Fprintln(command.OutOrStdout(), "cuda-lsp", version()) },
	}
}
