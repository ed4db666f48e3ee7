package profile

import (
	"errors"
	"strings"
)

// pattern is text in which * stands for anything, and one {} for anything that is to be kept.
type pattern struct {
	// literals are what lies around the wildcards.
	literals []string
	// kept is the index of the literal before {}, or -1.
	kept int
}

func parsePattern(text string) (*pattern, error) {
	before, after, keeps := strings.Cut(text, "{}")
	p := &pattern{literals: strings.Split(before, "*"), kept: -1}
	if strings.Contains(after, "{}") {
		return nil, errors.New("a pattern has at most one {}")
	}
	if keeps {
		p.kept = len(p.literals) - 1
		p.literals = append(p.literals, strings.Split(after, "*")...)
	}
	return p, nil
}

// find returns the kept part, or all of the text if the pattern keeps none. Where there is a choice, the
// kept part starts as late and ends as early as it can.
func (p *pattern) find(text string) (string, bool) {
	last := len(p.literals) - 1
	if last == 0 {
		return text, text == p.literals[0]
	}
	inner, hasPrefix := strings.CutPrefix(text, p.literals[0])
	inner, hasSuffix := strings.CutSuffix(inner, p.literals[last])
	if !hasPrefix || !hasSuffix {
		return "", false
	}
	kept := inner
	for i, end := last-1, len(inner); i > 0; i-- {
		if end = strings.LastIndex(inner[:end], p.literals[i]); end < 0 {
			return "", false
		}
		if i == p.kept {
			kept = inner[end+len(p.literals[i]):]
		}
	}
	if p.kept < 0 {
		return text, true
	}
	if p.kept+1 < last {
		kept, _, _ = strings.Cut(kept, p.literals[p.kept+1])
	}
	return kept, true
}
