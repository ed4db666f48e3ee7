package worksnapshotreceiver

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func textFields(names ...string) []pgconn.FieldDescription {
	fields := make([]pgconn.FieldDescription, len(names))
	for i, name := range names {
		fields[i] = pgconn.FieldDescription{Name: name, DataTypeOID: pgtype.TextOID}
	}
	return fields
}

func TestUnusableColumnsAreNamed(t *testing.T) {
	for cause, names := range map[string][]string{
		`a column named "state"`:              {"queue", "id"},
		`column "id" twice`:                   {"queue", "id", "state", "id"},
		`column "payload", which is none of`:  {"queue", "id", "state", "payload"},
		`"accepted_at" must be a timestamptz`: {"queue", "id", "state", "accepted_at"},
	} {
		_, err := newColumnDecoder(textFields(names...))
		assert.ErrorContains(t, err, cause)
	}
}

func TestUnusableValuesAreNamed(t *testing.T) {
	decoder, err := newColumnDecoder(textFields("queue", "id", "state", "attempt"))
	require.NoError(t, err)
	for cause, values := range map[string][][]byte{
		"queue or id is null": {[]byte("mail"), nil, []byte("queued"), nil},
		`state "done"`:        {[]byte("mail"), []byte("1"), []byte("done"), nil},
		`column "attempt"`:    {[]byte("mail"), []byte("1"), []byte("queued"), []byte("two")},
	} {
		_, err := decoder.decode(values)
		assert.ErrorContains(t, err, cause)
	}
}

func TestTimeColumns(t *testing.T) {
	decoder, err := newColumnDecoder(append(textFields("queue", "id", "state"), pgconn.FieldDescription{Name: "eligible_at", DataTypeOID: pgtype.TimestamptzOID}))
	require.NoError(t, err)
	for _, c := range []struct {
		value pgtype.Timestamptz
		want  micros
	}{
		{pgtype.Timestamptz{Valid: true, Time: noon}, microsOf(noon)},
		{pgtype.Timestamptz{}, 0},
		{pgtype.Timestamptz{Valid: true, InfinityModifier: pgtype.Infinity}, microsOf(farFuture)},
		{pgtype.Timestamptz{Valid: true, InfinityModifier: pgtype.NegativeInfinity}, 0},
		{pgtype.Timestamptz{Valid: true, Time: noon.AddDate(7000, 0, 0)}, microsOf(farFuture)},
		{pgtype.Timestamptz{Valid: true, Time: time.Time{}}, 0},
	} {
		encoded, err := pgtype.NewMap().Encode(pgtype.TimestamptzOID, pgtype.BinaryFormatCode, c.value, nil)
		require.NoError(t, err)
		got, err := decoder.decode([][]byte{[]byte("mail"), []byte("1"), []byte("queued"), encoded})
		require.NoError(t, err)
		assert.Equal(t, c.want, got.EligibleAt, "%+v", c.value)
	}
}
