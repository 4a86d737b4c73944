package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
)

// bridge carries MCP between a client's pipes and /mcp. Each line is one POST, and lines do not wait for each other.
type bridge struct {
	endpoint string
	header   http.Header
	http     *http.Client

	mu      sync.Mutex
	out     io.Writer
	version string                        // agreed by initialize
	cancels map[string]context.CancelFunc // by request id
}

// run serves until in has ended and every request is answered, or until ctx ends.
func (b *bridge) run(ctx context.Context, in io.Reader) error {
	b.cancels = map[string]context.CancelFunc{}
	ended := make(chan error, 1)
	go func() { ended <- b.read(ctx, in) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (b *bridge) read(ctx context.Context, in io.Reader) error {
	var underWay sync.WaitGroup
	defer underWay.Wait()
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			underWay.Go(b.accept(ctx, line))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// accept does what must happen in the order of the lines, and returns the rest of the work.
func (b *bridge) accept(ctx context.Context, line []byte) func() {
	message, err := mcpwire.Parse(line)
	if err != nil {
		message.ID = jsontext.Value("null") // a batch, or something that the server will refuse
	}
	params := rawjson.Members(message.Params)
	b.mu.Lock()
	defer b.mu.Unlock()
	if message.Method == mcpwire.MethodCancelled {
		if cancel := b.cancels[string(params.Get("requestId"))]; cancel != nil {
			cancel()
		}
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	if message.ID != nil {
		b.cancels[string(message.ID)] = cancel
	}
	header := b.header.Clone()
	version := cmp.Or(mcpwire.String(rawjson.Members(params.Get("_meta")).Get(mcpwire.MetaVersion)), b.version)
	mcpwire.SetHeaders(header, version, message.Method, mcpwire.String(params.Get("name")))
	return func() {
		defer cancel()
		reply := b.forward(ctx, header, line, message)
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.cancels, string(message.ID))
		if message.Method == mcpwire.MethodInitialize {
			response, _ := mcpwire.Parse(reply)
			b.version = mcpwire.String(rawjson.Members(response.Result).Get("protocolVersion"))
		}
		if isNotification := message.Method != "" && message.ID == nil; len(reply) > 0 && !isNotification && ctx.Err() == nil {
			_, _ = b.out.Write(append(reply, '\n')) // a client that has gone closes stdin too
		}
	}
}

// forward gives the line to write back, which is empty if the message needs no answer.
func (b *bridge) forward(ctx context.Context, header http.Header, line []byte, message mcpwire.Message) jsontext.Value {
	status, body, err := b.post(ctx, header, line)
	response, parseErr := mcpwire.Parse(body)
	switch {
	case err == nil && status == http.StatusAccepted:
		return nil
	case err == nil && parseErr == nil && response.Error != nil:
		response.ID = message.ID // the server refuses a bad token before it reads the id
		return response.JSON()
	case err == nil && status == http.StatusOK && body.Compact(jsontext.AllowDuplicateNames(true)) == nil:
		return body
	case err == nil:
		err = fmt.Errorf("the answer was HTTP %d, and not MCP", status)
	}
	text := fmt.Sprintf("No answer from Errand at %s: %s. Check ERRAND_URL, and that the server runs.", b.endpoint, err)
	failure, isNetwork := errors.AsType[*net.OpError](err)
	neverArrived := isNetwork && failure.Op == "dial" || status == http.StatusNotFound
	if message.Method == mcpwire.MethodCallTool && !neverArrived {
		text += " The tool may still have run: do not repeat the call before checking."
	}
	return mcpwire.Message{ID: message.ID, Error: mcpwire.Errorf(mcpwire.CodeServer, "%s", text)}.JSON()
}

func (b *bridge) post(ctx context.Context, header http.Header, line []byte) (int, jsontext.Value, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.endpoint, bytes.NewReader(line))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	response, err := b.http.Do(request)
	if err != nil {
		return 0, nil, errors.Unwrap(err) // without the URL again
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
