# SPDX-License-Identifier: BSD-3-Clause
"""The udp link takes Soft-RoCE's packets in order, whichever IPv4 IDs Linux gives them."""

from harness.needs import need_program
from harness.process import finish_both
from rxe.guest import DEVICE, HOST_ADDRESS, IPV4_GID_INDEX

PINGPONG_PORT = 18515


def test_stream_with_silences_loses_nothing_on_its_way_through_the_ranges(guest, user_in):
    """UC resends nothing, so one packet that is dropped or overtaken would end the game."""
    command = [need_program("ibv_uc_pingpong", "ibverbs-utils"), "-c", "-n", 160, "-s", 1 << 16,
               "-m", 1024]
    ours = user_in(guest.namespace).serve(*command, "-g", 0, port=PINGPONG_PORT, limit_s=120,
                                          device=f"udp,addr={HOST_ADDRESS}")
    # Linux's IDs jump after each silence.
    pausing = ('"$@" & p=$!; for s in 0.1 1 4; do sleep 0.5; kill -STOP $p; sleep $s; '
               'kill -CONT $p; done; wait $p')
    theirs = guest.start("sh", "-c", pausing, "sh", *command, "-e", "-d", DEVICE, "-g",
                         IPV4_GID_INDEX, HOST_ADDRESS, limit_s=120)
    finish_both(ours, theirs)
    assert ours.counters["rx_frames"] == 160 * 64
    assert not [name for name in ours.counters if name.startswith("drop_")]
