"""Break the guard and the limits, one way at a time, and see that the safety tests notice.

    python tests/faults/mutate.py

It works on a scratch copy. The exit status is 1 if a broken copy passes the tests.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PARTS = ("configs", "controller", "drivers", "plant_sim", "tools", "tests")
SAFETY_TESTS = "tests/control/test_safety_layer.py"
STOPPING = "mechanisms/cart/stopping.py"
UNKNOWN = "mechanisms/cart/unknown_drive.py"

# What is broken: (the file under controller/, its text, what replaces that)
MUTATIONS = {
    "the guard is never asked": ("safety/layer.py", "safe = self._guarded(u)", "safe = u"),
    "the guard keeps no margin": (STOPPING, "guarded_reach(track, margin)", "track"),
    "the guard watches one end": (STOPPING, "(1.0, -1.0) if state[3] >= 0.0 else", "(1.0,) or"),
    "the guard coasts and never brakes": ("safety/guard.py", "(-side * self._limit - u)", "(-u)"),
    "the guard ignores the braking distance": (UNKNOWN, "max(velocity, 0.0) ** 2", "0.0"),
    "the guard overrates the brakes": (STOPPING, "BRAKING = 0.75", "BRAKING = 3.0"),
    "the guard assumes no delay without a model": (UNKNOWN, "DELAY = 0.04", "DELAY = 0.0"),
    "the guard ignores the model's delay": (
        "safety/guard.py",
        "moved(belief.ahead, nearer)",
        "moved(belief.state, nearer)",
    ),
    "the guard ignores the pole's pull": (STOPPING, "reaction = model.recoil", "reaction = 0.0"),
    "NaN passes": ("safety/limits.py", "if not math.isfinite(proposed):", "if False:"),
    "NaN becomes full drive": ("safety/limits.py", 'return 0.0, ("non-', 'return 1.0, ("non-'),
    "no clamp": ("safety/limits.py", "if abs(u) > limit:", "if False:"),
    "no clamp below zero": ("safety/limits.py", "if abs(u) > limit:", "if u > limit:"),
    "no slew limit": ("safety/limits.py", "if abs(u - last) > max_change:", "if False:"),
    "the box has one side": ("safety/limits.py", "map(abs, map(", "map(float, map("),
    "a fault is not latched": ("safety/modes.py", '"fault": {},', '"fault": {"armed": "running"},'),
    "a disarmed plant is overlooked": (
        "node/core.py",
        "(sample.fault or not sample.armed)",
        "False",
    ),
}


def first_failure(copy):
    """Return the name of the first safety test that fails in a copy, or None if all pass."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", SAFETY_TESTS],
        cwd=copy,
        env={**os.environ, "PYTHONPATH": str(copy.parent)},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 1):  # such as a syntax error, which proves nothing
        sys.exit(done.stdout)
    return done.stdout.partition("::")[2].partition("\n")[0] if done.returncode else None


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "gkadp")
        for part in PARTS:
            shutil.copytree(ROOT / part, copy / part)
        for name in ("__init__.py", "pyproject.toml"):
            shutil.copy(ROOT / name, copy)
        if failure := first_failure(copy):
            sys.exit(f"{failure} fails with nothing broken")
        survivors = 0
        for name in names or MUTATIONS:
            file, text, broken = MUTATIONS[name]
            path = copy / "controller" / file
            source = path.read_text(encoding="utf-8")
            path.write_text(source.replace(text, broken), encoding="utf-8")
            shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)  # stamped in seconds
            failure = first_failure(copy)
            path.write_text(source, encoding="utf-8")
            print(f"{name}: {f'caught by {failure}' if failure else 'NOT CAUGHT'}", flush=True)
            survivors += failure is None
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
