package mcpserver

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/excerpt"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const (
	maxImages = 8
	// imageDepth reaches a function's outputVars.chart.base64.
	imageDepth = 3
	imageNote  = `"[given as an image]"`
)

type image struct {
	mimeType string
	data     rawjson.Value
}

// uncut is the whole output of a call, or nil if it can no longer be had.
func (x *exchange) uncut(e *execute.Execution) jsontext.Value {
	if !e.Truncated {
		return e.Output
	}
	whole, err := x.Executions.Get(x.r.Context(), x.caller, e.ID, execute.Reading{})
	if err != nil {
		return nil
	}
	return whole.Output
}

// takeImages moves the images of an output out of it. A model does not read them as text, and a part of one
// is of no use.
func (x *exchange) takeImages(e *execute.Execution) []image {
	// The start of an image is enough to know it by, so most cut outputs are not read again.
	if !mayHoldImage(e.Output) {
		return nil
	}
	output := x.uncut(e)
	images := imagesIn(nil, rawjson.Open(output), imageDepth)
	if images == nil {
		return nil
	}
	var rest jsontext.Value
	done := 0
	for _, one := range images {
		rest = append(append(rest, output[done:one.data.Offset()]...), imageNote...)
		done = one.data.Offset() + len(one.data.Raw())
	}
	e.Output, e.Omitted = excerpt.Fit(append(rest, output[done:]...), x.resultBytes)
	e.Truncated = len(e.Omitted) > 0
	return images
}

// mayHoldImage looks for the starts of images in base64, each from a letter that is rare, since that is far quicker.
func mayHoldImage(output []byte) bool {
	return slices.ContainsFunc([]string{"VBORw0KGg", "/9j/", `/9j\/`, "R0lGOD", "UklGR"}, func(start string) bool {
		return bytes.Contains(output, []byte(start))
	})
}

// imagesIn finds the members named base64, and the content beside encoding: base64, that hold an image.
func imagesIn(found []image, value rawjson.Value, depth int) []image {
	for part := value.Parts(); depth > 0 && len(found) < maxImages && part.Next(); {
		name := string(tool.Cut(part.Name.Text(), 16))
		if name == "base64" || name == "content" && string(value.Get("encoding").Text()) == "base64" {
			if mimeType := imageType(part.Value.Text()); mimeType != "" {
				found = append(found, image{mimeType, part.Value})
			}
		}
		found = imagesIn(found, part.Value, depth-1)
	}
	return found
}

// imageType is empty for anything but whole base64 of an image that every model takes.
func imageType(encoded []byte) string {
	if len(encoded) > base64.StdEncoding.EncodedLen(tool.MaxImageBytes) || bytes.ContainsAny(encoded, "\r\n") {
		return ""
	}
	content, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return ""
	}
	return tool.ImageType(content)
}

// restoreMedia undoes a cut of a remote tool's result that only its images and audio made necessary.
func (x *exchange) restoreMedia(e *execute.Execution) {
	output := x.uncut(e)
	textBytes := len(output)
	for block := rawjson.Open(output).Get("content").Parts(); block.Next(); {
		kind, data := string(block.Value.Get("type").Text()), block.Value.Get("data")
		if (kind == "image" || kind == "audio") && data.Kind() == '"' {
			textBytes -= len(data.Raw())
		}
	}
	if output != nil && textBytes <= x.resultBytes {
		e.Output, e.Truncated, e.Omitted = output, false, nil
	}
}
