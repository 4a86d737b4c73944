package console

import (
	"strconv"

	"github.com/errand-run/errand/internal/paging"
)

const pageSize = 50

// page asks a service for the part of a list that ?cursor= names.
func (v *visit) page() paging.Page { return paging.Page{Limit: pageSize, Cursor: v.query("cursor")} }

// offset reads the cursor of a list that its service returns whole.
func (v *visit) offset() int {
	offset, _ := strconv.ParseUint(v.query("cursor"), 10, 24) // anything else means the start
	return int(offset)
}

func pageOf[Item any](v *visit, items []Item) paging.List[Item] {
	offset := v.offset()
	return paging.Trim(items[min(offset, len(items)):], v.page(), func(Item) string { return strconv.Itoa(offset + pageSize) })
}

// pager holds the addresses of the first and the next page. Each is empty where there is no need of it.
type pager struct{ First, Next string }

// Pager leads on from a page with that next cursor.
func (s *screen) Pager(next string) (p pager) {
	if s.Query("cursor") != "" {
		p.First = s.With("cursor", "")
	}
	if next != "" {
		p.Next = s.With("cursor", next)
	}
	return p
}
