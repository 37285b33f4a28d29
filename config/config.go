// Package config turns flags, SITERELAY_* variables and TOML files into one validated value.
//
// Start with Config in this file, whose tags describe every key, and then with Load. Load parses the files
// (document.go), copies them into a Config by those tags (bind.go), lays variables and flags over them (override.go),
// adds the layers of the hub and the dashboard (remote.go), and checks the rules between keys (check.go).
// Package edit changes the files.
package config

import (
	"log/slog"
	"time"

	"siterelay/devices"
)

// The tags below are the whole description of a key:
//
//	key       its name, then any of: required, path (relative to its file), reload (a reload applies it),
//	          limit (leaving the key out means no limit, so an empty value is refused),
//	          commas (a list whose items may also be one text with commas),
//	          inherits (left out of a [[table]], it takes the top level's value)
//	default   its default, as it would be typed
//	min, max  its bounds
//	oneof     the words that it takes, in any letter case
//	format    the rule in formats.go that checks and tidies its text

// Config is every setting of a gateway or hub, with defaults filled in.
type Config struct {
	// Files lists the hand-written files that were read, the main one first. It is empty when there is none.
	Files    []string
	warnings []Problem
	sources  Sources
	// held is what was read of those files, and managed what was read of the managed one.
	held    heldFiles
	managed managedLayer
	hub     hubState
	// RemoteHeartbeat says whether a layer in the data folder sets HeartbeatURL.
	RemoteHeartbeat bool
	joined          joinedLayer

	Site              string        `key:"site" format:"site"`
	DataDir           string        `key:"data_dir,path"`
	Listen            string        `key:"listen" default:"127.0.0.1:7480" format:"listen"`
	ICEListen         string        `key:"ice_listen" default:":7481" format:"listen"`
	PublicURL         string        `key:"public_url" format:"base_url"`
	AllowedOrigins    []string      `key:"allowed_origins" format:"origin"`
	LogLevel          string        `key:"log_level,reload" default:"info" oneof:"debug info warn error"`
	LogFormat         string        `key:"log_format" default:"text" oneof:"text json"`
	HeartbeatURL      Secret        `key:"heartbeat_url,reload" format:"http_url"`
	HeartbeatInterval time.Duration `key:"heartbeat_interval,reload" default:"1m" min:"1s" max:"24h"`
	// Manage lets admins change the managed layer over HTTP.
	Manage bool `key:"manage,reload" default:"false"`
	// FindByMAC is for the devices that do not set their own.
	FindByMAC bool `key:"find_by_mac,reload" default:"false"`

	TLS    TLS    `key:"tls"`
	WebRTC WebRTC `key:"webrtc"`
	Status Status `key:"status"`
	Typing Typing `key:"typing,reload"`
	Limits Limits `key:"limits"`
	Uplink Uplink `key:"uplink"`
	Hub    Hub    `key:"hub"`
	MQTT   MQTT   `key:"mqtt,reload"`
	Backup Backup `key:"backup,reload"`
	OIDC   OIDC   `key:"oidc,reload"`

	Hours Hours `key:"hours,reload"`
	// Needs is the whole site's. It is nil for the default.
	Needs    Needs     `key:"needs,reload"`
	Groups   []Group   `key:"group,reload"`
	Devices  []Device  `key:"device,reload"`
	Tokens   []Token   `key:"token,reload"`
	Webhooks []Webhook `key:"webhook,reload"`
	Alerts   []Alert   `key:"alert,reload"`
}

// Level is LogLevel for log/slog.
func (c *Config) Level() slog.Level {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // Load admits only names that slog knows.
	return level
}

// TLS is for a listener that is not loopback. With no files, the gateway signs its own certificate.
type TLS struct {
	CertFile  string `key:"cert_file,path"`
	KeyFile   string `key:"key_file,path"`
	PlainHTTP bool   `key:"plain_http"`
}

// WebRTC tunes the path to dashboards.
type WebRTC struct {
	// Advertise holds IP or IP:port.
	Advertise   []string      `key:"advertise" format:"advertise"`
	RTOMax      time.Duration `key:"rto_max" default:"300ms" min:"50ms" max:"1m"`
	MinCwnd     int           `key:"min_cwnd" default:"32000" min:"0" max:"10000000"`
	FollowUps   bool          `key:"follow_ups" default:"true"`
	STUNServers []string      `key:"stun_servers" format:"stun"`
	TURNServers []string      `key:"turn_servers" format:"turn"`
	TURNSecret  Secret        `key:"turn_secret"`
	TURNTTL     time.Duration `key:"turn_ttl" default:"1h" min:"1m" max:"168h"`
}

// Status bounds the event log and its followers.
type Status struct {
	KeepEvents   int           `key:"keep_events" default:"500000" min:"1"`
	KeepFor      time.Duration `key:"keep_for" default:"90d" min:"1ms"`
	MaxLag       int           `key:"max_lag" default:"10000" min:"1"`
	StallTimeout time.Duration `key:"stall_timeout" default:"30s" min:"1ms"`
	DedupeWindow time.Duration `key:"dedupe_window" default:"10m" min:"1ms"`
	MaxDevices   int           `key:"max_devices" default:"10000" min:"1"`
	// MaxSize covers the database and its WAL.
	MaxSize Size `key:"max_size" default:"1GB" min:"1MB"`
}

// Typing is for the hints that show who is writing a note.
type Typing struct {
	Enabled    bool          `key:"enabled" default:"true"`
	Lease      time.Duration `key:"lease" default:"3s" min:"1ms" max:"10m"`
	SampleRate float64       `key:"sample_rate" default:"1" min:"0" max:"1"`
}

// Limits bounds what clients may take.
type Limits struct {
	Peers             int `key:"peers" default:"1000" min:"1"`
	PeersPerToken     int `key:"peers_per_token" default:"200" min:"1"`
	Handshakes        int `key:"handshakes" default:"500" min:"1"`
	MessagesPerSecond int `key:"messages_per_second" default:"500" min:"1"`
	ReportsPerSecond  int `key:"reports_per_second" default:"200000" min:"1"`
}

// NATSAccess is what an uplink and a hub both need to use a NATS server.
type NATSAccess struct {
	CredentialsFile string `key:"credentials_file,path"`
	CAFile          string `key:"ca_file,path"`
	CertFile        string `key:"cert_file,path"`
	KeyFile         string `key:"key_file,path"`
	User            string `key:"user"`
	Password        Secret `key:"password"`
	Stream          string `key:"stream" default:"SITERELAY" format:"stream"`
}

// Uplink sends a gateway's events to a hub. An empty URL means none.
type Uplink struct {
	// URL is one server, or several with commas between.
	URL     string `key:"url" format:"nats_url"`
	MaxRole string `key:"max_role" default:"viewer" oneof:"viewer operator admin"`
	// Manage lets the hub send config, and keep a copy of the site's.
	Manage bool `key:"manage" default:"false"`
	NATSAccess
	// Pin is the fingerprint of the hub's own authority. Only a join sets it.
	Pin string
}

// Hub is read only by the hub command.
type Hub struct {
	// NATS names an outside server. With none, one runs inside the hub, and SitesListen and Address are for that.
	NATS        string `key:"nats" format:"nats_url"`
	SitesListen string `key:"sites_listen" format:"listen"`
	Address     string `key:"address" format:"hub_address"`
	NATSAccess
	Replicas    int           `key:"replicas" default:"1" min:"1" max:"5"`
	SiteSilence time.Duration `key:"site_silence" default:"15s" min:"100ms"`
	MaxAge      time.Duration `key:"max_age" default:"7d" min:"1s"`
}

// Device is one configured device.
type Device struct {
	// File is the file that declares it. One from the hub is like "hub/tills.toml".
	File string

	ID   string `key:"id,required" format:"device_id"`
	URL  string `key:"url,required"`
	Name string `key:"name" format:"label"`
	// Kind and Interval default to the driver's. Both stay empty for a pushed device, which names its own kind.
	Kind     devices.Kind  `key:"kind" oneof:"terminal printer scanner other"`
	Group    string        `key:"group" format:"label"`
	Interval time.Duration `key:"interval" min:"10ms" max:"24h"`
	// Timeout bounds one probe. Zero leaves it to the poller.
	Timeout  time.Duration `key:"timeout" min:"10ms" max:"5m"`
	Failures int           `key:"failures" default:"3" min:"1" max:"100"`
	// Silence is for pushed devices. Zero means that one may be silent for ever.
	Silence   time.Duration `key:"silence" min:"10ms"`
	DependsOn string        `key:"depends_on"`
	// MAC is in lower case, with colons.
	MAC string `key:"mac" format:"mac"`
	// FindByMAC allows a search of the subnet for the MAC when it has left its address.
	FindByMAC bool `key:"find_by_mac,inherits"`
	// Model, Serial and Fields are for people to read. They change nothing about how the device is probed.
	Model  string `key:"model" format:"label"`
	Serial string `key:"serial" format:"label"`
	Fields Fields `key:"fields"`
	// Options holds the driver's settings, with KEY_file and KEY_env already read. Some are secret.
	Options map[string]string `key:"options"`
	// indirectOptions names the options that came from KEY_file or KEY_env, and so are not shown.
	indirectOptions []string
}

// Pushed reports whether the device sends its own reports, and so has no driver.
func (d Device) Pushed() bool { return d.URL == "push:" }

// Group gives the devices that name it opening hours or needs of their own.
type Group struct {
	Name  string `key:"name,required" format:"label"`
	Hours Hours  `key:"hours"`
	// Needs is nil for the default.
	Needs Needs `key:"needs"`
}

// Token is a token that the admin declares by its hash.
type Token struct {
	// File is the file that declares it.
	File string

	Name string `key:"name,required" format:"label"`
	Role string `key:"role,required" oneof:"viewer operator admin device"`
	// Hash is "sha256:" and 64 hex digits in lower case.
	Hash string `key:"hash,required" format:"hash"`
	// Devices is a glob of the ids that it may report. Empty means all.
	Devices string `key:"devices,limit" format:"glob"`
	// Sites holds globs of the sites that it is for. Empty means all.
	Sites []string `key:"sites,limit" format:"glob"`
	// Groups holds globs of the groups whose devices it sees. Empty means all.
	Groups []string `key:"groups,limit" format:"glob"`
	// Expires is zero for never.
	Expires time.Time `key:"expires"`
}

// Size is a number of bytes.
type Size int64
