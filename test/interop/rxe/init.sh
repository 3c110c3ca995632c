#!/busybox sh
# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# The guest's first process. Its root is the host's, with changes kept in memory, so it runs the
# host's programs. A failure here panics the kernel, which ends QEMU.
set -eu

/busybox mkdir -p /bin /lower /changes /guest
/busybox --install -s /bin
for module in /modules/*; do
	insmod "$module"
done

ninep=trans=virtio,version=9p2000.L,msize=262144
mount -t 9p -o "$ninep,ro,cache=loose" root /lower
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/lower,upperdir=/changes/upper,workdir=/changes/work guest /guest

mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t devtmpfs devtmpfs /guest/dev
mount -t tmpfs run /guest/run
mkdir /guest/run/shared
mount -t 9p -o "$ninep" shared /guest/run/shared
cp /busybox /agent /guest/run
exec switch_root /guest /run/busybox sh /run/agent
