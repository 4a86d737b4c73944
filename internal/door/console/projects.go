package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/tool"
)

func (c *console) mountProjects() {
	c.private("/projects", showProjects, nil)
	c.private("/projects/{project}/{environment}", showEnvironment, actions{
		"publish": func(v *visit) error {
			return v.wentLive(v.Projects.Publish(v.ctx, v.caller, v.place(), v.field("draft")))
		},
		"rollback": rollBack, "create": createEnvironment, "delete": deleteEnvironment,
		"set-secret": func(v *visit) error {
			value := project.SecretValue{Value: strings.Trim(strings.ReplaceAll(v.form.Get("value"), "\r\n", "\n"), "\n")}
			_, err := v.Projects.SetSecret(v.ctx, v.caller, v.place(), v.field("name"), value)
			return v.stay(err, "The secret is set.")
		},
		"delete-secret": func(v *visit) error {
			return v.stay(v.Projects.DeleteSecret(v.ctx, v.caller, v.place(), v.field("name")), "The secret's value is removed.")
		},
	})
}

func (v *visit) place() project.Place {
	return project.Place{Project: v.path("project"), Environment: v.path("environment")}
}

func showProjects(v *visit) error {
	projects, err := v.Projects.List(v.ctx, v.caller)
	if err != nil {
		return err
	}
	return v.render("projects", "Projects", projects)
}

func showEnvironment(v *visit) (err error) {
	var page struct {
		project.Place
		Environments []project.Environment
		Changes      paging.List[project.Change]
		ChangeCount  int64
		DiffID       string
		Releases     []project.Release
		Secrets      []project.Secret
		IsLive       bool
	}
	page.Place = v.place()
	// This is read before the changes, which are then no older.
	if page.DiffID, err = v.Projects.DiffID(v.ctx, v.caller, page.Place); err != nil {
		return err
	}
	changes, err := v.Projects.Diff(v.ctx, v.caller, page.Place)
	if err != nil {
		return err
	}
	page.Changes, page.ChangeCount = pageOf(v, changes), int64(len(changes))
	if page.Environments, err = v.Projects.Environments(v.ctx, v.caller, page.Project); err != nil {
		return err
	}
	if page.Releases, err = v.Projects.Releases(v.ctx, v.caller, page.Place); err != nil {
		return err
	}
	if page.Secrets, err = v.Projects.Secrets(v.ctx, v.caller, page.Place); err != nil {
		return err
	}
	page.IsLive = slices.ContainsFunc(page.Releases, func(r project.Release) bool { return r.Live })
	return v.render("environment", page.Project, page)
}

func (v *visit) wentLive(report project.Report, err error) error {
	said := []string{fmt.Sprintf("Release %d is live.", report.Release)}
	if missing := report.MissingSecrets; len(missing) > 0 {
		said = append(said, "Tools that use these secrets cannot run until each has a value: "+
			strings.Join(missing, ", ")+".")
	}
	return v.stay(err, strings.Join(append(said, report.Undone...), " "))
}

func rollBack(v *visit) error {
	release, err := strconv.ParseInt(v.field("release"), 10, 64)
	if err != nil {
		return tool.InvalidField("release", "must be the number of a release")
	}
	return v.wentLive(v.Projects.Rollback(v.ctx, v.caller, v.place(), project.Rollback{Release: release}))
}

func createEnvironment(v *visit) error {
	made, err := v.Projects.CreateEnvironment(v.ctx, v.caller, v.path("project"), project.NewEnvironment{Alias: v.field("alias")})
	if err != nil {
		return err
	}
	return v.done(link("projects", v.path("project"), made.Alias), "The environment is made. Give its secrets their values, then publish it.")
}

func deleteEnvironment(v *visit) error {
	if err := v.Projects.DeleteEnvironment(v.ctx, v.caller, v.place()); err != nil {
		return err
	}
	return v.done(link("projects", v.path("project"), project.Main), "The environment is removed.")
}
