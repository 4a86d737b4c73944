package execute

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

// Execution is a call as it stands, as one caller may see it.
type Execution struct {
	ID          string      `json:"id"`
	Tool        string      `json:"tool"`
	Status      tool.Status `json:"status" enum:"succeeded,failed,unknown,pending_approval,running,refused,denied,expired"`
	Error       *tool.Error `json:"error"`
	HTTPStatus  *int        `json:"httpStatus"`
	DurationMs  int64       `json:"durationMs"`
	CreatedAt   Moment      `json:"createdAt"`
	ApprovalURL *string     `json:"approvalUrl"`

	// Headers are those of an OpenAPI operation's reply that add to its output, such as the link to the next page.
	Headers jsontext.Value `json:"headers,omitzero"`

	// Truncated marks an output that was cut to a size budget, and Omitted says where.
	Truncated bool       `json:"truncated,omitzero"`
	Omitted   []Omission `json:"omitted,omitempty"`
	// OutputExpired marks an output that was stored and is no longer.
	OutputExpired bool `json:"outputExpired,omitzero"`

	// History is left out of the answer to the call itself.
	*History

	// Output is last, so that a door can send its bytes without reading them again.
	Output jsontext.Value `json:"output"`

	Kind tool.Kind `json:"-"`
	// Replayed marks the answer to a repeated Idempotency-Key, or to a call that joined a waiting one.
	Replayed bool `json:"-"`
}

// History is what the record adds to the answer.
type History struct {
	Caller   string `json:"caller"`
	CallerID string `json:"callerId"`
	// User is the person whom an automation acted for.
	User   string `json:"user,omitzero"`
	UserID string `json:"userId,omitzero"`
	// UserClaimed is true if only the caller's word stands for User, and Agent if the caller is User's own agent.
	UserClaimed bool `json:"userClaimed,omitzero"`
	Agent       bool `json:"agent,omitzero"`
	// Application is the one whose guest called, or was called for.
	Application string `json:"application,omitzero"`
	Route       string `json:"route,omitzero"`
	Environment string `json:"environment,omitzero"`
	// Account is as whom a connection acted. It is shown to those who manage it or decide.
	Account  string      `json:"account,omitzero"`
	Version  string      `json:"version,omitzero" enum:"published,draft"`
	Revision string      `json:"revision,omitzero"`
	Effect   tool.Effect `json:"effect,omitzero" enum:"read,write"`
	// Private marks a call on someone else's personal connection, of which nothing further is shown.
	Private bool `json:"private,omitzero"`
	// Input is masked. It is whole while the call waits for approval; later its long values are cut to fit 2 KiB.
	Input          jsontext.Value `json:"input,omitzero"`
	InputTruncated bool           `json:"inputTruncated,omitzero"`
	Approval       *Approval      `json:"approval,omitzero"`
	Settlement     *Settlement    `json:"settlement,omitzero"`
	// MayDecide is true if the caller may approve or deny the call, and MaySettle if they may settle it.
	MayDecide bool `json:"mayDecide,omitzero"`
	MaySettle bool `json:"maySettle,omitzero"`
}

// Approval is the part of a record that asks a person.
type Approval struct {
	// Account and Target say as whom and where the call would act.
	Account     string    `json:"account,omitzero"`
	Target      string    `json:"target,omitzero"`
	Description string    `json:"description,omitzero"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero"`
	// Method is an API tool's. Secrets names those that a function or API tool is given.
	Method  string   `json:"method,omitzero"`
	Secrets []string `json:"secrets,omitempty"`
	// Automatic marks a call that an autoApprove rule let through.
	Automatic bool      `json:"automatic,omitzero"`
	DecidedBy string    `json:"decidedBy,omitzero"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
	Approved  bool      `json:"approved,omitzero"`
}

// Settlement is a person's word on a call whose outcome was unknown.
type Settlement struct {
	Outcome string    `json:"outcome" enum:"done,not_done"`
	Note    string    `json:"note,omitzero"`
	By      string    `json:"by,omitzero"`
	At      time.Time `json:"at,omitzero"`
	// Contradicted is set if the call's own outcome came later and said otherwise. The status is then that outcome.
	Contradicted bool `json:"contradicted,omitzero"`
}

// Finished is false while the call waits or runs.
func (e *Execution) Finished() bool { return !unfinished(e.Status) }

func unfinished(status tool.Status) bool {
	return status == tool.StatusPending || status == tool.StatusRunning
}
