package tool

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Day is the longest unit of a length of time.
const Day = 24 * time.Hour

// ParseSpan reads a length of time, which may also be given in days.
func ParseSpan(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * Day
	}
	if err != nil || length <= 0 {
		return 0, errors.New("write a length of time such as 90s, 15m, 12h or 30d")
	}
	return length, nil
}
