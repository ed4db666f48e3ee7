//go:build integration

package operate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.yaml.in/yaml/v4"
)

const (
	module  = "github.com/workledger/workledger"
	release = "v0.99.0"
)

// publish commits the working tree to a new repository, and tags it.
func publish(t *testing.T) (repository string) {
	repository = t.TempDir()
	// Every path is given, so that a caller's own git variables cannot point these commands at the checkout.
	env := []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_WORK_TREE=" + repository,
		"GIT_DIR=" + filepath.Join(repository, ".git"), "GIT_INDEX_FILE=" + filepath.Join(repository, ".git/index"),
	}
	git := func(args ...string) {
		run(t, command(repository, env, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
	}
	git("init", "--initial-branch", "main")
	git("--work-tree", inCheckout("."), "add", "--all")
	git("commit", "--message", "Release")
	git("reset", "--hard")
	git("tag", release)
	return repository
}

// fetchingFrom gives the environment in which Go takes this module from a repository. The module cache is a new one,
// so that the made-up release never enters the real one, which supplies the dependencies.
func fetchingFrom(t *testing.T, repository string) []string {
	goEnv := func(name string) string { return strings.TrimSpace(run(t, command("", nil, "go", "env", name))) }
	return []string{
		"GOPRIVATE=" + module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + goEnv("GOMODCACHE") + "/cache/download," + goEnv("GOPROXY"),
		// The Makefile's flags, so that its compiled packages serve here too.
		"GOFLAGS=" + goEnv("GOFLAGS") + " -trimpath -modcacherw", "CGO_ENABLED=0",
	}
}

func documented(t *testing.T, pattern string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(read(inCheckout("docs/install.md")))
	require.NotNil(t, match, "docs/install.md lacks %s", pattern)
	return match[1]
}

func TestInstallingOutsideTheCheckout(t *testing.T) {
	repository := publish(t)
	env := fetchingFrom(t, repository)
	run(t, command(repository, nil, "make", "bin/builder"))

	t.Run("release archive", func(t *testing.T) {
		run(t, command(repository, []string{"VERSION=" + release, "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH}, "scripts/dist.sh"))
		name := fmt.Sprintf("workledger_%s_%s_%s", release, runtime.GOOS, runtime.GOARCH)
		archive := filepath.Join(repository, "dist", name+".tar.gz")
		assert.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(archive))), name), read(filepath.Join(repository, "dist/checksums.txt")))

		dir := t.TempDir()
		run(t, command(dir, nil, "tar", "xzf", archive))
		unpacked := func(path string) string { return filepath.Join(dir, name, path) }
		assert.Contains(t, read(unpacked("LICENSE")), "Apache License")
		assert.FileExists(t, unpacked("deploy/prometheus/rules.yaml"))
		assert.Contains(t, run(t, command(dir, nil, unpacked("bin/otelcol-workledger"), "--version")), release)
		checkCLI(t, unpacked("bin/workledger"))
		checkCollector(t, unpacked("bin/otelcol-workledger"), unpacked("config/collector.yaml"))
	})

	t.Run("go install", func(t *testing.T) {
		dir := t.TempDir()
		run(t, command(dir, append(env, "GOBIN="+dir), "go", "install", documented(t, `(?m)^go install (\S+)$`)))
		checkCLI(t, filepath.Join(dir, "workledger"))
	})

	t.Run("own manifest", func(t *testing.T) {
		dir := t.TempDir()
		manifest := write(t, filepath.Join(dir, "manifest.yaml"), ownManifest(t))
		run(t, command(dir, env, filepath.Join(repository, "bin/builder"), "--config", manifest))
		assert.Contains(t, run(t, command(dir, nil, "go", "version", "-m", "own/otelcol")), "dep\t"+module+"\t"+release)
		checkCollector(t, filepath.Join(dir, "own/otelcol"), inCheckout("config/collector.yaml"))
	})
}

// ownManifest has the distribution's stock components, and the manual's lines for this module's.
func ownManifest(t *testing.T) string {
	type components struct{ Receivers, Processors, Exporters, Extensions []map[string]string }
	var stock, ours components
	require.NoError(t, yaml.Unmarshal([]byte(read(inCheckout("builder-config.yaml"))), &stock))
	require.NoError(t, yaml.Unmarshal([]byte(documented(t, "(?s)```yaml\n(.*?)```")), &ours))
	isOurs := func(component map[string]string) bool { return strings.HasPrefix(component["gomod"], module) }
	stock.Receivers = append(slices.DeleteFunc(stock.Receivers, isOurs), ours.Receivers...)
	stock.Processors = append(slices.DeleteFunc(stock.Processors, isOurs), ours.Processors...)
	return "dist: {name: otelcol, module: example.com/otelcol, output_path: ./own}\n" + string(must(yaml.Marshal(stock)))
}

func checkCLI(t *testing.T, binary string) {
	dir := t.TempDir()
	assert.Contains(t, run(t, command(dir, nil, binary, "--version")), release)
	file := write(t, filepath.Join(dir, "traces.json"), string(must(new(ptrace.JSONMarshaler).MarshalTraces(ordersWithOneLost()))))
	output, err := command(dir, nil, binary, "audit", "--at", "+15m", "--format", "json", file).Output()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 1, exit.ExitCode(), "%s", exit.Stderr)
	var audit findings
	require.NoError(t, json.Unmarshal(output, &audit))
	assert.Equal(t, []string{lostFinding}, audit.words())
}

func checkCollector(t *testing.T, binary, config string) {
	c := launch{binary: binary, config: config, settings: []string{shortGrace}}.start(t)
	c.sendSpans(t, ordersWithOneLost())
	c.awaitFindings(t, lostFinding)
	eventually(t, func(t *assert.CollectT) {
		assert.Regexp(t, `(?m)^work_ledger_findings_open\{.*verdict="missing".*\} 1$`, string(get(t, "http://"+c.metrics+"/metrics")))
		assert.Contains(t, read(c.log), "work.id="+lostOrder)
	})
}
