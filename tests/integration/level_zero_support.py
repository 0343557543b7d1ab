"""What the tests of the Level Zero agent share."""

import shutil
import subprocess

from harness import BUILD_DIR, ROOT, require

PROGRAMS = ROOT / "tests/programs/level_zero"
DRIVER = BUILD_DIR / "tests/lib/liblevel_zero_driver.so"
# The real loader and its validation layer, over our driver.
ON_TEST_DRIVER = {
    "ZE_ENABLE_ALT_DRIVERS": str(DRIVER),
    "ZE_ENABLE_VALIDATION_LAYER": "1",
    "ZE_ENABLE_PARAMETER_VALIDATION": "1",
}


def ocloc(folder, name, source, *options):
    require(DRIVER.exists(), "the Level Zero agent (run scripts/install build)")
    require(shutil.which("ocloc"), "ocloc (run scripts/install analyze)")
    words = ["-file", source, "-output", name, "-output_no_suffix", "-options", "-g", *options]
    subprocess.run(["ocloc", "compile", "-q", *words], cwd=folder, check=True)
