// Package policy holds the per-queue settings and how they are matched.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The values of the settings that are words.
const (
	OrderFIFO           = "fifo"
	OrderAny            = "any"
	EligibilityAccepted = "accepted"
	EligibilityExplicit = "explicit"
	ProgressCompleted   = "completed"
	ProgressVerified    = "verified"
)

var outcomes = []string{"completed", "cancelled", "dead_lettered"}

// maxDuration keeps sums of times and settings far from overflow.
const maxDuration = 10 * 365 * 24 * time.Hour

// Policy is how one queue is judged.
type Policy struct {
	StartObjective   time.Duration `mapstructure:"start_objective"`
	ObjectiveVersion string        `mapstructure:"objective_version"`
	WorkerFreshness  time.Duration `mapstructure:"worker_freshness"`
	MissingAfter     time.Duration `mapstructure:"missing_after"`
	Retention        time.Duration `mapstructure:"retention"`
	WriteOffAfter    time.Duration `mapstructure:"write_off_after"`
	// Lease and MaxAttempts are zero when unknown.
	Lease       time.Duration `mapstructure:"lease"`
	MaxAttempts int           `mapstructure:"max_attempts"`
	// Order is empty to follow the profile.
	Order           string   `mapstructure:"order"`
	Eligibility     string   `mapstructure:"eligibility"`
	Progress        string   `mapstructure:"progress"`
	ExactlyOnce     bool     `mapstructure:"exactly_once"`
	RequireSnapshot bool     `mapstructure:"require_snapshot"`
	Terminal        []string `mapstructure:"terminal"`
	Groups          []string `mapstructure:"groups"`
	Ignore          bool     `mapstructure:"ignore"`
}

// Default returns the settings of a queue that the config says nothing about.
func Default() Policy {
	return Policy{
		StartObjective:  5 * time.Minute,
		WorkerFreshness: 2 * time.Minute,
		MissingAfter:    5 * time.Minute,
		Retention:       time.Hour,
		WriteOffAfter:   24 * time.Hour,
		Eligibility:     EligibilityAccepted,
		Progress:        ProgressCompleted,
		Terminal:        slices.Clone(outcomes),
	}
}

// Check names each bad key, under the given prefix, with its value.
func (p *Policy) Check(prefix string) error {
	errs := []error{
		CheckDuration(prefix+"start_objective", p.StartObjective),
		CheckDuration(prefix+"worker_freshness", p.WorkerFreshness),
		CheckDuration(prefix+"missing_after", p.MissingAfter),
		CheckDuration(prefix+"retention", p.Retention),
		CheckDuration(prefix+"write_off_after", p.WriteOffAfter),
		CheckWord(prefix+"eligibility", p.Eligibility, EligibilityAccepted, EligibilityExplicit),
		CheckWord(prefix+"progress", p.Progress, ProgressCompleted, ProgressVerified),
	}
	if p.Lease != 0 {
		errs = append(errs, CheckDuration(prefix+"lease", p.Lease))
	}
	if p.Order != "" {
		errs = append(errs, CheckWord(prefix+"order", p.Order, OrderFIFO, OrderAny))
	}
	if p.MaxAttempts < 0 {
		errs = append(errs, fmt.Errorf("%smax_attempts is %d: it must be 0 (unknown) or more", prefix, p.MaxAttempts))
	}
	if p.WriteOffAfter < p.MissingAfter {
		errs = append(errs, fmt.Errorf("%swrite_off_after is %s: it must be at least missing_after, %s",
			prefix, p.WriteOffAfter, p.MissingAfter))
	}
	if len(p.Terminal) == 0 {
		errs = append(errs, fmt.Errorf("%sterminal is []: no work could ever end", prefix))
	}
	for _, outcome := range p.Terminal {
		errs = append(errs, CheckWord(prefix+"terminal", outcome, outcomes...))
	}
	for i, group := range p.Groups {
		if group == "" || slices.Contains(p.Groups[:i], group) {
			errs = append(errs, fmt.Errorf("%sgroups has %q: names must be distinct and not empty", prefix, group))
		}
	}
	return errors.Join(errs...)
}

// CheckDuration refuses a duration that is not positive, is absurdly long, or was written without a unit.
func CheckDuration(key string, d time.Duration) error {
	switch {
	case d > 0 && d < time.Millisecond:
		return fmt.Errorf("%s is %s: it must be at least 1ms (a number needs a unit, as in %ds)", key, d, int64(d))
	case d <= 0:
		return fmt.Errorf("%s is %s: it must be more than zero", key, d)
	case d > maxDuration:
		return fmt.Errorf("%s is %s: it must be at most ten years", key, d)
	}
	return nil
}

// CheckWord refuses a value that is not among the allowed ones.
func CheckWord(key, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q: it must be one of %s", key, value, strings.Join(allowed, ", "))
}
