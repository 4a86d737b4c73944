// The race detector makes sync.Pool drop values, so allocations say nothing under it.

//go:build !race

package rawjson_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/excerpt"
	"github.com/errand-run/errand/internal/hide"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
)

const secret = "k3y!"

// shape is a legal document of any size: pieces in a row, between an opening and an end.
type shape struct {
	open  string
	piece func(r *rand.Rand, i int) string
	end   string
}

func always(piece string) func(*rand.Rand, int) string {
	return func(*rand.Rand, int) string { return piece }
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func randomValue(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(3) == 0 {
		return []string{"0", "1.5e3", "null", `""`, `"` + secret + `"`, `"\u00e9%41"`, "[]", `"5"`}[r.IntN(8)]
	}
	if r.IntN(2) == 0 {
		return "[" + randomValue(r, depth-1) + ", " + randomValue(r, depth-1) + "]"
	}
	return `{"a": ` + randomValue(r, depth-1) + `,"` + secret + `":` + randomValue(r, depth-1) + "}"
}

var shapes = map[string]shape{
	"flat":       {"[", always("0,"), "0]"},
	"empty":      {"[", always("[],{},"), "0]"},
	"deep":       {strings.Repeat("[", 120), always("0,"), "0" + strings.Repeat("]", 120)},
	"many deep":  {"[", always(nested(120, `"`+strings.Repeat("x", 200)+`"`) + ","), "0]"},
	"wide":       {"{", func(_ *rand.Rand, i int) string { return fmt.Sprintf(`"%x":0,`, i) }, `"":0}`},
	"secret key": {"{", func(_ *rand.Rand, i int) string { return fmt.Sprintf(`"%s%x":0,`, secret, i) }, `"":0}`},
	"long key":   {`{"`, always("é"), `":0}`},
	"secrets":    {`["`, always(secret), `"]`},
	"addresses":  {`["`, always("a@b.c "), `"]`},
	"labels":     {`["`, always("b c:<b>4 "), `"]`},
	"escapes":    {`["`, always(`\\\\u0041%2525\n` + secret), `"]`},
	"random":     {"[", func(r *rand.Rand, _ int) string { return randomValue(r, 6) + "," }, "0]"},
}

func (s shape) document(size int) jsontext.Value {
	r, out := rand.New(rand.NewPCG(7, 7)), []byte(`{"body":`+s.open)
	for i := 0; len(out) < size-2048; i++ {
		out = append(out, s.piece(r, i)...)
	}
	return append(out, s.end+"}"...)
}

// job does something with a document, and says what is wrong with the outcome.
type job func(document jsontext.Value) (fault string)

func checking(t *testing.T, body string, reading schema.Reading) job {
	compiled, err := schema.Compile(jsontext.Value(`{"properties":{"body":` + body + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return func(document jsontext.Value) string {
		// The check counts its steps, and gives up at a fixed number for each byte.
		_, bad, err := compiled.Read(t.Context(), document, reading, nil)
		if err != nil || bad != nil && strings.Contains(bad[0].Message, "too much work") {
			return fmt.Sprint(bad, err)
		}
		return ""
	}
}

func jobs(t *testing.T) map[string]job {
	const self = `{"$ref":"#/properties/body"}`
	const nests = `{"type":["array","object"],"items":` + self + `,"additionalProperties":` + self
	masker := redact.New(secret)
	hider, err := hide.New(hide.Rule{Fields: []string{"a"}, Kinds: []string{"card", "iban", "email"}})
	if err != nil {
		t.Fatal(err)
	}
	return map[string]job{
		"cut": func(document jsontext.Value) string {
			cut, omitted := excerpt.Fit(document, 4096)
			if _, _ = excerpt.Read(document, "/body", 1000, 0, 4096); len(cut) > 4096 || !cut.IsValid() || omitted == nil {
				return string(cut)
			}
			return ""
		},
		"mask": func(document jsontext.Value) string {
			if bytes.Contains(masker.JSON(document), []byte(secret)) {
				return "the secret is still there"
			}
			return ""
		},
		"read and fingerprint": func(document jsontext.Value) string {
			if err := tool.CheckJSON(document); err != nil || len(rawjson.Canonical(document)) < len(document)/2 {
				return fmt.Sprint("it is not taken whole: ", err)
			}
			return ""
		},
		"hide": func(document jsontext.Value) string {
			if hidden, err := hider.JSON(document, nil); err != nil || bytes.Contains(hidden, []byte("@")) {
				return fmt.Sprint("an address is still there, or ", err)
			}
			return ""
		},
		"check ten strings": checking(t, `{"type":"array","maxItems":10,"items":{"type":"string"}}`, schema.NullIsAbsent),
		"check unique":      checking(t, `{"uniqueItems":true}`, schema.Exact),
		"check alternatives": checking(t,
			`{"anyOf":[`+nests+`,"not":{}},`+nests+`},{"type":["number","string","null"]}]}`, schema.Exact),
	}
}

// allocated counts all that a job allocates, which is more than it ever holds at once.
func allocated(t *testing.T, do job, document jsontext.Value) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fault := do(document)
	runtime.ReadMemStats(&after)
	if fault != "" {
		t.Errorf("at %d bytes: %.300s", len(document), fault)
	}
	return int(after.TotalAlloc - before.TotalAlloc)
}

// holdToSize throws every shape at every job, at a size and at a tenth of it.
func holdToSize(t *testing.T, size int) {
	const fixedBytes = 256 << 10
	all := jobs(t)
	for shapeName, s := range shapes {
		small, large := s.document(size/10), s.document(size)
		if err := tool.CheckJSON(small); err != nil {
			t.Fatalf("%s: %v", shapeName, err)
		}
		for jobName, do := range all {
			t.Run(jobName+"/"+shapeName, func(t *testing.T) {
				tenth, whole := allocated(t, do, small), allocated(t, do, large)
				most := 7*size + fixedBytes // beside the document itself
				if jobName == "cut" {
					most = fixedBytes
				}
				if whole > most || whole > 15*tenth+fixedBytes {
					t.Errorf("%d bytes took %d, and a tenth of them %d", size, whole, tenth)
				}
			})
		}
	}
}

func TestEveryShapeCostsInProportion(t *testing.T) { holdToSize(t, 512<<10) }
