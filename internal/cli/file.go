package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/file"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func newFileCommand() *cobra.Command {
	upload := clientCommand("upload PATH", "Store a file for 24 hours, and print its id", cobra.ExactArgs(1),
		func(c *client, args []string) error {
			stored, err := c.upload(args[0])
			if err != nil {
				return err
			}
			return c.show(stored.raw, "%s", stored.data.ID)
		})
	download := clientCommand("download ID PATH", "Save a file under a new name, or with - print it", cobra.ExactArgs(2),
		func(c *client, args []string) error { return c.download(args[0], args[1]) })
	list := clientCommand("list", "List your files", cobra.NoArgs, func(c *client, _ []string) error {
		return printList(c, "/files", "ID, NAME, TYPE, BYTES, EXPIRES", func(f tool.FileInfo) []string {
			return []string{f.ID, f.Name, f.ContentType, fmt.Sprint(f.Size), when(f.ExpiresAt)}
		})
	})
	remove := clientCommand("delete ID", "Remove a file", cobra.ExactArgs(1), func(c *client, args []string) error {
		return c.do(http.MethodDelete, route("/files/%s", args[0]), nil, "Deleted %s.", args[0])
	})
	for _, cmd := range []*cobra.Command{upload, download, list, remove} {
		userFlag(cmd)
	}
	return newGroup("file", "Store files for tools, and fetch those that they download", upload, download, list, remove)
}

func (c *client) upload(path string) (answer[tool.FileInfo], error) {
	source, err := os.Open(path)
	if err != nil {
		return answer[tool.FileInfo]{}, refused(err)
	}
	defer source.Close()
	if about, err := source.Stat(); err == nil && about.IsDir() {
		return answer[tool.FileInfo]{}, refused(fmt.Errorf("%s is a folder; name a file", path))
	} else if err == nil && about.Size() > tool.MaxFileBytes {
		return answer[tool.FileInfo]{}, refused(tool.ErrFileTooLarge)
	}
	c.http.Timeout = file.TransferTime
	return call[tool.FileInfo](c, http.MethodPost, withQuery("/files", "name", filepath.Base(path)), source)
}

func (c *client) download(id, path string) error {
	if _, err := os.Lstat(path); err == nil && path != "-" {
		return refused(fmt.Errorf("%s exists already; name a new file", path))
	}
	c.http.Timeout = file.TransferTime
	response, err := c.exchange(http.MethodGet, route("/files/%s", id), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Disposition") == "" {
		_, err := c.read(http.MethodGet, response)
		return cmp.Or(err, refused(fmt.Errorf("%s did not answer with a file", c.URL)))
	}
	if path == "-" {
		_, err = io.Copy(c.stdout, response.Body)
		return err
	}
	return atomic.WriteFile(path, response.Body) // only a whole file ever has the name
}

// uploads are the values of --file. If they are repeatable, the same content always gets the same id.
type uploads struct {
	given      []string
	repeatable bool
}

// earliestCopy gives up a new file for the first one like it, so that a repeat of a call has the same input.
func (c *client) earliestCopy(fresh tool.FileInfo) (id string, err error) {
	stored, err := gather[tool.FileInfo](c, "/files", 0)
	earliest := fresh
	for _, listed := range stored {
		other := listed.data
		isCopy := other.SHA256 == fresh.SHA256 && other.Name == fresh.Name && other.ContentType == fresh.ContentType
		if isCopy && other.ExpiresAt.Before(earliest.ExpiresAt) {
			earliest = other
		}
	}
	if err == nil && earliest.ID != fresh.ID {
		_, err = call[jsontext.Value](c, http.MethodDelete, route("/files/%s", fresh.ID), nil)
	}
	return earliest.ID, err
}

// attach uploads the file of each NAME=PATH, and gives the assignments that name them as the tool's schema wants.
func (c *client) attach(files uploads, schema jsontext.Value) (assignments []string, err error) {
	for _, given := range files.given {
		name, path, ok := strings.Cut(given, "=")
		if !ok || name == "" {
			return nil, refused(errors.New("--file takes NAME=PATH, where NAME is one of the tool's inputs"))
		}
		stored, err := c.upload(path)
		id := stored.data.ID
		if err == nil && files.repeatable {
			id, err = c.earliestCopy(stored.data)
		}
		if err != nil {
			return nil, err
		}
		value := string(rawjson.Object{{Name: "file", Value: rawjson.Quote(id)}}.JSON())
		types := schemaNode{schema, schema}.below("properties", name).types()
		if slices.Equal(types, []string{"string"}) {
			value = id
		}
		assignments = append(assignments, name+"="+value)
	}
	return assignments, nil
}
