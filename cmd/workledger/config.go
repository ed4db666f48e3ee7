package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/report"
)

const processorType = "work_ledger"

// processorOnlyKeys mean nothing outside a running Collector.
var processorOnlyKeys = []string{"storage", "status", "mode", "output_pipelines", "route"}

// configFlags are the flags that say how to read and judge telemetry.
type configFlags struct {
	files, sets []string
	processor   string
}

func (f *configFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.files, "config", nil, "a Collector's YAML `file`, whose work_ledger processor gives the settings; several are merged")
	flags.StringVar(&f.processor, "processor", "", "the processor's `id`, if the config has several, such as work_ledger/jobs")
	flags.StringArrayVar(&f.sets, "set", nil, "one setting of the processor as `key=value`, such as defaults.max_attempts=3")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml"))
}

type settings struct {
	engine engine.Config
	links  report.TraceURL
}

func (f *configFlags) load(cmd *cobra.Command) (settings, error) {
	s := settings{engine: engine.DefaultConfig()}
	section, err := f.section(cmd)
	if err != nil {
		return s, err
	}
	if links, ok := section.Get("status::trace_url").(string); ok {
		s.links = report.TraceURL(links)
	}
	for _, key := range processorOnlyKeys {
		section.Delete(key)
	}
	if err = s.engine.Decode(section); err == nil {
		err = errors.Join(s.engine.Check(), s.links.Check("status.trace_url"))
	}
	if err != nil {
		return s, fmt.Errorf("bad %s settings in %s: %w", processorType, f.origin(), err)
	}
	return s, nil
}

func (f *configFlags) origin() string {
	places := slices.Clone(f.files)
	if len(f.sets) > 0 {
		places = append(places, "--set")
	}
	return strings.Join(places, " or ")
}

// rootCause drops confmap's account of what it tried, which buries the line of a YAML error.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// section returns the processor's settings, with --set applied.
func (f *configFlags) section(cmd *cobra.Command) (*confmap.Conf, error) {
	written, err := f.writtenSection(cmd)
	if err != nil {
		return nil, err
	}
	section, err := resolve(cmd, string(written))
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	for _, set := range f.sets {
		key, value, ok := strings.Cut(set, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("--set is %q: it must be key=value, as in defaults.max_attempts=3", set)
		}
		override, err := resolve(cmd, fmt.Sprintf("\n  %q: %s", strings.ReplaceAll(key, ".", confmap.KeyDelimiter), value))
		if err == nil {
			err = section.Merge(override)
		}
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", set, err)
		}
	}
	return section, nil
}

// writtenSection returns the processor's settings as the files have them. Only these get their ${...}
// expanded, since the rest of a Collector's config may name secrets that are not on this machine.
func (f *configFlags) writtenSection(cmd *cobra.Command) ([]byte, error) {
	if len(f.files) == 0 {
		if f.processor != "" {
			return nil, errors.New("--processor needs --config")
		}
		return nil, nil
	}
	whole, files := confmap.New(), fileprovider.NewFactory().Create(confmap.ProviderSettings{})
	for _, name := range f.files {
		retrieved, err := files.Retrieve(cmd.Context(), "file:"+strings.TrimPrefix(name, "file:"), nil)
		var conf *confmap.Conf
		if err == nil {
			conf, err = retrieved.AsConf()
		}
		if err == nil {
			err = whole.Merge(conf)
		}
		if err != nil {
			return nil, fmt.Errorf("--config %s: %w", name, rootCause(err))
		}
	}
	processors, _ := whole.Get("processors").(map[string]any)
	id, err := f.choose(slices.Sorted(maps.Keys(processors)))
	if err != nil {
		return nil, fmt.Errorf("--config %s: %w", strings.Join(f.files, ", "), err)
	}
	return json.Marshal(processors[id])
}

func (f *configFlags) choose(ids []string) (string, error) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return id != processorType && !strings.HasPrefix(id, processorType+"/") })
	switch {
	case len(ids) == 0:
		return "", fmt.Errorf("there is no %s under processors", processorType)
	case slices.Contains(ids, f.processor):
		return f.processor, nil
	case f.processor != "":
		return "", fmt.Errorf("--processor is %q: it must be one of %s", f.processor, strings.Join(ids, ", "))
	case len(ids) > 1:
		return "", fmt.Errorf("choose one of %s with --processor", strings.Join(ids, ", "))
	}
	return ids[0], nil
}

// resolve expands a YAML value as the Collector would, and returns the map that it stands for.
func resolve(cmd *cobra.Command, value string) (*confmap.Conf, error) {
	warnings := zapcore.NewCore(zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"}), zapcore.AddSync(cmd.ErrOrStderr()), zap.WarnLevel)
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:              []string{"yaml:" + processorType + ": " + value},
		ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory(), envprovider.NewFactory(), fileprovider.NewFactory()},
		ProviderSettings:  confmap.ProviderSettings{Logger: zap.New(warnings)},
		DefaultScheme:     "env",
	})
	if err != nil {
		return nil, err
	}
	conf, err := resolver.Resolve(cmd.Context())
	if err != nil {
		return nil, err
	}
	return conf.Sub(processorType)
}
