//go:build integration

package page

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// patience bounds every wait. No test is timed by it.
const patience = 90 * time.Second

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

type step = chromedp.Action[chromedp.Void]

type browser struct {
	t   *testing.T
	ctx context.Context

	mu                   sync.Mutex
	requests, complaints []string
}

func openBrowser(t *testing.T) *browser {
	path, err := exec.LookPath(cmp.Or(os.Getenv("WORKLEDGER_CHROMIUM"), "chromium"))
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	b := &browser{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, b.note))
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			b.complaints = append(b.complaints, e.Entry.Text)
		}
	}
}

// requireQuiet fails if a script threw, the content policy blocked something, or a request left origin.
func (b *browser) requireQuiet(origin string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	require.Empty(b.t, b.complaints)
	require.NotEmpty(b.t, b.requests)
	for _, url := range b.requests {
		require.True(b.t, strings.HasPrefix(url, origin) || strings.HasPrefix(url, "data:"), url)
	}
}

func (b *browser) run[T any](action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func (b *browser) do(steps ...step) {
	b.t.Helper()
	b.run(chromedp.Steps(steps...))
}

// follow runs actions that load another page, and waits for it.
func (b *browser) follow(actions ...step) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, actions...)
	require.NoError(b.t, err)
}

func (b *browser) evaluate[T any](expression string) T {
	b.t.Helper()
	return b.run(chromedp.Evaluate[T](expression))
}

// texts returns the text of each visible element that a selector matches.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return b.evaluate[[]string]("[...document.querySelectorAll(`" + selector + "`)].filter(e => e.checkVisibility()).map(e => e.textContent.trim())")
}

// click finds and clicks in one step, since a refresh may replace the element between two.
func click(selector string) step {
	return chromedp.Evaluate[chromedp.Void]("document.querySelector(`" + selector + "`).click()")
}

func choose(name, value string) step {
	return chromedp.Evaluate[chromedp.Void](`{ const s = document.querySelector("select[name=` + name + `]"); s.value = "` + value + `";
		for (const kind of ["input", "change"]) s.dispatchEvent(new Event(kind, {bubbles: true})) }`)
}

type screen struct {
	name          string
	width, height int64
	scheme        string
}

var screens = []screen{
	{"desktop-light", 1280, 800, "light"}, {"desktop-dark", 1280, 800, "dark"},
	{"phone-light", 375, 740, "light"}, {"phone-dark", 375, 740, "dark"},
}

func (b *browser) use(s screen) {
	b.do(chromedp.EmulateViewport(s.width, s.height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}},
	})
	require.NoError(b.t, err)
}
