// Command speed measures the work_ledger processor beside span_metrics, service_graph and tail_sampling,
// all through their public factories. Each trial runs in a process of its own, and rounds interleave them.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime/pprof"
	"strconv"
	"testing"
	"testing/synctest"
)

var (
	messages  = flag.Int("messages", 1<<20, "distinct messages in the main case, a multiple of 1024")
	rounds    = flag.Int("rounds", 3, "repeats, of which the median is given; five times as many against span_metrics and service_graph")
	only      = flag.String("only", "", "a regular expression that picks among peers, memory, web, cuts, collector, and each untuned case")
	collector = flag.String("collector", "../../bin/otelcol-workledger", "the distribution's binary")
	oneTrial  = flag.String("trial", "", "run one trial, given as JSON, and print its result")
	profile   = flag.String("cpuprofile", "", "with -trial, write a CPU profile to this file")
)

func main() {
	testing.Init()
	flag.Parse()
	log.SetFlags(0)
	if *oneTrial != "" {
		// The simulated clock is to be had only inside a test.
		testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "Trial", F: runOneTrial}}, nil, nil)
	}
	picked, err := regexp.Compile(*only)
	if err != nil {
		log.Fatalf("-only: %v", err)
	}
	report(picked)
}

func runOneTrial(t *testing.T) {
	var spec trial
	if err := json.Unmarshal([]byte(*oneTrial), &spec); err != nil {
		t.Fatal(err)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			t.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}
	synctest.Test(t, func(t *testing.T) {
		r, err := spec.run()
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(r)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

// measure runs a trial in a new process, with one core for each sender.
func measure(t trial) (r result) {
	t.Senders = max(t.Senders, 1)
	spec, _ := json.Marshal(t)
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	child := exec.Command(self, "-trial", string(spec))
	child.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(t.Senders))
	out, err := child.CombinedOutput()
	if err == nil {
		err = json.NewDecoder(bytes.NewReader(out)).Decode(&r)
	}
	if err != nil {
		log.Fatal(fmt.Errorf("%s: %w\n%s", spec, err, out))
	}
	return r
}
