#!/bin/sh
# The config, the data folder and its user stay, even after a purge: devices, history and tokens cannot be made again.
set -e

if [ "$1" = purge ]; then
	config=/etc/siterelay/siterelay.toml sample=/etc/siterelay/.sample.sha256
	if [ -f $config ] && [ -f $sample ] && [ "$(sha256sum <$config)" = "$(cat $sample)" ]; then
		rm $config
	fi
	rm -f $sample
	rmdir /etc/siterelay/conf.d /etc/siterelay 2>/dev/null || true
	[ ! -d /etc/siterelay ] || echo "Your config is still in /etc/siterelay."
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
