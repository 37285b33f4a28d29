// Package backup writes a whole gateway to one encrypted file, brings it back, and does the first on a schedule.
//
// A backup is a tar file inside an age file. Start with Bundle in this file, which is all of it but the database.
// gather.go makes a Bundle, and write.go and read.go are the format. plan.go fits a backup to another machine's paths,
// present.go judges what is there already, and restore.go puts it there. schedule.go runs in the gateway.
package backup

import (
	"path"
	"slices"
	"strings"
	"time"

	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc/certificate"
)

// format changes when an older version could not restore a backup rightly.
const format = 1

// The limits on all but the database. They are well above what a gateway with 10,000 devices has.
const (
	maxFileBytes   = 32 << 20
	maxBundleBytes = 128 << 20
	maxFiles       = 100_000
)

// The entries of a backup, in their order. Those in outside/ were in neither folder, or in variables.
const (
	manifestEntry = "manifest.json"
	configPrefix  = "config/"
	dataPrefix    = "data/"
	outsidePrefix = "outside/"
	databaseEntry = dataPrefix + relay.DatabaseName
)

// Bundle is a gateway without its database. It holds every secret in the clear.
type Bundle struct {
	Manifest Manifest
	// Files is by the entry's name.
	Files map[string][]byte
}

// Manifest says what a backup's files were to the gateway. Its paths are the old machine's, and are never written to.
type Manifest struct {
	Format  int       `json:"format"`
	Site    string    `json:"site"`
	Version string    `json:"version"`
	Created time.Time `json:"created"`

	ConfigFile string `json:"config_file"`
	DataDir    string `json:"data_dir"`
	// DataInConfig is the data folder's path from the config folder, if it was inside that.
	DataInConfig string `json:"data_in_config,omitempty"`
	// User owned the data folder.
	User string `json:"user,omitempty"`
	// Zone describes the machine's time zone, unless the config names one.
	Zone string `json:"zone,omitempty"`
	// Variables names those that were set, that are no settings, and that change how the gateway reaches others.
	Variables []string `json:"variables,omitempty"`

	// Documents names the entries that are config files, the main one first.
	Documents []string `json:"documents"`
	// Pinned lists the settings that were in no file. The last of the Documents was written to hold them.
	Pinned []string `json:"pinned,omitempty"`
	Named  []Named  `json:"named,omitempty"`

	// Missing says what the gateway needs and the backup lacks, and LeftOut what else in its data folder was not taken.
	Missing []string `json:"missing,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
}

// Named is a file or a variable that a config file names.
type Named struct {
	Naming
	// Path is where the file was.
	Path  string `json:"path,omitempty"`
	Entry string `json:"entry"`
}

// Naming is how a config file names something.
type Naming struct {
	Document   string `json:"document"`
	Written    string `json:"written"`
	IsVariable bool   `json:"is_variable,omitempty"`
}

// The names that a restore uses in the config and data folders.
const (
	stagingName = ".restoring"
	markerName  = "restore-unfinished"
	keptPrefix  = "before-restore-"
)

// isState is false for what, in a data folder, belongs to one run or one machine, or is a copy of something else.
// All else is taken, so that a file which a later version adds is not forgotten.
func isState(name string) bool {
	// A person's or a device's name may end like any of the patterns.
	if isRevocation(name) || matchesAny(name, "moved-*", "zvt-stop-*") {
		return !matchesAny(name, "*.partial-siterelay-*")
	}
	return name != streamFolder && !isRestoreName(name) && !matchesAny(path.Base(name),
		"*.db", "*.db-*", "*.db.*", "*.age", "*.sock", "*.lock", ".siterelay-*", "siterelay.probe",
		"*.partial-*", "*.corrupt-*", "*.staged", "*.log", "*.log.1", "lost+found", "demo.toml")
}

func isRestoreName(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return matchesAny(first, stagingName, markerName, keptPrefix+"*")
}

// changesTheGateway is true of a data file that must not stay beside a restored gateway that did not have it.
func changesTheGateway(name string) bool {
	return isRevocation(name) || matchesAny(name, relay.DatabaseName, relay.DatabaseName+"-*", tokens.FileName,
		certificate.SelfSignedName, "managed.toml", "typing", "moved-*", stateName,
		"joined.json", "hub-config.json", "hub-sync.json", "not-restored.json", "roster.json", "site-configs.json")
}

// isRevocation is true of a data file that stands for a revocation which the tokens' file could not take.
func isRevocation(name string) bool { return matchesAny(name, "tokens.revoked*") }

// isRenewed is true of a data file that the gateway replaces with one that ends the old, so that the newest must stay.
func isRenewed(name string) bool { return matchesAny(name, "oauth-*.json") }

// matchesAny overlooks letter case, as some file systems do.
func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(name)) // The patterns are valid.
		return matched
	})
}
