package forward

import "github.com/workledger/workledger/internal/evidence"

// onwardSends finds the one rule that spans two queues: a send to another destination under a failed
// delivery dead-letters that delivery. The send's own evidence takes another route, so the delivery's
// ledger gets a stand-in for it, which names no work and so opens none.
//
// A send ends just before the delivery around it, so both are nearly always in one call.
type onwardSends struct {
	sends  []childSend
	failed map[evidence.SpanID]*evidence.Source
}

type childSend struct {
	parent evidence.SpanID
	at     evidence.Time
	source *evidence.Source
}

// note takes an observation whose source has its route.
func (w *onwardSends) note(o *evidence.Observation) {
	switch {
	case o.Kind == evidence.Accepted && o.Outcome == evidence.None && !o.Parent.IsZero():
		w.sends = append(w.sends, childSend{o.Parent, o.At, o.Source})
	case o.Kind == evidence.Processed && o.Outcome == evidence.Retry:
		if w.failed == nil {
			w.failed = map[evidence.SpanID]*evidence.Source{}
		}
		w.failed[o.Self.Span] = o.Source
	}
}

// standIns returns the stand-ins for all that was noted, and forgets it.
func (w *onwardSends) standIns() (standIns []evidence.Observation) {
	for _, send := range w.sends {
		if delivery, failed := w.failed[send.parent]; failed && delivery.Route != send.source.Route {
			route := delivery.Route
			standIns = append(standIns, evidence.Observation{
				Source: &evidence.Source{System: delivery.System, Destination: "(sent on from " + route + ")", Route: route},
				Kind:   evidence.Accepted, At: send.at, Parent: send.parent,
			})
			delete(w.failed, send.parent)
		}
	}
	w.sends, w.failed = w.sends[:0], nil
	return standIns
}
