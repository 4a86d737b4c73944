package console

import (
	"slices"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/tool"
)

func (c *console) mountApprovals() {
	c.private("/approvals", showInbox, nil)
	c.private("/approvals/waiting", sendWaiting, nil)
	c.private("/approvals/{id}", func(v *visit) error { return showApproval(v, nil) }, actions{
		"approve": func(v *visit) error { return v.decided(v.Executions.Approve(v.ctx, v.caller, v.path("id"))) },
		"deny":    func(v *visit) error { return v.decided(v.Executions.Deny(v.ctx, v.caller, v.path("id"), v.denial())) },
		"cancel":  func(v *visit) error { return v.decided(v.Executions.Cancel(v.ctx, v.caller, v.path("id"))) },
		"link": func(v *visit) error {
			made, err := v.Executions.ApprovalLink(v.ctx, v.caller, v.path("id"))
			if err != nil {
				return err
			}
			return showApproval(v, linkOnce("Whoever opens this link can read and decide this one call in your name.", made))
		},
	})
	c.public("/approve/{code}", showByLink, actions{
		"approve": func(v *visit) error { return decideByLink(v, nil) },
		"deny":    func(v *visit) error { return decideByLink(v, new(v.denial())) },
	})
}

func (v *visit) denial() execute.Denial { return execute.Denial{Reason: v.field("reason")} }

func (v *visit) decided(execution *execute.Execution, err error) error {
	if err != nil {
		return err
	}
	if execution.Status == tool.StatusPending {
		return v.done(link("approvals", execution.ID), "Your approval is noted. Nothing is sent until the others have given theirs.")
	}
	return v.redirect(link("approvals", execution.ID))
}

// request is a call that asks a person, as a card.
type request struct {
	*execute.Execution
	// Passage is nil where the input is not on the page, and the card then offers no decision.
	Passage *passage
	// Action is where its forms go.
	Action string
	// Linked is true on a page that needs a sign-in. readerID and byAdmin then describe the person.
	Linked   bool
	readerID string
	byAdmin  bool
}

// OpensParent reports whether the reader may open the code that made the call. Its approvers may not.
func (r request) OpensParent() bool { return r.byAdmin || r.IsOwn() }

// IsOwn reports whether the reader, or an agent of theirs, made the call.
func (r request) IsOwn() bool { return r.CallerID == r.readerID || r.Agent && r.UserID == r.readerID }

// WhyNoApproval is for a reader who may deny the call, and whose approval would not count.
func (r request) WhyNoApproval() string {
	switch {
	case slices.ContainsFunc(r.Approval.Assents, func(given execute.Assent) bool { return given.ID == r.readerID }):
		return "You have approved this call, and it waits for others."
	case !r.Linked:
		return "This link can add no approval: it has given its own, or the rule names other approvers."
	case r.CallerID == r.readerID || r.UserID == r.readerID:
		return "This call was made by you or for you, so the rule has someone else approve it."
	}
	return "The rule names other approvers than you."
}

func (v *visit) requestOf(execution *execute.Execution) request {
	r := request{Execution: execution, Action: v.r.URL.RequestURI()}
	if v.inside {
		r.Action = link("approvals", execution.ID) + "?workspace=" + v.caller.WorkspaceID
		r.Linked, r.readerID, r.byAdmin = true, v.caller.ID, v.caller.IsAdmin()
	}
	if execution.Input != nil {
		r.Passage = new(layOut(execution.Input))
	}
	return r
}

// Waits reports whether the call is undecided.
func (r request) Waits() bool { return r.Status == tool.StatusPending && r.WaitsFor == "" }

type approvalPage struct {
	Request request
	Result  *result
	Once    *once
	Inner   []branch
}

func showApproval(v *visit, made *once) error {
	execution, err := v.execution(shownOutput)
	if err != nil {
		return err
	} else if execution.Approval == nil || execution.WaitsFor != "" {
		return v.redirect(link("history", execution.ID))
	}
	return v.render("approval", "Approval", approvalPage{Request: v.requestOf(execution), Result: resultOf(execution), Once: made})
}

func showByLink(v *visit) error {
	execution, err := v.Executions.ByLink(v.ctx, v.path("code"))
	if err != nil {
		return err
	}
	return v.render("approval", "Approval", approvalPage{Request: v.requestOf(execution)})
}

// decideByLink shows the outcome and not the output: the link was given for deciding.
func decideByLink(v *visit, denial *execute.Denial) error {
	execution, err := v.Executions.DecideByLink(v.ctx, v.path("code"), denial)
	if err != nil {
		return err
	}
	return v.render("approval", "Approval", approvalPage{Request: v.requestOf(execution)})
}
