package app

import (
	"errors"
	"net"
	"os"
	"testing"

	"siterelay/config"
)

func TestCloseWaitsForAReloadThatIsUnderWay(t *testing.T) {
	sources := sourcesFor(t, "")
	a, err := New(Options{Role: Gateway{}, LoadConfig: loader(sources)})
	must(t, err)
	must(t, os.WriteFile(sources.File, []byte(`device = [{ id = "till", url = "push:" }]`), 0o600))

	// The reload is held up until Close has begun.
	reloading := make(chan struct{})
	a.options.LoadConfig = func() (*config.Config, error) {
		close(reloading)
		<-a.ctx.Done()
		return config.Load(sources)
	}
	// This closer runs first.
	var inForceAtClose string
	a.onClose(func() { inForceAtClose = deviceIDs(a.config.Load()) })

	reloaded := make(chan error)
	go func() {
		_, err := a.Reload(t.Context(), "test")
		reloaded <- err
	}()
	<-reloading
	must(t, a.Close())
	must(t, <-reloaded)
	if inForceAtClose != "till" {
		t.Error("the parts were closed in the middle of the reload")
	}
}

func TestAClosedAppNeitherReloadsNorServes(t *testing.T) {
	a, err := New(Options{Role: Gateway{}, LoadConfig: loader(sourcesFor(t, "")), OnReady: func() { t.Error("it served") }})
	must(t, err)
	must(t, a.Close())
	if _, err := a.Reload(t.Context(), "test"); !errors.Is(err, errClosed) {
		t.Errorf("a reload gave %v", err)
	}
	must(t, a.Run(t.Context()))
}

func TestAFailedStartReleasesTheDataFolder(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	sources := sourcesFor(t, "")
	sources.Flags["listen"] = taken.Addr().String()
	if _, err := New(Options{Role: Gateway{}, LoadConfig: loader(sources)}); err == nil {
		t.Fatal("it listens on a port that is taken")
	}
	sources.Flags["listen"] = "127.0.0.1:0"
	startApp(t, Gateway{}, loader(sources))
}
