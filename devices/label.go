package devices

// MaxLabelLength is the most characters in a device's name or group, whether the config or a report gives it.
const MaxLabelLength = 200
