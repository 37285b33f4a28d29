package app

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"siterelay/config"
	"siterelay/relay"
	"siterelay/relay/broker"
	"siterelay/relay/hub"
	"siterelay/relay/join"
)

// maxWaitForStream is how long sites wait at the port for a hub that cannot read its stream. Joining needs none.
const maxWaitForStream = 3 * time.Second

// Hub shows many sites, from what their gateways send to NATS. That runs inside it, unless the config names a server.
type Hub struct{}

func (Hub) checkConfig(cfg *config.Config) error {
	if err := CheckHubTables(cfg); err != nil {
		return err
	}
	// Such a hub has lost its --nats, and would otherwise wait in silence for sites that report elsewhere.
	noLogin := config.NATSAccess{Stream: cfg.Hub.Stream}
	if cfg.Hub.NATS == "" && (cfg.Hub.NATSAccess != noLogin || cfg.Hub.Replicas > 1) {
		return errors.New("[hub] has a login or replicas, which are for an outside NATS server: name it with --nats or as hub.nats, or remove them")
	}
	if len(cfg.WebRTC.TURNServers) > 0 && cfg.WebRTC.TURNSecret == "" {
		return errors.New("webrtc.turn_servers needs webrtc.turn_secret, which is coturn's static-auth-secret")
	}
	return nil
}

// CheckHubTables refuses the tables that only a gateway's config may have.
func CheckHubTables(cfg *config.Config) error {
	if len(cfg.Devices) > 0 || cfg.Uplink.URL != "" {
		return errors.New("a hub has no [[device]] and no [uplink]: give it a config of its own")
	}
	if cfg.MQTT.URL != "" {
		return errors.New("a hub has no [mqtt], since a broker could not mark its sites offline when it dies: set it in each site's config")
	}
	return nil
}

func (Hub) open(a *App, options relay.Options) (roleParts, error) {
	mirror, err := relay.OpenMirror(options)
	if err != nil {
		return roleParts{}, err
	}
	cfg := a.startConfig
	parts := roleParts{relay: mirror.Relay}
	hubOptions := hub.Options{
		Mirror:      mirror,
		Tokens:      a.tokens,
		Access:      natsAccess(cfg.Hub.NATS, cfg.Hub.NATSAccess),
		Log:         a.log,
		Replicas:    cfg.Hub.Replicas,
		MaxAge:      cfg.Hub.MaxAge,
		SiteSilence: cfg.Hub.SiteSilence,
		MaxDevices:  cfg.Status.MaxDevices,
		ICE: hub.ICE{
			STUN:   cfg.WebRTC.STUNServers,
			TURN:   cfg.WebRTC.TURNServers,
			Secret: string(cfg.WebRTC.TURNSecret),
			TTL:    cfg.WebRTC.TURNTTL,
		},
	}
	if cfg.Hub.NATS == "" {
		parts.broker, err = openBroker(a, mirror.Relay)
		if err != nil {
			mirror.Close()
			return roleParts{}, err
		}
		hubOptions.Access = parts.broker.Access()
		hubOptions.Roster = roster{parts.broker}
		hubOptions.Slowed = parts.broker.Slowed
	}
	parts.hub = hub.New(hubOptions)
	if err := parts.hub.OpenConfigs(); err != nil {
		mirror.Close()
		return roleParts{}, err
	}
	parts.runNATS = parts.runHub
	return parts, nil
}

func openBroker(a *App, state *relay.Relay) (*broker.Broker, error) {
	cfg := a.startConfig
	inside, err := broker.Open(broker.Options{
		Dir:     cfg.DataDir,
		Listen:  cfg.Hub.SitesListen,
		Address: addressForSites(cfg),
		Stream:  cfg.Hub.Stream,
		Log:     a.log,
	})
	if err != nil {
		return nil, err
	}
	a.onClose(inside.Close)
	if inside.Damage() != nil {
		state.SetNotice(relay.Notice{
			Code:    "roster",
			Message: "The hub cannot use its list of sites, " + broker.RosterName + ", so no site can connect. Its log says what to do.",
		})
	}
	return inside, nil
}

// addressForSites is empty if the config does not say, which leaves it to the machine's own addresses.
func addressForSites(cfg *config.Config) string {
	public, err := url.Parse(cfg.PublicURL)
	if cfg.Hub.Address != "" || err != nil {
		return cfg.Hub.Address
	}
	// A link that works only on this machine is of no use to a shop.
	host := public.Hostname()
	ip, _ := netip.ParseAddr(host)
	_, err = join.ParseAddresses(host, broker.DefaultPort)
	if err != nil || ip.IsLoopback() || strings.EqualFold(host, "localhost") {
		return ""
	}
	return host
}

// runHub lets sites in once the hub has found its place in the stream. In a new stream it would pass over what came before.
func (p roleParts) runHub(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { p.hub.Run(ctx) })
	if p.broker == nil {
		return
	}
	select {
	case <-p.hub.StreamOpened():
	case <-time.After(maxWaitForStream):
	case <-ctx.Done():
	}
	p.broker.Run(ctx)
}
