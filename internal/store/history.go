package store

import (
	"context"
	"errors"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// ExecutionFilter selects records of one workspace. Empty fields match all.
type ExecutionFilter struct {
	WorkspaceID string
	CallerID    string
	UserID      *string
	OwnerID     string
	Tool        string
	Status      tool.Status
	ParentID    Serial
	// Asked keeps to the calls that waited for a person.
	Asked bool
	// From is the lowest id, and Before is past the highest.
	From, Before Serial
	Limit        int
	OldestFirst  bool
}

func (f *ExecutionFilter) statusIsNarrowest() bool {
	switch f.Status {
	case "", tool.StatusSucceeded:
		return false
	case tool.StatusFailed, tool.StatusRefused, tool.StatusUnknown:
		return !f.Asked // programs make far more of these than people decide
	}
	return true
}

// Executions lists records, newest first unless the filter says otherwise.
func (q *Queries) Executions(ctx context.Context, filter ExecutionFilter) ([]Execution, error) {
	conditions, args := []string{"id >= ?", "id < ?"}, []any{filter.From, filter.Before}
	from, indexed := "executions", false
	// The conditions come narrowest first, and only the first may use its index:
	// SQLite has no statistics here to choose by.
	where := func(column, value, partial string) {
		if indexed && !q.postgres {
			column, partial = "+"+column, ""
		}
		indexed = true
		conditions, args = append(conditions, column+" = ?"+partial), append(args, value)
	}
	if filter.ParentID != 0 {
		conditions, args = append(conditions, "parent_id = ? AND parent_id <> 0"), append(args, filter.ParentID)
		indexed = true
	}
	byStatus := !indexed && filter.statusIsNarrowest()
	if byStatus {
		if !q.postgres { // it would take the workspace's index for being narrower
			from += " INDEXED BY executions_by_status"
		}
		where("status", string(filter.Status), " AND "+notSucceeded)
		indexed = false // the workspace is the next column of that index
		where("workspace_id", filter.WorkspaceID, "")
	}
	if filter.Asked {
		conditions = append(conditions, "asked = 1")
		if !indexed {
			if !q.postgres {
				from += " INDEXED BY executions_that_asked"
			}
			where("workspace_id", filter.WorkspaceID, "")
		}
	}
	if filter.OwnerID != "" {
		where("owner_id", filter.OwnerID, " AND owner_id <> ''")
	}
	if filter.UserID != nil && *filter.UserID != "" {
		where("user_id", *filter.UserID, " AND user_id <> ''")
	}
	if !indexed && filter.Tool != "" && filter.CallerID != "" {
		// Either may be the narrower. A caller with few calls is quick to recognise.
		if _, err := one[Serial](ctx, q, "SELECT id FROM executions WHERE caller_id = ? LIMIT 1 OFFSET 5000", filter.CallerID); errors.Is(err, ErrNotFound) {
			where("caller_id", filter.CallerID, "")
		}
	}
	if filter.Tool != "" {
		where("tool", filter.Tool, "")
	}
	if filter.CallerID != "" {
		where("caller_id", filter.CallerID, "")
	}
	where("workspace_id", filter.WorkspaceID, "")
	if filter.Status != "" && !byStatus {
		where("status", string(filter.Status), "")
	}
	if filter.UserID != nil && *filter.UserID == "" {
		where("user_id", "", "")
	}
	order := " ORDER BY id DESC"
	if filter.OldestFirst {
		order = " ORDER BY id"
	}
	return all[Execution](ctx, q, selectFrom[Execution](from)+
		"WHERE "+strings.Join(conditions, " AND ")+
		order+" LIMIT ?", append(args, filter.Limit)...)
}
