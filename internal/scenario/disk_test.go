package scenario

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store/storetest"
)

// disk is a host and its one storage extension. It outlives a Collector.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	files storetest.Directory
}

func newDisk() *disk { return &disk{files: storetest.Directory{}} }

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("disk"): d}
}

func (d *disk) GetClient(_ context.Context, _ component.Kind, _ component.ID, name string) (storage.Client, error) {
	return d.files.Open(name)
}
