package project

import (
	"context"

	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Inventory lists the tools of a workspace that rules may name: its projects' in every draft and release, its
// team's, and those that people have or could have on connections of their own.
func (s *Service) Inventory(ctx context.Context, workspaceID string, rules *policy.Compiled) (in policy.Inventory, err error) {
	stages, err := s.allStages(ctx, workspaceID, false, true)
	if err != nil {
		return in, err
	}
	for _, stage := range stages {
		in.Add(policy.Tool{Name: stage.Project.Name}, stage.Tools, &stage.Rules)
	}
	team, err := s.connections.Of(ctx, workspaceID, "")
	if err != nil {
		return in, err
	}
	for _, c := range team {
		owner := policy.Tool{Name: c.Name, Connector: c.Connector}
		definitions, err := s.connections.Definitions(ctx, c)
		if err != nil {
			return in, err
		}
		if in.Add(owner, definitions, c.Rules()); !c.KnowsTools() {
			in.Unlisted = append(in.Unlisted, owner)
		}
	}
	personal, err := s.store.PersonalConnectionNames(ctx, workspaceID)
	if err != nil {
		return in, err
	}
	// A personal connection takes its connector's name unless it is given another.
	for _, connector := range s.connections.ConnectorNames() {
		personal = append(personal, store.ConnectionName{Name: connector, Connector: connector})
	}
	for _, named := range personal {
		owner := policy.Tool{Name: named.Name, Connector: named.Connector, Personal: true}
		if !rules.Mentions(owner) {
			continue
		}
		actions := s.connections.Actions(named.Connector)
		if in.Add(owner, actions, new(tool.Rules)); len(actions) == 0 {
			in.Unlisted = append(in.Unlisted, owner)
		}
	}
	return in, nil
}

// allStages lists each environment of a workspace's projects, in the versions given: true for the draft.
func (s *Service) allStages(ctx context.Context, workspaceID string, drafts ...bool) (stages []*Stage, err error) {
	projects, err := s.all(ctx, workspaceID)
	if err != nil {
		return nil, err
	}
	for _, project := range projects {
		environments, err := s.store.Environments(ctx, project.ID)
		if err != nil {
			return nil, err
		}
		for _, environment := range environments {
			for _, draft := range drafts {
				stage, err := s.Stage(ctx, project, environment.Alias, draft)
				if err != nil {
					return nil, err
				}
				stages = append(stages, stage)
			}
		}
	}
	return stages, nil
}
