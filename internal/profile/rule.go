package profile

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// operation is what a span, event or metric does, as the evidence that it gives.
type operation struct {
	kind  evidence.Kind
	flags evidence.Flags
}

func (op operation) isReceive() bool { return op == operation{kind: evidence.Leased} }

var operations = map[string]operation{
	"create":  {evidence.Accepted, evidence.CreateOnly},
	"send":    {kind: evidence.Accepted},
	"receive": {kind: evidence.Leased},
	"process": {kind: evidence.Processed},
	"settle":  {kind: evidence.Settled},
	"renew":   {evidence.Leased, evidence.Renewal},
	"requeue": {kind: evidence.Queued},
	"sign":    {kind: evidence.Sign},
	"poll":    {evidence.Sign, evidence.Poll},
	"ignore":  {},
}

var (
	sendOutcomes    = map[string]evidence.Outcome{"refused": evidence.Refused, "unknown": evidence.Unknown}
	receiveOutcomes = map[string]evidence.Outcome{"delivered": evidence.Delivered}
	attemptOutcomes = map[string]evidence.Outcome{
		"completed": evidence.Completed, "cancelled": evidence.Cancelled, "dead_lettered": evidence.DeadLettered,
		"retry": evidence.Retry, "delivered": evidence.Delivered,
	}
)

var traitNames = map[string]evidence.Traits{
	"unordered": evidence.Unordered, "fan_out": evidence.FanOut, "log": evidence.Log,
	"hides_outcome": evidence.HidesOutcome, "hides_backoff": evidence.HidesBackoff,
	"dead_letters_at_max": evidence.DeadLettersAtMax, "transactional": evidence.Transactional,
	"names_alike": evidence.NamesAlike, "group_is_service": evidence.GroupIsService,
}

// ruleFlags change how a rule's spans are read.
type ruleFlags uint8

const (
	// hiddenBatch: a send without an id or a count may carry any number of messages.
	hiddenBatch ruleFlags = 1 << iota
	// deferred: what is sent is delayed, for a time that the span need not show.
	deferred
	// ignoreLinks: the span's links do not stand for messages.
	ignoreLinks
	// ignoreError: the span's error is the job's, and does not mean that the operation failed.
	ignoreError
)

var ruleFlagNames = map[string]ruleFlags{
	"hidden_batch": hiddenBatch, "deferred": deferred, "ignore_links": ignoreLinks, "ignore_error": ignoreError,
}

// rule is how one sort of span, event or metric is read.
type rule struct {
	operation
	profile             *Info
	name, operationName string
	when                condition
	outcome             evidence.Outcome
	options             ruleFlags
	// system, if not empty, stands before the field.
	system string
	fields mapping
	// idKeys are the attributes that can name a single message.
	idKeys []*key
}

// The fields that mean something to each kind of evidence, beside system, namespace, destination and class.
var (
	consumerFields = []field{fieldQueue, fieldGroup, fieldService}
	messageFields  = []field{fieldKey, fieldPartition, fieldWorkID, fieldID, fieldOffset, fieldIDs, fieldCount, fieldEligibleAt}
	deliveryFields = slices.Concat(consumerFields, messageFields, []field{fieldAttemptsBefore, fieldAttempt, fieldEnqueuedAt})
	outcomeFields  = slices.Concat(deliveryFields, []field{fieldMaxAttempts, fieldOutcome, fieldVerified})
	blockedFields  = slices.Concat(messageFields, []field{fieldDependencyKind, fieldDependencyOwner, fieldDependencyDeadline})

	fieldsOfKind = map[evidence.Kind][]field{
		evidence.Accepted:     slices.Concat(blockedFields, []field{fieldSender}),
		evidence.Blocked:      slices.Concat(consumerFields, blockedFields),
		evidence.Queued:       deliveryFields,
		evidence.Leased:       slices.Concat(deliveryFields, []field{fieldLeaseSeconds, fieldLeaseExpiresAt}),
		evidence.Settled:      outcomeFields,
		evidence.Processed:    outcomeFields,
		evidence.Sign:         consumerFields,
		evidence.Heartbeat:    slices.Concat(consumerFields, []field{fieldWorker, fieldSlots, fieldActive}),
		evidence.Depth:        consumerFields,
		evidence.SnapshotPage: consumerFields,
	}
)

func (ru *rule) reads(f field) bool {
	switch f {
	case fieldSystem:
		return ru.system == ""
	case fieldNamespace, fieldDestination, fieldClass:
		return true
	case fieldGroup:
		// An application that reports its own acceptance may know the group.
		if ru.flags.Has(evidence.Reported) {
			return true
		}
	}
	return slices.Contains(fieldsOfKind[ru.kind], f)
}

func (ru *rule) impliedOutcome(failed bool) evidence.Outcome {
	switch {
	case ru.outcome != evidence.None:
		return ru.outcome
	case ru.kind == evidence.Processed && failed:
		return evidence.Retry
	case ru.profile.Traits.Has(evidence.HidesOutcome) && (ru.kind == evidence.Processed || ru.isReceive()):
		return evidence.Delivered
	case ru.kind == evidence.Processed || ru.kind == evidence.Settled:
		return evidence.Completed
	}
	return evidence.None
}
