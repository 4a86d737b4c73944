package main

import (
	"errors"
	"log"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// figure is a cost that should stay below its limit.
type figure struct {
	Title   string  `json:"title"`
	Errand  float64 `json:"errand"`
	Toolbox float64 `json:"toolbox"`
	Limit   float64 `json:"limit"`
}

type footprint struct{ startMs, idleMiB, loadedMiB, connectionsPerCall float64 }

func footprints(s settings) []workload {
	return []workload{
		{label{"footprint", "Memory, start-up and connection reuse"}, targetsSuite, compareFootprints},
		{label{"full-store", s.whenFull("API tool")}, targetsSuite, func(l *lab, named label) error {
			return l.compare(named, aim{0.9, 1}, smallDocument, fullErrand, errandWith("Errand, new", setup{}, native))
		}},
	}
}

func counted(n int) string { return humanize.Comma(int64(n)) }

// fullSize is how much a full store holds.
func (s settings) fullSize() (tools, records int) { return s.scaled(10_000), s.scaled(1_000_000) }

func (s settings) whenFull(title string) string {
	tools, records := s.fullSize()
	return title + ", with " + counted(tools) + " tools and " + counted(records) + " records"
}

// startFullErrand makes its records by real calls, so they are just what a server in use would hold.
func (l *lab) startFullErrand() (*errand, error) {
	tools, records := l.fullSize()
	e, err := l.startErrand(setup{extraTools: tools})
	if err != nil {
		return nil, err
	}
	e.name = "Errand, full"
	for stored := 0; stored < records; {
		run, err := l.wrk(e.native(smallDocument), 128)(l.Duration)
		if err != nil {
			return nil, err
		}
		stored += run.calls
		log.Printf("  %s records", counted(stored))
	}
	return e, nil
}

func fullErrand(l *lab, t task) (contender, error) {
	e, err := l.startFullErrand()
	if err != nil {
		return contender{}, err
	}
	return contender{server: e.server, call: e.native(t)}, nil
}

func compareFootprints(l *lab, _ label) error {
	toolbox, err := l.peerBinary(toolboxBinary)
	if err != nil {
		return err
	}
	if err := errors.Join(uncache(l.errand), uncache(toolbox)); err != nil {
		return err
	}
	e, err := l.startErrand(setup{})
	if err != nil {
		return err
	}
	ours, err := l.footprintOf(e.server, e.native)
	if err != nil {
		return err
	}
	peer, err := l.startToolbox()
	if err != nil {
		return err
	}
	theirs, err := l.footprintOf(peer, func(t task) call { return toolboxCall(peer, t) })
	if err != nil {
		return err
	}
	l.report.Footprint = append(l.report.Footprint, []figure{
		{"Memory when idle, MiB", ours.idleMiB, theirs.idleMiB, 45},
		{"Most memory under the API and SQL workloads, MiB", ours.loadedMiB, theirs.loadedMiB, 90},
		{"Start to first call, on existing data, ms", ours.startMs, theirs.startMs, 50},
		{"New upstream connections a call", ours.connectionsPerCall, theirs.connectionsPerCall, 0.01},
	}...)
	return nil
}

// uncache has a binary read from disk, as an installed one is. Linux maps more of a file that was just written.
func uncache(binary string) error {
	file, err := os.Open(binary)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// footprintOf takes the load first, so that the restarts find the data that it left.
func (l *lab) footprintOf(s *server, callFor func(task) call) (f footprint, err error) {
	if f.connectionsPerCall, err = l.connectionsPerCall(callFor(smallDocument)); err != nil {
		return f, err
	}
	for _, t := range []task{largeDocument, selectUsers(10), selectUsers(1000)} {
		if _, err := l.wrk(callFor(t), l.Connections)(l.Duration); err != nil {
			return f, err
		}
	}
	if _, f.loadedMiB, err = s.memory(); err != nil {
		return f, err
	}
	starts := make([]time.Duration, l.Runs)
	for i := range starts {
		if starts[i], err = l.restart(s, callFor(smallDocument)); err != nil {
			return f, err
		}
	}
	f.startMs = latencyOf(starts).P50
	time.Sleep(time.Second) // for whatever a server puts off until it has started
	f.idleMiB, _, err = s.memory()
	return f, err
}

func (l *lab) connectionsPerCall(c call) (float64, error) {
	if _, err := l.wrk(c, l.Connections)(time.Second); err != nil { // fills the pool
		return 0, err
	}
	before, err := l.upstreamStatus()
	if err != nil {
		return 0, err
	}
	run, err := l.wrk(c, l.Connections)(l.Duration)
	if err != nil {
		return 0, err
	}
	after, err := l.upstreamStatus()
	return float64(after.Connections-before.Connections) / float64(max(1, run.calls)), err
}

// restart times a new process from its start to its first right answer.
func (l *lab) restart(s *server, first call) (time.Duration, error) {
	l.client.CloseIdleConnections()
	s.Stop()
	return timed(func() error {
		process, err := s.command.Launch()
		if err != nil {
			return err
		}
		s.Process = process
		return l.untilItWorks(l.repeatable(first))
	})
}
