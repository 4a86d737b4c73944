package project

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Plan is what the content asks of the project's connections in one environment.
func (c *Content) Plan(project store.Project, environment store.Environment) connection.Plan {
	plan := connection.Plan{
		Project: project, Environment: environment, Declarations: c.Connections, Variables: c.Variables,
		Hosts: map[string][]string{},
	}
	for name, rule := range c.Secrets {
		if _, isVariable := c.Variables[name]; !rule.Left || !isVariable {
			plan.Hosts[name] = rule.Hosts
		}
	}
	return plan
}

type connectionKey struct {
	main       *connection.Connection
	stage      *Stage
	integrated bool
}

// Connection gives a connection with the values of an environment, named by id or alias.
// integrated says that a project reaches it through its integrations.
func (s *Service) Connection(
	ctx context.Context, c *connection.Connection, environment string, integrated bool,
) (*connection.Connection, error) {
	if environment == "" || environment == Main || c.ProjectID == "" && integrated {
		return c, nil
	}
	if c.ProjectID == "" {
		return nil, tool.Errorf(tool.CodeNotFound, "Environment not found: no project declares the connection %s, "+
			"so it has only main, and no %q.", c.Name, tool.Cut(environment, 100))
	}
	project, err := s.Declaring(ctx, c)
	if err != nil {
		return nil, err
	}
	// As in main, a connection exists from its first apply on, and then changes with each release.
	for _, draft := range []bool{false, true} {
		stage, err := s.Stage(ctx, project, environment, draft)
		if err != nil {
			return nil, err
		}
		if environment = stage.Environment.Alias; environment == Main {
			return c, nil
		}
		if _, declared := stage.Connections[c.Name]; declared {
			return s.inEnvironments.Get(connectionKey{c, stage, integrated}, func() (*connection.Connection, error) {
				return s.connections.In(context.WithoutCancel(ctx), c, connection.Environment{
					Plan: stage.Plan(project, stage.Environment), Values: stage.Values, Integrated: integrated,
				})
			})
		}
	}
	return nil, tool.Errorf(tool.CodeNotFound, "Connection not found: the environment %s of %s has no %s. "+
		"`errand apply --env %[1]s` adds it.", environment, project.Name, c.Name)
}

// Declaring finds the project whose errand.yaml declares a connection.
func (s *Service) Declaring(ctx context.Context, c *connection.Connection) (store.Project, error) {
	projects, err := s.all(ctx, c.WorkspaceID)
	if i := slices.IndexFunc(projects, func(p store.Project) bool { return p.ID == c.ProjectID }); i >= 0 {
		return projects[i], nil
	}
	return store.Project{}, cmp.Or[error](err, ErrNotFound)
}

// CheckConnections checks an environment's new and changed connections, and describes them all.
func (s *Service) CheckConnections(ctx context.Context, project store.Project, alias string) ([]connection.View, error) {
	team, err := s.connections.Of(ctx, project.WorkspaceID, "")
	if err != nil {
		return nil, err
	}
	var declared []*connection.Connection
	for _, main := range team {
		if main.ProjectID != project.ID {
			continue
		}
		if c, err := s.Connection(ctx, main, alias, true); err == nil {
			declared = append(declared, c)
		} else if !tool.HasCode(err, tool.CodeNotFound) {
			return nil, err
		}
	}
	return s.connections.Checked(ctx, declared)
}

// Rediscover lists the tools of every MCP connection again, in each of its environments.
func (s *Service) Rediscover(ctx context.Context) error {
	return s.connections.Rediscover(ctx, s.outsideMain)
}

func (s *Service) outsideMain(ctx context.Context, main *connection.Connection) ([]*connection.Connection, error) {
	environments, err := s.store.Environments(ctx, main.ProjectID)
	if err != nil {
		return nil, err
	}
	var others []*connection.Connection
	for _, environment := range environments {
		if c, err := s.Connection(ctx, main, environment.Alias, false); err == nil && c != main {
			others = append(others, c)
		} else if err != nil && !tool.HasCode(err, tool.CodeNotFound) {
			return nil, err
		}
	}
	return others, nil
}
