package catalog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/tool"
)

var errNoAttachment = tool.Errorf(tool.CodeNoAnswer,
	"The reply holds no attachment in base64, as Gmail's do. Check the connection's baseUrl.")

// attachmentIn decodes the member data of Gmail's reply as it arrives, since it may be far larger than a reply may be.
func attachmentIn(reply io.Reader) io.Reader {
	return base64.NewDecoder(base64.RawURLEncoding, &attachmentData{reply: bufio.NewReader(reply)})
}

// attachmentData reads the characters of that member, without their padding.
type attachmentData struct {
	reply *bufio.Reader
	found bool
	err   error
}

func (a *attachmentData) Read(into []byte) (int, error) {
	if !a.found {
		a.found, a.err = true, a.findData()
	}
	if a.err != nil {
		return 0, a.err
	}
	n, err := a.reply.Read(into)
	end := bytes.IndexFunc(into[:n], func(r rune) bool {
		return r != '-' && r != '_' && (r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	})
	switch {
	case end >= 0 && strings.IndexByte(`"=\`, into[end]) >= 0: // Google may write the padding as \u003d
		n, a.err = end, io.EOF
	case end >= 0:
		a.err = errNoAttachment
	case errors.Is(err, io.EOF):
		a.err = io.ErrUnexpectedEOF
	default:
		a.err = err
	}
	return n, a.err
}

// findData passes what comes before the value. The other members are a number and an id, which hold no quotes.
func (a *attachmentData) findData() error {
	const mostTexts = 16
	for name, seen := "", 0; seen < mostTexts; seen++ {
		text, err := a.reply.ReadSlice('"')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			break
		} else if err != nil {
			return err
		}
		between := strings.TrimSpace(string(text[:len(text)-1]))
		if name == "data" && between == ":" {
			return nil
		}
		if seen > 0 && strings.ContainsAny(between, "{[") { // what is nested, such as a message's body, is no attachment
			break
		}
		name = between
	}
	return errNoAttachment
}

// gmailAttachment gives {size, base64} in the usual alphabet, where Gmail uses that of URLs, or else the stored file.
func gmailAttachment(_ context.Context, _ *run, reply *httpcall.Reply) (jsontext.Value, error) {
	members, _ := rawjson.ParseObject(reply.Body) // an empty attachment has none
	if members.Get("file") != nil {
		return reply.Body, nil
	}
	encoded := members.Get("base64")
	if encoded == nil {
		encoded = rawjson.Quote("")
	}
	size := base64.RawStdEncoding.DecodedLen(len(bytes.Trim(encoded, `"=`)))
	return rawjson.Object{
		{Name: "size", Value: strconv.AppendInt(nil, int64(size), 10)}, {Name: "base64", Value: encoded},
	}.JSON(), nil
}
