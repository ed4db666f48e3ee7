package report

import (
	"fmt"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// accusation holds the words for one reason of a finding. predicate completes "Work X ...", with one
// %s for the time of the evidence; plural completes "3 items ...".
type accusation struct{ predicate, plural, next string }

var accusations = map[verdict.Reason]accusation{
	verdict.AbsentFromSnapshot: {
		"is not in the broker's snapshot%s, and nothing shows that it ended",
		"accepted but absent from the broker's snapshot",
		"Look the id up in the broker, its dead-letter queue and the worker's logs. Send it again only once you know that it did not run.",
	},
	verdict.Overtaken: {
		"was never delivered, and later work overtook it%s",
		"never delivered, and overtaken by later work",
		"Look the id up in the broker and its dead-letter queue: it may be delayed or of low priority. If it is gone, check the worker's logs before sending it again.",
	},
	verdict.Drained: {
		"was never delivered, and the broker reported the queue empty%s",
		"never delivered, though the broker reports the queue empty",
		"Check for a purge, an expiry or a length limit on the queue, and search the worker's logs for the id before sending it again.",
	},
	verdict.OpenAndTerminal: {
		"is in two places: the broker's snapshot%s lists it twice, or as open after it ended",
		"in two places at once",
		"Check whether the acknowledgement reached the broker, and whether a second run would do harm, before a worker takes it again.",
	},
	verdict.CompletedTwice: {
		"was completed by two distinct deliveries, the second%s",
		"completed twice",
		"Check whether its side effects happened twice, and whether the lease is shorter than the job.",
	},
	verdict.NoReturn: {
		"was leased until its lease ran out%s, and has not been renewed, settled or seen in the queue since",
		"on a lease that ran out, with no sign of return",
		"Check whether the worker that held it still runs, and why the broker has not put it back in the queue.",
	},
	verdict.NeverAccepted: {
		"turned up%s, but nothing shows that it was ever accepted",
		"seen without ever having been accepted",
		"Find who sent it: a producer without instrumentation, a replay or a manual insert. Do not delete it to balance the counts.",
	},
	verdict.RefusedSend: {
		"was delivered%s, although its send was refused",
		"delivered although the send was refused",
		"The producer believes that it failed: check whether it sent the work again under another id.",
	},
}

// FindingWords describes a finding as it now stands.
func FindingWords(f *ledger.Finding) Words {
	a := accusations[f.Verdict.Reason]
	work := "Work " + subject(f.Work)
	if f.AcceptedAt != 0 {
		work += ", accepted" + atClock(f.AcceptedAt) + ","
	}
	claim := work + " " + fmt.Sprintf(a.predicate, atClock(f.EvidenceAt)) + "."
	switch f.State {
	case ledger.FindingResolved:
		return Words{Seen: fmt.Sprintf("Work %s is no longer reported as %s: later evidence disproved or ended the finding.", subject(f.Work), f.Verdict.Name)}
	case ledger.FindingExpired:
		return Words{claim + " Nothing renewed the finding within the retention, so the ledger has stopped tracking it.", a.next}
	}
	if f.Verdict.Confidence == verdict.Suspected {
		claim += " This is a suspicion: it rests on telemetry that did not come."
	}
	return Words{claim, a.next}
}
