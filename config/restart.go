package config

import "reflect"

// NeedRestart names the keys that differ between two configs and that a reload cannot apply.
func NeedRestart(running, next *Config) []string {
	return changedKeys(reflect.ValueOf(*running), reflect.ValueOf(*next), "")
}

func changedKeys(a, b reflect.Value, path string) []string {
	var keys []string
	for _, f := range fieldsOf(a.Type()) {
		before, after := a.FieldByIndex(f.index), b.FieldByIndex(f.index)
		switch {
		case f.reloadable:
		case f.shape == shapeList && before.Len() == 0 && after.Len() == 0: // DeepEqual tells nil from empty.
		case f.shape == shapeSection:
			keys = append(keys, changedKeys(before, after, f.name)...)
		case !reflect.DeepEqual(before.Interface(), after.Interface()):
			keys = append(keys, joinKey(path, f.name))
		}
	}
	return keys
}
