package projecttest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/door/api"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const defaultCaller = "test"

// outcome is what a case can expect things of. It is read from an execution, and has its names.
type outcome struct {
	ID          string         `json:"id"`
	Status      tool.Status    `json:"status"`
	Rule        string         `json:"rule"`
	Error       *tool.Error    `json:"error"`
	Output      jsontext.Value `json:"output"`
	ApprovalURL string         `json:"approvalUrl"`
	WaitsFor    string         `json:"waitsFor"`
	Requests    []request      `json:"requests"`
}

// refusedAsMistake reports whether the tool or the input was wrong, which says nothing of the project's rules.
func (o outcome) refusedAsMistake() bool {
	return o.Status == tool.StatusRefused && o.Error != nil &&
		(o.Error.Code == tool.CodeNotFound || o.Error.Code == tool.CodeValidation)
}

// check runs a case, and says what is wrong.
func (s *suite) check(ctx context.Context, c testCase) (problems []string) {
	s.outside.offer(c.Replies)
	got, err := s.call(ctx, c)
	traffic := s.outside.offer(nil)
	for _, what := range traffic.unanswered {
		problems = append(problems, "No reply is given for "+what)
	}
	got.Requests = traffic.requests
	encoded, encodingErr := json.Marshal(got, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err := cmp.Or(err, encodingErr); err != nil {
		return append(problems, err.Error())
	}
	problems = append(problems, differences("", c.Expect.object(), encoded)...)
	if problems == nil && c.Expect.Error == nil && got.refusedAsMistake() {
		problems = append(problems, "The case has a mistake. If it is meant, name the code under expect.error.")
	}
	if len(problems) > 0 && got.Error != nil && traffic.unanswered == nil {
		problems = append(problems, fmt.Sprintf("The call's error is %s: %s", got.Error.Code, got.Error.Message))
	}
	return problems
}

func (e expectation) object() jsontext.Value {
	want := rawjson.Object{{Name: "status", Value: rawjson.Quote(e.Status)}}
	if e.Rule != nil {
		want = append(want, rawjson.Member{Name: "rule", Value: rawjson.Quote(*e.Rule)})
	}
	want = append(want, rawjson.Object{
		{Name: "error", Value: e.Error}, {Name: "output", Value: e.Output}, {Name: "requests", Value: e.Requests},
	}...)
	want = slices.DeleteFunc(want, func(part rawjson.Member) bool { return part.Value == nil })
	return want.JSON()
}

// call makes the case's call on the native route, and has its approvers decide it.
func (s *suite) call(ctx context.Context, c testCase) (outcome, error) {
	token, err := s.callers.token(ctx, cmp.Or(c.Caller, defaultCaller), 0)
	if err != nil {
		return outcome{}, err
	}
	body, err := json.Marshal(api.Call{Tool: c.Tool, Input: c.Input, Environment: c.Environment})
	if err != nil {
		return outcome{}, err
	}
	got, err := s.send(ctx, token, http.MethodPost, "/executions", body)
	if err != nil {
		return got, err
	}
	for i, who := range c.ApprovedBy {
		if got, err = s.decide(ctx, token, got, decision{"approve", who, i + 1}); err != nil {
			return got, err
		}
	}
	if c.DeniedBy != "" {
		if got, err = s.decide(ctx, token, got, decision{"deny", c.DeniedBy, len(c.ApprovedBy) + 1}); err != nil {
			return got, err
		}
	}
	if got.ID == "" {
		return got, nil
	}
	got.Rule, err = s.ruleOf(ctx, token, got.ID)
	return got, err
}

// ruleOf names the rule that decided a call, or the inner call that it waits for.
func (s *suite) ruleOf(ctx context.Context, token, id string) (string, error) {
	record, err := s.send(ctx, token, http.MethodGet, "/executions/"+id, nil)
	if err != nil || record.WaitsFor == "" {
		return record.Rule, err
	}
	admin, err := s.callers.token(ctx, "admin", 0) // the caller may lack the inner tool
	if err != nil {
		return "", err
	}
	inner, err := s.send(ctx, admin, http.MethodGet, "/executions/"+record.WaitsFor, nil)
	return inner.Rule, err
}

// decision is one person's turn. Its verb is approve or deny.
type decision struct {
	verb, who string
	seat      int
}

// decide gives the call as it stands once it has ended, or waits for someone else.
func (s *suite) decide(ctx context.Context, token string, waiting outcome, d decision) (outcome, error) {
	if waiting.Status != tool.StatusPending {
		return waiting, fmt.Errorf("%s has nothing to %s: the call's status is %s", d.who, d.verb, waiting.Status)
	}
	approver, err := s.callers.token(ctx, d.who, d.seat)
	if err != nil {
		return waiting, err
	}
	// It is the link of an inner call, if that is what waits.
	id := path.Base(waiting.ApprovalURL)
	decided, err := s.send(ctx, approver, http.MethodPost, "/executions/"+id+"/"+d.verb, nil)
	if err != nil {
		return waiting, err
	} else if decided.ID == "" && decided.Error.Code == tool.CodeNotFound { // others are not shown the call
		return waiting, fmt.Errorf("%s cannot %s the call: they are none of its approvers", d.who, d.verb)
	} else if decided.ID == "" {
		return waiting, fmt.Errorf("%s cannot %s the call: %s", d.who, d.verb, decided.Error.Message)
	}
	for {
		got, err := s.send(ctx, token, http.MethodGet, "/executions/"+waiting.ID, nil)
		if err != nil || got.Status != tool.StatusRunning {
			return got, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// send makes a request of the scratch server. A refusal is an outcome, with an id if it was recorded.
func (s *suite) send(ctx context.Context, token, method, route string, body []byte) (outcome, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.server.URL+api.Prefix+route, bytes.NewReader(body))
	if err != nil {
		return outcome{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := egress.Unguarded().Do(request)
	if err != nil {
		return outcome{}, err
	}
	defer response.Body.Close()
	var answer struct {
		Data  outcome     `json:"data"`
		Error *tool.Error `json:"error"`
	}
	err = json.UnmarshalRead(response.Body, &answer, jsontext.AllowDuplicateNames(true))
	if answer.Error != nil {
		id := response.Header.Get("Errand-Execution-Id")
		return outcome{ID: id, Status: tool.StatusRefused, Error: answer.Error}, err
	}
	return answer.Data, err
}
