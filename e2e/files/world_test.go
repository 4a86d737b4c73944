// Package files tests files by reference: stored, given to tools, and made of downloads.
package files

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/url"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	v1  = "/api/v1"
	key = "the-key-canary"
	mib = 1 << 20
)

const manifest = `
project: shop
secrets: {key: {env: KEY}}
apiTools:
  fetch: &fetch
    url: SERVICE/{what}/{size}
    headers: {Authorization: "Bearer {key}"}
    inputs: {what: {default: bytes}, size: {type: number, default: 1000}}
    secrets: {key: key}
    timeout: 5m
  put: &put
    method: PUT
    url: SERVICE/upload
    binary: "{document}"
    inputs: {document: {type: file}}
    timeout: 5m
  gated: {<<: *put, requiresApproval: true}
  gated_fetch: {<<: *fetch, requiresApproval: true}
  form:
    method: POST
    url: SERVICE/upload
    multipart: {note: hello, first: "{first}", second: {filename: renamed.bin, base64: "{second}"}}
    inputs: {first: {type: file}, second: {type: json}}
functions:
  relay: &relay
    file: relay.js
    inputs: {size: {type: number}, then: {default: ""}, give: {type: boolean, default: false}}
    uses: [shop.fetch, shop.gated_fetch, shop.put]
    timeout: 18s
  hidden_relay: *relay
hide: [{tools: [shop.hidden_relay], kinds: [card]}]
connections:
  drive: {connector: google_drive, approval: never, settings: {baseUrl: SERVICE}, credentials: {token: "{key}"}}
  mail: {connector: gmail, approval: never, settings: {baseUrl: SERVICE}, credentials: {token: "{key}"}}
  grid: {connector: sendgrid, approval: never, settings: {baseUrl: SERVICE}, credentials: {token: "{key}"}}
  one: {connector: onedrive, approval: never, settings: {baseUrl: SERVICE}, credentials: {token: "{key}"}}
  outlook: {connector: outlook_mail, approval: never, settings: {baseUrl: SERVICE}, credentials: {token: "{key}"}}
  api: {connector: openapi, approval: never, settings: {spec: api.json, baseUrl: SERVICE}}
`

// relay downloads a file, may wait for an approval and send it on, and gives it only if asked.
const relay = `export default async function main({inputVars: {size, then, give}, tools}) {
  const {body: document} = await tools.call("shop.fetch", {size});
  if (then) await tools.call("shop.gated_fetch");
  const sent = then && await tools.call(then, {document});
  return {outputVars: {sent: sent.body?.sha256, file: give && document.file}};
}`

const description = `{"openapi":"3.1.0","info":{"title":"Files","version":"1"},"paths":{"/upload":{
"post":{"operationId":"attach","requestBody":{"content":{"multipart/form-data":{"schema":{"type":"object",
	"properties":{"scan":{"type":"string","format":"binary"}}}}}}},
"patch":{"operationId":"encode","requestBody":{"content":{"application/json":{"schema":{"type":"object","properties":{
	"name":{"type":"string"},"scan":{"type":"string","format":"byte"},
	"folder":{"$ref":"#/components/schemas/Folder"}}}}}}},
"put":{"operationId":"replace","requestBody":{"content":{"application/pdf":{}}}}},
"/upload/text":{
"post":{"operationId":"table","requestBody":{"content":{"text/csv":{"schema":{"type":"string","format":"binary"}}}}},
"put":{"operationId":"plain","requestBody":{"content":{"text/plain":{"schema":{"type":"string","format":"byte"}}}}},
"patch":{"operationId":"odd","requestBody":{"content":{"application/json":{"schema":{"properties":{
	"raw":{"type":"string","format":"binary"},"huge":{"$ref":"#/components/schemas/Huge"},
	"prose":{"type":"string","description":"It must be Base64 encoded"},
	"pair":{"prefixItems":[{"type":"string"},{"format":"byte"}]},
	"named":{"patternProperties":{"pdf$":{"format":"byte"}}}}}}}}}}},
"components":{"schemas":{"Huge":{"properties":{"scan":{"format":"byte"},"kind":{"const":"FILLER"}}},
"Folder":{"type":"object","properties":{
	"folders":{"type":"array","items":{"$ref":"#/components/schemas/Folder"}},
	"files":{"additionalProperties":{"oneOf":[{"type":"string","contentEncoding":"base64url"},{"type":"null"}]}}}}}}}`

// settings is a JSON file as an editor saves it.
const settings = "\n{\n  \"path\": \"a\\/b\"\n}\n"

// content is the same bytes for each size, and no text.
func content(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func digest(r io.Reader) string {
	hash := sha256.New()
	io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil))
}

func text(r io.Reader) string {
	read, _ := io.ReadAll(r)
	return string(read)
}

// serve gives /WHAT/SIZE, describes what is uploaded, and stands in for Google, Microsoft and SendGrid.
func serve(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.ParseInt(path.Base(r.URL.Path), 10, 64)
	what, _, _ := strings.Cut(r.URL.Path[1:], "/")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Query().Get("uploadType") == "resumable":
		asked := url.Values{
			"path": {r.URL.Path}, "about": {text(r.Body)}, "type": {r.Header.Get("X-Upload-Content-Type")},
			"size": {r.Header.Get("X-Upload-Content-Length")},
		}
		w.Header().Set("Location", "http://"+r.Host+"/session?"+asked.Encode())
	case what == "session" && (r.Method != http.MethodPut || r.Header.Get("Authorization") != "Bearer "+key ||
		r.URL.Query().Get("size") != fmt.Sprint(r.ContentLength) ||
		r.URL.Query().Get("type") != r.Header.Get("Content-Type")):
		w.WriteHeader(http.StatusBadRequest)
	case strings.HasSuffix(r.URL.Path, ":/content"):
		fmt.Fprintf(w, `{"id":%q}`, digest(r.Body))
	case r.URL.Path == "/me/messages":
		attached := rig.JSON(text(r.Body)).Get("attachments.0")
		decoded := base64.NewDecoder(base64.StdEncoding, strings.NewReader(attached.Get("contentBytes").Str))
		fmt.Fprintf(w, `{"id":%q}`, digest(decoded)+" "+attached.Get("name").Str)
	case what == "session" || what == "upload":
		describeUpload(w, r)
	case strings.HasSuffix(r.URL.Path, "/mail/send"):
		attached := rig.JSON(text(r.Body)).Get("attachments.0")
		decoded := base64.NewDecoder(base64.StdEncoding, strings.NewReader(attached.Get("content").Str))
		w.Header().Set("X-Message-Id", digest(decoded)+" "+attached.Get("type").Str)
	case strings.Contains(r.URL.Path, "/attachments/"):
		fmt.Fprintf(w, `{"size": %d, "data": "`, size)
		encoder := base64.NewEncoder(base64.URLEncoding, w)
		io.Copy(encoder, content(size))
		encoder.Close()
		io.WriteString(w, `"}`)
	case strings.Contains(r.URL.Path, "/files/settings"):
		w.Header().Set("Content-Type", path.Join("application", strings.TrimPrefix(path.Base(r.URL.Path), "settings-")))
		io.WriteString(w, settings)
	case what == "bytes" || r.URL.Query().Get("alt") == "media":
		w.Header().Set("Content-Type", "application/pdf")
		w.Header().Set("Content-Disposition", `attachment; filename="../report.pdf"`)
		io.Copy(w, content(size))
	case what == "broken":
		w.Header().Set("Content-Type", "application/pdf")
		w.Header().Set("Content-Length", fmt.Sprint(size+1))
		io.Copy(w, content(size))
	case what == "image":
		w.Header().Set("Content-Type", "image/png")
		io.Copy(w, io.MultiReader(strings.NewReader("\x89PNG\r\n\x1a\n"), content(size)))
	case what == "text":
		w.Header().Set("Content-Type", "text/csv")
		io.WriteString(w, strings.Repeat("row,"+r.Header.Get("Authorization")+"\n", int(size)))
	case what == "json":
		fmt.Fprintf(w, `{"text":"%s"}`, strings.Repeat("x", int(size)))
	default:
		io.WriteString(w, `{"id":"1"}`)
	}
}

// describeUpload answers with the hash of the body, or of each of its parts.
func describeUpload(w http.ResponseWriter, r *http.Request) {
	contentType, body := r.Header.Get("Content-Type"), io.Reader(r.Body)
	query := r.URL.Query()
	said := rig.Object{
		"type": contentType, "length": r.ContentLength, "path": query.Get("path"), "about": query.Get("about"),
	}
	if contentType == "message/rfc822" {
		letter, _ := mail.ReadMessage(body)
		contentType, body = letter.Header.Get("Content-Type"), letter.Body
	}
	_, params, _ := mime.ParseMediaType(contentType)
	if params["boundary"] == "" {
		said["sha256"] = digest(body)
		json.MarshalWrite(w, said)
		return
	}
	var parts []rig.Object
	for form := multipart.NewReader(body, params["boundary"]); ; {
		part, err := form.NextPart()
		if err != nil {
			break
		}
		decoded := io.Reader(part)
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			decoded = base64.NewDecoder(base64.StdEncoding, part)
		}
		parts = append(parts,
			rig.Object{"name": part.FileName(), "type": part.Header.Get("Content-Type"), "sha256": digest(decoded)})
	}
	said["parts"] = parts
	json.MarshalWrite(w, said)
}

type world struct {
	*rig.Server
	t *testing.T
}

func newWorld(t *testing.T, env []string, args ...string) *world {
	service := httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(service.Close)
	options := rig.Options{
		Args: rig.AllowLoopback(args...), Env: append(env, "KEY="+key),
		Files: rig.Files{
			"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", service.URL), "relay.js": relay,
			"api.json": strings.Replace(description, "FILLER", strings.Repeat("x", 256<<10), 1),
		},
	}
	w := &world{rig.Serve(t, options), t}
	w.CLI("apply", "--publish").Want(0)
	return w
}

func onBothStores(t *testing.T, test func(*testing.T, *world), args ...string) {
	rig.OnBothStores(t, func(t *testing.T, env []string) { test(t, newWorld(t, env, args...)) })
}

func (w *world) agent(name string) rig.Client {
	return w.As(w.Post(v1+"/tokens", rig.Object{"automation": name, "tools": []string{"*"}}).Want(201).Text("data.token"))
}

func upload(c rig.Client, name, body string) string {
	return c.With("Content-Type", "application/octet-stream").Post(v1+"/files?name="+url.QueryEscape(name), body).
		Want(201).Text("data.id")
}

func ref(id string) rig.Object { return rig.Object{"file": id} }

func asFile(c rig.Client, tool string, input rig.Object) *rig.Response {
	return c.Post(v1+"/executions?wait=60", rig.Object{"tool": tool, "input": input, "files": true})
}

func works(c rig.Client, tool string, input rig.Object) *rig.Response {
	return c.Post(v1+"/executions?wait=60", rig.Object{"tool": tool, "input": input}).Want(200, "data.status", "succeeded")
}
