// Package projecttest runs a project's errand.test.yaml on the real pipeline, in a scratch server that has no network.
package projecttest

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

// FileName is the name of the cases' file in a project's folder.
const FileName = "errand.test.yaml"

const maxFileBytes = 8 << 20

// testCase is one call, and what must come of it.
type testCase struct {
	Name        string         `key:"name,required" doc:"It says what the case shows."`
	Tool        string         `key:"tool,required" doc:"It is the full name of the tool to call."`
	Input       jsontext.Value `key:"input"`
	Caller      string         `key:"caller"`
	Environment string         `key:"environment"`
	ApprovedBy  []string       `key:"approvedBy"`
	DeniedBy    string         `key:"deniedBy"`
	Replies     []reply        `key:"replies"`
	Expect      expectation    `key:"expect,required" doc:"It says at least which status the call must have."`
}

type expectation struct {
	Status   string         `key:"status,required" enum:"succeeded,failed,unknown,pending_approval,refused,denied"`
	Rule     *string        `key:"rule"`
	Error    jsontext.Value `key:"error"`
	Output   jsontext.Value `key:"output"`
	Requests jsontext.Value `key:"requests"`
}

// reply answers an HTTP request if it has a URL, and else stands in for a tool.
type reply struct {
	Method  string            `key:"method"`
	URL     string            `key:"url"`
	Status  int               `key:"status"`
	Headers map[string]string `key:"headers"`
	JSON    jsontext.Value    `key:"json"`
	Text    string            `key:"text"`
	File    string            `key:"file"`

	Tool   string         `key:"tool"`
	Effect tool.Effect    `key:"effect" enum:"read,write"`
	Output jsontext.Value `key:"output"`
	Error  string         `key:"error"`
}

func readCases(dir string) ([]testCase, error) {
	path := filepath.Join(dir, FileName)
	text, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; write the project's cases there, as `errand init` shows", path)
	} else if err != nil {
		return nil, err
	}
	return parseCases(path, text)
}

func parseCases(path string, text []byte) ([]testCase, error) {
	decoded, report, err := manifest.Decode[[]testCase](path, text)
	if err != nil {
		return nil, err
	}
	if len(*decoded) == 0 {
		return nil, fmt.Errorf("%s has no case", path)
	}
	for i, c := range *decoded {
		if c.Expect.Requests != nil && c.Expect.Requests.Kind() != '[' {
			report.Add(fmt.Sprintf("%d.expect.requests", i), "write a list here; [] means that nothing is sent")
		}
		if c.Expect.Error != nil && !strings.ContainsRune("{n", rune(c.Expect.Error.Kind())) {
			report.Add(fmt.Sprintf("%d.expect.error", i), "write a map with code or message, as in {code: FORBIDDEN}")
		}
		for j := range c.Replies {
			if err := c.Replies[j].complete(filepath.Dir(path)); err != nil {
				report.Add(fmt.Sprintf("%d.replies.%d", i, j), "%s", err)
			}
		}
	}
	return *decoded, report.Err()
}

// complete checks a reply, and puts its file's content in Text.
func (r *reply) complete(dir string) error {
	bodies := 0
	for _, given := range []bool{r.JSON != nil, r.Text != "", r.File != ""} {
		if given {
			bodies++
		}
	}
	isHTTP := r.URL+r.Method != "" || r.Status != 0 || r.Headers != nil || bodies > 0
	isTool := r.Tool+r.Error != "" || r.Effect != "" || r.Output != nil
	address, err := url.Parse(r.URL)
	switch {
	case isHTTP == isTool:
		return errors.New("give either a url with the service's answer, or a tool with its output or error")
	case isTool && !strings.Contains(r.Tool, "."):
		return errors.New("give the tool's full name, such as docs.search")
	case isTool:
		return nil
	case err != nil || address.Host == "":
		return errors.New("give a whole url, such as https://api.shop.example/orders/7")
	case r.Status != 0 && (r.Status < 200 || r.Status > 599):
		return errors.New("status must be from 200 to 599")
	case bodies > 1:
		return errors.New("give only one of json, text and file")
	case r.File == "":
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := root.ReadFile(r.File)
	r.Text = string(content)
	return err
}
