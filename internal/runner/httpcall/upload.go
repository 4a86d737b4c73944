package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// ParseFile reads base64 text, or the object {file or base64 or text, filename?, contentType?}. Its error blames input.
func ParseFile(input string, value jsontext.Value, files tool.Files) (tool.File, error) {
	object := rawjson.Members(value)
	name, contentType := asText(object.Get("filename")), asText(object.Get("contentType"))
	if breaksHeader(name + contentType) {
		return tool.File{}, tool.InvalidField(input, "has a filename or contentType that %s", notForHeader)
	}
	if value.Kind() != '{' {
		object = rawjson.Object{{Name: "base64", Value: value}}
	}
	file, err := contentOf(input, object, files)
	file.Name, file.ContentType = cmp.Or(name, file.Name), cmp.Or(contentType, file.ContentType)
	return file, err
}

func contentOf(input string, object rawjson.Object, files tool.Files) (tool.File, error) {
	given := slices.DeleteFunc([]string{"text", "base64", "file"}, func(key string) bool {
		return missing(object.Get(key))
	})
	if len(given) > 1 {
		return tool.File{}, tool.InvalidField(input,
			"has both %s and %s; give the file's content once", given[0], given[1])
	}
	id, encoded := object.Get("file"), object.Get("base64")
	// A request that says base64: "{content}" takes a stored file there too.
	if inner := rawjson.Members(encoded).Get("file"); inner != nil {
		id = inner
	} else if tool.IsFileID(asText(encoded)) { // an id is valid base64 too, and would be sent as 18 bytes
		id = encoded
	}
	if !missing(id) {
		file, known := files.Named[rawjson.Text(id)]
		if !known {
			return file, tool.InvalidField(input,
				"names no file of this caller's. A file lasts 24 hours; store it again")
		}
		return file, checkDescription(input, object, file)
	}
	if text := object.Get("text"); !missing(text) {
		return inMemory([]byte(rawjson.Text(text))), nil
	}
	content, err := DecodeBase64(rawjson.Text(encoded))
	if err != nil || encoded.Kind() != '"' {
		return tool.File{}, tool.InvalidField(input, `must be a file: {"file": ID}, its bytes in base64, `+
			`or {"base64" or "text", "filename", "contentType"}`)
	}
	return inMemory(content), nil
}

// checkDescription refuses a size or hash that is not the file's, since an approver would read it beside the id.
func checkDescription(input string, object rawjson.Object, file tool.File) error {
	if size := object.Get("size"); !missing(size) && asText(size) != strconv.FormatInt(file.Size, 10) {
		return tool.InvalidField(input, "has a size that is not the file's; leave it out")
	}
	if hash := object.Get("sha256"); !missing(hash) && !strings.EqualFold(asText(hash), file.SHA256) {
		return tool.InvalidField(input, "has a sha256 that is not the file's; leave it out")
	}
	return nil
}

func inMemory(content []byte) tool.File {
	return tool.File{
		FileInfo: tool.FileInfo{Size: int64(len(content))},
		Open:     func() io.Reader { return bytes.NewReader(content) },
	}
}

// DecodeBase64 takes either alphabet, padded or not.
func DecodeBase64(text string) ([]byte, error) {
	text = strings.TrimRight(text, "=\r\n")
	if strings.ContainsAny(text, "-_") {
		return base64.RawURLEncoding.DecodeString(text)
	}
	return base64.RawStdEncoding.DecodeString(text)
}

// MostBase64Bytes bounds the stored files that one request carries as base64 text, which is built in memory.
// In base64 it is the 30 MB that mail services take.
const MostBase64Bytes = 22 << 20

// QuoteBase64 gives a file's content as a JSON string.
func QuoteBase64(file tool.File, encoding *base64.Encoding, memory *budget.Lease) (jsontext.Value, error) {
	// It is copied into the object and the list around it, the values and the body.
	const copies = 5
	size := encoding.EncodedLen(int(file.Size))
	if err := memory.Grow(int64(copies * size)); err != nil {
		return nil, err
	}
	quoted := bytes.NewBuffer(append(make([]byte, 0, size+2), '"'))
	encoder := base64.NewEncoder(encoding, quoted)
	if _, err := io.Copy(encoder, file.Open()); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return append(quoted.Bytes(), '"'), err
}

// looksLikeFile tells a file from any other object. One with a member named file may well be something else.
func looksLikeFile(value jsontext.Value) bool {
	object := rawjson.Members(value)
	return object.Get("base64") != nil || object.Get("filename") != nil && object.Get("text") != nil ||
		tool.IsFileID(asText(object.Get("file")))
}

func streamOf(file tool.File) *egress.Stream { return &egress.Stream{Size: file.Size, Open: file.Open} }

// encodeBinary gives a body that is one file.
func (b *body) encodeBinary(value jsontext.Value, files tool.Files) (*egress.Stream, string, error) {
	upload, err := ParseFile(b.name(), value, files)
	// A description may accept a range of types, such as image/*.
	contentType := b.ContentType
	if strings.Contains(contentType, "*") {
		contentType = ""
	}
	// A stored file always has a type, which may be a guess. One that the service asks for comes before that.
	if upload.ID != "" && missing(rawjson.Members(value).Get("contentType")) {
		upload.ContentType = cmp.Or(contentType, upload.ContentType)
	}
	return streamOf(upload), cmp.Or(upload.ContentType, contentType, BodyBinary.usualType()), err
}

// Transfer is a request to an address that a service gave, to send it a file or fetch one.
type Transfer struct {
	Method string
	URL    *url.URL
	// Content is nil for a download.
	Content *tool.File
	// Authorize sends the account's credentials, so the address must be known to be the service's.
	Authorize bool
}

// Serves reports whether an address has the origin that the account's requests go to.
func (s *Service) Serves(address *url.URL) bool {
	base, ok := parseAbsolute(s.baseURL)
	return ok && egress.SameOrigin(base, address)
}

// Transfer is Exchange for such a request.
func (s *Service) Transfer(ctx context.Context, transfer Transfer, call *tool.Call) (Reply, error) {
	request := egress.Request{Method: transfer.Method, URL: transfer.URL, Header: http.Header{}, Write: call.Write}
	var download *Download
	if file := transfer.Content; file != nil {
		request.Stream = streamOf(*file)
		request.Header.Set("Content-Type", cmp.Or(file.ContentType, BodyBinary.usualType()))
	} else {
		download = new(Download)
	}
	if transfer.Authorize {
		s.credentials.authorize(&request, Auth{Kind: AuthBearer}, call.AccessToken)
	}
	return new(Endpoint).exchange(ctx, request, call, expectation{download: download})
}
