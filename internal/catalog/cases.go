package catalog

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/errand-run/errand/internal/expression"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/tool"
)

// What an error case may say that a reply means.
const (
	meansUnauthorized = "unauthorized"
	meansUncertain    = "uncertain"
	meansThrottled    = "throttled"
)

// errorCase is a compiled caseEntry.
type errorCase struct {
	when, code, message, retryAfter *formula
	means                           string
}

func (l loader) errorCases(path string, entries []caseEntry, names map[string][]string) []errorCase {
	cases := make([]errorCase, len(entries))
	for i, entry := range entries {
		at := path + "." + strconv.Itoa(i)
		cases[i] = errorCase{
			when:       l.formula(at+".when", entry.When, afterReply.CompileCondition, names),
			code:       l.formula(at+".code", entry.Code, afterReply.Compile, names),
			message:    l.formula(at+".message", entry.Message, afterReply.Compile, names),
			retryAfter: l.formula(at+".retryAfter", entry.RetryAfter, afterReply.Compile, names),
			means:      entry.Means,
		}
	}
	return cases
}

// judgeByCases gives the result of the first case that holds for the reply.
func (r *run) judgeByCases(cases []errorCase, reply *httpcall.Reply, write bool) (result tool.Result, failed bool) {
	if len(cases) == 0 {
		return result, false
	}
	variables := r.replyVariables(reply)
	for _, c := range cases {
		holds, err := c.when.holds(variables)
		if err != nil {
			return unreadable(c.when, err, reply, write), true
		}
		if holds {
			return r.caseResult(c, variables, reply, write), true
		}
	}
	return result, false
}

func (r *run) caseResult(c errorCase, variables expression.Variables, reply *httpcall.Reply, write bool) tool.Result {
	mask := r.call.Mask
	code := c.code.text(variables)
	if !isCode(code, mask) {
		code = r.Errors.code(reply, mask)
	}
	message := cmp.Or(httpcall.Excerpt(c.message.text(variables), mask), r.Errors.message(code, reply, mask))
	result := r.Errors.rejected(code, message, reply, write)
	switch c.means {
	case meansUnauthorized:
		result.Unauthorized = true
	case meansThrottled:
		result.Transient = true
	case meansUncertain:
		markUncertain(&result, write)
	}
	seconds, err := strconv.ParseFloat(c.retryAfter.text(variables), 64)
	if err == nil && result.Error.RetryAfter == 0 {
		result.Error.RetryAfter = tool.Wait(seconds)
	}
	return result
}

// unreadable is the result of a reply that a formula fails on. The service may well have done a write.
func unreadable(f *formula, err error, reply *httpcall.Reply, write bool) tool.Result {
	result := tool.Unanswered(write, tool.Errorf(tool.CodeNoAnswer,
		"The service answered %d %s, but the connector's %s cannot read the reply: %s.",
		reply.Status, http.StatusText(reply.Status), f.path, err))
	result.HTTPStatus = reply.Status
	return result
}
