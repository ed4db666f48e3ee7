package profile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// field is one thing that telemetry can say about work. Fields are read in this order.
type field uint8

// The fields before fieldWorkID name the source.
const (
	fieldSystem field = iota
	fieldNamespace
	fieldDestination
	fieldQueue
	fieldGroup
	fieldClass
	fieldKey
	fieldSender
	fieldPartition
	fieldWorker
	fieldService

	fieldWorkID
	fieldID
	fieldOffset
	fieldIDs
	fieldCount
	fieldAttemptsBefore
	fieldAttempt
	fieldMaxAttempts
	fieldEnqueuedAt
	fieldEligibleAt
	fieldLeaseSeconds
	fieldLeaseExpiresAt
	fieldOutcome
	fieldVerified
	fieldDependencyKind
	fieldDependencyOwner
	fieldDependencyDeadline
	fieldSlots
	fieldActive
	fieldEnd
)

// fieldNames holds the fields that profiles can map.
var fieldNames = map[string]field{
	"system": fieldSystem, "namespace": fieldNamespace, "destination": fieldDestination, "queue": fieldQueue,
	"group": fieldGroup, "class": fieldClass, "key": fieldKey, "partition": fieldPartition, "worker": fieldWorker,
	"sender": fieldSender, "id": fieldID, "offset": fieldOffset, "ids": fieldIDs, "count": fieldCount,
	"attempts_before": fieldAttemptsBefore, "attempt": fieldAttempt, "max_attempts": fieldMaxAttempts,
	"enqueued_at": fieldEnqueuedAt, "eligible_at": fieldEligibleAt,
	"lease_seconds": fieldLeaseSeconds, "lease_expires_at": fieldLeaseExpiresAt,
	"outcome": fieldOutcome, "verified": fieldVerified, "dependency_kind": fieldDependencyKind,
	"dependency_owner": fieldDependencyOwner, "dependency_deadline": fieldDependencyDeadline,
}

// workAttributes are tried before whatever a profile maps.
var workAttributes = [fieldEnd]string{
	fieldNamespace: "work.namespace", fieldClass: "work.class", fieldWorker: "work.worker.id", fieldWorkID: "work.id",
	fieldAttempt: "work.attempt", fieldEligibleAt: "work.eligible_at", fieldLeaseExpiresAt: "work.lease.expires_at",
	fieldOutcome: "work.outcome", fieldVerified: "work.verified", fieldDependencyKind: "work.dependency.kind",
	fieldDependencyOwner: "work.dependency.owner", fieldDependencyDeadline: "work.dependency.deadline",
	fieldSlots: "work.worker.slots", fieldActive: "work.worker.active",
}

var idRoles = [fieldEnd]evidence.Role{fieldWorkID: evidence.WorkID, fieldID: evidence.MessageID}

func (f field) namesSource() bool { return f < fieldWorkID }

// mapping holds the places to try for each field.
type mapping [fieldEnd][]place

// over returns the mapping with each field that it lacks taken from base.
func (m mapping) over(base *mapping) mapping {
	for f := range m {
		if m[f] == nil {
			m[f] = base[f]
		}
	}
	return m
}

// place is where a value may be: an attribute, or whatever compute gives.
type place struct {
	key     *key
	compute func(*Reader) value
	pattern *pattern
	// shared says that the value is the same for all of a resource's items.
	shared bool
}

// parsePlace reads "KEY" or "PREFIX:ARGUMENT", either with an optional " ~ PATTERN".
func (c *compiler) parsePlace(text string) (p place, err error) {
	where, patternText, hasPattern := strings.Cut(text, " ~ ")
	if hasPattern {
		if p.pattern, err = parsePattern(patternText); err != nil {
			return p, err
		}
	}
	prefix, argument, hasPrefix := strings.Cut(strings.TrimSpace(where), ":")
	if !hasPrefix {
		prefix, argument = "attribute", prefix
	}
	if argument == "" {
		return p, errors.New("it names nothing")
	}
	p.shared = prefix == "resource" || prefix == "text"
	switch prefix {
	case "attribute":
		p.key = c.set.words.key(argument)
	case "resource":
		index := c.resourceIndex(argument)
		p.compute = func(r *Reader) value { return r.resourceAttribute(index) }
	case "text":
		p.compute = func(*Reader) value { return value{text: argument} }
	case "span":
		p.compute, err = choose(spanParts, argument)
	case "event":
		p.compute = func(r *Reader) value { return eventTime(r.span, argument) }
	case "exception":
		n, atoiErr := strconv.Atoi(argument)
		if atoiErr != nil || n < 1 {
			return p, errors.New("want the exception's number, from 1")
		}
		p.compute = func(r *Reader) value { return exceptionMessage(r.span, n) }
	default:
		err = fmt.Errorf("%q is none of attribute, event, exception, resource, span, text", prefix)
	}
	return p, err
}

var spanParts = map[string]func(*Reader) value{
	"name":          func(r *Reader) value { return value{text: r.span.Name()} },
	"scope_version": func(r *Reader) value { return value{text: r.scopeSpans.Scope().Version()} },
	"status":        func(r *Reader) value { return value{text: r.span.Status().Message()} },
}

func eventTime(span ptrace.Span, name string) value {
	for _, event := range span.Events().All() {
		if event.Name() == name {
			return wholeNumber(int64(stamp(event.Timestamp())))
		}
	}
	return value{}
}

func exceptionMessage(span ptrace.Span, n int) value {
	for _, event := range span.Events().All() {
		if event.Name() == "exception" {
			if n--; n == 0 {
				return attribute(event.Attributes(), "exception.message")
			}
		}
	}
	return value{}
}

// first returns the first value in any of the places. Attributes among them must be present.
func (r *Reader) first(places []place) value {
	for i := range places {
		var v value
		p := &places[i]
		if p.key == nil {
			v = p.compute(r)
		} else {
			v = r.slots[p.key.present].value()
		}
		if p.pattern != nil {
			kept, fits := p.pattern.find(v.String())
			if v = (value{text: kept}); !fits {
				continue
			}
		}
		if v.present() {
			return v
		}
	}
	return value{}
}
