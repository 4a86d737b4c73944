package catalog

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzAnAttachmentIsDecodedOrRefused(f *testing.F) {
	f.Add([]byte("three"), `{"size": 5,"data" : "`)
	f.Add([]byte{0xfb, 0xff, 0xfe, 0}, "{\n \"attachmentId\": \"data\",\n \"data\": \"")
	f.Add([]byte{}, `{"data":"`)
	f.Fuzz(func(t *testing.T, content []byte, anything string) {
		_, _ = io.ReadAll(attachmentIn(strings.NewReader(anything + string(content))))
		encoded := base64.URLEncoding.EncodeToString(content)
		for _, data := range []string{encoded, strings.ReplaceAll(encoded, "=", `\u003d`)} {
			whole := `{"attachmentId": "data", "size": 1, "data" : "` + data + `"}`
			got, err := io.ReadAll(attachmentIn(iotest.OneByteReader(strings.NewReader(whole))))
			if err != nil || !bytes.Equal(got, content) {
				t.Fatalf("%s gave %q, %v", whole, got, err)
			}
		}
		cut := `{"data":"` + strings.TrimRight(encoded, "=")
		if _, err := io.ReadAll(attachmentIn(strings.NewReader(cut))); err == nil {
			t.Fatalf("%s passed for a whole attachment", cut)
		}
	})
}

func TestAMessageIsNotTakenForAnAttachment(t *testing.T) {
	const message = `{"id":"m1","payload":{"body":{"data":"dGV4dA"}}}`
	if got, err := io.ReadAll(attachmentIn(strings.NewReader(message))); err == nil {
		t.Errorf("got %q", got)
	}
}
