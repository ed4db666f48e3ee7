package verdict

import "slices"

// Accusations lists every verdict that a finding can have, in the order in which they decide a queue's.
var Accusations = [...]Verdict{
	{Missing, AbsentFromSnapshot, Confirmed},
	{Missing, AbsentFromSnapshot, Suspected},
	{Missing, Drained, Suspected},
	{Missing, Overtaken, Suspected},
	{DuplicateState, OpenAndTerminal, Confirmed},
	{DuplicateState, OpenAndTerminal, Suspected},
	{DuplicateState, CompletedTwice, Confirmed},
	{DuplicateState, CompletedTwice, Suspected},
	{Phantom, RefusedSend, Confirmed},
	{Phantom, NeverAccepted, Confirmed},
	{Phantom, RefusedSend, Suspected},
	{Phantom, NeverAccepted, Suspected},
	{ExpiredLease, NoReturn, Confirmed},
	{ExpiredLease, NoReturn, Suspected},
}

// Tally counts findings by their place in Accusations.
type Tally [len(Accusations)]int64

// Add counts n findings with the given verdict.
func (t *Tally) Add(v Verdict, n int64) { t[slices.Index(Accusations[:], v)] += n }

// ConservationFacts is what the conservation rules know of one queue at one cut.
type ConservationFacts struct {
	OpenFindings Tally
	ExactlyOnce  bool
	// Gaps holds the gaps in force, in the order of the package's Gaps.
	Gaps            []Reason
	FreshSnapshot   bool
	RequireSnapshot bool
	// Presumed says that some open work is only presumed to be in the queue.
	Presumed bool
}

// Conservation says whether all accepted work is accounted for.
func Conservation(f *ConservationFacts) Verdict {
	for i, v := range Accusations {
		if f.OpenFindings[i] > 0 && (v.Reason != CompletedTwice || f.ExactlyOnce) {
			return v
		}
	}
	switch {
	case len(f.Gaps) > 0:
		return Verdict{Unverifiable, f.Gaps[0], Suspected}
	case f.FreshSnapshot:
		return Verdict{Conserved, BackedBySnapshot, Confirmed}
	case !f.Presumed:
		return Verdict{Conserved, AllAccounted, Confirmed}
	case f.RequireSnapshot:
		return Verdict{Unverifiable, NoQueueEvidence, Suspected}
	}
	return Verdict{Conserved, PresumedQueued, Suspected}
}
