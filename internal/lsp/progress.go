package lsp

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
)

// progressPatience is how long work waits for the client to accept its progress display.
const progressPatience = time.Second

var tokens atomic.Int64

// progress is one display of work in the client. With no token it does nothing.
type progress struct {
	connection *connection
	token      protocol.ProgressToken
	percentage uint32
}

// beginProgress may wait for the client, so it is not for the loop.
func (s *server) beginProgress(ctx context.Context, token protocol.ProgressToken, begin protocol.WorkDoneProgressBegin) *progress {
	p := &progress{connection: s.connection, token: token}
	if token == nil && s.client.capabilities.Window.WorkDoneProgress {
		ctx, cancel := context.WithTimeout(ctx, progressPatience)
		defer cancel()
		fresh := protocol.String(fmt.Sprint(serverName, "/", tokens.Add(1)))
		if s.connection.call(ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: fresh}, nil) == nil {
			p.token = fresh
		}
	}
	begin.Kind = "begin"
	p.send(&begin)
	return p
}

func (p *progress) send(value any) {
	if p.token != nil {
		p.connection.notify(protocol.MethodProgress, &protocol.ProgressParams{Token: p.token, Value: encode(value)})
	}
}

func (p *progress) step(text string) {
	p.send(&protocol.WorkDoneProgressReport{Kind: "report", Message: &text})
}

// files is a workspace.Progress.
func (p *progress) files(done, total int) {
	if percentage := uint32(100 * done / total); percentage != p.percentage {
		p.percentage = percentage
		p.send(&protocol.WorkDoneProgressReport{Kind: "report", Message: new(fmt.Sprintf("%d/%d", done, total)), Percentage: &percentage})
	}
}

func (p *progress) end(text string) {
	p.send(&protocol.WorkDoneProgressEnd{Kind: "end", Message: &text})
}

func (s *server) cancelProgress(params *protocol.WorkDoneProgressCancelParams) {
	if params.Token != nil && params.Token == s.runs.token {
		s.runs.current.stop()
	}
}
