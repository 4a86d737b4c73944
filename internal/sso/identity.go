package sso

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/errand-run/errand/internal/tool"
)

const googleIssuer = "https://accounts.google.com"

// sharedIssuers serve anyone who signs up. Issuers that stand for many tenants fail discovery, so need no place here.
var sharedIssuers = []string{
	googleIssuer,
	"https://appleid.apple.com",
	"https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0", // personal accounts
}

// Identity is what the provider says of a person.
type Identity struct {
	Subject string
	// Email is in lower case. Only one that is Verified may join or link an account.
	Email    string
	Verified bool
	Groups   []string
	// RefreshToken is empty if the provider gave none.
	RefreshToken string
}

// claims are those of an ID token, or of the UserInfo endpoint.
type claims map[string]jsontext.Value

// text reads a string, or the word of any other value: providers send email_verified both ways.
func (c claims) text(name string) string {
	var text string
	if json.Unmarshal(c[name], &text) != nil {
		return string(c[name])
	}
	return text
}

// dropNulls takes a claim that is null for one that was left out.
func (c claims) dropNulls() {
	maps.DeleteFunc(c, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
}

// identify reads the ID token, which may be nil, and asks the UserInfo endpoint for what that leaves out.
func (p *Provider) identify(
	ctx context.Context, at *endpoints, tokens *oauth2.Token, idToken *oidc.IDToken, subject string,
) (Identity, error) {
	identity, said := Identity{Subject: subject, RefreshToken: tokens.RefreshToken}, claims{}
	if idToken != nil {
		if err := idToken.Claims(&said); err != nil {
			return identity, failed("Reading its ID token", err)
		}
	}
	said.dropNulls()
	lacksGroups := p.GroupsClaim != "" && said[p.GroupsClaim] == nil
	if (said["email_verified"] == nil || said["email"] == nil || lacksGroups) && at.UserInfoEndpoint() != "" {
		if err := addUserInfo(ctx, at, tokens, subject, said); err != nil {
			return identity, failed("Reading the person's details", err)
		}
	}
	identity.Email = strings.ToLower(strings.TrimSpace(said.text("email")))
	identity.Verified = isSameAddress(said.text("email"), identity.Email) && p.vouchesFor(identity.Email, said)
	var err error
	identity.Groups, err = p.groupsIn(said)
	return identity, err
}

func addUserInfo(ctx context.Context, at *endpoints, tokens *oauth2.Token, subject string, said claims) error {
	more, err := userInfo(ctx, at, tokens)
	if err != nil {
		return err
	}
	if more.text("sub") != subject {
		return errors.New("they are another person's")
	}
	if said["email"] != nil && !isSameAddress(said.text("email"), more.text("email")) {
		delete(more, "email_verified") // it speaks of another address
	}
	for name, value := range more {
		if said[name] == nil {
			said[name] = value
		}
	}
	return nil
}

// isSameAddress reports whether two addresses differ only in case and in plain spaces at their ends. Both cases are
// compared, since another character can share one with a letter: the Kelvin sign's lower case is k.
func isSameAddress(a, b string) bool {
	a, b = strings.Trim(a, " "), strings.Trim(b, " ")
	lowerA, lowerB := strings.ToLower(a), strings.ToLower(b)
	upperA, upperB := strings.ToUpper(a), strings.ToUpper(b)
	return lowerA == lowerB && upperA == upperB
}

// vouchesFor reports whether the provider's word proves that the person has the address.
func (p *Provider) vouchesFor(email string, said claims) bool {
	if p.Issuer == googleIssuer && said.text("hd") == "" && !strings.HasSuffix(email, "@gmail.com") {
		return false // a private account, which keeps an employer's address after its owner has left
	}
	if verified := said.text("email_verified"); verified != "" {
		return verified == "true" && email != ""
	}
	// Entra ID sends no email_verified. It marks a guest by another idp, and their address is their own tenant's word.
	isEntraGuest := said["tid"] != nil && said["idp"] != nil && !strings.Contains(said.text("idp"), said.text("tid"))
	if isEntraGuest || said.text("xms_edov") == "false" {
		return false
	}
	return !slices.Contains(sharedIssuers, p.Issuer) && p.InDomains(email)
}

// InDomains reports whether an address is in one of the Domains. A subdomain is not.
func (p *Provider) InDomains(email string) bool {
	return slices.ContainsFunc(p.Domains,
		func(domain string) bool { return strings.HasSuffix(email, "@"+strings.ToLower(domain)) })
}

func (p *Provider) groupsIn(said claims) ([]string, error) {
	if p.GroupsClaim == "" {
		return nil, nil
	}
	listed := said[p.GroupsClaim]
	var groups []string
	var elsewhere claims
	_ = json.Unmarshal(said["_claim_names"], &elsewhere) // most tokens have none
	switch {
	case listed == nil && elsewhere[p.GroupsClaim] != nil: // taking that for no groups could lift a rule that denies
		return nil, tool.Errorf(tool.CodeForbidden, "You are in more groups than the identity provider puts in a token. "+
			"Ask its admin to send only the groups that are assigned to Errand.")
	case listed == nil:
		return nil, nil
	case listed.Kind() == '"':
		return []string{said.text(p.GroupsClaim)}, nil
	case json.Unmarshal(listed, &groups) != nil:
		return nil, failed("Reading the claim "+p.GroupsClaim, errors.New("it is no list of names"))
	}
	return groups, nil
}
