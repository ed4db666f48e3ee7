package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheDemoFailsUnlessBothSidesAgree(t *testing.T) {
	for _, test := range []struct {
		name    string
		emitted []int
		agree   bool
		shows   string
	}{
		{"all named", []int{0, 1, 2, 3, 3}, true, "4 of 4 faults named, 0 false alarms"},
		{"one missed", []int{0, 1, 2}, false, "MISSED"},
		{"one too many", []int{0, 1, 2, 3, 4}, false, "FALSE ALARM"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var out strings.Builder
			board := newBoard(&out)
			for i := range plannedFaults {
				board.injected("deleted", claim{"q", "missing", fmt.Sprint(i)})
			}
			for _, i := range test.emitted {
				board.emitted(claim{"q", "missing", fmt.Sprint(i)}, "")
			}
			if agree := board.compare(); agree != test.agree || !strings.Contains(out.String(), test.shows) {
				t.Errorf("agree is %t, with:\n%s", agree, &out)
			}
		})
	}
}
