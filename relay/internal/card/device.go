package card

import (
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// MaskReading masks all the text of a reading. It changes none of the maps and slices that it was given.
func MaskReading(r devices.Reading) devices.Reading {
	r.Reasons, r.Detail = dropReasons(r.Reasons), Mask(r.Detail)
	r.Info, r.Levels = maskMap(r.Info, Mask), maskMap(r.Levels, func(level int) int { return level })
	return r
}

// MaskDevice masks all the text that came from a device or its sender.
func MaskDevice(d event.Device) event.Device {
	r := MaskReading(devices.Reading{Reasons: d.Reasons, Detail: d.Detail, Info: d.Info, Levels: d.Levels})
	d.Reasons, d.Detail, d.Info, d.Levels = r.Reasons, r.Detail, r.Info, r.Levels
	d.Name, d.Group = Mask(d.Name), Mask(d.Group)
	return d
}

// dropReasons leaves out those that hold a number, since a masked one would be no keyword.
func dropReasons(reasons []string) []string {
	if !slices.ContainsFunc(reasons, Holds) {
		return reasons
	}
	return slices.DeleteFunc(slices.Clone(reasons), Holds)
}

func maskMap[V comparable](m map[string]V, mask func(V) V) map[string]V {
	clean := true
	for key, value := range m {
		clean = clean && !Holds(key) && mask(value) == value
	}
	if clean {
		return m
	}
	masked := make(map[string]V, len(m))
	for key, value := range m {
		masked[Mask(key)] = mask(value)
	}
	return masked
}
