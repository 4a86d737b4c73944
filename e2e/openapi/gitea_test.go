package openapi

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const page = "docs/openapi.md"

func TestMain(m *testing.M) { rig.Main(m) }

func TestGiteaThroughItsOwnDescription(t *testing.T) {
	t.Parallel()
	gitea := testserver.StartGitea(t)
	examples := rig.Examples(t, page, "https://git.example.com", gitea.URL)
	const badToken = "0000000000000000000000000000000000badbad"
	// The second connection has no baseUrl, and so finds its server in the description.
	manifest := strings.Replace(examples["errand.yaml"], "secrets:\n", "secrets:\n  old_token: {env: OLD_TOKEN}\n", 1) + `  stale:
    connector: openapi
    settings: {spec: "` + gitea.URL + `/swagger.v1.json", include: [userGetCurrent]}
    credentials: {token: "{old_token}"}
`
	s := rig.Dev(t, rig.Options{Files: rig.Files{"errand.yaml": manifest}, Args: rig.AllowLoopback(), Env: []string{"GITEA_TOKEN=" + gitea.Token, "OLD_TOKEN=" + badToken}})
	calls := strings.Split(examples["calls"], "\n")
	documented := func(line int) *rig.Output { return s.CLI(strings.Fields(calls[line])[1:]...) }
	direct := s.As(gitea.Token)
	repository := gitea.URL + "/api/v1/repos/" + gitea.User + "/notes"

	documented(0).Want(0, "gitea.issueCreateIssue")
	s.Run("gitea.userGetCurrent", nil).Want(200, "data.output.login", gitea.User)
	s.Run("gitea.repoDelete", rig.Object{"owner": gitea.User, "repo": "notes"}).Want(404)

	documented(1).Want(0, "tester/notes")
	direct.Get(repository).Want(200, "private", true)

	documented(2).Want(4)
	direct.Get(repository+"/issues").Want(200, "#", 0)
	waiting := s.Get("/api/v1/executions?status=pending_approval").Want(200, "data.#", 1).Text("data.0.id")
	s.Post("/api/v1/executions/"+waiting+"/approve", nil).Want(200, "data.status", "succeeded", "data.httpStatus", 201, "data.output.number", 1)
	direct.Get(repository+"/issues").Want(200, "#.title", `["Hello"]`)
	documented(3).Want(0, "Hello")

	issue := rig.Object{"owner": gitea.User, "repo": "notes", "index": 1, "name": "a b.txt", "attachment": rig.Object{"text": "größe", "filename": "a.txt"}}
	upload := s.Run("gitea.issueCreateIssueAttachment", issue).Want(202).Text("data.id")
	download := s.Post("/api/v1/executions/"+upload+"/approve", nil).Want(200, "data.output.name", "a b.txt").Text("data.output.browser_download_url")
	if got := direct.Get(download).Want(200).Body; got != "größe" {
		t.Errorf("the attachment holds %q", got)
	}

	s.Run("gitea.issueListIssues", rig.Object{"owner": gitea.User, "repo": "notes", "state": "shut"}).Want(400).Mentions("error.message", "state", `"closed"`)
	s.Run("gitea.issueCreateIssue", rig.Object{"owner": gitea.User, "repo": "..", "title": "Never asked"}).Want(400, "error.details.0.field", "repo")
	s.Run("gitea.createCurrentUserRepo", rig.Object{"name": "notes"}).Want(200, "data.status", "failed", "data.httpStatus", 409).Mentions("data.error.message", "already exists")
	s.Run("stale.userGetCurrent", nil).Want(200, "data.status", "failed", "data.httpStatus", 401).
		Mentions("data.error.message", "invalid username, password or token", "Give the connection stale valid credentials").Lacks(badToken)
	s.CLI("connection", "test", "stale").Want(1, "refused the credentials", "knows no request that proves them")
	s.NoLeak(gitea.Token, badToken)
}
