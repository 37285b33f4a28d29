#!/bin/sh
set -e

# dpkg says "remove" and rpm says 0. Anything else is an upgrade.
case "$1" in
remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl disable --now siterelay.service siterelay-agent.service || true
	fi
	;;
esac
