// Package paging names the parts in which a long list is read.
package paging

// Page asks for a part of a list.
type Page struct {
	Limit  int
	Cursor string
}

// List is a part of a list. NextCursor is empty at its end.
type List[Item any] struct {
	Items      []Item
	NextCursor string
}

// Trim makes a List of items that were read with a limit one higher than the page's.
func Trim[Item any](items []Item, page Page, cursorOf func(Item) string) List[Item] {
	if len(items) <= page.Limit {
		return List[Item]{Items: items}
	}
	return List[Item]{items[:page.Limit], cursorOf(items[page.Limit-1])}
}
