package catalog

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/tool"
)

// slackChannelID resolves a #name, since most of Slack's methods take only an id.
func slackChannelID(ctx context.Context, r *run, input rawjson.Member) (jsontext.Value, error) {
	name, byName := strings.CutPrefix(rawjson.Text(input.Value), "#")
	if !byName {
		return input.Value, nil
	}
	key := "slack channel " + strings.ToLower(name)
	// Slack allows few listings a minute. One cheap read shows whether a known id still has this name.
	if known, ok := r.remembered.Load(key); ok {
		id, _ := known.(string)
		info, err := r.read(ctx, slackRead("/conversations.info", `{"channel":"{id}"}`), map[string]string{"id": id})
		if err == nil && strings.EqualFold(gjson.GetBytes(info, "channel.name").Str, name) {
			return rawjson.Quote(id), nil
		}
		if errors.Is(err, errDry) {
			return nil, err
		}
		r.remembered.Delete(key)
	}
	id, err := findSlackChannel(ctx, r, name, "public_channel,private_channel")
	if failedWith(err, "missing_scope") {
		id, err = findSlackChannel(ctx, r, name, "public_channel")
	}
	if err != nil {
		return nil, err
	}
	r.remembered.Store(key, id)
	return rawjson.Quote(id), nil
}

func findSlackChannel(ctx context.Context, r *run, name, types string) (string, error) {
	list := slackRead("/conversations.list", `{"types":"{types}","exclude_archived":true,"limit":999,"cursor":"{cursor}"}`)
	for cursor := ""; ; {
		page, err := r.read(ctx, list, map[string]string{"types": types, "cursor": cursor})
		if err != nil {
			return "", err
		}
		for _, channel := range gjson.GetBytes(page, "channels").Array() {
			if strings.EqualFold(channel.Get("name").Str, name) {
				return channel.Get("id").Str, nil
			}
		}
		next := gjson.GetBytes(page, "response_metadata.next_cursor").Str
		if next == "" || next == cursor {
			result := tool.Failed(tool.Errorf("channel_not_found", "channel_not_found: No channel named #%s is visible to this token. A private channel must invite the app first.", name))
			result.HTTPStatus = http.StatusOK
			return "", &endedError{result}
		}
		cursor = next
	}
}

func slackRead(path, form string) httpcall.APITool {
	return httpcall.APITool{Method: http.MethodPost, URL: path, Form: jsontext.Value(form)}
}

func failedWith(err error, code tool.Code) bool {
	ended, ok := errors.AsType[*endedError](err)
	return ok && ended.result.Error.TrueCode() == code
}
