package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

// story is one YAML document. testdata/scenarios/README.md describes the format.
type story struct {
	Name     string
	Zero     time.Time
	Config   map[string]any
	With     string
	Complete bool
	Silent   bool
	Only     string
	Steps    []string
	Expect   []expectation
}

var defaultZero = time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)

// The two ways to run a story.
const (
	viaProcessor = "processor"
	viaAudit     = "audit"
)

func readStories(t *testing.T, r io.Reader) (stories []story) {
	decoder := yaml.NewDecoder(r)
	decoder.KnownFields(true)
	for {
		s := story{Zero: defaultZero}
		err := decoder.Decode(&s)
		if errors.Is(err, io.EOF) {
			return stories
		}
		require.NoError(t, err)
		require.NotEmpty(t, s.Expect, "%q expects nothing", s.Name)
		require.Contains(t, []string{"", viaProcessor, viaAudit}, s.Only)
		stories = append(stories, s)
	}
}

// step is one line of a story, at one time.
type step struct {
	at time.Duration
	// turn counts the repeats of the line from 1.
	turn    int
	verb    string
	names   []string
	options map[string]string
}

// must and its callers panic on a mistake in a story.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func duration(text string) time.Duration { return must(time.ParseDuration(text)) }

// times reads "1m", or "1m..5m/10s" with both ends included.
func times(text string) (all []time.Duration) {
	first, rest, repeats := strings.Cut(text, "..")
	if !repeats {
		return []time.Duration{duration(first)}
	}
	last, stride, _ := strings.Cut(rest, "/")
	for at := duration(first); at <= duration(last); at += duration(stride) {
		all = append(all, at)
	}
	return all
}

var (
	optionWord = regexp.MustCompile(`^[\w.]+=`)
	numbered   = regexp.MustCompile(`\{(\d+)\.\.(\d+)\}`)
)

// expand turns "m{1..3}" into m1, m2 and m3.
func expand(text string) (all []string) {
	bounds := numbered.FindStringSubmatch(text)
	if bounds == nil {
		return []string{text}
	}
	for n := must(strconv.Atoi(bounds[1])); n <= must(strconv.Atoi(bounds[2])); n++ {
		all = append(all, strings.Replace(text, bounds[0], strconv.Itoa(n), 1))
	}
	return all
}

func splitWords(words []string) (names []string, options map[string]string) {
	options = map[string]string{}
	for _, word := range words {
		if !optionWord.MatchString(word) {
			names = append(names, expand(word)...)
			continue
		}
		key, value, _ := strings.Cut(word, "=")
		if attributeOf[key] == "" && !slices.Contains(otherOptions, key) && !strings.Contains(key, ".") {
			panic("unknown option " + word)
		}
		options[key] = value
	}
	return names, options
}

// shorthands are verbs that stand for the whole life of healthy work, a second a stage.
var shorthands = map[string][]string{
	"traffic": {"send", "process"},
	"job":     {"accepted", "leased", "completed"},
}

// timeline returns the story's steps in order of time.
func (s *story) timeline() (steps []step) {
	_, defaults := splitWords(strings.Fields("system=acme queue=jobs " + s.With))
	for _, line := range s.Steps {
		when, rest, _ := strings.Cut(line, " ")
		for i, at := range times(when) {
			words := strings.Fields(strings.ReplaceAll(rest, "#", strconv.Itoa(i+1)))
			names, own := splitWords(words[1:])
			options := maps.Clone(defaults)
			maps.Copy(options, own)
			verbs, isShorthand := shorthands[words[0]]
			if !isShorthand {
				verbs = words[:1]
			}
			for stage, verb := range verbs {
				steps = append(steps, step{at + time.Duration(stage)*time.Second, i + 1, verb, names, options})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return steps
}

func (s step) duration(key string, otherwise time.Duration) time.Duration {
	if s.options[key] == "" {
		return otherwise
	}
	return duration(s.options[key])
}

func (s step) number(key string, otherwise int) int {
	if s.options[key] == "" {
		return otherwise
	}
	return must(strconv.Atoi(s.options[key]))
}

func (s step) is(key string) bool { return must(strconv.ParseBool(cmp.Or(s.options[key], "false"))) }

func (s step) omits(what string) bool {
	return slices.Contains(strings.Split(s.options["omit"], ","), what)
}

func (s step) String() string { return fmt.Sprint(s.at, " ", s.verb, " ", s.names) }
