# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Debian systems in folders, for test/platforms. All of this needs root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/uroce

debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep .
}

# bootstrap RELEASE FOLDER: the folder appears complete or not at all.
bootstrap() {
	local mirror

	mirror=$(debian_mirror || { quietly apt-get update; debian_mirror; }) ||
		die "apt's sources name no mirror of Debian"
	rm -rf --one-file-system "$2.new"
	quietly unshare --mount debootstrap --variant=minbase "$1" "$2.new" "$mirror" || return
	rm -f "$2.new"/var/cache/apt/archives/*.deb
	echo force-unsafe-io >"$2.new/etc/dpkg/dpkg.cfg.d/no-sync"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$2.new/usr/sbin/policy-rc.d"
	mv "$2.new" "$2"
}

# debian_root NAME RELEASE [PACKAGE[:ARCHITECTURE]...]: makes or reuses the root NAME, and sets `root`
# to its folder. /src there has this checkout's files. Others wait for it until this shell ends.
debian_root() {
	local base=$cache/roots/$2.base lock

	root=$cache/roots/$1
	mkdir -p "$cache/roots"
	exec {lock}>"$root.lock"
	flock "$lock"
	if [[ ! -d $root ]]; then
		(flock 9 && { [[ -d $base ]] || bootstrap "$2" "$base"; }) 9>"$base.lock" || return
		rm -rf --one-file-system "$root.new"
		cp -a "$base" "$root.new" && mv "$root.new" "$root" || return
	fi
	cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc"
	apt-config dump | sed -En '/^Acquire::(https?::|Check-)/p' >"$root/etc/apt/apt.conf.d/99host"
	# By content, so that ninja sees just the files that changed, whichever checkout came before.
	rsync --recursive --links --perms --checksum --delete --exclude .git \
		--exclude-from .gitignore ./ "$root/src" || return
	install_in_root "${@:3}"
}

# install_in_root [PACKAGE[:ARCHITECTURE]...]
install_in_root() {
	local package

	for package; do
		[[ $package != *:* ]] || grep -qsx "${package#*:}" "$root/var/lib/dpkg/arch" ||
			in_root dpkg --add-architecture "${package#*:}" || return
	done
	online_in_root bash -c '. test/tools/common.sh && install_missing "$@"' "$0" "$@"
}

# online_in_root COMMAND...: runs it in /src of `root`, and ends whatever it leaves running.
online_in_root() {
	enter_root "" "$@"
}

# in_root COMMAND...: the same, with loopback as its only network.
in_root() {
	enter_root --net "$@"
}

# The tests make namespaces of their own, which chroot would hinder.
enter_root() {
	# shellcheck disable=SC2016
	env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
		LANG=C.UTF-8 CI="${CI:-}" unshare ${1:+"$1"} --mount --pid --fork --kill-child bash -ec '
		[[ -z $2 ]] || ip link set lo up
		mount --bind "$1" "$1"
		cd "$1"
		mount -t proc proc proc
		mount --rbind /dev dev
		mount --rbind /sys sys
		mount -t tmpfs -o mode=755 tmpfs run
		pivot_root . mnt
		hash -r
		umount --lazy /mnt
		cd /src
		# Not by exec: this shell is process 1, and reaps orphans.
		"${@:3}" || exit' "$0" "$root" "$@"
}
