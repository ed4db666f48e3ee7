package worksnapshotreceiver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// farFuture stands for 'infinity'. It fits a time in Unix nanoseconds.
var farFuture = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// tableRow is a row with the columns that are not sent on.
type tableRow struct {
	row
	queue        string
	retainedFrom micros
}

// columnDecoder fills one tableRow, over and over, from the query's columns.
type columnDecoder struct {
	current tableRow
	columns []column
	formats []int16
}

type column struct {
	name string
	set  func(value []byte) error
}

func newColumnDecoder(fields []pgconn.FieldDescription) (*columnDecoder, error) {
	d := &columnDecoder{}
	r := &d.current
	texts := map[string]*string{
		"queue": &r.queue, "id": &r.ID, "state": (*string)(&r.State), "class": &r.Class, "traceparent": &r.Traceparent,
		"dependency_kind": &r.DependencyKind, "dependency_owner": &r.DependencyOwner,
	}
	times := map[string]*micros{
		"accepted_at": &r.AcceptedAt, "eligible_at": &r.EligibleAt, "lease_expires_at": &r.LeaseExpiresAt,
		"dependency_deadline": &r.DependencyDeadline, "retained_from": &r.retainedFrom,
	}
	for _, field := range fields {
		c, format := column{name: field.Name}, int16(pgtype.TextFormatCode)
		switch text, instant := texts[field.Name], times[field.Name]; {
		case d.has(field.Name):
			return nil, fmt.Errorf("the query returns column %q twice", field.Name)
		case text != nil:
			c.set = func(value []byte) error { *text = string(value); return nil }
		case field.Name == "attempt":
			c.set = func(value []byte) (err error) { r.Attempt, err = strconv.Atoi(string(value)); return err }
		case instant == nil:
			known := slices.Concat(slices.Collect(maps.Keys(texts)), slices.Collect(maps.Keys(times)), []string{"attempt"})
			slices.Sort(known)
			return nil, fmt.Errorf("the query returns column %q, which is none of %s", field.Name, strings.Join(known, ", "))
		case field.DataTypeOID != pgtype.TimestamptzOID && field.DataTypeOID != pgtype.TimestampOID:
			return nil, fmt.Errorf("column %q must be a timestamptz or a timestamp; convert it in the query", field.Name)
		default:
			c.set, format = timeSetter(instant), pgtype.BinaryFormatCode
		}
		d.columns, d.formats = append(d.columns, c), append(d.formats, format)
	}
	for _, name := range []string{"queue", "id", "state"} {
		if !d.has(name) {
			return nil, fmt.Errorf("the query must return a column named %q", name)
		}
	}
	return d, nil
}

// timeSetter reads both timestamp types, which share a binary form. One without a zone is thus UTC.
func timeSetter(target *micros) func([]byte) error {
	var scanned pgtype.Timestamptz
	plan := pgtype.NewMap().PlanScan(pgtype.TimestamptzOID, pgtype.BinaryFormatCode, &scanned)
	return func(value []byte) error {
		if err := plan.Scan(value, &scanned); err != nil {
			return err
		}
		switch {
		case scanned.InfinityModifier == pgtype.Infinity || scanned.Time.After(farFuture):
			*target = microsOf(farFuture)
		case scanned.Time.Unix() > 0: // '-infinity' and the zero times of other languages mean unset
			*target = microsOf(scanned.Time)
		}
		return nil
	}
}

func (d *columnDecoder) has(name string) bool {
	return slices.ContainsFunc(d.columns, func(c column) bool { return c.name == name })
}

// decode returns a row that is valid until the next call.
func (d *columnDecoder) decode(values [][]byte) (*tableRow, error) {
	r := &d.current
	*r = tableRow{}
	for i, value := range values {
		if value == nil {
			continue
		}
		if err := d.columns[i].set(value); err != nil {
			return nil, fmt.Errorf("column %q: %w", d.columns[i].name, err)
		}
	}
	if r.queue == "" || r.ID == "" {
		return nil, errors.New("the query returned a row whose queue or id is null or empty")
	}
	if !r.State.open() && !r.State.ended() {
		return nil, fmt.Errorf("the query returned state %.40q; map it to queued, leased, blocked, completed, cancelled or dead_lettered", r.State)
	}
	return r, nil
}
