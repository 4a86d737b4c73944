package search

import (
	"slices"
	"testing"
)

func FuzzAQueryIsReadWhateverItsSpacing(f *testing.F) {
	for _, seed := range []string{"email the report to a@b.example", "post in #general", "list PRs", "検索 \xff's", ""} {
		f.Add(seed)
	}
	groups := []Group{{Owner: "chat", Index: NewIndex([]Document{
		{Name: "send_message", Description: "Post to a channel"}, {Name: "listUsers", Description: "検索 by address"},
	})}}
	f.Fuzz(func(t *testing.T, query string) {
		if len(query) > 1000 { // the end of a longer one is ignored
			return
		}
		found := Search(groups, query, 10, nil)
		if len(found) > 2 || len(found) == 2 && found[0] == found[1] {
			t.Fatalf("%q finds %v", query, found)
		}
		if spaced := Search(groups, "\t "+query+" \r\n", 10, nil); !slices.Equal(spaced, found) {
			t.Fatalf("%q finds %v, and %v with spaces around it", query, found, spaced)
		}
	})
}
