//go:build integration

package page

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each would add an element to the page, or break a link, if it were not kept as text.
const (
	oddQueue = `pay"><em id=leak>ments</em>`
	oddID    = `</script><em id=leak>'a' & b+c?#%zz  {{.}}</em>`
	longID   = "orders/eu-west/2026/07/27/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

const (
	queueNames = "#queues summary .name b"
	findingIDs = "#findings summary .id code"
)

func TestAnIncident(t *testing.T) {
	c := startCollector(t, 5*time.Second)
	stopTraffic := c.play(incident(oddQueue, oddID, longID))
	c.waitFor("/api/findings?verdict=missing&confidence=confirmed", `"total":2`)
	c.waitFor("/api/queues?queue=reports", "dispatcher_stuck")

	t.Run("from the overview to the lost job's trace", func(t *testing.T) {
		b := openBrowser(t)
		b.follow(chromedp.Navigate(c.page))
		assert.Equal(t, []string{"2 of 5 queues need attention"}, b.texts("h1"))
		assert.Equal(t, []string{oddQueue, "reports", "exports"}, b.texts(queueNames)[:3])
		assert.Contains(t, b.texts(".queue .answer"), "The dispatcher is stuck")

		b.follow(click(`.queue a[href^=findings]`))
		assert.ElementsMatch(t, []string{oddID, longID}, b.texts(findingIDs))
		b.follow(click(`.finding a[href*=leak]`))
		assert.Equal(t, []string{oddID}, b.texts("h1"))
		assert.Contains(t, b.texts(".timeline b"), "accepted")
		assert.Len(t, b.texts(".next"), 1)
		assert.Equal(t, "https://traces.example/trace/"+traceOf(oddID), b.evaluate[string](`document.querySelector("a.button").href`))
		b.requireQuiet(c.page)
	})

	t.Run("from a starved queue to its oldest job", func(t *testing.T) {
		b := openBrowser(t)
		b.follow(chromedp.Navigate(c.page))
		assert.Contains(t, b.texts(`[data-key^=reports] .facts`)[0], "0 of 4 slots busy")
		b.follow(click(`[data-key^=reports] .facts a`))
		assert.Equal(t, []string{"report-3"}, b.texts("h1"))
		assert.Empty(t, b.texts(".item.ok"), "a starving job is not marked as fine")
	})

	t.Run("search and filters", func(t *testing.T) {
		b := openBrowser(t)
		for _, query := range []string{oddID, traceOf(oddID)} {
			b.follow(chromedp.Navigate(c.page))
			b.do(chromedp.Evaluate[chromedp.Void](`document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "/", bubbles: true}))`))
			b.follow(chromedp.KeyEvent(query + kb.Enter))
			assert.Contains(t, b.texts(".item dd"), oddID)
		}
		b.follow(chromedp.Navigate(c.page + "/findings"))
		b.follow(choose("verdict", "phantom"))
		assert.Equal(t, []string{"No finding matches."}, b.texts(".empty"))
		b.follow(choose("verdict", "missing"))
		assert.Len(t, b.texts(findingIDs), 2)
		b.requireQuiet(c.page)
	})

	t.Run("every view fits every screen", func(t *testing.T) {
		b := openBrowser(t)
		backgrounds := map[string]bool{}
		for _, s := range screens {
			b.use(s)
			for _, path := range []string{"/", "/findings", "/work?q=" + longID, "/work?q=" + traceOf(oddID)} {
				b.follow(chromedp.Navigate(c.page + path))
				assert.LessOrEqual(t, b.evaluate[int64]("document.documentElement.scrollWidth"), s.width, "%s on %s", path, s.name)
				assert.Zero(t, b.evaluate[int](`document.querySelectorAll("#leak").length`), path)
			}
			backgrounds[b.evaluate[string]("getComputedStyle(document.body).backgroundColor")] = true
		}
		assert.Len(t, backgrounds, 2, "one for light and one for dark")
	})

	t.Run("explain asks the Collector", func(t *testing.T) {
		output, status := c.workledger("explain", oddID, "--url", c.page)
		assert.Equal(t, 1, status)
		assert.Contains(t, output, "absent_from_snapshot")
		assert.Contains(t, output, "https://traces.example/trace/"+traceOf(oddID))
	})

	t.Run("the page refreshes, and says when it cannot", func(t *testing.T) {
		b := openBrowser(t)
		b.follow(chromedp.Navigate(c.page))
		b.do(click(`[data-key^=emails] summary`))
		before := b.texts("#as-of")
		eventually(t, "the page has refreshed", func() bool { return !slices.Equal(before, b.texts("#as-of")) })
		assert.Len(t, b.texts(`[data-key^=emails] .chart`), 1, "what the reader opened stays open")
		assert.Empty(t, b.texts("#offline"))

		stopTraffic()
		c.stop()
		eventually(t, "the page says that it is out of date", func() bool { return len(b.texts("#offline")) == 1 })
	})

	t.Run("the report of the saved telemetry works alone", func(t *testing.T) {
		stopTraffic()
		c.stop()
		b := openBrowser(t)
		b.follow(chromedp.Navigate(c.report()))
		assert.Equal(t, []string{"2 of 5 queues need attention"}, b.texts("h1"))
		assert.ElementsMatch(t, []string{oddID, longID}, b.texts(findingIDs))
		b.do(chromedp.SendKeys(chromedp.CSS("#findings input"), "EU-west"), chromedp.SendKeys(chromedp.CSS("#queues input"), "repo"))
		assert.Equal(t, []string{longID}, b.texts(findingIDs))
		assert.Equal(t, []string{"reports"}, b.texts(queueNames))
		b.do(choose("confidence", "suspected"))
		assert.Empty(t, b.texts(findingIDs))
		b.requireQuiet("file://")
	})
}

// report audits what the Collector saved, and returns the address of the HTML file.
func (c *collector) report() string {
	html, status := c.workledger("audit", "--config", c.config, "--format", "html", c.saved)
	require.Equal(c.t, 1, status)
	path := filepath.Join(c.t.TempDir(), "report.html")
	require.NoError(c.t, os.WriteFile(path, []byte(html), 0o600))
	return "file://" + path
}

func TestScreenshots(t *testing.T) {
	dir := os.Getenv("WORKLEDGER_SCREENSHOTS")
	if dir == "" {
		t.Skip("set WORKLEDGER_SCREENSHOTS to a directory")
	}
	c := startCollector(t, time.Minute)
	c.play(incident("payments", "pay-0417", "pay-0733"))
	time.Sleep(100 * time.Second)
	c.waitFor("/api/queues?queue=reports", "dispatcher_stuck")
	b := openBrowser(t)
	for view, url := range map[string]string{
		"queues": c.page, "findings": c.page + "/findings", "work": c.page + "/work?q=pay-0417", "report": c.report(),
	} {
		for _, s := range screens {
			b.use(s)
			b.follow(chromedp.Navigate(url))
			picture := b.run(chromedp.FullScreenshot(100))
			require.NoError(t, os.WriteFile(filepath.Join(dir, view+"-"+s.name+".png"), picture, 0o644))
		}
	}
}
