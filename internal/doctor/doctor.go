// Package doctor checks what a server stands on: its store, its master key and the function sandbox.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/file"
	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/store"
)

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check" doc:"What was checked."`
	OK     bool   `json:"ok" doc:"Whether it passed."`
	Detail string `json:"detail" doc:"What was found."`
}

// Found is a finding that says detail, or else what went wrong.
func Found(check, detail string, err error) Finding {
	if err != nil {
		detail = err.Error()
	}
	return Finding{check, err == nil, detail}
}

// Doctor examines one node.
type Doctor struct {
	Store     *store.Store
	Functions *function.Pool
	Access    *access.Service
}

// ExamineFor is Examine for a caller, who must be the operator.
func (d *Doctor) ExamineFor(ctx context.Context, caller *access.Caller) ([]Finding, error) {
	if err := d.Access.MustOperate(caller, "run its checks"); err != nil {
		return nil, err
	}
	return d.Examine(ctx), nil
}

// Examine runs every check. It reads all the data.
func (d *Doctor) Examine(ctx context.Context) []Finding {
	described, storeErr := d.Store.Examine(ctx)
	if storeErr == nil {
		storeErr = file.ReadEvery(ctx, d.Store)
	}
	return []Finding{Found("store", described, storeErr), d.key(ctx), Sandbox(ctx, d.Functions)}
}

func (d *Doctor) key(ctx context.Context) Finding {
	byKey, err := d.Store.OpenEverySealedValue(ctx)
	current := d.Store.MasterKeyID()
	parts := []string{fmt.Sprintf("the key %s opens its %d sealed values", current, byKey[current])}
	for id, count := range byKey {
		if id != current {
			parts = append(parts, fmt.Sprintf("%d still need the key %s, until `errand key rotate master`", count, id))
		}
	}
	return Found("key", strings.Join(parts, "; "), err)
}

// Sandbox needs no data.
func Sandbox(ctx context.Context, functions *function.Pool) Finding {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return Found("sandbox", "a worker started, took on the limits for "+runtime.GOOS+" and ran a function", functions.Check(ctx))
}
