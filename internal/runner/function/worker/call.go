package worker

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

const (
	maxLogLines = 1000
	maxLogBytes = 1 << 20
)

// call is what the worker holds outside the engine for the call that it is running.
type call struct {
	// varies is set once the script has done anything that could go differently another time.
	varies bool

	// replayable is nil unless the code may call tools.
	replayable *replayable

	timers   []timer
	requests int
	// pending maps each unanswered request to whether it writes.
	pending map[uint32]bool

	logs                  []byte
	logLines, droppedLogs int

	settled            bool
	failure            string
	outputVars, traces []byte
	path               *string
}

// log keeps a line whole or not at all, since a cut could leave part of a secret for masking to miss.
func (c *call) log(line []byte) {
	if c.logLines >= maxLogLines || len(c.logs)+len(line) > maxLogBytes {
		c.droppedLogs++
		return
	}
	c.logLines++
	c.logs = appendDebug(c.logs, line)
}

func appendDebug(traces, message []byte) []byte {
	traces = append(traces, `{"type":"debug","payload":{"message":`...)
	return append(rawjson.AppendQuote(traces, message), "}},"...)
}

func (c *call) fail(message string) {
	c.settled = true
	switch {
	case c.failure != "":
	case len(message) > wire.MaxHeadBytes:
		c.failure = "The function threw an error whose text is larger than the limit of 1 MiB."
	default:
		c.failure = strings.ToValidUTF8(message, "\uFFFD")
	}
}

func (c *call) result() (wire.Outcome, []byte) {
	if c.failure != "" {
		c.outputVars, c.path, c.traces = []byte("{}"), nil, nil
	}
	output := make([]byte, 0, len(c.outputVars)+len(c.logs)+len(c.traces)+128)
	output = append(append(append(output, `{"outputVars":`...), c.outputVars...), `,"path":`...)
	if c.path == nil {
		output = append(output, "null"...)
	} else {
		output = rawjson.AppendQuote(output, *c.path)
	}
	output = append(append(output, `,"traces":[`...), c.logs...)
	if c.droppedLogs > 0 {
		output = appendDebug(output, fmt.Appendf(nil, "%d console lines were left out: a call keeps at most 1,000 lines and 1 MiB.", c.droppedLogs))
	}
	output = bytes.TrimSuffix(append(output, c.traces...), []byte(","))
	return wire.Outcome{Error: c.failure, Path: c.path}, append(output, "]}"...)
}
