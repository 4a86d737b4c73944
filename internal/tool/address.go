package tool

import (
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/placeholder"
)

// severalWords ends the placeholder of a setting that may hold dots, as in https://{domain...}.example.com.
const severalWords = "..."

// AddressSettings lists the settings that a connector's address names.
func AddressSettings(template string) []string {
	names := placeholder.Parse(template).Names()
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, severalWords)
	}
	return names
}

// ExpandAddress puts settings into a connector's address. Each is one word, so that it cannot lead to another host.
func ExpandAddress(template string, setting func(name string) string) (string, error) {
	return placeholder.Parse(template).Expand(func(written string) (string, error) {
		name, several := strings.CutSuffix(written, severalWords)
		value := strings.TrimSpace(setting(name))
		words, expected := []string{value}, "the one word"
		if several {
			words, expected = strings.Split(value, "."), "the name"
		}
		_, domain, _ := strings.Cut(template, "{"+written+"}")
		domain, _, _ = strings.Cut(domain, "/")
		isWholeHost := several && domain != "" && strings.HasSuffix(strings.ToLower(value), domain)
		if isWholeHost || slices.ContainsFunc(words, isNoWord) {
			return "", InvalidField("settings."+name, "must be %s that stands for {%s} in %s", expected, written, template)
		}
		return value, nil
	})
}

func isNoWord(text string) bool {
	return text == "" || strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
}
