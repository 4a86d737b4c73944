// Package wire is what the server and a function worker say to each other over their pipes.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
)

// Limits that both sides know.
const (
	// MaxBodyBytes bounds what a function returns, and the body of one of its requests.
	MaxBodyBytes = 16 << 20
	// MaxHeadBytes bounds a request's URL and headers, and an error's text.
	MaxHeadBytes = 1 << 20
	// MaxRequests bounds the requests of one call.
	MaxRequests = 100
	// MaxToolCalls bounds the tools that one function or script calls.
	MaxToolCalls = 100
	// SeedBytes is the size of the seed of a replayable call.
	SeedBytes = 32
)

// BundleName is the file name that a function's stack frames carry until they are mapped to its sources.
const BundleName = "errand-bundle.js"

// Kind says what a frame means.
type Kind byte

// What the server sends.
const (
	Run   Kind = iota + 1 // Head: the program's key; Body: inputVars
	Code                  // answers Need. Head: the kind of fetch; Body: the bundle
	Reply                 // answers Fetch. Head: a Response; Body: its body
	Wake                  // answers Sleep, or an Idle whose timer is due
	// A replayable call may call tools. It takes its clock and its chance from the server, and gets one frame for
	// each Idle, so the same frames always bring it to the same point.
	RunReplayable // Head: a seed, then the program's key; Body: inputVars
	Answer        // answers Call. Head: a tool.Answer; Body: the output
	Stop          // answers Idle: the call ends here, and will be replayed
)

// What a worker sends.
const (
	Ready Kind = iota + 16 // Head: empty, or why the worker cannot serve
	Need                   // the worker does not hold this program
	Fetch                  // Head: a Request; Body: its body
	Abort                  // gives up the Fetch with this ID
	Sleep                  // ID: milliseconds until the next timer
	Done                   // Head: an Outcome, unless that is empty; Body: the call's output
	Call                   // Head: a tool's name; Body: its input
	Idle                   // a replayable call needs a frame. ID: 0, or one more than the milliseconds until the next timer
)

// Request is the head of a Fetch.
type Request struct {
	Method  string      `json:"method"`
	URL     string      `json:"url"`
	Headers [][2]string `json:"headers"`
	// Redirect is follow, manual or error.
	Redirect string `json:"redirect"`
}

// Writes reports whether the request makes the function count as a write.
func (r *Request) Writes() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// Response is the head of a Reply.
type Response struct {
	Error      string      `json:"error,omitzero"`
	Status     int         `json:"status"`
	StatusText string      `json:"statusText"`
	URL        string      `json:"url"`
	Redirected bool        `json:"redirected"`
	Headers    [][2]string `json:"headers"`
}

// Outcome is the head of Done.
type Outcome struct {
	Error string  `json:"error,omitzero"`
	Path  *string `json:"path,omitzero"`
	// Spent asks the server to end this worker.
	Spent bool `json:"spent,omitzero"`
}

// Frame is one message.
type Frame struct {
	Kind Kind
	ID   uint32
	// Clock is the time, in Unix milliseconds, in frames to a replayable call.
	Clock      int64
	Head, Body []byte
}

const prefixBytes = 21

// ErrOversized reports a frame that no honest peer sends.
var ErrOversized = errors.New("oversized frame")

// Conn is one end. One goroutine may read while another writes.
type Conn struct {
	reader *bufio.Reader
	writer *bufio.Writer
}

// NewConn joins two pipes.
func NewConn(in io.Reader, out io.Writer) *Conn {
	const buffered = 16 << 10
	return &Conn{bufio.NewReaderSize(in, buffered), bufio.NewWriterSize(out, buffered)}
}

// Write sends a frame; a small one takes one system call.
func (c *Conn) Write(frame Frame) error {
	prefix := append(c.writer.AvailableBuffer(), byte(frame.Kind))
	prefix = binary.LittleEndian.AppendUint32(prefix, frame.ID)
	prefix = binary.LittleEndian.AppendUint32(prefix, uint32(len(frame.Head)))
	prefix = binary.LittleEndian.AppendUint32(prefix, uint32(len(frame.Body)))
	prefix = binary.LittleEndian.AppendUint64(prefix, uint64(frame.Clock))
	for _, part := range [...][]byte{prefix, frame.Head, frame.Body} {
		_, _ = c.writer.Write(part) // Flush reports it
	}
	return c.writer.Flush()
}

// Read waits for a frame.
func (c *Conn) Read() (Frame, error) {
	prefix, err := c.reader.Peek(prefixBytes)
	if err != nil {
		return Frame{}, err
	}
	frame := Frame{Kind: Kind(prefix[0]), ID: binary.LittleEndian.Uint32(prefix[1:])}
	frame.Clock = int64(binary.LittleEndian.Uint64(prefix[13:]))
	head, body := int64(binary.LittleEndian.Uint32(prefix[5:])), int64(binary.LittleEndian.Uint32(prefix[9:]))
	// Escaping and console lines come on top of the limits that a script is held to.
	if head > 8*MaxHeadBytes || body > 2*MaxBodyBytes {
		return Frame{}, ErrOversized
	}
	_, _ = c.reader.Discard(prefixBytes)
	data := make([]byte, head+body)
	_, err = io.ReadFull(c.reader, data)
	frame.Head, frame.Body = data[:head:head], data[head:]
	return frame, err
}
