package tool

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestServicesAskToWaitInManyWays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(25 * 365 * 24 * time.Hour) // the bubble's clock starts before Unix times had ten digits
		soon := time.Now().Add(time.Minute)
		seconds, milliseconds := strconv.FormatInt(soon.Unix(), 10), strconv.FormatInt(soon.UnixMilli(), 10)
		for _, c := range []struct {
			status    int
			header    []string
			transient bool
			wait      time.Duration
		}{
			{429, []string{"Retry-After", "2.5"}, true, 2500 * time.Millisecond},
			{503, []string{"Retry-After", soon.UTC().Format(http.TimeFormat)}, true, time.Minute},
			{429, []string{"Retry-After", "NaN"}, true, 0},
			{429, []string{"X-RateLimit-Reset", milliseconds}, true, time.Minute},
			{429, []string{"X-RateLimit-Reset", "7"}, true, 7 * time.Second},
			{429, []string{"X-RateLimit-Remaining", "9", "X-RateLimit-Reset", seconds}, true, 0},
			{403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds}, true, time.Minute},
			{403, []string{"Retry-After", "60"}, true, time.Minute},
			{403, []string{"X-RateLimit-Remaining", "9", "X-RateLimit-Reset", seconds}, false, 0},
			{404, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", seconds}, false, 0},
		} {
			header := http.Header{}
			for pair := range slices.Chunk(c.header, 2) {
				header.Set(pair[0], pair[1])
			}
			result := Rejected(false, c.status, header, Errorf(CodeHTTP, "No"))
			if result.Transient != c.transient || result.Error.RetryAfter != c.wait {
				t.Errorf("%d %v: transient is %v, and the wait %s", c.status, c.header, result.Transient, result.Error.RetryAfter)
			}
		}
	})
}

func FuzzAWaitIsBounded(f *testing.F) {
	f.Add("120", "")
	f.Add("Wed, 21 Oct 2015 07:28:00 GMT", "1e13")
	f.Add("", "NaN")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", "")
	f.Fuzz(func(t *testing.T, after, reset string) {
		header := http.Header{"Retry-After": {after}, "X-Ratelimit-Reset": {reset}}
		if wait := waitAskedFor(http.StatusTooManyRequests, header); wait < 0 || wait > 30*Day {
			t.Fatalf("%v asks for %s", header, wait)
		}
	})
}
