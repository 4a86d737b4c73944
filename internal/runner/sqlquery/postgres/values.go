package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
)

// encoder appends a value, given in PostgreSQL's text form, as JSON.
// Whatever the server sends, the JSON is valid: text that is not as expected stays a string.
type encoder func(dst, text []byte) []byte

// columnEncoder also says in which format to ask for a column. Text serves every type, but for a moment in time the
// server would spend long on a zone's rules, only for them to be undone here.
func (t *dataType) columnEncoder() (encoder, int16) {
	if t.oid == pgtype.TimestamptzOID {
		return appendBinaryInstant, pgtype.BinaryFormatCode
	}
	return t.encoder(), pgtype.TextFormatCode
}

func (t *dataType) encoder() encoder {
	if t.element != nil {
		element, delimiter := t.element.encoder(), t.element.delimiter
		return func(dst, text []byte) []byte { return appendArray(dst, text, delimiter, element) }
	}
	switch t.oid {
	case pgtype.BoolOID:
		return appendBool
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.XIDOID, pgtype.XID8OID, pgtype.CIDOID:
		return appendInteger
	case pgtype.Float4OID, pgtype.Float8OID:
		return appendFloat
	case pgtype.ByteaOID:
		return appendBytea
	case pgtype.JSONOID, pgtype.JSONBOID:
		return engine.AppendJSON
	case pgtype.TimestampOID:
		return appendTimestamp
	case pgtype.TimestamptzOID:
		return appendInstant
	case pgtype.IntervalOID:
		return appendInterval
	case pgtype.TimetzOID:
		return appendZonedTime
	}
	return engine.AppendText
}

func appendBool(dst, text []byte) []byte { return strconv.AppendBool(dst, string(text) == "t") }

func appendInteger(dst, text []byte) []byte {
	if len(skipInteger(text)) > 0 || len(text) == 0 {
		return engine.AppendText(dst, text)
	}
	return engine.AppendDigits(dst, text)
}

// appendFloat copies the server's digits, which are the shortest exact ones. NaN and the infinities become strings.
func appendFloat(dst, text []byte) []byte {
	rest := skipInteger(text)
	if len(rest) == len(text) {
		return engine.AppendText(dst, text)
	}
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		rest = skipDigits(rest[1:])
	}
	if len(rest) > 2 && rest[0] == 'e' && (rest[1] == '+' || rest[1] == '-') {
		rest = skipDigits(rest[2:])
	}
	if len(rest) > 0 {
		return engine.AppendText(dst, text)
	}
	return append(dst, text...)
}

// skipInteger returns what follows a JSON integer, or all of text if it starts with none.
func skipInteger(text []byte) []byte {
	switch digits := bytes.TrimPrefix(text, []byte("-")); {
	case len(digits) == 0 || !isDigit(digits[0]):
		return text
	case digits[0] == '0':
		return digits[1:]
	default:
		return skipDigits(digits)
	}
}

func skipDigits(text []byte) []byte {
	for len(text) > 0 && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func appendBytea(dst, text []byte) []byte {
	data, err := hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`)))
	if err != nil {
		return engine.AppendText(dst, text)
	}
	return engine.AppendBytes(dst, data)
}

// appendTimestamp leaves what RFC 3339 cannot say (infinity, years BC or past 9999) as PostgreSQL writes and reads it.
func appendTimestamp(dst, text []byte) []byte {
	if bytes.HasSuffix(text, []byte("BC")) {
		return engine.AppendText(dst, text)
	}
	return engine.AppendDateTime(dst, text, "")
}

// appendInstant gives UTC. The session keeps the database's own zone, on which current_date and date_trunc depend.
func appendInstant(dst, text []byte) []byte {
	if utc, ok := bytes.CutSuffix(text, []byte("+00")); ok && len(utc) > 4 && utc[4] == '-' {
		return engine.AppendDateTime(dst, utc, "Z")
	}
	zone := text[max(0, bytes.LastIndexAny(text, "+-")):]
	instant, err := time.Parse(time.DateTime+"-07:00:00"[:min(len(zone), len("-07:00:00"))], string(text))
	if year := instant.UTC().Year(); err != nil || year < 1 || year > 9999 {
		return engine.AppendText(dst, text)
	}
	return append(instant.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

// appendBinaryInstant is appendInstant for a count of microseconds since the year 2000.
func appendBinaryInstant(dst, value []byte) []byte {
	const year2000, perSecond = 946_684_800, 1_000_000
	if len(value) != 8 {
		return engine.AppendText(dst, value)
	}
	micros := int64(binary.BigEndian.Uint64(value))
	instant := time.Unix(year2000+micros/perSecond, micros%perSecond*1000).UTC()
	const afterYear = "-01-02 15:04:05.999999-07"
	switch year := instant.Year(); {
	case micros == math.MaxInt64:
		return append(dst, `"infinity"`...)
	case micros == math.MinInt64:
		return append(dst, `"-infinity"`...)
	case year < 1:
		return fmt.Appendf(dst, `"%04d%s BC"`, 1-year, instant.Format(afterYear))
	case year > 9999:
		return fmt.Appendf(dst, `"%d%s"`, year, instant.Format(afterYear))
	}
	return append(instant.AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

// appendZonedTime gives an offset of whole hours the minutes that RFC 3339 asks for.
func appendZonedTime(dst, text []byte) []byte {
	dst = engine.AppendText(dst, text)
	if bytes.LastIndexAny(text, "+-") == len(text)-len("+02") {
		return append(dst[:len(dst)-1], `:00"`...)
	}
	return dst
}
