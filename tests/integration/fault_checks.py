"""What a process can do to any agent. Each API's tests run `ProcessFaults` on its own program."""

import os
import platform
import shutil
import signal
from pathlib import Path

import pytest

from agent_support import PROGRAMS, assert_bumps, timeline
from harness import BUILD_DIR, require

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGABRT, signal.SIGSEGV]


def launches_by(warpglass, profile, key):
    """How many launches each process or queue has, from the fewest to the most."""
    owners = [x[key] for x in timeline(warpglass, profile, "command") if x["kind"] == "launch"]
    return sorted(owners.count(owner) for owner in set(owners))


def profile_under_tsan(warpglass, api, program, *arguments, env=None, **settings):
    """Profiles with a copy of Warpglass whose agent for the API is built under ThreadSanitizer."""
    agent = PROGRAMS / f"lib{api}_tsan.so"
    require(agent.exists(), "a compiler with ThreadSanitizer")
    agents = warpglass.folder / "tsan/lib/warpglass"
    shutil.copytree(BUILD_DIR / "lib/warpglass", agents, copy_function=os.symlink)
    (agents / f"libwarpglass_{api}.so").unlink()
    (agents / f"libwarpglass_{api}.so").symlink_to(agent)
    programs = warpglass.folder / "tsan/bin"
    shutil.copytree(BUILD_DIR / "bin", programs)
    warpglass.program = programs / "warpglass"

    command = [f"{program}_tsan", *arguments]
    # Older sanitizers cannot cope with the address randomisation of newer kernels.
    fixed_addresses = ["setarch", platform.machine(), "-R"]
    if warpglass.plain(*fixed_addresses, "true", check=False).returncode == 0:
        command = fixed_addresses + command
    profile = warpglass.profile(*command, env={"LD_DEBUG": "files", **(env or {})}, **settings)
    assert f"calling init: {agents}" in profile.stderr
    assert "ThreadSanitizer" not in profile.stderr
    return profile


class ProcessFaults:
    """Tests that take the fixture `agent`: a `Warpglass` whose programs find the API's driver."""

    api = ""  # As in libwarpglass_API.so.
    program = Path()  # From warpglass_faults_program.
    kernel = "bump"
    # For a driver that hands its records over only now and then.
    pause_before_ending_ms = 0
    # For a driver that cannot live without its descriptors.
    daemon_arguments = ()

    def assert_bumps(self, profile, launches, counted):
        assert_bumps(profile, launches, counted, self.kernel)

    @pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
    def test_a_signal_loses_nothing(self, agent, number):
        pause = self.pause_before_ending_ms
        profile = agent.profile(self.program, "ending", int(number), pause, check=False)
        assert profile.returncode == 128 + number
        assert profile.report["run"]["signal"] == number
        self.assert_bumps(profile, launches=16, counted=3)

    def test_exit_without_handlers_loses_nothing(self, agent):
        pause = self.pause_before_ending_ms
        profile = agent.profile(self.program, "ending", "_exit", pause, check=False)
        assert profile.returncode == 7
        self.assert_bumps(profile, launches=16, counted=3)

    def test_forks_workers_and_a_shell_script_stay_apart(self, agent, tmp_path):
        script = f"'{self.program}' family && exec '{self.program}' launches 3"
        # With an empty cache, PoCL starts a linker.
        profile = agent.profile("sh", "-c", script, env={"POCL_CACHE_DIR": str(tmp_path / "pocl")})
        assert profile.stdout == "5 launches\n7 launches\n3 launches\n"
        assert len(profile.report["processes"]) == 4
        assert launches_by(agent, profile, "pid") == [2, 3, 5, 7]
        self.assert_bumps(profile, launches=17, counted=6)

    def test_eight_streams_lose_nothing(self, agent):
        profile = agent.profile(self.program, "streams", 500)
        assert profile.stdout == "4000 launches\n"
        counted = profile.kernel(self.kernel)["instrumented_launches"]
        assert 1 <= counted <= 6
        self.assert_bumps(profile, launches=4000, counted=counted)

    def test_eight_streams_are_clean_under_thread_sanitizer(self, agent):
        # Drivers are not built for the sanitizer, and synchronise in ways that it cannot see.
        env = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}
        options = ["--launches", "1-400"]
        profile = profile_under_tsan(
            agent, self.api, self.program, "streams", 200, env=env, options=options
        )
        assert profile.stdout == "1600 launches\n"
        counted = profile.kernel(self.kernel)["instrumented_launches"]
        assert counted >= 8
        self.assert_bumps(profile, launches=1600, counted=counted)

    def test_closed_descriptors_another_folder_and_a_decimal_comma(self, agent, tmp_path):
        require(Path("/usr/share/i18n/locales/de_DE").exists(), "the package `locales`")
        agent.plain("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
        env = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE", "WARPGLASS_TWIN_TIMEOUT": "200.5"}
        profile = agent.profile(self.program, "daemonize", *self.daemon_arguments, env=env)
        assert profile.stdout == "1,5\n5000 launches\n"
        self.assert_bumps(profile, launches=5000, counted=7)

    def test_a_program_without_commands_is_told_so(self, agent):
        profile = agent.profile(self.program, "idle")
        assert profile.kernels == []
        assert "no_gpu_work" in {notice["code"] for notice in profile.report["notices"]}

    def test_a_limit_on_file_size_drops_records_and_spares_the_program(self, agent):
        profile = agent.profile(self.program, "limit-files")
        assert profile.stdout == "20100 launches\n"
        self.assert_loss_is_counted(profile, kept=100, launches=20_100)

    def test_a_full_disk_spares_the_program(self, agent, tmp_path):
        private = ["unshare", "--user", "--map-root-user", "--mount"]
        if not shutil.which("unshare") or agent.plain(*private, "true", check=False).returncode:
            pytest.skip("this machine does not let us mount a small disk of our own")
        (tmp_path / "small").mkdir()
        script = (
            'mount -t tmpfs -o size=512k none small && WARPGLASS_SPOOL_DIR="$PWD/small" "$@"'
            ' && cp small/*.spool "$WARPGLASS_SPOOL_DIR"'
        )
        profile = agent.profile(
            *private, "sh", "-c", script, "sh", self.program, "launches", 20_000
        )
        assert profile.stdout == "20000 launches\n"
        self.assert_loss_is_counted(profile, kept=500, launches=20_000)

    def assert_loss_is_counted(self, profile, kept, launches):
        recorded = profile.kernel(self.kernel)["launches"]
        assert kept <= recorded < launches
        assert profile.report["processes"][0]["dropped_records"] >= launches - recorded

    def test_the_program_outlives_warpglass(self, agent, tmp_path):
        run = agent.command("run", "-o", "lost.wg", "--", self.program, "orphan", check=False)
        assert (run.returncode, run.stdout) == (-signal.SIGKILL, "10 launches\n")
        [kernel] = agent.report(tmp_path / "lost.wg")["kernels"]
        assert (kernel["launches"], kernel["untimed_launches"]) == (10, 0)
        assert "cannot be reached" in kernel["skip_reason"]
