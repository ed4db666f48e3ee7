package profile

import (
	"math"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/evidence"
)

// value is text, a whole number, or absent. Empty text is absent. Other types are read as their text.
type value struct {
	text     string
	number   int64
	isNumber bool
}

func wholeNumber(n int64) value { return value{number: n, isNumber: true} }

// maxExactFloat is where floats stop holding every whole number.
const maxExactFloat = 1 << 53

func valueOf(v pcommon.Value) value {
	if text := v.Str(); text != "" {
		return value{text: text}
	}
	switch v.Type() {
	case pcommon.ValueTypeInt:
		return wholeNumber(v.Int())
	case pcommon.ValueTypeDouble:
		f := v.Double()
		if f == math.Trunc(f) && math.Abs(f) <= maxExactFloat {
			return wholeNumber(int64(f))
		}
		return value{text: strconv.FormatFloat(f, 'g', -1, 64)}
	case pcommon.ValueTypeSlice:
		// Captured headers and lists of job kinds usually hold one element.
		switch list := v.Slice(); list.Len() {
		case 0:
			return value{}
		case 1:
			return valueOf(list.At(0))
		}
	}
	return value{text: v.AsString()}
}

func attribute(attributes pcommon.Map, key string) value {
	if v, ok := attributes.Get(key); ok {
		return valueOf(v)
	}
	return value{}
}

func (v value) present() bool { return v.isNumber || v.text != "" }

func (v value) String() string {
	if v.isNumber {
		return strconv.FormatInt(v.number, 10)
	}
	return v.text
}

func (v value) id(role evidence.Role) evidence.ID {
	if v.isNumber {
		return evidence.IntID(v.number, role)
	}
	return evidence.TextID(v.text, role)
}

func (v value) float() (float64, bool) {
	if v.isNumber {
		return float64(v.number), true
	}
	f, err := strconv.ParseFloat(v.text, 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

func (v value) integer() (int64, bool) {
	if v.isNumber {
		return v.number, true
	}
	if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
		return n, true
	}
	f, ok := v.float()
	if !ok || f != math.Trunc(f) || math.Abs(f) > maxExactFloat {
		return 0, false
	}
	return int64(f), true
}

// count reads a number that cannot be negative, and caps it.
func (v value) count(limit int64) (int64, bool) {
	n, ok := v.integer()
	if !ok || n < 0 {
		return 0, false
	}
	return min(n, limit), true
}

func (v value) attempt() (uint16, bool) {
	n, ok := v.count(math.MaxUint16 - 1)
	return uint16(n), ok
}

func (v value) boolean() (truth, ok bool) {
	truth, err := strconv.ParseBool(v.String())
	return truth, err == nil
}

// seconds reads a length of time, up to a year.
func (v value) seconds() (time.Duration, bool) {
	const year = 366 * 24 * 3600
	f, ok := v.float()
	if !ok || f < 0 || f > year {
		return 0, false
	}
	return time.Duration(f * float64(time.Second)), true
}

// farFuture (the year 2116) stands for all later times, and leaves room to add a duration.
const farFuture = 1 << 62

// time reads RFC 3339 text or a Unix time. Times up to 1970, which is how "unset" prints, are unknown.
func (v value) time() (evidence.Time, bool) {
	if len(v.text) >= len("2006-01-02T15:04:05Z") && v.text[4] == '-' {
		layout := "2006-01-02T15:04:05Z07:00"
		if sign := v.text[len(v.text)-5]; sign == '+' || sign == '-' {
			layout = "2006-01-02T15:04:05Z0700"
		}
		if v.text[10] == ' ' {
			layout = strings.Replace(layout, "T", " ", 1)
		}
		t, err := time.Parse(layout, v.text)
		if err != nil || t.Unix() <= 0 {
			return 0, err == nil
		}
		return scaleTime(t.Unix(), int64(time.Second)) + evidence.Time(t.Nanosecond()), true
	}
	if n, ok := v.integer(); ok {
		return scaleTime(n, unixUnit(n)), true
	}
	f, ok := v.float()
	if !ok || f <= 0 {
		return 0, ok
	}
	whole, fraction := math.Modf(min(f, farFuture))
	unit := unixUnit(int64(whole))
	return scaleTime(int64(whole), unit) + evidence.Time(math.Round(fraction*float64(unit))), true
}

// unixUnit tells seconds, ms, µs and ns apart by size, which is right from 1974 on.
func unixUnit(n int64) int64 {
	switch {
	case n < 1e11:
		return int64(time.Second)
	case n < 1e14:
		return int64(time.Millisecond)
	case n < 1e17:
		return int64(time.Microsecond)
	}
	return 1
}

func scaleTime(n, unit int64) evidence.Time {
	if n > farFuture/unit {
		return farFuture
	}
	return evidence.Time(max(n, 0) * unit)
}

func stamp(t pcommon.Timestamp) evidence.Time { return evidence.Time(min(t, math.MaxInt64)) }
