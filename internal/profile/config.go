// Package profile turns spans, log events and metrics into evidence. What a library's telemetry means is
// data: the built-in profiles are YAML in the schema that users write under `profiles:`.
package profile

// Config is one profile.
type Config struct {
	Name string `mapstructure:"name"`
	// Extends names a built-in or earlier profile. Its system, traits, advice and fields apply unless
	// they are given here, and its rules follow these. Match and metrics are not inherited.
	Extends string `mapstructure:"extends"`
	// System is the messaging system's name. Without it the field "system" is read.
	System string `mapstructure:"system"`
	// SystemAliases are other spellings of System, in any signal.
	SystemAliases []string `mapstructure:"system_aliases"`
	Traits        []string `mapstructure:"traits"`
	// Advice says what to switch on for better verdicts.
	Advice  string         `mapstructure:"advice"`
	Match   Condition      `mapstructure:"match"`
	Mapping Mapping        `mapstructure:",squash"`
	Rules   []RuleConfig   `mapstructure:"rules"`
	Metrics []MetricConfig `mapstructure:"metrics"`
}

// Mapping says where the values of fields are.
type Mapping struct {
	// Fields lists, for each field, the places to try in order.
	Fields map[string][]string `mapstructure:"fields"`
	// Expressions gives fields as OTTL value expressions on the span, tried before Fields.
	Expressions map[string]string `mapstructure:"expressions"`
}

// RuleConfig says what one sort of span means. The first rule that matches a span reads it.
type RuleConfig struct {
	Name      string    `mapstructure:"name"`
	When      Condition `mapstructure:"when"`
	Operation string    `mapstructure:"operation"`
	// Outcome replaces the one that the span's status implies.
	Outcome string   `mapstructure:"outcome"`
	Flags   []string `mapstructure:"flags"`
	Mapping Mapping  `mapstructure:",squash"`
}

// Condition holds when every part that is given holds. A list within a part is a choice.
type Condition struct {
	Scope []string `mapstructure:"scope"`
	Kind  []string `mapstructure:"kind"`
	Name  []string `mapstructure:"name"`
	// Has lists attributes of which one must be present.
	Has []string `mapstructure:"has"`
	// Attributes maps a key, or several joined by "|", to a value or a list of values.
	Attributes map[string]any `mapstructure:"attributes"`
	// Values lists places, written as in Fields, of which one must have a value.
	Values []string    `mapstructure:"values"`
	Error  *bool       `mapstructure:"error"`
	OTTL   string      `mapstructure:"ottl"`
	All    []Condition `mapstructure:"all"`
	Any    []Condition `mapstructure:"any"`
	// None lists conditions that must all fail.
	None []Condition `mapstructure:"none"`
}

// MetricConfig maps a gauge or sum to a queue's depth or a worker's figures.
type MetricConfig struct {
	Name string `mapstructure:"name"`
	// Gives is depth, slots or active.
	Gives string `mapstructure:"gives"`
	// Parts is how many points of one queue and time must be summed for a depth to count.
	Parts  int                 `mapstructure:"parts"`
	Fields map[string][]string `mapstructure:"fields"`
}
