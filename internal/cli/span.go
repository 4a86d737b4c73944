package cli

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/tool"
)

const day = tool.Day

// span is a flag for a length of time, which may also be given in days.
type span time.Duration

func (s *span) Type() string { return "time" }

func (s *span) String() string {
	if length := time.Duration(*s); length == 0 {
		return "0" // which a help page does not show as a default
	} else if length%day != 0 {
		return strings.Replace(strings.Replace(length.String(), "m0s", "m", 1), "h0m", "h", 1)
	}
	return strconv.FormatInt(int64(time.Duration(*s)/day), 10) + "d"
}

// seconds rounds up, since the API refuses 0. It is nil for a flag that has no value.
func (s *span) seconds() *int64 {
	if *s == 0 {
		return nil
	}
	return new(int64(math.Ceil(time.Duration(*s).Seconds())))
}

func (s *span) Set(text string) error {
	length, err := tool.ParseSpan(text)
	*s = span(length)
	return err
}
