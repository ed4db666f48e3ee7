package evidence_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
)

func TestAnyByteInAnyPlaceSurvivesPacking(t *testing.T) {
	random := rand.NewChaCha8([32]byte{7})
	lower := uuid.Must(uuid.NewRandomFromReader(random)).String()
	digits := strings.ReplaceAll(lower, "-", "")
	for _, model := range []string{lower, strings.ToUpper(lower), digits, digits[:18], digits[:24]} {
		require.NotEqual(t, evidence.LongForm, evidence.TextID(model, evidence.WorkID).Form, model)
		for at := range len(model) {
			for b := range 256 {
				text := []byte(model)
				text[at] = byte(b)
				id := evidence.TextID(string(text), evidence.WorkID)
				if id.String() != string(text) || id.Form == evidence.LongForm && id.Packed != (evidence.Wide{}) {
					t.Fatalf("%q was packed as %+v", text, id)
				}
			}
		}
	}
}
