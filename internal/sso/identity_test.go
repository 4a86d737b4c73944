package sso

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func claimsFrom(t *testing.T, text string) (said claims) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &said); err != nil {
		t.Fatal(err)
	}
	return said
}

func TestWhichAddressesCountAsVerified(t *testing.T) {
	const own = "https://id.acme.example"
	for _, c := range []struct {
		issuer, email, claims string
		want                  bool
	}{
		{own, "a@other.example", `{"email_verified":true}`, true},
		{own, "a@other.example", `{"email_verified":"true"}`, true},
		{own, "a@acme.example", `{"email_verified":false}`, false},
		{own, "a@acme.example", `{"email_verified":"false"}`, false},
		{own, "", `{"email_verified":true}`, false},
		{own, "a@acme.example", `{}`, true},
		{own, "a@acme.example", `{"email_verified":null}`, true},
		{own, "a@other.example", `{}`, false},
		{own, "a@notacme.example", `{}`, false},
		{own, "a@mail.acme.example", `{}`, false},
		{own, "a@acme.example", `{"tid":"t1","idp":"https://sts.windows.net/t1/"}`, true},
		{own, "a@acme.example", `{"tid":"t1","idp":"https://sts.windows.net/t2/"}`, false},
		{own, "a@acme.example", `{"tid":"t1","xms_edov":false}`, false},
		{sharedIssuers[2], "a@acme.example", `{}`, false},
		{googleIssuer, "a@acme.example", `{"email_verified":true,"hd":"acme.example"}`, true},
		{googleIssuer, "a@acme.example", `{"email_verified":true}`, false},
		{googleIssuer, "a@gmail.com", `{"email_verified":true}`, true},
	} {
		p := &Provider{Options: Options{Issuer: c.issuer, Domains: []string{"Acme.example"}}}
		if got := p.vouchesFor(c.email, claimsFrom(t, c.claims)); got != c.want {
			t.Errorf("%s says %s of %q: verified is %t", c.issuer, c.claims, c.email, got)
		}
	}
}

func TestGroupsInClaims(t *testing.T) {
	p := &Provider{Options: Options{GroupsClaim: "roles"}}
	for text, want := range map[string]string{
		`{"roles":["a","b c"]}`: "a,b c", `{"roles":"a"}`: "a", `{"roles":null}`: "", `{"groups":["a"]}`: "",
		`{"roles":[{"name":"a"}]}`: "an error", `{"_claim_names":{"roles":"src1"}}`: "an error",
	} {
		groups, err := p.groupsIn(claimsFrom(t, text))
		got := strings.Join(groups, ",")
		if err != nil {
			got = "an error"
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}
