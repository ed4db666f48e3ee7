package doctor

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// facts is what the telemetry of one messaging system was seen to hold.
type facts struct {
	queues, advice []string

	sends, deliveries int64
	// anonymous counts deliveries with neither an id nor a creation context.
	anonymous                 int64
	byID, byLink, byParent    joiner
	snapshots, terminalRows   bool
	ordered, depth, outcomes  bool
	leases, leaseEnds         bool
	leaseSet, maxAttemptsSet  bool
	idleSigns, slots          bool
	sampledApart, linkDropped bool
}

func (f *facts) add(o *evidence.Observation, p *policy.Policy) {
	if name := o.Source.QueueName(); name != "" {
		f.queues = listed(f.queues, name, maxListed)
	}
	f.leaseSet = f.leaseSet || p.Lease > 0
	f.maxAttemptsSet = f.maxAttemptsSet || p.MaxAttempts > 0
	f.sampledApart = f.sampledApart || o.Flags.Has(evidence.ProducerUnsampled)
	f.linkDropped = f.linkDropped || o.Flags.Has(evidence.LinksDropped)
	f.leaseEnds = f.leaseEnds || o.Detail().LeaseExpiresAt != 0
	f.outcomes = f.outcomes || o.Outcome == evidence.Completed
	switch o.Kind {
	case evidence.Accepted:
		f.ordered = f.ordered || p.Order == policy.OrderFIFO || p.Order == "" && !o.Source.Traits.Has(evidence.Unordered)
		f.send(o)
	case evidence.Leased:
		if !o.Flags.Has(evidence.Renewal) {
			f.leases = true
			f.deliver(o)
		}
	case evidence.Processed:
		f.deliver(o)
	case evidence.Settled:
		// A settle span belongs to a delivery's span, but a work.settled event may be all that a worker sends.
		if o.Flags.Has(evidence.Reported) {
			f.deliver(o)
		}
	case evidence.Sign:
		f.idleSigns = f.idleSigns || o.Flags.Has(evidence.Poll)
	case evidence.Heartbeat:
		f.idleSigns, f.slots = true, f.slots || o.Detail().Slots != 0
	case evidence.Depth:
		f.depth = true
	case evidence.SnapshotPage:
		f.snapshot(o)
	}
}

func (f *facts) send(o *evidence.Observation) {
	f.sends++
	f.byID.markIDs(o, sent)
	creation := o.Link
	if creation.IsZero() {
		creation = o.Self
	}
	f.byLink.markContext(creation, sent)
	f.byParent.markContext(creation, sent)
}

func (f *facts) deliver(o *evidence.Observation) {
	f.deliveries++
	f.byID.markIDs(o, delivered)
	f.byLink.markContext(o.Self, ofConsumer)
	f.byParent.markContext(o.Self, ofConsumer)
	switch {
	case !o.Link.IsZero():
		f.byLink.markContext(o.Link, delivered)
	case !o.Parent.IsZero() && !o.Flags.Has(evidence.ParentIsLocal):
		f.byParent.markContext(o.ParentContext(), delivered)
	case o.ID.IsZero():
		f.anonymous++
	}
}

func (f *facts) snapshot(o *evidence.Observation) {
	page := o.Detail().Page
	f.snapshots = f.snapshots || !page.Failed
	f.terminalRows = f.terminalRows || page.TerminalSince != 0
	for row := range evidence.ReadRows(page.Rows) {
		f.leaseEnds = f.leaseEnds || row.LeaseExpiresAt != 0
		if row.AcceptedAt != 0 {
			f.byID.markID(o.Source, row.ID, sent)
		}
	}
}
