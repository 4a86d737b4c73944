package policy

import (
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Approver is what a Need knows of a person.
type Approver struct {
	Email  string
	Groups []string
	// Usual is true for whom the tool's own setting would ask: an admin, a named approver, or the owner of a
	// personal connection.
	Usual bool
	// Requester is true for who made the call, and for the person whom its caller acts for.
	Requester bool
}

// Names reports whether the need is one that asks the person, whether or not the request is their own.
func (n Need) Names(person Approver) bool {
	if len(n.Approvers) == 0 {
		return person.Usual
	}
	return slices.ContainsFunc(n.Approvers, func(entry string) bool {
		entry = strings.ToLower(strings.TrimSpace(entry))
		if group, isGroup := strings.CutPrefix(entry, tool.GroupPrefix); isGroup {
			return slices.Contains(person.Groups, group)
		}
		return entry == person.Email
	})
}

// Takes reports whether the person's approval counts toward the need.
func (n Need) Takes(person Approver) bool { return n.Names(person) && (n.Self || !person.Requester) }

// Missing counts the approvals that the need still lacks. Each person must be listed once.
func (n Need) Missing(approved []Approver) int {
	missing := n.Quorum
	for _, person := range approved {
		if n.Takes(person) {
			missing--
		}
	}
	return max(missing, 0)
}
