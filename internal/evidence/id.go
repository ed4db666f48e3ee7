package evidence

import (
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
	Packed Wide
	Long   string
	Form   Form
	Role   Role
}

// TextID packs an id. Empty text gives the zero ID.
func TextID(text string, role Role) (id ID) {
	id.Pack(text, role)
	return id
}

// Pack is TextID in place, for an id that is zero. UUIDs, the commonest ids, need no further call.
func (id *ID) Pack(text string, role Role) {
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		const each = 0x0001000100010001
		// Each word has every other byte of one half, with its cases above it.
		a := pairAt(text, 0) | pairAt(text, 4)<<16 | pairAt(text, 9)<<32 | pairAt(text, 14)<<48
		b := pairAt(text, 2) | pairAt(text, 6)<<16 | pairAt(text, 11)<<32 | pairAt(text, 16)<<48
		c := pairAt(text, 19) | pairAt(text, 24)<<16 | pairAt(text, 28)<<32 | pairAt(text, 32)<<48
		d := pairAt(text, 21) | pairAt(text, 26)<<16 | pairAt(text, 30)<<32 | pairAt(text, 34)<<48
		form, notIn := formUUID, ^(a & b & c & d)
		if notIn&(lowerCase*each) != 0 {
			form = formUpperUUID
		}
		if form == formUUID || notIn&(upperCase*each) == 0 {
			id.Packed = Wide{a&(0xff*each) | b&(0xff*each)<<8, c&(0xff*each) | d&(0xff*each)<<8}
			id.Form, id.Role = form, role
			return
		}
	}
	id.packOther(text, role)
}

func (id *ID) packOther(text string, role Role) {
	switch n := len(text); {
	case n == 0:
		return
	case n <= maxPlain:
		id.Packed, id.Form = packPlain(text), Form(n)
	case n <= 32 && n%2 == 0:
		id.Packed, id.Form = packHex(text)
	}
	if id.Form == NoID {
		id.Form, id.Long = LongForm, text
	}
	id.Role = role
}

const maxPlain = 16

func packPlain[T string | []byte](text T) Wide {
	var b [maxPlain]byte
	copy(b[:], text)
	return wideAt(b[:])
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
	if len(text) > maxPlain {
		return TextID(string(text), role)
	}
	return ID{Packed: packPlain(text), Form: Form(len(text)), Role: role}
}

// IsZero reports whether the id is absent.
func (id *ID) IsZero() bool { return id.Form == NoID }

// String returns the text that was packed.
func (id ID) String() string {
	packed := id.Packed.bytes()
	switch id.Form {
	case LongForm:
		return id.Long
	case formUUID, formUpperUUID:
		h := hex.EncodeToString(packed[:])
		text := h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		if id.Form == formUpperUUID {
			return strings.ToUpper(text)
		}
		return text
	}
	if id.Form > formHex {
		return hex.EncodeToString(packed[:id.Form.size()])
	}
	return string(packed[:id.Form])
}

// isPacked reports whether the form exists, and keeps the whole id in Packed.
func (f Form) isPacked() bool { return f != NoID && f < LongForm }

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

func pairAt(text string, at int) uint64 {
	return uint64(hexPairs[uint16(text[at])|uint16(text[at+1])<<8])
}

// packHex returns zeros for other text.
func packHex(text string) (Wide, Form) {
	var packed [16]byte
	cases := uint64(lowerCase)
	for i := range len(text) / 2 {
		pair := pairAt(text, 2*i)
		packed[i], cases = byte(pair), cases&pair
	}
	if cases == 0 {
		return Wide{}, NoID
	}
	return wideAt(packed[:]), formHex + Form(len(text)/2)
}
