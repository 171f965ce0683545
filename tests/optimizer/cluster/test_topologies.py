from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.roce import Clos
from optimizer.cluster.settings import SwitchModel, Unbuildable
from optimizer.cluster.topology import Host
from tests.optimizer.cluster.sites import catalogue_switch

SUPERPOD = FatTree(catalogue_switch("qm9700"), link_gbps=400, links_per_gpu=1, rails=8)
MINIPACK, ARISTA = catalogue_switch("minipack2"), catalogue_switch("arista-7808")
META = Clos(MINIPACK, ARISTA, ARISTA, 400, 1, oversubscription=Fraction(7), rack_shapes=((16, 1),))
QUICK = settings(max_examples=120, deadline=None, derandomize=True)


def switch(ports):
    return SwitchModel(f"{ports} ports", ports, 400, 1, 100, 1, 1)


def cables_into_each_tier(topology):
    return [topology.server_links.size, *np.bincount(topology.tiers[topology.switch_links.upper])[1:].tolist()]


@pytest.mark.parametrize(
    ("servers", "leaf", "spine", "core", "cables"),
    [
        (32, 8, 4, 0, [256, 256]),
        (64, 16, 8, 0, [512, 512]),
        (96, 24, 16, 0, [768, 768]),
        (127, 32, 16, 0, [1016, 1024]),
        (128, 32, 16, 0, [1024, 1024]),
        (256, 64, 32, 0, [2048, 2048]),
        (512, 128, 128, 64, [4096, 4096, 4096]),
        (1024, 256, 256, 128, [8192, 8192, 8192]),
        (2048, 512, 512, 256, [16384, 16384, 16384]),
    ],
)
def test_gives_the_superpod_reference_architecture(servers, leaf, spine, core, cables):
    topology = SUPERPOD.design([Host("pod", index // 4, 8) for index in range(servers)])
    assert topology.counts() == {"leaf": leaf, "spine": spine, "core": core}
    assert cables_into_each_tier(topology) == cables
    assert topology.is_even()


def test_links_are_uneven_where_the_cores_do_not_divide_them():
    assert not SUPERPOD.design([Host("pod", index, 8) for index in range(384)]).is_even()


def test_each_leaf_carries_one_rail():
    links = SUPERPOD.design([Host("pod", index, 4 if index % 3 else 8) for index in range(90)]).server_links
    eight = links.lower % 3 == 0
    assert (links.upper[eight] % 8 == links.lower_port[eight]).all()
    assert (links.upper % 4 == links.lower_port % 4).all()


def test_three_tiers_of_64_ports_end_at_65536_gpus():
    assert SUPERPOD.tier_sizes(SUPERPOD.leaves(65_536)) == [2048, 2048, 1024]
    assert SUPERPOD.tier_sizes(SUPERPOD.leaves(65_537)) == [2056, 2056, 2056, 1028]


def test_gives_metas_pods_of_192_racks_at_one_to_seven():
    hosts = [Host(f"pod {index // 384}", index // 2, 8) for index in range(24_576 // 8)]
    topology = META.design(hosts, dict.fromkeys(range(1536), 1))
    zones = np.array([-1 if each.zone is None else each.zone for each in topology.switches])
    links = topology.switch_links
    assert np.bincount(zones[topology.tiers == 0]).tolist() == [192] * 8
    assert np.bincount(zones[topology.server_links.upper]).tolist() == [3072] * 8
    assert np.bincount(zones[links.lower[topology.tiers[links.upper] == 1]]).tolist() == [3072] * 8
    assert [round(3072 / n) for n in np.bincount(zones[links.lower[topology.tiers[links.upper] == 2]])] == [7] * 8
    assert topology.counts() == {"leaf": 1536, "spine": 8 * 16, "core": 13}


def test_refuses_more_zones_than_a_core_switch_has_ports():
    design = Clos(switch(8), switch(8), switch(4), 400, 1, Fraction(1), rack_shapes=((4, 1),))
    with pytest.raises(Unbuildable, match="5 zones"):
        design.design([Host(str(index), index, 4) for index in range(5)], dict.fromkeys(range(5), 1))


def assert_sound(topology, hosts):
    below, between = topology.server_links, topology.switch_links
    nics = Counter(zip(below.lower.tolist(), below.lower_port.tolist(), strict=True))
    wanted = [(index, port) for index, host in enumerate(hosts) for port in range(host.gpus * topology.links_per_gpu)]
    assert nics == Counter(wanted), "every NIC has exactly one cable"

    ends = [(below.upper, below.upper_port), (between.lower, between.lower_port), (between.upper, between.upper_port)]
    ports = [pair for switches, numbers in ends for pair in zip(switches.tolist(), numbers.tolist(), strict=True)]
    assert len(ports) == len(set(ports)), "no port is used twice"
    assert all(0 <= port < topology.switches[index].model.ports_at(topology.link_gbps) for index, port in ports)

    assert (topology.tiers[below.upper] == 0).all()
    assert (topology.tiers[between.upper] == topology.tiers[between.lower] + 1).all()
    above = defaultdict(set)
    for lower, upper in sorted(zip(between.lower.tolist(), between.upper.tolist(), strict=True), reverse=True):
        above[lower] |= {upper} | above[upper]
    reaches = {frozenset(above[leaf]) for leaf in below.upper.tolist()}
    assert all(one & other for one in reaches for other in reaches), "any two leaves meet by going up, then down"

    down, up = topology.links_at(below.upper), topology.links_at(between.lower)
    assert (up >= down).all(), "no leaf is oversubscribed"


pods = st.lists(
    st.lists(st.tuples(st.integers(1, 3), st.sampled_from([1, 2, 4, 8])), min_size=1, max_size=14),
    min_size=1,
    max_size=4,
)


def hosts_of(pods):
    racks = [(f"pod {index}", servers, gpus) for index, pod in enumerate(pods) for servers, gpus in pod]
    return [Host(area, rack, gpus) for rack, (area, servers, gpus) in enumerate(racks) for _ in range(servers)]


@QUICK
@given(pods, st.sampled_from([4, 6, 7, 8, 12, 16, 64]), st.integers(1, 2), st.sampled_from([1, 3, 4, 8]))
def test_any_fat_tree_is_sound(pods, ports, links_per_gpu, rails):
    hosts = hosts_of(pods)
    assert_sound(FatTree(switch(ports), 400, links_per_gpu, rails).design(hosts), hosts)


@QUICK
@given(
    pods,
    st.sampled_from([8, 16, 64]),
    st.sampled_from([6, 16, 48]),
    st.integers(1, 2),
    st.sampled_from([Fraction(1), Fraction(5, 2), Fraction(7)]),
    st.sampled_from([Fraction(1), Fraction(9, 8), Fraction(2)]),
    st.booleans(),
)
def test_any_clos_is_sound(pods, leaf_ports, spine_ports, links_per_gpu, oversubscription, uplink_ratio, in_racks):
    hosts = hosts_of(pods)
    models = switch(leaf_ports), switch(spine_ports), switch(600)
    design = Clos(*models, 400, links_per_gpu, oversubscription, uplink_ratio, rack_shapes=((8, 1),))
    leaves = {host.rack: design.leaves_for(24) for host in hosts} if in_racks else {}
    assert_sound(design.design(hosts, leaves), hosts)
