package tool

import (
	"net/url"
	"strings"
	"testing"
)

func TestASettingStaysInItsPlaceInAnAddress(t *testing.T) {
	const one, several = "https://{site}.shop.example/a", "https://{site...}.shop.example/a"
	for _, c := range [][3]string{
		{one, " Acme-1 ", "https://Acme-1.shop.example/a"},
		{several, "acme--test.sandbox", "https://acme--test.sandbox.shop.example/a"},
		{one, "a.b"}, {one, ""}, {several, ""}, {several, "a..b"}, {several, "other.example/"}, {several, "a@b"},
		{several, "acme.Shop.example"},
	} {
		got, err := ExpandAddress(c[0], func(name string) string { return map[string]string{"site": c[1]}[name] })
		if got != c[2] || (err == nil) != (c[2] != "") {
			t.Errorf("%q in %s gives %q, %v", c[1], c[0], got, err)
		}
	}
}

func FuzzASettingLeadsToNoOtherDomain(f *testing.F) {
	for _, seed := range []string{"acme", " A.b ", "a/", "a@b", "a#", "\u212a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		for _, template := range []string{"https://{site}.shop.example/a", "https://{site...}.shop.example/a"} {
			address, err := ExpandAddress(template, func(string) string { return setting })
			if err != nil {
				continue
			}
			parsed, err := url.Parse(address)
			if err != nil || !strings.HasSuffix(parsed.Host, ".shop.example") || parsed.RequestURI() != "/a" {
				t.Fatalf("%q leads to %s", setting, address)
			}
		}
	})
}
