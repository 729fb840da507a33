package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cuda-lsp/internal/lsp"
)

// exitNoShutdown is the status that the protocol asks for when no shutdown request came before the end.
const exitNoShutdown exitStatus = 1

func init() { register(newServeCommand) }

func newServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve an editor over standard input and output",
		Args:  cobra.NoArgs,
		RunE:  serve,
	}
	command.Flags().Bool("stdio", true, "use standard input and output, as the server always does")
	// Clients built on vscode-languageclient may add this. The initialize request has the same number.
	command.Flags().Int("clientProcessId", 0, "")
	_ = command.Flags().MarkHidden("clientProcessId")
	return command
}

func serve(command *cobra.Command, _ []string) error {
	// Neither a signal nor a write to a dead client may end the server before it has ended a running program.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	tuneCollector(serverHeadroom)
	widenPipe(os.Stdout)
	err := lsp.Serve(ctx, command.InOrStdin(), command.OutOrStdout(), version())
	if errors.Is(err, lsp.ErrNoShutdown) {
		return exitNoShutdown
	}
	return err
}
