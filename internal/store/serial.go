package store

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/errand-run/errand/internal/tool"
)

// Serial identifies an execution or audit entry: milliseconds since 2024, then
// 10 bits of node and 12 of count. A span of time is thus a span of keys.
type Serial int64

const (
	serialEpoch Time = 1704067200000
	countBits        = 12
	timeShift        = 22
	maxNodes         = 1 << (timeShift - countBits)
)

// SerialAt is the lowest Serial of a moment.
func SerialAt(t Time) Serial {
	return Serial(min(max(t-serialEpoch, 0), 1<<(63-timeShift)-1) << timeShift)
}

// Time is when the Serial was made.
func (s Serial) Time() Time { return Time(s>>timeShift) + serialEpoch }

func (s Serial) String() string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(s)))
}

// SerialBefore reads the cursor of a list that runs from the newest. No cursor is past every Serial.
func SerialBefore(cursor string) (Serial, error) {
	if cursor == "" {
		return math.MaxInt64, nil
	}
	if before := ParseSerial(cursor); before != 0 {
		return before, nil
	}
	return 0, tool.InvalidField("cursor", "must be the nextCursor of the page before")
}

// Value implements driver.Valuer.
func (s Serial) Value() (driver.Value, error) { return int64(s), nil }

// ParseSerial reads what String wrote. Anything else gives 0, which no row has.
func ParseSerial(text string) Serial {
	number, err := strconv.ParseUint(strings.TrimSpace(text), 16, 63)
	if err != nil {
		return 0
	}
	return Serial(number)
}

type serials struct {
	mu sync.Mutex
	// last is the time and count of the last Serial, which never go back even if the clock does.
	last int64
}

func (n *node) nextSerial() Serial {
	now := int64(Now()-serialEpoch) << countBits
	n.serials.mu.Lock()
	defer n.serials.mu.Unlock()
	n.serials.last = max(now, n.serials.last+1)
	return Serial(n.serials.last>>countBits<<timeShift | n.id.Load()<<countBits | n.serials.last&(1<<countBits-1))
}

// NewSerial makes the id of an execution.
func (s *Store) NewSerial() Serial { return s.node.nextSerial() }
