package tool

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// MaxFileBytes bounds a stored file.
const MaxFileBytes = 256 << 20

// ErrFileTooLarge refuses a file past that.
var ErrFileTooLarge error = Errorf(CodeTooLarge, "The file is larger than the limit of 256 MiB.")

// FileIDPrefix begins the id of a stored file.
const FileIDPrefix = "fil"

// IsFileID reports whether text has the shape of such an id.
func IsFileID(text string) bool {
	const randomLength = 20
	random, ok := strings.CutPrefix(text, FileIDPrefix+"_")
	return ok && len(random) == randomLength && strings.Trim(random, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// fileIDShape finds the ids in any text.
var fileIDShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(FileIDPrefix + "_[a-z2-7]{20}") })

// FileIDsAnywhere gives the ids that occur in the texts, also inside code or a longer string.
func FileIDsAnywhere(texts ...[]byte) map[string]bool {
	ids := map[string]bool{}
	for _, rest := range texts {
		for at := fileIDShape().FindIndex(rest); at != nil; at = fileIDShape().FindIndex(rest) {
			ids[string(rest[at[0]:at[1]])], rest = true, rest[at[1]:]
		}
	}
	return ids
}

// FileInfo describes a stored file.
type FileInfo struct {
	ID          string    `json:"id" doc:"Give it to a tool as {\"file\": ID}."`
	Name        string    `json:"name" doc:"The name that it is sent and saved under."`
	ContentType string    `json:"contentType" doc:"Its media type."`
	Size        int64     `json:"size" doc:"Its length in bytes."`
	SHA256      string    `json:"sha256" doc:"The hash of its content, in hex."`
	ExpiresAt   time.Time `json:"expiresAt" doc:"When it goes, unless a call that waits or runs names it."`
}

// Reference is the file as an output gives it, and as an input takes it.
func (f FileInfo) Reference() jsontext.Value {
	return rawjson.Object{
		{Name: "file", Value: rawjson.Quote(f.ID)}, {Name: "filename", Value: rawjson.Quote(f.Name)},
		{Name: "contentType", Value: rawjson.Quote(f.ContentType)},
		{Name: "size", Value: strconv.AppendInt(nil, f.Size, 10)}, {Name: "sha256", Value: rawjson.Quote(f.SHA256)},
	}.JSON()
}

// File is content to send: a stored file, or one that an input holds, which has no id.
type File struct {
	FileInfo
	// Open reads it from the start. It may be called more than once.
	Open func() io.Reader
}

// Files are a call's way to its caller's stored files.
type Files struct {
	// Named are those whose ids stand in the input.
	Named map[string]File
	// Keep stores a download. It is nil where a reply may not become a file.
	// It passes on an error of content as it is, and any other is an *Error.
	Keep      func(ctx context.Context, name, contentType string, content io.Reader) (FileInfo, error)
	Downloads Downloads
}

// Downloads says which replies that are not JSON become files.
type Downloads string

// The choices.
const (
	// FilesIfLarge gives a file only in place of a reply that would be too large.
	FilesIfLarge Downloads = ""
	// FilesForModels gives one for all but text and the images that a model can look at.
	FilesForModels Downloads = "model"
	FilesAlways    Downloads = "always"
	// FilesNever is for the inner calls of code whose own result must be searched for hidden data.
	FilesNever Downloads = "never"
)

// MaxImageBytes is the largest image whose base64 models' APIs take.
const MaxImageBytes = 5 << 20 / 4 * 3

// ImageType is the media type of an image that every model takes, and empty for any other content.
// It goes by the bytes, since a model's API refuses an image that is not what it is said to be.
func ImageType(content []byte) string {
	found := http.DetectContentType(content)
	if len(content) <= MaxImageBytes &&
		slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, found) {
		return found
	}
	return ""
}

// FileMembers are the JSON Schemas of the members of an input that is a file.
// It takes size and sha256 so that a download can be passed on whole.
const FileMembers = `{"file":{"type":"string","description":"A stored file's id"},"base64":{"type":"string"},` +
	`"text":{"type":"string"},"filename":{"type":"string"},"contentType":{"type":"string"},` +
	`"size":{"type":"integer"},"sha256":{"type":"string"}}`
