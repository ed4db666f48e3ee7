package policy

import (
	"regexp"
	"strings"
)

// Match selects queues by globs, in which * is any text and ? is one character. An empty glob matches all.
type Match struct {
	System string `mapstructure:"system"`
	Queue  string `mapstructure:"queue"`
	Group  string `mapstructure:"group"`
	Class  string `mapstructure:"class"`
}

// Rule gives the matched queues a whole policy.
type Rule struct {
	Match  Match  `mapstructure:"match"`
	Policy Policy `mapstructure:",squash"`
}

// Set finds the policy of a queue.
type Set struct {
	defaults Policy
	rules    []Rule
	globs    [][4]*regexp.Regexp
}

// NewSet returns a set in which the first matching rule overrides the defaults.
func NewSet(defaults Policy, rules []Rule) *Set {
	s := &Set{defaults: defaults, rules: rules}
	for _, r := range rules {
		s.globs = append(s.globs, [...]*regexp.Regexp{
			Glob(r.Match.System), Glob(r.Match.Queue), Glob(r.Match.Group), Glob(r.Match.Class),
		})
	}
	return s
}

// Glob compiles a glob. path.Match would not do: its * stops at the slashes that queue names often hold.
func Glob(glob string) *regexp.Regexp {
	if glob == "" {
		glob = "*"
	}
	pattern := regexp.QuoteMeta(strings.ToValidUTF8(glob, "?"))
	return regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(pattern) + `$`)
}

// Defaults returns the policy of queues that no rule matches.
func (s *Set) Defaults() *Policy { return &s.defaults }

// For returns a queue's policy, which the caller must not change.
func (s *Set) For(system, queue, group, class string) *Policy {
	for i, g := range s.globs {
		if g[0].MatchString(system) && g[1].MatchString(queue) && g[2].MatchString(group) && g[3].MatchString(class) {
			return &s.rules[i].Policy
		}
	}
	return &s.defaults
}
