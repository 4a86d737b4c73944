package console

import (
	"bytes"
	"embed"
	"html/template"
	"net/url"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/memo"
	"github.com/errand-run/errand/internal/tool"
)

//go:embed templates
var templateFiles embed.FS

// parsed holds each page's template from its first use on, so that starting the binary parses none.
var parsed memo.Map[string, *template.Template]

// screen is the dot of a page's template.
type screen struct {
	Title string
	// Page is the page's own data.
	Page any
	// Me is nil unless someone is signed in, and Menu unless the page needs that.
	Me   *access.Caller
	Menu *menu
	// Note says what the last action did, and Problem why this one was refused.
	Note, NoteTone string
	Problem        *tool.Error

	visit *visit
}

// render answers with templates/NAME.html, which defines "main", inside the layout.
func (v *visit) render(name, title string, page any) error {
	layout, err := parsed.Get(name, func() (*template.Template, error) {
		return template.New("layout.html").Funcs(functions()).ParseFS(templateFiles, "templates/layout.html", "templates/parts/*.html", "templates/"+name+".html")
	})
	if err != nil {
		return err
	}
	shown := &screen{Title: title, Page: page, Me: v.caller, Problem: v.problem, visit: v}
	shown.NoteTone, shown.Note = v.takeNote()
	if v.inside {
		if shown.Menu, err = v.menu(); err != nil {
			return err
		}
	}
	var html bytes.Buffer
	if err := layout.Execute(&html, shown); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = html.WriteTo(v.w) // a person who left has nothing to be told
	return nil
}

// Here is the action of the page's forms. It names the workspace, since another tab may switch that before they are sent.
func (s *screen) Here() string {
	if !s.visit.inside {
		return s.visit.r.URL.RequestURI()
	}
	return s.With("workspace", s.Me.WorkspaceID)
}

// With is this page's address with one query parameter set, or left out if the value is empty.
func (s *screen) With(name, value string) string {
	address := url.URL{Path: s.visit.r.URL.Path, RawPath: s.visit.r.URL.RawPath}
	query := s.visit.r.URL.Query()
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	address.RawQuery = query.Encode()
	return address.String()
}

// Query is a parameter of the page's address.
func (s *screen) Query(name string) string { return s.visit.query(name) }

// Typed is what a form that was refused held in a field. It is never for a secret.
func (s *screen) Typed(name string) string {
	if s.Problem == nil {
		return ""
	}
	return s.visit.form.Get(name)
}

// TypedIn is Typed if the form of that action was the one refused, and otherwise the stored value.
func (s *screen) TypedIn(action, name, stored string) string {
	if s.Refused(action) {
		return s.Typed(name)
	}
	return stored
}

// Refused reports whether the form of that action was just turned down.
func (s *screen) Refused(action string) bool { return s.Problem != nil && s.Typed("do") == action }

// link joins the segments of a path, each escaped.
func link(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}
