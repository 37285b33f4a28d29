package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// The endings of a key whose value is kept somewhere else.
const (
	fileSuffix = "_file"
	envSuffix  = "_env"
)

const maxSecretBytes = 64 << 10

// resolve gives a value as text. If its key has one of those suffixes, the value names where the text is.
// The errors do not repeat that name, in case the secret itself was put there.
func (l *loader) resolve(suffix string, value any, at position) (string, error) {
	text, err := asText(value)
	switch {
	case err != nil:
		return "", err
	case suffix != "" && at.isRemote():
		return "", errNamesLocal
	case suffix == envSuffix:
		return l.readVariable(text)
	case suffix == fileSuffix:
		return l.readSecretFile(text, at)
	}
	return text, nil
}

func (l *loader) readVariable(name string) (string, error) {
	text := strings.TrimSpace(l.getenv(name))
	if text == "" {
		return "", errors.New("the variable is not set")
	}
	return text, nil
}

func (l *loader) readSecretFile(path string, at position) (string, error) {
	content, err := l.readNamed(at.relative(path), maxSecretBytes)
	if err != nil && !filepath.IsAbs(path) {
		return "", fmt.Errorf("%w (a relative path starts at %s)", err, at.relative("."))
	}
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(string(content))
	if text == "" {
		return "", errors.New("the file is empty")
	}
	return text, nil
}

// readOptions reads a driver's options, any of which may be given as KEY_file or KEY_env.
func (l *loader) readOptions(table map[string]any, at position) map[string]string {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name, suffix := splitSuffix(strings.ToLower(key))
		text, err := l.resolve(suffix, table[key], at)
		if err == nil && !isNumericOption(name) {
			err = l.checkLiteral(table[key], at.key(key))
		}
		if _, twice := values[name]; twice {
			err = fmt.Errorf("%s is set twice; keep one of them", name)
		}
		if err != nil {
			l.fail(at.key(key), "%v", err)
			l.suppress(at)
		}
		if suffix != "" {
			l.indirectOptions[at] = append(l.indirectOptions[at], name)
		}
		values[name] = text
	}
	return values
}

func splitSuffix(key string) (name, suffix string) {
	for _, suffix := range []string{fileSuffix, envSuffix} {
		if name, found := strings.CutSuffix(key, suffix); found {
			return name, suffix
		}
	}
	return key, ""
}

// isNumericOption reports whether a driver reads an option as a number, which may then be spelt 115_200.
func isNumericOption(name string) bool {
	return name == "baud" || name == "version" || name == "key_version"
}

// ResolveOptions reads each KEY_file and KEY_env among a driver's options, as a config file does.
func ResolveOptions(given map[string]string) (map[string]string, error) {
	table := map[string]any{}
	for name, value := range given {
		table[name] = value
	}
	l, _ := newLoader(Sources{})
	resolved := l.readOptions(table, position{source: "option"})
	return resolved, l.err()
}
