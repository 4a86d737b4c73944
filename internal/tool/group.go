package tool

import "strings"

// GroupPrefix marks a group's name in a list of people, as in group:finance.
const GroupPrefix = "group:"

// NamesPeople reports whether an entry of such a list is an email address or a group.
func NamesPeople(entry string) bool {
	group, isGroup := strings.CutPrefix(strings.ToLower(entry), GroupPrefix)
	if isGroup {
		return group != "" && group == strings.TrimSpace(group)
	}
	return strings.Contains(entry, "@")
}
