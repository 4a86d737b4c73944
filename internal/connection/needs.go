package connection

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

// NeedPath is the page on which a person, once signed in, connects what their agent needs.
const NeedPath = "/needed"

// Need is a service that the caller could use once its person has connected it, or has allowed it.
type Need struct {
	Connector   string `json:"connector" doc:"The kind of service."`
	Name        string `json:"name" doc:"The connection's name, which the names of its tools start with."`
	Title       string `json:"title" doc:"The service's name for people."`
	Description string `json:"description" doc:"What the service is for."`
	Reason      string `json:"reason" enum:"not_connected,needs_reconnect,needs_consent" doc:"What is missing."`
	ConnectURL  string `json:"connectUrl,omitzero" doc:"A page to show the person. It grants nothing to whoever holds it. A guest has one only if their application has a page."`

	// consent is what the caller asks to be allowed. It is empty if the caller needs none.
	consent NewConsent
}

// The reasons of a Need.
const (
	notConnected   = "not_connected"
	needsReconnect = "needs_reconnect"
	needsConsent   = "needs_consent"
	// hasOtherName is no lack of the person's: the agent named the service, and the connection is called otherwise.
	hasOtherName = "has_other_name"
)

// Advice tells an agent what is missing, and what to do about it.
func (n Need) Advice() string {
	if n.Reason == hasOtherName {
		return "The user's " + n.Title + " account is connected as " + n.Name + ". List or search the tools again, " +
			"and call one whose name starts with that."
	}
	missing := map[string]string{
		notConnected:   "The user has not connected " + n.Title + ", or has not allowed its use here.",
		needsReconnect: "The user's " + n.Title + " account has to be connected again.",
		needsConsent:   "The user has not allowed this on their " + n.Title + " account.",
	}[n.Reason]
	if n.ConnectURL == "" {
		return missing + " Ask them to do that in the application, then call the tool again."
	}
	return missing + " Ask them to open " + n.ConnectURL + " and, once they have finished there, call the tool again."
}

func needOf(connector *tool.Connector, name, reason string) Need {
	return Need{
		Connector: connector.Name, Name: name, Title: connector.Title, Description: connector.Description, Reason: reason,
	}
}

// mayList reports whether the caller's token would list the tool of a personal connection by one of its names.
func mayList(caller *access.Caller, toolName string, names ...string) bool {
	isListed := func(name string) bool { return caller.Lists(name + "." + toolName) }
	return caller.ListsOwnTools() || slices.ContainsFunc(names, isListed)
}

// isWanted reports whether the caller could use any tool of its person's connection with the connector's name.
func isWanted(caller *access.Caller, connector *tool.Connector) bool {
	isListed := func(d tool.Definition) bool { return mayList(caller, d.Name, connector.Name) }
	return caller.ActsAs(caller.PersonID()) || mayList(caller, allTools, connector.Name) ||
		slices.ContainsFunc(connector.Tools, isListed)
}

// isConnectable reports whether a person can connect the service with nothing but their account.
func (s *Service) isConnectable(ctx context.Context, caller *access.Caller, connector *tool.Connector) (bool, error) {
	if !connector.Catalog || !s.Runs(connector.Name) || CheckName(connector.Name) != nil {
		return false, nil
	}
	c := newConnection(caller.WorkspaceID, caller.PersonID(), connector.Name, connector.Name)
	if err := (&reader{Service: s, q: &s.Store.Queries, cached: true}).resolve(ctx, c); err != nil {
		return false, err
	}
	if c.workspace.Disabled || s.validate(c, nil, nil) != nil {
		return false, nil
	}
	session, err := c.open()
	if err == nil {
		session.close()
	}
	return err == nil, nil
}

// Needs lists what the caller's person could connect, or should connect again: the matches of a text, best first,
// or else all. To an agent, an account on which it has no consent looks like none at all.
func (s *Service) Needs(ctx context.Context, caller *access.Caller, text string) ([]Need, error) {
	needs := []Need{}
	if caller.PersonID() == "" {
		return needs, nil
	}
	known, err := s.Known(ctx, caller)
	if err != nil {
		return nil, err
	}
	projects, err := s.projectNames(ctx, caller)
	if err != nil {
		return nil, err
	}
	var candidates []Need
	for _, c := range known {
		if c.IsPersonal() && c.needsConnecting() {
			candidates = append(candidates, needOf(c.connector, c.Name, needsReconnect))
		}
	}
	for _, name := range s.ConnectorNames() {
		isTaken := func(c *Connection) bool { return c.Name == name || c.IsPersonal() && c.Connector == name }
		isFree := !slices.ContainsFunc(known, isTaken) && !slices.Contains(projects, name)
		if connector, ok := s.connector(name); ok && isFree && isWanted(caller, connector) {
			candidates = append(candidates, needOf(connector, name, notConnected))
		}
	}
	for _, need := range s.matchingNeeds(candidates, text) {
		connectable := true
		if connector, _ := s.connector(need.Connector); need.Reason == notConnected {
			if connectable, err = s.isConnectable(ctx, caller, connector); err != nil {
				return nil, err
			}
			need.consent = consentFor(caller, "")
		}
		if connectable {
			needs = append(needs, need)
		}
	}
	return needs, s.addLinks(ctx, caller, needs)
}

// projectNames are those that a new connection of the caller's person must not take.
func (s *Service) projectNames(ctx context.Context, caller *access.Caller) (names []string, err error) {
	if !caller.SeesTeam() {
		return nil, nil
	}
	projects, err := s.Store.Projects(ctx, caller.WorkspaceID)
	for _, project := range projects {
		names = append(names, project.Name)
	}
	return names, err
}

// matchingNeeds keeps those whose connectors match text, best first.
func (s *Service) matchingNeeds(needs []Need, text string) (matches []Need) {
	if text == "" {
		return needs
	}
	for _, name := range s.matchingConnectors(text) {
		for _, need := range needs {
			if need.Connector == name {
				matches = append(matches, need)
			}
		}
	}
	return matches
}

// needsConnecting reports whether connecting an account is what the connection lacks.
func (c *Connection) needsConnecting() bool {
	health, _ := c.Health()
	status := c.Status()
	return status != StatusDisabled && (status != StatusActive || health == HealthRefused)
}

// consentFor is what the caller asks for: the tool, or without one all that only read.
func consentFor(caller *access.Caller, toolName string) NewConsent {
	switch {
	case caller.ActsAs(caller.PersonID()):
		return NewConsent{}
	case toolName == "" || toolName == allTools && caller.Rights.ReadsOnly:
		return NewConsent{Automation: caller.Name, Tool: allTools, Effect: tool.EffectRead}
	}
	return NewConsent{Automation: caller.Name, Tool: toolName}
}

// NeedFor says what the caller's person would have to do before the caller can run a tool. name is a full name,
// CONNECTION.* or a connection's or connector's alone. It returns nil if connecting or allowing would not help.
func (s *Service) NeedFor(ctx context.Context, caller *access.Caller, name string) (need *Need, err error) {
	if caller.PersonID() == "" {
		return nil, nil
	}
	ref, toolName, _ := strings.Cut(name, ".")
	switch c, findErr := s.Find(ctx, caller, ref); {
	case errors.Is(findErr, ErrNotFound):
		need, err = s.needOfConnector(ctx, caller, ref, toolName)
	case findErr != nil:
		return nil, findErr
	case c.OwnerID == caller.PersonID():
		need, err = s.needOfConnection(ctx, caller, c, toolName)
	}
	if need == nil || need.Reason == hasOtherName {
		return need, err
	}
	needs := []Need{*need}
	return &needs[0], s.addLinks(ctx, caller, needs)
}

func (s *Service) needOfConnector(ctx context.Context, caller *access.Caller, name, toolName string) (*Need, error) {
	connector, ok := s.connector(name)
	if !ok || !isWanted(caller, connector) {
		return nil, nil
	}
	if projects, err := s.projectNames(ctx, caller); err != nil || slices.Contains(projects, name) {
		return nil, err
	}
	// A model may guess at the name of a tool that it has never been shown, or that it could never run.
	isUsable := func(d tool.Definition) bool {
		return d.Name == toolName && (!caller.Rights.ReadsOnly || d.Effect == tool.EffectRead)
	}
	if toolName != allTools && !slices.ContainsFunc(connector.Tools, isUsable) {
		toolName = ""
	}
	if need, err := s.needUnderOtherName(ctx, caller, connector, toolName); need != nil || err != nil {
		return need, err
	}
	if connectable, err := s.isConnectable(ctx, caller, connector); !connectable {
		return nil, err
	}
	need := needOf(connector, name, notConnected)
	need.consent = consentFor(caller, toolName)
	return &need, nil
}

// needUnderOtherName is for an agent that names a service, and has a consent on a connection to it already.
// A link would lead its person to that connection again and again. It returns nil if there is no such connection.
func (s *Service) needUnderOtherName(
	ctx context.Context, caller *access.Caller, connector *tool.Connector, toolName string,
) (*Need, error) {
	if caller.ActsAs(caller.PersonID()) {
		return nil, nil
	}
	known, err := s.Known(ctx, caller)
	i := slices.IndexFunc(known, func(c *Connection) bool {
		return c.IsPersonal() && c.Connector == connector.Name && c.Status() != StatusDisabled &&
			mayList(caller, allTools, c.Name, c.ID)
	})
	if i < 0 {
		return nil, err
	}
	if need, err := s.needOfConnection(ctx, caller, known[i], toolName); need != nil || err != nil {
		return need, err
	}
	return new(needOf(connector, known[i].Name, hasOtherName)), nil
}

func (s *Service) needOfConnection(
	ctx context.Context, caller *access.Caller, c *Connection, toolName string,
) (*Need, error) {
	if c.Status() == StatusDisabled {
		return nil, nil
	}
	definitions, err := s.Definitions(ctx, c)
	if err != nil {
		return nil, err
	}
	asked := consentFor(caller, toolName)
	isMissing := func(d *tool.Definition) bool {
		terms := c.Terms(d)
		return terms.IsActive && covers(asked.storedTool(), d.Name, terms.Effect) && mayList(caller, d.Name, c.Name, c.ID) &&
			(!caller.Rights.ReadsOnly || terms.Effect == tool.EffectRead) && !s.Consented(c, caller, d.Name, terms.Effect)
	}
	need := needOf(c.connector, c.Name, needsConsent)
	if slices.ContainsFunc(definitions, isMissing) {
		need.consent = asked
	}
	if c.needsConnecting() {
		need.Reason = needsReconnect
	} else if need.consent == (NewConsent{}) {
		return nil, nil
	}
	return &need, nil
}

// addLinks gives each need its page. That only says what is asked: it takes the person's own sign-in to act on it.
func (s *Service) addLinks(ctx context.Context, caller *access.Caller, needs []Need) error {
	if len(needs) == 0 {
		return nil
	}
	page, err := s.Access.PageFor(ctx, caller.WorkspaceID, caller.PersonID())
	for i, need := range needs {
		asked := url.Values{"connector": {need.Connector}, "name": {need.Name}}
		if need.consent.Tool != "" {
			asked.Set("automation", caller.ID)
			asked.Set("tool", need.consent.Tool)
		}
		if need.consent.Effect != "" {
			asked.Set("effect", string(need.consent.Effect))
		}
		if page.IsGuest {
			needs[i].ConnectURL = page.GuestURL("connect", asked)
			continue
		}
		asked.Set("workspace", caller.WorkspaceID)
		needs[i].ConnectURL = s.Access.URL(NeedPath + "/" + caller.PersonID() + "?" + asked.Encode())
	}
	return err
}

// Explain gives the refusal of a call with what its person could do about it. It returns nil if there is nothing.
func (s *Service) Explain(ctx context.Context, caller *access.Caller, name string, err error) *tool.Error {
	refusal, ok := errors.AsType[*tool.Error](err)
	if !ok || !slices.Contains([]tool.Code{tool.CodeNotFound, tool.CodeForbidden, tool.CodeConnector}, refusal.Code) {
		return nil
	}
	need, _ := s.NeedFor(ctx, caller, name) // the refusal stands whether or not more can be said
	if need == nil {
		return nil
	}
	advised := *refusal
	advised.ConnectURL, advised.Message = need.ConnectURL, need.Advice()
	if need.Reason != notConnected {
		advised.Message = strings.TrimSuffix(refusal.Message, ".") + ". " + need.Advice()
	}
	return &advised
}
