"""The built-in tools give closed-form answers on a GPU, and agree with Nsight Compute."""

import shutil

import pytest

import tool_checks as checks
from harness import BUILD_DIR
from support import ncu
from test_against_ncu import FORMS, NCU
from tool_checks import pick, total

FFMA_CYCLES = 4  # Until the next one can use its result.
WHOLE_SIZE, SAMPLED_SIZE = 1024, 4096  # All records of the smaller fit in the buffer.
WAVEFRONTS = "memory_l1_wavefronts_shared"
IDEAL_WAVEFRONTS = "memory_l1_wavefronts_shared_ideal"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
REQUESTS = {
    (kind, column): f"l1tex__t_{column}_pipe_lsu_mem_global_op_{op}.sum"
    for kind, op in (("load", "ld"), ("store", "st"))
    for column in ("requests", "sectors")
}
# This counter also takes in waits for other users of L1, so it is printed and not compared.
COUNTED_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"


@pytest.fixture(scope="module")
def profiles():
    return {}


@pytest.fixture
def device(warpglass, profiles):
    return checks.Device(warpglass, "cuda", profiles)


def ncu_log(warpglass, metrics, page, command, launch=1):
    if not shutil.which(NCU):
        pytest.skip("Nsight Compute is not installed (WARPGLASS_NCU can name it)")
    log = warpglass.folder / "ncu.csv"
    warpglass.plain(NCU, *ncu.options(metrics, page, log, launch), *command)
    return log


@pytest.mark.parametrize(
    "check",
    [
        checks.check_opcodeprof,
        checks.check_simdprof,
        checks.check_simdprof_on_examples,
        checks.check_itrace,
        checks.check_memorytrace,
        checks.check_bank_conflicts,
    ],
)
def test_closed_form(device, check):
    check(device)


def test_funtime_of_a_chain_of_multiply_adds(device):
    found = checks.check_funtime(device)
    least = FFMA_CYCLES * checks.CHAIN_LINKS * checks.TRIPS
    (launch,) = found["launches"]
    assert least <= launch["longest"] < 1.25 * least, launch
    assert launch["median"] < least / 10, launch


def test_perftrace_of_sixteen_groups_of_which_four_are_slow(device):
    found = checks.check_perftrace(device)
    totals = found["totals"]
    assert [core["warps"] for core in found["cores"]] == [2] * 16
    assert totals["warp_cycles"] / totals["slot_cycles"] == pytest.approx(2 / 64, rel=0.05), totals
    assert totals["idle_cycles"] / totals["core_cycles"] == pytest.approx(0.75, abs=0.05), totals
    assert totals["tail_cycles"] > 0.9 * totals["launch_cycles"], totals


def test_latency_takes_off_its_probes_cost(device):
    cycles = FFMA_CYCLES * checks.CHAIN_LINKS
    assert cycles - 2 * FFMA_CYCLES <= checks.check_latency(device) < 1.15 * cycles


def test_a_read_of_global_memory_takes_as_long_as_l2_or_dram(device):
    assert 150 < checks.check_latency_of_reads(device) < 3000


@pytest.mark.parametrize("form", ["slow", "fixed"])
@pytest.mark.parametrize("example", ["strided", "transpose"])
def test_sectors_and_bank_conflicts_equal_nsight_computes(device, example, form):
    found = getattr(checks, f"check_{example}")(device, form, WHOLE_SIZE)
    metrics = [*REQUESTS.values(), WAVEFRONTS, IDEAL_WAVEFRONTS, COUNTED_CONFLICTS]
    log = ncu_log(
        device.warpglass, metrics, "raw", device.example_command(example, form, WHOLE_SIZE)
    )
    (theirs,) = ncu.raw_page(log, metrics).values()
    print(f"{example} {form}: {theirs}")

    ours = {
        metric: total([row for row in found["accesses"] if row["kind"] == kind], column)
        for (kind, column), metric in REQUESTS.items()
    }
    shared = found.get("shared_accesses", [])
    ours[WAVEFRONTS] = total(shared, "wavefronts")
    ours[IDEAL_WAVEFRONTS] = total(shared, "wavefronts") - total(shared, "conflicts")
    assert ours == {metric: theirs[metric] for metric in ours}

    # With the default sample of a larger launch, each request comes to the same.
    sampled = device.example("cachelineprof", example, form, SAMPLED_SIZE, options=())["totals"]
    requests, sectors = pick(found["totals"], "requests", "sectors")
    assert sampled["sectors"] / sampled["requests"] == sectors / requests


def test_broadcasts_and_wide_accesses_take_nsight_computes_wavefronts(device):
    metrics = {WAVEFRONTS: "wavefronts", IDEAL_WAVEFRONTS: "ideal_wavefronts"}
    log = ncu_log(device.warpglass, metrics, "source", device.forms_command())
    theirs = ncu.source_page(log)["banks"]
    rows = device.counted()["banks"]["cachelineprof"]["shared_accesses"]
    ours = {f"line {row['line']}: {row['text']}": row for row in rows}
    for metric, column in metrics.items():
        expected = {name: theirs[row["address"]][metric] for name, row in ours.items()}
        assert {name: row[column] for name, row in ours.items()} == expected, metric


# The model of arrivals was fitted to the examples, and not to these.
OCCUPANTS = FORMS | {
    fault: [BUILD_DIR / "tests/bin/cuda_faults", fault, "slow", "--repeat", "2"]
    for fault in ("low_occupancy", "spills", "barriers", "double_precision")
}


@pytest.mark.parametrize("command", OCCUPANTS.values(), ids=OCCUPANTS)
def test_achieved_occupancy_is_within_5_points_of_nsight_computes(warpglass, command):
    theirs = ncu.raw_page(ncu_log(warpglass, [OCCUPANCY], "raw", command, launch=2), [OCCUPANCY])
    profile = warpglass.profile(*command, options=["-t", "perftrace", "--launches", "2"])
    ours = {}
    for kernel in profile.kernels:
        totals = checks.tools_of(kernel)["perftrace"]["totals"]
        ours[kernel["mangled_name"]] = 100 * totals["warp_cycles"] / totals["slot_cycles"]
    expected = {name: metrics[OCCUPANCY] for name, metrics in theirs.items()}
    print(f"ours {ours}, Nsight Compute's {expected}")
    assert ours == pytest.approx(expected, abs=5)
