#!/bin/sh
set -e

# dpkg says "remove" and rpm says 0. Anything else is an upgrade.
case "$1" in
remove | 0)
	# A purge comes when the sample has gone, and must know whether the config is still only that.
	if [ "$1" = remove ] && [ -f /usr/share/siterelay/siterelay.toml ] && [ -d /etc/siterelay ]; then
		sha256sum </usr/share/siterelay/siterelay.toml >/etc/siterelay/.sample.sha256 || true
	fi
	if [ -d /run/systemd/system ]; then
		systemctl disable --now siterelay.service siterelay-agent.service || true
	fi
	;;
esac
