package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

const (
	// refusalLasts is how long a write that the disk refused keeps the store from counting as writable.
	// A small write may still fit where a call's record did not, so one that succeeds proves nothing.
	refusalLasts = 3 * time.Second
	// leastRoom is the free space below which SQLite's disk counts as full.
	leastRoom = 1 << 20
	// probeEvery bounds the work that callers of the readiness check, who need no token, can cause.
	probeEvery = time.Second
)

// PostgreSQL's codes for a write that its disk refused.
const diskFull, ioError, readOnly = "53100", "58030", "25006"

// room is what is known of the disk under the database.
type room struct {
	// dir is the data folder. It is empty for PostgreSQL, where each heartbeat is a write.
	dir     string
	refusal atomic.Pointer[diskRefusal]

	probing  sync.Mutex
	probedAt time.Time
	probeErr error
}

type diskRefusal struct {
	at  time.Time
	err error
}

// Writable reports why the store cannot take a call's record just now.
func (s *Store) Writable() error {
	if last := s.room.refusal.Load(); last != nil && time.Since(last.at) < refusalLasts {
		return fmt.Errorf("the database refused a write; check that its disk has room: %w", last.err)
	}
	return s.room.probe()
}

// noteWrite remembers a failure that would meet any write, not just this one.
func (r *room) noteWrite(err error) {
	if err != nil && refusesAllWrites(err) {
		r.refusal.Store(&diskRefusal{time.Now(), err})
	}
}

func refusesAllWrites(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		primary := failure.Code() & 0xff
		return primary == lib.SQLITE_FULL || primary == lib.SQLITE_IOERR || primary == lib.SQLITE_READONLY
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{diskFull, ioError, readOnly}, failure.Code)
}

// IsDiskFull reports whether the store failed for want of room, in the database or for a file beside it.
func IsDiskFull(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()&0xff == lib.SQLITE_FULL
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == diskFull
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// probe writes a file of its own, because SQLite reuses its log and so can commit a small change on a full disk.
func (r *room) probe() error {
	if r.dir == "" {
		return nil
	}
	r.probing.Lock()
	defer r.probing.Unlock()
	if time.Since(r.probedAt) >= probeEvery {
		r.probedAt, r.probeErr = time.Now(), tryRoom(r.dir)
	}
	return r.probeErr
}

func tryRoom(dir string) error {
	file, err := os.CreateTemp(dir, ".room-")
	if err == nil {
		_, err = io.CopyN(file, rand.Reader, leastRoom) // zeros would take no room on a disk that compresses
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return fmt.Errorf("the data folder takes no more data; check that its disk has room: %w", err)
	}
	return nil
}
