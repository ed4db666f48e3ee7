package ledger

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// name is a stored id with its scope. A long id's text is in Ledger.texts, at the position in packed.
type name struct {
	packed evidence.Wide
	scope  ref
	form   evidence.Form
	// roles holds the roles of this id and, in an entry, of its aliases.
	roles evidence.Role
}

// alias is a further id of the message whose head is owner.
type alias struct {
	name        name
	owner, next ref
}

// batch is several messages behind one creation context, which is then kept here and not in the index.
type batch struct {
	// members holds heads, and may hold positions that have since been freed.
	members     []ref
	live, total int
	// findings counts those opened on nameless members, to give each its own id.
	findings uint64
	// namedBefore and takenBefore skip the members that have an id, or that a queue has ended.
	namedBefore int
	takenBefore map[*consumer]int
}

func (l *Ledger) setUpIndexes() {
	l.seed = maphash.MakeSeed()
	for i := range l.salt {
		l.salt[i] = maphash.Comparable(l.seed, i)
	}
	l.byID.members = func(list []member, from, through ref) []member {
		for r := from; r <= through; r++ {
			if e := l.entries.at(r); e.is(isHead) && e.name.form != evidence.NoID {
				list = append(list, member{l.hashName(&e.name), r})
			}
		}
		return list
	}
	l.byContext.members = func(list []member, from, through ref) []member {
		for r := from; r <= through; r++ {
			if e := l.entries.at(r); e.is(contextIndexed) {
				list = append(list, member{l.hashContext(e.creation), r})
			}
		}
		return list
	}
	l.byAlias.members = func(list []member, from, through ref) []member {
		for r := from; r <= through; r++ {
			if a := l.aliases.at(r); a.owner != 0 {
				list = append(list, member{l.hashName(&a.name), r})
			}
		}
		return list
	}
	for _, x := range [...]*index{&l.byID, &l.byContext, &l.byAlias} {
		x.spareBytes, x.leap = l.settings.MaxBytes/32, l.indexLeaps()
		x.rebuild(0, 0)
	}
}

// indexLeaps gives the factor for each growth of one index. Where most work has been delivered, the ledger
// will grow at its present rate until its retention is full, while a backlog may stop at any size.
func (l *Ledger) indexLeaps() func() int64 {
	const least, most = 4, 64
	var grewAt evidence.Time
	return func() int64 {
		took := max(l.evidenceAt.Since(grewAt), 1)
		if grewAt = l.evidenceAt; 2*l.progress.live() <= l.entries.live() {
			return least
		}
		return min(max(int64(l.settings.Policies.Defaults().Retention/took), least), most)
	}
}

// hash folds two wide products. Its salt is secret, so that no sender can choose ids that collide.
func (l *Ledger) hash(packed evidence.Wide, rest uint64) uint64 {
	hi, lo := bits.Mul64(packed.Low^l.salt[0], packed.High^l.salt[1])
	hi, lo = bits.Mul64(hi^lo^l.salt[2], rest^l.salt[3])
	return (hi ^ lo) * 0x9e3779b97f4a7c15
}

// digest stands in a hash for the text of a long id, whose packed bytes are zero.
func (l *Ledger) digest(text string) uint64 { return maphash.String(l.seed, text) }

func (l *Ledger) hashLong(text string, scope ref) uint64 {
	return l.hash(evidence.Wide{}, l.digest(text)+uint64(scope))
}

func (l *Ledger) hashID(id *evidence.ID, scope ref) uint64 {
	if id.Form == evidence.LongForm {
		return l.hashLong(id.Long, scope)
	}
	return l.hash(id.Packed, uint64(scope))
}

func (l *Ledger) hashName(n *name) uint64 {
	if n.form == evidence.LongForm {
		return l.hashLong(l.text(n.textRef()), n.scope)
	}
	return l.hash(n.packed, uint64(n.scope))
}

func (l *Ledger) hashContext(c evidence.Context) uint64 {
	return l.hash(evidence.Wide(c.Trace), uint64(c.Span))
}

// hashes are those of a message's id, in its scope, and of its creation context.
type hashes struct{ id, context uint64 }

func (l *Ledger) hashesOf(id *evidence.ID, s *scope, creation evidence.Context) hashes {
	return hashes{l.hashID(id, s.id), l.hashContext(creation)}
}

// areNew reports whether certainly no message has either hash. It is much quicker than looking for one.
func (l *Ledger) areNew(h hashes) bool {
	return l.byID.first(h.id).lacks(h.id) && l.byContext.first(h.context).lacks(h.context) && len(l.batches) == 0 &&
		(l.byAlias.live == 0 || l.byAlias.first(h.id).lacks(h.id))
}

func (n *name) textRef() ref { return ref(n.packed.Low) }

// spells reports whether a name is this id, in whatever scope.
func (l *Ledger) spells(n *name, id *evidence.ID) bool {
	if n.form == evidence.LongForm {
		return id.Long == l.text(n.textRef())
	}
	return n.form == id.Form && n.packed == id.Packed
}

func (l *Ledger) idOf(n *name) evidence.ID {
	if n.form == evidence.LongForm {
		return evidence.ID{Form: n.form, Long: l.text(n.textRef()), Role: n.roles}
	}
	return evidence.ID{Form: n.form, Packed: n.packed, Role: n.roles}
}

func (l *Ledger) setName(n *name, id *evidence.ID, scope ref) {
	n.packed = id.Packed
	n.scope, n.form, n.roles = scope, id.Form, id.Role
	if id.Form == evidence.LongForm {
		n.packed.Low = uint64(l.newText(id.Long))
	}
}

func (l *Ledger) copyName(n *name) (copied name) {
	id := l.idOf(n)
	l.setName(&copied, &id, n.scope)
	return copied
}

func (l *Ledger) freeName(n *name) {
	if n.form == evidence.LongForm {
		text := n.textRef()
		l.freeText(&text)
	}
}

func (l *Ledger) text(r ref) string {
	if r == 0 {
		return ""
	}
	return *l.texts.at(r)
}

func textBytes(text string) int64 { return int64(len(text))*9/8 + 8 }

func (l *Ledger) newText(text string) ref {
	if text == "" {
		return 0
	}
	r, slot := l.texts.alloc()
	*slot = text
	l.looseBytes += textBytes(text)
	return r
}

func (l *Ledger) freeText(r *ref) {
	if *r != 0 {
		l.looseBytes -= textBytes(l.text(*r))
		l.texts.free(*r)
		*r = 0
	}
}

// findID returns the head of the message that has this id in this scope, or zero.
func (l *Ledger) findID(id *evidence.ID, scope ref) ref {
	if id.IsZero() {
		return 0
	}
	hash := l.hashID(id, scope)
	for r := range l.byID.candidates(hash) {
		if n := &l.entries.at(r).name; n.scope == scope && l.spells(n, id) {
			return r
		}
	}
	if l.byAlias.live == 0 {
		return 0
	}
	for r := range l.byAlias.candidates(hash) {
		if a := l.aliases.at(r); a.name.scope == scope && l.spells(&a.name, id) {
			return a.owner
		}
	}
	return 0
}

// findContext returns the message or the batch behind a creation context.
func (l *Ledger) findContext(c evidence.Context) (ref, *batch) {
	if c.IsZero() {
		return 0, nil
	}
	for r := range l.byContext.candidates(l.hashContext(c)) {
		if l.entries.at(r).creation == c {
			return r, nil
		}
	}
	if len(l.batches) == 0 {
		return 0, nil
	}
	return 0, l.batches[c]
}

// maxAliases bounds the ids of one message: each resend under one work.id can bring a new one.
const maxAliases = 16

// addID gives a message an id that no message has in this scope.
func (l *Ledger) addID(head ref, id *evidence.ID, scope ref) {
	e := l.entries.at(head)
	if e.name.form == evidence.NoID {
		l.nameMessage(head, e, id, scope)
		return
	}
	t := l.termsOf(l.progressOf(e))
	if len(l.aliasesOf(t)) >= maxAliases {
		return
	}
	r, a := l.aliases.alloc()
	l.byAlias.insert(l.hashID(id, scope), r, l.aliases.last)
	l.setName(&a.name, id, scope)
	a.owner, a.next = head, t.aliases
	t.aliases = r
	e.name.roles |= id.Role
}

// nameMessage gives a nameless message its first id. e is its head.
func (l *Ledger) nameMessage(head ref, e *entry, id *evidence.ID, scope ref) {
	l.byID.insert(l.hashID(id, scope), head, l.entries.last)
	for account := e; ; account = l.entries.at(account.next) {
		if l.setName(&account.name, id, scope); account.next == head {
			return
		}
	}
}

func (l *Ledger) aliasesOf(t *terms) (list []*alias) {
	for r := t.aliases; r != 0; r = l.aliases.at(r).next {
		list = append(list, l.aliases.at(r))
	}
	return list
}

// setContext gives a message a creation context. taken and group are what findContext gives for it.
func (l *Ledger) setContext(head ref, c evidence.Context, taken ref, group *batch) {
	e := l.entries.at(head)
	l.unindexContext(head, e)
	for _, account := range l.accounts(head) {
		account.creation = c
	}
	switch {
	case c.IsZero():
	case taken == 0 && group == nil:
		l.indexContext(head, e)
	case group == nil:
		l.enrol(l.batchAround(taken), head)
	default:
		l.enrol(group, head)
	}
}

func (l *Ledger) indexContext(head ref, e *entry) {
	l.byContext.insert(l.hashContext(e.creation), head, l.entries.last)
	e.flags |= contextIndexed
}

const batchBytes = 160

// batchAround turns a single message's context into a batch's.
func (l *Ledger) batchAround(head ref) *batch {
	e := l.entries.at(head)
	l.unindexContext(head, e)
	group := l.newBatch(e.creation)
	l.enrol(group, head)
	return group
}

func (l *Ledger) newBatch(c evidence.Context) *batch {
	l.batches[c] = &batch{}
	l.looseBytes += batchBytes
	return l.batches[c]
}

func (l *Ledger) enrol(group *batch, head ref) {
	e := l.entries.at(head)
	if len(group.members) > 2*group.live+16 {
		group.members = slices.DeleteFunc(group.members, func(r ref) bool { return !l.isMember(r, e.creation) })
		group.namedBefore, group.takenBefore = 0, nil
	}
	e.flags |= inBatch
	group.members = append(group.members, head)
	group.live++
	group.total++
}

func (l *Ledger) isMember(r ref, c evidence.Context) bool {
	e := l.entries.at(r)
	return e.is(inBatch) && e.creation == c
}

func (l *Ledger) unindexContext(head ref, e *entry) {
	if e.is(contextIndexed) {
		l.byContext.remove(l.hashContext(e.creation), head)
	}
	if e.is(inBatch) {
		group := l.batches[e.creation]
		if group.live--; group.live == 0 {
			delete(l.batches, e.creation)
			l.looseBytes -= batchBytes
		}
	}
	e.flags &^= contextIndexed | inBatch
}

// passHead hands a departing head's place in the indexes to the next account, if there is one.
func (l *Ledger) passHead(head ref, e *entry) {
	heir := l.entries.at(e.next)
	var aliases ref
	if _, t := l.peek(e); t.aliases != 0 {
		aliases, t.aliases = t.aliases, 0
	}
	e.flags &^= isHead
	if e.name.form != evidence.NoID {
		l.byID.remove(l.hashName(&e.name), head)
	}
	if heir == e {
		l.unindexContext(head, e)
		for aliases != 0 {
			a := *l.aliases.at(aliases)
			l.byAlias.remove(l.hashName(&a.name), aliases)
			l.freeName(&a.name)
			l.aliases.free(aliases)
			aliases = a.next
		}
		return
	}

	if e.name.form != evidence.NoID {
		l.byID.insert(l.hashName(&e.name), e.next, l.entries.last)
	}
	heir.flags |= isHead
	heir.name.roles = e.name.roles
	if e.is(inBatch) {
		l.enrol(l.batches[e.creation], e.next)
		l.batches[e.creation].total--
	}
	indexed := e.is(contextIndexed)
	if l.unindexContext(head, e); indexed {
		l.indexContext(e.next, heir)
	}
	if aliases != 0 {
		t := l.termsOf(l.progressOf(heir))
		t.aliases = aliases
		for _, a := range l.aliasesOf(t) {
			a.owner = e.next
		}
	}
}
