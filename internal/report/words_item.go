package report

import (
	"fmt"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

var titles = map[verdict.Name]string{
	verdict.Missing:           "Work is missing",
	verdict.DuplicateState:    "Work is duplicated",
	verdict.Phantom:           "Work came from nowhere",
	verdict.ExpiredLease:      "A lease ran out",
	verdict.Unverifiable:      "Cannot tell if work is lost",
	verdict.Conserved:         "All work accounted for",
	verdict.Uncertain:         "Cannot tell if work starves",
	verdict.Waiting:           "Waiting by design",
	verdict.Healthy:           "Work starts on time",
	verdict.PoisonedHead:      "The oldest job keeps failing",
	verdict.WorkerUnreachable: "No sign of a worker",
	verdict.CapacityBound:     "Not enough capacity",
	verdict.WorkersStalled:    "Workers are stalled",
	verdict.DispatcherStuck:   "The dispatcher is stuck",
	verdict.Late:              "Work starts late",
}

// Title says a verdict in a few plain words.
func Title(v verdict.Verdict) string {
	switch v.Reason {
	case verdict.PresumedQueued:
		return "No sign of a loss"
	case verdict.Empty:
		return "Nothing is waiting"
	}
	return titles[v.Name]
}

const lookInBroker = "Look the id up in the broker and in the worker's logs."

// stateWords is by ledger.Item's State.
var stateWords = map[string]Words{
	ledger.StateQueued.String():       {Seen: "It is waiting for a worker.", Next: "If it has waited too long, read the queue's starvation verdict."},
	ledger.StateDelayed.String():      {Seen: "It is delayed, and not yet due."},
	ledger.StateBlocked.String():      {Seen: "It waits on a dependency."},
	ledger.StateLeased.String():       {Seen: "A worker has taken it, and has not yet reported how it ended."},
	ledger.StateRetrying.String():     {Seen: "An attempt failed, and the telemetry does not show when the next is due.", Next: "Read the error in the failed attempt's span."},
	ledger.StateOvertaken.String():    {Seen: "Later work has been delivered ahead of it. It is still inside its grace.", Next: "Check its delay and priority in the broker."},
	ledger.StateUnaccounted.String():  {Seen: "It has not been delivered, and a gap in the evidence could explain that.", Next: lookInBroker},
	ledger.StateMissing.String():      {Seen: "It was accepted, and cannot be found.", Next: lookInBroker},
	ledger.StateLeaseExpired.String(): {Seen: "Its lease ran out, with no sign of its return.", Next: lookInBroker},
	ledger.StateHeld.String():         {Seen: "It ended with an outcome that is left out of terminal, so it stays open.", Next: "Redrive or cancel it."},
	ledger.EndCompleted.String():      {Seen: "It was completed."},
	ledger.EndCancelled.String():      {Seen: "It was cancelled."},
	ledger.EndDeadLettered.String():   {Seen: "It was dead-lettered.", Next: "Read the last attempt's error before redriving it."},
	ledger.EndDelivered.String():      {Seen: "It was delivered. This instrumentation does not show how that ended."},
	ledger.EndDeparted.String():       {Seen: "It left the broker's snapshots, which do not say how it ended."},
	ledger.EndWrittenOff.String():     {Seen: "Nothing showed its fate in time, and it was written off.", Next: lookInBroker},
	"refused":                         {Seen: "Its send was refused, so it never entered the queue.", Next: "Check whether the producer sent it again."},
}

// ItemWords says where an item stands: by its open finding if it has one, else by its state.
func ItemWords(item *ledger.Item) Words {
	for i := range item.Findings {
		if item.Findings[i].State == ledger.FindingOpen {
			return FindingWords(&item.Findings[i])
		}
	}
	w := stateWords[item.State]
	if d := item.Dependency; d != nil && item.State == ledger.StateBlocked.String() {
		w.Next = "Give the dependency an owner and a deadline."
		if d.Stops() {
			w.Next = fmt.Sprintf("Ask %q, who has until %s.", d.Owner, clock(d.Deadline))
		}
	}
	return w
}
