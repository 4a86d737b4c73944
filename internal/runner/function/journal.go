package function

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"time"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// maxJournalBytes bounds what is kept of one call for a replay.
const maxJournalBytes = 32 << 20

var (
	errDiverged = errors.New("run again after the wait, the code did not do what it had done before, so it was " +
		"stopped. One of its secrets may have changed meanwhile")
	errNotKept = errors.New("it cannot wait for an approval, since what it has read is more than is kept: 32 MiB, " +
		"or less while the server is short of memory. Read less before the call that needs approval")
)

// journal is what a replayable call was told, as frames. The first has its seed and clock. Then, in turn, an Idle
// has a digest of all that the code had asked for by then, and the next frame is what it got.
type journal struct {
	// earlier reads what is left to replay. It is nil from the point that the code had reached.
	earlier *wire.Conn
	content *bytes.Buffer
	// writer adds to content. It is nil once that has outgrown its limit.
	writer *wire.Conn
	memory *budget.Lease

	digest hash.Hash
	asked  *wire.Conn
}

// openJournal goes on with an earlier journal, if there is one. It returns the first frame.
func openJournal(earlier []byte, memory *budget.Lease) (*journal, wire.Frame, error) {
	j := &journal{content: bytes.NewBuffer(earlier), memory: memory, digest: sha256.New()}
	j.writer, j.asked = wire.NewConn(nil, j.content), wire.NewConn(nil, j.digest)
	if earlier != nil {
		j.earlier = wire.NewConn(bytes.NewReader(earlier), nil)
		first, err := j.earlier.Read()
		return j, first, err
	}
	first := wire.Frame{Kind: wire.RunReplayable, Clock: time.Now().UnixMilli(), Head: make([]byte, wire.SeedBytes)}
	_, _ = rand.Read(first.Head) // it never fails
	j.keep(first)
	return j, first, nil
}

func (j *journal) replaying() bool { return j.earlier != nil }

// note adds what the code asks for to the digest.
func (j *journal) note(frame wire.Frame) { _ = j.asked.Write(frame) } // a hash takes everything

// idle is called when the code needs a frame. In a replay it gives the one from before, if there was one.
func (j *journal) idle() (earlier *wire.Frame, err error) {
	if !j.replaying() {
		j.keep(wire.Frame{Kind: wire.Idle, Head: j.digest.Sum(nil)})
		return nil, nil
	}
	if mark, err := j.earlier.Read(); err != nil || !bytes.Equal(mark.Head, j.digest.Sum(nil)) {
		return nil, errDiverged
	}
	frame, err := j.earlier.Read()
	if errors.Is(err, io.EOF) {
		j.earlier = nil
		return nil, nil
	}
	return &frame, err
}

// keep gives the journal up if the frame does not fit. That matters only if the code later has to wait.
func (j *journal) keep(frame wire.Frame) {
	if j.writer == nil {
		return
	}
	size := len(frame.Head) + len(frame.Body)
	// A buffer may be twice the size of its content.
	if j.content.Len()+size > maxJournalBytes || j.memory.Grow(2*int64(size)) != nil {
		j.writer, j.content = nil, nil
		j.memory.Release()
		return
	}
	_ = j.writer.Write(frame) // a buffer takes everything
}
