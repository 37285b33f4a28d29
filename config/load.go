package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"

	"siterelay/config/internal/files"
	"siterelay/relay/lazy"
	"siterelay/relay/platform"
)

// DefaultFile is read, if it exists, when nothing names another file.
func DefaultFile() string {
	return filepath.Join(cmp.Or(platform.DefaultFolder(), "/etc/siterelay"), "siterelay.toml")
}

// Sources says where settings come from. A flag beats a variable, which beats a file.
type Sources struct {
	// File is the main file. Empty means SITERELAY_CONFIG, or else DefaultFile.
	File string
	// Flags holds values by dotted key, such as "listen" or "hub.nats". An empty one is not set.
	Flags map[string]string
	// Env looks up a variable. Nil means os.LookupEnv.
	Env func(string) (string, bool)
	// Edits holds documents in memory, by path. They are read in place of those files, which need not exist yet,
	// so that a change can be validated before anything is written.
	Edits map[string]string
	// FilesOnly leaves the data folder's layers out. It is for a config that is not that of the data folder's gateway.
	FilesOnly bool
	// ManagedDir, if set, is where those layers are, whatever data_dir says.
	ManagedDir string

	// held, if set, is taken in place of the hand-written files.
	held *heldFiles
	// hub, if set, is taken in place of the hub's stored files.
	hub *hubSource
}

// MainFile gives the main file's path, whether or not it exists.
func (s Sources) MainFile() string { return cmp.Or(s.namedFile(), DefaultFile()) }

// namedFile is empty unless a flag or a variable names the main file.
func (s Sources) namedFile() string { return cmp.Or(s.File, s.getenv("SITERELAY_CONFIG")) }

func (s Sources) getenv(name string) string {
	if s.Env == nil {
		return os.Getenv(name)
	}
	value, _ := s.Env(name)
	return value
}

// Load reads and checks every setting. Its error lists all mistakes, one a line, and holds no secret. ProblemsOf takes it apart.
func Load(src Sources) (*Config, error) {
	l, c := newLoader(src)
	l.bindAndCheck(c)
	for round := 0; len(l.errors) > 0 && c.canOmitMore(); round++ {
		omitted := l.nextOmissions(c, round)
		l, c = newLoader(src)
		l.omitted = omitted
		l.bindAndCheck(c)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	l.warnOfUnknownVariables()
	l.warnOfUnusedKeys(c)
	l.warnOfUnmetNeeds(c)
	l.warnOfNeedsOnAHub(c)
	l.warnOfUnusedChecks(c)
	l.warnOfUnusedMQTT(c)
	for _, warning := range l.warnings {
		c.warnings = append(c.warnings, warning.export())
	}
	c.sources = src
	c.sources.Edits = nil
	c.sources.held = nil
	c.sources.hub = nil
	c.held = l.read
	return c, nil
}

func (l *loader) bindAndCheck(c *Config) {
	documents := l.readDocuments()
	if len(l.errors) > 0 {
		return // With a file unread, whatever refers to it would look wrong too.
	}
	for _, doc := range documents {
		c.Files = append(c.Files, doc.path)
		l.bindDocument(c, doc)
	}
	l.override(reflect.ValueOf(c).Elem(), "")
	l.checkFlagsUsed()
	l.bindJoined(c)
	if !l.sources.FilesOnly {
		l.bindRemoteLayers(c, documents)
	}
	c.complete()
	l.check(c)
}

// Checker checks many small texts, and works out the config's keys only once. Its zero value is ready.
type Checker struct{ schema schema }

// Check gives the mistakes that a file would have if it were the whole config, with no variable overriding it.
func (k *Checker) Check(path, text string) error {
	l, c := k.newLoader()
	for _, doc := range l.parse([]files.File{{Path: path, Text: []byte(text)}}) {
		l.bindDocument(c, doc)
	}
	c.complete()
	l.check(c)
	return l.err()
}

func (k *Checker) newLoader() (*loader, *Config) {
	if k.schema == nil {
		k.schema = schema{}
	}
	return newLoaderWith(Sources{}, k.schema)
}

// Texts gives the text in force of each file of a config, by its path. A file that cannot be read is left out.
func Texts(main string) map[string]string {
	texts := map[string]string{}
	for _, file := range files.Read(files.Options{Main: main}).Files {
		texts[file.Path] = string(file.Text)
	}
	return texts
}

// loader is the state of one load.
type loader struct {
	sources Sources
	// read has each hand-written file that was read, and each file that one of them names.
	read heldFiles
	schema
	problems
	// setAt says where each single key was last set.
	setAt map[string]position
	// entryAt says where each [[table]] stands, by its name and in the order of the Config's slice.
	entryAt map[string][]position
	// indirectOptions names the options that came from KEY_file or KEY_env, by the position of their table.
	indirectOptions map[position][]string
	// ownValue has the keys that a [[table]] sets, and would otherwise inherit.
	ownValue map[position]bool
	// variablesRead has the variables that were looked up. Any other SITERELAY_* sets nothing.
	variablesRead map[string]bool
	// neededLines, if set, matches the only lines that must be valid TOML.
	neededLines *lazy.Pattern
	// omitted has the hub's entries to leave out, each with its reason. The zero EntryID stands for all.
	omitted map[EntryID]string
	// hubFindByMAC is nil unless the hub's files set the top-level key.
	hubFindByMAC *bool
	// isPartial is set while some of a config's files are checked without the others.
	isPartial bool
}

// newLoader also gives a Config that holds the defaults.
func newLoader(src Sources) (*loader, *Config) { return newLoaderWith(src, schema{}) }

func newLoaderWith(src Sources, known schema) (*loader, *Config) {
	l := &loader{
		sources:         src,
		schema:          known,
		problems:        problems{failed: map[position]bool{}},
		setAt:           map[string]position{},
		entryAt:         map[string][]position{},
		indirectOptions: map[position][]string{},
		ownValue:        map[position]bool{},
		variablesRead:   map[string]bool{},
	}
	c := &Config{Site: siteFromHost(), DataDir: defaultDataDir(src)}
	l.setDefaults(reflect.ValueOf(c).Elem())
	return l, c
}

func (l *loader) getenv(name string) string {
	l.variablesRead[name] = true
	return l.sources.getenv(name)
}
