#!/bin/sh
# The data folder and its user stay, even after a purge: history and tokens cannot be made again.
set -e

if [ "$1" = purge ]; then
	rm -f /etc/siterelay/siterelay.toml /etc/siterelay/conf.d/devices.toml
	rmdir /etc/siterelay/conf.d /etc/siterelay 2>/dev/null || true
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
