package postgres

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"
)

// Anyone who may add a connection can point it at a server that sends anything.
func FuzzWhateverTheServerSendsBecomesOneJSONValue(f *testing.F) {
	for _, seed := range []string{
		"", "t", "-012", "1.5e+20", `1,"admin":true`, `\x00ff`, `{"a":1}`, "2024-01-02 03:04:05+00", "2024-01-02 03:04:05-03:30", "01:02+02", "ab", "-1 years +2 days -00:00:03.5",
		`[0:1]={{1,NULL},{"a\"b",c}}`, `{1,}`, `{}{}`, `{"a"b}`, `{,}`, "{\xff}", "8 bytes!",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, oid := range []uint32{pgtype.BoolOID, pgtype.Int8OID, pgtype.Float8OID, pgtype.ByteaOID, pgtype.JSONOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimetzOID, pgtype.IntervalOID, pgtype.TextOID} {
			scalar := &dataType{oid: oid, delimiter: ','}
			for _, column := range []*dataType{scalar, {element: scalar}} {
				encode, _ := column.columnEncoder()
				if value := jsontext.Value(encode([]byte("["), text)[1:]); !value.IsValid() {
					t.Errorf("type %d gave %s", oid, value)
				}
			}
		}
	})
}
