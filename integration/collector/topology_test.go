//go:build integration

package collector

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// topology is front Collectors and ledgers, run from the configs of one directory under config/scale.
type topology struct {
	t               testing.TB
	transport       string
	backend         *backend
	fronts, ledgers []*process
	// settings holds further overrides for the ledgers.
	settings []string
	// broker and admin are set for Kafka, which franz-go's kfake stands in for.
	broker string
	admin  *kadm.Client
}

const (
	loadBalancing = "load-balancing"
	kafka         = "kafka"
)

var transports = []string{loadBalancing, kafka}

func startTopology(t testing.TB, transport string, fronts, ledgers int, settings ...string) *topology {
	top := &topology{t: t, transport: transport, backend: newBackend(t), settings: settings}
	if transport == kafka {
		top.startBroker()
	}
	for range ledgers {
		top.startLedger()
	}
	for i := range fronts {
		front := newFront(t, fmt.Sprint("front-", i), transport)
		top.fronts = append(top.fronts, front)
		top.connect(front).start()
	}
	top.awaitAssignment()
	return top
}

func newFront(t testing.TB, name, transport string) *process {
	return newProcess(t, name, "scale/"+transport+"/front.yaml").takesOTLP().set("processors::work_ledger::cut_interval: 1s")
}

func (top *topology) startBroker() {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(12, "work-ledger-evidence"), kfake.GroupMaxSessionTimeout(30*time.Minute))
	require.NoError(top.t, err)
	top.t.Cleanup(cluster.Close)
	top.broker = cluster.ListenAddrs()[0]
	top.admin = kadm.NewClient(must(kgo.NewClient(kgo.SeedBrokers(top.broker))))
	top.t.Cleanup(top.admin.Close)
}

func (top *topology) startLedger() {
	ledger := newProcess(top.t, fmt.Sprint("ledger-", len(top.ledgers)), "scale/"+top.transport+"/ledger.yaml").keepsLedger(top.backend)
	if top.transport == kafka {
		ledger.set("receivers::kafka: {brokers: [%q], heartbeat_interval: 500ms}", top.broker)
	} else {
		ledger.set("receivers::otlp::protocols::grpc::endpoint: %s", ledger.grpc)
	}
	ledger.settings = append(ledger.settings, top.settings...)
	top.ledgers = append(top.ledgers, ledger.start())
}

func (top *topology) connect(front *process) *process {
	if top.transport == kafka {
		return front.set("exporters::kafka::brokers: [%q]", top.broker)
	}
	var addresses []string
	for _, ledger := range top.ledgers {
		addresses = append(addresses, fmt.Sprintf("%q", ledger.grpc))
	}
	return front.set("exporters::load_balancing::resolver::static::hostnames: [%s]", strings.Join(addresses, ", "))
}

// awaitAssignment waits until Kafka has given every ledger its share of the partitions.
func (top *topology) awaitAssignment() {
	if top.transport != kafka {
		return
	}
	eventually(top.t, "each ledger has partitions", func() bool {
		groups, err := top.admin.DescribeGroups(top.t.Context(), "work-ledger")
		group := groups["work-ledger"]
		return err == nil && group.State == "Stable" && len(group.Members) == len(top.ledgers) &&
			!slices.ContainsFunc(group.Members, func(member kadm.DescribedGroupMember) bool {
				assigned, ok := member.Assigned.AsConsumer()
				return !ok || len(assigned.Topics) == 0 || len(assigned.Topics[0].Partitions) != 12/len(top.ledgers)
			})
	})
}

// grow adds a ledger. Fronts learn of it one after the other, so for a moment they disagree.
func (top *topology) grow() {
	top.startLedger()
	top.awaitAssignment()
	if top.transport == loadBalancing {
		for _, front := range top.fronts {
			front.stop()
			top.connect(front).start()
		}
	}
}
