# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2154
# This machine's tarball, for a plain user of a Debian 13 that has the stock programs and no DPDK.
need_root
install_missing ibverbs-utils
require "the tarball builds" app/packaging/build-tarball
require "a minimal Debian 13" debian_root tarball trixie ibverbs-utils perftest rdmacm-utils

# DPDK would load no plugin from below /tmp, and LD_PRELOAD cannot hold a space.
folder='/tmp/my job'

as_user() {
	in_root setpriv --reuid 65534 --regid 65534 --clear-groups env PATH="$folder/bin:/usr/bin" "$@"
}

unpack() {
	in_root rm -rf "$folder" && as_user mkdir "$folder" &&
		as_user tar -xzf - -C "$folder" --strip-components 1 < <(cat build-tarball/uroce-*.tar.gz)
}

# says TEXT COMMAND...
says() {
	local output

	output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]] && return
	printf '%s\n' "$output"
	return 1
}

# stock_pair TEXT COMMAND
stock_pair() {
	as_user test/platforms.d/pair 18515 "$1" "uroce run -- $2" "uroce run -- $2 127.0.0.1"
}

# Whatever the loader takes from the tarball has a name that no program asks for.
program_keeps_its_libraries() {
	local loaded

	loaded=$(as_user LD_DEBUG=libs uroce run -- ibv_devinfo 2>&1 | grep "calling init: $folder") &&
		[[ $loaded == */bundled/uroce-libnuma.* ]] && ! grep -Ev '/(lib)?uroce[^/]*$' <<<"$loaded"
}

# On this machine, which has the very plugins that the tarball's DPDK would look for.
opens_af_packet_without_plugins() {
	local log

	# shellcheck disable=SC2016
	log=$(LD_DEBUG=libs unshare --net bash -ec 'ip link add near up type veth peer far
		ip link set far up
		"$0" run -d af_packet,iface=near,addr=192.0.2.1/24 -- ibv_devinfo' "$root$folder/bin/uroce" 2>&1) &&
		[[ $log == *hca_id:*uroce0* ]] && ! grep 'calling init: .*/librte_' <<<"$log"
}

require "it unpacks" unpack
check ibv_devinfo says PORT_ACTIVE as_user uroce run -- ibv_devinfo -v
for kind in rc uc ud srq; do
	check "ibv_${kind}_pingpong" stock_pair '100 iters in' "ibv_${kind}_pingpong -g 0 -c -e -n 100"
done
check rping as_user test/platforms.d/pair 4791 'rdma-ping-9:' \
	'uroce run -- rping -s -V -C 10' 'uroce run -- rping -c -a 127.0.0.1 -V -v -C 10'
for program in ib_write_bw ib_read_bw ib_send_lat; do
	check "$program" stock_pair '#bytes' "$program -n 50"
done
check "a verified pair on memif" quietly as_user uroce-perftest write_bw --pair --verify -n 100
check "uroce-nvmf starts" quietly as_user uroce-nvmf --version
check "the program keeps its own libraries" program_keeps_its_libraries
check "af_packet opens, and ignores the system's DPDK" opens_af_packet_without_plugins
check "the licences are there" quietly ls \
	"$root$folder"/share/doc/uroce/bundled/{dpdk_*,numactl_*,common-licenses/LGPL-2.1}
