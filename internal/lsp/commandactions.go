package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/protocol"
)

// asCommand is an offer as a client without code action literals must get it.
func asCommand(doc *document, offer offer) protocol.Command {
	return protocol.Command{Title: offer.Title, Command: commandApplyFix, Arguments: []protocol.LSPAny{offer.key(doc)}}
}

// applyFix carries out a command that asCommand made.
func (s *server) applyFix(arguments []protocol.LSPAny) (later, error) {
	if len(arguments) != 1 {
		return nil, invalidParams("%s takes the one argument that a code action gave it", commandApplyFix)
	}
	action, err := s.completeByKey(arguments[0])
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		var answer protocol.ApplyWorkspaceEditResult
		params := &protocol.ApplyWorkspaceEditParams{Label: &action.Title, Edit: *action.Edit}
		err := s.connection.call(ctx, protocol.MethodWorkspaceApplyEdit, params, &answer)
		if err == nil && !answer.Applied {
			err = errors.New("the editor did not apply the fix")
		}
		return nil, err
	}, nil
}
