package projecttest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/errand-run/errand/internal/access"
)

// callers makes the automations and people that cases name, each once.
type callers struct {
	access *access.Service
	owner  *access.Caller
	tokens map[string]string
	groups map[string][]string
}

// token is that of an email address, of someone in a role or in group:NAME, or else of an automation.
// Different seats give different people of one role or group.
func (c *callers) token(ctx context.Context, who string, seat int) (token string, err error) {
	name, role := who, access.RoleMember
	group, inGroup := strings.CutPrefix(who, "group:")
	switch word := strings.ToLower(who); {
	case word == "owner": // as an automation's name, it would pass for the role
		return "", fmt.Errorf("%s cannot be a caller or approver: write admin", who)
	case word == "admin" || word == "member":
		role, name = access.Role(word), fmt.Sprintf("%s-%d@roles.example", word, seat)
	case inGroup:
		name = fmt.Sprintf("%s-%d@groups.example", group, seat)
	}
	if token, made := c.tokens[strings.ToLower(name)]; made {
		return token, nil
	}
	if strings.Contains(name, "@") {
		token, err = c.addPerson(ctx, name, role)
	} else {
		token, err = c.addAutomation(ctx, name)
	}
	if err == nil && inGroup {
		c.groups[group] = append(c.groups[group], name)
		_, err = c.access.PutGroup(ctx, c.owner, group, access.GroupMembers{Members: c.groups[group]})
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be a caller or approver: %w", who, err)
	}
	c.tokens[strings.ToLower(name)] = token
	return token, nil
}

func (c *callers) addAutomation(ctx context.Context, name string) (string, error) {
	asked := access.NewToken{Automation: name, Rights: access.Rights{Tools: []string{"*"}}}
	made, err := c.access.CreateToken(ctx, c.owner, asked)
	return made.Token, err
}

func (c *callers) addPerson(ctx context.Context, email string, role access.Role) (string, error) {
	invite, err := c.access.Invite(ctx, c.owner, access.NewInvite{Email: email, Role: role})
	if err != nil {
		return "", err
	}
	// Sign-ins are limited for each network address, so each person has their own.
	session, err := c.access.AcceptInvite(ctx, nil, access.Redemption{Code: invite.Code, Password: rand.Text()}, email)
	return session.Token, err
}
