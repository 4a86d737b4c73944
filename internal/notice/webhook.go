package notice

import (
	"time"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/store"
)

// Webhook is the body of a webhook's request.
type Webhook struct {
	Type      store.Event      `json:"type" doc:"approval.requested, approval.ended or execution.corrected."`
	Timestamp time.Time        `json:"timestamp" doc:"When it was sent."`
	Data      execute.Headline `json:"data" doc:"The call that it is about."`
}
