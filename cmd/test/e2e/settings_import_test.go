//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/getkin/kin-openapi/openapi3"

	"siterelay/cmd/test/rig"
	simulated "siterelay/devices/shop"
)

// acceptAt handles each connection to an address in the namespace, until the test ends.
func acceptAt(t *testing.T, address string, handle func(net.Conn)) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func TestAScanFindsDevicesAndAddsTheChosenOnes(t *testing.T) {
	axe := axeCore(t)
	s := openShop(t, "manage = true\n[[device]]\nid = 'till'\nname = 'Till receipts'\nurl = 'tcp://127.9.9.4:1'")
	office, err := simulated.Simulate("ipp")
	if err != nil {
		t.Fatal(err)
	}
	defer office.Close()
	for _, address := range []string{"127.9.9.1:631", "127.9.9.2:631"} {
		acceptAt(t, address, func(conn net.Conn) { forward(t.Context(), conn, office.Addr()) })
	}
	var disturbed atomic.Bool
	acceptAt(t, "127.9.9.3:9100", func(net.Conn) {})
	acceptAt(t, "127.9.9.4:9100", func(net.Conn) { disturbed.Store(true) })

	page := s.open("/?page=settings&section=scan", s.Admin, axe)
	page.See("scan-section .where", "10.77.0.0/24")
	page.Click("scan-section summary")
	page.Click("scan-section [name=range]")
	page.Type("127.9.9.0/29" + kb.Enter)
	page.See("scan-section", "Receipt or label printer\n127.9.9.3")
	page.See("scan-section", "Already added\nTill receipts")
	audit(t, page, "what a scan found")
	page.Run(`for (const row of $$('scan-section label.tick')) if (!row.innerText.includes('127.9.9.2')) row.click()`)
	page.See("scan-section .primary", "Add 1 device")
	page.Click("scan-section .primary")
	page.Wait(`text('scan-section .part:last-of-type').includes('127.9.9.2')`)
	if added := s.Run("device", "list"); !strings.Contains(added, "ipp://127.9.9.2/ipp/print") || strings.Contains(added, "127.9.9.1") {
		t.Errorf("the devices are:\n%s", added)
	}

	doc, err := openapi3.NewLoader().LoadFromData([]byte(s.Request("/openapi.yaml", nil)))
	var reply any
	if err == nil {
		err = json.Unmarshal([]byte(s.Request("/v1/config/scan", map[string]string{"range": "127.9.9.0/29"})), &reply)
	}
	if err == nil {
		err = doc.Components.Schemas["ScanResult"].Value.VisitJSON(reply)
	}
	if err != nil || disturbed.Load() {
		t.Errorf("%v; a known printer's port was opened: %t", err, disturbed.Load())
	}
}

func TestAScanEndsWithItsRequest(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Setup{Config: "manage = true"})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	hungUp := make(chan struct{}, 8)
	var askedOn atomic.Bool
	acceptAt(t, "127.9.8.1:80", func(net.Conn) { askedOn.Store(true) })
	acceptAt(t, "127.9.8.1:631", func(conn net.Conn) {
		leave()
		_, _ = io.Copy(io.Discard, conn)
		hungUp <- struct{}{}
	})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+"/v1/config/scan", strings.NewReader(`{"range":"127.9.8.1"}`))
	request.Header.Set("Authorization", "Bearer "+g.Admin)
	if reply, err := http.DefaultClient.Do(request); err == nil {
		reply.Body.Close()
		t.Fatalf("the scan gave %s before it was left", reply.Status)
	}
	<-hungUp
	rig.Await(t, "the scan to end", func() error {
		state := g.Request("/v1/config/scan", nil)
		return rig.Unless(strings.Contains(state, `"running":null`), state)
	})
	if askedOn.Load() || !strings.Contains(g.Log(), "network scanned") {
		t.Errorf("it went on: %t; the log is:\n%s", askedOn.Load(), g.Log())
	}
}

func TestASheetIsPreviewedAndThenApplied(t *testing.T) {
	axe := axeCore(t)
	s := openShop(t, "manage = true")
	s.Request("/v1/config/devices", json.RawMessage(`{"devices":[{"id":"scale","url":"push:","name":"Scale"}]}`))
	page := s.open("/?page=settings&section=sheet", s.Admin, axe)
	chooseFile(page, "devices.csv", "id,url,name\nscale,push:,<b>Deli</b> scale\nnew,push:,Till\nlost,,Lost\n")
	page.See("sheet-section ins", "<b>Deli</b> scale")
	page.See("sheet-section del", "Scale")
	page.See("sheet-section .entry .error", "no IP address")
	audit(t, page, "a sheet's preview")

	s.Request("/v1/config/devices", json.RawMessage(`{"devices":[{"id":"new","url":"push:","name":"Till"}]}`))
	page.Click("sheet-section .apply")
	page.See("sheet-section .notice", "Nothing was changed")
	page.See("sheet-section .apply", "Make 1 change")
	page.Click("sheet-section .apply")
	page.See(".toast", "Made 1 change")
	if listed := s.Run("device", "list"); !strings.Contains(listed, "<b>Deli</b> scale") {
		t.Errorf("the devices are:\n%s", listed)
	}
}
