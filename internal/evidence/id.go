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
	Packed [16]byte
	Long   string
	Form   Form
	Role   Role
}

// TextID packs an id. Empty text gives the zero ID.
func TextID(text string, role Role) ID {
	id := ID{Role: role}
	switch n := len(text); {
	case n == 0:
		return ID{}
	case n <= len(id.Packed):
		id.Form = Form(copy(id.Packed[:], text))
	case n == 36 && packUUID(&id.Packed, text, &lowerDigits):
		id.Form = formUUID
	case n == 36 && packUUID(&id.Packed, text, &upperDigits):
		id.Form = formUpperUUID
	case n <= 32 && n%2 == 0 && packHex(id.Packed[:n/2], text, &lowerDigits):
		id.Form = formHex + Form(n/2)
	default:
		return ID{Long: text, Form: LongForm, Role: role}
	}
	return id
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

// digitTable maps a character to its hex value, or to 0xff. encoding/hex would fold case, which must be kept.
type digitTable [256]byte

var lowerDigits, upperDigits = newDigitTable("0123456789abcdef"), newDigitTable("0123456789ABCDEF")

func newDigitTable(digits string) (table digitTable) {
	for i := range table {
		table[i] = byte(strings.IndexByte(digits, byte(i)))
	}
	return table
}

func packHex(dst []byte, text string, digits *digitTable) bool {
	var seen byte
	for i := range dst {
		hi, lo := digits[text[2*i]], digits[text[2*i+1]]
		seen |= hi | lo
		dst[i] = hi<<4 | lo
	}
	return seen < 16
}

func packUUID(dst *[16]byte, text string, digits *digitTable) bool {
	return text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		packHex(dst[:4], text, digits) && packHex(dst[4:6], text[9:], digits) &&
		packHex(dst[6:8], text[14:], digits) && packHex(dst[8:10], text[19:], digits) &&
		packHex(dst[10:], text[24:], digits)
}
