#!/bin/sh
# Runs after an install or an upgrade. It never overwrites a config, so an upgrade asks no question.
set -e

getent group siterelay >/dev/null || groupadd --system siterelay
getent passwd siterelay >/dev/null ||
	useradd --system --gid siterelay --home-dir /var/lib/siterelay --no-create-home --shell /usr/sbin/nologin siterelay

[ -d /var/lib/siterelay ] || install -d -m 700 /var/lib/siterelay
# Root may have run siterelay before there was a user for it.
[ "$(stat -L -c %u /var/lib/siterelay)" != 0 ] ||
	find -H /var/lib/siterelay -user root -exec chown -h siterelay:siterelay {} +

for folder in /etc/siterelay /etc/siterelay/conf.d; do
	[ -d "$folder" ] || install -d -m 755 "$folder"
done
for sample in /usr/share/siterelay/siterelay.toml /usr/local/share/siterelay/siterelay.toml; do
	if [ -f "$sample" ] && [ ! -e /etc/siterelay/siterelay.toml ]; then
		install -m 640 -g siterelay "$sample" /etc/siterelay/siterelay.toml
		echo "To set up a gateway, run: sudo siterelay init"
	fi
done

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# A restart into a config that this version refuses would end the watch.
	if systemctl --quiet is-active siterelay.service siterelay-agent.service && ! siterelay config check >/dev/null; then
		echo "The old siterelay still runs. Once the config is right, run: systemctl try-restart siterelay siterelay-agent" >&2
	else
		systemctl try-restart siterelay.service siterelay-agent.service ||
			echo "siterelay did not restart. To see why, run: journalctl -u siterelay" >&2
	fi
fi
