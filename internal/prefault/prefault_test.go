package prefault_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/workledger/workledger/internal/prefault"
)

func TestValuesAndTheirNeighboursStayAsTheyAre(t *testing.T) {
	memory := bytes.Repeat([]byte("values!"), 1<<15)
	want := bytes.Clone(memory)
	for _, bounds := range [][2]int{{0, 0}, {1, 2}, {4095, 20_000}, {0, len(memory)}, {len(memory), len(memory)}} {
		prefault.Slice(memory[bounds[0]:bounds[0]:bounds[1]])
	}
	prefault.Slice([]string(nil))
	assert.Equal(t, want, memory)
}
