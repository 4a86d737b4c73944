package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var tools = [][2]string{
	{"chat.list_channels", "List the channels of the Slack workspace."},
	{"chat.send_message", "Send a message to a channel."},
	{"chat.list_users", "List the people in the workspace, who can each send a message."},
	{"code.createPullRequest", "Open a pull request on GitHub."},
	{"code.listRepositories", "Repositories that the user can see."},
	{"code.getHTTPStatus", "The state of a deployment."},
	{"code.lookupUserIDs", ""},
	{"mail.search", "Search email by sender or subject."},
	{"warehouse.query", "Run one SELECT."},
	{"shop.add_address", "Größe und Anschrift. 注文を検索する"},
	{"shop.list", "List, list and list again."},
	{"shop.listener", ""},
	{"git.issueCreateIssue", "Create an issue. If using deadline only the date will be taken into account, and time of day ignored."},
	{"git.issueCreateIssueAttachment", "Create an issue attachment"},
}

// found gives the names that a query finds among tools, which stand together by their owner.
func found(query string, keep func(int) bool) (names []string) {
	var groups []Group
	var documents []Document
	for i, one := range tools {
		owner, name, _ := strings.Cut(one[0], ".")
		documents = append(documents, Document{Name: name, Description: one[1]})
		if i+1 == len(tools) || !strings.HasPrefix(tools[i+1][0], owner+".") {
			groups, documents = append(groups, Group{Index: NewIndex(documents), Owner: owner}), nil
		}
	}
	for _, position := range Search(groups, query, 1, keep) {
		names = append(names, tools[position][0])
	}
	return names
}

func TestBestMatch(t *testing.T) {
	for query, want := range map[string]string{
		"send message":                "chat.send_message",
		"how do I send a message?":    "chat.send_message",
		"SEND_MESSAGES":               "chat.send_message",
		"chat_send_message":           "chat.send_message",
		"list channel":                "chat.list_channels",
		"tell the channel":            "chat.send_message",
		"raise a PR":                  "code.createPullRequest",
		"filing bugs":                 "git.issueCreateIssue",
		"warehouse":                   "warehouse.query",
		"pull requests":               "code.createPullRequest",
		"create issue":                "git.issueCreateIssue",
		"issue attachment":            "git.issueCreateIssueAttachment",
		"github":                      "code.createPullRequest",
		"repository":                  "code.listRepositories",
		"repo":                        "code.listRepositories",
		"http statuses":               "code.getHTTPStatus",
		"user id":                     "code.lookupUserIDs",
		"searches":                    "mail.search",
		"queries":                     "warehouse.query",
		"addresses":                   "shop.add_address",
		"GRÖßE":                       "shop.add_address",
		"検索":                          "shop.add_address",
		"list":                        "shop.list",
		" code.listRepositories ":     "code.listRepositories",
		"slack channels in workspace": "chat.list_channels",
	} {
		if found := found(query, nil); !slices.Equal(found, []string{want}) {
			t.Errorf("Search(%q) = %v, want %s", query, found, want)
		}
	}
}

func TestAToolIsFoundByAShortWordInItsNameOrItsOwners(t *testing.T) {
	groups := []Group{
		{Owner: "wiki", Index: NewIndex([]Document{{Name: "query_database"}, {Name: "list_prs"}, {Name: "get_msg"}})},
		{Owner: "db", Index: NewIndex([]Document{{Name: "orders"}})},
		{Owner: "it", Index: NewIndex([]Document{{Name: "reset"}})},
	}
	for query, want := range map[string]int{"list PRs": 1, "pull requests": 1, "msg": 2, "db": 3, "IT": 4} {
		if found := Search(groups, query, 1, nil); !slices.Equal(found, []int{want}) {
			t.Errorf("Search(%q) = %v, want %d", query, found, want)
		}
	}
}

func TestNothingMatches(t *testing.T) {
	for _, query := range []string{"", " ", "?!", "zebra", "the zebra"} {
		if found := found(query, nil); len(found) != 0 {
			t.Errorf("Search(%q) = %v", query, found)
		}
	}
	if found := Search([]Group{{Index: NewIndex(nil)}}, "send", 0, nil); len(found) != 0 {
		t.Errorf("an empty index found %v", found)
	}
}

func TestKeepAppliesBeforeTheLimit(t *testing.T) {
	found := found("send message", func(i int) bool { return i != 1 })
	if !slices.Equal(found, []string{"chat.list_users"}) {
		t.Errorf("found %v, want the second best", found)
	}
}

func FuzzAToolIsFoundByItsName(f *testing.F) {
	f.Add("a.getHTTPStatus", "x\xff 検索")
	f.Fuzz(func(t *testing.T, name, description string) {
		found := Search([]Group{{Index: NewIndex([]Document{{Name: name, Description: description}}), Owner: "o"}}, "o."+name, 0, nil)
		if name == strings.TrimSpace(name) && len(found) != 1 {
			t.Errorf("%q was not found", name)
		}
	})
}

func manyTools() []Document {
	random := rand.New(rand.NewPCG(1, 2))
	common := rand.NewZipf(random, 1.1, 2, 20_000)
	verbs := []string{"list", "get", "create", "update", "delete", "send"}
	docs := make([]Document, 10_000)
	for i := range docs {
		docs[i].Name = fmt.Sprintf("service%d.%s_item%d", i/100, verbs[i%len(verbs)], common.Uint64())
		for range 40 {
			docs[i].Description += fmt.Sprintf("item%d ", common.Uint64())
		}
	}
	return docs
}

// The last word is a prefix of nearly every term, which is the worst case.
func BenchmarkSearch10000Tools(b *testing.B) {
	groups := []Group{{Index: NewIndex(manyTools())}}
	for b.Loop() {
		Search(groups, "list the item3 of service4 item", 10, nil)
	}
}

func BenchmarkIndex10000Tools(b *testing.B) {
	docs := manyTools()
	for b.Loop() {
		NewIndex(docs)
	}
}

func TestAServicesNameAlonePutsItsReadsFirst(t *testing.T) {
	index := NewIndex([]Document{
		{Name: "trash_email", Description: "Move an email to Gmail's trash.", Writes: true},
		{Name: "send_email", Description: "Send an email.", Writes: true},
		{Name: "search_emails", Description: "Search the mailbox.", Reads: true},
	})
	for _, owner := range []string{"gmail", "work"} {
		got := Search([]Group{{Index: index, Owner: owner, Service: "gmail Gmail"}}, "gmail", 0, nil)
		if !slices.Equal(got, []int{2, 0, 1}) {
			t.Errorf("on the connection %s, the order is %v", owner, got)
		}
	}
}
