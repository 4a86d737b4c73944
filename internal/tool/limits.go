package tool

import "time"

// Limits that more than one package enforces.
const (
	DefaultTimeout    = 10 * time.Second
	MaxTimeout        = 18 * time.Second
	ConnectionTimeout = 30 * time.Second
	// LongestTimeout is for the calls that may go on after their caller has had an answer.
	LongestTimeout = 15 * time.Minute

	// LongestLookback is how far back a rule can ask whether a tool was run.
	LongestLookback = 31 * Day

	MaxRequestBytes  = 10 << 20
	MaxJSONDepth     = 128
	MaxDocumentBytes = 64 << 20
	MinSecretLength  = 4
)
