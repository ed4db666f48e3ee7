package main

import "time"

// score is how the ledger and the baselines did on one run, or on many.
type score struct {
	runs, messages int
	faults         [numFaults]detection
	// A false finding counts under the highest confidence that it ever had.
	falseConfirmed, falseSuspected int
	// falseWarned are the false suspected findings after the telemetry had given warning of their cause.
	falseWarned int
	// falseStarved counts spells of a starved verdict on a queue that was not.
	falseStarved int
	// unrecovered counts the queues that end other than conserved and healthy, of mustRecover.
	unrecovered, mustRecover int
	// verdicts counts one for each queue and cut while work is busy, and undecided those with a "cannot tell".
	verdicts, undecided int
	counts, timeout     baseline
}

// detection is about the faults of one kind. found and overdue are among the decidable ones.
type detection struct {
	injected, decidable, found int
	// overdue were found after the deadline, or never.
	overdue int
	// These run from the fault to its finding, and from its becoming decidable.
	sinceFault, sinceDecidable []time.Duration
}

func (d *detection) add(other *detection) {
	d.injected, d.decidable, d.found, d.overdue = d.injected+other.injected, d.decidable+other.decidable, d.found+other.found, d.overdue+other.overdue
	d.sinceFault, d.sinceDecidable = append(d.sinceFault, other.sinceFault...), append(d.sinceDecidable, other.sinceDecidable...)
}

// note takes an incident that was found at a time on the clock, or never.
func (d *detection) note(in *incident, found time.Duration) {
	if d.injected++; in.decidable == never {
		return
	}
	if d.decidable++; found > in.decidable+deadline {
		d.overdue++
	}
	if found != never {
		d.found++
		d.sinceFault, d.sinceDecidable = append(d.sinceFault, found-in.happened), append(d.sinceDecidable, found-in.decidable)
	}
}

func (s *score) add(other *score) {
	s.runs, s.messages = s.runs+other.runs, s.messages+other.messages
	for f := range s.faults {
		s.faults[f].add(&other.faults[f])
	}
	s.falseConfirmed += other.falseConfirmed
	s.falseSuspected += other.falseSuspected
	s.falseWarned += other.falseWarned
	s.falseStarved += other.falseStarved
	s.unrecovered, s.mustRecover = s.unrecovered+other.unrecovered, s.mustRecover+other.mustRecover
	s.verdicts, s.undecided = s.verdicts+other.verdicts, s.undecided+other.undecided
	s.counts.add(&other.counts)
	s.timeout.add(&other.timeout)
}

// of sums the detection of some kinds of fault.
func (s *score) of(keep func(fault) bool) *detection {
	var sum detection
	for f := range numFaults {
		if keep(f) {
			sum.add(&s.faults[f])
		}
	}
	return &sum
}
