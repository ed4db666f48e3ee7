package evidence_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
)

func TestAnyByteInAnyPlaceSurvivesPacking(t *testing.T) {
	const lower = "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0"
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
