package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/workledger/workledger/internal/policy"
)

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		matches    bool
	}{
		{"", "anything", true},
		{"reports.*", "reports.daily", true},
		{"reports.*", "reportsXdaily", false},
		{"reports", "reports.daily", false},
		{"projects/*", "projects/shop/subscriptions/mail", true},
		{"shard-?", "shard-é", true},
		{"shard-?", "shard-12", false},
		{"{mail}[1]+", "{mail}[1]+", true},
		{"a*", "a\nb", true},
	} {
		assert.Equal(t, c.matches, policy.Glob(c.glob).MatchString(c.name), "%q on %q", c.glob, c.name)
	}
}

func TestTheFirstRuleThatMatchesInEveryPartWins(t *testing.T) {
	named := func(version string) policy.Policy { return policy.Policy{ObjectiveVersion: version} }
	set := policy.NewSet(named("defaults"), []policy.Rule{
		{Match: policy.Match{Queue: "mail", Class: "bulk"}, Policy: named("first")},
		{Match: policy.Match{System: "kafka", Group: "b*"}, Policy: named("second")},
	})
	assert.Equal(t, "first", set.For("kafka", "mail", "billing", "bulk").ObjectiveVersion)
	assert.Equal(t, "second", set.For("kafka", "mail", "billing", "").ObjectiveVersion)
	assert.Equal(t, "defaults", set.For("nats", "mail", "billing", "").ObjectiveVersion)
}
