//go:build linux

package localmcp_test

import (
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestEachConnectionHasItsOwnProcessFolderAndVariables(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")}, "--rediscover", "1s")
	connect(s, "probe", "one")
	stateless := connectionTo("probe", "two", "other-canary")
	stateless["settings"] = rig.Object{"mode": "stateless"}
	s.Post(instances, stateless).Want(201, "data.status", "active")
	one, two := valueOf(s, "one.about", nil), valueOf(s, "two.about", nil)
	if one.Text("pid") == two.Text("pid") || one.Text("folder") == two.Text("folder") || one.Text("env.HOME") != one.Text("folder") {
		t.Errorf("got %s and %s", one, two)
	}
	names := one.Strings("env.@keys")
	if slices.Sort(names); !slices.Equal(names, []string{"HOME", "PATH", "PROBE_KEY", "TMPDIR"}) || one.Text("env.PROBE_KEY") != "[secret]" {
		t.Errorf("the variables are %s", one.Text("env"))
	}
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if pid := pidOf(s, "one"); pid != one.Text("pid") {
				t.Errorf("a second process, %s", pid)
			}
		})
	}
	calls.Wait()

	s.Do(http.MethodPatch, instances+"/one", `{"credentials":{"token":"next-canary"}}`).Want(200)
	if after := valueOf(s, "one.about", nil); lives(one.Text("pid")) || after.Text("folder") != one.Text("folder") {
		t.Errorf("after new credentials: %s", after)
	}
	s.Do(http.MethodDelete, instances+"/two", nil).Lacks("error")
	awaitEnd(t, two.Text("pid"))
	rig.Eventually(t, "its folder to go", func() bool { _, err := os.Stat(two.Text("folder")); return err != nil })
	s.NoLeak("canary")
}

func TestACrashCostsOneCall(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe", "memory: 128MiB")})
	connect(s, "probe", "probe")
	s.Run("probe.crash", nil).Want(200, "data.status", "unknown").Mentions("data.error.message", "the key [secret] broke it", "exit status 3")
	s.Run("probe.crash_once", nil).Want(200, "data.status", "succeeded")
	s.Run("probe.hoard", nil).Want(200, "data.status", "unknown").Mentions("data.error.message", "more than 128 MiB")
	s.Run("probe.flood", nil).Want(200, "data.status", "unknown").Mentions("data.error.message", "16 MiB")
	pidOf(s, "probe")
	s.NoLeak("canary")
}

func TestACrashShowsNothingOfOtherCallers(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")})
	connect(s, "probe", "probe")
	other := s.As(s.Post("/api/v1/tokens", `{"automation":"other","tools":["probe.*"]}`).Want(201).Text("data.token"))
	s.Run("probe.log", `{"path":"salaries"}`).Want(200, "data.status", "succeeded")
	other.Run("probe.crash", nil).Want(200, "data.status", "unknown").
		Lacks("salaries").Mentions("data.error.message", "exit status 3")

	other.Run("probe.log", `{"path":"own"}`).Want(200, "data.status", "succeeded")
	other.Run("probe.crash", nil).Mentions("data.error.message", "asked for own", "broke it")
}

func TestAProgramThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe"), "gone": "connector: gone\nmcp: {command: [no-such-program]}"})
	s.Post(instances, connectionTo("probe", "probe", "bad-canary")).Want(201).Mentions("data.reason", "[secret] is not a valid key", "exit status 2")
	s.Post(instances, `{"name":"gone","connector":"gone","scope":"team"}`).Want(201).Mentions("data.reason", "no-such-program", "whole path")
	s.Post(instances, `{"name":"keyless","connector":"probe","scope":"team"}`).Want(201, "data.status", "pending")
	s.NoLeak("canary")
}

func TestAnIdleProgramStopsAndStartsAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe", "idle: 100ms")})
	connect(s, "probe", "probe")
	first := pidOf(s, "probe")
	awaitEnd(t, first)
	if pidOf(s, "probe") == first {
		t.Error("the same process")
	}
}

func TestProgramsAreBoundedInNumber(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")}, "--max-local-servers", "1")
	connect(s, "probe", "one")
	first := pidOf(s, "one")
	connect(s, "probe", "two")
	if lives(first) {
		t.Error("two programs run")
	}
	finish := occupy(t, s, "two")
	s.Run("one.about", nil).Want(503).Mentions("error.message", "--max-local-servers")
	finish()
	pidOf(s, "one")
}

func TestProgramsAndTheirChildrenEndWithTheServer(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")})
	connect(s, "probe", "probe")
	program, child := pidOf(s, "probe"), string(valueOf(s, "probe.detach", nil))
	if s.Stop(); lives(program) || lives(child) {
		t.Error("a process outlived a clean stop")
	}
	s.Start()
	program, child = pidOf(s, "probe"), string(valueOf(s, "probe.detach", nil))
	s.Kill()
	awaitEnd(t, program, child)
}
