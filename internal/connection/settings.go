package connection

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// checkSettings refuses a given setting that the connector could never use. One that is left out is no fault here,
// since a connection or the workspace may still give it.
func (s *Service) checkSettings(connector *tool.Connector, settings jsontext.Value) error {
	given := overlay(settings)
	session, err := connector.Open(tool.Account{Settings: given, Credentials: overlay(), Gate: s.Network.Gate(false)})
	if err == nil {
		(&Session{Session: session}).close()
		return nil
	}
	refusal, isRefusal := errors.AsType[*tool.Error](err)
	isGiven := func(bad tool.FieldError) bool {
		name, isSetting := strings.CutPrefix(bad.Field, "settings.")
		return isSetting && rawjson.Members(given).Get(name) != nil
	}
	if isRefusal && slices.ContainsFunc(refusal.Details, isGiven) {
		return refusal
	}
	return nil
}

// keepSpelling gives the new settings with the stored baseUrl, if the new one is only another way to write it.
// Grants, consents and personal credentials are bound to the address as it is written.
func keepSpelling(stored, settings jsontext.Value) jsontext.Value {
	given, was := rawjson.Members(settings), rawjson.Members(stored).Get(baseURL)
	i := slices.IndexFunc(given, func(setting rawjson.Member) bool { return setting.Name == baseURL })
	if i < 0 || was == nil || plainAddress(rawjson.Text(given[i].Value)) != plainAddress(rawjson.Text(was)) {
		return settings
	}
	given[i].Value = was
	return given.JSON()
}

// plainAddress drops what makes no difference to where a base URL leads.
func plainAddress(address string) string {
	parsed, ok := oauth.WebURL(strings.TrimRight(strings.TrimSpace(address), "/"))
	if !ok {
		return address
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	parsed.Host = strings.TrimSuffix(strings.ToLower(parsed.Host), usualPort)
	return parsed.String()
}
