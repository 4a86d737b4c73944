// Bench measures Errand, with every guard on, beside its peers. Start it with scripts/bench. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/errand-run/errand/bench/service"
)

// settings are the flags that bear on the figures.
type settings struct {
	Duration    time.Duration `json:"durationNs"`
	Runs        int           `json:"runs"`
	Connections int           `json:"connections"`
	Rate        int           `json:"rate"`
	Scale       float64       `json:"scale"`
}

// scaled is a workload's count of tools, records, secrets or waiting calls.
func (s settings) scaled(count int) int { return max(1, int(float64(count)*s.Scale)) }

type options struct {
	settings
	errand, peers         string
	json, chart, profiles string
}

// workload is one measurement, on servers that start afresh for it.
type workload struct {
	label
	suite   string
	measure func(*lab, label) error
}

const targetsSuite, tourSuite = "targets", "tour"

func allWorkloads(s settings) []workload {
	return slices.Concat(comparisons(), guards(), scripts(), footprints(s), loads(s), timings(s))
}

func main() {
	log.SetFlags(0)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "serve-upstream":
		err = service.Upstream(args[1])
	case len(args) == 4 && args[0] == "serve-forwarder":
		err = service.Forwarder(args[1], args[2], args[3])
	default:
		err = run(parseFlags())
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (o options) {
	flag.DurationVar(&o.Duration, "duration", 5*time.Second, "the length of one run, in whole seconds")
	flag.IntVar(&o.Runs, "runs", 3, "how many runs each median is taken from")
	flag.IntVar(&o.Connections, "connections", 32, "how many calls are under way at once")
	flag.IntVar(&o.Rate, "rate", 500, "calls a second while p50 and p99 are taken; heavy workloads take a fixed part of it")
	flag.Float64Var(&o.Scale, "scale", 1, "multiplies the counts of tools, records, secrets and waiting calls")
	flag.StringVar(&o.json, "json", "", "write every figure to this `file`")
	flag.StringVar(&o.chart, "chart", "", "draw the comparisons in this SVG `file`")
	flag.StringVar(&o.profiles, "profiles", "", "save a CPU profile of Errand under each workload in this `folder`, from a run of its own")
	flag.StringVar(&o.errand, "errand", "", "the `binary` to measure; scripts/bench builds one")
	flag.StringVar(&o.peers, "peers", "bench/node_modules", "the `folder` where npm put the peers")
	flag.Usage = func() {
		log.Print("usage: scripts/bench [FLAGS] [SUITE | WORKLOAD | PATTERN]...\n\nThe default is the suite " + targetsSuite + "; '*' is everything.\n\n")
		for _, w := range allWorkloads(o.settings) {
			log.Printf("  %-8s %-18s %s", w.suite, w.Name, w.Title)
		}
		log.Print()
		flag.PrintDefaults()
	}
	flag.Parse()
	return o
}

func choose(all []workload, patterns []string) (chosen []workload, err error) {
	if len(patterns) == 0 {
		patterns = []string{targetsSuite}
	}
	for _, pattern := range patterns {
		matches := slices.DeleteFunc(slices.Clone(all), func(w workload) bool {
			matched, _ := path.Match(pattern, w.Name)
			return !matched && w.suite != pattern
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("no suite or workload is called %q; --help lists them, and flags come first", pattern)
		}
		chosen = append(chosen, matches...)
	}
	return chosen, nil
}

func run(o options) error {
	if o.Duration < time.Second || o.Duration%time.Second != 0 || min(o.Runs, o.Connections, o.Rate) < 1 || o.Scale <= 0 {
		return errors.New("--duration must be whole seconds, and it, --runs, --connections, --rate and --scale more than 0")
	}
	chosen, err := choose(allWorkloads(o.settings), flag.Args())
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l := &lab{ctx: ctx, options: o}
	defer l.close()
	if err := l.open(); err != nil {
		return err
	}
	var failures []error
	for i := 0; i < len(chosen) && ctx.Err() == nil; i++ {
		log.Printf("[%d/%d] %s", i+1, len(chosen), chosen[i].Title)
		if err := chosen[i].measure(l, chosen[i].label); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", chosen[i].Name, err))
		}
		l.stopContenders()
	}
	fmt.Print(l.report.markdown())
	return errors.Join(append(failures, ctx.Err(), l.report.save(o.json, o.chart))...)
}
