package execute

import (
	"context"
	"fmt"
	"slices"

	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/tool"
)

// hintAtShortfalls marks the needs of a waiting call that the workspace's people, as they stand now, cannot meet.
func (s *Service) hintAtShortfalls(ctx context.Context, r *record) error {
	if r.Status != tool.StatusPending || !r.asked() {
		return nil
	}
	for i := range r.detail.Approval.Needs {
		need := &r.detail.Approval.Needs[i]
		able, err := s.countApprovers(ctx, r, need.Need)
		if err != nil {
			return err
		}
		if able < need.Quorum {
			need.Hint = fmt.Sprintf("Too few people may approve this call: %d of the %d needed. "+
				"An admin can add approvers or change the rule.", able, need.Quorum)
		}
	}
	return nil
}

// countApprovers counts the people whose approval the need takes, up to its quorum.
func (s *Service) countApprovers(ctx context.Context, r *record, need policy.Need) (able int, err error) {
	count := func(personID string) error {
		found, err := s.approversOf(ctx, r, personID)
		if slices.ContainsFunc(found, need.Takes) {
			able++
		}
		return err
	}
	if r.detail.GuestDecides { // guests are not listed as members
		if err := count(r.OwnerID); err != nil {
			return 0, err
		}
	}
	const batch = 200
	for after := ""; ; {
		members, err := s.Store.Members(ctx, r.WorkspaceID, after, batch)
		for i := 0; i < len(members) && able < need.Quorum && err == nil; i++ {
			after = members[i].PersonID
			err = count(after)
		}
		if err != nil || able >= need.Quorum || len(members) < batch {
			return able, err
		}
	}
}
