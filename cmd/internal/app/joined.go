package app

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"siterelay/config"
)

// UplinkPath is on the local socket only. A GET gives an UplinkStatus. A POST first takes up a changed joined file.
const UplinkPath = "/local/uplink"

// UplinkStatus is what "siterelay join" asks of a running gateway.
type UplinkStatus struct {
	Site string
	// IsHub and IsDemo each rule a join out.
	IsHub, IsDemo bool
	// HandWritten is the config's HandWrittenUplink, which the command may not see: the service has flags of its own.
	HandWritten map[string]string
	UsesMQTT    bool
	// Restarting means that the rest is about to change.
	Restarting bool
	// Up means that the hub has stored the gateway's last message. Outage says why not, once that is known.
	Up     bool
	Outage string
	// Error is why the joined file was not taken up.
	Error string
}

// withUplinkStatus adds UplinkPath.
func (a *App) withUplinkStatus(routes http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", routes)
	mux.HandleFunc(UplinkPath, func(w http.ResponseWriter, r *http.Request) {
		var err error
		if r.Method == http.MethodPost {
			err = a.takeUpJoined("local")
		}
		status := a.uplinkStatus()
		if err != nil {
			status.Error = err.Error()
		}
		_ = json.NewEncoder(w).Encode(status) // The command reports a reply that is cut short.
	})
	return mux
}

func (a *App) uplinkStatus() UplinkStatus {
	cfg := a.config.Load()
	status := UplinkStatus{
		Site:        a.startConfig.Site,
		IsHub:       a.hub != nil,
		IsDemo:      a.hub == nil && a.inherited == nil,
		HandWritten: cfg.HandWrittenUplink(),
		UsesMQTT:    cfg.MQTT.URL != "",
		Restarting:  a.ctx.Err() != nil,
	}
	if a.uplink != nil {
		status.Up = a.uplink.Up()
		status.Outage = a.uplink.Outage()
	}
	return status
}

// takeUpJoined has Serve start the gateway again, if the joined file is not the one in force.
func (a *App) takeUpJoined(actor string) error {
	if a.inherited == nil || a.ctx.Err() != nil {
		return nil //nolint:nilerr // One that is stopping reads the file at its next start.
	}
	before := a.startConfig.Joined()
	stored, err := config.ReadJoined(a.startConfig.DataDir)
	if err != nil || reflect.DeepEqual(stored, before) {
		return err
	}
	next, err := config.Rejoined(a.startConfig, a.config.Load())
	if err != nil || reflect.DeepEqual(next.Joined(), before) {
		return err
	}
	if _, err := openDrivers(newDriverTable(next), next); err != nil {
		return err
	}
	a.auditJoined(actor, before, next.Joined())
	a.stop(errRejoined)
	return nil
}

func (a *App) auditJoined(actor string, before, after *config.Joined) {
	if after == nil {
		a.log.Info("left the hub", "audit", true, "actor", actor, "site", before.Site, "hub", before.URL)
		return
	}
	message := "joined a hub"
	if before != nil && before.Password == after.Password {
		message = "changed what the hub may do"
	}
	a.log.Info(message, "audit", true, "actor", actor, "site", after.Site, "hub", after.URL, "manage", after.Manage, "max_role", after.MaxRole)
}

// rejoinAfterReload completes a reload for a join whose command was killed, or a file that was put there by other means.
func (a *App) rejoinAfterReload(actor string, result Reloaded) (Reloaded, error) {
	err := a.takeUpJoined(actor)
	if a.ctx.Err() != nil {
		result.NeedRestart = slices.DeleteFunc(result.NeedRestart, func(key string) bool { return key == "site" || strings.HasPrefix(key, "uplink.") })
	}
	return result, err
}
