package doctor

import (
	"fmt"

	"github.com/workledger/workledger/internal/verdict"
)

// A sound join falls short of 1 too: a file begins with deliveries whose sends came before it.
const soundJoin = 0.8

const writeProfile = "Describe the unmatched spans in a profile, under profiles in the processor's config: " +
	"which is the send, which the delivery, and which attributes hold the queue and the id."

func (f *facts) diagnose(name string, unmatchedSpans bool) System {
	s := System{
		Name: name, Queues: append([]string{}, f.queues...), Sends: f.sends, Deliveries: f.deliveries, Anonymous: f.anonymous,
		Snapshots: f.snapshots, Joins: []Join{}, Advice: append([]string{}, f.advice...),
	}
	var main Join
	for _, j := range []Join{f.byID.result("id"), f.byLink.result("link"), f.byParent.result("parent")} {
		if j.Delivered > 0 {
			s.Joins = append(s.Joins, j)
		}
		if j.weight() > main.weight() {
			main = j
		}
	}
	// The share is of all deliveries, so that a few that join do not hide many that cannot.
	share := main.share() * (1 - float64(f.anonymous)/float64(max(f.deliveries, 1)))
	s.JoinsBy, s.Verdicts, s.Change = main.By, f.support(share > 0), f.change(name, share, unmatchedSpans)
	return s
}

// ground is one way to reach a verdict.
type ground struct {
	holds  bool
	atBest verdict.Confidence
	why    string
}

// firstOf gives the first ground that holds, or else what is lacking.
func firstOf(name verdict.Name, lacks string, grounds ...ground) Support {
	for _, g := range grounds {
		if g.holds {
			return Support{name, g.atBest, g.why}
		}
	}
	return Support{name, unsupported, lacks}
}

func (f *facts) support(joined bool) []Support {
	const confirmed, suspected = verdict.Confirmed, verdict.Suspected
	tracked := joined || f.snapshots
	// Where spans are sampled apart, an absent one proves nothing.
	whole := joined && !f.sampledApart
	untracked := ground{!tracked, unsupported, "needs sends and deliveries that join, or snapshots"}
	slots := ground{f.slots, confirmed, "the slots that workers report"}
	const needsSlots = "needs work.worker.slots and work.worker.active"
	return []Support{
		firstOf(verdict.Missing, "needs snapshots, the broker's depth, or unsampled spans in fifo order", untracked,
			ground{f.terminalRows, confirmed, "snapshots of open and ended work"},
			ground{f.snapshots, suspected, "snapshots of open work only"},
			ground{whole && f.ordered, suspected, "later work that overtakes it; snapshots would confirm"},
			ground{whole && f.depth, suspected, "the broker's depth falling to zero"}),
		firstOf(verdict.DuplicateState, "needs the outcome of each delivery, or snapshots", untracked,
			ground{f.snapshots, confirmed, "snapshots that list ended work as open"},
			ground{f.outcomes, confirmed, "the outcome of each delivery"}),
		firstOf(verdict.Phantom, "needs unsampled sends, or snapshots", untracked,
			ground{f.snapshots, confirmed, "snapshots that list work which nobody accepted"},
			ground{whole, suspected, "deliveries with no send and no producer's context"}),
		firstOf(verdict.ExpiredLease, "needs work.leased or receive spans, and outcomes", untracked,
			ground{f.leaseEnds, confirmed, "the reported ends of leases"},
			ground{f.leases && f.outcomes && f.leaseSet, suspected, "the setting lease"},
			ground{f.leases && f.outcomes, unsupported, "needs the setting lease, or work.lease.expires_at"},
			ground{f.snapshots, unsupported, "needs lease_expires_at in the snapshots' rows"}),
		firstOf(verdict.Late, "", untracked,
			ground{f.snapshots, confirmed, "snapshots that show the work waiting"},
			ground{true, suspected, "the age of sends that have no delivery"}),
		firstOf(verdict.WorkerUnreachable, "", untracked,
			ground{f.idleSigns, confirmed, "the heartbeats or empty polls of idle workers"},
			ground{true, suspected, "silence; idle workers send nothing"}),
		firstOf(verdict.PoisonedHead, "needs the setting max_attempts", untracked, ground{f.maxAttemptsSet, confirmed, "the setting max_attempts"}),
		firstOf(verdict.CapacityBound, needsSlots, untracked, slots),
		firstOf(verdict.WorkersStalled, needsSlots, untracked, slots),
		firstOf(verdict.DispatcherStuck, needsSlots, untracked,
			ground{f.slots && !f.leases && !f.snapshots, suspected, "reported slots; work.leased would confirm"}, slots),
	}
}

const sendHeartbeats = "Send work.heartbeat with work.worker.slots and work.worker.active. " +
	"That names the cause of starvation: capacity, stalled workers or a stuck dispatcher."

// askTheBroker names the best that a system's broker can be asked. Some give a list of their work, some only a count.
func (f *facts) askTheBroker(system string) string {
	const snapshotsGive = " They tell lost work from waiting work, and turn suspected findings into confirmed ones."
	depthReceiver := map[string]string{"kafka": "kafka_metrics", "rabbitmq": "rabbitmq"}[system]
	switch {
	case system == "river" || system == "oban" || system == "bullmq":
		return "Take snapshots: add the work_snapshot receiver, with preset: " + system + ", to the logs pipeline." + snapshotsGive
	case depthReceiver != "" && !f.depth:
		return "Add the " + depthReceiver + " receiver, from the Collector's contrib, to the metrics pipeline. " +
			"The broker's depth shows a loss even when no later work overtakes it."
	case (depthReceiver != "" || system == "aws_sqs" || system == "gcp_pubsub") && !f.slots:
		return sendHeartbeats
	}
	return "Send snapshots (work.snapshot) of the broker's own list, or of a table in which you keep the jobs." + snapshotsGive
}

// change names the first thing that is lacking, in the order of how much each unlocks.
func (f *facts) change(system string, joinedShare float64, unmatchedSpans bool) string {
	if !f.snapshots {
		switch {
		case (f.sends == 0 || f.deliveries == 0) && unmatchedSpans:
			return writeProfile
		case f.sends == 0:
			return "No send was seen. Instrument the producers, and send their telemetry to the same Collector as the workers'."
		case f.deliveries == 0:
			return "No delivery was seen. Instrument the workers, and send their telemetry to the same Collector as the producers'."
		case f.sampledApart:
			return "Producers and workers are sampled independently. Record every messaging span, and sample after the ledger."
		case joinedShare == 0:
			return "No delivery joins a send. Carry the trace context in each message, or set the same work.id on both sides."
		case f.linkDropped:
			return "Spans drop links, and so name only some of their messages. Raise OTEL_SPAN_LINK_COUNT_LIMIT to the largest batch."
		case joinedShare < soundJoin:
			return fmt.Sprintf("Only %.0f%% of deliveries join a send. Unless the files begin in a backlog, spans or their context are being lost: "+
				"look for a producer without instrumentation, sampling, full export queues, or Collector replicas whose files are not all here.", 100*joinedShare)
		case !f.outcomes:
			return "No delivery shows a success. Report work.settled with work.id and work.outcome from the workers, so that completed work can be told from failed work."
		}
		return f.askTheBroker(system)
	}
	switch {
	case !f.terminalRows:
		return "List ended work in the snapshots too, with work.snapshot.terminal_since. That confirms a loss even where a worker's telemetry did not come."
	case !f.slots:
		return sendHeartbeats
	case !f.leaseEnds:
		return "Report work.lease.expires_at when work is taken, so that a worker that dies holding work is noticed."
	case !f.maxAttemptsSet:
		return "Set max_attempts to the queue's own limit, so that an item that keeps failing is named."
	}
	return "None: this telemetry supports every verdict."
}
