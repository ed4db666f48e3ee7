package evidence

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// Role says who gave an id. Two ids of one role behind one context are two messages; two of different
// roles are aliases. The role is no part of equality.
type Role uint8

// The roles, as bits so that a set of them fits one value.
const (
	WorkID Role = 1 << iota
	MessageID
	OffsetID
)

// Form says how an id's text is packed: 1 to 16 is that many bytes of plain text.
type Form uint8

// The forms beyond plain text.
const (
	NoID Form = 0
	// formHex+n holds 2n lower-case hex digits, for n from 9 to 16.
	formHex       Form = 16
	formUUID      Form = 33
	formUpperUUID Form = 34
	// LongForm keeps the text in ID.Long.
	LongForm Form = 35
)

// ID is a whole work id. The common shapes pack into 16 bytes without loss, and each text has one packing.
type ID struct {
	Packed [16]byte
	Long   string
	Form   Form
	Role   Role
}

// TextID packs an id. Empty text gives the zero ID.
func TextID(text string, role Role) (id ID) {
	id.Pack(text, role)
	return id
}

// Pack is TextID in place, for an id that is zero.
func (id *ID) Pack(text string, role Role) {
	switch n := len(text); {
	case n == 0:
		return
	case n <= len(id.Packed):
		id.Form = Form(copy(id.Packed[:], text))
	case n == 36:
		id.Form = id.packUUID(text)
	case n <= 32 && n%2 == 0:
		id.Form = id.packHex(text)
	}
	if id.Form == NoID {
		id.Packed, id.Form, id.Long = [16]byte{}, LongForm, text
	}
	id.Role = role
}

// IntID packs a number as its decimal text, so that 42 and "42" are one id.
func IntID(n int64, role Role) ID {
	var buf [20]byte
	return bytesID(strconv.AppendInt(buf[:0], n, 10), role)
}

// PositionID packs a log position as "partition:offset".
func PositionID(partition string, offset int64) ID {
	var buf [48]byte
	return bytesID(strconv.AppendInt(append(append(buf[:0], partition...), ':'), offset, 10), OffsetID)
}

// bytesID is TextID without an allocation for short text.
func bytesID(text []byte, role Role) ID {
	id := ID{Role: role}
	if len(text) > len(id.Packed) {
		return TextID(string(text), role)
	}
	id.Form = Form(copy(id.Packed[:], text))
	return id
}

// IsZero reports whether the id is absent.
func (id *ID) IsZero() bool { return id.Form == NoID }

// String returns the text that was packed.
func (id ID) String() string {
	switch id.Form {
	case LongForm:
		return id.Long
	case formUUID, formUpperUUID:
		h := hex.EncodeToString(id.Packed[:])
		text := h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		if id.Form == formUpperUUID {
			return strings.ToUpper(text)
		}
		return text
	}
	if id.Form > formHex {
		return hex.EncodeToString(id.Packed[:id.Form.size()])
	}
	return string(id.Packed[:id.Form])
}

// size returns how many bytes of Packed the form uses.
func (f Form) size() int {
	switch {
	case f <= formHex:
		return int(f)
	case f < formUUID:
		return int(f - formHex)
	case f == LongForm:
		return 0
	}
	return 16
}

// hexPairs holds, for two digits read as a little-endian number, their byte and the cases that they may
// be in. encoding/hex would fold case, which must be kept. Only some thirty of its cache lines are ever used.
var hexPairs [1 << 16]uint16

const (
	lowerCase = 1 << (8 + iota)
	upperCase
)

func init() {
	for letterCase, digits := range map[uint16]string{lowerCase: "0123456789abcdef", upperCase: "0123456789ABCDEF"} {
		for n := range uint16(256) {
			hexPairs[uint16(digits[n>>4])|uint16(digits[n&15])<<8] |= n | letterCase
		}
	}
}

// unhex packs four digits into two bytes, and returns the cases that they may be in.
func unhex(packed, digits []byte) (cases uint16) {
	first, second := hexPairs[binary.LittleEndian.Uint16(digits)], hexPairs[binary.LittleEndian.Uint16(digits[2:])]
	packed[0], packed[1] = byte(first), byte(second)
	return first & second
}

// packHex and packUUID return NoID for other text, and may then have changed Packed.
func (id *ID) packHex(text string) Form {
	cases := uint16(lowerCase)
	for i := range len(text) / 2 {
		pair := hexPairs[uint16(text[2*i])|uint16(text[2*i+1])<<8]
		id.Packed[i], cases = byte(pair), cases&pair
	}
	if cases == 0 {
		return NoID
	}
	return formHex + Form(len(text)/2)
}

func (id *ID) packUUID(text string) Form {
	p, b := id.Packed[:], []byte(text[:36])
	if b[8] != '-' || b[13] != '-' || b[18] != '-' || b[23] != '-' {
		return NoID
	}
	switch cases := unhex(p, b) & unhex(p[2:], b[4:]) & unhex(p[4:], b[9:]) & unhex(p[6:], b[14:]) &
		unhex(p[8:], b[19:]) & unhex(p[10:], b[24:]) & unhex(p[12:], b[28:]) & unhex(p[14:], b[32:]); {
	case cases&lowerCase != 0:
		return formUUID
	case cases&upperCase != 0:
		return formUpperUUID
	}
	return NoID
}
