package execute

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

// Execution is a call as it stands, as one caller may see it.
type Execution struct {
	ID          string      `json:"id"`
	Tool        string      `json:"tool" doc:"The tool's full name."`
	Status      tool.Status `json:"status" enum:"succeeded,failed,unknown,pending_approval,running,refused,denied,expired" doc:"An unknown write may have happened: it is no failure."`
	Error       *tool.Error `json:"error" doc:"What went wrong."`
	HTTPStatus  *int        `json:"httpStatus" doc:"The status of the service's reply."`
	DurationMs  int64       `json:"durationMs" doc:"How long it ran."`
	CreatedAt   Moment      `json:"createdAt"`
	ApprovalURL *string     `json:"approvalUrl" doc:"Where a person decides, while it waits."`

	ParentID string `json:"parentId,omitzero" doc:"The execution of the function or script that made this call."`
	WaitsFor string `json:"waitsFor,omitzero" doc:"The inner call that a person must decide before this code goes on."`

	Rule    string         `json:"rule,omitzero" doc:"The rule or limit that denied it, had it wait, or let it go."`
	Headers jsontext.Value `json:"headers,omitzero" doc:"Headers of an OpenAPI reply that add to its output."`

	Truncated     bool       `json:"truncated,omitzero" doc:"The output was cut to maxOutputBytes."`
	Omitted       []Omission `json:"omitted,omitempty" doc:"Where the output was cut."`
	OutputExpired bool       `json:"outputExpired,omitzero" doc:"The output is no longer stored."`

	// History is left out of the answer to the call itself.
	*History

	// Output is last, so that a door can send its bytes without reading them again.
	Output jsontext.Value `json:"output" doc:"The result, in the shape of the tool's kind."`

	Kind tool.Kind `json:"-"`
	// DecidedInApplication marks a waiting call of a guest whose application has no page. ApprovalURL is no use to them.
	DecidedInApplication bool `json:"-"`
	// Replayed marks the answer to a repeated Idempotency-Key, or to a call that joined a waiting one.
	Replayed bool `json:"-"`
}

// History is what the record adds to the answer.
type History struct {
	Caller         string         `json:"caller" doc:"The name of who called."`
	CallerID       string         `json:"callerId" doc:"The id of who called."`
	User           string         `json:"user,omitzero" doc:"The person whom an automation acted for."`
	UserID         string         `json:"userId,omitzero" doc:"The id of the user."`
	UserClaimed    bool           `json:"userClaimed,omitzero" doc:"Only the caller's word stands for the user."`
	Agent          bool           `json:"agent,omitzero" doc:"The caller is the user's own agent."`
	Application    string         `json:"application,omitzero" doc:"The one whose guest called, or was called for."`
	Route          string         `json:"route,omitzero" doc:"The way by which the call came."`
	Environment    string         `json:"environment,omitzero" doc:"The environment that it ran in."`
	Account        string         `json:"account,omitzero" doc:"As whom it acted. Shown to those who manage or decide."`
	Version        string         `json:"version,omitzero" enum:"published,draft" doc:"The version that it ran."`
	Revision       string         `json:"revision,omitzero" doc:"A hash of the tool's definition."`
	Effect         tool.Effect    `json:"effect,omitzero" enum:"read,write"`
	Reason         string         `json:"reason,omitzero" doc:"Why it was made, in the caller's own words."`
	Identical      []Identical    `json:"identical,omitempty" doc:"For who decides: the same calls since an hour before."`
	Private        bool           `json:"private,omitzero" doc:"No more is shown: it used another's connection, or a tool that the reader lacks."`
	Input          jsontext.Value `json:"input,omitzero" doc:"Masked. Whole while it waits, then cut to 2 KiB."`
	InputTruncated bool           `json:"inputTruncated,omitzero" doc:"The input was cut."`
	Approval       *Approval      `json:"approval,omitzero" doc:"There if it needed approval."`
	Settlement     *Settlement    `json:"settlement,omitzero" doc:"There if a person settled it."`
	MayDecide      bool           `json:"mayDecide,omitzero" doc:"The reader may deny it."`
	MayApprove     bool           `json:"mayApprove,omitzero" doc:"The reader's approval would count."`
	MayStop        bool           `json:"mayStop,omitzero" doc:"The reader may cancel it while it runs."`
	MaySettle      bool           `json:"maySettle,omitzero" doc:"The reader may settle it."`
}

// Approval is the part of a record that asks a person.
type Approval struct {
	Files       []tool.FileInfo `json:"files,omitempty" doc:"The files that the input names. Who decides may download them."`
	Account     string          `json:"account,omitzero" doc:"As whom the call would act."`
	Target      string          `json:"target,omitzero" doc:"Where the call would go."`
	Description string          `json:"description,omitzero" doc:"What the tool does."`
	ExpiresAt   time.Time       `json:"expiresAt,omitzero" doc:"When it stops waiting."`
	Method      string          `json:"method,omitzero" doc:"An API tool's HTTP method."`
	Secrets     []string        `json:"secrets,omitempty" doc:"The secrets that the function or API tool is given."`
	Uses        []string        `json:"uses,omitempty" doc:"The tools that the function may call. Approving it covers their usual approval."`
	Needs       []Need          `json:"needs,omitempty" doc:"All must be met. Left out if the usual approval of one person will do."`
	Assents     []Assent        `json:"assents,omitempty" doc:"The approvals given so far."`
	Automatic   bool            `json:"automatic,omitzero" doc:"autoApprove or an allow rule let it through."`
	DecidedBy   string          `json:"decidedBy,omitzero" doc:"Who decided."`
	DecidedAt   time.Time       `json:"decidedAt,omitzero" doc:"When they decided."`
	Approved    bool            `json:"approved,omitzero" doc:"Whether they approved."`
}

// Settlement is a person's word on a call whose outcome was unknown.
type Settlement struct {
	Outcome      string    `json:"outcome" enum:"done,not_done" doc:"Whether the call took effect."`
	Note         string    `json:"note,omitzero" doc:"What the person found."`
	By           string    `json:"by,omitzero" doc:"Who said so."`
	At           time.Time `json:"at,omitzero" doc:"When they said so."`
	Contradicted bool      `json:"contradicted,omitzero" doc:"The call's own outcome came later and differed. That one stands."`
}

// Finished is false while the call waits or runs.
func (e *Execution) Finished() bool { return !unfinished(e.Status) }

func unfinished(status tool.Status) bool {
	return status == tool.StatusPending || status == tool.StatusRunning
}
