package catalog

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/tool"
)

// slackFiles is where Slack keeps files. Its token may go there too.
const slackFiles = "https://files.slack.com"

// slackUpload sends a file's content, and gives its id. Slack drops it unless the action's own request follows.
func slackUpload(ctx context.Context, r *run, _ rawjson.Member) (jsontext.Value, error) {
	file, err := r.inputFile()
	if err != nil {
		return nil, err
	}
	if file.Name == "" {
		return nil, tool.InvalidField("filename", "is required with base64 or text")
	} else if file.Size == 0 {
		return nil, tool.InvalidField("file", "is empty, which Slack does not take")
	}
	place, err := r.read(ctx, slackRead("/files.getUploadURLExternal", `{"filename":"{name}","length":"{length}"}`),
		map[string]string{"name": file.Name, "length": strconv.FormatInt(file.Size, 10)})
	if err != nil {
		return nil, err
	}
	address, ok := slackAddress(r, gjson.GetBytes(place, "upload_url").Str)
	if !ok {
		return nil, noAddress("upload to")
	}
	file.ContentType = "" // Slack would read some types as a form
	if _, err := r.transfer(ctx, httpcall.Transfer{Method: http.MethodPost, URL: address, Content: &file}); err != nil {
		return nil, err
	}
	return rawjson.Quote(gjson.GetBytes(place, "file_id").Str), nil
}

// slackDownload fetches the file that a reply of files.info describes.
func slackDownload(ctx context.Context, r *run, described *httpcall.Reply) (jsontext.Value, error) {
	file := gjson.GetBytes(described.Body, "file")
	address, ok := slackAddress(r, cmp.Or(file.Get("url_private_download").Str, file.Get("url_private").Str))
	if !ok {
		return nil, &endedError{tool.Failed(tool.Errorf(tool.CodeNoAnswer,
			"Slack does not keep this file itself. Fetch it from the service that it links to."))}
	}
	reply, err := r.transfer(ctx, httpcall.Transfer{Method: http.MethodGet, URL: address, Authorize: true})
	if err != nil {
		return nil, err
	}
	// Slack answers a token that may not read the file with its sign-in page, and status 200.
	isPage := strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html")
	if isPage && reply.Header.Get("Content-Disposition") == "" && file.Get("mimetype").Str != "text/html" {
		return nil, &endedError{tool.Failed(tool.Errorf(tool.CodeNoAnswer,
			"Slack gave a web page in place of the file. Check that the token has the scope files:read."))}
	}
	return fileContent(ctx, r, &reply)
}

func slackAddress(r *run, written string) (*url.URL, bool) {
	address, err := url.Parse(written)
	return address, err == nil && (r.service.Serves(address) || address.Scheme+"://"+address.Host == slackFiles)
}

// transfer moves a file as a step before or after the action's request. Only the status of its reply is judged.
func (r *run) transfer(ctx context.Context, transfer httpcall.Transfer) (httpcall.Reply, error) {
	call := *r.call
	call.Write = false
	if transfer.Content != nil {
		call.Files.Keep = nil
	}
	reply, err := r.service.Transfer(ctx, transfer, &call)
	switch {
	case err != nil:
		return reply, sendFailure(false, err)
	case reply.Status >= http.StatusMultipleChoices:
		return reply, &endedError{tool.Rejected(false, reply.Status, reply.Header, reply.Rejection(call.Mask))}
	case reply.IsUnreadable():
		return reply, &endedError{reply.Success()}
	}
	return reply, nil
}
