// Package jsoncheck says what is wrong with the JSON of a report or a command, in words for whoever sent it.
// It parses nothing itself. Package json names only the first unknown key, and words its errors in Go's types.
package jsoncheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"siterelay/relay/internal/sanitize"
)

// ErrNotUTF8 is for text that package json would take, with its bad bytes replaced.
var ErrNotUTF8 = errors.New("the text is not UTF-8, as JSON must be")

// These bound a reply.
const (
	maxUnknownKeys = 16
	maxKeyBytes    = 64
)

// UnknownKeys lists the keys of a JSON object that no field takes in the struct that target points to.
func UnknownKeys(object []byte, target any) []string {
	var keys map[string]json.RawMessage
	if json.Unmarshal(object, &keys) != nil {
		return nil
	}
	for field := range reflect.TypeOf(target).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		maps.DeleteFunc(keys, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, name) })
	}
	unknown := slices.Sorted(maps.Keys(keys))
	unknown = unknown[:min(len(unknown), maxUnknownKeys)]
	for i, key := range unknown {
		unknown[i] = sanitize.Truncate(key, maxKeyBytes)
	}
	return unknown
}

// Explain rewords an error about a wrong type, which names Go's types. whole is what to call the outermost value.
func Explain(err error, whole string) error {
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if !isWrongType {
		return err
	}
	if wrong.Field == "" {
		return fmt.Errorf("%s must be a JSON object", whole)
	}
	return fmt.Errorf("%s: found %.40s where %s belongs", wrong.Field, wrong.Value, describe(wrong.Type.Kind()))
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
