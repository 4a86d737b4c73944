package tool

import (
	"net/mail"
	"strings"
)

// GroupPrefix marks a group's name in a list of people, as in group:finance.
const GroupPrefix = "group:"

// NamesPeople reports whether an entry of such a list is an email address or a group.
func NamesPeople(entry string) bool {
	group, isGroup := strings.CutPrefix(strings.ToLower(entry), GroupPrefix)
	if isGroup {
		return group != "" && group == strings.TrimSpace(group)
	}
	return IsEmail(entry)
}

// IsEmail reports whether text is one bare address, and so no list, pattern or address with a name.
func IsEmail(text string) bool {
	const longest = 320
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text && len(text) <= longest && !isPattern(text)
}
