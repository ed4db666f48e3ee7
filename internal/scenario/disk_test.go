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
	storage.Client
}

func newDisk() *disk { return &disk{Client: storetest.NewDisk(nil)} }

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("disk"): d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}
