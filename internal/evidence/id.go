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
	case n == 36 && id.packUUID(text, 'a'):
		id.Form = formUUID
	case n == 36 && id.packUUID(text, 'A'):
		id.Form = formUpperUUID
	case n <= 32 && n%2 == 0 && id.packHex(text):
		id.Form = formHex + Form(n/2)
	default:
		id.Form, id.Long = LongForm, text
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
	}
	return 16
}

const eachByte = 0x0101010101010101

// unhex turns eight digits, whose letters begin at a, into four bytes. wrong is not zero if any is no
// such digit. encoding/hex would fold case, which must be kept.
func unhex(digits, a uint64) (packed, wrong uint64) {
	letters := digits >> 6 & eachByte
	values := digits&(15*eachByte) + 9*letters
	// Only a true digit is what its value is written as.
	overNine := (values + 6*eachByte) >> 4 & eachByte
	wrong = (values + '0'*eachByte + overNine*(a-'0'-10)) ^ digits | values&(16*eachByte)
	pairs := (values<<4 | values>>8) & 0x00ff00ff00ff00ff
	pairs = (pairs | pairs>>8) & 0x0000ffff0000ffff
	return uint64(uint32(pairs | pairs>>16)), wrong
}

// packDigits takes 32 digits as four words, and changes nothing if any is wrong.
func (id *ID) packDigits(w0, w1, w2, w3, a uint64) bool {
	p0, wrong0 := unhex(w0, a)
	p1, wrong1 := unhex(w1, a)
	p2, wrong2 := unhex(w2, a)
	p3, wrong3 := unhex(w3, a)
	if wrong0|wrong1|wrong2|wrong3 != 0 {
		return false
	}
	binary.LittleEndian.PutUint64(id.Packed[:], p0|p1<<32)
	binary.LittleEndian.PutUint64(id.Packed[8:], p2|p3<<32)
	return true
}

func (id *ID) packHex(text string) bool {
	padded := []byte("00000000000000000000000000000000")
	copy(padded, text)
	word := binary.LittleEndian.Uint64
	return id.packDigits(word(padded), word(padded[8:]), word(padded[16:]), word(padded[24:]), 'a')
}

func (id *ID) packUUID(text string, a uint64) bool {
	b, order := []byte(text[:36]), binary.LittleEndian
	return b[8] == '-' && b[13] == '-' && b[18] == '-' && b[23] == '-' && id.packDigits(order.Uint64(b),
		uint64(order.Uint32(b[9:]))|uint64(order.Uint32(b[14:]))<<32,
		uint64(order.Uint32(b[19:]))|uint64(order.Uint32(b[24:]))<<32, order.Uint64(b[28:]), a)
}
