package production

import (
	"bufio"
	"cmp"
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// readFeed follows the feed from a cursor until enough says so, stops the command, and gives the whole lines it printed.
func readFeed(t *testing.T, reader rig.Client, after string, enough func(line rig.JSON, count int) bool) (lines []rig.JSON) {
	t.Helper()
	args := []string{"events", "--follow"}
	if after != "" {
		args = append(args, "--after", after)
	}
	cmd := reader.Command(args...).Prepare(t)
	stdout, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	defer time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	stopped := false
	for printed := bufio.NewReader(stdout); ; {
		line, err := printed.ReadString('\n')
		if err != nil {
			break
		}
		lines = append(lines, rig.JSON(line))
		if !stopped && enough(rig.JSON(line), len(lines)) {
			stopped = cmd.Process.Kill() == nil
		}
	}
	if _ = cmd.Wait(); !stopped {
		t.Fatalf("the reader ended by itself after %d events", len(lines))
	}
	return lines
}

func auditor(c rig.Client) rig.Client {
	return c.As(c.Post(v1+"/tokens", `{"automation":"siem","audit":true}`).Want(201).Text("data.token"))
}

func TestAReaderThatIsStoppedAndResumedSeesEveryEventOnce(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	c := startCluster(t, []string{database, database})
	token := auditor(c.owners[0]).Token
	// This write takes its id first, and ends after hundreds of later ones were read.
	held := c.nodes[0].hold(c.agents[0], "slow")

	var writers sync.WaitGroup
	var made sync.Map
	var enough atomic.Bool
	for i := range 6 {
		writers.Go(func() {
			for n := 0; !enough.Load(); n++ {
				made.Store(c.agents[i%2].Run([]string{"shop.post", "shop.get", "shop.none"}[n%3], nil).Header.Get("Errand-Execution-Id"), true)
				if n%20 == 0 {
					made.Store(c.owners[i%2].Post(v1+"/tokens", rig.Object{"automation": fmt.Sprint("a", i, "-", n)}).Text("data.automation"), true)
				}
			}
		})
	}
	seen, cursor := map[string]int{}, ""
	read := func(node int, until func(rig.JSON, int) bool) {
		for _, event := range readFeed(t, c.owners[node].As(token), cursor, until) {
			seen[event.Get("call.id").Str+event.Get("entry.subject").Str]++
			cursor = event.Text("cursor")
		}
	}
	// A second reader takes turns with the first all the while.
	writers.Go(func() {
		for after := ""; !enough.Load(); {
			after = cmp.Or(c.owners[1].Get(v1+"/events?after="+after).Want(200).Text("data|@reverse|0.cursor"), after)
		}
	})
	for round := range 12 {
		read(round%2, func(_ rig.JSON, count int) bool { return count >= 40 })
	}
	enough.Store(true)
	writers.Wait()
	c.service.release()
	last := (<-held).Want(200).Text("data.id")
	made.Store(last, true)
	read(1, func(event rig.JSON, _ int) bool { return event.Text("call.id") == last })

	total := 0
	for subject := range made.Range {
		total++
		if times := seen[fmt.Sprint(subject)]; times != 1 {
			t.Errorf("%q was seen %d times", subject, times)
		}
	}
	t.Logf("%d events", total)
}

// The row stands for a transaction of another node that took its id long ago, and commits only now.
func TestALateCommitIsNotSkipped(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	owner := startCluster(t, []string{database}).owners[0]
	db, err := sql.Open("pgx", database)
	rig.Must(t, err)
	defer db.Close()
	late, err := db.BeginTx(t.Context(), nil)
	rig.Must(t, err)
	_, err = late.ExecContext(t.Context(), "INSERT INTO events SELECT min(id) - 1, min(workspace_id), 0, 'abc:failed ' FROM events")
	rig.Must(t, err)
	id := works(owner, "shop.get", nil).Text("data.id")
	cursor := owner.Get(v1+"/events").Want(200, "data|@reverse|0.call.id", id).Text("data|@reverse|0.cursor")
	rig.Must(t, late.Commit())
	owner.Get(v1+"/events?after="+cursor).Want(200, "data.#.call.id", `["0000000000000abc"]`)
}

func TestWhatTheFeedTellsAndToWhom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	reader := auditor(w.Client)
	agent, _ := w.agent("agent")
	cursor := reader.Get(v1 + "/events").Want(200).Text("data|@reverse|0.cursor")
	started := time.Now().Add(time.Millisecond)
	time.Sleep(2 * time.Millisecond)

	invite := w.Post(v1+"/invites", `{"email":"sam@example.com"}`).Want(201).Text("data.code")
	sam := w.As(w.As("").Post(v1+"/invites/accept", rig.Object{"code": invite, "password": "a long password"}).Text("data.token"))
	w.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": w.service.URL + "/slack"}}).Want(200)
	sam.Post(instances, `{"name":"own","connector":"slack","credentials":{"token":"xoxb-own"}}`).Want(201)
	works(sam, "own.list_channels", `{"cursor":"private-canary"}`)
	waiting := agent.Run("shop.gated", nil).Want(202).Text("data.id")
	unknown := agent.Run("shop.post", `{"do":"broken"}`).Want(200, "data.status", "unknown").Text("data.id")
	w.Post(execution(unknown)+"/settle", `{"outcome":"done"}`).Want(200)
	w.Post(execution(waiting)+"/deny", nil).Want(200)
	other := w.With("X-Workspace", w.Post(v1+"/workspaces", `{"name":"other"}`).Text("data.id"))

	all := reader.Get(v1+"/events?after="+cursor).Lacks("private-canary", shopKey).Want(200, "nextCursor", "null",
		`data.#(type=="sign_in")#.entry.actor`, `["sam@example.com"]`,
		`data.#(type=="call.ended")#.call.status`, `["succeeded","unknown","succeeded","denied"]`,
		`data.#(type=="call.ended").call.private`, true, `data.#(call.status=="unknown").call.input.do`, "broken",
		"data.0.entry.action", "invite.create")
	var paged []string
	for after := cursor; after != "null"; {
		page := reader.Get(v1 + "/events?limit=2&after=" + after).Want(200)
		paged, after = append(paged, page.Strings("data.#.id")...), page.Text("nextCursor")
	}
	if want := all.Strings("data.#.id"); !slices.Equal(paged, want) {
		t.Errorf("pages of two give %q, want %q", paged, want)
	}
	other.Get(v1+"/events").Want(200, "data.#.entry.action", `["workspace.create"]`)

	reader.Get(v1+"/audit?since="+started.UTC().Format(time.RFC3339Nano)).Want(200, "data|@reverse|0.action", "invite.create")
	reader.CLI("audit", "--since", "2999-01-01").Want(0, "There are none")
	reader.Get(v1 + "/audit?since=yesterday").Want(400)
	reader.Get(v1+"/events?after=abc").Want(400).Mentions("error.message", "cursor")
	reader.Get(v1 + "/events?since=2030-01-01T00:00:00Z").Want(400)
	reader.Run("shop.get", nil).Want(403)
	reader.Get(execution(unknown)).Want(404)
	agent.Get(v1 + "/events").Want(403)
	sam.Post(v1+"/tokens", `{"automation":"mine","audit":true}`).Want(403)
}

func TestAReaderWhoFellBehindTheRetentionIsTold(t *testing.T) {
	t.Parallel()
	database := "ERRAND_DATABASE=" + testserver.SharedPostgreSQL(t).NewDatabase(t)
	for _, env := range [][]string{nil, {database, "ERRAND_MASTER_KEY=" + strings.Repeat("A", 43) + "="}} {
		s := rig.Serve(t, rig.Options{Env: env, Args: []string{"--retention", "2s"}})
		var behind, ahead string
		rig.Eventually(t, "two events to read", func() bool {
			auditor(s.Client)
			auditor(s.Client)
			cursors := s.Get(v1 + "/events").Strings("data|@reverse|#.cursor")
			if len(cursors) >= 2 {
				ahead, behind = cursors[0], cursors[1]
			}
			return ahead != ""
		})
		rig.Eventually(t, "the events to be pruned", func() bool { return s.Get(v1+"/events").Text("data.#") == "0" })
		s.Get(v1+"/events?after="+behind).Want(409).Mentions("error.message", "retention")
		s.Get(v1+"/events?after="+ahead).Want(200, "data.#", 0)
	}
}
