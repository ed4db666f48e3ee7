//go:build integration

package crash

import (
	"bytes"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/wire"
)

// plainItem is a checkpoint's entry for work that has only been sent.
type plainItem struct {
	span              [8]byte
	trace, id         [16]byte
	accepted          int64
	route, scope      uint32
	flags             uint16
	form, roles, spot uint8
}

// readPlainly is the least that a restart could do. It reads and checks the stored records, decodes the
// checkpoint's items into a slice, and decodes the journal's evidence without keeping it. It returns the bytes read.
func (s *site) readPlainly() (size int) {
	s.openStorage()
	defer s.kill()
	stored, err := store.Open(s.b.Context(), s.client, 0)
	require.NoError(s.b, err)

	next, firstTrace := stored.ReadCheckpoint(s.b.Context()), enginetest.NewRequest(s.now).AddSpan(enginetest.Span{Self: 1}).TraceID()
	c := wire.NewDecoder(func() ([]byte, error) {
		chunk, err := next()
		// The first item follows the queues, and has two bytes before its trace id.
		if size += len(chunk); size == len(chunk) {
			chunk = chunk[bytes.Index(chunk, firstTrace[:])-2:]
		}
		return chunk, err
	})
	items := make([]plainItem, 0, openItems+batchSpans)
	for c.More(false) {
		var item plainItem
		c.Number(&item.route)
		c.Raw(item.trace[:])
		c.Raw(item.span[:])
		c.Number(&item.scope)
		c.Number(&item.form, &item.roles)
		c.Raw(item.id[:])
		c.Fixed(&item.accepted)
		c.Number(&item.flags)
		c.Number(&item.spot)
		if hasProgress, hasAccounts := c.More(false), c.More(false); c.Check(!hasProgress && !hasAccounts) {
			items = append(items, item)
		}
	}
	require.InDelta(s.b, openItems, len(items), batchSpans, "plainItem no longer matches the format")

	require.NoError(s.b, stored.Replay(s.b.Context(), func(records []byte) {
		size += len(records)
		for in := wire.NewReader(records); in.More(); {
			if _, batch := in.Bytes(), in.Bytes(); len(batch) > 0 {
				_, err := evidence.ParseBatch(batch)
				require.NoError(s.b, err)
			}
		}
	}))
	return size
}
