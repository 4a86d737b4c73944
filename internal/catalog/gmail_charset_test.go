package catalog

import (
	"io"
	"strings"
	"testing"

	"github.com/emersion/go-message/mail"

	"github.com/errand-run/errand/internal/tool"
)

func TestAnAttachmentInAnyCharsetKeepsItsBytes(t *testing.T) {
	l := letter{attachments: []tool.File{{
		FileInfo: tool.FileInfo{Name: "a.csv", ContentType: "text/csv; charset=ISO-8859-1"},
		Open:     func() io.Reader { return strings.NewReader("caf\xe9\n") },
	}}}
	var written strings.Builder
	if err := l.write(&written, mail.Header{}); err != nil || !strings.Contains(written.String(), "Y2Fm6Qo=") {
		t.Errorf("got %s, %v", written.String(), err)
	}
}
