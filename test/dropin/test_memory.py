# SPDX-License-Identifier: BSD-3-Clause
"""Registered memory that changes or goes away while peers use it."""

import pytest

from harness.links import memif_spec
from harness.user import NO_LOG


@pytest.mark.parametrize("beside", ["nothing", "docker", "ucx", "libfabric"])
def test_memory_that_goes_away_harms_nobody(network, user_in, stage, beside):
    user = user_in(network.pair()[0])
    program = user.run(stage.add("test/dropin/verbs_memory"),
                       *([beside] if beside in ("ucx", "libfabric") else []),
                       wrapper=[stage.add("test/dropin/confine"), beside] * (beside == "docker"))
    assert "PASSED" in program.stderr
    assert "is for memory that has been unmapped, freed or replaced" in program.stderr


def test_library_that_reads_dlerror_before_we_start_keeps_a_sound_heap(host, user):
    (user.home / "early.c").write_text(
        "#include <dlfcn.h>\n#include <stdio.h>\n__attribute__((constructor)) void early(void)"
        '{ dlopen("absent.so", RTLD_NOW); puts(dlerror()); }')
    host.run("gcc", "-shared", "-fPIC", user.home / "early.c", "-o", user.home / "early.so")
    program = user.run("sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:libtcmalloc_minimal_debug.so.4:'
                                   './early.so" ibv_devices')
    assert program.stdout.startswith("absent.so: ") and "uroce0" in program.stdout


def test_another_allocator_loses_no_region(user, stage):
    assert "PASSED" in user.run(stage.add("test/dropin/verbs_memory_tcmalloc"), "tcmalloc").stderr


@pytest.mark.parametrize("link", ["udp", "memif", "af_packet"])
def test_words_stay_whole_and_memory_may_go_in_mid_stream(network, user_in, stage, link):
    namespace = network.namespace()
    network.veth(namespace, "veth1", namespace, "veth2")
    user = user_in(namespace, as_root=link == "af_packet")
    specs = {"udp": ["udp", "udp"],
             "memif": [memif_spec(user.home / "memif", role) for role in ("server", "client")],
             "af_packet": [f"af_packet,iface=veth{n},addr=192.0.2.{n}/24" for n in (1, 2)]}
    program = user.run(stage.add("test/dropin/verbs_races"), *specs[link], limit_s=240,
                       env=NO_LOG | {"UROCE_EAL": "--no-huge"})
    assert program.stderr.count("PASSED") == 2
    assert program.counters["rx_frames"] > 10000
