package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// clues is what one observation offers for finding its message.
type clues struct {
	*evidence.Observation
	// The possible creation contexts are likelier, which may be zero, and a consumer's parent.
	likelier *evidence.Context
	parent   evidence.SpanID
	// creation is the one among them that shows an instrumented producer even if its span never comes.
	creation evidence.Context
	scope    *scope
	// consumer is nil on the producer's side.
	consumer *consumer
	// named is the message that has the best id in the scope, or zero.
	named ref
	// isSpare is set on a nameless delivery from a batch, which opens nothing if the batch is used up.
	isSpare bool
}

func (k *clues) contexts() [2]evidence.Context {
	if k.parent.IsZero() {
		return [2]evidence.Context{*k.likelier}
	}
	return [2]evidence.Context{*k.likelier, {Trace: k.Self.Trace, Span: k.parent}}
}

func (k *clues) aliases() []evidence.ID { return k.Detail().Aliases }

func (k *clues) hasAliases() bool { return k.Details != nil && len(k.Details.Aliases) > 0 }

// maxFeeders bounds the further scopes in which a consumer's ids are looked up.
const maxFeeders = 16

// identify returns the head of the message that the clues name, having taught it any new ids, or zero.
// A batch that they name as a whole, by context alone, is returned as such.
func (l *Ledger) identify(k *clues) (ref, *batch) {
	head := k.named
	if head == 0 && !k.ID.IsZero() && (k.hasAliases() || k.consumer != nil) {
		head = l.findByOtherIDs(k)
	}
	if head != 0 {
		e := l.entries.at(head)
		if from := k.newUseFrom(e); from == 0 || !l.endedWellBefore(head, from) {
			if !k.isSilentOnContext(e) && !k.confirms(e) {
				l.joinContext(head, k)
			}
			if k.hasAliases() {
				l.learnIDs(head, k, false)
			}
			return head, nil
		}
		l.forgetMessage(head)
	}
	for _, c := range k.contexts() {
		head, group := l.findContext(c)
		if head == 0 && group == nil {
			continue
		}
		if k.ID.IsZero() {
			return head, group
		}
		return l.behindContext(k, c, head, group), nil
	}
	return 0, nil
}

// findByOtherIDs looks further for clues whose best id is not in their own scope.
func (l *Ledger) findByOtherIDs(k *clues) ref {
	if head := l.findByAliases(k, k.scope); head != 0 || k.consumer == nil {
		return head
	}
	if own := k.consumer.scope; own != k.scope {
		if head := l.findInScope(k, own); head != 0 {
			return head
		}
	}
	for _, feeder := range k.consumer.feeders {
		if feeder == k.scope {
			continue
		}
		// Two destinations that feed one queue may use the same ids, so a context has the last word.
		if head := l.findInScope(k, feeder); head != 0 && !k.contradicts(l.entries.at(head)) {
			return head
		}
	}
	return 0
}

func (l *Ledger) findInScope(k *clues, s *scope) ref {
	if head := l.findID(&k.ID, s.id); head != 0 {
		return head
	}
	return l.findByAliases(k, s)
}

func (l *Ledger) findByAliases(k *clues, s *scope) (head ref) {
	for i := 0; head == 0 && i < len(k.aliases()); i++ {
		head = l.findID(&k.aliases()[i], s.id)
		// An alias cannot join two messages whose own ids are of one role and differ.
		if head != 0 && l.entries.at(head).name.roles&k.ID.Role != 0 {
			head = 0
		}
	}
	return head
}

func (k *clues) confirms(e *entry) bool {
	c := &e.creation
	return !c.IsZero() && (c.Span == k.parent && c.Trace == k.Self.Trace || *c == *k.likelier)
}

func (k *clues) contradicts(e *entry) bool {
	return !k.creation.IsZero() && !e.creation.IsZero() && !k.confirms(e) && !e.is(isResent)
}

// newUseFrom returns when new work began, if the clues could be of such under an entry's id, or zero.
func (k *clues) newUseFrom(e *entry) evidence.Time {
	switch {
	case k.Kind == evidence.Accepted && k.Outcome == evidence.None && !k.Flags.Has(evidence.Restamped):
		return k.Began()
	case k.Kind == evidence.SnapshotPage:
		return k.Detail().EnqueuedAt
	case k.Kind == evidence.Processed && k.Attempt <= 1 && e.is(isProduced) && k.contradicts(e):
		// The new work's producer span is late or lost.
		return k.Began()
	}
	return 0
}

// endedWellBefore reports whether all accounts of a message did, so that its id is free for new work.
func (l *Ledger) endedWellBefore(head ref, from evidence.Time) bool {
	for _, account := range l.accounts(head) {
		p := l.peekProgress(account)
		if !p.hasEnded() || from <= p.changed.Add(l.settings.Lateness) {
			return false
		}
	}
	return true
}

func (l *Ledger) forgetMessage(head ref) {
	for e := l.entries.at(head); e.next != head; {
		l.forget(e.next)
	}
	l.forget(head)
}

// isSilentOnContext reports whether a consumer shows no creation context for work that has its producer's.
func (k *clues) isSilentOnContext(e *entry) bool {
	return k.consumer != nil && k.creation.IsZero() && e.is(isProduced) && !e.creation.IsZero()
}

// joinContext ties a message that was found by id to the clues' context, which it lacks, and absorbs an
// entry that stood for the same message under that context alone.
func (l *Ledger) joinContext(head ref, k *clues) {
	e := l.entries.at(head)
	for _, c := range k.contexts() {
		if e.is(isProduced) && k.consumer != nil && !e.creation.IsZero() {
			break
		}
		taken, group := l.findContext(c)
		if twin := l.namelessBehind(c, taken, group); twin != 0 && twin != head {
			l.absorb(head, twin)
			return
		}
	}
	p := l.peekProgress(e)
	switch {
	case k.Kind == evidence.Processed && !e.is(isProduced) && e.creation == k.Self:
		// What looked like a producer was the outer span of a nested delivery.
		l.recontext(head, k.creation)
	case k.creation.IsZero() || k.creation.Span == p.span && !p.has(ownContext):
	case k.consumer != nil && e.creation.IsZero(),
		// A row's context may be a retry's. That of the first delivery is the producer's.
		k.Kind == evidence.Processed && k.Attempt == 1 && e.is(onlyListed):
		l.recontext(head, k.creation)
	case k.consumer != nil:
		if e.is(isRefused) {
			// It was sent again, by a span that has not come.
			l.touch(head)
			e.flags &^= isRefused
		}
	case e.creation.IsZero() || !e.is(isProduced) && k.Outcome != evidence.Refused ||
		!e.is(isAccepted) && k.Outcome == evidence.None:
		l.recontext(head, k.creation)
		for r, account := range l.accounts(head) {
			l.touch(r)
			account.flags &^= isRefused
		}
	default:
		e.flags |= isResent
	}
}

func (l *Ledger) recontext(head ref, c evidence.Context) {
	taken, group := l.findContext(c)
	l.setContext(head, c, taken, group)
}

// namelessBehind returns an undelivered message that has this context and no id, or zero.
func (l *Ledger) namelessBehind(c evidence.Context, head ref, group *batch) ref {
	if group != nil {
		head = l.namelessMember(c, group)
	}
	if head == 0 {
		return 0
	}
	for _, e := range l.accounts(head) {
		if p := l.peekProgress(e); e.name.form != evidence.NoID || p.has(wasMet) {
			return 0
		}
	}
	return head
}

func (l *Ledger) namelessMember(c evidence.Context, group *batch) ref {
	for ; group.namedBefore < len(group.members); group.namedBefore++ {
		if r := group.members[group.namedBefore]; l.isMember(r, c) && l.entries.at(r).name.form == evidence.NoID {
			return r
		}
	}
	return 0
}

// absorb moves the acceptance of a nameless twin to the message that has the id.
func (l *Ledger) absorb(head, twin ref) {
	original := *l.entries.at(twin)
	from := l.routeOf(&original)
	wasProduced := l.entries.at(head).is(isProduced)
	if !wasProduced {
		l.recontext(head, original.creation)
		if group := l.batches[original.creation]; group != nil {
			group.total--
		}
	}
	for e := l.entries.at(twin); e.next != twin; {
		l.drop(e.next)
	}
	l.drop(twin)
	if wasProduced {
		return
	}
	for r, e := range l.accounts(head) {
		l.touch(r)
		e.flags |= original.flags & messageFlags
		e.accepted = min(e.accepted, original.accepted)
	}
	l.enterLane(head, from.feed.lane, from.partition)
}

// behindContext finds the message with a new id among those behind a known context, or adds it to them.
func (l *Ledger) behindContext(k *clues, c evidence.Context, head ref, group *batch) ref {
	model := head
	if group != nil {
		model = group.members[slices.IndexFunc(group.members, func(r ref) bool { return l.isMember(r, c) })]
	}
	e, isTaken := l.entries.at(model), false
	if lane := l.routeOf(e).feed.lane; k.consumer != nil && e.is(isProduced) &&
		lane.scope != k.scope && lane.scope.key.destination != "" && lane.traits.Has(evidence.FanOut) {
		// The two sides name different things: ids live in the producer's scope, where all groups find them.
		k.consumer.addFeeder(lane.scope)
		k.scope = lane.scope
		if found := l.findInScope(k, k.scope); found != 0 && k.confirms(l.entries.at(found)) {
			return found
		}
		isTaken = l.findID(&k.ID, k.scope.id) != 0
	}
	if group != nil {
		head = l.namelessMember(c, group)
	} else if !l.mayBeCalled(e, k) {
		head = 0
	}
	if head == 0 {
		if head = l.addSibling(model, group); head == 0 {
			return 0
		}
	}
	// An id that another message has still names this one in findings, but in a scope that nothing searches.
	if unsearched := ^head; isTaken && l.findID(&k.ID, unsearched) == 0 {
		l.addID(head, &k.ID, unsearched)
	}
	l.learnIDs(head, k, !isTaken)
	return head
}

// mayBeCalled reports whether the clues' id can be a further name of the one message behind their context.
func (l *Ledger) mayBeCalled(e *entry, k *clues) bool {
	if e.name.form == evidence.NoID || l.spells(&e.name, &k.ID) {
		return true
	}
	roles := k.ID.Role
	for i := range k.aliases() {
		roles |= k.aliases()[i].Role
	}
	if e.is(mayBeBatch) {
		return false
	}
	if e.name.roles&roles == 0 {
		return true
	}
	// A broker that passes a message on, as a topic does to a queue, may give it a new id.
	if k.consumer == nil || !e.is(isProduced) {
		return false
	}
	in := l.routeOf(e)
	sentTo := in.feed.lane.scope.key
	if sentTo.system != k.Source.System {
		// Each queue of another system has an id of its own for it.
		own := l.accountIn(e.next, k.consumer)
		if own == 0 {
			return true
		}
		p := l.peekProgress(l.entries.at(own))
		return !p.has(wasMet)
	}
	p := l.peekProgress(e)
	return !p.has(wasMet) && in.queue.consumer.scope != k.consumer.scope && k.Source.Destination != sentTo.destination
}

// addSibling adds a nameless message that was sent together with the model.
func (l *Ledger) addSibling(model ref, group *batch) ref {
	// Touching the model keeps its queue from being evicted for a new one.
	original := l.touch(model)
	in := l.routeOf(original)
	head, e := l.newMessage(in, original.accepted)
	if head == 0 {
		return 0
	}
	e.flags |= original.flags & messageFlags
	l.setContext(head, original.creation, model, group)
	if original.is(isProduced) {
		l.enterLane(head, in.feed.lane, in.partition)
	}
	return head
}

// learnIDs gives a message those of the clues' ids that are new. allNew spares the look-up of the best one.
func (l *Ledger) learnIDs(head ref, k *clues, allNew bool) {
	if k.ID.IsZero() {
		return
	}
	if allNew || k.hasAliases() && l.findID(&k.ID, k.scope.id) == 0 {
		l.addID(head, &k.ID, k.scope.id)
	}
	l.learnAliases(head, k)
}

func (l *Ledger) learnAliases(head ref, k *clues) {
	for i := range k.aliases() {
		if l.findID(&k.aliases()[i], k.scope.id) == 0 {
			l.addID(head, &k.aliases()[i], k.scope.id)
		}
	}
}

// open starts the account of a message that identify did not find.
func (l *Ledger) open(k *clues, h hashes, in *route, at evidence.Time) (ref, *entry) {
	head, e := l.newMessage(in, at)
	if head == 0 {
		return 0, nil
	}
	if !k.ID.IsZero() {
		l.byID.insert(h.id, head, l.entries.last)
		if l.setName(&e.name, &k.ID, k.scope.id); k.hasAliases() {
			l.learnAliases(head, k)
		}
	}
	if !k.creation.IsZero() {
		l.byContext.insert(h.context, head, l.entries.last)
		e.creation = k.creation
		e.flags |= contextIndexed
	}
	return head, e
}

// nextOfBatch returns the member that a nameless delivery stands for: the first that the queue has not ended.
func (l *Ledger) nextOfBatch(k *clues, group *batch) ref {
	if group.takenBefore == nil {
		group.takenBefore = map[*consumer]int{}
	}
	for i := group.takenBefore[k.consumer]; i < len(group.members); i++ {
		head := group.members[i]
		if e := l.entries.at(head); !e.is(inBatch) || !k.confirms(e) {
			continue
		}
		own := l.accountIn(head, k.consumer)
		if own == 0 {
			return head
		}
		p := l.peekProgress(l.entries.at(own))
		if !p.hasEnded() && (k.Kind != evidence.Leased || p.phase != leased) {
			return head
		}
		if p.hasEnded() && i == group.takenBefore[k.consumer] {
			group.takenBefore[k.consumer] = i + 1
		}
	}
	return 0
}

// accountIn returns a consumer's account of a message, or zero.
func (l *Ledger) accountIn(head ref, c *consumer) ref {
	for r, e := range l.accounts(head) {
		if l.routeOf(e).queue.consumer == c {
			return r
		}
	}
	return 0
}
