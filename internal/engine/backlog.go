package engine

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
)

// inboxRoom is what the ledger does not use, up to half of the budget. It needs intake.
func (e *Engine) inboxRoom() int64 {
	return min(e.cfg.maxBytes()/2, max(e.cfg.maxBytes()-e.held.Bytes, e.cfg.maxBytes()/8))
}

// MustWait reports whether logs hold old evidence from a front tier that should be offered again after the next cut.
// A backlog can be read far faster than cuts take it, and what overflows the inbox is lost.
func (e *Engine) MustWait(ld plog.Logs) bool {
	e.intake.Lock()
	lastCut := e.lastCut
	isOld := func(b *evidence.Batch) bool {
		_, last := b.Span()
		return last <= lastCut
	}
	// The last quarter is kept for timely evidence. Waiting helps only if the inbox holds a backlog already.
	crowded := e.inboxBytes > e.inboxRoom()/4*3 && slices.ContainsFunc(e.inbox, func(p *parcel) bool { return isOld(&p.batch) })
	e.intake.Unlock()
	if crowded {
		for batch, err := range forwardedBatches(ld) {
			if err == nil && isOld(&batch) {
				return true
			}
		}
	}
	return false
}
