// Package forward is the front tier. It turns observations into log records that a load balancer or
// Kafka can take, by one resource attribute, to the ledger that owns their queue.
package forward

import (
	"errors"
	"maps"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// RouteAttribute is the only resource attribute of forwarded evidence.
const RouteAttribute = "work_ledger.route"

// The ways to divide one system among ledgers.
const (
	BySystem      = "system"
	ByNamespace   = "namespace"
	ByDestination = "destination"
)

// Routes overrides how messaging systems are divided. One that is not listed is divided by destination
// if both sides name that alike, and otherwise stays whole.
//
// Both choices are per system and never per observation: the spans, events, heartbeats, depth and
// snapshots of one queue are read by different profiles, and must still meet in one ledger.
type Routes map[string]string

// Check names each bad key, under the given prefix, with its value.
func (r Routes) Check(prefix string) error {
	var errs []error
	for _, system := range slices.Sorted(maps.Keys(r)) {
		errs = append(errs, policy.CheckWord(prefix+system, r[system], BySystem, ByNamespace, ByDestination))
	}
	return errors.Join(errs...)
}

func (r Routes) of(s *evidence.Source) string {
	switch by := r[s.System]; {
	case by == ByDestination, by == "" && s.Traits.Has(evidence.NamesAlike):
		return s.System + "/" + s.Destination
	case by == ByNamespace:
		return s.System + "/" + s.Namespace
	}
	return s.System
}
