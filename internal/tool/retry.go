package tool

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"
)

// isThrottled reports a service that asks for fewer calls. GitHub and others do so with 403, and tell it apart
// from a lack of rights only by their headers.
func isThrottled(status int, header http.Header) bool {
	usedUp := header.Get("Retry-After") != "" || header.Get("X-RateLimit-Remaining") == "0"
	return status == http.StatusTooManyRequests || status == http.StatusForbidden && usedUp
}

// waitAskedFor is how long the service wants to be left alone, or 0 if it does not say.
func waitAskedFor(status int, header http.Header) time.Duration {
	stated := header.Get("Retry-After")
	if at, err := http.ParseTime(stated); err == nil {
		return Wait(time.Until(at).Seconds())
	}
	// Every reply has a reset time, but it is a wait only if this window is the limit that was reached.
	if remaining := header.Get("X-RateLimit-Remaining"); isThrottled(status, header) && cmp.Or(remaining, "0") == "0" {
		stated = cmp.Or(stated, header.Get("X-RateLimit-Reset"))
	}
	seconds, err := strconv.ParseFloat(stated, 64)
	if err != nil {
		return 0
	}
	// Services give a reset as a number of seconds, or as a Unix time in seconds or milliseconds.
	if seconds > 1e12 {
		seconds /= 1000
	}
	if seconds > 1e9 {
		seconds -= float64(time.Now().Unix())
	}
	return Wait(seconds)
}

// Wait makes a service's number of seconds a duration, of at most 30 days.
func Wait(seconds float64) time.Duration {
	const longest = 30 * 24 * time.Hour
	if seconds <= 0 || math.IsNaN(seconds) {
		return 0
	}
	return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
}

// MayRepeat reports whether a call that ended so can safely be tried again: a read, or a write that was never sent.
func (r Result) MayRepeat(write bool) bool { return r.Transient && (!write || r.Unsent) }

// TellWait passes a service's wish to be left alone on to the caller, as a number and in the message.
func (e *Error) TellWait(wait time.Duration) {
	if wait > 0 {
		e.RetryAfterSeconds = int(math.Ceil(wait.Seconds()))
		e.Message += " (The service asks to wait " + strconv.Itoa(e.RetryAfterSeconds) + " s.)"
	}
}
