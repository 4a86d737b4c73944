package console

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
)

// upload is a file that came with a form.
type upload struct {
	name    string
	content []byte
}

// parseForm reads a posted form. Only a multipart one can have a file, and the console's have at most one.
func parseForm(contentType string, body []byte) (form url.Values, file *upload, err error) {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if kind != "multipart/form-data" {
		form, err = url.ParseQuery(string(body))
		return form, nil, err
	}
	// With this much memory allowed, nothing is written to disk.
	parts, err := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]).ReadForm(int64(len(body)))
	if err != nil {
		return nil, nil, err
	}
	if len(parts.File["file"]) == 0 {
		return parts.Value, nil, nil
	}
	header := parts.File["file"][0]
	opened, err := header.Open()
	if err != nil {
		return nil, nil, err
	}
	defer opened.Close()
	content, err := io.ReadAll(opened)
	return parts.Value, &upload{header.Filename, content}, err
}

// uploadedDescription makes the posted file, if there is one, the API description that the form's settings name.
func (v *visit) uploadedDescription() map[string][]byte {
	if v.upload == nil {
		return nil
	}
	setting := "settings.spec"
	if v.form.Has("settings.schema") { // the form of a GraphQL API
		setting = "settings.schema"
	}
	v.form.Set(setting, v.upload.name)
	return map[string][]byte{v.upload.name: v.upload.content}
}
